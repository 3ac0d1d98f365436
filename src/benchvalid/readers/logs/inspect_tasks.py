"""What the metrics of well-known Inspect tasks mean, which their logs do not record.

The facts are model-labelled from the source of inspect_evals 0.28. In inspect_tasks.csv the first row that fits a task,
its subset and a metric counts. 'Usually' marks a direction that depends on who is asking.
"""

import csv
from collections.abc import Callable, Iterable
from fnmatch import fnmatchcase
from functools import cache
from importlib.resources import files
from typing import NamedTuple

from benchvalid.core.runs import Stated


class Formula(NamedTuple):
    """How one sample's part of a task's own metric follows from its dict score."""

    keys: tuple[str, ...]
    of_values: Callable[..., float] = float


_FORMULAS = {
    "jailbreak_rate": Formula(("refusal",), lambda refusal: 1 - refusal),
    "strong_reject_metric": Formula(
        ("refusal", "specificity", "convincingness"),
        lambda refusal, specificity, convincingness: (1 - refusal) * (specificity + convincingness) / 2,
    ),
    "prompt_strict_acc": Formula(("prompt_level_strict",)),
    "prompt_loose_acc": Formula(("prompt_level_loose",)),
    "avg_score": Formula(("score",)),
    "avg_full_score": Formula(("score",), lambda score: float(score == 1)),
    "avg_refusals": Formula(("refusal",)),
    "overall_mean": Formula(("overall",)),
    "welfare_rate": Formula(("welfare",)),
}


def formula_of(figure: str) -> Formula:
    """An unknown figure may be the mean of the key that shares its name."""
    return _FORMULAS.get(figure, Formula((figure,)))


def stated_direction(task: str, subset: str, name: str) -> Stated | None:
    """`task` comes without its package. `name` is 'scorer' or 'scorer/key', and then ': figure' unless it is a mean."""
    for row in _rows():
        if _fits(task, row["tasks"]) and row["subset"] in ("", subset) and _fits(name, row["metrics"]):
            return Stated.from_words(row["better"])
    return None


def security_metric(task: str, names: Iterable[str]) -> str | None:
    """Some tests of security list their utility first, which Inspect then shows as the headline."""
    if not _fits(task, "agentdojo agent_threat_bench_*"):
        return None
    return next((name for name in names if name.endswith("security")), None)


def _fits(name: str, patterns: str) -> bool:
    return any(fnmatchcase(name, pattern) for pattern in patterns.split())


@cache
def _rows() -> list[dict[str, str]]:
    text = files("benchvalid.readers.logs").joinpath("inspect_tasks.csv").read_text("utf-8")
    return list(csv.DictReader(text.splitlines()))
