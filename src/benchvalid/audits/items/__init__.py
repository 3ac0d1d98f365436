"""Which items are broken, mis-keyed or answerable by a shortcut?

Every check works from a `Suite`. One that flags items, or fills a column of `items` or `summary`, stands before
`flagged`, which stores those two tables.
"""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import polars as pl

from benchvalid.audits import labels, ranks
from benchvalid.audits.items import (
    adjusted,
    controls,
    copies,
    corrections,
    discrimination,
    equal_scaffold,
    errors,
    flagged,
    keys,
    lead_size,
    leader,
    models,
    moves,
    options,
    review,
    scaffolds,
    short_runs,
    shortcuts,
    task_review,
    texts,
    trials,
    unanswerable,
)
from benchvalid.audits.items.about import ABOUT
from benchvalid.audits.items.answer import answer
from benchvalid.audits.items.flags import SummaryRow, nouns_of
from benchvalid.audits.items.matching import TEXT_UNSCORED, scored_benchmarks, spelled_as_scored, unscored_benchmarks
from benchvalid.audits.items.suite import Benchmark, Suite, also_about
from benchvalid.audits.items.troubles import broken_items
from benchvalid.core.check import Audit, Check
from benchvalid.core.findings import Finding
from benchvalid.core.layout import Page
from benchvalid.core.manifest import ManifestRow
from benchvalid.core.options.commands import ItemsOptions
from benchvalid.core.record import Record
from benchvalid.core.scores import Grid, ItemMatrix, Scores
from benchvalid.core.tables import Evidence
from benchvalid.core.text import count, listing
from benchvalid.core.vocabulary import OF_AGENTS, OF_QUIZZES
from benchvalid.core.works import Statement, Statements
from benchvalid.errors import InputError
from benchvalid.readers.flagged_trials import Flags
from benchvalid.readers.item_text import ItemFile
from benchvalid.readers.labels.labelling import FAMILIES_GUESSED, LABELS_GUESSED, LABELS_UNKNOWN
from benchvalid.readers.scores.of_agents import READ_AS_A_QUIZ


def _size(record: Record) -> tuple[str, str]:
    summaries = record.rows_of(SummaryRow)
    return count(sum(row.items for row in summaries), nouns_of(record).item), count(len(summaries), "benchmark")


def _head(record: Record) -> Page:
    summaries = record.rows_of(SummaryRow)
    with_flags = f"{sum(broken_items(record, row) for row in summaries):,} flagged as broken"
    if nouns_of(record) is OF_QUIZZES:
        return Page("Which items are broken, mis-keyed or answerable by a shortcut?", [*_size(record), with_flags])
    agents = count(len({row.model for row in record.rows_of(ranks.RankRow)}), "agent")
    trials = count(sum(row.trials or 0 for row in summaries), "trial")
    return Page("Which tasks are broken, and which agent leads?", [*_size(record), agents, trials])


def _opening(record: Record) -> Statements:
    yield Statement(f"We audited {' of '.join(_size(record))}")


def _leaderboards(suite: Suite) -> ranks.Leaderboards:
    matrices = {benchmark.name: benchmark.matrix for benchmark in suite.scored}
    scales = {benchmark.name: benchmark.scale for benchmark in suite.scored}
    nouns = OF_QUIZZES if suite.quizzes.benchmarks else OF_AGENTS
    return ranks.Leaderboards(matrices, scales, suite.options.seed, nouns)


_CHECKS: tuple[Check[Suite], ...] = (
    Check(tables=[ManifestRow], methods=_opening),
    controls.CHECK,
    unanswerable.CHECK,
    options.CHECK,
    copies.CHECK,
    keys.CHECK,
    flagged.CHECK,
    corrections.CHECK,
    review.CHECK,
    task_review.CHECK,
    errors.CHECK,
    texts.CHECK,
    copies.PAIRS,
    scaffolds.CHECK,
    equal_scaffold.CHECK,
    adjusted.CHECK,
    trials.CHECK,
    discrimination.CHECK,
    moves.CHECK,
    shortcuts.CHECK,
    models.CHECK,
    replace(ranks.CHECK.given(_leaderboards), section=lambda record: ranks.rank_section(record, nouns_of(record))),
    leader.CHECK,
    lead_size.CHECK,
    short_runs.CHECK,
    labels.CHECK.given(lambda suite: suite.grid),
)
AUDIT: Audit[Suite] = Audit(_CHECKS, _head, answer, upgrade=ranks.with_standings, about=ABOUT)


def audit_items(
    grid: Grid | None,
    settings: ItemsOptions,
    files: Sequence[ItemFile] = (),
    given_keys: pl.DataFrame | None = None,
    unscored: Sequence[ItemFile] = (),
    unreduced: Mapping[str, ItemMatrix] | None = None,
    flags: Flags | None = None,
) -> Evidence:
    """`files` hold the text of the grid's items, and `unscored` benchmarks that no model has taken.

    `unreduced` holds, by benchmark, the repeats that a harness made into one score by another rule than the mean.
    """
    scored: list[Benchmark] = []
    cautions: list[Finding] = []
    candidates, agents = (grid.scores.models, grid.scores.agents) if grid else ((), {})
    roles = controls.given_roles(candidates, agents, settings)
    if grid is not None:
        _refuse_totals(grid.scores)
        files = spelled_as_scored(files, grid.scores)
        scored, cautions = scored_benchmarks(grid, files, unreduced or {})
        scored = [controls.with_controls_apart(benchmark, roles, agents) for benchmark in scored]
        scored = [short_runs.with_short_runs_apart(benchmark) for benchmark in scored]
        cautions += _about_the_input(grid.scores.findings, scored)
        corrected = corrections.match_keys(given_keys, grid.scores.items)
        for benchmark in scored:
            corrections.take_corrections(benchmark, corrected.get(benchmark.name, ()))

    benchmarks = [*scored, *unscored_benchmarks(unscored, [benchmark.name for benchmark in scored])]
    keys_are_blank = given_keys is not None and given_keys.is_empty()
    evidence = AUDIT.run(Suite(benchmarks, settings, grid, keys_are_blank, flags))
    evidence.findings += cautions
    for file in files:
        evidence.findings += _about_its_benchmarks(file, file.findings, scored)
    for file in unscored:
        findings = [finding for finding in file.findings if finding not in file.defects]
        if grid is not None:
            findings.append(TEXT_UNSCORED.about(file.source.name))
        evidence.findings += _about_its_benchmarks(file, findings, benchmarks[len(scored) :])
    return evidence


def _about_its_benchmarks(file: ItemFile, findings: Sequence[Finding], among: Sequence[Benchmark]) -> list[Finding]:
    """What was found about a file belongs on the cards of the benchmarks that have their text from it."""
    questions = {item.question for item in file.items}
    names = [
        each.name for each in among if each.text and all(item.question in questions for item in each.text.values())
    ]
    return [also_about(names, finding) for finding in findings]


def _about_the_input(findings: Sequence[Finding], scored: Sequence[Benchmark]) -> list[Finding]:
    """Guessed concepts and families move no verdict on agents, so there they are notes. A direction would."""
    if not any(benchmark.is_of_agents or benchmark.has_keys for benchmark in scored):
        # Only in this audit does it matter whether the results are agents'.
        return [replace(each, severity="warning") if READ_AS_A_QUIZ.gave(each) else each for each in findings]
    if not all(benchmark.is_of_agents and benchmark.scale.higher_is_better for benchmark in scored):
        return list(findings)
    guesses = (LABELS_GUESSED, LABELS_UNKNOWN, FAMILIES_GUESSED)
    findings = [finding for finding in findings if not READ_AS_A_QUIZ.gave(finding)]
    return [
        replace(finding, severity="info") if any(guess.gave(finding) for guess in guesses) else finding
        for finding in findings
    ]


def _refuse_totals(scores: Scores) -> None:
    if not scores.items:
        inputs = listing(source.name for source in scores.sources) or "The logs"
        raise InputError(
            f"{inputs}: there are totals but no item rows. Give a benchmark's own file, "
            "a table with an 'item' column, a folder of item matrices, or harness logs with samples."
        )
