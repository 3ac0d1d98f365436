"""A symmetric matrix of signed values."""

import json
from collections.abc import Mapping, Sequence
from itertools import groupby

import numpy as np

from benchvalid.core.layout import Fragment, Spec
from benchvalid.core.text import number, printable
from benchvalid.report.charts.raster import png_address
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

MOST_LABELLED = 70
_MOST_NUMBERED = 14
_COLOURS = (RED, "#f7f7f5", BLUE)
_DARK_FROM = 0.7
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
    known = _by_position(names, values)
    if not known:
        return None
    size, step = len(names), _cell_size(len(names))
    side, labelled = size * step, size <= MOST_LABELLED
    scale = {"domain": [-extent, 0, extent], "range": list(_COLOURS), "interpolate": "rgb", "clamp": True}
    colour = quantity("value", scale=scale, legend={"title": legend, "gradientLength": 200, "tickCount": 3})
    if labelled:
        cells = [{"c": c, "r": r, "value": round(v, 5)} for (r, c), v in sorted(known.items())]
        edges = {"x": "datum.c", "x2": "datum.c + 1", "y": "datum.r", "y2": "datum.r + 1"}
        box = {name: {"expr": f"({index}) * {step}"} for name, index in edges.items()}
        layers = [layer(cells, {"type": "rect", **box}, color=colour)]
        layers += _cell_texts(cells, step, extent, digits, numbered=size <= _MOST_NUMBERED)
        layers += _axis_labels(names, step)
    else:
        only_for_the_legend = layer([{"value": 0}], {"type": "rect", "x": 0, "x2": 0, "y": 0, "y2": 0}, color=colour)
        layers = [only_for_the_legend, _lower_half_as_image(known, size, side, extent)]
    if formats and labelled:
        layers.append(_symbols([formats[name] for name in names], step, side))
    if groups:
        layers += _frames([groups[name] for name in names], step, side + 22 if labelled else None)
    return chart({"width": side, "height": side, "layer": with_rows(layers)})


def cell_names(
    names: Sequence[str], values: Mapping[tuple[str, str], float | None], *, digits: int = 2
) -> Fragment | None:
    """Names the cell under the pointer, in the heatmap of the same arguments. Each name is stored only once."""
    known = _by_position(names, values)
    if not known:
        return None
    triangle = (known.get((row, column)) for row in range(len(names)) for column in range(row + 1))
    whole = ("" if value is None else str(round(round(value, digits) * 10**digits)) for value in triangle)
    cells = {
        "names": [printable(name) for name in names],
        "step": _cell_size(len(names)),
        "digits": digits,
        "triangle": ",".join(whole),
    }
    return Fragment("cells.html", {"cells": json.dumps(cells)})


def _lower_half_as_image(known: Mapping[tuple[int, int], float], size: int, side: float, extent: float) -> Spec:
    """The upper half would say the same, and stays free for the names of the groups."""
    matrix = np.full((size, size), np.nan)
    for (row, column), value in known.items():
        if row >= column:
            matrix[row, column] = value / extent
    place = {"x": 0, "y": 0, "width": side, "height": side, "align": "left", "baseline": "top"}
    image = {"url": png_address(matrix, _COLOURS)}
    return layer([image], {"type": "image", "smooth": False, **place}, url=category("url"))


def _by_position(names: Sequence[str], values: Mapping[tuple[str, str], float | None]) -> dict[tuple[int, int], float]:
    position = {name: place for place, name in enumerate(names)}
    known = {}
    for (a, b), value in values.items():
        if value is not None and a in position and b in position:
            known[position[a], position[b]] = known[position[b], position[a]] = value
    return known


def _cell_size(size: int) -> float:
    if size <= _MOST_NUMBERED:
        return min(52.0, 540 / size)
    if size <= MOST_LABELLED:
        return max(560 / size, 10.5)
    return 640 / size


def _cell_texts(cells: Sequence[Spec], step: float, extent: float, digits: int, *, numbered: bool) -> list[Spec]:
    """Each cell's number. Where there is no room, a minus sign marks the negative ones for readers without colour."""
    on_dark: list[Spec] = []
    on_light: list[Spec] = []
    for cell in cells:
        if not numbered and cell["value"] >= -extent / 5:
            continue
        text = number(cell["value"], digits) if numbered else "–"
        written = on_dark if abs(cell["value"]) > _DARK_FROM * extent else on_light
        written.append({"x": (cell["c"] + 0.5) * step, "y": (cell["r"] + 0.5) * step, "text": text})
    font = 11 if digits < 3 or step > 44 else 10
    return [texts(on_dark, color="white", fontSize=font), texts(on_light, color=INK, fontSize=font)]


def _axis_labels(names: Sequence[str], step: float) -> list[Spec]:
    font = min(12, int(step))
    middles = [(short(name, 28), (place + 0.5) * step) for place, name in enumerate(names)]
    lefts = [{"text": name, "x": -6, "y": y} for name, y in middles]
    tops = [{"text": name, "x": x, "y": -6} for name, x in middles]
    angle = 315 if len(names) <= _MOST_NUMBERED else 270
    return [texts(lefts, align="right", fontSize=font), texts(tops, align="left", angle=angle, fontSize=font)]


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
            middle = (start + end) / 2
            if middle - last >= 10:
                names.append({"text": short(group, 22), "x": names_at or end + 6, "y": middle})
                last = middle
        start = end
    outline = {"type": "rect", "filled": False, "stroke": INK, "strokeWidth": 1.2, **from_row("x", "x2", "y", "y2")}
    return [layer(frames, outline), texts(names, align="left", fontWeight=700, fontSize=10)]
