"""Draws a record. It computes no statistic, so a saved result gives the same page at any later time."""

from benchvalid.report.document import Rendered, figures, index, render

__all__ = ["Rendered", "figures", "index", "render"]
