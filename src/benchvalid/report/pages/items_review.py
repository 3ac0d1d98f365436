"""The key review, as a section of the item audit's page."""

from dataclasses import dataclass

from benchvalid.core.layout import Fragment, Section
from benchvalid.core.record import Record
from benchvalid.core.results.items import SummaryRow
from benchvalid.core.results.items_review import ReviewBasis, ReviewRow, next_keys_file
from benchvalid.core.text import count, number
from benchvalid.report.listings import Shown, listed, saved

_IN_VIEW = 6
_MOST_CARDS = 50
_LONGEST_QUESTION = 1200
_LONGEST_ANSWER = 200
_QUESTION = "Which keys should be read first?"


@dataclass(frozen=True)
class _Option:
    text: str
    is_key: bool
    is_proposed: bool


@dataclass(frozen=True)
class _Card:
    title: str
    question: str
    options: list[_Option]
    vote: str


def review_section(record: Record) -> Section:
    # The benchmarks take turns, so that the first of each is in view.
    rows = sorted(record.rows_of(ReviewRow), key=lambda row: row.review)[:_MOST_CARDS]
    if not rows:
        return Section(_QUESTION)
    return Section(
        _QUESTION,
        _reading(rows, record.rows_of(SummaryRow)),
        "This is a reading list, and not a verdict. Models agree on tempting wrong answers too, "
        "and a model that learnt the benchmark repeats its wrong keys.",
        shown=_cards(rows) if any(row.question for row in rows) else listed("", rows[: 2 * _IN_VIEW], _in_brief),
        folded=[
            saved(
                record,
                ReviewRow,
                "The reading list, with the vote",
                _in_brief,
                flagged=lambda row: row.proposed_key is not None,
            )
        ],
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
            "The models vote with their answers. Better models count for more, and those of one family share a vote. "
            f"To correct or confirm a key, fill in the target column of {next_keys_file(given)} "
            "and pass the file back with --keys."
        )
    if ReviewBasis.SCORES in bases:
        sentences.append("Where there is no vote, the list starts with the items on which stronger models do worst.")
    if not any(row.question for row in rows):
        sentences.append("Give the items' text with --text to read it here.")
    return " ".join(sentences)


def _in_brief(row: ReviewRow) -> dict[str, Shown]:
    return {
        "Benchmark": row.benchmark,
        "Order to read": row.review,
        "Item": row.item,
        "Key": _cut(row.key, _LONGEST_ANSWER),
        "Vote for key": row.key_vote,
        "Rival": _cut(row.rival, _LONGEST_ANSWER),
        "Vote for rival": row.rival_vote,
        "Stronger models' score": row.stronger_score,
    }


def _cards(rows: list[ReviewRow]) -> Fragment:
    cards = [_card(row) for row in rows]
    return Fragment("key_review.html", {"first": cards[:_IN_VIEW], "rest": cards[_IN_VIEW:]})


def _card(row: ReviewRow) -> _Card:
    options = [
        _Option(line, _is_option(line, row.key), _is_option(line, row.proposed_key))
        for line in (row.options or "").splitlines()
    ]
    title = f"{row.review}. {row.benchmark}, item {row.item}"
    return _Card(title, _cut(row.question, _LONGEST_QUESTION), options, _vote(row))


def _is_option(line: str, letter: str | None) -> bool:
    return letter is not None and line.startswith(f"{letter}. ")


def _vote(row: ReviewRow) -> str:
    key = "the key"
    if row.key:
        key += f" ({_cut(row.key, _LONGEST_ANSWER)})"
    if row.key_vote is None:
        return f"Mean score against {key}, with stronger models counting for more: {number(row.stronger_score)}."
    words = f"Vote of {count(row.models, 'model')}: {row.key_vote:.0%} for {key}"
    if row.rival_vote is not None:
        words += f", {row.rival_vote:.0%} for {_cut(row.rival, _LONGEST_ANSWER)}"
    return f"{words}."


def _cut(text: str | None, longest: int) -> str:
    """The middle goes, since a long prompt asks its question at the end."""
    if text is None or len(text) <= longest:
        return text or ""
    half = longest // 2
    return f"{text[:half]} […] {text[-half:]}"
