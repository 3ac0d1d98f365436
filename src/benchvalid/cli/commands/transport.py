from pathlib import Path
from typing import Annotated

from cyclopts import Parameter
from pydantic import BeforeValidator, Field

import benchvalid
from benchvalid.cli.app import Call, app
from benchvalid.cli.flags import LogInputs, Output, UnderLock
from benchvalid.core.options import Names
from benchvalid.core.options.transport import TransportOptions


def _in_fours(value: object) -> object:
    """Repeated flags arrive as one flat list."""
    if isinstance(value, list) and value and not isinstance(value[0], list | tuple):
        return [value[start : start + 4] for start in range(0, len(value), 4)]
    return value


class _Inputs(LogInputs):
    cells: Annotated[list[tuple[float, float, float, float]], BeforeValidator(_in_fours)] = Field(default=[])
    """A B C D in points: shortcut available (familiar, altered), then blocked (familiar, altered). Repeatable."""
    name: Names = Field(default=[])
    """The candidate's name, once for each --cells."""


@Parameter(name="*")
class Flags(Output, UnderLock, TransportOptions, _Inputs):
    pass


@app.command(sort_key=4)
def transport(*paths: Path, flags: Flags | None = None) -> None:
    """Does the score survive blocking a shortcut and changing the interface?

    Args:
        paths: Tables of model, item_family, shortcut, interface and score; scores by prompt variant; or harness logs.
    """
    call = Call("transport", flags, paths)
    call.finish(benchvalid.transport(call.paths, **call.options))
