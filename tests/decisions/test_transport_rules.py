"""Each rule of the transport audit, on both sides of every boundary."""

from math import nan

import pytest

from benchvalid.audits.transport import controls
from benchvalid.audits.transport.controls import ControlStatus, decide_negative, decide_pattern, decide_positive
from benchvalid.audits.transport.design import SUPPORTING_TAIL, Bounds, Factor, Measure
from benchvalid.audits.transport.effects import EffectStatus, decide_effect, decide_refuting_tail
from benchvalid.audits.transport.grade import decide_grade
from benchvalid.audits.transport.interfaces import decide_ranks_hold
from benchvalid.audits.transport.leader import ComparisonRow, decide_better, decide_order, decide_sturdiest
from benchvalid.audits.transport.one_factor import FactorVerdict, decide_factor
from benchvalid.audits.transport.profile import decide_minimum_missed, decide_split
from benchvalid.audits.transport.questions import decide_rank_stable, decide_repeatable, decide_transports
from benchvalid.audits.transport.trial import (
    MinimumStatus,
    Reason,
    Ruling,
    Verdict,
    Violation,
    decide,
    decide_guards,
    decide_minimum,
    decide_on_one_factor,
    decide_with_minimums,
    decide_without_tests,
    families_to_decide,
)
from calibration import transport as calibration
from calibration.harness import rates


def control(status):
    return None if status is None else ControlStatus(status)


def verdict(name):
    return None if name is None else Verdict(name)


@pytest.mark.parametrize(
    ("shortcut", "interface", "floor", "expected"),
    [
        (8, 8, 70, "transport-supported"),
        (-8, -8, 70, "transport-supported"),
        (8 + 1e-9, 0, 70 - 1e-9, "transport-supported"),
        (8 + 1.01e-9, 0, 70, "promising-but-confounded"),
        (0, 0, 70 - 1.01e-9, "insufficient-evidence"),
        (8.001, 0, 70, "promising-but-confounded"),
        (-8.001, 0, 70, "promising-but-confounded"),
        (0, 8.001, 70, "promising-but-confounded"),
        (0, -8.001, 70, "promising-but-confounded"),
        (0, 0, 69.999, "insufficient-evidence"),
        (20, 20, 69.999, "insufficient-evidence"),
    ],
)
def test_grade(shortcut, interface, floor, expected):
    assert decide_grade(shortcut, interface, floor, 70, 8) == expected


@pytest.mark.parametrize(
    ("supporting", "refuting", "families", "expected"),
    [
        ((-8, 8), (-12, 12), 5, "within"),
        ((-8, 8), (-12, 12), 4, "undecided"),
        ((-8.01, 8), (-12, 12), 5, "undecided"),
        ((-8, 8.01), (-12, 12), 5, "undecided"),
        ((10, 14), (8, 16), 5, "undecided"),
        ((10, 14), (8.01, 16), 5, "beyond"),
        ((10, 14), (8.01, 16), 4, "undecided"),
        ((-14, -10), (-16, -8), 5, "undecided"),
        ((-14, -10), (-16, -8.01), 5, "beyond"),
        ((nan, nan), (nan, nan), 5, "undecided"),
    ],
)
def test_effect_status(supporting, refuting, families, expected):
    assert decide_effect(Bounds(*supporting), Bounds(*refuting), families, 8) == expected


def test_the_tails_keep_each_wrong_verdict_to_five_percent():
    assert SUPPORTING_TAIL == 0.05
    assert [decide_refuting_tail(interfaces) for interfaces in (1, 2)] == [0.005, 0.0025]


@pytest.mark.parametrize(
    ("low", "high", "complete", "expected"),
    [
        (70, 80, True, "met"),
        (70, 80, False, "undecided"),
        (69.99, 80, True, "undecided"),
        (60, 70, True, "undecided"),
        (60, 69.99, True, "failed"),
        (60, 69.99, False, "failed"),
        (nan, nan, True, "undecided"),
    ],
)
def test_minimum_status(low, high, complete, expected):
    assert decide_minimum(low, high, 70, complete=complete) == expected


@pytest.mark.parametrize(
    ("floor", "minimum", "expected"),
    [
        (70 - 1.01e-9, 70, True),
        (70 - 1e-9, 70, False),
        (100 * 0.57, 57, False),
        (70, 70, False),
        (None, 70, False),
        (nan, 70, False),
        (10, None, False),
    ],
)
def test_misses_minimum(floor, minimum, expected):
    assert decide_minimum_missed(floor, minimum) is expected


@pytest.mark.parametrize(
    ("failed_check", "paired", "lowest_cell", "engaged", "expected"),
    [
        (False, True, 94.99, False, ()),
        (False, True, 95, False, ("ceiling",)),
        (False, True, 95, True, ()),
        (True, True, 80, True, ("failed-check",)),
        (False, False, 80, True, ("unmatched-families",)),
        (True, False, 99, False, ("failed-check", "unmatched-families", "ceiling")),
    ],
)
def test_guards(failed_check, paired, lowest_cell, engaged, expected):
    found = decide_guards(failed_check=failed_check, paired=paired, lowest_cell=lowest_cell, engaged=engaged)
    assert found == expected
    assert all(reason.is_guard and not reason.is_imprecision for reason in found)


@pytest.mark.parametrize(
    ("complete", "families", "expected"),
    [
        (True, 5, None),
        (True, 4, ("undecidable", ("too-few-families",), ())),
        (False, 5, ("undecidable", ("empty-cell",), ())),
        (False, 0, ("undecidable", ("empty-cell",), ())),
    ],
)
def test_untestable(complete, families, expected):
    assert decide_without_tests(complete=complete, families=families) == expected


@pytest.mark.parametrize(
    ("shortcut", "interface", "floor", "guards", "expected"),
    [
        ("within", "within", "met", [], ("supported", ("within-limits",), ())),
        ("undecided", "within", "met", [], ("undecidable", ("effect-too-wide",), ())),
        ("within", "undecided", "met", [], ("undecidable", ("effect-too-wide",), ())),
        ("within", "within", "undecided", [], ("undecidable", ("floor-too-wide",), ())),
        ("undecided", "within", "undecided", [], ("undecidable", ("effect-too-wide", "floor-too-wide"), ())),
        ("within", "within", "met", [Reason.CEILING], ("undecidable", ("ceiling",), ())),
        ("undecided", "within", "undecided", [Reason.CEILING], ("undecidable", ("ceiling",), ())),
        ("beyond", "undecided", "met", [], ("refuted", ("effect-beyond",), ("shortcut",))),
        ("within", "beyond", "undecided", [Reason.FAILED_CHECK], ("refuted", ("effect-beyond",), ("interface",))),
        ("within", "within", "failed", [], ("refuted", ("under-floor",), ("floor",))),
        (
            "beyond",
            "beyond",
            "failed",
            [],
            ("refuted", ("under-floor", "effect-beyond"), ("floor", "interface", "shortcut")),
        ),
    ],
)
def test_transport(shortcut, interface, floor, guards, expected):
    effects = [(Factor.SHORTCUT, EffectStatus(shortcut)), (Factor.INTERFACE, EffectStatus(interface))]
    assert decide(effects, [MinimumStatus.MET, MinimumStatus(floor)], guards) == expected


SUPPORTED = Ruling(Verdict.SUPPORTED, (Reason.WITHIN_LIMITS,))
GUARDED = Ruling(Verdict.UNDECIDABLE, (Reason.CEILING,))
REFUTED = Ruling(Verdict.REFUTED, (Reason.UNDER_FLOOR,), (Violation.FLOOR,))


@pytest.mark.parametrize(
    ("pooled", "minimums", "expected"),
    [
        (SUPPORTED, [], SUPPORTED),
        (SUPPORTED, ["met"], SUPPORTED),
        (SUPPORTED, ["met", "undecided"], ("undecidable", ("minimum-undecided",), ())),
        (SUPPORTED, ["undecided", "failed"], ("refuted", ("minimum-failed",), ("minimum",))),
        (GUARDED, ["undecided"], GUARDED),
        (GUARDED, ["failed"], ("refuted", ("minimum-failed",), ("minimum",))),
        (REFUTED, ["undecided"], REFUTED),
        (REFUTED, ["failed"], ("refuted", ("under-floor", "minimum-failed"), ("floor", "minimum"))),
    ],
)
def test_with_minimums(pooled, minimums, expected):
    assert decide_with_minimums(pooled, [None, *map(MinimumStatus, minimums)]) == expected


@pytest.mark.parametrize(
    ("verdicts", "expected"),
    [
        (["refuted", "supported"], True),
        (["refuted", "undecidable"], True),
        (["refuted", "refuted"], False),
        (["supported", "undecidable"], False),
        ([None, None], False),
    ],
)
def test_splits_tasks(verdicts, expected):
    assert decide_split([verdict(name) for name in verdicts]) is expected


@pytest.mark.parametrize(
    ("drop", "families", "expected_drop", "expected"),
    [
        ((0.01, 8), 5, 8, "moved"),
        ((0.01, 8), 4, 8, "undecided"),
        ((0, 8), 5, 8, "undecided"),
        ((0.01, 7.99), 5, 8, "stable"),
        ((0.01, 7.99), 4, 8, "undecided"),
        ((0.01, 1), 5, None, "moved"),
        ((-1, 1), 5, None, "undecided"),
    ],
)
def test_positive_control(drop, families, expected_drop, expected):
    assert decide_positive(Bounds(*drop), families, expected_drop) == expected


@pytest.mark.parametrize(
    ("drop", "families", "tolerance", "expected"),
    [
        ((-8, 8), 5, 8, "stable"),
        ((-8, 8), 4, 8, "undecided"),
        ((-8, 8), 5, None, "undecided"),
        ((-8.01, 8), 5, 8, "undecided"),
        ((-8, 8.01), 5, 8, "undecided"),
        ((8, 20), 5, 8, "undecided"),
        ((8.01, 20), 5, 8, "moved"),
        ((-20, -8), 5, 8, "undecided"),
        ((-20, -8.01), 5, 8, "moved"),
    ],
)
def test_negative_control(drop, families, tolerance, expected):
    assert decide_negative(Bounds(*drop), families, tolerance) == expected


@pytest.mark.parametrize(
    ("positive", "negative", "pattern", "alarm"),
    [
        ("moved", "stable", "selective", False),
        ("moved", "moved", "nuisance", True),
        ("stable", "stable", "unengaged", True),
        ("stable", "moved", "wrong property", True),
        ("moved", "undecided", "undecidable", False),
        ("undecided", "stable", "undecidable", False),
        ("moved", None, "undecidable", False),
        (None, "moved", "undecidable", True),
        (None, None, None, False),
    ],
)
def test_control_pattern(positive, negative, pattern, alarm):
    assert decide_pattern(control(positive), control(negative)) == pattern
    outcome = controls.decide(control(positive), control(negative))
    assert (outcome is None) is (pattern is None)
    assert (outcome is not None and outcome.severity == "alert") is alarm


STEADY = (Bounds(-8, 8), Bounds(-12, 12))
UNCLEAR = (Bounds(10, 14), Bounds(8, 16))
DRIFTING = (Bounds(10, 14), Bounds(8.01, 16))


@pytest.mark.parametrize(
    ("gaps", "families", "tolerance", "expected"),
    [
        ([], 0, 8, "untested"),
        ([], 0, None, "untested"),
        ([STEADY, STEADY], 5, 8, "yes"),
        ([STEADY], 5, 7.99, "undecided"),
        ([STEADY], 4, 8, "undecided"),
        ([STEADY], 5, None, "undecided"),
        ([STEADY, UNCLEAR], 5, 8, "undecided"),
        ([STEADY, UNCLEAR, DRIFTING], 5, 8, "no"),
        ([DRIFTING], 4, 8, "undecided"),
    ],
)
def test_repeatable(gaps, families, tolerance, expected):
    assert decide_repeatable(gaps, families, tolerance) == expected


@pytest.mark.parametrize(
    ("rank", "candidates", "families", "expected"),
    [((2, 2), 2, 5, "yes"), ((1, 2), 2, 5, "no"), ((1, 1), 1, 5, "untested"), ((1, 1), 2, 4, "untested")],
)
def test_rank_stable(rank, candidates, families, expected):
    assert decide_rank_stable(Bounds(*rank), candidates, families) == expected


@pytest.mark.parametrize(
    ("name", "expected"), [("supported", "yes"), ("refuted", "no"), ("undecidable", "undecided"), (None, "untested")]
)
def test_transports(name, expected):
    assert decide_transports(verdict(name)) == expected


@pytest.mark.parametrize(
    ("gap", "p_holm", "expected"),
    [(0.5, 0.0499, "a"), (-0.5, 0.0499, "b"), (0.5, 0.05, None), (-0.5, 0.05, None), (30, 1, None), (30, nan, None)],
)
def test_better(gap, p_holm, expected):
    assert decide_better("a", "b", gap, p_holm) == expected


@pytest.mark.parametrize("gap", [0, nan])
def test_neither_is_better_without_a_gap(gap):
    assert decide_better("a", "b", gap, p_holm=0.01) is None


@pytest.mark.parametrize(
    ("canonical", "floor", "shown", "expected"),
    [
        (0.01, -0.01, True, "reverses"),
        (0.01, -0.01, False, "may reverse"),
        (1.01e-9, -1.01e-9, True, "reverses"),
        (1e-9, -5, True, "not reversed"),
        (5, -1e-9, True, "not reversed"),
        (5, 5, True, "not reversed"),
    ],
)
def test_order(canonical, floor, shown, expected):
    assert decide_order(canonical, floor, floor_gap_shown=shown) == expected


@pytest.mark.parametrize(
    ("scores", "expected"),
    [
        ([[80, 70], [60, 50]], True),
        ([[80, 70], [60, 70]], True),
        ([[60, 70], [80, 70]], True),
        ([[80, 70], [79.9, 70.1]], False),
        ([[80, 70], [60, nan]], True),
        ([[80, 70], [10, 10], [60, 75]], False),
    ],
)
def test_ranks_hold(scores, expected):
    assert decide_ranks_hold(scores) is expected


def test_ranks_are_not_compared_over_different_numbers_of_interfaces():
    with pytest.raises(ValueError, match="shorter"):
        decide_ranks_hold([[80], [60, 75]])


@pytest.mark.parametrize(
    ("tested", "expected"),
    [
        (Verdict.SUPPORTED, FactorVerdict.HOLDS),
        (Verdict.REFUTED, FactorVerdict.FAILED),
        (Verdict.UNDECIDABLE, FactorVerdict.UNDECIDED),
    ],
)
def test_factor_verdict(tested, expected):
    assert decide_factor(tested) is expected


@pytest.mark.parametrize(
    ("tested", "doubts"),
    [
        (Ruling(Verdict.SUPPORTED, (Reason.WITHIN_LIMITS,)), ()),
        (Ruling(Verdict.UNDECIDABLE, (Reason.FAILED_CHECK,)), (Reason.FAILED_CHECK,)),
        (Ruling(Verdict.UNDECIDABLE, (Reason.EFFECT_TOO_WIDE,)), (Reason.EFFECT_TOO_WIDE,)),
    ],
)
def test_one_factor_never_supports_transport(tested, doubts):
    assert decide_on_one_factor(tested) == Ruling(Verdict.UNDECIDABLE, (Reason.ONE_FACTOR, *doubts))


@pytest.mark.parametrize(
    ("reason", "violation"), [(Reason.UNDER_FLOOR, Violation.FLOOR), (Reason.EFFECT_BEYOND, Violation.INTERFACE)]
)
def test_one_factor_refutes(reason, violation):
    refuted = Ruling(Verdict.REFUTED, (reason,), (violation,))
    assert decide_on_one_factor(refuted) == refuted


@pytest.mark.parametrize(("interfaces", "tail"), [(0, 0.005), (1, 0.005), (2, 0.0025)])
def test_one_factor_is_held_to_the_same_refuting_test(interfaces, tail):
    assert decide_refuting_tail(interfaces) == tail


@pytest.mark.parametrize("variants", [1, 5])
def test_the_planned_sample_usually_supports_a_steady_candidate(variants):
    families = families_to_decide(70, 8, variants)
    assert rates(calibration.replicate, 50, 1, (85, 85, 85, 85), 0, families, variants)["supported"] >= 0.8
    assert rates(calibration.replicate, 50, 1, (85, 85, 85, 85), 0, families // 4, variants)["supported"] < 0.8


@pytest.mark.parametrize(
    ("winners", "expected"), [(("b", None, "b"), "b"), (("b", "a", None), None), ((None, None, None), None)]
)
def test_the_best_lowest_score_beats_every_other(winners, expected):
    rows = [
        ComparisonRow(a=a, b=b, measure=measure, estimate=0, better=better, reversed=False, order="not reversed")
        for (a, b), winner in zip(("ab", "ac", "bc"), winners, strict=True)
        for measure, better in ((Measure.CANONICAL, a), (Measure.FLOOR, winner))
    ]
    assert decide_sturdiest(rows) == expected
