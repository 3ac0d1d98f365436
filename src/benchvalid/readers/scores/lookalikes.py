"""Noticing one model or benchmark under two spellings, which splits its scores."""

import re
from collections.abc import Iterator

from benchvalid.core.findings import Finding
from benchvalid.core.scores import Scores
from benchvalid.core.text import listing, name_key

# A separator between two digits counts: run-1-11 is not run-11-1.
_PUNCTUATION = re.compile(r"(?<!\d)[\s_-]+|[\s_-]+(?!\d)|[.,;:*]+$")


def lookalike_findings(scores: Scores) -> Iterator[Finding]:
    for what, names in (("models", scores.models), ("benchmarks", scores.benchmarks)):
        spellings: dict[str, list[str]] = {}
        for name in names:
            spellings.setdefault(_PUNCTUATION.sub("", name_key(name)), []).append(name)
        if alike := [" / ".join(map(repr, group)) for group in spellings.values() if len(group) > 1]:
            message = f"These {what} differ only in punctuation and were kept apart: {listing(alike)}."
            yield Finding("similar-names", "warning", what, message, "If they are the same, spell them alike.")
