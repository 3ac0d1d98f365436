"""The few kinds of figure that all pages share, as Vega-Lite. Users' text enters them only as data."""

from benchvalid.report.charts.forest import Mark, forest
from benchvalid.report.charts.heatmap import heatmap
from benchvalid.report.charts.panels import item_map, lines, rank_scatter

__all__ = ["Mark", "forest", "heatmap", "item_map", "lines", "rank_scatter"]
