"""The headline table in sentences."""

from benchvalid.analyses.validity.headlines import NEGATIVE, SMALL
from benchvalid.analyses.validity.panel import Panel
from benchvalid.analyses.validity.relabel import Declared
from benchvalid.analyses.validity.wording import unsupported, what_would_decide
from benchvalid.core.findings import Finding, Severity
from benchvalid.core.tables import ESTIMATE, Row
from benchvalid.core.text import defined, number, stated
from benchvalid.stats.resample import Estimate, clusters_needed

_CLAIMS = {
    "convergence_gap": "capability benchmarks agree within their labels more than safety benchmarks do",
    "within_minus_between": "a shared {scope}label adds almost nothing to agreement",
    "capability_pull": "safety concepts follow capability more closely than they follow each other",
    "parent_minus_target": "sub-scores follow their benchmark more closely than their target group",
    "opposed": "{subject} run against each other",
    "relabel": "the negative control {subject} keeps its label against every capability concept",
}
_NEEDS = {
    "convergence_gap": "a capability concept and a safety concept, each with two benchmarks",
    "within_minus_between": "two capability concepts, one of them with two benchmarks",
    "capability_pull": "a capability concept and two safety concepts",
    "parent_minus_target": "sub-scores with a parent and a target, one target under two parents",
}
_EXPECTED = ("opposed", "relabel")


def headline_findings(panel: Panel, declared: Declared, rows: list[Row]) -> list[Finding]:
    main = [row for row in rows if row["condition"] == "all" and not row["subject"].startswith("without ")]
    findings = [
        _claim(panel, row)
        for row in main
        if row["statistic"] in _CLAIMS
        and defined(row["low"])
        and (row["statistic"] != "relabel" or row["criterion"] == NEGATIVE)
    ]
    for name, needs in _NEEDS.items():
        if all(row["statistic"] != name for row in main):
            title = "target test" if name == "parent_minus_target" else name.replace("_", " ")
            findings.append(unsupported(title, f"it needs {needs}", "Add them, with labels in --benchmarks."))
    subjects = {row["subject"] for row in main}
    for subject in (*declared.negative_controls, *map(":".join, declared.opposed)):
        if subject not in subjects:
            why = "a benchmark it needs was screened out or has no peer to be compared with"
            findings.append(unsupported(f"test of {subject}", why, "Add benchmarks, or use --keep-all."))
    findings.append(_general_factor(panel, [row for row in rows if row["condition"] == "general-factor-removed"]))
    for row in rows:
        if row["change"] == "reversal" and row["condition"] != "general-factor-removed":
            message = (
                f"The {row['statistic'].replace('_', ' ')} result ({row['subject']}) reverses under the condition "
                f"'{row['condition']}': {stated(row, signed=True)}."
            )
            findings.append(
                Finding("reversal", "alert", row["subject"], message, "State the condition when you cite it.")
            )
    return findings


def _claim(panel: Panel, row: Row) -> Finding:
    name, holds = row["statistic"], row["holds"]
    scope = "capability " if panel.has_domains else ""
    claim = _CLAIMS[name].format(subject=row["subject"].replace(":", " and "), scope=scope)
    opening = {True: "It holds that", False: "The data do not show that", None: "It is undecided whether"}[holds]
    remedy = ""
    if holds is None:
        result = Estimate(*(row[column] for column in ESTIMATE))
        needed = clusters_needed(result, 0.05 if row["criterion"] == SMALL else 0, panel.families)
        remedy = what_would_decide(needed, panel.families)
    surprising = holds is (name not in _EXPECTED) and not panel.options.paper
    if surprising:
        remedy = "Check these labels and directions." if name in _EXPECTED else "Cite the benchmark, not its label."
    severity: Severity = "alert" if surprising and name != "convergence_gap" else "result"
    message = f"{opening} {claim}: {stated(row, signed=True)}."
    return Finding(
        name.replace("_", "-") if name != "relabel" else "negative-control", severity, row["subject"], message, remedy
    )


def _general_factor(panel: Panel, rows: list[Row]) -> Finding:
    if not rows or not defined(rows[0]["low"]):
        why = f"it needs four capability benchmarks in two concepts, and {panel.options.min_families} model families"
        return unsupported("general-factor test", why, "Add benchmarks or models.")
    row, caveat = rows[0], ""
    if panel.options.paper:
        built_in = number(-1 / (len(panel.capability_benchmarks) - 1))
        caveat = f" After a principal component, residual correlations average {built_in} by construction."
    size = f"within minus between is {stated(row, 3, signed=True)}.{caveat}"
    if row["low"] > 0:
        message = f"The concepts still separate once the general factor is removed: {size}"
        return Finding("separate-concepts", "result", row["subject"], message, "Their labels carry some information.")
    message = f"With the general factor removed, no separate concepts are shown: {size}"
    needed = clusters_needed(Estimate(*(row[column] for column in ESTIMATE)), 0, panel.families)
    remedy = what_would_decide(needed, panel.families) if row["estimate"] > 0 else "One factor may be all there is."
    return Finding("one-factor", "result", row["subject"], message, remedy)
