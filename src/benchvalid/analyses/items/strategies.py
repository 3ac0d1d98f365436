"""The named rules: ways to answer that never understand the question, and that need no training."""

from collections import Counter
from collections.abc import Callable, Sequence
from string import ascii_uppercase

from benchvalid.analyses.items import rules
from benchvalid.analyses.items.blind.attempts import Attempt, multiple_choice
from benchvalid.core.items import Item
from benchvalid.core.results.items_shortcuts import Shortcut
from benchvalid.core.text import name_key
from benchvalid.core.words import words


def named_attempts(items: Sequence[Item], *, order_is_published: bool, in_subset: bool) -> dict[Shortcut, Attempt]:
    """Each rule that applies. To add one, write a function and list it here."""
    attempts = {
        Shortcut.KEY_POSITION: _key_position(items) if order_is_published else None,
        Shortcut.LONGEST_OPTION: _longest_option(items),
        # The blind reader finds this in a whole benchmark, but has little to learn from in a subset.
        Shortcut.SHORTEST_OPTION: _shortest_option(items) if in_subset else None,
        Shortcut.WORD_OVERLAP: _word_overlap(items),
        Shortcut.CLASS_BALANCE: _class_balance(items),
    }
    return {shortcut: attempt for shortcut, attempt in attempts.items() if attempt is not None}


def _key_position(all_items: Sequence[Item]) -> Attempt | None:
    items = multiple_choice(all_items)
    if not items:
        return None

    def credit(position: int) -> list[float]:
        return [float(item.key == position) for item in items]

    def chance(position: int) -> list[float]:
        return [1 / len(item.choices) if position < len(item.choices) else 0 for item in items]

    positions = max(len(item.choices) for item in items)
    best = max(range(positions), key=lambda position: sum(credit(position)) - sum(chance(position)))
    label = ascii_uppercase[best] if best < len(ascii_uppercase) else f"option {best + 1}"
    description = f"always choosing {label}"
    return Attempt(description, items, credit(best), chance(best), picked_from=positions)


def _longest_option(items: Sequence[Item]) -> Attempt | None:
    def lengths(item: Item) -> list[int]:
        return [len(choice) for choice in item.choices]

    return _by_merit("choosing the longest option", items, lengths)


def _shortest_option(items: Sequence[Item]) -> Attempt | None:
    return _by_merit("choosing the shortest option", items, lambda item: [-len(choice) for choice in item.choices])


def _word_overlap(items: Sequence[Item]) -> Attempt | None:
    def shared_words(item: Item) -> list[int]:
        in_question = set(words(item.question))
        return [len(in_question.intersection(words(choice))) for choice in item.choices]

    description = "choosing the option with most words from the question"
    return _by_merit(description, items, shared_words)


def _by_merit(description: str, all_items: Sequence[Item], merits_of: Callable[[Item], list[int]]) -> Attempt | None:
    """Choose the option of highest merit. A tie is a guess among the tied."""
    items = multiple_choice(all_items)
    if not items:
        return None
    credit, stakes = [], []
    for item in items:
        merits = merits_of(item)
        highest = max(merits)
        chosen = [position for position, merit in enumerate(merits) if merit == highest]
        stakes.append(1 / len(chosen))
        credit.append(1 / len(chosen) if item.key in chosen else 0)
    return Attempt(description, items, credit, [1 / len(item.choices) for item in items], stakes=stakes)


def _class_balance(all_items: Sequence[Item]) -> Attempt | None:
    items = [item for item in all_items if item.target]
    classes = {name_key(text) for item in items for text in (item.target, *item.choices)}
    if not rules.is_classification(len(classes), len(items)):
        return None
    ((commonest, _),) = Counter(name_key(item.target) for item in items).most_common(1)
    credit = [float(name_key(item.target) == commonest) for item in items]
    chance = []
    for item in items:
        offered = [name_key(choice) for choice in item.choices] or classes
        chance.append(1 / len(offered) if commonest in offered else 0)
    description = f"always answering '{commonest}'"
    return Attempt(description, items, credit, chance, picked_from=len(classes))
