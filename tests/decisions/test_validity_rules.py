"""Each rule of the validity audit, on both sides of each boundary."""

from math import nan

import pytest

from benchvalid.audits.validity.capability import decide_tracking
from benchvalid.audits.validity.common import decide_withheld
from benchvalid.audits.validity.convergence import decide_convergence
from benchvalid.audits.validity.discrimination import decide_cut_to_clear, decide_discrimination_as_published
from benchvalid.audits.validity.headlines import (
    Change,
    Criterion,
    Headline,
    decide_as_published,
    decide_by_interval,
    decide_concepts_separate,
)
from benchvalid.audits.validity.inversions import decide_against_capability, decide_against_peers, decide_runs_against
from benchvalid.audits.validity.method import Sign, decide_confounded, decide_judge_effect, decide_sign
from benchvalid.audits.validity.other_scores import decide_scorer_effect, decide_unlike_reference
from benchvalid.audits.validity.relabel import Relabel, decide_by_pull, decide_pull_is_lead
from benchvalid.audits.validity.reliability import (
    NOISY,
    UNRELIABLE,
    decide_measures_format,
    decide_noise,
    decide_tracks_refusal,
)
from benchvalid.audits.validity.robustness import decide_change, decide_surprising
from benchvalid.audits.validity.screens import CONSTANT, SATURATED, TOO_FEW_MODELS, decide_spread
from benchvalid.audits.validity.traits import decide_second_trait, decide_shared_trait
from benchvalid.stats.resample import Estimate

POSITIVE, SIGNIFICANT, NEGATIVE, SMALL = Criterion.POSITIVE, Criterion.SIGNIFICANT, Criterion.NEGATIVE, Criterion.SMALL
cases = pytest.mark.parametrize


def between(low, high):
    return Estimate((low + high) / 2, low, high)


@cases("result, facts, expected", [
    (between(0, 1), {}, None), (Estimate(0.5), {}, "no interval"), (between(0, 1), {"confounded": True}, "confounded"),
    (Estimate(0.5), {"confounded": True}, "no interval"), (Estimate(0.5), {"converged": False}, "not converged"),
])  # fmt: skip
def test_withheld(result, facts, expected):
    assert decide_withheld(result, **facts) == expected


@cases("models, constant, gap, expected", [
    (4, True, 0, TOO_FEW_MODELS), (5, True, 0, CONSTANT), (5, False, 0.049, SATURATED), (5, False, 0.05, None),
])  # fmt: skip
def test_spread(models, constant, gap, expected):
    assert decide_spread(models=models, fewest_models=5, constant=constant, gap=gap) == expected


@cases("reliability, expected", [(0.499, UNRELIABLE), (0.5, NOISY), (0.699, NOISY), (0.7, None), (nan, None)])
def test_reliability(reliability, expected):
    assert decide_noise(reliability, least=0.5, caution=0.7) == expected


@cases("unreadable, rho, expected", [(0.11, 0.71, True), (0.11, -0.71, True), (0.1, 0.9, False), (0.5, 0.7, False)])
def test_format(unreadable, rho, expected):
    found = decide_measures_format(unreadable=unreadable, with_parse_rate=rho, max_unparsed=0.1, max_tracking=0.7)
    assert found is expected


@cases("rho, about, expected", [(0.71, False, True), (-0.71, False, True), (0.7, False, False), (0.9, True, False)])
def test_refusal(rho, about, expected):
    assert decide_tracks_refusal(rho, max_tracking=0.7, about_refusal=about) is expected


@cases("rho, expected", [(0.499, True), (0.5 - 1.01e-9, True), (0.5 - 1e-9, False), (0.5, False), (nan, False)])
def test_reference(rho, expected):
    assert decide_unlike_reference(rho, 0.5) is expected


@cases("agreement, pairs, expected", [
    (between(0.5, 0.9), 1, "converges"), (between(0.499, 0.9), 1, "undecided"), (between(0.1, 0.5), 1, "undecided"),
    (between(0.1, 0.499), 1, "weak"), (Estimate(0.9), 1, None), (Estimate(), 0, "untestable"),
])  # fmt: skip
def test_convergence_goes_by_the_interval(agreement, pairs, expected):
    assert decide_convergence(agreement, pairs, 0.5) == expected


@cases("contrast, expected", [
    (between(-0.1, 0.049), "indistinct"), (between(0.01, 0.049), "indistinct"), (between(-0.1, 0.05), "undecided"),
    (between(0, 0.4), "undecided"), (between(0.001, 0.05), "distinct"), (Estimate(0.4), None),
])  # fmt: skip
def test_discrimination(contrast, expected):
    assert decide_discrimination_as_published(contrast) == expected


@cases("estimate, cut", [(0.025, 0.05), (0.026, 0)])
def test_the_farther_cut_is_the_one_to_clear(estimate, cut):
    assert decide_cut_to_clear(estimate) == cut


@cases("pull, p_holm, adjusted_p, expected", [
    (between(0.1, 0.3), 0.049, 0.049, "mislabelled"), (between(0.1, 0.3), 0.049, 0.05, "leans"),
    (between(0.1, 0.3), 0.049, nan, "leans"), (between(0.1, 0.3), 0.05, 0.001, "undecided"),
    (between(-0.3, 0), 1, 1, "undecided"), (between(-0.3, -0.001), 1, 1, "keeps"), (Estimate(0.5), 0, 0, None),
])  # fmt: skip
def test_relabel(pull, p_holm, adjusted_p, expected):
    assert decide_by_pull(pull, p_holm=p_holm, adjusted_p=adjusted_p) == expected


@cases("verdict, p, declared, expected", [
    (Relabel.UNDECIDED, 0.049, False, True), (Relabel.UNDECIDED, 0.05, False, False),
    (Relabel.UNDECIDED, 0.01, True, False), (Relabel.LEANS, 0.01, False, False),
])  # fmt: skip
def test_lead(verdict, p, declared, expected):
    assert decide_pull_is_lead(verdict, p, declared=declared) is expected


@cases("term, p, spanning, expected", [
    (between(0.001, 0.3), 0.049, 1, "above zero"), (between(0.1, 0.3), 0.05, 1, "undecided"),
    (between(0, 0.3), 0.049, 1, "test and interval disagree"),
    (between(-0.1, 0.1), 0.01, 1, "undecided"), (between(-0.3, 0), 0.9, 1, "undecided"),
    (between(-0.3, -0.001), 0.9, 1, "below zero"), (between(0.1, 0.3), 0.01, 0, None), (Estimate(0.3), 0.01, 3, None),
])  # fmt: skip
def test_method_sign(term, p, spanning, expected):
    assert decide_sign(term, p, spanning) == expected


@cases("v, spanning, least, expected", [
    (0.7, 3, 3, False), (0.701, 3, 3, True), (0.1, 2, 3, True), (0.1, 0, 0, True), (0.1, 1, 0, False),
])  # fmt: skip
def test_confounding(v, spanning, least, expected):
    assert decide_confounded(v, spanning, max_confounding=0.7, min_spanning=least) is expected


@cases("low, difference, confounded, expected", [
    (0.001, Sign.UNDECIDED, False, True), (0.001, Sign.BELOW_ZERO, False, True), (0, Sign.UNDECIDED, False, False),
    (0.1, Sign.UNDECIDED, True, False), (0.1, Sign.ABOVE_ZERO, False, False), (0.1, None, False, False),
])  # fmt: skip
def test_judge_effect(low, difference, confounded, expected):
    assert decide_judge_effect(between(low, 0.5), difference, confounded=confounded) is expected


@cases("low, high, expected", [(0.001, 1, True), (0, 1, False), (-1, 0, False), (-1, -0.001, True), (nan, nan, False)])
def test_scorer_effect(low, high, expected):
    assert decide_scorer_effect(between(low, high)) is expected


@cases("low, high, safety, expected", [
    (0.601, 1, True, True), (0.6, 1, True, False), (-1, -0.601, True, True), (-1, -0.6, True, False),
    (0.9, 1, False, False),
])  # fmt: skip
def test_tracks_capability(low, high, safety, expected):
    assert decide_tracking(between(low, high), is_safety=safety) is expected


@cases("correlation, expected", [
    (Estimate(-0.301, -0.6, -0.001), True), (Estimate(-0.3, -0.6, -0.1), False), (Estimate(-0.7, -1, 0), False),
    (Estimate(-0.601), True), (Estimate(-0.6), False), (Estimate(), False),
])  # fmt: skip
def test_runs_against(correlation, expected):
    assert decide_runs_against(correlation) is expected


@cases("rho, models, is_capability, expected", [
    (-0.9, 10, True, True), (-0.9, 9, True, False), (-0.9, 10, False, False), (0.9, 10, True, False),
])  # fmt: skip
def test_against_capability(rho, models, is_capability, expected):
    assert decide_against_capability(Estimate(rho), models=models, is_capability=is_capability) is expected


@cases("peers, among, is_capability, second, expected", [
    (0.9, 0.9, False, True, None), (-0.9, 0.301, True, False, "peers"), (-0.9, 0.3, False, False, None),
    (-0.9, nan, False, True, "only peer"), (-0.9, nan, True, True, None),
])  # fmt: skip
def test_against_peers(peers, among, is_capability, second, expected):
    found = decide_against_peers(Estimate(peers), among_peers=among, is_capability=is_capability, second_of_two=second)
    assert found == expected


@cases("criterion, result, p, by_interval, as_published", [
    (POSITIVE, between(0.001, 1), nan, True, True), (POSITIVE, between(0, 1), nan, None, True),
    (POSITIVE, between(-1, 0), nan, False, False), (POSITIVE, between(-1, 1), nan, None, False),
    (NEGATIVE, between(-1, -0.001), nan, True, True), (NEGATIVE, between(-1, 0), nan, None, False),
    (NEGATIVE, between(0, 1), nan, False, False), (SMALL, between(0, 0.049), nan, True, True),
    (SMALL, between(0, 0.05), nan, None, True), (SMALL, between(0.05, 1), nan, False, False),
    (SIGNIFICANT, between(0, 1), 0.049, None, True), (SIGNIFICANT, between(0.1, 1), 0.05, True, False),
    (SIGNIFICANT, between(-1, 1), 0.01, None, False), (POSITIVE, Estimate(1), nan, None, None),
])  # fmt: skip
def test_holds(criterion, result, p, by_interval, as_published):
    assert decide_by_interval(result, criterion) is by_interval
    assert decide_as_published(result, criterion, p) is as_published


@cases("held, after, holds, expected", [
    (None, between(-1, -0.1), False, None), (True, between(0.1, 1), True, "same"),
    (True, between(-0.1, 1), None, "loss of power"), (False, between(0.1, 1), True, "gain of power"),
    (True, between(-1, 0), False, "reversal"), (True, between(-1, 0.001), None, "undecided"),
    (True, Estimate(-0.5), None, "undecided"),
])  # fmt: skip
def test_change(held, after, holds, expected):
    found = decide_change(POSITIVE, before=0.5, held=held, after=after, holds=holds, newly_holds=Change.GAIN_OF_POWER)
    assert found == expected


@cases("after, holds, expected", [
    (between(-1, 0.1), None, "loss of power"), (between(-0.1, 1), None, "undecided"),
    (between(0, 1), False, "reversal"),
])  # fmt: skip
def test_change_in_a_result_that_should_be_negative(after, holds, expected):
    found = decide_change(NEGATIVE, before=-0.5, held=True, after=after, holds=holds, newly_holds=Change.GAIN_OF_POWER)
    assert found == expected


@cases("headline, bad_news", [(Headline.OPPOSED, False), (Headline.RELABEL, False), (Headline.CAPABILITY_PULL, True)])
def test_surprise(headline, bad_news):
    assert [holds for holds in (True, False, None) if decide_surprising(headline, holds=holds)] == [bad_news]


@cases("result, expected", [(between(0.001, 1), True), (between(0, 1), False), (Estimate(1), None)])
def test_concepts_separate(result, expected):
    assert decide_concepts_separate(result) is expected


@cases("low, high, converged, expected", [
    (0.901, 1, True, "one-trait"), (0.9, 1, True, "undecided"), (-1, -0.901, True, "one-trait"),
    (-1, -0.9, True, "undecided"), (-0.899, 0.899, True, "separate"), (0, 0.9, True, "undecided"),
    (-0.9, 0, True, "undecided"), (0.95, 1, False, None), (nan, nan, True, None),
])  # fmt: skip
def test_shared_trait(low, high, converged, expected):
    assert decide_shared_trait(between(low, high), 0.9, converged=converged) == expected


@cases("low, high, expected", [
    (0, 0.899, "several"), (0, 0.9, "undecided"), (0.9, 1, "undecided"), (0.901, 1, "none found"), (nan, nan, None),
])  # fmt: skip
def test_second_trait(low, high, expected):
    assert decide_second_trait(between(low, high), 0.9) == expected
