"""What the questions of a card share: the benchmark that they ask about, and the form of a reply."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, replace
from enum import StrEnum
from functools import cached_property
from statistics import fmean
from typing import Any, NamedTuple

import numpy as np

from benchvalid.audits.validity.ability import ability_ranges
from benchvalid.audits.validity.benchmarks import BenchmarkRow, Ground, Question
from benchvalid.audits.validity.capability import CapabilityRow
from benchvalid.audits.validity.common import decide_narrow, estimate_of, or_nan
from benchvalid.audits.validity.follows import FollowsRow
from benchvalid.audits.validity.inquiry import Inquiry
from benchvalid.audits.validity.pairs import PairRow
from benchvalid.audits.validity.panel import CORRELATION, Panel
from benchvalid.audits.validity.redundancy import RedundancyRow
from benchvalid.audits.validity.reliability import reliability_interval
from benchvalid.audits.validity.reversing import about_reversing
from benchvalid.audits.validity.specificity import Grouping, SpecificityRow
from benchvalid.core import vocabulary
from benchvalid.core.findings import Outcome
from benchvalid.core.labels import BenchmarkLabel
from benchvalid.core.layout import Cell, Picture
from benchvalid.core.tables import Evidence, TableRow, Typed, grouped
from benchvalid.core.text import Interval
from benchvalid.core.vocabulary import Decision, Tone
from benchvalid.report.answers import span
from benchvalid.stats.arrays import Floats
from benchvalid.stats.resample import Estimate

MORE_SCORES = "add scores on it for more unrelated models"
WIDEST_FOR_A_DOUBT = 0.6


class CardStatus(Decision):
    """`good` is good news for the benchmark, whichever way the question is put."""

    GOOD = "good", Tone.GOOD
    CAUTION = "caution", Tone.OPEN
    PROBLEM = "problem", Tone.BAD
    UNKNOWN = "unknown", Tone.NONE


class Doubt(StrEnum):
    """Why the numbers alone do not settle an answer."""

    NARROW_RANGE = "narrow range"
    """Its models differ too little in general ability."""
    FRAGILE = "fragile"
    """The alert behind it hangs on one benchmark or on a guessed direction."""
    GUESSED_DIRECTION = "guessed direction"
    """Its own direction is a guess, and the answer would change with it."""


class Quantity(StrEnum):
    """The number that an answer rests on."""

    RELIABILITY = "split-half reliability"
    BEST_SCORE = "best score"
    WITH_PEERS = "correlation with its peers"
    BEYOND_STRENGTH = "correlation beyond overall strength"
    WITH_CAPABILITY = "correlation with general capability"
    WITH_READABLE = "correlation with readable replies"
    SHARED_BY_FORMAT = "variance shared by its format"
    UNIQUE_SHARE = "unique share"

    @property
    def is_correlation(self) -> bool:
        return self in (self.WITH_PEERS, self.BEYOND_STRENGTH, self.WITH_CAPABILITY, self.WITH_READABLE)


class Reading(NamedTuple):
    """A quantity's value for one benchmark."""

    value: Estimate = Estimate()
    cut_off: float | None = None


_NO_READING = Reading()
_TESTED_BUT_OPEN = (Ground.UNDECIDED, Ground.MAY_BE_NOISE, Ground.MARK_OF_OTHERS)
_DOUBTS = {
    Doubt.NARROW_RANGE: "its models are so alike that this proves little; " + MORE_SCORES,
    Doubt.FRAGILE: "the alert behind this hangs on one benchmark or a guessed direction",
    Doubt.GUESSED_DIRECTION: "a direction in its concept is only a guess; set higher_is_better with --benchmarks",
}


class CardRow(TableRow, table="cards"):
    """The answer to one question about one benchmark."""

    benchmark: str
    """The benchmark."""
    question: Question
    """What is asked."""
    status: CardStatus
    """`good` and `problem` are shown by the data. `caution` is a doubt, and `unknown` needs more data."""
    detail: str
    """The answer in one sentence. For `unknown`, it says what to add."""
    ground: Ground
    """What the answer rests on."""
    doubt: Doubt | None
    """What held the answer back from `good` or `problem`."""
    quantity: Quantity | None = None
    """What the first number in `detail` is."""
    estimate: float | None = None
    """That number. A share runs from 0 to 1."""
    low: float | None = None
    """The low end of its 95% interval."""
    high: float | None = None
    """The high end of its 95% interval."""
    cut_off: float | None = None
    """What it is held against. For the best score, this is the best possible one."""

    def as_picture(self) -> Picture | None:
        if self.quantity is None or self.estimate is None:
            return None
        if self.quantity in (Quantity.SHARED_BY_FORMAT, Quantity.UNIQUE_SHARE):
            return Picture(Interval.of(self, scale=100), 0, 100, digits=0, of=self.quantity, unit="%")
        low, high = (-1, 1) if self.quantity.is_correlation else span([self], 0, 1, self.cut_off or 0)
        digits = digits_of_best(self.estimate) if self.quantity is Quantity.BEST_SCORE else 2
        return Picture(Interval.of(self), low, high, digits, self.cut_off, of=self.quantity)

    def as_cell(self) -> Cell:
        words = self.status.words
        if self.status is CardStatus.UNKNOWN and (self.doubt or self.ground in _TESTED_BUT_OPEN):
            words = vocabulary.UNDECIDED
        return Cell(words, self.detail, self.status.tone)


@dataclass(frozen=True)
class Reply:
    """One answer that a question can get, declared at the top of its module. `filled` completes its templates."""

    status: CardStatus
    ground: Ground
    sentence: str
    advice: str = ""
    """What to add, which follows the sentence after a semicolon."""
    _: KW_ONLY
    headline: str = ""
    """The benchmark's verdict in a few words, if this reply decides it."""
    if_doubted: str = ""
    """The headline of a problem that is held to a caution."""
    shows: Quantity | None = None
    """What the first number in its sentence is, which the benchmark's row draws."""
    then: str = ""
    """What to do about the benchmarks `{names}`, if it is their problem. The first screen leads with this."""
    doubt: Doubt | None = None
    reading: Reading = _NO_READING

    def doubted(self, doubt: Doubt | None) -> "Reply":
        return replace(self, status=CardStatus.CAUTION, doubt=doubt) if doubt else self

    def unless_narrow(self, ability_range: float) -> "Reply":
        """For a reply that rests on a low correlation, which models of like ability can cause by themselves."""
        if decide_narrow(ability_range):
            return replace(self, status=CardStatus.UNKNOWN, doubt=Doubt.NARROW_RANGE)
        return self

    def as_caution(self) -> "Reply":
        return replace(self, status=CardStatus.CAUTION)

    def filled(self, readings: Mapping[Quantity, Reading], **facts: object) -> "Reply":
        sentence, advice = self.sentence.format_map(facts), self.advice.format_map(facts)
        return replace(
            self, sentence=sentence, advice=advice, reading=readings[self.shows] if self.shows else _NO_READING
        )

    def as_row(self, label: BenchmarkLabel, question: Question) -> CardRow:
        is_reversed = not label.higher_is_better and self.shows and self.shows.is_correlation
        return CardRow(
            benchmark=label.benchmark,
            question=question,
            status=self.status,
            detail=f"{self.detail} {about_reversing([label.benchmark])}" if is_reversed else self.detail,
            ground=self.ground,
            doubt=self.doubt,
            quantity=self.shows,
            **self.reading.value.fields(),
            cut_off=self.reading.cut_off,
        )

    @property
    def detail(self) -> str:
        if self.doubt:
            return f"{self.sentence}, but {_DOUBTS[self.doubt]}."
        return f"{self.sentence}; {self.advice}." if self.advice else f"{self.sentence}."


def digits_of_best(score: float) -> int:
    return 1 if abs(score) > 1 else 3


def decide_wide(value: Estimate) -> bool:
    """Whether a correlation's interval is too wide, or missing, for its estimate to raise even a doubt."""
    return not value.high - value.low <= WIDEST_FOR_A_DOUBT


class Audited:
    """The audit's tables, each read once for all cards."""

    def __init__(self, inquiry: Inquiry, evidence: Evidence) -> None:
        self.inquiry = inquiry
        self._evidence = evidence
        self._rows: dict[tuple[type[TableRow], str], dict[object, list[Any]]] = {}

    def rows(self, table: type[Typed], **where: object) -> list[Typed]:
        """The rows that have this value in one column, as in `rows(RelabelRow, benchmark="mmlu")`."""
        ((column, value),) = where.items()
        if (table, column) not in self._rows:
            self._rows[table, column] = defaultdict(list)
            for row in self._evidence.rows_of(table):
                self._rows[table, column][getattr(row, column)].append(row)
        return self._rows[table, column][value]

    def alerts(self, outcome: Outcome) -> set[str]:
        """The subjects of this alert. One that hangs on a benchmark or a guess has another code."""
        return {name for finding in self._evidence.findings if outcome.gave(finding) for name in finding.subjects}

    @cached_property
    def with_their_formats(self) -> dict[str | None, dict[str, float]]:
        """By format, each benchmark's mean correlation beyond ability with those of its format and other concepts."""
        rows = {row.benchmark: row for row in self._evidence.rows_of(BenchmarkRow)}
        values = defaultdict(list)
        for pair in self._evidence.rows_of(PairRow):
            a, b = rows[pair.a], rows[pair.b]
            if pair.beyond_ability is not None and a.format == b.format and a.concept != b.concept:
                values[pair.a].append(pair.beyond_ability)
                values[pair.b].append(pair.beyond_ability)
        by_format = grouped(values, lambda name: rows[name].format)
        return {format: {name: fmean(values[name]) for name in names} for format, names in by_format.items()}

    def benchmarks(self) -> Iterator["Benchmark"]:
        everything = self.inquiry.screening.panel
        present = ~np.isnan(everything.values)
        ranges = ability_ranges(self.inquiry.panel, present)
        for column, row in enumerate(self._evidence.rows_of(BenchmarkRow)):
            families = len(np.unique(everything.family[present[:, column]]))
            yield Benchmark(
                self, row, everything.benchmarks[column], everything.values[:, column], families, ranges[column]
            )


@dataclass(frozen=True, eq=False)
class Benchmark:
    """The subject of one card."""

    audited: Audited
    row: BenchmarkRow
    label: BenchmarkLabel
    scores: Floats
    """One for each of the panel's models, higher being better."""
    families: int
    ability_range: float

    @property
    def name(self) -> str:
        return self.row.benchmark

    @property
    def panel(self) -> Panel:
        return self.audited.inquiry.panel

    @property
    def column(self) -> int:
        """Its place in the panel, which only a kept benchmark has."""
        return self.panel.names.index(self.name)

    @property
    def has_items(self) -> bool:
        return self.name in self.audited.inquiry.screening.items

    @property
    def reliability(self) -> Estimate:
        return reliability_interval(or_nan(self.row.reliability), self.families, self.panel.options.min_families)

    @property
    def least_predicted(self) -> float:
        """The share of its variance that the other benchmarks are shown to predict, which cannot be its own noise.

        It is NaN where a copy or another edition of it is among them, since those share its items.
        Benchmarks that share items in any other way would overstate it.
        """
        made_from = self.audited.inquiry.screening.made_from
        is_copied = self.name in set(made_from).union(*made_from.values())
        editions = sum(label.series == self.label.series for label in self.panel.benchmarks)
        return np.nan if is_copied or editions > 1 else 1 - self.estimate_in(RedundancyRow).high

    @property
    def noise_advice(self) -> str:
        return "add items or model families" if self.has_items else "add each model’s score on each item"

    @cached_property
    def with_peers(self) -> Estimate:
        if not self.row.kept or self.row.concept is None:
            return Estimate()
        return self.agreement([self.column], self.panel.peers_of(self.column))

    def row_in(self, table: type[Typed]) -> Typed | None:
        return next(iter(self.audited.rows(table, benchmark=self.name)), None)

    def estimate_in(self, table: type[CapabilityRow | FollowsRow | RedundancyRow]) -> Estimate:
        row = self.row_in(table)
        return estimate_of(row) if row else Estimate()

    def specificity(self, grouping: Grouping) -> SpecificityRow | None:
        """What the benchmarks of its concept, or of its format, share beyond ability. None if that was not tested."""
        label = self.row.concept if grouping is Grouping.CONCEPT else self.row.format
        rows = self.audited.rows(SpecificityRow, concept=label)
        return next((row for row in rows if row.grouping is grouping and row.tested), None)

    def agreement(self, left: Sequence[int], right: Sequence[int]) -> Estimate:
        return self.panel.estimate(self.panel.rho.mean(left, right), CORRELATION)
