"""Records that each hold a list of scores, as a row for each score."""

from benchvalid.readers.item_text.columns import CHOICES, QUESTION, choice_columns
from benchvalid.readers.nested_lists import Entry, as_entry, nested_columns, values_in, with_a_row_each
from benchvalid.readers.nested_verdicts import with_a_row_per_verdict
from benchvalid.readers.roles import BENCHMARK, ITEM, LOOSE_ITEM, REPEAT, SCORE
from benchvalid.readers.scores.main_number import Fit, fit, number_columns
from benchvalid.readers.scores.outputs import markable_output
from benchvalid.readers.tables import Table, header_key

_SCORE = {header_key(name) for name in SCORE}
_SCORES = {*_SCORE, "scores", "rewards", "results", "gradedlist", "correctness", "accuracies"}
_FEWEST_TOTALS = 3
"""Two numbers are as likely a score with its error, or a count with its total."""


def with_a_row_per_score(table: Table) -> Table:
    """A table that has a plain score, or no list of scores, stays as it is."""
    nested = dict(nested_columns(table))
    if not nested or table.find(*SCORE) not in (None, *nested):
        return table
    if any(fit(header) is Fit.GENERAL for header in number_columns(table)):
        return table
    if table.find(*ITEM, *LOOSE_ITEM) and (judged := with_a_row_per_verdict(table)) is not table:
        return judged if judged.find("scorer") else table
    for header, first in nested.items():
        if isinstance(first, list) and (entries := _entries(table, header, first[0])):
            return with_a_row_each(table, header, entries)
    return table


def _entries(table: Table, header: str, sample: object) -> list[list[Entry]] | None:
    """Each record's scores, if this column holds them. The objects in one item's record are only its parts."""
    are_results = (
        isinstance(sample, dict) and _SCORE & as_entry(sample, "score").keys() and not table.find(*ITEM, *QUESTION)
    )
    if not (are_results or header_key(header) in _SCORES):
        return None
    lists = [value if isinstance(value, list) else [] for value in values_in(table, header)]
    if are_results:
        return [[as_entry(each, "score") for each in own] for own in lists]
    role = _role_of_position(table, header, lists)
    return [[{role: place, "score": score} for place, score in enumerate(own)] for own in lists] if role else None


def _role_of_position(table: Table, header: str, lists: list[list[object]]) -> str | None:
    """An item's scores are its repeats. Without items, equally long lists of 0 and 1 are the items."""
    scores = [score for own in lists for score in own if score is not None]
    if not all(isinstance(score, int | float) for score in scores):
        return None
    if _are_about_options(table, header, lists):
        return None
    if table.find(*ITEM, *LOOSE_ITEM):
        return None if table.find(*REPEAT) else "repeat"
    if all(score in (0, 1) for score in scores) and (table.find(*BENCHMARK) or len(set(map(len, lists))) == 1):
        return "item"
    are_reruns = table.find(*BENCHMARK) and not table.find(*REPEAT) and max(map(len, lists)) >= _FEWEST_TOTALS
    return "repeat" if are_reruns else None


def _are_about_options(table: Table, header: str, lists: list[list[object]]) -> bool:
    """Such lists hold each option's probability, or say which options are right."""
    if markable_output(table):  # One answer is one attempt.
        return True
    are_marks = all(score in (0, 1, None) for own in lists for score in own)
    return not are_marks and bool(header_key(header) == "correct" or table.find(*CHOICES) or choice_columns(table))
