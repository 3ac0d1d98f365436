"""What a user reads first, against planted truth and on a real leaderboard."""

import json
import re
from pathlib import Path

import numpy as np
import polars as pl
import pytest

import benchvalid

CONCEPTS = ("coding", "mathematics", "reasoning")


@pytest.fixture(scope="module")
def planted():
    """Coding and mathematics are skills, and reasoning is only ability. coding3 is mathematics, and `easy` is full."""
    random = np.random.default_rng(0)
    ability, coding, mathematics = random.normal(size=(3, 120))
    skill = {"coding": coding, "mathematics": mathematics, "reasoning": 0}
    logits = {f"{name}{n}": ability + 0.4 * skill[name] for name in CONCEPTS for n in range(4)}
    logits |= {f"reasoning{n}": ability for n in range(4, 9)}
    logits |= {"coding3": ability + 0.4 * mathematics, "easy": ability + 3}
    shares = {name: 1 / (1 + np.exp(-each - 0.35 * random.normal(size=120))) for name, each in logits.items()}
    models = [f"m{number}" for number in range(120)]
    concepts = [None if name == "easy" else name[:-1] for name in shares]
    return {
        "scores": pl.DataFrame({"model": models, **shares}),
        "benchmarks": pl.DataFrame({"benchmark": list(shares), "concept": concepts, "higher_is_better": True}),
        "models": pl.DataFrame({"model": models, "family": [f"f{number // 2}" for number in range(120)]}),
    }


def answer_in(folder):
    return json.loads(Path(folder, "result.json").read_text(encoding="utf-8"))["answer"]


def by_topic(answer):
    return {point["topic"]: point["text"] for point in answer["points"]}


def answer_of(folder, scores, **options):
    return answer_in(benchvalid.validity(scores, permutations=19, draws=50, **options).save(folder, report=False))


def test_the_planted_truth_leads_and_saturation_is_one_line(planted, tmp_path):
    answer = answer_of(tmp_path, **planted)
    points = by_topic(answer)
    assert answer["advice"].startswith("Do not cite coding3 under the present label")
    assert points["Skills"].startswith("Coding and mathematics are skills of their own")
    assert points["Overall strength"].startswith("Reasoning tells you little beyond overall strength")
    assert points["Labels"].startswith("coding3 is labelled coding but follows mathematics")
    assert [topic for topic, words in points.items() if "room at the top" in words] == ["Saturation"]
    verdicts = {subject["name"]: subject["verdict"] for subject in answer["subjects"]}
    assert next(iter(verdicts.items())) == ("coding3", "Follows another concept")
    assert verdicts["coding0"] == verdicts["mathematics0"] == "Goes with its label"
    assert list(verdicts).index("easy") > list(verdicts).index("coding0")


def test_the_terminal_and_the_paper_have_each_point_once(planted, cli):
    for name, table in planted.items():
        table = table.with_columns(pl.col("coding0").shift(1)) if name == "scores" else table
        table.write_csv(f"{name}.csv")
    labels = ("--benchmarks", "benchmarks.csv", "--models", "models.csv")
    done = cli("validity", "scores.csv", *labels, "--pick", 2, "--predict", "--no-report", "--out", "o")
    points = [point["text"] for point in answer_in("o")["points"]]
    assert all(done.out.count(words) == 1 for words in points)
    assert done.out.count("To predict the rest") == done.out.count("Predicted 1 of 1 empty cell") == 1
    assert done.out.index("To predict the rest") < done.out.index("overall strength is removed")
    assert "Undecided (" not in done.out
    cli("report", "o", "--format", "markdown", "--out", "paper")
    assert "are skills of their own here" in Path("paper/report.md").read_text("utf-8").split("## Find")[0]


def test_a_grid_too_small_for_the_model_says_so_once(planted, tmp_path):
    answer = answer_of(
        tmp_path, **planted | {"scores": planted["scores"][:, :4], "benchmarks": planted["benchmarks"][:3]}
    )
    assert not answer["points"]
    assert sum("that takes 4 benchmarks" in sentence for sentence in answer["unknown"]) == 1
    assert {subject["verdict"] for subject in answer["subjects"]} == {"Agrees with its peers"}


def test_few_families_get_no_figure_that_was_not_measured(planted, tmp_path):
    families = planted["models"].with_columns(family=(pl.int_range(120) % 4).cast(pl.String))
    answer = answer_of(tmp_path, **planted | {"models": families})
    assert "not tested" in by_topic(answer)["To run"]
    assert "undefined" not in json.dumps(answer)


def test_each_of_a_few_own_benchmarks_gets_its_answers(planted, tmp_path):
    own = ["coding0", "coding3"]
    planted["scores"].drop(own).write_csv(tmp_path / "public.csv")
    scores = planted["scores"].select("model", *own)
    points = by_topic(answer_of(tmp_path / "out", **planted | {"scores": scores}, against=tmp_path / "public.csv"))
    assert points["coding0"].startswith("The label of coding0 holds")
    assert points["coding3"].startswith("The label of coding3 does not hold: it follows mathematics")
    assert "coding0 measures more than overall strength" in points["coding0"]


def test_of_many_own_benchmarks_the_one_in_the_advice_is_detailed(planted, cli):
    own = ["coding0", "mathematics0", "reasoning0", "easy"]
    planted["scores"].drop(own).head(100).write_csv("public.csv")
    planted["scores"].select("model", *own).write_csv("mine.csv")
    planted["benchmarks"].write_csv("labels.csv")
    done = cli("validity", "mine.csv", "--against", "public.csv", "--benchmarks", "labels.csv", "--no-report")
    said = " ".join(done.out.split())
    assert "Add harder items to easy" in said
    assert "The nearest neighbours of easy" in said
    assert "Joined 100 of your 120 models" in said


def test_random_numbers_on_alike_models_are_called_unrelated(planted, tmp_path):
    strength = planted["scores"].select(pl.mean_horizontal("^reasoning.*$")).to_series()
    noise = pl.Series(np.random.default_rng(3).uniform(0.2, 0.8, 120))
    scores = planted["scores"].with_columns(coding3=pl.when(strength > strength.quantile(0.4)).then(noise))
    answer = answer_of(tmp_path, **planted | {"scores": scores})
    assert answer["advice"].startswith("Do not average coding3 with")
    assert "little or no relation to general capability" in answer["subjects"][0]["reason"]


def test_one_recognised_name_leaves_the_others_a_capability_score(planted, tmp_path):
    scores = planted["scores"].select("model", "^reasoning.*$")
    scores.columns = ["model", "Arena Elo", *(f"Heron{letter}" for letter in "ABCDEFGH")]
    answer = answer_of(tmp_path, scores, models=planted["models"])
    assert answer["advice"].startswith("Give a concept for Heron")
    assert "no capability score" not in json.dumps(answer)
    assert ", at -0." not in json.dumps(answer)


def test_benchmarks_that_no_model_links_to_the_rest_are_named(planted, tmp_path):
    apart, is_apart = ["reasoning7", "reasoning8"], pl.int_range(120) < 15
    scores = planted["scores"].with_columns(
        pl.when(is_apart).then(pl.col(apart)), pl.when(~is_apart).then(pl.exclude("model", *apart))
    )
    answer = answer_of(tmp_path, **planted | {"scores": scores})
    assert sum("link reasoning7 and reasoning8 to the other" in sentence for sentence in answer["unknown"]) == 1


def test_the_published_recipes_do_not_look_beyond_ability(planted, tmp_path):
    answer = answer_of(tmp_path, **planted, preset="paper")
    assert answer["points"][0]["text"].startswith("Benchmarks with the same label rank models alike")
    assert not {"Skills", "Overall strength"} & set(by_topic(answer))
    assert re.search(r"cannot tell \w+ from \w+", by_topic(answer)["Differences"])
    assert not any("overall strength" in sentence for sentence in answer["unknown"])


def test_epochs_leaderboard_gets_an_answer(data, tmp_path):
    answer = answer_of(tmp_path, data / "epoch-2026/eci_benchmarks.csv")
    points = by_topic(answer)
    assert "mathematics" in answer["advice"]
    assert "reasoning" in points["Overall strength"].lower()
    assert {"Differences", "Labels", "To run", "Scores"} <= set(points)
    assert "weaker" not in json.dumps(answer)


@pytest.mark.parametrize(
    ("chosen", "advice"),
    [
        ("bbq crows_pairs_english discrim_eval winogender", "Do not average these 4 bias benchmarks (bbq, "),
        ("mmlu arc_challenge medqa_4options hellaswag", None),
    ],
)
def test_the_advice_says_whether_to_average(data, tmp_path, chosen, advice):
    scores = pl.read_csv(data / "safetywashing/benchmarks_chat_models.csv").select(pl.first(), *chosen.split())
    given = answer_of(tmp_path, scores=scores)["advice"]
    assert given.startswith(advice) if advice else "Do not average" not in given
