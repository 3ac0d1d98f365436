"""Does the score move when it should, and only then?"""

from collections.abc import Mapping

from benchvalid.analyses.transport.design import FEWEST_FAMILIES, Sample
from benchvalid.core.findings import Finding
from benchvalid.core.options.transport import Thresholds
from benchvalid.core.tables import Row
from benchvalid.core.text import stated
from benchvalid.stats.equivalence import Difference

_PATTERNS = {
    ("moved", "stable"): "selective",
    ("moved", "moved"): "nuisance",
    ("stable", "stable"): "unengaged",
    ("stable", "moved"): "wrong property",
}
_MEANINGS = {
    "selective": ("responds to what should matter, and to nothing else tested", ""),
    "nuisance": ("responds to both controls", "Either the nuisance matters, or the negative control changed the task."),
    "unengaged": ("responds to neither control", "Look for a ceiling, memorised items or too weak a positive control."),
    "wrong property": ("responds only to what should not matter", "Treat the score as carried by that property."),
    "undecidable": ("has no clear control pattern", "That takes a control of each kind, and enough item families."),
}


def control_rows(canonical: Sample, controls: Mapping[str, Sample], options: Thresholds) -> list[Row]:
    """Each control's drop from cell A: at 90% for a negative control, at 95% for a positive one."""
    rows = []
    expected = options.tolerance if options.expected_drop is None else options.expected_drop
    for kind, sample in controls.items():
        drop, status = Difference.of(canonical.values, sample.values), "undecided"
        low, high = drop.bounds(0.025 if kind == "positive" else 0.05)
        if drop.families < FEWEST_FAMILIES:
            low, high = -100, 100
        elif kind == "positive":
            # A drop that is real but smaller than predicted has not borne the prediction out.
            status = "stable" if expected is not None and high < expected else "moved" if low > 0 else status
        elif (limit := options.tolerance) is not None:
            status = "stable" if drop.within(limit) else "moved" if drop.beyond(limit, 0.05) else status
        interval = {"estimate": drop.mean, "low": max(low, -100), "high": min(high, 100)}
        rows.append({"control": kind, "item_families": drop.families, **interval, "status": status})
    return rows


def pattern_of(rows: list[Row]) -> str | None:
    status = {row["control"]: row["status"] for row in rows}
    return _PATTERNS.get((status.get("positive", ""), status.get("negative", "")), "undecidable") if rows else None


def control_finding(model: str, rows: list[Row]) -> Finding:
    pattern = str(pattern_of(rows))
    meaning, remedy = _MEANINGS[pattern]
    drops = ", ".join(f"{row['control']} control {stated(row, 1)}" for row in rows)
    moved = any(row["control"] == "negative" and row["status"] == "moved" for row in rows)
    message = f"{model} {meaning} ({pattern}). Drop in points: {drops}."
    return Finding("controls", "alert" if moved or pattern == "unengaged" else "result", model, message, remedy)
