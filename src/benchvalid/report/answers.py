"""What the first screens of several pages share."""

import math
from collections.abc import Iterable

from benchvalid.core.layout import Picture, Subject
from benchvalid.core.text import Estimated, Interval, defined

MOST_NAMED = 3
"""How many names one sentence lists."""
_TONES_BY_URGENCY = ("bad", "open", "good")


def attention_first(subjects: Iterable[Subject]) -> list[Subject]:
    return sorted(subjects, key=lambda subject: _TONES_BY_URGENCY.index(subject.tone))


def picture(
    value: Estimated | None, low: float, high: float, *, digits: int = 2, rule: float | None = None, unit: str = ""
) -> Picture | None:
    """None where there is no estimate to draw."""
    if value is None or not defined(value.estimate):
        return None
    return Picture(Interval.of(value), low, high, digits, rule, unit=unit)


def span(values: Iterable[Estimated], *also: float) -> tuple[float, float]:
    """A range with round ends that holds every interval, and the numbers in `also`."""
    ends = [*also, *(end for value in values for end in Interval.of(value) if end is not None)]
    low, high = min(ends, default=0), max(ends, default=0)
    if low == high:
        return low - 1, high + 1
    step: float = 10 ** math.floor(math.log10(high - low))
    return math.floor(low / step) * step, math.ceil(high / step) * step
