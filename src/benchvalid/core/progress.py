"""Progress of long work: a bar on a terminal, and a few plain lines elsewhere for a command that asks for them."""

import sys
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import TypeVar

from rich.console import Console
from rich.markup import escape
from rich.progress import track

from benchvalid.core.text import printable

Step = TypeVar("Step")
Listener = Callable[[str], None]

_PLAIN_LINES = 4
_LONGEST_SILENCE_SECONDS = 120
_listener: ContextVar[Listener | None] = ContextVar("listener", default=None)
_told: ContextVar[set[str] | None] = ContextVar("told", default=None)


@contextmanager
def telling(listener: Listener | None = None) -> Iterator[None]:
    """Within this, `tell` speaks: to `listener`, or else to an outer one, or else to standard error."""
    token = _listener.set(listener or _listener.get() or _to_standard_error)
    told = _told.set(set())
    try:
        yield
    finally:
        _told.reset(told)
        _listener.reset(token)


def tell(line: str) -> None:
    """Say what is under way, if anyone listens."""
    listener = _listener.get()
    if listener:
        listener(line)


def tell_once(line: str) -> None:
    """As `tell`, unless this line has been told within the same `telling`."""
    told = _told.get()
    if told is not None and line not in told:
        told.add(line)
        tell(line)


def with_progress(steps: Iterable[Step], description: str, total: int) -> Iterator[Step]:
    """Yield `steps` under a bar that vanishes at the end. A log or a pipe gets no bar, but is told now and then."""
    if sys.stderr is None or not sys.stderr.isatty():
        return _with_plain_lines(steps, description, total)
    return iter(track(steps, escape(description), total, console=Console(stderr=True), transient=True))


def _with_plain_lines(steps: Iterable[Step], description: str, total: int) -> Iterator[Step]:
    tell(f"{description}: started")
    lines_told, last_told = 0, time.monotonic()
    for done, step in enumerate(steps, 1):
        yield step
        share = done / max(total, done)
        lines_due = int(share * _PLAIN_LINES)
        if lines_due > lines_told or time.monotonic() - last_told > _LONGEST_SILENCE_SECONDS:
            tell(f"{description}: {share:.0%} done")
            lines_told, last_told = lines_due, time.monotonic()


def _to_standard_error(line: str) -> None:
    if sys.stderr is not None:
        sys.stderr.write(f"{printable(line)}\n")
        sys.stderr.flush()
