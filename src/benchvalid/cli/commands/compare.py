from pathlib import Path
from typing import Annotated

import benchvalid
from benchvalid.cli.app import Call, app
from benchvalid.cli.flags import Output
from benchvalid.cli.groups import argument_of, grouped
from benchvalid.core.options.commands import CompareKeywords
from benchvalid.errors import InputError

_MOST_INPUTS = 2


@grouped()
class Flags(Output, CompareKeywords):
    pass


@app.command(sort_key=3.5)
def compare(
    old: Annotated[Path | None, argument_of("compare")] = None,
    new: Annotated[Path | None, argument_of("compare", "new")] = None,
    /,
    *,
    flags: Flags | None = None,
) -> int:
    """Is the new model worse? Exit status: 0 no drop shown, 1 worse, 2 bad input, 3 could not look, 4 crashed."""
    call = Call("compare", flags, [path for path in (old, new) if path])
    if not 0 < len(call.paths) <= _MOST_INPUTS:
        raise InputError("Give two files or folders, as in: benchvalid compare OLD NEW.")
    call.check_output("compare")
    result = benchvalid.compare(*call.paths, **call.options)
    call.finish(result)
    return int(result.settings["exit_status"])
