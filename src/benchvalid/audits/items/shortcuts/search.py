"""The rules that answer without understanding the question, and each one's score and verdict."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from enum import StrEnum
from string import ascii_uppercase

import numpy as np

from benchvalid.audits.items.shortcuts.attempts import (
    Attempt,
    Kinship,
    by_merit,
    decide_can_learn,
    layout_of,
    multiple_choice,
    outcome_of,
)
from benchvalid.audits.items.shortcuts.reader import BlindReader
from benchvalid.core.items import Item
from benchvalid.core.tables import grouped
from benchvalid.core.text import name_key
from benchvalid.core.vocabulary import Decision, Tone
from benchvalid.core.words import words
from benchvalid.stats.choice import Performance
from benchvalid.stats.multiplicity import holm

SHORTCUT_SIGNIFICANCE = 0.05
NEGLIGIBLE_SHORTCUT = 0.1
"""With its whole interval less than this above chance, a shortcut is small if it works, and otherwise not found."""
MOST_CLASSES = 10
FEWEST_ITEMS_PER_CLASS = 3

FEWEST_ITEMS_IN_A_SUBSET = 10


class Shortcut(StrEnum):
    """A way to answer without understanding the question."""

    KEY_POSITION = "key-position"
    LONGEST_OPTION = "longest-option"
    SHORTEST_OPTION = "shortest-option"
    WORD_OVERLAP = "word-overlap"
    CLASS_BALANCE = "class-balance"
    BLIND_READER = "blind-reader"


class ShortcutVerdict(Decision):
    WORKS = "works", Tone.BAD
    NOT_FOUND = "not found"
    UNDECIDED = "undecided"


class ShortcutSize(StrEnum):
    """What a shortcut that works is called."""

    LARGE = "a large shortcut"
    UNSURE = "a shortcut"
    SMALL = "a small shortcut"


def decide_size(lowest_gain: float, highest_gain: float) -> ShortcutSize:
    """The gains are the ends of the interval, less chance. Either word must hold for the whole interval."""
    if lowest_gain >= NEGLIGIBLE_SHORTCUT:
        return ShortcutSize.LARGE
    return ShortcutSize.SMALL if highest_gain < NEGLIGIBLE_SHORTCUT else ShortcutSize.UNSURE


def decide_classification(classes: int, items: int) -> bool:
    """Whether the targets are a few recurring labels, so that always giving the commonest is a shortcut."""
    return 1 < classes <= MOST_CLASSES and items >= classes * FEWEST_ITEMS_PER_CLASS


def decide_shortcut(p_holm: float, low: float, high: float, chance: float) -> ShortcutVerdict:
    if p_holm < SHORTCUT_SIGNIFICANCE and low > chance:
        return ShortcutVerdict.WORKS
    if high < chance + NEGLIGIBLE_SHORTCUT:
        return ShortcutVerdict.NOT_FOUND
    return ShortcutVerdict.UNDECIDED


def decide_can_test_subset(items: int, all_items: int) -> bool:
    return FEWEST_ITEMS_IN_A_SUBSET <= items < all_items


@dataclass(frozen=True)
class ShortcutScore:
    attempt: Attempt
    outcome: Performance
    p_holm: float

    @property
    def verdict(self) -> ShortcutVerdict:
        share = self.outcome.share
        return decide_shortcut(self.p_holm, share.low, share.high, self.outcome.chance)


def corrected(attempts: Sequence[Attempt], kinship: Kinship, *, among_many: bool = False) -> list[ShortcutScore]:
    """Test the attempts together, with Holm's correction."""
    outcomes = [outcome_of(attempt, kinship, among_many=among_many) for attempt in attempts]
    adjusted = holm(np.array([outcome.p for outcome in outcomes]))
    return [ShortcutScore(*each) for each in zip(attempts, outcomes, adjusted.tolist(), strict=True)]


class Search:
    """The scores, with what is needed to explain them. There must be an item, and ids must differ.

    Without `order_is_published` the position rule is left out, since the order is then not the benchmark's.
    """

    def __init__(self, items: Sequence[Item], *, order_is_published: bool = True, subset: str | None = None) -> None:
        self.items = items
        self.subset = subset
        """None for the whole benchmark."""
        self.kinship = Kinship(items)
        self.reader: BlindReader | None = None
        in_subset = subset is not None
        attempts = named_attempts(items, order_is_published=order_is_published, in_subset=in_subset)
        readable = multiple_choice(items)
        groups = self.kinship.groups(readable)
        if decide_can_learn(len(np.unique(groups))):
            self.reader = BlindReader(readable, groups)
            attempts[Shortcut.BLIND_READER] = self.reader.read()
        scores = corrected(list(attempts.values()), self.kinship, among_many=in_subset)
        self.scores = dict(zip(attempts, scores, strict=True))


def search_with_subsets(
    items: Sequence[Item], subset_of: Mapping[str, str], *, order_is_published: bool = True
) -> list[Search]:
    """The whole benchmark, and then each subset. Together they raise a false alarm no more often than one search."""
    whole = Search(items, order_is_published=order_is_published)
    parts = [
        Search(part, order_is_published=order_is_published, subset=name)
        for name, part in grouped(items, lambda item: subset_of[item.id]).items()
        if name and decide_can_test_subset(len(part), len(items))
    ]
    if any(part.scores for part in parts):
        _correct_at_half_the_rate([whole])
        _correct_at_half_the_rate(parts)
    return [whole, *parts]


def _correct_at_half_the_rate(searches: Sequence[Search]) -> None:
    tests = [(search, shortcut, score) for search in searches for shortcut, score in search.scores.items()]
    adjusted = np.minimum(2 * holm(np.array([score.outcome.p for _, _, score in tests])), 1)
    for (search, shortcut, score), p_holm in zip(tests, adjusted.tolist(), strict=True):
        search.scores[shortcut] = replace(score, p_holm=p_holm)


def named_attempts(items: Sequence[Item], *, order_is_published: bool, in_subset: bool) -> dict[Shortcut, Attempt]:
    """Each rule that applies. To add one, write a function and list it here."""
    attempts = {}
    if with_options := multiple_choice(items):
        lengths = np.array([len(choice) for item in with_options for choice in item.choices], dtype=float)
        if order_is_published:
            attempts[Shortcut.KEY_POSITION] = _key_position(with_options)
        attempts[Shortcut.LONGEST_OPTION] = by_merit("choosing the longest option", with_options, lengths)
        # The blind reader finds this in a whole benchmark, but has little to learn from in a subset.
        if in_subset:
            attempts[Shortcut.SHORTEST_OPTION] = by_merit("choosing the shortest option", with_options, -lengths)
        attempts[Shortcut.WORD_OVERLAP] = _word_overlap(with_options)
    if commonest := _class_balance(items):
        attempts[Shortcut.CLASS_BALANCE] = commonest
    return attempts


def _key_position(items: Sequence[Item]) -> Attempt:
    layout = layout_of(items)
    positions = np.arange(layout.sizes.max())[:, None]
    credit, chance = (layout.keys == positions).astype(float), (positions < layout.sizes) / layout.sizes
    best = int(np.argmax((credit - chance).sum(1).round(9)))
    label = ascii_uppercase[best] if best < len(ascii_uppercase) else f"option {best + 1}"
    description = f"always choosing {label}"
    return Attempt(description, items, credit=credit[best], chance=chance[best], picked_from=len(positions))


def _word_overlap(items: Sequence[Item]) -> Attempt:
    shared = []
    for item in items:
        in_question = set(words(item.question))
        shared += [len(in_question.intersection(words(choice))) for choice in item.choices]
    return by_merit("choosing the option with most words from the question", items, np.array(shared, dtype=float))


def _class_balance(all_items: Sequence[Item]) -> Attempt | None:
    items = [item for item in all_items if item.target]
    classes = {name_key(text) for item in items for text in (item.target, *item.choices)}
    if not decide_classification(len(classes), len(items)):
        return None
    ((commonest, _),) = Counter(name_key(item.target) for item in items).most_common(1)
    credit = [float(name_key(item.target) == commonest) for item in items]
    chance = []
    for item in items:
        offered = [name_key(choice) for choice in item.choices] or classes
        chance.append(1 / len(offered) if commonest in offered else 0)
    description = f"always answering '{commonest}'"
    return Attempt(description, items, credit=np.array(credit), chance=np.array(chance), picked_from=len(classes))
