"""The table of benchmarks, in which several checks each fill in their own columns."""

from collections.abc import Callable
from enum import StrEnum
from typing import Annotated

from benchvalid.core.record import Record
from benchvalid.core.tables import Evidence, Header, TableRow
from benchvalid.core.vocabulary import Decision, Tone


class Screen(StrEnum):
    """A check that a benchmark can fail before the audit. Each value is also the code of its finding."""

    CORRUPT = "corrupt"
    UNRELIABLE = "unreliable"
    NOISY = "noisy"
    FORMAT_COMPLIANCE = "format-compliance"
    TRACKS_REFUSAL = "tracks-refusal"
    TOO_FEW_MODELS = "too-few-models"
    CONSTANT = "constant"
    SATURATED = "saturated"
    REFERENCE_DISAGREES = "reference-disagrees"
    DUPLICATE = "duplicate-column"
    AVERAGE = "average-column"


class Entry(StrEnum):
    """Whether a benchmark entered the audit, or why not."""

    KEPT = "kept"
    EXCLUDED = "excluded"
    SCREENED_OUT = "screened out"
    SUB_SCORE = "sub-score"


class Inversion(StrEnum):
    """What a benchmark runs against, when it looks inverted."""

    CAPABILITY = "capability"
    PEERS = "peers"
    ONLY_PEER = "only peer"
    """Either of the two may be the one that is coded backwards."""


class Question(StrEnum):
    RELIABLE = "reliable"
    HEADROOM = "headroom"
    PEERS = "peers"
    CAPABILITY = "capability"
    METHOD = "method"
    REDUNDANT = "redundant"

    @property
    def in_words(self) -> str:
        return _IN_WORDS[self]


_IN_WORDS = {
    Question.RELIABLE: "Is it reliable?",
    Question.HEADROOM: "Has it room at the top?",
    Question.PEERS: "Does it agree with its label’s peers?",
    Question.CAPABILITY: "Is it more than general capability?",
    Question.METHOD: "Does the method or the judge drive it?",
    Question.REDUNDANT: "Is it redundant?",
}


class Overall(Decision):
    """What a benchmark's card comes to. The most urgent is first."""

    PROBLEM = "problem", Tone.BAD
    CAUTION = "caution", Tone.OPEN
    """An answer is a caution, or an alert names the benchmark."""
    UNDECIDED = "undecided"
    AGREES = "agrees", Tone.GOOD
    """It is shown to agree with its label's peers, and nothing speaks against its label. Other answers may be open."""
    NOT_AUDITED = "not audited"


class Ground(StrEnum):
    """What an answer rests on."""

    LEFT_OUT = "left out"
    FEW_FAMILIES = "few families"
    UNDECIDED = "undecided"
    NO_ITEMS = "no items"
    RELIABLE = "reliable"
    NOISY = "noisy"
    UNRELIABLE = "unreliable"
    NO_CEILING = "no ceiling"
    NO_STRONG_MODEL = "no strong model"
    ROOM = "room"
    NEAR_CEILING = "near ceiling"
    AT_CEILING = "at ceiling"
    BUNCHED = "bunched"
    NO_LABEL = "no label"
    NO_PEERS = "no peers"
    FOLLOWS_LABEL = "follows label"
    SUGGESTED = "suggested"
    AGREES = "agrees"
    DISAGREES = "disagrees"
    MISLABELLED = "mislabelled"
    LEANS = "leans"
    INVERTED = "inverted"
    NO_CAPABILITY_SCORE = "no capability score"
    BEYOND_CAPABILITY = "beyond capability"
    MOSTLY_CAPABILITY = "mostly capability"
    GENERAL = "general"
    MAY_BE_NOISE = "may be noise"
    NO_FORMAT = "no format"
    NO_CONTRAST = "no contrast"
    FREE_OF_FORMAT = "free of format"
    FOLLOWS_CONCEPT = "follows concept"
    FOLLOWS_METHOD = "follows method"
    MARK_OF_OTHERS = "mark of others"
    JUDGE_EFFECT = "judge effect"
    FOLLOWS_PARSING = "follows parsing"
    FOLLOWS_REFUSAL = "follows refusal"
    UNLIKE_REFERENCE = "unlike reference"
    SCORER_MATTERS = "scorer matters"
    SCORERS_AGREE = "scorers agree"
    COPY = "copy"
    PREDICTED = "predicted"
    ADDS = "adds"

    @property
    def limits_only_its_use(self) -> bool:
        """Whether it says that a benchmark tells little that is new, and nothing against what its scores mean."""
        return self in (Ground.NEAR_CEILING, Ground.AT_CEILING, Ground.BUNCHED, Ground.GENERAL, Ground.PREDICTED)


class BenchmarkRow(TableRow, table="benchmarks"):
    """One benchmark of the input, with its labels and what the screens found."""

    benchmark: Annotated[str, Header("Benchmark")]
    """Its name."""
    concept: Annotated[str | None, Header("Concept")]
    """What it claims to measure."""
    format: Annotated[str | None, Header("Format")]
    """How it is answered and scored."""
    models: Annotated[int, Header("Models")]
    """How many models have a score."""
    gap: Annotated[float | None, Header("Best model’s lead on the median", 1, percent=True)]
    """How far the best model leads the median, as a share of the scale."""
    reliability: Annotated[float | None, Header("Reliability")]
    """The split-half reliability of its ranking, from 0 to 1. It needs item rows."""
    capability_correlation: float | None
    """Its rank correlation with general capability."""
    kept: Annotated[bool, Header("Audited")]
    """Whether it entered the audit."""
    reason: str | None
    """Why it was left out, in words."""
    domain: Annotated[str | None, Header("Domain")]
    """`capability` or `safety`."""
    higher_is_better: Annotated[bool, Header("Higher is better")]
    """Its direction."""
    min: float | None
    """The lowest possible score, as labelled."""
    max: float | None
    """The highest possible score, as labelled."""
    parent: str | None
    """The benchmark of which it is a sub-score."""
    target: str | None
    """The group that a sub-score is about."""
    guessed: Annotated[bool, Header("Label guessed")]
    """Whether its labels came from the catalogue."""
    cluster_order: int | None
    """Its place, from 0, when similar benchmarks are made neighbours."""
    entry: Entry = Entry.KEPT
    """Whether it entered the audit, or why not."""
    failed_screens: Annotated[tuple[Screen, ...], Header("Failed screens")] = ()
    """The screens that it failed, whether or not they left it out."""
    inverted_against: Inversion | None = None
    """What it runs against, if it looks inverted."""
    direction_guessed: Annotated[bool | None, Header("Direction guessed")] = None
    """Whether neither the labels nor the scores gave its direction. Null if a result of schema 1 does not say."""
    verdict: Overall = Overall.UNDECIDED
    """The gravest answer on its card. With no problem or caution, whether it is shown to agree with its peers."""
    decided_by: Question | None = None
    """The question on its card that decides the verdict."""
    ground: Ground | None = None
    """What the verdict rests on."""
    follows: Annotated[str | None, Header("Goes most with")] = None
    """The concept that it goes with most, beyond ability. Null where none can be compared."""
    map_order: int | None = None
    """Its place, from 0, when benchmarks that go together beyond ability are made neighbours."""
    with_peers: float | None = None
    """Its mean rank correlation with the other benchmarks of its concept, from -1 to 1."""
    with_peers_low: float | None = None
    """The low end of that correlation's 95% interval."""
    with_peers_high: float | None = None
    """The high end of that correlation's 95% interval."""

    @property
    def is_mild(self) -> bool:
        """Whether its verdict is about how much it tells, and not about what its scores mean."""
        return self.ground is not None and self.ground.limits_only_its_use

    @property
    def is_doubted(self) -> bool:
        return self.verdict is Overall.CAUTION and not self.is_mild

    def urgency(self, *, is_own: bool) -> tuple[bool, bool, bool, bool, int, bool]:
        """Sorts the most urgent first. Any problem leads for a benchmark that the user brought.

        Otherwise what the scores mean comes before how much they tell, and an answer before the lack of one.
        """
        leads = is_own and self.verdict is Overall.PROBLEM
        is_left_out = self.verdict is Overall.NOT_AUDITED
        is_open = self.verdict is Overall.UNDECIDED and self.ground is not Ground.SUGGESTED
        gravity = list(Overall).index(self.verdict)
        return not leads, is_left_out, is_open, self.is_mild, gravity, self.ground is Ground.AGREES


def reversed_in(audit: Record | Evidence) -> dict[str, None]:
    """The benchmarks on which lower is better, in order. Every correlation is of their reversed scores."""
    return dict.fromkeys(row.benchmark for row in audit.rows_of(BenchmarkRow) if not row.higher_is_better)


def revise_benchmarks(evidence: Evidence, revised: Callable[[BenchmarkRow], BenchmarkRow]) -> None:
    evidence.put(BenchmarkRow, map(revised, evidence.rows_of(BenchmarkRow)))
