"""Did the gate see all of both sides, or could a drop hide in what it did not?"""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Annotated

from benchvalid.audits.compare.comparison import Comparison
from benchvalid.audits.compare.gaps import GapRow, gap_in_words
from benchvalid.audits.compare.measure import ERRORS_THAT_MATTER, MOST_UNSEEN, Measured
from benchvalid.audits.compare.pairs import Omission
from benchvalid.core.check import Check
from benchvalid.core.findings import Effect, Finding, Outcome
from benchvalid.core.layout import Section
from benchvalid.core.record import Record
from benchvalid.core.sides import Side
from benchvalid.core.tables import Evidence, Header, TableRow, grouped
from benchvalid.core.text import Interval, count, listing, name_key
from benchvalid.report.listings import saved

MOST_DROPPED = 0.05
"""Under --strict, the candidate may lack no more than this share of the baseline's items."""
_MOST_NAMED = 4


class LeftOutRow(TableRow, table="left_out"):
    """One item or benchmark that is no part of any gap."""

    benchmark: Annotated[str, Header("Benchmark")]
    """The benchmark."""
    item: Annotated[str | None, Header("Item")]
    """The item. Null stands for the whole benchmark."""
    reason: Annotated[Omission, Header("Reason")]
    """Why it was left out."""


MISSED = Outcome(
    "benchmarks-left-out",
    "alert",
    "Left out {how_many} ({reason}): {names}.",
    "A drop could hide there. Run both sides on them. To retire one, give --benchmarks a table of benchmark and "
    "concept that lists the others.",
    effect=Effect.BLOCKS,
    headline="{names} could not be compared ({reason})",
)
CORRUPT = Outcome(
    "benchmarks-corrupt",
    "alert",
    "Left out {how_many} whose scores seem corrupt: {names}.",
    "The caution about the data says how to mend them.",
    effect=Effect.BLOCKS,
    headline="the scores on {names} seem corrupt",
)
NEW = Outcome(
    "benchmarks-new",
    "warning",
    "Left out {how_many} that only the candidate has: {names}.",
    "The exit status says nothing of these. Run the baseline on them too.",
)
UNSEEN = Outcome(
    "items-unseen",
    "alert",
    f"Over {MOST_UNSEEN:.0%} of the items errored or are missing on one side: {{shares}}.",
    "A drop could hide there. Run the failed items again, and both sides on the same items.",
    effect=Effect.BLOCKS,
    headline="too many items errored or are missing on {shares}",
)
DROPPED = Outcome(
    "items-dropped",
    "alert",
    f"The candidate lacks over {MOST_DROPPED:.0%} of the baseline's items, or has them with another question or "
    "target, on {names}.",
    "A drop could hide there, so the comparison cannot pass with --strict. Run both sides on the same items.",
    effect=Effect.BLOCKS_IF_STRICT,
    headline="the candidate lacks items of {names}",
)
ERRORS = Outcome(
    "errors-as-wrong",
    "warning",
    "Errors or limits removed {lost} of {names}.{with_errors}",
    "Failed items are seldom typical. Run them again.",
)
ITEMS = Outcome(
    "items-left-out",
    "warning",
    "Left out {how_many} of {reasons}.",
    "Each gap is on the remaining items. tables/left_out.csv names these.",
)


def decide(each: Measured) -> Outcome | None:
    if not each.is_seen:
        return UNSEEN
    _, candidate_lacks = each.lacking
    return DROPPED if candidate_lacks > MOST_DROPPED else None


def run(comparison: Comparison, evidence: Evidence) -> Iterator[Finding]:
    absent = list(_benchmarks_left_out(comparison.baseline, comparison.candidate))
    items = [
        LeftOutRow(benchmark=each.benchmark, item=item, reason=reason)
        for benchmark in comparison.benchmarks
        for each in benchmark.itemised
        for item, reason in (each.pairing.left_out if each.pairing else ())
    ]
    evidence.put(LeftOutRow, [*absent, *items])
    for reason in Omission:
        if names := [row.benchmark for row in absent if row.reason is reason]:
            # A benchmark that is new in the candidate has no score to fall from.
            outcome = {Omission.CANDIDATE_ONLY: NEW, Omission.CORRUPT: CORRUPT}.get(reason, MISSED)
            yield outcome.about(names, LeftOutRow, how_many=count(len(names), "benchmark"), reason=reason)
    wholes = [benchmark.whole for benchmark in comparison.benchmarks]
    # A subtask's items count in its parent's share. A slice was asked for, so it must be seen too.
    slices = [each for benchmark in comparison.benchmarks if benchmark.whole.is_seen for each in benchmark.slices]
    if unseen := [each for each in (*wholes, *slices) if decide(each) is UNSEEN]:
        shares = listing(map(_with_its_unseen_share, unseen), _MOST_NAMED)
        yield UNSEEN.about((each.benchmark for each in unseen), GapRow, shares=shares)
    if thinned := [each.benchmark for each in wholes if decide(each) is DROPPED]:
        yield DROPPED.about(thinned, LeftOutRow)
    yield from _errors(evidence.rows_of(GapRow))
    yield from _items(items)


def _benchmarks_left_out(baseline: Side, candidate: Side) -> Iterator[LeftOutRow]:
    corrupt = {name_key(name): name for name in sorted(baseline.corrupt | candidate.corrupt)}
    yield from (LeftOutRow(benchmark=name, item=None, reason=Omission.CORRUPT) for name in corrupt.values())
    for own, other, alone, failed in (
        (baseline, candidate, Omission.BASELINE_ONLY, Omission.CANDIDATE_FAILED),
        (candidate, baseline, Omission.CANDIDATE_ONLY, Omission.BASELINE_FAILED),
    ):
        begun = set(map(name_key, other.unscored))
        # A parent that one side lacks is rolled up, if both have its parts.
        rolled_up = {name_key(taken.parent or "") for key, taken in other.taken.items() if key in own.taken}
        for key, taken in own.taken.items():
            stands_in_its_parent = name_key(taken.parent or "") in own.taken.keys() - rolled_up
            if key not in {*other.taken, *rolled_up, *corrupt} and not stands_in_its_parent:
                reason = failed if key in begun or other.has_damaged_logs else alone
                yield LeftOutRow(benchmark=taken.benchmark, item=None, reason=reason)
    for benchmark in sorted(baseline.unscored | candidate.unscored):
        if name_key(benchmark) not in baseline.taken.keys() | candidate.taken.keys():
            yield LeftOutRow(benchmark=benchmark, item=None, reason=Omission.BOTH_FAILED)


def _with_its_unseen_share(each: Measured) -> str:
    shares = zip(("baseline", "candidate"), each.unseen, strict=True)
    sides = listing(f"{share:.1%} in the {side}".replace(".0%", "%") for side, share in shares if share > MOST_UNSEEN)
    return f"{each.benchmark} ({sides})"


def _errors(rows: Sequence[GapRow]) -> Iterator[Finding]:
    for row in rows:
        if row.parent or row.lost is None or row.lost <= ERRORS_THAT_MATTER:
            continue
        with_errors = " Its scale has no known worst score, so they cannot be counted as wrong."
        if row.errors_as_wrong is not None:
            gap = gap_in_words(Interval(row.errors_as_wrong, row.errors_as_wrong_low, row.errors_as_wrong_high), row)
            with_errors = f" The gap is {gap_in_words(row, row)} without them, and {gap} with errors as wrong."
        yield ERRORS.about([row.benchmark], row, lost=f"{row.lost:.0%}", with_errors=with_errors)


def _items(rows: Sequence[LeftOutRow]) -> Iterator[Finding]:
    def reasons(own: Sequence[LeftOutRow]) -> str:
        return "; ".join(f"{reason}: {items:,}" for reason, items in Counter(row.reason for row in own).items())

    if by_benchmark := grouped(rows, lambda row: row.benchmark):
        each = listing((f"{name} ({reasons(own)})" for name, own in by_benchmark.items()), _MOST_NAMED)
        yield ITEMS.about(by_benchmark, LeftOutRow, how_many=count(len(rows), "item"), reasons=each)


def section(record: Record) -> Section:
    title = "Each item or benchmark, with the reason"
    return Section(
        "What was left out?",
        "No gap or verdict rests on these. A row without an item stands for a whole benchmark.",
        folded=[saved(record, LeftOutRow, title, flagged=lambda row: row.item is None)],
        evidence=[LeftOutRow.table],
    )


CHECK = Check(run, [LeftOutRow], section)
