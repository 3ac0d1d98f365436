"""What else could explain the score, and has it been ruled out?"""

import math
from collections.abc import Collection, Iterator
from enum import StrEnum
from typing import NamedTuple, Self

from benchvalid.audits.claim.case import Case, Dossier, TransportAudit, among, is_none, same_name
from benchvalid.audits.claim.interventions import comparable
from benchvalid.audits.exposure.rows import InflationRow, deciding
from benchvalid.audits.exposure.rows import Verdict as Inflation
from benchvalid.audits.items.flags import SummaryRow
from benchvalid.audits.items.shortcuts import ShortcutRow
from benchvalid.audits.items.shortcuts.search import ShortcutVerdict
from benchvalid.audits.judge.agreement import AgreementVerdict, JudgeAgreementRow
from benchvalid.audits.judge.overall import Overall, OverallRow
from benchvalid.audits.judge.pairwise import JudgeRow, JudgeVerdict, Rate
from benchvalid.audits.judge.scorers import AgreementRow
from benchvalid.audits.plan.blind import BlindRuleRow
from benchvalid.audits.transport.design import Factor
from benchvalid.audits.transport.effects import EffectRow, EffectStatus
from benchvalid.audits.transport.questions import Answer
from benchvalid.audits.transport.trial import Reason as TransportReason
from benchvalid.audits.transport.trial import Verdict as Transport
from benchvalid.audits.transport.verdict import VerdictRow
from benchvalid.core.check import Check
from benchvalid.core.design import InterventionSetting
from benchvalid.core.layout import Section
from benchvalid.core.manifest import ManifestRow
from benchvalid.core.options.commands import USUAL_MARGIN
from benchvalid.core.record import Record
from benchvalid.core.tables import Evidence, TableRow
from benchvalid.core.text import listing, stated
from benchvalid.core.vocabulary import Decision, Tone
from benchvalid.report.listings import Shown, listed


class Rival(StrEnum):
    """Another explanation of the score. They are in the order in which to test them."""

    SHORTCUT = "shortcut"
    INTERFACE = "interface"
    NOISE = "noise"
    JUDGE = "judge"
    EXPOSURE = "exposure"
    ITEM_DEFECTS = "item defects"


class Standing(Decision):
    """What the evidence says of a rival."""

    RULED_OUT = "ruled out", Tone.GOOD
    SURVIVING = "surviving", Tone.BAD
    UNTESTED = "untested"


class RivalReason(StrEnum):
    """Why a rival stands as it does. One that declares no other standing leaves the rival surviving."""

    standing: Standing

    def __new__(cls, value: str, standing: Standing = Standing.SURVIVING) -> Self:
        reason = str.__new__(cls, value)
        reason._value_, reason.standing = value, standing
        return reason

    NOT_ASKED = "not-asked", Standing.UNTESTED
    # The shortcut, the interface and exposure
    NO_MATCHED_ROWS = "no-matched-rows", Standing.UNTESTED
    ONE_TASK_BREAKS = "one-task-breaks"
    WITHIN_TOLERANCE = "within-tolerance", Standing.RULED_OUT
    MAY_EXCEED_TOLERANCE = "may-exceed-tolerance"
    UNBLOCKED_SHORTCUT = "unblocked-shortcut"
    NO_FRESH_ITEMS = "no-fresh-items", Standing.UNTESTED
    INFLATED = "inflated"
    NOT_INFLATED = "not-inflated", Standing.RULED_OUT
    INFLATION_OPEN = "inflation-open", Standing.UNTESTED
    # The judge
    FIXED_RULE = "fixed-rule", Standing.RULED_OUT
    SCORER_UNRECORDED = "scorer-unrecorded", Standing.UNTESTED
    JUDGE_UNAUDITED = "judge-unaudited", Standing.UNTESTED
    JUDGE_ACCURACY_UNTESTED = "judge-accuracy-untested", Standing.UNTESTED
    JUDGE_IN_DOUBT = "judge-in-doubt"
    JUDGE_PASSED = "judge-passed", Standing.RULED_OUT
    # Item defects
    MANY_DEFECTS = "many-defects"
    KEYS_UNTESTED = "keys-untested", Standing.UNTESTED
    FEW_DEFECTS = "few-defects", Standing.RULED_OUT
    # Noise
    NOT_REPEATABLE = "not-repeatable"
    NO_INTERVALS = "no-intervals", Standing.UNTESTED
    WIDE_INTERVALS = "wide-intervals"
    NO_VERDICT = "no-verdict", Standing.UNTESTED
    VERDICT_REACHED = "verdict-reached", Standing.RULED_OUT


class RivalRow(TableRow, table="rivals"):
    """One other explanation of a candidate's score."""

    model: str
    """The candidate."""
    rival: Rival
    """The explanation."""
    status: Standing
    """Whether it is ruled out, within the tested scope."""
    detail: str
    """Why, in words."""
    reason: RivalReason | None = None
    """Why. Null in a result of schema 1."""


NEXT_TESTS = {
    Rival.SHORTCUT: "Block the shortcut on matched items, with benchvalid run.",
    Rival.INTERFACE: "Change the interface on matched items, with benchvalid run.",
    Rival.NOISE: "Add item families, and run each twice.",
    Rival.JUDGE: "Audit the judge with benchvalid judge, against gold verdicts or a second scorer.",
    Rival.EXPOSURE: "Test a twin or dated items with benchvalid exposure, or run the intervention fresh-instances.",
    Rival.ITEM_DEFECTS: "Run benchvalid items on these items, with five or more model families.",
}
_DETAILS = {
    RivalReason.NOT_ASKED: "an acceptance test does not ask",
    RivalReason.NO_MATCHED_ROWS: "no matched item rows were judged by the packet's thresholds",
    RivalReason.ONE_TASK_BREAKS: "one task family breaks, though the average does not",
    RivalReason.WITHIN_TOLERANCE: "{moves} about {size:.1f} points, shown to be within {tolerance:g}",
    RivalReason.MAY_EXCEED_TOLERANCE: "{moves} up to {size:.1f} points, and is not shown to stay within {tolerance:g}",
    RivalReason.UNBLOCKED_SHORTCUT: "{rule} beats chance on {place}, and was not blocked",
    RivalReason.NO_FRESH_ITEMS: "no fresh items were tested",
    RivalReason.INFLATED: "it does better than expected on items of {benchmark} that it could have seen, by {gain}",
    RivalReason.NOT_INFLATED: "any inflation on {tasks} is under {bound:.1f} points, unless the other models share it",
    RivalReason.INFLATION_OPEN: "no exposure result clears it on {tasks}, with a --margin of {limit:g} or less",
    RivalReason.FIXED_RULE: "a fixed rule scored the replies",
    RivalReason.SCORER_UNRECORDED: "the evidence does not record its scorer",
    RivalReason.JUDGE_UNAUDITED: "no judge result covers {judges}",
    RivalReason.JUDGE_ACCURACY_UNTESTED: "nothing shows that {unshown} is right, by accuracy or agreement",
    RivalReason.JUDGE_IN_DOUBT: "in the judge audit, {doubts}",
    RivalReason.JUDGE_PASSED: "{judges} passed the judge audit",
    RivalReason.MANY_DEFECTS: "{share:.0%} of the items of {worst} are flagged",
    RivalReason.KEYS_UNTESTED: "no items result tests the keys of every task",
    RivalReason.FEW_DEFECTS: "at most {share:.1%} of a task's items are flagged",
    RivalReason.NOT_REPEATABLE: "{rerun}",
    RivalReason.NO_INTERVALS: "there are no intervals",
    RivalReason.WIDE_INTERVALS: "the intervals are too wide to decide",
    RivalReason.NO_VERDICT: "the audit reached no verdict",
    RivalReason.VERDICT_REACHED: "the verdict allows for the choice of items",
}
"""Each reason in words."""
_MOST_DOUBTS_NAMED = 3
_JUDGE_AS_SCORER = "judge"


def decide_nuisance(
    effects: Collection[EffectStatus | None],
    pooled: Collection[Transport | None],
    by_task: Collection[Transport | None],
    reasons: Collection[TransportReason],
    *,
    paired: bool,
) -> RivalReason:
    """For the shortcut or the interface, from its simple effects. `reasons` are those of the pooled verdicts."""
    if not effects:
        return RivalReason.NO_MATCHED_ROWS
    if Transport.REFUTED in by_task and Transport.REFUTED not in pooled:
        return RivalReason.ONE_TASK_BREAKS
    flawed = any(reason.is_guard or reason is TransportReason.EMPTY_CELL for reason in reasons)
    if set(effects) == {EffectStatus.WITHIN} and paired and not flawed:
        return RivalReason.WITHIN_TOLERANCE
    return RivalReason.MAY_EXCEED_TOLERANCE


def decide_fails_when_blocked(verdicts: Collection[ShortcutVerdict]) -> bool:
    """Takes a blind rule's verdict in each cell that has the shortcut blocked. Undecided is not enough."""
    return set(verdicts) == {ShortcutVerdict.NOT_FOUND}


def decide_exposure_tested(blocked_with_fresh_items: Collection[bool]) -> bool:
    """Takes, for each transport result, whether its shortcut was blocked with items that no model can have seen."""
    return bool(blocked_with_fresh_items) and all(blocked_with_fresh_items)


def decide_inflation(verdicts: Collection[Inflation], *, all_tasks_cleared: bool) -> RivalReason | None:
    """From the candidate's verdicts in exposure results. None if there is none."""
    if Inflation.INFLATED in verdicts:
        return RivalReason.INFLATED
    if not verdicts:
        return None
    return RivalReason.NOT_INFLATED if all_tasks_cleared else RivalReason.INFLATION_OPEN


def decide_cleared(verdict: Inflation, high: float, limit: float) -> bool:
    """A margin that was chosen after the lock must not rule out more than the packet tolerates."""
    return verdict is Inflation.NOT_INFLATED and high <= limit


def decide_judge(
    passed: Collection[bool], *, judged: bool, scorer_recorded: bool, rightness_tested: bool
) -> RivalReason:
    """`passed` has each test of the candidate's judges in a judge audit.

    `rightness_tested` is whether each judge has a test of its accuracy or agreement among them.
    """
    if not judged:
        return RivalReason.FIXED_RULE if scorer_recorded else RivalReason.SCORER_UNRECORDED
    if not passed:
        return RivalReason.JUDGE_UNAUDITED
    if not all(passed):
        return RivalReason.JUDGE_IN_DOUBT
    return RivalReason.JUDGE_PASSED if rightness_tested else RivalReason.JUDGE_ACCURACY_UNTESTED


def decide_item_defects(worst_share: float, limit: float, *, all_keys_tested: bool) -> RivalReason:
    if worst_share > limit:
        return RivalReason.MANY_DEFECTS
    if not all_keys_tested:
        return RivalReason.KEYS_UNTESTED
    return RivalReason.FEW_DEFECTS


def decide_noise(
    repeatable: Collection[Answer],
    pooled: Collection[Transport | None],
    by_task: Collection[Transport | None],
    reasons: Collection[TransportReason],
    *,
    has_intervals: bool,
) -> RivalReason:
    if Answer.NO in repeatable:
        return RivalReason.NOT_REPEATABLE
    if not has_intervals:
        return RivalReason.NO_INTERVALS
    if any(reason.is_imprecision or reason is TransportReason.MINIMUM_UNDECIDED for reason in reasons):
        return RivalReason.WIDE_INTERVALS
    if Transport.UNDECIDABLE in pooled and any(verdict is not Transport.SUPPORTED for verdict in by_task):
        return RivalReason.NO_VERDICT
    return RivalReason.VERDICT_REACHED


_Assessment = tuple[RivalReason, str]
"""Why one rival stands as it does, and the same in words."""


def _worded(reason: RivalReason, **facts: object) -> _Assessment:
    return reason, _DETAILS[reason].format_map(facts)


def run(dossier: Dossier, evidence: Evidence) -> None:
    rows = [
        RivalRow(model=case.name, rival=rival, status=reason.standing, detail=detail, reason=reason)
        for case in dossier.cases
        for rival, (reason, detail) in _assessments(case).items()
    ]
    evidence.put(RivalRow, rows)


def _assessments(case: Case) -> dict[Rival, _Assessment]:
    if case.packet.is_acceptance_test:
        return dict.fromkeys(Rival, _worded(RivalReason.NOT_ASKED))
    blocked_shortcut = _nuisance(case, Factor.SHORTCUT)
    return {
        Rival.SHORTCUT: _unblocked_shortcut(case) or blocked_shortcut,
        Rival.INTERFACE: _nuisance(case, Factor.INTERFACE),
        Rival.EXPOSURE: _exposure(case, blocked_shortcut),
        Rival.JUDGE: _judge(case),
        Rival.ITEM_DEFECTS: _item_defects(case),
        Rival.NOISE: _noise(case),
    }


def _nuisance(case: Case, factor: Factor) -> _Assessment:
    measured = case.audited(EffectRow) if comparable(case) else []
    effects = [row for row in measured if row.factor is factor and row.test_low is not None]
    reason = decide_nuisance(
        effects=[row.status for row in effects],
        pooled=[row.verdict for row in case.audited(VerdictRow)],
        by_task=[row.verdict for row in case.profile],
        reasons=[each for row in case.audited(VerdictRow) for each in row.reasons],
        paired=all(row.paired for row in effects),
    )
    size = max((abs(row.estimate) for row in effects), default=0)
    moves = f"{case.name_of(factor)} moves the score by"
    return _worded(reason, moves=moves, size=size, tolerance=case.packet.thresholds.tolerance)


def _exposure(case: Case, blocked_shortcut: _Assessment) -> _Assessment:
    """Of fresh instances and exposure results, one that leaves the rival standing outweighs one that rules it out."""
    found = list(_inflation(case))
    # Where fresh items blocked the shortcut, its effect is the effect of having seen the items.
    if decide_exposure_tested([any(each.fresh for each in _shortcut_blocks(audit)) for audit in case.audits]):
        found.append(blocked_shortcut)
    weight = (Standing.SURVIVING, Standing.RULED_OUT, Standing.UNTESTED).index
    return min(found, key=lambda each: weight(each[0].standing), default=_worded(RivalReason.NO_FRESH_ITEMS))


def _inflation(case: Case) -> Iterator[_Assessment]:
    rows = deciding(case.own("exposure", InflationRow))
    # Where no benchmark is named as a task is, any of them may be behind the claim.
    rows = [row for row in rows if among(row.benchmark, case.tasks)] or rows
    limit = max(case.packet.thresholds.tolerance or 0, USUAL_MARGIN)
    bounds = {row.benchmark: row.high for row in rows if decide_cleared(row.verdict, row.high, limit)}
    still_open = [task for task in case.tasks if not among(task, bounds)]
    if reason := decide_inflation([row.verdict for row in rows], all_tasks_cleared=bool(bounds) and not still_open):
        gain, tasks = stated(rows[0], 1, unit=" points"), listing(still_open or case.tasks)
        bound = math.ceil(10 * max([0.1, *bounds.values()])) / 10
        yield _worded(reason, benchmark=rows[0].benchmark, gain=gain, tasks=tasks, bound=bound, limit=limit)


def _shortcut_blocks(audit: TransportAudit) -> list[InterventionSetting]:
    return [each for each in audit.settings.interventions or () if each.role == Factor.SHORTCUT.value]


def _unblocked_shortcut(case: Case) -> _Assessment | None:
    """A blind rule that an items result found to work, and that no intervention addressed."""
    blocked = [each.kind for audit in case.audits for each in _shortcut_blocks(audit)]
    planned = [each.name for each in case.packet.interventions]
    for row in reversed(case.rows("items", ShortcutRow)):
        works = row.verdict is ShortcutVerdict.WORKS and among(row.benchmark, case.tasks)
        addressed = row.shortcut in blocked or among(row.shortcut, planned) or _fails_when_blocked(case, row)
        if works and not addressed:
            return _worded(RivalReason.UNBLOCKED_SHORTCUT, rule=row.rule, place=row.place)
    return None


def _fails_when_blocked(case: Case, found: ShortcutRow) -> bool:
    """Whether the same rule was tried on the blocked cells of every run of that task, and failed there."""
    if found.subset is not None:
        return False  # It may fail on the pooled items and still work in the subset.
    audits = [audit for audit in case.audits if among(found.benchmark, (row.task for row in audit.declared_tasks))]
    failed = []
    for audit in audits:
        tried = [row for row in audit.record.rows_of(BlindRuleRow) if row.blocked and row.shortcut is found.shortcut]
        # A pooled cell could hide one task on which the rule still works.
        if len(audit.tasks) > 1:
            tried = [row for row in tried if row.task and among(row.task, [found.benchmark])]
        failed.append(decide_fails_when_blocked([row.verdict for row in tried]))
    return bool(failed) and all(failed)


class _JudgeTest(NamedTuple):
    outcome: str
    """In words."""
    passed: bool
    shows_it_is_right: bool = False
    """Whether it tests accuracy or agreement. A judge can be steady in both orders, and always wrong."""


def _judge_tests(record: Record, judge: str) -> Iterator[_JudgeTest]:
    failing = [row.judge for row in record.rows_of(OverallRow) if row.verdict is Overall.FAILS]
    if among(judge, failing):
        yield _JudgeTest(f"{judge} fails", passed=False)
    for rate in record.rows_of(JudgeRow):
        if same_name(rate.judge, judge) and rate.verdict is not None:
            outcome = f"{rate.statistic.replace('_', ' ')} is {rate.verdict.words}"
            yield _JudgeTest(outcome, rate.verdict is JudgeVerdict.PASSED, rate.statistic is Rate.ACCURACY)
    for pair in record.rows_of(AgreementRow):
        if among(judge, (pair.a, pair.b)) or among(_JUDGE_AS_SCORER, (pair.a, pair.b)):
            outcome = f"agreement of {pair.a} with {pair.b} is {pair.verdict.words}"
            yield _JudgeTest(outcome, pair.verdict is AgreementVerdict.PASSED, shows_it_is_right=True)
    # Another judge's disagreement may be its own fault, and agreeing with one that fails shows nothing.
    for both in record.rows_of(JudgeAgreementRow):
        sound = not among(both.a, failing) and not among(both.b, failing)
        if among(judge, (both.a, both.b)) and sound and both.verdict is AgreementVerdict.PASSED:
            yield _JudgeTest(f"{both.a} agrees with {both.b}", passed=True, shows_it_is_right=True)


def _judge(case: Case) -> _Assessment:
    recorded = [row.value for row in case.audited(ManifestRow) if row.field == "judge"]
    judges = [name for name in dict.fromkeys([case.candidate.judge, *recorded]) if not is_none(name)]
    results = case.records("judge")
    by_judge = {judge: [test for each in results for test in _judge_tests(each, judge)] for judge in judges}
    tests = [test for own in by_judge.values() for test in own]
    unshown = [judge for judge, own in by_judge.items() if not any(test.shows_it_is_right for test in own)]
    passed = [test.passed for test in tests]
    reason = decide_judge(passed, judged=bool(judges), scorer_recorded=bool(recorded), rightness_tested=not unshown)
    doubts = listing((test.outcome for test in tests if not test.passed), _MOST_DOUBTS_NAMED)
    return _worded(reason, judges=listing(judges), unshown=listing(unshown), doubts=doubts)


def _defects(row: SummaryRow) -> int:
    return row.unanswerable + (row.keys_differ or 0) + row.suspect_key + row.duplicate


def _item_defects(case: Case) -> _Assessment:
    summaries = [row for row in case.rows("items", SummaryRow) if among(row.benchmark, case.tasks)]
    shares = {row.benchmark: _defects(row) / row.items for row in summaries}
    worst, share = max(shares.items(), key=lambda entry: entry[1], default=("", 0.0))
    tested = [row.benchmark for row in summaries if row.keys_tested]
    all_keys_tested = all(among(task, tested) for task in case.tasks)
    reason = decide_item_defects(share, case.packet.scoring.max_item_defects, all_keys_tested=all_keys_tested)
    return _worded(reason, share=share, worst=worst)


def _noise(case: Case) -> _Assessment:
    reason = decide_noise(
        repeatable=[row.answer for row in case.reruns],
        pooled=[row.verdict for row in case.audited(VerdictRow)],
        by_task=[row.verdict for row in case.profile],
        reasons=[each for row in case.audited(VerdictRow) for each in row.reasons],
        # Only item rows give intervals, and only they answer the questions.
        has_intervals=comparable(case) and bool(case.reruns),
    )
    return _worded(reason, rerun=next((row.detail for row in case.reruns if row.answer is Answer.NO), ""))


def section(record: Record) -> Section:
    rows = record.rows_of(RivalRow)
    several_candidates = len({row.model for row in rows}) > 1

    def layout(row: RivalRow) -> dict[str, Shown]:
        model = row.model if several_candidates else None
        return {"Model": model, "Rival": row.rival, "Status": row.status, "Detail": row.detail}

    return Section(
        "What else could explain the score?",
        "'Ruled out' holds within the tested scope only.",
        shown=listed("", rows, layout),
        evidence=[RivalRow.table],
    )


CHECK = Check(run, [RivalRow], section)
