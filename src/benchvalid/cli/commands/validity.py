from pathlib import Path
from typing import ClassVar

from cyclopts import Parameter
from pydantic import Field

import benchvalid
from benchvalid.cli.app import Call, app
from benchvalid.cli.flags import GridInputs, Output, UnderLock
from benchvalid.core.options import Names
from benchvalid.core.options.validity import ValidityOptions


class _Inputs(GridInputs):
    reference: Path | None = None
    """Published scores of the same models, to check the answer format against."""
    alternative: Names = Field(default=[])
    """LABEL=FILE, the same benchmarks scored another way, such as by another judge. Repeatable."""


@Parameter(name="*")
class Flags(Output, UnderLock, ValidityOptions, _Inputs):
    labelled_paths: ClassVar[tuple[str, ...]] = ("alternative",)


@app.command(sort_key=2)
def validity(*paths: Path, flags: Flags | None = None) -> None:
    """Do these benchmarks measure what their labels say?

    Args:
        paths: Score tables, wide or long, or folders of tables, item matrices or harness logs.
    """
    call = Call("validity", flags, paths)
    call.finish(benchvalid.validity(call.inputs(), **call.options))
