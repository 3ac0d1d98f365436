"""Options of the audit across benchmarks."""

from datetime import date
from typing import Annotated, Literal

from pydantic import BeforeValidator, Field

from benchvalid.core.options import Checked, Names, Seed, Share


def _first_day(value: object) -> object:
    """'2024-10' means the first of that month."""
    return f"{value}-01" if isinstance(value, str) and len(value) == 7 else value


class ValidityOptions(Checked):
    preset: Literal["calibrated", "paper"] = "calibrated"
    """'paper' is our reading of the published recipe; 'calibrated' repairs it where simulation shows it errs."""
    keep_all: bool = False
    """Let no screen drop a benchmark."""
    exclude: Names = Field(default=[])
    """A benchmark, model, family or concept to leave out. Repeatable."""
    relabel: Names = Field(default=[])
    """BENCHMARK:CONCEPT, a suspicion declared before looking. Repeatable."""
    negative_control: Names = Field(default=[])
    """A benchmark that should keep its label against every capability concept. Repeatable."""
    set_aside: Names = Field(default=[])
    """A concept to leave out of within-minus-between. Repeatable."""
    opposed: Names = Field(default=[])
    """CONCEPT:CONCEPT, two concepts that should run against each other. Repeatable."""
    split_date: Annotated[date | None, BeforeValidator(_first_day)] = None
    """The first day of the later era, as YYYY-MM-DD. Default: the median release date."""
    draws: int = Field(default=5000, ge=20, le=100_000)
    """Bootstrap draws under the paper preset."""
    permutations: int = Field(default=9999, ge=19, le=1_000_000)
    """Permutations for the method effect."""
    seed: Seed = 0
    """Seed of every random choice."""
    min_shared: int = Field(default=5, ge=3)
    """Shared models below which a correlation is undefined."""
    min_families: int = Field(default=5, ge=3)
    """Model families below which there is no interval or verdict."""
    caution_families: int = Field(default=20, ge=0)
    """Model families below which the report adds a caution."""
    converges_at: Share = 0.5
    """Mean correlation that a concept must reach to converge."""
    min_reference: Share = 0.5
    """Lowest correlation with the reference scores that passes."""
    max_confounding: Share = 0.7
    """Cramér's V of concept and format above which they count as confounded."""
    min_spanning: int = Field(default=3, ge=0)
    """Concepts that must span formats for the method effect to go without a warning."""

    @property
    def paper(self) -> bool:
        return self.preset == "paper"
