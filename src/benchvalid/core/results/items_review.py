"""The reading list of the key review."""

from enum import StrEnum

from benchvalid.core.rows import TableRow

KEYS_FILE = "labels/keys.csv"


def next_keys_file(keys_so_far: int) -> str:
    """Each round has a file of its own, since one that the user has edited is never replaced."""
    return f"labels/keys-after-{keys_so_far}.csv" if keys_so_far else KEYS_FILE


class ReviewBasis(StrEnum):
    """What puts a benchmark's items in order."""

    ANSWERS = "answers"
    SCORES = "scores"


class ReviewRow(TableRow, table="review"):
    """One item near the top of its benchmark's key review. This is a reading list, and not a verdict."""

    benchmark: str
    """The benchmark."""
    review: int
    """Its place in the list, where 1 is the first to read."""
    item: str
    """The item's id."""
    basis: ReviewBasis
    """Whether the list is ordered by a vote among the recorded answers, or by the stronger models' scores."""
    key: str | None
    """Its key now, if that is known."""
    proposed_key: str | None
    """The rival, if it has more of the vote than the key."""
    rival: str | None
    """The other answer with most of the vote. Null without recorded answers."""
    key_vote: float | None
    """The key's share of the weighted vote, from 0 to 1. Null without recorded answers."""
    rival_vote: float | None
    """The rival's share of the weighted vote, from 0 to 1."""
    stronger_score: float | None
    """Its mean score, in the benchmark's own unit, with each model weighted by its squared rank from the bottom."""
    models: int
    """How many models have a score on it."""
    question: str | None
    """Its text, if that was given."""
    options: str | None
    """Its options, one to a line, each after its letter."""
