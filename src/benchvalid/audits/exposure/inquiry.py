"""What the checks of exposure work from, and how each of the four tests is run over the benchmarks."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from benchvalid.audits.exposure.benchmark import Benchmark, UntestableError
from benchvalid.audits.exposure.rows import InflationRow, Method
from benchvalid.core.exposure import Clues
from benchvalid.core.findings import Finding, Outcome, Prominence
from benchvalid.core.options.commands import ExposureOptions
from benchvalid.core.tables import Evidence, TableRow
from benchvalid.core.text import resolve
from benchvalid.stats.arrays import codes
from benchvalid.stats.peer_line import Peers

UNTESTABLE = Outcome(
    "exposure-untestable",
    "warning",
    "The {test} test could not run. {obstacle}",
    meaning="The data hold a twin, dates or a split that the test could not use.",
    prominence=Prominence.ALWAYS,
)


class TestRow(TableRow, table="tests"):
    """Whether one test ran on one benchmark."""

    benchmark: str
    """The benchmark."""
    test: Method
    """The test."""
    models: int
    """How many models it tested."""
    obstacle: str | None
    """Why it could not use what the data hold, with the remedy. Null if it ran, or if they hold nothing for it."""
    items: int | None = None
    """How many items of the benchmark have scores. Null if the data hold only its totals."""


@dataclass(frozen=True, eq=False)
class Inquiry:
    clues: Clues
    options: ExposureOptions

    @cached_property
    def benchmarks(self) -> dict[str, Benchmark]:
        grid = self.clues.grid
        names = grid.scores.models
        clean = [resolve(name, names, option="--reference", what="model") for name in self.options.reference]
        families = codes([label.family for label in grid.models])
        peers = Peers(np.isin(names, clean or names), families, are_clean=bool(clean))
        return {label.benchmark: Benchmark(label, self.clues, peers) for label in grid.benchmarks}

    @property
    def audited(self) -> list[Benchmark]:
        """A fresh version is only a yardstick, unless it has a twin, dates or a split of its own."""
        clues = self.clues
        wanted = {*(twin.original for twin in clues.twins), *clues.dates, *clues.seen}
        left_out = {twin.fresh for twin in clues.twins} - wanted | set(clues.grid.scores.corrupt)
        return [benchmark for name, benchmark in self.benchmarks.items() if name not in left_out]


def run_test(
    test: Method, measure: Callable[[Benchmark], Iterable[InflationRow | Finding]], inquiry: Inquiry, evidence: Evidence
) -> Iterator[Finding]:
    """Add the test's rows, as yet without verdicts. `measure` gives none where the data hold nothing for it."""
    rows, tests = evidence.rows_of(InflationRow), evidence.rows_of(TestRow)
    for benchmark in inquiry.audited:
        models, obstacle = set(), None
        try:
            for row in measure(benchmark):
                if isinstance(row, Finding):
                    yield row
                else:
                    rows.append(row)
                    models.add(row.model)
        except UntestableError as error:
            obstacle = str(error)
        items = len(benchmark.matrix.items) if benchmark.matrix else None
        tests.append(TestRow(benchmark=benchmark.name, test=test, models=len(models), obstacle=obstacle, items=items))
        # The pattern is tried unasked, so it is no surprise when it cannot run.
        if obstacle and test is not Method.PATTERN:
            yield UNTESTABLE.about(benchmark.name, TestRow, test=test, obstacle=obstacle)
    evidence.put(InflationRow, rows)
    evidence.put(TestRow, tests)
