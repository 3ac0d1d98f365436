"""Which few benchmarks should a new model be run on, so that the rest can be predicted?"""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from enum import StrEnum

import numpy as np

from benchvalid.audits.validity import cards
from benchvalid.audits.validity.ability import ability_of
from benchvalid.audits.validity.benchmarks import Ground, Screen
from benchvalid.audits.validity.cards.reply import CardRow
from benchvalid.audits.validity.covariance import held_out_of
from benchvalid.audits.validity.inquiry import Inquiry
from benchvalid.audits.validity.panel import Panel
from benchvalid.audits.validity.redundancy import decide_shortfall, enough_for_a_share
from benchvalid.core.check import Check
from benchvalid.core.findings import Finding, Outcome, Prominence
from benchvalid.core.layout import Cell, Section
from benchvalid.core.record import Record
from benchvalid.core.tables import Evidence, TableRow
from benchvalid.core.text import Interval, count, listing, percent
from benchvalid.core.works import Statement, Statements
from benchvalid.errors import InputError
from benchvalid.report.listings import Shown, in_percent, listed
from benchvalid.stats.arrays import Bools, ratio
from benchvalid.stats.covering import Choice, errors_on_new_families, picks_of
from benchvalid.stats.grid_model import GridFit
from benchvalid.stats.held_out import HeldOut
from benchvalid.stats.resample import Estimate, Resamples
from benchvalid.stats.unique_share import share_left

SHORT_LIST = 5
_STRONGEST_SHARE = 0.1
_FEWEST_STRONGEST = 15
"""A benchmark is out of use if none of the strongest models took it. Fewer of them could all miss it by chance."""
_MOST_NAMED = 12


class Baseline(StrEnum):
    """What the picks are compared with."""

    MOST_RUN = "most run"
    """As many of the benchmarks that the most models took."""
    RANDOM_TIES = "most run, random ties"
    """The same, where a tie leaves the set open. The error is a mean over fixed ways to break the tie."""
    RANDOM = "random sets"
    """Every benchmark has as many models, so the error is a mean over fixed random sets."""


class PickRow(TableRow, table="picks"):
    """One step in choosing a few benchmarks from which the rest can be predicted."""

    order: int
    """Its place in the set, from 1."""
    benchmark: str
    """The benchmark to add."""
    estimate: float | None
    """The share of all variance left unpredicted on held-out model families, with the picks counted as known."""
    low: float | None
    """The low end of its 95% interval."""
    high: float | None
    """The high end of its 95% interval."""
    models: int
    """How many models have a score on it."""
    most_run: str | None
    """The benchmark at this place when they are taken by their number of models. Null if several tie for it."""
    most_run_error: float | None
    """The share that the `baseline` leaves unpredicted."""
    gain: float | None
    """`most_run_error` minus the estimate. Above 0, the picks do better. Null if the two sets are the same."""
    gain_low: float | None
    """The low end of the gain's 95% interval."""
    gain_high: float | None
    """The high end of the gain's 95% interval."""
    beats_most_run: bool | None
    """Whether the gain's interval lies above 0 (true) or below it (false). Null if it spans 0."""
    baseline: Baseline = Baseline.MOST_RUN
    """What the picks so far are compared with."""
    buys: float | None = None
    """By how much this pick lowers the estimate."""


COVERING_SET = Outcome(
    "covering-set",
    "result",
    "To predict the rest from {few}, run {picks}. Counting the picks as known, that leaves {left} of all the variance "
    "unpredicted for new model families. {baseline}{caveats}",
    "The set keeps what the scores have in common, so also keep any benchmark that you need for its own sake.",
)
ROUGH_SET = replace(
    COVERING_SET,
    sentence="To predict the rest from {few}, try {picks}. How well that works for new model families is not tested: "
    "it takes {enough}.{caveats}",
)
TOO_FEW_MODELS = Outcome(
    "not-run",
    "warning",
    "No covering set: it needs {enough}, each with two scores.",
    "Add models or benchmarks.",
    prominence=Prominence.ASKED,
)
NOTHING_TO_PICK = Outcome(
    "nothing-to-pick",
    "result",
    "No benchmark is picked, because each is saturated, repeats others or was taken by none of the strongest models.",
    "Add harder benchmarks, or correct their min and max with --benchmarks.",
)

_BASELINES = {
    Baseline.MOST_RUN: "Taking the most-run benchmarks leaves",
    Baseline.RANDOM_TIES: "Taking the most-run benchmarks, with ties broken at random, leaves on average",
    Baseline.RANDOM: "Random sets of that size leave on average",
}


def decide_baseline(models: Sequence[int], size: int) -> Baseline:
    """`models` counts the models of each benchmark, from most to fewest."""
    if size == len(models) or models[size - 1] > models[size]:
        return Baseline.MOST_RUN
    if models[0] == models[-1]:
        return Baseline.RANDOM
    return Baseline.RANDOM_TIES


def decide_beats_most_run(gain: Estimate) -> bool | None:
    if gain.low > 0:
        return True
    if gain.high < 0:
        return False
    return None


def decide_size(wanted: int | None, benchmarks: int) -> int:
    """A list that nobody asked for is short, and takes at most half of the benchmarks."""
    return wanted or min(SHORT_LIST, benchmarks // 2)


def run(inquiry: Inquiry, evidence: Evidence) -> Iterator[Finding]:
    panel, wanted = inquiry.panel, inquiry.panel.options.pick
    if wanted is not None and wanted > len(panel.names):
        benchmarks = count(len(panel.names), "benchmark")
        raise InputError(f"--pick {wanted}: the audit holds only {benchmarks}. Pick fewer, or add benchmarks.")
    evidence.put(PickRow, [])
    held_out = held_out_of(panel)
    is_tested = held_out is not None and _has_enough_models(panel, held_out)
    enough = enough_for_a_share(panel.options.min_families)
    if held_out is None or not (is_tested or isinstance(panel.model, GridFit)):
        if wanted:
            yield TOO_FEW_MODELS.about("covering set", PickRow, enough=enough)
        return

    near_ceiling = _with_ground(evidence, Ground.NEAR_CEILING)
    saturated = _with_ground(evidence, Ground.AT_CEILING)
    saturated += [name for name, screens in inquiry.screening.failed.items() if Screen.SATURATED in screens]
    if not is_tested:
        saturated += near_ceiling  # It takes more families to tell one strong model from a ceiling.
    in_use = _in_use(panel)
    barred = [*saturated, *inquiry.screening.made_from]
    choice = Choice(in_use & ~np.isin(panel.names, barred), held_out.kinship.series, in_use)
    chosen = picks_of(held_out, choice, decide_size(wanted, len(panel.names)))

    finding = NOTHING_TO_PICK.about("covering set", PickRow)
    if chosen:
        rows = list(_rows(panel, held_out if is_tested else None, choice, chosen))
        evidence.put(PickRow, rows)
        names = [row.benchmark for row in rows]
        finding = (COVERING_SET if is_tested else ROUGH_SET).about(
            names,
            rows[-1],
            few=count(len(names), "benchmark"),
            picks=listing(names, _MOST_NAMED),
            left=percent(rows[-1]),
            baseline=_beside_baseline(rows[-1]),
            enough=enough,
            caveats=_caveats(names, near_ceiling, wanted or 0),
        )
    yield replace(finding, prominence=Prominence.ASKED) if wanted else finding


def _with_ground(evidence: Evidence, ground: Ground) -> list[str]:
    return [row.benchmark for row in evidence.rows_of(CardRow) if row.ground is ground]


def _has_enough_models(panel: Panel, held_out: HeldOut) -> bool:
    tested = ~np.isnan(held_out.guess.mean).all(1)
    families, fewest = len(np.unique(panel.family[tested])), panel.options.min_families
    return decide_shortfall(models=int(tested.sum()), families=families, min_families=fewest, varies=True) is None


def _in_use(panel: Panel) -> Bools:
    """The benchmarks that one of the strongest models took. Nobody knows whether the others still have room."""
    ability = ability_of(panel)
    strongest = np.sort(ability[~np.isnan(ability)])[-max(int(_STRONGEST_SHARE * len(ability)), _FEWEST_STRONGEST) :]
    # A model without an ability may be strong too.
    may_be_strong = ~(ability < strongest.min(initial=np.inf))
    return np.asarray((~np.isnan(panel.values[may_be_strong])).any(0))


def _rows(panel: Panel, held_out: HeldOut | None, choice: Choice, chosen: Sequence[int]) -> Iterator[PickRow]:
    """Without families to hold out, the rows have no figures."""
    scored = (~np.isnan(panel.values)).sum(0)
    most_run = np.argsort(-scored, kind="stable").tolist()
    counts = scored[most_run].tolist()
    by_picks = by_most_run = np.full((1 + len(chosen), 1), np.nan)
    if held_out:
        by_picks, by_most_run = errors_on_new_families(held_out, choice, len(chosen), scored)
    without_any = np.broadcast_to(by_picks[0], by_picks.shape)
    shares, most_run_shares = share_left(by_picks, without_any), share_left(by_most_run, without_any)
    jackknife = Resamples.leave_one_out(by_picks.shape[1])
    gains = jackknife.intervals(ratio(jackknife.sums(by_most_run - by_picks), jackknife.sums(without_any)))
    for order, column in enumerate(chosen, 1):
        compared_with = decide_baseline(counts, order)
        is_tied = counts.count(counts[order - 1]) > 1
        same_set = compared_with is Baseline.MOST_RUN and {*chosen[:order]} == {*most_run[:order]}
        gain = Estimate() if same_set else Estimate(*gains[order].tolist())
        yield PickRow(
            order=order,
            benchmark=panel.names[column],
            **Estimate(*shares[order].tolist()).fields(),
            buys=shares[order - 1, 0] - shares[order, 0],
            models=scored[column],
            most_run=None if is_tied else panel.names[most_run[order - 1]],
            most_run_error=most_run_shares[order, 0],
            gain=gain.estimate,
            gain_low=gain.low,
            gain_high=gain.high,
            beats_most_run=decide_beats_most_run(gain),
            baseline=compared_with,
        )


def _caveats(picks: Sequence[str], near_ceiling: Sequence[str], wanted: int) -> str:
    caveats = ""
    if nearly_saturated := [name for name in picks if name in near_ceiling]:
        caveats += f" Little room is left at the top of {listing(nearly_saturated)}."
    if len(picks) < wanted:
        caveats += " No more can be picked: the rest are saturated, out of use, too little run, copies or editions."
    return caveats


def _beside_baseline(last: PickRow) -> str:
    if last.baseline is Baseline.MOST_RUN and last.gain is None:
        return "Taking the most-run benchmarks gives the same set."
    outcome = {True: "which is worse", False: "which is better", None: "which is not shown to differ"}
    error = percent(Interval(last.most_run_error))
    return f"{_BASELINES[last.baseline]} {error}, {outcome[last.beats_most_run]}."


def section(record: Record) -> Section:
    title, rows = "Which few benchmarks should I run?", record.rows_of(PickRow)
    if all(row.estimate is None for row in rows):
        return Section(
            title,
            "Each pick is the one that should predict the rest best, beside those before it.",
            "The list is not tested, since there are too few models or model families to hold some out.",
            shown=listed("", rows, lambda row: {"Pick": f"{row.order}. {row.benchmark}", "Models": row.models}),
            evidence=[PickRow.table],
        )
    return Section(
        title,
        "Each row adds one benchmark, and gives the share of all scores’ variance that is still unpredicted for new "
        "model families, with the picks counted as known. Beside it is what as many of the most-run benchmarks would "
        "leave. Where they tie, it is the average over random choices among them.",
        "Where the gain’s interval spans zero, that simpler choice may serve as well. Each held-out fold makes its "
        "own picks, so two equal sets can show different errors.",
        shown=listed("", rows, _columns),
        evidence=[PickRow.table],
    )


def _columns(row: PickRow) -> dict[str, Shown]:
    rival = row.most_run or ("random" if row.baseline is Baseline.RANDOM else "a tie")
    return {
        "Pick": f"{row.order}. {row.benchmark}",
        "It buys": in_percent(row.buys),
        "Left unpredicted": in_percent(Interval.of(row)),
        "Left by the most-run": Cell(percent(Interval(row.most_run_error)), rival, numeric=True),
        "Gain": in_percent(Interval(row.gain, row.gain_low, row.gain_high)),
    }


def methods(record: Record) -> Statements:
    if any(row.buys is not None for row in record.rows_of(PickRow)):
        yield Statement(
            "A short list was chosen greedily from that covariance, without saturated benchmarks or two editions of "
            "one, and each fold's own list was scored on its held-out model families"
        )


CHECK = Check(run, [PickRow], section, methods, after=[cards.CHECK])
