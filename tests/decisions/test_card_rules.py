"""The rules of the unique share and the cards, on both sides of each boundary."""

from math import nan

import numpy as np
import pytest

from benchvalid.audits.validity.benchmarks import Screen
from benchvalid.audits.validity.cards.beyond_capability import CapabilityFacts, decide_capability
from benchvalid.audits.validity.cards.headroom import decide_headroom
from benchvalid.audits.validity.cards.peers import PeerFacts, decide_low_on_the_full_range, decide_peers
from benchvalid.audits.validity.cards.redundant import decide_redundant
from benchvalid.audits.validity.cards.reliable import decide_from_totals, decide_reliable
from benchvalid.audits.validity.cards.reply import decide_wide
from benchvalid.audits.validity.cards.scoring import MethodFacts, decide_method
from benchvalid.audits.validity.follows import Follows
from benchvalid.audits.validity.picks import decide_baseline, decide_beats_most_run, decide_size
from benchvalid.audits.validity.redundancy import decide_shortfall, decide_uniqueness
from benchvalid.audits.validity.relabel import Relabel
from benchvalid.audits.validity.surprises import decide_worth_reporting
from benchvalid.stats.resample import Estimate

NONE = Estimate()


def span(low, high):
    return Estimate((low + high) / 2, low, high)


def words(answer):
    return ", ".join(filter(None, (answer.status, answer.ground, answer.doubt)))


@pytest.mark.parametrize(
    ("models", "families", "asked", "varies", "expected"),
    [
        (12, 5, 3, True, None),
        (11, 5, 3, True, "few models"),
        (12, 4, 3, True, "few families"),
        (12, 5, 6, True, "few families"),
        (12, 5, 5, False, "no spread"),
    ],
)
def test_shortfall(models, families, asked, varies, expected):
    assert decide_shortfall(models=models, families=families, min_families=asked, varies=varies) == expected


def test_baseline():
    found = [decide_baseline([9, 8, 8, 7], size) for size in (1, 2, 3, 4)]
    assert found == ["most run", "most run, random ties", "most run", "most run"]
    assert [decide_baseline([9, 9], size) for size in (1, 2)] == ["random sets", "most run"]


def test_the_size_of_a_list():
    assert [decide_size(None, benchmarks) for benchmarks in (2, 3, 9, 10, 12)] == [1, 1, 4, 5, 5]
    assert decide_size(7, 8) == 7


def test_a_miss_is_worth_reporting_from_five_points():
    misses, widths = np.array([0.0499, 0.05, 4.99, 5, 0.001]), np.array([1, 1, 100, 100, np.nan])
    assert decide_worth_reporting(misses, widths).tolist() == [False, True, False, True, True]


@pytest.mark.parametrize(
    ("share", "reliability", "verdict", "card"),
    [
        (span(0, 0.099), NONE, "redundant", "problem, predicted"),
        (span(0, 0.1), NONE, "undecided", "caution, predicted"),
        (span(0, 0.199), NONE, "undecided", "caution, predicted"),
        (span(0, 0.2), NONE, "undecided", "unknown, undecided"),
        (span(0.2, 0.5), span(0.99, 1), "undecided", "unknown, undecided"),
        (span(0.21, 0.5), span(0.99, 1), "adds", "good, adds"),
        (span(0.41, 0.5), span(0.7, 1), "adds", "good, adds"),
        (span(0.39, 0.5), span(0.7, 1), "unpredicted", "unknown, may be noise"),
        (span(0.8, 1), Estimate(0.99), "unpredicted", "unknown, may be noise"),
        (Estimate(0.01), NONE, "undecided", "unknown, undecided"),
        (NONE, NONE, "undecided", "unknown, few families"),
    ],
)
def test_uniqueness(share, reliability, verdict, card):
    assert decide_uniqueness(share, reliability) == verdict
    assert words(decide_redundant(share, reliability, is_copy=False)) == card
    assert words(decide_redundant(share, reliability, is_copy=True)) == "problem, copy"


def test_beats_most_run():
    gains = [span(0.01, 1), span(0, 1), span(-1, 0), span(-1, -0.01), NONE]
    assert [decide_beats_most_run(gain) for gain in gains] == [True, None, None, False, None]


def test_an_interval_is_wide_beyond_six_tenths():
    found = [decide_wide(each) for each in (span(0, 0.6), span(0, 0.61), Estimate(0.5))]
    assert found == [False, True, True]


@pytest.mark.parametrize(
    ("reliability", "ability_range", "expected"),
    [
        (NONE, 1, "unknown, few families"),
        (span(0.1, 0.49), 0.8, "problem, unreliable"),
        (span(0.1, 0.49), 0.79, "caution, unreliable, narrow range"),
        (span(0.1, 0.5), 1, "caution, noisy"),
        (span(0, 0.69), 1, "caution, noisy"),
        (span(0, 0.7), 1, "unknown, undecided"),
        (Estimate(0.1), 1, "unknown, undecided"),
        (Estimate(0.69, 0.6, 0.8), 1, "caution, noisy"),
        (Estimate(0.7, 0.6, 0.8), 1, "unknown, undecided"),
        (span(0.7, 0.9), 1, "unknown, undecided"),
        (span(0.71, 0.9), 0.1, "good, reliable"),
        (Estimate(0.99), 1, "unknown, undecided"),
    ],
)
def test_reliable(reliability, ability_range, expected):
    assert words(decide_reliable(reliability, least=0.5, caution=0.7, ability_range=ability_range)) == expected


def test_totals_can_only_clear_a_benchmark_of_noise():
    found = [words(decide_from_totals(predicted, enough=0.7)) for predicted in (0.71, 0.7, nan)]
    assert found == ["good, reliable", "unknown, no items", "unknown, no items"]


@pytest.mark.parametrize(
    ("changes", "expected"),
    [
        ({}, "good, room"),
        ({"room": 0.099}, "caution, near ceiling"),
        ({"room": 0, "families_at_ceiling": 2}, "caution, near ceiling"),
        ({"room": 0, "families_at_ceiling": 3}, "problem, at ceiling"),
        ({"room": 0, "families_at_ceiling": 3, "enough_families": False}, "caution, near ceiling"),
        ({"bunched": True}, "caution, bunched"),
        ({"enough_families": False}, "unknown, few families"),
        ({"room": nan}, "unknown, no ceiling"),
        ({"has_strong_model": False}, "unknown, no strong model"),
    ],
)
def test_headroom(changes, expected):
    usual = {"room": 0.1, "families_at_ceiling": 0, "bunched": False, "enough_families": True, "has_strong_model": True}
    assert words(decide_headroom(**usual | changes)) == expected


INVERTED = {"inverted": True, "with_peers": span(-1, -0.1), "among_peers": span(0.1, 1)}
UNRELATED = {"with_capability": span(-0.49, 0), "among_peers_on_its_models": span(0.51, 1), "ability_range": 0.3}


@pytest.mark.parametrize(
    ("changes", "expected"),
    [
        ({"has_label": False, "with_peers": NONE, "inverted": True}, "unknown, no label"),
        ({"has_label": False, "with_peers": NONE, "follows": Follows.SUGGESTED}, "unknown, suggested"),
        ({"follows": Follows.CONFIRMED, "ability_range": 0.1}, "good, follows label"),
        ({"follows": Follows.CONFIRMED, "flag": Relabel.LEANS}, "caution, leans"),
        ({"follows": Follows.MISLABELLED, "with_peers": span(0.9, 1), "ability_range": 0.1}, "problem, mislabelled"),
        ({"follows": Follows.UNDECIDED, "with_peers": span(0.51, 1), "ability_range": 0.1}, "good, agrees"),
        ({"concept_is_weak": True, "ability_range": 0.79}, "unknown, disagrees, narrow range"),
        ({"concept_is_weak": True, "ability_range": 0.8}, "problem, disagrees"),
        ({"concept_is_weak": True, "with_peers": span(0, 0.199), "ability_range": 0.5}, "problem, disagrees"),
        ({"with_peers": span(0, 0.201), "ability_range": 0.5}, "unknown, disagrees, narrow range"),
        ({"with_peers": span(-0.4, -0.2), "ability_range": 0.1}, "caution, disagrees"),
        (UNRELATED, "problem, disagrees"),
        (UNRELATED | {"among_peers_on_its_models": span(0.5, 1)}, "unknown, disagrees, narrow range"),
        (UNRELATED | {"with_capability": span(0, 0.5)}, "unknown, disagrees, narrow range"),
        (UNRELATED | {"with_capability": span(-0.5, 0)}, "unknown, disagrees, narrow range"),
        (UNRELATED | {"with_capability": span(-0.4, -0.01)}, "unknown, disagrees, narrow range"),
        (UNRELATED | {"with_peers": span(0.01, 0.4)}, "unknown, disagrees, narrow range"),
        ({"concept_is_weak": True, "direction_uncertain": True}, "caution, disagrees, guessed direction"),
        ({"with_peers": NONE}, "unknown, no peers"),
        ({"with_peers": span(0.51, 1)}, "good, agrees"),
        ({"with_peers": span(0.5, 1)}, "unknown, undecided"),
        ({"with_peers": span(0, 0.5)}, "unknown, undecided"),
        ({"with_peers": Estimate(0.99)}, "unknown, undecided"),
        ({"among_peers": span(0.5, 1)}, "caution, disagrees"),
        ({"among_peers": span(0.51, 1)}, "problem, disagrees"),
        ({"among_peers": span(0.51, 1), "direction_uncertain": True}, "caution, disagrees, guessed direction"),
        ({"concept_is_weak": True}, "problem, disagrees"),
        ({"concept_is_weak": True, "weakness_is_fragile": True}, "caution, disagrees, fragile"),
        ({"flag": Relabel.MISLABELLED}, "problem, mislabelled"),
        ({"flag": Relabel.LEANS}, "caution, leans"),
        (INVERTED, "problem, inverted"),
        (INVERTED | {"with_peers": span(-1, 0)}, "caution, inverted"),
        (INVERTED | {"among_peers": span(0, 1)}, "caution, inverted"),
        (INVERTED | {"direction_uncertain": True}, "caution, inverted, guessed direction"),
    ],
)
def test_peers(changes, expected):
    facts = PeerFacts(has_label=True, with_peers=span(0, 0.49))._replace(**changes)
    assert words(decide_peers(facts, converges_at=0.5)) == expected


SAFETY = {"is_safety": True}


@pytest.mark.parametrize(
    ("correlation", "changes", "expected"),
    [
        (NONE, {}, "unknown, no capability score"),
        (Estimate(0.99), SAFETY, "unknown, undecided"),
        (span(0.61, 0.9), SAFETY | {"follows_a_concept": True}, "problem, mostly capability"),
        (span(-0.9, -0.61), SAFETY, "problem, mostly capability"),
        (span(0.6, 0.9), SAFETY, "caution, mostly capability"),
        (span(-0.9, -0.6), SAFETY, "caution, mostly capability"),
        (Estimate(0.7, -0.61, 0.98), SAFETY, "unknown, undecided"),
        (Estimate(0.6, 0.5, 0.7), SAFETY, "unknown, may be noise"),
        (span(0.81, 0.9), {}, "caution, general"),
        (span(-0.9, -0.81), {}, "caution, general"),
        (span(0.81, 0.9), {"follows_a_concept": True, "ability_range": 0.1}, "good, beyond capability"),
        (span(0.8, 0.9), {"least_signal": 1}, "good, beyond capability"),
        (span(0.8, 0.9), {"least_signal": 1, "ability_range": 0.79}, "unknown, beyond capability, narrow range"),
        (span(0.61, 0.9), {"concept_is_general": True}, "caution, general"),
        (span(0.6, 0.9), {"concept_is_general": True}, "unknown, undecided"),
        (span(0.61, 0.9), {}, "unknown, undecided"),
        (span(-0.5, 0.1), {"least_signal": 0.36}, "good, beyond capability"),
        (span(-0.5, 0.1), {"least_signal": 0.34}, "unknown, may be noise"),
        (span(0, 0), {"least_signal": 0.101}, "good, beyond capability"),
        (span(0, 0), {"least_signal": 0.1}, "unknown, may be noise"),
        (span(0, 0.79), {}, "unknown, may be noise"),
        (span(0, 0.8), {}, "unknown, undecided"),
    ],
)
def test_capability(correlation, changes, expected):
    assert words(decide_capability(CapabilityFacts(correlation, **changes))) == expected


SMALL, LARGE, OPEN = span(0.1, 0.24), span(0.051, 0.25), span(0.05, 0.25)
FILLING = {"shared_by_format": SMALL, "format_fills_the_grid": True}
MARKED = {"shared_by_format": LARGE, "usual_in_its_format": 0.2}
UNPARSED = {"failed": [Screen.FORMAT_COMPLIANCE]}


@pytest.mark.parametrize(
    ("changes", "expected"),
    [
        ({}, "unknown, no contrast"),
        ({"has_format": False}, "unknown, no format"),
        ({"shared_by_format": SMALL}, "good, free of format"),
        ({"shared_by_format": LARGE}, "caution, follows method"),
        ({"shared_by_format": LARGE, "between_scorers": span(0.91, 1)}, "caution, follows method"),
        (MARKED | {"with_its_format": 0.1}, "caution, follows method"),
        (MARKED | {"with_its_format": 0.099}, "unknown, mark of others"),
        ({"shared_by_format": OPEN}, "unknown, undecided"),
        (FILLING | {"shared_by_other_formats": [OPEN]}, "unknown, no contrast"),
        (FILLING | {"shared_by_other_formats": [OPEN, SMALL]}, "good, free of format"),
        (FILLING | {"shared_by_other_formats": [LARGE, SMALL]}, "unknown, no contrast"),
        (UNPARSED | {"with_parse_rate": span(-1, -0.7)}, "caution, follows parsing"),
        (UNPARSED | {"with_parse_rate": span(0.71, 1)}, "problem, follows parsing"),
        (UNPARSED | {"with_parse_rate": span(-1, -0.71)}, "problem, follows parsing"),
        (UNPARSED | {"with_parse_rate": span(0.7, 1)}, "caution, follows parsing"),
        ({"failed": [Screen.TRACKS_REFUSAL]}, "caution, follows refusal"),
        ({"failed": [Screen.REFERENCE_DISAGREES]}, "caution, unlike reference"),
        ({"scorer_effect": True}, "caution, scorer matters"),
        ({"judge_effect": True}, "caution, judge effect"),
        ({"between_scorers": span(0.91, 1)}, "good, scorers agree"),
        ({"between_scorers": span(0.9, 1)}, "unknown, no contrast"),
    ],
)
def test_method(changes, expected):
    assert words(decide_method(MethodFacts(**changes), max_tracking=0.7)) == expected


@pytest.mark.parametrize(("correlation", "cut", "expected"), [
    (0.199, 0.5, True), (0.2, 0.5, False), (0.499, 0.8, True), (0.501, 0.8, False), (-0.3, 0.5, True),
])  # fmt: skip
def test_a_correlation_on_half_of_the_range(correlation, cut, expected):
    assert decide_low_on_the_full_range(correlation, 0.5, cut) is expected
