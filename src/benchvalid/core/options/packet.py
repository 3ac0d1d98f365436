"""The capability claim packet, after the Construct Transport Audit."""

from collections.abc import Iterator
from typing import Any, Literal, Self

from pydantic import Field, model_validator

from benchvalid.core.options import Checked, Names, Share
from benchvalid.core.options.transport import Points

FORMAT = 1
Rival = Literal["shortcut", "interface", "exposure", "judge", "item defects", "noise"]


class Claim(Checked):
    property: str = ""
    """What the subject can do, specific enough to fail."""
    subject: str = ""
    subject_kind: Literal["configured-system", "base-model"] = "configured-system"
    conditions: str = ""
    scope: Literal["tested-tasks", "broad"] = "tested-tasks"
    """A broad claim must hold on two or more task families, each on its own."""
    decision: str = ""
    decision_kind: Literal["publish", "select", "deploy"] = "publish"
    """To select, one candidate must pass; otherwise all must. To deploy takes an operational sample."""


class Boundary(Checked):
    """Write 'none' where there is none. What the evidence records must match."""

    name: str = ""
    """As in the evidence."""
    weights: str = ""
    revision: str = ""
    prompt: str = ""
    """The system prompt."""
    context: str = ""
    tools: str = ""
    state: str = ""
    decoding: str = ""
    retries: str = ""
    judge: str = ""


class FalseFriend(Checked):
    route: str = ""
    """A way to the right answer that should not count."""
    blocked_by: str = ""
    """The name of the intervention that closes it."""


class Construct(Checked):
    relations: Names = Field(default=[])
    """What competent performance must preserve."""
    strategies: Names = Field(default=[])
    """Routes that count."""
    false_friends: list[FalseFriend] = Field(default=[])


class Tasks(Checked):
    convergent: Names = Field(default=[])
    """Task families that express the construct."""
    discriminant: Names = Field(default=[])
    """Benchmarks of a neighbouring ability, which a validity result must tell apart from them."""
    operational: Names = Field(default=[])
    """Task families sampled from real use."""


class Prediction(Checked):
    name: str = ""
    kind: Literal["shortcut", "interface", "control"] = "shortcut"
    prediction: Literal["stable", "drops"] = "stable"

    @model_validator(mode="after")
    def _only_controls_drop(self) -> Self:
        if self.prediction == "drops" and self.kind != "control":
            raise ValueError("only a control can be predicted to drop")
        return self

    @property
    def role(self) -> str:
        return self.kind if self.kind != "control" else "positive" if self.prediction == "drops" else "negative"


class PacketThresholds(Checked):
    floor: Points | None = None
    tolerance: Points | None = None
    expected_drop: Points | None = None
    minimums: dict[str, Points] = Field(default={})
    """Hard minimums by task family."""
    stress: Names = Field(default=[])
    """Interfaces or tasks that set no floor."""

    def as_options(self) -> dict[str, Any]:
        minimum = [f"{task}={points!r}" for task, points in self.minimums.items()]
        return self.model_dump(exclude={"minimums"}) | {"minimum": minimum}


class Audit(Checked):
    max_unreadable: Share = 0.1
    """The share of replies that may be unparsed, empty, truncated or errored."""
    max_item_defects: Share = 0.05
    must_rule_out: list[Rival] = Field(default=[])
    """Rivals that may not stay untested, beyond shortcut, interface and noise."""


class Inference(Checked):
    sentence: str = ""
    """What you hope to say. The check writes what you may say."""
    if_supported: str = ""
    if_refuted: str = ""
    if_undecidable: str = "Make no claim until the next test has been run."


class EvidenceFiles(Checked):
    """Results or their folders, counted from the packet's folder."""

    transport: Names = Field(default=[])
    validity: Names = Field(default=[])
    items: Names = Field(default=[])
    judge: Names = Field(default=[])
    scan: Names = Field(default=[])
    score: Names = Field(default=[])


class Packet(Checked):
    """A claim, with the evidence that would support or refute it, stated in advance."""

    format: Literal[1] = 1
    name: str = ""
    version: int = Field(default=1, ge=1)
    """Raise it to revise a locked packet."""
    kind: Literal["capability", "acceptance-test"] = "capability"
    accept_post_hoc: bool = False
    """Whether evidence that was not made under this lock may support the claim."""
    claim: Claim = Claim()
    candidates: list[Boundary] = Field(default=[])
    construct_map: Construct = Construct()
    tasks: Tasks = Tasks()
    interventions: list[Prediction] = Field(default=[])
    thresholds: PacketThresholds = PacketThresholds()
    scoring: Audit = Audit()
    inference: Inference = Inference()
    evidence: EvidenceFiles = EvidenceFiles()

    def blanks(self) -> Iterator[str]:
        """What must be filled in before the lock."""
        needed = ["name", "claim.property", "claim.subject", "claim.conditions", "claim.decision", "candidates"]
        needed += ["tasks.convergent", "thresholds.floor", "inference.if_supported", "inference.if_refuted"]
        if self.kind == "capability":
            needed += [f"construct_map.{name}" for name in Construct.model_fields]
            needed += ["interventions", "thresholds.tolerance", "evidence.transport"]
        elif not (self.evidence.transport or self.evidence.score or self.evidence.scan):
            yield "evidence.score"
        written = self.model_dump()
        for path in needed:
            table, _, name = path.rpartition(".")
            if _is_blank((written[table] if table else written)[name]):
                yield path
        for path, entries in (
            ("candidates", self.candidates),
            ("construct_map.false_friends", self.construct_map.false_friends),
            ("interventions", self.interventions),
        ):
            for number, entry in enumerate(entries if path == "candidates" or self.kind == "capability" else ()):
                yield from (
                    f"{path}.{number}.{name}" for name, value in entry if name != "revision" and _is_blank(value)
                )


def _is_blank(value: object) -> bool:
    if isinstance(value, list):
        return all(map(_is_blank, value))
    return value is None or (isinstance(value, str) and not value.strip())
