import json
import os
import re
import shutil
import tomllib
from pathlib import Path

import jsonschema
import numpy as np
import polars as pl
import pytest
from claim_packets import BOUNDARY, PACKET, STEADY, audited, checked, locked, resealed
from grids import item_rows, one, small_grid
from tomlkit import dumps

import benchvalid

ROOT = Path(__file__).parents[2]


@pytest.fixture(autouse=True)
def scratch(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def examples():
    return shutil.copytree(ROOT / "examples", "elsewhere") and Path("elsewhere/claims")


def locked_acceptance_test(model, task, floor, **changes):
    packet = {key: PACKET[key] for key in ("name", "claim", "inference")} | {"kind": "acceptance-test"}
    packet |= {"tasks": {"convergent": [task]}, "thresholds": {"floor": floor}, "evidence": {"scan": ["s"]}}
    packet["candidates"] = [{"name": model, "weights": model, **BOUNDARY}]
    Path("p.toml").write_text(dumps(packet | changes))
    benchvalid.claim_lock("p.toml")


def read_toml(path):
    return tomllib.loads(path.read_text())


def rewrite_as_schema_1(folder, without):
    """The first release saved no answer, and no subjects of findings. `without` names the columns that it lacked."""
    path = Path(folder, "result.json")
    saved = json.loads(path.read_text()) | {"schema": 1, "answer": None}
    saved["findings"] = [
        {name: finding[name] for name in ("code", "severity", "subject", "message", "remedy")}
        for finding in saved["findings"]
    ]
    for table, columns in saved["columns"].items():
        saved["columns"][table] = {name: kind for name, kind in columns.items() if name not in without}
    path.write_text(resealed(saved))


@pytest.mark.parametrize(
    ("name", "status", "level"),
    [("supported", 0, "stable"), ("refuted", 1, "repeatable"), ("undecidable", 3, "scored")],
)
@pytest.mark.slow
def test_the_examples_from_a_copy(cli, examples, open_page, name, status, level):
    assert cli("claim", "check", examples / f"{name}.toml", "--out", "o").status == status
    result = benchvalid.load("o")
    claim = one(result, "claims")
    assert (claim["level"], result.tables["steps"].height, one(result, "evidence")["timing"]) == (
        level,
        7,
        "under the lock",
    )
    assert open_page("o/report.html", 390).inner_text("blockquote") == claim["sentence"]
    assert ("did not hold up" in claim["sentence"]) == (name == "refuted")
    assert claim["next_test"] in Path("o/claim.md").read_text().replace("\\", "")
    for kind, document in (
        ("packet", read_toml(examples / f"{name}.toml")),
        ("result", json.loads(Path("o/result.json").read_text())),
    ):
        schema = json.loads(cli("claim", "schema", kind).out)
        jsonschema.validate(document, schema)
        assert schema == json.loads((ROOT / f"docs/schemas/{kind}.json").read_text())


@pytest.mark.parametrize(
    ("file", "old", "new", "words"),
    [
        ("supported.toml", "floor = 80", "floor = 60", "thresholds.floor (was 80, now 60)"),
        ("supported.toml", 'prediction = "drops"', 'prediction = "stable"', "interventions.2.prediction"),
        ("supported.toml", "version = 1", "version = 1\naccept_post_hoc = true", "accept_post_hoc"),
        ("supported.lock.json", '"thresholds.floor": 80', '"thresholds.floor": 60', "was edited"),
        ("evidence/supported/result.json", '"verdict":"refuted"', '"verdict":"supported"', "altered"),
        ("evidence/supported/result.json", None, None, "does not exist"),
        ("supported.lock.json", None, None, "has no lock"),
    ],
)
def test_tampering_is_refused(cli, examples, file, old, new, words):
    path = examples / file
    path.unlink() if old is None else path.write_text(path.read_text().replace(old, new))
    done = cli("claim", "check", examples / "supported.toml")
    assert (done.status, words in done.err) == (2, True)


def test_comments_and_line_ends_are_no_edits(examples):
    for path in [examples / "supported.toml", examples / "evidence/supported/result.json"]:
        path.write_bytes(path.read_bytes().replace(b"[claim]", b"# Note\n[claim]").replace(b"\n", b"\r\n"))
    assert one(benchvalid.claim_check(examples / "supported.toml"), "decision")["verdict"] == "supported"


def test_redrawing_does_not_mend_a_seal(cli, examples):
    path = examples / "evidence/supported/result.json"
    path.write_text(path.read_text().replace("colour cue", "moon"))
    benchvalid.load(path).save(path.parent, report=False)
    assert cli("claim", "check", examples / "supported.toml").status == 2


def test_a_blank_packet_neither_locks_nor_passes(cli):
    assert cli("claim", "init", "p.toml").status == 0
    assert [cli("claim", step, "p.toml").status for step in ("init", "lock", "check")] == [2, 2, 2]
    assert "claim.property" in cli("claim", "lock", "p.toml").err


def test_init_takes_what_logs_know():
    packet = read_toml(benchvalid.claim_init("p.toml", source=ROOT / "tests/fixtures/inspect/epochs"))
    assert (packet["candidates"][0]["weights"], packet["tasks"]["convergent"]) == ("mockllm/model", ["sums"])


@pytest.mark.parametrize("accepted", [False, True])
def test_a_moved_threshold_is_a_new_version_that_old_evidence_cannot_pass(accepted):
    locked(thresholds={"floor": 95})
    audited()
    assert checked()[0] == "refuted"
    with pytest.raises(benchvalid.InputError, match="version = 2"):
        locked()
    locked(version=2, accept_post_hoc=accepted)
    assert checked()[0] == "undecidable"
    os.utime("rows.csv", (0, 0))
    benchvalid.transport("rows.csv", packet="p.toml").save("t", report=False)
    verdict, _, result = checked()
    assert verdict == ("supported" if accepted else "undecidable")
    assert one(result, "claims")["sentence"].startswith("In a post hoc analysis")


def test_replies_from_before_the_lock_are_post_hoc(examples):
    pilot, packet = examples.parent / "lumen/pilot.toml", examples / "undecidable.toml"
    benchvalid.run(pilot, store="old.sqlite")
    stamps = [
        benchvalid.run(pilot, packet=packet, store=store).settings["packet"]
        for store in ("old.sqlite", "new.sqlite", "new.sqlite")
    ]
    assert [stamp["post_hoc"] for stamp in stamps] == [True, False, False]


@pytest.mark.parametrize(
    ("code", "changes", "columns"),
    [
        (None, {}, {}),
        (
            "base-model",
            {
                "claim": {"subject_kind": "base-model"},
                "candidates": [{"name": "m", "weights": "m", **BOUNDARY, "tools": "search"}],
            },
            {"tools": "search"},
        ),
        ("other-configuration", {}, {"weights": "m-2"}),
        ("other-configuration", {}, {"tools": "search"}),
        ("other-configuration", {}, {"weights": None}),
        ("one-task-family", {"claim": {"scope": "broad"}}, {}),
        ("no-operational-sample", {"claim": {"decision_kind": "deploy"}}, {}),
        ("no-operational-sample", {"claim": {"decision": "Roll out to all customers."}}, {}),
        (None, {"claim": {"decision_kind": "deploy"}, "tasks": {"operational": ["knowledge0"]}}, {}),
        ("broad-label", {"claim": {"property": "has general reasoning"}}, {}),
        ("broad-label", {"inference": {"sentence": "It is human-level."}}, {}),
    ],
)
def test_overreach(code, changes, columns):
    locked(**changes)
    audited(**columns)
    verdict, codes, result = checked()
    assert (verdict, code is None or code in codes) == ("undecidable" if code else "supported", True)
    assert "general" not in one(result, "claims")["sentence"]


def test_an_average_cannot_hide_a_failed_minimum():
    locked(tasks={"convergent": ["easy", "hard"]}, thresholds={"floor": 60, "minimums": {"hard": 85}})
    audited({"m": {"easy": (94,) * 4, "hard": (72,) * 4}})
    verdict, codes, _ = checked()
    assert (verdict, "failed-minimum" in codes) == ("refuted", True)


@pytest.mark.parametrize("label", ["knowledge", "bias"])
def test_a_broad_claim_needs_a_benchmark_that_validity_does_not_flag(label):
    tasks = {"convergent": ["knowledge0", "knowledge1"], "discriminant": ["reasoning0"]}
    locked(claim={"scope": "broad"}, tasks=tasks, evidence={"validity": ["v"]}, accept_post_hoc=True)
    audited({"m": dict.fromkeys(tasks["convergent"], STEADY)})
    grid = small_grid()
    grid["benchmarks"][0, "concept"] = label
    benchvalid.validity(**grid, permutations=19).save("v", report=False)
    verdict, codes, result = checked()
    expected = ("supported", False, "held") if label == "knowledge" else ("undecidable", True, "repeatable")
    assert (verdict, "flagged-benchmark" in codes, one(result, "claims")["level"]) == expected


def test_an_llm_judge_must_be_audited():
    locked(
        candidates=[{"name": "m", "weights": "m", **BOUNDARY, "judge": "j"}],
        evidence={"judge": ["j"]},
        accept_post_hoc=True,
    )
    audited()
    orders = pl.DataFrame(
        [{"judge": "j", "item": n, "first": a, "second": b} for n in range(200) for a, b in ("xy", "yx")]
    )
    for winner, gold, status, verdict in (
        (pl.col("first"), {"gold": pl.lit("x")}, "surviving", "undecidable"),
        (pl.lit("x"), {"gold": pl.lit("y")}, "surviving", "undecidable"),
        (pl.lit("x"), {}, "untested", "undecidable"),
        (pl.lit("x"), {"gold": pl.lit("x")}, "ruled out", "supported"),
    ):
        benchvalid.judge(orders.with_columns(winner=winner, **gold)).save("j", report=False)
        found, _, result = checked()
        rival = one(result, "rivals", rival="judge")
        assert (rival["status"], found) == (status, verdict)
        assert ("passed the judge audit" in rival["detail"]) == (verdict == "supported")


def test_item_defects_are_judged_from_an_items_result():
    locked(evidence={"items": ["i"]}, scoring={"must_rule_out": ["item defects"]}, accept_post_hoc=True)
    audited()
    grid = item_rows({"knowledge0": np.linspace(-3, 3, 50)}, 60)
    # Under four options, a wrong key leaves too faint a trace in these scores. Under two, it flips them.
    benchvalid.items(**grid).save("i", report=False)
    assert checked()[0] == "undecidable"
    grid["scores"] = grid["scores"].with_columns(target=pl.col("item").str.contains("[02468]$").cast(str))
    for flipped, verdict in ((0, "supported"), (8, "undecidable")):
        wrong = pl.col("item").is_in([f"q{n}" for n in range(flipped)])
        scores = grid["scores"].with_columns(score=pl.when(wrong).then(1 - pl.col("score")).otherwise("score"))
        benchvalid.items(scores, models=grid["models"]).save("i", report=False)
        assert checked()[0] == verdict


def test_a_choice_goes_by_the_floor():
    locked(claim={"decision_kind": "select"}, candidates=[{"name": name, "weights": name, **BOUNDARY} for name in "mn"])
    audited({"m": {"knowledge0": STEADY}, "n": {"knowledge0": (96, 96, 55, 55)}})
    decision = one(checked()[2], "decision")
    assert (decision["verdict"], decision["recommended"]) == ("supported", "m")
    assert "n has the higher usual score" in decision["advice"]


@pytest.mark.parametrize(
    ("log", "floor", "verdict"), [("epochs", 50, "supported"), ("epochs", 51, "refuted"), ("cancel", 50, "undecidable")]
)
def test_an_acceptance_test_needs_less_and_says_less(log, floor, verdict):
    locked_acceptance_test("mockllm/model", "sums", floor)
    shutil.copytree(ROOT / "tests/fixtures/inspect" / log, "logs", copy_function=shutil.copyfile)
    benchvalid.scan("logs", packet="p.toml").save("s", report=False)
    found, _, result = checked()
    assert (found, one(result, "claims")["level"], one(result, "steps", step="construct")["status"]) == (
        verdict,
        "scored",
        "not needed",
    )


@pytest.mark.parametrize("decision_kind", ["publish", "deploy"])
def test_one_passing_candidate_does_not_pass_a_claim_that_needs_all(decision_kind):
    locked(
        claim={"decision_kind": decision_kind},
        tasks={"operational": ["knowledge0"]},
        candidates=[{"name": name, "weights": name, **BOUNDARY} for name in "mn"],
    )
    audited({"m": {"knowledge0": STEADY}, "n": {"knowledge0": (96, 96, 55, 55)}})
    verdict, _, result = checked()
    assert result.tables["claims"]["verdict"].to_list() == ["supported", "refuted"]
    assert (verdict, one(result, "decision")["decision"]) == ("refuted", "No.")


@pytest.mark.parametrize(
    ("weights", "verdict", "reason"),
    [
        ("m", "refuted", "transport-refuted"),
        ("m-2", "undecidable", "other-configuration"),
        (None, "undecidable", "system-unrecorded"),
    ],
)
def test_only_the_systems_own_evidence_refutes_a_claim(weights, verdict, reason):
    locked()
    audited({"m": {"knowledge0": (96, 96, 55, 55)}}, weights=weights)
    result = checked()[2]
    claim = one(result, "claims")
    assert (claim["verdict"], claim["reason"]) == (verdict, reason)
    assert one(result, "points", reason="transport-refuted")["weight"] == "refutes"


@pytest.mark.parametrize("schema", [1, 2])
@pytest.mark.parametrize(
    ("percent", "verdict"), [(0.9, "refuted"), (1.0, "refuted"), (69.9, "refuted"), (70.0, "supported")]
)
def test_a_percentage_is_never_read_as_a_share(percent, verdict, schema):
    locked_acceptance_test("m", "aime", 70)
    Path("summary_20260101_120000.csv").write_text(
        f"dataset,version,metric,mode,m\naime,1d7fe4,accuracy,gen,{percent}\n"
    )
    benchvalid.scan("summary_20260101_120000.csv", packet="p.toml").save("s", report=False)
    if schema == 1:
        rewrite_as_schema_1("s", without=["score_points", "reported_points", "reason"])
    claim = one(checked()[2], "claims")
    assert (claim["verdict"], claim["estimate"]) == (verdict, pytest.approx(percent))


@pytest.mark.parametrize(
    ("metric", "score", "verdict"),
    [
        ("acc", 0.9, "supported"),
        ("bleu", 0.9, "undecidable"),
        ("bleu", 90, "undecidable"),
        ("bleu", 0.1, "undecidable"),
    ],
)
def test_a_score_of_unknown_scale_decides_nothing(metric, score, verdict):
    locked_acceptance_test("m", "wmt", 70)
    log = {
        "results": {"wmt": {"alias": "wmt", f"{metric},none": score}},
        "configs": {"wmt": {"task": "wmt"}},
        "versions": {"wmt": 1},
        "n-shot": {"wmt": 0},
        "config": {"model": "hf", "model_args": "pretrained=m"},
        "model_name": "m",
    }
    Path("results_2026-01-01T12-00-00.json").write_text(json.dumps(log))
    benchvalid.scan("results_2026-01-01T12-00-00.json", packet="p.toml").save("s", report=False)
    found, codes, result = checked()
    assert found == verdict
    if verdict == "undecidable":
        claim = one(result, "claims")
        assert (claim["reason"], claim["level"], claim["estimate"]) == ("unknown-scale", "none", None)
        assert "unknown-scale" in codes


def flagged_by_validity(grid, task, schema):
    """The validity findings that stop an otherwise sound claim on `task`, by a model with a comma in its name."""
    model = "Big, tuned"
    candidates = [{"name": model, "weights": model, **BOUNDARY}]
    locked(candidates=candidates, tasks={"convergent": [task]}, evidence={"validity": ["v"]}, accept_post_hoc=True)
    audited({model: {task: STEADY}})
    validity = benchvalid.validity(**grid, permutations=19)
    validity.save("v", report=False)
    if schema == 1:
        rewrite_as_schema_1("v", without=[])
    verdict, _, result = checked()
    flags = [finding for finding in result.findings if finding.code == "flagged-benchmark"]
    assert verdict == ("undecidable" if flags else "supported")
    assert all((flag.subjects, flag.evidence) == ((model,), "points") for flag in flags)
    return {finding.code for finding in validity.findings if any(finding.message in flag.message for flag in flags)}


def renamed(grid, names):
    labels = grid["benchmarks"].with_columns(pl.col("benchmark", "concept").replace(names))
    return grid | {"scores": grid["scores"].rename(names, strict=False), "benchmarks": labels}


@pytest.mark.parametrize("schema", [1, 2])
@pytest.mark.parametrize(("task", "flags"), [("MMLU (5-shot, CoT)", {"mislabelled"}), ("MMLU (5-shot", set())])
def test_a_comma_in_a_benchmarks_name_neither_hides_nor_moves_its_flag(task, flags, schema):
    grid = small_grid()
    grid["benchmarks"][0, "concept"] = "reasoning"
    grid = renamed(grid, {"knowledge0": "MMLU (5-shot, CoT)", "knowledge1": "MMLU (5-shot"})
    assert flagged_by_validity(grid, task, schema) == flags


@pytest.mark.parametrize("schema", [1, 2])
def test_a_comma_in_a_concepts_name_does_not_hide_its_flag(schema):
    grid = small_grid()
    unrelated = np.random.default_rng(1).uniform(size=(4, 60))
    grid["scores"] = grid["scores"].with_columns(**{f"knowledge{index}": unrelated[index] for index in range(4)})
    grid = renamed(grid, {"knowledge": "facts, figures"})
    assert flagged_by_validity(grid, "knowledge0", schema) == {"weak-convergence"}


@pytest.mark.parametrize("schema", [1, 2])
def test_a_finding_about_several_benchmarks_flags_each(schema):
    grid = small_grid()
    random = np.random.default_rng(1)
    capability = random.normal(size=60)
    for concept in ("knowledge", "reasoning", "bias"):
        trait = capability + random.normal(0, 0.25, 60)
        columns = {f"{concept}{index}": trait + random.normal(0, 0.05, 60) for index in range(4)}
        grid["scores"] = grid["scores"].with_columns(**columns)
    grid = renamed(grid, {"bias0": "BBQ (ambiguous, 0-shot)", "bias1": "BOLD, short"})
    assert flagged_by_validity(grid, "BOLD, short", schema) == {"tracks-capability"}


def test_a_flag_on_a_benchmark_spares_the_concept_of_the_same_name():
    grid = small_grid()
    grid["benchmarks"][0, "concept"] = "reasoning"
    grid = renamed(grid, {"knowledge0": "bias"})
    assert flagged_by_validity(grid, "bias0", schema=2) == set()


def test_what_counted_against_a_claim_in_an_earlier_release_still_does():
    locked(evidence={"validity": ["v.json"]}, accept_post_hoc=True)
    audited()
    saved = json.loads((ROOT / "tests/formats/result-2/validity.json").read_text())

    def verdict_with(code, subject):
        finding = {"code": code, "severity": "alert", "subject": subject, "message": "It is flagged."}
        Path("v.json").write_text(resealed(saved | {"findings": [finding]}))
        return checked()[0]

    of_a_benchmark = ["mislabelled", "leans", "inverted", "tracks-capability", "tracks-refusal", "unreliable"]
    for code in [*of_a_benchmark, "format-compliance", "reference-disagrees"]:
        assert verdict_with(code, "knowledge0") == "undecidable", code
    for code in ("weak-convergence", "indistinct"):
        assert verdict_with(code, "knowledge") == "undecidable", code
    assert verdict_with("mislabelled", "knowledge1") == "supported"


def test_a_claim_goes_by_what_is_left_after_general_ability():
    """Ability drives every benchmark. Knowledge and reasoning each have a trait too, and the others have none."""
    grid, random = small_grid(models=120, families=60), np.random.default_rng(2)
    ability = random.normal(size=120)
    for concept, own in (("knowledge", 0.25), ("reasoning", 0.25), ("bias", 0), ("refusal", 0)):
        trait = ability + own * random.normal(size=120)
        columns = {f"{concept}{index}": 1 / (1 + np.exp(-trait - random.normal(0, 0.3, 120))) for index in range(4)}
        grid["scores"] = grid["scores"].with_columns(**columns)
    grid["benchmarks"] = grid["benchmarks"].with_columns(domain=pl.lit("capability"))
    validity = benchvalid.validity(**grid, permutations=19)
    validity.save("v", report=False)
    audited(
        {"m": dict.fromkeys(["knowledge0", "refusal0"], STEADY)}, packet=None, options={"floor": 70, "tolerance": 8}
    )
    saved = json.loads(Path("v/result.json").read_text())

    def reasons_against(task, neighbours, **tables):
        Path("p.lock.json").unlink(missing_ok=True)
        tasks = {"convergent": [task], "discriminant": neighbours}
        locked(tasks=tasks, evidence={"validity": ["v"]}, accept_post_hoc=True)
        # Without the pairwise method's answers, only those beyond ability can decide.
        kept = [finding for finding in saved["findings"] if finding["evidence"] in ("specificity", "contrasts")]
        tables = saved["tables"] | {"discrimination": []} | tables
        Path("v/result.json").write_text(resealed(saved | {"tables": tables, "findings": kept}))
        points = checked()[2].tables["points"]
        return points.filter(pl.col("weight") != "holds", step="tasks")["reason"].to_list()

    assert one(validity, "contrasts", a="knowledge", b="reasoning")["verdict"] == "distinct"
    assert reasons_against("knowledge0", ["reasoning0"]) == []
    assert reasons_against("refusal0", ["bias0"]) == ["not-told-apart"]
    assert one(validity, "specificity", concept="refusal")["verdict"] == "general"
    assert reasons_against("refusal0", []) == []
    mislabelled = [row | {"verdict": "mislabelled"} for row in saved["tables"]["follows"]]
    assert reasons_against("knowledge0", ["reasoning0"], follows=mislabelled) == ["not-told-apart"]


@pytest.mark.parametrize(
    ("scores", "post_hoc", "words", "status"),
    [(STEADY, False, "supported", 0), ((96, 96, 55, 55), False, "refuted", 1), (STEADY, True, "undecided", 3)],
)
def test_the_stored_answer_holds_the_exit_status(cli, scores, post_hoc, words, status):
    locked()
    audited({"m": {"knowledge0": scores}}, packet=None if post_hoc else "p.toml", options={"floor": 70, "tolerance": 8})
    assert cli("claim", "check", "p.toml", "--out", "o", "--no-report").status == status
    answer = json.loads(Path("o/result.json").read_text())["answer"]
    assert (answer["exit_status"], answer["subjects"][0]["verdict"]) == (status, words)
    assert not re.search("undecidable|untested|not checked", Path("o/claim.md").read_text())


def test_a_comma_in_a_tasks_name_keeps_its_hard_minimum():
    task = "refunds, hard"
    locked(tasks={"convergent": ["easy", task]}, thresholds={"floor": 60, "minimums": {task: 85}})
    audited({"m": {"easy": (94,) * 4, task: (72,) * 4}})
    claim = one(checked()[2], "claims")
    assert (claim["verdict"], claim["reason"], task in claim["why"]) == ("refuted", "minimum-failed", True)


def test_init_takes_what_an_experiment_knows():
    packet = read_toml(benchvalid.claim_init("p.toml", source=ROOT / "examples/lumen/experiment.toml"))
    names = [each["name"] for each in packet["interventions"]]
    assert packet["construct_map"]["false_friends"][0]["blocked_by"] in names
    assert {"shortcut", "interface"} <= {each["kind"] for each in packet["interventions"]}
    assert (packet["candidates"][0]["state"], packet["thresholds"]["tolerance"] > 0) == ("none", True)
