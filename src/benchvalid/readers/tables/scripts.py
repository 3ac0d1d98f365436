"""Superscripts and subscripts, which must never run into the number or the name before them."""

import re
from string import ascii_lowercase, digits

from benchvalid.readers.tables.numbers import RAISED, SYMBOLS, is_number

SEAM = "\x01"
"""Where a reader of markup met a change of style or a line break. `flattened` removes it."""
_UP, _DOWN, _END = "\x02", "\x03", "\x04"
_SCRIPT = re.compile(rf"\s*+([{_UP}{_DOWN}])([^{_UP}{_DOWN}{_END}]*+){_END}")
_DIGITS_AFTER_SEAM = re.compile(rf"(?<=\d) *+{SEAM}[{SEAM} ]*+(\d[\d.,]*+)(?!\w)")
_NO_MARKERS = str.maketrans("", "", SEAM + _UP + _DOWN + _END)
_RAISE = str.maketrans(digits + ascii_lowercase.replace("q", "") + "-−", RAISED + "⁻⁻", " ")
_FOOTNOTES = re.compile(rf"[-−]?(?:\d++|[a-pr-z]|[{SYMBOLS}]++)(?:, ?(?:\d++|[a-pr-z])|,? ?[{SYMBOLS}]++)*+")


def script(text: str, *, raised: bool) -> str:
    """A superscript or a subscript, held apart until `flattened` sees what it follows."""
    return (_UP if raised else _DOWN) + text.translate(_NO_MARKERS).strip() + _END


def flattened(cell: str) -> str:
    """Plain text, in which a footnote is raised, and anything else that is set small after a number is in brackets."""
    if cell.isprintable():
        return cell
    cell = _DIGITS_AFTER_SEAM.sub(_after_seam, cell).replace(SEAM, "")
    text, *rest = _SCRIPT.split(cell)
    for height, small, after in zip(rest[::3], rest[1::3], rest[2::3], strict=True):
        text += _written(small, text.strip(), raised=height == _UP) + after
    return text.translate(_NO_MARKERS)


def _after_seam(found: re.Match[str]) -> str:
    before = found.string[: found.start()].translate(_NO_MARKERS).strip()
    if not is_number(before):
        return found[0]
    is_set_apart = found.string[found.end() :].lstrip(" %").startswith(SEAM)
    # Plain digits after a styled number may well be the score, so the cell is left to be refused.
    return script(found[1], raised=False) if is_set_apart else f" / {found[1]}"


def _written(small: str, before: str, *, raised: bool) -> str:
    if not small or (raised and _FOOTNOTES.fullmatch(small.strip("()"))):
        return small.strip("()").translate(_RAISE)
    if is_number(before):
        if before.endswith(".") and small.isdigit():
            return small
        if re.fullmatch(r"\d*[.,]\d+", small):
            return f" ({small})"
        return f" [{small}]" if small[0].isalnum() else f" {small}"
    # HumanEval⁺ and F₁ are one word each, and BERT with 'base' below it is two.
    is_one_word = (raised and not small[0].isdigit()) or (small.isdigit() and before[-1:].isalpha())
    return small if is_one_word else f" {small}"
