from pathlib import Path
from typing import Annotated

from cyclopts import Parameter
from pydantic import Field

import benchvalid
from benchvalid.cli.app import Call, app
from benchvalid.cli.flags import Columns, Output, Stored, UnderLock, Unseeded
from benchvalid.core.options import Names
from benchvalid.core.options.experiment import Policy


class _Scorers(Columns):
    scorer: Annotated[Names, Parameter(consume_multiple=True)] = Field(default=[])
    """One or more of choice, number, exact, f1, rouge, refusal, judge and pairwise."""
    judge: str | None = None
    """BACKEND:MODEL, or a TOML file with a candidate's fields, for the scorers judge and pairwise."""


@Parameter(name="*")
class Flags(Output, UnderLock, Unseeded, Stored, Policy, _Scorers):
    pass


@app.command(sort_key=7)
def score(*replies: Path, flags: Flags | None = None) -> None:
    """Score stored replies again, with no call to the candidate.

    Args:
        replies: JSON Lines of model, benchmark, item, reply and target; a reply store; or the folder of a run.
    """
    call = Call("score", flags, replies)
    call.options.setdefault("store", call.out / "replies.sqlite")
    call.finish(benchvalid.score(call.inputs(), **call.options))
