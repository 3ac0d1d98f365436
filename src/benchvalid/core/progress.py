"""A progress bar for long work."""

import sys
from collections.abc import Iterable, Iterator
from typing import TypeVar

from rich.console import Console
from rich.markup import escape
from rich.progress import track

Step = TypeVar("Step")


def with_progress(steps: Iterable[Step], description: str, total: int) -> Iterator[Step]:
    """Yield `steps` under a bar that vanishes at the end. A log or a pipe gets no bar."""
    if sys.stderr is None or not sys.stderr.isatty():
        return iter(steps)
    return iter(track(steps, escape(description), total, console=Console(stderr=True), transient=True))
