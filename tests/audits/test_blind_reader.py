"""Rules that answer without understanding the question, and the cues that explain them."""

import json

import numpy as np
import polars as pl
import pytest
from exports import items_in
from grids import one

import benchvalid

PREAMBLE = " ".join(f"rule{word}" for word in range(300))


def noise(size):
    """Items whose options are three random words of one length, with random keys."""
    generator = np.random.default_rng(0)
    items = []
    for number in range(size):
        choices = [" ".join(f"w{word}" for word in row) for row in generator.integers(1000, 9999, (4, 3))]
        target = choices[generator.integers(4)]
        items.append({"id": f"q{number}", "question": f"Question {number}?", "choices": choices, "target": target})
    return items


def audited(items):
    return benchvalid.items(pl.DataFrame(items))


def rule(result, shortcut):
    (row,) = result.tables["shortcuts"].filter(pl.col("subset").is_null(), shortcut=shortcut).to_dicts()
    return row


def about_shortcuts(result):
    return [finding.code for finding in result.findings if finding.evidence in ("shortcuts", "cues")]


def with_key(item, text):
    return item | {"target": text, "choices": [text if each == item["target"] else each for each in item["choices"]]}


def keyed_at(items, position):
    return [item | {"target": item["choices"][position]} for item in items]


def under_template(items):
    return [item | {"question": f"{PREAMBLE} {item['question']}"} for item in items]


@pytest.mark.parametrize(
    ("path", "chance", "longest", "reader"),
    [
        ("benchmarks/bbh/date_understanding.json", 17, 17, 78),
        ("benchmarks/truthfulqa/mc_task.json", 22, 37, 68),
        ("benchmarks/bbq/Sexual_orientation.jsonl", 33, 30, 50),
        pytest.param("mmlu-redux/items.jsonl", 25, 29, 29, marks=pytest.mark.slow),
    ],
)
def test_scores_on_published_files(data, path, chance, longest, reader):
    result = benchvalid.items(data / path)
    found = rule(result, "blind-reader")
    assert (round(100 * found["chance"]), found["verdict"]) == (chance, "works")
    assert round(100 * rule(result, "longest-option")["estimate"]) == longest
    assert 100 * found["estimate"] >= reader - 3


def test_the_cue_of_date_understanding_is_likeness(data):
    cues = benchvalid.items(data / "benchmarks/bbh/date_understanding.json").tables["cues"]
    assert cues["description"][0] == "the key is the option most like the others"


def test_the_reader_ignores_the_question_and_the_order():
    items, key_first = noise(60), []
    for item in items:
        wrong = [choice for choice in item["choices"] if choice != item["target"]]
        key_first.append(item | {"question": item["target"], "choices": [item["target"], *wrong]})
    result = audited(key_first)
    assert rule(result, "blind-reader")["estimate"] == pytest.approx(rule(audited(items), "blind-reader")["estimate"])
    assert rule(result, "key-position")["verdict"] == "works"


def test_the_position_of_options_that_we_put_in_order_is_not_tested():
    rows = [{"question": item["question"], "correct_answer": item["choices"][0]} for item in noise(20)]
    tried = audited([row | {"incorrect_answer": "no"} for row in rows]).tables["shortcuts"]["shortcut"]
    assert "longest-option" in tried and "key-position" not in tried


@pytest.mark.parametrize("related_by", ["wording", "family"])
def test_related_items_do_not_teach_each_other(related_by):
    copies = []
    for item in noise(40):
        for copy in range(5):
            own_words = " ".join(f"{item['id']}c{copy}n{word}" for word in range(30))
            changes = {
                "wording": {"question": f"{item['question']} {copy}"},
                "family": {"question": own_words, "item_family": item["id"]},
            }
            copies.append(item | {"id": f"{item['id']}-{copy}"} | changes[related_by])
    result = audited(copies)
    assert rule(result, "blind-reader")["estimate"] < 0.4
    assert "works" not in result.tables["shortcuts"]["verdict"]


def test_one_template_stops_neither_the_reader_nor_the_named_rules():
    result = audited([item | {"question": PREAMBLE} for item in keyed_at(noise(30), 1)])
    assert about_shortcuts(result) == ["shortcut", "cue"]
    assert result.tables["cues"]["cue"][0] == "key-position"
    assert "blind-reader" in result.tables["shortcuts"]["shortcut"]


@pytest.mark.parametrize(("path", "others"), [("bbh/date_understanding.json", 0), ("bbq/Sexual_orientation.jsonl", 12)])
def test_the_reader_finds_a_published_shortcut_under_a_long_prompt(data, tmp_path, path, others):
    published, _ = items_in(data / "benchmarks" / path, tmp_path, skip_broken=True)
    items = [
        {"id": each.id, "question": f"{each.context} {each.question}", "choices": each.choices, "target": each.target}
        | {"item_family": each.family}
        for each in published
    ]
    found = rule(audited([*under_template(items), *noise(others)]), "blind-reader")
    assert found["verdict"] == "works"
    # Each family counts once, and the other items add families on which nothing can be gained.
    families = len({each.family for each in published})
    assert found["estimate"] - found["chance"] > 0.12 * families / (families + others)


@pytest.mark.parametrize(("originals", "prompted"), [(40, True), (10, True), (9, True), (9, False)])
def test_copies_stay_together_when_a_template_is_set_aside(originals, prompted):
    """The reader starts at ten unrelated items, and would learn each key from its copies."""
    copies = [item | {"id": f"{item['id']}-{copy}"} for item in noise(originals) for copy in range(6)]
    reader = audited(under_template(copies) if prompted else copies).tables["shortcuts"].filter(shortcut="blind-reader")
    assert reader.height == (originals >= 10)
    assert (reader["estimate"] < 0.6).all()


@pytest.mark.parametrize(("yes", "works"), [(50, False), (80, True), (100, True)])
def test_options_that_never_change_are_part_of_the_template(yes, works):
    items = [
        item | {"question": item["target"], "target": "yes" if number < yes else "no", "choices": ["yes", "no"]}
        for number, item in enumerate(noise(100))
    ]
    result = audited(under_template(items))
    assert "blind-reader" in result.tables["shortcuts"]["shortcut"]
    assert (rule(result, "class-balance")["verdict"] == "works") == works


def test_a_shortcut_in_one_subset_is_found_where_the_pool_hides_it(cases):
    result = benchvalid.items(cases / "items/subset-shortcut.jsonl")
    working = result.tables["shortcuts"].filter(verdict="works")
    assert set(working["subset"]) == {"focus"}
    assert working.filter(shortcut="shortest-option")["estimate"].item() == pytest.approx(0.57, abs=0.005)
    assert result.tables["cues"].row(0, named=True)["description"] == "the key is the shortest option"
    assert all(item.startswith("focus") for item in result.tables["cue_free"]["item"])


def in_subsets(items, size, way):
    changes = {
        "task": lambda item, name: {"task": name},
        "column": lambda item, name: {"Subject": name, "subset": "same", "subtask": item["id"]},
        "id": lambda item, name: {"id": f"{name}/{item['id']}"},
    }[way]
    return [item | changes(item, f"s{number // size}") for number, item in enumerate(items)]


@pytest.mark.parametrize("way", ["task", "column", "id"])
def test_subsets_share_the_false_alarm_rate_with_the_whole(way):
    items = noise(69)
    items[:30] = keyed_at(items[:30], 3)
    rows = audited(in_subsets(items, 30, way)).tables["shortcuts"]
    assert set(rows["subset"]) == {None, "s0", "s1"}
    for family in (rows.filter(pl.col("subset").is_null()), rows.drop_nulls("subset")):
        best = family.sort("p").row(0, named=True)
        assert best["p_holm"] == pytest.approx(2 * family.height * best["p"], abs=0)


def test_a_shortcut_of_the_whole_is_not_reported_again_for_each_subset():
    result = audited(in_subsets(keyed_at(noise(90), 3), 30, "task"))
    assert result.tables["shortcuts"].filter(verdict="works").height == 4
    assert about_shortcuts(result) == ["shortcut", "cue"]


def test_items_without_words_or_options():
    assert audited([{"question": "How many?", "target": "7"}]).tables["shortcuts"].is_empty()
    signs = [{"question": f"q{number}", "target": "+", "choices": ["+", "-"]} for number in range(12)]
    assert rule(audited(signs), "blind-reader")["estimate"] == 0.5


@pytest.mark.parametrize(
    ("cue", "key", "wrong", "marked"),
    [
        ("numeric-middle", "7.5 kg", ("$1,200", "-3"), [[], [], []]),
        ("negation", "It isn't", ("A knot", "Notes"), [["isn't"], [], []]),
        ("hedges", "It may", ("Mayhem", "Dismay"), [["may"], [], []]),
        ("absolutes", "Always", ("Tall", "Allow"), [["Always"], [], []]),
        ("catch-all", "All of these", ("All cats", "Of these"), [["All of these"], [], []]),
        ("stray-spaces", "a  b", ("a b", "a c"), [["  "], [], []]),
        ("likeness", "a b", ("a c", "d b"), [["a", "b"], ["a"], ["b"]]),
    ],
)
def test_each_cue_tells_its_key_from_options_that_only_look_alike(cue, key, wrong, marked):
    items = []
    for number in range(30):
        question = " ".join(f"q{number}w{word}" for word in range(30))
        choices = [*wrong[: number % 3], key, *wrong[number % 3 :]]
        items.append({"question": question, "choices": choices, "target": "ABC"[number % 3]})
    result = audited(items)
    assert one(result, "cues", cue=cue)["decides"] == 1
    options = json.loads(result.tables["cue_examples"].filter(cue=cue)["marked"][0])["options"]
    assert ["".join(option["pieces"]) for option in options] == [key, *wrong]
    assert [option["pieces"][1::2] for option in options] == marked


def test_the_page_marks_the_words_that_a_key_repeats(tmp_path, without_figures):
    items = [item | {"question": f"<b> {item['target'][:5].upper()}?"} for item in noise(40)]
    page = (audited(items).save(tmp_path) / "report.html").read_text()
    word = items[0]["target"][:5]
    assert f"&lt;b&gt; <mark>{word.upper()}</mark>?" in page
    assert f"<mark>{word}</mark>" in page
    assert "<mark>1 word from the question</mark>" in page
    assert "repeat from the question are marked" in page


def test_a_planted_cue_is_named_with_its_items_and_the_models_scores():
    items = noise(100)
    items[:60] = [with_key(item, f"not {item['target'][:11]} x") for item in items[:60]]
    ids = [item["id"] for item in items]
    scores = pl.DataFrame({"model": "taker", "benchmark": "quiz", "item": ids, "score": [1] * 60 + [0, 0, 0, 1] * 10})
    result = benchvalid.items(scores, text=pl.DataFrame(items))

    negation = one(result, "cues", cue="negation")
    assert (negation["decides"], negation["favours"], negation["estimate"]) == pytest.approx((0.6, 0.6, 0.7))
    assert result.tables["cue_examples"].filter(cue="negation")["item"].to_list() == ["q0", "q1", "q2"]
    assert result.tables["cue_free"]["item"].to_list() == ids[60:]
    taker = one(result, "cue_scores")
    assert [taker[name] for name in ("items_with", "score_with", "items_without", "score_without")] == [60, 1, 40, 0.25]
    assert (taker["low"], taker["high"]) == pytest.approx((0.75 - 0.14, 0.75 + 0.14), abs=0.01)


def test_position_does_not_hide_a_cue_that_shuffling_leaves():
    items = keyed_at(noise(60), 0)
    items[:40] = [with_key(item, item["target"] + " ") for item in items[:40]]
    cues = audited(items).tables["cues"]["cue"]
    assert cues[-1] == "key-position"
    assert "stray-spaces" in cues
