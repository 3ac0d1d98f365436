from pathlib import Path

from cyclopts import Parameter
from pydantic import Field

import benchvalid
from benchvalid.cli.app import Call, app
from benchvalid.cli.flags import GridInputs, Output, UnderLock
from benchvalid.core.options.items import ItemsOptions


class _Inputs(GridInputs):
    text: list[Path] = Field(default=[])
    """The items' id, question, target and choices, for the shortcut tests. Repeatable."""
    keys: Path | None = None
    """A table of item and corrected target, to mark the recorded answers again."""


@Parameter(name="*")
class Flags(Output, UnderLock, ItemsOptions, _Inputs):
    pass


@app.command(sort_key=3)
def items(*paths: Path, flags: Flags | None = None) -> None:
    """Which items are broken, mis-keyed or answerable by a shortcut?

    Args:
        paths: Long tables with an item column, or folders of item matrices or harness logs.
    """
    call = Call("items", flags, paths)
    call.finish(benchvalid.items(call.inputs(), **call.options))
