"""Sentences that several parts of the audit share."""

from benchvalid.core.findings import Finding
from benchvalid.core.text import count


def what_would_decide(needed: int | None, families: int) -> str:
    """The remedy for an undecided verdict."""
    if needed is None or needed > 1000:
        return "The estimate sits so near the cut-off that no realistic number of model families would decide it."
    return f"About {count(needed, 'model family')} would decide it; this grid has {families}."


def unsupported(subject: str, why: str, remedy: str) -> Finding:
    """An analysis that this data cannot support."""
    return Finding("not-run", "info", subject, f"No {subject}: {why}.", remedy)
