"""Reading JSON, JSON Lines and zip members one record at a time, within limits. Nothing is ever executed."""

import json
import re
import struct
import zlib
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import IO, Any
from zipfile import ZipFile, ZipInfo

import zstandard
from pydantic_core import from_json

MOST_RECORD_BYTES = 2**28
MOST_EXPANSION, FREE_EXPANSION = 500, 2**32
"""An archive may unpack to this many times its size, or to this many bytes."""
_STORED, _DEFLATED, _ZSTD = 0, 8, 93
_SPACE = re.compile(r"\s*")
_TOO_LARGE = f"a record is over the limit of {MOST_RECORD_BYTES >> 20} MiB"


class DamagedError(Exception):
    """A file that cannot be read, with the place and the reason."""


def parse(content: bytes) -> Any:
    try:
        return from_json(content)
    except ValueError:
        # The fast parser refuses half a surrogate pair, which a reply cut at a token boundary can hold.
        return json.loads(content)


def read_json(path: Path, each: Mapping[str, Callable[[Any], Any]] | None = None) -> Any:
    """Elements of the top-level lists named in `each` are reduced as they are read. '' names the document itself."""
    with path.open("rb") as raw:
        encoding = "utf-16" if raw.read(2) in (b"\xff\xfe", b"\xfe\xff") else "utf-8-sig"
    with path.open(encoding=encoding) as file:
        stream, each = _Stream(file), each or {}
        if stream.peek() == "{":
            document = {}
            for _ in stream.members("{", "}"):
                key = str(stream.value())
                stream.take(":")
                document[key] = stream.reduced(each.get(key))
        else:
            document = stream.reduced(each.get(""))
        if stream.peek():
            raise stream.damaged("there is text after the end of the JSON")
    return document


class _Stream:
    def __init__(self, file: IO[str]) -> None:
        self.file, self.text, self.at, self.lines, self.decoder = file, "", 0, 1, json.JSONDecoder()

    def damaged(self, reason: str, at: int | None = None) -> DamagedError:
        line = self.lines + self.text.count("\n", 0, self.at if at is None else at)
        return DamagedError(f"line {line}: {reason}")

    def more(self) -> bool:
        held = len(self.text) - self.at
        if held > MOST_RECORD_BYTES:
            raise self.damaged(_TOO_LARGE)
        if not (chunk := self.file.read(min(max(2**20, 3 * held), MOST_RECORD_BYTES + 1 - held))):
            return False
        self.lines += self.text.count("\n", 0, self.at)
        self.text, self.at = self.text[self.at :] + chunk, 0
        return True

    def peek(self) -> str:
        while True:
            self.at = space.end() if (space := _SPACE.match(self.text, self.at)) else self.at
            if self.at < len(self.text) or not self.more():
                return self.text[self.at : self.at + 1]

    def take(self, allowed: str) -> str:
        if not (found := self.peek()) or found not in allowed:
            raise self.damaged("this is not valid JSON" if found else "the file ends early")
        self.at += 1
        return found

    def members(self, opening: str, closing: str) -> Iterator[None]:
        self.take(opening)
        last = self.take(closing) if self.peek() == closing else ","
        while last == ",":
            yield
            last = self.take(f",{closing}")

    def value(self) -> Any:
        self.peek()
        while True:
            try:
                value, end = self.decoder.raw_decode(self.text, self.at)
            except json.JSONDecodeError as error:
                cut = error.pos > len(self.text) - 16 or error.msg.startswith("Unterminated")
                if not (cut and self.more()):
                    raise self.damaged(
                        "the file ends early, or its end is not valid JSON" if cut else "this is not valid JSON",
                        error.pos,
                    ) from error
            else:
                # A number at the very end may go on in the next chunk.
                if end < len(self.text) - 32 or not self.more():
                    self.at = end
                    return value

    def reduced(self, reduce: Callable[[Any], Any] | None) -> Any:
        if reduce is None or self.peek() != "[":
            return self.value()
        return [reduce(self.value()) for _ in self.members("[", "]")]


def read_lines(path: Path, damaged: list[int]) -> Iterator[Any]:
    """The records of a JSON Lines file. The numbers of lines that hold none go to `damaged`."""
    with path.open("rb") as file:
        for number, line in enumerate(iter(lambda: file.readline(MOST_RECORD_BYTES + 1), b""), 1):
            if len(line) > MOST_RECORD_BYTES:
                raise DamagedError(f"line {number}: {_TOO_LARGE}")
            if line.strip():
                try:
                    record = parse(line)
                except ValueError:
                    damaged.append(number)
                else:
                    yield record


class Archive:
    """A zip whose members may be zstd, which `zipfile` cannot unpack before Python 3.14."""

    def __init__(self, file: IO[bytes]) -> None:
        self._file, self._zstd = file, zstandard.ZstdDecompressor()
        # A member that was written again replaces the earlier one.
        self.members = {member.filename: member for member in ZipFile(file).infolist()}
        sizes = [member.file_size for member in self.members.values()]
        if max(sizes, default=0) > MOST_RECORD_BYTES:
            raise DamagedError(_TOO_LARGE)
        if sum(sizes) > max(FREE_EXPANSION, MOST_EXPANSION * file.seek(0, 2)):
            raise DamagedError(f"it unpacks to over {MOST_EXPANSION} times its size, which is the limit")

    def read(self, name: str) -> Any:
        try:
            return parse(self._unpacked(self.members[name]))
        except (ValueError, zlib.error, zstandard.ZstdError, struct.error) as error:
            raise DamagedError(f"member {name} is damaged") from error

    def _unpacked(self, member: ZipInfo) -> bytes:
        self._file.seek(member.header_offset + 26)
        self._file.seek(sum(struct.unpack("<HH", self._file.read(4))), 1)
        content = self._file.read(min(member.compress_size, MOST_RECORD_BYTES))
        if member.compress_type == _ZSTD:
            content = self._zstd.stream_reader(content, read_across_frames=True).read(member.file_size + 1)
        elif member.compress_type == _DEFLATED:
            content = zlib.decompressobj(-15).decompress(content, member.file_size + 1)
        elif member.compress_type != _STORED:
            raise ValueError("unknown compression")
        if len(content) != member.file_size or zlib.crc32(content) != member.CRC:
            raise ValueError("wrong checksum")
        return content
