"""Has it room at the top?

This is a fact about the observed scores, so it has no interval. Wrong keys can put the real ceiling below the end of
the scale, and a scale that was not declared is a guess.
"""

import math

import numpy as np

from benchvalid.audits.validity.ability import ability_of
from benchvalid.audits.validity.benchmarks import Ground, Screen
from benchvalid.audits.validity.cards.reply import Benchmark, CardStatus, Quantity, Reading, Reply, digits_of_best
from benchvalid.audits.validity.common import or_nan
from benchvalid.audits.validity.panel import Panel
from benchvalid.core.text import count, number
from benchvalid.stats.arrays import Ints
from benchvalid.stats.resample import Estimate

AT_CEILING = 0.05
NEAR_CEILING = 0.1
"""Both are distances from the best possible score, as shares of the scale."""
FAMILIES_AT_CEILING = 3
_STRONG_FROM = 0.95
"""The quantile of general ability from which a model counts as one of the strongest."""
_ROOM_DIGITS = 12

_BEST = "The best score is {best}"
_FOUND = _BEST + ", where {ceiling:g} is taken as the best possible"
NO_ROOM = Reply(
    CardStatus.PROBLEM,
    Ground.AT_CEILING,
    _FOUND + ", and {at_ceiling} come within {within:.0%} of the scale’s end",
    "it needs harder items",
    headline="No room at the top",
    if_doubted="Little room at the top",
    shows=Quantity.BEST_SCORE,
    then="Add harder items to {names}: the best models are at the end of the scale.",
)
LITTLE_ROOM = Reply(
    CardStatus.CAUTION,
    Ground.NEAR_CEILING,
    _FOUND + ", which leaves little room",
    headline="Little room at the top",
    shows=Quantity.BEST_SCORE,
)
BUNCHED = Reply(
    CardStatus.CAUTION,
    Ground.BUNCHED,
    _BEST + " and the median is close behind, so it hardly separates the better models",
    headline="Best models score alike",
    shows=Quantity.BEST_SCORE,
)
TOO_FEW = Reply(
    CardStatus.UNKNOWN, Ground.FEW_FAMILIES, "It has scores from only {families}", "add models to reach {fewest}"
)
NO_CEILING = Reply(
    CardStatus.UNKNOWN,
    Ground.NO_CEILING,
    _BEST + ", on a scale with no known ends",
    "add its min and max with --benchmarks",
    shows=Quantity.BEST_SCORE,
)
NO_STRONG_MODEL = Reply(
    CardStatus.UNKNOWN,
    Ground.NO_STRONG_MODEL,
    _BEST + ", from none of the strongest models here",
    "add scores for those",
    shows=Quantity.BEST_SCORE,
)
ROOM = Reply(CardStatus.GOOD, Ground.ROOM, _FOUND + ", which leaves {room:.0%} of the scale", shows=Quantity.BEST_SCORE)


def decide_headroom(
    *, room: float, families_at_ceiling: int, bunched: bool, enough_families: bool, has_strong_model: bool
) -> Reply:
    """`room` is the best model's distance from the best possible score. It is NaN where that score is not known."""
    if families_at_ceiling >= FAMILIES_AT_CEILING and enough_families:
        return NO_ROOM
    if room < NEAR_CEILING:
        return LITTLE_ROOM
    if bunched:
        return BUNCHED
    if not enough_families:
        return TOO_FEW
    if math.isnan(room):
        return NO_CEILING
    if not has_strong_model:
        return NO_STRONG_MODEL
    return ROOM


def ask(benchmark: Benchmark) -> Reply:
    panel, scores = benchmark.panel, benchmark.scores
    scale = benchmark.audited.inquiry.grid.scale_of(benchmark.label)
    sign = scale.direction.sign
    ceiling = or_nan(scale.high if scale.higher_is_better else scale.low)
    rooms = np.round((sign * ceiling - scores) * or_nan(scale.points_per_unit) / 100, _ROOM_DIGITS)
    room = np.fmin.reduce(rooms)
    at_ceiling = len(np.unique(panel.family[rooms < AT_CEILING]))
    reply = decide_headroom(
        room=room,
        families_at_ceiling=at_ceiling,
        bunched=not {Screen.SATURATED, Screen.CONSTANT}.isdisjoint(benchmark.row.failed_screens),
        enough_families=benchmark.families >= panel.options.min_families,
        has_strong_model=not np.isnan(scores[_strongest(panel)]).all(),
    )
    best = sign * np.fmax.reduce(scores)
    return reply.filled(
        {Quantity.BEST_SCORE: Reading(Estimate(best), ceiling)},
        best=number(best, digits_of_best(best)),
        ceiling=ceiling,
        room=room,
        at_ceiling=count(at_ceiling, "model family"),
        within=AT_CEILING,
        families=count(benchmark.families, "model family"),
        fewest=panel.options.min_families,
    )


def _strongest(panel: Panel) -> Ints:
    """The rows of the strongest models, or of all where none has an ability."""
    ability = ability_of(panel)
    if np.isnan(ability).all():
        return np.arange(len(ability))
    return np.flatnonzero(ability >= np.nanquantile(ability, _STRONG_FROM))
