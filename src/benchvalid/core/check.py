"""An audit as a list of checks, each of which owns one question from its measurement to its section of the page."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field, replace
from importlib import import_module
from typing import Any, Generic, TypeVar

from benchvalid.core.about import About
from benchvalid.core.findings import Finding
from benchvalid.core.layout import Answer, Page, Section
from benchvalid.core.record import Record
from benchvalid.core.tables import Evidence, TableRow
from benchvalid.core.title import titled
from benchvalid.core.works import Statement
from benchvalid.errors import InputError

Shared = TypeVar("Shared", contravariant=True)
"""What the checks of one audit all work from."""
Whole = TypeVar("Whole")


@dataclass(frozen=True, eq=False)
class Check(Generic[Shared]):
    """All but `run` read the saved record alone, so that a result draws without its inputs."""

    run: Callable[[Shared, Evidence], Iterable[Finding] | None] | None = None
    """Puts the check's tables in the evidence, and gives what it found. None if a command supplies its tables."""
    tables: Sequence[type[TableRow]] = ()
    section: Callable[[Record], Section | Iterable[Section] | None] | None = None
    """Its part of the page. An empty section is left out."""
    methods: Callable[[Record], Iterable[Statement]] | None = None
    """Its sentences for the methods of a paper."""
    _: KW_ONLY
    figures: Sequence[str] = ()
    """Each name that its figures may have, so that a clash with a user's file is seen early. '#' is a number."""
    files: Callable[[Record], Mapping[str, str]] | None = None
    """Files for the user to fill in, by their paths under labels/."""
    after: "Sequence[Check[Any]]" = ()
    """Checks that stand later on the page, but must run first because this one reads their tables or findings."""

    def given(self, part_of: Callable[[Whole], Shared | None]) -> "Check[Whole]":
        """This check for another audit, where it works from a part of what is shared and is skipped without it."""

        def run(whole: Whole, evidence: Evidence) -> Iterable[Finding] | None:
            part = part_of(whole)
            return self.run(part, evidence) if self.run and part is not None else None

        return Check(run, self.tables, self.section, self.methods, figures=self.figures, files=self.files)

    def sections(self, record: Record) -> list[Section]:
        drawn = self.section(record) if self.section else None
        return [drawn] if isinstance(drawn, Section) else list(drawn or ())


@dataclass(frozen=True)
class Audit(Generic[Shared]):
    checks: Sequence[Check[Shared]]
    """In the order of their sections, and of their findings within one severity."""
    head: Callable[[Record], Page]
    """The page without the answer and the checks' sections."""
    answer: Callable[[Record], Answer | None]
    """The decision, which is made once and stored. None where the findings are the whole answer."""
    upgrade: Callable[[Record], Record] | None = None
    """Brings a result of an earlier schema up to date, on loading."""
    documents: Mapping[str, Callable[[Record], str]] = field(default_factory=dict)
    """Text files beside the page, each with the function that words it."""
    about: About | None = None
    """Its part in a paper's section about one benchmark, if it has one."""

    def run(self, shared: Shared) -> Evidence:
        evidence = Evidence()
        found: dict[Check[Shared], list[Finding]] = {}

        def run_once(check: Check[Shared]) -> None:
            if check in found:
                return
            for earlier in check.after:
                run_once(earlier)
            found[check] = list((check.run(shared, evidence) if check.run else None) or ())
            evidence.findings = [finding for each in self.checks for finding in found.get(each, ())]

        for check in self.checks:
            run_once(check)
        return evidence

    @property
    def tables(self) -> tuple[type[TableRow], ...]:
        return tuple(dict.fromkeys(table for check in self.checks for table in check.tables))

    @property
    def figures(self) -> list[str]:
        return [name for check in self.checks for name in check.figures]

    def page(self, record: Record) -> Page:
        head = self.head(record)
        sections = [section for check in self.checks for section in check.sections(record)]
        return replace(head, sections=[*head.sections, *sections], answer=record.answer)

    def methods(self, record: Record) -> list[Statement]:
        return [statement for check in self.checks if check.methods for statement in check.methods(record)]

    def files(self, record: Record) -> dict[str, str]:
        files = {name: words_of(record) for name, words_of in self.documents.items()}
        for check in self.checks:
            files |= check.files(record) if check.files else {}
        return files


def is_known(kind: str) -> bool:
    return kind in import_module("benchvalid.audits").KINDS


def audit_of(kind: str) -> Audit[Any]:
    """Found by name, so that no lower layer imports an audit, and a command loads only its own."""
    if not is_known(kind):
        raise InputError(f"This version cannot draw a result of kind '{kind}'. Upgrade benchvalid.")
    audit: Audit[Any] = import_module(f"benchvalid.audits.{kind}").AUDIT
    return audit


def page_of(record: Record) -> Page:
    page = audit_of(record.kind).page(record)
    return replace(page, title=titled(page, record))
