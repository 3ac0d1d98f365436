"""From the arguments that several audits share to a labelled grid."""

from collections.abc import Mapping, Sequence
from typing import TypeAlias

from benchvalid.core.options import assignments
from benchvalid.core.scores import Grid
from benchvalid.readers.labelling import label_scores
from benchvalid.readers.labels import read_benchmark_labels, read_model_labels
from benchvalid.readers.scores import read_scores
from benchvalid.readers.tables import TableSource

Sources: TypeAlias = TableSource | Sequence[TableSource]
Assignments: TypeAlias = Mapping[str, str] | Sequence[str] | None
Names: TypeAlias = str | Sequence[str]
Pairs: TypeAlias = str | Sequence[str | tuple[str, str]] | Mapping[str, str]


def several(sources: Sources) -> list[TableSource]:
    """One source or many, as a list."""
    return list(sources) if isinstance(sources, Sequence) and not isinstance(sources, str) else [sources]


def header_map(column: Assignments) -> dict[str, str]:
    return assignments(column, "--column", "OURS=THEIRS")


def read_grid(
    scores: Sources,
    benchmarks: TableSource | None,
    models: TableSource | None,
    column: Assignments = None,
    scorer: str | None = None,
) -> Grid:
    columns = header_map(column)
    benchmark_labels = None if benchmarks is None else read_benchmark_labels(benchmarks, columns=columns)
    model_labels = None if models is None else read_model_labels(models, columns=columns)
    listed = [label.benchmark for label in benchmark_labels.labels] if benchmark_labels else []
    read = read_scores(several(scores), columns=columns, listed=listed, scorer=scorer)
    return label_scores(read, benchmark_labels, model_labels)
