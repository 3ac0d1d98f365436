"""What one result says about one benchmark, for a section of a paper. All text here is plain, and gives no advice."""

from collections.abc import Callable, Sequence
from dataclasses import KW_ONLY, dataclass, field, replace
from enum import IntEnum
from typing import NamedTuple

import polars as pl

from benchvalid.core.layout import Spec
from benchvalid.core.record import Record
from benchvalid.core.works import Statement

WHOLE = ""
"""In place of a benchmark's name, where all of a result is about it."""
MOST_MARKS = 5
"""The lines of one figure."""


class Gravity(IntEnum):
    """How much an observation would change a reader's trust in the scores. The gravest is first."""

    GRAVE = 0
    FAULT = 1
    DOUBT = 2
    OPEN = 3
    """It was tested, and is undecided."""
    SOUND = 4
    BACKGROUND = 5
    """A measurement without a verdict."""


class Chart(NamedTuple):
    caption: str
    spec: Spec | None


@dataclass(frozen=True)
class Observation:
    """The answer to one question: a row of the table, and whole sentences that can be read without it."""

    gravity: Gravity
    sentence: str
    test: str = ""
    """What was asked, in a word or two. Without it there is no row."""
    verdict: str = ""
    number: str = ""
    """With what it measures, as in 'kappa 0.65 [0.61, 0.70]'."""
    _: KW_ONLY
    chart: Chart | None = None


@dataclass
class Account:
    """One result's part of the section."""

    scope: str
    """The rest of a sentence that starts with the audit's name, and counts the data behind this benchmark."""
    observations: list[Observation] = field(default_factory=list)
    not_tested: list[str] = field(default_factory=list)
    """Each a question and why it could not be asked, as in 'shortcuts, for lack of the items' text'."""
    cautions: list[str] = field(default_factory=list)
    """Whole sentences that qualify the data."""
    methods: list[Statement] = field(default_factory=list)


@dataclass(frozen=True)
class About:
    """How an audit contributes."""

    name: str
    """As in 'the item audit', without the first and last word."""
    subject: str
    """What goes untested without it."""
    benchmarks: Callable[[Record], Sequence[str]]
    """Those that a result holds. None if its data name no benchmark, and then its account is of the `WHOLE`."""
    account: Callable[[Record, str], Account]
    may_hold_parts: bool = False
    """Whether those names may instead be the parts of one benchmark, which the input file is named after."""


def narrowed(record: Record, name: str, column: str = "benchmark") -> Record:
    """Without the rows of other benchmarks. A table that lacks the column stays whole, and may be about others."""
    if name == WHOLE:
        return record
    tables = {
        table: rows.filter(pl.col(column).cast(pl.String) == name) if column in rows.columns else rows
        for table, rows in record.tables.items()
    }
    return replace(record, tables=tables)
