"""The scorer of items whose answer is a number."""

from collections.abc import Sequence

from benchvalid.core.replies import Posed, Reply
from benchvalid.errors import InputError
from benchvalid.runner.scorers import algebra
from benchvalid.runner.scorers.numerals import Number, Quantity, stated_quantity
from benchvalid.runner.scorers.protocol import Grade, Grading, Judge, Scorer, compared, unanswered
from benchvalid.runner.scorers.turns import own_turn


class NumberScorer(Scorer):
    name = "number"
    answer_format: str | None = "End your reply with a line of the form 'Answer: NUMBER'."

    def check(self, posed: Posed) -> None:
        _expected(posed)

    def grade(self, replies: Sequence[Reply], judge: Judge | None) -> Grading:
        return Grading([_grade(reply) for reply in replies])


def _grade(reply: Reply) -> Grade:
    expected, turn = _expected(reply), own_turn(reply)
    given = stated_quantity(turn.text, whole=turn.whole)
    if given is None:
        return unanswered(reply)
    return compared(reply, str(given), _equal(given, expected))


def _equal(given: Quantity, expected: Quantity) -> bool | None:
    """None if a formula cannot be evaluated."""
    numbers = [each for each in (given, expected) if isinstance(each, Number)]
    # A formula's value has only fifty digits, so against an exact number it is compared as a formula.
    if len(numbers) == 2 or any(number.last_place or number.percent for number in numbers):
        ours, theirs = _evaluated(given), _evaluated(expected)
        if ours is not None and theirs is not None:
            return ours.equals(theirs)
    return algebra.same(str(given), str(expected))


def _evaluated(quantity: Quantity) -> Number | None:
    if isinstance(quantity, Number):
        return quantity
    value = algebra.value(quantity)
    return None if value is None else Number(value)


def _expected(posed: Posed) -> Quantity:
    quantity = stated_quantity(posed.target)
    if quantity is None:
        raise InputError(
            f"{posed.place}: the target '{posed.target[:60]}' is no number. Correct it, or choose another scorer."
        )
    return quantity
