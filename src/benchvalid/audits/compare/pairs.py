"""Which item of the candidate is which item of the baseline, and which items cannot be compared."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from enum import StrEnum
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from benchvalid.core.sides import ItemResult, Taken
from benchvalid.core.text import natural_key


class Omission(StrEnum):
    """Why an item or a benchmark was left out."""

    BASELINE_ONLY = "only in the baseline"
    CANDIDATE_ONLY = "only in the candidate"
    BASELINE_FAILED = "no score in the baseline"
    CANDIDATE_FAILED = "no score in the candidate"
    BOTH_FAILED = "no score on either side"
    CORRUPT = "its scores seem corrupt"
    QUESTION_DIFFERS = "question differs"
    TARGET_DIFFERS = "target differs"


class Pair(NamedTuple):
    item: str
    old: ItemResult
    new: ItemResult


@dataclass
class Pairing:
    asked: list[Pair] = field(default_factory=list)
    """The items that were asked of both sides, with or without a score."""
    scored: list[Pair] = field(default_factory=list)
    left_out: list[tuple[str, Omission]] = field(default_factory=list)

    @property
    def lost(self) -> float:
        """The share of the items asked of both that errors or limits removed. A failed repeat removes part of one."""
        shares = [max(pair.old.failed_share, pair.new.failed_share) for pair in self.asked]
        return sum(shares) / max(len(shares), 1)


def pair_items(old: Taken, new: Taken) -> Pairing:
    # Each harness writes targets and hashes in its own way.
    written_alike = old.harness == new.harness
    partners = _partners_by_question(old, new) if written_alike else {}
    claimed = set(partners.values())
    partners |= {item: item for item in old.items if item in new.items and item not in partners and item not in claimed}
    pairing = Pairing()
    for item in sorted(old.items, key=natural_key):
        if item not in partners:
            pairing.left_out.append((item, Omission.BASELINE_ONLY))
            continue
        pair = Pair(item, old.items[item], new.items[partners[item]])
        reason = _mismatch(pair) if written_alike else None
        if reason is None:
            pairing.asked.append(pair)
            reason = _failure(pair)
        if reason is None:
            pairing.scored.append(pair)
        else:
            pairing.left_out.append((item, reason))
    spare = new.items.keys() - set(partners.values())
    pairing.left_out += [(item, Omission.CANDIDATE_ONLY) for item in sorted(spare, key=natural_key)]
    return pairing


def _partners_by_question(old: Taken, new: Taken) -> dict[str, str]:
    """Some harnesses number items by position, so a question that each side asks once is a surer guide than an id."""
    in_old, in_new = _asked_once(old), _asked_once(new)
    return {item: in_new[question] for question, item in in_old.items() if question in in_new}


def _asked_once(taken: Taken) -> dict[str, str]:
    questions = {item: result.question for item, result in taken.items.items()}
    times = Counter(questions.values())
    return {question: item for item, question in questions.items() if question and times[question] == 1}


def _mismatch(pair: Pair) -> Omission | None:
    if _differ(pair.old.question, pair.new.question):
        return Omission.QUESTION_DIFFERS
    if _differ(_plain(pair.old.target), _plain(pair.new.target)):
        return Omission.TARGET_DIFFERS
    return None


def _failure(pair: Pair) -> Omission | None:
    if pair.old.scored and pair.new.scored:
        return None
    if pair.old.scored:
        return Omission.CANDIDATE_FAILED
    if pair.new.scored:
        return Omission.BASELINE_FAILED
    return Omission.BOTH_FAILED


def _differ(old: str | None, new: str | None) -> bool:
    return old is not None and new is not None and old != new


def _plain(target: str | None) -> str | None:
    """A spreadsheet may write 4 as 4.0."""
    return None if target is None else target.strip().removesuffix(".0")


def families_of(pairs: Sequence[Pair]) -> NDArray[np.intp]:
    """Each pair's family, numbered from 0. Items are of one family if either side says so."""
    old = np.array([pair.old.family for pair in pairs])
    new = np.array([pair.new.family for pair in pairs]) + old.max() + 1
    size = int(new.max()) + 1
    _, component = connected_components(
        coo_array((np.ones(len(pairs)), (old, new)), shape=(size, size)), directed=False
    )
    numbers: dict[int, int] = {}
    return np.array([numbers.setdefault(each, len(numbers)) for each in component[old].tolist()], np.intp)
