"""Does the way that it is answered and scored drive its scores?

Formats are judged as a group. A mark that the group shows is held only against the benchmarks that take part in it.
"""

import math
from collections.abc import Collection, Sequence
from dataclasses import replace
from statistics import fmean
from typing import NamedTuple

from benchvalid.audits.validity.benchmarks import Ground, Screen
from benchvalid.audits.validity.beyond import decide_survives
from benchvalid.audits.validity.cards.reply import Benchmark, CardStatus, Quantity, Reading, Reply
from benchvalid.audits.validity.common import estimate_of, or_nan
from benchvalid.audits.validity.method import JUDGE_EFFECT
from benchvalid.audits.validity.other_scores import AlternativeRow, Rescoring
from benchvalid.audits.validity.reliability import OutcomeRow, rank_correlation_interval
from benchvalid.audits.validity.specificity import (
    GENERAL_BELOW,
    Grouping,
    Specificity,
    SpecificityRow,
    decide_specificity,
)
from benchvalid.core.labels import JUDGE_FORMAT
from benchvalid.core.text import number, percent, stated
from benchvalid.stats.resample import Estimate

SCORERS_AGREE_ABOVE = 0.9

_FOUND = "Once overall strength is removed, {format} benchmarks of different concepts share {share} of their variance"
_SECOND_SCORING = "add a second scoring with --alternative"
FOLLOWS_PARSING = Reply(
    CardStatus.PROBLEM,
    Ground.FOLLOWS_PARSING,
    "Its scores track the share of readable replies at {with_parse_rate}",
    "fix the prompt, token limit or parser",
    headline="Follows unreadable replies",
    if_doubted="May follow unreadable replies",
    shows=Quantity.WITH_READABLE,
    then="Fix how the replies to {names} are read: the scores follow the share that could be parsed.",
)
FOLLOWS_METHOD = Reply(
    CardStatus.CAUTION,
    Ground.FOLLOWS_METHOD,
    _FOUND,
    _SECOND_SCORING,
    headline="May follow its scoring method",
    shows=Quantity.SHARED_BY_FORMAT,
)
FOLLOWS_REFUSAL = Reply(
    CardStatus.CAUTION,
    Ground.FOLLOWS_REFUSAL,
    "Its scores track the refusal rate",
    "report the score on answered items too",
    headline="May follow refusals",
)
UNLIKE_REFERENCE = Reply(
    CardStatus.CAUTION,
    Ground.UNLIKE_REFERENCE,
    "It orders the models unlike the reference scores",
    "read some replies",
    headline="Unlike the reference scores",
)
SCORER_MATTERS = Reply(
    CardStatus.CAUTION,
    Ground.SCORER_MATTERS,
    "Another scoring changes how it agrees with other benchmarks",
    "read some replies",
    headline="Depends on the scorer",
)
FOLLOWS_JUDGE = Reply(
    CardStatus.CAUTION,
    Ground.JUDGE_EFFECT,
    "It uses an LLM judge, and sharing one raises agreement on this grid",
    _SECOND_SCORING,
    headline="May follow its judge",
)
FREE_OF_FORMAT = Reply(
    CardStatus.GOOD,
    Ground.FREE_OF_FORMAT,
    _FOUND + ", so the format leaves little mark",
    shows=Quantity.SHARED_BY_FORMAT,
)
SCORERS_AGREE = Reply(
    CardStatus.GOOD, Ground.SCORERS_AGREE, "Another scoring ranks the models alike, at {between_scorers}"
)
NO_FORMAT = Reply(CardStatus.UNKNOWN, Ground.NO_FORMAT, "It has no format", "add one with --benchmarks")
NO_CONTRAST = Reply(
    CardStatus.UNKNOWN, Ground.NO_CONTRAST, "Its format was not tested apart from its concept", _SECOND_SCORING
)
FILLS_THE_GRID = replace(NO_CONTRAST, sentence="Its format fills the grid, so an effect would pass for ability")
UNDECIDED = Reply(CardStatus.UNKNOWN, Ground.UNDECIDED, _FOUND, _SECOND_SCORING, shows=Quantity.SHARED_BY_FORMAT)
MARK_OF_OTHERS = replace(
    UNDECIDED,
    ground=Ground.MARK_OF_OTHERS,
    sentence=_FOUND + ", but it shows little of that: it correlates {own} with them, where {usual} is usual among them",
)


class MethodFacts(NamedTuple):
    failed: Collection[Screen] = ()
    with_parse_rate: Estimate = Estimate()
    scorer_effect: bool = False
    between_scorers: Estimate = Estimate()
    judge_effect: bool = False
    """Whether it is judged, and the whole grid shows a shared judge to raise agreement."""
    has_format: bool = True
    shared_by_format: Estimate = Estimate()
    """The share of what ability leaves that the benchmarks of its format have in common."""
    with_its_format: float = math.nan
    """Its own mean correlation beyond ability with the benchmarks of its format and of other concepts."""
    usual_in_its_format: float = math.nan
    """The mean of that over the format. Pairs are drawn toward 0, so they cannot be held against the share itself."""
    format_fills_the_grid: bool = False
    shared_by_other_formats: Sequence[Estimate] = ()


def decide_method(facts: MethodFacts, *, max_tracking: float) -> Reply:
    if Screen.FORMAT_COMPLIANCE in facts.failed:
        if facts.with_parse_rate.low > max_tracking or facts.with_parse_rate.high < -max_tracking:
            return FOLLOWS_PARSING
        return FOLLOWS_PARSING.as_caution()
    if Screen.TRACKS_REFUSAL in facts.failed:
        return FOLLOWS_REFUSAL
    if Screen.REFERENCE_DISAGREES in facts.failed:
        return UNLIKE_REFERENCE
    if facts.scorer_effect:
        return SCORER_MATTERS
    if facts.judge_effect:
        return FOLLOWS_JUDGE
    return _decide_by_format(facts)


def _decide_by_format(facts: MethodFacts) -> Reply:
    by_format = decide_by_share(facts.shared_by_format) if facts.has_format else NO_FORMAT
    if by_format is FOLLOWS_METHOD and not decide_survives(facts.usual_in_its_format, facts.with_its_format):
        by_format = MARK_OF_OTHERS
    if by_format is not FOLLOWS_METHOD and facts.between_scorers.low > SCORERS_AGREE_ABOVE:
        return SCORERS_AGREE
    if by_format is FREE_OF_FORMAT and facts.format_fills_the_grid:
        # Its effect would be fitted as ability, and would then show in the other formats.
        others = [decide_by_share(share) for share in facts.shared_by_other_formats]
        if FOLLOWS_METHOD in others or FREE_OF_FORMAT not in others:
            return FILLS_THE_GRID
    return by_format


def decide_by_share(share: Estimate) -> Reply:
    """A mark that is real but shown to be small is no reason to doubt each benchmark of the format."""
    if not share.has_interval:
        return NO_CONTRAST
    if share.high < GENERAL_BELOW:
        return FREE_OF_FORMAT
    return FOLLOWS_METHOD if decide_specificity(share, Grouping.FORMAT) is Specificity.SPECIFIC else UNDECIDED


def ask(benchmark: Benchmark) -> Reply | None:
    row, facts = benchmark.row, _facts(benchmark)
    reply = decide_method(facts, max_tracking=benchmark.panel.options.max_tracking)
    if not row.kept and reply.status is CardStatus.UNKNOWN:
        return None
    return reply.filled(
        {
            Quantity.SHARED_BY_FORMAT: Reading(facts.shared_by_format),
            Quantity.WITH_READABLE: Reading(facts.with_parse_rate, 0),
        },
        format=row.format,
        share=percent(facts.shared_by_format),
        own=number(facts.with_its_format),
        usual=number(facts.usual_in_its_format),
        with_parse_rate=stated(facts.with_parse_rate),
        between_scorers=stated(facts.between_scorers),
    )


def _facts(benchmark: Benchmark) -> MethodFacts:
    row, audited, panel = benchmark.row, benchmark.audited, benchmark.panel
    rescorings = audited.rows(AlternativeRow, benchmark=row.benchmark)
    agreements = [estimate_of(each) for each in rescorings if each.statistic is Rescoring.AGREEMENT]
    replies = benchmark.row_in(OutcomeRow)
    with_parse_rate = or_nan(replies.parse_correlation if replies else None)
    own = benchmark.specificity(Grouping.FORMAT) if row.kept else None
    formats = audited.rows(SpecificityRow, grouping=Grouping.FORMAT)
    shared = estimate_of(own) if own else Estimate()
    # This reads every pair of the grid, and only matters where the format leaves a mark.
    in_format = audited.with_their_formats.get(row.format, {}) if decide_by_share(shared) is FOLLOWS_METHOD else {}
    return MethodFacts(
        failed=row.failed_screens,
        with_parse_rate=rank_correlation_interval(with_parse_rate, benchmark.families, panel.options.min_families),
        scorer_effect=any(each.scorer_effect for each in rescorings),
        between_scorers=min(agreements, default=Estimate()),
        judge_effect=row.format == JUDGE_FORMAT and bool(audited.alerts(JUDGE_EFFECT)),
        has_format=row.format is not None,
        shared_by_format=shared,
        with_its_format=in_format.get(row.benchmark, math.nan),
        usual_in_its_format=fmean(in_format.values()) if in_format else math.nan,
        format_fills_the_grid=own is not None and 2 * own.benchmarks > len(panel.names),
        shared_by_other_formats=[estimate_of(each) for each in formats if each.concept != row.format],
    )
