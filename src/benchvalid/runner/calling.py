"""Making a backend's calls: a few at a time, again where that may help, and no more once the run is to stop.

A rate limit, a server's own error or a timeout earns more tries, after pauses that double. An empty account stops the
run at once. After Ctrl-C no new call starts, and those under way are stored unless a second Ctrl-C gives them up.
"""

import os
import random
import re
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from contextvars import copy_context
from dataclasses import replace
from queue import Empty, SimpleQueue

from benchvalid.core.options.candidate import Candidate
from benchvalid.core.progress import tell, with_progress
from benchvalid.core.text import count
from benchvalid.errors import InputError
from benchvalid.runner.backends import Backend, Call, Response, SettingDropped, TryAgain

Replies = dict[str, Response]
"""By the digest of the call."""

SKIPPED = "not tried, after many failures in a row"
_MOST_FAILURES_IN_A_ROW = 50
_PROBE_EVERY = 20
"""A server that is down should not be asked thousands of times, nor a stretch of bad prompts block all after it."""
_FIRST_PAUSE_SECONDS = 3.0
_LONGEST_PAUSE_SECONDS = 900
_SHORTEST_TOLD_PAUSE_SECONDS = 5
_SECONDS_BETWEEN_WAKES = 0.05
_SECRET_NAME = re.compile(r"(^|_)(KEY|TOKEN|SECRET|PASSWORD)$")
_SHORTEST_NAMED_KEY = 8
_SHORTEST_GUESSED_KEY = 12
"""A shorter value may be an ordinary word, which a reply must keep."""
_LONGEST_ERROR = 300


def _is_secret(variable: str, value: str, candidate: Candidate) -> bool:
    if variable == candidate.api_key_env:
        return len(value) >= _SHORTEST_NAMED_KEY
    return bool(_SECRET_NAME.search(variable)) and len(value) >= _SHORTEST_GUESSED_KEY


def _next_of(results: SimpleQueue[Replies | BaseException]) -> Replies | BaseException:
    """A wait without a timeout would sleep through Ctrl-C, once polars has put in its handler for that signal."""
    while True:
        with suppress(Empty):
            return results.get(timeout=_SECONDS_BETWEEN_WAKES)


class Caller:
    def __init__(self, candidate: Candidate, backend: Backend) -> None:
        self._candidate, self._backend = candidate, backend
        self._secrets = [value for name, value in os.environ.items() if _is_secret(name, value, candidate)]
        self._failures, self._is_started = 0, False
        self._halted = threading.Event()
        self._resume_at = 0.0
        """When the pause that the server asked for ends. It holds for every call."""
        self._in_flight: dict[int, int] = {}
        """How many calls each thread is waiting on."""

    @contextmanager
    def session(self) -> Iterator[None]:
        """The backend starts at the first call, so stored replies need neither a key nor weights."""
        try:
            yield
        finally:
            if self._is_started:
                self._is_started = False
                self._backend.stop()

    def each_batch(
        self, calls: Sequence[Call], work: Callable[[Sequence[Call]], Replies], description: str | None = None
    ) -> Replies:
        """Share the calls out among threads. `work` is to get its replies from `answer`."""
        if not self._is_started:
            self._backend.start()
            self._is_started = True
        self._halted.clear()
        size = self._backend.batch_size
        batches = [calls[start : start + size] for start in range(0, len(calls), size)]
        waiting, results = iter(batches), SimpleQueue[Replies | BaseException]()
        # Daemons, so that a second Ctrl-C ends the program even if a call never returns.
        threads = [
            threading.Thread(target=copy_context().run, args=[self._work, waiting, work, results], daemon=True)
            for _ in batches[: self._backend.concurrency]
        ]
        finished, found = (_next_of(results) for _ in batches), Replies()
        try:
            for thread in threads:
                thread.start()
            for result in with_progress(finished, description, len(batches)) if description else finished:
                if isinstance(result, BaseException):
                    raise result
                found |= result
        except BaseException as error:
            self._halted.set()
            if isinstance(error, KeyboardInterrupt):
                tell(self._stopping())
            # The calls in flight are paid for, so they finish and are stored.
            while any(thread.is_alive() for thread in threads):
                time.sleep(_SECONDS_BETWEEN_WAKES)
            raise
        return found

    def answer(self, batch: Sequence[Call]) -> Replies:
        if self._failures > _MOST_FAILURES_IN_A_ROW and self._failures % _PROBE_EVERY:
            self._failures += 1
            return {call.digest: Response(error=SKIPPED) for call in batch}
        start = time.perf_counter()
        try:
            replies = self._with_retries(batch)
        except Exception as error:
            if isinstance(error, InputError) and self._candidate.is_hosted:
                raise InputError(self._redacted(str(error))) from None
            if len(batch) > 1:
                # One prompt that is too long should not fail its neighbours.
                return {digest: reply for call in batch for digest, reply in self.answer([call]).items()}
            replies = [Response(error=f"{type(error).__name__}: {error}")]
        seconds = round((time.perf_counter() - start) / len(batch), 4)
        replies = [
            replace(
                reply,
                text=self._redacted(reply.text),
                error=reply.error and self._redacted(reply.error)[:_LONGEST_ERROR],
                served=reply.served and self._redacted(reply.served),
                seconds=seconds,
            )
            for reply in replies
        ]
        self._failures = self._failures + 1 if all(reply.error for reply in replies) else 0
        return {call.digest: reply for call, reply in zip(batch, replies, strict=True)}

    def _work(
        self,
        waiting: Iterator[Sequence[Call]],
        work: Callable[[Sequence[Call]], Replies],
        results: SimpleQueue[Replies | BaseException],
    ) -> None:
        try:
            for batch in waiting:
                if self._halted.is_set():
                    return
                results.put(work(batch))
        except BaseException as error:
            self._halted.set()
            results.put(error)

    def _with_retries(self, batch: Sequence[Call]) -> list[Response]:
        retries, pause = 0, 0.0
        while self._may_call_after(pause):
            self._in_flight[threading.get_ident()] = len(batch)
            try:
                return self._backend.answer(batch)
            except SettingDropped:
                pause = 0
            except TryAgain as failure:
                if failure.seconds is not None:
                    self._hold_all_calls(failure.seconds, str(failure))
                if retries == self._candidate.retries:
                    return [Response(error=str(failure))] * len(batch)
                pause = self._backoff(retries) if failure.seconds is None else 0
                retries += 1
            finally:
                del self._in_flight[threading.get_ident()]
        return [Response(error="not tried, as the run was stopped")] * len(batch)

    @staticmethod
    def _backoff(retries: int) -> float:
        """Spread a little, so that calls which failed together do not return together."""
        return float(min(_FIRST_PAUSE_SECONDS * 2**retries, _LONGEST_PAUSE_SECONDS) * random.uniform(1, 1.25))

    def _hold_all_calls(self, seconds: float, reason: str) -> None:
        name, now = self._candidate.name, time.monotonic()
        if seconds > _LONGEST_PAUSE_SECONDS:
            raise InputError(
                f"{name}: the server asks for a pause of {seconds / 60:,.0f} minutes ({reason[:_LONGEST_ERROR]}). "
                "Run again after that. The replies so far are stored."
            )
        is_news = self._resume_at <= now
        self._resume_at = max(self._resume_at, now + seconds)
        if is_news and seconds >= _SHORTEST_TOLD_PAUSE_SECONDS:
            tell(f"{name}: waiting {seconds:.0f} seconds, as the server asks.")

    def _may_call_after(self, pause: float) -> bool:
        """Wait for this pause and for the server's. False as soon as the run is to stop."""
        self._halted.wait(pause)
        while not self._halted.is_set() and time.monotonic() < self._resume_at:
            self._halted.wait(self._resume_at - time.monotonic())
        return not self._halted.is_set()

    def _stopping(self) -> str:
        calls = sum(self._in_flight.copy().values())
        if not calls:
            return "Stopping. No new call starts, and the replies so far are stored."
        return (
            f"Stopping. No new call starts. Waiting for {count(calls, 'call')} to {self._candidate.name}, "
            "to store what is already paid for. Press Ctrl-C again to stop now."
        )

    def _redacted(self, text: str) -> str:
        """Servers echo keys in their errors."""
        for secret in self._secrets:
            text = text.replace(secret, "[secret]")
        return text.encode(errors="replace").decode()
