"""The small picture beside a subject. A page may hold hundreds, so the template draws them without Vega."""

from collections.abc import Sequence
from dataclasses import dataclass

from benchvalid.core.layout import Picture, Subject
from benchvalid.core.text import Interval, defined, stated

_LEFT, _LENGTH = 6, 128
"""Where the axis lies, in the pixels of the drawing in answer.html."""


@dataclass(frozen=True)
class Placed:
    """A picture's positions in pixels, and its numbers in words."""

    at: Interval
    rule: float | None
    numbers: str
    of: str
    axis: str


def placed(picture: Picture | None) -> Placed | None:
    """None if there is no estimate to draw. A value beyond the range is drawn at its end."""
    if picture is None or not defined(picture.value.estimate):
        return None
    unit = picture.unit if picture.unit == "%" else ""  # A word would not fit, and the heading has it.
    return Placed(
        Interval(*(_pixel(value, picture) for value in picture.value)),
        _pixel(picture.rule, picture),
        stated(picture.value, picture.digits, unit=unit),
        picture.of,
        _axis(picture),
    )


def shared_axis(subjects: Sequence[Subject]) -> str:
    """How to read the pictures' scale, for the heading above them."""
    axes = {_axis(subject.picture) for subject in subjects if subject.picture}
    if len(axes) > 1:
        return "Scales differ, and dashes mark cut-offs"
    return "".join(axes)


def _axis(picture: Picture) -> str:
    words = f"Scale from {picture.low:.4g} to {picture.high:.4g}"
    if defined(picture.rule):
        words += f", dashes at {picture.rule:.4g}"
    return words


def _pixel(value: float | None, picture: Picture) -> float | None:
    if not defined(value):
        return None
    span = picture.high - picture.low
    share = (value - picture.low) / span if span else 0.5
    return round(_LEFT + _LENGTH * min(1, max(0, share)), 1)
