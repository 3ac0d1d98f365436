"""The keys that the user gave with --keys: whether each can be one, and whether it changes anything."""

from collections.abc import Sequence
from string import ascii_uppercase

import polars as pl

from benchvalid.analyses.items import rules
from benchvalid.analyses.items.benchmark import Benchmark
from benchvalid.analyses.items.matching import Correction
from benchvalid.core.items import readings
from benchvalid.core.key_disputes import is_letter, is_number, plain_key
from benchvalid.core.text import listing
from benchvalid.errors import InputError

_REMARKS = {"ok", "okay", "correct", "right", "fine", "good", "same", "keep", "wrong", "bad", "drop", "skip", "n/a"}
_REMARKS |= {"?", "-", "✓", "✔"}
"""What people write beside a key. Only where answers are free text could nothing else tell these from a key."""


def take_corrections(benchmark: Benchmark, corrections: Sequence[Correction]) -> None:
    """Sort the given keys into the benchmark's `corrected` and `confirmed`."""
    if not corrections:
        return
    given = benchmark.replies.filter(pl.col("item").is_in([correction.item for correction in corrections]))
    usual = _UsualKeys(benchmark)
    for item, target, place in corrections:
        replies = given.filter(item=item)
        answers = replies["answer"].drop_nulls()
        keys_now = _keys_now(benchmark, item, replies)
        wanted = usual.wanted_instead(target, benchmark.text[item].choices if item in benchmark.text else (), answers)
        if wanted and plain_key(target) not in map(plain_key, keys_now):
            raise InputError(
                f"{place}: '{target[:60]}' cannot be the key of item '{item}'. Write {wanted}. "
                "If its key is right, write that key again or leave the target blank."
            )
        if {benchmark.meaning(item, key) for key in keys_now} == {benchmark.meaning(item, target)}:
            benchmark.confirmed[item] = target
            continue
        if answers.is_empty():
            raise InputError(
                f"{place}: item '{item}' has no recorded answers to mark again. Give scores with an 'answer' column."
            )
        if item in benchmark.disputes.reordered:
            raise InputError(
                f"{place}: item '{item}' had its options in several orders, so no one key fits every recorded answer. "
                "Leave its target blank, and correct the key in the benchmark itself."
            )
        benchmark.corrected[item] = target


def _keys_now(benchmark: Benchmark, item: str, replies: pl.DataFrame) -> list[str]:
    """Those that were logged, or else the answers that passed, or else the key in the item's text."""
    logged = replies["target"].drop_nulls().to_list() or replies.filter(score=1)["answer"].drop_nulls().to_list()
    return logged or ([benchmark.targets[item]] if item in benchmark.targets else [])


class _UsualKeys:
    """What a benchmark's keys look like."""

    def __init__(self, benchmark: Benchmark) -> None:
        written = pl.coalesce("target", pl.when(score=1).then("answer"))
        recorded = benchmark.replies.select("item", key=written).drop_nulls().unique()["key"].to_list()
        self._keys = [plain_key(key) for key in recorded or benchmark.targets.values()]
        self._distinct = set(self._keys)
        self._are_letters = rules.is_usual_form(sum(map(is_letter, self._keys)), len(self._keys))
        self._are_numbers = rules.is_usual_form(sum(map(is_number, self._keys)), len(self._keys))

    def wanted_instead(self, target: str, choices: tuple[str, ...], answers: pl.Series) -> str | None:
        """In words, what the user must write. None if the target will do."""
        key = plain_key(target)
        if choices:
            # Among letters, a bare number could count the options from 0 or from 1.
            is_named = readings(target, choices).keys() - {"index"} or (self._are_numbers and key in self._distinct)
            letters = ascii_uppercase[: len(choices)]
            return None if is_named else f"a letter from A to {letters[-1]}, or the text of an option"
        given = set(map(plain_key, answers))
        if self._are_letters:
            last = max(filter(is_letter, self._distinct | given))
            return None if is_letter(key) and key <= last else f"a letter from A to {last.upper()}"
        if self._are_numbers and not any(map(str.isdigit, key)):
            return "a number"
        if key in self._distinct or (key in given and key not in _REMARKS):
            return None
        if rules.is_classification(len(self._distinct), len(self._keys)):
            return f"one of {listing(sorted(label.removesuffix('.0') for label in self._distinct), 10)}"
        return "the right answer" if key in _REMARKS else None
