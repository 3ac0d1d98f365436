"""Everything that the audit says about one candidate."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np
import polars as pl

from benchvalid.analyses.transport.controls import control_finding, control_rows, pattern_of
from benchvalid.analyses.transport.design import Design, Sample
from benchvalid.analyses.transport.grade import CONTRASTS, grade_of
from benchvalid.analyses.transport.profile import TaskRules, average_rows, conduct_rows, task_findings, task_rows
from benchvalid.analyses.transport.sentences import sentences, verdict_findings
from benchvalid.analyses.transport.stability import repeatability
from benchvalid.analyses.transport.verdict import Verdict, judge, simple_effects
from benchvalid.core.findings import Finding
from benchvalid.core.options.transport import TransportOptions
from benchvalid.core.tables import Row
from benchvalid.core.text import listing
from benchvalid.stats.equivalence import Difference
from benchvalid.stats.resample import Resamples

_ANSWERS = {"supported": "yes", "refuted": "no", "undecidable": "undecided", None: "untested"}


def operating(rows: pl.DataFrame) -> pl.DataFrame:
    return rows.filter(pl.col("control").is_null(), pl.col("score").is_not_null(), ~pl.col("stress"))


def audit_candidate(
    rows: pl.DataFrame,
    design: Design,
    families: Sequence[str],
    rules: TaskRules,
    resamples: Resamples,
    options: TransportOptions,
) -> tuple[dict[str, list[Row]], list[Finding]]:
    model, size, scored, main = rows["model"][0], len(families), rows.drop_nulls("score"), operating(rows)
    samples = {
        kind: Sample.of(own, size) for kind in ("positive", "negative") if (own := scored.filter(control=kind)).height
    }
    controls = control_rows(design.cells["A"], samples, options)
    engaged = any(row["control"] == "positive" and row["status"] == "moved" for row in controls)
    checks = dict.fromkeys([*options.failed_check, *rows["failed_check"].drop_nulls().unique(maintain_order=True)])
    obstacles = [f"a manipulation check failed ({listing(checks, 3)})"] * bool(checks)
    by_task = {task: Design.of(main.filter(task=task), size) for task in rules.weights}
    tasks = task_rows(by_task, rules, options, engaged=engaged, obstacles=obstacles)
    effects = list(_effects(design, resamples))
    points = {row["effect"]: row["estimate"] for row in effects}
    row: Row = {"model": model, "grade": None, "verdict": None, "reason": "no floor and tolerance were given"}
    if options.floor is not None and options.tolerance is not None:
        verdict = _with_minimums(
            judge(design, options.floor, options.tolerance, engaged=engaged, obstacles=obstacles), tasks
        )
        row |= vars(verdict) | {"violated": ", ".join(verdict.violated)}
        row["grade"] = grade_of(points, points["floor"], options.floor, options.tolerance)
    row |= sentences(model, row["verdict"], design.cells["A"].mean, points["floor"], options)
    if row["verdict"] == "supported" and (broken := [each["task"] for each in tasks if each["verdict"] == "refuted"]):
        row["permits"] = f"{row['permits'][:-1]}, but only on average: not on {listing(broken)}."
    stressed = scored.filter("stress", pl.col("control").is_null()).partition_by("stress_name", "shortcut")
    tables = {
        "cells": [
            {"cell": name, "item_families": len(cell.known), **cell.interval().row()}
            for name, cell in design.cells.items()
        ],
        "effects": effects,
        "verdicts": [row | {"pattern": pattern_of(controls)}],
        "controls": controls,
        "tasks": tasks,
        "averages": list(average_rows(by_task, rules, resamples)),
        "stress": [
            {
                "condition": part["stress_name"][0],
                "shortcut": part["shortcut"][0],
                **Sample.of(part, size).interval().row(),
            }
            for part in stressed
        ],
        "conduct": list(conduct_rows(rows.filter(pl.col("control").is_null(), ~pl.col("stress")), resamples)),
        "questions": [
            repeatability(main, size, options.tolerance),
            {"question": "transports", "answer": _ANSWERS[row["verdict"]], "detail": row["reason"]},
        ],
        "worst_families": _worst_families(design, families),
    }
    findings = [*verdict_findings(row, points, options), *task_findings(model, tasks)]
    if tables["questions"][0]["answer"] == "no":
        message = f"The score of {model} is not repeatable: {tables['questions'][0]['detail']}."
        findings.append(Finding("not-repeatable", "alert", model, message, "Find what changed between the runs."))
    return tables, findings + ([control_finding(model, controls)] if controls else [])


def _effects(design: Design, resamples: Resamples) -> Iterator[Row]:
    """`test_low` and `test_high` are the 90% bounds that the verdict uses."""
    cells = np.array([resamples.means(design.cells[name].values) for name in "ABCD"])
    families = min(len(cell.known) for cell in design.cells.values())
    tests = simple_effects(design)
    for name, weights in CONTRASTS.items():
        if name == "A-B":
            yield {"effect": "floor", **design.floor().row()}
        used = np.flatnonzero(weights)
        statistic = np.array(weights)[used] @ cells[used]
        yield {
            "effect": name,
            **resamples.estimate(statistic, (-200, 200), clusters=families).row(),
            **_bounds(tests.get(name)),
        }
    for interface, own in design.altered.items() if len(design.altered) > 1 else ():
        for name in ("A-B", "B-D", "C-D"):
            first, second = (resamples.means({**design.cells, **own}[cell].values) for cell in name.split("-"))
            result, label = (
                resamples.estimate(first - second, (-100, 100), clusters=families),
                design.label(name, interface),
            )
            yield {"effect": label, **result.row(), **_bounds(tests[label])}


def _bounds(test: Difference | None) -> Row:
    return (
        {} if test is None else dict(zip(("test_low", "test_high"), test.bounds(0.05), strict=True), paired=test.paired)
    )


def _with_minimums(verdict: Verdict, tasks: list[Row]) -> Verdict:
    failed, unsure = (
        [row["task"] for row in tasks if row.get("status") == status] for status in ("failed", "undecided")
    )
    if failed:
        reason = f"it fails the hard minimum on {listing(failed)}"
        reason = f"{verdict.reason}, and {reason}" if verdict.verdict == "refuted" else reason
        return Verdict("refuted", reason, None, (*verdict.violated, "minimum"))
    if unsure and verdict.verdict == "supported":
        reason = f"the hard minimum on {listing(unsure)} is not shown to hold; add item families there"
        return replace(verdict, verdict="undecidable", reason=reason)
    return verdict


def _worst_families(design: Design, names: Sequence[str]) -> list[Row]:
    canonical = design.cells["A"].values
    floor = np.fmin.reduce([sample.values for sample in design.blocked.values()])
    drops = np.nan_to_num(canonical - floor)
    worst = [at for at in np.argsort(-drops, kind="stable")[:10] if drops[at] > 0]
    return [{"item_family": names[at], "canonical": canonical[at], "floor": floor[at]} for at in worst]
