"""Plain text as HTML in which no line ends inside a flag or a date."""

import html
import re

from benchvalid.core.text import printable

# Anything longer than a real flag may break, so that it cannot widen the page.
_FLAG = r"--[a-z][a-z0-9-]{0,30}(?![\w-])"
_DATE = r"\d{4}-\d\d(?:-\d\d)?(?![\d-])"
_FLAG_OR_DATE = re.compile(rf"(?<![\w-])(?:{_FLAG}|{_DATE})")


def unbroken(text: str) -> str:
    """Escapes the text. The style sheet does the rest, so that a copied flag has plain hyphens."""
    escaped = html.escape(printable(text, keep="\n"))
    return _FLAG_OR_DATE.sub(r'<span class="whole">\g<0></span>', escaped)
