"""Does an agent that does nothing pass a task, or does the reference solution fail one?

These two are controls. They are taken out of the benchmark's matrix, so that no other check sees them.

For agents, 1 is a pass whatever the benchmark is called, unless its name is a measure's or is in the catalogue. A
stated direction always counts.
"""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from enum import StrEnum

import numpy as np
import polars as pl

from benchvalid.audits.items.flags import Cause, ItemFlag, ItemRow, Reason, SummaryRow, at_item
from benchvalid.audits.items.suite import Benchmark, Suite, also_about
from benchvalid.audits.items.tally import Tally
from benchvalid.core.agents import Agent
from benchvalid.core.check import Check
from benchvalid.core.findings import Finding, Outcome
from benchvalid.core.options.commands import ItemsOptions
from benchvalid.core.record import Record
from benchvalid.core.scores import Scores
from benchvalid.core.tables import Evidence
from benchvalid.core.text import count, listing, name_key, resolve
from benchvalid.core.works import Statement, Statements
from benchvalid.errors import InputError
from benchvalid.stats.arrays import Floats, codes, ratio


class Role(StrEnum):
    """Each is also the name of its option."""

    IDLE = "idle"
    ORACLE = "oracle"


LOWEST_SCORE_OF_A_REFERENCE = 0.75
LOWEST_SCORE_TO_RULE_OUT_A_QUIZ = 0.9
_USUAL_NAMES = {
    **dict.fromkeys(("nop", "noop", "donothing", "idle", "emptypatch"), Role.IDLE),
    **dict.fromkeys(("oracle", "referencesolution", "gold", "goldpatch"), Role.ORACLE),
}
_NO_PART_OF_A_NAME = re.compile(r"[\W_]+|(agent|baseline)$")

IDLE_PASSES = Outcome(
    "idle-passes",
    "alert",
    "{names} has {amount} that an idle agent passes: {items}.",
    "Make the tests of each fail before any work is done, or drop the task.",
    headline="An idle agent passes {amount}: {items}.",
)
ORACLE_FAILS = Outcome(
    "oracle-fails",
    "alert",
    "{names} has {amount} that the reference solution fails: {items}.",
    "Repair the solution, the tests or the environment of each, or drop the task.",
    headline="The reference solution fails {amount}: {items}.",
)
SET_APART = Outcome(
    "controls",
    "info",
    "On {names}, {agents} stood for {role}, and took no part in the ranks or any other check.",
    meaning="These agents stood for an idle agent or the reference solution, and took no part in any other check.",
)
NO_VERDICT = Outcome(
    "control-incomplete",
    "warning",
    "On {names}, {role} has no finished trial of {amount}: {items}.",
    "Run it again on those. A task that errors again is broken.",
    headline="There is no finished trial of {role} on {amount}: {items}.",
    meaning="An idle agent or the reference solution has no finished trial of some tasks.",
)
ORACLE_COMPETES = Outcome(
    "oracle-competes",
    "warning",
    "On {benchmarks}, {candidates} competed like any other. If that is the reference solution, name it with --oracle.",
    "Leave it as it is if it is an upper bound, or a model that was given hints.",
    meaning="A candidate has a usual name of the reference solution, but was ranked like any other.",
)
_IN_WORDS = {Role.IDLE: "the idle agent", Role.ORACLE: "the reference solution"}


def decide_is_the_reference(score: float, *, runs_a_model: bool) -> bool:
    """Of a candidate with one of its usual names. "Oracle" may also be a model that is given hints."""
    return not runs_a_model or score >= LOWEST_SCORE_OF_A_REFERENCE


def decide_rules_out_a_quiz(score: float, full_marks: float) -> bool:
    """Of a candidate named as the reference solution, which passes nearly all. A quiz's upper bound need not."""
    return score >= LOWEST_SCORE_TO_RULE_OUT_A_QUIZ * full_marks


def decide_idle_passes(mean: float, full_marks: float, *, right_or_wrong: bool) -> bool:
    """One pass is enough. Partial credit for doing nothing may be meant."""
    return mean > 0 if right_or_wrong else mean >= full_marks


def decide_oracle_fails(mean: float, usual: float, full_marks: float, *, right_or_wrong: bool) -> bool:
    """Where even the reference solution usually gets partial credit, only no credit at all is a failure."""
    if right_or_wrong or usual >= full_marks:
        return mean < full_marks
    return mean <= 0


def given_roles(candidates: Sequence[str], agents: Mapping[str, Agent], options: ItemsOptions) -> dict[str, Role]:
    """By candidate. The user may name a candidate, or the scaffold or model of several."""
    names_of = {candidate: _names(candidate, agents) for candidate in candidates}
    known = list(dict.fromkeys([*candidates, *(name for names in names_of.values() for name in names)]))
    roles: dict[str, Role] = {}
    for role, given in ((Role.IDLE, options.idle), (Role.ORACLE, options.oracle)):
        for written in given:
            name = resolve(written, known, option=f"--{role}", what="agent")
            for candidate in [name] if name in names_of else [each for each in candidates if name in names_of[each]]:
                if roles.setdefault(candidate, role) is not role:
                    raise InputError(f"--idle and --oracle both name '{candidate}'. Give it to one of them.")
    return roles


def with_controls_apart(benchmark: Benchmark, given: Mapping[str, Role], agents: Mapping[str, Agent]) -> Benchmark:
    """Marks a benchmark of agents as such, and leaves only the competitors in it. A quiz passes unchanged."""
    matrix = benchmark.matrix
    if benchmark.has_keys and given.keys().isdisjoint(matrix.models):
        return benchmark
    roles = {name: given.get(name) or _usual_role(*_names(name, agents)) for name in matrix.models}
    oracle_scores = benchmark.scores[[role is Role.ORACLE for role in roles.values()]]
    has_reference = any(decide_rules_out_a_quiz(score, _full_marks(benchmark)) for score in oracle_scores)
    if roles.keys().isdisjoint({*agents, *given}) and not (has_reference or Role.IDLE in roles.values()):
        return benchmark
    for name in roles.keys() - given.keys():
        score, runs_a_model = benchmark.scores[benchmark.rows[name]], _runs_a_model(agents.get(name))
        if roles[name] is Role.ORACLE and not decide_is_the_reference(score, runs_a_model=runs_a_model):
            roles[name] = None
    return _of_competitors(benchmark, roles)


def _of_competitors(benchmark: Benchmark, roles: Mapping[str, Role | None]) -> Benchmark:
    matrix = benchmark.matrix

    def tally_of(role: Role) -> Tally:
        return Tally.of(matrix.of_models([name for name in roles if roles[name] is role]), benchmark.trials)

    competitors = [name for name, role in roles.items() if role is None]
    return replace(
        benchmark,
        is_of_agents=True,
        matrix=matrix.of_models(competitors),
        family=codes(benchmark.family[[role is None for role in roles.values()]]),
        replies=benchmark.replies.filter(pl.col("model").is_in(competitors)),
        trials=benchmark.trials.filter(pl.col("model").is_in(competitors)),
        idle=tally_of(Role.IDLE) if Role.IDLE in roles.values() else None,
        oracle=tally_of(Role.ORACLE) if Role.ORACLE in roles.values() else None,
    )


def _names(candidate: str, agents: Mapping[str, Agent]) -> list[str]:
    agent = agents.get(candidate, Agent(None, None))
    return [name for name in (candidate, agent.scaffold, agent.model) if name]


def _runs_a_model(agent: Agent | None) -> bool:
    return bool(agent and agent.model and not _usual_role(agent.model))


def _usual_role(*names: str) -> Role | None:
    bare = (_NO_PART_OF_A_NAME.sub("", name_key(name)) for name in names)
    return next((_USUAL_NAMES[name] for name in bare if name in _USUAL_NAMES), None)


def run(suite: Suite, _: Evidence) -> Iterator[Finding]:
    for benchmark in suite.of_agents:
        if not benchmark.scale.higher_is_better:
            continue
        # Without a best possible score, nothing says what a pass is.
        if benchmark.idle and np.isfinite(_full_marks(benchmark)):
            _flag_idle_passes(benchmark, benchmark.idle)
            yield from _notes(benchmark, Role.IDLE, benchmark.idle)
        if benchmark.oracle:
            _flag_oracle_failures(benchmark, benchmark.oracle)
            yield from _notes(benchmark, Role.ORACLE, benchmark.oracle)
    if suite.grid:
        yield from _competing_oracles(suite.scored, suite.grid.scores)


def _competing_oracles(benchmarks: Sequence[Benchmark], scores: Scores) -> Iterator[Finding]:
    oracles = [name for name in scores.models if _usual_role(*_names(name, scores.agents)) is Role.ORACLE]
    # Beside the true reference solution, a namesake is in no doubt.
    found = [(each.name, name) for each in benchmarks for name in oracles if name in each.rows and not each.oracle]
    if found:
        names, candidates = (list(dict.fromkeys(part)) for part in zip(*found, strict=True))
        yield ORACLE_COMPETES.about(names, benchmarks=listing(names, 3), candidates=listing(candidates, 3))


def _full_marks(benchmark: Benchmark) -> float:
    if benchmark.matrix.binary:
        return 1
    return np.inf if benchmark.scale.high is None else benchmark.scale.high


def _flag_idle_passes(benchmark: Benchmark, idle: Tally) -> None:
    benchmark.sought[ItemFlag.IDLE_PASSES] = IDLE_PASSES
    means = np.nan_to_num(ratio(idle.totals, idle.finished))
    for position, row in enumerate(means.argmax(0).tolist()):
        if decide_idle_passes(means[row, position], _full_marks(benchmark), right_or_wrong=benchmark.matrix.binary):
            how_often = _how_often(idle.totals[row, position], idle.finished[row, position], benchmark)
            words = f"the idle agent {idle.agents[row]} passes it{how_often}"
            benchmark.flag(position, ItemFlag.IDLE_PASSES, Reason(Cause.IDLE_AGENT_PASSES, words))


def _flag_oracle_failures(benchmark: Benchmark, oracle: Tally) -> None:
    benchmark.sought[ItemFlag.ORACLE_FAILS] = ORACLE_FAILS
    passes, trials = oracle.totals.sum(0), oracle.finished.sum(0)
    means: Floats = ratio(passes, trials)
    finished = np.flatnonzero(trials).tolist()
    usual = float(np.median(means[finished])) if finished else 0
    for position in finished:
        if decide_oracle_fails(means[position], usual, _full_marks(benchmark), right_or_wrong=benchmark.matrix.binary):
            how_often = _how_often(trials[position] - passes[position], trials[position], benchmark)
            words = f"the reference solution fails it{how_often}"
            benchmark.flag(position, ItemFlag.ORACLE_FAILS, Reason(Cause.REFERENCE_FAILS, words))


def _how_often(times: float, trials: float, benchmark: Benchmark) -> str:
    return f" in {times:.0f} of {trials:.0f} trials" if trials > 1 and benchmark.matrix.binary else ""


def _notes(benchmark: Benchmark, role: Role, control: Tally) -> Iterator[Finding]:
    set_apart = SET_APART.about(benchmark.name, agents=listing(control.agents, 3), role=_IN_WORDS[role])
    yield also_about(control.agents, set_apart)
    tasks = benchmark.matrix.items
    if unfinished := [tasks[position] for position in np.flatnonzero(control.finished.sum(0) == 0)]:
        amount = f"{count(len(unfinished), 'task')} of {len(tasks):,}"
        finding = NO_VERDICT.about(
            benchmark.name, ItemRow, role=_IN_WORDS[role], amount=amount, items=listing(unfinished, 4)
        )
        yield at_item(finding, unfinished[0])


def methods(record: Record) -> Statements:
    summaries = record.rows_of(SummaryRow)
    if any(row.idle_passes is not None for row in summaries):
        yield Statement("A task was flagged if an agent that does nothing passed it")
    if any(row.oracle_fails is not None for row in summaries):
        yield Statement("A task was flagged if its reference solution failed it")


CHECK = Check(run, methods=methods)
