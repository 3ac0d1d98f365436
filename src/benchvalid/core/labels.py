"""What a benchmark claims to measure, and which models are siblings."""

from dataclasses import dataclass, field, replace
from datetime import date
from typing import Literal

from benchvalid.core.metric import Authority, Metric
from benchvalid.core.tables import TableRow

Domain = Literal["capability", "safety"]
JUDGE_FORMAT = "llm-judge"


@dataclass(frozen=True)
class BenchmarkLabel:
    """One row of a benchmarks table. `concept` is None where nothing is known; `guessed` marks a catalogue match."""

    benchmark: str
    concept: str | None = None
    domain: Domain | None = None
    format: str | None = None
    higher_is_better: bool = True
    min: float | None = None
    max: float | None = None
    parent: str | None = None
    target: str | None = None
    guessed: bool = False
    direction_uncertain: bool = False
    """Whether the direction is in real doubt, as `Metric.either_way` describes."""
    direction_from: Authority = field(default=Authority.USER, compare=False)
    edition_of: str | None = field(default=None, compare=False)
    """A name that it shares with its other editions in the grid, such as AIME. None if there are none."""

    @property
    def series(self) -> str:
        """Equal for two benchmarks of a grid exactly if they are editions of one."""
        return self.edition_of or self.benchmark

    @property
    def direction_guessed(self) -> bool:
        """Whether nobody declared the direction, however clear the name."""
        return not self.direction_from.declares

    def directed_as(self, metric: Metric) -> "BenchmarkLabel":
        return replace(
            self,
            higher_is_better=metric.scale.higher_is_better,
            direction_uncertain=metric.either_way,
            direction_from=metric.direction_from,
        )


@dataclass(frozen=True)
class ModelLabel:
    """One row of a models table. `guessed` marks a family taken from the model's name."""

    model: str
    family: str
    release_date: date | None = None
    guessed: bool = False
    cutoff: date | None = None
    """The end of its training data. Only `exposure` reads it."""


class GuessedBenchmarkRow(TableRow, table="benchmarks"):
    """The label given or guessed for one benchmark, in the form that `--benchmarks` reads."""

    benchmark: str
    """Its name."""
    concept: str | None
    """What it claims to measure."""
    domain: str | None
    """`capability` or `safety`."""
    format: str | None
    """How it is answered and scored."""
    higher_is_better: bool
    """Its direction."""
    min: float | None
    """The lowest possible score."""
    max: float | None
    """The highest possible score."""
    parent: str | None
    """The benchmark of which it is a sub-score."""
    target: str | None
    """The group or topic that a sub-score is about."""
    guessed: bool
    """Whether the label comes from the catalogue."""


class GuessedModelRow(TableRow, table="models"):
    """The model family given or guessed for one model, in the form that `--models` reads."""

    model: str
    """Its name."""
    family: str
    """Its model family of siblings."""
    release_date: date | None
    """When it was released."""
    guessed: bool
    """Whether the model family comes from its name."""
