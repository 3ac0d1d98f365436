from pathlib import Path
from typing import Annotated, Literal

from cyclopts import Parameter

import benchvalid
from benchvalid.cli.app import Call, app
from benchvalid.cli.flags import Output
from benchvalid.cli.terminal import say
from benchvalid.core.options import Seed


@Parameter(name="*")
class Flags(Output):
    source: Annotated[Path | None, Parameter(name="--from")] = None
    """A folder that holds the publisher's file, instead of downloading it."""
    seed: Seed = 0
    """Seed of every random choice."""


@app.command(sort_key=0)
def demo(
    name: Literal["simulated", "small-models", "safetywashing", "obsscaling"] = "simulated",
    /,
    *,
    flags: Flags | None = None,
) -> None:
    """What does this tool do?

    Args:
        name: A tour of every audit, or a recorded run of real models, both offline; or a public grid to download.
    """
    call = Call("demo", flags)
    call.finish(benchvalid.demo(name, **call.options))
    if name == "simulated":
        from benchvalid.api.tour import write_tour

        say("The other audits:")
        for question, finding in write_tour(call.out, call.options.get("seed", 0), report=call.report):
            say(f"{question} {finding}", indent="  - ")
        say(f"Open {call.out / 'index.html'}" if call.report else f"Their results are in {call.out}", "bold")
