"""What an audit has to say, in a sentence."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal, get_args

Severity = Literal["alert", "result", "warning", "info"]
"""Most important first: evidence against a score, any other answer, a caution about the data, a record of a choice."""


@dataclass(frozen=True)
class Finding:
    """One statement about the data. `code` is stable; `message` and `remedy` are for people and may be reworded."""

    code: str
    severity: Severity
    subject: str
    message: str
    remedy: str = ""


def by_importance(findings: Iterable[Finding]) -> list[Finding]:
    """Sort by severity and drop repeats, keeping the given order within one severity."""
    return sorted(dict.fromkeys(findings), key=lambda finding: get_args(Severity).index(finding.severity))
