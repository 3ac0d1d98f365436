"""What did each model score?"""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence

import polars as pl

from benchvalid.audits.plan import design
from benchvalid.audits.score import outcomes
from benchvalid.audits.score.outcomes import OutcomeRow, Scoring
from benchvalid.core.check import Check
from benchvalid.core.findings import Finding, Outcome
from benchvalid.core.layout import Section
from benchvalid.core.manifest import ManifestRow
from benchvalid.core.record import Record
from benchvalid.core.replies import PairVerdictRow, ReplyOutcome, ScoredReply, ScoredReplyRow
from benchvalid.core.tables import Evidence, grouped
from benchvalid.core.text import Interval, defined, listing, stated
from benchvalid.core.works import Statement, Statements
from benchvalid.report.charts import Mark, forest
from benchvalid.report.listings import manifest_listing, saved

_MOST_LINES = 48

SCORES = Outcome(
    "scores",
    "result",
    "On {benchmark} by '{scorer}': {best}.",
    meaning="The best models on one benchmark, by one scorer.",
)


def run(scoring: Scoring, evidence: Evidence) -> Iterator[Finding]:
    evidence.put_frame(ScoredReplyRow, scores_table(scoring.replies, scoring.failed_checks))
    with_score = [row for row in evidence.rows_of(OutcomeRow) if defined(row.estimate)]
    for (benchmark, scorer), group in grouped(with_score, lambda row: (row.benchmark, row.scorer)).items():
        best_first = sorted(group, key=lambda row: row.estimate or 0, reverse=True)
        best = listing((f"{row.model} {stated(row, 1, scale=100, unit='%')}" for row in best_first), 4)
        yield SCORES.about(benchmark, best_first[0], benchmark=benchmark, scorer=scorer, best=best)


def scores_table(replies: Iterable[ScoredReply], failed_checks: Sequence[str] = ()) -> pl.DataFrame:
    """Timings are left out, since they would make no two runs equal. `failed_checks` are the experiment's."""
    return ScoredReplyRow.to_frame(_row(scored, failed_checks) for scored in replies)


def _failed_check(scored: ScoredReply, of_experiment: Sequence[str]) -> str | None:
    """An outage that counts as wrong can close a gap between cells, and the row's outcome no longer shows it."""
    failed = list(of_experiment)
    if scored.is_error_counted_wrong and scored.reply.placement.shortcut is not None:
        failed.append("failed calls count as wrong")
    return "; ".join(failed) or None


def _row(scored: ScoredReply, failed_checks: Sequence[str]) -> ScoredReplyRow:
    reply = scored.reply
    return ScoredReplyRow(
        model=reply.model,
        benchmark=reply.benchmark,
        item=reply.item,
        scorer=scored.scorer,
        answer=scored.answer,
        # Every reader of this table leaves out a row that says errored.
        outcome=ReplyOutcome.WRONG if scored.is_error_counted_wrong else scored.outcome,
        score=scored.score,
        repeat=reply.repeat,
        **vars(reply.placement),
        target=reply.target,
        confidence=reply.confidence,
        tokens=reply.tokens,
        failed_check=_failed_check(scored, failed_checks),
    )


def section(record: Record) -> Section:
    rows = record.rows_of(OutcomeRow)
    scorers = Counter(benchmark for benchmark, _ in {(row.benchmark, row.scorer) for row in rows})
    shown = sorted(rows, key=lambda row: (row.benchmark, row.model))[:_MOST_LINES]
    marks = [_mark(row, name_scorer=scorers[row.benchmark] > 1) for row in shown]
    every_outcome = saved(record, OutcomeRow, "Every outcome", flagged=lambda row: bool(row.without_answer))
    return Section(
        "What did each model score?",
        "Beside each score stands the share of replies that were unparsed, empty or truncated.",
        "A score is not yet evidence of a capability: give this result to validity, items or judge.",
        {"scores": forest(marks, "Score in percent", rules=(), domain=(0, 100), digits=1)},
        folded=[every_outcome, manifest_listing(record)],
        evidence=[OutcomeRow.table],
    )


def _mark(row: OutcomeRow, *, name_scorer: bool) -> Mark:
    label = f"{row.model}, {row.scorer}" if name_scorer else row.model
    unread = row.unparsed + row.empty + row.truncated
    note = f"{unread / row.replies:.0%} unread" if unread else ""
    return Mark(label, Interval.of(row, scale=100), note, group=row.benchmark)


def methods(record: Record) -> Statements:
    settings = record.settings
    if settings.get("scorer"):
        yield Statement(f"Saved replies were scored with {listing(settings['scorer'], len(settings['scorer']))}")
    if settings.get("judge"):
        yield Statement(f"The judge was {settings['judge']}")
    yield from design.methods(record)


CHECK = Check(
    run, [ScoredReplyRow, PairVerdictRow, ManifestRow], section, methods, figures=["scores"], after=[outcomes.CHECK]
)
