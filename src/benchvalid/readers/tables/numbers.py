"""Numbers as people write them. A percentage becomes a fraction, as it does in a spreadsheet.

A cell such as 1,234 follows the decimal mark used elsewhere in its column, and then in its file. With none, 1.234 is a
decimal unless the file uses semicolons, and 1,234 is refused.
"""

import math
import re
import unicodedata
from collections.abc import Callable

import polars as pl

MISSING = ("-", "--", "---", "–", "—", "−", "?", ".", "n/a", "n.a.", "na", "#n/a", "<na>", "nan", "none", "null", "\\n")
SYMBOLS = "*＊∗⋆★†‡§¶♠♣♦♢◇◊🥇🥈🥉🏆"
RAISED = "⁰¹²³⁴⁵⁶⁷⁸⁹ᵃᵇᶜᵈᵉᶠᵍʰⁱʲᵏˡᵐⁿᵒᵖʳˢᵗᵘᵛʷˣʸᶻ"
"""With `SYMBOLS`, the footnote marks. Unicode has no raised q."""
CALCULATE = "Open the workbook in a spreadsheet and save it, which stores the value of each formula."
_NUMBER = re.compile(
    r"""(?P<sign>[-+]?) [ ]? (?P<digits>[.,]?\d[\d.,' ]*?) (?:e(?P<power>[-+]?\d{1,4}))? [ ]? (?P<percent>%?)
        (?: [ ]? \(? (?:±|\+/?-) [ ]? [\d.,]+ (?:e-?\d+)? [ ]? (?P<shared>%?) \)? )?    # ± 0.01
    """,
    re.VERBOSE,
)
_ARROWS = "↑↓⬆⬇↗↘▲▼△▽🔺🔻"
_AMOUNT = r"[.,]?\d[\d.,]*+ [ ]? (?:%|pp|pts?)?"
_CHANGE = rf"(?: [{_ARROWS}Δ]\ufe0f? [ ]? [-+−–]? | [-+−–] ) [ ]? {_AMOUNT} | [-+−–]? {_AMOUNT} [{_ARROWS}]"
_ASIDE = re.compile(
    rf"""(?: \( [ ]? (?: (?:{_CHANGE}) [{_ARROWS}]? | [-–{_ARROWS}=] ) [ ]? \)    # a change, as in (+2.2)
           | \( [-+−]? {_AMOUNT} (?: [ ]?[/–;][ ]? | ,[ ] | (?<=,)[ ]? | [ ]?-[ ]? ) [-+−]? {_AMOUNT} \)   # an interval
           | \( \d*[.,]\d+ \)                                                   # a standard error
           | (?: [{_ARROWS}]\ufe0f? [ ]? [-+−]? | (?<=[ ])[+−-](?![ ]) ) {_AMOUNT} [{_ARROWS}]?   # ↑10 or +2.2
           | [{_ARROWS}]\ufe0f?
           | ,?[{SYMBOLS}]++
           | (?P<note>
               \( [^()]* [^\W\d_] [^()]* \)                                     # words, as in (5-shot)
             | \[ [^\[\]]+ \]                                                   # a reference, as in [3]
             | ,?⁻? [{RAISED}₀-₉①-⑳]++                                          # a footnote
             )
         ) [ ]*+""",
    re.VERBOSE,
)
"""What may follow a number without being part of it."""
_HEAD = re.compile(
    rf"""[{SYMBOLS}]*+ [ ]? (?P<number> [^(\[{SYMBOLS}{RAISED}{_ARROWS}₀-₉①-⑳⁻]*? [\d%％.] )
         (?= [ ]*+ (?: $ | [(\[{SYMBOLS}{RAISED}{_ARROWS}₀-₉①-⑳⁻] ) | [ ][-+−][.,]?\d )  [ ]*+""",
    re.VERBOSE,
)
_BRACKETED_SPREAD = re.compile(r"\((?:±|\+/?-)[^()]*\) *")
_TIMES_TEN = re.compile(r" ?[×x·] ?10(⁻?[⁰¹²³⁴-⁹]{1,3})")
_MAY_HAVE_ASIDE = rf"[)）\]{SYMBOLS}{RAISED}{_ARROWS}₀-₉①-⑳]|[\d%]\s[-+−]"
_POWER = re.compile(r"[-+−]?(?:\d|10)⁻?[⁰¹²³⁴-⁹]")
"""5² and 10³ may be powers, where 92¹ is a score with a footnote."""
_LONGEST_NUMBER = 400
_EITHER = r"^[-+−]?[1-9]\d{0,2}[.,]\d{3}(?:$|[^\d.,eE])"
"""1.234 and 1,234: a decimal mark in one country, a thousands separator in the next."""
_WIDE_BRACKETS = str.maketrans("（）", "()")
_TYPOGRAPHY = str.maketrans("−–’", "--'")


class CellError(ValueError):
    """A cell that cannot be read. The table adds the place."""

    def __init__(self, index: int, problem: str) -> None:
        super().__init__(problem)
        self.index = index


def is_missing(cells: pl.Series) -> pl.Series:
    return cells.str.to_lowercase().is_in(MISSING).fill_null(True)


def looks_numeric(cells: pl.Series) -> pl.Series:
    """Whether each cell is shaped like a number, without settling its value."""
    shaped = [text for text in cells.drop_nulls().unique() if _match(text)]
    return cells.is_in(shaped).fill_null(False)


def is_number(text: str) -> bool:
    return _match(text) is not None


def without_asides(cells: pl.Series) -> tuple[pl.Series, pl.Series]:
    """The numbers without what is written beside them, and the positions of those with a note, as in 86.1 (5-shot)."""
    parts = {text: _parts(text) for text in cells.filter(cells.str.contains(_MAY_HAVE_ASIDE)).unique()}
    bare = {text: number for text, (number, _) in parts.items() if number != text and _match(number)}
    noted = [text for text in bare if parts[text][1]]
    positions = cells.is_in(noted).arg_true() if noted else pl.Series(dtype=pl.UInt32)
    return cells.replace(bare) if bare else cells, positions


def _parts(text: str) -> tuple[str, bool]:
    """The text before a run of asides that reaches its end, and whether one of them is a note."""
    if len(text) > _LONGEST_NUMBER or _POWER.match(text):
        return text, False
    text = " ".join(text.translate(_WIDE_BRACKETS).split())
    text = _TIMES_TEN.sub(lambda power: "e" + unicodedata.normalize("NFKC", power[1]), text)
    if not (head := _HEAD.match(text)):
        return text, False
    number, at, has_note = head["number"], head.end(), False
    if spread := _BRACKETED_SPREAD.match(text, at):
        number, at = f"{number} {spread[0].strip()}", spread.end()
    while at < len(text):
        if not (aside := _ASIDE.match(text, at)):
            return text, False
        at, has_note = aside.end(), has_note or bool(aside["note"])
    return number, has_note


def decimal_marks(cells: pl.Series) -> set[str]:
    """The marks that some cell uses in a way that can only be decimal."""
    pattern = r"^(?:\*\*)?[-+−]?(?:(?:0?|\d{4,}|\d{1,3}(?:[G ']\d{3})+)M\d+|\d+M(?:\d{1,2}|\d{4,}))(?:$|[^\d.,])"
    return {
        mark
        for mark, group in (".,", ",.")
        if cells.str.contains(pattern.replace("M", f"[{mark}]").replace("G", group)).any()
    }


def parse_numbers(cells: pl.Series, settle: Callable[[str], str | None], within: pl.Series | None) -> pl.Series:
    """`settle` gives the decimal mark to use for a cell like 1.234, given the mark in it, or None if unknown."""
    values = cells.cast(pl.Float64, strict=False)
    odd = cells.is_not_null() & ~values.is_finite().fill_null(False)
    either = cells.str.contains(_EITHER).fill_null(False)
    marks: dict[str, str | None] = {}
    if either.any():
        written = cells.filter(either).str.extract(r"([.,])").unique()
        marks = {mark: settle(mark) for mark in written}
        if marks != {".": "."}:
            odd |= either
    if not odd.any():
        return values
    texts = cells.filter(odd).unique(maintain_order=True)
    # Plain decimal commas may be millions of distinct values, so they skip the Python loop.
    quick = texts.str.replace(",", ".", literal=True).cast(pl.Float64, strict=False)
    slow = ~quick.is_finite().fill_null(False) | texts.str.contains(_EITHER)
    parsed = []
    for text in texts.filter(slow):
        try:
            parsed.append(_parse(text, marks))
        except ValueError as error:
            raise CellError((cells == text).arg_true()[0], str(error)) from error
    if parsed:
        quick = quick.scatter(slow.arg_true(), pl.Series(parsed, dtype=pl.Float64))
    values = values.scatter(odd.arg_true(), cells.filter(odd).replace_strict(texts, quick, return_dtype=pl.Float64))
    if texts.str.contains("[%％]").any():
        _refuse_mixed_percent(cells, values, within)
    return values


def _match(text: str) -> re.Match[str] | None:
    if len(text) > _LONGEST_NUMBER:
        return None
    text, _ = _parts(text)
    if any(char.isnumeric() and not char.isdecimal() for char in text):  # NFKC would turn ² into one more digit
        return None
    return _NUMBER.fullmatch(unicodedata.normalize("NFKC", text).translate(_TYPOGRAPHY).lower().removeprefix("'"))


def _parse(text: str, marks: dict[str, str | None]) -> float | None:
    if text.lower().rstrip(SYMBOLS + RAISED + " ") in MISSING:
        return None
    problem = f"'{text[:60]}' is not a finite number. Correct it, or leave the cell blank if the value is missing."
    if text.startswith("="):
        raise ValueError(f"'{text[:60]}' is a formula without a value. {CALCULATE}")
    if not (match := _match(text)):
        raise ValueError(problem)
    digits = match["digits"].strip()
    mark = _decimal_mark(text, digits, marks)
    whole, _, fraction = digits.partition(mark) if mark else (digits, "", "")
    if not re.fullmatch(r"\d*|[1-9]\d{0,2}([.,' ])\d{3}(\1\d{3})*", whole) or not re.fullmatch(r"\d*", fraction):
        raise ValueError(problem)
    power = int(match["power"] or 0) - (2 if match["percent"] or match["shared"] else 0)
    value = float(f"{match['sign']}{re.sub(r'[^0-9]', '', whole) or 0}.{fraction}e{power}")
    if not math.isfinite(value):
        raise ValueError(problem)
    return value


def _decimal_mark(text: str, digits: str, marks: dict[str, str | None]) -> str:
    """The mark before the fraction, or an empty text for a whole number. One that comes twice groups thousands."""
    last = next((char for char in reversed(digits) if char in ".,"), "")
    if not re.match(_EITHER, digits):
        return last if digits.count(last) == 1 else ""
    if (mark := marks.get(last)) is None:
        raise ValueError(
            f"'{text}' could mean {digits.replace(last, '')} or {digits.replace(last, '.')}0. Write it as one of those."
        )
    return mark


def _refuse_mixed_percent(cells: pl.Series, values: pl.Series, within: pl.Series | None) -> None:
    frame = pl.DataFrame({"text": cells, "value": values}).with_row_index()
    frame = frame.with_columns(group=pl.lit(0) if within is None else within)
    percent = pl.col("text").str.contains("[%％]")
    example = pl.col("text").filter(percent).first().over("group")
    # Zero is the same on both scales.
    bare = frame.with_columns(example=example).filter(~percent, pl.col("value") != 0, pl.col("example").is_not_null())
    if bare.height:
        row = bare.row(0, named=True)
        raise CellError(
            row["index"],
            f"'{row['text']}' has no % sign but '{row['example']}' has, so the scale is unclear. Use one scale.",
        )
