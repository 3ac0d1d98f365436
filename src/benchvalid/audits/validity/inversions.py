"""Which benchmarks run the wrong way, as if their direction were declared backwards?"""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from benchvalid.audits.validity.ability import mean_range
from benchvalid.audits.validity.benchmarks import BenchmarkRow, Inversion, reversed_in, revise_benchmarks
from benchvalid.audits.validity.capability import CapabilityRow, capability_of
from benchvalid.audits.validity.common import decide_narrow, estimate_of, or_nan
from benchvalid.audits.validity.fragile import Alteration, FragileRow, unless_fragile
from benchvalid.audits.validity.inquiry import Inquiry
from benchvalid.audits.validity.panel import CORRELATION, Panel
from benchvalid.audits.validity.reversing import with_reversing
from benchvalid.core.check import Check
from benchvalid.core.findings import Finding, Outcome
from benchvalid.core.tables import Evidence
from benchvalid.core.text import listing, stated
from benchvalid.stats.resample import Estimate

CLEARLY_NEGATIVE = -0.3
CLEARLY_NEGATIVE_WITHOUT_INTERVAL = -0.6
PEERS_AGREE = 0.3
FEWEST_MODELS_TO_INVERT = 10
"""Among the many pairs of a leaderboard, some with fewer shared models run backwards by chance."""

INVERTED = Outcome(
    "inverted",
    "alert",
    "{names} looks inverted: it runs against {against}.",
    "Check its direction; higher_is_better is now {direction}.",
    counts_against_claim=True,
)
DIRECTION_UNDECIDED = Outcome(
    "direction-untested",
    "warning",
    "Scores run against related benchmarks on {each}. "
    "The models compared are too alike to tell whether the direction is wrong.",
    "Check higher_is_better against the benchmark's own description.",
)


def decide_runs_against(correlation: Estimate) -> bool:
    if not correlation.has_interval:
        return correlation.estimate < CLEARLY_NEGATIVE_WITHOUT_INTERVAL
    return correlation.estimate < CLEARLY_NEGATIVE and correlation.high < 0


def decide_against_capability(correlation: Estimate, *, models: int, is_capability: bool) -> bool:
    """Only a capability benchmark has to rise with capability."""
    return is_capability and models >= FEWEST_MODELS_TO_INVERT and decide_runs_against(correlation)


def decide_against_peers(
    with_peers: Estimate, *, among_peers: float, is_capability: bool, second_of_two: bool
) -> Inversion | None:
    """Peers are the other benchmarks of its concept. Of two that run against each other, only the second is flagged."""
    if not decide_runs_against(with_peers):
        return None
    if among_peers > PEERS_AGREE:
        return Inversion.PEERS
    if second_of_two and not is_capability:
        return Inversion.ONLY_PEER
    return None


@dataclass(frozen=True)
class Reversal:
    """A benchmark that runs against what it should follow."""

    column: int
    against: Inversion
    correlation: Estimate
    range: float

    @property
    def guarded(self) -> bool:
        """Whether its models differ too little in ability for it to be called inverted."""
        return decide_narrow(self.range)


def run(inquiry: Inquiry, evidence: Evidence) -> Iterator[Finding]:
    panel = inquiry.panel
    reversals = dict(_reversals(panel))
    inverted = {name: reversal.against for name, reversal in reversals.items() if not reversal.guarded}
    revise_benchmarks(evidence, lambda row: replace(row, inverted_against=inverted.get(row.benchmark)))
    for name in inverted:
        alert = with_reversing(_alert(panel, reversals[name]), [name], reversed_in(evidence))
        yield unless_fragile(alert, _hangs_on(panel, reversals[name]), evidence)
    if guarded := {name: reversal for name, reversal in reversals.items() if reversal.guarded}:
        each = listing(
            f"{name} (rho {stated(reversal.correlation)}, on {reversal.range:.0%} of the spread in ability)"
            for name, reversal in guarded.items()
        )
        yield DIRECTION_UNDECIDED.about(guarded, each=each)


def _reversals(panel: Panel) -> Iterator[tuple[str, Reversal]]:
    rows = capability_of(panel).rows
    for column, name in enumerate(panel.names):
        found = [_against_capability(panel, column, rows.get(name)), _against_peers(panel, column)]
        # The first that the range guard lets through, or else the first.
        if reversal := min(filter(None, found), key=lambda reversal: reversal.guarded, default=None):
            yield name, reversal


def _against_capability(panel: Panel, column: int, row: CapabilityRow | None) -> Reversal | None:
    if row is None:
        return None
    is_capability = panel.benchmarks[column].domain == "capability"
    correlation = estimate_of(row)
    if not decide_against_capability(correlation, models=row.models or 0, is_capability=is_capability):
        return None
    return Reversal(column, Inversion.CAPABILITY, correlation, or_nan(row.range))


def _against_peers(panel: Panel, column: int) -> Reversal | None:
    label, peers = panel.benchmarks[column], panel.peers_of(column)
    pairs = panel.rho.between([column], peers)
    pairs = pairs[panel.rho.shared[pairs] >= FEWEST_MODELS_TO_INVERT]
    with_peers = panel.estimate(panel.rho.mean_of(pairs), CORRELATION)
    # This mean is costly in a large concept, and matters only for a benchmark that runs against its peers.
    among_peers = panel.rho.mean(peers, peers).values[0] if decide_runs_against(with_peers) else np.nan
    against = decide_against_peers(
        with_peers,
        among_peers=among_peers,
        is_capability=label.domain == "capability",
        second_of_two=len(peers) == 1 and panel.names[peers[0]] < label.benchmark,
    )
    if against is None:
        return None
    return Reversal(column, against, with_peers, mean_range(panel, pairs))


def _alert(panel: Panel, reversal: Reversal) -> Finding:
    column, inversion, correlation = reversal.column, reversal.against, reversal.correlation
    label = panel.benchmarks[column]
    against = f"the other {label.concept} benchmarks, at {stated(correlation)}"
    if inversion is Inversion.CAPABILITY:
        against = f"general capability, at {stated(correlation)}"
    elif inversion is Inversion.ONLY_PEER:
        (peer,) = panel.peers_of(column)
        against = f"{panel.names[peer]}, at {stated(correlation)}, so one of the two may be coded backwards"
    table = CapabilityRow if inversion is Inversion.CAPABILITY else BenchmarkRow
    return INVERTED.about(label.benchmark, table, against=against, direction=str(label.higher_is_better).lower())


def _hangs_on(panel: Panel, reversal: Reversal) -> list[FragileRow]:
    """A benchmark that runs against its peers may be the only one whose direction is right, if theirs are guesses."""
    peers = panel.peers_of(reversal.column)
    # Where the user grouped the peers, the odd one out is a fact about their file.
    are_guesses = all(panel.benchmarks[peer].guessed and panel.benchmarks[peer].direction_uncertain for peer in peers)
    if not (panel.recipe.tests_fragility and reversal.against is Inversion.PEERS and are_guesses):
        return []
    with_peers = panel.rho.mean([reversal.column], peers)
    flipped = panel.estimate(replace(with_peers, values=-with_peers.values), CORRELATION)
    return [
        FragileRow(
            alert=INVERTED.code,
            subject=panel.names[reversal.column],
            benchmark=panel.names[peer],
            alteration=Alteration.FLIPPED_TOGETHER,
            **flipped.fields(),
        )
        for peer in peers
    ]


CHECK = Check(run)
