"""What the checks can say of an item: the flags, and the two tables that hold them.

A new flag or column is declared here, and set by its check on the `Benchmark`. A flag is counted in the column of
`summary` that has its name.
"""

from dataclasses import replace
from enum import StrEnum
from typing import Annotated, NamedTuple

from benchvalid.core.findings import Finding
from benchvalid.core.record import Record
from benchvalid.core.tables import Header, TableRow
from benchvalid.core.vocabulary import OF_AGENTS, OF_QUIZZES, Decision, Nouns


class ItemFlag(Decision):
    """A reason to read an item. The most urgent comes first."""

    IDLE_PASSES = "idle-passes"
    ORACLE_FAILS = "oracle-fails"
    ERRORS = "errors"
    UNANSWERABLE = "unanswerable"
    KEYS_DIFFER = "keys-differ"
    SUSPECT_KEY = "suspect-key"
    DUPLICATE = "duplicate"
    LEAKED = "leaked"
    BAD_OPTIONS = "bad-options"
    NEAR_DUPLICATE = "near-duplicate"
    ALL_FAIL = "all-fail"
    ORDER_DEPENDENT = "order-dependent"
    CONSTANT = "constant"
    ALL_PASS = "all-pass"


NO_DEFECT = frozenset([ItemFlag.CONSTANT, ItemFlag.ALL_PASS, ItemFlag.ALL_FAIL, ItemFlag.ORDER_DEPENDENT])
"""An item may be easy, hard or unfit for shuffling and still be sound. It stays in the score."""


class Cause(StrEnum):
    """The evidence that raised an item's flag."""

    BLANK_TARGET = "blank-target"
    TARGET_NOT_A_CHOICE = "target-not-a-choice"
    TARGET_BREAKS_RULE = "target-breaks-rule"
    TARGET_LONGER_THAN_ANSWERS = "target-longer-than-answers"
    SEVERAL_KEYS = "several-keys"
    STRONG_MODELS_FAIL = "strong-models-fail"
    RIVAL_ANSWER = "rival-answer"
    SAME_TEXT = "same-text"
    SAME_TEXT_OTHER_KEY = "same-text-other-key"
    SAME_SCORES = "same-scores"
    ALL_MODELS_ALIKE = "all-models-alike"
    ALIKE_TEXT = "alike-text"
    ALIKE_TEXT_OTHER_KEY = "alike-text-other-key"
    IN_ANOTHER_BENCHMARK = "in-another-benchmark"
    TOO_FEW_OPTIONS = "too-few-options"
    BLANK_OPTION = "blank-option"
    REPEATED_KEY = "repeated-key"
    REPEATED_OPTION = "repeated-option"
    OPTION_POINTS_TO_OTHERS = "option-points-to-others"
    IDLE_AGENT_PASSES = "idle-agent-passes"
    REFERENCE_FAILS = "reference-fails"
    LOST_TRIALS = "lost-trials"


class Reason(NamedTuple):
    """One piece of evidence against an item."""

    cause: Cause
    words: str


class ItemRow(TableRow, table="items"):
    """One item of one benchmark. The most urgent come first."""

    benchmark: Annotated[str, Header("Benchmark")]
    """The benchmark."""
    item: Annotated[str, Header("Item")]
    """The item's id."""
    models: Annotated[int, Header("Models")]
    """How many models have a score on it."""
    mean: Annotated[float | None, Header("Mean score")]
    """Their mean score, in the benchmark's own unit."""
    discrimination: Annotated[float | None, Header("Discrimination")]
    """The correlation of its scores with the scores on the other items, from -1 to 1."""
    flags: Annotated[tuple[ItemFlag, ...], Header("Flags")]
    """Its flags, most urgent first. Empty if it has none."""
    reason: Annotated[str, Header("Reason")]
    """Why it is flagged, in words."""
    q: Annotated[float | None, Header("Key suspect at a false discovery rate of")]
    """The lowest false discovery rate at which its key is suspect. Null if the key could not be tested."""
    causes: tuple[Cause, ...] | None = None
    """The evidence behind its flags. Null in a result of schema 1."""
    review: int | None = None
    """Its place in its benchmark's review of keys or tasks, where 1 is the first to read. Null if it has none."""
    proposed_key: str | None = None
    """The answer that the models' vote prefers to its key. Null if there is none."""
    given_key: str | None = None
    """The key that `--keys` gave it. Such an item has left the key review."""
    errored: float | None = None
    """The share of its trials lost to the environment, the verifier or a rate limit, if errors are recorded."""
    flaky: float | None = None
    """Of the models that finished it twice or more, the share that both passed and failed. Null without repeats."""
    timed_out: float | None = None
    """The share of a task's trials in which the agent itself ran out of time. Null if errors are not recorded."""


class SummaryRow(TableRow, table="summary"):
    """The flags of one benchmark."""

    benchmark: Annotated[str, Header("Benchmark")]
    """The benchmark."""
    models: Annotated[int, Header("Models")]
    """How many models have item scores on it."""
    families: Annotated[int, Header("Model families")]
    """How many model families those models belong to."""
    items: Annotated[int, Header("Items")]
    """How many items it has."""
    flagged: Annotated[int, Header("Flagged")]
    """How many items have at least one flag."""
    unanswerable: Annotated[int, Header("Unanswerable")]
    """How many items have a target that no allowed reply can match."""
    suspect_key: Annotated[int, Header("Suspect key")]
    """How many items have a key that the stronger models contradict."""
    duplicate: Annotated[int, Header("Duplicate")]
    """How many items repeat an earlier one."""
    constant: Annotated[int, Header("Constant")]
    """How many items give every model the same score."""
    reliability: Annotated[float | None, Header("Reliability")]
    """Split-half reliability of the models' scores, at most 1. Null under five models or four item families."""
    keys_tested: Annotated[bool, Header("Keys tested")]
    """Whether the suspect-key test could be run, and had the power to find at least half of wrong keys."""
    all_fail: Annotated[int | None, Header("All fail")] = None
    """How many of the constant items give every model the worst possible score. Null without scores."""
    all_pass: Annotated[int | None, Header("All pass")] = None
    """How many of the constant items give every model the best possible score. Null without scores."""
    near_duplicate: Annotated[int | None, Header("Near duplicate")] = None
    """How many items nearly repeat an earlier one. Null without the items' text."""
    leaked: Annotated[int | None, Header("Leaked")] = None
    """How many items are in another benchmark or file too. Null unless two benchmarks have text."""
    bad_options: Annotated[int | None, Header("Bad options")] = None
    """How many items have repeated, blank or missing options. Null if no item has options."""
    order_dependent: Annotated[int | None, Header("Order dependent")] = None
    """How many items have an option, such as "all of the above", that shuffling breaks. Null if none has options."""
    key_power: Annotated[float | None, Header("Planted wrong keys found", percent=True)] = None
    """The share of planted wrong keys that the suspect-key test flags, from 0 to 1. Null if it could not be run."""
    keys_differ: Annotated[int | None, Header("Keys differ")] = None
    """How many items have one key in some models' results and another in the rest. Null without logged keys."""
    keys_corrected: int = 0
    """How many keys `--keys` changed."""
    keys_confirmed: int = 0
    """How many keys `--keys` gave as they already were."""
    trials: int | None = None
    """In a benchmark of agents, how many of the competitors' trials were scored or lost. Null in any other."""
    lost: int | None = None
    """How many trials the harness lost. Null if errors are not recorded."""
    errors: Annotated[int | None, Header("Errors")] = None
    """How many items lose unusually many trials. Null if errors are not recorded."""
    idle_passes: Annotated[int | None, Header("Idle agent passes")] = None
    """How many tasks an idle agent passes. Null if none was run."""
    oracle_fails: Annotated[int | None, Header("Reference solution fails")] = None
    """How many tasks the reference solution fails. Null if it was not run."""

    @property
    def is_of_agents(self) -> bool:
        return self.trials is not None

    @property
    def faults(self) -> dict[str, int]:
        """The flags that point to a broken item. One that is merely too easy or too hard is not among them."""
        counts = {
            "passed by an idle agent": self.idle_passes,
            "failed by the reference solution": self.oracle_fails,
            "with many harness errors": self.errors,
            "unanswerable": self.unanswerable,
            "with keys that differ between models": self.keys_differ,
            "with a suspect key": self.suspect_key,
            "repeated": self.duplicate,
            "in another benchmark": self.leaked,
            "with bad options": self.bad_options,
            "nearly repeated": self.near_duplicate,
        }
        return {fault: size for fault, size in counts.items() if size}


def nouns_of(record: Record) -> Nouns:
    """For what a page says of all its benchmarks together."""
    return OF_AGENTS if all(row.is_of_agents for row in record.rows_of(SummaryRow)) else OF_QUIZZES


def at_item(finding: Finding, item: str) -> Finding:
    """For a finding about one benchmark that names this item first, before the table of items is made."""
    return replace(finding, row=(finding.subjects[0], item))
