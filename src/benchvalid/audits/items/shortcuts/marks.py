"""An example of a cue, with what gives its key away marked."""

from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Sequence, Set
from dataclasses import dataclass, replace
from itertools import pairwise
from string import ascii_uppercase

import regex
from pydantic import TypeAdapter

from benchvalid.audits.items.shortcuts import reader
from benchvalid.audits.items.shortcuts.reader import Cue
from benchvalid.audits.items.shortcuts.search import Search
from benchvalid.core.items import Item
from benchvalid.core.text import count, name_key
from benchvalid.core.words import LETTER, words

_LONGEST_QUESTION = 240
_WORD = regex.compile(rf"{LETTER}+(?:['\N{{RIGHT SINGLE QUOTATION MARK}}][tT]\b)?|\w\p{{Mark}}*", regex.VERSION1)
_STRAY_SPACES = regex.compile(r"^\s+|\s+$|  +")

WHAT_IS_MARKED = {
    Cue.LENGTH: "The key's length is marked, to compare with the lengths of the other options.",
    Cue.ODD_LENGTH: "The key's length is marked, to compare with the lengths of the other options.",
    Cue.LIKENESS: "Words and numbers that options share are marked, and so is the key's likeness to the others.",
    Cue.STRAY_SPACES: "Spaces at either end of an option, and double spaces, are marked.",
    Cue.PUNCTUATION: "Each punctuation mark is marked, and so is the number of them in the key.",
    Cue.NUMERIC_MIDDLE: "The key's place among the numbers is marked.",
    Cue.CATCH_ALL: "Phrases such as 'all of the above' are marked.",
    Cue.HEDGES: "Words that hedge are marked.",
    Cue.ABSOLUTES: "Absolute words are marked.",
    Cue.NEGATION: "Negations are marked.",
    Cue.RECURRENCE: "How often the key is an option in the benchmark is marked, to compare with the other options.",
    Cue.WORDS: "The words named above are marked wherever an option has them.",
    Cue.MIXTURE: "The blind reader's choice is marked. No single word or measure explains it.",
    Cue.KEY_POSITION: "The key's position is marked.",
    Cue.WORD_OVERLAP: "Words that options repeat from the question are marked, and so is the key's count of them.",
    Cue.CLASS_BALANCE: "How many items have the same key is marked.",
}

Pieces = list[str]
"""A text, cut so that every second piece is marked."""
Span = tuple[int, int]


@dataclass(frozen=True)
class MarkedOption:
    pieces: Pieces
    is_key: bool
    measure: str
    """What the cue measures on it, in words. The key's is marked. Empty if the cue lies in the text alone."""


@dataclass(frozen=True)
class MarkedItem:
    question: Pieces
    options: list[MarkedOption]


AS_JSON = TypeAdapter(MarkedItem)


def marked(item: Item, cue: Cue, search: Search) -> MarkedItem:
    item = replace(item, choices=item.choices if item.key is not None else (*item.choices, item.target))
    parts = zip(item.choices, _spans(item, cue, search), _measures(item, cue, search), strict=True)
    options = [
        MarkedOption(_pieces(choice, spans), place == item.key, measure)
        for place, (choice, spans, measure) in enumerate(parts)
    ]
    if cue is Cue.WORD_OVERLAP:
        return MarkedItem(_pieces(item.question, _spans_of(set(words(item.target)), item.question, words)), options)
    return MarkedItem([end_of(item.question)], options)


def end_of(question: str) -> str:
    return question if len(question) <= _LONGEST_QUESTION else f"…{question[-_LONGEST_QUESTION:]}"


def _spans(item: Item, cue: Cue, search: Search) -> list[list[Span]]:
    """What to mark in each option."""
    choices = item.choices
    patterns = {Cue.STRAY_SPACES: _STRAY_SPACES, Cue.PUNCTUATION: reader.MARK, Cue.CATCH_ALL: reader.CATCH_ALL}
    if cue in patterns:
        return [[found.span() for found in patterns[cue].finditer(choice)] for choice in choices]
    if cue in reader.WORD_LISTS:
        return [_spans_of(reader.WORD_LISTS[cue], choice, reader.tokens) for choice in choices]
    if cue is Cue.WORD_OVERLAP:
        return [_spans_of(set(words(item.question)), choice, words) for choice in choices]
    if cue is Cue.LIKENESS:
        uses = Counter(word for choice in choices for word in set(reader.numbered_words(choice)))
        shared = {word for word, options in uses.items() if options > 1}
        return [_spans_of(shared, choice, reader.numbered_words) for choice in choices]
    if cue is Cue.WORDS and search.reader:
        named = {*search.reader.telling_words[0], *search.reader.telling_words[1]}
        return [_spans_of(named, choice, reader.tokens) for choice in choices]
    return [[] for _ in choices]


def plainness(item: Item, telling_words: tuple[list[str], list[str]]) -> float:
    """How well the item shows the words that the cue names: in the key's favour, and in no other option's."""
    of_keys, of_others = map(set, telling_words)
    used = [set(reader.tokens(choice)) for choice in item.choices]
    merits = [bool(each & of_keys) - bool(each & of_others) for each in used]
    of_key = merits.pop(item.choices.index(item.target))
    return of_key - sum(merits) / len(merits)


def _spans_of(wanted: Set[Hashable], text: str, split: Callable[[str], Sequence[Hashable]]) -> list[Span]:
    """Where those words stand. `split` folds case and accents, so each word is followed back to its place."""
    spans = []
    all_words, passed = split(text), 0
    for written in _WORD.finditer(text):
        size = len(split(written[0]))
        if not wanted.isdisjoint(all_words[passed : passed + size]):
            spans.append(written.span())
        passed += size
    return spans


def _measures(item: Item, cue: Cue, search: Search) -> Iterable[str]:
    choices = item.choices
    match cue:
        case Cue.LENGTH | Cue.ODD_LENGTH:
            return [count(len(choice), "character") for choice in choices]
        case Cue.LIKENESS:
            return [f"{likeness:.0%} like the others" for likeness in reader.likeness(choices)]
        case Cue.PUNCTUATION:
            return [count(len(reader.MARK.findall(choice)), "punctuation mark") for choice in choices]
        case Cue.NUMERIC_MIDDLE:
            return ["a middle number" if inner else "smallest or largest" for inner in reader.numeric_middle(choices)]
        case Cue.RECURRENCE:
            uses = Counter(name_key(choice) for each in search.items for choice in each.choices)
            return [f"offered {count(uses[name_key(choice)], 'time')}" for choice in choices]
        case Cue.MIXTURE:
            return ["the reader's choice" if choice == item.target else "" for choice in choices]
        case Cue.KEY_POSITION:
            return [f"option {_position(place)}" for place in range(len(choices))]
        case Cue.WORD_OVERLAP:
            asked = set(words(item.question))
            return [f"{count(len(asked.intersection(words(choice))), 'word')} from the question" for choice in choices]
        case Cue.CLASS_BALANCE:
            keys = Counter(name_key(each.target) for each in search.items)
            return [f"the key of {count(keys[name_key(choice)], 'item')}" for choice in choices]
    return [""] * len(choices)


def _position(place: int) -> str:
    return ascii_uppercase[place] if place < len(ascii_uppercase) else str(place + 1)


def _pieces(text: str, spans: Sequence[Span]) -> Pieces:
    cuts = [0, *(end for span in spans for end in span), len(text)]
    return [text[start:end] for start, end in pairwise(cuts)]
