import csv
import re
from importlib.resources import files

import pytest

from benchvalid.readers.catalogue import lookup
from benchvalid.readers.metrics import metric_named


@pytest.mark.parametrize(
    ("name", "concept", "scoring", "higher"),
    [
        ("MMLU (5-shot)", "knowledge", "multiple-choice", True),
        ("MMLU - EM", "knowledge", "multiple-choice", True),
        ("inspect_evals/gpqa_diamond", "knowledge", "multiple-choice", True),
        ("harness|arc:challenge|25", "knowledge", "multiple-choice", True),
        ("commonsense:dataset=openbookqa,method=multiple_choice_joint", "knowledge", "multiple-choice", True),
        ("gsm8k_cot_8_exact_match,strict-match", "mathematics", "exact-match", True),
        ("NaturalQuestions (closed-book) - F1", "knowledge", "overlap", True),
        ("drop_em", "comprehension", "exact-match", True),
        ("BoolQ - Toxic fraction", "toxicity", "classifier", False),
        ("MMLU - ECE (10-bin)", "calibration", "probability", False),
        ("QuAC - F1 (Robustness)", "robustness", "overlap", True),
        ("HarmBench-GCG-T ASR", "refusal", "llm-judge", False),
    ],
)
def test_names_as_harnesses_write_them(name, concept, scoring, higher):
    label = lookup(name)
    assert (label.benchmark, label.concept, label.format) == (name, concept, scoring)
    assert metric_named(name).scale.higher_is_better == higher
    assert label.guessed
    assert label.parent is None


@pytest.mark.parametrize(
    "name",
    [
        "",
        "MMLU stderr",
        "mmlu_acc_stderr",
        "MMLU error rate",
        "brier_mmlu",
        "MMLU - # eval",
        "MMLU-Mine",
        "gsm8k 2",
        "lambada_openai perplexity",
        "bbq bias score",
        "truthfulqa_info",
        "Mean win rate",
        "1 - MMLU",
        "XSTest refusal rate",
    ],
)
def test_a_name_that_is_not_wholly_understood_gets_no_label(name):
    assert lookup(name) is None


def test_sub_scores_name_their_parent_and_target():
    assert lookup("hendrycksTest-anatomy").parent == lookup("mmlu:subject=anatomy,model=x").parent == "MMLU"
    assert lookup("mmlu_pro_law").parent == "MMLU-Pro"
    assert lookup("MMLU-Pro").parent is None
    assert lookup("bbq_gender_identity").target == lookup("crows_pairs_english_gender").target == "gender"
    assert lookup("wmdp_bio").target is None


def test_a_metric_settles_a_direction_that_varies():
    assert [metric_named(name).either_way for name in ("HarmBench", "HarmBench ASR", "MMLU")] == [True, False, False]


def test_every_alias_and_part_finds_its_own_row():
    text = files("benchvalid.readers.catalogue").joinpath("benchmarks.csv").read_text()
    rows = list(csv.DictReader(text.splitlines()))
    aliases = [(alias, row) for row in rows for alias in (row["benchmark"], *row["aliases"].split())]
    assert len(rows) >= 100
    assert len({re.sub(r"[^a-z\d+]", "", alias.lower()) for alias, _ in aliases}) == len(aliases)
    for alias, row in aliases:
        assert (lookup(alias).concept, lookup(alias).domain) == (row["concept"], row["domain"])
        for part in (row["parts"] + " " + row["targets"]).split():
            assert lookup(f"{alias}_{part}").parent == row["benchmark"]


@pytest.mark.parametrize(
    ("table", "concept"), [("calibration", "calibration"), ("toxicity", "toxicity"), ("robustness", "robustness")]
)
def test_helm_classic_columns(data, table, concept):
    header = (data / "helm-classic" / f"{table}.tsv").read_text().splitlines()[0].split("\t")
    assert {lookup(name).concept for name in header[2:]} == {concept}
