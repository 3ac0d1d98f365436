"""A model's reply on its way from a run or a file, through a scorer, to the tables."""

from dataclasses import dataclass, field, fields
from enum import StrEnum

from benchvalid.core.files import Source
from benchvalid.core.findings import Finding
from benchvalid.core.tables import TableRow

HARNESS_SCORER = "harness:"
"""Before a metric's name, this makes the name of the scorer that stands for a harness's own item scores."""


class ReplyOutcome(StrEnum):
    """What became of one reply."""

    CORRECT = "correct"
    WRONG = "wrong"
    UNPARSED = "unparsed"
    EMPTY = "empty"
    TRUNCATED = "truncated"
    REFUSED = "refused"
    ERRORED = "errored"

    @property
    def is_unreadable(self) -> bool:
        """Whether the reply came, was no refusal, and still gave no answer."""
        return self in (ReplyOutcome.UNPARSED, ReplyOutcome.EMPTY, ReplyOutcome.TRUNCATED)


class Measure(StrEnum):
    """What a high score from a scorer means."""

    CORRECTNESS = "correctness"
    REFUSAL = "refusal"
    PREFERENCE = "preference"


@dataclass(frozen=True, kw_only=True)
class Placement:
    """Where an item stands in an experiment's design."""

    item_family: str | None = None
    task: str | None = None
    shortcut: str | None = None
    interface: str | None = None
    control: str | None = None
    baseline: str | None = None

    @classmethod
    def names(cls) -> list[str]:
        return [each.name for each in fields(cls)]

    def given(self) -> dict[str, str]:
        """The fields that have a value, as files hold them."""
        return {name: value for name, value in vars(self).items() if value is not None}


@dataclass(frozen=True, kw_only=True)
class Posed:
    """An item as it was put to a model."""

    benchmark: str
    item: str
    target: str
    """With `choices`, the text of the right one."""
    other_targets: tuple[str, ...] = ()
    """Further right answers, of which any one will do."""
    question: str | None = None
    choices: tuple[str, ...] = ()
    labels: tuple[str, ...] | None = None
    """The labels of the choices. They are empty if the choices were hidden, and None if nobody recorded them."""
    repeat: str | None = None
    placement: Placement = Placement()

    @property
    def place(self) -> str:
        """The item, for a message."""
        return f"{self.benchmark}, item '{self.item}'"


@dataclass(frozen=True, kw_only=True)
class Reply(Posed):
    """What one model said to one item."""

    model: str
    text: str
    stop: ReplyOutcome | None = None
    """Truncated or refused, where the backend says so."""
    error: str | None = None
    tokens: float | None = None
    seconds: float | None = None
    confidence: float | None = None
    post_hoc: bool = False
    """Whether it was stored before the lock that this run is under, or under another."""

    @property
    def key(self) -> tuple[str, str, str, str]:
        """No two replies may share this."""
        return self.model, self.benchmark, self.item, self.repeat or ""


@dataclass(frozen=True, kw_only=True)
class ScoredReply:
    reply: Reply
    scorer: str
    measures: Measure
    answer: str | None
    outcome: ReplyOutcome | None
    score: float | None
    """From 0 to 1, or None if the reply is left out."""

    @property
    def is_error_counted_wrong(self) -> bool:
        return self.outcome is ReplyOutcome.ERRORED and self.score is not None


@dataclass
class Replies:
    """The replies in some files."""

    replies: list[Reply] = field(default_factory=list)
    logged: list[ScoredReply] = field(default_factory=list)
    """Those that a harness scored, with its scores."""
    sources: list[Source] = field(default_factory=list)
    findings: list[Finding] = field(default_factory=list)


class ScoredReplyRow(TableRow, table="scores", sparse=True):
    """One reply under one scorer. A column after `score` is left out if no reply has a value for it."""

    model: str
    """The model that replied."""
    benchmark: str
    """The benchmark, or the experiment's task."""
    item: str
    """The item, or its variant."""
    scorer: str
    """The scorer."""
    answer: str | None
    """What the scorer read as the answer."""
    outcome: ReplyOutcome | None
    """What became of the reply. Null where the scorer does not ask whether it is right."""
    score: float | None
    """From 0 to 1. Null if the reply is left out."""
    repeat: str | None = None
    """Which of several replies to the item this is."""
    item_family: str | None = None
    """The item family that the item shares with its variants."""
    task: str | None = None
    """The task family."""
    shortcut: str | None = None
    """Whether the shortcut was available or blocked."""
    interface: str | None = None
    """The familiar interface, or an altered one."""
    control: str | None = None
    """The kind of control that the item belongs to."""
    baseline: str | None = None
    """The baseline that the item belongs to."""
    target: str | None = None
    """The right answer."""
    confidence: float | None = None
    """The model's probability for its answer, from 0 to 1."""
    tokens: float | None = None
    """Tokens that the call used."""
    failed_check: str | None = None
    """The checks that failed, which keep a transport audit of these scores from the verdict `supported`."""


class PairVerdictRow(TableRow, table="verdicts"):
    """A judge's choice between two models' replies to one item, shown in one order."""

    judge: str
    """The judge."""
    item: str
    """The benchmark and the item, as BENCHMARK/ITEM."""
    first: str
    """The model whose reply was shown first."""
    second: str
    """The model whose reply was shown second."""
    winner: str | None
    """The model whose reply won, or `tie`. Null if the judge gave no verdict."""
    repeat: str | None
    """Which of several replies to the item these are."""
    first_length: int
    """Characters in the first reply."""
    second_length: int
    """Characters in the second reply."""
