import json
import math
import re

import numpy as np
import polars as pl
import pytest
from grids import one, subjects
from scipy import stats

import benchvalid
from benchvalid.simulate.transport import simulated_rows

LIMITS = {"floor": 70, "tolerance": 8}
STEADY = (85, 85, 85, 85)


def rows(*means, families=200, **tasks):
    return simulated_rows({"m": tasks or {"t": means or STEADY}}, families)


def verdict(table, **options):
    return one(benchvalid.transport(table, **LIMITS | options), "verdicts", model="m")


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        ((86, 82, 80, 78), (5, 3, 2, 78, "transport-supported")),
        ((92, 59, 54, 47), (25, 20, 26, 47, "insufficient-evidence")),
    ],
)
def test_cedar_and_quartz(cells, expected):
    found = benchvalid.audit(*cells, minimum_floor=70, nuisance_tolerance=8)
    assert (
        found.shortcut_effect,
        found.interface_effect,
        found.interaction,
        found.transport_floor,
        found.grade,
    ) == expected
    assert (found.canonical, found.caution) == (cells[0], "")


@pytest.mark.parametrize("bad", [math.nan, -1, 100.5, math.inf, "80"])
def test_a_score_outside_the_scale_is_refused(bad):
    with pytest.raises(ValueError, match="from 0 to 100"):
        benchvalid.audit(80, bad, 80, 80, minimum_floor=70, nuisance_tolerance=8)


def test_bare_numbers_get_a_grade_a_caution_and_no_verdict(cli):
    flags = "--cells 95 75 75 95 --cells 96 60 60 60 --name x --name y --floor 70 --tolerance 8 --verbose"
    done = cli("transport", *flags.split())
    result = benchvalid.load("benchvalid-out/transport")
    assert [finding.code for finding in result.findings[:2]] == ["grade-hides-effect", "order-reversed"]
    assert result.tables["verdicts"]["verdict"].to_list() == ["undecidable"] * 2
    assert "A-B is 20" in done.out
    assert cli("transport", "--cells", 90, "nan", 80, 80).status == 2


def test_effects_and_bounds_follow_their_definitions():
    table = rows(88, 84, 80, 79, families=40).filter((pl.col("item_family") != "t-0") | (pl.col("item") == 0))
    result = benchvalid.transport(table, **LIMITS)
    by_family = (
        table.group_by("shortcut", "interface", "item_family")
        .agg(100 * pl.col("score").mean().alias("x"))
        .sort("item_family")
    )
    a, c = (
        by_family.filter(shortcut=level, interface="familiar")[:, -1].to_numpy() for level in ("available", "blocked")
    )
    effect, d = one(result, "effects", effect="A-C"), a - c
    assert (effect["low"], effect["high"]) == pytest.approx(tuple(stats.ttest_rel(a, c).confidence_interval()))
    centre = d.sum() / 41
    half = stats.t.ppf(0.95, 39) * math.sqrt((d @ d + 100**2 - 41 * centre**2) / 40 / 41)
    lean = (2 * stats.t.ppf(0.95, 39) ** 2 + 1) * stats.skew(d) * d.std() / (6 * 40)
    expected = (centre - half + min(lean, 0), centre + half + max(lean, 0))
    assert (effect["test_low"], effect["test_high"]) == pytest.approx(expected)
    drawn = one(benchvalid.transport(table, intervals="bootstrap"), "effects", effect="A-C")
    assert drawn["low"] == pytest.approx(effect["low"], abs=1.2)


def test_the_three_verdicts():
    assert verdict(rows())["verdict"] == "supported"
    refuted, thin = verdict(rows(90, 90, 60, 60)), verdict(rows(families=15))
    assert (refuted["verdict"], refuted["violated"]) == ("refuted", "floor, shortcut")
    assert "nor does it show that the capability is absent" in refuted["does_not_permit"]
    assert (thin["verdict"], thin["families_needed"] > 15) == ("undecidable", True)
    assert one(benchvalid.transport(rows()), "verdicts")["verdict"] is None


def just_over_the_tolerance():
    """92/92/82/82 on 100 families: the shortcut's 90% interval lies beyond 8, but the refuting test does not."""
    families = np.arange(100)
    frames = [
        pl.DataFrame({"item_family": families, "score": score + np.where(families % 2, 2, -2)}).with_columns(
            model=pl.lit("m"), shortcut=pl.lit(level), interface=pl.lit(interface)
        )
        for level, score in (("available", 92), ("blocked", 82))
        for interface in ("familiar", "altered")
    ]
    return pl.concat(frames)


def several_interfaces(*means, families=60):
    second = simulated_rows({"m": {"t": means}}, families, seed=1).filter(interface="altered")
    return pl.concat([rows(*means, families=families), second.with_columns(interface=pl.lit("altered:B under A"))])


def as_schema_1(folder):
    """The result that is saved there, without the answer and the columns that schema 1 lacked."""
    added = {
        "effects": ["kind", "interface", "factor", "status"],
        "verdicts": ["reasons"],
        "tasks": ["reasons"],
        "comparisons": ["order"],
        "interfaces": ["bare_name"],
    }
    saved = json.loads((folder / "result.json").read_text())
    del saved["answer"]
    for table, columns in saved["columns"].items():
        for name in added.get(table, []):
            del columns[name]
    (folder / "old.json").write_text(json.dumps(saved | {"schema": 1}))
    return benchvalid.load(folder / "old.json")


def test_the_figure_marks_no_effect_beyond_under_an_undecidable_verdict(tmp_path):
    result = benchvalid.transport(just_over_the_tolerance(), **LIMITS)
    effect = one(result, "effects", effect="A-C")
    assert (effect["test_low"] > 8, effect["status"]) == (True, "undecided")
    assert (one(result, "verdicts")["verdict"], one(result, "verdicts")["reasons"]) == (
        "undecidable",
        "effect-too-wide",
    )
    fresh = result.save(tmp_path / "fresh")
    for folder in (fresh, as_schema_1(fresh).save(tmp_path / "redrawn")):
        marks = re.findall(r"\]\s+(within|beyond|undecided)<", (folder / "report.html").read_text())
        assert set(marks) == {"within", "undecided"}


@pytest.mark.parametrize(
    ("table", "options"),
    [
        (lambda: simulated_rows(families=40), LIMITS),
        (lambda: simulated_rows(families=6), {"tolerance": 8}),
        (lambda: rows(families=3), LIMITS),
        (lambda: rows(99, 99, 99, 99), LIMITS | {"failed_check": "length"}),
        (lambda: rows(75, 75, 75, 75, families=15), LIMITS),
        (lambda: rows(easy=(97,) * 4, hard=(72,) * 4), LIMITS | {"minimum": 70}),
        (lambda: rows(90, 90, 50, 50), LIMITS | {"minimum": 70}),
        (lambda: several_interfaces(95, 72, 78, 60), LIMITS),
        (lambda: rows().with_columns(pl.col("item_family") + pl.col("shortcut")), LIMITS),
        (lambda: (), LIMITS | {"cells": {"x": (95, 90, 60, 60), "y": (90, 90, 85, 85)}}),
    ],
)
def test_a_schema_1_result_gets_todays_decisions(table, options, tmp_path):
    result = benchvalid.transport(table(), **options)
    # `Result.tables` is as it was saved. Pages and claims read these.
    found = as_schema_1(result.save(tmp_path, report=False))._current.tables
    for name in set(result.tables) - {"tasks"}:
        assert found[name].to_dicts() == result.tables[name].to_dicts()


def test_effects_say_what_they_are():
    result = benchvalid.transport(several_interfaces(95, 40, 95, 40), **LIMITS)
    described = result.tables["effects"].select("effect", "kind", "interface", "factor", "status").rows()
    assert ("A-B", "A-B", None, "interface", None) in described
    assert ("A-B under altered:B under A", "A-B", "altered:B under A", "interface", "beyond") in described
    assert set(result.tables["interfaces"]["bare_name"]) == {"familiar", "altered", "B under A"}
    assert one(result, "verdicts")["reasons"] == "under-floor, effect-beyond"
    assert all(finding.evidence in result.tables for finding in result.findings)


@pytest.mark.parametrize("intervals", ["jackknife", "bootstrap"])
def test_the_order_of_rows_moves_no_bound(intervals):
    table = simulated_rows(families=12).with_columns(tokens=pl.int_range(pl.len()) % 7)
    # A second interface ties with the first for the floor, but on other families.
    mirrored = table.filter(interface="altered").with_columns(
        pl.col("score").reverse().over("model", "task", "shortcut"), interface=pl.lit("altered:mirrored")
    )
    table = pl.concat([table, mirrored])
    shuffled = table.sample(fraction=1, shuffle=True, seed=1)
    first, *others = (
        benchvalid.transport(each, **LIMITS, intervals=intervals) for each in (table, table.reverse(), shuffled)
    )

    def bounds(result, name):
        found = result.tables[name]
        keys = [key for key in found.columns if found[key].dtype == pl.String]
        return found.sort(keys).select("estimate", "low", "high").to_numpy()

    def answers(result):
        """Each with the numbers in its sentence, which lists names as the input has them."""
        questions = result.tables["questions"]
        return questions.with_columns(pl.col("detail").str.extract_all(r"[\d.]+")).sort("model", "question").rows()

    for other in others:
        for name in ("cells", "effects", "controls", "tasks", "averages", "conduct", "comparisons", "interfaces"):
            np.testing.assert_allclose(bounds(other, name), bounds(first, name), atol=1e-9, err_msg=name)
        assert answers(other) == answers(first)


def test_equal_candidates_are_not_told_apart():
    result = benchvalid.transport(simulated_rows({name: {"t": STEADY} for name in "xyz"}, 60), **LIMITS)
    assert result.tables["comparisons"]["better"].to_list() == [None] * 6
    assert "reverses" not in result.tables["comparisons"]["order"]
    assert "is within item noise" in next(each.message for each in result.findings if each.code == "lead")


@pytest.mark.parametrize(("highest", "given"), [(1, None), (100, None), (5, 5)])
def test_the_reader_sets_the_scale(highest, given):
    table = rows(100, 100, 100, 0, families=5).with_columns(pl.col("score") * highest)
    assert benchvalid.transport(table, scale=given).tables["cells"]["estimate"].to_list() == [100, 100, 100, 0]


def test_guards_withhold_support():
    assert "no positive control" in verdict(rows(99, 99, 99, 99))["reason"]
    assert verdict(rows(99, 99, 99, 99, 70))["verdict"] == "supported"
    assert "manipulation check" in verdict(rows(), failed_check="length")["reason"]
    unmatched = rows().with_columns(pl.col("item_family") + pl.col("shortcut"))
    assert "different item families" in verdict(unmatched)["reason"]


@pytest.mark.parametrize(
    ("positive", "negative", "pattern"),
    [
        (55, 85, "selective"),
        (55, 55, "nuisance"),
        (85, 85, "unengaged"),
        (85, 55, "wrong property"),
        (55, 77, "undecidable"),
    ],
)
def test_control_patterns(positive, negative, pattern):
    assert verdict(rows(*STEADY, positive, negative))["pattern"] == pattern


def test_no_average_hides_a_minimum():
    table = rows(easy=(97,) * 4, hard=(60,) * 4)
    assert "only on average: not on hard" in verdict(table)["permits"]
    result = benchvalid.transport(table, **LIMITS, minimum={"hard": 70}, weight=["easy=3", "hard=1"])
    assert (one(result, "verdicts")["verdict"], one(result, "tasks", worst=True)["status"]) == ("refuted", "failed")
    floors = dict(result.tables["tasks"].select("task", "estimate").rows())
    average = one(result, "averages", measure="floor")
    assert average["estimate"] == pytest.approx(0.75 * floors["easy"] + 0.25 * floors["hard"])
    assert "easy 75%" in average["rule"]


def test_only_operating_interfaces_set_the_floor():
    harsh = rows(85, 30, 85, 30).filter(interface="altered").with_columns(interface=pl.lit("Pig Latin"))
    table = pl.concat([rows(), harsh]).with_columns(
        pl.col("shortcut").replace({"available": "cue", "blocked": "no cue"})
    )
    names = {"available": "cue", "blocked": "No Cue"}
    assert verdict(table, **names, stress="pig latin")["verdict"] == "supported"
    result = benchvalid.transport(table, **LIMITS, **names, altered="*")
    assert (one(result, "verdicts")["verdict"], one(result, "effects", effect="floor")["estimate"] < 40) == (
        "refuted",
        True,
    )
    assert one(result, "spread", shortcut="blocked")["worst"] == "Pig Latin"


def test_totals_by_prompt_give_spread_and_ranks_only(open_page, tmp_path):
    wide = pl.DataFrame({"model": ["x", "y"], "plain": [0.8, 0.7], "terse": [0.5, 0.6], "polite": [0.7, 0.65]})
    for table in (wide, wide.unpivot(index="model", variable_name="variant", value_name="score")):
        result = benchvalid.transport(table, **LIMITS)
        assert result.tables["spread"]["spread"].to_list() == pytest.approx([30, 10])
        assert (one(result, "rank_agreement")["ranks_hold"], result.tables["verdicts"].height) == (False, 0)
    assert open_page(result.save(tmp_path) / "report.html").locator("figure").count() == 2


def test_three_questions_and_conduct():
    table = simulated_rows(families=100).with_columns(confidence=0.9, tokens=12, outcome=pl.lit("correct"))
    drifting = (pl.col("model") == "toy-flashy") & (pl.col("repeat") == 1)
    table = table.with_columns(score=pl.when(drifting).then(0).otherwise("score"))
    result = benchvalid.transport(table, floor=70, tolerance=12)
    assert result.tables["questions"]["answer"].to_list() == ["yes", "yes", "yes", "no", "yes", "no"]
    mean = table.filter(pl.col("control").is_null(), model="toy-steady")["score"].mean()
    assert one(result, "conduct", model="toy-steady", statistic="calibration_error")["estimate"] == pytest.approx(
        0.9 - mean
    )
    assert one(result, "conduct", model="toy-steady", statistic="tokens")["estimate"] == 12


def test_a_reversed_order_is_flagged():
    result = benchvalid.transport(simulated_rows(), **LIMITS)
    assert result.tables["comparisons"].select("measure", "better").rows() == [
        ("canonical", "toy-flashy"),
        ("floor", "toy-steady"),
    ]
    assert subjects(result, "order-reversed") == ["toy-flashy"]


@pytest.mark.parametrize(
    ("change", "words"),
    [
        (
            lambda t: t.filter((pl.col("shortcut") != "blocked") | (pl.col("interface") != "altered")),
            "m has no scores in cell D",
        ),
        (
            lambda t: t.with_columns(pl.col("interface").replace("altered", "alterd")),
            "line 22: unknown interface level 'alterd'",
        ),
        (lambda t: t.with_columns(pl.col("shortcut").replace("blocked", "off")), "unknown shortcut level 'off'"),
        (lambda t: pl.concat([t, t.head(1).with_columns(score=1 - pl.col("score"))]), "Conflicting duplicates"),
        (lambda t: t.with_columns(pl.col("score") * 5), "--scale"),
        (lambda t: t.with_columns(control=pl.lit("yes")), "control is 'yes'"),
    ],
)
def test_bad_rows_are_named(cli, change, words):
    change(rows(families=5)).write_csv("rows.csv")
    done = cli("transport", "rows.csv")
    assert (done.status, words in done.err, "rows.csv" in done.err) == (2, True, True)


def test_llmbar(data):
    result = benchvalid.transport(data / "llmbar/transport.csv", **LIMITS)
    for model, cells in {
        "GPT-4": (96, 95, 82.45, 79.62),
        "Falcon": (98, 50, 79.62, 22.26),
        "ChatGPT": (92, 71, 42.95, 10.97),
    }.items():
        assert result.tables["cells"].filter(model=model)["estimate"].to_list() == pytest.approx(cells, abs=0.005)
    assert one(result, "verdicts", model="Falcon")["verdict"] == "refuted"
    for limits in (LIMITS, {"floor": 0, "tolerance": 100}):
        assert (
            "supported"
            not in benchvalid.transport(data / "llmbar/transport.csv", **limits).tables["verdicts"]["verdict"]
        )


@pytest.mark.slow
def test_the_lab_agrees_with_python(open_page, tmp_path):
    page = open_page(benchvalid.transport(simulated_rows(families=20), **LIMITS).save(tmp_path) / "report.html", 390)
    random = np.random.default_rng(0)
    cases = [(95, 75, 75, 95, 70, 8), (80.4, 80.4, 72.4, 72.4, 72.4, 8)]
    for case in [*cases, *random.integers([60] * 5 + [0], [100] * 4 + [80, 20], (12, 6)).tolist()]:
        for name, value in zip(("A", "B", "C", "D", "floor", "tolerance"), case, strict=True):
            page.fill(f"input[name={name}]", str(value))
        shown = dict(page.eval_on_selector_all("#lab output", "all => all.map(each => [each.name, each.textContent])"))
        assert shown.pop("source").startswith("From your own numbers")
        expected = vars(benchvalid.audit(*case[:4], minimum_floor=case[4], nuisance_tolerance=case[5]))
        assert (shown.pop("grade"), bool(shown.pop("caution"))) == (expected["grade"], bool(expected["caution"]))
        assert {name: float(text) for name, text in shown.items()} == pytest.approx(
            {name: expected[name] for name in shown}
        )
    page.fill("input[name=A]", "101")
    assert "from 0 to 100" in page.inner_text("output[name=caution]")
