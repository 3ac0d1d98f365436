"""The plain record that result.json holds."""

import hashlib
import json
import platform
from collections.abc import Iterable, Mapping
from dataclasses import asdict, dataclass, field
from functools import cached_property
from importlib.metadata import version
from pathlib import Path
from typing import Any, Literal, Self, TypeVar

import polars as pl
from pydantic import BaseModel, Field, TypeAdapter, ValidationError

from benchvalid.core.files import Source
from benchvalid.core.findings import Finding, by_importance
from benchvalid.core.layout import Answer
from benchvalid.core.tables import Evidence, TableRow, Typed
from benchvalid.errors import InputError

SCHEMA = 4
_ANSWER = TypeAdapter(Answer)
"""An answer is saved as it will be read, with 1.0 for 1, so that saving it again keeps the seal."""
Settings = TypeVar("Settings", bound=BaseModel)
_REMEDY = "Give the result.json that a benchvalid command wrote, or run that command again."
_TYPES = {"text": pl.String, "number": pl.Float64, "integer": pl.Int64, "boolean": pl.Boolean}


class SavedResult(BaseModel):
    """A benchvalid result.json."""

    version: int = Field(alias="schema")
    seal: str = ""
    kind: str
    settings: dict[str, Any]
    inputs: list[Source]
    versions: dict[str, str]
    answer: Answer | None = None
    findings: list[Finding]
    columns: dict[str, dict[str, Literal["text", "number", "integer", "boolean"]]]
    tables: dict[str, list[Any]]


def _versions() -> dict[str, str]:
    packages = ("benchvalid", "numpy", "scipy", "polars")
    return {"python": platform.python_version(), **{package: version(package) for package in packages}}


@dataclass(frozen=True, eq=False)
class Record:
    """Everything an audit found, and enough to draw its page again."""

    kind: str
    settings: Mapping[str, Any]
    inputs: tuple[Source, ...]
    findings: tuple[Finding, ...]
    tables: Mapping[str, pl.DataFrame]
    versions: Mapping[str, str] = field(default_factory=_versions)
    intact: bool = True
    """False for one read from a file that was changed after it was written."""
    schema: int = SCHEMA
    """That of the file it was read from, also after an upgrade, since it says which methods made the numbers."""
    derived: frozenset[str] = frozenset()
    """The tables that an upgrade filled in, which the audit did not make when it ran."""
    answer: Answer | None = None
    """The audit's decision, which the exit status, the terminal and the page all read."""

    @classmethod
    def of(cls, kind: str, evidence: Evidence, settings: Mapping[str, Any], inputs: Iterable[Source]) -> Self:
        sources, findings = tuple(dict.fromkeys(inputs)), tuple(by_importance(evidence.findings))
        return cls(kind, dict(settings), sources, findings, dict(evidence.tables))

    def rows_of(self, table: type[Typed], most: int | None = None) -> list[Typed]:
        """A table's rows, or the first `most`; none if there is no such table."""
        return table.from_frame(self.frame_of(table).slice(0, most))

    def frame_of(self, table: type[TableRow]) -> pl.DataFrame:
        """A table as a frame, which is empty if there is no such table."""
        if table.table not in self.tables:
            return table.to_frame([])
        return self.tables[table.table]

    def has(self, table: type[TableRow]) -> bool:
        return table.table in self.tables

    def ran(self, table: type[TableRow]) -> bool:
        """Whether the audit left rows in that table when it ran. Only then do the methods describe it."""
        return table.table not in self.derived and not self.frame_of(table).is_empty()

    @cached_property
    def brought_by_user(self) -> set[str]:
        """The user's own subjects, where the others come from a public grid."""
        return {subject.name for subject in self.answer.subjects if subject.is_users} if self.answer else set()

    def settings_as(self, shape: type[Settings]) -> Settings:
        """The settings that `shape` declares, typed. Any others are passed over."""
        return shape.model_validate(
            {name: value for name, value in self.settings.items() if name in shape.model_fields}
        )

    def to_json(self) -> str:
        """Strict JSON, one table row to a line. `columns` keeps the shape of a table that is empty or all null."""
        head = {
            "schema": SCHEMA,
            "seal": "",
            "kind": self.kind,
            "settings": self.settings,
            "inputs": [asdict(source) for source in self.inputs],
            "versions": self.versions,
            **({"answer": _ANSWER.dump_python(_ANSWER.validate_python(asdict(self.answer)))} if self.answer else {}),
            "findings": [asdict(finding) for finding in self.findings],
            "columns": {
                name: {column: _type_name(kind) for column, kind in table.schema.items()}
                for name, table in self.tables.items()
            },
        }
        tables = ",\n".join(
            f"  {json.dumps(name)}: [\n" + table.write_ndjson().rstrip("\n").replace("\n", ",\n") + "\n  ]"
            for name, table in self.tables.items()
        )
        text = (
            json.dumps(head, indent=1, allow_nan=False).removesuffix("\n}") + f',\n "tables": {{\n{tables}\n }}\n}}\n'
        )
        return text.replace('"seal": ""', f'"seal": "{_seal(text.encode())}"', 1)

    @classmethod
    def read(cls, path: Path) -> Self:
        """Open a result.json, or the one in a folder."""
        path = path / "result.json" if path.is_dir() else path
        return cls.parse(bytes_of_result(path), path)

    @classmethod
    def parse(cls, written: bytes, path: Path) -> Self:
        try:
            content = json.loads(written)
        except (ValueError, RecursionError) as error:
            raise InputError(f"{path}: is not complete JSON ({error}). {_REMEDY}") from error
        schema = content.get("schema") if isinstance(content, dict) else None
        if isinstance(schema, int) and schema > SCHEMA:
            raise InputError(f"{path}: has schema {schema}, and this version reads up to {SCHEMA}. Upgrade benchvalid.")
        try:
            saved = SavedResult.model_validate(content)
        except ValidationError as error:
            first = error.errors()[0]
            place = ".".join(map(str, first["loc"])) or "top level"
            raise InputError(f"{path}, {place}: {first['msg']}. {_REMEDY}") from error
        tables = {}
        for name, rows in saved.tables.items():
            try:
                types = {column: _TYPES[kind] for column, kind in saved.columns[name].items()}
                tables[name] = pl.DataFrame({column: [row[column] for row in rows] for column in types}, schema=types)
            except (KeyError, TypeError, OverflowError, pl.exceptions.PolarsError) as error:
                raise InputError(f"{path}, table '{name}': its rows do not match its columns. {_REMEDY}") from error
        intact = saved.seal == _seal(written.replace(saved.seal.encode(), b"", 1))
        inputs, findings = tuple(saved.inputs), tuple(saved.findings)
        return cls(
            saved.kind,
            saved.settings,
            inputs,
            findings,
            tables,
            saved.versions,
            intact,
            saved.version,
            answer=saved.answer,
        )


def bytes_of_result(path: Path) -> bytes:
    try:
        return path.read_bytes()
    except OSError as error:
        raise InputError(f"{path}: cannot be read ({error.strerror}). {_REMEDY}") from error


def _seal(content: bytes) -> str:
    """The hash of a file whose seal is blank. Git may change line ends, and editors the last one."""
    return hashlib.sha256(content.replace(b"\r\n", b"\n").rstrip()).hexdigest()


def _type_name(kind: pl.DataType) -> str:
    if kind.is_numeric():
        return "number" if kind.is_float() else "integer"
    return "boolean" if kind == pl.Boolean else "text"
