"""Read, analyse, and wrap the record as the public Result."""
