"""What a benchmark's numbers mean, and who says so."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from enum import StrEnum

from benchvalid.core.scale import Direction, Scale


class Authority(StrEnum):
    """Where a direction or a range comes from, the surest first."""

    USER = "user"
    """A benchmarks table, or an arrow or a column of directions in the scores."""
    HARNESS = "harness"
    CATALOGUE = "catalogue"
    NAME = "name"
    """The words in the names of the metric and the benchmark."""
    ITEMS = "items"
    """Items that are each right or wrong, which make a share."""
    SCORES = "scores"
    """The size of the scores, which can suggest a range."""
    NOBODY = "nobody"

    @property
    def declares(self) -> bool:
        return self in (Authority.USER, Authority.HARNESS)

    @property
    def place(self) -> int:
        """0 for the surest."""
        return list(Authority).index(self)


@dataclass(frozen=True)
class Metric:
    """A benchmark's direction and range, with how sure each is."""

    scale: Scale = field(default_factory=Scale)
    """Where the direction is unknown, this holds the likelier one, so that scores can still be listed in order."""
    direction_from: Authority = Authority.NOBODY
    range_from: Authority = Authority.NOBODY
    """Beside a scale without ends, this is who says that it has none, as the name 'perplexity' does."""
    best_in_middle: bool = False
    """Whether the ideal score lies between the ends, as 50% does for a share of stereotyped choices."""
    either_way: bool = False
    """Whether an unknown direction is in real doubt, as that of 'toxicity' is. Most others are higher."""
    name: str = ""
    """What the input calls the metric, if anything."""
    ranked_as: Direction | None = None
    """The direction that a rank column beside the scores implies. It can only cast doubt on a guess."""

    @property
    def direction_is_known(self) -> bool:
        return self.direction_from is not Authority.NOBODY

    @property
    def direction_is_declared(self) -> bool:
        return self.direction_from.declares

    def pointing(self, direction: Direction, authority: Authority, *, either_way: bool = False) -> "Metric":
        """The same metric with another direction. The user's word also settles a score that is best in the middle."""
        return replace(
            self,
            scale=replace(self.scale, direction=direction),
            direction_from=authority,
            best_in_middle=self.best_in_middle and authority is not Authority.USER,
            either_way=either_way,
        )

    def between(self, low: float | None, high: float | None, authority: Authority) -> "Metric":
        """The same metric with another range."""
        return replace(self, scale=replace(self.scale, low=low, high=high), range_from=authority)


def joined_metric(metrics: Sequence[Metric]) -> Metric:
    """One benchmark's metric from what several files or runs say. Where equals disagree, nobody knows."""
    joined = min(metrics, key=lambda metric: metric.direction_from.place)
    if joined.direction_is_declared:
        equals = [metric for metric in metrics if metric.direction_from is joined.direction_from]
    else:
        equals = [metric for metric in metrics if metric.direction_is_known or metric.either_way]
    if len({metric.scale.direction for metric in equals}) > 1:
        joined = joined.pointing(Direction.LOWER, Authority.NOBODY, either_way=True)

    surest = min(metrics, key=lambda metric: metric.range_from.place)
    ranges = {(metric.scale.low, metric.scale.high) for metric in metrics if metric.range_from is surest.range_from}
    if len(ranges) > 1:
        return joined.between(None, None, Authority.NOBODY)
    return joined.between(surest.scale.low, surest.scale.high, surest.range_from)
