"""Which cues explain a shortcut that works."""

from typing import NamedTuple

import numpy as np

from benchvalid.analyses.items.blind import rules, wording
from benchvalid.analyses.items.blind.attempts import Kinship
from benchvalid.analyses.items.blind.reader import BlindReader
from benchvalid.analyses.items.blind.search import Search, ShortcutScore, corrected
from benchvalid.core.items import Item
from benchvalid.core.results.items_shortcuts import Cue, Shortcut, ShortcutVerdict

_EXAMPLES = 3
CUE_OF_RULE = {
    Shortcut.KEY_POSITION: Cue.KEY_POSITION,
    Shortcut.LONGEST_OPTION: Cue.LENGTH,
    Shortcut.SHORTEST_OPTION: Cue.LENGTH,
    Shortcut.WORD_OVERLAP: Cue.WORD_OVERLAP,
    Shortcut.CLASS_BALANCE: Cue.CLASS_BALANCE,
}


class FoundCue(NamedTuple):
    cue: Cue
    description: str
    score: ShortcutScore


def cues_of(search: Search) -> list[FoundCue]:
    """The strongest first, but position last, since shuffling removes it and leaves the others.

    None is sought unless a shortcut works, so cues raise no false alarms of their own.
    """
    working = {name: score for name, score in search.scores.items() if score.verdict is ShortcutVerdict.WORKS}
    found = {}
    for shortcut, cue in CUE_OF_RULE.items():
        if shortcut in working:
            found[cue] = FoundCue(cue, f"{working[shortcut].attempt.description} finds the key", working[shortcut])
    if search.reader is not None and Shortcut.BLIND_READER in working:
        single = _single_cues(search.reader, search.kinship)
        if not single and found.keys().isdisjoint({Cue.LENGTH, Cue.CLASS_BALANCE}):
            single = [FoundCue(Cue.MIXTURE, wording.MIXTURE, working[Shortcut.BLIND_READER])]
        found |= {each.cue: each for each in single}
    return sorted(found.values(), key=lambda each: (each.cue is Cue.KEY_POSITION, -_sure_gain(each)))


def _sure_gain(found: FoundCue) -> float:
    """By the low end of its interval, so that a learned cue does not pass a plain one by luck."""
    outcome = found.score.outcome
    return round(outcome.share.low - outcome.chance, 9)


def _single_cues(reader: BlindReader, kinship: Kinship) -> list[FoundCue]:
    """Of each cue that gives keys away, the better direction."""
    tried = []
    for cue, values in reader.measures.items():
        highest, lowest = wording.HIGHEST_AND_LOWEST[cue]
        tried += [(cue, reader.follow(highest, values)), (cue, reader.follow(lowest, -values))]
    tried.append((Cue.WORDS, reader.read_words()))
    scores = corrected([attempt for _, attempt in tried], kinship)
    found: dict[Cue, FoundCue] = {}
    for (cue, attempt), score in zip(tried, scores, strict=True):
        lowest_gain = score.outcome.share.low - score.outcome.chance
        if not rules.gives_key_away(score.p_holm, score.outcome.gain, lowest_gain):
            continue
        if cue in found and found[cue].score.outcome.gain >= score.outcome.gain:
            continue
        description = wording.words_cue(*reader.telling_words()) if cue is Cue.WORDS else attempt.description
        found[cue] = FoundCue(cue, description, score)
    return list(found.values())


def examples_of(found: FoundCue, kinship: Kinship) -> list[Item]:
    """The items where the cue gains most over a guess, unrelated to each other."""
    attempt = found.score.attempt
    groups = kinship.groups(attempt.items)
    gains = np.array(attempt.credit) - np.array(attempt.chance)
    order = np.argsort(-gains, kind="stable")[: attempt.favours_key.sum()]
    firsts = np.sort(np.unique(groups[order], return_index=True)[1])
    return [attempt.items[position] for position in order[firsts[:_EXAMPLES]]]
