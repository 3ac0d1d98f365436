"""The scorer of multiple-choice items."""

from collections.abc import Sequence
from string import ascii_uppercase

from benchvalid.core.replies import Posed, Reply
from benchvalid.core.words import length_in_words
from benchvalid.errors import InputError
from benchvalid.runner.scorers.options import chosen_option
from benchvalid.runner.scorers.overlap import short_answer
from benchvalid.runner.scorers.protocol import Grade, Grading, Judge, Scorer, answered, unanswered
from benchvalid.runner.scorers.turns import own_turn

_LETTERS_WITHOUT_CHOICES = 10
_MOST_WORDS_IN_PLAIN_ANSWER = 5


class ChoiceScorer(Scorer):
    name = "choice"
    answer_format: str | None = "Reply with the label of the right option and nothing else."

    def check(self, posed: Posed) -> None:
        _key(posed)

    def grade(self, replies: Sequence[Reply], judge: Judge | None) -> Grading:
        return Grading([_grade(reply) for reply in replies])


def _grade(reply: Reply) -> Grade:
    labels, key = _labels(reply), _key(reply)
    text, whole = own_turn(reply)
    option = chosen_option(text, labels, reply.choices, whole=whole)
    if option is not None:
        chosen = (reply.choices or labels)[option]
        return answered(labels[option] if labels else chosen, float(chosen == key))
    if whole and not labels:
        # Without the options in view, a plain answer that matches none of them is simply wrong.
        answer = short_answer(text)
        if length_in_words(answer) <= _MOST_WORDS_IN_PLAIN_ANSWER:
            return answered(answer, 0)
    return unanswered(reply)


def _labels(posed: Posed) -> tuple[str, ...]:
    if posed.labels is not None:
        return posed.labels
    return tuple(ascii_uppercase[: len(posed.choices) or _LETTERS_WITHOUT_CHOICES])


def _key(posed: Posed) -> str:
    """The text of the right choice, or its letter if the choices are not known."""
    if posed.choices:
        return posed.target
    letter = posed.target.strip("(). ").upper()
    if letter not in _labels(posed):
        raise InputError(
            f"{posed.place}: the target '{posed.target[:60]}' is no letter, and there are no choices. "
            "Add them, or choose another scorer."
        )
    return letter
