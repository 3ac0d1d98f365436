"""Each subject's card, with every finding that names the subject."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from itertools import chain, zip_longest
from urllib.parse import quote

from benchvalid.core.findings import Finding
from benchvalid.core.layout import Subject
from benchvalid.core.text import printable

_MOST_UNFOLDED = 25
"""When more subjects than this share a verdict, only examples of it are shown."""
_EXAMPLES = 5
_MOST_UNDER_POINTS = 12
_EXAMPLES_UNDER_POINTS = 6


@dataclass(frozen=True)
class Card:
    subject: Subject
    anchor: str
    findings: Sequence[Finding]
    """Those that are about it."""
    mentions: Sequence[Finding]
    """Those that are about something else, and have its name in their sentence."""

    @property
    def flagged(self) -> bool:
        return self.subject.tone == "bad" or any(finding.severity == "alert" for finding in self.findings)


def cards_of(subjects: Sequence[Subject], findings: Sequence[Finding]) -> list[Card]:
    parts = [subject.parts or [subject.name] for subject in subjects]
    index = _FindingsByName(findings, parts)
    seen: Counter[str] = Counter()
    cards = []
    for subject, names in zip(subjects, parts, strict=True):
        fitting = index.fitting(names)
        about = [finding for finding in fitting if not set(names).isdisjoint(finding.subjects)]
        mentions = [finding for finding in fitting if set(names).isdisjoint(finding.subjects)]
        seen[subject.name] += 1
        repeat = f":{seen[subject.name]}" if seen[subject.name] > 1 else ""
        cards.append(Card(subject, f"card-{quote(printable(subject.name), safe='')}{repeat}", about, mentions))
    return cards


class _FindingsByName:
    """`parts` has the names that make up each subject, such as a model and a benchmark."""

    def __init__(self, findings: Sequence[Finding], parts: Sequence[Sequence[str]]) -> None:
        self._findings = findings
        spelled = _Names(chain(*parts, *(finding.subjects for finding in findings)))
        self._names = [{*finding.subjects, *spelled.within(finding.message)} for finding in findings]
        self._places: defaultdict[str, set[int]] = defaultdict(set)
        for place, names in enumerate(self._names):
            for name in names:
                self._places[name].add(place)
        self._rivals = [set(in_one_position) for in_one_position in zip_longest(*parts)]

    def fitting(self, names: Sequence[str]) -> list[Finding]:
        places = sorted(set().union(*(self._places[name] for name in names)))
        return [self._findings[place] for place in places if self._fits(names, self._names[place])]

    def _fits(self, names: Sequence[str], named: set[str]) -> bool:
        """What is said of one model on another benchmark does not belong on the card of that model on this one."""
        return all(name in named or rivals.isdisjoint(named) for name, rivals in zip(names, self._rivals, strict=False))


class _Names:
    """Finds users' names in a sentence, as a reader's search would. It decides nothing."""

    def __init__(self, names: Iterable[str]) -> None:
        # The longest goes first, so that "MMLU - EM" is not also taken for "MMLU".
        self._names = sorted(filter(None, set(names)), key=len, reverse=True)

    def within(self, sentence: str) -> Collection[str]:
        present = "|".join(re.escape(name) for name in self._names if name in sentence)
        return re.findall(rf"(?<![\w/.-])(?:{present})(?![\w/-]|\.\w)", sentence) if present else ()


def shown_and_folded(cards: Sequence[Card], *, under_points: bool) -> tuple[list[Card], list[Card]]:
    """Beside a public grid only the user's own are shown. Otherwise a flagged subject is never folded."""
    if any(card.subject.is_users for card in cards):
        is_shown = [card.subject.is_users for card in cards]
    elif under_points and len(cards) > _MOST_UNDER_POINTS:
        # The points sum the subjects up, so a long list need not push the figures down the page.
        is_shown = [card.flagged or place < _EXAMPLES_UNDER_POINTS for place, card in enumerate(cards)]
    else:
        totals = Counter(card.subject.verdict for card in cards)
        seen: Counter[str] = Counter()
        is_shown = []
        for card in cards:
            verdict = card.subject.verdict
            seen[verdict] += 1
            is_shown.append(card.flagged or totals[verdict] <= _MOST_UNFOLDED or seen[verdict] <= _EXAMPLES)
    shown = [card for card, is_in_view in zip(cards, is_shown, strict=True) if is_in_view]
    return shown, [card for card, is_in_view in zip(cards, is_shown, strict=True) if not is_in_view]
