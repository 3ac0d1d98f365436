"""What the terminal shows. Users' text is never markup, and its control characters never reach the screen."""

import io
import sys
import textwrap
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from rich.console import Console
from rich.text import Text

from benchvalid.core.findings import Finding
from benchvalid.core.text import count, printable

_GROUPS = (
    ("alert", "Needs attention", "bold red", 8),
    ("result", "Results", "bold", 6),
    ("warning", "About the data", "bold yellow", 20),
)
_MOST_OF_ONE_CODE = 3


def tolerate_any_encoding() -> None:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")


def say(text: str = "", style: str = "", *, indent: str = "") -> None:
    """One paragraph. Only a terminal gets it wrapped, so that a log can be searched."""
    console = Console()
    lines = [indent + printable(text)]
    if console.is_terminal and text:
        lines = textwrap.wrap(
            printable(text), min(console.width, 120), initial_indent=indent, subsequent_indent=" " * len(indent),
            break_long_words=False, break_on_hyphens=False,
        )  # fmt: skip
    console.print(Text("\n".join(lines), style), soft_wrap=True)


def complain(message: str) -> None:
    lines = "\n".join(map(printable, message.split("\n")))
    Console(stderr=True).print(Text.assemble(("Error: ", "bold red"), lines), soft_wrap=True)


def summarise(findings: Sequence[Finding], folder: Path, *, about: str | None, report: bool) -> None:
    if about:
        say(about, "italic")
    shown = 0
    for severity, heading, style, most in _GROUPS:
        seen: Counter[str] = Counter()
        chosen: list[Finding] = []
        for finding in findings:
            seen[finding.code] += finding.severity == severity
            if finding.severity == severity and seen[finding.code] <= _MOST_OF_ONE_CODE and len(chosen) < most:
                chosen.append(finding)
        if chosen:
            say()
            say(heading, style)
        for finding in chosen:
            say(finding.message, indent="  - ")
            if finding.remedy:
                say(finding.remedy, "dim", indent="    ")
        shown += len(chosen)
    say()
    more = f" ({count(len(findings) - shown, 'more finding')} there)" if len(findings) > shown else ""
    say(f"Wrote {folder / ('report.html' if report else 'result.json')}{more}", "bold")
