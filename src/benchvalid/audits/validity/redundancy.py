"""What does each benchmark add to the others?"""

from collections.abc import Iterator, Mapping, Sequence
from enum import StrEnum

import numpy as np

from benchvalid.audits.validity.ability import ability_ranges
from benchvalid.audits.validity.common import Withheld
from benchvalid.audits.validity.covariance import FEWEST_BENCHMARKS, held_out_of
from benchvalid.audits.validity.inquiry import Inquiry
from benchvalid.audits.validity.panel import Panel
from benchvalid.audits.validity.reliability import reliability_interval
from benchvalid.audits.validity.surprises import SurpriseRow
from benchvalid.core import works
from benchvalid.core.check import Check
from benchvalid.core.findings import Finding, Outcome
from benchvalid.core.layout import Section
from benchvalid.core.record import Record
from benchvalid.core.tables import Evidence, TableRow
from benchvalid.core.text import Interval, count, listing, percent
from benchvalid.core.vocabulary import Decision, tone_of
from benchvalid.core.works import Statement, Statements
from benchvalid.report.charts import Mark, forest
from benchvalid.report.listings import Shown, in_percent, listed
from benchvalid.stats.grid_covariance import lines_between
from benchvalid.stats.resample import Estimate
from benchvalid.stats.unique_share import unique_shares, well_informed

FEWEST_MODELS = 12
FEWEST_FAMILIES = 5
"""One for each fold."""
REDUNDANT_UNDER = 0.1
UNPREDICTED_ABOVE = 0.2
"""The gap between the two cut-offs allows for a fit to few models, which predicts worse than the best one could."""
BEYOND_NOISE = 0.1
_MOST_NAMED = 4
_SHARES_AT_EACH_END = 8


class Uniqueness(Decision):
    REDUNDANT = "redundant"
    ADDS = "adds"
    UNPREDICTED = "unpredicted"
    UNDECIDED = "undecided"


class Shortfall(StrEnum):
    """Why a benchmark has no unique share."""

    FEW_MODELS = "few models"
    FEW_FAMILIES = "few families"
    NO_SPREAD = "no spread"


class RedundancyRow(TableRow, table="redundancy"):
    """How much of a benchmark's variance the other benchmarks fail to predict, for held-out model families."""

    benchmark: str
    """The benchmark."""
    predicted_by: str | None
    """The one other benchmark that predicts it best. The estimate uses all of them."""
    estimate: float | None
    """Its unique share, from 0 (the others predict it wholly) to 1 (they do no better than its mean)."""
    low: float | None
    """The low end of its 95% interval."""
    high: float | None
    """The high end of its 95% interval."""
    models: int
    """How many models have a score on it, and other scores that could predict it."""
    families: int
    """How many model families those models belong to."""
    reliability: float | None
    """Its split-half reliability, from item rows. One minus this is noise, which counts as unique."""
    range: float | None
    """The spread of its models' general ability, as a share of that of all models."""
    verdict: Uniqueness | None
    """`redundant` for an interval under 0.1. Above 0.2, `adds` if it clears the noise by 0.1, else `unpredicted`."""
    shortfall: Shortfall | None
    """Why there is no estimate."""
    withheld: Withheld | None = None
    """Why an estimate has no verdict. Only results of earlier releases have such a reason."""


_SHARES = "{benchmarks}. Unique share: {each}."
REDUNDANT = Outcome(
    "redundant",
    "result",
    f"The other benchmarks predict over {1 - REDUNDANT_UNDER:.0%} of the variance of {_SHARES}",
    "Each is redundant only while the others stay. To choose a smaller set, use --pick.",
)
ADDS = Outcome(
    "adds-information",
    "result",
    f"Neither the other benchmarks nor item noise accounts for the scores on {_SHARES}",
    "Read the items to see whether that is what the label says.",
)
UNPREDICTED = Outcome(
    "unpredicted",
    "result",
    f"The other benchmarks leave much unpredicted on {_SHARES}",
    "That may be something new, or noise. Item rows from enough items tell the two apart.",
)
NO_SHARE = Outcome(
    "no-unique-share",
    "info",
    "No unique share for {benchmarks}: it needs varying scores from {enough} that also took another benchmark.",
    "Add such models.",
)


def decide_shortfall(*, models: int, families: int, min_families: int, varies: bool) -> Shortfall | None:
    if models < FEWEST_MODELS:
        return Shortfall.FEW_MODELS
    if families < max(min_families, FEWEST_FAMILIES):
        return Shortfall.FEW_FAMILIES
    if not varies:
        return Shortfall.NO_SPREAD
    return None


def decide_uniqueness(share: Estimate, reliability: Estimate) -> Uniqueness:
    if share.high < REDUNDANT_UNDER:
        return Uniqueness.REDUNDANT
    if share.low > UNPREDICTED_ABOVE:
        most_noise = 1 - reliability.low
        return Uniqueness.ADDS if share.low > most_noise + BEYOND_NOISE else Uniqueness.UNPREDICTED
    return Uniqueness.UNDECIDED


def run(inquiry: Inquiry, evidence: Evidence) -> Iterator[Finding]:
    panel = inquiry.panel
    rows = list(_rows(panel, inquiry.screening.reliabilities)) if len(panel.names) >= FEWEST_BENCHMARKS else []
    evidence.put(RedundancyRow, rows)
    return _findings(rows, panel.options.min_families)


def _rows(panel: Panel, reliabilities: Mapping[str, float]) -> Iterator[RedundancyRow]:
    present = ~np.isnan(panel.values)
    linked = present & (present.sum(1, keepdims=True) > 1)
    ranges = ability_ranges(panel, linked)
    held_out = held_out_of(panel)
    shares = unique_shares(held_out) if held_out else np.full((len(panel.names), len(Estimate._fields)), np.nan)
    informed = well_informed(held_out) if held_out else linked
    explained = lines_between(panel.standard.z).explained
    fewest = panel.options.min_families
    for column, name in enumerate(panel.names):
        share = Estimate(*shares[column].tolist())
        counted = informed[:, column] if share.has_interval else linked[:, column]
        models, families = int(counted.sum()), len(np.unique(panel.family[counted]))
        shortfall = decide_shortfall(models=models, families=families, min_families=fewest, varies=share.has_interval)
        has_predictor = shortfall is None and explained[column].max() > 0
        reliability = reliability_interval(reliabilities.get(name, np.nan), families, fewest)
        yield RedundancyRow(
            benchmark=name,
            predicted_by=panel.names[explained[column].argmax()] if has_predictor else None,
            **(Estimate() if shortfall else share).fields(),
            models=models,
            families=families,
            reliability=reliabilities.get(name),
            range=ranges[column],
            verdict=None if shortfall else decide_uniqueness(share, reliability),
            shortfall=shortfall,
        )


def enough_for_a_share(min_families: int) -> str:
    return f"{FEWEST_MODELS} models from {max(min_families, FEWEST_FAMILIES)} model families"


def _findings(rows: Sequence[RedundancyRow], min_families: int) -> Iterator[Finding]:
    least_first = sorted(rows, key=lambda row: (row.estimate or 0, row.benchmark))
    for outcome, verdict, ordered in (
        (REDUNDANT, Uniqueness.REDUNDANT, least_first),
        (ADDS, Uniqueness.ADDS, least_first[::-1]),
        (UNPREDICTED, Uniqueness.UNPREDICTED, least_first[::-1]),
    ):
        if found := [row for row in ordered if row.verdict is verdict]:
            each = listing((f"{row.benchmark} {percent(row)}" for row in found), _MOST_NAMED)
            names = [row.benchmark for row in found]
            yield outcome.about(names, found[0], benchmarks=count(len(found), "benchmark"), each=each)
    if without := [row.benchmark for row in least_first if row.shortfall]:
        yield NO_SHARE.about(
            without, RedundancyRow, benchmarks=listing(without), enough=enough_for_a_share(min_families)
        )


def section(record: Record) -> Section:
    rows = [row for row in record.rows_of(RedundancyRow) if row.estimate is not None]
    rows.sort(key=lambda row: -(row.estimate or 0))
    marks = [_share_mark(row, "Yours") for row in rows if row.benchmark in record.brought_by_user]
    others = [row for row in rows if row.benchmark not in record.brought_by_user]
    groups = {"Public benchmarks" if marks else "": others}
    if len(others) > 2 * _SHARES_AT_EACH_END:
        groups = {"Least predictable": others[:_SHARES_AT_EACH_END], "Most predictable": others[-_SHARES_AT_EACH_END:]}
    marks += [_share_mark(row, group) for group, members in groups.items() for row in members]
    return Section(
        "What does each benchmark add to the others?",
        "The share of its variance that the other benchmarks fail to predict, for model families that the prediction "
        "has not seen. Near 0, running it tells you little that the others do not.",
        "Noise is unique too. Where item rows give a reliability, a small dot marks the share that is noise.",
        {"unique-share": forest(marks, "Unique share", domain=(0, 1), in_percent=True)},
        folded=[
            listed("Every benchmark’s unique share", record.rows_of(RedundancyRow), _share_columns) if rows else None
        ],
        evidence=[RedundancyRow.table],
    )


def _share_mark(row: RedundancyRow, group: str) -> Mark:
    noise = () if row.reliability is None else (1 - row.reliability,)
    return Mark(row.benchmark, row, row.verdict or row.withheld or "", tone_of(row.verdict), group, noise)


def _share_columns(row: RedundancyRow) -> dict[str, Shown]:
    return {
        "Benchmark": row.benchmark,
        "Unique share": in_percent(Interval.of(row)),
        "Reliability": row.reliability,
        "Best predictor": row.predicted_by,
        "Models": row.models,
        "Model families": row.families,
        "Spread of ability": row.range,
        "Verdict": row.verdict or row.withheld or row.shortfall,
    }


def methods(record: Record) -> Statements:
    if all(row.estimate is None for row in record.rows_of(RedundancyRow)):
        return
    # The surprises came with the one covariance. Results without them were made by a factor model.
    if record.has(SurpriseRow):
        yield Statement(
            "One covariance of the benchmarks' standardised logits was fitted to the observed scores by EM, and shrunk "
            "toward a model of general ability",
            works.DEMPSTER,
        )
    yield Statement(
        "A benchmark's unique share is the part of its variance that the other benchmarks did not predict "
        "for held-out model families"
    )


CHECK = Check(run, [RedundancyRow], section, methods, figures=["unique-share"])
