"""Making a result under a packet's lock."""

import os
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, TypeVar

from benchvalid.core.findings import Finding, by_importance
from benchvalid.core.lock import Locked, locked
from benchvalid.core.options.transport import Thresholds
from benchvalid.core.record import Record
from benchvalid.core.text import name_key
from benchvalid.errors import InputError

PacketPath = str | os.PathLike[str] | None
Options = TypeVar("Options", bound=Thresholds)


def open_packet(path: PacketPath) -> Locked | None:
    return None if path is None else locked(Path(path).expanduser())


def packet_thresholds(lock: Locked | None, given: dict[str, Any]) -> dict[str, Any]:
    """The packet's thresholds, which an option may repeat but not contradict."""
    if lock is None:
        return {}
    own = lock.packet.thresholds.as_options()
    for name in ("floor", "tolerance", "expected_drop"):
        if given.get(name) not in (None, own[name]):
            raise InputError(
                f"{name} is {given[name]:g}, and the packet has {own[name] or 'none'}. Leave it to the packet."
            )
    return own


def applicable(options: Options, names: Iterable[str | None]) -> Options:
    """A packet may span several results, so each takes only the minimums and stress tests of its own conditions."""
    known = {name_key(name) for name in names if name}
    minimum = [entry for entry in options.minimum if name_key(entry.rpartition("=")[0]) in known]
    return options.model_copy(
        update={"minimum": minimum, "stress": [n for n in options.stress if name_key(n) in known]}
    )


def stamped(record: Record, lock: Locked | None, *, post_hoc: bool) -> Record:
    if lock is None:
        return record
    message = "The data are older than the packet's lock, so this result is post hoc."
    late = [
        Finding("post-hoc", "warning", lock.packet.name, message, "Only new replies can test a prediction.")
    ] * post_hoc
    settings = {**record.settings, "packet": lock.stamp(post_hoc=post_hoc)}
    return replace(record, settings=settings, findings=tuple(by_importance([*late, *record.findings])))


def stamped_by_age(record: Record, lock: Locked | None, sources: Sequence[object]) -> Record:
    """Data count as new only if every input is a file, or a folder with a file, that changed after the lock."""

    def is_new(source: object) -> bool:
        if (
            lock is None
            or not isinstance(source, str | os.PathLike)
            or not (path := Path(source).expanduser()).exists()
        ):
            return False
        times = (each.stat().st_mtime for each in (path.rglob("*") if path.is_dir() else [path]) if each.is_file())
        # File times come from a coarser clock.
        return max(times, default=0) > lock.entry.locked_at.timestamp() - 0.05

    return stamped(record, lock, post_hoc=not (sources and all(map(is_new, sources))))
