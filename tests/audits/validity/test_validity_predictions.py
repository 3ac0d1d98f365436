"""The picks, the surprises and the predictions, as a user gets them."""

import numpy as np
import polars as pl
import pytest
from grids import one
from scipy.special import expit

import benchvalid

MODELS = 60
NAMES = [f"m{index}" for index in range(MODELS)]
FAMILIES = pl.DataFrame({"model": NAMES, "family": [f"f{index % 30}" for index in range(MODELS)]})
ABILITY = np.random.default_rng(0).normal(size=MODELS)


def columns(*names, noise=0.25, seed=1):
    random = np.random.default_rng(seed)
    return {name: expit(0.7 * ABILITY - 0.5 + noise * random.normal(size=MODELS)) for name in names}


def audit(scores, **options):
    table = pl.DataFrame({"model": NAMES, **scores}, nan_to_null=True)
    return benchvalid.validity(table, **{"models": FAMILIES, "permutations": 19} | options)


def said(result, code):
    (finding,) = (finding for finding in result.findings if finding.code == code)
    return finding.message


def test_picks_skip_what_is_saturated_out_of_use_or_an_edition():
    scores = columns("Heron 2024", "Heron 2025", noise=0.05) | columns("wren", "lark", "kite", seed=2)
    scores |= {"easy": expit(ABILITY + 2.5), "old": np.where(np.median(ABILITY) > ABILITY, expit(ABILITY), np.nan)}
    result = audit(scores, pick=6)
    picks = result.tables["picks"]
    assert sorted(name[:5] for name in picks["benchmark"]) == ["Heron", "kite", "lark", "wren"]
    np.testing.assert_allclose(1 - picks["buys"].cum_sum(), picks["estimate"])
    assert picks["most_run_error"].null_count() == 0
    assert "No more can be picked" in said(result, "covering-set")
    assert audit(scores).tables["picks"]["benchmark"].to_list() == picks["benchmark"].to_list()[:3]


def test_picks_answer_for_a_half_that_shares_no_model():
    first = np.arange(MODELS) < MODELS // 2
    scores = {name: np.where(first == (name < "e"), each, np.nan) for name, each in columns(*"abcdefgh").items()}
    picks = audit(scores, pick=2).tables["picks"]
    assert sorted(name < "e" for name in picks["benchmark"]) == [False, True]
    assert picks["estimate"][0] > 0.4 > picks["estimate"][1]


def test_an_average_of_other_columns_is_never_picked():
    scores = columns(*"abcd")
    scores["heron"] = np.mean([*scores.values()], axis=0)
    result = audit(
        scores, benchmarks=pl.DataFrame({"benchmark": list(scores), "concept": "birds"}), pick=5, keep_all=True
    )
    assert sorted(result.tables["picks"]["benchmark"]) == list("abcd")
    assert "Counting the picks as known" in said(result, "covering-set")


def test_a_grid_of_saturated_benchmarks_has_no_picks():
    result = audit({name: scores**0.05 for name, scores in columns("a", "b", "c", "d").items()}, keep_all=True)
    assert result.tables["picks"].is_empty()
    assert "saturated" in said(result, "nothing-to-pick")


def test_one_family_gets_a_short_list_that_is_not_tested():
    scores = columns(*"abcde") | {"easy": expit(ABILITY + 2)}
    result = audit(scores, models=FAMILIES.with_columns(family=pl.lit("f")), pick=6)
    picks = result.tables["picks"]
    assert sorted(picks["benchmark"]) == list("abcde")
    assert picks.select("estimate", "gain", "buys").null_count().row(0) == (5, 5, 5)
    assert "is not tested: it takes 12 models from 5 model families" in said(result, "covering-set")


def mixed_units():
    scores = columns("share", "percent", "error rate", "rating", "wren", "lark")
    scores |= {"percent": 100 * scores["percent"], "error rate": 1 - scores["error rate"]}
    return scores | {"rating": 1000 + 500 * scores["rating"]}


def test_wrong_scores_are_listed_in_their_own_units():
    scores = mixed_units()
    clean = audit(scores)
    assert clean.tables["surprises"].is_empty()
    assert "None of 360 scores" in said(clean, "no-surprises")
    best, second = np.argsort(-ABILITY)[:2]
    true = scores["percent"][best], scores["error rate"][second]
    scores["percent"][best] /= 10
    scores["error rate"][second] = 0.95
    result = audit(scores)
    assert result.tables["surprises"].height == 2
    for row, benchmark, truth in zip((best, second), ("percent", "error rate"), true, strict=True):
        found = one(result, "surprises", model=NAMES[row], benchmark=benchmark)
        assert found["observed"] == pytest.approx(scores[benchmark][row])
        assert found["low"] < truth < found["high"]
    assert said(result, "surprising-scores").startswith("2 of 360 scores lie far from")


def with_gaps(scores, share=0.25):
    random = np.random.default_rng(3)
    return {name: np.where(random.random(MODELS) < share, np.nan, column) for name, column in scores.items()}


def test_every_empty_cell_is_predicted_in_its_unit_and_range():
    full = mixed_units()
    scores = with_gaps(full)
    assert "predictions" not in audit(scores).tables
    table = audit(scores, predict=True).tables["predictions"]
    assert table.height == np.isnan(list(scores.values())).sum()
    truth = np.array([full[benchmark][NAMES.index(model)] for model, benchmark in table["model", "benchmark"].rows()])
    estimate, low, high = table["estimate", "low", "high"].to_numpy().T
    assert 0.88 < np.mean((low < truth) & (truth < high)) <= 1
    assert ((low >= 0) & (low < estimate) & (estimate < high)).all()
    assert table.filter(pl.col("benchmark").is_in(["share", "error rate"]))["high"].max() <= 1
    assert np.median(np.abs(estimate / truth - 1)) < 0.1


def test_no_seed_order_or_name_changes_a_figure():
    scores = with_gaps(columns(*"abcdefgh"))
    first = audit(scores, predict=True)
    renamed = {name: f"x{MODELS - place}" for place, name in enumerate(NAMES)}
    table = pl.DataFrame({"model": list(renamed.values()), **scores}, nan_to_null=True).reverse()
    families = FAMILIES.with_columns(pl.col("model").replace(renamed), pl.col("family").str.reverse())
    second = benchvalid.validity(table, models=families, predict=True, permutations=19, seed=7)
    for name in ("redundancy", "picks", "predictions"):
        ours, theirs = (each.tables[name].select("benchmark", "estimate", "low", "high") for each in (first, second))
        np.testing.assert_allclose(*(each.sort(each.columns[:2])[:, 1:] for each in (ours, theirs)), atol=1e-6)


def test_one_family_and_three_benchmarks_are_enough_to_predict():
    result = audit(
        with_gaps(columns("a", "b", "c"), 0.15), models=FAMILIES.with_columns(family=pl.lit("f")), predict=True
    )
    assert result.tables["predictions"].height > 15
    assert result.tables["redundancy"]["estimate"].null_count() == 3


def test_nothing_is_predicted_across_a_gap_that_no_model_spans():
    first_part = np.arange(MODELS) < 40
    scores = {name: np.where(first_part, column, np.nan) for name, column in columns(*"abcd").items()}
    scores |= {name: np.where(first_part, np.nan, column) for name, column in columns(*"ef").items()}
    result = audit(scores, predict=True)
    assert result.tables["predictions"].is_empty()
    assert "linked by shared models" in said(result, "no-predictions")
    assert result.tables["redundancy"]["estimate"].null_count() == 0


def test_a_full_grid_has_nothing_to_predict(cli, tmp_path):
    pl.DataFrame({"model": NAMES, **columns(*"abcd")}).write_csv(tmp_path / "scores.csv")
    run = cli("validity", tmp_path / "scores.csv", "--predict", "--no-report", "--out", tmp_path / "out")
    assert "nothing to predict" in run.out


def test_epochs_picks_are_current_and_helms_failed_runs_are_found(data):
    picks = benchvalid.validity(data / "epoch-2026/eci_benchmarks.csv", pick=8, permutations=19).tables["picks"]
    assert picks.height == 8
    assert {"MMLU", "MATH level 5", "ARC-AGI", "OTIS Mock AIME 2024-2025"}.isdisjoint(picks["benchmark"])
    helm = benchvalid.validity(data / "helm-classic/accuracy.tsv", permutations=19).tables["surprises"]
    assert ("Palmyra X (43B)", "CivilComments - EM") in helm["model", "benchmark"].rows()
