"""The reply store: one SQLite file that gets each reply as it arrives.

It keeps replies and no grades, so `run` and `score` always grade afresh. Stores of version 1 and 2 did not note an
unusual end to a reply that had some text, so only --fresh replaces such replies.
"""

import hashlib
import json
import os
import re
import socket
import sqlite3
import threading
import time
import uuid
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

from benchvalid.core.replies import Placement, Posed, Reply
from benchvalid.errors import InputError
from benchvalid.runner.backends import Call, Response, Sent, Stored
from benchvalid.runner.database import check_store, explained, for_reading, for_writing, is_read_only

_RESPONSE_COLUMNS = "reply, stop, tokens, seconds, logprobs, sent, reasoned"
_THESE_CALLS = "configuration = :name AND call IN (SELECT value FROM json_each(:calls))"
_ABOUT_CONTEXT = re.compile(r"context.(length|window|limit)|input length|too (long|large)", re.IGNORECASE)

_SECONDS_HELD = 60
_SECONDS_BETWEEN_RENEWALS = 15


class Planned(NamedTuple):
    """A call, with the item that it stands for and the name of that item's scorer."""

    call: Call
    posed: Posed
    scorer: str


def _item_as_json(planned: Planned) -> str:
    item = {name: value for name, value in vars(planned.posed).items() if name != "placement"}
    return json.dumps(item | planned.posed.placement.given() | {"scorer": planned.scorer})


def _item_from_json(text: str) -> Posed:
    item = json.loads(text)
    return Posed(
        benchmark=item["benchmark"],
        item=item["item"],
        question=item["question"],
        target=item["target"],
        other_targets=tuple(item.get("other_targets", ())),
        choices=tuple(item["choices"]),
        labels=tuple(item["labels"]),
        placement=Placement(**{name: item.get(name) for name in Placement.names()}),
        repeat=item["repeat"],
    )


def _name(settings: str) -> str:
    return hashlib.sha256(settings.encode()).hexdigest()[:24]


def _these_calls(settings: str, digests: Iterable[str]) -> dict[str, str]:
    return {"name": _name(settings), "calls": json.dumps(list(digests))}


def _storable(text: str | None) -> str | None:
    return text and text.encode(errors="replace").decode()


def _response(columns: Sequence[Any]) -> Response:
    text, stop, tokens, seconds, scores, sent, reasoned = columns
    if text is None:
        return Response(error="no reply was stored")
    response = Response(text, stop, tokens, seconds, tuple(json.loads(scores)), reasoned=bool(reasoned))
    if sent is not None:
        return replace(response, sent=Sent(**json.loads(sent)))
    # Version 1 kept a server's complaint about the context as a cut-off reply, for which no tokens were counted.
    if stop == "truncated" and tokens is None and _ABOUT_CONTEXT.search(text):
        return Response(error=text)
    return response


class Reservations:
    """One run's reservations. `take` and `release` belong inside the caller's transaction."""

    def __init__(self, database: sqlite3.Connection, guard: threading.Lock) -> None:
        self._database, self._guard = database, guard
        self._run, self._host = uuid.uuid4().hex, socket.gethostname()

    def take(self, configuration: str, call: str) -> bool:
        """Reserve a call, unless a run that is still alive has it."""
        query = "SELECT host, process, expires FROM reservations WHERE configuration = ? AND call = ?"
        holder = self._database.execute(query, [configuration, call]).fetchone()
        if holder and self._is_alive(*holder):
            return False
        row = [configuration, call, self._run, self._host, os.getpid(), time.time() + _SECONDS_HELD]
        self._database.execute("INSERT OR REPLACE INTO reservations VALUES (?, ?, ?, ?, ?, ?)", row)
        return True

    def release(self, configuration: str, call: str) -> None:
        query = "DELETE FROM reservations WHERE configuration = ? AND call = ? AND run = ?"
        self._database.execute(query, [configuration, call, self._run])

    @contextmanager
    def kept_alive(self) -> Iterator[None]:
        """Renew this run's reservations however long a call takes, and give them up at the end."""
        ended = threading.Event()
        renewer = threading.Thread(target=self._renew_until, args=[ended], daemon=True)
        renewer.start()
        try:
            yield
        finally:
            ended.set()
            renewer.join()
            with self._guard, self._database:
                self._database.execute("DELETE FROM reservations WHERE run = ?", [self._run])

    def _renew_until(self, ended: threading.Event) -> None:
        query = "UPDATE reservations SET expires = ? WHERE run = ?"
        while not ended.wait(_SECONDS_BETWEEN_RENEWALS):
            # A missed renewal costs at most a call made twice.
            with suppress(sqlite3.OperationalError), self._guard, self._database:
                self._database.execute(query, [time.time() + _SECONDS_HELD, self._run])

    def _is_alive(self, host: str, process: int, expires: float) -> bool:
        if expires < time.time():
            return False
        if host != self._host or os.name != "posix":
            return True
        try:
            os.kill(process, 0)  # Signal 0 only asks whether the process exists.
        except OSError as error:
            return not isinstance(error, ProcessLookupError)
        return True


class Store:
    """`settings` is a candidate's configuration as text. A failed call is not stored, so a rerun tries it again."""

    def __init__(
        self, database: sqlite3.Connection, path: Path, lock: str | None, *, writable: bool, fresh: bool
    ) -> None:
        self._database, self._packet_lock, self._lock = database, lock, threading.Lock()
        self._path, self._writable = path, writable
        self.reservations = Reservations(database, self._lock)
        self.fresh = fresh
        """Whether this run is to reuse no reply."""
        self.has_set_aside = False
        """Whether this run has put replies out of use."""
        self._added: set[tuple[str, str]] = set()

    def require_writable(self, reason: str) -> None:
        if not self._writable:
            raise InputError(
                f"{self._path}: is read-only, and {reason}. "
                "Copy it to a folder that you can write to, and name the copy with --store."
            )

    def size(self) -> int:
        """How many replies it holds, in use or not."""
        query = "SELECT (SELECT count(*) FROM replies) + (SELECT count(*) FROM earlier_replies)"
        with self._lock:
            return int(self._database.execute(query).fetchone()[0])

    def replies(self, settings: str) -> dict[str, Response]:
        query = f"""SELECT call, lock, served, stored_at, is_dated, {_RESPONSE_COLUMNS}
            FROM replies WHERE configuration = ?"""
        name, found = _name(settings), {}
        with self._lock:
            rows = self._database.execute(query, [name]).fetchall()
        for call, lock, served, stored_at, is_dated, *columns in rows:
            stored = None if (name, call) in self._added else Stored(stored_at, bool(is_dated))
            found[call] = replace(_response(columns), post_hoc=lock != self._packet_lock, served=served, stored=stored)
        return found

    def set_aside(self, settings: str, digests: Iterable[str]) -> None:
        """Put replies out of use. They stay in the file, in the table `earlier_replies`."""
        with self._lock, self._database:
            self._move_to_earlier(_THESE_CALLS, _these_calls(settings, digests))
        self.has_set_aside = True

    def _move_to_earlier(self, condition: str, values: dict[str, str]) -> None:
        self._database.execute(f"INSERT INTO earlier_replies SELECT * FROM replies WHERE {condition}", values)
        self._database.execute(f"DELETE FROM replies WHERE {condition}", values)

    def adopt(self, former: str, settings: str, digests: Iterable[str], changed_at: float) -> None:
        """File under `settings` the replies that an older release stored under `former`, after the given time."""
        query = f"""UPDATE OR IGNORE replies SET configuration = :new
            WHERE {_THESE_CALLS} AND NOT is_dated AND stored_at >= :changed_at"""
        values = {**_these_calls(former, digests), "new": _name(settings), "changed_at": changed_at}
        with self._lock, self._database:
            self._register(settings)
            self._database.execute(query, values)

    def note_served(self, settings: str, digests: Iterable[str], model: str) -> None:
        """An older release noted no model. Today's stands in for it, so that the next change is seen."""
        query = f"UPDATE replies SET served = :model WHERE {_THESE_CALLS} AND served IS NULL"
        with self._lock, self._database:
            self._database.execute(query, {**_these_calls(settings, digests), "model": model})

    def _register(self, settings: str) -> None:
        self._database.execute("INSERT OR IGNORE INTO configurations VALUES (?, ?)", [_name(settings), settings])

    def reserve(self, settings: str, calls: Sequence[Call]) -> list[Call]:
        """The calls that are now this run's to make. Another run is making the rest, or has just made them."""
        query = "SELECT 1 FROM replies WHERE configuration = ? AND call = ? AND sent IS NOT NULL"
        name, reserved = _name(settings), []
        with self._lock, self._database:
            self._database.execute("BEGIN IMMEDIATE")
            for call in calls:
                is_answered = self._database.execute(query, [name, call.digest]).fetchone()
                if not is_answered and self.reservations.take(name, call.digest):
                    reserved.append(call)
        return reserved

    def add(self, settings: str, answered: Iterable[tuple[Call, Response]]) -> None:
        """Store the calls that succeeded, and release all. Only a version 1 reply that no longer holds is replaced."""
        name = _name(settings)
        outdated = "configuration = :name AND call = :call AND sent IS NULL"
        with self._lock, self._database:
            self._register(settings)
            for call, reply in answered:
                self.reservations.release(name, call.digest)
                if not reply.error:
                    self._move_to_earlier(outdated, {"name": name, "call": call.digest})
                    self._added.add((name, call.digest))
                    self._insert(name, call, reply)

    def _insert(self, configuration: str, call: Call, reply: Response) -> None:
        row = (
            configuration,
            call.digest,
            _storable(call.system),
            _storable(call.prompt),
            call.repeat,
            _storable(reply.text),
            reply.stop,
            reply.tokens,
            reply.seconds,
            json.dumps(reply.logprobs),
            self._packet_lock,
            json.dumps(vars(reply.sent or Sent())),
            reply.reasoned,
            reply.served,
            time.time(),
            True,
        )
        self._database.execute(f"INSERT OR IGNORE INTO replies VALUES ({', '.join('?' * len(row))})", row)

    def plan(self, candidates: Sequence[tuple[str, str, Sequence[Planned]]]) -> None:
        """Record which item each call of the latest run stands for, so that the store alone can be scored again."""
        with self._lock, self._database:
            self._database.execute("DELETE FROM asked")
            for model, settings, calls in candidates:
                rows = ((model, _name(settings), planned.call.digest, _item_as_json(planned)) for planned in calls)
                self._database.executemany("INSERT INTO asked VALUES (?, ?, ?, ?)", rows)

    def replan(self, model: str, settings: str, calls: Sequence[Call]) -> None:
        """Record that some of a model's planned calls are made under other settings."""
        query = "UPDATE asked SET configuration = ? WHERE model = ? AND call IN (SELECT value FROM json_each(?))"
        with self._lock, self._database:
            self._database.execute(query, [_name(settings), model, json.dumps([call.digest for call in calls])])

    def asked(self) -> Iterator[Reply]:
        """The replies of the latest run."""
        query = f"""SELECT model, item, {_RESPONSE_COLUMNS}
            FROM asked LEFT JOIN replies USING (configuration, call) ORDER BY asked.rowid"""
        for model, item, *columns in self._database.execute(query):
            yield _response(columns).as_reply(model, _item_from_json(item))


@contextmanager
def open_store(path: Path, *, writing: bool = True, lock: str | None = None, fresh: bool = False) -> Iterator[Store]:
    """A read-only store opens too, and serves any run whose replies it has."""
    check_store(path, writing=writing)
    writable = writing and not is_read_only(path)
    opened = for_writing if writable else for_reading
    with explained(path), ExitStack() as connection:
        store = Store(connection.enter_context(opened(path)), path, lock, writable=writable, fresh=fresh)
        try:
            yield store
        finally:
            # After a second Ctrl-C a thread may still be writing, and closing under it would crash SQLite.
            with store._lock:
                connection.close()
