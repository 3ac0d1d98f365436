"""Do the headlines survive a change of era, of judge, and an adjustment for date or the general factor?"""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from datetime import date

import numpy as np

from benchvalid.analyses.validity.capability import without_general_factor
from benchvalid.analyses.validity.headline_findings import headline_findings
from benchvalid.analyses.validity.headlines import headline_rows, meets, separation_rows
from benchvalid.analyses.validity.panel import CORRELATION, DIFFERENCE, Panel
from benchvalid.analyses.validity.relabel import Declared
from benchvalid.analyses.validity.screens import aligned
from benchvalid.analyses.validity.wording import unsupported
from benchvalid.core.findings import Finding
from benchvalid.core.labels import JUDGE_FORMAT
from benchvalid.core.progress import with_progress
from benchvalid.core.scores import Scores
from benchvalid.core.tables import ESTIMATE, Evidence, Row, frame
from benchvalid.core.text import count, defined, stated
from benchvalid.errors import InputError
from benchvalid.stats.arrays import Floats

_FACTOR_REMOVED = "general-factor-removed"
_RESERVED = ("all", "earlier", "later", "date-adjusted", _FACTOR_REMOVED)
Condition = tuple[str, Panel, Panel]


def robustness(whole: Panel, panel: Panel, subs: Panel, declared: Declared, others: Mapping[str, Scores]) -> Evidence:
    """`whole` holds every benchmark, `panel` the kept ones and `subs` the kept sub-scores."""
    evidence = Evidence()
    rows = headline_rows(panel, subs, declared, "all")
    for name, changed, changed_subs in with_progress(_by_date(panel, subs, evidence), "Eras and dates", 3):
        rows += headline_rows(changed, changed_subs, declared, name)
    swaps: list[Row] = []
    for name, scores in others.items():
        if name in _RESERVED:
            raise InputError(f"--alternative {name}: that label names a built-in condition. Choose another.")
        values, columns, findings = aligned(scores, whole, f"--alternative {name}")
        evidence.findings += findings
        rescored = {whole.names[column]: values[:, column] for column in columns}
        changed = _rescored(panel, rescored)
        rows += headline_rows(changed, _rescored(subs, rescored), declared, name)
        swaps += _swap_rows(panel, name, rescored)
    if (residuals := without_general_factor(panel)) is not None:
        rows += [
            row | {"condition": _FACTOR_REMOVED} for row in separation_rows(panel, residuals, declared, each=False)
        ]
    baseline = {(row["statistic"], row["subject"]): row for row in rows if row["condition"] == "all"}
    for row in rows:
        row["change"] = _change(baseline.get((row["statistic"], row["subject"])), row, paper=panel.options.paper)
    evidence.tables["headlines"] = frame(
        rows, statistic=str, subject=str, condition=str, **ESTIMATE, criterion=str, holds=bool, p=float, change=str
    )
    if others:
        evidence.tables["alternatives"] = frame(swaps, condition=str, benchmark=str, statistic=str, **ESTIMATE)
    evidence.findings += headline_findings(panel, declared, rows) + _swap_findings(swaps)
    return evidence


def _by_date(panel: Panel, subs: Panel, evidence: Evidence) -> Iterator[Condition]:
    days = np.array([model.release_date.toordinal() if model.release_date else np.nan for model in panel.models])
    dated, fewest = ~np.isnan(days), panel.options.min_shared
    if dated.sum() < fewest or np.ptp(days[dated]) == 0:
        why = f"only {count(int(dated.sum()), 'model')} of {len(days)} came with a release date, or all share one"
        evidence.findings.append(unsupported("era split or date adjustment", why, "Add release_date to --models."))
        return
    split = panel.options.split_date.toordinal() if panel.options.split_date else _median_split(days[dated])
    eras = {"earlier": days < split, "later": days >= split}
    message = (
        f"The eras split at {date.fromordinal(split)}: {count(int(eras['earlier'].sum()), 'model')} before, "
        f"{eras['later'].sum()} from then on" + (f", {(~dated).sum()} undated." if not dated.all() else ".")
    )
    evidence.findings.append(Finding("era-split", "info", "release date", message, "Move it with --split-date."))
    for name, chosen in eras.items():
        if chosen.sum() >= fewest:
            yield name, panel.of_models(chosen), subs.of_models(chosen)
        else:
            why = f"it has only {count(int(chosen.sum()), 'model')}"
            evidence.findings.append(unsupported(f"{name} era", why, "Move --split-date, or add models."))
    adjusted, adjusted_subs = (replace(part.of_models(dated), given=days[dated]) for part in (panel, subs))
    yield "date-adjusted", adjusted, adjusted_subs


def _median_split(days: Floats) -> int:
    """The median date, or the next one where the earliest date is so common that no model precedes the median."""
    median = np.median(days)
    return int(np.ceil(median) if median > days.min() else days[days > median].min())


def _rescored(panel: Panel, rescored: Mapping[str, Floats]) -> Panel:
    values = panel.values.copy()
    for column, name in enumerate(panel.names):
        values[:, column] = rescored.get(name, values[:, column])
    return replace(panel, values=values)


def _swap_rows(panel: Panel, condition: str, rescored: Mapping[str, Floats]) -> Iterator[Row]:
    """One benchmark scored two ways holds the concept fixed, so what moves is the method's doing."""
    for column, label in enumerate(panel.benchmarks):
        if label.benchmark not in rescored:
            continue
        own = [k for k in panel.concepts.get(label.concept or "", []) if k != column]
        judged = [
            k for k, other in enumerate(panel.benchmarks) if other.format == JUDGE_FORMAT and k not in (column, *own)
        ]
        part = panel.of_benchmarks([column, column, *own, *judged])
        part.values[:, 1] = rescored[label.benchmark]
        own_at, judged_at = range(2, 2 + len(own)), range(2 + len(own), len(part.benchmarks))
        rho = part.rho
        for name, statistic, bounds in (
            ("agreement", rho.mean([0], [1]), CORRELATION),
            ("change_with_concept", rho.mean([1], own_at) - rho.mean([0], own_at), DIFFERENCE),
            ("change_with_judged", rho.mean([1], judged_at) - rho.mean([0], judged_at), DIFFERENCE),
        ):
            if statistic.defined:
                result = part.estimate(statistic, bounds).row()
                yield {"condition": condition, "benchmark": label.benchmark, "statistic": name, **result}


def _swap_findings(rows: list[Row]) -> list[Finding]:
    findings = []
    for row in rows:
        start = f"Scored by {row['condition']}, {row['benchmark']}"
        if row["statistic"] == "agreement":
            message = f"{start} agrees with its main scoring at {stated(row)}."
            findings.append(Finding("alternative-agreement", "result", row["benchmark"], message))
        elif row["low"] > 0 or row["high"] < 0:
            peers = "its own concept" if row["statistic"] == "change_with_concept" else "other judged benchmarks"
            message = f"{start} changes its agreement with {peers} by {stated(row, signed=True)}."
            remedy = "The items are the same, so this is the scorer's doing. Name the scorer beside the score."
            findings.append(Finding("scorer-effect", "alert", row["benchmark"], message, remedy))
    return findings


def _change(baseline: Row | None, row: Row, *, paper: bool) -> str | None:
    """Tell a reversal from a loss of power."""
    if baseline is None or row is baseline or baseline["holds"] is None:
        return None
    same_side = meets(row["estimate"], row["criterion"]) == meets(baseline["estimate"], row["criterion"])
    if row["holds"] == baseline["holds"]:
        return "same"
    if same_side:
        return "gain of power" if row["holds"] and paper else "loss of power"
    crossed = defined(row["low"]) and meets(row["low"], row["criterion"]) == meets(row["high"], row["criterion"])
    return "reversal" if crossed else "undecided"
