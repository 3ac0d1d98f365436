import random

import polars as pl
import pytest

import benchvalid
from benchvalid import InputError


@pytest.fixture
def read(tmp_path):
    def audited(text, name="quiz.csv", columns=None, duplicates="refuse", **options):
        (tmp_path / name).write_text(text)
        return benchvalid.transport(tmp_path / name, column=columns, duplicates=duplicates, **options)

    return audited


def rows(result):
    return result.tables["interfaces"].drop_nulls("estimate")


def cells(result):
    return {(row["model"], row["interface"]): round(row["estimate"], 6) for row in rows(result).to_dicts()}


def codes(result):
    return {finding.code for finding in result.findings}


@pytest.mark.parametrize("seed", range(5))
def test_every_shape_gives_the_same_scores(seed):
    draw = random.Random(seed)
    models = draw.sample(["a-chat", "b-chat", "c_3b", "d.1"], draw.randint(2, 4))
    truth = {(model, prompt): draw.randint(11, 99) for model in models for prompt in ("plain", "terse", "kind")}
    long = pl.DataFrame([(*key, score) for key, score in truth.items()], ["llm", "prompt", "accuracy"], orient="row")
    suffix = draw.choice(["", "_acc", " (accuracy)", ".score"])
    prompts_in_rows = long.with_columns(pl.col("llm") + suffix).pivot("llm", index="prompt")
    for table in (long, long.rename({"prompt": "agent"}), long.pivot("prompt", index="llm"), prompts_in_rows):
        assert cells(benchvalid.transport([table])) == truth


def test_multi_prompt(data):
    file = data / "multi-prompt" / "homophones.csv"
    found = cells(benchvalid.transport([file]))
    assert len(found) == 16 * 265
    assert [found["t0_3b", f"paraphrase {n}"] for n in range(1, 266)] == pytest.approx(
        list(pl.read_csv(file)["t0_3b_acc"] * 100)
    )


def test_obsscaling_is_compared_task_by_task_without_its_rescaled_columns(data):
    found = rows(benchvalid.transport(data / "obsscaling" / "base_llm_post_training_eval.csv"))
    interfaces = dict(found.group_by("task").agg(pl.col("interface").n_unique()).rows())
    assert (len(interfaces), interfaces["GSM8K"], interfaces["BBH snarks"], found["estimate"].min()) == (29, 10, 4, 0)


def test_terminal_bench_agents_are_interfaces(data):
    file = data / "epoch" / "external" / "external_benchmark_terminal_bench.csv"
    with pytest.raises(InputError, match="--duplicates max"):
        benchvalid.transport([file])
    result = benchvalid.transport([file], duplicates="max")
    assert cells(result)["claude-sonnet-4-5-20250929", "Apex2"] == 64.5
    assert rows(result)["low"].is_null().all(), "these are totals, and no items"
    assert {"rows-skipped", "duplicates-settled"} <= codes(result)


def test_effort_makes_candidates_but_tools_that_follow_the_interface_do_not(read):
    text = "model,agent,effort,score\nx,a,low,20\nx,a,high,40\nx,b,high,50\ny,a,low,30\n"
    assert cells(read(text)) == {("x (low)", "a"): 20, ("x (high)", "a"): 40, ("x (high)", "b"): 50, ("y", "a"): 30}
    assert cells(read("model,variant,tools,score\nx,a,none,20\nx,b,web,40\n")) == {("x", "a"): 20, ("x", "b"): 40}


def test_minus_one_is_missing_only_if_nothing_else_is_negative(read):
    result = read("model,plain,terse,kind\nx,0.5,-1,0.4\ny,0.3,0.2,0.1\n")
    assert rows(result).equals(rows(read("model,plain,terse,kind\nx,0.5,,0.4\ny,0.3,0.2,0.1\n")))
    assert "missing-marks" in codes(result)
    long = read("model,variant,score\nx,plain,0.5\nx,terse,-1\ny,plain,0.3\ny,terse,0.2\n")
    assert (("x", "terse") in cells(long), len(cells(long)), "missing-marks" in codes(long)) == (False, 3, True)
    for text in ("model,plain,terse\nx,0.5,-1\ny,-0.3,0.2\n", "model,plain,terse\nx,1,-1\ny,-1,1\n"):
        with pytest.raises(InputError, match="outside 0 to 1"):
            read(text)


def test_a_file_names_its_model_or_task(read, tmp_path):
    result = read("prompt,acc\nplain,0.5\nterse,0.25\n", "heron-1.5.csv")
    assert cells(result) == {("heron-1.5", "plain"): 50, ("heron-1.5", "terse"): 25}
    assert "named-after-file" in codes(result)
    for name, score in (("a", 0.5), ("b", 0.6)):
        (tmp_path / f"{name}.csv").write_text(f"model,plain,terse\nx,{score},0.2\n")
    both = benchvalid.transport([tmp_path / "a.csv", tmp_path / "b.csv"])
    assert set(rows(both)["task"]) == {"a", "b"}


@pytest.mark.parametrize(
    ("text", "flag", "fix"),
    [
        ("model,wording,score\nx,a,20\nx,b,30\n", "--column interface=wording", {"interface": "wording"}),
        ("model,prompt,dev,test\nx,a,20,21\nx,b,30,31\n", "--column score=dev", {"score": "dev"}),
        ("model,prompt,q,score\nx,a,u,1\nx,a,v,0\nx,b,u,0\nx,b,v,1\n", "--column item=q", {"item": "q"}),
    ],
)
def test_the_flag_that_a_refusal_names_works(read, text, flag, fix):
    with pytest.raises(InputError, match=f"The headers are 'model'.*{flag}"):
        read(text)
    assert set(rows(read(text, columns=fix))["interface"]) == {"a", "b"}


def test_benchmarks_compared_as_prompt_variants_get_a_warning(read):
    text = "model,MMLU,GSM8K\nx,50,60\ny,40,30\n"
    unasked, asked = read(text), read(text, altered=["*"])
    assert ("benchmarks-as-variants", "warning") in [(each.code, each.severity) for each in unasked.findings]
    assert "benchmarks-as-variants" not in [each.code for each in asked.findings]
    assert len(cells(unasked)) == len(cells(asked)) == 4


def test_replies_under_other_names(tmp_path):
    (tmp_path / "heron.csv").write_text("dataset,example_id,trial,prediction,gold\nsums,1,0,4,4\nsums,1,1,5,4\n")
    result = benchvalid.score(tmp_path / "heron.csv", scorer="exact")
    assert result.tables["scores"].select("model", "benchmark", "item", "repeat", "answer").rows() == [
        ("heron", "sums", "1", "0", "4"),
        ("heron", "sums", "1", "1", "5"),
    ]
    assert {each.code for each in result.findings if each.subject == "heron.csv"} == {
        "columns-taken",
        "named-after-file",
    }


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("quiz.csv", "model,q1,q2,q3\na,1,0,1\nb,0,,1\n"),
        ("quiz.jsonl", '{"subject_id": "a", "responses": {"q1": 0.5, "q2": 0}}\n'),
    ],
)
def test_items_are_not_taken_for_prompts(read, name, text):
    with pytest.raises(InputError, match=f"{name}: holds scores on single items.*benchvalid items"):
        read(text, name)
