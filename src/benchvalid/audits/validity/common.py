"""What the checks share: why a verdict is withheld, what would decide one, and how to say that a test was not run."""

import math
from enum import StrEnum

from benchvalid.core.findings import Finding, Outcome
from benchvalid.core.text import Estimated
from benchvalid.stats.resample import Estimate

SIGNIFICANCE = 0.05
FULL_ENOUGH_RANGE = 0.8
"""The share of all models' spread in ability under which a correlation understates agreement too much to judge by."""
_FAMILIES_ON_A_LEADERBOARD = 25

NOT_RUN = Outcome(
    "not-run", "info", "No {names}: {why}.", "{remedy}", meaning="The data cannot support a test, and what it needs."
)


class Withheld(StrEnum):
    """Why a row has no verdict."""

    NO_INTERVAL = "no interval"
    """Most often, too few model families have scores."""
    CONFOUNDED = "confounded"
    """No concept is measured in two formats."""
    BACKWARDS_PEER = "backwards peer"
    """The flag goes if the benchmarks that run against their concept are flipped."""
    NOT_CONVERGED = "not converged"
    NARROW_RANGE = "narrow range"
    """The models that took both benchmarks of a pair differ too little in ability, which lowers correlations."""


def decide_narrow(mean_range: float) -> bool:
    """Whether the models behind a statistic differ too little. An unknown range, NaN, guards nothing."""
    return mean_range < FULL_ENOUGH_RANGE


def decide_withheld(result: Estimate, *, confounded: bool = False, converged: bool = True) -> Withheld | None:
    """Why a statistic gets no verdict."""
    if not converged:
        return Withheld.NOT_CONVERGED
    if not result.has_interval:
        return Withheld.NO_INTERVAL
    if confounded:
        return Withheld.CONFOUNDED
    return None


def or_nan(value: float | None) -> float:
    return math.nan if value is None else value


def estimate_of(row: Estimated) -> Estimate:
    return Estimate(or_nan(row.estimate), or_nan(row.low), or_nan(row.high))


def what_would_decide(needed: int | None) -> str:
    """The remedy for an undecided verdict, from the number of model families that it needs."""
    if needed is None or needed > _FAMILIES_ON_A_LEADERBOARD:
        return "Public leaderboards have too few model families to decide it."
    return f"About {needed} model families would decide it four times in five."


def unsupported(test: str, why: str, remedy: str) -> Finding:
    return NOT_RUN.about(test, why=why, remedy=remedy)


def needs_two_concepts(test: str) -> Finding:
    why = "it needs two concepts, one of them with two benchmarks"
    return unsupported(test, why, "Add benchmarks, or label them with --benchmarks.")
