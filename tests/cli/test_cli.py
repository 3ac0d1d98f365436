import json
import subprocess
import sys
from pathlib import Path

import pytest
from grids import saved, small_grid

import benchvalid
from benchvalid.cli.commands import app

FAST = ("--no-report", "--permutations", 99)


def test_help_imports_no_numerical_library():
    commands = [[], *([name] for name in app if not name.startswith("-"))]
    script = (
        f"import sys; from benchvalid.cli import main; assert not any(main([*c, '--help']) for c in {commands}); "
        "sys.exit(sorted({'numpy', 'scipy', 'polars', 'pandas', 'altair'} & set(sys.modules)) or 0)"
    )
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, "")


def test_report_draws_the_same_page_from_the_result_alone(cli, tmp_path):
    assert cli("validity", *saved(small_grid(), tmp_path), "--permutations", 99).status == 0
    out = Path("benchvalid-out/validity")
    assert list(out.glob("figures/*.svg"))
    assert (out / "tables/pairs.csv").exists()
    (out / "result.json").rename("kept.json")
    (tmp_path / "scores.csv").unlink()
    assert cli("report", "kept.json", "--out", "again").status == 0
    assert Path("again/report.html").read_text() == (out / "report.html").read_text()


def test_config_paths_count_from_its_folder_and_flags_win(cli, tmp_path):
    (folder := tmp_path / "study").mkdir()
    saved(small_grid(), folder)
    (folder / "audit.toml").write_text(
        'paths = ["scores.csv"]\nbenchmarks = "benchmarks.csv"\nout = "here"\nseed = 4\nkeep-all = true\n'
        'split_date = 2023-06-01\nopposed = ["bias:refusal"]\n[alternative]\nagain = "scores.csv"\n'
    )
    assert cli("validity", "--config", "study/audit.toml", "--seed", 0, *FAST).status == 0
    settings = benchvalid.load(folder / "here").settings
    assert (settings["seed"], settings["keep_all"], settings["alternative"]) == (0, True, ["again"])
    assert settings["split_date"] == "2023-06-01"


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["validity"], "No input"),
        (["validity", "absent.csv"], "absent.csv"),
        (["validity", "scores.csv", "--draws", "few"], "--draws"),
        (["validity", "scores.csv", "--draws", "1"], "draws"),
        (["validity", "scores.csv", "--colour"], "--colour"),
        (
            ["validity", "scores.csv", "--config", "typo.toml"],
            "typo.toml, prest: there is no such option; did you mean 'preset'",
        ),
        (["validity", "scores.csv", "--config", "scores.csv"], "not valid TOML"),
        (["validity", "scores.csv", "--alternative", "scores.csv"], "LABEL=FILE"),
        (["validity", "scores.csv", "--out", "scores.csv"], "--out"),
        (["report", "scores.csv"], "not complete JSON"),
        (["report", "future.json"], "Upgrade benchvalid"),
        (["demo", "--from", "."], "safetywashing"),
        (["audit"], "audit"),
    ],
)
def test_bad_input_exits_with_2(cli, tmp_path, arguments, words):
    saved(small_grid(), tmp_path)
    Path("typo.toml").write_text('prest = "paper"')
    Path("future.json").write_text('{"schema": 99}')
    done = cli(*arguments)
    assert done.status == 2
    assert words in done.err


def test_an_edited_result_gets_a_message(cli):
    path = benchvalid.validity(**small_grid(), permutations=99).save("out", report=False) / "result.json"
    content = json.loads(path.read_text())
    del content["columns"]["concepts"]["estimate"]
    path.write_text(json.dumps(content))
    done = cli("report", path)
    assert done.status == 2
    assert "result.json" in done.err


def test_names_stay_text_in_the_terminal(cli):
    small_grid()["scores"].rename({"knowledge0": "[bold]x\x1b[2J"}).write_csv("scores.csv")
    done = cli("validity", "scores.csv", "--verbose", *FAST)
    assert "[bold]x" in done.out
    assert "\x1b" not in done.out


@pytest.mark.slow
def test_demo_is_simulated_and_finds_what_was_planted(cli):
    done = cli("demo", "--no-report")
    assert "Simulated" in done.out
    tables = benchvalid.load("benchvalid-out/demo").tables
    assert tables["planted"]["recovered"].to_list() == [True] * 4
    assert (len(tables["models"]), tables["models"]["family"].n_unique(), len(tables["benchmarks"])) == (53, 31, 56)


@pytest.mark.parametrize(("name", "credit"), [("safetywashing", "Ren et al."), ("obsscaling", "Ruan et al.")])
def test_public_demo_from_a_folder(cli, data, name, credit):
    done = cli("demo", name, "--from", data / name, "--no-report")
    assert done.status == 0
    assert credit in done.out
