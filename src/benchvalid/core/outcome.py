"""The answers that a check can give, each declared once with its wording and its consequence."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from enum import IntEnum

from benchvalid.core.findings import Finding, Severity, finding_about
from benchvalid.core.rows import TableRow
from benchvalid.core.text import listing

PASSED, FAILED, NO_PASS = 0, 1, 3
"""A gate's exit statuses."""
_MOST_NAMED = 4


class Effect(IntEnum):
    """What an outcome does to a gate. The strongest one found decides."""

    NONE = 0
    BLOCKS_IF_STRICT = 1
    BLOCKS = 2
    """The gate could not look."""
    FAILS = 3

    def exit_status(self, *, strict: bool) -> int:
        if self is Effect.FAILS:
            return FAILED
        if self is Effect.BLOCKS or (strict and self is Effect.BLOCKS_IF_STRICT):
            return NO_PASS
        return PASSED


@dataclass(frozen=True)
class Outcome:
    """Its texts are templates. `{names}` lists the subjects, and `about` is given the other fields."""

    code: str
    severity: Severity
    sentence: str
    remedy: str = ""
    effect: Effect = Effect.NONE
    headline: str = ""
    """A clause for the first line, which says why the gate did not pass."""

    def about(self, subjects: Iterable[str], evidence: type[TableRow] | None = None, **facts: object) -> "Found":
        """`evidence` is the table that holds the numbers."""
        names = tuple(dict.fromkeys(subjects))
        return Found(self, names, evidence, {"names": listing(names, _MOST_NAMED), **facts})


@dataclass(frozen=True)
class Found:
    """An outcome that holds for these subjects."""

    outcome: Outcome
    subjects: tuple[str, ...]
    evidence: type[TableRow] | None
    facts: Mapping[str, object]

    @property
    def headline(self) -> str:
        return self.outcome.headline.format_map(self.facts)

    @property
    def finding(self) -> Finding:
        outcome = self.outcome
        message, remedy = outcome.sentence.format_map(self.facts), outcome.remedy.format_map(self.facts)
        return finding_about(self.subjects, outcome.code, outcome.severity, message, remedy, evidence=self.evidence)
