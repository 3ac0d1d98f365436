"""Each result as one statistic with a pass criterion, so that it can be recomputed under other conditions."""

from collections.abc import Iterator, Sequence
from itertools import combinations, product

import numpy as np

from benchvalid.analyses.validity.method import MethodFit, parent_minus_target
from benchvalid.analyses.validity.panel import CORRELATION, DIFFERENCE, Correlations, Panel, Statistic
from benchvalid.analyses.validity.relabel import Declared, pull
from benchvalid.core.tables import Row
from benchvalid.core.text import defined

POSITIVE, SIGNIFICANT, NEGATIVE, SMALL = "> 0", "> 0, p < 0.05", "interval < 0", "< 0.05"


def headline_rows(panel: Panel, sub_scores: Panel, declared: Declared, condition: str) -> list[Row]:
    """The headlines that this panel can support."""
    rows = [*_concept_rows(panel, declared), *separation_rows(panel, panel.rho, declared, each=condition == "all")]
    fit = MethodFit(panel, "judge")
    for term in fit.rows(("format-concept",)):
        judged = _judged(term | {"criterion": SIGNIFICANT}, paper=panel.options.paper)
        holds = judged["holds"] if fit.design.spanning_concepts() else None
        rows.append(judged | {"statistic": "format_minus_concept", "subject": "judge", "holds": holds})
    if len(sub_scores.benchmarks) >= 3:
        rows.append(_row(sub_scores, "parent_minus_target", "sub-scores", parent_minus_target(sub_scores), POSITIVE))
    for name, toward in declared.relabel:
        rows.append(_row(panel, "relabel", f"{name}:{toward}", pull(panel, name, toward), SIGNIFICANT))
    for name in declared.negative_controls:
        own = next((label.concept for label in panel.benchmarks if label.benchmark == name), None)
        pulls = [pull(panel, name, toward) for toward in panel.capability_concepts if toward != own]
        if pulls := [statistic for statistic in pulls if statistic.defined]:
            largest = Statistic(np.max([statistic.values for statistic in pulls], 0), panel.average(pulls).families)
            rows.append(_row(panel, "relabel", name, largest, NEGATIVE))
    return [row | {"condition": condition} for row in rows if defined(row["estimate"])]


def separation_rows(panel: Panel, rho: Correlations, declared: Declared, *, each: bool) -> list[Row]:
    """Within minus between over the capability concepts, and on request with each of them left out."""
    members = {name: panel.concepts[name] for name in panel.capability_concepts if name not in declared.set_aside}
    within = {name: rho.mean(columns, columns) for name, columns in members.items()}
    between = {(a, b): rho.mean(members[a], members[b]) for a, b in combinations(members, 2)}
    rows = []
    for omitted in [None, *(members if each else [])]:
        statistic = panel.average(cell for name, cell in within.items() if name != omitted) - panel.average(
            cell for names, cell in between.items() if omitted not in names
        )
        subject = f"without {omitted}" if omitted else "capability" if panel.has_domains else "all concepts"
        if statistic.defined:
            rows.append(_row(panel, "within_minus_between", subject, statistic, SMALL))
    return rows


def _concept_rows(panel: Panel, declared: Declared) -> Iterator[Row]:
    def cells(names: Sequence[tuple[str, str]], *, absolute: bool = False) -> Statistic:
        members = panel.concepts
        return panel.average(
            panel.rho.mean(members.get(a, []), members.get(b, []), absolute=absolute) for a, b in names
        )

    capability, safety = panel.concepts_in("capability"), panel.concepts_in("safety")
    gap = cells([(name, name) for name in capability]) - cells([(name, name) for name in safety])
    yield _row(panel, "convergence_gap", "capability - safety", gap, POSITIVE)
    toward_capability = cells(list(product(safety, capability)), absolute=True)
    among_safety = cells(list(combinations(safety, 2)), absolute=True)
    yield _row(panel, "capability_pull", "safety", toward_capability - among_safety, POSITIVE)
    for a, b in declared.opposed:
        yield _row(panel, "opposed", f"{a}:{b}", cells([(a, b)]), NEGATIVE)


def _row(panel: Panel, name: str, subject: str, statistic: Statistic, criterion: str) -> Row:
    bounds = CORRELATION if name in ("opposed", "relabel", "capability_pull") else DIFFERENCE
    row = {"statistic": name, "subject": subject, **panel.estimate(statistic, bounds).row(), "criterion": criterion}
    p = panel.p_above_zero(statistic) if criterion == SIGNIFICANT else None
    return _judged(row | {"p": p}, paper=panel.options.paper)


def meets(value: float, criterion: str) -> bool:
    """Whether one number is on the side that the criterion asks for."""
    return value < 0.05 if criterion == SMALL else value < 0 if criterion == NEGATIVE else value > 0


def _judged(row: Row, *, paper: bool) -> Row:
    criterion, holds = row["criterion"], None
    if not defined(row["low"]):
        pass
    elif paper:
        holds = meets(row["high" if criterion == NEGATIVE else "estimate"], criterion)
        holds = holds and (criterion != SIGNIFICANT or row["p"] < 0.05)
    elif meets(row["low"], criterion) == meets(row["high"], criterion):
        holds = meets(row["low"], criterion)
    return row | {"holds": holds}
