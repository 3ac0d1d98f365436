"""Does an alert about a concept or the whole grid hang on one benchmark, or on a guessed direction?

Each check tests its own alerts on the `Variations` here. Removing a benchmark removes its pairs, and flipping it
changes their sign, so nothing needs to be ranked again. A removal that leaves nothing to test, as from a concept of
two benchmarks, says nothing against an alert.

The recomputation keeps the full grid's count of model families and its range of ability.
"""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from enum import StrEnum
from typing import NamedTuple

import numpy as np

from benchvalid.audits.validity.inquiry import Inquiry
from benchvalid.audits.validity.panel import Panel
from benchvalid.core.check import Check
from benchvalid.core.findings import Finding, Outcome
from benchvalid.core.layout import Section
from benchvalid.core.record import Record
from benchvalid.core.tables import Evidence, TableRow
from benchvalid.core.text import Interval, listing
from benchvalid.core.works import Statement, Statements
from benchvalid.report.listings import Shown, listed
from benchvalid.stats.arrays import Floats, Ints, ratio
from benchvalid.stats.resample import TIE, Estimate

_PAIRS_AT_ONCE = 5000


class Alteration(StrEnum):
    """A small change to the grid, which a sound alert survives."""

    REMOVED = "removed"
    FLIPPED = "flipped"
    FLIPPED_TOGETHER = "flipped together"
    """Flipped along with the other benchmarks that have such a row for the same alert."""


class FragileRow(TableRow, table="fragile"):
    """A benchmark on which a would-be alert hangs. The finding is then `fragile`, and no alert."""

    alert: str
    """The code that the alert would have had."""
    subject: str
    """The subject that it would have had."""
    other: str | None = None
    """The second concept of an `indistinct` pair, or the condition of a `reversal`."""
    benchmark: str
    """The benchmark."""
    alteration: Alteration
    """What was done to the benchmark to make the alert go."""
    estimate: float | None
    """The statistic behind the alert after that, in units of correlation. Null if it can no longer be computed."""
    low: float | None
    """The low end of its 95% interval."""
    high: float | None
    """The high end of its 95% interval."""


TENTATIVE = Outcome(
    "fragile",
    "result",
    "Tentative: {alert} The evidence for this falls short if {ways}.",
    "{remedy}",
    meaning="What would be an alert, if it did not hang on one benchmark or on a guessed direction.",
)


class Variation(NamedTuple):
    alteration: Alteration
    columns: tuple[int, ...]


class Variations:
    """Every variation on some of a panel's benchmarks. A statistic here is variations by resamples."""

    def __init__(self, panel: Panel, columns: Sequence[int] | None = None) -> None:
        self.panel = panel
        if columns is None:
            columns = range(len(panel.names))
        uncertain = [column for column in columns if panel.benchmarks[column].direction_uncertain]
        self.each = [Variation(Alteration.REMOVED, (column,)) for column in columns]
        self.each += [Variation(Alteration.FLIPPED, (column,)) for column in uncertain]
        self.each += [Variation(Alteration.FLIPPED_TOGETHER, group) for group in _likely_groups(panel, uncertain)]

        self._signs = np.ones((len(self.each), len(panel.names)))
        for signs, variation in zip(self._signs, self.each, strict=True):
            signs[list(variation.columns)] = 0 if variation.alteration is Alteration.REMOVED else -1
        size = len(panel.names)
        self._first_pairs = np.arange(size) * (2 * size - np.arange(size) - 1) // 2

    def sums(
        self, pairs: Ints, *, absolute: bool = False, scale: Callable[[Floats], Floats] = np.asarray
    ) -> tuple[Floats, Floats]:
        """The sums of these pairs' correlations, and how many are in each. `scale` must be an odd function."""
        values = self.panel.rho.values
        sums = np.zeros((len(self.each), values.shape[1]))
        counts = np.zeros(len(self.each))
        for start in range(0, len(pairs), _PAIRS_AT_ONCE):
            part = pairs[start : start + _PAIRS_AT_ONCE]
            signs = self._signs_of(part)
            sums += np.abs(signs) @ np.abs(values[part]) if absolute else signs @ scale(values[part])
            counts += np.abs(signs).sum(1)
        return sums, counts

    def mean(self, pairs: Ints, *, absolute: bool = False, scale: Callable[[Floats], Floats] = np.asarray) -> Floats:
        """NaN where no pair is left."""
        sums, counts = self.sums(pairs, absolute=absolute, scale=scale)
        return ratio(sums, counts[:, None])

    def mean_of_cells(self, concepts: Iterable[tuple[str, str]], *, absolute: bool = False) -> Floats:
        """The plain mean, over these pairs of concepts, of their mean correlations."""
        members = self.panel.concepts
        total = np.zeros((len(self.each), self.panel.rho.values.shape[1]))
        cells = np.zeros(len(self.each))
        for a, b in concepts:
            pairs = self.panel.rho.between(members.get(a, []), members.get(b, []))
            if len(pairs):
                sums, counts = self.sums(pairs, absolute=absolute)
                total += sums / np.maximum(counts, 1)[:, None]
                cells += counts > 0
        return ratio(total, cells[:, None])

    def estimates(self, statistic: Floats, families: int, *, level: float = 0.95) -> list[Estimate]:
        intervals = self.panel.resamples.intervals(statistic, level=level, clusters=families)
        return [Estimate(*each) for each in intervals.tolist()]

    def undoing(
        self, alert: Finding, results: Sequence[Estimate], gone: Iterable[bool], other: str | None = None
    ) -> list[FragileRow]:
        """A row for each benchmark of each variation under which the alert is gone. One flipped group is enough."""
        rows = []
        for (alteration, columns), result, is_gone in zip(self.each, results, gone, strict=True):
            if not is_gone:
                continue
            rows += [
                FragileRow(
                    alert=alert.code,
                    subject=alert.subject,
                    other=other,
                    benchmark=self.panel.names[column],
                    alteration=alteration,
                    **result.fields(),
                )
                for column in columns
            ]
            if alteration is Alteration.FLIPPED_TOGETHER:
                break
        return rows

    def _signs_of(self, pairs: Ints) -> Floats:
        """Variations by pairs: 0 for a removed pair, and -1 for a flipped one."""
        a = np.searchsorted(self._first_pairs, pairs, side="right") - 1
        b = a + 1 + pairs - self._first_pairs[a]
        return np.asarray(self._signs[:, a] * self._signs[:, b])


def _likely_groups(panel: Panel, uncertain: list[int]) -> list[tuple[int, ...]]:
    """Directions that may be wrong together, the smallest group first. Wrong guesses can hide each other."""
    labelled = sorted(column for members in panel.concepts.values() for column in members)
    uncertain = [column for column in uncertain if column in labelled]
    groups = {
        _running_against(panel, uncertain, panel.peers_of),
        _running_against(panel, uncertain, lambda column: [other for other in labelled if other != column]),
        tuple(sorted(uncertain)),
    }
    return sorted((group for group in groups if len(group) > 1), key=lambda group: (len(group), group))


def _running_against(panel: Panel, uncertain: list[int], others_of: Callable[[int], list[int]]) -> tuple[int, ...]:
    """Those that must be flipped for each to agree with its others, on the whole."""
    agreement = np.zeros((len(uncertain), len(panel.names)))
    for row, column in zip(agreement, uncertain, strict=True):
        others = others_of(column)
        row[others] = np.nan_to_num(panel.rho.values[panel.rho.numbers[column, others], 0])
    signs = np.ones(len(panel.names))
    # Each flip raises the total agreement, so this ends.
    while uncertain:
        with_others = signs[uncertain] * (agreement @ signs)
        if with_others.min() > -TIE:
            break
        signs[uncertain[with_others.argmin()]] *= -1
    return tuple(np.flatnonzero(signs < 0).tolist())


def unless_fragile(alert: Finding, rows: Sequence[FragileRow], evidence: Evidence) -> Finding:
    """The alert, or a tentative result if it hangs on these rows, which are then stored."""
    if not rows:
        return alert
    evidence.put(FragileRow, [*evidence.rows_of(FragileRow), *rows])

    def names(alteration: Alteration) -> list[str]:
        return list(dict.fromkeys(row.benchmark for row in rows if row.alteration is alteration))

    removed, flipped = names(Alteration.REMOVED), names(Alteration.FLIPPED)
    together = names(Alteration.FLIPPED_TOGETHER)
    ways, remedies = [], []
    if flipped:
        ways.append(f"the guessed direction of {_any_of(flipped)} is flipped")
    elif together:
        ways.append(f"the guessed directions of {listing(together)} are flipped together")
    if ways:
        remedies.append("Set higher_is_better for these benchmarks, and pass the labels with --benchmarks.")
    if removed:
        ways.append(f"{_any_of(removed)} is left out")
        remedies.append("Check the benchmarks that it hangs on, or add more, before you cite it.")
    facts = {"alert": alert.message, "ways": ", or if ".join(ways), "remedy": " ".join(remedies)}
    tentative = TENTATIVE.about(alert.subjects, subject=alert.subject, **facts)
    return replace(tentative, evidence=alert.evidence, row=alert.row)


def _any_of(names: list[str]) -> str:
    return names[0] if len(names) == 1 else f"any one of {listing(names)}"


def run(_inquiry: Inquiry, evidence: Evidence) -> None:
    """The table is there even if every alert stood."""
    evidence.put(FragileRow, evidence.rows_of(FragileRow))


def section(record: Record) -> Section:
    rows = record.rows_of(FragileRow)
    return Section(
        "Which results hang on one benchmark or a guess?",
        "Each alert about a concept or the whole grid was tested again without each benchmark, and with uncertain "
        "directions flipped. These did not survive, so they are no alerts, whatever the figures above show.",
        "A fragile result may still be true. Declare the directions, or add benchmarks.",
        shown=listed("", rows, _columns),
        evidence=[FragileRow.table],
    )


def _columns(row: FragileRow) -> dict[str, Shown]:
    return {
        "Result": row.alert,
        "About": row.subject if row.other is None else f"{row.subject}; {row.other}",
        "Benchmark": row.benchmark,
        "When it is": row.alteration,
        "The statistic becomes": Interval.of(row),
    }


def methods(record: Record) -> Statements:
    if record.ran(FragileRow):
        yield Statement("Alerts were recomputed without each benchmark, and with uncertain directions flipped")


CHECK = Check(run, [FragileRow], section, methods)
