import importlib
import json
import os
import shutil
import subprocess
import sys
import zipfile
import zlib
from pathlib import Path

import polars as pl
import pytest
from grids import one, subjects
from hypothesis import given, settings
from hypothesis import strategies as st

import benchvalid

FIXTURES = Path(__file__).parents[1] / "fixtures"
SUMMARY = """dataset,version,metric,mode,alpha,beta
ceval-law,db9ce2,accuracy,ppl,40.00,60.00
ceval-art,1c2571,accuracy,ppl,50.00,-
gsm8k,1d7fe4,accuracy,gen,30.00,20.00
--- section ---,-,-,-,-,-
ceval,-,naive_average,ppl,45.00,-
core_average,-,naive_average,mixed,37.50,-
"""


def write(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(content if isinstance(content, str) else json.dumps(content))
    return path


def inspect_log(model="m", values=("C", "I"), task_id="t", **more):
    samples = [
        {"id": n, "epoch": 1, "target": "x", "scores": {"s": {"value": value}}, **more.get("each", lambda n: {})(n)}
        for n, value in enumerate(values)
    ]
    spec = {"task": "quiz", "model": model, "task_id": task_id, "created": more.get("created", "1")}
    return {"status": more.get("status", "success"), "eval": spec | more.get("spec", {}), "samples": samples}


def lm_eval_log(shots, arguments="pretrained=org/m"):
    results = {task: {"acc,none": 0.1 * n + 0.2} for task, n in shots.items()}
    return {"results": results, "n-shot": shots, "config": {"model": "hf", "model_args": arguments}}


def helm_run(folder):
    def stat(value, **name):
        return {"name": {"name": "exact_match", "split": "test", **name}, "mean": value}

    typos = {"name": "typos", "robustness": True, "prob": 0.1}
    rows = [{"instance_id": f"id{n}", "stats": [stat(1)]} for n in range(6)]
    rows += [
        {"instance_id": f"id{n}", "perturbation": typos, "stats": [stat(n % 2, perturbation=typos)]} for n in range(6)
    ]
    write(folder / "per_instance_stats.json", rows)
    write(folder / "stats.json", [stat(1), stat(0.5, perturbation={"name": "robustness", "computed_on": "worst"})])
    write(folder / "run_spec.json", {"name": "quiz:model=m", "scenario_spec": {}, "adapter_spec": {"model": "m"}})


def every_eval_ever(folder):
    results = [
        {
            "evaluation_name": name,
            "metric_config": {"lower_is_better": name == "harm"},
            "score_details": {"score": score},
        }
        for name, score in (("Overall", 0.4), ("harm", 0.5), ("unknown", -1))
    ]
    lines = [
        {
            "evaluation_id": "e",
            "sample_id": n,
            "evaluation_name": "harm",
            "evaluation": {"score": n, "is_correct": True},
        }
        for n in range(2)
    ]
    write(folder / "e_samples.jsonl", "\n".join(map(json.dumps, lines)))
    write(folder / "e.json", {"model_info": {"id": "m"}, "evaluation_results": results})


def lighteval(folder):
    results = {"suite|quiz|5": {"em": 0.5, "em_stderr": 0.1}, "quiz:_average|5": {"em": 0.5}, "all": {"em": 0.5}}
    write(folder / "results_1.json", {"config_general": {"model_name": "m"}, "results": results})
    pl.DataFrame({"metric": [{"em": 0}, {"em": 1}]}).write_parquet(folder / "details_suite_quiz_5_1.parquet")


MAKERS = {
    "eval": lambda folder: shutil.copytree(FIXTURES / "inspect/epochs", folder),
    "json": lambda folder: shutil.copytree(FIXTURES / "inspect/best", folder),
    "lm-eval": lambda folder: shutil.copytree(FIXTURES / "lm-eval/output", folder),
    "opencompass": lambda folder: write(folder / "summary.csv", SUMMARY),
    "helm": helm_run,
    "eee": every_eval_ever,
    "lighteval": lighteval,
}


@pytest.mark.parametrize(
    ("folder", "match", "flags"),
    [
        ("epochs", 0.5, ""),
        ("best", 0.8, ""),
        ("error", 0.75, "errored"),
        ("cancel", 2 / 3, "cancelled, errored"),
        ("kill", 2 / 3, "killed"),
    ],
)
def test_inspect_reads_back_exactly(folder, match, flags):
    result = benchvalid.scan(FIXTURES / "inspect" / folder)
    scores = result.tables["scores"]
    assert scores["metric"].to_list() == ["match", "includes", "style/brief", "style/numeric"]
    assert one(result, "scores", main=True)["score"] == pytest.approx(match, abs=1e-12)
    assert folder == "kill" or scores["score"].to_list() == pytest.approx(scores["reported"].to_list(), abs=1e-12)
    assert one(result, "runs")["flags"] == flags


def test_lm_eval_reads_back_exactly_and_counts_a_group_once(tmp_path):
    result = benchvalid.scan(FIXTURES / "lm-eval/output")
    scores = result.tables["scores"]
    assert scores["score"].to_list() == pytest.approx(scores["reported"].to_list(), abs=1e-12)
    assert (scores["model"].n_unique(), set(scores.filter("main")["benchmark"])) == (2, {"pick", "say"})
    assert "chat template" in result.findings[0].message
    changed = benchvalid.scan(FIXTURES / "lm-eval/output", metric=["word", "pick_few=acc_norm"], subtasks=True)
    main = dict(changed.tables["scores"].filter("main").select("benchmark", "metric").rows())
    assert main == {"pick_facts": "acc", "pick_few": "acc_norm", "say": "exact_match,word"}
    tidy = pl.read_parquet(result.save(tmp_path, report=False) / "scores.parquet")
    assert "unparsed" in tidy["outcome"] and tidy["reply"].null_count() < tidy.height
    assert (tmp_path / "labels/models.csv").exists()


def test_every_audit_takes_logs(tmp_path):
    assert benchvalid.judge(FIXTURES / "inspect/epochs").tables["agreement"].height == 6
    assert benchvalid.items(FIXTURES / "lm-eval/output").tables["items"].height == 15
    assert benchvalid.validity(FIXTURES / "lm-eval/output").findings[0].code == "protocol-differs"
    with pytest.raises(benchvalid.InputError, match="no run is both finished and scored"):
        benchvalid.validity(FIXTURES / "inspect/kill")

    def conditions(n):
        return {
            "metadata": {
                "group": n // 4,
                "shortcut": ["available", "blocked"][n % 4 // 2],
                "interface": ["familiar", "altered"][n % 2],
            }
        }

    path = write(tmp_path / "log.json", inspect_log(values="CCCI" * 10, each=conditions))
    cells = benchvalid.transport(path, column={"item_family": "group"}).tables["cells"]
    assert cells.select("estimate", "item_families").rows() == [(100, 10), (100, 10), (100, 10), (0, 10)]


def test_shots_split_a_candidate_only_within_one_benchmark(tmp_path):
    write(tmp_path / "a.json", lm_eval_log({"arc": 2, "mmlu": 5}))
    assert benchvalid.scan(tmp_path).tables["scores"]["model"].unique().to_list() == ["org/m"]
    write(tmp_path / "b.json", lm_eval_log({"mmlu": 0}))
    write(tmp_path / "c.json", lm_eval_log({"mmlu": 5}, "pretrained=org/m,revision=step9,api_key=sk-secret"))
    result = benchvalid.scan(tmp_path)
    assert set(result.tables["scores"]["model"]) == {"org/m", "org/m (0-shot)", "org/m (revision step9)"}
    assert result.tables["differences"].select("benchmark", "field").unique().rows() == [("mmlu", "shots")]
    assert "sk-secret" not in (result.save(tmp_path / "out", report=False) / "result.json").read_text()


def test_a_number_saved_as_text_is_read_and_other_text_is_no_metric(tmp_path):
    log = lm_eval_log({"arc": 0}) | {"results": {"arc": {"acc,none": "0.25", "comment": "rerun"}}}
    assert one(benchvalid.scan(write(tmp_path / "a.json", log)), "scores")["score"] == 0.25


def test_a_retry_replaces_its_first_attempt(tmp_path):
    write(tmp_path / "first.json", inspect_log(values="I", status="error"))
    write(tmp_path / "second.json", inspect_log(values="CCCI", created="2"))
    write(tmp_path / "logs.json", {"first.json": inspect_log()})
    result = benchvalid.scan(tmp_path)
    assert (one(result, "scores")["score"], one(result, "runs")["healthy"]) == (0.75, True)


def test_odd_scores_never_become_zero(tmp_path):
    result = benchvalid.scan(write(tmp_path / "log.json", inspect_log(values=["C", "P", "N", float("nan"), "great"])))
    assert (one(result, "scores")["score"], one(result, "scores")["items"]) == (0.5, 3)
    assert "'great'" in next(finding.message for finding in result.findings if finding.code == "damaged")


@pytest.mark.parametrize(
    ("reply", "stop", "flag"),
    [
        ("the " * 30, "stop", "repetitive"),
        ("!" * 40, "stop", "repetitive"),
        (" ", "stop", "empty"),
        ("So", "max_tokens", "truncated"),
    ],
)
def test_unhealthy_replies(tmp_path, reply, stop, flag):
    output = {"output": {"choices": [{"message": {"content": reply}, "stop_reason": stop}]}}
    assert (
        one(benchvalid.scan(write(tmp_path / "log.json", inspect_log(each=lambda n: output))), "runs")["flags"] == flag
    )


def test_one_folder_may_mix_harnesses(tmp_path):
    for name in ("opencompass", "helm", "eee", "lighteval"):
        MAKERS[name](tmp_path / name)
    result = benchvalid.scan(tmp_path)
    main = result.tables["scores"].filter("main")
    assert sorted(main.select("benchmark", "score").rows()) == [
        ("ceval", 0.45),
        ("ceval-law", 0.6),
        ("gsm8k", 0.2),
        ("gsm8k", 0.3),
        ("harm", 0.5),
        ("quiz", 0.5),
        ("quiz", 1),
    ]
    assert not one(result, "scores", benchmark="harm")["higher_is_better"]
    tidy = benchvalid.scan(tmp_path / "eee").save(tmp_path / "out", report=False) / "scores.parquet"
    assert not one(benchvalid.validity(tidy), "benchmarks", benchmark="harm")["higher_is_better"]
    spread = one(benchvalid.transport(tmp_path / "helm"), "spread")
    assert (spread["spread"], spread["worst"]) == (50, "altered:typos 0.1")


def test_a_damaged_file_is_named_and_the_rest_is_read(cli, tmp_path):
    MAKERS["lm-eval"](folder := tmp_path / "logs")
    (folder / "cut.eval").write_bytes((FIXTURES / "inspect/epochs/sums.eval").read_bytes()[:5000])
    write(folder / "deep.json", '{"results":' + "[" * 100_000)
    assert cli("scan", folder, "--no-report").status == 0
    assert subjects(benchvalid.load("benchvalid-out/scan"), "unreadable-file") == ["cut.eval", "deep.json"]
    done = cli("validity", folder / "cut.eval")
    assert (done.status, "cut.eval" in done.err) == (2, True)


def test_limits_refuse_before_unpacking(tmp_path, monkeypatch):
    monkeypatch.setattr("benchvalid.readers.logs.files.MOST_RECORD_BYTES", 10**6)
    with zipfile.ZipFile(tmp_path / "bomb.eval", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("header.json", " " * 10**7)
    write(tmp_path / "long.json", {"results": "x" * 10**7})
    for name in ("bomb.eval", "long.json"):
        with pytest.raises(benchvalid.InputError, match="over the limit"):
            benchvalid.scan(tmp_path / name)


def zstd_archive(path, content, frames):
    """A log whose one member is `frames`, and is said to be `content` packed with zstd."""
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr("header.json", frames)
        archive.writestr("samples/0_epoch_1.json", json.dumps(inspect_log()["samples"][0]))
        member = archive.getinfo("header.json")
        member.compress_type, member.file_size, member.CRC = 93, len(content), zlib.crc32(content)
    return path


def test_a_zstd_member_is_read_across_its_frames_and_checked(tmp_path):
    zstd = importlib.import_module("compression.zstd" if sys.version_info >= (3, 14) else "backports.zstd")
    header = json.dumps(inspect_log()).encode()
    frames = zstd.compress(header[:50]) + zstd.compress(header[50:])
    assert benchvalid.scan(zstd_archive(tmp_path / "a.eval", header, frames)).tables["scores"]["score"][0] == 1
    for spoiled in (frames[:-5], b"no frame", zstd.compress(header.replace(b"quiz", b"test"))):
        with pytest.raises(benchvalid.InputError, match=r"member header\.json is damaged"):
            benchvalid.scan(zstd_archive(tmp_path / "a.eval", header, spoiled))


def mutated(value, random):
    """Some part of a JSON value replaced by a value of another type, or removed."""
    if not isinstance(value, dict | list) or not value or random.random() < 0.15:
        return random.choice([None, "", "\ud800", -1, 1e308, 10**40, [], {}, [None], {"a": []}, True])
    key = random.choice(list(value) if isinstance(value, dict) else range(len(value)))
    value[key] = mutated(value[key], random)
    if random.random() < 0.05:
        del value[key]
    return value


@pytest.mark.parametrize("form", MAKERS)
@settings(max_examples=30)
@given(random=st.randoms(use_true_random=True), change=st.sampled_from(["cut", "byte", "shape"]))
@pytest.mark.slow
def test_damage_gives_a_right_result_or_a_clear_error(tmp_path_factory, form, random, change):
    MAKERS[form](folder := tmp_path_factory.mktemp("logs") / form)
    whole = set(benchvalid.scan(folder).tables["scores"].select("benchmark", "metric", "score").rows())
    path = random.choice(sorted(folder.iterdir()))
    content = bytearray(path.read_bytes())
    if change == "shape" and path.suffix == ".json":
        content = json.dumps(mutated(json.loads(content), random)).encode()
    elif change == "cut":
        del content[random.randrange(len(content)) :]
    else:
        content[random.randrange(len(content))] = random.randrange(256)
    path.write_bytes(content)
    try:
        result = benchvalid.scan(folder)
    except benchvalid.InputError as error:
        assert form in str(error)
        return
    result.save(folder.parent / "out", report=False)
    # A changed digit, or a table cut short, is just another valid file. Checksums and JSON's brackets catch the rest.
    if form == "eval" or (change == "cut" and form != "opencompass"):
        found = set(result.tables["scores"].select("benchmark", "metric", "score").rows())
        assert found <= whole or any(
            f.code in ("damaged", "partial-samples", "headline-differs", "killed") for f in result.findings
        )


def test_all_the_real_logs(data, open_page, tmp_path):
    result = benchvalid.scan(data / "logs")
    unread = result.tables["files"].filter(pl.col("status") != "read")["file"]
    assert all(name.endswith(("LICENSE", "schema.json")) for name in unread)
    assert set(result.tables["scores"].drop_nulls("items")["check"]) == {"matches", "explained"}
    assert one(result, "scores", benchmark="mmlu:subject=philosophy", main=True)["score"] == pytest.approx(1 / 9)
    assert open_page(result.save(tmp_path) / "report.html", 390).locator("section").count() == 7


@pytest.mark.parametrize(("folder", "models", "benchmarks"), [("every-eval-ever", 91, 9), ("lm-eval/pythia", 13, 65)])
def test_validity_runs_straight_on_real_logs(data, folder, models, benchmarks):
    tables = benchvalid.validity(data / "logs" / folder).tables
    assert (tables["models"].height, tables["benchmarks"].height) == (models, benchmarks)


def test_scan_names_the_audit_for_each_table(data):
    audits = benchvalid.scan([data / "llmbar", data / "helm-lite"]).tables["audits"]
    assert audits["supported"].all()
    assert audits.filter(audit="judge")["command"][0].endswith("llmbar/verdicts.csv")


def scales_in(path):
    """By metric, its reported figure in points where it has a known range, and whether higher is better."""
    rows = benchvalid.scan(path).tables["scores"].select("metric", "reported_points", "higher_is_better").rows()
    return {metric: (points and round(points, 6), higher) for metric, points, higher in rows}


def test_opencompass_is_in_percent_however_small_the_score(tmp_path):
    rows = "dataset,version,metric,mode,m\nmath,1,accuracy,gen,0.9\nwiki,2,ppl,ppl,12.5\narena,3,elo,gen,1200"
    path = write(tmp_path / "summary.csv", rows)
    assert scales_in(path) == {"accuracy": (0.9, True), "ppl": (None, False), "elo": (None, True)}
    scores = benchvalid.scan(path).tables["scores"]
    assert scores["score"].to_list() == pytest.approx([0.009, 12.5, 1200])
    assert scores["score_points"][0] == pytest.approx(0.9)


@pytest.mark.parametrize(
    ("metric", "score", "scale"),
    [
        ("acc", 0.009, (0.9, True)),
        ("exact_match,strict", 1, (100, True)),
        ("acc", 45, (None, True)),
        ("bleu", 0.9, (None, True)),
        ("word_perplexity", 1, (None, False)),
    ],
)
def test_lm_eval_scales_come_from_the_metric(tmp_path, metric, score, scale):
    path = write(tmp_path / "a.json", lm_eval_log({}) | {"results": {"quiz": {metric: score}}})
    assert scales_in(path)[metric] == scale


@pytest.mark.parametrize(
    ("values", "figure", "points"),
    [
        ("CPI", "mean", 50),
        ([True, False], "mean", 50),
        ([0.25, 0.75], "mean", None),
        ([0.25, 0.75], "accuracy", 50),
        ([0, 0, 0, 2], "accuracy", None),
    ],
)
def test_inspect_scales_come_from_grades_or_accuracy(tmp_path, values, figure, points):
    results = {"scores": [{"name": "s", "metrics": {figure: {"value": 0.5}}}]}
    path = write(tmp_path / "a.json", inspect_log(values=values) | {"results": results})
    assert scales_in(path)["s"] == (points, True)


def test_the_other_formats_set_scales(tmp_path):
    helm_run(tmp_path / "helm")
    lighteval(tmp_path / "lighteval")
    config = {"metric_name": "harm", "min_score": 0, "max_score": 10, "lower_is_better": True}
    results = [{"evaluation_name": "quiz", "metric_config": config, "score_details": {"score": 0.9}}]
    write(tmp_path / "e.json", {"model_info": {"id": "m"}, "evaluation_results": results})
    assert scales_in(tmp_path) == {"exact_match": (100, True), "em": (50, True), "harm": (9, False)}


def names_under(folder):
    return benchvalid.scan(folder).tables["files"]["file"].to_list()


@pytest.mark.parametrize("scanned", [".", "logs"])
def test_a_log_folder_used_for_output_is_still_scanned(tmp_path, scanned):
    logs = MAKERS["lm-eval"](tmp_path / "logs")
    before = benchvalid.scan(tmp_path / scanned)
    before.save(logs, report=False)
    write(logs / "replies.sqlite", "")
    after = benchvalid.scan(tmp_path / scanned)
    assert after.tables["files"].equals(before.tables["files"])
    assert after.tables["scores"].equals(before.tables["scores"])


def test_only_our_own_files_are_skipped(tmp_path):
    theirs = write(tmp_path / "theirs/result.json", lm_eval_log({"arc": 0}))
    out = benchvalid.scan(theirs).save(tmp_path / "out", report=False)
    assert names_under(tmp_path) == ["theirs/result.json"]
    assert "scores.parquet" in names_under(out), "an output folder that is named, and holds nothing else, is read"
    write(out / "tables/scores.csv", "model,score\nm,1")
    assert names_under(tmp_path) == ["out/tables/scores.csv", "theirs/result.json"]
    (ledger,) = out.glob(".benchvalid*")
    write(ledger, "[damaged")
    assert "out/scores.parquet" in names_under(tmp_path)
    assert "out/result.json" not in names_under(tmp_path)


@pytest.mark.slow
def test_a_scan_is_the_same_in_every_process(tmp_path):
    lighteval(tmp_path)
    # Python's complaint about this text names an object by its address in memory.
    pl.DataFrame({"metrics": ["{'em': oops}"]}).write_parquet(tmp_path / "details_suite_quiz_5_1.parquet")
    program = (
        "import sys, benchvalid; result = benchvalid.scan(sys.argv[1:]);"
        "print(ascii([result.findings, [table.rows() for table in result.tables.values()]]))"
    )
    command = [sys.executable, "-c", program, FIXTURES / "lm-eval/output", FIXTURES / "inspect", tmp_path]
    first, second = (subprocess.check_output(command, env=os.environ | {"PYTHONHASHSEED": seed}) for seed in "12")
    assert b"task_version" in first
    assert first == second
