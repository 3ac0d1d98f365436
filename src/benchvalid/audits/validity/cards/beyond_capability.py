"""Is it more than general capability?"""

import math
from typing import NamedTuple

from benchvalid.audits.validity.benchmarks import Ground
from benchvalid.audits.validity.capability import MOSTLY_CAPABILITY, CapabilityRow, decide_tracking
from benchvalid.audits.validity.cards.reply import (
    MORE_SCORES,
    Benchmark,
    CardStatus,
    Quantity,
    Reading,
    Reply,
    decide_wide,
)
from benchvalid.audits.validity.follows import Follows, FollowsRow
from benchvalid.audits.validity.specificity import Grouping, Specificity
from benchvalid.core.text import stated
from benchvalid.stats.resample import Estimate

LITTLE_BUT_CAPABILITY = 0.8
BEYOND_CAPABILITY = 0.1
"""The share of a benchmark's variance that must be neither noise nor general capability."""

_FOUND = "It correlates {correlation} with general capability"
NO_SCORE = Reply(
    CardStatus.UNKNOWN,
    Ground.NO_CAPABILITY_SCORE,
    "There is no capability score to compare it with",
    "add two benchmarks that share {fewest} models with it, or set their domain to capability with --benchmarks",
)
MOSTLY = Reply(
    CardStatus.PROBLEM,
    Ground.MOSTLY_CAPABILITY,
    _FOUND + ", so a model’s general strength may tell you its rank",
    headline="Mostly general capability",
    if_doubted="May be mostly general capability",
    shows=Quantity.WITH_CAPABILITY,
    then="Do not take {names} as a measure of safety: general capability largely decides the ranking.",
)
GENERAL = Reply(
    CardStatus.CAUTION,
    Ground.GENERAL,
    _FOUND + ", so it mostly measures overall strength, which is no defect",
    headline="Mostly overall strength",
    shows=Quantity.WITH_CAPABILITY,
)
GENERAL_CONCEPT = Reply(
    CardStatus.CAUTION,
    Ground.GENERAL,
    _FOUND + ", and the {concept} benchmarks share little beyond that, which is no defect",
    shows=Quantity.WITH_CAPABILITY,
)
SHARES_THE_REST = Reply(
    CardStatus.GOOD,
    Ground.BEYOND_CAPABILITY,
    _FOUND + ", and what is left goes with {follows}, at {with_follows}",
    shows=Quantity.WITH_CAPABILITY,
)
BEYOND = Reply(
    CardStatus.GOOD,
    Ground.BEYOND_CAPABILITY,
    _FOUND + ", and what is left is more than noise",
    shows=Quantity.WITH_CAPABILITY,
)
MAY_BE_NOISE = Reply(
    CardStatus.UNKNOWN,
    Ground.MAY_BE_NOISE,
    _FOUND + ", and what is left may be noise",
    "{noise_advice}",
    shows=Quantity.WITH_CAPABILITY,
)
UNDECIDED = Reply(
    CardStatus.UNKNOWN,
    Ground.UNDECIDED,
    _FOUND,
    MORE_SCORES + " to show what else it measures",
    shows=Quantity.WITH_CAPABILITY,
)


class CapabilityFacts(NamedTuple):
    correlation: Estimate
    is_safety: bool = False
    follows_a_concept: bool = False
    """Whether what ability leaves of it is shown to go with a concept."""
    concept_is_general: bool = False
    least_signal: float = math.nan
    """The share of its variance that is shown not to be noise."""
    ability_range: float = math.nan


def decide_capability(facts: CapabilityFacts) -> Reply:
    correlation = facts.correlation
    if math.isnan(correlation.estimate):
        return NO_SCORE
    if not correlation.has_interval:
        return UNDECIDED
    if decide_tracking(correlation, is_safety=facts.is_safety):
        return MOSTLY
    if facts.is_safety and abs(correlation.estimate) > MOSTLY_CAPABILITY and not decide_wide(correlation):
        return MOSTLY.as_caution()
    if facts.follows_a_concept:
        return SHARES_THE_REST
    strongest = max(-correlation.low, correlation.high)
    weakest = max(correlation.low, -correlation.high)
    if weakest > LITTLE_BUT_CAPABILITY:
        return GENERAL
    if facts.least_signal - strongest**2 > BEYOND_CAPABILITY:
        return BEYOND.unless_narrow(facts.ability_range)
    if facts.concept_is_general and weakest > MOSTLY_CAPABILITY:
        return GENERAL_CONCEPT
    if strongest < LITTLE_BUT_CAPABILITY:
        return MAY_BE_NOISE
    return UNDECIDED


def ask(benchmark: Benchmark) -> Reply | None:
    if not benchmark.row.kept:
        return None
    follows, concept = benchmark.row_in(FollowsRow), benchmark.specificity(Grouping.CONCEPT)
    reliability = benchmark.reliability
    facts = CapabilityFacts(
        benchmark.estimate_in(CapabilityRow),
        is_safety=benchmark.row.domain == "safety",
        follows_a_concept=follows is not None and follows.verdict is not Follows.UNDECIDED,
        concept_is_general=concept is not None and concept.verdict is Specificity.GENERAL,
        least_signal=reliability.low if reliability.has_interval else benchmark.least_predicted,
        ability_range=benchmark.ability_range,
    )
    return decide_capability(facts).filled(
        {Quantity.WITH_CAPABILITY: Reading(facts.correlation, 0)},
        correlation=stated(facts.correlation),
        concept=benchmark.row.concept,
        follows=benchmark.row.follows,
        with_follows=stated(benchmark.estimate_in(FollowsRow)),
        fewest=benchmark.panel.options.min_shared,
        noise_advice=benchmark.noise_advice,
    )
