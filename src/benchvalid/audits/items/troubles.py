"""What is wrong with a benchmark, each trouble with its size, and which of them would change a decision most."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import polars as pl

from benchvalid.audits.items.flags import NO_DEFECT, ItemFlag, ItemRow, SummaryRow
from benchvalid.audits.items.models import ModelFlag, ModelFlagRow
from benchvalid.audits.items.review import KEYS_OUTVOTED
from benchvalid.audits.items.shortcuts import NAMED_RULE_WORKS, ShortcutRow
from benchvalid.audits.items.shortcuts.cues import MAIN_CUE, CueRow
from benchvalid.audits.items.shortcuts.reader import Cue
from benchvalid.audits.items.shortcuts.search import Shortcut, ShortcutSize
from benchvalid.audits.items.votes import FEWEST_VOTERS
from benchvalid.core.layout import Picture
from benchvalid.core.record import Record
from benchvalid.core.text import Interval, count, listing, number
from benchvalid.core.vocabulary import NOT_TESTED, UNDECIDED, Decision, Tone
from benchvalid.report.answers import MOST_NAMED

MANY_ITEMS = 0.05
"""With this share of its items broken, a benchmark's score can be off by more than most gaps between models."""


class Verdict(Decision):
    """A bad one is grave enough to doubt the scores."""

    LARGE_SHORTCUT = "has a large shortcut", Tone.BAD
    SHORTCUT = "has a shortcut", Tone.BAD
    MANY_ITEMS_TO_READ = "has many items to read", Tone.BAD
    SUSPECT_SCORE = "has a suspect score", Tone.BAD
    KEYS_TO_CHECK = "has keys to check", Tone.OPEN
    SMALL_SHORTCUT = "has a small shortcut", Tone.OPEN
    SHORTCUT_IN_PART = "has a shortcut in some items", Tone.OPEN
    ITEMS_TO_READ = "has a few items to read", Tone.OPEN
    KEYS_UNDECIDED = f"keys {UNDECIDED}", Tone.OPEN
    KEYS_NOT_TESTED = f"keys {NOT_TESTED}", Tone.OPEN
    NOTHING_FOUND = "no broken item found", Tone.GOOD


def decide_urgency(verdict: Verdict, size: float) -> tuple[bool, float]:
    """The lowest comes first: grave troubles before the others, and among either kind the larger."""
    return verdict.tone is not Tone.BAD, -size


def decide_broken(share_of_items: float) -> Verdict:
    return Verdict.MANY_ITEMS_TO_READ if share_of_items >= MANY_ITEMS else Verdict.ITEMS_TO_READ


def decide_shortcut(on_benchmark: ShortcutSize, on_its_items: ShortcutSize) -> Verdict:
    """A rule may apply to a part of the benchmark alone, and be large there though it adds little to the score."""
    if on_benchmark is ShortcutSize.SMALL:
        return Verdict.SMALL_SHORTCUT if on_its_items is ShortcutSize.SMALL else Verdict.SHORTCUT_IN_PART
    return Verdict.LARGE_SHORTCUT if on_benchmark is ShortcutSize.LARGE else Verdict.SHORTCUT


def decide_without_trouble(*, keys_tested: bool, test_ran: bool) -> Verdict:
    if keys_tested:
        return Verdict.NOTHING_FOUND
    return Verdict.KEYS_UNDECIDED if test_ran else Verdict.KEYS_NOT_TESTED


@dataclass(frozen=True)
class Measure:
    """One number, as a row of the first screen both says and draws it."""

    sentence: str
    picture: Picture
    name: str

    @classmethod
    def of_share(cls, part: int, whole: int, noun: str, sentence: str, name: str) -> "Measure":
        """`sentence` has a blank for the amount, such as '3 of 567 items (0.5%)'."""
        percent = 100 * part / whole
        digits = max(1, -math.floor(math.log10(percent)))
        amount = f"{part:,} of {count(whole, noun)} ({number(percent, digits)}%)"
        return cls(sentence.format(amount), Picture(Interval(percent), 0, 100, digits, unit="%"), name)


@dataclass(frozen=True)
class Trouble:
    benchmark: str
    verdict: Verdict
    size: float
    """The share that it touches: of the score for a shortcut, of the models for suspect scores, else of the items."""
    topic: str
    measure: Measure
    detail: str
    """What else there is to say of it, where there is room."""
    codes: Sequence[str]
    """Those of the findings that it sums up."""

    @property
    def urgency(self) -> tuple[bool, float]:
        return decide_urgency(self.verdict, self.size)


def troubles_of(record: Record, summary: SummaryRow) -> list[Trouble]:
    """The most urgent comes first."""
    kinds = (_shortcut, _broken_items, _suspect_scores, _outvoted_keys)
    return sorted((each for kind in kinds for each in kind(record, summary)), key=lambda each: each.urgency)


def broken_items(record: Record, summary: SummaryRow) -> int:
    """An item with two faults counts once."""
    flags = pl.col(ItemRow.column(lambda row: row.flags)).str.split(", ")
    faults = flags.list.set_intersection([flag.value for flag in ItemFlag if flag not in NO_DEFECT])
    return record.frame_of(ItemRow).filter(faults.list.len() > 0, benchmark=summary.benchmark).height


def outvoted_keys(record: Record, summary: SummaryRow) -> int:
    """A result of schema 2 proposes keys on the word of a single model too."""
    items, proposed_key = record.frame_of(ItemRow), ItemRow.column(lambda row: row.proposed_key)
    if proposed_key not in items.columns:
        return 0
    had_a_vote = pl.col(ItemRow.column(lambda row: row.models)) >= FEWEST_VOTERS
    return items.filter(had_a_vote, benchmark=summary.benchmark)[proposed_key].count()


def measure_of_broken(broken: int, summary: SummaryRow, noun: str) -> Measure:
    return Measure.of_share(broken, summary.items, noun, "{} may be broken.", f"Percent of {noun}s that may be broken")


def _broken_items(record: Record, summary: SummaryRow) -> Iterator[Trouble]:
    if broken := broken_items(record, summary):
        share = broken / summary.items
        measure = measure_of_broken(broken, summary, "item")
        faults = (f"{size:,} {fault}" for fault, size in summary.faults.items())
        detail = f"Among them: {listing(faults)}."
        # A flag's value is the code of its alert.
        yield Trouble(summary.benchmark, decide_broken(share), share, "Items", measure, detail, list(ItemFlag))


def _suspect_scores(record: Record, summary: SummaryRow) -> Iterator[Trouble]:
    models = list(
        dict.fromkeys(row.model for row in record.rows_of(ModelFlagRow) if row.benchmark == summary.benchmark)
    )
    if models:
        everyone = max(summary.models, len(models))
        sentence = "The score looks broken or leaked for {}."
        measure = Measure.of_share(len(models), everyone, "model", sentence, "Percent of models with a suspect score")
        detail = f"Look into {listing(models, MOST_NAMED)}."
        size = len(models) / everyone
        yield Trouble(summary.benchmark, Verdict.SUSPECT_SCORE, size, "Scores", measure, detail, list(ModelFlag))


def _outvoted_keys(record: Record, summary: SummaryRow) -> Iterator[Trouble]:
    """Never grave however many there are, since models also agree on mistakes."""
    if outvoted := outvoted_keys(record, summary):
        sentence = "The models' vote prefers another answer to the key on {}."
        measure = Measure.of_share(outvoted, summary.items, "item", sentence, "Percent of keys outvoted")
        detail = "Models also agree on mistakes, so read the key review from the top: the likeliest errors come first."
        size = outvoted / summary.items
        yield Trouble(
            summary.benchmark, Verdict.KEYS_TO_CHECK, size, "Key review", measure, detail, [KEYS_OUTVOTED.code]
        )


def judged(row: ShortcutRow, summary: SummaryRow) -> tuple[Verdict, float]:
    """A shortcut's verdict, and what it adds to the score on the whole benchmark."""
    share = row.items / summary.items
    return decide_shortcut(row.size(share), row.size()), share * row.gain


def _shortcut(record: Record, summary: SummaryRow) -> Iterator[Trouble]:
    working = [row for row in record.rows_of(ShortcutRow) if row.benchmark == summary.benchmark and row.works]
    if not working:
        return

    worst = min(working, key=lambda row: decide_urgency(*judged(row, summary)))
    where = "" if worst.items == summary.items else " on the items that it applies to"
    if worst.subset is not None:
        where = f" in the subset {worst.subset}"
    sentence = f"A blind rule ({worst.rule}) scores {worst.estimate:.0%}{where}, where chance is {worst.chance:.0%}."
    picture = Picture(Interval.of(worst, 100), 0, 100, digits=0, rule=round(100 * worst.chance), unit="%")
    measure = Measure(sentence, picture, "Score of a blind rule, percent")
    detail = " ".join(_more_of_shortcut(record, worst, working))
    yield Trouble(
        summary.benchmark, *judged(worst, summary), "Shortcut", measure, detail, [NAMED_RULE_WORKS.code, MAIN_CUE.code]
    )


def _more_of_shortcut(record: Record, worst: ShortcutRow, working: Sequence[ShortcutRow]) -> Iterator[str]:
    yield f"That is {worst.size()}."
    cues = [row for row in record.rows_of(CueRow) if row.place == worst.place]
    if cues and cues[0].cue is not Cue.KEY_POSITION and worst.shortcut is Shortcut.BLIND_READER:
        yield f"Its main cue is that {cues[0].description}."
    after_shuffling = [row for row in working if row.subset == worst.subset and row is not worst]
    if after_shuffling and worst.shortcut is Shortcut.KEY_POSITION:
        left = max(after_shuffling, key=lambda row: row.gain)
        yield f"Shuffling is not enough: {left.rule} scores {left.estimate:.0%}."
    strongest = max(working, key=lambda row: row.gain)
    if strongest.subset not in (None, worst.subset):
        yield f"In the subset {strongest.subset}, a blind rule scores {strongest.estimate:.0%}."
