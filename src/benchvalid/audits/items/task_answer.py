"""The first screen for a benchmark of agents. It quotes the checks' headlines, with the alerts first."""

from collections.abc import Iterator, Sequence

from benchvalid.audits.items.adjusted import AdjustedRow
from benchvalid.audits.items.copies import CopyRow
from benchvalid.audits.items.equal_scaffold import EqualScaffoldRow
from benchvalid.audits.items.errors import ErrorRow
from benchvalid.audits.items.flags import ItemRow, SummaryRow
from benchvalid.audits.items.lead_size import LeadSizeRow
from benchvalid.audits.items.models import ModelFlagRow
from benchvalid.audits.items.moves import MoveRow
from benchvalid.audits.items.review import ReviewRow
from benchvalid.audits.items.scaffolds import PairingRow, ScaffoldRow
from benchvalid.audits.items.task_review import WEAK_TESTS
from benchvalid.audits.items.trials import TrialRow
from benchvalid.audits.items.troubles import Measure, broken_items, measure_of_broken
from benchvalid.audits.ranks import RankRow, Standing
from benchvalid.core.findings import Finding
from benchvalid.core.layout import Cell, Point, Subject
from benchvalid.core.record import Record
from benchvalid.core.tables import grouped
from benchvalid.core.text import count, listing
from benchvalid.core.vocabulary import NOT_TESTED, Decision, Tone
from benchvalid.report.answers import MOST_NAMED

_TOPICS = {
    ItemRow.table: "Tasks",
    CopyRow.table: "Tasks",
    MoveRow.table: "Without them",
    ModelFlagRow.table: "Suspect scores",
    AdjustedRow.table: "Flagged passes",
    RankRow.table: "Leader",
    LeadSizeRow.table: "Leader",
    ErrorRow.table: "Errors",
    ReviewRow.table: "To read",
    PairingRow.table: "Model or scaffold",
    ScaffoldRow.table: "Model or scaffold",
    EqualScaffoldRow.table: "Best model",
    TrialRow.table: "Trials",
}
"""By the table that a finding rests on, from what would change a decision most."""
_RECOUNTS = (MoveRow.table, ErrorRow.table, AdjustedRow.table)
"""The tables that count the scores in another way. An alert from one says that the leader changes."""
WORTH_A_RERUN = 0.01
"""Nearly every leaderboard loses a few trials. From this share on, running them again is the first thing to do."""


class Verdict(Decision):
    TASKS_TO_FIX = "has tasks to fix", Tone.BAD
    LEADER_IN_DOUBT = "has a leader in doubt", Tone.BAD
    SUSPECT_SCORE = "has a suspect score", Tone.BAD
    LOST_TRIALS = "has lost trials", Tone.OPEN
    TASKS_TO_READ = "has tasks to read", Tone.OPEN
    NOTHING_FOUND = "no broken task found", Tone.GOOD


_STEPS = {
    Verdict.TASKS_TO_FIX: "fix or drop the flagged tasks of {}",
    Verdict.LEADER_IN_DOUBT: "settle which trials of {} count, since first place depends on it",
    Verdict.SUSPECT_SCORE: "look into the suspect scores on {}",
    Verdict.LOST_TRIALS: "rerun the trials of {} that the harness lost",
    Verdict.TASKS_TO_READ: "read the first tasks in the review of {}",
}


def decide(
    *, has_faults: bool, leader_changes: bool, has_suspect_score: bool, share_lost: float, controls_passed: bool
) -> Verdict:
    """Scores alone clear no task. That takes an idle agent that fails each, and a reference solution that passes."""
    if has_faults:
        return Verdict.TASKS_TO_FIX
    if leader_changes:
        return Verdict.LEADER_IN_DOUBT
    if has_suspect_score:
        return Verdict.SUSPECT_SCORE
    if share_lost >= WORTH_A_RERUN:
        return Verdict.LOST_TRIALS
    return Verdict.NOTHING_FOUND if controls_passed else Verdict.TASKS_TO_READ


class TaskAnswer:
    """What there is to say of one benchmark."""

    def __init__(self, record: Record, summary: SummaryRow) -> None:
        self.summary = summary
        self._tasks = record.frame_of(ItemRow).filter(benchmark=summary.benchmark)
        about_it = [finding for finding in record.findings if summary.benchmark in finding.subjects]
        self.not_tested = [each.headline for each in about_it if each.headline and each.severity == "info"]
        self._findings = [
            finding
            for finding in about_it
            if finding.evidence in _TOPICS and (finding.headline or finding.severity == "alert")
            if finding.severity != "info"
        ]
        alerts = {finding.evidence for finding in self._findings if finding.severity == "alert"}
        self._leader_changes = not alerts.isdisjoint(_RECOUNTS)
        has_gaps = any(finding.severity == "warning" for finding in self._findings)
        self.verdict = decide(
            has_faults=bool(summary.faults),
            leader_changes=self._leader_changes,
            has_suspect_score=ModelFlagRow.table in alerts,
            share_lost=(summary.lost or 0) / (summary.trials or 1),
            controls_passed=summary.idle_passes == summary.oracle_fails == 0 and not has_gaps,
        )
        ranked = [row for row in record.rows_of(RankRow) if row.benchmark == summary.benchmark]
        self.lead_is_within_noise = any(row.standing is Standing.WITHIN_NOISE for row in ranked)
        self.measure: Measure | None = None
        """The number behind its verdict. A zero would clear tasks that were never tested, so there is none then."""
        if broken := broken_items(record, summary):
            self.measure = measure_of_broken(broken, summary, "task")
        elif self.verdict is Verdict.LOST_TRIALS:
            lost, trials = summary.lost or 0, summary.trials or 1
            self.measure = Measure.of_share(lost, trials, "trial", "The harness lost {}.", "Percent of trials lost")

    @property
    def step(self) -> str | None:
        """What to do first, with a blank for the names of benchmarks."""
        if self.verdict is Verdict.TASKS_TO_FIX and self._leader_changes:
            return _STEPS[self.verdict] + ", whose first place is in doubt"
        if self.verdict is Verdict.TASKS_TO_READ and not self.summary.models:
            return "run both an idle agent and the reference solution on every task of {}"
        return _STEPS.get(self.verdict)

    def lacks(self) -> Iterator[str]:
        """What the input does not tell, each with a blank for the names of benchmarks."""
        summary = self.summary
        controls = {
            "an idle agent (--idle)": summary.idle_passes,
            "the reference solution (--oracle)": summary.oracle_fails,
        }
        if not_run := [control for control, flagged in controls.items() if flagged is None]:
            yield "The tasks{} were not tested with " + " or ".join(not_run) + "."
        if summary.models and summary.lost is None:
            yield "No trial{} is marked as errored, so any failure of the harness counts against the agent."
        if summary.models and not self._tasks[ItemRow.column(lambda row: row.flaky)].count():
            yield "Whether tasks{} flip between trials was not tested: that needs repeats that pass or fail."

    def points(self) -> list[Point]:
        """One for each topic. Those with an alert come first."""
        by_topic = grouped(self._findings, lambda finding: _TOPICS[finding.evidence])
        points = []
        for topic in dict.fromkeys(_TOPICS.values()):
            findings = by_topic.get(topic, [])
            sentences = [finding.headline or finding.message for finding in findings]
            if topic == _TOPICS[ItemRow.table] and not self.summary.faults:
                sentences += _clean_controls(self.summary)
            if sentences:
                quotes = [(each.code, each.subject) for each in findings]
                points.append(Point(topic, " ".join(sentences), quotes, findings[0].evidence if findings else ""))
        return sorted(points, key=lambda point: not any(map(_is_alert, by_topic.get(point.topic, ()))))

    def subject(self, *, has_points: bool) -> Subject:
        """Without points of its own on the first screen, its row and its card say what they would."""
        row, points = self.summary, self.points()
        size = f"{count(row.items, 'task')}, {count(row.models, 'agent')} and {count(row.trials or 0, 'trial')}."
        card = [
            ("Lost trials", _counted(row.lost, row.trials or 0)),
            ("Tasks that an idle agent passes", _counted(row.idle_passes, row.items)),
            ("Tasks that the reference solution fails", _counted(row.oracle_fails, row.items)),
        ]
        reason, picture = (self.measure.sentence, self.measure.picture) if self.measure else (size, None)
        codes: list[str] = []
        if points and not has_points:
            in_row = [] if self.measure else points[:1]
            reason = " ".join(point.text for point in in_row) or reason
            codes = [code for point in in_row for code, _ in point.quotes]
            card = [("Size", Cell(size)), *card, *((point.topic, Cell(point.text)) for point in points[len(in_row) :])]
        return Subject(row.benchmark, self.verdict.words, self.verdict.tone, reason, picture, card=card, codes=codes)


def _is_alert(finding: Finding) -> bool:
    return finding.severity == "alert"


def _counted(size: int | None, total: int) -> Cell:
    return Cell(NOT_TESTED if size is None else f"{size:,} of {total:,}")


def _clean_controls(summary: SummaryRow) -> Iterator[str]:
    if summary.idle_passes == 0:
        yield "The idle agent passes no task."
    if summary.oracle_fails == 0:
        yield "The reference solution fails no task."


def advice(answers: Sequence[TaskAnswer]) -> str:
    """What to do, the most urgent first, and whether a winner may be named. Empty if nothing stands in the way."""
    by_urgency = sorted(answers, key=lambda answer: list(Verdict).index(answer.verdict))
    by_step = grouped(by_urgency, lambda answer: answer.step)
    steps = [step.format(_names(alike)) for step, alike in by_step.items() if step]
    sentences = [f"Before you rely on the scores, {', and '.join(steps)}."] if steps else []
    if tied := [answer for answer in answers if answer.lead_is_within_noise]:
        is_gravest = all(answer.verdict.tone is not Tone.BAD for answer in answers)
        sentences.insert(0 if is_gravest else 1, f"Do not name a winner on {_names(tied)}: the lead is within noise.")
    return " ".join(sentences)


def _names(answers: Sequence[TaskAnswer]) -> str:
    return listing((answer.summary.benchmark for answer in answers), MOST_NAMED)


def unknown(answers: Sequence[TaskAnswer]) -> Iterator[str]:
    lacking = [(sentence, answer.summary.benchmark) for answer in answers for sentence in answer.lacks()]
    for sentence, alike in grouped(lacking, lambda pair: pair[0]).items():
        names = listing((name for _, name in alike), MOST_NAMED)
        yield sentence.format(f" of {names}" if len(answers) > 1 else "")
    yield from dict.fromkeys(sentence for answer in answers for sentence in answer.not_tested)
    if answers:
        yield WEAK_TESTS
