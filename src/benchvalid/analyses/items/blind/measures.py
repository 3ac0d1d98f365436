"""What can be measured on an item's options without its question. Each measure gives one number for each option."""

import math
import re
from collections import Counter
from collections.abc import Callable, Hashable, Sequence
from itertools import chain, combinations
from statistics import median

import numpy as np
import regex

from benchvalid.core.items import Item
from benchvalid.core.results.items_shortcuts import Cue
from benchvalid.core.text import name_key
from benchvalid.core.words import words
from benchvalid.stats.arrays import Floats

Choices = Sequence[str]

_HEDGES = (
    "may might can could some sometimes often usually generally likely probably possibly typically tend tends "
    "many most depends unclear necessarily"
)
_ABSOLUTES = "always never all only every everyone must entirely completely solely exclusively"
_NEGATIONS = "no not nothing none nobody nowhere neither nor cannot without n't"
_WORD_LISTS = [frozenset(listed.split()) for listed in (_HEDGES, _ABSOLUTES, _NEGATIONS)]
_CONTRACTION = r"n't | [a-z]+?(?=n't)"
_NUMBER = re.compile(r"-?[0-9][0-9,]*(?:\.[0-9]+)?")
_MARK = regex.compile(r"[^\w\s]")
_CATCH_ALL = re.compile(r"\b(all|both) (of )?(the above|these)\b", re.IGNORECASE)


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
    measures[Cue.HEDGES], measures[Cue.ABSOLUTES], measures[Cue.NEGATION] = listed.T
    names = [name_key(option) for option in options]
    uses = Counter(names)
    measures[Cue.RECURRENCE] = np.log([uses[name] for name in names])
    return measures


def _listed_words(option: str) -> list[bool]:
    used = tokens(option)
    return [not listed.isdisjoint(used) for listed in _WORD_LISTS]


def _length(choices: Choices) -> list[float]:
    return [math.log1p(len(choice)) for choice in choices]


def _odd_length(choices: Choices) -> list[float]:
    usual = median(map(len, choices))
    return [abs(len(choice) - usual) / (usual + 1) for choice in choices]


def _likeness(choices: Choices) -> list[float]:
    """Each option's mean Jaccard index with its rivals."""
    parts = [_numbered_words(choice) for choice in choices]
    totals = [0.0] * len(choices)
    for first, second in combinations(range(len(choices)), 2):
        shared = len(parts[first] & parts[second])
        if shared:
            likeness = shared / (len(parts[first]) + len(parts[second]) - shared)
            totals[first] += likeness
            totals[second] += likeness
    return [total / (len(choices) - 1) for total in totals]


def _numbered_words(choice: str) -> set[Hashable]:
    """A number counts with its place, so that the day and the month of a date stay apart."""
    return {(word, place) if word.isdigit() else word for place, word in enumerate(tokens(choice))}


def _stray_spaces(choices: Choices) -> list[float]:
    return [float(choice != choice.strip() or "  " in choice) for choice in choices]


def _punctuation(choices: Choices) -> list[float]:
    return [math.log1p(len(_MARK.findall(choice))) for choice in choices]


def _numeric_middle(choices: Choices) -> list[float]:
    """Where every option holds one number, 1 for those that are neither the smallest nor the largest."""
    values = []
    for choice in choices:
        numbers = _NUMBER.findall(choice)
        if len(numbers) != 1:
            return [0] * len(choices)
        values.append(float(numbers[0].replace(",", "")))
    return [float(min(values) < value < max(values)) for value in values]


def _catch_all(choices: Choices) -> list[float]:
    return [float(bool(_CATCH_ALL.search(choice))) for choice in choices]


_MEASURES: dict[Cue, Callable[[Choices], list[float]]] = {
    Cue.LENGTH: _length,
    Cue.ODD_LENGTH: _odd_length,
    Cue.LIKENESS: _likeness,
    Cue.STRAY_SPACES: _stray_spaces,
    Cue.PUNCTUATION: _punctuation,
    Cue.NUMERIC_MIDDLE: _numeric_middle,
    Cue.CATCH_ALL: _catch_all,
}
