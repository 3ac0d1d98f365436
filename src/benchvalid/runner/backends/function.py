"""A Python function as a model."""

import inspect
from collections.abc import Sequence
from contextlib import ExitStack
from pathlib import Path

from benchvalid.core.options.candidate import Candidate
from benchvalid.runner.backends import Call, Former, Response, Sent
from benchvalid.runner.functions import load_with_code, with_its_neighbours


class Model:
    """The function gets the prompt, and any of `system`, `seed` and `temperature` that it names."""

    batch_size = 1

    def __init__(self, candidate: Candidate, folder: Path) -> None:
        self._candidate = candidate
        self._function, code = load_with_code(candidate.model, folder)
        self._code, self._running = code, ExitStack()
        self.version = code.whole_hash
        edits = [file.stat().st_mtime for file in code.imported.values()]
        self.former = Former(code.file_hash, max(edits)) if edits else None
        self._named = set(inspect.signature(self._function).parameters)
        self.concurrency = candidate.concurrency or 1

    def still_holds(self, call: Call, response: Response) -> bool:
        return True

    def start(self) -> None:
        self._running.enter_context(with_its_neighbours(self._code))

    def answer(self, calls: Sequence[Call]) -> list[Response]:
        (call,) = calls
        offered = {"system": call.system, "seed": call.own_seed, "temperature": self._candidate.temperature}
        keywords = {name: value for name, value in offered.items() if name in self._named}
        text = self._function(call.prompt, **keywords | self._candidate.arguments)
        if not isinstance(text, str):
            raise TypeError(f"the function returned {type(text).__name__}, not text")
        return [Response(text, sent=Sent())]

    def stop(self) -> None:
        self._running.close()
