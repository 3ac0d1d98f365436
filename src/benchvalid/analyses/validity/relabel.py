"""Does a benchmark agree more with another concept than with its own?"""

from dataclasses import dataclass

import numpy as np
from scipy.special import ndtri

from benchvalid.analyses.validity.panel import CORRELATION, Panel, Statistic
from benchvalid.analyses.validity.wording import unsupported, what_would_decide
from benchvalid.core.findings import Finding
from benchvalid.core.tables import ESTIMATE, Evidence, Row, frame
from benchvalid.core.text import count, defined, listing, p_value, stated
from benchvalid.stats.arrays import Floats
from benchvalid.stats.multiplicity import holm
from benchvalid.stats.resample import Estimate, clusters_needed

_LEAST_COHESION = 0.02
_LEADS = 3


@dataclass(frozen=True)
class Declared:
    """What the user stated in advance, in the grid's own spelling."""

    relabel: tuple[tuple[str, str], ...]
    negative_controls: tuple[str, ...]
    opposed: tuple[tuple[str, str], ...]
    set_aside: tuple[str, ...]
    reverse_code: tuple[str, ...] = ()


def pull(panel: Panel, benchmark: str, toward: str) -> Statistic:
    """Mean |rho| with another concept, minus mean |rho| with the rest of the benchmark's own."""
    if benchmark not in panel.names:
        return panel.average([])
    column = panel.names.index(benchmark)
    own = panel.concepts.get(panel.benchmarks[column].concept or "", [])
    other = panel.concepts.get(toward, [])
    return panel.rho.mean([column], other, absolute=True) - panel.rho.mean([column], own, absolute=True)


def relabelling(panel: Panel, declared: Declared) -> Evidence:
    rows = _scan(panel, declared)
    for group in ([row for row in rows if row["declared"]], [row for row in rows if not row["declared"]]):
        for row, adjusted in zip(group, holm(np.array([row["p"] for row in group])), strict=True):
            row["p_holm"] = adjusted
            row["verdict"] = _verdict(row)
            if row["verdict"] == "undecided":
                result = Estimate(*(row[name] for name in ESTIMATE))
                row["families_needed"] = _families_needed(result, panel.families, len(group))
    rows.sort(key=lambda row: (not row["declared"], row["p"] if defined(row["p"]) else 1, -row["estimate"]))
    flagged = _strongest([row for row in rows if row["verdict"] in ("mislabelled", "leans")])
    leads = [row for row in rows if row["verdict"] == "undecided" and not row["declared"] and row["p"] < 0.05]
    leads = [row for name, row in _strongest(leads).items() if name not in flagged][:_LEADS]
    for row in rows:
        row["exploratory"] = any(row is lead for lead in leads)
    table = frame(
        rows, benchmark=str, concept=str, toward=str, declared=bool, **ESTIMATE, p=float, p_holm=float,
        adjusted=float, adjusted_p=float, association=float, verdict=str, exploratory=bool, families_needed=int,
    )  # fmt: skip
    return Evidence({"relabel": table}, _findings(panel, declared, rows, list(flagged.values()), leads))


def _scan(panel: Panel, declared: Declared) -> list[Row]:
    rho, rows = panel.rho, []

    def cohesion(members: list[int]) -> Floats:
        return np.sqrt(np.maximum(rho.mean(members, members, absolute=True).values, _LEAST_COHESION))

    cohesions = {concept: cohesion(members) for concept, members in panel.concepts.items()}
    for concept, members in panel.concepts.items():
        for column in members:
            own = rho.mean([column], members, absolute=True)
            own_adjusted = own.values / cohesion([member for member in members if member != column])
            for toward, others in panel.concepts.items():
                pairs = rho.between([column], others)
                if toward == concept or not own.defined or not len(pairs):
                    continue
                other = rho.mean_of(pairs, absolute=True)
                difference = other - own
                # A concept whose benchmarks are more reliable attracts even correctly labelled ones.
                adjusted = Statistic(other.values / cohesions[toward] - own_adjusted, difference.families)
                rows.append(
                    {
                        "benchmark": panel.names[column],
                        "concept": concept,
                        "toward": toward,
                        "declared": (panel.names[column], toward) in declared.relabel,
                        **panel.estimate(difference, CORRELATION).row(),
                        "p": panel.p_above_zero(difference),
                        "adjusted": adjusted.values[0],
                        "adjusted_p": panel.p_above_zero(adjusted),
                        "association": rho.values[pairs, 0].mean(),
                    }
                )
    return rows


def _verdict(row: Row) -> str | None:
    if not defined(row["low"]):
        return None
    if row["p_holm"] < 0.05:
        return "mislabelled" if row["adjusted_p"] < 0.05 else "leans"
    return "keeps" if row["high"] < 0 else "undecided"


def _families_needed(result: Estimate, families: int, tests: int) -> int | None:
    """A lead must clear Holm's first step, which takes a wider interval than keeping a label does."""
    widen = ndtri(1 - 0.05 / tests) / ndtri(0.975) if result.estimate > 0 else 1
    value = result.estimate
    wider = Estimate(value, value - (value - result.low) * widen, value + (result.high - value) * widen)
    return clusters_needed(wider, 0, families)


def _strongest(rows: list[Row]) -> dict[str, Row]:
    """One row for each benchmark."""
    best: dict[str, Row] = {}
    for row in sorted(rows, key=lambda row: (row["verdict"] != "mislabelled", -row["estimate"])):
        best.setdefault(row["benchmark"], row)
    return best


def _findings(panel: Panel, declared: Declared, rows: list[Row], flagged: list[Row], leads: list[Row]) -> list[Finding]:
    findings = []
    for row in flagged:
        name, inverse = row["benchmark"], ", inversely," if row["association"] < 0 else ""
        message = (
            f"{name} is labelled {row['concept']} but follows {row['toward']}{inverse} more closely, "
            f"by {stated(row, signed=True)} (Holm {p_value(row['p_holm'])})."
        )
        remedy = f"Read its items before citing it as evidence of {row['concept']}."
        if row["verdict"] == "leans":
            remedy = f"It only leans: the {row['toward']} benchmarks may just be more reliable. {remedy}"
        findings.append(Finding(row["verdict"], "alert", name, message, remedy))
    tested = {(row["benchmark"], row["toward"]): row for row in rows}
    for name, toward in declared.relabel:
        if (name, toward) not in tested:
            why = f"{name} was screened out, or it lacks a second benchmark in its own concept or any in {toward}"
            findings.append(unsupported(f"test of {name} toward {toward}", why, "Add benchmarks, or use --keep-all."))
        elif (row := tested[name, toward])["verdict"] in ("keeps", "undecided"):
            keeps = row["verdict"] == "keeps"
            message = (
                f"Your hypothesis that {name} measures {toward} is {'contradicted' if keeps else 'undecided'}: "
                f"{stated(row, signed=True)}."
            )
            remedy = "" if keeps else what_would_decide(row["families_needed"], panel.families)
            findings.append(Finding(f"relabel-{row['verdict']}", "result", name, message, remedy))
    if leads:
        each = listing(f"{row['benchmark']} toward {row['toward']} {stated(row, signed=True)}" for row in leads)
        message = f"Exploratory leads, which chance could explain among {count(len(rows), 'comparison')}: {each}."
        remedy = "Declare one with --relabel and test it on other models."
        findings.append(
            Finding("relabel-leads", "result", ", ".join(row["benchmark"] for row in leads), message, remedy)
        )
    elif not rows:
        why = "it needs two concepts, one of them with two benchmarks"
        findings.append(unsupported("relabelling test", why, "Add benchmarks, or label them with --benchmarks."))
    elif not flagged and any(row["verdict"] for row in rows):
        message = f"No benchmark is shown to follow another concept, in {count(len(rows), 'comparison')}."
        findings.append(Finding("no-relabel", "result", "benchmarks", message, "That does not confirm every label."))
    return findings
