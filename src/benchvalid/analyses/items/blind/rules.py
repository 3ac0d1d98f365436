"""The decisions about the blind reader and its cues, as functions of plain numbers."""

FEWEST_GROUPS_TO_LEARN = 10
FEWEST_ITEMS_IN_A_SUBSET = 10
_MOST_COPIES_IN_A_SMALL_BENCHMARK = 3
CUE_SIGNIFICANCE = 0.05
SMALLEST_CUE = 0.01
"""A cue that adds less than this to a guess is not worth a repair."""


def can_learn(groups: int) -> bool:
    """Whether there are enough unrelated items to learn from some and test on others."""
    return groups >= FEWEST_GROUPS_TO_LEARN


def most_copies(items: int) -> float:
    """More alike items than this come from a template. As one group they would leave too few to learn from."""
    return max(items / FEWEST_GROUPS_TO_LEARN, _MOST_COPIES_IN_A_SMALL_BENCHMARK)


def are_copies(keys: int, share_of_items: float) -> bool:
    """Alike items with one key are copies, however many. But one key to most of a benchmark is a shortcut."""
    return keys == 1 and share_of_items <= 0.5


def can_test_subset(items: int, all_items: int) -> bool:
    return FEWEST_ITEMS_IN_A_SUBSET <= items < all_items


def stands_out(lowest_gain: float, highest_gain_on_all: float, *, works_on_all: bool) -> bool:
    """Whether a shortcut that works in a subset tells more than the same rule does on the whole benchmark."""
    return not works_on_all or lowest_gain > highest_gain_on_all


def gives_key_away(p_holm: float, gain: float, lowest_gain: float) -> bool:
    """`gain` is the cue's score minus chance, and `lowest_gain` the low end of its interval minus chance."""
    return p_holm < CUE_SIGNIFICANCE and gain >= SMALLEST_CUE and lowest_gain > 0


def smallest_p(chance: float, groups: int) -> float:
    """No result is rarer than guessing right in every group, however little the scores vary."""
    return chance**groups
