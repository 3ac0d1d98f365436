"""A model's reply on its way from a run or a file, through a scorer, to the tables."""

from dataclasses import dataclass, field, fields

from benchvalid.core.findings import Finding
from benchvalid.core.provenance import Source
from benchvalid.core.results.replies import Measure, Outcome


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
    stop: Outcome | None = None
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
    outcome: Outcome | None
    score: float | None
    """From 0 to 1, or None if the reply is left out."""

    @property
    def is_error_counted_wrong(self) -> bool:
        return self.outcome is Outcome.ERRORED and self.score is not None


@dataclass
class Replies:
    """The replies in some files."""

    replies: list[Reply] = field(default_factory=list)
    logged: list[ScoredReply] = field(default_factory=list)
    """Those that a harness scored, with its scores."""
    sources: list[Source] = field(default_factory=list)
    findings: list[Finding] = field(default_factory=list)
