"""What the terminal shows. Users' text is never markup, and its control characters never reach the screen."""

import io
import sys
import textwrap
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

from rich.console import Console
from rich.text import Text

from benchvalid.core.findings import Finding
from benchvalid.core.text import count, printable

if TYPE_CHECKING:
    from benchvalid.core.layout import Answer

_HEADING_STYLES = {"Needs attention": "bold red", "Left open": "bold yellow", "About the data": "bold yellow"}
_WIDEST = 120
_ERROR = "Error: "


class Screen(Console):
    def on_broken_pipe(self) -> None:
        """When a pipe closes, as under `| head`, rich would exit with 1."""
        with suppress(SystemExit):
            super().on_broken_pipe()

    def wrapped(self, text: str, indent: str = "") -> str:
        """Broken only at spaces, so that flags stay whole, and only for a terminal, so that a log can be searched."""
        if not (self.is_terminal and text):
            return indent + printable(text)
        return textwrap.fill(
            printable(text), min(self.width, _WIDEST), initial_indent=indent, subsequent_indent=" " * len(indent),
            break_long_words=False, break_on_hyphens=False,
        )  # fmt: skip


def tolerate_any_encoding() -> None:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")


def say(text: str = "", style: str = "", *, indent: str = "") -> None:
    """One paragraph."""
    console = Screen()
    console.print(Text(console.wrapped(text, indent), style), soft_wrap=True)


def complain(message: str) -> None:
    console = Screen(stderr=True)
    text = Text("\n".join(map(console.wrapped, f"{_ERROR}{message}".split("\n"))))
    text.stylize("bold red", 0, len(_ERROR))
    console.print(text, soft_wrap=True)


def summarise(
    findings: Sequence[Finding],
    folder: Path,
    *,
    about: str | None,
    report: bool,
    answer: "Answer | None" = None,
    verbose: bool = False,
) -> None:
    from benchvalid.cli.summary import in_brief, in_full  # Unneeded by --help.

    summary = in_full(answer, findings) if verbose else in_brief(answer, findings)
    if about:
        say(about, "italic")
    if summary.advice:
        say(summary.advice, "bold")
    for heading, lines in summary.groups.items():
        if heading and lines:
            say()
            say(heading, _HEADING_STYLES.get(heading, "bold"))
        for line in lines:
            say(line.text, indent="  - ")
            if line.remedy:
                say(line.remedy, "dim", indent="    ")
    closing = f"Wrote {folder / ('report.html' if report else 'result.json')}"
    unshown = len(set(findings) - summary.shown)
    if unshown:
        closing += f" ({count(unshown, 'more finding')} there, or with --verbose)"
    say()
    say(closing, "bold")
