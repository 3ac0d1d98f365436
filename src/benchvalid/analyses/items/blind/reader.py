"""The blind reader. It sees neither the question nor the order of the options."""

from collections.abc import Sequence

import numpy as np
from scipy.sparse import csr_array, hstack

from benchvalid.analyses.items.blind.attempts import Attempt
from benchvalid.analyses.items.blind.measures import measure, tokens
from benchvalid.core.items import Item
from benchvalid.stats.arrays import Floats, Ints
from benchvalid.stats.choice import OptionLayout, fit_choice, held_out_merits

_PRIOR_SCALE = 0.5
"""Features are multiplied by this, which makes it the standard deviation of the prior on their weights."""
_FEWEST_USES = 2
_MOST_WORDS = 20_000
_TELLING_WORDS = 4


class BlindReader:
    """For multiple-choice items. It answers each by what it learned from the items of other groups."""

    def __init__(self, items: Sequence[Item], groups: Ints) -> None:
        self.items = items
        self._groups = groups
        self._layout = OptionLayout(np.array([len(item.choices) for item in items]), np.array([i.key for i in items]))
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

    def follow(self, description: str, merits: Floats, *, learned: bool = False) -> Attempt:
        """Choose the option of highest merit."""
        credit, stakes = self._layout.credit(merits).tolist(), self._layout.stakes(merits).tolist()
        chance = (1 / self._layout.sizes).tolist()
        return Attempt(description, self.items, credit, chance, learned=learned, stakes=stakes)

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
        return self.follow(description, held_out_merits(features, self._layout, self._groups), learned=True)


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
