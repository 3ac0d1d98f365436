"""The keys that the user gave with --keys: whether each can be one, and whether it changes anything."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from enum import StrEnum
from string import ascii_uppercase
from typing import NamedTuple

import polars as pl

from benchvalid.audits.items.flags import ItemRow
from benchvalid.audits.items.shortcuts.search import decide_classification
from benchvalid.audits.items.suite import Benchmark, Suite
from benchvalid.core.check import Check
from benchvalid.core.findings import Finding, Outcome, Prominence
from benchvalid.core.items import readings
from benchvalid.core.key_disputes import is_letter, is_number, plain_key
from benchvalid.core.scores import ItemMatrix, Match, ScoredItems
from benchvalid.core.tables import Evidence, grouped, whole
from benchvalid.core.text import count, listing
from benchvalid.errors import InputError

KEYS_FILE = "labels/keys.csv"

LEAST_SHARE_OF_A_USUAL_FORM = 0.95
_REMARKS = {"ok", "okay", "correct", "right", "fine", "good", "same", "keep", "wrong", "bad", "drop", "skip", "n/a"}
_REMARKS |= {"?", "-", "✓", "✔"}
"""What people write beside a key. Only where answers are free text could nothing else tell these from a key."""

KEYS_GIVEN = Outcome(
    "keys-given",
    "result",
    "You {done} in {names}. To go on, use the key review on the new page, or fill in {file}. "
    "Both keep what you gave and list the next items.",
    prominence=Prominence.ASKED,
)
NO_CORRECTIONS = Outcome(
    "no-corrections",
    "warning",
    "Every target in the keys file is blank, so no key was changed.",
    "Write each corrected key in the column 'target'. The column 'proposed_key' is not read.",
)


def next_keys_file(keys_so_far: int) -> str:
    """Each round has a file of its own, since one that the user has edited is never replaced."""
    return f"labels/keys-after-{keys_so_far}.csv" if keys_so_far else KEYS_FILE


def decide_usual_form(keys_in_form: int, keys: int) -> bool:
    """Whether so many keys are letters, say, that a corrected key must be one too."""
    return keys > 0 and keys_in_form / keys >= LEAST_SHARE_OF_A_USUAL_FORM


class Correction(NamedTuple):
    """A corrected key, with its item spelled as in the scores."""

    benchmark: str
    item: str
    target: str
    place: str
    """Where the user wrote it."""


def match_keys(keys: pl.DataFrame | None, matrices: Mapping[str, ItemMatrix]) -> dict[str, list[Correction]]:
    """By benchmark."""
    if keys is None:
        return {}
    index = ScoredItems(matrices)
    given: dict[Match, Correction] = {}
    for benchmark, item, target, place in keys.select("benchmark", "item", "target", "place").iter_rows():
        match = index.find(benchmark, item, place)
        if match is None:
            raise InputError(f"{place}: there are no scores for item '{item}'. Spell it as in the scores.")
        earlier = given.setdefault(match, Correction(*match, target, place))
        if earlier.target != target:
            raise InputError(f"{earlier.place} and {place} give different keys for one item. Keep one.")
    return grouped(given.values(), lambda correction: correction.benchmark)


class KeyForm(StrEnum):
    """What a benchmark's keys may be, where they cannot be listed."""

    NUMBER = "number"
    TEXT = "text"


def take_corrections(benchmark: Benchmark, corrections: Sequence[Correction]) -> None:
    """Sort the given keys into the benchmark's `corrected` and `confirmed`."""
    if not corrections:
        return
    rules = KeyRules(benchmark, [correction.item for correction in corrections])
    for _, item, target, place in corrections:
        if refusal := rules.refusal(item, target):
            raise InputError(f"{place}: {refusal}")
        if rules.confirms(item, target):
            benchmark.confirmed[item] = target
        else:
            benchmark.corrected[item] = target


class KeyRules:
    """What --keys accepts for some items of a benchmark. The page offers its reader nothing else."""

    def __init__(self, benchmark: Benchmark, items: Sequence[str]) -> None:
        self._benchmark = benchmark
        replies = benchmark.replies.filter(pl.col("item").is_in(items))
        self._answers = _by_item(replies, "answer")
        self._passing_answers = _by_item(replies.filter(score=1), "answer")
        self._logged_keys = _by_item(replies, "target")

        written = pl.coalesce("target", pl.when(score=1).then("answer"))
        recorded = benchmark.replies.select("item", key=written).drop_nulls().unique()["key"].to_list()
        keys = [plain_key(key) for key in recorded or benchmark.targets.values()]
        self._distinct = set(keys)
        self._are_letters = decide_usual_form(sum(map(is_letter, keys)), len(keys))
        self._are_numbers = decide_usual_form(sum(map(is_number, keys)), len(keys))
        self._are_labels = decide_classification(len(self._distinct), len(keys))

    def keys_now(self, item: str) -> list[str]:
        """Those that were logged, or else the answers that passed, or else the key in the item's text."""
        in_text = [self._benchmark.targets[item]] if item in self._benchmark.targets else []
        return self._logged_keys.get(item) or self._passing_answers.get(item) or in_text

    def confirms(self, item: str, target: str) -> bool:
        meaning = self._benchmark.meaning
        return {meaning(item, key) for key in self.keys_now(item)} == {meaning(item, target)}

    def refusal(self, item: str, target: str) -> str | None:
        """Why the item cannot be given this key, and what to do instead."""
        wanted = self._wanted_instead(item, target)
        if wanted and plain_key(target) not in map(plain_key, self.keys_now(item)):
            return (
                f"'{target[:60]}' cannot be the key of item '{item}'. Write {wanted}. "
                "If its key is right, write that key again or leave the target blank."
            )
        return None if self.confirms(item, target) else self.obstacle(item)

    def obstacle(self, item: str) -> str | None:
        """Why the item's answers cannot be marked against any other key."""
        if item not in self._answers:
            return f"item '{item}' has no recorded answers to mark again. Give scores with an 'answer' column."
        if item in self._benchmark.disputes.reordered:
            return (
                f"item '{item}' had its options in several orders, so no one key fits every recorded answer. "
                "Leave its target blank, and correct the key in the benchmark itself."
            )
        return None

    def usual_keys(self, item: str) -> list[str]:
        """The letters or labels that the benchmark's keys are drawn from, if they are."""
        if self._are_letters:
            return list(ascii_uppercase[: ascii_uppercase.index(self._last_letter(item)) + 1])
        return sorted(label.removesuffix(".0") for label in self._distinct) if self._are_labels else []

    def open_form(self, item: str) -> KeyForm | None:
        """None if the item's key is one of its options or of `usual_keys`."""
        if self._benchmark.choices(item) or self.usual_keys(item):
            return None
        return KeyForm.NUMBER if self._are_numbers else KeyForm.TEXT

    def _given(self, item: str) -> set[str]:
        return set(map(plain_key, self._answers.get(item, ())))

    def _last_letter(self, item: str) -> str:
        return max(filter(is_letter, self._distinct | self._given(item))).upper()

    def _wanted_instead(self, item: str, target: str) -> str | None:
        """In words, what the user must write. None if the target will do."""
        key = plain_key(target)
        if choices := self._benchmark.choices(item):
            # Among letters, a bare number could count the options from 0 or from 1.
            is_named = readings(target, choices).keys() - {"index"} or (self._are_numbers and key in self._distinct)
            letters = ascii_uppercase[: len(choices)]
            return None if is_named else f"a letter from A to {letters[-1]}, or the text of an option"
        if self._are_letters:
            letters = "".join(self.usual_keys(item))
            return None if is_letter(key) and key.upper() in letters else f"a letter from A to {letters[-1]}"
        if self._are_numbers and not any(map(str.isdigit, key)):
            return "a number"
        if key in self._distinct or (key in self._given(item) and key not in _REMARKS):
            return None
        if self._are_labels:
            return f"one of {listing(self.usual_keys(item), 10)}"
        return "the right answer" if key in _REMARKS else None


def _by_item(replies: pl.DataFrame, column: str) -> dict[str, list[str]]:
    """Each item's different values. An item that has none is left out."""
    values = replies.drop_nulls(column).group_by("item").agg(pl.col(column).unique().sort())
    return dict(values.iter_rows())


def run(suite: Suite, _: Evidence) -> Iterator[Finding]:
    if suite.keys_are_blank:
        yield NO_CORRECTIONS.about(())
    reviewed = [benchmark for benchmark in suite.scored if benchmark.corrected or benchmark.confirmed]
    if not reviewed:
        return
    for benchmark in reviewed:
        given = [benchmark.given_key(item) for item in benchmark.matrix.items]
        benchmark.columns = replace(benchmark.columns, given_key=whole(given))
        benchmark.summary = replace(
            benchmark.summary, keys_corrected=len(benchmark.corrected), keys_confirmed=len(benchmark.confirmed)
        )
    corrected = sum(len(benchmark.corrected) for benchmark in reviewed)
    confirmed = sum(len(benchmark.confirmed) for benchmark in reviewed)
    done = f"corrected {count(corrected, 'key')}" + (f" and confirmed {confirmed:,}" if confirmed else "")
    names = [benchmark.name for benchmark in reviewed]
    yield KEYS_GIVEN.about(names, ItemRow, done=done, file=next_keys_file(corrected + confirmed))


CHECK = Check(run)
