"""The decisions of the item audit, as functions of plain numbers. NaN is undefined, and raises no flag."""

import math
from collections.abc import Set

from benchvalid.core.results.items_shortcuts import ShortcutVerdict

FEWEST_MODELS_FOR_CONSTANT = 3
FEWEST_ANSWERS_TO_SHOW_A_PARSER = 50
FEWEST_FAMILIES_FOR_A_KEY = 5
LEAST_KEY_POWER = 0.5
"""Keys count as tested when the test would flag at least this share of wrong ones."""
FEWEST_ITEMS_FOR_ALL_ZERO = 10
FEWEST_MODELS_FOR_RELIABILITY = 5
FEWEST_ITEM_FAMILIES_FOR_RELIABILITY = 4
FALSE_DUPLICATE_CHANCE = 0.01
"""The chance that any pair of a benchmark's sound items is called a duplicate by its scores."""
SMALLEST_LEAK = 0.1
"""How far a share must lie above its prediction to matter."""
SHORTCUT_SIGNIFICANCE = 0.05
NEGLIGIBLE_SHORTCUT = 0.1
"""A shortcut is absent when its whole interval lies less than this above chance."""
MOST_CLASSES = 10
FEWEST_ITEMS_PER_CLASS = 3
LEAST_SHARE_OF_A_USUAL_FORM = 0.95


def is_constant(lowest: float, highest: float, models: int) -> bool:
    return lowest == highest and models >= FEWEST_MODELS_FOR_CONSTANT


def breaks_answer_rule(*, fits: bool, declared: bool, ever_passed: bool) -> bool:
    """A rule that was only read from the question is not enforced, if some model passed the item anyway."""
    if fits:
        return False
    return declared or not ever_passed


def parser_keeps_one_word(answers: int, answers_with_spaces: int) -> bool:
    """Such a parser shows itself in the answers that it recorded."""
    return answers >= FEWEST_ANSWERS_TO_SHOW_A_PARSER and answers_with_spaces == 0


def is_too_long_for_parser(target_words: int, *, one_word_parser: bool, ever_passed: bool) -> bool:
    return one_word_parser and not ever_passed and target_words > 1


def is_copy_by_scores(log_chance: float, items: int) -> bool:
    """Whether two items' identical scores are too unlikely, given how many pairs of items there are."""
    return log_chance < math.log(FALSE_DUPLICATE_CHANCE / math.comb(items, 2))


def is_suspect_key(q: float, false_discovery_rate: float) -> bool:
    return q <= false_discovery_rate


def keys_were_tested(power: float) -> bool:
    return power >= LEAST_KEY_POWER


def can_vote_on_key(families: int) -> bool:
    return families >= FEWEST_FAMILIES_FOR_A_KEY


def is_majority(votes: float, families: int) -> bool:
    return votes > families / 2


def can_measure_reliability(models: int, item_families: int) -> bool:
    return models >= FEWEST_MODELS_FOR_RELIABILITY and item_families >= FEWEST_ITEM_FAMILIES_FOR_RELIABILITY


def is_all_zero(items: int, nonzero_items: int, *, higher_is_better: bool) -> bool:
    """Where lower is better, zero throughout is a perfect score."""
    return higher_is_better and nonzero_items == 0 and items >= FEWEST_ITEMS_FOR_ALL_ZERO


def is_far_above(gain: float, excess: float) -> bool:
    """`gain` is the score minus its prediction. `excess` is how far that goes past the limit of chance."""
    return excess > 0 and gain > SMALLEST_LEAK


def is_classification(classes: int, items: int) -> bool:
    """Whether the targets are a few recurring labels, so that always giving the commonest is a shortcut."""
    return 1 < classes <= MOST_CLASSES and items >= classes * FEWEST_ITEMS_PER_CLASS


def is_usual_form(keys_in_form: int, keys: int) -> bool:
    """Whether so many keys are letters, say, that a corrected key must be one too."""
    return keys > 0 and keys_in_form / keys >= LEAST_SHARE_OF_A_USUAL_FORM


def shortcut_verdict(p_holm: float, low: float, high: float, chance: float) -> ShortcutVerdict:
    if p_holm < SHORTCUT_SIGNIFICANCE and low > chance:
        return ShortcutVerdict.WORKS
    if high < chance + NEGLIGIBLE_SHORTCUT:
        return ShortcutVerdict.NOT_FOUND
    return ShortcutVerdict.UNDECIDED


def first_place_passes(leaders_before: Set[str], leaders_after: Set[str]) -> bool:
    """Making or breaking a tie for first place is not enough."""
    return leaders_before.isdisjoint(leaders_after)
