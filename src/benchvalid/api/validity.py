"""The audit across benchmarks."""

from collections.abc import Mapping, Sequence
from datetime import date
from typing import Literal

from benchvalid.analyses.validity import audit_validity
from benchvalid.api.inputs import Assignments, Names, Pairs, Sources, header_map, read_grid, several
from benchvalid.api.result import Result
from benchvalid.core.options import assignments
from benchvalid.core.options.validity import ValidityOptions
from benchvalid.core.record import Record
from benchvalid.readers.scores import read_scores
from benchvalid.readers.tables import TableSource


def validity(
    scores: Sources,
    *,
    benchmarks: TableSource | None = None,
    models: TableSource | None = None,
    column: Assignments = None,
    scorer: str | None = None,
    reference: Sources | None = None,
    alternative: Mapping[str, Sources] | Sequence[str] | None = None,
    preset: Literal["calibrated", "paper"] = "calibrated",
    keep_all: bool = False,
    exclude: Names = (),
    relabel: Pairs = (),
    negative_control: Names = (),
    set_aside: Names = (),
    opposed: Pairs = (),
    reverse_code: Names = (),
    split_date: date | str | None = None,
    draws: int = 5000,
    permutations: int = 9999,
    seed: int = 0,
    jobs: int = 1,
    scheduler: str | None = None,
    min_shared: int = 5,
    min_families: int = 5,
    caution_families: int = 20,
    converges_at: float = 0.5,
    min_reference: float = 0.5,
    max_confounding: float = 0.7,
    min_spanning: int = 3,
    min_reliability: float = 0.5,
    caution_reliability: float = 0.7,
    max_unparsed: float = 0.1,
    max_tracking: float = 0.7,
    one_trait_at: float = 0.9,
) -> Result:
    """Do these benchmarks measure what their labels say?

    `scores` is a path or a pandas or Polars frame, or a list of them. Labels that `benchmarks` and `models` do not
    give are guessed. Each keyword is the option of `benchvalid validity` with that name.
    """
    options = ValidityOptions.among(locals())
    grid, columns = read_grid(scores, benchmarks, models, column, scorer), header_map(column)
    published = None if reference is None else read_scores(several(reference), columns=columns)
    others = {
        label: read_scores(several(source), columns=columns)
        for label, source in assignments(alternative, "--alternative", "LABEL=FILE").items()
    }
    evidence = audit_validity(grid, options, reference=published, alternatives=others)
    inputs = [source for read in (grid.scores, published, *others.values()) if read for source in read.sources]
    settings = options.model_dump(mode="json") | {"column": columns, "scorer": scorer, "alternative": list(others)}
    return Result(Record.of("validity", evidence, settings, inputs))
