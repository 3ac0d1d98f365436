"""The blind reader, and what it measures on options. It sees neither the question nor the order of the options.

The cues were chosen on BBH date_understanding, TruthfulQA MC1, BBQ Sexual_orientation and MMLU-Redux, so scores on
those may be slightly flattering. Of the extra cues only negation helped beyond noise, and one for grammatical form is
left out.
"""

import math
import re
from collections import Counter
from collections.abc import Callable, Hashable, Sequence
from enum import StrEnum
from functools import cached_property
from itertools import chain, combinations
from statistics import median

import numpy as np
import regex
from scipy.sparse import csr_array, hstack

from benchvalid.audits.items.shortcuts.attempts import Attempt, by_merit, layout_of
from benchvalid.core.items import Item
from benchvalid.core.text import name_key
from benchvalid.core.words import words
from benchvalid.stats.arrays import Floats, Ints
from benchvalid.stats.choice import fit_choice, held_out_merits

_PRIOR_SCALE = 0.5
"""Features are multiplied by this, which makes it the standard deviation of the prior on their weights."""
_FEWEST_USES = 2
_MOST_WORDS = 20_000
_TELLING_WORDS = 4

_HEDGES = (
    "may might can could some sometimes often usually generally likely probably possibly typically tend tends "
    "many most depends unclear necessarily"
)
_ABSOLUTES = "always never all only every everyone must entirely completely solely exclusively"
_NEGATIONS = "no not nothing none nobody nowhere neither nor cannot without n't"
_CONTRACTION = r"n't | [a-z]+?(?=n't)"
_NUMBER = re.compile(r"-?[0-9][0-9,]*(?:\.[0-9]+)?")
MARK = regex.compile(r"[^\w\s]")
CATCH_ALL = regex.compile(r"\b(all|both) (of )?(the above|these)\b", regex.IGNORECASE)

Choices = Sequence[str]


class Cue(StrEnum):
    """One thing about an option that can give the key away."""

    LENGTH = "length"
    ODD_LENGTH = "odd-length"
    LIKENESS = "likeness"
    STRAY_SPACES = "stray-spaces"
    PUNCTUATION = "punctuation"
    NUMERIC_MIDDLE = "numeric-middle"
    HEDGES = "hedges"
    ABSOLUTES = "absolutes"
    NEGATION = "negation"
    CATCH_ALL = "catch-all"
    RECURRENCE = "recurrence"
    WORDS = "words"
    MIXTURE = "mixture"
    KEY_POSITION = "key-position"
    WORD_OVERLAP = "word-overlap"
    CLASS_BALANCE = "class-balance"


WORD_LISTS = {
    Cue.HEDGES: frozenset(_HEDGES.split()),
    Cue.ABSOLUTES: frozenset(_ABSOLUTES.split()),
    Cue.NEGATION: frozenset(_NEGATIONS.split()),
}


class BlindReader:
    """For multiple-choice items. It answers each by what it learned from the items of other groups."""

    def __init__(self, items: Sequence[Item], groups: Ints) -> None:
        self.items = items
        self._groups = groups
        self._layout = layout_of(items)
        self.measures = measure(items)
        self._vocabulary, self._words = _word_features(items)

    def read(self) -> Attempt:
        """With every measure and the words."""
        columns = [column for values in self.measures.values() for column in self._against_rivals(values)]
        measured = csr_array(_PRIOR_SCALE * np.column_stack(columns))
        return self._learn("a reader that sees only the options", hstack([measured, self._words], format="csr"))

    def read_words(self) -> Attempt:
        """With the words alone."""
        return self._learn("choosing by the options' words", self._words)

    @cached_property
    def telling_words(self) -> tuple[list[str], list[str]]:
        """The words that most mark a key, and those that most mark a wrong option."""
        weights = fit_choice(self._words, self._layout, np.ones(len(self.items), dtype=bool))
        surprise = -self._layout.spread(1 / self._layout.sizes)
        surprise[self._layout.key_places] += 1
        # A word tells most when it has a large weight and also marks many options.
        telling = weights * np.abs(self._words.T @ surprise)
        order = np.argsort(-telling, kind="stable")
        of_keys = [self._vocabulary[word] for word in order[:_TELLING_WORDS] if telling[word] > 0]
        of_others = [self._vocabulary[word] for word in order[::-1][:_TELLING_WORDS] if telling[word] < 0]
        return of_keys, of_others

    def _against_rivals(self, values: Floats) -> list[Floats]:
        """How far an option lies from its item's mean, and whether it is the highest or the lowest."""
        layout = self._layout
        centred = layout.centred(values).round(9)
        standard = centred / (centred.std() or 1)
        return [standard, *(layout.centred(layout.picks(sign * values)).round(9) for sign in (1, -1))]

    def _learn(self, description: str, features: csr_array) -> Attempt:
        return by_merit(description, self.items, held_out_merits(features, self._layout, self._groups), learned=True)


def _word_features(items: Sequence[Item]) -> tuple[list[str], csr_array]:
    """The commoner words, and a matrix of options by those words."""
    numbers: dict[str, int] = {"": 0}
    used: list[int] = []
    ends = [0]
    for item in items:
        for choice in item.choices:
            used += [numbers.setdefault(word, len(numbers)) for word in dict.fromkeys(tokens(choice))]
            ends.append(len(used))
    matrix = csr_array((np.full(len(used), _PRIOR_SCALE), used, ends), shape=(len(ends) - 1, len(numbers)))
    uses = np.bincount(np.array(used, dtype=int), minlength=len(numbers))
    common = [word for word, number in numbers.items() if uses[number] >= _FEWEST_USES]
    common.sort(key=lambda word: (-uses[numbers[word]], word))
    # The empty word, which no option has, leaves something to fit where no word recurs.
    vocabulary = ["", *common[:_MOST_WORDS]]
    return vocabulary, matrix[:, [numbers[word] for word in vocabulary]]


def tokens(text: str) -> list[str]:
    """The words in lower case, with "n't" as a word of its own."""
    text = text.replace("\N{RIGHT SINGLE QUOTATION MARK}", "'")
    return words(text, _CONTRACTION if "'" in text else "")


def measure(items: Sequence[Item]) -> dict[Cue, Floats]:
    """By cue, a number for every option of every item, end to end."""
    measures = {
        cue: np.fromiter(chain.from_iterable(of_choices(item.choices) for item in items), float)
        for cue, of_choices in _MEASURES.items()
    }
    options = [choice for item in items for choice in item.choices]
    listed = np.array([_listed_words(option) for option in options], dtype=float)
    measures |= dict(zip(WORD_LISTS, listed.T, strict=True))
    names = [name_key(option) for option in options]
    uses = Counter(names)
    measures[Cue.RECURRENCE] = np.log([uses[name] for name in names])
    return measures


def _listed_words(option: str) -> list[bool]:
    used = tokens(option)
    return [not listed.isdisjoint(used) for listed in WORD_LISTS.values()]


def _length(choices: Choices) -> list[float]:
    return [math.log1p(len(choice)) for choice in choices]


def _odd_length(choices: Choices) -> list[float]:
    usual = median(map(len, choices))
    return [abs(len(choice) - usual) / (usual + 1) for choice in choices]


def likeness(choices: Choices) -> list[float]:
    """Each option's mean Jaccard index with its rivals."""
    parts = [set(numbered_words(choice)) for choice in choices]
    totals = [0.0] * len(choices)
    for first, second in combinations(range(len(choices)), 2):
        shared = len(parts[first] & parts[second])
        if shared:
            share = shared / (len(parts[first]) + len(parts[second]) - shared)
            totals[first] += share
            totals[second] += share
    return [total / (len(choices) - 1) for total in totals]


def numbered_words(choice: str) -> list[Hashable]:
    """A number counts with its place, so that the day and the month of a date stay apart."""
    return [(word, place) if word.isdigit() else word for place, word in enumerate(tokens(choice))]


def _stray_spaces(choices: Choices) -> list[float]:
    return [float(choice != choice.strip() or "  " in choice) for choice in choices]


def _punctuation(choices: Choices) -> list[float]:
    return [math.log1p(len(MARK.findall(choice))) for choice in choices]


def numeric_middle(choices: Choices) -> list[float]:
    """Where every option holds one number, 1 for those that are neither the smallest nor the largest."""
    values = []
    for choice in choices:
        numbers = _NUMBER.findall(choice)
        if len(numbers) != 1:
            return [0] * len(choices)
        values.append(float(numbers[0].replace(",", "")))
    return [float(min(values) < value < max(values)) for value in values]


def _catch_all(choices: Choices) -> list[float]:
    return [float(bool(CATCH_ALL.search(choice))) for choice in choices]


_MEASURES: dict[Cue, Callable[[Choices], list[float]]] = {
    Cue.LENGTH: _length,
    Cue.ODD_LENGTH: _odd_length,
    Cue.LIKENESS: likeness,
    Cue.STRAY_SPACES: _stray_spaces,
    Cue.PUNCTUATION: _punctuation,
    Cue.NUMERIC_MIDDLE: numeric_middle,
    Cue.CATCH_ALL: _catch_all,
}
