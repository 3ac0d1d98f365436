from math import log, nan

import pytest

from benchvalid.audits.items import troubles
from benchvalid.audits.items.copies import decide_copy_by_scores
from benchvalid.audits.items.corrections import decide_usual_form
from benchvalid.audits.items.discrimination import decide_can_measure_reliability, decide_constant
from benchvalid.audits.items.keys import decide_can_vote, decide_majority, decide_suspect_key
from benchvalid.audits.items.models import decide_all_zero, decide_far_above
from benchvalid.audits.items.moves import (
    CORRECTED,
    CORRECTED_NEW_LEADER,
    UNFLAGGED,
    UNFLAGGED_NEW_LEADER,
    Repair,
    decide_move,
)
from benchvalid.audits.items.shortcuts.search import (
    ShortcutSize,
    ShortcutVerdict,
    decide_classification,
    decide_shortcut,
    decide_size,
)
from benchvalid.audits.items.troubles import Verdict
from benchvalid.audits.items.unanswerable import decide_breaks_rule, decide_one_word_parser, decide_too_long
from benchvalid.core.key_disputes import decide_reordered


@pytest.mark.parametrize(
    ("lowest", "highest", "models", "expected"),
    [(1, 1, 3, True), (1, 1, 2, False), (0.999, 1, 3, False), (nan, nan, 3, False)],
)
def test_constant(lowest, highest, models, expected):
    assert decide_constant(lowest, highest, models) is expected


@pytest.mark.parametrize(
    ("fits", "declared", "ever_passed", "expected"),
    [
        (True, True, False, False),
        (True, False, False, False),
        (False, True, True, True),
        (False, True, False, True),
        (False, False, False, True),
        (False, False, True, False),
    ],
)
def test_breaking_an_answer_rule(fits, declared, ever_passed, expected):
    assert decide_breaks_rule(fits=fits, declared=declared, ever_passed=ever_passed) is expected


@pytest.mark.parametrize(("answers", "with_spaces", "expected"), [(50, 0, True), (49, 0, False), (50, 1, False)])
def test_a_one_word_parser(answers, with_spaces, expected):
    assert decide_one_word_parser(answers, with_spaces) is expected


@pytest.mark.parametrize(
    ("words", "one_word_parser", "ever_passed", "expected"),
    [(2, True, False, True), (1, True, False, False), (2, False, False, False), (2, True, True, False)],
)
def test_a_target_too_long_for_the_parser(words, one_word_parser, ever_passed, expected):
    assert decide_too_long(words, one_word_parser=one_word_parser, ever_passed=ever_passed) is expected


@pytest.mark.parametrize(
    ("chance", "items", "expected"),
    [(0.0099, 2, True), (0.01, 2, False), (0.0099 / 4950, 100, True), (0.0101 / 4950, 100, False)],
)
def test_a_copy_by_scores_allows_for_every_pair(chance, items, expected):
    assert decide_copy_by_scores(log(chance), items) is expected


@pytest.mark.parametrize(("q", "expected"), [(0.1, True), (0.101, False), (nan, False)])
def test_suspect_key(q, expected):
    assert decide_suspect_key(q, 0.1) is expected


@pytest.mark.parametrize(("votes", "expected"), [(5.01, True), (5, False)])
def test_majority(votes, expected):
    assert decide_majority(votes, 10) is expected


@pytest.mark.parametrize(("families", "expected"), [(5, True), (4, False)])
def test_enough_families_to_vote_on_a_key(families, expected):
    assert decide_can_vote(families) is expected


@pytest.mark.parametrize(("models", "item_families", "expected"), [(5, 4, True), (4, 4, False), (5, 3, False)])
def test_enough_for_reliability(models, item_families, expected):
    assert decide_can_measure_reliability(models, item_families) is expected


@pytest.mark.parametrize(
    ("items", "nonzero", "higher_is_better", "expected"),
    [(10, 0, True, True), (9, 0, True, False), (10, 1, True, False), (10, 0, False, False)],
)
def test_all_zero(items, nonzero, higher_is_better, expected):
    assert decide_all_zero(items, nonzero, higher_is_better=higher_is_better) is expected


@pytest.mark.parametrize(
    ("gain", "excess", "expected"), [(0.101, 0.001, True), (0.1, 0.001, False), (0.101, 0, False), (nan, nan, False)]
)
def test_far_above(gain, excess, expected):
    assert decide_far_above(gain, excess) is expected


@pytest.mark.parametrize(
    ("classes", "items", "expected"), [(1, 99, False), (2, 6, True), (2, 5, False), (10, 99, True), (11, 99, False)]
)
def test_classification(classes, items, expected):
    assert decide_classification(classes, items) is expected


@pytest.mark.parametrize(
    ("p_holm", "high", "expected"),
    [
        (0.049, 0.9, ShortcutVerdict.WORKS),
        (0.049, 0.3, ShortcutVerdict.WORKS),
        (0.05, 0.9, ShortcutVerdict.UNDECIDED),
        (0.05, 0.35, ShortcutVerdict.UNDECIDED),
        (0.05, 0.349, ShortcutVerdict.NOT_FOUND),
        (nan, nan, ShortcutVerdict.UNDECIDED),
    ],
)
def test_shortcut(p_holm, high, expected):
    assert decide_shortcut(p_holm, 0.26, high, chance=0.25) is expected


@pytest.mark.parametrize(
    ("low", "high", "expected"),
    [
        (0.251, 0.9, ShortcutVerdict.WORKS),
        (0.25, 0.9, ShortcutVerdict.UNDECIDED),
        (0.25, 0.3, ShortcutVerdict.NOT_FOUND),
        (nan, nan, ShortcutVerdict.UNDECIDED),
    ],
)
def test_a_shortcut_works_only_with_its_interval_above_chance(low, high, expected):
    assert decide_shortcut(0.001, low, high, chance=0.25) is expected


@pytest.mark.parametrize(
    ("before", "after", "expected"), [("a", "b", True), ("a", "a", False), ("a", "ab", False), ("ab", "b", False)]
)
def test_first_place_passes(before, after, expected):
    assert decide_move(Repair.CORRECTED_KEYS, set(before), set(after)) is (
        CORRECTED_NEW_LEADER if expected else CORRECTED
    )
    assert decide_move(Repair.WITHOUT_FLAGGED, set(before), set(after)) is (
        UNFLAGGED_NEW_LEADER if expected else UNFLAGGED
    )


def test_a_form_of_key_is_usual_from_nineteen_in_twenty():
    cases = [(95, 100), (94, 100), (1, 1), (0, 0)]
    assert [decide_usual_form(*case) for case in cases] == [True, False, True, False]


@pytest.mark.parametrize(
    ("low", "high", "expected"),
    [
        (0.1, 0.2, ShortcutSize.LARGE),
        (0.099, 0.2, ShortcutSize.UNSURE),
        (0.01, 0.1, ShortcutSize.UNSURE),
        (0.01, 0.099, ShortcutSize.SMALL),
    ],
)
def test_a_shortcut_is_large_or_small_only_if_its_whole_interval_is(low, high, expected):
    assert decide_size(low, high) is expected


@pytest.mark.parametrize(
    ("on_benchmark", "on_its_items", "expected"),
    [
        (ShortcutSize.LARGE, ShortcutSize.LARGE, Verdict.LARGE_SHORTCUT),
        (ShortcutSize.UNSURE, ShortcutSize.LARGE, Verdict.SHORTCUT),
        (ShortcutSize.SMALL, ShortcutSize.UNSURE, Verdict.SHORTCUT_IN_PART),
        (ShortcutSize.SMALL, ShortcutSize.SMALL, Verdict.SMALL_SHORTCUT),
    ],
)
def test_a_shortcut_counts_by_what_it_adds_to_the_whole_score(on_benchmark, on_its_items, expected):
    assert troubles.decide_shortcut(on_benchmark, on_its_items) is expected


def test_one_broken_item_in_twenty_is_many():
    assert troubles.decide_broken(0.05) is Verdict.MANY_ITEMS_TO_READ
    assert troubles.decide_broken(0.049) is Verdict.ITEMS_TO_READ


def test_grave_troubles_come_first_and_then_the_larger():
    in_order = [
        (Verdict.LARGE_SHORTCUT, 0.6),
        (Verdict.MANY_ITEMS_TO_READ, 0.2),
        (Verdict.SUSPECT_SCORE, 0.01),
        (Verdict.KEYS_TO_CHECK, 0.7),
        (Verdict.SMALL_SHORTCUT, 0.04),
        (Verdict.KEYS_TO_CHECK, 0.03),
        (Verdict.ITEMS_TO_READ, 0.01),
    ]
    urgencies = [troubles.decide_urgency(*each) for each in in_order]
    assert urgencies == sorted(set(urgencies))


@pytest.mark.parametrize(
    ("keys_tested", "test_ran", "expected"),
    [
        (True, True, Verdict.NOTHING_FOUND),
        (False, True, Verdict.KEYS_UNDECIDED),
        (False, False, Verdict.KEYS_NOT_TESTED),
    ],
)
def test_only_tested_keys_clear_a_benchmark(keys_tested, test_ran, expected):
    verdict = troubles.decide_without_trouble(keys_tested=keys_tested, test_ran=test_ran)
    assert verdict is expected


@pytest.mark.parametrize(
    ("differing", "shared", "expected"), [(5, 5, True), (4, 4, False), (8, 20, True), (8, 21, False)]
)
def test_keys_that_differ_too_often_were_reordered(differing, shared, expected):
    assert decide_reordered(differing, shared) is expected
