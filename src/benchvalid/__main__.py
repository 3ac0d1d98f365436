"""`python -m benchvalid`."""

from benchvalid.cli import main

if __name__ == "__main__":
    raise SystemExit(main())
