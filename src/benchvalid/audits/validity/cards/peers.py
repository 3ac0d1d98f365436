"""Does it agree with the other benchmarks of its label?"""

import math
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from benchvalid.audits.validity.ability import mean_range
from benchvalid.audits.validity.benchmarks import Ground, Inversion
from benchvalid.audits.validity.capability import CapabilityRow
from benchvalid.audits.validity.cards.reply import MORE_SCORES, Benchmark, CardStatus, Doubt, Quantity, Reading, Reply
from benchvalid.audits.validity.common import or_nan
from benchvalid.audits.validity.convergence import WEAK, ConceptRow, Convergence
from benchvalid.audits.validity.follows import Follows, FollowsRow
from benchvalid.audits.validity.panel import CORRELATION
from benchvalid.audits.validity.relabel import Relabel, RelabelRow, strongest_by_benchmark
from benchvalid.core.text import number, stated
from benchvalid.stats.resample import Estimate

_BEYOND = "Once overall strength is removed, it correlates {with_follows} with "
_FOUND = "It correlates {with_peers} with the other {concept} benchmarks"
_FOLLOWS = "It follows the {toward} benchmarks more closely than the other {concept} ones"
NO_LABEL = Reply(
    CardStatus.UNKNOWN,
    Ground.NO_LABEL,
    "It has no label{lead}",
    "add its concept with --benchmarks",
    headline="No label to test",
)
NO_PEERS = Reply(
    CardStatus.UNKNOWN,
    Ground.NO_PEERS,
    "No other {concept} benchmark shares {fewest} models with it",
    "add one",
    headline="No peer to test it against",
)
MISLABELLED = Reply(
    CardStatus.PROBLEM,
    Ground.MISLABELLED,
    _FOLLOWS,
    "read its items",
    headline="Follows another concept",
    if_doubted="May follow another concept",
    then="Do not cite {names} under the present label: the scores follow another concept.",
)
STRAYS = replace(
    MISLABELLED, sentence=_BEYOND + "{follows} and {with_own} with {concept}", shows=Quantity.BEYOND_STRENGTH
)
LEANS = Reply(
    CardStatus.CAUTION,
    Ground.LEANS,
    _FOLLOWS + ", which noise or a shared judge may explain",
    headline="May follow another concept",
)
INVERTED = Reply(
    CardStatus.PROBLEM,
    Ground.INVERTED,
    "It correlates {runs_against}, so it looks inverted",
    "check higher_is_better",
    headline="Looks inverted",
    if_doubted="May be inverted",
    shows=Quantity.WITH_PEERS,
    then="Check which end of {names} is better: the scores run against the others.",
)
DISAGREES = Reply(
    CardStatus.PROBLEM,
    Ground.DISAGREES,
    _FOUND + ", which is under {cut:g}",
    headline="Disagrees with its peers",
    if_doubted="May disagree with its peers",
    shows=Quantity.WITH_PEERS,
    then="Do not average {names} with the other benchmarks of the same label: the scores disagree.",
)
UNRELATED = replace(
    DISAGREES,
    sentence="On these models it has little or no relation to general capability, or to the other {concept} "
    "benchmarks, at {with_peers}, though those agree with each other",
    advice="check its scoring",
)
CONFIRMED = Reply(
    CardStatus.GOOD,
    Ground.FOLLOWS_LABEL,
    _BEYOND + "the other {concept} benchmarks",
    headline="Goes with its label",
    shows=Quantity.BEYOND_STRENGTH,
)
SUGGESTED = Reply(
    CardStatus.UNKNOWN,
    Ground.SUGGESTED,
    _BEYOND + "the {follows} benchmarks",
    "add it to them with --benchmarks if its items bear that out",
    headline="Goes with {row.follows}",
    shows=Quantity.BEYOND_STRENGTH,
)
AGREES = Reply(CardStatus.GOOD, Ground.AGREES, _FOUND, headline="Agrees with its peers", shows=Quantity.WITH_PEERS)
UNDECIDED = Reply(CardStatus.UNKNOWN, Ground.UNDECIDED, _FOUND, MORE_SCORES, shows=Quantity.WITH_PEERS)


class PeerFacts(NamedTuple):
    has_label: bool
    with_peers: Estimate
    among_peers: Estimate = Estimate()
    follows: Follows | None = None
    flag: Relabel | None = None
    inverted: bool = False
    concept_is_weak: bool = False
    weakness_is_fragile: bool = False
    direction_uncertain: bool = False
    """Whether its direction, or that of a peer, is only a guess."""
    ability_range: float = math.nan
    with_capability: Estimate = Estimate()
    among_peers_on_its_models: Estimate = Estimate()
    """If the peers agree even there, its models are not too alike to show agreement."""


def decide_peers(facts: PeerFacts, *, converges_at: float) -> Reply:
    if facts.follows is Follows.MISLABELLED:
        return STRAYS
    if facts.flag is Relabel.MISLABELLED:
        return MISLABELLED
    guess = Doubt.GUESSED_DIRECTION if facts.direction_uncertain else None
    if facts.inverted and facts.has_label:
        if facts.with_peers.high < 0 and facts.among_peers.low > 0:
            return INVERTED.doubted(guess)
        return INVERTED.as_caution()
    if facts.flag is Relabel.LEANS:
        return LEANS
    if facts.follows is Follows.CONFIRMED:
        return CONFIRMED
    return decide_by_agreement(facts, converges_at, guess)


def decide_by_agreement(facts: PeerFacts, converges_at: float, guess: Doubt | None) -> Reply:
    """For a benchmark that nothing flags and that the model of the grid has not confirmed."""
    if math.isnan(facts.with_peers.estimate):
        if facts.follows is Follows.SUGGESTED:
            return SUGGESTED
        return NO_PEERS if facts.has_label else NO_LABEL
    if facts.with_peers.low > converges_at:
        return AGREES
    if facts.with_peers.high < converges_at:
        if decide_unrelated(facts, converges_at):
            return UNRELATED
        reply = decide_disagreement(facts, converges_at, guess)
        if decide_low_on_the_full_range(facts.with_peers.high, facts.ability_range, converges_at):
            return reply
        return reply.unless_narrow(facts.ability_range)
    return UNDECIDED


def decide_unrelated(facts: PeerFacts, cut: float) -> bool:
    """A narrow range is no excuse where its peers do agree on the very models that took it."""
    are_near_zero = all(-cut < each.low <= 0 <= each.high < cut for each in (facts.with_peers, facts.with_capability))
    return are_near_zero and facts.among_peers_on_its_models.low > cut


def decide_low_on_the_full_range(correlation: float, ability_range: float, cut: float) -> bool:
    """Where two benchmarks follow ability alike, the odds of their correlation shrink with the square of the range."""
    return correlation * (1 - cut) < cut * (1 - correlation) * ability_range**2


def decide_disagreement(facts: PeerFacts, converges_at: float, guess: Doubt | None) -> Reply:
    is_odd_one_out = facts.among_peers.low > converges_at
    if is_odd_one_out:
        return DISAGREES.doubted(guess)
    if facts.weakness_is_fragile:
        return DISAGREES.doubted(Doubt.FRAGILE)
    if facts.concept_is_weak:
        return DISAGREES.doubted(guess)
    return DISAGREES.as_caution()


def _strongest_flag(benchmark: Benchmark, follows: FollowsRow | None) -> RelabelRow | None:
    """The model of the grid outranks a pairwise flag, unless the user declared that test."""
    flags = [each for each in benchmark.audited.rows(RelabelRow, benchmark=benchmark.name) if each.flagged]
    if follows and follows.verdict is Follows.CONFIRMED:
        flags = [each for each in flags if each.declared]
    return next(iter(strongest_by_benchmark(flags)), None)


def ask(benchmark: Benchmark) -> Reply | None:
    row, panel, audited = benchmark.row, benchmark.panel, benchmark.audited
    if not row.kept:
        return None
    cut, peers = panel.options.converges_at, panel.peers_of(benchmark.column)
    follows = benchmark.row_in(FollowsRow)
    flag = _strongest_flag(benchmark, follows)
    is_weak = any(concept.verdict is Convergence.WEAK for concept in audited.rows(ConceptRow, a=row.concept))
    with_own = follows.own if follows else None
    range_with_peers = mean_range(panel, panel.rho.between([benchmark.column], peers))
    # The means among the peers are costly in a large concept, and matter only where the benchmark disagrees.
    disagrees = benchmark.with_peers.high < cut
    facts = PeerFacts(
        has_label=row.concept is not None,
        with_peers=benchmark.with_peers,
        among_peers=benchmark.agreement(peers, peers) if disagrees else Estimate(),
        follows=follows.verdict if follows else None,
        flag=flag.verdict if flag else None,
        inverted=row.inverted_against is not None,
        concept_is_weak=is_weak,
        weakness_is_fragile=is_weak and row.concept not in audited.alerts(WEAK),
        direction_uncertain=any(panel.benchmarks[member].direction_uncertain for member in [benchmark.column, *peers]),
        ability_range=float(np.fmin(range_with_peers, benchmark.ability_range)),
        with_capability=benchmark.estimate_in(CapabilityRow),
        among_peers_on_its_models=_among_peers_on_its_models(benchmark, peers) if disagrees else Estimate(),
    )
    reply = decide_peers(facts, converges_at=cut)
    runs_against = f"{stated(benchmark.with_peers)} with the other {row.concept} benchmarks"
    if reply.ground is Ground.INVERTED and row.inverted_against is Inversion.CAPABILITY:
        runs_against = f"{stated(facts.with_capability)} with general capability"
        reply = replace(reply, shows=Quantity.WITH_CAPABILITY)
    lead = ""
    if reply is NO_LABEL and follows and or_nan(follows.estimate) > 0:
        lead = f", and goes most with {follows.follows}, at {stated(follows)}, which may be chance"
        reply = replace(reply, shows=Quantity.BEYOND_STRENGTH)
    return reply.filled(
        {
            Quantity.WITH_PEERS: Reading(benchmark.with_peers, cut),
            Quantity.BEYOND_STRENGTH: Reading(benchmark.estimate_in(FollowsRow), 0),
            Quantity.WITH_CAPABILITY: Reading(facts.with_capability, 0),
        },
        with_peers=stated(benchmark.with_peers),
        concept=row.concept,
        follows=row.follows,
        with_follows=stated(benchmark.estimate_in(FollowsRow)),
        lead=lead,
        with_own=number(with_own),
        toward=flag.toward if flag else None,
        runs_against=runs_against,
        cut=cut,
        fewest=panel.options.min_shared,
    )


def _among_peers_on_its_models(benchmark: Benchmark, peers: list[int]) -> Estimate:
    took_it = ~np.isnan(benchmark.scores)
    if took_it.all() or len(peers) < 2:
        return benchmark.agreement(peers, peers)
    panel, everyone = benchmark.panel.of_models(took_it).of_benchmarks(peers), range(len(peers))
    return panel.estimate(panel.rho.mean(everyone, everyone), CORRELATION)
