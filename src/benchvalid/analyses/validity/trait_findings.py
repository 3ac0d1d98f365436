"""The item-level tables in sentences."""

from collections.abc import Iterator, Mapping

import polars as pl

from benchvalid.analyses.validity.panel import Panel
from benchvalid.analyses.validity.wording import unsupported, what_would_decide
from benchvalid.core.findings import Finding
from benchvalid.core.scores import ItemMatrix
from benchvalid.core.tables import Row, estimate_in
from benchvalid.core.text import count, listing, stated


def trait_findings(
    panel: Panel, matrices: Mapping[str, ItemMatrix], tables: Mapping[str, pl.DataFrame]
) -> list[Finding]:
    fits, pairs = tables["item_fits"], tables["item_pairs"]
    findings = list(_pair_findings(panel, pairs.drop_nulls("verdict").to_dicts()))
    if several := fits.filter(verdict="several").sort("estimate").to_dicts():
        each = listing((f"{row['benchmark']} {stated(row)}" for row in several), 4)
        message = (
            f"One trait is not enough for {count(len(several), 'benchmark')}. Ability on one set of items "
            f"correlates with ability on the rest at only: {each}."
        )
        remedy = "Report sub-scores. Pair tests compare the blend of traits that each total happens to hold."
        subject = ", ".join(row["benchmark"] for row in several)
        findings.append(Finding("several-traits", "warning", subject, message, remedy))
    stuck = [
        *fits.filter(converged=False)["benchmark"],
        *(f"{a} with {b}" for a, b in pairs.filter(converged=False).select("a", "b").iter_rows()),
    ]
    if stuck:
        message = f"The item fit did not converge for {listing(stuck)}, so those pairs have no verdict."
        findings.append(Finding("not-converged", "warning", "items", message, "Look for near-constant benchmarks."))
    if graded := [name for name in panel.names if name in matrices and not matrices[name].binary]:
        message = f"Items of {listing(graded)} have graded scores, so they get a reliability and no item response fit."
        findings.append(Finding("graded-items", "warning", ", ".join(graded), message, "Score them 0 or 1 for that."))
    if pairs.is_empty():
        why = "it needs two kept benchmarks with five or more right-or-wrong items and enough shared models"
        findings.append(unsupported("shared-trait test", why, "Add item rows for another benchmark."))
    return findings


def _pair_findings(panel: Panel, rows: list[Row]) -> Iterator[Finding]:
    concept = {label.benchmark: label.concept for label in panel.benchmarks}

    def having(verdict: str, *, alike: bool | None = None) -> list[Row]:
        found = [row for row in rows if row["verdict"] == verdict]
        if alike is not None:
            found = [row for row in found if concept[row["a"]] and concept[row["b"]]]
            found = [row for row in found if (concept[row["a"]] == concept[row["b"]]) == alike]
        return sorted(found, key=lambda row: abs(row["latent_r"]), reverse=verdict == "one-trait")

    def each(found: list[Row]) -> str:
        return listing((f"{row['a']} with {row['b']} {stated(estimate_in(row, 'latent'))}" for row in found), 3)

    if found := having("one-trait", alike=False):
        message = f"Different labels, one ability: with item noise removed, the correlation is {each(found)}."
        remedy = "Count each such pair as one piece of evidence."
        yield Finding("one-trait", "alert", _members(found), message, remedy)
    if found := having("separate", alike=True):
        message = f"One label, separate abilities: even with item noise removed, the correlation is {each(found)}."
        yield Finding("separate-traits", "result", _members(found), message, "Do not let one stand in for the other.")
    if rows:
        undecided = having("undecided")
        message = (
            f"Of {count(len(rows), 'pair')} compared item by item: {len(having('one-trait'))} one trait, "
            f"{len(having('separate'))} separate, {len(undecided)} undecided."
        )
        needed = sorted(row["families_needed"] or 10**6 for row in undecided)
        middle = what_would_decide(needed[len(needed) // 2], panel.families) if needed else ""
        yield Finding(
            "item-pairs", "result", "benchmarks", message, middle and f"For the middle undecided one: {middle}"
        )


def _members(rows: list[Row]) -> str:
    return ", ".join(dict.fromkeys(row[side] for row in rows for side in "ab"))
