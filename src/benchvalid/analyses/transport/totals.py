"""The audit of four bare numbers for each candidate."""

from collections.abc import Mapping, Sequence
from itertools import combinations

from benchvalid.analyses.transport.compare import comparisons
from benchvalid.analyses.transport.grade import check_points, effects_of, grade_of
from benchvalid.analyses.transport.sentences import sentences, threshold_findings, verdict_findings
from benchvalid.analyses.transport.tables import tables_of
from benchvalid.core.findings import Finding
from benchvalid.core.options.transport import TransportOptions
from benchvalid.core.tables import Evidence, Row
from benchvalid.core.text import listing

_NO_INTERVAL = {"low": None, "high": None}


def audit_totals(candidates: Mapping[str, Sequence[float]], options: TransportOptions) -> Evidence:
    rows: dict[str, list[Row]] = {"cells": [], "effects": [], "verdicts": []}
    findings, measures = threshold_findings(options), {}
    for model, cells in candidates.items():
        check_points(**{f"Cell {name} of {model}": value for name, value in zip("ABCD", cells, strict=True)})
        effects = effects_of(tuple(cells)) | {"floor": min(cells[2:])}
        measures[model] = {"canonical": cells[0], "floor": effects["floor"]}
        rows["cells"] += [{"model": model, "cell": name, "estimate": n} for name, n in zip("ABCD", cells, strict=True)]
        rows["effects"] += [{"model": model, "effect": name, "estimate": n} for name, n in effects.items()]
        row: Row = {"model": model, "grade": None, "verdict": None, "reason": "no floor and tolerance were given"}
        if options.floor is not None and options.tolerance is not None:
            row["grade"] = grade_of(effects, effects["floor"], options.floor, options.tolerance)
            row |= {"verdict": "undecidable", "reason": "four bare numbers carry no uncertainty; give item rows"}
        row |= sentences(model, row["verdict"], cells[0], effects["floor"], options)
        rows["verdicts"].append(row)
        findings += verdict_findings(row, effects, options)
        each = listing(f"{name} {effects[name]:.4g}" for name in ("shortcut", "interface", "interaction", "floor"))
        findings += [Finding("effects", "result", model, f"{model}, in points: {each}.")] * bool(row["verdict"])
    if max(max(cells) for cells in candidates.values()) <= 1:
        message = "Every score is at most 1, and was read as points out of 100."
        findings.append(Finding("scale", "warning", "cells", message, "If they are fractions, multiply by 100."))
    pairs = []
    for a, b in combinations(sorted(measures, key=lambda model: -measures[model]["canonical"]), 2):
        gaps = {name: measures[a][name] - measures[b][name] for name in ("canonical", "floor")}
        pair = {"a": a, "b": b, "reversed": gaps["canonical"] > 0 > gaps["floor"], **_NO_INTERVAL}
        pairs += [pair | {"measure": name, "estimate": gap} for name, gap in gaps.items()]
    evidence = Evidence(tables_of(rows), findings)
    evidence.add(comparisons(pairs, ""))
    return evidence
