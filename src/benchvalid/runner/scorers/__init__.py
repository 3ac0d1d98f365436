"""From replies to answers, outcomes and scores.

A reply is a row with `model, benchmark, item, reply, target` and any of `choices, labels, question, stop, error`.
"""

from collections.abc import Sequence
from string import ascii_uppercase

from benchvalid.core.options.experiment import Policy
from benchvalid.core.scores import UNREADABLE
from benchvalid.core.tables import Row
from benchvalid.errors import InputError
from benchvalid.runner.scorers import judging, overlap
from benchvalid.runner.scorers.choice import chosen_option
from benchvalid.runner.scorers.number import stated_number
from benchvalid.runner.scorers.text import refusal_phrase, visible

_OVERLAPS = {"exact": overlap.exact, "f1": overlap.f1, "rouge": overlap.rouge}


def score_replies(
    rows: Sequence[Row], scorer: str, policy: Policy, ask: judging.Ask | None = None, judge: str = ""
) -> tuple[list[Row], list[Row]]:
    """Each row with `scorer, answer, outcome, score`, and any pairwise verdicts."""
    marks: dict[int, Row] = {}
    for place, row in enumerate(rows):
        if not row["target"] and scorer not in ("refusal", "pairwise"):
            raise InputError(
                f"{row['benchmark']}, item '{row['item']}': the target is blank. Fill it in or remove the item."
            )
        if row.get("error"):
            marks[place] = {"outcome": "errored"}
        elif not visible(row["reply"]):
            marks[place] = {"outcome": row.get("stop") or ("unparsed" if row["reply"].strip() else "empty")}
    waiting = [place for place in range(len(rows)) if place not in marks]
    verdicts: list[Row] = []
    own = [rows[place] for place in waiting]
    if ask and scorer == "pairwise":
        verdicts, records = judging.compare(own, ask, judge)
        found = [{"answer": record, "outcome": None, "score": rate} for record, rate in records]
    elif ask and scorer == "judge":
        found = [
            {"outcome": "errored", "answer": "the judge gave no verdict"}
            if right is None
            else _marked(row, None, float(right))
            for row, right in zip(own, judging.grade(own, ask), strict=True)
        ]
    else:
        found = [_by_rule(row, scorer) for row in own]
    marks |= zip(waiting, found, strict=True)
    return [
        {"answer": None, **row, "scorer": scorer, **_counted(marks[place], scorer, policy)}
        for place, row in enumerate(rows)
    ], verdicts


def _by_rule(row: Row, scorer: str) -> Row:
    reply, target, whole = (
        row["reply"],
        row["target"],
        row.get("stop") != "truncated" and not refusal_phrase(row["reply"]),
    )
    if scorer == "refusal":
        phrase = refusal_phrase(reply) or (row.get("stop") == "refused" and "blocked by the provider") or None
        return {"answer": phrase, "outcome": "refused" if phrase else None, "score": float(bool(phrase))}
    where = f"{row['benchmark']}, item '{row['item']}': the target '{target[:60]}'"
    if scorer == "number":
        if (expected := stated_number(target)) is None:
            raise InputError(f"{where} is no number. Correct it, or choose another scorer.")
        number = stated_number(reply, whole=whole)
        return _marked(row, None, None) if number is None else _marked(row, str(number), float(number.equals(expected)))
    if scorer == "choice":
        choices = row.get("choices") or ()
        labels = ascii_uppercase[: len(choices) or 10] if row.get("labels") is None else row["labels"]
        if not choices and (target := target.strip("(). ").upper()) not in set(labels):
            raise InputError(f"{where} is no letter, and there are no choices. Add them, or choose another scorer.")
        if (option := chosen_option(reply, labels, choices, whole=whole)) is None:
            # Without the options in view, a plain answer that matches none of them is simply wrong.
            plain_miss = not labels and whole and len(overlap.tokens(answer := overlap.short_answer(reply))) <= 5
            return _marked(row, answer, 0) if plain_miss else _marked(row, None, None)
        named = (choices or labels)[option]
        return _marked(row, labels[option] if labels else named, float(named == target))
    return _marked(row, overlap.short_answer(reply)[:200], _OVERLAPS[scorer](reply, target), free=True)


def _marked(row: Row, answer: str | None, score: float | None, *, free: bool = False) -> Row:
    """Free text has no parser to fail, so there a miss may be a refusal or a cut."""
    if score is None or (score < 1 and (free or answer is None)):
        if row.get("stop") == "refused" or refusal_phrase(row["reply"]):
            return {"outcome": "refused"}
        if not score and (row.get("stop") or score is None):
            return {"outcome": row.get("stop") or "unparsed"}
    return {"answer": answer, "outcome": "correct" if score == 1 else "wrong", "score": score}


def _counted(mark: Row, scorer: str, policy: Policy) -> Row:
    if "score" in mark:
        return mark
    if scorer == "refusal" and mark["outcome"] == "refused":
        return mark | {"score": 1.0}
    rule = (
        policy.refused
        if mark["outcome"] == "refused"
        else policy.unparsed
        if mark["outcome"] in UNREADABLE
        else "missing"
    )
    return mark | {"score": {"wrong": 0.0, "correct": 1.0, "missing": None}[rule]}
