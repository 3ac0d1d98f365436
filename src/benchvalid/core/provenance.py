"""Where a result's data came from."""

import hashlib
from dataclasses import dataclass
from pathlib import Path
from typing import Self


@dataclass(frozen=True)
class Source:
    """One input, as result.json records it. `name` holds no absolute path, so a result can be shared."""

    name: str
    sha256: str

    @classmethod
    def of_file(cls, path: Path, name: str | None = None) -> Self:
        with path.open("rb") as file:
            return cls(name or path.name, hashlib.file_digest(file, "sha256").hexdigest())

    @classmethod
    def of_bytes(cls, name: str, content: bytes) -> Self:
        return cls(name, hashlib.sha256(content).hexdigest())
