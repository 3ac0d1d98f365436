"""Options of the audit across benchmarks."""

from datetime import date
from typing import Annotated, Literal

from pydantic import AfterValidator, BeforeValidator, Field

from benchvalid.core.options import Checked, Names, Seed, Share


def _first_day(value: object) -> object:
    """'2024-10' means the first of that month."""
    if isinstance(value, str) and len(value) == len("YYYY-MM"):
        return f"{value}-01"
    return value


def _cores(jobs: int) -> int:
    if jobs < 1 and jobs != -1:
        raise ValueError("give a number of cores, or -1 for all")
    return jobs


class ValidityOptions(Checked):
    preset: Literal["calibrated", "paper"] = "calibrated"
    """'paper' is our reading of the published recipe; 'calibrated' repairs it where simulation shows it errs."""
    keep_all: bool = False
    """Let no screen drop a benchmark."""
    exclude: Names = Field(default=[])
    """A benchmark, model, model family or concept to leave out. Repeatable."""
    relabel: Names = Field(default=[])
    """BENCHMARK:CONCEPT, a suspicion declared before looking. Repeatable."""
    negative_control: Names = Field(default=[])
    """A benchmark that should keep its label against every capability concept. Repeatable."""
    set_aside: Names = Field(default=[])
    """A concept to leave out of within-minus-between. Repeatable."""
    opposed: Names = Field(default=[])
    """CONCEPT:CONCEPT, two concepts that should run against each other. Repeatable."""
    reverse_code: Names = Field(default=[])
    """A concept whose items are reversed in the item fits; the paper preset cannot find a sign itself. Repeatable."""
    split_date: Annotated[date | None, BeforeValidator(_first_day)] = None
    """The first day of the later era, as YYYY-MM-DD. Default: the median release date."""
    pick: int | None = Field(default=None, ge=1)
    """Choose this many benchmarks from which the others are best predicted, in place of a short list of up to five."""
    predict: bool = False
    """Predict the score in each empty cell, with an interval."""
    draws: int = Field(default=5000, ge=20, le=100_000)
    """Bootstrap draws under the paper preset."""
    permutations: int = Field(default=9999, ge=19, le=1_000_000)
    """Permutations for the method effect."""
    seed: Seed = 0
    """Seed of the paper preset's draws. Under the default preset it moves only numbers that carry no verdict."""
    jobs: Annotated[int, AfterValidator(_cores)] = Field(default=1, exclude=True)
    """Local cores for the item fits; -1 takes all. Results do not depend on it."""
    scheduler: str | None = Field(default=None, exclude=True)
    """The address of a Dask scheduler for the item fits. Needs the extra 'cluster'."""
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
    min_reliability: Share = 0.5
    """Split-half reliability below which the calibrated preset drops a benchmark."""
    caution_reliability: Share = 0.7
    """Split-half reliability below which a benchmark gets a warning."""
    max_unparsed: Share = 0.1
    """Share of unparsed, empty or truncated replies above which the format screen applies."""
    max_tracking: Share = 0.7
    """Correlation with the parse or refusal rate above which scores count as tracking it."""
    one_trait_at: Share = 0.9
    """Latent correlation beyond which two benchmarks measure one trait."""
