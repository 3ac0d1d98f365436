"""Would other items of its kind rank the models alike?"""

import math

from benchvalid.audits.validity.benchmarks import Ground
from benchvalid.audits.validity.cards.reply import (
    MORE_SCORES,
    Benchmark,
    CardStatus,
    Doubt,
    Quantity,
    Reading,
    Reply,
    decide_wide,
)
from benchvalid.audits.validity.common import decide_narrow
from benchvalid.core.text import stated
from benchvalid.stats.resample import Estimate

_FOUND = "Its split-half reliability is {reliability}"
NO_ITEMS = Reply(
    CardStatus.UNKNOWN,
    Ground.NO_ITEMS,
    "Its totals do not show how reliable it is",
    "add each model’s score on each item",
)
TOO_FEW = Reply(
    CardStatus.UNKNOWN,
    Ground.FEW_FAMILIES,
    "It has too few models or independent items to split in half",
    "add more of both",
)
UNRELIABLE = Reply(
    CardStatus.PROBLEM,
    Ground.UNRELIABLE,
    _FOUND + ", so its ranking is mostly noise",
    "add items, or run `benchvalid items`",
    headline="Mostly noise",
    if_doubted="May be noisy",
    shows=Quantity.RELIABILITY,
    then="Do not rank models on {names}: the order is mostly noise.",
)
NOISY = Reply(
    CardStatus.CAUTION,
    Ground.NOISY,
    _FOUND + ", so its ranking may be noisy",
    "add items",
    headline="May be noisy",
    shows=Quantity.RELIABILITY,
)
RELIABLE = Reply(
    CardStatus.GOOD,
    Ground.RELIABLE,
    _FOUND + ", so other items of its kind would rank the models much alike",
    shows=Quantity.RELIABILITY,
)
PREDICTABLE = Reply(
    CardStatus.GOOD,
    Ground.RELIABLE,
    "The other benchmarks predict at least {predicted:.0%} of its variance, so little of it is noise, unless they "
    "share its items",
)
UNDECIDED = Reply(
    CardStatus.UNKNOWN,
    Ground.UNDECIDED,
    _FOUND + ", which is not shown to exceed {enough:g}",
    MORE_SCORES,
    shows=Quantity.RELIABILITY,
)


def decide_reliable(reliability: Estimate, *, least: float, caution: float, ability_range: float) -> Reply:
    enough = max(least, caution)
    if math.isnan(reliability.estimate):
        return TOO_FEW
    if reliability.high < least:
        return UNRELIABLE.doubted(Doubt.NARROW_RANGE if decide_narrow(ability_range) else None)
    if reliability.high < enough or (reliability.estimate < enough and not decide_wide(reliability)):
        return NOISY
    if reliability.low > enough:
        return RELIABLE
    return UNDECIDED


def decide_from_totals(predicted: float, *, enough: float) -> Reply:
    """What other benchmarks predict is a lower bound on a reliability, so totals can clear it but never fault it."""
    return PREDICTABLE if predicted > enough else NO_ITEMS


def ask(benchmark: Benchmark) -> Reply:
    options, reliability = benchmark.panel.options, benchmark.reliability
    least, caution = options.min_reliability, options.caution_reliability
    if not benchmark.has_items:
        predicted = benchmark.least_predicted
        return decide_from_totals(predicted, enough=max(least, caution)).filled({}, predicted=predicted)
    reply = decide_reliable(reliability, least=least, caution=caution, ability_range=benchmark.ability_range)
    readings = {Quantity.RELIABILITY: Reading(reliability, max(least, caution))}
    return reply.filled(readings, reliability=stated(reliability), enough=max(least, caution))
