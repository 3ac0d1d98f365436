"""An audit as a list of checks, each of which owns one question from its measurement to its section of the page."""

import sys
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from importlib import import_module
from importlib.util import find_spec
from typing import Any, Generic, TypeVar

from benchvalid.core.layout import Answer, Page, Section
from benchvalid.core.outcome import Found, Outcome
from benchvalid.core.record import Record
from benchvalid.core.rows import TableRow
from benchvalid.core.tables import Evidence
from benchvalid.core.works import Statement

Shared = TypeVar("Shared")
"""What the checks of one audit all work from."""


@dataclass(frozen=True)
class Check(Generic[Shared]):
    run: Callable[[Shared, Evidence], Iterable[Found]]
    """Puts the check's tables in the evidence, and gives what it found."""
    tables: Sequence[type[TableRow]] = ()
    section: Callable[[Record], Section] | None = None
    """Reads the saved record alone, so that a result draws without its inputs."""
    methods: Callable[[Record], Iterable[Statement]] | None = None
    """Its sentences for the methods of a paper."""

    @property
    def outcomes(self) -> list[Outcome]:
        """Those that its module declares."""
        return [value for value in vars(sys.modules[self.run.__module__]).values() if isinstance(value, Outcome)]


@dataclass(frozen=True)
class Contents:
    """What a result's folder may hold, beside its page and tables."""

    figures: tuple[str, ...] = ()
    """Each name that a figure may have, so that a clash with a user's file is seen early. '#' is a number."""
    documents: Mapping[str, Callable[[Record], str]] = field(default_factory=dict)
    """Text files by name, each with the function that words it."""


@dataclass(frozen=True)
class Audit(Generic[Shared]):
    question: str
    checks: Sequence[Check[Shared]]
    """In the order of their sections."""
    answer: Callable[[Shared, Evidence, Sequence[Found]], Answer]
    facts: Callable[[Record], Sequence[str]]
    """The size of the data, for the head of the page."""
    upgrade: Callable[[Record], Record]
    """Fills in what a result of an earlier schema lacks."""
    contents: Contents = Contents()

    def run(self, shared: Shared) -> Evidence:
        evidence = Evidence()
        found = [each for check in self.checks for each in check.run(shared, evidence)]
        evidence.findings += [each.finding for each in found]
        evidence.answer = self.answer(shared, evidence, found)
        return evidence

    @property
    def tables(self) -> tuple[type[TableRow], ...]:
        return tuple(table for check in self.checks for table in check.tables)

    @property
    def outcomes(self) -> list[Outcome]:
        return [outcome for check in self.checks for outcome in check.outcomes]

    def page(self, record: Record) -> Page:
        sections = [check.section(record) for check in self.checks if check.section]
        return Page(self.question, self.facts(record), sections, answer=record.answer)

    def methods(self, record: Record) -> list[Statement]:
        return [statement for check in self.checks if check.methods for statement in check.methods(record)]


def audit_of(kind: str) -> Audit[Any] | None:
    """The `AUDIT` of the package of that name under `audits`, if there is one. So no lower layer names an audit."""
    package = f"benchvalid.audits.{kind}"
    if not kind.isalpha() or find_spec(package) is None:
        return None
    audit: Audit[Any] = import_module(package).AUDIT
    return audit
