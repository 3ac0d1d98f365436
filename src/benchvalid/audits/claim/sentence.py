"""The strongest sentence that the evidence permits. It is worded from the evidence, never from the packet's claim."""

from collections.abc import Collection, Iterable, Mapping

from benchvalid.audits.claim.acceptance import known_points, suite_scores
from benchvalid.audits.claim.case import Case
from benchvalid.audits.claim.points import Reason, Step, all_hold, of_another_system
from benchvalid.audits.claim.tasks import FEWEST_TASKS_FOR_BREADTH
from benchvalid.audits.transport.design import Factor
from benchvalid.audits.transport.questions import Answer
from benchvalid.audits.transport.trial import Verdict as Transport
from benchvalid.core.text import listing, stated
from benchvalid.core.vocabulary import Decision

_MOST_TASKS_NAMED = 12


class Rung(Decision):
    """How much may be said of a candidate. Each rung includes those before it."""

    NONE = "none"
    SCORED = "scored"
    REPEATABLE = "repeatable"
    STABLE = "stable"
    HELD = "held"


_STEPS_BEHIND_STABILITY = (Step.CONSTRUCT, Step.INTERVENTIONS, Step.SCORING)
_FAILURES = {
    Reason.TRANSPORT_REFUTED: "The score did not hold up under changed conditions.",
    Reason.TASK_REFUTED: "On at least one task family, the score did not hold up under changed conditions.",
    Reason.CONTROL_FAILED: "A control did not behave as predicted.",
    Reason.MINIMUM_FAILED: "It missed a minimum that the protocol sets.",
    Reason.UNDER_BAR: "It fell short of a bar that the protocol sets.",
}


def decide_acceptance_rung(reasons: Iterable[Reason], *, scored: bool) -> Rung:
    if of_another_system(reasons) or not scored:
        return Rung.NONE
    return Rung.SCORED


def decide_repeatable(answers: Iterable[Answer]) -> bool:
    """`answers` has each transport result's answer to whether the score is the same on a rerun."""
    return set(answers) == {Answer.YES}


def decide_capability_rung(
    reasons: Mapping[Step, Collection[Reason]],
    *,
    scored: bool,
    repeatable: bool,
    convergent_tasks: int,
    supported_on_tasks: Collection[bool],
) -> Rung:
    """`supported_on_tasks` says of each declared task family that was audited whether transport holds on it."""
    if of_another_system(reasons[Step.CANDIDATE]) or not scored:
        return Rung.NONE
    sound = all(all_hold(reasons[step]) for step in _STEPS_BEHIND_STABILITY)
    flagged = Reason.FLAGGED_BENCHMARK in reasons[Step.TASKS]
    if not sound or flagged or not supported_on_tasks:
        return Rung.REPEATABLE if repeatable else Rung.SCORED
    if convergent_tasks >= FEWEST_TASKS_FOR_BREADTH and all(supported_on_tasks):
        return Rung.HELD
    return Rung.STABLE


def rung_of(case: Case, reasons: Mapping[Step, Collection[Reason]]) -> Rung:
    if case.packet.is_acceptance_test:
        return decide_acceptance_rung(reasons[Step.CANDIDATE], scored=bool(known_points(case)))
    return decide_capability_rung(
        reasons,
        scored=bool(_canonical_scores(case)),
        repeatable=_is_repeatable(case),
        convergent_tasks=len(case.audited_convergent_tasks),
        supported_on_tasks=[row.verdict is Transport.SUPPORTED for row in case.profile],
    )


def permitted(case: Case, rung: Rung, reasons: Mapping[Step, Collection[Reason]], caveats: str) -> str:
    """`caveats` are clauses on how the scores were got."""
    if rung is Rung.NONE:
        return _nothing(case, reasons)
    if case.packet.is_acceptance_test:
        scores = [f"{points:.1f} on {task}" for task, points in known_points(case)]
        return f"{_scored(case, scores, caveats)}, a fixed test that says nothing of other items."
    sentence = _scored(case, _canonical_scores(case), caveats)
    if _is_repeatable(case):
        sentence += ", and the score was repeatable"
    if rung in (Rung.STABLE, Rung.HELD):
        thresholds = case.packet.thresholds
        sentence += (
            f". It was stable within {thresholds.tolerance:g} points and stayed above {thresholds.floor:g} "
            f"with {case.name_of(Factor.SHORTCUT)} blocked and with {case.name_of(Factor.INTERFACE)} changed"
        )
    if rung is Rung.HELD:
        tasks = listing(case.audited_convergent_tasks, _MOST_TASKS_NAMED)
        sentence += f", and that held across these task families: {tasks}"
    return f"{sentence}."


def with_failures(sentence: str, reasons: Iterable[Reason]) -> str:
    """The score of a refuted claim would mislead without the tests that it failed."""
    found = set(reasons)
    if Reason.TRANSPORT_REFUTED in found:
        found.discard(Reason.TASK_REFUTED)
    return " ".join([sentence, *(words for reason, words in _FAILURES.items() if reason in found)])


def _nothing(case: Case, reasons: Mapping[Step, Collection[Reason]]) -> str:
    opening = f"Nothing may be said of {case.name}"
    if of_another_system(reasons[Step.CANDIDATE]):
        return f"{opening} as the packet describes it."
    if not case.packet.is_acceptance_test:
        return f"{opening}: no transport result holds it."
    if suite_scores(case):
        return f"{opening}: the scale of its scores is unknown."
    return f"{opening}: it has no score on these tasks."


def _is_repeatable(case: Case) -> bool:
    return decide_repeatable(row.answer for row in case.reruns)


def _scored(case: Case, scores: list[str], caveats: str) -> str:
    protocol = f"the protocol of '{case.packet.name}' version {case.packet.version}"
    clause = f"{case.name} scored {listing(scores, _MOST_TASKS_NAMED)} under {protocol}{caveats}"
    if any(exhibit.post_hoc for exhibit in case.exhibits):
        return f"In a post hoc analysis, {clause}"
    return clause


def _canonical_scores(case: Case) -> list[str]:
    """Each result's pooled score, or its scores on the declared tasks where it holds others too."""
    scores = []
    for audit in case.audits:
        if audit.declared_tasks and not audit.only_declared_tasks:
            scored = [row for row in audit.declared_tasks if row.canonical is not None]
            scores += [f"{row.canonical:.1f} on {row.task}" for row in scored]
            continue
        tasks = listing(row.task for row in audit.declared_tasks or audit.tasks)
        where = f" on {tasks}" if tasks else ""
        scores += [stated(cell, 1) + where for cell in audit.canonical]
    return scores
