"""What is in these files, and which audits can it support?"""

import shlex
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence

import numpy as np
import polars as pl

from benchvalid.core.findings import Finding
from benchvalid.core.scores import Grid
from benchvalid.core.tables import Evidence, Row, frame
from benchvalid.core.text import count, listing

_FEWEST = 5


def scan_evidence(
    files: list[Row], tables: Mapping[str, pl.DataFrame], grid: Grid | None, inputs: Mapping[str, Sequence[str]]
) -> Evidence:
    """`inputs` has, for each audit that some of the files fit, the arguments that name them."""
    audits = list(_audits(grid, inputs))
    statuses, formats = (
        Counter(row["status"] for row in files),
        Counter(row.get("format") for row in files if row["status"] == "read"),
    )
    scores = tables["scores"]
    message = (
        f"Read {count(statuses['read'], 'file')} "
        f"({listing(count(n, name) if name == 'table' else f'{n} {name}' for name, n in formats.items())}) and skipped "
        f"{statuses['skipped'] + statuses['damaged']}"
    )
    if scores.height:
        message += (
            f": {count(scores['model'].n_unique(), 'candidate')} on "
            f"{count(scores.filter('main')['benchmark'].n_unique(), 'benchmark')}"
        )
    findings = [Finding("read", "result", "files", f"{message}.", "tables/files.csv says what became of each file.")]
    checks = Counter(scores["check"])
    if checked := checks["matches"] + checks["explained"] + checks["differs"]:
        message = (
            f"Of {count(checked, 'figure')} recomputed from items, {checks['matches']} match the harness, "
            f"{checks['explained']} differ for a known reason and {checks['differs']} without one."
        )
        findings.append(Finding("recomputed", "result", "scores", message))
    for row in audits:
        if row["supported"]:
            findings.append(
                Finding(f"next-{row['audit']}", "result", row["audit"], f"Next: {row['command']}", row["why"])
            )
    table = frame(files, file=str, status=str, format=str, note=str)
    return Evidence(
        {**tables, "files": table, "audits": frame(audits, audit=str, supported=bool, why=str, command=str)}, findings
    )


def _audits(grid: Grid | None, inputs: Mapping[str, Sequence[str]]) -> Iterator[Row]:
    models, benchmarks = (len(grid.models), len(grid.benchmarks)) if grid else (0, 0)
    families = len({model.family for model in grid.models}) if grid else 0
    shared = (~np.isnan(grid.scores.values)).astype(float) if grid else None
    overlap = shared is not None and bool(((shared.T @ shared >= _FEWEST).sum(1) > 1).any())
    itemised = [len(matrix.models) for matrix in grid.scores.items.values()] if grid else []
    size = f"There are {count(models, 'model')} of {count(families, 'family')} on {count(benchmarks, 'benchmark')}"
    needs = {
        "validity": (
            overlap,
            f"{size}{'; verdicts take 5 families' * (families < _FEWEST)}.",
            "two benchmarks that 5 models share",
        ),
        "items": (
            bool(itemised),
            f"{count(len(itemised), 'benchmark')} with item rows, from up to "
            f"{count(max(itemised, default=0), 'model')}.",
            "item rows",
        ),
        "transport": (
            "transport" in inputs,
            "Choose --floor and --tolerance before you look.",
            "scores under varied conditions, which `benchvalid run` makes",
        ),
        "judge": (
            "judge" in inputs,
            "Some replies were judged in more than one way.",
            "pairwise verdicts, or two scorers on the same replies",
        ),
    }
    for audit, (supported, why, lack) in needs.items():
        command = shlex.join(["benchvalid", audit, *inputs.get(audit, inputs.get("scores", ()))]) if supported else None
        yield {
            "audit": audit,
            "supported": supported,
            "why": why if supported else f"It needs {lack}.",
            "command": command,
        }
