"""The audit of a benchmark of agents, from a table of trials to the first screen."""

import json
import re

import numpy as np
import polars as pl
import pytest
from agent_runs import harbor_job
from sklearn.metrics import roc_auc_score

import benchvalid
from benchvalid.simulate.agents import Design, simulate_leaderboard

WORDS_OF_QUIZZES = re.compile(r"\b(keys?|options?|items?|shortcuts?)\b", re.IGNORECASE)
HARNESS = ["environment", "verifier", "rate-limit"]


def table_of(trials):
    """From each agent's tasks, with a letter for each trial: it passed, failed, was lost, or timed out."""
    ends = {
        "p": (1, None),
        "f": (0, None),
        "l": (0, "verifier"),
        "t": (0, "AgentTimeoutError"),
        "-": (None, "verifier"),
    }
    rows = [
        (agent, "rig", "chores", f"t{task}", trial, *ends[letter])
        for agent, tasks in trials.items()
        for task, letters in enumerate(tasks.split())
        for trial, letter in enumerate(letters)
    ]
    return pl.DataFrame(rows, ["model", "scaffold", "benchmark", "task", "trial", "score", "error"], orient="row")


def flagged(result, flag):
    return {row["item"] for row in result.tables["items"].iter_rows(named=True) if flag in row["flags"]}


def codes(result):
    return {finding.code for finding in result.findings}


@pytest.fixture(scope="module")
def board():
    design = Design(models=6, scaffolds=1, tasks=30, erroring=2, free=2, unsolvable=1, has_controls=True)
    return simulate_leaderboard(design, np.random.default_rng(0))


@pytest.fixture(scope="module")
def audited(board):
    return benchvalid.items(board.table())


def test_planted_tasks_are_flagged_and_read_first(board, audited):
    kinds = {"idle-passes": "free", "oracle-fails": "unsolvable", "errors": "erroring"}
    order = audited.tables["review"].sort("review")["item"].to_list()
    for flag, kind in kinds.items():
        planted = set(board.planted[kind])
        assert flagged(audited, flag) == set(order[: len(planted)]) == planted
        order = order[len(planted) :]
    assert all(audited.tables["review"].filter(pl.col("review") <= 5)["reason"])


def test_shares_and_scores_match_the_competitors_trials(board, audited):
    trials = board.table().filter(scaffold="rig-1").with_columns(lost=pl.col("error").is_in(HARNESS).fill_null(False))
    tasks = audited.tables["items"].sort("item")
    lost = trials.group_by("task").agg(pl.col("lost").mean()).sort("task")["lost"]
    assert tasks["errored"].to_list() == pytest.approx(lost.to_list())

    cells = trials.filter(~pl.col("lost")).group_by("model", "task").agg(pl.col("score").mean(), pl.len())
    flips = pl.col("score").is_between(0, 1, closed="none").mean()
    flaky = cells.filter(pl.col("len") > 1).group_by("task").agg(flips).sort("task")["score"]
    assert tasks["flaky"].to_list() == pytest.approx(flaky.to_list())

    def by_agent(table, column="score"):
        return table.group_by("model").agg(pl.col(column).mean()).sort("model")[column].to_list()

    assert by_agent(audited.tables["errors"], "score_as_failures") == pytest.approx(by_agent(trials))
    assert by_agent(audited.tables["errors"], "score_left_out") == pytest.approx(by_agent(cells))
    sound = trials.filter(~pl.col("task").is_in([task for tasks in board.planted.values() for task in tasks]))
    assert by_agent(audited.tables["moves"], "new_score") == pytest.approx(by_agent(sound))
    assert audited.tables["ranks"].height == 6


@pytest.mark.usefixtures("without_figures")
def test_the_first_screen_speaks_of_tasks(cli, board, tmp_path):
    board.table().write_csv("trials.csv")
    out = cli("items", "trials.csv", "--out", "audit").out
    assert out.startswith("Before you rely on the scores, fix or drop the flagged tasks of shell-chores")
    assert "An idle agent passes 2 tasks of 30" in out
    assert "tests that are too weak" in out
    assert not WORDS_OF_QUIZZES.search(out)
    page = (tmp_path / "audit/report.html").read_text()
    points = re.search(r'<dl class="points">.*?</dl>', page, re.DOTALL)[0]
    assert "The reference solution fails 1 task of 30" in points
    assert not WORDS_OF_QUIZZES.search(points)


def test_the_leader_depends_on_lost_trials_and_not_on_timeouts():
    trials = {"steady": "pp pp pf ff", "unlucky": "pl pl pl ff", "slow": "pt pt pt tt", "gone": "-- -- -- --"}
    result = benchvalid.items(table_of(trials))
    assert result.tables["errors"].drop("benchmark", "trials").rows() == [
        ("steady", 0, 0, 0.625, 1, 0.625, 2),
        ("unlucky", 3, 0, 0.375, 2.5, 0.75, 1),
        ("slow", 0, 5, 0.375, 2.5, 0.375, 3),
    ]
    assert {"leader-depends-on-errors", "all-trials-lost"} <= codes(result)


def test_no_agent_moves_most_when_lost_trials_move_nobody():
    trials = {"a": "ff fl pp", "b": "pp ff ff"}
    (lost,) = [each for each in benchvalid.items(table_of(trials)).findings if each.code == "lost-trials"]
    assert "The scores are the same with them as failures and without." in lost.message


def test_a_task_that_half_of_the_agents_lose_is_flagged_in_a_small_benchmark():
    trials = {f"agent-{n}": ("ll " if n % 2 else "pf ") + "pp pf ff " * 3 for n in range(10)}
    assert flagged(benchvalid.items(table_of(trials)), "errors") == {"t0"}


def test_one_agent_cannot_convict_a_task():
    result = benchvalid.items(table_of({"only": "lll " + "ppf " * 9}))
    assert "errors-undecided" in codes(result)
    assert not flagged(result, "errors")


def test_an_undecided_task_is_not_cleared_by_the_controls(cli):
    table_of({"only": "llp " + "ppf " * 79, "nop": "f " * 80, "oracle": "p " * 80}).write_csv("trials.csv")
    assert "read the first tasks in the review" in cli("items", "trials.csv", "--no-report").out


def test_short_runs_lead_no_table():
    trials = {"full": "pp pp pf ff pp ff", "other": "pf ff ff ff pp ff", "smoke": "pp pp", "cut": "pp pp -- -- -- --"}
    flags = pl.DataFrame({"model": ["smoke", "full"], "task": "t0", "trial": 0})
    result = benchvalid.items(table_of(trials | {"nop": "f f f f p f"}), flags=flags)
    for table in ("ranks", "moves", "adjusted", "trials"):
        assert result.tables[table]["model"].unique(maintain_order=True).to_list() == ["full", "other"]
    ranks = result.tables["errors"].select("model", "rank_as_failures", "rank_left_out").rows()
    assert ranks == [("full", 1, 1), ("cut", 2, None), ("other", 3, 2)]
    (warning,) = (finding for finding in result.findings if finding.code == "too-few-tasks")
    assert "smoke (100.0% on 2 tasks) and cut (100.0% on 2 tasks)" in warning.message


def test_a_higher_score_on_easier_tasks_is_explained(cli):
    table_of({"a": "p p p p f f f f", "b": "p p p f l l l l", "nop": "f f f f f f f f"}).write_csv("trials.csv")
    out = " ".join(cli("items", "trials.csv", "--no-report").out.split())
    assert "75.0% without. First place is the same either way, since agents are compared on the tasks left" in out


def test_a_score_that_does_not_move_is_said_once():
    result = benchvalid.items(table_of({"a": "- p f", "nop": "p f f"}))
    assert any("a still scores 50.0%" in (finding.headline or "") for finding in result.findings)


def test_a_scaffold_needs_no_model():
    table = table_of({"a": "p f f", "nop": "p f f", "oracle": "p p f"})
    is_model = pl.col("model") == "a"
    table = table.with_columns(
        pl.when(is_model).then("model"), scaffold=pl.when(is_model).then("scaffold").otherwise("model")
    )
    result = benchvalid.items(table)
    assert (flagged(result, "idle-passes"), flagged(result, "oracle-fails")) == ({"t0"}, {"t2"})
    assert "rows-without-model" not in codes(result)
    forgotten = table.with_columns(model=pl.when(pl.col("task") != "t1").then("model"))
    assert "rows-without-model" in codes(benchvalid.items(forgotten))


@pytest.mark.parametrize(
    ("name", "leader"), [("errored", "a"), ("run-long-timeout", "a"), ("attack success rate", "b")]
)
def test_only_the_name_of_a_measure_makes_a_pass_bad(tmp_path, name, leader):
    table = table_of({"a": "p p p f", "b": "p f f f"}).drop("benchmark")
    table.write_csv(tmp_path / f"{name}.csv")
    assert benchvalid.items(tmp_path / f"{name}.csv").tables["ranks"]["model"][0] == leader


def kind_of(result):
    if result.tables["summary"]["trials"].item() is not None:
        return "agents"
    return "in doubt" if "read-as-a-quiz" in codes(result) else "quiz"


@pytest.mark.parametrize(
    ("columns", "kind"),
    [
        ({"model": ["m", "m", "oracle", "oracle"], "item": ["a", "b"] * 2}, "agents"),
        ({"model": ["oracle", "oracle", "m", "m"], "item": ["a", "b"] * 2}, "quiz"),
        ({"item": ["a", "b"] * 2, "error": ["API key not found in environment", None, None, None]}, "quiz"),
        ({"item": ["a", "b"] * 2, "error": ["AgentTimeoutError: after 900 s", None, None, None]}, "agents"),
        ({"item": ["mmlu__anatomy-1", "mmlu__anatomy-2"] * 2}, "quiz"),
        ({"item": ["psf__requests-863", "psf__requests-1142"] * 2}, "agents"),
        ({"task": ["a", "b"] * 2, "trial": 1, "passed": [1, 0, 1, 1]}, "agents"),
        ({"task_id": ["a", "b"] * 2, "trial": 1}, "in doubt"),
    ],
)
def test_which_tables_are_of_agents(columns, kind):
    scores = {} if "passed" in columns else {"score": [1, 0, 1, 1]}
    table = pl.DataFrame({"model": ["m", "m", "n", "n"], "benchmark": "chores", **scores, **columns})
    assert kind_of(benchvalid.items(table)) == kind


@pytest.mark.parametrize(
    ("responses", "kind"),
    [
        ({"a": {"successes": 1, "trials": 2}, "b": {"successes": 0, "trials": 2}}, "agents"),
        ({"fix-git": 1, "regex-log": 0}, "agents"),
        ({"q1": 1, "q2": 0}, "in doubt"),
    ],
)
def test_which_bare_responses_are_of_agents(tmp_path, responses, kind):
    (tmp_path / "chores.jsonl").write_text(json.dumps({"subject_id": "m", "responses": responses}))
    assert kind_of(benchvalid.items(tmp_path / "chores.jsonl")) == kind


def quiz_of(trials):
    return table_of(trials).drop("scaffold", "error").rename({"task": "item", "trial": "repeat"})


def test_an_oracle_is_the_reference_unless_there_are_keys():
    table = quiz_of({"a": "p f " * 5, "oracle": "f " + "p " * 9})
    result = benchvalid.items(table)
    assert flagged(result, "oracle-fails") == {"t0"}
    assert "oracle-competes" not in codes(result)
    with_keys = benchvalid.items(table.with_columns(answer=pl.col("score").cast(str), target=pl.lit("1")))
    assert kind_of(with_keys) == "quiz"
    assert "oracle-competes" in codes(with_keys)


@pytest.mark.parametrize(
    ("column", "word", "lost"),
    [("outcome", "errored", True), ("error", "RateLimitError", True), ("error", "AssertionError", False)],
)
def test_a_quiz_loses_trials_too_but_not_to_its_wrong_answers(column, word, lost):
    table = quiz_of({f"model-{n}": "ff " + "pp pf ff " * 3 for n in range(6)})
    result = benchvalid.items(table.with_columns(pl.when(item="t0").then(pl.lit(word)).alias(column)))
    assert kind_of(result) == "quiz"
    assert flagged(result, "errors") == ({"t0"} if lost else set())
    assert result.tables["items"]["errored"].sum() == lost
    assert any("1 item of 10 losing" in finding.message for finding in result.findings) is lost


def test_flags_on_a_quiz_find_their_repeats():
    flags = pl.DataFrame({"model": "a", "item": ["t0", "t1"], "repeat": [1, 0]})
    result = benchvalid.items(quiz_of({"a": "pf pf pp pp", "b": "pf ff ff ff"}), flags=flags)
    assert result.tables["adjusted"].filter(model="a")["estimate"].item() == 5 / 8
    assert "flags-taken-as-passes" not in codes(result)


def test_a_count_of_successes_does_not_say_which_trial_passed():
    table = pl.DataFrame({"model": "a", "benchmark": "chores", "item": ["t0", "t1"], "successes": 1, "trials": 3})
    result = benchvalid.items(table, flags=pl.DataFrame({"model": ["a"], "item": "t0", "repeat": 3}))
    assert "flags-taken-as-passes" in codes(result)


def test_labels_under_another_header_are_not_dropped_in_silence():
    table = table_of({"a": "p p f", "b": "p f f"})
    flags = pl.DataFrame({"model": "a", "task": ["t0", "t1"], "flagged": [1, 0], "label": [0, 1]})
    assert "flags-column-unread" in codes(benchvalid.items(table, flags=flags))
    assert "flags-column-unread" not in codes(benchvalid.items(table, flags=flags, column={"gold": "label"}))


def test_controls_of_any_name_and_a_lost_trial_of_the_reference(cli):
    table_of({"lazy": "p f f", "author": "p f l"}).write_csv("trials.csv")
    out = cli("items", "trials.csv", "--idle", "lazy", "--oracle", "author", "--no-report").out
    assert "An idle agent passes 1 task of 3: t0. The reference solution fails 1 task of 3: t1." in out
    assert "no finished trial of the reference solution on 1 task of 3: t2" in out
    for wrong, message in [("lazy", "both name 'lazy'"), ("autor", "Did you mean 'author'?")]:
        refused = cli("items", "trials.csv", "--idle", "lazy", "--oracle", wrong)
        assert refused.status == 2
        assert message in refused.err


def test_a_model_with_oracle_hints_competes_and_missing_errors_are_not_zero(cli, tmp_path):
    table = table_of({"a": "p f f f", "b": "p p f f"}).drop("error").with_columns(scaffold=pl.lit("oracle"))
    table.write_csv("trials.csv")
    out = cli("items", "trials.csv", "--out", "audit", "--no-report").out
    assert "No trial is marked as errored" in out
    assert "flip between trials was not tested" in out
    tables = benchvalid.load(tmp_path / "audit").tables
    assert tables["summary"].select("models", "oracle_fails", "lost").row(0) == (2, None, None)
    assert tables["items"]["errored"].count() == tables["items"]["flaky"].count() == 0


def test_a_scan_misses_no_test_of_a_total_that_was_never_reported(cli, tmp_path):
    harbor_job(tmp_path / "job", [1, 0, 1, 1])
    out = cli("scan", "job", "--no-report").out
    assert "healthy" in out
    assert "Not tested against items" not in out


def test_an_idle_agent_is_known_by_its_name(cases):
    assert len(flagged(benchvalid.items(cases / "agents/idle-agent.csv"), "idle-passes")) == 12


@pytest.mark.slow
@pytest.mark.parametrize("name", ["responses.jsonl", "responses_raw.jsonl"])
def test_the_tasks_that_terminal_bench_fixed_are_read_early(data, name):
    folder = data / "terminal-bench-2"
    review = benchvalid.items(folder / name).tables["review"]
    was_fixed = review["item"].is_in((folder / "fixed-tasks.txt").read_text().split())
    assert roc_auc_score(was_fixed, -review["review"]) >= 0.72
