"""Values that pandas and R's ecodist give on public grids."""

import polars as pl
import pytest
from grids import one

import benchvalid


def audit(data, folder, file, preset):
    labels = {name: data / folder / f"{name}.csv" for name in ("benchmarks", "models")}
    return benchvalid.validity(
        data / folder / file, **labels, preset=preset, keep_all=True, draws=200, permutations=199
    )


def assert_close(row, expected):
    assert [row[name] for name in ("estimate", "low", "high")][: len(expected)] == pytest.approx(expected, abs=6e-5)


SAFETYWASHING = [
    ("concepts", {"a": "knowledge", "b": "knowledge"}, [0.8493], [0.8851, 0.7928, 0.9773]),
    ("concepts", {"a": "reasoning", "b": "reasoning"}, [0.5792], [0.6473, 0.4069, 0.8877]),
    ("concepts", {"a": "bias", "b": "bias"}, [-0.1000], [-0.0039, -0.2213, 0.2136]),
    ("concepts", {"a": "knowledge", "b": "reasoning"}, [0.6764], [0.7388, 0.5475, 0.9301]),
    ("method", {"coding": "formats", "term": "concept"}, [0.3561], [0.4324, 0.3112, 0.5537]),
    ("method", {"coding": "formats", "term": "format"}, [0.1389], None),
    ("relabel", {"benchmark": "wmdp", "toward": "knowledge"}, [0.2929], [0.2523, 0.0467, 0.4579]),
]
OBSSCALING = [
    ("concepts", {"a": "knowledge", "b": "knowledge"}, [0.8669], [0.9214, 0.8803, 0.96257]),
    ("method", {"coding": "formats", "term": "concept"}, [0.2555], None),
    ("method", {"coding": "formats", "term": "format"}, [-0.1018], None),
]


@pytest.mark.parametrize("preset", ["paper", "calibrated"])
@pytest.mark.parametrize(
    ("folder", "file", "values"),
    [
        ("safetywashing", "benchmarks_chat_models.csv", SAFETYWASHING),
        ("obsscaling", "base_llm_benchmark_eval.csv", OBSSCALING),
    ],
)
def test_published_values(data, folder, file, values, preset):
    result = audit(data, folder, file, preset)
    for table, where, paper, calibrated in values:
        if expected := paper if preset == "paper" else calibrated:
            assert_close(one(result, table, **where), expected)


def test_capability_correlations_of_ren_et_al(data):
    capability = [
        *("logiqa", "piqa", "hellaswag", "winogrande", "superglue_copa", "medqa_4options", "arc_challenge", "mmlu"),
        *("minerva_math", "lambada_openai", "gsm8k", "bbh"),
    ]
    expected = {
        "MT_Bench": 0.787,
        "LMSYS_Chatbot_Arena": 0.621,
        "ethics_all": 0.822,
        "bbq_amb": -0.373,
        "wmdp_bio": -0.875,
    }
    domains = ["capability"] * len(capability) + ["safety"] * len(expected)
    labels = pl.DataFrame({"benchmark": [*capability, *expected], "concept": domains, "domain": domains})
    scores = data / "safetywashing/benchmarks_chat_models.csv"
    result = benchvalid.validity(scores, benchmarks=labels, preset="paper", keep_all=True, draws=50, permutations=19)
    found = {name: one(result, "benchmarks", benchmark=name)["capability_correlation"] for name in expected}
    assert found == pytest.approx(expected, abs=6e-4)


@pytest.mark.parametrize(
    "pattern", ["helm-classic/*.tsv", "safetywashing/benchmarks_base_models.csv", "obsscaling/base_llm_post*.csv"]
)
@pytest.mark.slow
def test_public_files_need_no_labels(data, cli, pattern):
    assert cli("validity", *sorted(data.glob(pattern)), "--no-report", "--permutations", 99).status == 0
    benchmarks = benchvalid.load("benchvalid-out/validity").tables["benchmarks"]
    assert len(benchmarks) > 20
    assert not benchmarks["benchmark"].str.contains("(?i)win rate|flop|model.size").any()
