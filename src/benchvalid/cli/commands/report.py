from pathlib import Path

from benchvalid.cli.app import Call, app
from benchvalid.cli.flags import Output


@app.command(sort_key=9)
def report(result: Path, /, *, out: Path = Path("benchvalid-out/report")) -> None:
    """Draw a saved result again.

    Args:
        result: A result.json, or its folder.
        out: Folder for the page, figures and tables.
    """
    from benchvalid.api.result import redraw

    Call("report", Output(out=out)).finish(redraw(result))
