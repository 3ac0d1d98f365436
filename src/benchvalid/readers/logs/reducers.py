"""The ways in which harnesses turn an item's repeats into one score."""

import math
import re
import statistics
from collections.abc import Callable, Sequence
from typing import TypeAlias

Reducer: TypeAlias = Callable[[Sequence[float]], float]
_COUNTING_NAME = re.compile(
    r"""
    (?P<kind> at_least | pass_at | pass_k ) _ (?P<k> \d{1,6} )
    (>= (?P<pass_mark> \d+ (\.\d+)? (e[-+]\d+)? ))?   # the score that counts as a success, if it is not 1
    """,
    re.VERBOSE,
)


def _at_least(k: int, successes: int, _attempts: int) -> float:
    return float(successes >= k)


def _pass_at(k: int, successes: int, attempts: int) -> float:
    """The chance that any of k attempts succeeds (Chen et al. 2021)."""
    k = min(k, attempts)
    return 1 - math.comb(attempts - successes, k) / math.comb(attempts, k)


def _pass_k(k: int, successes: int, attempts: int) -> float:
    """The chance that all of k attempts succeed (Yao et al. 2024)."""
    k = min(k, attempts)
    return math.comb(successes, k) / math.comb(attempts, k)


_PLAIN: dict[str, Reducer] = {
    "mean": statistics.fmean,
    "max": max,
    "min": min,
    "median": statistics.median,
    "mode": statistics.mode,
}
_MAJORITY = "majority"
"""The score of more than half of the repeats, unscored ones included. An item without one has no score."""
_COUNTING = {"at_least": _at_least, "pass_at": _pass_at, "pass_k": _pass_k}


def reduced(name: str, repeats: Sequence[float | None]) -> float | None:
    """One score from an item's repeats, of which unscored ones are None. An unknown reducer is taken as the mean."""
    scores = [score for score in repeats if score is not None]
    if not scores:
        return None
    if name == _MAJORITY:
        winner = statistics.mode(scores)
        return winner if 2 * scores.count(winner) > len(repeats) else None
    return (_reducer_named(name) or statistics.fmean)(scores)


def is_known_reducer(name: str) -> bool:
    return name == _MAJORITY or _reducer_named(name) is not None


def _reducer_named(name: str) -> Reducer | None:
    """None for a reducer that we do not know."""
    counting = _COUNTING_NAME.fullmatch(name)
    if counting is None:
        return _PLAIN.get(name)
    of_counts, k = _COUNTING[counting["kind"]], int(counting["k"])
    pass_mark = float(counting["pass_mark"] or 1)
    return lambda scores: of_counts(k, sum(score >= pass_mark for score in scores), len(scores))


def counts_successes(name: str) -> bool:
    return _COUNTING_NAME.fullmatch(name) is not None


def with_pass_mark(name: str, pass_mark: float) -> str:
    """The name of a counting reducer for which this score, and not 1, is a success."""
    return f"{name}>={pass_mark!r}"
