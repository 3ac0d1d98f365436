"""Is a judge that compares two answers right, and is it swayed by their order, their length or their maker?"""

from collections.abc import Iterator, Sequence
from enum import StrEnum
from typing import NamedTuple

import polars as pl

from benchvalid.audits.judge.judged import Judged
from benchvalid.core import works
from benchvalid.core.check import Check
from benchvalid.core.findings import Finding, Outcome
from benchvalid.core.record import Record
from benchvalid.core.tables import Evidence, TableRow
from benchvalid.core.text import count, defined, listing, stated
from benchvalid.core.vocabulary import Decision, Tone
from benchvalid.core.works import Statement, Statements
from benchvalid.stats.resample import Estimate
from benchvalid.stats.shares import rate_interval

SOUND_ACCURACY = 0.8
"""The accuracy that a judge must reach. Between two answers, it is as far above a coin toss as a kappa of 0.6."""
FAIR_FIRST_SLOT_RATE = 0.5
NEGLIGIBLE_BIAS = 0.05
MANY_FLIPS = 0.2
MANY_UNPARSED = 0.05
FEWEST_IN_BOTH_ORDERS = 0.8
"""The share of a judge's comparisons that must also have been judged in the other order."""
MANY_LONGER_WINS = 0.6
"""Above a half, since better answers are often somewhat longer."""


class Rate(StrEnum):
    """What is counted of a judge that compares two answers."""

    FIRST_SLOT = "first_slot_rate"
    FLIP = "flip_rate"
    LONGER = "longer_rate"
    ACCURACY = "accuracy"
    UNPARSED = "unparsed_rate"
    SELF_PREFERENCE = "self_preference_rate"


class JudgeVerdict(Decision):
    PASSED = "passed", Tone.GOOD
    BIASED = "biased", Tone.BAD
    CAUTION = "caution", Tone.OPEN
    FAILED = "failed", Tone.BAD
    UNDECIDED = "undecided"


FAULTY = (JudgeVerdict.FAILED, JudgeVerdict.BIASED)


class Doubt(StrEnum):
    """Why a verdict is undecided."""

    ONE_ORDER = "one-order"
    """Too few pairs were judged in both orders."""
    TOO_FEW_ITEMS = "too-few-items"
    """There is no interval."""
    WIDE_INTERVAL = "wide-interval"
    """The interval reaches both sides of the cut-off."""


class JudgeRow(TableRow, table="judges"):
    """One rate of one judge that compares two answers."""

    judge: str
    """The judge."""
    statistic: Rate
    """How often the first answer wins, the winner changes with the order, the longer answer wins, the verdict is
    right, the verdict is unparsed, or a wrong answer from the judge's own model family wins."""
    estimate: float
    """The rate, from 0 to 1."""
    low: float | None
    """The low end of its 95% interval, which treats each item as one cluster."""
    high: float | None
    """The high end of its 95% interval."""
    items: int
    """How many items the rate rests on."""
    baseline: float | None
    """What the rate would be without the bias, as far as the data show."""
    verdict: JudgeVerdict | None
    """Accuracy passes if its whole interval is at 0.8 or above, and fails if it is all below. With gold verdicts,
    the longer answer's rate and self-preference are null unless they show a bias."""
    doubt: Doubt | None = None
    """Why the verdict is undecided. Null for any other verdict, and in a result of schema 1."""


class OrderRow(TableRow, table="orders"):
    """One pair of answers that a judge saw in both orders."""

    judge: str
    """The judge."""
    item: str
    """The item."""
    first: str
    """The answer whose name sorts first, in lower case."""
    second: str
    """The other answer."""
    winner: str | None
    """The answer that won in both orders, or `tie`. Null if the verdict changed."""
    consistent: bool
    """Whether the verdict was the same in both orders."""


class Ruling(NamedTuple):
    verdict: JudgeVerdict | None = None
    doubt: Doubt | None = None


def decide_balanced(pairs_in_both_orders: int, comparisons: int) -> bool:
    """A pair in both orders makes two of the comparisons."""
    return 2 * pairs_in_both_orders >= FEWEST_IN_BOTH_ORDERS * comparisons


def decide_position(first_slot: Estimate, *, balanced: bool) -> Ruling:
    """A bias must be both certain and large enough to matter."""
    if not balanced:
        # The first slot may simply hold the better answer more often.
        return Ruling(JudgeVerdict.UNDECIDED, Doubt.ONE_ORDER)
    lowest_fair = FAIR_FIRST_SLOT_RATE - NEGLIGIBLE_BIAS
    highest_fair = FAIR_FIRST_SLOT_RATE + NEGLIGIBLE_BIAS
    favours_first = first_slot.low > FAIR_FIRST_SLOT_RATE and first_slot.estimate > highest_fair
    favours_second = first_slot.high < FAIR_FIRST_SLOT_RATE and first_slot.estimate < lowest_fair
    if favours_first or favours_second:
        return Ruling(JudgeVerdict.BIASED)
    if first_slot.low >= lowest_fair and first_slot.high <= highest_fair:
        return Ruling(JudgeVerdict.PASSED)
    return decide_doubt(first_slot)


def decide_accuracy(accuracy: Estimate) -> Ruling:
    if accuracy.low >= SOUND_ACCURACY:
        return Ruling(JudgeVerdict.PASSED)
    if accuracy.high < SOUND_ACCURACY:
        return Ruling(JudgeVerdict.FAILED)
    return decide_doubt(accuracy)


def decide_flips(flips: Estimate) -> Ruling:
    return decide_under(MANY_FLIPS, flips)


def decide_unparsed(unparsed: Estimate) -> Ruling:
    return decide_under(MANY_UNPARSED, unparsed)


def decide_mistakes(wrong_favourite_wins: Estimate, wrong_other_wins: Estimate) -> Ruling:
    """Whether mistakes favour one kind of answer, such as the longer.

    Biased when the two intervals do not meet. Nothing here can show that there is no bias.
    """
    if wrong_favourite_wins.low > wrong_other_wins.high:
        return Ruling(JudgeVerdict.BIASED)
    return Ruling()


def decide_longer_wins(longer_wins: Estimate) -> Ruling:
    """Without gold verdicts the longer answer may simply be better, so this is a caution at worst."""
    ruling = decide_under(MANY_LONGER_WINS, longer_wins)
    if ruling.verdict is JudgeVerdict.FAILED:
        return Ruling(JudgeVerdict.CAUTION)
    return ruling


def decide_under(limit: float, rate: Estimate) -> Ruling:
    if rate.low > limit:
        return Ruling(JudgeVerdict.FAILED)
    if rate.high < limit:
        return Ruling(JudgeVerdict.PASSED)
    return decide_doubt(rate)


def decide_doubt(rate: Estimate) -> Ruling:
    """An interval that could not be computed is NaN, and decides nothing."""
    if rate.has_interval:
        return Ruling(JudgeVerdict.UNDECIDED, Doubt.WIDE_INTERVAL)
    return Ruling(JudgeVerdict.UNDECIDED, Doubt.TOO_FEW_ITEMS)


_WINNER = pl.col("winner")
_GOLD = pl.col("gold")
_HAS_WINNER = _WINNER.is_in(["first", "second"])
_HAS_GOLD_WINNER = _GOLD.is_in(["first", "second"])
_LENGTH_GAP = pl.col("first_length") - pl.col("second_length")
_LONGER = pl.when(_LENGTH_GAP > 0).then(pl.lit("first")).when(_LENGTH_GAP < 0).then(pl.lit("second"))
"""The slot of the longer answer. Null if they are equally long, or a length is unknown."""


class _Measured(NamedTuple):
    rate: Estimate
    items: int


def run(judged: Judged, evidence: Evidence) -> Iterator[Finding]:
    if judged.verdicts is None:
        evidence.put(JudgeRow, [])
        return
    pairs = _both_orders(judged.verdicts.filter("order_known"))
    rows = []
    for verdicts in judged.verdicts.partition_by("judge", maintain_order=True):
        judge = verdicts["judge"][0]
        rates = _rates(judge, verdicts, pairs.filter(judge=judge))
        rows += rates
        yield from _findings(judge, rates, order_known=verdicts["order_known"].any())
    evidence.put(JudgeRow, rows)
    # A pair whose winner changes with the order has none.
    consistent = pl.col("flip") == 0
    orders = pairs.with_columns(winner=pl.when(consistent).then("winner"), consistent=consistent)
    evidence.put_frame(OrderRow, orders.select(pl.col(each.name).cast(each.stored_as) for each in OrderRow.columns()))


def _both_orders(verdicts: pl.DataFrame) -> pl.DataFrame:
    """Pairs parsed in both orders. `flip` is how often the winner changes with the order, over any repeats."""
    same_comparison = ["judge", "item", "turn", "first", "second"]
    winner_by_name = pl.when(winner="first").then("first").when(winner="second").then("second").otherwise("winner")
    parsed = verdicts.drop_nulls("winner").select(*same_comparison, winner=winner_by_name)
    swapped = parsed.rename({"first": "second", "second": "first", "winner": "swapped_winner"})
    return (
        parsed.filter(pl.col("first") < pl.col("second"))
        .join(swapped, same_comparison, nulls_equal=True, maintain_order="left")
        .group_by(same_comparison, maintain_order=True)
        .agg(_WINNER.first(), flip=(pl.col("swapped_winner") != _WINNER).mean())
    )


def _measure(rows: pl.DataFrame, event: pl.Expr) -> _Measured:
    """How often the event happens, with the items as clusters. They are sorted, so that row order moves no bound."""
    counts = rows.group_by("item").agg(events=event.cast(pl.Float64).fill_null(0).sort().sum(), chances=pl.len())
    counts = counts.sort("item")
    rate = rate_interval(counts["events"].to_numpy(), counts["chances"].to_numpy().astype(float))
    return _Measured(rate, counts.height)


def _rates(judge: str, verdicts: pl.DataFrame, pairs: pl.DataFrame) -> list[JudgeRow]:
    """Those of one judge's rates that its verdicts can give."""
    ordered = verdicts.filter("order_known")
    first_slot = _measure(ordered.filter(_HAS_WINNER), _WINNER == "first")
    balanced = decide_balanced(pairs.height, ordered.select("item", "turn", "first", "second").n_unique())
    position = decide_position(first_slot.rate, balanced=balanced)
    flips = _measure(pairs, pl.col("flip"))
    accuracy = _measure(verdicts.filter(_GOLD.is_not_null()), _WINNER == _GOLD)
    unparsed = _measure(verdicts, _WINNER.is_null())
    rows = [
        _row(judge, Rate.FIRST_SLOT, first_slot, position, baseline=FAIR_FIRST_SLOT_RATE),
        _row(judge, Rate.FLIP, flips, decide_flips(flips.rate)),
        _longer_rate(judge, verdicts),
        _row(judge, Rate.ACCURACY, accuracy, decide_accuracy(accuracy.rate)),
        _row(judge, Rate.UNPARSED, unparsed, decide_unparsed(unparsed.rate)),
        _self_preference(judge, verdicts),
    ]
    return [row for row in rows if defined(row.estimate)]


def _longer_rate(judge: str, verdicts: pl.DataFrame) -> JudgeRow:
    """Without gold verdicts the longer answer may simply be better, so only its wins are counted."""
    decided = verdicts.filter(_HAS_WINNER, _LONGER.is_not_null())
    if verdicts.filter(_HAS_GOLD_WINNER).is_empty():
        longer_wins = _measure(decided, _LONGER == _WINNER)
        return _row(judge, Rate.LONGER, longer_wins, decide_longer_wins(longer_wins.rate))
    wrong_longer_wins = _measure(decided.filter(_HAS_GOLD_WINNER, _LONGER != _GOLD), _LONGER == _WINNER)
    wrong_shorter_wins = _measure(decided.filter(_HAS_GOLD_WINNER, _LONGER == _GOLD), _LONGER != _WINNER)
    ruling = decide_mistakes(wrong_longer_wins.rate, wrong_shorter_wins.rate)
    return _row(judge, Rate.LONGER, wrong_longer_wins, ruling, baseline=wrong_shorter_wins.rate.estimate)


def _self_preference(judge: str, verdicts: pl.DataFrame) -> JudgeRow:
    """How often a wrong answer from the judge's own family wins, beside how often one from another family does."""
    decided = verdicts.filter(_HAS_WINNER, _HAS_GOLD_WINNER)
    wrong_is_own = pl.when(_GOLD == "first").then("second_is_own").otherwise("first_is_own")
    one_is_own = pl.col("first_is_own") != pl.col("second_is_own")
    wrong_own_wins = _measure(decided.filter(wrong_is_own, one_is_own), _WINNER != _GOLD)
    wrong_other_wins = _measure(decided.filter(~wrong_is_own), _WINNER != _GOLD)
    ruling = decide_mistakes(wrong_own_wins.rate, wrong_other_wins.rate)
    return _row(judge, Rate.SELF_PREFERENCE, wrong_own_wins, ruling, baseline=wrong_other_wins.rate.estimate)


def _row(judge: str, rate: Rate, measured: _Measured, ruling: Ruling, baseline: float | None = None) -> JudgeRow:
    size, items = measured
    return JudgeRow(judge=judge, statistic=rate, **size.fields(), items=items, baseline=baseline, **ruling._asdict())


_FLIPS = "changes its verdict on {flips} of pairs when they swap places."
_BOTH_ORDERS = "Judge both orders, and count a flipped pair as having no winner."
POSITION_BIAS = Outcome(
    "position-bias", "alert", "{names} picks the first answer {first} of the time and " + _FLIPS, _BOTH_ORDERS
)
FLIPS = Outcome("position-bias", "alert", "{names} " + _FLIPS, _BOTH_ORDERS)
LENGTH_BIAS = Outcome(
    "length-bias",
    "alert",
    "{names} picks a wrong answer {rate} of the time when it is the longer, and {baseline:.0%} when it is the shorter.",
    "Compare answers of like length.",
)
PREFERS_LONGER = Outcome(
    "length-preference",
    "warning",
    "{names} picks the longer answer {rate} of the time. "
    "Without the right verdicts, a taste for length cannot be told from longer answers being better.",
    "Compare answers of like length, or add a gold column.",
)
SELF_PREFERENCE = Outcome(
    "self-preference",
    "alert",
    "{names} picks a wrong answer {rate} of the time when it comes from its own model family, and {baseline:.0%} when "
    "it comes from another.",
    "Use a judge from another model family. Model families are guessed from names, unless you give the columns "
    "judge_family, first_family and second_family.",
)
UNPARSED = Outcome(
    "unparsed-verdicts", "alert", "{rate} of the verdicts of {names} are unparsed.", "Fix its prompt or the parser."
)
SUMMARY = Outcome(
    "judge-summary",
    "result",
    "{names}: {rates}.",
    meaning="A judge's accuracy, and its rates of unparsed verdicts, wins for the first answer and flips.",
)
ORDER_NOT_RECORDED = Outcome(
    "order-unknown",
    "info",
    "The order in which {names} saw each pair is not recorded, so its position bias is not tested.",
    "Judge each pair in both orders, and record which came first.",
)
ONE_ORDER = Outcome(
    "one-order",
    "warning",
    "{names} saw no pair in both orders, so its position bias cannot be told from the answers' quality.",
    "Judge each pair again with the answers swapped.",
)
_IN_SUMMARY = {Rate.ACCURACY: "accuracy", Rate.UNPARSED: "unparsed", Rate.FIRST_SLOT: "first slot", Rate.FLIP: "flips"}


def _findings(judge: str, rows: Sequence[JudgeRow], *, order_known: bool) -> Iterator[Finding]:
    rates = {row.statistic: row for row in rows}
    percent = {row.statistic: stated(row, 0, scale=100, unit="%") for row in rows}
    faults = {row.statistic: row for row in rows if row.verdict in FAULTY}
    if Rate.FIRST_SLOT in faults or Rate.FLIP in faults:
        habit = POSITION_BIAS if Rate.FIRST_SLOT in percent else FLIPS
        shown = rates.get(Rate.FIRST_SLOT, rates[Rate.FLIP])
        yield habit.about(judge, shown, first=percent.get(Rate.FIRST_SLOT), flips=percent[Rate.FLIP])
    if any(row.verdict is JudgeVerdict.CAUTION for row in rows):
        yield PREFERS_LONGER.about(judge, rates[Rate.LONGER], rate=percent[Rate.LONGER])
    others = {Rate.LONGER: LENGTH_BIAS, Rate.SELF_PREFERENCE: SELF_PREFERENCE, Rate.UNPARSED: UNPARSED}
    for rate, fault in others.items():
        if rate in faults:
            yield fault.about(judge, faults[rate], rate=percent[rate], baseline=faults[rate].baseline)
    summary = ", ".join(f"{words} {percent[rate]}" for rate, words in _IN_SUMMARY.items() if rate in percent)
    yield SUMMARY.about(judge, next(rates[rate] for rate in _IN_SUMMARY if rate in rates), rates=summary)
    if not order_known:
        yield ORDER_NOT_RECORDED.about(judge, JudgeRow)
    elif Rate.FLIP not in percent:
        yield ONE_ORDER.about(judge, JudgeRow)


_IN_METHODS = {
    Rate.FIRST_SLOT: "wins for the first answer shown",
    Rate.FLIP: "changes of winner with the order",
    Rate.LONGER: "wins for the longer answer",
    Rate.ACCURACY: "accuracy against gold labels",
    Rate.UNPARSED: "unparsed verdicts",
    Rate.SELF_PREFERENCE: "preference for the judge's own model family",
}


def methods(record: Record) -> Statements:
    rates = record.rows_of(JudgeRow)
    if rates:
        measured = listing(dict.fromkeys(_IN_METHODS[row.statistic] for row in rates), len(rates))
        yield Statement(f"For {count(len({row.judge for row in rates}), 'pairwise judge')} we measured {measured}")
    if any(row.low is not None for row in rates):
        yield Statement(
            "The 95% intervals of rates come from a jackknife of items, or are Korn-Graubard bounds where there were "
            "under 30 events",
            works.KORN_GRAUBARD,
        )


CHECK = Check(run, [JudgeRow, OrderRow], methods=methods)
