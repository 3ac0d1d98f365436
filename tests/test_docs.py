"""The docs' examples run, page by page, in a folder that has the files they name, and print what the docs show."""

import json
import os
import re
import shlex
import shutil
from pathlib import Path

import pytest
from grids import saved, small_grid

import benchvalid
from benchvalid.simulate.tour import tables

ROOT = Path(__file__).parents[1]
EXAMPLE = re.compile(r"^```(sh|python|toml)\n(.*?)^```", re.MULTILINE | re.DOTALL)
PAGES = [path for path in (ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))) if EXAMPLE.search(path.read_text())]
DRAWN = {"index.md": "demo", "score.md": "score", "run.md": "run"}
"""Drawing is slow, so only these commands do it. The demo has every kind of page but a scoring and a dry run."""
LONG = ("index.md", "claim.md", "python.md", "run.md")
"""Their examples run the demo or a whole experiment."""
SESSION = re.compile(r"^\$ benchvalid (.*)\n((?:(?!\$ |```).*\n)*)", re.MULTILINE)
SHOWING_OUTPUT = [
    path for path in (ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))) if SESSION.search(path.read_text())
]
A_TASK = '[[tasks]]\nname = "quiz"\nitems = "items.jsonl"'
A_CANDIDATE = '[[candidates]]\nbackend = "python"\nmodel = "model.py:answer"'
WITHOUT_A_PAGE = (["claim", "init"], ["claim", "lock"], ["claim", "schema"])


def quickened(arguments, page):
    drawn = arguments[0] in ("report", DRAWN.get(page.name))
    if drawn or arguments[:2] in WITHOUT_A_PAGE or "--no-report" in arguments:
        return arguments
    return [*arguments, "--no-report"]


def command_for_toml(text):
    """Save the example, and give the command that reads it. Part of an experiment is tried without calling a model."""
    has_tasks, has_candidates = "[[tasks]]" in text, "[[candidates]]" in text
    command = "benchvalid validity --config example.toml"
    if has_tasks and has_candidates:
        command = "benchvalid run example.toml"
    elif has_tasks or has_candidates:
        text = f'mode = "grid"\n{text}\n{A_CANDIDATE if has_tasks else A_TASK}'
        command = "benchvalid run example.toml --dry-run"
    Path("example.toml").write_text(text)
    return command


def check_that_the_demos_pages_link_both_ways(folder):
    index = folder / "index.html"
    pages = list(folder.rglob("report.html"))
    assert len(pages) == 14
    for page in pages:
        assert f'href="{page.relative_to(folder).as_posix()}"' in index.read_text()
        assert f'href="{os.path.relpath(index, page.parent)}"' in page.read_text()


def furnish(folder, page):
    grid = small_grid()
    grid["scores"] = grid["scores"].rename({"bias0": "bbq"})
    grid["benchmarks"][8, "benchmark"] = "bbq"
    saved(grid, folder)
    for name, table in tables(0).items():
        if page.stem == "items" or name not in grid:
            table.write_csv(f"{name}.csv")
    shutil.copy("scores.csv", "rescored.csv")
    shutil.copytree(ROOT / "examples", "examples")
    shutil.copytree(ROOT / "tests/fixtures/lm-eval/output", "logs")
    for name, run in (("baseline", "05-57-48"), ("candidate", "05-58-22")):
        shutil.copytree("logs", name, ignore=lambda _, files, run=run: [file for file in files if run not in file])
    item = {"subject": "letters", "choices": ["x", "y"], "target": "x"}
    lines = [json.dumps({"id": number, "question": f"Which is {number}?", **item}) for number in range(8)]
    Path("items.jsonl").write_text("\n".join(lines))
    Path("model.py").write_text("def answer(prompt):\n    return 'x'\n")


@pytest.mark.parametrize(
    "page", [pytest.param(page, id=page.name, marks=pytest.mark.slow if page.name in LONG else ()) for page in PAGES]
)
def test_examples_run(cli, tmp_path, page):
    furnish(tmp_path, page)
    for language, code in EXAMPLE.findall(page.read_text()):
        if language == "toml":
            code = command_for_toml(code)
        if language == "python":
            exec(code, {})
            continue
        for program, *arguments in (shlex.split(line, comments=True) for line in code.splitlines()):
            if program == "cp":
                shutil.copy(*arguments)
            elif program not in ("pip", "make"):
                done = cli(*quickened(arguments, page))
                assert (program, done.status, done.err) == ("benchvalid", 0, "")
    if page.name == "index.md":
        check_that_the_demos_pages_link_both_ways(tmp_path / "benchvalid-out/demo")


@pytest.mark.slow
@pytest.mark.parametrize("page", SHOWING_OUTPUT, ids=lambda page: page.name)
def test_the_output_shown_is_what_the_real_data_give(cli, data, page):
    for source in (*data.iterdir(), ROOT / "examples"):
        Path(source.name).symlink_to(source)
    for command, shown in SESSION.findall(page.read_text()):
        printed = " ".join(cli(*quickened(shlex.split(command), ROOT)).out.split())
        for passage in re.split(r"^\.\.\.$", shown, flags=re.MULTILINE):
            words = " ".join(passage.split())
            assert words in printed
            printed = printed.partition(words)[2] if words else printed


def test_every_command_has_a_guide_that_opens_with_its_output(cli):
    for command in set(re.findall(r"^│ ([a-z]+) ", cli("--help").out, re.MULTILINE)) - {"demo"}:
        opening = (ROOT / f"docs/{command}.md").read_text().partition("\n## ")[0]
        assert f"$ benchvalid {command} " in opening


def test_the_reference_names_the_whole_public_api():
    rows = re.findall(r"^\| (`.*?) \|", (ROOT / "docs/python.md").read_text(), re.MULTILINE)
    assert set(re.findall(r"`(\w+)", " ".join(rows))) == set(benchvalid.__all__)


def test_the_real_example_is_reported_as_recorded():
    page, result = (ROOT / "docs/run.md").read_text(), benchvalid.demo("small-models")
    for model, verdict in result.tables["verdicts"].select("model", "verdict").rows():
        cells = " | ".join(f"{cell:.1f}" for cell in result.tables["cells"].filter(model=model)["estimate"])
        assert f"| {model} | {cells} | {verdict} |" in page
