"""Which encoding some bytes are in."""

UNICODE = ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "utf-32-le", "utf-32-be")
_ESCAPED = ("iso2022_jp_2", "iso2022_jp_2004", "iso2022_jp_ext")
"""Plain text with a terminal's escape codes can pass for these."""


def encoding_of(content: bytes, *, legacy: bool = False) -> str:
    """One of `UNICODE`, or with `legacy` a code page too, as spreadsheets still write. Decoding may yet fail."""
    import chardet  # Slow to import, and unneeded by --help.

    found = chardet.detect(
        content,
        encoding_era=chardet.EncodingEra.MODERN_WEB,
        max_bytes=len(content) + 1,
        include_encodings=None if legacy else ("ascii", *UNICODE),
        exclude_encodings=_ESCAPED,
        no_match_encoding="utf-8",
        prefer_superset=False,
        compat_names=False,
    )["encoding"]
    return "utf-8" if found is None or found == "ascii" else found
