import json

import pytest
from grids import answer_of

import benchvalid


def test_an_item_audit_names_its_faults_and_what_it_could_not_check(tmp_path):
    items = [{"question": f"What is {n} times {n + 7}?", "answer": str(n * (n + 7))} for n in (1, 22, 333, 1)]
    (tmp_path / "sums.jsonl").write_text("\n".join(map(json.dumps, items)))
    answer = answer_of(benchvalid.items(tmp_path / "sums.jsonl"))
    assert [(subject.name, subject.verdict) for subject in answer.subjects] == [("sums", "has many items to read")]
    assert "Wrong keys could go unnoticed in sums" in answer.unknown[0]


@pytest.mark.parametrize(
    ("right", "margin", "advice"),
    [(20, 0, "Do not release"), (80, 0, "a drop is not ruled out"), (80, 20, "can replace")],
)
def test_a_comparison_passes_only_what_is_shown(tmp_path, right, margin, advice):
    for name, score in (("old", 80), ("new", right)):
        rows = [f"{name},sums,q{item},{int(item < score)}" for item in range(100)]
        (tmp_path / f"{name}.csv").write_text("\n".join(["model,benchmark,item,score", *rows]))
    assert advice in answer_of(benchvalid.compare(tmp_path / "old.csv", tmp_path / "new.csv", margin=margin)).advice


@pytest.mark.slow
def test_the_key_review_comes_before_a_small_shortcut_and_a_large_one_has_other_words(data):
    redux = answer_of(benchvalid.items(data / "mmlu-redux/answers.parquet", text=data / "mmlu-redux/items.jsonl"))
    assert [point.topic for point in redux.points] == ["Key review", "Shortcut", "Items"]
    assert "scores 29%, where chance is 25%. That is a small shortcut." in redux.points[1].text
    dates = answer_of(benchvalid.items(data / "benchmarks/bbh/date_understanding.json"))
    assert [each.subjects[0].verdict for each in (redux, dates)] == ["has keys to check", "has a large shortcut"]


def test_each_row_draws_the_number_that_it_says(tmp_path):
    questions = [" ".join(f"q{n}w{word}" for word in range(9)) for n in range(40)]
    by_place = [
        {"question": each, "choices": [f"x{n}", f"y{n}"], "target": f"x{n}"} for n, each in enumerate(questions)
    ]
    repeated = [{"question": f"What is {n} squared?", "answer": str(n * n)} for n in (12, 345, 6789, 12)]
    for name, items in (("copies", repeated), ("places", by_place)):
        (tmp_path / f"{name}.jsonl").write_text("\n".join(map(json.dumps, items)))
    result = benchvalid.items(tmp_path)
    places, copies = answer_of(result).subjects
    assert (places.picture.value[0], copies.picture.value[0]) == (100, 25)
    assert "scores 100%" in places.reason
    assert "(25.0%)" in copies.reason
    assert all({"places", "copies"} & set(finding.subjects) for finding in result.findings)
