"""What does a candidate see?"""

import math
from collections.abc import Sequence

from benchvalid.core.check import Check
from benchvalid.core.layout import Fragment, Section
from benchvalid.core.record import Record
from benchvalid.core.tables import TableRow, grouped
from benchvalid.runner.variants import Variant

_SAMPLED_FAMILIES = 6


class SampleRow(TableRow, table="sample"):
    """One variant as a candidate sees it, from a few item families in every cell."""

    item_family: str
    """The item family."""
    cell: str
    """The cell, control or baseline. In grid mode, the task."""
    prompt: str
    """The prompt, after any system prompt."""
    target: str
    """The right answer."""


def sample_rows(variants: Sequence[Variant]) -> list[SampleRow]:
    """One item of a few evenly spaced families, in every cell."""
    families = grouped(variants, lambda variant: (variant.task.name, variant.family))
    step = math.ceil(len(families) / _SAMPLED_FAMILIES)
    rows = []
    for family in list(families.values())[::step]:
        item = family[0].id.removesuffix(f"/{family[0].cell.name}")
        of_item = [variant for variant in family if variant.id == item or variant.id.startswith(f"{item}/")]
        last_in_cell = {variant.cell.name: variant for variant in of_item}
        rows += [_row(variant) for variant in last_in_cell.values()]
    return rows


def _row(variant: Variant) -> SampleRow:
    prompt = variant.prompt.text
    if variant.system:
        prompt = f"[system] {variant.system}\n\n{prompt}"
    cell = variant.cell.name or variant.task.name
    return SampleRow(item_family=variant.family, cell=cell, prompt=prompt, target=variant.posed.target)


def section(record: Record) -> Section:
    families = grouped(record.rows_of(SampleRow), lambda row: row.item_family)
    return Section(
        "What does a candidate see?",
        "One item from each of a few item families, in every condition. Check that each still asks the same thing, and "
        "that its target is still right.",
        shown=Fragment("sample.html", {"families": families, "unfolded": record.kind == "plan"}) if families else None,
        evidence=[SampleRow.table],
    )


CHECK: Check[object] = Check(tables=[SampleRow], section=section)
