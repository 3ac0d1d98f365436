"""Mathematics on plain arrays. Nothing here knows a name, a file or a table."""
