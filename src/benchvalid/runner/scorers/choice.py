"""Which option a reply chooses. When in doubt it chooses none."""

import re
from collections.abc import Sequence

from benchvalid.runner.scorers.text import ANSWER, CORRECTION, after, plain

_MARKER = (
    rf"{ANSWER}|\b(?:correct|right|best) (?:option|choice|one) (?:is|would be)\b:?"
    rf"|\bI(?:'d|'ll| would| will)? (?:choose|pick|select|go with)\b|{CORRECTION}"
)
_OPENING = r"""[\s"'(\[]*(?i:(?:probably|clearly|definitely|likely)\s+)?(?i:(?:option|choice|letter)\s*)?["'(\[]*"""
_END = r"(?![\w'’]|[.,]\d|-\w)"
_NOT_A_NOUN = r"(?:is|was|because|since|as|and|or|seems|which|not)\b"
_REJECTED = r"""["')\]]*\s+(?:is|was|seems)(?:n't| not| wrong| incorrect| false)"""
_SEVERAL = -1


def chosen_option(reply: str, labels: Sequence[str], choices: Sequence[str], *, whole: bool = True) -> int | None:
    """`labels` are empty if the choices were not shown. Unless the reply is `whole`, a passing mention is no choice."""
    options, text = _Options(labels, choices), plain(reply)
    if (exact := options.exactly(text)) is not None:
        return exact
    stated = (
        named if (named := options.exactly(line)) is not None else options.leading(line)
        for line in after(_MARKER, text)
    )
    found = next((option for option in stated if option is not None), None)
    if found is None:
        found = options.praised(text)
    if found is None and not options.listed(text):
        found = options.leading(text, alone=True)
    if found is None and whole:
        found = options.mentioned(text)
    return None if found == _SEVERAL else found


class _Options:
    def __init__(self, labels: Sequence[str], choices: Sequence[str]) -> None:
        self.labels = [label.casefold() for label in labels]
        self.choices = [" ".join(plain(choice).casefold().split()).rstrip(".") for choice in choices]
        self.label = "|".join(map(re.escape, sorted(labels, key=len, reverse=True))) or "(?!)"

    def exactly(self, text: str) -> int | None:
        text = " ".join(text.casefold().split()).strip("\"'").rstrip(".!")
        if (bare := text.strip("()[]:")) in self.labels:
            return self.labels.index(bare)
        return self.choices.index(text) if text in self.choices else None

    def leading(self, text: str, *, alone: bool = False) -> int | None:
        """The option that the text starts with. With `alone`, a label must be set off by punctuation."""
        match = re.match(rf"{_OPENING}((?i:{self.label})){_END}", text)
        rest = text[match.end() :] if match else ""
        if match and not self._is_word(match[1], rest) and not re.match(_REJECTED, rest):
            option = self.labels.index(match[1].casefold())
            another = re.match(
                rf"""["')\].]*\s*(?:,|/|&|\bor\b|\band\b)[\s,]*(?:or |and )?{_OPENING}({self.label}){_END}""", rest
            )
            if (another and not self._is_word(another[1], rest[another.end() :])) or re.fullmatch(
                rf"( +({self.label}))+\.?", rest
            ):
                return _SEVERAL
            if not alone or re.match(r"""[ \t]*([\n"').:,\]–—-]|$)""", rest) or self._by_text(rest) == option:
                return option
        if self.labels and re.match(rf"{_OPENING}({self.label}){{2,}}{_END}", text) and self._by_text(text) is None:
            return _SEVERAL if text.split()[0].strip("().").isupper() else None
        return None if alone and len(self._named(text.partition("\n")[0])) > 1 else self._by_text(text)

    def praised(self, text: str) -> int | None:
        found = re.findall(rf"(?<![\w'])({self.label})[\"')\]]* is (?:the )?(?:correct|right|best|answer)\b", text)
        return None if not found else self.labels.index(found[0].casefold()) if len(set(found)) == 1 else _SEVERAL

    def listed(self, text: str) -> bool:
        return len(set(re.findall(rf"(?m)^\W*({self.label})[).:]", text))) > 1

    def mentioned(self, text: str) -> int | None:
        """The one option that the text names, unless it names it to reject it."""
        found = set()
        for match in re.finditer(rf"(?<![\w'.-])({self.label}){_END}", text):
            before, rest = text[max(match.start() - 12, 0) : match.start()], text[match.end() :][:40]
            if not self._is_word(match[1], rest) and (
                not match[1].isdigit() or re.search(r"(?i)(option|choice) $|\($", before)
            ):
                found.add(
                    _SEVERAL
                    if re.search(r"(not|n't)( be)? \W*$", before) or re.match(_REJECTED, rest)
                    else self.labels.index(match[1].casefold())
                )
        if not found:
            for option in (found := self._named(text)).copy():
                name = re.escape(self.choices[option])
                if re.search(rf"(not|n't)( be)?( an?| the)? {name}|{name}{_REJECTED}", text.casefold()):
                    found.add(_SEVERAL)
        return found.pop() if len(found) == 1 else None

    def _is_word(self, label: str, rest: str) -> bool:
        """'A dog' and 'I think' start with no label."""
        if (
            label not in ("A", "a", "I", "i")
            or not re.match(r" +\w", rest)
            or re.match(rf" +({_NOT_A_NOUN}|({self.label})\W*$)", rest)
        ):
            return False
        return self._by_text(rest) != self.labels.index(label.casefold()) or label != "A"

    def _by_text(self, text: str) -> int | None:
        text = " ".join(text.casefold().split()).lstrip("\"'(")
        starts = [
            n
            for n, choice in enumerate(self.choices)
            if choice and re.match(rf"(an? |the )?{re.escape(choice)}{_END}", text)
        ]
        if not starts:
            return None
        best = max(starts, key=lambda option: len(self.choices[option]))
        rest = text.partition(self.choices[best])[2]
        if re.match(_REJECTED, rest):
            return None
        return (
            _SEVERAL
            if (joined := re.match(r",? (or|and) |/", rest)) and self._by_text(rest[joined.end() :]) is not None
            else best
        )

    def _named(self, text: str) -> set[int]:
        text, found = " ".join(text.casefold().split()), set()
        for option in sorted(range(len(self.choices)), key=lambda option: -len(self.choices[option])):
            if self.choices[option]:
                text, times = re.subn(rf"(?<![\w.-]){re.escape(self.choices[option])}{_END}", " ", text)
                found |= {option} if times else set()
        return found
