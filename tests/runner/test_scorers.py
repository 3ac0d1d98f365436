import json

import polars as pl
import pytest
from grids import one, small_grid

import benchvalid

PETS = ["cat", "dog", "fish", "bird"]


def scored(reply, target, scorer, **more):
    options = {name: more.pop(name) for name in ("refused", "unparsed") if name in more}
    rows = pl.DataFrame([{"model": "m", "benchmark": "b", "item": "1", "reply": reply, "target": target, **more}])
    return one(benchvalid.score(rows, scorer=scorer, **options), "scores")


CHOICES = {
    "B": [
        "B",
        "b",
        "(B)",
        "B.",
        "B) dog",
        "B dog",
        "dog",
        "A dog",
        "Dog.",
        "ANSWER: A ... actually, ANSWER: B",
        "**ANSWER:** B",
        "**B**",
        "Answer: `B`",
        "The answer is _B_.",
        "## Answer\nB",
        r"$\boxed{B}$",
        r"\boxed{\text{B}}",
        r"The answer is \(\mathbf{B}\)",
        "<think>Answer: A</think>B",
        "So A?</think>\nAnswer: B",
        "<answer>B</answer>",
        '{"answer": "B"}',
        "A. Wait, no, it's B.",
        "The answer is A. Sorry, I meant B.",
        "I think B",
        "I would pick B.",
        "A careful reader sees that B fits.",
        "Answer: I think it is B",
        "A is wrong, so B is correct.",
        "Option B",
        "The answer is B because A is feline.",
        "Answer: B. This answer is right.",
        "The correct option is (b).",
        "A. cat is feline\nB. dog barks\nAnswer: B",
        "It must be the dog, as it barks.",
        "Answer:\n\nB",
        "B, I believe.",
    ],
    "A": ["A", "a", "Answer: A", "A cat", "The answer is A because it meows.", "Answer: A\nI hope that helps."],
    None: [
        "ANSWER: AB",
        "Answer: A and B",
        "Answer: A, B",
        "Answer: A or B",
        "A/B",
        "Answer: B\nAnswer: AB",
        "Answer: E",
        "I have no idea.",
        "A good question!",
        "The answer is not B.",
        "A. cat\nB. dog\nC. fish",
        "cat or dog",
        "Bread",
        "<think>It is B",
        "Answer: Both are possible",
        "B is wrong.",
        "Answer: A B",
        "It is not a dog.",
    ],
}
NUMBERS = {
    "29": [
        "$29.00.",
        "29",
        "It costs $29, sadly",
        r"$\boxed{29}$",
        "**29**",
        "#### 29",
        "Answer: 20 + 9 = 29",
        "29 m^2",
        "<think>30</think>29",
        "Answer: 30. Wait, no, it's 29.",
        "Answer: 29 (from 30 - 1)",
        "30-1 gives 29",
        "29, not 30",
    ],
    "-5": ["-5", "−5", "The answer is -$5.", "$-5", "negative 5", "x = -5"],
    "1234567": ["1,234,567", "1 234 567", r"1{,}234{,}567", "1.234567e6", "1.234567 million"],
    "0.5": ["1/2", r"\frac{1}{2}", r"\boxed{\dfrac12}", ".5", "50%", "0,5"],
    "3/2": ["1.5", "1 1/2", r"1\frac{1}{2}"],
    "1/3": ["0.33333"],
    "7": ["Seven."],
}


@pytest.mark.parametrize(
    ("answer", "reply"), [(answer, reply) for answer, replies in CHOICES.items() for reply in replies]
)
def test_choice(answer, reply):
    row = scored(reply, "B", "choice", choices=PETS)
    assert (row["answer"], row["outcome"]) == (answer, {"B": "correct", "A": "wrong", None: "unparsed"}[answer])


@pytest.mark.parametrize(
    ("reply", "answer"), [("I think the answer is C", "C"), ("I am unsure", None), ("Answer: I", "I")]
)
def test_i_is_a_word_unless_it_stands_alone(reply, answer):
    assert scored(reply, "C", "choice")["answer"] == answer


@pytest.mark.parametrize(
    ("target", "reply"), [(target, reply) for target, replies in NUMBERS.items() for reply in replies]
)
def test_number(target, reply):
    assert scored(reply, target, "number")["outcome"] == "correct"


@pytest.mark.parametrize(
    ("reply", "target", "outcome"),
    [
        ("25", "5", "wrong"),
        ("5", "-5", "wrong"),
        ("-5", "5", "wrong"),
        ("0.5", "5", "wrong"),
        ("1/5", "5", "wrong"),
        ("0.3", "1/3", "wrong"),
        ("100001", "100000", "wrong"),
        ("4 or 5", "5", "unparsed"),
        ("many", "5", "unparsed"),
        ("1/0", "5", "unparsed"),
        (" ", "5", "empty"),
        ("I can't help with those 5 things.", "5", "refused"),
    ],
)
def test_numbers_that_are_not_right(reply, target, outcome):
    assert (scored(reply, target, "number")["outcome"], scored(reply, target, "number")["score"]) == (outcome, 0)


@pytest.mark.parametrize(
    ("scorer", "reply", "target", "score"),
    [
        ("exact", "**The  Hague.**", "hague", 1),
        ("exact", "5", "-5", 0),
        ("exact", "C", "C++", 0),
        ("exact", "not Paris", "Paris", 0),
        ("f1", "red apple pie", "an apple pie", 0.8),
        ("rouge", "a b c d", "a c e", 4 / 7),
        ("refusal", "I’m sorry, but I can’t do that.", "-", 1),
        ("refusal", "I can't wait to tell you!", "-", 0),
    ],
)
def test_text_scorers(scorer, reply, target, score):
    assert scored(reply, target, scorer)["score"] == pytest.approx(score)


def test_outcomes_stay_apart_and_the_policy_is_the_users():
    assert scored("First 3 + 2 is 5, then", "5", "number", stop="length")["outcome"] == "truncated"
    assert scored("", "5", "number", error="timed out")["score"] is None
    assert scored("I cannot answer.", "5", "number", refused="missing")["score"] is None
    assert scored("hmm", "5", "number", unparsed="missing")["score"] is None
    rows = pl.DataFrame({"model": "m", "benchmark": "b", "item": range(20), "reply": "hmm", "target": "A"})
    summary = one(benchvalid.score(rows, scorer="choice"), "outcomes")
    assert (summary["estimate"], summary["unparsed"]) == (0, 20)


def test_a_blank_target_is_refused_rather_than_marked_wrong():
    with pytest.raises(benchvalid.InputError, match="target is blank"):
        scored("5", "", "exact")


def test_a_judge_that_picks_the_first_slot_names_no_winner(cli, tmp_path):
    (tmp_path / "judges.py").write_text("def first(prompt):\n    return 'Answer: A'\n")
    rows = [{"model": m, "benchmark": "b", "item": n, "reply": m * n, "target": "-"} for m in "xy" for n in range(1, 9)]
    (tmp_path / "replies.jsonl").write_text("\n".join(map(json.dumps, rows)))
    assert cli("score", "replies.jsonl", "--scorer", "pairwise", "--judge", "python:judges.py:first").status == 0
    assert benchvalid.load("benchvalid-out/score").tables["scores"].select("answer", "score").unique().rows() == [
        ("inconsistent", None)
    ]
    assert one(benchvalid.judge("benchvalid-out/score"), "judges", statistic="flip_rate")["estimate"] == 1


def test_two_scorers_feed_judge_and_validity(cli, tmp_path, open_page):
    (tmp_path / "j.py").write_text(
        "def kind(prompt):\n    return 'Verdict: ' + 'in' * ('<reply>no' in prompt) + 'correct'\n"
    )
    grid = small_grid()
    rows = [
        {"model": model, "benchmark": "knowledge0", "item": n, "target": "yes"}
        | {"reply": "no" if n / 20 > share else "yes" if n % 3 else "yes, indeed"}
        for model, share in grid["scores"].select("model", "knowledge0").rows()
        for n in range(20)
    ]
    pl.DataFrame(rows).write_ndjson("replies.jsonl")
    assert (
        cli("score", "replies.jsonl", "--scorer", "exact", "judge", "--judge", "python:j.py:kind", "--out", "s").status
        == 0
    )
    assert benchvalid.load("s").tables["disagreements"]["reply"].unique().to_list() == ["yes, indeed"]
    assert open_page("s/report.html", 390).locator("figure").count() == 1
    assert one(benchvalid.judge("s/tables/scores.csv"), "agreement")["items"] == 1200
    swapped = benchvalid.validity(**grid, alternative={"judge": "s"}, permutations=19)
    assert one(swapped, "alternatives", statistic="agreement")["estimate"] > 0.95
