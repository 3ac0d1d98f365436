"""A symmetric matrix of signed values."""

from collections.abc import Mapping, Sequence
from itertools import groupby

from benchvalid.core.text import number
from benchvalid.report.charts.style import (
    BLUE,
    INK,
    RED,
    category,
    chart,
    from_row,
    layer,
    quantity,
    short,
    texts,
    with_rows,
)
from benchvalid.report.layout import Spec

MOST_LABELLED = 70
_MOST_NUMBERED = 14
_SHAPES = ("circle", "square", "triangle-up", "cross", "diamond", "triangle-down", "triangle-left", "triangle-right")


def heatmap(
    names: Sequence[str],
    values: Mapping[tuple[str, str], float | None],
    legend: str,
    *,
    extent: float = 1,
    digits: int = 2,
    groups: Mapping[str, str | None] | None = None,
    formats: Mapping[str, str | None] | None = None,
) -> Spec | None:
    """`values` holds each pair once. Runs of one group get a frame and its name; `formats` get a symbol each."""
    size, at = len(names), {name: place for place, name in enumerate(names)}
    labelled, numbered = size <= MOST_LABELLED, size <= _MOST_NUMBERED
    step = min(52.0, 540 / max(size, 1)) if numbered else max(560 / size, 10.5) if labelled else 640 / size
    known = {(at[a], at[b]): value for (a, b), value in values.items() if value is not None and a in at and b in at}
    if not known:
        return None
    known |= {(b, a): value for (a, b), value in known.items()}
    # Half of a large matrix says it all, in half the bytes.
    cells = [{"c": c, "r": r, "value": round(v, 5)} for (r, c), v in sorted(known.items()) if labelled or r >= c]
    side = size * step
    edges = {"x": "datum.c", "x2": "datum.c + 1", "y": "datum.r", "y2": "datum.r + 1"}
    box = {name: {"expr": f"({index}) * {step}"} for name, index in edges.items()}
    scale = {"domain": [-extent, 0, extent], "range": [RED, "#f7f7f5", BLUE], "interpolate": "lab", "clamp": True}
    colour = quantity("value", scale=scale, legend={"title": legend, "gradientLength": 200, "tickCount": 3})
    layers = [layer(cells, {"type": "rect", **box}, color=colour)]
    for dark in (True, False):
        written = [
            {"x": (cell["c"] + 0.5) * step, "y": (cell["r"] + 0.5) * step}
            | {"text": number(cell["value"], digits) if numbered else "–"}
            for cell in cells
            if (abs(cell["value"]) > 0.7 * extent) == dark and (numbered or (labelled and cell["value"] < -extent / 5))
        ]
        layers.append(texts(written, color="white" if dark else INK, fontSize=11 if digits < 3 or step > 44 else 10))
    if labelled:
        font, middles = min(12, int(step)), [(short(name, 28), (at[name] + 0.5) * step) for name in names]
        layers.append(texts([{"text": n, "x": -6, "y": y} for n, y in middles], align="right", fontSize=font))
        tops = [{"text": name, "x": x, "y": -6} for name, x in middles]
        layers.append(texts(tops, align="left", angle=315 if numbered else 270, fontSize=font))
    if formats and labelled:
        layers.append(_symbols([formats[name] for name in names], step, side))
    if groups:
        layers += _frames([groups[name] for name in names], step, side + 22 if labelled else None)
    return chart({"width": side, "height": side, "layer": with_rows(layers)})


def _symbols(formats: Sequence[str | None], step: float, side: float) -> Spec:
    kinds = sorted({kind for kind in formats if kind}, key=lambda kind: (-formats.count(kind), kind))
    named = kinds if len(kinds) <= len(_SHAPES) else kinds[: len(_SHAPES) - 1]
    rows = [
        {"format": short(kind, 20) if kind in named else "other", "x": side + 10, "y": (place + 0.5) * step}
        for place, kind in enumerate(formats)
        if kind
    ]
    shape = category("format", scale={"range": list(_SHAPES)}, legend={"title": "Format", "columns": 3})
    mark = {"type": "point", "filled": True, "color": INK, "opacity": 1, "size": 45, **from_row("x", "y")}
    return layer(rows, mark, shape=shape)


def _frames(groups: Sequence[str | None], step: float, names_at: float | None) -> list[Spec]:
    frames, names, start, last = [], [], 0.0, -99.0
    for group, members in groupby(groups):
        end = start + len(list(members)) * step
        if group:
            frames.append({"x": start, "x2": end, "y": start, "y2": end})
            if (middle := (start + end) / 2) - last >= 10:
                names.append({"text": short(group, 22), "x": names_at or end + 6, "y": (last := middle)})
        start = end
    outline = {"type": "rect", "filled": False, "stroke": INK, "strokeWidth": 1.2, **from_row("x", "x2", "y", "y2")}
    return [layer(frames, outline), texts(names, align="left", fontWeight=700, fontSize=10)]
