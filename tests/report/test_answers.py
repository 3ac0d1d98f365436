"""The first screens of the transport, judge, plan and claim pages."""

import json
from pathlib import Path
from types import SimpleNamespace

import polars as pl
import pytest
from scipy.stats import binomtest

import benchvalid
from benchvalid.core.check import page_of

EXAMPLES = Path(__file__).parents[2] / "examples"
LIMITS = {"floor": 70, "tolerance": 8}


@pytest.fixture
def answer_of(tmp_path):
    """The answer that a result stores in result.json."""

    def read(result):
        text = (result.save(tmp_path, report=False) / "result.json").read_text()
        return json.loads(text, object_hook=lambda fields: SimpleNamespace(**fields)).answer

    return read


def verdicts(answer):
    return {subject.name: subject.verdict for subject in answer.subjects}


def conditions(shares):
    """Simulated rows, in which each model passes the given share of 200 items in cells A to D."""
    cells = [(shortcut, interface) for shortcut in ("available", "blocked") for interface in ("familiar", "altered")]
    rows = [
        (model, f"q{item}", shortcut, interface, float(item < 200 * share))
        for model, own in shares.items()
        for (shortcut, interface), share in zip(cells, own, strict=True)
        for item in range(200)
    ]
    return pl.DataFrame(rows, schema=["model", "item", "shortcut", "interface", "score"], orient="row")


@pytest.fixture(scope="module")
def rows():
    return conditions({"flashy": (0.95, 0.95, 0.3, 0.3), "steady": (0.9, 0.9, 0.9, 0.9)})


def test_the_only_supported_candidate_is_named_and_floor_means_the_threshold(rows, answer_of):
    result = benchvalid.transport(rows, **LIMITS)
    answer, page = answer_of(result), page_of(result._current)
    assert verdicts(answer) == {"flashy": "refuted", "steady": "supported"}
    assert answer.advice.startswith("Rely on steady ")
    assert [subject.picture.value[0] for subject in answer.subjects] == pytest.approx([30, 90])
    assert {finding.evidence for finding in result.findings} - {""} <= {
        table for section in page.sections for table in section.evidence
    }
    said = " ".join(f"{finding.message} {finding.remedy}" for finding in result.findings)
    assert said.count("floor") == said.count("the floor of 70") > 0
    assert "insufficient-evidence" not in said


def test_one_factor_is_never_worded_as_support(rows, answer_of):
    result = benchvalid.transport(rows.filter(interface="familiar"), **LIMITS)
    answer = answer_of(result)
    assert verdicts(answer) == {"flashy": "refuted", "steady": "holds against the shortcut"}
    assert answer.advice.startswith("Test the interface next for steady")


def test_every_candidate_has_a_row_and_a_rise_is_not_called_a_drop(answer_of):
    result = benchvalid.transport(cells={f"m{place}": [10, 10, 45, 50] for place in range(14)}, **LIMITS)
    subjects = answer_of(result).subjects
    assert len(subjects) == 14
    said = dict(subjects[0].card)["What may be said"].text
    assert "scored 10.0" in said
    assert said.endswith("its lowest score was 45.0.")


def test_totals_by_prompt_give_ranges(answer_of):
    totals = {"model": list("aabb"), "interface": ["x", "y", "x", "y"], "score": [80.0, 40.0, 60.0, 55.0]}
    answer = answer_of(benchvalid.transport(pl.DataFrame(totals)))
    assert verdicts(answer) == dict.fromkeys("ab", "changes rank with the interface")
    assert [subject.picture.value[0] for subject in answer.subjects] == [40, 5]
    assert answer.advice.startswith("Do not rank")


def test_the_judges_that_pass_are_named(data, answer_of):
    result = benchvalid.judge(data / "llmbar" / "verdicts.csv")
    answer, page = answer_of(result), page_of(result._current)
    stored = dict(result.tables["judge_verdicts"].select("judge", "verdict").iter_rows())
    assert verdicts(answer) == stored
    assert [judge for judge in stored if f"Use {judge}:" in answer.advice] == ["GPT-4"]
    tables = [table for section in page.sections for table in section.folded if table]
    assert not [cell for table in tables for row in table.rows for cell in row if "_rate" in cell.text]


def test_a_claim_gives_its_own_decision(answer_of):
    result = benchvalid.claim_check(EXAMPLES / "claims" / "refuted.toml")
    answer = answer_of(result)
    assert result.tables["decision"]["decision"][0] in answer.advice
    assert verdicts(answer) == dict(result.tables["claims"].select("model", "verdict").iter_rows())


def test_a_plan_gives_each_candidate_its_cost(answer_of):
    result = benchvalid.run(EXAMPLES / "lumen" / "experiment.toml", dry_run=True)
    answer = answer_of(result)
    assert verdicts(answer) == {"parity": "ready to run", "colour": "ready to run"}
    assert f"{result.tables['calls']['calls'][0]:,} calls" in answer.subjects[0].reason


def test_too_few_gold_labels_ask_for_more(answer_of):
    labelled = {("judge", "a"): 60, ("judge", "b"): 60, ("human", "a"): 60, ("human", "b"): 5}
    rows = [
        (model, "quiz", f"q{item}", scorer, float(item % 2))
        for (scorer, model), items in labelled.items()
        for item in range(items)
    ]
    scores = pl.DataFrame(rows, schema=["model", "benchmark", "item", "scorer", "score"], orient="row")
    answer = answer_of(benchvalid.judge(scores, gold="human"))
    assert verdicts(answer) == {"a": "corrected", "b": "too few labels"}
    assert answer.advice.startswith("Label ")


def test_scorers_that_agree_but_move_a_score_are_not_cleared(data, answer_of):
    answer = answer_of(benchvalid.judge(data / "xstest/refusals.csv"))
    assert answer.advice.startswith("Do not compare scores from different scorers")
    assert "agree" not in verdicts(answer).values()


@pytest.mark.parametrize(("right", "wrong", "verdict"), [(10, 10, "passed"), (9, 9, "passed"), (8, 8, "undecided")])
def test_a_few_replies_without_a_disagreement_do_not_prove_agreement(right, wrong, verdict):
    marks = [1] * right + [0] * wrong
    rows = [("m", f"q{item}", scorer, mark) for scorer in "ab" for item, mark in enumerate(marks)]
    result = benchvalid.judge(pl.DataFrame(rows, ["model", "item", "scorer", "score"], orient="row"))
    (agreement,) = result.tables["agreement"].to_dicts()
    most_disagreement = binomtest(0, len(marks)).proportion_ci().high
    assert (agreement["low"], agreement["verdict"]) == (pytest.approx(1 - most_disagreement / 0.5), verdict)
