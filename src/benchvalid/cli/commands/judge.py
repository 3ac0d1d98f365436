from pathlib import Path

from cyclopts import Parameter

import benchvalid
from benchvalid.cli.app import Call, app
from benchvalid.cli.flags import Columns, Output, UnderLock, Unseeded


@Parameter(name="*")
class Flags(Output, UnderLock, Unseeded, Columns):
    pass


@app.command(sort_key=5)
def judge(*paths: Path, flags: Flags | None = None) -> None:
    """How much of the score is the judge?

    Args:
        paths: Pairwise verdicts, item scores with a scorer column, or harness logs with several scorers.
    """
    call = Call("judge", flags, paths)
    call.finish(benchvalid.judge(call.inputs(), **call.options))
