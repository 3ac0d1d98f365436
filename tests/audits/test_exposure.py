"""`exposure` from files to verdicts, on simulated models of which one was given answers, and on real data."""

import json
import re
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from claim_packets import audited, checked, locked

import benchvalid
from benchvalid import InputError, exposure
from benchvalid.simulate.exposure import Design, simulate_exam

LEAKY = "model-4"
OLDER = pl.col("date").dt.year() == 2023


@pytest.fixture(scope="module")
def dated():
    generator = np.random.default_rng(0)
    exam = simulate_exam(Design(families=(1,) * 10, items=500, specialism=0, harder=0.5), generator)
    exam.passed[:] = np.roll(exam.passed[np.argsort(exam.passed.mean(1))], 1, axis=0)
    assert exam.leak(3, 16, exam.is_older, generator)
    return exam.table("quiz")


@pytest.fixture(scope="module")
def totals():
    twin = np.linspace(20, 80, 12)
    original = twin + 4 + np.tile([0.3, -0.3], 6) + 25 * (np.arange(12) == 3)
    return pl.DataFrame({"model": [f"model-{n + 1}" for n in range(12)], "GSM8K": original, "GSM1k": twin})


def rows(result, **where):
    table = result.tables["inflation"]
    return {row["model"]: row for row in (table.filter(**where) if where else table).to_dicts()}


def flagged(result):
    return sorted(rows(result, verdict="inflated"))


def said(result, code):
    return " ".join(finding.message for finding in result.findings if finding.code == code)


# Twins


def test_a_known_twin_is_paired_unasked_and_the_ranking_loses_the_inflation(totals):
    result = exposure(totals)
    assert flagged(result) == [LEAKY]
    assert rows(result)[LEAKY]["estimate"] == pytest.approx(25, abs=1.5)
    assert "--twin GSM8K=GSM1k" in said(result, "twin-by-name")
    ranks = result.tables["ranking"].filter(model=LEAKY).row(0, named=True)
    assert (ranks["rank"], ranks["adjusted_rank"]) == (5, 9)


@pytest.mark.parametrize(
    ("original", "fresh", "is_known"),
    [
        ("AIME 2024", "AIME 2025", True),
        ("aime24", "aime25", True),
        ("AIME 2024", "AIME 2025 II", True),
        ("HMMT Feb 2024", "HMMT Feb 2025", True),
        ("mmlu (5-shot)", "MMLU-CF", True),
        ("ARC-AGI public", "ARC-AGI semi-private", True),
        ("AIME 2023", "AIME 2025", False),
        ("task 11", "task 12", False),
        ("MMLU", "MMLU-Pro", False),
    ],
)
def test_twins_by_name(totals, original, fresh, is_known):
    renamed = totals.rename({"GSM8K": original, "GSM1k": fresh}).select("model", fresh, original)
    if is_known:
        assert exposure(renamed).settings["twin"] == [f"{original}={fresh}"]
    else:
        with pytest.raises(InputError, match="--twin ORIGINAL=FRESH"):
            exposure(renamed)


@pytest.mark.parametrize("twin", ["a=1=b", {"A=1": "B"}, [("a=1", "b")]])
def test_a_named_twin_is_tested_and_a_known_one_suggested(totals, twin):
    result = exposure(totals.with_columns(pl.col("GSM8K").alias("a=1"), b="GSM1k"), twin=twin)
    assert result.tables["inflation"]["benchmark"].unique().to_list() == ["a=1"]
    assert "--twin GSM8K=GSM1k" in said(result, "twin-suggested")


def test_units_and_direction_do_not_change_the_points(totals):
    errors = totals.select("model", errors=1 - pl.col("GSM8K") / 100, fresh=100 - pl.col("GSM1k"))
    labels = pl.DataFrame({"benchmark": ["errors", "fresh"], "higher_is_better": False, "min": 0, "max": [1, 100]})
    turned = rows(exposure(errors, twin="errors=fresh", benchmarks=labels))[LEAKY]
    assert turned["estimate"] == pytest.approx(rows(exposure(totals))[LEAKY]["estimate"], abs=0.3)


@pytest.mark.parametrize("column", ["n", "stderr"])
def test_a_score_on_few_items_is_not_flagged(totals, column):
    long = totals.unpivot(index="model", variable_name="benchmark", value_name="score")
    long = long.with_columns(n=pl.when(pl.col("model") == LEAKY).then(12).otherwise(1000))
    long = long.with_columns(stderr=(pl.col("score") * (100 - pl.col("score")) / pl.col("n")).sqrt())
    assert flagged(exposure(long.select("model", "benchmark", "score", column))) == []


def test_reference_models_show_what_most_models_share(totals):
    is_clean = pl.int_range(12).is_in([0, 2, 5, 8, 11])
    shared = totals.with_columns(GSM8K=pl.col("GSM1k") + pl.when(is_clean).then(0).otherwise(20))
    clean = shared.filter(is_clean)["model"].to_list()
    assert flagged(exposure(shared, reference=clean)) == sorted(shared.filter(~is_clean)["model"])


def test_a_twin_that_a_model_may_have_seen_too_clears_nobody(totals):
    rephrased = exposure(totals.rename({"GSM1k": "GSM8K rephrased"}), margin=10)
    assert (flagged(rephrased), rows(rephrased, verdict="not-inflated")) == ([LEAKY], {})
    for result, is_bounded in ((rephrased, False), (exposure(totals, margin=10), True)):
        assert ("or lower" in said(result, "leader-inflated") + said(result, "ranks-without-inflation")) != is_bounded
    cutoffs = pl.DataFrame({"model": ["model-1", "model-2"], "cutoff": ["2024-12", "2025-01"]})
    years = rows(exposure(totals.rename({"GSM8K": "SMT 2024", "GSM1k": "SMT 2025"}), models=cutoffs, margin=10))
    assert (years["model-1"]["verdict"], years["model-2"]["verdict"]) == ("not-inflated", "undecided")


def test_ten_items_that_most_models_fail_flag_nobody():
    generator = np.random.default_rng(0)
    chance = np.append(np.linspace(0.002, 0.03, 35), np.linspace(0.05, 0.4, 15))
    scores = {"model": [f"m{n}" for n in range(50)], "few": generator.binomial(10, chance) / 10}
    assert (
        flagged(exposure(pl.DataFrame(scores | {"many": generator.binomial(290, chance) / 290}), twin="few=many")) == []
    )


def test_the_margin_decides_who_is_cleared(totals):
    assert set(rows(exposure(totals, margin=10), verdict="not-inflated")) == set(totals["model"]) - {LEAKY}
    assert not rows(exposure(totals, margin=0.5), verdict="not-inflated")


@pytest.mark.parametrize(
    ("change", "options", "message"),
    [
        (lambda t: t.head(4), {}, "Too few other models have scores on both GSM8K and GSM1k: there are 4 such"),
        (lambda t: t, {"reference": ["model-1", "model-2"]}, "Too few reference models"),
        (lambda t: t, {"reference": "modle-1"}, "Did you mean 'model-1'"),
        (lambda t: t, {"twin": "GSM8K=GSM2k"}, "no benchmark named 'GSM2k'"),
        (lambda t: t, {"twin": "GSM8K"}, "ORIGINAL=FRESH"),
        (lambda t: t, {"twin": "GSM8K=gsm8k"}, "its own twin"),
        (lambda t: t, {"margin": 0}, "margin"),
        (lambda t: t, {"seen": pl.DataFrame({"item": ["q1"]})}, "the scores are totals"),
        (lambda t: t.select("model", a=pl.col("GSM8K") * 30, b="GSM1k"), {"twin": "a=b"}, "min, max"),
        (
            lambda t: pl.concat([t.head(6).drop("GSM1k"), t.tail(6).drop("GSM8K")], how="diagonal"),
            {},
            "No model has a score on both GSM8K and its twin GSM1k",
        ),
    ],
)
def test_a_refusal_names_its_cause(totals, change, options, message):
    with pytest.raises(InputError, match=message):
        exposure(change(totals), **options)


def test_item_scores_serve_as_a_twin(dated):
    split = dated.with_columns(benchmark=pl.when(OLDER).then(pl.lit("old")).otherwise(pl.lit("new"))).drop("date")
    assert flagged(exposure(split, twin="old=new")) == [LEAKY]


def test_a_model_that_skipped_the_hard_items_is_not_judged_by_its_total(dated):
    split = dated.with_columns(benchmark=pl.when(OLDER).then(pl.lit("old")).otherwise(pl.lit("new"))).drop("date")
    skipped = (pl.col("model") == "model-6") & (pl.col("benchmark") == "old") & (pl.mean("score").over("item") < 0.4)
    result = exposure(split.filter(~skipped), twin="old=new")
    assert (flagged(result), "model-6" in said(result, "twin-other-items")) == ([LEAKY], True)


def test_a_plain_gap_is_flagged_at_the_edge_of_a_small_table():
    scores = {"model": list("abcdef"), "GSM8K": [42, 55, 67, 78, 86, 60], "GSM1k": [40, 54, 65, 77, 84, 30]}
    assert flagged(exposure(pl.DataFrame(scores))) == ["f"]


MODELS = """
import re, zlib
def answer(prompt, skill, remembers=False):
    crate, a, b = map(int, re.search(r"Crate (\\d+) holds (\\d+) and (\\d+)", prompt).groups())
    is_right = zlib.crc32(f"{skill} {crate} {a}".encode()) % 100 < skill or (remembers and a == crate)
    return str(a + b + (not is_right))
def weak(prompt): return answer(prompt, 40)
def strong(prompt): return answer(prompt, 80)
def remembers(prompt): return answer(prompt, 30, True)
"""


@pytest.mark.slow
def test_a_run_with_fresh_instances_is_a_twin(cli):
    template = {"variables": {"a": list(range(100, 200)), "b": [7]}, "formula": "a + b"}
    items = [
        {"id": n, "question": f"Crate {n} holds {n} and 7 nuts.", "answer": str(n + 7), **template}
        | {"template": f"Crate {n} holds {{a}} and {{b}} nuts."}
        for n in range(40)
    ]
    Path("sums.jsonl").write_text("\n".join(map(json.dumps, items)))
    Path("m.py").write_text(MODELS)
    models = [f"python:m.py:{name}" for name in ("weak", "strong", "remembers")]
    assert cli("run", "sums.jsonl", "--model", *models, "--out", "run", "--no-report").status == 0
    assert flagged(exposure("run")) == ["m.py:remembers"]
    assert "next-exposure" in [finding.code for finding in benchvalid.scan("run/scores.csv").findings]

    # Beside another blocker, or with no other model, the drop may have another cause.
    scores, saved = pl.read_csv("run/scores.csv"), json.loads(Path("run/result.json").read_text())
    scores.filter(model="m.py:remembers").write_csv("run/scores.csv")
    alone = exposure("run")
    assert (flagged(alone), bool(said(alone, "twin-without-others"))) == ([], True)
    scores.write_csv("run/scores.csv")
    blocker = {"name": "key-position", "kind": "key-position", "role": "shortcut", "description": ""}
    saved["settings"]["interventions"].append(blocker)
    Path("run/result.json").write_text(json.dumps(saved))
    confounded = exposure("run")
    assert (flagged(confounded), "key-position" in said(confounded, "twin-confounded")) == ([], True)


# Dates


def test_the_scan_finds_where_the_advantage_ends(dated):
    result = exposure(dated)
    row = rows(result)[LEAKY]
    assert flagged(result) == [LEAKY]
    assert "2023-11-15" < row["cutoff"] < "2024-02-15"
    assert row["low"] < 16 < row["high"]
    periods = result.tables["advantage"].filter(model=LEAKY)
    before, after = periods.filter(pl.col("end") < "2024"), periods.filter(pl.col("start") > "2024-02")
    assert (before["estimate"].mean(), after["estimate"].mean()) == pytest.approx((32, 0), abs=7)


def test_dates_may_come_from_another_file_in_any_order(dated, tmp_path):
    items = dated.select(question_id="item", contest_date=pl.col("date").dt.strftime("%d %b %Y"), platform="topic")
    items.unique().sort("question_id").write_ndjson(tmp_path / "items.jsonl")
    apart = exposure(dated.drop("date", "topic").reverse(), text=tmp_path / "items.jsonl")
    found, beside = rows(apart)[LEAKY], rows(exposure(dated))[LEAKY]
    assert (found["cutoff"], found["estimate"]) == (beside["cutoff"], pytest.approx(beside["estimate"], rel=1e-3))


def test_a_cutoff_is_used_as_given(dated):
    cutoffs = {"model-1": "2021-09", "model-2": "2026-01-01", "model-3": "2023-01-05"}
    cutoffs[LEAKY] = "2023"
    found = rows(exposure(dated, models=pl.DataFrame({"model": list(cutoffs), "Training cutoff": cutoffs.values()})))
    assert (found[LEAKY]["cutoff"], found[LEAKY]["verdict"]) == ("2023-12-31", "inflated")
    assert (found["model-1"]["high"], found["model-1"]["verdict"]) == (0, "not-inflated")
    assert (found["model-3"]["estimate"], found["model-3"]["verdict"]) == (None, "not-inflated")
    assert found["model-2"]["high"] == pytest.approx(found["model-2"]["score"])


@pytest.mark.parametrize("column", ["cutoff", "release_date"])
def test_a_date_that_is_too_early_does_not_clear_a_later_advantage(dated, column):
    result = exposure(dated, models=pl.DataFrame({"model": [LEAKY], column: ["2022-06-01"]}))
    assert rows(result)[LEAKY]["verdict"] == "undecided"
    assert LEAKY in said(result, "advantage-after-cutoff")


def test_the_items_dates_are_told_from_those_of_the_runs(dated):
    both = dated.with_columns(contest_date=pl.col("date").dt.epoch("ms"), date=pl.date(2025, 1, 1))
    assert rows(exposure(both)) == rows(exposure(dated))


def test_an_advantage_that_ends_with_a_topic_is_not_cleared_and_is_flagged_only_at_a_cutoff(dated):
    by_topic, cutoff = dated.with_columns(topic=OLDER), pl.DataFrame({"model": [LEAKY], "cutoff": ["2023"]})
    result = exposure(by_topic)
    row = rows(result)[LEAKY]
    assert (row["verdict"], row["high"] > 16) == ("undecided", True)
    assert said(result, "advantage-by-topic").endswith(f"for {LEAKY}.")
    assert flagged(exposure(by_topic, models=cutoff)) == [LEAKY]


@pytest.mark.parametrize("test", ["dates", "seen"])
def test_a_leak_on_a_topic_with_no_unexposed_items_is_not_cleared(test):
    generator = np.random.default_rng(1)
    exam = simulate_exam(Design(families=(1,) * 10, items=2000, specialism=0), generator)
    exam.topics[exam.is_older & (generator.random(2000) < 0.4)] = 2
    model = int(np.argsort(exam.passed.mean(1))[4])
    assert exam.leak(model, 8, exam.topics == 2, generator)
    scores, name = exam.table("quiz"), f"model-{model + 1}"
    if test == "dates":
        result = exposure(scores, models=pl.DataFrame({"model": [name], "cutoff": ["2023"]}), margin=6)
    else:
        result = exposure(scores.drop("date"), seen=scores.filter(OLDER).select("item").unique(), margin=6)
    row = rows(result, test=test)[name]
    assert (row["verdict"], row["high"] > 8) == ("undecided", True)
    assert name in said(result, "advantage-by-topic")


def test_a_model_that_took_no_item_after_its_release_is_not_cleared(dated):
    stale = dated.filter((pl.col("model") != LEAKY) | OLDER)
    row = rows(exposure(stale, models=pl.DataFrame({"model": [LEAKY], "release_date": ["2024-02-01"]}), margin=30))[
        LEAKY
    ]
    assert row["high"] == pytest.approx(row["score"])


def test_undated_items_widen_the_bound(dated):
    is_dated = pl.col("item").str.len_chars() < 4
    result = exposure(dated.with_columns(date=pl.when(is_dated).then("date")), margin=20)
    assert "401 of 500" in said(result, "items-undated")
    assert all(row["high"] > 0.7 * row["score"] for row in rows(result).values())


def test_dates_that_cannot_serve_are_named(dated):
    with pytest.raises(InputError, match="dates of quiz do not vary: every item is dated 2024-05-01"):
        exposure(dated.with_columns(date=pl.date(2024, 5, 1)))
    of_runs = dated.with_columns(date=pl.date(2024, 5, 2 * pl.col("model").rank("dense")))
    with pytest.raises(InputError, match="gives one item different dates"):
        exposure(of_runs)
    last = pl.int_range(pl.len()) == pl.len() - 1
    assert flagged(exposure(dated.with_columns(pl.col("date") + pl.duration(days=last.cast(int))))) == [LEAKY]
    with pytest.raises(InputError, match=r"Item 'q500' is dated .* row 500, .* but .* row 5000, "):
        exposure(dated.with_columns(pl.col("date") + pl.duration(days=2 * last.cast(int))))


def test_models_that_pass_or_fail_everything_disturb_nobody(dated):
    ends = [dated.filter(model=LEAKY).with_columns(model=pl.lit(f"all-{n}"), score=pl.lit(n, pl.Int64)) for n in (0, 1)]
    assert flagged(exposure(pl.concat([dated, *ends]))) == [LEAKY]


# A given split


@pytest.mark.parametrize(
    "written",
    [
        lambda split: split.filter("older")["item"].str.join("\n").item(),
        lambda split: json.dumps(split.filter("older")["item"].to_list()),
        lambda split: split.filter("older").select(task_id="item").write_csv(),
        lambda split: split.select("item", contaminated="older").write_csv(),
        lambda split: split.select("item", private=~pl.col("older")).write_csv(),
        lambda split: split.select(
            id="item", set=pl.col("older").replace_strict([1, 0], ["Public", "Private"])
        ).write_csv(),
        lambda split: split.filter(~pl.col("older")).select("item", seen=pl.lit("no")).write_csv(),
        lambda split: split.filter(~pl.col("older")).select(private="item").write_csv(),
        lambda split: split.select("item", seen=pl.when("older").then(pl.lit("yes"))).write_csv(),
        lambda split: (
            "unscored\n" * 3 + "".join(f"x{n}\n" for n in range(200)) + "\n".join(split.filter("older")["item"])
        ),
    ],
)
def test_a_split_reads_alike_however_it_is_written(dated, tmp_path, written):
    split = dated.filter(model=LEAKY).select("item", older=OLDER)
    (tmp_path / "seen.txt").write_text(written(split))
    plain = rows(exposure(dated.drop("date"), seen=split.rename({"older": "seen"})))
    assert plain[LEAKY]["verdict"] == "inflated"
    assert rows(exposure(dated.drop("date"), seen=tmp_path / "seen.txt")) == plain


def test_each_model_may_have_its_own_split(dated):
    own = dated.filter((pl.col("model") == LEAKY) & OLDER | (pl.col("model") == "model-1") & (pl.col("item") == "q1"))
    result = exposure(dated.drop("date"), seen=own.select("model", "item"))
    assert {model: row["verdict"] for model, row in rows(result).items()} == {
        LEAKY: "inflated",
        "model-1": "not-inflated",
    }


@pytest.mark.parametrize(
    ("table", "message"),
    [
        ({"item": ["q1", "q2"], "matched": [True, False]}, "--column seen=HEADER"),
        ({"item": ["q1", "q2"], "seen": ["yes", "0.4"]}, "row 2, column 'seen': '0.4' is unclear"),
        ({"item": ["q1", "q1"], "seen": [True, False]}, "disagree on whether item 'q1'"),
        ({"item": ["q1", "q2", "q3"], "hits": [0, 0, 4]}, "--column seen=HEADER"),
        ({"item": ["q1", "q2"], "ngram_ratio": [0.9, 0.05]}, "--column seen=HEADER"),
        ({"item": ["x1", "x2"]}, "none of its ids"),
        ({"item": ["x1", "x2", "q1"]}, "hardly any of its ids"),
        ({"item": ["q1"], "model": ["modle-1"]}, "Did you mean 'model-1'"),
        ({"item": [f"q{n}" for n in range(1, 487)]}, "fewer than 15 unseen items"),
    ],
)
def test_an_unclear_split_is_refused(dated, table, message):
    with pytest.raises(InputError, match=message):
        exposure(dated, seen=pl.DataFrame(table))


def test_a_mask_is_no_list_of_ids(dated, tmp_path):
    (tmp_path / "mask.txt").write_text("0\n1\n" * 250)
    with pytest.raises(InputError, match="holds only 0 and 1"):
        exposure(dated.with_columns(pl.col("item").str.strip_prefix("q")), seen=tmp_path / "mask.txt")


# Real data


def test_the_pattern_flags_a_median_model_with_half_of_the_answers_and_clears_nobody(data, tmp_path):
    arc = pl.read_csv(data / "open-llm-v2/items/arc_challenge.csv")
    passed = arc.drop("model").to_numpy()
    median = np.argsort(passed.mean(1))[len(passed) // 2]
    passed[median, ::2] = 1
    (tmp_path / "items").mkdir()
    arc.select("model").hstack(pl.DataFrame(passed, arc.columns[1:])).write_csv(tmp_path / "items/arc.csv")
    result = exposure(tmp_path / "items", margin=50)
    first, *others = rows(result, verdict="inflated")
    assert (first, len(others) <= 2) == (arc["model"][int(median)], True)
    assert not rows(result, verdict="not-inflated")
    assert said(result, "leader-inflated")


def test_a_pattern_that_shows_nothing_is_given_no_interval(data, tmp_path, without_figures):
    result = exposure(data / "livecodebench")
    assert any(row["high"] == 0 for row in rows(result, test="pattern").values())
    assert "[0.0, 0.0]" not in (result.save(tmp_path) / "report.html").read_text(encoding="utf-8")


def test_livecodebench_as_published(data):
    found = rows(exposure(data / "livecodebench"), verdict="inflated")
    assert {"DSCoder-33b-Base", "DSCoder-33b-Ins"} <= set(found)
    assert found["DSCoder-33b-Base"]["cutoff"][:7] in ("2023-08", "2023-09")


def test_one_odd_model_neither_hides_the_others_nor_is_cleared(data):
    scores = pl.read_csv(data / "livecodebench/scores.csv")
    broken = (pl.col("model") == "Claude-Instant-1") & (pl.col("date") < "2023-08-01")
    odd = pl.when(broken).then(0).when(pl.col("model") == "Mistral-Large").then(1).otherwise("score")
    assert {"DSCoder-33b-Base", "Mistral-Large"} <= set(flagged(exposure(scores.with_columns(score=odd))))


# With the other commands


@pytest.mark.parametrize(
    ("model", "benchmark", "margin", "status", "verdict"),
    [
        (LEAKY, "knowledge0", 3, "surviving", "undecidable"),
        (LEAKY, "named-otherwise", 3, "surviving", "undecidable"),
        ("model-6", "knowledge0", 8, "ruled out", "supported"),
        ("model-6", "named-otherwise", 8, "untested", "supported"),
        ("model-6", "knowledge0", 0.1, "untested", "supported"),
    ],
)
def test_a_claim_takes_the_result_as_evidence(totals, tmp_path, monkeypatch, model, benchmark, margin, status, verdict):
    monkeypatch.chdir(tmp_path)
    locked(evidence={"exposure": ["e"]})
    audited()
    totals.rename({"GSM8K": benchmark}).with_columns(pl.col("model").replace(model, "m")).write_csv("twins.csv")
    exposure("twins.csv", twin={benchmark: "GSM1k"}, margin=margin, packet="p.toml").save("e", report=False)
    decided, _, result = checked()
    assert (result.tables["rivals"].filter(rival="exposure")["status"].item(), decided) == (status, verdict)


def test_scan_gives_the_command_where_a_test_could_run(dated, totals, tmp_path):
    tables = {"twin of GSM8K": totals, "dates": dated, "It needs": dated.drop("date")}
    for words, table in tables.items():
        table.write_csv(tmp_path / "scores.csv")
        row = benchvalid.scan(tmp_path / "scores.csv").tables["audits"].filter(audit="exposure").row(0, named=True)
        assert (words in row["why"], row["supported"]) == (True, words != "It needs")


def test_the_command_draws_both_figures_and_accuses_nobody(cli, dated, totals):
    dated.with_columns(pl.col("model").replace(LEAKY, "<b>x")).write_csv("dated.csv")
    totals.write_csv("totals.csv")
    done = cli("exposure", "dated.csv", "totals.csv", "--twin", "GSM8K=GSM1k", "--out", "out")
    page = Path("out/report.html").read_text()
    assert done.status == 0
    assert "better than expected on items that they could have seen" in " ".join(done.out.split())
    assert {"twin-1", "advantage-1", "ranking"} <= {path.stem for path in Path("out/figures").iterdir()}
    assert not re.search("cheat|<b>x", page)
