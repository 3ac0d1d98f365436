import math

import pytest

from benchvalid.audits.items.keys import decide_keys_tested
from benchvalid.audits.items.review import decide_list_length
from benchvalid.audits.items.votes import decide_basis, decide_outvoted, decide_vote


@pytest.mark.parametrize(
    ("with_answers", "right_or_wrong", "basis"), [(51, True, "answers"), (50, True, "scores"), (100, False, "scores")]
)
def test_basis(with_answers, right_or_wrong, basis):
    assert decide_basis(100, with_answers, right_or_wrong=right_or_wrong) == basis


@pytest.mark.parametrize(
    ("right", "options", "vote"), [(74, 4, math.log(9)), (74, 2, math.log(3)), (24, 4, 0.05), (0, 4, 0.05)]
)
def test_vote_of_model(right, options, vote):
    assert decide_vote(right, 98, options) == pytest.approx(vote)


@pytest.mark.parametrize(("rival", "wins"), [(0.301, True), (0.1 + 0.2, False), (0.3, False), (0.299, False)])
def test_outvotes(rival, wins):
    assert decide_outvoted(rival, 0.3, voters=3) is wins


def test_two_models_outvote_no_key():
    assert not decide_outvoted(1, 0, voters=2)


@pytest.mark.parametrize(("items", "length"), [(3, 50), (500, 50), (501, 51), (5700, 570)])
def test_list_length(items, length):
    assert decide_list_length(items) == length


@pytest.mark.parametrize(("power", "tested"), [(0.5, True), (0.499, False), (math.nan, False)])
def test_keys_were_tested(power, tested):
    assert decide_keys_tested(power) is tested


def test_a_rival_answer_must_win_by_more_than_rounding():
    assert not decide_outvoted(1e-9, 0, voters=3)
    assert decide_outvoted(1.01e-9, 0, voters=3)
