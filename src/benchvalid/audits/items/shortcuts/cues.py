"""What gives the keys away where a shortcut works, and how do the models score without it?"""

from collections.abc import Iterator, Sequence
from itertools import compress
from typing import Annotated, NamedTuple

import numpy as np

from benchvalid.audits.items.shortcuts import marks
from benchvalid.audits.items.shortcuts.attempts import Attempt, Kinship, by_merit
from benchvalid.audits.items.shortcuts.reader import BlindReader, Cue
from benchvalid.audits.items.shortcuts.search import Search, Shortcut, ShortcutScore, ShortcutVerdict, corrected
from benchvalid.audits.items.suite import Benchmark
from benchvalid.core.findings import Finding, Outcome
from benchvalid.core.items import Item
from benchvalid.core.layout import Cell, Fragment, Section, Table
from benchvalid.core.record import Record
from benchvalid.core.tables import Evidence, Header, TableRow, grouped
from benchvalid.core.text import count, listing, stated
from benchvalid.report.listings import Shown, listed, saved
from benchvalid.stats.arrays import Bools, Floats, Ints, ratio
from benchvalid.stats.resample import Resamples

_MOST_BENCHMARKS = 4

CUE_SIGNIFICANCE = 0.05
SMALLEST_CUE = 0.01
"""A cue that adds less than this to a guess is not worth a repair."""
_HIGHEST_AND_LOWEST = {
    Cue.LENGTH: ("the key is the longest option", "the key is the shortest option"),
    Cue.ODD_LENGTH: ("the key is the option of the most unusual length", "the key is an option of middling length"),
    Cue.LIKENESS: ("the key is the option most like the others", "the key is the option least like the others"),
    Cue.STRAY_SPACES: ("the key has stray spaces", "wrong options have stray spaces"),
    Cue.PUNCTUATION: ("the key has the most punctuation", "the key has the least punctuation"),
    Cue.NUMERIC_MIDDLE: ("the key is one of the middle numbers", "the key is the smallest or the largest number"),
    Cue.CATCH_ALL: ("'all of the above' is the key", "'all of the above' is a wrong option"),
    Cue.HEDGES: ("the key hedges, as with 'may' or 'some'", "wrong options hedge, as with 'may' or 'some'"),
    Cue.ABSOLUTES: ("the key has a word such as 'always'", "wrong options have words such as 'always' or 'only'"),
    Cue.NEGATION: ("the key has a negation, such as 'not'", "wrong options have negations, such as 'not'"),
    Cue.RECURRENCE: (
        "the key is the option that recurs most across items",
        "the key is the rarest option across items",
    ),
}
"""What it means when the key has the most of a measure, and when it has the least."""
_MIXTURE = "several weak signs in the options add up"
REPAIRS = {
    Cue.LENGTH: "Rewrite the wrong options so that the key is as often long as short among them.",
    Cue.ODD_LENGTH: "Give all the options of an item about the same length.",
    Cue.LIKENESS: "Do not make every wrong option by changing the key. Make some by changing other wrong options.",
    Cue.STRAY_SPACES: "Trim every option, and replace double spaces with single ones.",
    Cue.PUNCTUATION: "Punctuate keys and wrong options alike.",
    Cue.NUMERIC_MIDDLE: "Choose the wrong numbers so that the key takes each rank equally often.",
    Cue.CATCH_ALL: "Remove 'all of the above', or make it the key as often as any other option.",
    Cue.HEDGES: "Hedge keys and wrong options equally often.",
    Cue.ABSOLUTES: "Use absolute words equally often in keys and in wrong options.",
    Cue.NEGATION: "Use negations equally often in keys and in wrong options.",
    Cue.RECURRENCE: "Make each recurring option the key as often as a guess would pick it.",
    Cue.WORDS: "Rewrite or add items so that these words are as common in wrong options as in keys.",
    Cue.MIXTURE: "Write the wrong options in the same way as the keys, then run this check again.",
    Cue.KEY_POSITION: "Shuffle the options of each item.",
    Cue.WORD_OVERLAP: "Reuse the question's words as much in the wrong options as in the key.",
    Cue.CLASS_BALANCE: "Add or drop items until every answer is equally common.",
}
_REPAIRS_OF_LOWEST = {
    Cue.LIKENESS: "Word the key like the wrong options, or add items in which the odd one out is a wrong option.",
}
"""Where it is the option with the least of a measure that is the key, and the usual repair would not help."""
_EXAMPLES = 3
CUE_OF_RULE = {
    Shortcut.KEY_POSITION: Cue.KEY_POSITION,
    Shortcut.LONGEST_OPTION: Cue.LENGTH,
    Shortcut.SHORTEST_OPTION: Cue.LENGTH,
    Shortcut.WORD_OVERLAP: Cue.WORD_OVERLAP,
    Shortcut.CLASS_BALANCE: Cue.CLASS_BALANCE,
}


class CueRow(TableRow, table="cues"):
    """One cue that gives keys away, where a shortcut works. The main cue of a benchmark or subset comes first."""

    benchmark: str
    """The benchmark."""
    cue: Cue
    """The kind of cue. `mixture` is the whole blind reader, where no single cue explains it."""
    description: str
    """How it gives the key away, in words."""
    repair: str
    """How to remove it."""
    items: int
    """How many items it was tried on."""
    estimate: float
    """The score from following this cue alone, from 0 to 1. Ties share the credit, and each item family counts once."""
    low: float | None
    """The low end of that score's 95% interval."""
    high: float | None
    """The high end of that score's 95% interval."""
    chance: float
    """The score from guessing."""
    p_holm: float
    """The one-sided p-value for beating chance, after Holm's correction over the cues or shortcuts tried with it."""
    decides: float
    """The share of the items in which it points to the key and to no other option, from 0 to 1."""
    favours: float
    """The share in which it does better than a guess: those it decides, and those where it only narrows the choice."""
    subset: str | None = None
    """The subset of the benchmark that this is about. Null for the whole benchmark."""

    @property
    def place(self) -> str:
        return place_of(self.benchmark, self.subset)


class CueExampleRow(TableRow, table="cue_examples"):
    """One item that shows a cue. Each cue has up to three."""

    benchmark: Annotated[str, Header("Benchmark")]
    """The benchmark."""
    cue: Annotated[Cue, Header("Cue")]
    """The cue."""
    item: Annotated[str, Header("Item")]
    """The item's id."""
    question: Annotated[str, Header("Question")]
    """Its question."""
    key: Annotated[str, Header("Key")]
    """The text of its right answer."""
    other_options: Annotated[str, Header("Wrong options")]
    """Its wrong options, each in quotation marks so that stray spaces show."""
    subset: Annotated[str | None, Header("Subset")] = None
    """The subset of the benchmark that this is about. Null for the whole benchmark."""
    marked: str | None = None
    """As JSON, its question and options in pieces. Every second piece gives the key away."""


class CueFreeRow(TableRow, table="cue_free"):
    """One item on which its benchmark's main cue does no better than a guess. Other cues may remain."""

    benchmark: str
    """The benchmark."""
    cue: Cue
    """The benchmark's main cue."""
    item: str
    """The item's id."""
    subset: str | None = None
    """The subset of the benchmark that this is about. Null for the whole benchmark."""


class CueScoreRow(TableRow, table="cue_scores"):
    """One model's mean score on the items without a benchmark's main cue, and on the rest."""

    benchmark: Annotated[str, Header("Benchmark")]
    """The benchmark."""
    cue: Cue
    """The benchmark's main cue."""
    model: Annotated[str, Header("Model")]
    """The model."""
    items_without: Annotated[int, Header("Items without")]
    """How many of the items in `cue_free` it has a score on."""
    score_without: Annotated[float | None, Header("Without the cue")]
    """Its mean score on those, in the benchmark's own unit."""
    items_with: Annotated[int, Header("Items with")]
    """How many of the items with the cue it has a score on."""
    score_with: Annotated[float | None, Header("With it")]
    """Its mean score on those."""
    estimate: Annotated[float | None, Header("Gap")]
    """`score_with` minus `score_without`. The items with the cue may also be easier in other ways."""
    low: float | None
    """The low end of that gap's 95% interval, with item families and near duplicates as clusters."""
    high: float | None
    """The high end of that gap's 95% interval."""
    subset: Annotated[str | None, Header("Subset")] = None
    """The subset of the benchmark that this is about. Null for the whole benchmark."""


CUE_TABLES = (CueRow, CueExampleRow, CueFreeRow, CueScoreRow)

MAIN_CUE = Outcome(
    "cue",
    "alert",
    "On {place}, the main cue is that {cue.description}. Alone it scores {cue.estimate:.0%} where chance is "
    "{cue.chance:.0%}, and it decides {cue.decides:.0%} of the items. For examples, see items {examples}. "
    "This shows that a shortcut exists, not that any model takes it.",
    "{cue.repair}{without}",
    meaning="The cue that most gives the keys away, with examples and its repair.",
)


def place_of(benchmark: str, subset: str | None) -> str:
    return benchmark if subset is None else f"the subset {subset} of {benchmark}"


def decide_gives_key_away(p_holm: float, gain: float, lowest_gain: float) -> bool:
    """`gain` is the cue's score minus chance, and `lowest_gain` the low end of its interval minus chance."""
    return p_holm < CUE_SIGNIFICANCE and gain >= SMALLEST_CUE and lowest_gain > 0


def _words_cue(of_keys: Sequence[str], of_others: Sequence[str]) -> str:
    parts = []
    for words, marked in ((of_keys, "the key"), (of_others, "wrong options")):
        if words:
            parts.append(f"words such as {listing(map(_quoted, words))} mark {marked}")
    return ", while ".join(parts)


def _quoted(text: str) -> str:
    return f"“{text}”"


class _FoundCue(NamedTuple):
    cue: Cue
    description: str
    score: ShortcutScore
    repair: str | None = None
    """If not the cue's usual one."""


def _cues_of(search: Search) -> list[_FoundCue]:
    """The strongest first, but position last, since shuffling removes it and leaves the others.

    None is sought unless a shortcut works, so cues raise no false alarms of their own.
    """
    working = {name: score for name, score in search.scores.items() if score.verdict is ShortcutVerdict.WORKS}
    found = {}
    for shortcut, cue in CUE_OF_RULE.items():
        if shortcut in working:
            found[cue] = _FoundCue(cue, f"{working[shortcut].attempt.description} finds the key", working[shortcut])
    if search.reader is not None and Shortcut.BLIND_READER in working:
        single = _single_cues(search.reader, search.kinship)
        if not single and found.keys().isdisjoint({Cue.LENGTH, Cue.CLASS_BALANCE}):
            single = [_FoundCue(Cue.MIXTURE, _MIXTURE, working[Shortcut.BLIND_READER])]
        found |= {each.cue: each for each in single}
    # By the low end of the interval, so that a learned cue does not pass a plain one by luck.
    by_gain = sorted(found.values(), key=lambda each: -round(each.score.outcome.lowest_gain, 9))
    return sorted(by_gain, key=lambda each: each.cue is Cue.KEY_POSITION)


def _single_cues(reader: BlindReader, kinship: Kinship) -> list[_FoundCue]:
    """Of each cue that gives keys away, the better direction."""
    tried: list[tuple[Cue, Attempt, str | None]] = []
    for cue, values in reader.measures.items():
        highest, lowest = _HIGHEST_AND_LOWEST[cue]
        tried.append((cue, by_merit(highest, reader.items, values), None))
        tried.append((cue, by_merit(lowest, reader.items, -values), _REPAIRS_OF_LOWEST.get(cue)))
    tried.append((Cue.WORDS, reader.read_words(), None))
    scores = corrected([attempt for _, attempt, _ in tried], kinship)
    found: dict[Cue, _FoundCue] = {}
    for (cue, attempt, repair), score in zip(tried, scores, strict=True):
        if not decide_gives_key_away(score.p_holm, score.outcome.gain, score.outcome.lowest_gain):
            continue
        if cue in found and found[cue].score.outcome.gain >= score.outcome.gain:
            continue
        description = _words_cue(*reader.telling_words) if cue is Cue.WORDS else attempt.description
        found[cue] = _FoundCue(cue, description, score, repair)
    return list(found.values())


def _examples_of(found: _FoundCue, search: Search) -> list[Item]:
    """The items where the cue gains most over a guess, unrelated to each other."""
    attempt = found.score.attempt
    groups = search.kinship.groups(attempt.items)
    gains = attempt.credit - attempt.chance
    order = np.argsort(-gains, kind="stable")[: attempt.favours_key.sum()]
    if found.cue is Cue.WORDS and search.reader:
        plainness = np.array([marks.plainness(attempt.items[place], search.reader.telling_words) for place in order])
        order = order[np.argsort(-plainness, kind="stable")]
    firsts = np.sort(np.unique(groups[order], return_index=True)[1])
    return [attempt.items[position] for position in order[firsts[:_EXAMPLES]]]


def explain(searches: Sequence[tuple[Benchmark, Search]], evidence: Evidence) -> Iterator[Finding]:
    """Stores the cues of these benchmarks and subsets, and gives a finding for the main cue of each."""
    cues: list[CueRow] = []
    examples: list[CueExampleRow] = []
    free: list[CueFreeRow] = []
    scores: list[CueScoreRow] = []
    for benchmark, search in searches:
        found = _cues_of(search)
        if not found:
            continue
        rows = [_cue_row(benchmark.name, search.subset, each) for each in found]
        shown = [_examples_of(each, search) for each in found]
        cues += rows
        for row, items in zip(rows, shown, strict=True):
            examples += [_example_row(row, item, search) for item in items]

        main, attempt = rows[0], found[0].score.attempt
        with_cue = {item.id for item in compress(attempt.items, attempt.favours_key)}
        without = [item.id for item in search.items if item.id not in with_cue]
        free += [CueFreeRow(benchmark=main.benchmark, subset=main.subset, cue=main.cue, item=item) for item in without]
        scores += _score_rows(benchmark, main.cue, with_cue, search)
        pointer = f" The table cue_free lists the {count(len(without), 'item')} without this cue." if without else ""
        ids = listing(item.id for item in shown[0])
        yield MAIN_CUE.about(main.benchmark, main, place=main.place, cue=main, examples=ids, without=pointer)
    evidence.put(CueRow, cues)
    evidence.put(CueExampleRow, examples)
    evidence.put(CueFreeRow, free)
    evidence.put(CueScoreRow, scores)


def _cue_row(benchmark: str, subset: str | None, found: _FoundCue) -> CueRow:
    attempt, outcome = found.score.attempt, found.score.outcome
    return CueRow(
        benchmark=benchmark,
        subset=subset,
        cue=found.cue,
        description=found.description,
        repair=found.repair or REPAIRS[found.cue],
        items=len(attempt.items),
        **outcome.share.fields(),
        chance=outcome.chance,
        p_holm=found.score.p_holm,
        decides=float(np.mean(attempt.credit == 1)),
        favours=float(attempt.favours_key.mean()),
    )


def _example_row(row: CueRow, item: Item, search: Search) -> CueExampleRow:
    return CueExampleRow(
        benchmark=row.benchmark,
        subset=row.subset,
        cue=row.cue,
        item=item.id,
        question=item.question,
        key=item.target,
        other_options=", ".join(_quoted(choice) for choice in item.choices if choice != item.target),
        marked=marks.AS_JSON.dump_json(marks.marked(item, row.cue, search)).decode(),
    )


def _score_rows(benchmark: Benchmark, cue: Cue, with_cue: set[str], search: Search) -> list[CueScoreRow]:
    items = search.items
    has_cue = np.array([item.id in with_cue for item in items])
    groups = search.kinship.groups(items)
    resamples = Resamples.leave_one_out(int(groups.max()) + 1)
    means = benchmark.means[:, [benchmark.positions[item.id] for item in items]]
    rows = []
    for model, scores in zip(benchmark.matrix.models, means, strict=True):
        cued = has_cue & ~np.isnan(scores)
        free = ~has_cue & ~np.isnan(scores)
        score_with = _mean(scores, cued, groups, resamples)
        score_without = _mean(scores, free, groups, resamples)
        fewer_groups = min(len(np.unique(groups[cued])), len(np.unique(groups[free])))
        row = CueScoreRow(
            benchmark=benchmark.name,
            subset=search.subset,
            cue=cue,
            model=model,
            items_without=int(free.sum()),
            score_without=float(score_without[0]),
            items_with=int(cued.sum()),
            score_with=float(score_with[0]),
            **resamples.estimate(score_with - score_without, clusters=fewer_groups).fields(),
        )
        rows.append(row)
    return rows


def _mean(scores: Floats, counted: Bools, groups: Ints, resamples: Resamples) -> Floats:
    totals = np.bincount(groups, np.where(counted, scores, 0)).astype(float)
    counts = np.bincount(groups, counted.astype(float)).astype(float)
    return ratio(resamples.sums(totals), resamples.sums(counts))


def cue_sections(record: Record) -> list[Section]:
    main = [rows[0] for rows in grouped(record.rows_of(CueRow), lambda row: row.place).values()]
    by_gain = sorted(main, key=lambda row: (row.subset is not None, row.chance - row.estimate))
    examples = [_example_section(record, row) for row in by_gain[:_MOST_BENCHMARKS]]
    return [*examples, _cue_section(record)]


def _example_section(record: Record, cue: CueRow) -> Section:
    wanted = (cue.benchmark, cue.subset, cue.cue)
    examples = [row for row in record.rows_of(CueExampleRow) if (row.benchmark, row.subset, row.cue) == wanted]
    return Section(
        f"What gives the key away on {cue.place}?",
        f"The main cue is that {cue.description}. It decides {cue.decides:.0%} of {count(cue.items, 'item')}. "
        f"{cue.repair}",
        "These are the clearest examples. They show that a shortcut exists, not that any model takes it.",
        shown=_examples_shown(cue.cue, examples),
    )


def _examples_shown(cue: Cue, rows: Sequence[CueExampleRow]) -> Fragment | Table | None:
    """A paper has the table without the marks, and so has a result that was saved without them."""
    table = listed("", rows, _example_columns)
    examples = [(row.item, marks.AS_JSON.validate_json(row.marked)) for row in rows if row.marked]
    if not examples:
        return table
    values = {"examples": examples, "what_is_marked": marks.WHAT_IS_MARKED[cue], "for_paper": table}
    return Fragment("cue_examples.html", values)


def _example_columns(row: CueExampleRow) -> dict[str, Shown]:
    question = Cell(marks.end_of(row.question), f"item {row.item}")
    return {"Question": question, "Key": f"“{row.key}”", "Wrong options": row.other_options}


def _cue_section(record: Record) -> Section:
    reading = (
        "Each cue is scored alone, so cues overlap. "
        "A cue decides an item when it points to the key and to no other option."
    )
    limit = "The items without the main cue may hold others, and avoiding that cue becomes a cue on them."
    if record.frame_of(CueScoreRow).height:
        limit += " A model may do better on the items with the cue just because they are easier."
    return Section(
        "Which cues need repair?",
        reading,
        limit,
        shown=listed("", record.rows_of(CueRow), _cue_columns),
        folded=[
            saved(record, CueScoreRow, "Each model's score without the main cue, and with it", digits=3),
            saved(record, CueExampleRow, "Examples of every cue"),
            saved(record, CueFreeRow, "The items without the main cue"),
        ],
        evidence=[table.table for table in CUE_TABLES],
    )


def _cue_columns(row: CueRow) -> dict[str, Shown]:
    return {
        "Cue": Cell(row.description[:1].upper() + row.description[1:], row.place),
        "Score": Cell(stated(row, 0, scale=100, unit="%"), f"chance {row.chance:.0%}", numeric=True),
        "Decides": Cell(f"{row.decides:.0%}", numeric=True),
        "Repair": row.repair,
    }
