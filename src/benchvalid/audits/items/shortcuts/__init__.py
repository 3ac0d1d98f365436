"""Can the items be answered without understanding them?"""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from benchvalid.audits.items.shortcuts.attempts import FEWEST_GROUPS_TO_LEARN, multiple_choice
from benchvalid.audits.items.shortcuts.cues import (
    CUE_OF_RULE,
    CUE_TABLES,
    REPAIRS,
    CueRow,
    cue_sections,
    explain,
    place_of,
)
from benchvalid.audits.items.shortcuts.search import (
    Search,
    Shortcut,
    ShortcutSize,
    ShortcutVerdict,
    decide_size,
    search_with_subsets,
)
from benchvalid.audits.items.suite import Benchmark, Suite
from benchvalid.core import works
from benchvalid.core.check import Check
from benchvalid.core.findings import Finding, Outcome
from benchvalid.core.items import Item
from benchvalid.core.layout import Cell, Section
from benchvalid.core.record import Record
from benchvalid.core.tables import Evidence, TableRow
from benchvalid.core.text import Interval, count, listing, stated
from benchvalid.core.works import Statement, Statements
from benchvalid.report.charts import Mark, forest
from benchvalid.report.listings import PValue, Shown, saved
from benchvalid.stats.arrays import mean_of_defined

_MOST_SHORTCUTS = 32


class ShortcutRow(TableRow, table="shortcuts"):
    """How well one blind rule scores on one benchmark, or on one of its subsets."""

    benchmark: str
    """The benchmark."""
    shortcut: Shortcut
    """The kind of rule."""
    rule: str
    """The rule, in words."""
    items: int
    """How many items it applies to."""
    estimate: float
    """The share of those items that it gets right, from 0 to 1. Each item family counts once."""
    low: float | None
    """The low end of that share's 95% interval."""
    high: float | None
    """The high end of that share's 95% interval."""
    chance: float
    """The share that guessing would get right."""
    p: float | None
    """The one-sided p-value for beating chance, corrected for picking the best rule of its kind."""
    p_holm: float | None
    """That p-value after Holm's correction over the benchmark's shortcuts.

    Where subsets are tested, all their tests are corrected together, and every p-value is then doubled.
    """
    verdict: ShortcutVerdict
    """It works if `p_holm` is below 0.05 and `low` is above chance.

    Otherwise it is not found if `high` is less than 0.1 above chance.
    """
    score_where_right: float | None
    """The models' mean score on the items where the rule beats chance."""
    score_where_wrong: float | None
    """The models' mean score on the other items."""
    subset: str | None = None
    """The subset of the benchmark that this is about. Null for the whole benchmark."""

    @property
    def place(self) -> str:
        return place_of(self.benchmark, self.subset)

    @property
    def works(self) -> bool:
        return self.verdict is ShortcutVerdict.WORKS

    @property
    def gain(self) -> float:
        return self.estimate - self.chance

    @property
    def percent(self) -> str:
        return stated(self, 0, scale=100, unit="%")

    def size(self, share_of_items: float = 1) -> ShortcutSize:
        """On its own items, or on a whole of which they are that share."""
        if self.low is None or self.high is None:
            return ShortcutSize.UNSURE
        return decide_size(share_of_items * (self.low - self.chance), share_of_items * (self.high - self.chance))


_SCORES = "On {row.place}, {row.rule} scores {row.percent} where chance is {row.chance:.0%}. That is {size}."
_MEANING = "A rule that answers without understanding the question beats chance."
NAMED_RULE_WORKS = Outcome(
    "shortcut",
    "alert",
    _SCORES,
    "{repair} `benchvalid run` can test whether models use this shortcut.",
    meaning=_MEANING,
)
READER_WORKS = Outcome(
    "shortcut",
    "alert",
    _SCORES,
    "The page, and tables/cues.csv, say what gives the keys away and how to repair it.",
    meaning=_MEANING,
)
READER_NOT_RUN = Outcome(
    "blind-reader-not-run",
    "info",
    f"The blind reader was not run on {{benchmarks}}. It needs {FEWEST_GROUPS_TO_LEARN} multiple-choice items that "
    "are neither near duplicates nor of one item family.",
)
NO_TEXT = Outcome(
    "not-run", "info", "No shortcut tests for {benchmarks}: they need the item text.", "Give it with --text."
)


def decide_stands_out(lowest_gain: float, highest_gain_on_all: float, *, works_on_all: bool) -> bool:
    """Whether a shortcut that works in a subset tells more than the same rule does on the whole benchmark."""
    return not works_on_all or lowest_gain > highest_gain_on_all


def run(suite: Suite, evidence: Evidence) -> Iterator[Finding]:
    rows = []
    reported: list[ShortcutRow] = []
    to_explain = []
    too_few = []
    for benchmark in suite.quizzes.benchmarks:
        if not benchmark.text:
            continue
        items = _with_families(benchmark)
        whole, *parts = search_with_subsets(items, benchmark.subsets, order_is_published=benchmark.order_is_published)
        on_all = list(_rows(benchmark, whole))
        rows += on_all
        reported += [row for row in on_all if row.works]
        to_explain.append((benchmark, whole))
        for part in parts:
            in_subset = list(_rows(benchmark, part))
            rows += in_subset
            telling = [row for row in in_subset if row.works and _stands_out(row, on_all)]
            if telling:
                reported.append(max(telling, key=lambda row: row.gain))
                to_explain.append((benchmark, part))
        if whole.reader is None and multiple_choice(items):
            too_few.append(benchmark.name)

    evidence.put(ShortcutRow, rows)
    yield from map(_finding, sorted(reported, key=lambda row: (row.subset is not None, -row.gain)))
    yield from explain(to_explain, evidence)
    if too_few:
        yield READER_NOT_RUN.about(too_few, benchmarks=listing(too_few))
    if without_text := [benchmark.name for benchmark in suite.quizzes.benchmarks if not benchmark.text]:
        yield NO_TEXT.about(without_text, benchmarks=listing(without_text))


def _stands_out(row: ShortcutRow, on_all: Sequence[ShortcutRow]) -> bool:
    """A shortcut of the whole benchmark shows in most of its subsets, and is worth one finding."""
    same = next((each for each in on_all if each.shortcut is row.shortcut), None)
    if same is None or same.high is None or row.low is None:
        return True
    return decide_stands_out(row.low - row.chance, same.high - same.chance, works_on_all=same.works)


def _with_families(benchmark: Benchmark) -> list[Item]:
    """The items, with the families in their text if every item has one there, or else those in the scores."""
    items = list(benchmark.text.values())
    if all(item.item_family for item in items):
        return items
    families = benchmark.matrix.families
    if len(set(families.tolist())) == len(families):
        # Families of one say nothing, and their names would change the reader's folds.
        return [replace(item, item_family=None) for item in items]
    return [replace(item, item_family=str(families[benchmark.positions[item.id]])) for item in items]


def _rows(benchmark: Benchmark, search: Search) -> Iterator[ShortcutRow]:
    for shortcut, score in search.scores.items():
        attempt, outcome = score.attempt, score.outcome
        item_means = mean_of_defined(benchmark.means[:, [benchmark.positions[item.id] for item in attempt.items]])
        yield ShortcutRow(
            benchmark=benchmark.name,
            subset=search.subset,
            shortcut=shortcut,
            rule=attempt.description,
            items=len(attempt.items),
            **outcome.share.fields(),
            chance=outcome.chance,
            p=outcome.p,
            p_holm=score.p_holm,
            verdict=score.verdict,
            score_where_right=float(mean_of_defined(item_means[attempt.favours_key])),
            score_where_wrong=float(mean_of_defined(item_means[~attempt.favours_key])),
        )


def _finding(row: ShortcutRow) -> Finding:
    outcome, repair = READER_WORKS, None
    if row.shortcut in CUE_OF_RULE:
        outcome, repair = NAMED_RULE_WORKS, REPAIRS[CUE_OF_RULE[row.shortcut]]
    return outcome.about(row.benchmark, row, row=row, size=row.size(), repair=repair)


def sections(record: Record) -> Iterator[Section]:
    rows = record.rows_of(ShortcutRow)
    marks = [_mark(row) for row in _to_draw(rows)]
    reading = (
        "How far a blind rule, such as always choosing the longest option, scores above chance. "
        "The blind reader sees only the options, and learns what a key looks like from the benchmark's other items. "
        "The verdicts allow for the many rules tried, so one whose interval only just clears chance may not count."
    )
    subsets = {(row.benchmark, row.subset) for row in rows if row.subset is not None}
    if subsets:
        reading += f" The rules were also tried in {count(len(subsets), 'subset')}, and are drawn where they work."
    yield Section(
        "Can the items be answered without understanding them?",
        reading,
        "This shows that a shortcut is there, not that any model takes it. `benchvalid run` tests that.",
        {"shortcuts": forest(marks, "Points above chance", digits=0)},
        folded=[saved(record, ShortcutRow, "Each rule's score and test", _columns, flagged=lambda row: row.works)],
        evidence=[ShortcutRow.table],
    )
    yield from cue_sections(record)


def _mark(row: ShortcutRow) -> Mark:
    above_chance = Interval(*(None if share is None else 100 * (share - row.chance) for share in Interval.of(row)))
    heading = row.benchmark if row.subset is None else f"{row.subset} in {row.benchmark}"
    return Mark(row.shortcut, above_chance, row.verdict, row.verdict.tone, heading)


def _to_draw(rows: list[ShortcutRow]) -> list[ShortcutRow]:
    """Those that work have the first claim on the figure's lines, and of those the whole benchmarks'."""
    rows = [row for row in rows if row.subset is None or row.works]
    chosen = sorted(rows, key=lambda row: (not row.works, row.subset is not None))[:_MOST_SHORTCUTS]
    return [row for row in rows if row in chosen]


def _columns(row: ShortcutRow) -> dict[str, Shown]:
    return {
        "Benchmark": row.benchmark,
        "Subset": row.subset,
        "Rule": Cell(row.rule, row.shortcut),
        "Verdict": row.verdict,
        "Items": row.items,
        "Its score": Cell(row.percent, numeric=True),
        "Chance": Cell(f"{row.chance:.0%}", numeric=True),
        "Corrected p-value": PValue(row.p_holm),
        "Models' score where it helps": row.score_where_right,
        "Models' score elsewhere": row.score_where_wrong,
    }


def methods(record: Record) -> Statements:
    rows = record.rows_of(ShortcutRow)
    if all(row.p_holm is None for row in rows):
        return
    yield Statement("Rules that answer blindly were tested against chance, under Holm's correction", works.HOLM)
    if any(row.subset is not None for row in rows):
        yield Statement(
            "They were also tested within each subset, where exact tests had to agree. Half of the 5% error rate "
            "went to each whole benchmark, and half to all its subsets together"
        )
    if record.schema == 1:
        yield Statement("Their intervals come from a jackknife of item families")
    else:
        yield Statement("Their intervals are Korn-Graubard bounds", works.KORN_GRAUBARD)
    if record.ran(CueRow):
        yield Statement(
            "A reader that saw only the options was fitted by ridge conditional logistic regression, and scored in "
            "five folds",
            works.MCFADDEN,
        )


CHECK = Check(run, [ShortcutRow, *CUE_TABLES], sections, methods, figures=["shortcuts"])
