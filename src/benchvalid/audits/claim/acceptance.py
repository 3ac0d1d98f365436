"""Steps 4 and 6 of an acceptance test: did this system reach the bar on these very items? It supports no more."""

from collections.abc import Iterator
from typing import NamedTuple

from pydantic import BaseModel

from benchvalid.audits.claim.case import Case, among
from benchvalid.audits.claim.points import Point, PointRow, Reason
from benchvalid.audits.claim.scoring import run_health
from benchvalid.audits.claim.tasks import benchmark_flags
from benchvalid.audits.scan.figures import MetricRow
from benchvalid.audits.score.outcomes import OutcomeRow
from benchvalid.audits.transport.conduct import Conduct, ConductRow
from benchvalid.audits.transport.design import ROUNDING
from benchvalid.core.findings import Outcome
from benchvalid.core.logs import FigureCheck
from benchvalid.core.metric import SHARE
from benchvalid.core.replies import HARNESS_SCORER, Measure
from benchvalid.core.text import listing, name_key

TOO_BROAD = Outcome(
    "one-task-family",
    "alert",
    "An acceptance test cannot carry a broad claim.",
    "Keep the claim to the tested tasks, or make it a capability packet.",
)
UNKNOWN_SCALE = Outcome(
    "unknown-scale",
    "alert",
    "The scale of its score on {task} is unknown, so it cannot be held to the bar of {bar:g} points.",
    "Scan logs that hold item scores, with --metric naming a share such as accuracy, "
    "or mark the replies with benchvalid score.",
)


def decide_uses_reported_figure(check: FigureCheck, *, has_reported: bool) -> bool:
    """An acceptance test goes by the harness's figure, unless the items give the same one without its rounding."""
    return has_reported and check is not FigureCheck.MATCHES


def decide_bar(floor: float | None, task_minimum: float | None) -> float:
    """The points that a task of an acceptance test must reach."""
    return max(floor or 0, task_minimum or 0)


def decide_acceptance(points: float | None, task_bar: float, lost_to_errors: float = 0) -> Reason | None:
    """`points` is None for a score whose scale is unknown. Failed calls took at most `lost_to_errors` from it."""
    if points is None:
        return Reason.UNKNOWN_SCALE
    if points + lost_to_errors < task_bar - ROUNDING:
        return Reason.UNDER_BAR
    if points < task_bar - ROUNDING:
        return Reason.SUITE_INCOMPLETE
    return None


def decide_suite_complete(*, errors: bool, lenient: bool) -> bool:
    """`lenient` is whether unparsed or refused replies were left out, in place of counting as wrong."""
    return not errors and not lenient


class SuiteScore(NamedTuple):
    task: str
    points: float | None
    """Out of 100. None if the score's scale is unknown."""
    lost_to_errors: float = 0
    """The most points that failed calls, counted as wrong, can have cost."""


class _Marking(BaseModel):
    """How a result counted the replies that gave no answer. The defaults are the strict way."""

    unparsed: str = "wrong"
    refused: str = "wrong"


def suite_scores(case: Case) -> list[SuiteScore]:
    """Each declared task's score, from every result that has one."""
    scores = [SuiteScore(row.task, row.canonical) for row in case.profile if row.canonical is not None]
    for row in _outcomes(case):
        if row.estimate is not None and row.measures is not Measure.REFUSAL:
            scores.append(SuiteScore(row.benchmark, SHARE.points(row.estimate), _lost_to_errors(row)))
    scores += _logged_scores(case)
    return [score for score in scores if among(score.task, case.tasks)]


def known_points(case: Case) -> list[tuple[str, float]]:
    """The suite's scores without those whose scale is unknown."""
    return [(task, points) for task, points, _ in suite_scores(case) if points is not None]


def _outcomes(case: Case) -> list[OutcomeRow]:
    """A harness's own scores stand in a score result only for comparison."""
    return [row for row in case.own("score", OutcomeRow) if not row.scorer.startswith(HARNESS_SCORER)]


def _lost_to_errors(row: OutcomeRow) -> float:
    if not row.errored_as_wrong:
        return 0
    return 100 * row.errored_as_wrong / (row.correct + row.wrong + row.errored_as_wrong)


def _logged_scores(case: Case) -> Iterator[SuiteScore]:
    for row in case.own("scan", MetricRow):
        # A floor says nothing of a metric on which lower is better.
        if not row.main or row.higher_is_better is False:
            continue
        if decide_uses_reported_figure(row.check, has_reported=row.reported is not None):
            yield SuiteScore(row.benchmark, row.reported_points)
        elif row.score is not None:
            yield SuiteScore(row.benchmark, row.score_points)


def the_suite(case: Case) -> Iterator[Point]:
    yield from benchmark_flags(case)
    if case.packet.claim.scope == "broad":
        yield Point.alerting(Reason.BROAD_ACCEPTANCE_TEST, TOO_BROAD.about(case.name, PointRow))
    scores = suite_scores(case)
    scored = [score.task for score in scores]
    absent = [task for task in case.tasks if not among(task, scored)]
    if absent:
        yield Point(Reason.TASK_UNTESTED, f"No result has a score on {listing(absent)}.", f"Run {absent[0]}.")
    for score in scores:
        yield from _against_its_bar(case, score)
    each = listing(f"{task} {points:.1f}" for task, points in known_points(case))
    yield Point(Reason.BARS_REACHED, f"Every task reaches its bar: {each}.")


def bar_of(case: Case, task: str) -> float:
    thresholds = case.packet.thresholds
    minimums = {name_key(name): points for name, points in thresholds.minimums.items()}
    return decide_bar(thresholds.floor, minimums.get(name_key(task)))


def _against_its_bar(case: Case, score: SuiteScore) -> Iterator[Point]:
    bar = bar_of(case, score.task)
    reason = decide_acceptance(score.points, bar, score.lost_to_errors)
    if reason is Reason.UNKNOWN_SCALE:
        yield Point.alerting(reason, UNKNOWN_SCALE.about(case.name, PointRow, task=score.task, bar=bar))
    elif reason is Reason.SUITE_INCOMPLETE:
        text = f"It scored {score.points:.1f} on {score.task}, and its failed calls may be why that is under {bar:g}."
        yield Point(reason, text, "Repeat the failed calls.")
    elif reason is Reason.UNDER_BAR:
        text = f"It scored {score.points:.1f} on {score.task}, under the bar of {bar:g}."
        yield Point(reason, text, "Improve the system.")


def the_completeness(case: Case) -> Iterator[Point]:
    yield from run_health(case)
    records = [*(audit.record for audit in case.audits), *case.records("score")]
    lenient = any(record.settings_as(_Marking) != _Marking() for record in records)
    if not decide_suite_complete(errors=_has_errors(case), lenient=lenient):
        remedy = "Run the missing items, and count unparsed and refused replies as wrong."
        yield Point(Reason.SUITE_INCOMPLETE, "Not every item of the fixed suite was marked.", remedy)
    yield Point(Reason.SCORING_SOUND, "No run is flagged.")


def _has_errors(case: Case) -> bool:
    rates = [row.estimate for row in case.audited(ConductRow) if row.statistic is Conduct.ERRORED_RATE]
    return any(rates) or any(row.errored > row.errored_as_wrong for row in _outcomes(case))
