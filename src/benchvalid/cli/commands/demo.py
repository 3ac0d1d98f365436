from pathlib import Path
from typing import Annotated, Literal

from cyclopts import Parameter

import benchvalid
from benchvalid.cli.app import Call, app
from benchvalid.cli.flags import Output
from benchvalid.core.options import Seed


@Parameter(name="*")
class Flags(Output):
    source: Annotated[Path | None, Parameter(name="--from")] = None
    """A folder that holds the publisher's file, instead of downloading it."""
    seed: Seed = 0
    """Seed of every random choice."""


@app.command(sort_key=0)
def demo(
    name: Literal["simulated", "safetywashing", "obsscaling"] = "simulated", /, *, flags: Flags | None = None
) -> None:
    """What does this tool do?

    Args:
        name: Simulated data with planted faults, which works offline, or a public grid to download.
    """
    call = Call("demo", flags)
    call.finish(benchvalid.demo(name, **call.options))
