"""The baseline or the candidate of a comparison, as the audit receives it."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from benchvalid.core.metric import Metric


@dataclass(frozen=True)
class ItemResult:
    """What became of one item, over all of its repeats."""

    total: float
    """The sum of its scores."""
    scored: int
    failed: int
    """Repeats that an error or a limit left without a score."""
    family: int
    target: str | None = None
    question: str | None = None
    """The harness's hash of the question."""
    slice: str | None = None
    """Its value in the column that the user asked to slice by."""

    @property
    def score(self) -> float:
        return self.total / self.scored

    @property
    def failed_share(self) -> float:
        return self.failed / (self.scored + self.failed)


@dataclass(frozen=True, eq=False)
class Taken:
    """One side's result on one benchmark."""

    benchmark: str
    score: float
    metric: Metric
    items: Mapping[str, ItemResult] = field(default_factory=dict)
    """By id. Empty where there is only a total."""
    stderr: float | None = None
    """The total's standard error, in the score's unit."""
    count: int | None = None
    """How many items the total is over."""
    usual_count: int | None = None
    """The size of a well-known benchmark, for a total that comes with no measure of its precision."""
    errored: float = 0
    """The share of the items asked that errors or limits left without a score."""
    harness: str | None = None
    metric_name: str | None = None
    parent: str | None = None
    """The benchmark that this one is a part of, which need not have a score of its own."""
    slice: str | None = None
    """The slice of its parent that this total is over."""

    @property
    def size(self) -> int:
        """How many items the score is over, or 0 if the input does not say."""
        return sum(item.scored > 0 for item in self.items.values()) or self.count or 0


@dataclass(frozen=True, eq=False)
class Side:
    name: str
    taken: Mapping[str, Taken]
    """By `name_key` of the benchmark."""
    settings: Mapping[str | None, Mapping[str, str]] = field(default_factory=dict)
    """Recorded settings by benchmark. Those under None hold for every benchmark."""
    unscored: frozenset[str] = frozenset()
    """Benchmarks that were begun, but whose run did not finish or gave no score."""
    corrupt: frozenset[str] = frozenset()
    """Benchmarks whose scores cannot be trusted, such as those in mixed units."""
    has_damaged_logs: bool = False
    """If so, it may have taken benchmarks that we know nothing of."""


def errored_share(items: Mapping[str, ItemResult]) -> float:
    return sum(item.failed_share for item in items.values()) / max(len(items), 1)


def slice_name(benchmark: str, by: str, value: str) -> str:
    return f"{benchmark} ({by}: {value})"
