"""Writing an output folder without leaving stale files in it, or losing the user's."""

import hashlib
import json
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

import polars as pl

from benchvalid.core.files import LEDGER, write_atomically
from benchvalid.core.record import Record

_LABELS = {
    "benchmarks": ("benchmark", "concept", "domain", "format", "higher_is_better", "min", "max", "parent", "target"),
    "models": ("model", "family", "release_date"),
}


def as_csv(table: pl.DataFrame) -> str:
    """CSV in which an apostrophe keeps a spreadsheet from running text as a formula."""
    return table.with_columns(pl.col(pl.String).str.replace(r"^([=+\-@\t\r])", "'$1")).write_csv()


def label_files(record: Record) -> dict[str, str]:
    """The labels that an audit used, in the form that --benchmarks and --models read."""
    return {
        f"labels/{name}.csv": as_csv(record.tables[name].select(*columns, "guessed"))
        for name, columns in _LABELS.items()
        if name in record.tables and {*columns, "guessed"} <= set(record.tables[name].columns)
    }


def write_folder(
    folder: Path, files: Mapping[str, str | bytes], *, editable: Mapping[str, str] | None = None, add: bool = False
) -> None:
    """Write `files`, and those `editable` ones that the user has not changed. Unless `add`, drop our older files."""
    ledger = _read_ledger(folder)

    def ours(name: str) -> bool:
        return name in ledger and _checksum(folder / name) == ledger[name]

    untouched = {name: text for name, text in (editable or {}).items() if ours(name) or not _checksum(folder / name)}
    for name, content in {**files, **untouched}.items():
        write_atomically(folder / name, content)
        ledger[name] = _checksum(folder / name)
    if not add:
        for name in ledger.keys() - files.keys() - untouched.keys():
            if ours(name):
                with suppress(OSError):
                    (folder / name).unlink()
            del ledger[name]
    write_atomically(folder / LEDGER, json.dumps(ledger, indent=1, sort_keys=True))


def _read_ledger(folder: Path) -> dict[str, str | None]:
    try:
        entries = dict(json.loads((folder / LEDGER).read_bytes()))
        return {
            name: value
            for name, value in entries.items()
            if value and folder.resolve() in (folder / name).resolve().parents
        }
    except (OSError, ValueError, TypeError):
        return {}


def _checksum(path: Path) -> str | None:
    try:
        return hashlib.sha256(path.read_bytes()).hexdigest()
    except OSError:
        return None
