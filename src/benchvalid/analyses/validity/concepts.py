"""Do benchmarks of one concept agree, and more than they agree with other concepts?"""

from itertools import combinations_with_replacement, permutations

import numpy as np
import polars as pl

from benchvalid.analyses.validity.panel import CORRELATION, DIFFERENCE, Panel
from benchvalid.analyses.validity.wording import unsupported, what_would_decide
from benchvalid.core.findings import Finding
from benchvalid.core.tables import ESTIMATE, Evidence, Row, frame
from benchvalid.core.text import count, defined, listing, number, stated
from benchvalid.stats.arrays import Floats, ratio
from benchvalid.stats.ranks import spearman_pairs
from benchvalid.stats.resample import clusters_needed

SMALLEST_DISTINCTION = 0.05


def pairs_table(panel: Panel) -> pl.DataFrame:
    rho, names = panel.rho, pl.Series(panel.names, dtype=pl.String)
    a, b = np.triu_indices(len(names), 1)
    plain = spearman_pairs(panel.values, np.ones((len(panel.models), 1)))[:, 0]
    intervals, families = np.empty((len(a), 3)), _effective_families(panel)
    for start in range(0, len(a), 1000):
        part = slice(start, start + 1000)
        intervals[part] = panel.resamples.intervals(rho.values[part], CORRELATION, clusters=families[part])
    columns = {"a": names[a], "b": names[b], "models": rho.shared, "spearman": np.where(rho.counted, plain, np.nan)}
    return pl.DataFrame(columns | dict(zip(ESTIMATE, intervals.T, strict=True)))


def _effective_families(panel: Panel) -> Floats:
    """Kish's count for each pair. Missing cells leave its families unequal weights, and fewer degrees of freedom."""
    present, upper = ~np.isnan(panel.values), np.triu_indices(len(panel.names), 1)
    total, squares = np.zeros((2, len(upper[0])))
    for family in range(panel.families):
        own = present[panel.family == family].astype(float)
        weight = (own.T @ own)[upper] / len(own)
        total, squares = total + weight, squares + weight**2
    return np.asarray(
        np.fmax(ratio(total**2, squares), np.minimum(panel.rho.families.sum(1), panel.options.min_families))
    )


def convergence_and_discrimination(panel: Panel) -> Evidence:
    cells, rows = {}, []
    for a, b in combinations_with_replacement(panel.concepts, 2):
        pairs = panel.rho.between(panel.concepts[a], panel.concepts[b])
        cells[a, b] = cells[b, a] = panel.rho.mean_of(pairs)
        result = panel.estimate(cells[a, b], CORRELATION)
        row: Row = {"a": a, "b": b, "pairs": len(pairs), **result.row()}
        if a == b:
            cut = panel.options.converges_at
            verdict = "converges" if result.low >= cut else "weak" if result.high < cut else "undecided"
            row["verdict"] = "untestable" if not len(pairs) else verdict if defined(result.low) else None
            if row["verdict"] == "undecided":
                row["families_needed"] = clusters_needed(result, cut, int(cells[a, b].families.sum()))
        rows.append(row)
    contrasts = []
    for concept, other in permutations(panel.concepts, 2):
        contrast = cells[concept, concept] - cells[concept, other]
        if not contrast.defined:
            continue
        result = panel.estimate(contrast, DIFFERENCE)
        row = {"concept": concept, "other": other, **result.row()}
        if result.high < SMALLEST_DISTINCTION:
            row["verdict"] = "indistinct"
        elif result.low > 0:
            row["verdict"] = "distinct"
        elif defined(result.low):
            farther = 0 if result.estimate > SMALLEST_DISTINCTION / 2 else SMALLEST_DISTINCTION
            needed = clusters_needed(result, farther, int(contrast.families.sum()))
            row |= {"verdict": "undecided", "families_needed": needed}
        contrasts.append(row)
    tables = {
        "concepts": frame(rows, a=str, b=str, pairs=int, **ESTIMATE, verdict=str, families_needed=int),
        "discrimination": frame(contrasts, concept=str, other=str, **ESTIMATE, verdict=str, families_needed=int),
    }
    within = [row for row in rows if row["a"] == row["b"]]
    return Evidence(tables, _convergence_findings(panel, within) + _discrimination_findings(panel, contrasts))


def _convergence_findings(panel: Panel, within: list[Row]) -> list[Finding]:
    def having(verdict: str | None) -> list[Row]:
        return sorted((row for row in within if row["verdict"] == verdict), key=lambda row: -row["estimate"])

    def each(rows: list[Row]) -> str:
        return listing(f"{row['a']} {stated(row)}" for row in rows)

    def subject(rows: list[Row]) -> str:
        return ", ".join(row["a"] for row in rows)

    findings = [
        Finding(
            "weak-convergence",
            "alert",
            row["a"],
            f"The {len(panel.concepts[row['a']])} {row['a']} benchmarks do not rank models alike: "
            f"their mean correlation is {stated(row)}.",
            "Report them one by one, not as one score. The label may be too coarse, rather than any benchmark broken.",
        )
        for row in reversed(having("weak"))
    ]
    if rows := having("converges"):
        message = f"Benchmarks with the same label rank models alike for {each(rows)}."
        remedy = "Agreement alone does not show that they measure more than general capability."
        findings.append(Finding("converges", "result", subject(rows), message, remedy))
    if rows := having("undecided"):
        cut = number(panel.options.converges_at)
        message = f"Whether agreement reaches {cut} is undecided for {each(rows)}."
        nearest = min(rows, key=lambda row: row["families_needed"] or np.inf)
        remedy = f"For {nearest['a']}: {what_would_decide(nearest['families_needed'], panel.families)}"
        findings.append(Finding("convergence-undecided", "result", subject(rows), message, remedy))
    if rows := having(None):
        message = f"Mean agreement within a label, with too few families for an interval: {each(rows)}."
        remedy = f"Add models until {panel.options.min_families} families have scores on these benchmarks."
        findings.append(Finding("convergence-estimates", "result", subject(rows), message, remedy))
    if rows := having("untestable"):
        why = (
            f"{listing(row['a'] for row in rows)} lack{'s' * (len(rows) == 1)} two benchmarks that share enough models"
        )
        findings.append(unsupported("convergence test", why, "Add a second benchmark of each concept."))
    return findings


def _discrimination_findings(panel: Panel, contrasts: list[Row]) -> list[Finding]:
    if not contrasts:
        why = "it needs two concepts, one of them with two benchmarks"
        return [unsupported("discrimination test", why, "Add benchmarks, or label them with --benchmarks.")]
    findings = []
    for concept in panel.concepts:
        blurred = [row for row in contrasts if row["concept"] == concept and row.get("verdict") == "indistinct"]
        if blurred:
            worst = min(blurred, key=lambda row: row["estimate"])
            message = (
                f"The {concept} label cannot be told apart from {listing(row['other'] for row in blurred)}: agreement "
                f"within it minus agreement with {worst['other']} is {stated(worst, signed=True)}."
            )
            remedy = f"Do not present these scores as evidence of {concept} in particular."
            findings.append(Finding("indistinct", "alert", concept, message, remedy))
    distinct = sum(row.get("verdict") == "distinct" for row in contrasts)
    undecided = [row for row in contrasts if row.get("verdict") == "undecided"]
    if distinct or undecided:
        message = (
            f"In {distinct} of {count(len(contrasts), 'comparison')} a concept agrees more with itself than with "
            f"the other concept; {len(undecided)} {'is' if len(undecided) == 1 else 'are'} undecided."
        )
        needed = sorted(row["families_needed"] or 10**6 for row in undecided)
        remedy = (
            f"For the middle undecided one: {what_would_decide(needed[len(needed) // 2], panel.families)}"
            if needed
            else ""
        )
        findings.append(Finding("discrimination", "result", "concepts", message, remedy))
    return findings
