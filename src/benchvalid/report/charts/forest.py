"""The one way to draw an estimate: a point on its interval, with its numbers beside it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import groupby

from benchvalid.core.layout import NARROW, Spec
from benchvalid.core.text import Estimated, Interval, percent, stated
from benchvalid.report.charts.style import (
    BAND,
    COLOURS,
    INK,
    MUTED,
    SHAPES,
    Datum,
    chart,
    from_row,
    layer,
    quantity,
    short,
    texts,
    with_rows,
)

_WIDTH, _NARROW_WIDTH, _NARROW_CHARACTERS = 300, 340, 54


@dataclass(frozen=True)
class Mark:
    """One line of a forest plot. `row` has `estimate`, `low` and `high`; `dots` are the values behind it."""

    label: str
    row: Estimated
    verdict: str = ""
    tone: str = ""
    group: str = ""
    dots: Sequence[float] = ()
    numbers: str = ""
    """Written in place of the estimate and its interval."""


def forest(
    marks: Sequence[Mark],
    axis: str,
    *,
    rules: Sequence[float] = (0,),
    band: tuple[float, float] | None = None,
    domain: tuple[float, float] | None = None,
    digits: int = 2,
    in_percent: bool = False,
    strong_dots: bool = False,
) -> Spec | None:
    """Marks of one group must be adjacent. `band` shades a range, and `rules` are the cut-offs."""
    marks = [mark for mark in marks if Interval.of(mark.row).estimate is not None]
    if not marks:
        return None
    if in_percent:
        marks = [replace(mark, numbers=mark.numbers or percent(mark.row)) for mark in marks]
    ticks = {"title": axis, "tickCount": 6, **({"format": "%"} if in_percent else {})}
    scale = {"domain": list(domain)} if domain else {"zero": False, "padding": 8, "nice": False}

    def x(name: str) -> Spec:
        return quantity(name, scale=scale, axis=ticks | {"grid": not narrow})

    look_of_dots = {"size": 30, "opacity": 0.8} if strong_dots else {"size": 20, "opacity": 0.35}
    drawn = []
    for narrow in (False, True):
        points, dots, words, height = _laid_out(marks, digits, narrow=narrow)
        bounded = [point for point in points if point["low"] is not None and point["high"] is not None]
        bands, end = [{"low": band[0], "high": band[1]}] if band else [], {"field": "high"}
        dashed = {"type": "rule", "color": MUTED, "strokeDash": [3, 3], "opacity": 0.4 if narrow else 1}
        point = {
            "type": "point",
            "size": 60,
            "opacity": 1,
            "strokeWidth": 1.6,
            **from_row("y", "stroke", "fill", "shape"),
        }
        layers = [
            layer(bands, {"type": "rect", "color": BAND}, x=x("low"), x2=end),
            layer([{"at": at} for at in rules], dashed, x=x("at")),
            layer(dots, {"type": "circle", "color": MUTED, **look_of_dots, **from_row("y")}, x=x("estimate")),
            layer(bounded, {"type": "rule", "strokeWidth": 2, **from_row("y", "stroke")}, x=x("low"), x2=end),
            layer(points, point, x=x("estimate")),
            texts(words, **from_row("align", "fill", "fontWeight")),
        ]
        size = {"width": _NARROW_WIDTH if narrow else _WIDTH, "height": height}
        drawn.append(chart(size | {"layer": with_rows(layers)}))
    return drawn[0] | {NARROW: drawn[1]}


def _laid_out(
    marks: Sequence[Mark], digits: int, *, narrow: bool
) -> tuple[list[Datum], list[Datum], list[Datum], float]:
    """Points, dots, words and the height. Words stand beside each line, or on a phone above it."""
    points, dots, words, height = [], [], [], 0.0
    step = 32 if any(mark.dots for mark in marks) else 22
    left = {"x": 0, "align": "left"} if narrow else {"x": -10, "align": "right"}
    right = {"x": _NARROW_WIDTH, "align": "right"} if narrow else {"x": _WIDTH + 10, "align": "left"}
    for group, members in groupby(marks, lambda mark: mark.group):
        if group:
            words.append({"text": short(group, 40), "y": height + 16, "fill": INK, "fontWeight": 700, **left})
            height += 27
        for mark in members:
            label, note = short(mark.label, 40), f"{mark.numbers or stated(mark.row, digits)}  {mark.verdict}".strip()
            above = (14 if len(label + note) <= _NARROW_CHARACTERS else 28) * narrow
            y = height + above + step / 2 - 2 * narrow
            words.append({"text": label, "y": height + 9 if narrow else y, "fill": INK, "fontWeight": 400, **left})
            words.append(
                {"text": note, "y": height + above - 5 if narrow else y, "fill": MUTED, "fontWeight": 400, **right}
            )
            colour = COLOURS[mark.tone]
            look = {"stroke": colour, "fill": "white" if mark.tone == "open" else colour, "shape": SHAPES[mark.tone]}
            points.append({"y": y, **Interval.of(mark.row)._asdict(), **look})
            # The golden ratio spreads dots evenly without a random number.
            dots += [{"estimate": dot, "y": y + ((n * 0.618 + 0.5) % 1 - 0.5) * 20} for n, dot in enumerate(mark.dots)]
            height += above + step + 3 * narrow
    return points, dots, words, height
