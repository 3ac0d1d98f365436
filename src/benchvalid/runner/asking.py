"""Getting replies: from the store where it has them, and otherwise from the model, a few at a time."""

import os
import re
import time
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from dataclasses import replace
from pathlib import Path

from benchvalid.core.options.experiment import Candidate
from benchvalid.core.progress import with_progress
from benchvalid.runner.backends import Call, Reply, backend_for, configuration
from benchvalid.runner.store import Store

_MOST_FAILURES_IN_A_ROW, _PROBE_EVERY = 50, 20
"""A server that is down should not be asked thousands of times, nor a stretch of bad prompts block all after it."""
_SECRET_NAME = re.compile(r"(^|_)(KEY|TOKEN|SECRET|PASSWORD)$")


class Asker:
    def __init__(self, candidate: Candidate, folder: Path) -> None:
        self.candidate, self._backend = candidate, backend_for(candidate, folder)
        self.version, self.settings = self._backend.version, configuration(candidate, self._backend)
        self._failures = 0
        self._secrets = [
            value
            for name, value in os.environ.items()
            # A short value may be an ordinary word, which a reply must keep.
            if (name == candidate.api_key_env and len(value) >= 8) or (_SECRET_NAME.search(name) and len(value) >= 12)
        ]

    def ask(self, calls: Sequence[Call], store: Store) -> list[Reply]:
        known, backend = store.replies(self.settings), self._backend
        waiting = list({call.digest: call for call in calls if call.digest not in known}.values())
        if waiting:
            batches = [
                waiting[start : start + backend.batch_size] for start in range(0, len(waiting), backend.batch_size)
            ]
            backend.start()
            pool = ThreadPoolExecutor(backend.concurrency)
            try:
                futures = [pool.submit(self._answer, batch, store) for batch in batches]
                for future in with_progress(as_completed(futures), f"Asking {self.candidate.name}", len(futures)):
                    known |= future.result()
            finally:
                # On an interrupt the calls in flight are paid for, so they finish and are stored.
                pool.shutdown(cancel_futures=True)
                backend.stop()
        return [known[call.digest] for call in calls]

    def _answer(self, batch: list[Call], store: Store) -> dict[str, Reply]:
        start = time.perf_counter()
        try:
            if self._failures > _MOST_FAILURES_IN_A_ROW and self._failures % _PROBE_EVERY:
                self._failures += 1
                return {call.digest: Reply(error="not tried, after many failures in a row") for call in batch}
            replies = self._backend.answer(batch)
        except Exception as error:
            if len(batch) > 1:
                # One prompt that is too long should not fail its neighbours.
                return {digest: reply for call in batch for digest, reply in self._answer([call], store).items()}
            cause = error.__cause__ if type(error).__name__ == "RetryError" and error.__cause__ else error
            replies = [Reply(error=f"{type(cause).__name__}: {cause}")]
        seconds = round((time.perf_counter() - start) / len(batch), 4)
        replies = [
            replace(
                reply,
                text=self._redacted(reply.text),
                error=reply.error and self._redacted(reply.error)[:300],
                seconds=seconds,
            )
            for reply in replies
        ]
        good = [(call, reply) for call, reply in zip(batch, replies, strict=True) if not reply.error]
        store.add(self.settings, good)
        self._failures = 0 if good else self._failures + 1
        return {call.digest: reply for call, reply in zip(batch, replies, strict=True)}

    def _redacted(self, text: str) -> str:
        """Servers echo keys in their errors."""
        for secret in self._secrets:
            text = text.replace(secret, "[secret]")
        return text.encode(errors="replace").decode()
