"""The reply store: one SQLite file that gets each reply as it arrives."""

import hashlib
import json
import sqlite3
import threading
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from benchvalid.core.tables import Row
from benchvalid.errors import InputError
from benchvalid.runner.backends import Call, Reply

FILE_NAME = "replies.sqlite"
VERSION = 1
_APPLICATION = int.from_bytes(b"bvld")
_TABLES = f"""
BEGIN IMMEDIATE;
CREATE TABLE IF NOT EXISTS configurations (configuration TEXT PRIMARY KEY, settings TEXT NOT NULL);
CREATE TABLE IF NOT EXISTS replies (
    configuration TEXT NOT NULL, call TEXT NOT NULL, system TEXT, prompt TEXT NOT NULL, repeat INTEGER NOT NULL,
    reply TEXT NOT NULL, stop TEXT, tokens INTEGER, seconds REAL, logprobs TEXT NOT NULL, lock TEXT,
    PRIMARY KEY (configuration, call)
);
CREATE TABLE IF NOT EXISTS asked (
    model TEXT NOT NULL, configuration TEXT NOT NULL, call TEXT NOT NULL, item TEXT NOT NULL
);
PRAGMA application_id = {_APPLICATION};
PRAGMA user_version = {VERSION};
COMMIT;
"""


def _name(settings: str) -> str:
    return hashlib.sha256(settings.encode()).hexdigest()[:24]


def _storable(text: str | None) -> str | None:
    return text and text.encode(errors="replace").decode()


class Store:
    """`settings` is a candidate's configuration as text. A failed call is not stored, so a rerun tries it again."""

    def __init__(self, database: sqlite3.Connection, lock: str | None) -> None:
        self._database, self._packet_lock, self._lock = database, lock, threading.Lock()

    def replies(self, settings: str) -> dict[str, Reply]:
        query = "SELECT call, reply, stop, tokens, seconds, logprobs, lock FROM replies WHERE configuration = ?"
        rows = self._database.execute(query, [_name(settings)])
        return {
            call: Reply(text, stop, tokens, seconds, tuple(json.loads(scores)), post_hoc=lock != self._packet_lock)
            for call, text, stop, tokens, seconds, scores, lock in rows
        }

    def add(self, settings: str, answered: Iterable[tuple[Call, Reply]]) -> None:
        rows = [
            (
                _name(settings),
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
            )
            for call, reply in answered
        ]
        with self._lock, self._database:
            self._database.execute("INSERT OR IGNORE INTO configurations VALUES (?, ?)", [_name(settings), settings])
            self._database.executemany("INSERT OR IGNORE INTO replies VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)", rows)

    def plan(self, candidates: Sequence[tuple[str, str, Sequence[tuple[Call, Row]]]]) -> None:
        """Record which item each call of the latest run stands for, so that the store alone can be scored again."""
        with self._lock, self._database:
            self._database.execute("DELETE FROM asked")
            for model, settings, calls in candidates:
                rows = ((model, _name(settings), call.digest, json.dumps(item)) for call, item in calls)
                self._database.executemany("INSERT INTO asked VALUES (?, ?, ?, ?)", rows)

    def asked(self) -> Iterator[tuple[Row, Reply]]:
        query = """SELECT model, item, reply, stop, tokens, seconds, logprobs
            FROM asked LEFT JOIN replies USING (configuration, call) ORDER BY asked.rowid"""
        for model, item, text, stop, tokens, seconds, scores in self._database.execute(query):
            reply = (
                Reply(error="no reply was stored")
                if text is None
                else Reply(text, stop, tokens, seconds, tuple(json.loads(scores)))
            )
            yield {"model": model, **json.loads(item)}, reply


def is_store(path: Path) -> bool:
    try:
        with path.open("rb") as file:
            return file.read(16) == b"SQLite format 3\0"
    except OSError:
        return False


@contextmanager
def open_store(path: Path, *, writing: bool = True, lock: str | None = None) -> Iterator[Store]:
    database = None
    try:
        if writing:
            path.parent.mkdir(parents=True, exist_ok=True)
        database = sqlite3.connect(path, timeout=60, check_same_thread=False)
        application, version, tables = (
            database.execute(query).fetchone()[0]
            for query in ("PRAGMA application_id", "PRAGMA user_version", "SELECT count(*) FROM sqlite_master")
        )
        if application != _APPLICATION and (tables or not writing):
            raise InputError(f"{path}: this database is no reply store, and was left alone. Name another with --store.")
        if version > VERSION:
            raise InputError(
                f"{path}: is a version {version} store, and this release reads up to {VERSION}. Upgrade benchvalid."
            )
        if writing:
            # With a write-ahead log, a committed reply survives a kill without waiting for the disk.
            database.executescript(f"PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL; {_TABLES}")
        yield Store(database, lock)
    except (sqlite3.Error, OSError) as error:
        raise InputError(f"{path}: the reply store cannot be used ({error}). Name another with --store.") from error
    finally:
        if database:
            database.close()
