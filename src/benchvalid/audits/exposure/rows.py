"""The table that every test of exposure adds to, and the rules that give its verdicts."""

import math
from collections.abc import Sequence
from dataclasses import replace
from datetime import date
from enum import StrEnum

import numpy as np

from benchvalid.core.tables import TableRow, grouped
from benchvalid.core.text import defined
from benchvalid.core.vocabulary import Decision, Tone
from benchvalid.stats.multiplicity import benjamini_hochberg

FALSE_DISCOVERY_RATE = 0.05
_SHARE_FOR_SECOND_OPINIONS = 0.1
"""Of that rate, for the pattern of a benchmark that has a stronger test, so that the weak test costs it little."""


class Method(StrEnum):
    TWIN = "twin"
    DATES = "dates"
    SEEN = "seen"
    PATTERN = "pattern"

    @property
    def can_clear(self) -> bool:
        return self is not Method.PATTERN


class Verdict(Decision):
    INFLATED = "inflated", Tone.BAD
    NOT_INFLATED = "not-inflated", Tone.GOOD
    UNDECIDED = "undecided"

    @property
    def words(self) -> str:
        return self.value.replace("-", " ")


class InflationRow(TableRow, table="inflation"):
    """One test of one model on one benchmark. A model that a test could not take has no row for it."""

    model: str
    """The model."""
    benchmark: str
    """The benchmark whose score may be inflated."""
    test: Method
    """The test."""
    estimate: float | None
    """By how many points out of 100 the score on the whole benchmark is better than expected.
    Null where the model could have seen too few items for a test, and only `high` is known.
    """
    low: float | None
    """The low end of its 95% interval."""
    high: float
    """The high end. It counts every pass as inflation on the items of which nothing is known, and the whole score
    if the model may have seen the items for comparison too. That of `pattern` bounds only a leak of random items.
    """
    cutoff: date | None = None
    """For `dates`, the last day of the items that count as exposed: as `--models` gives it, or as the scan found it."""
    p: float | None
    """The one-sided p-value for no inflation. It allows for the scan over dates, and not for the other rows."""
    verdict: Verdict = Verdict.UNDECIDED
    """`inflated` if `q` is under 0.05 and `low` above 0. Otherwise `not-inflated` if `high` is under the margin,
    which `pattern` never says.
    """
    q: float | None = None
    """`p` after Benjamini and Hochberg's correction for all the rows."""
    score: float
    """The model's score, in points out of 100, turned so that higher is better."""
    twin: str | None = None
    """For `twin`, the fresh benchmark."""
    twin_score: float | None = None
    """The model's score on it, in the same way."""

    @property
    def shows_a_size(self) -> bool:
        """A pattern misses most kinds of exposure, so where it finds none, its interval is no bound on inflation."""
        return self.test.can_clear or (self.low or 0) > 0


def decide(q: float, low: float, high: float, margin: float, *, can_clear: bool) -> Verdict:
    """`q` and `low` are NaN where there is only an upper bound."""
    if q < FALSE_DISCOVERY_RATE and low > 0:
        return Verdict.INFLATED
    if can_clear and high < margin:
        return Verdict.NOT_INFLATED
    return Verdict.UNDECIDED


def with_verdicts(rows: Sequence[InflationRow], margin: float) -> list[InflationRow]:
    """The rows that need attention come first."""
    well_tested = {row.benchmark for row in rows if row.test.can_clear}
    is_second_opinion = np.array([not row.test.can_clear and row.benchmark in well_tested for row in rows], bool)
    second_share = _SHARE_FOR_SECOND_OPINIONS if is_second_opinion.any() else 0
    p, q = np.array([row.p for row in rows], float), np.empty(len(rows))
    for members, share in ((is_second_opinion, second_share), (~is_second_opinion, 1 - second_share)):
        q[members] = np.minimum(benjamini_hochberg(p[members]) / share, 1)
    judged = []
    for row, own in zip(rows, q.tolist(), strict=True):
        low = math.nan if row.low is None else row.low
        judged.append(replace(row, q=own, verdict=decide(own, low, row.high, margin, can_clear=row.test.can_clear)))
    return sorted(judged, key=urgency)


def urgency(row: InflationRow) -> tuple[bool, bool, float]:
    """A key that sorts flags first, open patterns last, and otherwise the larger estimates first."""
    is_open = row.verdict is not Verdict.INFLATED
    return is_open, is_open and not row.test.can_clear, -(row.estimate if defined(row.estimate) else 0)


def decide_overall(rows: Sequence[InflationRow]) -> InflationRow:
    """Of one model's tests on one benchmark, the one whose verdict stands for them all.

    One test can clear a score, unless another points the other way without quite flagging it.
    """
    ordered = sorted(sorted(rows, key=urgency), key=lambda row: not row.test.can_clear)
    flags = [row for row in ordered if row.verdict is Verdict.INFLATED]
    doubts = [row for row in ordered if row.verdict is Verdict.UNDECIDED and (row.low or 0) > 0]
    clearing = [row for row in ordered if row.verdict is Verdict.NOT_INFLATED]
    return [*flags, *doubts, *clearing, *ordered][0]


def deciding(rows: Sequence[InflationRow]) -> list[InflationRow]:
    """One row for each model and benchmark."""
    return sorted(map(decide_overall, grouped(rows, lambda row: (row.model, row.benchmark)).values()), key=urgency)
