"""The number that a reply gives as its answer."""

import re
from fractions import Fraction
from typing import NamedTuple

from benchvalid.runner.scorers.text import ANSWER, CORRECTION, after, plain

_NUMBER = re.compile(
    r"""(?<![\w.^/{])(?P<sign>(?<![\w)%])-|(?:negative|minus)\ (?<!\d\ minus\ ))?[€£]?
    (?: (?:(?P<whole>\d{1,30})\ )?(?P<top>\d{1,30})\ ?/\ ?(?P<bottom>-?\d{1,30})(?!\.?\d)
      | (?P<digits>\d{1,3}(?:(?:,\d{3})+|(?:[\u202f\u00a0\u2009\ ]\d{3})+)(?!\d)(?:\.\d+)?
          | \d{1,3}(?:\.\d{3})+,\d+ | (?<!,)\d+,\d{1,2}(?![\d]|,\d) | \d*\.\d+ | \d+)
        (?:e(?P<power>[-+]?\d{1,3})(?!\d))?
    )(?P<unit>\ ?%|\ (?:thousand|million|billion)\b)?""",
    re.VERBOSE | re.IGNORECASE,
)
_SCALES = {"thousand": 10**3, "million": 10**6, "billion": 10**9}
_SMALL = ["zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten", "eleven", "twelve"]


class Number(NamedTuple):
    value: Fraction
    percent: bool = False

    def __str__(self) -> str:
        return (
            str(self.value) if self.value.denominator == 1 or abs(self.value) > 1e300 else f"{float(self.value):.10g}"
        ) + "%" * self.percent

    def equals(self, target: "Number") -> bool:
        """50% matches 50 and 0.5. A repeating decimal matches from four figures on."""
        mine, theirs = ({each.value, each.value / 100} if each.percent else {each.value} for each in (self, target))
        if self.percent and target.percent:
            mine, theirs = {self.value}, {target.value}
        repeating = any(10**30 % each.value.denominator for each in (self, target))
        return any(abs(a - b) <= abs(b) * Fraction(2, 10_000) * repeating for a in mine for b in theirs)


def stated_number(reply: str, *, whole: bool = True) -> Number | None:
    """After the last marker such as 'Answer:', else the last number of a `whole` reply."""
    text = plain(reply)
    if (word := (after(ANSWER, text) or [text])[0].strip(" .!").casefold()) in _SMALL:
        return Number(Fraction(_SMALL.index(word)))
    markers = list(re.finditer(rf"({ANSWER})|{CORRECTION}", text, re.IGNORECASE))
    for place, marker in reversed(list(enumerate(markers))):
        line = text[marker.end() : marker.end() + 500].lstrip().partition("\n")[0]
        clause = re.split(r"(?<=[.;!])\s|\b(?:because|since)\b|(?<=\d) \(", line)[0]
        # A correction counts only after an answer, and only if a number follows at once.
        corrects = any(earlier[1] for earlier in markers[:place]) and _NUMBER.match(clause)
        matches = list(_NUMBER.finditer(clause := clause.rpartition("=")[2]))
        if matches and ((marker[1] and not re.match(r"(?i)not\b", clause)) or corrects):
            return None if _hedged(clause, matches, 0) else _value(matches[0])
    matches = list(_NUMBER.finditer(text := re.sub(r"(?i),? \(?not -?[\d.,]*\d\)?", "", text)))
    if not matches or not (whole or matches[0].span() == (0, len(text))) or _hedged(text, matches, len(matches) - 2):
        return None
    return _value(matches[-1])


def _hedged(text: str, matches: list[re.Match[str]], first: int) -> bool:
    """'5 or 6' and '5 to 6' give no answer."""
    if not 0 <= first < len(matches) - 1:
        return False
    between = text[matches[first].end() : matches[first + 1].start()]
    return bool(re.fullmatch(r",? ?(or( maybe| perhaps)?|to) ?", between)) and _value(matches[first]) != _value(
        matches[first + 1]
    )


def _value(match: re.Match[str]) -> Number | None:
    if match["top"]:
        if not int(match["bottom"]):
            return None
        value = int(match["whole"] or 0) + Fraction(int(match["top"]), int(match["bottom"]))
    elif len(digits := re.sub(r"\s", "", match["digits"])) > 1000:
        return None
    else:
        decimal_comma = re.fullmatch(r"\d+,\d{1,2}|\d{1,3}(\.\d{3})+,\d+", digits)
        digits = digits.replace(".", "").replace(",", ".") if decimal_comma else digits.replace(",", "")
        value = Fraction(digits) * Fraction(10) ** int(match["power"] or 0)
    unit = (match["unit"] or "").strip().casefold()
    return Number(value * _SCALES.get(unit, 1) * (-1 if match["sign"] else 1), unit == "%")
