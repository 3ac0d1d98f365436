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
