import math

import numpy as np
import polars as pl
import pytest
from grids import one

import benchvalid

MODELS = pl.DataFrame({"model": ["a1", "a2", "b", "c"], "family": ["a", "a", "b", "c"]})
QUIZ = {"easy": "AAAA", "split": "BBAA", "wrong": "CCCc", "noise": "???A"} | {f"q{n}": "AAAA" for n in range(8)}


def answered(answers_by_item, key="A"):
    return pl.DataFrame(
        {"model": model, "benchmark": "quiz", "item": item, "answer": answer, "target": key, "score": answer == key}
        for item, answers in answers_by_item.items()
        for model, answer in zip(MODELS["model"], answers, strict=True)
    ).with_columns(pl.col("score").cast(int))


def text_of(items):
    question = "<script>alert(1)</script> "
    return pl.DataFrame(
        {"id": item, "question": question + item, "choices": ["red", "green", "blue"], "target": "red"}
        for item in items
    )


def codes(result):
    return {finding.code for finding in result.findings}


def test_the_vote_matches_a_count_by_hand():
    result = benchvalid.items(answered(QUIZ), models=MODELS, text=text_of(QUIZ))
    assert result.tables["review"].select("item", "proposed_key").rows() == [
        ("wrong", "C"),
        ("noise", None),
        ("split", None),
    ]
    a, b, c = (math.log(2 * (right + 1) / (13 - right)) for right in (9, 10, 11))
    assert one(result, "review", item="split")["rival_vote"] == pytest.approx(a / (a + b + c))
    assert one(result, "review", item="wrong")["rival_vote"] == pytest.approx(1)
    assert sorted(result.tables["items"]["review"]) == list(range(1, 13))
    assert one(result, "items", item="wrong")["proposed_key"] == "C"
    assert "without-flagged" not in codes(result)


def test_a_one_sided_miss_comes_first_in_the_topic_where_models_seldom_split():
    quiz = {f"hard/{n}": "BBAA" for n in range(9)} | {f"plain/{n}": "AAAA" for n in range(30)}
    quiz |= {"hard/miss": "CCCC", "plain/miss": "CCCC"}
    assert one(benchvalid.items(answered(quiz), models=MODELS), "review", review=1)["item"] == "plain/miss"


def test_letters_of_shuffled_options_propose_nothing():
    rows = answered(QUIZ).with_columns(target=pl.when(item="wrong", model="b").then(pl.lit("B")).otherwise("target"))
    assert one(benchvalid.items(rows, models=MODELS), "items", item="wrong")["proposed_key"] is None


@pytest.mark.parametrize("higher_is_better", [True, False])
def test_without_answers_the_worst_item_comes_first(tmp_path, higher_is_better):
    rows = answered(QUIZ).drop("answer", "target")
    if not higher_is_better:
        rows = rows.with_columns(score=1 - pl.col("score"))
    labels = pl.DataFrame({"benchmark": ["quiz"], "concept": ["care"], "higher_is_better": [higher_is_better]})
    result = benchvalid.items(rows, models=MODELS, benchmarks=labels)
    assert result.tables["review"]["item"].to_list() == ["wrong", "noise", "split"]
    assert not (result.save(tmp_path, report=False) / "labels/keys.csv").exists()


@pytest.mark.parametrize(("item", "answer"), [("007", "7"), ("=1", "-5")])
def test_the_keys_file_goes_back_as_it_is_and_keeps_edits(tmp_path, item, answer):
    rows = answered({item: [answer] * 4, "other": "1112", "easy": "1111"}, key="1")
    keys = benchvalid.items(rows).save(tmp_path, report=False) / "labels/keys.csv"
    untouched = benchvalid.items(rows, keys=keys)
    assert "no-corrections" in codes(untouched)
    assert untouched.tables["moves"].is_empty()

    sheet = pl.read_csv(keys, infer_schema=False)
    sheet.with_columns(target="proposed_key").write_csv(keys)
    edited = keys.read_bytes()
    corrected = benchvalid.items(rows, keys=keys)
    assert one(corrected, "moves", model="a1")["new_score"] == 1
    for result in (corrected, untouched, benchvalid.items(rows)):
        result.save(tmp_path, report=False)
        assert keys.read_bytes() == edited


def keyed(**targets):
    return pl.DataFrame({"item": list(targets), "target": list(targets.values())})


@pytest.mark.parametrize("target", ["ok", "D", "1", "B or C", "purple"])
@pytest.mark.parametrize("with_text", [True, False])
def test_a_key_that_is_no_option_is_refused(target, with_text):
    with pytest.raises(benchvalid.InputError, match=r"cannot be the key of item 'wrong'\. Write a letter from A to C"):
        benchvalid.items(answered(QUIZ), text=text_of(QUIZ) if with_text else (), keys=keyed(wrong=target))


@pytest.mark.parametrize(
    ("keys", "fits", "misfit", "wanted"),
    [
        (range(12), "1/2", "ok", "a number"),
        ([0, 1, 2] * 4, "2", "3", "one of 0, 1 and 2"),
        (["yes", "no"] * 6, "No", "ok", "one of no and yes"),
        ([f"town {n}" for n in range(12)], "a new town", "OK", "the right answer"),
    ],
)
def test_without_options_a_key_must_look_like_the_others(keys, fits, misfit, wanted):
    rows = pl.concat(answered({f"q{n}": [str(key)] * 4}, str(key)) for n, key in enumerate(keys))
    assert one(benchvalid.items(rows, keys=keyed(q0=fits)), "summary")["keys_corrected"] == 1
    with pytest.raises(benchvalid.InputError, match=f"Write {wanted}"):
        benchvalid.items(rows, keys=keyed(q0=misfit))


def test_a_keys_file_that_is_not_in_unicode_is_named(tmp_path):
    keys = tmp_path / "keys.csv"
    keys.write_text("item,target,note\nwrong,C,La réponse était déjà fausse à l'été\n", encoding="cp1252")
    result = benchvalid.items(answered(QUIZ), keys=keys)
    assert one(result, "summary")["keys_corrected"] == 1
    assert any("keys.csv" in finding.message and "1252" in finding.message for finding in result.findings)


def test_one_item_under_two_spellings_cannot_have_two_keys():
    with pytest.raises(benchvalid.InputError, match="different keys for one item"):
        benchvalid.items(answered(QUIZ), keys=keyed(wrong="C", WRONG="B"))


def test_each_round_counts_its_keys_moves_on_and_keeps_the_earlier_ones(cli, tmp_path):
    quiz = {f"q{n:02}": "BBBB" for n in range(54)} | {f"easy{n}": "AAAA" for n in range(99)}
    answered(quiz).write_csv(tmp_path / "answers.csv")

    def fill_in(name, *targets):
        sheet = pl.read_csv(tmp_path / "audit/labels" / name, infer_schema=False)
        sheet = sheet.with_columns(sheet["target"].scatter(range(len(targets)), targets))
        sheet.write_csv(tmp_path / "audit/labels" / name)
        printed = cli("items", "answers.csv", "--keys", f"audit/labels/{name}", "--out", "audit", "--no-report").out
        assert pl.read_csv(tmp_path / "audit/labels" / name, infer_schema=False).equals(sheet)
        return " ".join(printed.split())

    cli("items", "answers.csv", "--out", "audit", "--no-report")
    said = fill_in("keys.csv", "B", "a", "B")
    assert "You corrected 2 keys and confirmed 1 in quiz. To go on" in said
    assert "fill in labels/keys-after-3.csv" in said
    assert "You corrected 3 keys and confirmed 1" in fill_in("keys-after-3.csv", "B")
    last = pl.read_csv(tmp_path / "audit/labels/keys-after-4.csv")
    assert last["item"].to_list()[:50] == [f"q{n:02}" for n in range(4, 54)]
    assert dict(last.drop_nulls("target")["item", "target"].rows()) == {"q00": "B", "q01": "a", "q02": "B", "q03": "B"}
    moves = pl.read_csv(tmp_path / "audit/tables/moves.csv").filter(change="corrected-keys")
    assert moves["new_score"].to_list() == pytest.approx([102 / 153] * 4)


def test_a_new_folder_keeps_the_corrections_when_nothing_is_left_to_read(tmp_path):
    result = benchvalid.items(answered({"wrong": "CCCC", "easy": "AAAA"}), keys=keyed(wrong="C"))
    kept = pl.read_csv(result.save(tmp_path, report=False) / "labels/keys.csv")
    assert kept["item", "target"].rows() == [("wrong", "C")]


def with_keys(**keys_by_model):
    """Every model answers as its own key says."""
    return pl.DataFrame(
        {"model": model, "benchmark": "quiz", "item": f"q{n}", "answer": key, "target": key, "score": 1}
        for model, keys in keys_by_model.items()
        for n, key in enumerate(keys)
    )


def test_keys_that_differ_between_models_are_flagged_and_can_be_settled():
    rows = with_keys(a="ABCD" * 5, b="abcd" * 5, c="ACCD" + "ABCD" * 4)
    result = benchvalid.items(rows)
    assert one(result, "items", item="q1")["reason"].startswith("its key is 'C' for c, but 'B' for a and b")
    assert one(result, "summary")["keys_differ"] == 1
    assert [finding.code for finding in result.findings if finding.doubts_input] == ["keys-differ"]
    assert one(result, "review", review=1)["key"] == "B or C"
    settled = benchvalid.items(rows, keys=keyed(q1="B"))
    assert one(settled, "moves", model="c", change="corrected-keys")["new_score"] == pytest.approx(0.95)


@pytest.mark.parametrize("other", ["0123" * 5, ["(A)", "b.", " C", "D"] * 5, ["red", "green", "7", "blue"] * 5])
def test_another_way_to_write_a_key_is_no_dispute(other):
    assert not codes(benchvalid.items(with_keys(a="ABCD" * 5, b=other))) & {"keys-differ", "keys-reordered"}


@pytest.mark.parametrize(("items", "moved", "flagged"), [(20, 7, 7), (20, 8, 0), (5, 4, 4), (5, 5, 0)])
def test_options_that_each_run_shuffled_flag_no_item(items, moved, flagged):
    result = benchvalid.items(with_keys(a="A" * items, b="B" * moved + "A" * (items - moved)))
    assert one(result, "summary")["keys_differ"] == flagged
    assert ("keys-reordered" in codes(result)) == (not flagged)


def test_a_shuffled_run_hides_no_dispute_among_the_others_and_takes_no_correction():
    rows = with_keys(a="DCBA" * 5, b="ABCD" * 5, c="ACCD" + "ABCD" * 4)
    assert benchvalid.items(rows).tables["items"].filter(pl.col("flags").str.contains("differ"))["item"].item() == "q1"
    with pytest.raises(benchvalid.InputError, match="options in several orders"):
        benchvalid.items(rows, keys=keyed(q0="B"))


def test_the_page_shows_the_text_as_text(tmp_path):
    benchvalid.items(answered(QUIZ), models=MODELS, text=text_of(QUIZ)).save(tmp_path)
    page = (tmp_path / "report.html").read_text()
    assert "&lt;script&gt;alert(1)&lt;/script&gt; wrong" in page
    assert 'C. blue <b class="status is-caution">proposed' in page


@pytest.mark.parametrize(("families", "tested"), [(8, False), (60, True)])
def test_keys_count_as_tested_only_where_wrong_ones_would_be_found(families, tested):
    right = np.random.default_rng(0).random((families, 60)) < 0.95
    rows = pl.DataFrame(
        {"model": f"m{model}", "benchmark": "quiz", "item": f"q{item}", "answer": "BA"[int(ok)], "score": int(ok)}
        for (model, item), ok in np.ndenumerate(right)
    )
    models = rows.select("model", family="model").unique()
    result = benchvalid.items(rows, models=models)
    assert one(result, "summary")["keys_tested"] is tested
    assert ("keys-untested" in codes(result)) is not tested


def test_real_wrong_keys_lead_the_list(data):
    folder = data / "mmlu-redux"
    result = benchvalid.items(folder / "answers.parquet")
    wrong = pl.read_csv(folder / "errors.csv").filter(error_type="wrong_groundtruth")
    ranks = result.tables["items"].join(wrong, on="item")["review"]
    assert len(ranks) == 107
    assert (ranks <= 171).mean() >= 0.5
    assert (ranks <= 570).mean() >= 0.75
    assert not one(result, "summary")["keys_tested"]
