"""Does the way a benchmark is scored explain agreement better than what it claims to measure?"""

import numpy as np

from benchvalid.analyses.validity.panel import Panel, Statistic
from benchvalid.analyses.validity.wording import unsupported, what_would_decide
from benchvalid.core.findings import Finding
from benchvalid.core.labels import JUDGE_FORMAT
from benchvalid.core.tables import ESTIMATE, Evidence, Row, frame
from benchvalid.core.text import count, defined, listing, number, p_value, stated
from benchvalid.stats.arrays import Floats, codes
from benchvalid.stats.mantel import Design
from benchvalid.stats.resample import Estimate, clusters_needed

_METHOD = {"formats": "answer format", "judge": "kind of scoring (LLM judge or not)"}


class MethodFit:
    """The partial Mantel regression under one coding of format."""

    def __init__(self, panel: Panel, coding: str) -> None:
        self.panel, self.coding = panel, coding
        members = [k for k, label in enumerate(panel.benchmarks) if label.concept and label.format]
        formats = [str(panel.benchmarks[k].format) for k in members]
        a, b = np.triu_indices(len(members), 1)
        pairs = panel.rho.numbers[np.ix_(members, members)][a, b]
        counted = panel.rho.counted[pairs]
        self.pairs = pairs[counted]
        self.design = Design(
            codes([str(panel.benchmarks[k].concept) for k in members]),
            codes(formats if coding == "formats" else [name == JUDGE_FORMAT for name in formats]),
            a[counted],
            b[counted],
        )
        self.contrasts = self.design.two_term_contrasts()

    def rows(self, terms: tuple[str, ...] = ("concept", "format", "format-concept")) -> list[Row]:
        """Nothing where the terms cannot be separated."""
        if self.contrasts is None:
            return []
        panel, options = self.panel, self.panel.options
        observed = panel.rho.values[self.pairs, 0]
        concept, form = self.contrasts
        contrasts = {"concept": concept, "format": form, "format-concept": form - concept}
        permuted: dict[str, float] = {}
        if options.paper:
            joint = self.design.joint_p(observed, options.permutations, options.seed)
            permuted = dict(zip(contrasts, joint, strict=True))
        elif "concept" in terms:
            within = self.design.concept_contrast()
            contrasts["concept"] = np.full(len(observed), np.nan) if within is None else within
            permuted["concept"] = self.design.within_format_p(observed, options.permutations, options.seed)
        rows = []
        for term in terms:
            statistic = self._combined(contrasts[term])
            result = panel.estimate(statistic)
            p = permuted[term] if term in permuted else panel.p_above_zero(statistic)
            row = {"coding": self.coding, "term": term, **result.row(), "tail": "upper"}
            row |= {"p": p if defined(result.low) else None, "test": "permutation" if term in permuted else "jackknife"}
            if defined(result.low) and self.design.spanning_concepts():
                row["verdict"] = "above zero" if p < 0.05 and result.estimate > 0 else "undecided"
                row["verdict"] = "below zero" if result.high < 0 else row["verdict"]
            rows.append(row)
        return rows

    def _combined(self, contrast: Floats) -> Statistic:
        weights = np.zeros(len(self.panel.rho.values))
        weights[self.pairs] = contrast
        rho = self.panel.rho
        values = weights @ rho.values if rho.counted.all() else contrast @ rho.values[self.pairs]
        return Statistic(values, np.asarray(rho.families[self.pairs].any(0)))


def method_effects(panel: Panel) -> Evidence:
    rows: list[Row] = []
    findings, confounding = [], []
    for coding, method in _METHOD.items():
        fit = MethodFit(panel, coding)
        if not (terms := fit.rows()):
            why = f"sharing a concept and sharing the {method} do not vary separately in this grid"
            remedy = "Give each benchmark a format, and add a concept measured in two formats"
            remedy += ", one of them llm-judge." if coding == "judge" else "."
            findings.append(unsupported(f"method effect ({coding} coding)", why, remedy))
            continue
        rows += terms
        v, spanning = fit.design.cramers_v(), fit.design.spanning_concepts()
        confounded = v > panel.options.max_confounding or spanning < panel.options.min_spanning or not spanning
        confounding.append({"coding": coding, "cramers_v": v, "spanning_concepts": spanning, "confounded": confounded})
        if confounded:
            upshot = "Read the method effect with care" if spanning else "There is no verdict"
            message = (
                f"Concept and {method} are confounded: Cramér's V is {number(v)}, with {count(spanning, 'concept')} "
                f"measured in more than one way. {upshot}."
            )
            remedy = "Score some benchmarks of one concept in a second way, such as by exact match and by a judge."
            findings.append(Finding("method-confounded", "warning", coding, message, remedy))
        if terms[-1].get("verdict"):
            findings.append(_finding(panel, coding, terms, confounded=confounded))
            if coding == "judge" and findings[-1].severity != "alert" and terms[1]["low"] > 0 and not confounded:
                message = (
                    f"The judge leaves a mark: two benchmarks correlate {stated(terms[1], signed=True)} more when "
                    "both or neither are scored by an LLM judge, whatever their concepts."
                )
                remedy = "Score one benchmark both ways, and give the second scoring with --alternative."
                findings.append(Finding("judge-effect", "alert", coding, message, remedy))
    if rows and (bare := [label.benchmark for label in panel.benchmarks if label.concept and not label.format]):
        message = f"The method effect leaves out {listing(bare)}, for want of a format."
        findings.append(Finding("no-format", "info", "format", message, "Fill in the format column."))
    tables = {
        "method": frame(rows, coding=str, term=str, **ESTIMATE, p=float, tail=str, test=str, verdict=str),
        "confounding": frame(confounding, coding=str, cramers_v=float, spanning_concepts=int, confounded=bool),
    }
    return Evidence(tables, findings)


def _finding(panel: Panel, coding: str, terms: list[Row], *, confounded: bool) -> Finding:
    concept, form, difference = terms
    method = _METHOD[coding]
    numbers = f"the same {method} adds {stated(form, signed=True)} to a pair's correlation"
    if defined(concept["estimate"]):
        numbers += f", the same concept {stated(concept, signed=True)}"
    caveat = " The two are confounded in this grid." if confounded else ""
    if difference["verdict"] == "above zero":
        message = (
            f"Scoring method explains more than concept (upper-tail {p_value(difference['p'])}): {numbers}.{caveat}"
        )
        remedy = "Confirm conclusions that rest on one scoring method with a second method."
        return Finding("method-over-concept", "alert", coding, message, remedy)
    if difference["verdict"] == "below zero":
        return Finding(
            "concept-over-method", "result", coding, f"Concept explains more than method: {numbers}.{caveat}"
        )
    needed = clusters_needed(Estimate(*(difference[name] for name in ESTIMATE)), 0, panel.families)
    message = f"Whether method or concept explains more is undecided: {numbers}.{caveat}"
    return Finding("method-undecided", "result", coding, message, what_would_decide(needed, panel.families))


def parent_minus_target(sub_scores: Panel) -> Statistic:
    """Agreement of sub-scores from one benchmark, minus that of sub-scores on one target from different benchmarks."""
    a, b = np.triu_indices(len(sub_scores.benchmarks), 1)
    parent = codes([str(label.parent) for label in sub_scores.benchmarks])
    target = np.array([label.target or "" for label in sub_scores.benchmarks], dtype=str)
    same_parent = parent[a] == parent[b]
    same_target = (target[a] == target[b]) & (target[a] != "") & ~same_parent
    rho = sub_scores.rho
    within, across = (rho.mean_of(rho.counted_among(np.flatnonzero(mask))) for mask in (same_parent, same_target))
    return within - across
