"""What may be said of each candidate? The seven steps, taken to a verdict."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace

from benchvalid.audits.claim import rivals, wording
from benchvalid.audits.claim.acceptance import known_points, the_completeness, the_suite
from benchvalid.audits.claim.candidate import the_candidate
from benchvalid.audits.claim.case import Case, Dossier
from benchvalid.audits.claim.interventions import the_construct, the_interventions
from benchvalid.audits.claim.lock import AttemptRow, attempt_rows, caveats, the_lock
from benchvalid.audits.claim.points import (
    Point,
    PointRow,
    Reason,
    Step,
    StepRow,
    Weight,
    all_hold,
    of_another_system,
    step_row,
    telling,
)
from benchvalid.audits.claim.rivals import NEXT_TESTS, Rival, RivalRow, Standing
from benchvalid.audits.claim.scope import the_claim
from benchvalid.audits.claim.scoring import the_scoring
from benchvalid.audits.claim.sentence import Rung, permitted, rung_of, with_failures
from benchvalid.audits.claim.tasks import the_tasks
from benchvalid.audits.claim.wording import WordingRow
from benchvalid.audits.transport.controls import ControlRow
from benchvalid.core.check import Check
from benchvalid.core.conditions import Control
from benchvalid.core.findings import Finding, Outcome, Prominence
from benchvalid.core.tables import Evidence, TableRow
from benchvalid.core.text import Interval, listing, stated
from benchvalid.core.vocabulary import Decision, Tone


class Verdict(Decision):
    """What the evidence says of a claim. The worst is first."""

    REFUTED = "refuted", Tone.BAD
    UNDECIDABLE = "undecidable"
    SUPPORTED = "supported", Tone.GOOD


class ClaimRow(TableRow, table="claims"):
    """What may be said of one candidate."""

    model: str
    """The candidate."""
    verdict: Verdict
    """The verdict on the claim for this candidate."""
    level: Rung
    """The highest rung that the evidence reaches."""
    sentence: str
    """The strongest sentence that the evidence permits."""
    why: str
    """The main point against the claim, in words. Empty if it is supported."""
    ruled_out: str
    """The rivals that are ruled out, in words. Programs should read the table `rivals`."""
    remaining: str
    """The other rivals, in words."""
    next_test: str
    """What to do next."""
    canonical: float | None
    """The headline score, in points out of 100."""
    estimate: float | None
    """The lowest score on a declared task family, in points. The shortcut is blocked, except in an acceptance test."""
    low: float | None
    """The lower end of its 95% interval. An acceptance test has none."""
    high: float | None
    """The upper end of that interval."""
    reason: Reason | None = None
    """The main point against the claim. Null if it is supported."""
    does_not_permit: str | None = None
    """What may not be said. Null in a result of schema 1."""
    positive_control: str | None = None
    """What the positive control showed, or that none was run, in words. Null in a result of schema 1."""


MOST_URGENT_FIRST = (
    Step.CANDIDATE,
    Step.INTERVENTIONS,
    Step.CONSTRUCT,
    Step.CLAIM,
    Step.TASKS,
    Step.SCORING,
    Step.INFERENCE,
)


_CONCLUSIONS = {
    Verdict.REFUTED: Reason.CLAIM_REFUTED,
    Verdict.UNDECIDABLE: Reason.CLAIM_UNDECIDABLE,
    Verdict.SUPPORTED: Reason.CLAIM_SUPPORTED,
}

SUPPORTED = Outcome(
    "claim-supported",
    "result",
    "The claim is supported for {names}. You may say: {claim.sentence}",
    "Next test: {claim.next_test}",
    prominence=Prominence.ALWAYS,
)
_WHY = " for {names}. {claim.why} You may say: {claim.sentence}"
REFUTED = replace(SUPPORTED, code="claim-refuted", severity="alert", sentence="The claim is refuted" + _WHY)
UNDECIDED = replace(REFUTED, code="claim-undecidable", sentence="The claim is undecided" + _WHY)
_OUTCOMES = {Verdict.SUPPORTED: SUPPORTED, Verdict.REFUTED: REFUTED, Verdict.UNDECIDABLE: UNDECIDED}


def decide_claim_verdict(reasons: Collection[Reason]) -> Verdict:
    """Evidence about another system can neither support nor refute this one. Nor can an outage."""
    if of_another_system(reasons) or Reason.ERRORS_AS_WRONG in reasons:
        return Verdict.UNDECIDABLE
    if any(reason.weight is Weight.REFUTES for reason in reasons):
        return Verdict.REFUTED
    if all_hold(reasons):
        return Verdict.SUPPORTED
    return Verdict.UNDECIDABLE


def decide_explains(verdict: Verdict, reason: Reason) -> bool:
    """Whether a point can be given as the reason for the verdict."""
    if verdict is Verdict.REFUTED:
        return reason.weight is Weight.REFUTES
    return reason.weight is not Weight.HOLDS


Points = dict[Step, list[Point]]
"""What each step found about one candidate. A step that the packet does not need has none."""


def run(dossier: Dossier, evidence: Evidence) -> Iterator[Finding]:
    attempts = attempt_rows(dossier)
    claims, steps, listed, alerts = [], [], [], []
    for case in dossier.cases:
        its_rivals = [row for row in evidence.rows_of(RivalRow) if row.model == case.name]
        its_wording = [row for row in evidence.rows_of(WordingRow) if row.model == case.name]
        points = _points(case, its_rivals, its_wording)
        points[Step.INFERENCE] = list(the_lock(case, dossier.lock, attempts))
        claim = _claim_row(case, points, its_rivals, attempts)
        claims.append(claim)
        reach = f"The evidence reaches the rung '{claim.level}', and the claim is {claim.verdict.words}."
        points[Step.INFERENCE].append(Point(_CONCLUSIONS[claim.verdict], reach))
        for step, found in points.items():
            steps.append(step_row(case.name, step, found))
            listed += [point.row(case.name, step) for point in telling(found)]
            alerts += [point.alert for point in found if point.alert]
    evidence.put(ClaimRow, claims)
    evidence.put(StepRow, steps)
    evidence.put(PointRow, listed)
    for claim in reversed(claims):
        finding = _OUTCOMES[claim.verdict].about(claim.model, ClaimRow, claim=claim)
        # The packet's own text may have line breaks.
        yield replace(finding, message=" ".join(finding.message.split()))
    yield from alerts


def _points(case: Case, its_rivals: list[RivalRow], its_wording: list[WordingRow]) -> Points:
    """Of the six steps that come before the lock's."""
    found = {Step.CLAIM: the_claim(case, its_wording), Step.CANDIDATE: the_candidate(case)}
    if case.packet.is_acceptance_test:
        found[Step.TASKS] = the_suite(case)
        found[Step.SCORING] = the_completeness(case)
    else:
        found[Step.CONSTRUCT] = the_construct(case)
        found[Step.TASKS] = the_tasks(case)
        found[Step.INTERVENTIONS] = the_interventions(case)
        found[Step.SCORING] = the_scoring(case, its_rivals)
    return {step: list(found.get(step, ())) for step in Step}


def _claim_row(case: Case, points: Points, its_rivals: Sequence[RivalRow], attempts: Sequence[AttemptRow]) -> ClaimRow:
    by_urgency = [point for step in MOST_URGENT_FIRST for point in points[step]]
    verdict = decide_claim_verdict([point.reason for point in by_urgency])
    objection = next((point for point in by_urgency if decide_explains(verdict, point.reason)), None)
    reasons = {step: [point.reason for point in points[step]] for step in Step}
    rung = rung_of(case, reasons)
    ruled_out = [row.rival for row in its_rivals if row.status is Standing.RULED_OUT]
    remaining = [rival for rival in Rival if rival not in ruled_out]
    floor = _floor(case)
    sentence = permitted(case, rung, reasons, caveats(reasons[Step.INFERENCE], attempts))
    if verdict is Verdict.REFUTED and rung is not Rung.NONE:
        sentence = with_failures(sentence, (point.reason for point in by_urgency))
    return ClaimRow(
        model=case.name,
        verdict=verdict,
        level=rung,
        sentence=sentence,
        why=_why(objection, points) if objection else "",
        ruled_out=listing(ruled_out),
        remaining=listing(remaining),
        next_test=objection.remedy if objection else _next_test(remaining),
        canonical=_headline(case, floor),
        estimate=floor.estimate,
        low=floor.low,
        high=floor.high,
        reason=objection.reason if objection else None,
        does_not_permit=_not_permitted(case, verdict, rung),
        positive_control=_positive_control(case),
    )


def _why(objection: Point, points: Points) -> str:
    """The main objection, with every other of its kind and every failed minimum."""
    named = (objection.reason, Reason.MINIMUM_FAILED, Reason.UNDER_BAR)
    alike = [point for found in points.values() for point in found if point.reason in named]
    return " ".join(dict.fromkeys(point.text for point in [objection, *alike]))


def _next_test(remaining: Sequence[Rival]) -> str:
    """For a claim that is supported."""
    return NEXT_TESTS[remaining[0]] if remaining else "Repeat the audit on another task family."


def _floor(case: Case) -> Interval:
    """The candidate's score on its worst task family."""
    if case.packet.is_acceptance_test:
        return Interval(min((points for _, points in known_points(case)), default=None))
    floors = [Interval.of(row) for row in case.profile if row.estimate is not None]
    return min(floors, key=lambda floor: floor.estimate or 0, default=Interval(None))


def _headline(case: Case, floor: Interval) -> float | None:
    canonical = [cell.estimate for audit in case.audits for cell in audit.canonical]
    if canonical:
        return max(canonical)
    return floor.estimate if case.packet.is_acceptance_test else None


def _not_permitted(case: Case, verdict: Verdict, rung: Rung) -> str:
    if rung is Rung.NONE:
        return "The evidence does not permit quoting any score for it."
    if case.packet.is_acceptance_test:
        limit = "It does not show a capability, other items, or freedom from shortcuts."
    else:
        limit = "It does not show a general capability, other tasks, or freedom from shortcuts that were not tested."
    if verdict is Verdict.REFUTED:
        return f"It does not permit the claim, nor does it show that the capability is absent. {limit}"
    if verdict is Verdict.UNDECIDABLE:
        return f"It does not permit saying that the claim holds, or that it fails. {limit}"
    return limit


def _positive_control(case: Case) -> str:
    rows = [row for row in case.audited(ControlRow) if row.control is Control.POSITIVE]
    if not rows:
        return "No positive control was run, so nothing shows that the score responds to the construct."
    outcomes = listing(f"{stated(row, 1)} points ({row.status.words})" for row in rows)
    text = f"Under the positive control, the drop was {outcomes}."
    if len(rows) < len(case.audits):
        text += " In the other transport results, no positive control was run."
    return text


CHECK = Check(run, [ClaimRow, StepRow, PointRow], after=[wording.CHECK, rivals.CHECK])
