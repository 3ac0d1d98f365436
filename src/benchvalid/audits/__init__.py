"""One package for each audit that is built of checks. Its `AUDIT` lists them."""
