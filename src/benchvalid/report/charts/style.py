"""One visual language."""

from collections.abc import Sequence
from typing import Any

from benchvalid.core.layout import Spec
from benchvalid.core.text import printable

Datum = dict[str, Any]
"""One row of a chart's data."""

INK, MUTED, FAINT, BAND = "#1c2530", "#5a6673", "#dde2e8", "#e9f1f8"
BLUE, RED = "#1f66a8", "#b8431a"
COLOURS = {"bad": RED, "good": BLUE, "open": MUTED, "": INK}
SHAPES = {"bad": "diamond", "good": "circle", "open": "circle", "": "circle"}
_GUIDE = {"labelFontSize": 11, "titleFontSize": 12, "titleFontWeight": 400, "labelColor": MUTED, "titleColor": MUTED}
_CONFIG = {
    "font": "Arial, Helvetica, sans-serif",
    "aria": False,
    "view": {"stroke": None},
    "axis": _GUIDE | {"gridColor": "#eef1f4", "domainColor": FAINT, "tickColor": FAINT},
    "legend": _GUIDE | {"orient": "bottom", "titleLimit": 400, "padding": 8, "offset": 8},
    "text": {"fontSize": 12, "color": INK},
    "title": {"fontSize": 12, "color": INK, "subtitleColor": MUTED, "anchor": "start", "frame": "group"},
}


def chart(body: Spec) -> Spec:
    return {"$schema": "https://vega.github.io/schema/vega-lite/v6.json", "config": _CONFIG, "padding": 6, **body}


def with_rows(layers: Sequence[Spec]) -> list[Spec]:
    return [each for each in layers if each["data"]["values"]]


def layer(rows: Sequence[Datum], mark: Spec, **encoding: Any) -> Spec:
    return {"data": {"values": list(rows)}, "mark": mark, "encoding": encoding}


def quantity(name: str, **more: Any) -> Spec:
    return {"field": name, "type": "quantitative", **more}


def category(name: str, **more: Any) -> Spec:
    return {"field": name, "type": "nominal", **more}


def from_row(*names: str) -> Spec:
    """Mark properties, such as a position in pixels, that each row gives under the same name."""
    return {name: {"expr": f"datum.{name}"} for name in names}


def texts(rows: Sequence[Datum], **mark: Any) -> Spec:
    """Each row's `text` at its `x` and `y` in pixels."""
    return layer(rows, {"type": "text", **from_row("x", "y"), **mark}, text=category("text"))


def short(name: object, most: int = 32) -> str:
    """Long names differ at their ends as often as at their starts, so the middle goes."""
    text = printable(str(name))
    return text if len(text) <= most else f"{text[: most // 2]}…{text[-(most - most // 2 - 1) :]}"
