"""Does a model do better on the items that are older than some day?"""

from collections.abc import Iterator, Sequence
from datetime import date
from typing import Annotated, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.special import ndtri

from benchvalid.audits.exposure.benchmark import Benchmark, UntestableError
from benchvalid.audits.exposure.inquiry import Inquiry, run_test
from benchvalid.audits.exposure.rows import FALSE_DISCOVERY_RATE, InflationRow, Method, Verdict
from benchvalid.core import works
from benchvalid.core.check import Check
from benchvalid.core.findings import Finding, Outcome, Prominence
from benchvalid.core.layout import Section
from benchvalid.core.record import Record
from benchvalid.core.tables import Evidence, Header, TableRow, grouped
from benchvalid.core.text import Interval, count, listing
from benchvalid.core.works import Statement, Statements
from benchvalid.report.charts.panels import over_time
from benchvalid.report.listings import saved
from benchvalid.stats.advantage import FEWEST_ITEMS, Advantages, Scan
from benchvalid.stats.arrays import Bools, Floats, Ints
from benchvalid.stats.multiplicity import benjamini_hochberg
from benchvalid.stats.peer_line import TAIL

_LEAST_SHARE = 0.1
"""Of the items, on each side of a cut that the scan tries."""
_MOST_CUTS = 100
_MOST_PERIODS = 12
_ITEMS_IN_A_PERIOD = 40
_MOST_FIGURES = 24


class AdvantageRow(TableRow, table="advantage"):
    """One model's advantage on the items of one period, for each model whose `dates` test has a `p` under 0.05."""

    model: Annotated[str, Header("Model")]
    """The model."""
    benchmark: Annotated[str, Header("Benchmark")]
    """The benchmark."""
    start: Annotated[date, Header("From")]
    """The date of the period's oldest item."""
    end: Annotated[date, Header("To")]
    """The date of its newest."""
    estimate: Annotated[float, Header("Points above expected")]
    """Its points on those items, less what their difficulty and its results after the cutoff predict."""
    low: float
    """The low end of the 95% interval, from the luck of that period's items alone."""
    high: float
    """The high end."""


ADVANTAGE_RUNS_ON = Outcome(
    "advantage-after-cutoff",
    "alert",
    "On {benchmark}, an advantage runs on past the date in --models for {which}.",
    "That date may be too early. Leave it blank, so that the test looks for the day.",
    meaning="A model does better than expected on items that are newer than its stated cutoff or release.",
    prominence=Prominence.ALWAYS,
)


class _Calendar(NamedTuple):
    """A benchmark's dated items. A cut is named by the number of items up to it."""

    days: NDArray[np.datetime64]
    """In order."""
    places: Ints
    """For each dated item as it stands in the matrix, how many are no newer."""

    def up_to(self, days: Sequence[date | None]) -> Ints:
        """The cut at each day, and -1 for None."""
        cuts = np.searchsorted(self.days, np.array(days, "datetime64[D]"), "right")
        return np.where([day is None for day in days], -1, cuts)

    def day_of(self, cut: int) -> date:
        day: date = self.days[cut - 1].item()
        return day


def run(inquiry: Inquiry, evidence: Evidence) -> Iterator[Finding]:
    periods: list[AdvantageRow] = []
    yield from run_test(Method.DATES, lambda benchmark: _measure(benchmark, periods), inquiry, evidence)
    evidence.put(AdvantageRow, periods)


def _measure(benchmark: Benchmark, periods: list[AdvantageRow]) -> Iterator[InflationRow | Finding]:
    """Adds to the periods too."""
    if headers := benchmark.clues.dates_of_runs.get(benchmark.name):
        raise UntestableError(
            f"The column {headers} gives one item different dates, so it is not when {benchmark.name}'s items were "
            "published. Give the items' own dates with --text, or name their column with --column date=HEADER."
        )
    dates = benchmark.clues.dates.get(benchmark.name)
    if dates is None:
        return
    is_dated = ~np.isnat(dates)
    days = np.sort(dates[is_dated])
    calendar = _Calendar(days, np.searchsorted(days, dates[is_dated], "right"))
    scanned = _cuts_to_scan(benchmark.name, calendar)
    limits = calendar.up_to([model.cutoff or model.release_date for model in benchmark.models])
    is_cutoff = np.array([model.cutoff is not None for model in benchmark.models])
    newer = (~np.isnan(benchmark.items[:, is_dated]) & (calendar.places > limits[:, None])).sum(1)
    cuts, allowed, may_have_seen_all = decide_cuts(scanned, limits, is_cutoff, newer)

    advantages = benchmark.advantages(is_dated, calendar.places <= cuts[:, None])
    scan = advantages.scan(allowed)
    latest = np.where(allowed, cuts, 0).max(1)
    within_reach = np.zeros(benchmark.items.shape, bool)
    within_reach[:, is_dated] = calendar.places <= latest[:, None]
    found = benchmark.on_all_items(scan.found, is_dated, within_reach, ~is_dated)
    # Tuning can follow a cutoff, and an API can change after its release. So neither clears a later advantage.
    anywhere, end, *_ = advantages.scan(np.broadcast_to(np.isin(cuts, scanned), allowed.shape))
    runs_on = (cuts[end] > latest) & (anywhere.p < FALSE_DISCOVERY_RATE) & (anywhere.estimate > found.high)
    found = benchmark.unbounded(found, may_have_seen_all | runs_on)

    found_at = [calendar.day_of(cut) if p >= 0 else None for cut, p in zip(cuts[scan.best], found.p, strict=True)]
    tested_at = [
        day if model.cutoff is None or saw_all else model.cutoff
        for model, day, saw_all in zip(benchmark.models, found_at, may_have_seen_all, strict=True)
    ]
    yield from benchmark.rows(Method.DATES, found, cutoff=tested_at)
    yield from _doubts(benchmark, runs_on, anywhere.p, calendar.days[cuts[end] - 1])
    yield from benchmark.put_down_to_topics(scan)
    periods += _periods(benchmark, calendar, advantages, scan, found.p < FALSE_DISCOVERY_RATE)


def _doubts(benchmark: Benchmark, runs_on: Bools, p: Floats, ends: NDArray[np.datetime64]) -> Iterator[Finding]:
    doubted = np.flatnonzero(runs_on & (benjamini_hochberg(p) < FALSE_DISCOVERY_RATE)).tolist()
    if doubted:
        models = [benchmark.models[model].model for model in doubted]
        which = listing((f"{model} (until {end})" for model, end in zip(models, ends[doubted], strict=True)), 3)
        yield ADVANTAGE_RUNS_ON.about(models, AdvantageRow, benchmark=benchmark.name, which=which)


def _cuts_to_scan(benchmark: str, calendar: _Calendar) -> Ints:
    items, cuts = len(calendar.days), np.unique(calendar.places)
    if len(cuts) == 1:
        raise UntestableError(
            f"The dates of {benchmark} do not vary: every item is dated {calendar.day_of(1)}. "
            "Give the day on which each item was published, and not that of the run."
        )
    smaller_side = np.minimum(cuts, items - cuts)
    if smaller_side.max() < FEWEST_ITEMS:
        raise UntestableError(
            f"The dates of {benchmark} vary too little: of {count(items, 'dated item')}, no day has {FEWEST_ITEMS} "
            "on each side. Add older or newer items."
        )
    cuts = cuts[smaller_side >= max(FEWEST_ITEMS, min(_LEAST_SHARE * items, smaller_side.max()))]
    return np.unique(cuts[np.searchsorted(cuts, np.linspace(cuts[0], cuts[-1], _MOST_CUTS))])


def decide_cuts(scanned: Ints, limits: Ints, is_cutoff: Bools, newer: Ints) -> tuple[Ints, Bools, Bools]:
    """The cuts to test, which of them each model is tested at, and whether it could have seen nearly all of its items.

    A model's limit is its cutoff, which is then its only cut; or its release, where the scan stops; or -1.
    `newer` counts its own items after that.
    """
    may_have_seen_all = newer < FEWEST_ITEMS
    is_usable = (limits >= 0) & ~may_have_seen_all
    cuts = np.union1d(scanned, limits[is_usable])
    in_scan = np.isin(cuts, scanned) & ((limits[:, None] < 0) | (cuts <= limits[:, None]))
    in_scan[is_usable & is_cutoff] = False
    return cuts, in_scan | (is_usable[:, None] & (cuts == limits[:, None])), may_have_seen_all


def _periods(
    benchmark: Benchmark, calendar: _Calendar, advantages: Advantages, scan: Scan, wanted: Bools
) -> Iterator[AdvantageRow]:
    """For the `wanted` models, each at its best cut. Periods hold about equally many items, and never split a day."""
    items, cuts = len(calendar.days), np.unique(calendar.places)
    even = np.linspace(0, items, np.clip(items // _ITEMS_IN_A_PERIOD, 4, _MOST_PERIODS) + 1)[1:]
    ends = cuts if len(cuts) <= len(even) else np.unique(cuts[np.searchsorted(cuts, even)])
    starts = np.append(0, ends[:-1])
    members = (calendar.places > starts[:, None]) & (calendar.places <= ends[:, None])
    gains, errors = advantages.by_period(members, scan)
    for model, period in np.argwhere(~np.isnan(gains) & wanted[:, None]):
        gain, reach = 100 * gains[model, period], -100 * ndtri(TAIL) * errors[model, period]
        yield AdvantageRow(
            model=benchmark.models[model].model,
            benchmark=benchmark.name,
            start=calendar.day_of(starts[period] + 1),
            end=calendar.day_of(ends[period]),
            estimate=gain,
            low=gain - reach,
            high=gain + reach,
        )


def section(record: Record) -> Section:
    flagged = [
        row for row in record.rows_of(InflationRow) if row.test is Method.DATES and row.verdict is Verdict.INFLATED
    ]
    periods = grouped(record.rows_of(AdvantageRow), lambda row: (row.model, row.benchmark))
    figures = {}
    for number, row in enumerate(flagged[:_MOST_FIGURES], 1):
        own = periods[row.model, row.benchmark]
        steps = {each.start + (each.end - each.start) / 2: Interval.of(each) for each in own}
        figures[f"advantage-{number}"] = over_time(row.model, row.benchmark, steps, row.cutoff, "Points above expected")
    drawn = f" The first {_MOST_FIGURES} flagged models are drawn." if len(flagged) > _MOST_FIGURES else ""
    return Section(
        "Where does each flagged model's advantage end?",
        "Each point is a period, by the items' dates. It shows how much better the model did than the items' "
        f"difficulty and its own newer results predict. The dashes mark its cutoff, as given or as found.{drawn}",
        "A found cutoff is rough, and the inflation at the best of many cuts tends to be too large. Newer items may "
        "also differ in some way that suits this model less, or its run may have failed on them.",
        figures,
        folded=[saved(record, AdvantageRow, "Every period", digits=1)],
        evidence=[AdvantageRow.table],
    )


def methods(record: Record) -> Statements:
    if any(row.test is Method.DATES for row in record.rows_of(InflationRow)):
        yield Statement(
            "Each model's residuals from a Rasch model were compared between older and newer items, within topics, "
            "at its training cutoff or else at the best of a scan of dates, with a bound that allows for the scan",
            works.RASCH,
            works.WORSLEY,
        )


CHECK = Check(run, [AdvantageRow], section, methods, figures=["advantage-#"])
