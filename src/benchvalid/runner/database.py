"""The SQLite file of a reply store: telling it from other files, opening it, and bringing it up to date."""

import os
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path

from benchvalid.errors import InputError

VERSION = 3
_SECONDS_TO_WAIT = 60
_APPLICATION = int.from_bytes(b"bvld")
_STEPS = {
    1: (
        "CREATE TABLE configurations (configuration TEXT PRIMARY KEY, settings TEXT NOT NULL)",
        """CREATE TABLE replies (
            configuration TEXT NOT NULL, call TEXT NOT NULL, system TEXT, prompt TEXT NOT NULL,
            repeat INTEGER NOT NULL, reply TEXT NOT NULL, stop TEXT, tokens INTEGER, seconds REAL,
            logprobs TEXT NOT NULL, lock TEXT, PRIMARY KEY (configuration, call)
        )""",
        "CREATE TABLE asked (model TEXT NOT NULL, configuration TEXT NOT NULL, call TEXT NOT NULL, item TEXT NOT NULL)",
    ),
    2: (
        "ALTER TABLE replies ADD COLUMN sent TEXT",
        "ALTER TABLE replies ADD COLUMN reasoned INTEGER NOT NULL DEFAULT 0",
        """CREATE TABLE reservations (
            configuration TEXT NOT NULL, call TEXT NOT NULL, run TEXT NOT NULL, host TEXT NOT NULL,
            process INTEGER NOT NULL, expires REAL NOT NULL, PRIMARY KEY (configuration, call)
        )""",
    ),
    3: (
        "ALTER TABLE replies ADD COLUMN served TEXT",
        "ALTER TABLE replies ADD COLUMN stored_at REAL",
        "ALTER TABLE replies ADD COLUMN is_dated INTEGER NOT NULL DEFAULT 0",
        "UPDATE replies SET stored_at = :last_written",
        "CREATE TABLE earlier_replies AS SELECT * FROM replies LIMIT 0",
    ),
}
"""The statements that make each version from the one before."""
_MOUNTS = Path("/proc/self/mounts")
_LOCAL_FILE_SYSTEMS = {"btrfs", "ext2", "ext3", "ext4", "f2fs", "overlay", "tmpfs", "xfs", "zfs"}
_JOURNAL_BYTE = 18
_WRITE_AHEAD = b"\2"
"""What that byte of the file's header holds while the database uses a write-ahead log."""


def is_store(path: Path) -> bool:
    try:
        with path.open("rb") as file:
            return file.read(16) == b"SQLite format 3\0"
    except OSError:
        return False


def check_store(path: Path, *, writing: bool = True) -> None:
    """Refuse a file that is no store of ours, without changing it. A new store may take the place of an empty file."""
    remedy = "Name another with --store."
    with explained(path):
        if not path.exists() or (path.is_file() and path.stat().st_size == 0):
            return
        if not path.is_file() or not is_store(path):
            raise InputError(f"{path}: exists and is no reply store, so it was left alone. {remedy}")
        application, version, tables = _marks(path)
    is_blank = (application, version, tables) == (0, 0, 0)
    if application != _APPLICATION and not (writing and is_blank):
        raise InputError(f"{path}: this database is no reply store, and was left alone. {remedy}")
    if version > VERSION:
        raise InputError(
            f"{path}: is a version {version} store, and this release reads up to {VERSION}. Upgrade benchvalid."
        )


def is_read_only(path: Path) -> bool:
    return path.exists() and not (os.access(path, os.W_OK) and os.access(path.resolve().parent, os.W_OK))


@contextmanager
def for_reading(path: Path) -> Iterator[sqlite3.Connection]:
    """An up-to-date copy in memory. The file keeps its version, and its folder need not be writable."""
    last_written = _last_written(path)
    with closing(sqlite3.connect(":memory:", check_same_thread=False)) as copy:
        # Only a connection that can write undoes the half-written change of a killed run.
        access = "mode=rw" if _has_beside(path, "journal") else _untouching_access(path)
        with closing(_connect(path, access)) as original:
            original.backup(copy)
        _upgrade(copy, last_written)
        yield copy


@contextmanager
def for_writing(path: Path) -> Iterator[sqlite3.Connection]:
    path.parent.mkdir(parents=True, exist_ok=True)
    last_written = _last_written(path)
    with closing(_connect(path, "mode=rwc")) as database:
        # A write-ahead log keeps a reply through a kill without waiting for the disk, but it needs shared memory,
        # which a network file system lacks.
        _try_journal(database, "WAL" if _is_on_local_disk(path) else "DELETE")
        database.execute("PRAGMA synchronous = NORMAL")
        _upgrade(database, last_written)
        try:
            yield database
        finally:
            # The last run to leave makes the store a plain file again, which opens anywhere.
            database.execute("PRAGMA busy_timeout = 0")
            _try_journal(database, "DELETE")


@contextmanager
def explained(path: Path) -> Iterator[None]:
    try:
        yield
    except (sqlite3.Error, OSError) as error:
        raise InputError(f"{path}: the reply store cannot be used ({error}). Name another with --store.") from error


def _connect(path: Path, access: str) -> sqlite3.Connection:
    address = f"{path.resolve().as_uri()}?{access}"
    return sqlite3.connect(address, uri=True, timeout=_SECONDS_TO_WAIT, check_same_thread=False)


def _last_written(path: Path) -> float:
    """No reply is newer than this. Opening the store would change it."""
    files = [path, Path(f"{path.resolve()}-wal")]
    return max((file.stat().st_mtime for file in files if file.exists()), default=0)


def _has_beside(path: Path, ending: str) -> bool:
    return Path(f"{path.resolve()}-{ending}").exists()


def _untouching_access(path: Path) -> str:
    """SQLite makes files beside a database that is marked for a write-ahead log, unless told that it cannot change."""
    with path.open("rb") as file:
        file.seek(_JOURNAL_BYTE)
        is_marked = file.read(1) == _WRITE_AHEAD
    return "immutable=1" if is_marked and not _has_beside(path, "wal") else "mode=ro"


def _marks(path: Path) -> tuple[int, int, int]:
    """A database's application, version and number of tables.

    An ordinary connection would fold a write-ahead log into the file, so this one cannot write. The log is still
    read where there is one, since a killed run may have left everything in it.
    """
    access = "immutable=1" if _has_beside(path, "journal") else _untouching_access(path)
    query = """SELECT application_id, user_version, (SELECT count(*) FROM sqlite_master)
        FROM pragma_application_id, pragma_user_version"""
    with closing(_connect(path, access)) as database:
        application, version, tables = database.execute(query).fetchone()
    return application, version, tables


def _is_on_local_disk(path: Path) -> bool:
    """False wherever the system does not say."""
    try:
        mounts = [line.split() for line in _MOUNTS.read_text(errors="replace").splitlines()]
    except OSError:
        return False
    kinds = {Path(mount[1].replace(r"\040", " ")): mount[2] for mount in mounts}
    for folder in path.resolve().parents:
        if folder in kinds:
            return kinds[folder] in _LOCAL_FILE_SYSTEMS
    return False


def _try_journal(database: sqlite3.Connection, mode: str) -> None:
    """The mode stays as it is if another run has the file open, or the disk cannot do it."""
    with suppress(sqlite3.OperationalError):
        database.execute(f"PRAGMA journal_mode = {mode}").fetchall()


def _upgrade(database: sqlite3.Connection, last_written: float) -> None:
    with database:
        database.execute("BEGIN IMMEDIATE")
        (found,) = database.execute("PRAGMA user_version").fetchone()
        for version in range(found + 1, VERSION + 1):
            for statement in _STEPS[version]:
                database.execute(statement, {"last_written": last_written})
            database.execute(f"PRAGMA application_id = {_APPLICATION}")
            database.execute(f"PRAGMA user_version = {version}")
