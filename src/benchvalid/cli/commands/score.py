from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

import benchvalid
from benchvalid.cli.app import Call, app
from benchvalid.cli.flags import Output
from benchvalid.cli.groups import argument_of, grouped
from benchvalid.cli.terminal import say
from benchvalid.core.files import STORE
from benchvalid.core.options.commands import ScoreKeywords
from benchvalid.core.progress import telling


@grouped(scorer=Parameter(consume_multiple=True))
class Flags(Output, ScoreKeywords):
    pass


@app.command(sort_key=7)
def score(*replies: Annotated[Path, argument_of("score")], flags: Flags | None = None) -> None:
    """Score stored replies again, with no call to the candidate."""
    call = Call("score", flags, replies)
    call.options.setdefault("store", call.out / STORE)
    call.check_output("score")
    with telling(say):
        result = benchvalid.score(call.inputs(), **call.options)
    call.finish(result)
