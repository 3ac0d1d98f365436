import json
from pathlib import Path
from typing import Annotated, Literal

from cyclopts import App, Parameter

import benchvalid
from benchvalid.cli.app import Call, app
from benchvalid.cli.flags import Output, Unseeded
from benchvalid.cli.terminal import say

_STATUS = {"supported": 0, "refuted": 1, "undecidable": 3}
claim = App(name="claim", help="What am I allowed to say?", sort_key=8)
app.command(claim)


@Parameter(name="*")
class Flags(Output, Unseeded):
    pass


@claim.command(sort_key=1)
def init(packet: Path, /, *, source: Annotated[Path | None, Parameter(name="--from")] = None) -> None:
    """Write a commented packet to fill in.

    Args:
        packet: The TOML file to write.
        source: An experiment file or harness logs, to fill in what they know.
    """
    say(f"Wrote {benchvalid.claim_init(packet, source=source)}. Fill it in, then: benchvalid claim lock {packet}")


@claim.command(sort_key=2)
def lock(packet: Path, /) -> None:
    """Record the claim, predictions and thresholds before the run.

    Args:
        packet: The filled-in TOML file.
    """
    say(f"Locked {packet} as {benchvalid.claim_lock(packet)}.", "bold")
    say(f"Commit it with its lock file, then make the evidence with --packet {packet}.")


@claim.command(sort_key=3)
def check(packet: Path, /, *, flags: Flags | None = None) -> int:
    """Judge the packet on its evidence. Exit status: 0 supported, 1 refuted, 3 undecidable, 2 bad input.

    Args:
        packet: The locked TOML file.
    """
    call = Call("claim", flags)
    call.finish(result := benchvalid.claim_check(packet))
    return _STATUS[result.tables["decision"]["verdict"][0]]


@claim.command(sort_key=4)
def schema(of: Literal["packet", "result"] = "packet", /) -> None:
    """Print a JSON Schema.

    Args:
        of: The packet, or result.json.
    """
    from benchvalid.core.options.packet import Packet
    from benchvalid.core.record import SavedResult

    model = Packet if of == "packet" else SavedResult
    print(
        json.dumps({"$schema": "https://json-schema.org/draft/2020-12/schema", **model.model_json_schema()}, indent=1)
    )
