"""Flags that commands share, and merging them with a config file."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any, ClassVar

from pydantic import Field

from benchvalid.core.options import Checked, Names, Seed, assignments, read_toml
from benchvalid.errors import InputError


class Output(Checked):
    out: Path | None = None
    """Folder for the results. Default: benchvalid-out/COMMAND."""
    no_report: bool = False
    """Skip the page and the figures."""
    config: Path | None = None
    """A TOML file with any of these options. Its paths count from its own folder, and flags override it."""

    labelled_paths: ClassVar[tuple[str, ...]] = ()
    """Options written LABEL=FILE."""

    def given(self) -> dict[str, Any]:
        """What the user set, by flag or in the config file."""
        flags = {name: value for name, value in self._set().items() if name != "config"}
        return flags if self.config is None else self._configured(self.config) | flags

    def _set(self) -> dict[str, Any]:
        return {name: value for name, value in self if name in self.model_fields_set}

    @classmethod
    def _configured(cls, path: Path) -> dict[str, Any]:
        written = {key.replace("-", "_"): value for key, value in read_toml(path).items()}
        if "config" in written:
            raise InputError(f"{path}, config: one config file cannot name another. Merge the two.")
        for name in ("column", *cls.labelled_paths):
            if isinstance(written.get(name), Mapping):
                written[name] = [f"{left}={right}" for left, right in written[name].items()]
        inputs = written.pop("paths", [])
        inputs = inputs if isinstance(inputs, list) else [inputs]
        values = cls.checked(written, str(path))._set()
        for name, value in values.items():
            if name in cls.labelled_paths:
                files = assignments(value, f"{path}, {name}", "LABEL=FILE")
                values[name] = {label: path.parent / Path(file).expanduser() for label, file in files.items()}
            elif isinstance(value, Path):
                values[name] = path.parent / value.expanduser()
            elif cls.model_fields[name].annotation == list[Path]:
                values[name] = [path.parent / entry.expanduser() for entry in value]
        return values | ({"paths": [path.parent / Path(str(entry)).expanduser() for entry in inputs]} if inputs else {})


class Columns(Checked):
    column: Names = Field(default=[])
    """OURS=THEIRS, to read a header of another name, as in score=accuracy. Repeatable."""


class Unseeded(Checked):
    seed: Seed = 0
    """Recorded with the result; this command makes no random choice."""


class UnderLock(Checked):
    packet: Path | None = None
    """A locked claim packet. The result carries its hash, and takes its thresholds."""


class Stored(Checked):
    store: Path | None = None
    """The SQLite file that keeps every reply. Default: replies.sqlite in the output folder."""


class LogInputs(Columns):
    metric: Names = Field(default=[])
    """The metric, filter or scorer to take from harness logs; BENCHMARK=NAME for one benchmark. Repeatable."""
    subtasks: bool = False
    """From harness logs, take a group's subtasks and not the group."""


class GridInputs(LogInputs):
    benchmarks: Path | None = None
    """A table of benchmark, concept and optionally domain, format and direction. Default: guessed from the names."""
    models: Path | None = None
    """A table of model, family and optionally release_date. Default: guessed from the names."""
    scorer: str | None = None
    """The scorer to use where a benchmark has several."""
