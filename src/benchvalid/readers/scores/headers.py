"""Which of a table's columns hold scores, and which benchmarks they name."""

import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

from benchvalid.core.findings import Finding, Outcome
from benchvalid.core.metric import Scale
from benchvalid.core.scores import NOT_LISTED
from benchvalid.core.text import listing, name_key
from benchvalid.readers import roles
from benchvalid.readers.catalogue import lookup
from benchvalid.readers.metrics.stated import direction_headers
from benchvalid.readers.metrics.words import without_direction
from benchvalid.readers.roles import Use, best_fitting, may_be_score
from benchvalid.readers.tables import Table

EXPECTED = (*roles.MODEL, *roles.BENCHMARK, *roles.PLAIN_SCORE, *roles.ITEM)

_SAMPLE = 60

_JSON_CONTAINER = re.compile(r"^(scores|results|metrics|benchmarks|evals|tasks)\.", re.IGNORECASE)

_WELL_FILLED = 0.8
"""A column with fewer values than this share of the fullest one's is passed over."""
_CROWDED_TOP = 0.25
"""A column on which more than this share of rows have the top value tells few models apart."""
_ROWS_TO_SEE_A_CEILING = 12
_FEWEST_LEVELS = 5

NON_SCORE_COLUMNS = Outcome(
    "non-score-columns",
    "warning",
    "Not read as benchmarks: {columns}.",
    "To use one as a benchmark, list it in a benchmarks table (--benchmarks).",
)
MODEL_COLUMNS = Outcome(
    "model-columns",
    "info",
    "The column {uses}.",
    meaning="A column gave the models' model families, dates, settings or repeats, or the benchmarks' directions.",
)


@dataclass(frozen=True)
class Listed:
    """The names in the user's benchmarks table; false when there is none."""

    names: Collection[str] = ()
    ranges: Mapping[str, Scale] | None = None
    """By name key, the ends that the table gives. None for a command that takes no such table."""
    prefix: str = ""
    """What a table's headers put before each benchmark."""

    @cached_property
    def _keys(self) -> set[str]:
        return set(map(name_key, self.names))

    def __bool__(self) -> bool:
        return bool(self._keys)

    def __contains__(self, header: str) -> bool:
        return name_key(self.name(header)) in self._keys

    def name(self, header: str) -> str:
        """The benchmark's name: the header without its arrow or 'scores.', unless the user's table has that too."""
        if name_key(header) in self._keys:
            return header
        return without_direction(_JSON_CONTAINER.sub("", header.removeprefix(self.prefix))) or header

    def knows(self, name: str) -> bool:
        """Whether it is a benchmark, by the user's table or the catalogue."""
        return name in self or lookup(self.name(name)) is not None

    def share_known(self, names: Sequence[str]) -> float:
        sample = names[:_SAMPLE]
        return sum(map(self.knows, sample)) / max(1, len(sample))


NONE_LISTED = Listed()


def with_reasons(left_out: Mapping[str, str], most: int) -> str:
    return listing((f"'{header}' ({reason})" for header, reason in left_out.items()), most)


def left_out_findings(left_out: Mapping[str, str]) -> Iterator[Finding]:
    """One finding for all columns that are no scores. Unlisted benchmarks are reported when labels are attached."""
    used = [f"'{header}' was {reason}" for header, reason in left_out.items() if isinstance(reason, Use)]
    named = {header: why for header, why in left_out.items() if why != NOT_LISTED and not isinstance(why, Use)}
    if named:
        yield NON_SCORE_COLUMNS.about("scores", columns=with_reasons(named, 40))
    if used:
        yield MODEL_COLUMNS.about("scores", uses=listing(used))


def number_columns(table: Table, taken: Collection[str | None] = ()) -> list[str]:
    """The columns that could hold scores, other than those `taken` for another role."""
    free = table.others({*taken, *table.unnamed, *direction_headers(table)})
    return [header for header in free if may_be_score(header) and table.holds_numbers(header)]


def main_number(table: Table, headers: Sequence[str]) -> str:
    """Of the headers that fit best, the first whose column is well filled and has no crowd at its top.

    Of one score at many levels, such as lengths of context, the first is the easiest. So the middle one stands for all.
    """
    fitting = best_fitting(headers)
    filled = {header: table.texts(header).count() for header in fitting}
    full = [header for header in fitting if filled[header] >= _WELL_FILLED * max(filled.values())]
    if len(full) >= _FEWEST_LEVELS and len({re.sub(r"\d+[kKmM]?", "", header) for header in full}) == 1:
        full = full[len(full) // 2 :]
    return next((header for header in full if not _has_ceiling(table, header)), full[0])


def _has_ceiling(table: Table, header: str) -> bool:
    values = table.texts(header).str.strip_chars("% ").cast(float, strict=False).drop_nulls()
    return len(values) >= _ROWS_TO_SEE_A_CEILING and (values == values.max()).sum() > _CROWDED_TOP * len(values)
