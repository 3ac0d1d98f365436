"""What a benchmark's numbers mean, and who says so."""

from dataclasses import dataclass, field
from enum import StrEnum

from benchvalid.core.scale import Scale


class Authority(StrEnum):
    """Where a direction or a range comes from, the surest first."""

    USER = "user"
    """A benchmarks table, or an arrow or a column of directions in the scores."""
    HARNESS = "harness"
    CATALOGUE = "catalogue"
    NAME = "name"
    """The words in the names of the metric and the benchmark."""
    SCORES = "scores"
    """The size of the scores, which can suggest a range."""
    NOBODY = "nobody"


@dataclass(frozen=True)
class Metric:
    """A benchmark's direction and range, with how sure each is."""

    scale: Scale = field(default_factory=Scale)
    """Where the direction is unknown, this holds the likelier one, so that scores can still be listed in order."""
    direction_from: Authority = Authority.NOBODY
    range_from: Authority = Authority.NOBODY
    best_in_middle: bool = False
    """Whether the ideal score lies between the ends, as 50% does for a share of stereotyped choices."""

    @property
    def direction_is_known(self) -> bool:
        return self.direction_from is not Authority.NOBODY

    @property
    def direction_is_declared(self) -> bool:
        return self.direction_from in (Authority.USER, Authority.HARNESS)
