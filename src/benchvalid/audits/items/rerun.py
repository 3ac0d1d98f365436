"""The command that repeats an audit with the keys that were decided on its page."""

import os
import shlex
from collections.abc import Mapping, Sequence
from pathlib import Path

from benchvalid.core.options.commands import ItemsKeywords
from benchvalid.readers.tables.sources import is_stream

SETTING = "command_with_keys"
DOWNLOAD = "keys.csv"
NEW_FOLDER = "benchvalid-out/items-with-keys"
"""The first report stays as it is, and so does any other in the usual folder."""
_NAMING_FILES = ("text", "flags", "benchmarks", "models", "packet")


def command_with_keys(scores: Sequence[object], options: Mapping[str, object]) -> str | None:
    """To be run in the present folder. None if an input is a frame or a pipe, which no command can name again."""
    given = {
        name: _values(options[name])
        for name, field in ItemsKeywords.model_fields.items()
        if name != "keys" and not _is_default(options[name], field.default)
    }
    files = [*scores, *(file for name in _NAMING_FILES for file in given.get(name, ()))]
    if not all(isinstance(file, str | os.PathLike) and not is_stream(file) for file in files):
        return None
    words = ["benchvalid", "items", *map(_path, scores)]
    for name, values in given.items():
        flag = "--" + name.replace("_", "-")
        words += [f"{flag} {_path(value)}" if name in _NAMING_FILES else _option(flag, value) for value in values]
    return " ".join([*words, "--keys", DOWNLOAD, "--out", NEW_FOLDER])


def _is_default(value: object, default: object) -> bool:
    return isinstance(value, str | int | float) and value == default


def _values(value: object) -> list[object]:
    """One for each time that its flag is written."""
    if isinstance(value, Mapping):
        return [f"{ours}={theirs}" for ours, theirs in value.items()]
    if isinstance(value, Sequence) and not isinstance(value, str):
        return list(value)
    return [] if value is None else [value]


def _option(flag: str, value: object) -> str:
    if value is True:
        return flag
    between = "=" if str(value).startswith("-") else " "
    return flag + between + shlex.quote(str(value))


def _path(file: object) -> str:
    """A page gets shared, so a path counts from the present folder, or from ~ where it would name the user."""
    path = Path(os.path.expanduser(os.fspath(file) if isinstance(file, os.PathLike) else str(file)))  # noqa: PTH111 (Path's can raise)
    if path.is_absolute():
        here, home = Path.cwd(), Path(os.path.expanduser("~"))  # noqa: PTH111
        if path.is_relative_to(home) and not here.is_relative_to(home):
            return "~/" + shlex.quote(path.relative_to(home).as_posix())
        # The file's own name stays, though it be a link, since a benchmark may be named after it.
        path = Path(os.path.relpath(path.parent.resolve() / path.name, here))
    written = path.as_posix()
    return shlex.quote(f"./{written}" if written.startswith(("-", "~")) else written)
