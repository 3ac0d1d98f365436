"""The one error that bad input raises."""


class InputError(ValueError):
    """Input or usage that cannot be audited. The message names the file, the place and the remedy."""


def missing_extra(feature: str, extra: str) -> InputError:
    return InputError(
        f"{feature} needs the '{extra}' extra. Install it with: pip install 'benchvalid[{extra}]' "
        f"(in a clone: pip install '.[{extra}]')."
    )
