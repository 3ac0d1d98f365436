"""When a stored reply is reused, and what the run says about it and about the Python that it imports."""

import os
import shutil
import sqlite3
import sys
import time
from contextlib import closing
from pathlib import Path

import pytest

import benchvalid
from benchvalid.core.options.candidate import Candidate
from benchvalid.core.progress import telling
from benchvalid.runner import asking
from benchvalid.runner.backends import Call, Response, Sent
from benchvalid.runner.functions import load_function
from benchvalid.runner.store import _name, open_store

FORMATS = Path(__file__).parents[1] / "formats"
STORE = "replies.sqlite"
ANSWER = "def answer(prompt):\n"
USES_HELPER = f"import helper\n{ANSWER}    return helper.SAID"


@pytest.fixture(autouse=True)
def project(tmp_path, monkeypatch):
    """An experiment of two items, of which the first has the target 4. Its model is model.py."""
    shutil.copytree(FORMATS / "store-2", tmp_path, dirs_exist_ok=True, ignore=shutil.ignore_patterns(STORE))
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", list(sys.path))
    monkeypatch.setattr(sys, "dont_write_bytecode", False)


def write(name, text):
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    Path(name).write_text(text)


def run(**options):
    """Each answer, and what the run told."""
    told = []
    with telling(told.append):
        result = benchvalid.run("experiment.toml", store=STORE, **options)
    return result.tables["scores"]["answer"].to_list(), "\n".join(told)


def sql(statement, *values):
    with closing(sqlite3.connect(STORE)) as connection, connection:
        return connection.execute(statement, values).fetchall()


@pytest.mark.parametrize(
    ("edited", "files"),
    [
        ("helper.py", {"model.py": USES_HELPER}),
        ("deeper.py", {"model.py": USES_HELPER, "helper.py": "from deeper import *"}),
        ("helper/words.py", {"model.py": USES_HELPER, "helper/__init__.py": "from .words import SAID"}),
        ("bare/inner/words.py", {"model.py": f"from bare.inner import words\n{ANSWER}    return words.SAID"}),
        ("helper.py", {"model.py": f"SAID = __import__('hel' + 'per').SAID\n{ANSWER}    return SAID"}),
        (
            "lib/late.py",
            {"model.py": f"import sys\nsys.path.append('lib')\n{ANSWER}    import late\n    return late.SAID"},
        ),
        (
            "by_path.py",
            {
                "model.py": "from importlib import util\nspec = util.spec_from_file_location('other', 'by_path.py')\n"
                f"other = util.module_from_spec(spec)\nspec.loader.exec_module(other)\n{ANSWER}    return other.SAID"
            },
        ),
    ],
)
def test_an_edit_to_an_imported_module_makes_its_replies_stale(edited, files):
    for name, text in (files | {edited: "SAID = '4'"}).items():
        write(name, text)
    assert run()[0] == ["4", "4"]
    write("unused.py", "SAID = '9'")
    Path(edited).touch()
    assert "four: reused 2 of 2 replies" in run()[1]
    write(edited, "SAID = '5'")
    answers, told = run()
    assert (answers, "four: reused 0 of 2 replies." in told, str(Path(edited)) in told) == (["5", "5"], True, True)
    write(edited, "SAID = '4'")
    answers, told = run()
    assert (answers, "reused 2 of 2" in told) == (["4", "4"], True)


def test_two_models_each_get_their_own_module_of_one_name():
    experiment = Path("experiment.toml").read_text().partition("[[candidates]]")[0]
    for said in "45":
        write(f"{said}/model.py", USES_HELPER)
        write(f"{said}/helper.py", f"SAID = '{said}'")
        experiment += f'[[candidates]]\nbackend = "python"\nmodel = "{said}/model.py:answer"\n'
    write("experiment.toml", experiment)
    assert run()[0] == ["4", "4", "5", "5"]


def test_a_model_named_as_a_module_is_followed_too():
    sys.path.insert(0, str(Path.cwd()))
    write("experiment.toml", Path("experiment.toml").read_text().replace("model.py:", "own_model:"))
    write("own_model.py", USES_HELPER)
    for said in "45":
        write("helper.py", f"SAID = '{said}'")
        assert run()[0] == [said, said]


@pytest.mark.parametrize("dry_run", [True, False])
def test_each_file_is_named_once_before_any_is_imported(cli, dry_run):
    write("experiment.toml", Path("experiment.toml").read_text().replace('"number"', '"marker.py:mark"'))
    write("marker.py", "print('Running')\ndef mark(reply, target):\n    return True")
    write("model.py", f"import json, numpy, benchvalid\n{USES_HELPER}")
    write("helper.py", "open('ran', 'w').close()\nSAID = '4'")
    lines = cli("run", "experiment.toml", "--no-report", *["--dry-run"] * dry_run).out.splitlines()
    named = [f"Python to import: {Path(name).resolve()}" for name in ("marker.py", "model.py", "helper.py")]
    assert lines[:4] == [*named, "Running"]
    assert (sum("to import" in line for line in lines), Path("ran").exists()) == (3, not dry_run)


@pytest.mark.parametrize(("edited_after", "said"), [(-60, "4"), (60, "5")])
def test_an_older_stores_replies_hold_unless_a_module_was_edited_since(edited_after, said):
    """The store is of version 2, whose settings have the hash of the model's own file alone."""
    write("model.py", USES_HELPER)
    write("helper.py", "SAID = '5'")
    asker = asking.Asker(Candidate(backend="python", model="model.py:answer", temperature=1), Path())
    former = asker.settings.replace(asker.version, load_function("model.py:answer", Path())[1])
    shutil.copy(FORMATS / "store-2" / STORE, STORE)
    sql("UPDATE replies SET configuration = ?", _name(former))
    os.utime(STORE, (1e9, 1e9))
    os.utime("helper.py", (1e9, 1e9 + edited_after))
    answers, told = run()
    assert (answers, "from 2001-09-0" in told and "or earlier" in told) == ([said, said], said == "4")
    assert sql("SELECT count(*) FROM replies WHERE reply = 'Answer: 4'") == [(2,)]


def test_it_says_from_when_the_reused_replies_are():
    run()
    noons = [time.mktime((2025, month, 1, 12, 0, 0, 0, 0, -1)) for month in (3, 6)]
    sql("UPDATE replies SET stored_at = CASE rowid WHEN 1 THEN ? ELSE ? END", *noons)
    assert "four: reused 2 of 2 replies, from 2025-03-01 12:00 to 2025-06-01 12:00." in run()[1]


@pytest.fixture
def says(monkeypatch):
    """A model that gives these replies in turn, and then fails."""
    write("model.py", f"import os\n{ANSWER}    return os.waiting.pop(0)")
    return lambda *replies: monkeypatch.setattr(os, "waiting", list(replies), raising=False)


def test_fresh_asks_for_every_reply_and_keeps_the_old_ones(cli, says):
    says("4", "4", "5", "5")
    run()
    done = cli("run", "experiment.toml", "--store", STORE, "--fresh", "--no-report")
    assert (done.status, "reused 0 of 2" in done.out) == (0, True)
    assert run()[0] == benchvalid.score(STORE, scorer="number").tables["scores"]["answer"].to_list() == ["5", "5"]
    assert sql("SELECT reply FROM earlier_replies") == [("4",), ("4",)]


def test_an_unfinished_fresh_run_is_resumed_without_old_replies(says):
    says("4", "4", "5")
    run()
    assert set(run(fresh=True)[0]) == {"5", None}
    says("6")
    assert sorted(run()[0]) == ["5", "6"]


def test_a_fresh_run_that_gets_no_reply_leaves_the_old_ones_in_use(says):
    says("4", "4")
    run()
    with pytest.raises(benchvalid.InputError, match="gave no fresh reply"):
        run(fresh=True)
    assert run()[0] == ["4", "4"]


def test_fresh_asks_a_judge_again(cli, says):
    write("replies.csv", "model,benchmark,item,reply,target\nm,b,1,four,4\n")
    says("Verdict: correct", "Verdict: incorrect")
    score = ["score", "replies.csv", "--scorer", "judge", "--judge", "python:model.py:answer", "--no-report"]
    for flags, reused, expected in [([], 0, 1), ([], 1, 1), (["--fresh"], 0, 0)]:
        assert f"reused {reused} of 1 reply" in cli(*score, *flags).out
        assert benchvalid.load("benchvalid-out/score").tables["scores"]["score"].to_list() == [expected]


class Server:
    """A hosted model. Each call takes the next name of `models`, and says it."""

    version, batch_size, concurrency, former = "", 1, 1, None

    def __init__(self, monkeypatch):
        self.start = self.stop = lambda: None
        monkeypatch.setattr(asking, "backend_for", lambda *_: self)

    def answer(self, calls):
        model = self.models.pop(0)
        return [Response(str(model), sent=Sent(), served=model)]

    def ask(self, calls, *models):
        """The replies and the codes of the findings. All of `models` must be used."""
        self.models, asker = list(models), asking.Asker(Candidate(backend="openai", model="m"), Path())
        with open_store(Path(STORE)) as store:
            replies = asker.ask([Call(str(number)) for number in range(calls)], store)
        assert self.models == []
        return "".join(reply.text for reply in replies), [finding.code for finding in asker.findings()]


@pytest.fixture
def server(monkeypatch):
    return Server(monkeypatch)


def test_a_new_reply_shows_the_servers_model_without_a_further_call(server):
    server.ask(2, *"aa")
    assert server.ask(3, "a") == ("aaa", [])
    assert server.ask(4, *"bbbb") == ("bbbb", [])


def test_a_model_that_changes_during_a_run_is_reported_and_mended_by_the_next(server):
    assert server.ask(3, *"abb") == ("abb", ["models-mixed"])
    assert server.ask(3, "b") == ("bbb", [])


@pytest.mark.parametrize("answers", [[], [None]], ids=["down", "names no model"])
def test_a_server_that_cannot_be_checked_is_reported(server, answers):
    server.ask(2, *"aa")
    assert server.ask(2, *answers) == ("aa", ["model-unchecked"])


def test_replies_with_no_model_noted_are_kept_and_the_next_change_is_seen(server):
    server.ask(2, *"aa")
    sql("UPDATE replies SET served = NULL")
    assert server.ask(2, "b") == ("aa", [])
    assert server.ask(2, *"cc") == ("cc", [])


def test_a_function_imports_its_own_neighbour_while_it_answers():
    candidates = ""
    for folder, said in (("one", "4"), ("two", "5")):
        write(f"{folder}/model.py", f"{ANSWER}    import helper\n    return helper.SAID")
        write(f"{folder}/helper.py", f"SAID = '{said}'")
        candidates += f'[[candidates]]\nbackend = "python"\nmodel = "{folder}/model.py:answer"\n'
    write("experiment.toml", Path("experiment.toml").read_text().partition("[[candidates]]")[0] + candidates)
    search_path = list(sys.path)
    assert run()[0] == ["4", "4", "5", "5"]
    write("one/helper.py", "SAID = '6'")
    assert run()[0] == ["6", "6", "5", "5"]
    assert sys.path == search_path


def test_the_run_says_why_calls_failed(monkeypatch):
    monkeypatch.setattr("benchvalid.runner.calling._MOST_FAILURES_IN_A_ROW", 0)
    write("model.py", f"{ANSWER}    raise KeyError('no such model')")
    assert "1 call got no reply: KeyError: 'no such model'" in run()[1]
