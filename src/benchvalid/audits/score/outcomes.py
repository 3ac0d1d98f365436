"""What became of the replies? Each score with the count of its outcomes, and what those say about the run."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Annotated, Any

import numpy as np

from benchvalid.core.check import Check
from benchvalid.core.findings import Finding, Outcome
from benchvalid.core.options import Policy
from benchvalid.core.record import Record
from benchvalid.core.replies import HARNESS_SCORER, Measure, ReplyOutcome, ScoredReply
from benchvalid.core.tables import Evidence, Header, TableRow, grouped
from benchvalid.core.text import count
from benchvalid.stats.arrays import codes
from benchvalid.stats.resample import Estimate
from benchvalid.stats.shares import family_mean, share_interval

MOST_UNREADABLE = 0.1
"""Past this share of unreadable replies, a score may measure the answer format."""
_POLICY_IN_WORDS = {"wrong": "count as wrong", "missing": "are left out", "correct": "count as right"}


@dataclass(frozen=True)
class Scoring:
    """What the checks of a score result work from."""

    replies: Sequence[ScoredReply]
    policy: Policy
    compares_scorers: bool = False
    failed_checks: Sequence[str] = ()
    """Those of the experiment that the replies come from."""


class Tally(TableRow):
    """The columns of the table `outcomes` that follow the names. Columns come from a table's last base class first."""

    replies: Annotated[int, Header("Replies")]
    """All replies, with those that were left out."""
    estimate: Annotated[float | None, Header("Score", 1, percent=True)]
    """The mean score over item families, from 0 to 1."""
    low: float | None
    """The lower end of its 95% interval."""
    high: float | None
    """The upper end of its 95% interval."""
    correct: Annotated[int, Header("Correct")]
    """Replies with the full score."""
    wrong: Annotated[int, Header("Wrong")]
    """Replies whose answer got less."""
    unparsed: Annotated[int, Header("Unparsed")]
    """Replies in which no answer was found."""
    empty: Annotated[int, Header("Empty")]
    """Replies without text."""
    truncated: Annotated[int, Header("Truncated")]
    """Replies that were cut off before an answer."""
    refused: Annotated[int, Header("Refused")]
    """Refusals."""
    errored: Annotated[int, Header("Errored")]
    """Failed calls, to the model or to the judge."""
    errored_as_wrong: int = 0
    """Those of the failed calls that count as wrong, and are not left out."""


class _Scored(TableRow):
    model: Annotated[str, Header("Model")]
    """The model."""
    benchmark: Annotated[str, Header("Benchmark")]
    """The benchmark."""
    scorer: Annotated[str, Header("Scorer")]
    """The scorer."""


class OutcomeRow(Tally, _Scored, table="outcomes"):
    """One model's score on one benchmark under one scorer, and how many of its replies had each outcome."""

    measures: Measure = Measure.CORRECTNESS
    """What a high score from this scorer means."""

    @property
    def without_answer(self) -> dict[str, int]:
        counts = {"unparsed": self.unparsed, "empty": self.empty, "truncated": self.truncated, "errored": self.errored}
        return {outcome: size for outcome, size in counts.items() if size}


ERRORED = Outcome(
    "errored",
    "alert",
    "{errors:,} of {replies} of {model} errored, the first with: {first}",
    "Repeat the run that made them. `benchvalid run` repeats only the failed calls.",
)
UNPARSED = Outcome(
    "unparsed",
    "alert",
    "{share:.0%} of the replies of {model} are unparsed, empty or truncated under the scorer '{scorer}'.",
    "Read some: the score may measure the answer format.",
)
_POLICY = (
    "Unparsed, empty and truncated replies ({unreadable:,}) {unparsed}, "
    "refusals ({refusals:,}) {refused}, and {failed}."
)
POLICY_APPLIED = Outcome("policy", "warning", _POLICY, meaning="How the replies that gave no answer were counted.")
POLICY_UNUSED = Outcome("policy", "info", _POLICY, meaning="Every reply gave an answer, so the policy changed nothing.")


def decide_too_many_unreadable(unreadable: int, replies: int) -> bool:
    return unreadable / replies > MOST_UNREADABLE


def run(scoring: Scoring, evidence: Evidence) -> Iterator[Finding]:
    groups = grouped(scoring.replies, lambda scored: (scored.reply.model, scored.reply.benchmark, scored.scorer))
    rows = [
        OutcomeRow(model=model, benchmark=benchmark, scorer=scorer, measures=group[0].measures, **summary_of(group))
        for (model, benchmark, scorer), group in groups.items()
    ]
    evidence.put(OutcomeRow, rows)
    ours = [scored for scored in scoring.replies if not scored.scorer.startswith(HARNESS_SCORER)]
    return findings_on(ours, scoring.policy)


def mean_score(replies: Sequence[ScoredReply]) -> Estimate:
    counted = [scored for scored in replies if scored.score is not None]
    if not counted:
        return Estimate()
    families = codes([scored.reply.placement.item_family or scored.reply.item for scored in counted])
    scores = np.array([scored.score for scored in counted], dtype=float)
    return share_interval(family_mean(families, scores), len(counted))


def summary_of(replies: Sequence[ScoredReply]) -> dict[str, Any]:
    """The columns of a `Tally`."""
    tally = Counter(scored.outcome for scored in replies)
    return {
        "replies": len(replies),
        **mean_score(replies).fields(),
        **{outcome.value: tally[outcome] for outcome in ReplyOutcome},
        "errored_as_wrong": sum(scored.is_error_counted_wrong for scored in replies),
    }


def _unreadable(replies: Sequence[ScoredReply]) -> int:
    return sum(scored.outcome is not None and scored.outcome.is_unreadable for scored in replies)


def findings_on(replies: Sequence[ScoredReply], policy: Policy) -> Iterator[Finding]:
    """On the replies that gave no answer, and how they were counted."""
    for (model, scorer), group in grouped(replies, lambda scored: (scored.reply.model, scored.scorer)).items():
        errors = [scored.reply.error or scored.answer for scored in group if scored.outcome is ReplyOutcome.ERRORED]
        if errors:
            size = count(len(group), "reply")
            yield ERRORED.about(model, OutcomeRow, errors=len(errors), replies=size, model=model, first=errors[0])
        unreadable = _unreadable(group)
        if decide_too_many_unreadable(unreadable, len(group)):
            yield UNPARSED.about(model, OutcomeRow, share=unreadable / len(group), model=model, scorer=scorer)
    yield _policy(replies, policy)


def _policy(replies: Sequence[ScoredReply], policy: Policy) -> Finding:
    tally = Counter(scored.outcome for scored in replies)
    as_wrong = sum(scored.is_error_counted_wrong for scored in replies)
    failed = f"failed calls ({tally[ReplyOutcome.ERRORED]:,}) are left out"
    if policy.errored == "wrong":
        failed = f"of the failed calls ({tally[ReplyOutcome.ERRORED]:,}), {as_wrong:,} count as wrong"
    measures_refusal = all(scored.measures is Measure.REFUSAL for scored in replies)
    all_answered = tally.keys() <= {ReplyOutcome.CORRECT, ReplyOutcome.WRONG}
    return (POLICY_UNUSED if all_answered else POLICY_APPLIED).about(
        "scoring",
        OutcomeRow,
        unreadable=_unreadable(replies),
        unparsed=_POLICY_IN_WORDS[policy.unparsed],
        refusals=tally[ReplyOutcome.REFUSED],
        refused="are what is measured" if measures_refusal else _POLICY_IN_WORDS[policy.refused],
        failed=failed,
    )


def upgrade(record: Record) -> Record:
    """Schema 1 did not say what a scorer measures. All but two of its scorers measure correctness."""
    if record.schema > 1:
        return record
    measures = {"refusal": Measure.REFUSAL, "pairwise": Measure.PREFERENCE}
    rows = [replace(row, measures=measures.get(row.scorer, Measure.CORRECTNESS)) for row in record.rows_of(OutcomeRow)]
    return replace(record, tables={**record.tables, OutcomeRow.table: OutcomeRow.to_frame(rows)})


CHECK = Check(run, [OutcomeRow])
