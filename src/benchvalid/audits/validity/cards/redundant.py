"""Do the other benchmarks already tell you its scores?"""

import math

from benchvalid.audits.validity.benchmarks import Ground
from benchvalid.audits.validity.cards.reply import MORE_SCORES, Benchmark, CardStatus, Quantity, Reading, Reply
from benchvalid.audits.validity.redundancy import (
    UNPREDICTED_ABOVE,
    RedundancyRow,
    Uniqueness,
    decide_uniqueness,
    enough_for_a_share,
)
from benchvalid.core.text import listing, number, percent
from benchvalid.stats.resample import Estimate

_FOUND = "The other benchmarks leave {share} of its variance unpredicted"
COPY = Reply(
    CardStatus.PROBLEM,
    Ground.COPY,
    "It {repeats} {made_from}",
    "count each measurement once",
    headline="Repeats other columns",
    then="Leave out {names}: the same scores are in other columns, and would count twice.",
)
PREDICTED = Reply(
    CardStatus.PROBLEM,
    Ground.PREDICTED,
    _FOUND + "{best_predictor}",
    headline="Adds little to the others",
    if_doubted="May add little to the others",
    shows=Quantity.UNIQUE_SHARE,
    then="You need not run {names}: the other benchmarks already predict the scores.",
)
ADDS = Reply(
    CardStatus.GOOD,
    Ground.ADDS,
    _FOUND + ", more than its reliability of {reliability} explains as noise",
    shows=Quantity.UNIQUE_SHARE,
)
TOO_FEW = Reply(
    CardStatus.UNKNOWN,
    Ground.FEW_FAMILIES,
    "It has too few varying scores to predict",
    "add models until {enough} took both it and another benchmark",
)
MAY_BE_NOISE = Reply(
    CardStatus.UNKNOWN,
    Ground.MAY_BE_NOISE,
    _FOUND + ", which may be something new or only noise",
    "{noise_advice}",
    shows=Quantity.UNIQUE_SHARE,
)
UNDECIDED = Reply(CardStatus.UNKNOWN, Ground.UNDECIDED, _FOUND, MORE_SCORES, shows=Quantity.UNIQUE_SHARE)


def decide_redundant(share: Estimate, reliability: Estimate, *, is_copy: bool) -> Reply:
    if is_copy:
        return COPY
    if math.isnan(share.estimate):
        return TOO_FEW
    match decide_uniqueness(share, reliability):
        case Uniqueness.REDUNDANT:
            return PREDICTED
        case Uniqueness.ADDS:
            return ADDS
        case Uniqueness.UNPREDICTED:
            return MAY_BE_NOISE
    if share.high < UNPREDICTED_ABOVE:
        return PREDICTED.as_caution()
    return UNDECIDED


def ask(benchmark: Benchmark) -> Reply | None:
    if not benchmark.row.kept:
        return None
    row, share = benchmark.row_in(RedundancyRow), benchmark.estimate_in(RedundancyRow)
    made_from = benchmark.audited.inquiry.screening.made_from.get(benchmark.name, ())
    reply = decide_redundant(share, benchmark.reliability, is_copy=bool(made_from))
    return reply.filled(
        {Quantity.UNIQUE_SHARE: Reading(share)},
        share=percent(share),
        repeats="duplicates" if len(made_from) == 1 else "is an average of",
        made_from=listing(made_from),
        best_predictor=f", with {row.predicted_by} as its best predictor" if row and row.predicted_by else "",
        reliability=number(benchmark.row.reliability),
        enough=enough_for_a_share(benchmark.panel.options.min_families),
        noise_advice=benchmark.noise_advice,
    )
