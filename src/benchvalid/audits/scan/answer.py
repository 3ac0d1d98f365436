"""The answer of a scan: how each benchmark's runs stand, and what to do next."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from benchvalid.audits.scan.figures import HEADLINE_DIFFERS, MetricRow
from benchvalid.audits.scan.health import Health, RunRow
from benchvalid.audits.scan.next_steps import AuditRow
from benchvalid.core.layout import Answer, Cell, Subject
from benchvalid.core.logs import CheckReason, FigureCheck
from benchvalid.core.manifest import DifferenceRow
from benchvalid.core.record import Record
from benchvalid.core.runs import FileRow, FileStatus
from benchvalid.core.text import count, listing
from benchvalid.core.vocabulary import NOT_TESTED, Decision

_TONES = ("bad", "good", "open")
_MOST_NAMES = 3


@dataclass
class _Benchmark:
    runs: list[RunRow] = field(default_factory=list)
    scores: list[MetricRow] = field(default_factory=list)
    unlike_settings: list[str] = field(default_factory=list)

    def with_health(self, health: Health) -> list[RunRow]:
        return [row for row in self.runs if row.health is health]


def answer(record: Record) -> Answer:
    runs = record.rows_of(RunRow)
    metrics = record.rows_of(MetricRow)
    scores = [row for row in metrics if row.main]
    group_of = {(row.model, row.benchmark): row.part_of for row in metrics if row.part_of}
    benchmarks: dict[str, _Benchmark] = defaultdict(_Benchmark)
    for run in runs:
        benchmarks[group_of.get((run.model, run.benchmark), run.benchmark)].runs.append(run)
    for score in scores:
        benchmarks[score.part_of or score.benchmark].scores.append(score)
    for difference in record.rows_of(DifferenceRow):
        benchmarks[difference.benchmark].unlike_settings.append(difference.setting)

    by_flags = sorted(benchmarks, key=lambda name: -len(benchmarks[name].with_health(Health.UNHEALTHY)))
    subjects = [_subject(name, benchmarks[name]) for name in by_flags]
    subjects.sort(key=lambda subject: _TONES.index(subject.tone))
    return Answer(_advice(record, runs, scores), "benchmark", subjects, unknown=_unknown(record, runs, scores))


def _advice(record: Record, runs: Sequence[RunRow], scores: Sequence[MetricRow]) -> str:
    flagged = sum(row.health is Health.UNHEALTHY for row in runs)
    differing = sum(row.is_contradicted for row in scores)
    unlike = {row.benchmark for row in record.rows_of(DifferenceRow)}
    problems = []
    if flagged:
        problems.append(count(flagged, "flagged run"))
    if differing:
        problems.append(f"{count(differing, 'score')} that the items contradict")
    if unlike:
        problems.append(f"the settings that differ on {count(len(unlike), 'benchmark')}")
    if problems:
        return f"Before you use these scores, look into {listing(problems)}."

    found = "There is no run with samples to test"
    if any(row.health is Health.HEALTHY for row in runs):
        found = "No run that could be tested is flagged"
    audits = [row.audit.value for row in record.rows_of(AuditRow) if row.supported]
    if audits:
        return f"{found}; go on to {listing(audits)}."
    return f"{found}, and these files support no audit yet: the report says what each needs."


def _unknown(record: Record, runs: Sequence[RunRow], scores: Sequence[MetricRow]) -> list[str]:
    sentences = []
    without_samples = sum(row.health is Health.UNCHECKED for row in runs)
    if without_samples:
        sentences.append(f"Not tested, for lack of samples: {without_samples:,} of {count(len(runs), 'run')}.")
    # Where the harness reports no figure, the score comes from the items, and nothing is left to test.
    as_reported = sum(row.check is FigureCheck.UNCHECKED and row.reason is not CheckReason.NO_FIGURE for row in scores)
    if as_reported:
        sentences.append(f"Not tested against items: {as_reported:,} of {count(len(scores), 'main score')}.")
    damaged = [row.file for row in record.rows_of(FileRow) if row.status is FileStatus.DAMAGED]
    if damaged:
        sentences.append(f"Could not be read: {listing(damaged, _MOST_NAMES)}.")
    return sentences


def _subject(name: str, benchmark: _Benchmark) -> Subject:
    card = [
        ("Runs", Cell(_tally([row.health for row in benchmark.runs if row.health]) or "no logs")),
        ("Scores against their items", Cell(_tally([row.check for row in benchmark.scores]) or "no scores")),
    ]
    if benchmark.unlike_settings:
        card.append(("Settings that differ", Cell(listing(dict.fromkeys(benchmark.unlike_settings)))))
    models = dict.fromkeys([*(row.model for row in benchmark.runs), *(row.model for row in benchmark.scores)])
    return replace(_standing(name, benchmark), card=card, keywords=list(models))


def _standing(name: str, benchmark: _Benchmark) -> Subject:
    """The most pressing of a benchmark's stored decisions. A run's flag is the code of its alert."""
    runs = count(len(benchmark.runs), "run")
    flagged = benchmark.with_health(Health.UNHEALTHY)
    if flagged:
        flags = list(dict.fromkeys(flag for row in flagged for flag in row.flags))
        return Subject(name, "has flagged runs", "bad", f"{len(flagged):,} of {runs}: {listing(flags)}.", codes=flags)
    models = [row.model for row in benchmark.scores if row.is_contradicted]
    if models:
        reason = f"The items give another figure for {listing(models, _MOST_NAMES)}."
        return Subject(name, "differs from its items", "bad", reason, codes=[HEADLINE_DIFFERS.code])
    if benchmark.unlike_settings:
        settings = listing(dict.fromkeys(benchmark.unlike_settings), _MOST_NAMES)
        return Subject(name, "not tested alike", "bad", f"The candidates differ in {settings}.")
    healthy = benchmark.with_health(Health.HEALTHY)
    if not healthy:
        return Subject(name, NOT_TESTED, "open", "There is no log with samples.")
    without_run = {row.model for row in benchmark.scores} - {row.model for row in healthy}
    if without_run or benchmark.with_health(Health.UNCHECKED):
        reason = f"No flag in {count(len(healthy), 'run')}. The others have no samples."
        return Subject(name, f"some runs {NOT_TESTED}", "open", reason)
    return Subject(name, "healthy", "good", f"No flag in {runs}.")


def _tally(decisions: Sequence[Decision]) -> str:
    return ", ".join(f"{decision.words}: {size:,}" for decision, size in Counter(decisions).most_common())
