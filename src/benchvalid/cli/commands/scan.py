from pathlib import Path

from cyclopts import Parameter

import benchvalid
from benchvalid.cli.app import Call, app
from benchvalid.cli.flags import LogInputs, Output, UnderLock, Unseeded


@Parameter(name="*")
class Flags(Output, UnderLock, Unseeded, LogInputs):
    pass


@app.command(sort_key=1)
def scan(*paths: Path, flags: Flags | None = None) -> None:
    """What is in my files and logs, is it healthy, and which audits can it support?

    Args:
        paths: Files or folders of harness output or score tables, in any mix.
    """
    call = Call("scan", flags, paths)
    call.finish(benchvalid.scan(call.inputs(), **call.options))
