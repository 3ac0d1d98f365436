"""Which agent leads, with what score, and is it clear of the others?"""

from collections.abc import Iterator, Sequence

from benchvalid.audits.items.suite import Suite, also_about
from benchvalid.audits.ranks import RankRow, Standing
from benchvalid.core.check import Check
from benchvalid.core.findings import Finding, Outcome
from benchvalid.core.tables import Evidence, grouped

LEADER = Outcome(
    "leader",
    "result",
    "On {names}, {standing}.",
    headline="{standing}.",
    meaning="The best agent's score, and how many others are not shown to be behind it.",
)


def run(suite: Suite, evidence: Evidence) -> Iterator[Finding]:
    ranks_on = grouped(evidence.rows_of(RankRow), lambda row: row.benchmark)
    for benchmark in suite.scored:
        if benchmark.is_of_agents:
            leader, *others = ranks_on[benchmark.name]
            standing = _standing(leader.model, leader.score_in_words, others)
            finding = LEADER.about(benchmark.name, leader, standing=standing)
            yield also_about([leader.model], finding)


def _standing(leader: str, score: str, others: Sequence[RankRow]) -> str:
    if not others:
        return f"{leader} scores {score}"
    close = [row.model for row in others if row.standing is Standing.WITHIN_NOISE]
    if close:
        rivals = f"{close[0]} is" if len(close) == 1 else f"{len(close):,} other agents are"
        return f"{leader} comes first with {score}, but {rivals} not shown to be behind it"
    if all(row.standing is Standing.BEHIND for row in others):
        return f"{leader} leads with {score}, clear of every other agent"
    return f"{leader} comes first with {score}, but too few tasks are shared to test its lead"


CHECK = Check(run)
