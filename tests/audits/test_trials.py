import json
from itertools import combinations

import numpy as np
import polars as pl
import pytest

import benchvalid
from benchvalid.stats.score_interval import share_by_family
from benchvalid.stats.trials import all_succeed, any_succeeds


def test_chances_match_counting_every_subset():
    for n in range(1, 7):
        for k in range(1, n + 1):
            subsets = [list(combinations([1] * c + [0] * (n - c), k)) for c in range(n + 1)]
            passes, trials = np.arange(n + 1.0), np.full(n + 1, float(n))
            assert all_succeed(passes, trials, k) == pytest.approx([np.mean(np.all(each, 1)) for each in subsets])
            assert any_succeeds(passes, trials, k) == pytest.approx([np.mean(np.any(each, 1)) for each in subsets])


@pytest.mark.parametrize(("k", "truth"), [(1, 1 / 2), (2, 1 / 3), (4, 1 / 5)])
def test_intervals_cover_when_a_family_shares_its_difficulty(k, truth):
    rng, families = np.random.default_rng(0), np.repeat(np.arange(30), 4)
    covered = []
    for _ in range(500):
        passes = rng.binomial(4, rng.uniform(size=30)[families]).astype(float)
        estimate = share_by_family(all_succeed(passes, np.full(120, 4.0), k), families, 120 * (4 // k))
        covered.append(estimate.low <= truth <= estimate.high)
    assert 0.93 <= np.mean(covered) <= 0.99


@pytest.mark.parametrize(("repeated", "score", "sizes"), [(8, 1.0, {1, 2}), (7, 1.0, None), (10, 0.5, None)])
def test_trials_need_enough_repeats_and_whole_scores(repeated, score, sizes):
    rows = [("m", "b", f"q{item}", n, score * (item % 2)) for item in range(10) for n in range(1 + (item < repeated))]
    tables = benchvalid.items(
        pl.DataFrame(rows, ["model", "benchmark", "item", "repeat", "score"], orient="row")
    ).tables
    assert (set(tables["trials"]["k"]) if "trials" in tables else None) == sizes


def test_tau_bench(data):
    tables = benchvalid.items(data / "tau-bench").tables
    trials = tables["trials"]
    assert trials.select("low", "high").row(0) == pytest.approx(
        tables["ranks"].select("score_low", "score_high").row(0)
    )
    assert trials.filter(statistic="pass^k")["estimate"].to_list() == pytest.approx([0.42, 0.273, 0.22, 0.2], abs=5e-4)
    assert trials.filter(statistic="pass@k", k=4)["estimate"].item() == pytest.approx(0.72)


def test_trials_survive_a_harness_reducer(cases):
    tables = benchvalid.items(cases / "logs" / "inspect-pass-k").tables
    reported_by_inspect = 0.375
    assert tables["ranks"]["score"].item() == pytest.approx(reported_by_inspect)
    assert tables["trials"].filter(statistic="pass^k", k=2)["estimate"].item() == pytest.approx(reported_by_inspect)


def test_the_tasks_that_were_never_solved_are_counted(data):
    trials = pl.DataFrame(json.loads((data / "tau-bench/gpt-4o-airline.json").read_text()), ["task_id", "reward"])
    unsolved = trials.group_by("task_id").sum().filter(reward=0).height
    (review,) = (each for each in benchvalid.items(data / "tau-bench").findings if each.code == "task-review")
    assert f"{unsolved} of 50 tasks were never solved" in review.message
