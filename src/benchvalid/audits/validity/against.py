"""Where do the user's benchmarks stand in a public grid? Reads the audit's tables, and puts those benchmarks first."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Annotated

import numpy as np
import polars as pl

from benchvalid.audits.validity.benchmarks import BenchmarkRow, Ground, Question, reversed_in
from benchvalid.audits.validity.capability import CapabilityRow
from benchvalid.audits.validity.cards.reply import CardRow, CardStatus, Quantity
from benchvalid.audits.validity.follows import Follows, FollowsRow
from benchvalid.audits.validity.joining import SuggestionRow, joining, joining_sections
from benchvalid.audits.validity.overview import ModelRow
from benchvalid.audits.validity.pairs import PairRow
from benchvalid.audits.validity.points import point
from benchvalid.audits.validity.redundancy import RedundancyRow
from benchvalid.audits.validity.relabel import Relabel, RelabelRow, strongest_by_benchmark
from benchvalid.audits.validity.reversing import marking_reversed, with_reversing
from benchvalid.core.check import Check
from benchvalid.core.findings import Finding, Outcome, Prominence
from benchvalid.core.joined import Joined, MatchRow
from benchvalid.core.layout import Point, Section
from benchvalid.core.options.validity import ValidityOptions
from benchvalid.core.record import Record
from benchvalid.core.scores import Grid
from benchvalid.core.tables import Evidence, Header, TableRow
from benchvalid.core.text import count, listing, name_key, stated
from benchvalid.core.vocabulary import Decision, Tone
from benchvalid.report.listings import declared_columns, listed
from benchvalid.stats.arrays import Bools

_NEIGHBOURS = 5
_NEIGHBOURS_NAMED = 3
_MOST_CONCEPTS = 20
_MOST_ANSWERED = 3
_Cards = Mapping[tuple[str, Question], CardRow]


class LabelCheck(Decision):
    HOLDS = "holds", Tone.GOOD
    MISLABELLED = "mislabelled", Tone.BAD
    LEANS = "leans", Tone.BAD
    UNDECIDED = "undecided"
    UNTESTABLE = "untestable"
    UNLABELLED = "unlabelled"


class OwnBenchmarkRow(TableRow, table="own_benchmarks"):
    """One of your benchmarks, in an audit against a public grid."""

    benchmark: str
    """The benchmark."""
    concept: str | None
    """Its label."""
    models: int
    """How many of the models with a score on it were joined to the public grid."""
    families: int
    """How many model families those models belong to."""
    label: LabelCheck
    """`holds` if `follows` confirms it, or if it agrees with its peers and keeps its label throughout `relabel`."""
    toward: str | None
    """The concept that it follows, if it is `mislabelled` or `leans`."""


class NeighbourRow(TableRow, table="neighbours"):
    """A public benchmark that ranks the models much as one of yours does."""

    benchmark: Annotated[str, Header("Your benchmark")]
    """Your benchmark."""
    order: int
    """The neighbour's place, from 1, by the low end of the interval, so that a few shared models cannot win by luck."""
    neighbour: Annotated[str, Header("Neighbour")]
    """The public benchmark."""
    concept: Annotated[str | None, Header("Its label")]
    """The neighbour's label."""
    models: Annotated[int, Header("Shared models")]
    """How many models have a score on both."""
    estimate: Annotated[float, Header("Correlation")]
    """Their rank correlation, from -1 to 1."""
    low: float | None
    """The low end of its 95% interval."""
    high: float | None
    """The high end of its 95% interval."""


def _own(code: str, sentence: str, remedy: str = "") -> Outcome:
    return Outcome(code, "result", sentence, remedy, prominence=Prominence.LEADS)


def _of_a_card(code: str, meaning: str, remedy: str = "") -> Outcome:
    return replace(_own(code, "{verdict} {detail}", remedy), headline="{verdict}", meaning=meaning)


LEFT_OUT = _own("own-left-out", "{names} was left out of the audit: {reason}.")
NEIGHBOURS = _own("own-neighbours", "The nearest neighbours of {names} by rank correlation are {each}.")
NO_NEIGHBOUR = _own(
    "own-neighbours",
    "{names} has no neighbour: a correlation takes {fewest} shared models, and no public benchmark has that many "
    "among its {models}.",
)
CAPABILITY = _of_a_card("own-capability", "Whether one of your benchmarks is more than overall strength.")
UNIQUE_SHARE = _of_a_card("own-unique-share", "Whether one of your benchmarks adds to the others.")
LABEL = _of_a_card("own-label", "Whether the label of one of your benchmarks holds.", "{remedy}")
_ON_THE_LABEL = {
    LabelCheck.UNLABELLED: "What {benchmark} claims to measure was not tested.",
    LabelCheck.HOLDS: "The label of {benchmark} holds: it follows {concept} more than the other concepts tested.",
    LabelCheck.MISLABELLED: "The label of {benchmark} does not hold: it follows {toward} more than {concept}.",
    LabelCheck.LEANS: "The label of {benchmark} is in doubt: it leans from {concept} toward {toward}.",
    LabelCheck.UNDECIDED: "Whether {benchmark} measures {concept} more than other concepts is undecided.",
    LabelCheck.UNTESTABLE: "Whether {benchmark} measures {concept} more than other concepts was not tested.",
}
_ON_CAPABILITY = {
    CardStatus.GOOD: "{name} measures more than overall strength.",
    CardStatus.CAUTION: "{name} largely follows overall strength.",
    CardStatus.PROBLEM: "{name} tells you little beyond overall strength.",
    CardStatus.UNKNOWN: "Whether {name} measures more than overall strength is {words}.",
}
_ON_THE_SHARE = {
    CardStatus.GOOD: "{name} adds to the other benchmarks.",
    CardStatus.CAUTION: "{name} may add little to the other benchmarks.",
    CardStatus.PROBLEM: "{name} adds little to the other benchmarks.",
    CardStatus.UNKNOWN: "Whether {name} adds to the other benchmarks is {words}.",
}
_TABLE_OF: dict[Quantity | None, type[TableRow]] = {
    Quantity.WITH_PEERS: BenchmarkRow,
    Quantity.BEYOND_STRENGTH: FollowsRow,
    Quantity.WITH_CAPABILITY: CapabilityRow,
}
_TOPICS = {
    LEFT_OUT: "Left out",
    LABEL: "Label",
    CAPABILITY: "Overall strength",
    UNIQUE_SHARE: "What it adds",
    NEIGHBOURS: "Neighbours",
}


def decide_label(peers: Ground, verdicts: Collection[Relabel | None], *, labelled: bool) -> LabelCheck:
    """`peers` is what its card rests on, and `verdicts` has the pairwise test's answer for each other concept."""
    if not labelled:
        return LabelCheck.UNLABELLED
    if peers is Ground.MISLABELLED:
        return LabelCheck.MISLABELLED
    if peers is Ground.LEANS:
        return LabelCheck.LEANS
    reached = set(verdicts) - {None}
    if peers is Ground.FOLLOWS_LABEL or (peers is Ground.AGREES and reached == {Relabel.KEEPS}):
        return LabelCheck.HOLDS
    return LabelCheck.UNDECIDED if reached else LabelCheck.UNTESTABLE


def with_own_first(audit: Evidence, both: Joined, options: ValidityOptions) -> Evidence:
    grid, own = both.grid, both.own
    audited = {row.model for row in audit.rows_of(ModelRow) if row.weight is not None}
    matched = {row.model for row in both.matches if row.matched is not None} & audited
    joined = np.array([model in matched for model in grid.scores.models])
    cards = {(row.benchmark, row.question): row for row in audit.rows_of(CardRow)}

    evidence = Evidence(dict(audit.tables))
    evidence.put(OwnBenchmarkRow, _standings(audit, both, joined, cards))
    evidence.put(NeighbourRow, [row for name in own for row in _neighbours(audit, grid, own, name)])
    evidence.findings += _answers(evidence, cards, options)
    evidence.findings += joining(both, joined, evidence, options)
    evidence.findings += _with_public_as_notes(audit.findings, both, options)
    evidence.findings += [_as_background(finding, both.title) for finding in both.public_findings]
    return evidence


def _standings(audit: Evidence, both: Joined, joined: Bools, cards: _Cards) -> Iterator[OwnBenchmarkRow]:
    relabel_rows = audit.rows_of(RelabelRow)
    flagged = strongest_by_benchmark(row for row in relabel_rows if row.flagged)
    toward = {row.benchmark: row.toward for row in flagged}
    toward |= {row.benchmark: row.follows for row in audit.rows_of(FollowsRow) if row.verdict is Follows.MISLABELLED}
    for label, scores in zip(both.grid.benchmarks, both.grid.scores.values.T, strict=True):
        name = label.benchmark
        if name not in both.own:
            continue
        shared = np.flatnonzero(joined & ~np.isnan(scores))
        verdicts = [row.verdict for row in relabel_rows if row.benchmark == name]
        check = decide_label(cards[name, Question.PEERS].ground, verdicts, labelled=label.concept is not None)
        yield OwnBenchmarkRow(
            benchmark=name,
            concept=label.concept,
            models=len(shared),
            families=len({both.grid.models[row].family for row in shared}),
            label=check,
            toward=toward.get(name) if check in (LabelCheck.MISLABELLED, LabelCheck.LEANS) else None,
        )


def _neighbours(audit: Evidence, grid: Grid, own: Sequence[str], name: str) -> list[NeighbourRow]:
    concepts = {label.benchmark: label.concept for label in grid.benchmarks}
    has_it = pl.any_horizontal(pl.col(PairRow.column(lambda row: row.a), PairRow.column(lambda row: row.b)) == name)
    rows = []
    for pair in PairRow.from_frame(audit.tables[PairRow.table].filter(has_it)):
        other = pair.b if pair.a == name else pair.a
        if other in own or pair.estimate is None:
            continue
        rows.append(
            NeighbourRow(
                benchmark=name,
                order=0,
                neighbour=other,
                concept=concepts[other],
                models=pair.models,
                estimate=pair.estimate,
                low=pair.low,
                high=pair.high,
            )
        )
    rows.sort(key=lambda row: (np.inf if row.low is None else -row.low, -row.estimate, row.neighbour))
    return [replace(row, order=order) for order, row in enumerate(rows[:_NEIGHBOURS], 1)]


def _answers(evidence: Evidence, cards: _Cards, options: ValidityOptions) -> Iterator[Finding]:
    benchmarks = {row.benchmark: row for row in evidence.rows_of(BenchmarkRow)}
    own = {row.benchmark: row for row in evidence.rows_of(OwnBenchmarkRow)}
    concepts = sorted({row.concept for name, row in benchmarks.items() if row.concept and row.kept and name not in own})
    # The terminal has room for the answers about one benchmark, which should be the one that the advice names.
    for name, standing in sorted(own.items(), key=lambda entry: benchmarks[entry[0]].urgency(is_own=True)):
        if not benchmarks[name].kept:
            yield LEFT_OUT.about(name, BenchmarkRow, reason=(benchmarks[name].reason or "").rstrip("."))
            continue
        yield _on_the_label(standing, cards[name, Question.PEERS], concepts)
        yield _from_card(cards[name, Question.CAPABILITY], CAPABILITY, _ON_CAPABILITY, CapabilityRow)
        yield _from_card(cards[name, Question.REDUNDANT], UNIQUE_SHARE, _ON_THE_SHARE, RedundancyRow)
        yield _on_neighbours(standing, evidence, options.min_shared)


def _from_card(card: CardRow, outcome: Outcome, verdicts: Mapping[CardStatus, str], table: type[TableRow]) -> Finding:
    verdict = verdicts[card.status].format(name=card.benchmark, words=card.as_cell().text)
    return outcome.about(card.benchmark, table, verdict=verdict, detail=card.detail)


def _on_neighbours(own: OwnBenchmarkRow, evidence: Evidence, min_shared: int) -> Finding:
    rows = [row for row in evidence.rows_of(NeighbourRow) if row.benchmark == own.benchmark][:_NEIGHBOURS_NAMED]
    if not rows:
        models = count(own.models, "joined model")
        return NO_NEIGHBOUR.about(own.benchmark, NeighbourRow, fewest=min_shared, models=models)
    each = "; ".join(f"{row.neighbour} {stated(row)} on {count(row.models, 'model')}" for row in rows)
    finding = NEIGHBOURS.about(own.benchmark, rows[0], each=each)
    return with_reversing(finding, [own.benchmark, *(row.neighbour for row in rows)], reversed_in(evidence))


def _on_the_label(own: OwnBenchmarkRow, peers: CardRow, public_concepts: Sequence[str]) -> Finding:
    verdict = _ON_THE_LABEL[own.label].format(benchmark=own.benchmark, concept=own.concept, toward=own.toward)
    if peers.ground is Ground.DISAGREES and peers.status is CardStatus.PROBLEM:
        verdict = f"The scores of {own.benchmark} do not bear out its label."
    remedy = ""
    if public_concepts and own.concept not in public_concepts:
        remedy = (
            "Give --benchmarks a table with the columns benchmark and concept. "
            f"The public grid's concepts are {listing(public_concepts, _MOST_CONCEPTS)}."
        )
    table = _TABLE_OF.get(peers.quantity, CardRow)
    return LABEL.about(own.benchmark, table, verdict=verdict, detail=peers.detail, remedy=remedy)


def own_points(record: Record) -> Iterator[Point]:
    """For the first screen: all four answers about one benchmark, or the verdicts of a few. The cards have the rest."""
    own = [row.benchmark for row in record.rows_of(OwnBenchmarkRow)]
    if len(own) == 1:
        for outcome, topic in _TOPICS.items():
            yield from (point(topic, [finding]) for finding in record.findings if outcome.gave(finding))
    elif len(own) <= _MOST_ANSWERED:
        for name in own:
            answers = [finding for finding in record.findings if finding.leads and finding.subject == name]
            in_short = [finding.headline or finding.message for finding in answers if not NEIGHBOURS.gave(finding)]
            yield point(name, in_short)


def _with_public_as_notes(findings: Sequence[Finding], both: Joined, options: ValidityOptions) -> Iterator[Finding]:
    """A finding keeps its severity if it concerns the user's benchmarks, their files, or something they asked for."""
    declared = [part for pair in (*options.relabel, *options.opposed) for part in (pair, pair.rpartition(":")[0])]
    wanted = set(map(name_key, (*both.own, *declared, *options.negative_control)))
    for finding in findings:
        is_named = not wanted.isdisjoint(map(name_key, finding.subjects))
        if is_named or finding.prominence is Prominence.ASKED or finding in both.grid.scores.findings:
            yield finding
        else:
            yield _as_background(finding, both.title)


def _as_background(finding: Finding, title: str) -> Finding:
    return replace(finding, severity="info", message=f"In the grid joined with {title}: {finding.message}")


def sections(record: Record) -> Iterator[Section]:
    if not record.has(MatchRow):
        return
    section = Section(
        "Which public benchmarks are nearest to yours?",
        "Rank correlations over the models that took both. The order follows the low end of the interval.",
        "Each pair has its own models, and most benchmarks rise with general capability. "
        "Neighbours whose intervals overlap are in no sure order.",
        shown=listed("", record.rows_of(NeighbourRow), declared_columns),
        evidence=[NeighbourRow.table],
    )
    yield marking_reversed(section, reversed_in(record))
    yield from joining_sections(record)


CHECK: Check[object] = Check(tables=[OwnBenchmarkRow, NeighbourRow, MatchRow, SuggestionRow], section=sections)
