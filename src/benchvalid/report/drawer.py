"""Figures are drawn in a second process, because their JavaScript engine kills its own when it is short of memory."""

import atexit
import json
import logging
import os
import pickle
import subprocess
import sys
import threading
from collections.abc import Mapping
from contextlib import suppress
from functools import cache
from pathlib import Path
from tempfile import TemporaryFile
from typing import IO, Any, cast

from benchvalid.core.text import printable

_LONGEST_REASON = 200
_SECONDS_TO_END = 10
_ONE_AT_A_TIME = threading.Lock()


class DrawingError(Exception):
    """Its text is for the reader of the report, and says why there are no figures and how to get them."""


def as_svg(spec: Mapping[str, Any]) -> str:
    return cast(str, _convert("vegalite_to_svg", vl_spec=spec, allowed_base_urls=[]))


def as_pdf(svg: str) -> bytes:
    return cast(bytes, _convert("svg_to_pdf", svg=svg))


def _convert(function: str, **arguments: object) -> object:
    request = json.dumps([function, arguments]).encode() + b"\n"
    with _ONE_AT_A_TIME:
        try:
            drawer = _drawer_of(os.getpid())
        except OSError as error:
            raise _failure(f"no process could be started for them: {error.strerror}") from error
        try:
            return drawer.answer(request)
        except BaseException:
            # After an interruption too, or the next figure would get this one's answer.
            _drawer_of.cache_clear()
            drawer.close()
            raise


def _failure(reason: str) -> DrawingError:
    message = (
        f"The figures could not be drawn ({printable(reason[:_LONGEST_REASON])}). No number is affected. "
        "The usual cause is a limit on memory, such as `ulimit -v`. "
        "To draw them, run `benchvalid report result.json` without that limit, or on another machine."
    )
    logging.getLogger("benchvalid").warning(message)
    return DrawingError(message)


class _Drawer:
    def __init__(self) -> None:
        self._errors = TemporaryFile()  # noqa: SIM115 (it lasts as long as the process)
        self._process = subprocess.Popen(
            [sys.executable, "-P", str(Path(__file__).with_name("drawer_process.py"))],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=self._errors,
            env=os.environ | {"PYTHONPATH": os.pathsep.join(filter(None, sys.path))},
        )
        self._requests = cast(IO[bytes], self._process.stdin)
        self._answers = cast(IO[bytes], self._process.stdout)
        atexit.register(self.close)

    def answer(self, request: bytes) -> object:
        try:
            self._requests.write(request)
            self._requests.flush()
            return pickle.load(self._answers)
        except (OSError, EOFError, pickle.UnpicklingError) as error:
            raise _failure(self._last_words()) from error

    def _last_words(self) -> str:
        with suppress(subprocess.TimeoutExpired):
            self._process.wait(_SECONDS_TO_END)
        status = self._process.returncode
        self._errors.seek(0)
        lines = (line.strip("# ") for line in self._errors.read().decode(errors="replace").splitlines())
        return next(filter(None, lines), f"the process that draws them ended with status {status}").rstrip(".")

    def close(self) -> None:
        self._process.kill()
        self._process.wait()
        for file in (self._requests, self._answers, self._errors):
            with suppress(OSError):
                file.close()


@cache
def _drawer_of(_process_id: int) -> _Drawer:
    """It is kept, since the engine takes half a second to start. A forked process gets one of its own."""
    return _Drawer()
