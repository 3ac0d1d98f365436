import json
import sqlite3
import subprocess
import sys
from contextlib import closing
from importlib.util import find_spec
from pathlib import Path

import polars as pl
import pytest
from grids import one, subjects

import benchvalid

LUMEN = Path(__file__).parents[2] / "examples/lumen/experiment.toml"
MODEL = """
import os, re, signal
def right(prompt, system=None):
    with open("calls.txt", "a") as log:
        log.write("call\\n")
    if os.path.exists("kill") and os.path.getsize("calls.txt") >= 5 * 30:
        os.kill(os.getpid(), signal.SIGKILL)
    if os.path.exists("fail") and " 3 " in prompt:
        raise OSError("refused key " + os.environ["MY_API_KEY"])
    total = str(sum(map(int, re.search(r"(\\d+) and (\\d+)", prompt).groups())))
    label = re.search(rf"(\\w+)[.)] {total}\\b", prompt)
    return "Answer: " + (label[1] if label else total)
def shout(item, random):
    return item | {"question": item["question"].upper()}
def pad(item, random):
    return item | {"question": "Quite unrelated padding words go right here before it. " + item["question"]}
"""
BLOCK, LAYOUT = 'kind = "key-position"', 'kind = "layout"\nlayout = "inline"'


@pytest.fixture
def experiment(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("model.py").write_text(MODEL)
    items = [
        {
            "id": n,
            "question": f"Ann adds {n} and 20. What does Ann get?",
            "choices": [n + 20, n + 50, n + 80],
            "target": "A",
        }
        | {
            "template": "Ann adds {a} and {b}. What does Ann get?",
            "formula": "a + b",
            "distractors": ["a + b + 1", "a * b"],
        }
        | {
            "variables": {"a": {"min": 30, "max": 99}, "b": [7, 8]},
            "paraphrases": [f"What does Ann get from {n} and 20?"],
        }
        for n in range(12)
    ]
    Path("items.jsonl").write_text("\n".join(map(json.dumps, items)))
    pl.read_ndjson("items.jsonl").select("id", "choices", "target", question="So " + pl.col("question")).write_ndjson(
        "other.jsonl"
    )

    def write(*interventions, top="", candidate=""):
        text = f'{top}\n[[tasks]]\nname = "sums"\nitems = "items.jsonl"\n[thresholds]\nfloor = 50\ntolerance = 20\n'
        text += "".join(f"[[interventions]]\n{each}\n" for each in interventions)
        Path("e.toml").write_text(
            text + f'[[candidates]]\nname = "m"\nbackend = "python"\nmodel = "model.py:right"\n{candidate}'
        )
        return "e.toml"

    return write


def calls():
    return len(Path("calls.txt").read_text().split())


def exported(path, **options):
    result = benchvalid.run(path, export="out.jsonl", **options)
    return result, pl.read_ndjson("out.jsonl", infer_schema_length=None).unnest("metadata")


@pytest.mark.slow
def test_lumen(cli, open_page):
    assert cli("run", LUMEN).status == 0
    result = benchvalid.load("benchvalid-out/run")
    assert result.tables["cells"].filter(cell="A")["estimate"].n_unique() == 1
    assert result.tables["verdicts"].select("model", "verdict", "pattern").rows() == [
        ("parity", "supported", "selective"),
        ("colour", "refuted", "wrong property"),
    ]
    assert open_page("benchvalid-out/run/report.html", 390).locator("pre").count() == 36
    for stored in ("replies.sqlite", "replies.jsonl"):
        again = benchvalid.score(f"benchvalid-out/run/{stored}", scorer="choice").tables["scores"]
        assert benchvalid.transport(again).tables["cells"].equals(result.tables["cells"])


@pytest.mark.parametrize(
    ("blocker", "interface", "seen"),
    [
        (BLOCK, 'kind = "labels"\nlabels = "roman"', "III. "),
        ('kind = "swap-names"\nnames = ["Ann"]\nreplacements = ["Bo"]', 'kind = "paraphrase"', "What does Bo get from"),
        ('kind = "reverse-cue"\ncues = ["Ann", "Cy"]', 'kind = "instruction"\ntext = "Pick one."', "Cy get?"),
        ('kind = "fresh-instances"', 'kind = "free-response"', "Give only the answer."),
        ('kind = "matched-items"\nitems = "other.jsonl"', LAYOUT, "So Ann adds"),
        (BLOCK, 'kind = "layout"\nlayout = "Q: {question}\\n{options}"', "Q: Ann"),
    ],
)
def test_every_variant_keeps_its_answer_and_its_family(experiment, blocker, interface, seen):
    path = experiment(blocker, interface)
    result = benchvalid.run(path)
    assert result.tables["cells"].select("item_families", "estimate").unique().rows() == [(12, 100)]
    assert set(result.tables["checks"]["status"]) == {"passed"}
    _, variants = exported(path)
    assert (
        variants.filter(pl.col("interface") != "familiar", shortcut="blocked")["input"]
        .str.contains(seen, literal=True)
        .all()
    )


def test_the_key_is_counterbalanced_and_the_seed_decides_the_rest(experiment):
    _, variants = exported(experiment(BLOCK, LAYOUT))
    assert variants.filter(shortcut="blocked")["target"].value_counts()["count"].to_list() == [24] * 3
    fresh = experiment('kind = "fresh-instances"', LAYOUT)
    first, again, other = (exported(fresh, seed=seed)[1] for seed in (1, 1, 2))
    assert first.equals(again) and not first.equals(other)
    assert not Path("calls.txt").exists()


def test_a_failed_check_follows_the_export_into_transport(experiment):
    result, variants = exported(experiment('role = "shortcut"\nfunction = "model.py:pad"', LAYOUT))
    assert set(result.tables["checks"].filter(status="failed")["check"]) == {"length", "vocabulary"}
    samples = [
        json.loads(line) | {"epoch": 1, "scores": {"s": {"value": "C"}}}
        for line in Path("out.jsonl").read_text().splitlines()
    ]
    Path("log.json").write_text(
        json.dumps({"status": "success", "eval": {"task": "t", "model": "m"}, "samples": samples})
    )
    assert (
        "manipulation check failed"
        in one(benchvalid.transport("log.json", floor=10, tolerance=50), "verdicts")["reason"]
    )
    assert variants["id"].is_unique().all()
    idle, _ = exported(experiment('kind = "reverse-cue"\ncues = ["red", "green"]', LAYOUT))
    assert "unchanged families" in idle.findings[0].message


@pytest.mark.slow
def test_a_killed_run_resumes_to_the_same_result(experiment):
    path = experiment(BLOCK, LAYOUT)
    expected, total = benchvalid.run(path, store="whole.sqlite").tables, calls()
    Path("calls.txt").unlink()
    Path("kill").touch()
    assert subprocess.run([sys.executable, "-m", "benchvalid", "run", path], capture_output=True).returncode == -9
    Path("kill").unlink()
    resumed = benchvalid.run(path).tables
    assert all(resumed[name].equals(table) for name, table in expected.items())
    assert calls() == total + 1


def test_only_a_changed_configuration_asks_again(experiment):
    benchvalid.run(experiment(BLOCK, LAYOUT))
    once = calls()
    benchvalid.run(experiment(BLOCK, LAYOUT, candidate="concurrency = 4"))
    assert calls() == once
    benchvalid.run(experiment(BLOCK, LAYOUT, candidate='system = "Be brief."'))
    Path("model.py").write_text(MODEL + "# edited")
    benchvalid.run(experiment(BLOCK, LAYOUT))
    assert calls() == 3 * once


def test_a_failed_call_is_errored_leaks_no_key_and_is_tried_again(experiment, cli, monkeypatch):
    monkeypatch.setenv("MY_API_KEY", "sk-very-secret")
    Path("fail").touch()
    assert cli("run", experiment(BLOCK, LAYOUT), "--out", "o").status == 0
    result = benchvalid.load("o")
    assert (subjects(result, "errored"), result.tables["cells"]["estimate"].min()) == (["m"], 100)
    assert not any(b"sk-very-secret" in path.read_bytes() for path in Path("o").rglob("*") if path.is_file())
    Path("fail").unlink()
    before = calls()
    assert benchvalid.run("e.toml", store="o/replies.sqlite").tables["outcomes"]["errored"].sum() == 0
    assert calls() - before == 6


def test_a_stretch_of_failures_is_not_hammered_and_blocks_nothing_after_it(experiment):
    Path("items.jsonl").write_text(
        "\n".join(
            json.dumps({"id": n, "question": f"{n} and {1 if n > 299 else '1 3 x'}", "target": n + 1})
            for n in range(400)
        )
    )
    Path("fail").touch()
    outcomes = benchvalid.run(experiment(top='mode = "grid"')).tables["scores"]["outcome"].to_list()
    assert outcomes[:300] == ["errored"] * 300
    assert outcomes[320:] == ["correct"] * 80
    assert calls() < 200


def test_grid_mode_follows_the_published_protocol(experiment, cli):
    lines = [json.dumps({"id": n, "question": f"{n} and 1", "target": n + 1}) for n in range(1100)]
    Path("items.jsonl").write_text("\n".join(lines))
    assert cli("run", experiment(top='mode = "grid"'), "--out", "o").status == 0
    result = benchvalid.load("o")
    assert (result.kind, result.tables["scores"].height, result.tables["scores"]["score"].mean()) == ("score", 1000, 1)
    assert "temperature=1" in one(result, "manifest", field="decoding")["value"]
    assert one(benchvalid.validity("o"), "benchmarks")["models"] == 1
    done = cli("run", "e.toml", "--dry-run", "--out", "o")
    assert "[system] Reply with" in done.out and "1,000 calls" in done.out
    assert (calls(), benchvalid.load("o").kind) == (1000, "score")


@pytest.mark.parametrize(
    ("arguments", "candidate", "words"),
    [
        (['kind = "options-only"'], "", "role shortcut or interface"),
        ([BLOCK, 'kind = "layuot"'], "", "no kind 'layuot'"),
        ([BLOCK, 'kind = "layout"\nlayout = "fancy"'], "", "lacks {question}"),
        ([BLOCK, 'role = "interface"\nfunction = "model.py:absent"'], "", "no function named 'absent'"),
        (['role = "shortcut"\nfunction = "model.py:shout"', 'kind = "paraphrase"'], "", "no paraphrases"),
        ([BLOCK, LAYOUT], 'api_key = "sk-very-secret"', "api_key_env"),
        ([BLOCK, LAYOUT], "temprature = 1", "temprature"),
    ],
)
def test_a_bad_experiment_is_refused_before_any_call(experiment, cli, arguments, candidate, words):
    done = cli("run", experiment(*arguments, candidate=candidate))
    assert (done.status, words in done.err, "e.toml" in done.err, "sk-very" in done.err) == (2, True, True, False)
    assert not Path("calls.txt").exists()


def test_another_database_is_left_alone(experiment):
    with sqlite3.connect("mine.db") as database:
        database.execute("CREATE TABLE notes (text)")
    with pytest.raises(benchvalid.InputError, match="no reply store"):
        benchvalid.run(experiment(BLOCK, LAYOUT), store="mine.db")


@pytest.mark.parametrize(("backend", "module"), [("local", "torch"), ("inspect", "inspect_ai")])
@pytest.mark.slow
def test_a_missing_extra_names_its_install_command(experiment, backend, module):
    Path(experiment(BLOCK, LAYOUT)).write_text(Path("e.toml").read_text().replace('"python"', f'"{backend}"'))
    hide = f"sys.modules['{module}'] = None; " * bool(find_spec(module))
    script = f"import sys; {hide}from benchvalid.cli import main; sys.exit(main(['run', 'e.toml']))"
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert (done.returncode, f"pip install 'benchvalid[{backend}]'" in done.stderr) == (2, True)


def test_each_paraphrase_intervention_reads_its_own_file(experiment):
    for word in ("Formally", "Casually"):
        rows = [{"id": n, "question": f"{word}, what does Ann get from {n} and 20?"} for n in range(12)]
        pl.DataFrame(rows).write_ndjson(f"{word}.jsonl")
    path = experiment(
        'kind = "swap-names"\nnames = ["Ann"]\nreplacements = ["Bo"]',
        'kind = "paraphrase"\nname = "formal"\nitems = "Formally.jsonl"',
        'kind = "paraphrase"\nname = "casual"\nitems = "Casually.jsonl"',
        'kind = "paraphrase"\nname = "own"',
    )
    _, variants = exported(path)
    for name, opening in (("formal", "Formally, what"), ("casual", "Casually, what"), ("own", "What")):
        for shortcut, person in (("available", "Ann"), ("blocked", "Bo")):
            prompts = variants.filter(interface=f"altered:{name}", shortcut=shortcut)["input"]
            assert prompts.str.starts_with(f"{opening} does {person} get from").to_list() == [True] * 12


@pytest.mark.parametrize(
    ("under_thresholds", "flag", "variants_seed", "audit_seed"),
    [("", None, 3, 3), ("seed = 7", None, 3, 7), ("seed = 0", None, 3, 0), ("seed = 7", 5, 5, 5)],
)
def test_a_seed_under_thresholds_seeds_the_audit(experiment, under_thresholds, flag, variants_seed, audit_seed):
    path = Path(experiment(BLOCK, LAYOUT, top="seed = 3"))
    path.write_text(
        path.read_text().replace("[thresholds]", f'[thresholds]\nintervals = "bootstrap"\n{under_thresholds}')
    )
    Path("model.py").write_text("def right(prompt, seed):\n    return 'ABC'[seed % 3]\n")
    result = benchvalid.run(path, seed=flag)
    result.save("o")
    assert result.settings["seed"] == variants_seed
    assert result.settings.get("audit_seed", variants_seed) == audit_seed

    def effects(seed):
        audit = benchvalid.transport("o/scores.csv", floor=50, tolerance=20, intervals="bootstrap", seed=seed)
        return audit.tables["effects"].select("low", "high")

    assert result.tables["effects"].select("low", "high").equals(effects(audit_seed))
    assert not effects(audit_seed).equals(effects(audit_seed + 1))


@pytest.mark.parametrize("name", ["e.toml", "items.jsonl", "model.py", "other.jsonl", "link.jsonl"])
def test_an_export_overwrites_no_input_and_no_other_file(experiment, cli, name):
    path = experiment(BLOCK, LAYOUT)
    Path("link.jsonl").symlink_to("items.jsonl")
    before = Path(name).read_bytes()
    done = cli("run", path, "--export", name)
    assert (done.status, name in done.err, "left alone" in done.err) == (2, True, True)
    assert Path(name).read_bytes() == before


def test_an_earlier_export_is_replaced_unless_it_is_an_input_or_was_added_to(experiment):
    _, first = exported(experiment(BLOCK, LAYOUT))
    _, second = exported(experiment(BLOCK, 'kind = "free-response"'))
    assert not first.equals(second)
    with pytest.raises(benchvalid.InputError, match="is an input"):
        exported(experiment('kind = "matched-items"\nitems = "out.jsonl"', LAYOUT))
    with Path("out.jsonl").open("a") as file:
        file.write('{"note": "mine"}\n')
    with pytest.raises(benchvalid.InputError, match="no earlier export"):
        exported(experiment(BLOCK, LAYOUT))


# SQLite itself takes a file of one byte for an empty database.
@pytest.mark.parametrize("content", [b"x", b"my notes\n" * 100])
def test_a_file_that_is_no_store_is_left_alone(experiment, content):
    Path("mine").write_bytes(content)
    with pytest.raises(benchvalid.InputError, match="mine: exists and is no reply store"):
        benchvalid.run(experiment(BLOCK, LAYOUT), store="mine")
    with pytest.raises(benchvalid.InputError, match="mine: exists and is no reply store"):
        benchvalid.score("replies.jsonl", scorer="judge", judge="python:model.py:right", store="mine")
    assert Path("mine").read_bytes() == content
    assert not Path("calls.txt").exists()


def test_a_database_with_a_pending_log_is_left_alone(experiment):
    with closing(sqlite3.connect("live.db")) as database:
        database.executescript("PRAGMA journal_mode = WAL; CREATE TABLE notes (text)")
        before = {ending: Path(f"live.db{ending}").read_bytes() for ending in ("", "-wal")}
    for ending, content in before.items():
        Path(f"mine.db{ending}").write_bytes(content)
    with pytest.raises(benchvalid.InputError, match="no reply store"):
        benchvalid.run(experiment(BLOCK, LAYOUT), store="mine.db")
    assert {ending: Path(f"mine.db{ending}").read_bytes() for ending in before} == before


@pytest.mark.parametrize(
    ("scorer", "words"),
    [
        ("choise", "Did you mean 'choice'"),
        ("pairwise", "is for `benchvalid score`"),
        ("judge", "needs [scoring.judge]"),
    ],
)
def test_a_scorer_that_cannot_run_is_refused_before_any_call(experiment, cli, scorer, words):
    path = Path(experiment(BLOCK, LAYOUT))
    path.write_text(path.read_text().replace('name = "sums"', f'name = "sums"\nscorer = "{scorer}"'))
    done = cli("run", path)
    assert (done.status, words in " ".join(done.err.split()), "e.toml" in done.err) == (2, True, True)
    assert not Path("calls.txt").exists()


def test_a_candidate_without_any_score_does_not_stop_the_others(experiment):
    Path("broken.py").write_text("def fail(prompt):\n    raise OSError('down')\n")
    broken = '[[candidates]]\nname = "down, for now"\nbackend = "python"\nmodel = "broken.py:fail"'
    result = benchvalid.run(experiment(BLOCK, LAYOUT, candidate=broken))
    assert [finding.subjects for finding in result.findings if finding.code == "not-audited"] == [("down, for now",)]
    assert result.tables["verdicts"]["model"].to_list() == ["m"]
