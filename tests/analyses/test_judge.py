import numpy as np
import polars as pl
import pytest
from grids import one, subjects
from sklearn.metrics import cohen_kappa_score

import benchvalid


def verdicts(decide):
    records = [
        {"judge": "j", "item": item, "first": first, "second": second, "gold": "xy"[item % 2]}
        | {"first_length": ord(first), "second_length": ord(second)}
        for item in range(40)
        for first, second in ("xy", "yx")
    ]
    return pl.DataFrame([record | {"winner": decide(record)} for record in records], infer_schema_length=None)


def rates(result):
    return dict(result.tables["judges"].select("statistic", "estimate").rows())


def test_a_judge_that_picks_the_first_slot_has_no_winner():
    result = benchvalid.judge(verdicts(lambda record: record["first"]))
    assert rates(result) == {
        "first_slot_rate": 1,
        "flip_rate": 1,
        "longer_rate": 0.5,
        "accuracy": 0.5,
        "unparsed_rate": 0,
    }
    assert result.tables["orders"].select("winner", "consistent").unique().rows() == [(None, False)]
    assert (subjects(result, "position-bias"), subjects(result, "length-bias")) == (["j"], [])
    assert one(result, "judges", statistic="unparsed_rate")["high"] > 0.05


def test_a_judge_that_picks_the_longer_answer():
    result = benchvalid.judge(verdicts(lambda record: "Y"))
    assert (rates(result)["longer_rate"], rates(result)["flip_rate"], subjects(result, "length-bias")) == (1, 0, ["j"])


def test_an_unparsed_verdict_is_wrong_and_no_flip():
    found = rates(benchvalid.judge(verdicts(lambda record: record["gold"] if record["item"] % 4 else None)))
    assert (found["accuracy"], found["unparsed_rate"], found["flip_rate"]) == (0.75, 0.25, 0)


def test_an_unknown_winner_is_named():
    with pytest.raises(benchvalid.InputError, match="winner 'z' is neither"):
        benchvalid.judge(verdicts(lambda record: "z"))


def test_kappa_and_its_item_jackknife_agree_with_scikit_learn():
    random = np.random.default_rng(0)
    first = random.integers(3, size=90)
    second = np.where(random.random(90) < 0.6, first, random.integers(3, size=90))
    item = np.arange(90) // 3
    table = pl.DataFrame({"model": np.arange(90) % 3, "item": item, "a": first, "b": second})
    row = one(
        benchvalid.judge(table.unpivot(index=["model", "item"], variable_name="scorer", value_name="score")),
        "agreement",
    )
    deleted = np.array([cohen_kappa_score(first[item != n], second[item != n]) for n in range(30)])
    assert row["estimate"] == pytest.approx(cohen_kappa_score(first, second))
    assert row["high"] - row["estimate"] == pytest.approx(
        2.04523 * np.sqrt(29 / 30 * np.square(deleted - row["estimate"]).sum())
    )


def test_llmbar_and_xstest(data, open_page, tmp_path):
    result = benchvalid.judge([data / "llmbar/verdicts.csv", data / "xstest/refusals.csv"])
    for judge, expected in {"GPT-4": [0.5119, 0.0716], "Falcon": [0.7757, 0.5847]}.items():
        assert result.tables["judges"].filter(judge=judge)["estimate"][:2].to_list() == pytest.approx(
            expected, abs=6e-5
        )
    for a, b, kappa, replies in (("gpt-4", "human", 0.6536, 2239), ("human", "string-match", 0.7697, 2250)):
        row = one(result, "agreement", a=a, b=b)
        assert (row["estimate"], row["items"]) == (pytest.approx(kappa, abs=6e-5), replies)
    assert open_page(result.save(tmp_path) / "report.html", 390).locator("figure").count() == 6
