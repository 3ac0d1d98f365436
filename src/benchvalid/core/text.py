"""How names are matched, and how numbers and lists are worded."""

import difflib
import math
import re
import unicodedata
from collections.abc import Iterable
from typing import NamedTuple, Protocol, TypeGuard

from benchvalid.core.metric import Scale
from benchvalid.errors import InputError

_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]")
_DIGITS = re.compile(r"[0-9]+")
_WIDEST_NUMBER = 20


def printable(text: str, keep: str = "") -> str:
    """Spell out the control characters that would steer a terminal or break a figure, except those in `keep`."""
    return _CONTROL.sub(lambda match: match[0] if match[0] in keep else ascii(match[0])[1:-1], text)


def name_key(name: str) -> str:
    """The form in which two spellings of a name are equal: letter case and stray spaces do not count."""
    return " ".join(unicodedata.normalize("NFKC", name).casefold().split())


def natural_key(name: str) -> tuple[str, str]:
    """A key that sorts q2 before q10."""
    return _DIGITS.sub(lambda digits: digits[0].zfill(_WIDEST_NUMBER), name), name


def nearest(name: str, known: Iterable[str]) -> str | None:
    """The known name most like `name`, if any is close."""
    spelled = {name_key(candidate): candidate for candidate in known}
    matches = difflib.get_close_matches(name_key(name), spelled, n=1, cutoff=0.6)
    return spelled[matches[0]] if matches else None


def resolve(name: str, known: Iterable[str], *, option: str, what: str) -> str:
    """The known spelling of a name that the user gave to `option`."""
    names = list(known)
    if name in names:
        return name
    for candidate in names:
        if name_key(candidate) == name_key(name):
            return candidate
    close = nearest(name, names)
    hint = f"Did you mean '{close}'?" if close else f"Choose from {listing(names, 12)}."
    raise InputError(f"{option}: there is no {what} named '{name}'. {hint if names else 'The input has none.'}")


def listing(names: Iterable[object], most: int = 6) -> str:
    """'a, b and c', or 'a, b and 7 more' past `most` names."""
    words = [str(name) for name in names]
    if len(words) > most:
        words = [*words[: most - 1], f"{len(words) - most + 1:,} more"]
    return " and ".join(filter(None, [", ".join(words[:-1]), *words[-1:]]))


def count(number: int, noun: str, plural: str = "") -> str:
    """'1 family', '3 families'."""
    many = plural or (noun[:-1] + "ies" if noun.endswith("y") and noun[-2] not in "aeou" else noun + "s")
    return f"{number:,} {noun if number == 1 else many}"


def defined(value: float | None) -> TypeGuard[float]:
    """Whether a table cell holds a number."""
    return value is not None and math.isfinite(value)


def number(value: float | None, digits: int = 2, *, signed: bool = False) -> str:
    """A number for a sentence; never '-0.00'."""
    if value is None or not math.isfinite(value):
        return "undefined"
    return f"{round(value, digits) + 0.0:{'+' if signed else ''}.{digits}f}"


class Estimated(Protocol):
    """A value with its interval, such as a table's row or `stats.resample.Estimate`. None and NaN are undefined."""

    @property
    def estimate(self) -> float | None: ...
    @property
    def low(self) -> float | None: ...
    @property
    def high(self) -> float | None: ...


class Interval(NamedTuple):
    """An `Estimated` made by hand, as from a row's second estimate: `Interval(row.behind, row.behind_low, ...)`."""

    estimate: float | None
    low: float | None = None
    high: float | None = None

    @classmethod
    def of(cls, value: Estimated, scale: float = 1) -> "Interval":
        """Times `scale`, and with None wherever it is undefined."""
        return cls(*(end * scale if defined(end) else None for end in (value.estimate, value.low, value.high)))


def stated(value: Estimated, digits: int = 2, *, signed: bool = False, scale: float = 1, unit: str = "") -> str:
    """The one way to state an estimate: '0.65 [0.41, 0.89]'."""
    estimate, low, high = Interval.of(value, scale)
    if estimate is None:
        return "undefined"
    text = number(estimate, digits, signed=signed) + unit
    if low is not None and high is not None:
        text += f" [{number(low, digits)}, {number(high, digits)}]"
    return text


def percent(share: Estimated, digits: int = 0) -> str:
    """'65% [41, 89]'."""
    return stated(share, digits, scale=100, unit="%")


def p_value(p: float) -> str:
    """'p = 0.012' or 'p < 0.001'."""
    return "p < 0.001" if p < 0.001 else f"p = {p:.3f}"


def stated_difference(difference: Estimated, scale: Scale, *, signed: bool = False) -> str:
    """A difference of shares is given in points out of 100. Any other stays in the scores' own unit."""
    if scale.is_share:
        return stated(difference, 1, signed=signed, scale=100, unit=" points")
    return stated(difference, signed=signed)
