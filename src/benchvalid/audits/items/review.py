"""Which keys should a person read first? A reading list, which raises no flag."""

import hashlib
import math
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from string import ascii_uppercase

import polars as pl

from benchvalid.audits.items import rerun
from benchvalid.audits.items.corrections import KEYS_FILE, KeyForm, KeyRules, next_keys_file
from benchvalid.audits.items.flags import ItemRow, SummaryRow
from benchvalid.audits.items.suite import Benchmark, Suite
from benchvalid.audits.items.texts import shortened
from benchvalid.audits.items.votes import (
    FEWEST_VOTERS,
    ReviewBasis,
    Votes,
    basis_of,
    by_scores,
    by_votes,
    count_votes,
    decide_outvoted,
    is_disputed,
    stronger_scores,
)
from benchvalid.core import works
from benchvalid.core.check import Check
from benchvalid.core.findings import Finding, Outcome
from benchvalid.core.layout import Cell, Fragment, Section
from benchvalid.core.record import Record
from benchvalid.core.tables import Evidence, TableRow, whole
from benchvalid.core.text import count, listing, number
from benchvalid.core.works import Statement, Statements
from benchvalid.report.listings import Shown, listed, saved
from benchvalid.storage.csv import as_csv

SHORTEST_LIST = 50
LISTED_SHARE = 0.1

_IN_VIEW = 6
_MOST_CARDS = 50
_LONGEST_QUESTION = 1200
_LONGEST_ANSWER = 200


class ReviewRow(TableRow, table="review"):
    """One item near the top of its key review, or any task for agents. This is a reading list, and not a verdict."""

    benchmark: str
    """The benchmark."""
    review: int
    """Its place in the list, where 1 is the first to read."""
    item: str
    """The item's id."""
    basis: ReviewBasis
    """Whether the list is ordered by a vote among recorded answers, the stronger models' scores, or agents' trials."""
    key: str | None
    """Its key now, if that is known."""
    proposed_key: str | None
    """The rival, if it has more of the vote than the key, and three or more models took the item."""
    rival: str | None
    """The other answer with most of the vote. Null without recorded answers."""
    key_vote: float | None
    """The key's share of the weighted vote, from 0 to 1. Null without recorded answers."""
    rival_vote: float | None
    """The rival's share of the weighted vote, from 0 to 1."""
    stronger_score: float | None
    """Its mean score, in the benchmark's own unit, with each model weighted by its squared rank from the bottom."""
    models: int
    """How many models have a score on it."""
    question: str | None
    """Its text, if that was given."""
    options: str | None
    """Its options, one to a line, each after its letter."""
    reason: str | None = None
    """Why a task should be read, in words. Empty if nothing stands out, and null in a review of keys."""
    possible_keys: str | None = None
    """The keys that the page offers for it, one to a line. Null if there is no vote, or `--keys` cannot correct it."""
    key_form: KeyForm | None = None
    """What else its key may be. Null if nothing else."""

    @property
    def can_be_decided(self) -> bool:
        return self.possible_keys is not None


_FILL_IN = (
    "Models also agree on mistakes, so read each item. Decide them in the key review on the page, "
    "or fill in {file} in the output folder and pass it back with --keys."
)
KEYS_OUTVOTED = Outcome(
    "key-review",
    "result",
    "The models' vote prefers another answer to the key on {amount} of {names}. Read these first: {items}.",
    _FILL_IN,
)
NO_KEY_OUTVOTED = Outcome(
    "key-review",
    "info",
    "No key of {names} is outvoted{why}. Read these first: {items}.",
    _FILL_IN,
)
REVIEW_BY_SCORES = Outcome(
    "key-review-by-scores",
    "info",
    "The key review of {benchmarks} starts with the items on which the stronger models do worst.",
    "Many of those are only hard. With right-or-wrong scores and an 'answer' column, it also proposes keys.",
)


def decide_list_length(items: int) -> int:
    """How many items are written out with their text. Every item has a rank."""
    return max(SHORTEST_LIST, math.ceil(items * LISTED_SHARE))


def run(suite: Suite, evidence: Evidence) -> Iterator[Finding]:
    rows = []
    without_answers = []
    file = next_keys_file(sum(len(each.corrected) + len(each.confirmed) for each in suite.scored))
    for benchmark in suite.quizzes.scored:
        listed, outvoted = _review(benchmark)
        rows += listed
        if not listed:
            continue
        if listed[0].basis is ReviewBasis.SCORES:
            without_answers.append(benchmark.name)
            continue
        first = [row for row in listed if row.proposed_key is not None] or listed
        outcome = KEYS_OUTVOTED if outvoted else NO_KEY_OUTVOTED
        amount, items = count(outvoted, "item"), listing((row.item for row in first[:3]), 3)
        why = f", since a vote takes {FEWEST_VOTERS} models" if benchmark.models_per_item.max() < FEWEST_VOTERS else ""
        yield outcome.about(benchmark.name, first[0], amount=amount, items=items, file=file, why=why)
    if without_answers:
        yield REVIEW_BY_SCORES.about(without_answers, ReviewRow, benchmarks=listing(without_answers))
    evidence.put(ReviewRow, rows)


def _review(benchmark: Benchmark) -> tuple[list[ReviewRow], int]:
    """Gives every item its place in the list. Returns the top of it, and how many keys are outvoted in all."""
    votes = None
    if basis_of(benchmark) is ReviewBasis.ANSWERS:
        votes = count_votes(benchmark)
        positions = by_votes(benchmark, votes).tolist()
    else:
        positions = by_scores(benchmark).tolist()
    positions = [position for position in positions if not benchmark.given_key(benchmark.matrix.items[position])]
    # An item with two keys has a wrong one for certain.
    positions.sort(key=lambda position: benchmark.matrix.items[position] not in benchmark.disputes.by_item)
    ranks: list[int | None] = [None] * len(benchmark.matrix.items)
    proposed: list[str | None] = [None] * len(benchmark.matrix.items)
    for rank, position in enumerate(positions, 1):
        ranks[position], proposed[position] = rank, _proposed_key(benchmark, position, votes)
    benchmark.columns = replace(benchmark.columns, review=whole(ranks), proposed_key=whole(proposed))

    disputed = is_disputed(benchmark)
    of_stronger = stronger_scores(benchmark)
    first = positions[: decide_list_length(len(benchmark.matrix.items))]
    rules = KeyRules(benchmark, [benchmark.matrix.items[position] for position in first])
    listed = [
        _row(benchmark, position, rank, votes, of_stronger[position], rules)
        for rank, position in enumerate(first, 1)
        if disputed[position]
    ]
    return listed, sum(key is not None for key in proposed)


def _proposed_key(benchmark: Benchmark, position: int, votes: Votes | None) -> str | None:
    voters = int(benchmark.models_per_item[position])
    if votes is None or not decide_outvoted(votes.for_rival[position], votes.for_key[position], voters):
        return None
    return _as_shown(benchmark, benchmark.matrix.items[position], votes.rival[position])


def _row(
    benchmark: Benchmark, position: int, rank: int, votes: Votes | None, stronger_score: float, rules: KeyRules
) -> ReviewRow:
    item = benchmark.matrix.items[position]
    text = benchmark.text.get(item)
    rival = key_vote = rival_vote = None
    if votes is not None:
        key_vote = votes.for_key[position] / votes.cast[position]
        if position in votes.rival:
            rival = _as_shown(benchmark, item, votes.rival[position])
            rival_vote = min(votes.for_rival[position] / votes.cast[position], 1)
    row = ReviewRow(
        benchmark=benchmark.name,
        review=rank,
        item=item,
        basis=ReviewBasis.SCORES if votes is None else ReviewBasis.ANSWERS,
        key=_key(benchmark, item, rules),
        proposed_key=_proposed_key(benchmark, position, votes),
        rival=rival,
        key_vote=key_vote,
        rival_vote=rival_vote,
        stronger_score=stronger_score,
        models=int(benchmark.models_per_item[position]),
        question=text.question if text else None,
        options=_options(benchmark.choices(item)),
    )
    if votes is None or rules.obstacle(item):
        return row
    return replace(row, possible_keys="\n".join(_possible_keys(benchmark, row, rules)), key_form=rules.open_form(item))


def _possible_keys(benchmark: Benchmark, row: ReviewRow, rules: KeyRules) -> list[str]:
    """The item's options, or else the usual keys, with its own key and the rival as they are spelled."""
    item, choices = row.item, benchmark.choices(row.item)
    own = [*benchmark.disputes.by_item.get(item, [row.key]), row.rival]
    if choices:
        options = ascii_uppercase[: len(choices)] if _can_be_lettered(choices) else choices
        keys = [*options, *(key for key in own if key and benchmark.option_named(item, key) is None)]
    else:
        by_meaning = {benchmark.meaning(item, key): key for key in (*rules.usual_keys(item), *own) if key}
        keys = list(by_meaning.values())
    return [key for key in dict.fromkeys(map(_one_line, keys)) if key and not rules.refusal(item, key)]


def _one_line(text: str | None) -> str:
    return " ".join((text or "").split())


def _key(benchmark: Benchmark, item: str, rules: KeyRules) -> str | None:
    if item in benchmark.disputes.by_item:
        return " or ".join(sorted(benchmark.disputes.by_item[item]))
    text = benchmark.text.get(item)
    if text and text.key is not None and _can_be_lettered(text.choices):
        return ascii_uppercase[text.key]
    return benchmark.targets.get(item, next(iter(rules.keys_now(item)), None))


def _as_shown(benchmark: Benchmark, item: str, answer: str) -> str:
    """An option goes by its letter, however the models wrote it."""
    option = benchmark.option_named(item, answer)
    return ascii_uppercase[option] if option is not None and _can_be_lettered(benchmark.choices(item)) else answer


def _can_be_lettered(choices: Sequence[str]) -> bool:
    return len(choices) <= len(ascii_uppercase)


def _options(choices: Sequence[str]) -> str | None:
    lines = [_one_line(choice) for choice in choices]
    if _can_be_lettered(choices):
        lines = [f"{letter}. {line}" for letter, line in zip(ascii_uppercase, lines, strict=False)]
    return "\n".join(lines) or None


def section(record: Record) -> Section | None:
    # The benchmarks take turns, so that the first of each is in view.
    of_keys = [row for row in record.rows_of(ReviewRow) if row.basis is not ReviewBasis.TRIALS]
    rows = sorted(of_keys, key=lambda row: row.review)
    if not rows:
        return None
    for_cards = [row for row in rows if row.question or row.can_be_decided][:_MOST_CARDS]
    title = "The reading list, with the vote"
    outvoted = Counter(row.benchmark for row in record.rows_of(ItemRow) if row.proposed_key is not None)

    def columns(row: ReviewRow) -> dict[str, Shown]:
        among = f"1 of {outvoted[row.benchmark]:,} outvoted" if row.proposed_key is not None else ""
        return _in_brief(row) | {"Item": Cell(row.item, among)}

    in_full = saved(record, ReviewRow, title, columns)
    return Section(
        "Key review: which keys should be read first?",
        _reading(rows, record.rows_of(SummaryRow)),
        "This is a reading list, and not a verdict. Models agree on tempting wrong answers too, "
        "and a model that learnt the benchmark repeats its wrong keys.",
        shown=_cards(record, for_cards) if for_cards else listed("", rows[: 2 * _IN_VIEW], columns),
        folded=[in_full],
        evidence=[ReviewRow.table],
    )


def _reading(rows: list[ReviewRow], summaries: list[SummaryRow]) -> str:
    bases = {row.basis for row in rows}
    corrected = sum(row.keys_corrected for row in summaries)
    given = corrected + sum(row.keys_confirmed for row in summaries)
    sentences = []
    if given:
        sentences.append(
            f"The list goes on past the {count(given, 'key')} that you gave, with {corrected:,} corrected."
        )
    if ReviewBasis.ANSWERS in bases:
        sentences.append(
            "The models vote with their answers. Better models count for more, and one model family shares a vote. "
            f"The list is also in {next_keys_file(given)}: fill in its target column, and pass it back with --keys."
        )
    if ReviewBasis.SCORES in bases:
        sentences.append(
            "Where there is no vote, the list starts with the items on which stronger models do worst. "
            "To decide such keys on this page, give right-or-wrong scores with an 'answer' column."
        )
    if not any(row.question for row in rows):
        sentences.append("Give the items' text with --text to read it here.")
    return " ".join(sentences)


def _in_brief(row: ReviewRow) -> dict[str, Shown]:
    return {
        "Benchmark": row.benchmark,
        "Order to read": row.review,
        "Item": row.item,
        "Key": shortened(row.key, _LONGEST_ANSWER),
        "Vote for key": _percent(row.key_vote),
        "Rival": shortened(row.rival, _LONGEST_ANSWER),
        "Vote for rival": _percent(row.rival_vote),
        "Stronger models' score": row.stronger_score,
    }


def _percent(share: float | None) -> Cell | None:
    return None if share is None else Cell(f"{share:.0%}", numeric=True)


def _cards(record: Record, rows: list[ReviewRow]) -> Fragment:
    cards = [_card(row) for row in rows]
    decidable = [row for row in rows if row.can_be_decided]
    inputs = " ".join(source.sha256 for source in record.inputs)
    for_script = {
        "audit": hashlib.sha256(inputs.encode()).hexdigest(),
        "cards": [
            {"benchmark": row.benchmark, "item": row.item, "key": _one_line(row.key), "offered": _offered(row)}
            for row in decidable
        ],
        "given": _given_keys(record),
    }
    values = {
        "first": cards[:_IN_VIEW],
        "rest": cards[_IN_VIEW:],
        "for_script": for_script,
        "download": rerun.DOWNLOAD,
        "new_folder": rerun.NEW_FOLDER,
        "command": record.settings.get(rerun.SETTING),
    }
    return Fragment("key_review.html", values)


def _offered(row: ReviewRow) -> list[str]:
    return (row.possible_keys or "").splitlines()


def _card(row: ReviewRow) -> dict[str, object]:
    lines = (row.options or "").splitlines()
    options = dict(zip(ascii_uppercase if _can_be_lettered(lines) else lines, lines, strict=False))
    answers = [
        {
            "text": options.get(answer, shortened(answer, _LONGEST_QUESTION)),
            "is_key": answer == _one_line(row.key),
            "is_proposed": answer == _one_line(row.proposed_key),
        }
        for answer in (_offered(row) if row.can_be_decided else options)
    ]
    return {
        "title": f"{row.review}. {row.benchmark}, item {row.item}",
        "question": shortened(row.question, _LONGEST_QUESTION),
        "whole_question": row.question,
        "answers": answers,
        "can_be_decided": row.can_be_decided,
        "key_form": row.key_form,
        "vote": _vote_in_words(row),
    }


def _vote_in_words(row: ReviewRow) -> str:
    key = "the key"
    if row.key:
        key += f" ({shortened(row.key, _LONGEST_ANSWER)})"
    if row.key_vote is None:
        return f"Mean score against {key}, with stronger models counting for more: {number(row.stronger_score)}."
    words = f"Vote of {count(row.models, 'model')}: {row.key_vote:.0%} for {key}"
    if row.rival_vote is not None:
        words += f", {row.rival_vote:.0%} for {shortened(row.rival, _LONGEST_ANSWER)}"
    return f"{words}."


def keys_file(record: Record) -> dict[str, str]:
    """In the form that --keys reads: the items to read next, and then the keys that were given before.

    It lists only items with recorded answers, as no others can be marked again.
    """
    lines = [
        (row.benchmark, row.item, None, row.key, row.proposed_key, row.question, row.options)
        for row in record.rows_of(ReviewRow)
        if row.basis is ReviewBasis.ANSWERS
    ]
    given = _given_keys(record)
    if not lines and not given:
        return {}
    columns = ("benchmark", "item", "target", "current_key", "proposed_key", "question", "options")
    rows = [dict(zip(columns, line, strict=False)) for line in (*lines, *given)]
    written = as_csv(pl.DataFrame(rows, schema=dict.fromkeys(columns, pl.String)))
    return {KEYS_FILE: written, next_keys_file(len(given)): written}


def _given_keys(record: Record) -> list[tuple[str, str, str | None]]:
    items, given_key = record.frame_of(ItemRow), ItemRow.column(lambda row: row.given_key)
    if given_key not in items.columns:
        return []
    rows = ItemRow.from_frame(items.drop_nulls(given_key))
    return [(row.benchmark, row.item, row.given_key) for row in rows]


def methods(record: Record) -> Statements:
    if any(row.basis is ReviewBasis.ANSWERS for row in record.rows_of(ReviewRow)):
        yield Statement("Keys were ordered for review by a weighted vote of the models", works.NITZAN_PAROUSH)


CHECK = Check(run, [ReviewRow], section, methods, files=keys_file)
