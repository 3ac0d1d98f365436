"""How text is split into words, in any script."""

import unicodedata
from functools import cache
from typing import Literal

import regex

_UNSPACED = r"[\p{Han}\p{Hiragana}\p{Katakana}ー\p{Line_Break=Complex_Context}]"
"""Chinese and Japanese, and the scripts of South-East Asia, such as Thai, Lao, Khmer and Burmese."""
LETTER = rf"[\w--{_UNSPACED}]"
"""A letter, digit or combining mark that runs on into the next, to make one word."""
_WORD = rf"{LETTER}+ | \w\p{{Mark}}*"
_INVISIBLE = regex.compile(r"\p{Default_Ignorable_Code_Point}")
_WITHOUT_TRACE = regex.compile(r"(?!(?<=\P{ASCII})\p{Join_Control}\P{ASCII})\p{Default_Ignorable_Code_Point}")
"""A joiner is invisible too, but can change the shape of the letters on both sides, as in Persian."""
_BEFORE_SMALL_FIGURES = regex.compile(r"(?<=\d)(?=\p{Other_Number})")
"""Normalising would run 10² together into 102."""
_PIECE = regex.compile(r".{1,200}\p{Mark}{0,30}[\u1160-\u11ff]{0,2}")
"""It ends where no accent, and no part of a Korean syllable, is cut off."""
_UNSPACED_LETTER = regex.compile(rf"[{_UNSPACED}&&\p{{Letter}}]", regex.VERSION1)
_UNSPACED_LETTERS_IN_A_WORD = 2


def words(text: str, keep: str = "") -> list[str]:
    """The words in lower case. In a script without spaces, each letter with its marks counts as one.

    `keep` is a verbose pattern of what else matters to the caller, such as a number's sign. It is tried first.
    """
    return _pattern(keep).findall(_folded(text))


def length_in_words(text: str) -> float:
    """Comparable between scripts, as the length of `words` is not."""
    unspaced = len(_UNSPACED_LETTER.findall(text))
    return len(words(text)) - unspaced + unspaced / _UNSPACED_LETTERS_IN_A_WORD


def as_seen(text: str) -> str:
    """The form in which texts that look alike are equal. Case, line breaks and indentation count, as in code."""
    lines = _normalised("NFC", _WITHOUT_TRACE.sub("", text)).strip().splitlines()
    return "\n".join(" " * (len(line) - len(line.lstrip())) + " ".join(line.split()) for line in lines)


@cache
def _pattern(keep: str) -> regex.Pattern[str]:
    return regex.compile(f"{keep}\n| {_WORD}" if keep else _WORD, regex.VERBOSE | regex.VERSION1)


def _folded(text: str) -> str:
    if text.isascii():
        return text.lower()
    shown = _INVISIBLE.sub("", text.replace("\N{ZERO WIDTH SPACE}", " "))
    shown = _BEFORE_SMALL_FIGURES.sub(" ", shown)
    # Folding the Turkish İ would leave a second dot on the i.
    return _normalised("NFKC", shown).replace("İ", "i").casefold()


def _normalised(form: Literal["NFC", "NFKC"], text: str) -> str:
    """Piece by piece, since normalising a long run of accents takes quadratic time."""
    return _PIECE.sub(lambda piece: unicodedata.normalize(form, piece[0]), text)
