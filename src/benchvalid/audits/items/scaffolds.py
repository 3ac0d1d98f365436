"""Is it the model or the scaffold? How far one model's score moves, and each one's share of the variance."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from enum import StrEnum
from statistics import mean, median
from typing import Annotated

import numpy as np

from benchvalid.audits.items.suite import Benchmark, Suite
from benchvalid.core import works
from benchvalid.core.agents import Agent
from benchvalid.core.check import Check
from benchvalid.core.findings import Finding, Outcome
from benchvalid.core.layout import Section
from benchvalid.core.record import Record
from benchvalid.core.tables import Evidence, Header, TableRow, grouped
from benchvalid.core.text import Interval, count, listing, number, stated, stated_difference
from benchvalid.core.works import Statement, Statements
from benchvalid.report.charts import Mark, forest
from benchvalid.report.charts.style import short
from benchvalid.report.listings import Shown, in_percent, saved
from benchvalid.stats.arrays import Floats, Ints, codes, mean_of_defined
from benchvalid.stats.crossed import Layout, filled, split_variance
from benchvalid.stats.paired import SIGNIFICANCE, paired_gap
from benchvalid.stats.resample import Estimate

_MANY_SCAFFOLDS = 4
_MOST_LINES = 40
_MOST_NAMED = 3


class VarianceSource(StrEnum):
    MODEL = "model"
    SCAFFOLD = "scaffold"
    REST = "rest"


class ScaffoldRow(TableRow, table="scaffolds"):
    """One source of the differences between agents' scores on one benchmark, from crossed random effects."""

    benchmark: str
    """The benchmark."""
    source: VarianceSource
    """The rest is how well a model and a scaffold suit each other, with the luck of the trials."""
    sd: float
    """Its standard deviation, in points. Scores that are no shares keep their own unit."""
    estimate: float
    """Its share of the variance, from 0 to 1."""
    low: float
    """The low end of the share's 95% interval, by profile likelihood."""
    high: float
    """The high end of the share's 95% interval."""


class PairingRow(TableRow, table="pairings"):
    """One model under one scaffold, on a benchmark where some model ran under two."""

    benchmark: Annotated[str, Header("Benchmark")]
    """The benchmark."""
    model: Annotated[str, Header("Model")]
    """The model alone, without its scaffold."""
    scaffold: Annotated[str, Header("Scaffold")]
    """The scaffold."""
    score: Annotated[float, Header("Score")]
    """In the unit of `sd` in `scaffolds`. A missing task is filled in from its level and the task's difficulty."""
    agents: Annotated[int, Header("Agents averaged")]
    """How many agents have this model and scaffold. They differ in a setting, or were submitted apart."""


_SPAN = (
    "On {names}, {model} scores from {least} under {least_under} to {most} under {most_under}, a span of {span}."
    "{typical}"
)
SPAN = Outcome(
    "scaffold-span",
    "result",
    _SPAN,
    "Name the scaffold with every score, and compare models under the same one.",
    headline="{model} scores from {least} to {most}, depending on its scaffold.{typical_in_short}",
    meaning="One model's score moves with its scaffold, by more than luck explains.",
)
SPAN_UNDECIDED = Outcome(
    "scaffold-span-undecided",
    "result",
    _SPAN + " Luck could explain every span, so whether the scaffold matters is undecided.",
    "Add trials or tasks.",
    headline="Whether the scaffold matters is undecided: it moves a model by up to {span}, which may be luck.",
    meaning="Models' scores differ between their scaffolds by no more than luck could explain.",
)
_SHARES = (
    " The model explains {model} of the variance between agents, the scaffold {scaffold}, and their pairing and luck "
    "{rest}."
)
MODEL_MATTERS_MORE = Outcome(
    "model-matters-more",
    "result",
    "On {names}, the model matters more than the scaffold." + _SHARES,
    headline="Models explain {model} of the variance, and scaffolds {scaffold}.",
)
SCAFFOLD_MATTERS_MORE = Outcome(
    "scaffold-matters-more",
    "result",
    "On {names}, the scaffold matters more than the model." + _SHARES,
    "Do not read this leaderboard as a ranking of models.",
    headline="Scaffolds explain {scaffold} of the variance, and models only {model}.",
)
SHARES_UNDECIDED = Outcome(
    "scaffold-share-undecided",
    "result",
    "On {names}, it is undecided which matters more among models and scaffolds like these." + _SHARES,
    "More models and scaffolds would narrow this, above all several models under the same several scaffolds.",
)
SHARES_NOT_TESTED = Outcome(
    "scaffold-share-not-tested",
    "info",
    "On {names}, the shares of model and scaffold in the variance were not tested: too few pairings overlap.",
    "Run two models or more under the same two scaffolds.",
)
NOT_TESTED = Outcome(
    "scaffold-not-tested",
    "info",
    "The scaffold's effect on {names} was not tested, because no model is known to have run under two scaffolds.",
    "Run one model under a second scaffold to see how far its score moves, and two to split the variance. "
    "In a table, name both in the columns model and scaffold.",
    headline="The scaffold's effect on {names} was not tested: that needs one model under two scaffolds.",
)
LEFT_OUT = Outcome(
    "scaffold-left-out",
    "info",
    "On {names}, the comparison of models and scaffolds leaves out {agents} without one known model and scaffold: "
    "{which}.",
)


def decide_span(p: float, pairs: int) -> Outcome:
    """`p` is the smallest of the models' spans, and `pairs` counts the pairs of scaffolds they were picked from."""
    return SPAN if p * pairs < SIGNIFICANCE else SPAN_UNDECIDED


def decide_shares(balance: Estimate) -> Outcome:
    """`balance` is the scaffold's share of what model and scaffold explain together."""
    if balance.high < 0.5:
        return MODEL_MATTERS_MORE
    if balance.low > 0.5:
        return SCAFFOLD_MATTERS_MORE
    return SHARES_UNDECIDED


@dataclass(frozen=True, eq=False)
class Pairings:
    """The models of one benchmark under their scaffolds. Agents that have the same of both are averaged."""

    rows: Sequence[PairingRow]
    observed: Floats
    """Pairings by tasks, NaN where missing. No task is missing for all."""
    scores: Floats
    """The same, with the missing ones filled in."""
    families: Ints
    """Of each task."""

    @property
    def layout(self) -> Layout:
        return Layout(codes([row.model for row in self.rows]), codes([row.scaffold for row in self.rows]))


def to_points(benchmark: Benchmark) -> float:
    return 100 if benchmark.scale.is_share else 1


def pairings_of(suite: Suite, benchmark: Benchmark) -> Pairings | None:
    """None unless some model ran under two scaffolds."""
    agents = _agents(suite, benchmark)
    taking_part = [name for name, agent in agents.items() if _is_known(agent)]
    by_parts = grouped(taking_part, lambda name: (str(agents[name].model), str(agents[name].scaffold)))
    if len(by_parts) == len({model for model, _ in by_parts}):
        return None
    pairs = sorted(by_parts)
    means = benchmark.means.astype(float) * to_points(benchmark)
    observed = np.array([mean_of_defined(means[[benchmark.rows[name] for name in by_parts[pair]]]) for pair in pairs])
    was_run = ~np.isnan(observed).all(0)
    scores = filled(observed[:, was_run])
    rows = [
        PairingRow(
            benchmark=benchmark.name, model=model, scaffold=scaffold, score=score, agents=len(by_parts[model, scaffold])
        )
        for (model, scaffold), score in zip(pairs, scores.mean(1).tolist(), strict=True)
    ]
    return Pairings(rows, observed[:, was_run], scores, codes(benchmark.matrix.families[was_run]))


def _agents(suite: Suite, benchmark: Benchmark) -> dict[str, Agent]:
    known = suite.grid.scores.agents if suite.grid else {}
    return {name: known[name] for name in benchmark.matrix.models if name in known}


def _is_known(agent: Agent) -> bool:
    return agent.model is not None and agent.scaffold is not None


def run(suite: Suite, evidence: Evidence) -> Iterator[Finding]:
    pairing_rows: list[PairingRow] = []
    share_rows: list[ScaffoldRow] = []
    not_tested = []
    for benchmark in suite.scored:
        pairings = pairings_of(suite, benchmark)
        if pairings is None:
            not_tested += [benchmark.name] if benchmark.is_of_agents else []
            continue
        pairing_rows += pairings.rows
        yield _span_finding(benchmark, pairings)
        shares, finding = _shares(benchmark, pairings)
        share_rows += shares
        yield finding
        if names := [name for name, agent in _agents(suite, benchmark).items() if not _is_known(agent)]:
            agents, which = count(len(names), "agent"), listing(names, _MOST_NAMED)
            yield LEFT_OUT.about(benchmark.name, PairingRow, agents=agents, which=which)
    if pairing_rows:
        evidence.put(PairingRow, pairing_rows)
    if share_rows:
        evidence.put(ScaffoldRow, share_rows)
    if not_tested:
        yield NOT_TESTED.about(not_tested)


def _shares(benchmark: Benchmark, pairings: Pairings) -> tuple[list[ScaffoldRow], Finding]:
    layout, totals = pairings.layout, pairings.scores.mean(1)
    if not layout.freedom or np.allclose(totals, totals[0]):
        return [], SHARES_NOT_TESTED.about(benchmark.name, PairingRow)
    one_task = float(np.ptp(pairings.scores)) / len(pairings.families)
    split = split_variance(layout, totals, one_task)
    rows = [
        ScaffoldRow(benchmark=benchmark.name, source=source, sd=math.sqrt(variance), **share.fields())
        for source, variance, share in zip(VarianceSource, split.variances, split.shares, strict=True)
    ]
    model, scaffold, rest = (stated(row, 0, scale=100, unit="%") for row in rows)
    outcome = decide_shares(split.balance)
    larger = max(rows[:2], key=lambda row: row.estimate)
    return rows, outcome.about(benchmark.name, larger, model=model, scaffold=scaffold, rest=rest)


def _by_model(rows: Sequence[PairingRow]) -> list[list[PairingRow]]:
    """The pairings of each model that has several, lowest score first."""
    groups = grouped(sorted(rows, key=lambda row: row.score), lambda row: (row.benchmark, row.model))
    return [own for own in groups.values() if len(own) > 1]


def _span(own: Sequence[PairingRow]) -> float:
    return own[-1].score - own[0].score


def _span_finding(benchmark: Benchmark, pairings: Pairings) -> Finding:
    def in_words(span: float) -> str:
        return stated_difference(Interval(span / to_points(benchmark)), benchmark.scale)

    models = _by_model(pairings.rows)
    observed = dict(zip(pairings.rows, pairings.observed, strict=True))
    tests = [paired_gap(observed[own[-1]], observed[own[0]], pairings.families).p for own in models]
    pairs = sum(math.comb(len(own), 2) for own in models)
    outcome = decide_span(min((p for p in tests if not math.isnan(p)), default=1), pairs)

    typical = typical_in_short = ""
    if len(models) > 1:
        usual = in_words(median(map(_span, models)))
        typical_in_short = f" The typical model moves by {usual}."
        typical = f" The median span is {usual} among the {len(models):,} models with two scaffolds or more"
        # A span grows with the number of scaffolds tried.
        much_tried = [own for own in models if len(own) >= _MANY_SCAFFOLDS]
        if 1 < len(much_tried) < len(models):
            wider = in_words(median(map(_span, much_tried)))
            typical += f", and {wider} among the {len(much_tried):,} with {_MANY_SCAFFOLDS} or more"
        typical += "."
    widest = max(models, key=_span)
    return outcome.about(
        benchmark.name,
        widest[0],
        model=widest[0].model,
        least=number(widest[0].score, 1),
        least_under=widest[0].scaffold,
        most=number(widest[-1].score, 1),
        most_under=widest[-1].scaffold,
        span=in_words(_span(widest)),
        typical=typical,
        typical_in_short=typical_in_short,
    )


def section(record: Record) -> Section:
    models = _by_model(record.rows_of(PairingRow))
    drawn = sorted(models, key=_span, reverse=True)[:_MOST_LINES]
    drawn.sort(key=lambda own: (own[0].benchmark, -own[-1].score))
    reading = (
        "Each line is one model, and runs from its lowest score to its highest. "
        "Each small dot is a scaffold, and the large one is their mean."
    )
    if len(drawn) < len(models):
        reading += f" These are the {len(drawn)} widest of {len(models):,}."
    return Section(
        "Is it the model or the scaffold?",
        reading,
        "Luck widens each span, and a setting such as a longer timeout counts as part of the scaffold. "
        "The shares hold for models and scaffolds like these: among closer models, the scaffold's is larger.",
        {"scaffolds": forest([_mark(own) for own in drawn], "Score", rules=(), digits=1, strong_dots=True)},
        shown=saved(record, ScaffoldRow, "What the differences between agents come from", _columns, digits=1),
        folded=[saved(record, PairingRow, "Every model under each of its scaffolds", digits=1)],
        evidence=[ScaffoldRow.table, PairingRow.table],
    )


def _mark(own: Sequence[PairingRow]) -> Mark:
    scores = [row.score for row in own]
    ends = " to ".join(f"{number(row.score, 1)} ({short(row.scaffold, 18)})" for row in (own[0], own[-1]))
    line = Interval(mean(scores), scores[0], scores[-1])
    return Mark(own[0].model, line, group=own[0].benchmark, dots=scores, numbers=ends)


def _columns(row: ScaffoldRow) -> dict[str, Shown]:
    return {
        "Benchmark": row.benchmark,
        "Source": row.source,
        "Standard deviation, points": row.sd,
        "Share of the variance": in_percent(Interval.of(row)),
    }


def methods(record: Record) -> Statements:
    if record.ran(ScaffoldRow):
        yield Statement(
            "The variance of agents' scores was split between model and scaffold as crossed random effects, "
            "by restricted maximum likelihood with profile-likelihood intervals",
            works.PATTERSON_THOMPSON,
        )


CHECK = Check(run, [ScaffoldRow, PairingRow], section, methods, figures=["scaffolds"])
