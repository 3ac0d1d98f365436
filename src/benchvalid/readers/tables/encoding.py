"""Bytes in whatever encoding a spreadsheet chose, as UTF-8."""

import re

from benchvalid.core.encoding import UNICODE, encoding_of
from benchvalid.core.findings import Finding
from benchvalid.errors import InputError


def as_utf8(content: bytes, name: str) -> tuple[bytes, list[Finding]]:
    """The content with plain line ends, and a finding that names its encoding if that is not Unicode."""
    encoding = encoding_of(content, legacy=True)
    try:
        text = content.decode(encoding)
        if encoding != "utf-8":  # A large file is not copied without need.
            content = text.encode()
    except UnicodeError as error:
        raise InputError(f"{name}: the text is damaged or in an unknown encoding. Save it as UTF-8.") from error
    if b"\0" in content:
        raise InputError(f"{name}: this is not a text table. Save it as CSV, TSV, JSONL, Parquet or xlsx.")
    content = content.removesuffix(b"\x1a")
    if b"\r" in content:
        content = re.sub(rb"(?<!\r)\r++\n|\r", b"\n", content)
    if encoding in UNICODE:
        return content, []
    message = f"{name} is not Unicode. Its encoding was guessed to be {encoding}."
    remedy = "If names look wrong, save it as UTF-8."
    return content, [Finding("encoding-guessed", "warning", name, message, remedy, doubts_input=True)]
