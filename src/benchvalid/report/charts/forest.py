"""The one way to draw an estimate: a point on its interval, with its numbers beside it."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby

from benchvalid.core.tables import Row
from benchvalid.core.text import stated
from benchvalid.report.charts.style import (
    BAND,
    COLOURS,
    FAINT,
    MUTED,
    SHAPES,
    chart,
    from_row,
    layer,
    quantity,
    short,
    texts,
)
from benchvalid.report.layout import Spec

_WIDTH, _STEP = 300, 22


@dataclass(frozen=True)
class Mark:
    """One line of a forest plot. `row` has `estimate`, `low` and `high`; `dots` are the values behind it."""

    label: str
    row: Row
    verdict: str = ""
    tone: str = ""
    group: str = ""
    dots: Sequence[float] = ()


def forest(
    marks: Sequence[Mark],
    axis: str,
    *,
    rules: Sequence[float] = (0,),
    band: tuple[float, float] | None = None,
    domain: tuple[float, float] | None = None,
    digits: int = 2,
) -> Spec | None:
    """Marks of one group must be adjacent. `band` shades a range, and `rules` are the cut-offs."""
    marks = [mark for mark in marks if mark.row["estimate"] is not None]
    if not marks:
        return None
    step = 32 if any(mark.dots for mark in marks) else _STEP
    headings: list[Row] = []
    points, dots, height = [], [], 0
    for group, members in groupby(marks, lambda mark: mark.group):
        if group:
            headings.append({"text": short(group, 40), "x": -10, "y": height + 16})
            height += 27
        for mark in members:
            y = height + step / 2
            look = {"stroke": COLOURS[mark.tone], "shape": SHAPES[mark.tone]}
            look["fill"] = "white" if mark.tone == "open" else look["stroke"]
            numbers = {name: mark.row[name] for name in ("estimate", "low", "high")}
            note = f"{stated(mark.row, digits)}  {mark.verdict}".strip()
            points.append({"label": short(mark.label, 40), "note": note, "y": y, **numbers, **look})
            # The golden ratio spreads dots evenly without a random number.
            dots += [{"estimate": dot, "y": y + (n * 0.618 % 1 - 0.5) * 20} for n, dot in enumerate(mark.dots)]
            height += step
    scale = {"domain": list(domain)} if domain else {"zero": False, "padding": 8, "nice": False}

    def x(name: str) -> Spec:
        return quantity(name, scale=scale, axis={"title": axis, "tickCount": 6})

    end = {"field": "high"}
    bands = [{"low": band[0], "high": band[1]}] if band else []
    bounded = [point for point in points if point["low"] is not None and point["high"] is not None]
    point = {"type": "point", "size": 60, "opacity": 1, "strokeWidth": 1.6, **from_row("y", "stroke", "fill", "shape")}
    layers = [
        layer(bands, {"type": "rect", "color": BAND}, x=x("low"), x2=end),
        layer([{"at": at} for at in rules], {"type": "rule", "color": MUTED, "strokeDash": [3, 3]}, x=x("at")),
        layer(dots, {"type": "circle", "size": 20, "color": MUTED, "opacity": 0.35, **from_row("y")}, x=x("estimate")),
        layer(bounded, {"type": "rule", "strokeWidth": 2, **from_row("y", "stroke")}, x=x("low"), x2=end),
        layer(points, point, x=x("estimate")),
        layer([{"y": row["y"] - 15} for row in headings[1:]], {"type": "rule", "color": FAINT, **from_row("y")}),
        texts(headings, align="right", fontWeight=700),
        texts([{"text": row["label"], "x": -10, "y": row["y"]} for row in points], align="right"),
        texts([{"text": row["note"], "x": _WIDTH + 10, "y": row["y"]} for row in points], align="left", color=MUTED),
    ]
    return chart({"width": _WIDTH, "height": height, "layer": [each for each in layers if each["data"]["values"]]})
