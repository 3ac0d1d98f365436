"""The commands. Each passes its flags to the function of the same name."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

from cyclopts import App, Parameter

import benchvalid
from benchvalid.cli.flags import DemoFlags, Output, ValidityFlags
from benchvalid.cli.terminal import summarise
from benchvalid.errors import InputError

if TYPE_CHECKING:
    from benchvalid.api.result import Result

app = App(
    name="benchvalid",
    help="Does this AI benchmark score mean what its label says?",
    help_format="plaintext",
    default_parameter=Parameter(negative=()),
)


@app.command(sort_key=0)
def demo(
    name: Literal["simulated", "safetywashing", "obsscaling"] = "simulated", /, *, flags: DemoFlags | None = None
) -> None:
    """What does this tool do?

    Args:
        name: Simulated data with planted faults, which works offline, or a public grid to download.
    """
    call = _Call("demo", flags)
    call.finish(benchvalid.demo(name, **call.options))


@app.command(sort_key=2)
def validity(*paths: Path, flags: ValidityFlags | None = None) -> None:
    """Do these benchmarks measure what their labels say?

    Args:
        paths: Score tables, wide or long, or folders of them.
    """
    call = _Call("validity", flags, paths)
    call.finish(benchvalid.validity(call.inputs(), **call.options))


@app.command(sort_key=9)
def report(result: Path, /, *, out: Path = Path("benchvalid-out/report")) -> None:
    """Draw a saved result again.

    Args:
        result: A result.json, or its folder.
        out: Folder for the page, figures and tables.
    """
    from benchvalid.api.result import redraw  # Keeps --help free of numerical libraries.

    _Call("report", Output(out=out)).finish(redraw(result))


class _Call:
    """One command's options, split into those for the audit and those for its output."""

    def __init__(self, command: str, flags: Output | None, paths: Sequence[Path] = ()) -> None:
        self.command = command
        self.options: dict[str, Any] = flags.given() if flags else {}
        configured: list[Path] = self.options.pop("paths", [])
        self.paths = list(paths) or configured
        self.out: Path = self.options.pop("out", None) or Path("benchvalid-out", command)
        self.report = not self.options.pop("no_report", False)

    def inputs(self) -> list[Path]:
        if not self.paths:
            raise InputError(f"No input was given. Name a file or folder: benchvalid {self.command} PATH.")
        return self.paths

    def finish(self, result: "Result") -> None:
        folder = result.save(self.out, report=self.report)
        summarise(result.findings, folder, about=result.settings.get("about"), report=self.report)
