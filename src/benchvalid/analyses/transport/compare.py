"""Is the leaderboard's winner still the one to choose?"""

from collections.abc import Mapping, Sequence
from itertools import combinations

import numpy as np

from benchvalid.analyses.transport.design import FEWEST_FAMILIES, Design, Sample
from benchvalid.core.findings import Finding
from benchvalid.core.tables import ESTIMATE, Evidence, Row, frame
from benchvalid.core.text import defined, p_value, stated
from benchvalid.stats.equivalence import Difference
from benchvalid.stats.multiplicity import holm
from benchvalid.stats.resample import Resamples


def compare(designs: Mapping[str, Design], resamples: Resamples) -> Evidence:
    """`a` is the one with the higher canonical score."""
    order = sorted(designs, key=lambda model: -designs[model].cells["A"].mean)
    rows: list[Row] = []
    for a, b in combinations(order, 2):
        canonical = _difference([designs[a].cells["A"]], [designs[b].cells["A"]], resamples)
        floor = _difference(list(designs[a].blocked.values()), list(designs[b].blocked.values()), resamples)
        pair = {"a": a, "b": b, "reversed": canonical["estimate"] > 1e-9 and floor["estimate"] < -1e-9}
        rows += [pair | canonical | {"measure": "canonical"}, pair | floor | {"measure": "floor"}]
    for row, p in zip(rows, holm(np.array([row["p"] for row in rows])), strict=True):
        row |= {"p_holm": p, "better": (row["a"] if row["estimate"] > 0 else row["b"]) if p < 0.05 else None}
    return comparisons(rows, max(order, key=lambda model: designs[model].worst.mean))


def comparisons(rows: list[Row], sturdiest: str) -> Evidence:
    """From pairs of rows, canonical then floor, with the leader's first."""
    table = frame(rows, a=str, b=str, measure=str, **ESTIMATE, p=float, p_holm=float, better=str, reversed=bool)
    pairs, findings = list(zip(rows[::2], rows[1::2], strict=True)), []
    for canonical, floor in sorted(pairs, key=lambda pair: pair[1]["estimate"]):
        if floor["reversed"]:
            bare = "p" not in floor
            sure = bare or floor["better"]
            message = (
                f"The order {'reverses' if sure else 'may reverse'}: {floor['a']} minus {floor['b']} is "
                f"{stated(canonical, 1, signed=True)} on the canonical score and "
                f"{stated(floor, 1, signed=True)} on the floor."
            )
            remedy = "Choose by the floor, not the headline." if sure else "More item families would settle it."
            findings.append(Finding("order-reversed", "alert" if sure else "result", floor["a"], message, remedy))
    if pairs and "p" in rows[0]:
        lead, floor = pairs[0]
        real = {True: "is more than item noise", False: "is within item noise"}[bool(lead["better"])]
        test = f" (Holm {p_value(lead['p_holm'])})" if defined(lead["p_holm"]) else ""
        message = (
            f"The canonical lead of {lead['a']} over {lead['b']}, {stated(lead, 1, signed=True)} points, {real}{test}. "
            f"The highest floor belongs to {sturdiest}."
        )
        findings.append(Finding("lead", "result", lead["a"], message))
    return Evidence({"comparisons": table}, findings)


def _difference(first: Sequence[Sample], second: Sequence[Sample], resamples: Resamples) -> Row:
    """Of two minima. One is the higher only if all its conditions beat the other's worst."""
    worst = [min(samples, key=lambda sample: sample.mean) for samples in (first, second)]
    families = min(len(sample.known) for sample in worst)
    result = resamples.estimate(
        resamples.means(worst[0].values) - resamples.means(worst[1].values), (-100, 100), clusters=families
    )
    higher, lower = (first, worst[1]) if result.estimate > 0 else (second, worst[0])
    p = max(Difference.of(sample.values, lower.values).p_above_zero for sample in higher)
    return result.row() | {"p": min(2 * len(first) * p, 1) if families >= FEWEST_FAMILIES else np.nan}
