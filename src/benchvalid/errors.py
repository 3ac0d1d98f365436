"""The one error that bad input raises."""


class InputError(ValueError):
    """Input or usage that cannot be audited. The message names the file, the place and the remedy."""
