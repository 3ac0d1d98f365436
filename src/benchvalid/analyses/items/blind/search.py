"""Every shortcut's score and verdict, from items alone."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from benchvalid.analyses.items.blind import rules
from benchvalid.analyses.items.blind.attempts import Attempt, Kinship, Outcome, multiple_choice, outcome_of
from benchvalid.analyses.items.blind.reader import BlindReader
from benchvalid.analyses.items.rules import shortcut_verdict
from benchvalid.analyses.items.strategies import named_attempts
from benchvalid.core.items import Item
from benchvalid.core.results.items_shortcuts import Shortcut, ShortcutVerdict
from benchvalid.stats.multiplicity import holm


@dataclass(frozen=True)
class ShortcutScore:
    attempt: Attempt
    outcome: Outcome
    p_holm: float

    @property
    def verdict(self) -> ShortcutVerdict:
        share = self.outcome.share
        return shortcut_verdict(self.p_holm, share.low, share.high, self.outcome.chance)


def score_shortcuts(items: Sequence[Item], *, order_is_published: bool = True) -> dict[Shortcut, ShortcutScore]:
    """The score and verdict of each rule that applies to these items. Items may share an id.

    Without `order_is_published` the position rule is left out, since the order is then not the benchmark's.
    """
    if not items:
        return {}
    if len({item.id for item in items}) < len(items):
        items = [
            replace(item, id=f"{item.id} #{number}", item_family=item.item_family or item.id)
            for number, item in enumerate(items)
        ]
    return Search(items, order_is_published=order_is_published).scores


def corrected(attempts: Sequence[Attempt], kinship: Kinship, *, among_many: bool = False) -> list[ShortcutScore]:
    """Test the attempts together, with Holm's correction."""
    outcomes = [outcome_of(attempt, kinship, among_many=among_many) for attempt in attempts]
    adjusted = holm(np.array([outcome.p for outcome in outcomes]))
    return [ShortcutScore(*each) for each in zip(attempts, outcomes, adjusted.tolist(), strict=True)]


class Search:
    """The scores, with what is needed to explain them. There must be an item, and ids must differ."""

    def __init__(self, items: Sequence[Item], *, order_is_published: bool, subset: str | None = None) -> None:
        self.items = items
        self.subset = subset
        """None for the whole benchmark."""
        self.kinship = Kinship(items)
        self.reader: BlindReader | None = None
        in_subset = subset is not None
        attempts = named_attempts(items, order_is_published=order_is_published, in_subset=in_subset)
        readable = multiple_choice(items)
        groups = self.kinship.groups(readable)
        if rules.can_learn(len(np.unique(groups))):
            self.reader = BlindReader(readable, groups)
            attempts[Shortcut.BLIND_READER] = self.reader.read()
        scores = corrected(list(attempts.values()), self.kinship, among_many=in_subset)
        self.scores = dict(zip(attempts, scores, strict=True))


def search_with_subsets(
    items: Sequence[Item], subset_of: Mapping[str, str], *, order_is_published: bool = True
) -> list[Search]:
    """The whole benchmark, and then each subset. Together they raise a false alarm no more often than one search."""
    whole = Search(items, order_is_published=order_is_published)
    by_subset: dict[str, list[Item]] = {}
    for item in items:
        by_subset.setdefault(subset_of[item.id], []).append(item)
    parts = [
        Search(part, order_is_published=order_is_published, subset=name)
        for name, part in by_subset.items()
        if name and rules.can_test_subset(len(part), len(items))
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
