"""The benchmarks and models of a validity result, and what the screens made of them."""

from datetime import date
from enum import StrEnum

from benchvalid.core.results.validity.cards import Ground, Overall, Question
from benchvalid.core.rows import TableRow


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


class BenchmarkRow(TableRow, table="benchmarks"):
    """One benchmark of the input, with its labels and what the screens found."""

    benchmark: str
    """Its name."""
    concept: str | None
    """What it claims to measure."""
    format: str | None
    """How it is answered and scored."""
    models: int
    """How many models have a score."""
    gap: float | None
    """How far the best model leads the median, as a share of the scale."""
    reliability: float | None
    """The split-half reliability of its ranking, from 0 to 1. It needs item rows."""
    capability_correlation: float | None
    """Its rank correlation with general capability."""
    kept: bool
    """Whether it entered the audit."""
    reason: str | None
    """Why it was left out, in words."""
    domain: str | None
    """`capability` or `safety`."""
    higher_is_better: bool
    """Its direction."""
    min: float | None
    """The lowest possible score, as labelled."""
    max: float | None
    """The highest possible score, as labelled."""
    parent: str | None
    """The benchmark of which it is a sub-score."""
    target: str | None
    """The group that a sub-score is about."""
    guessed: bool
    """Whether its labels came from the catalogue."""
    cluster_order: int | None
    """Its place, from 0, when similar benchmarks are made neighbours."""
    entry: Entry = Entry.KEPT
    """Whether it entered the audit, or why not."""
    failed_screens: tuple[Screen, ...] = ()
    """The screens that it failed, whether or not they left it out."""
    inverted_against: Inversion | None = None
    """What it runs against, if it looks inverted."""
    direction_guessed: bool | None = None
    """Whether neither the labels nor the scores gave its direction. Null if a result of schema 1 does not say."""
    verdict: Overall = Overall.UNDECIDED
    """The gravest answer on its card. With no problem or caution, whether it is shown to agree with its peers."""
    decided_by: Question | None = None
    """The question on its card that decides the verdict."""
    ground: Ground | None = None
    """What the verdict rests on."""
    with_peers: float | None = None
    """Its mean rank correlation with the other benchmarks of its concept, from -1 to 1."""
    with_peers_low: float | None = None
    """The low end of that correlation's 95% interval."""
    with_peers_high: float | None = None
    """The high end of that correlation's 95% interval."""


class ModelRow(TableRow, table="models"):
    """One model of the input."""

    model: str
    """Its name."""
    family: str
    """The group of related models that is resampled as one."""
    release_date: date | None
    """When it was released."""
    guessed: bool
    """Whether its family was taken from its name."""
    weight: float | None
    """Its weight in a pair of benchmarks that its whole family took. Null if it was left out."""
    ability: float | None = None
    """Its general ability, in standard deviations. Null if no chain of benchmarks links it to the other models."""


class Excluded(StrEnum):
    BENCHMARK = "benchmark"
    COLUMN = "column"
    MODEL = "model"


class ExclusionRow(TableRow, table="exclusions"):
    """Something in the input that the audit left out."""

    name: str
    """Its name."""
    kind: Excluded
    """What it is."""
    reason: str
    """Why it was left out, in words."""


class ReferenceRow(TableRow, table="reference"):
    """How a benchmark's scores compare with the reference scores."""

    benchmark: str
    """The benchmark."""
    models: int
    """How many models have both scores."""
    spearman: float | None
    """The rank correlation of the two."""
    rmse: float | None
    """Their root mean squared difference, in the unit of the scores."""


class OutcomeRow(TableRow, table="outcomes"):
    """How far a benchmark's scores follow unreadable replies and refusals."""

    benchmark: str
    """The benchmark."""
    unreadable: float
    """The share of replies that are unparsed, empty or truncated."""
    parse_correlation: float | None
    """The rank correlation of models' scores with their share of readable replies."""
    refused: float
    """The share of replies that are refusals."""
    refusal_correlation: float | None
    """The rank correlation of models' scores with their share of refusals."""


class PlantedRow(TableRow, table="planted"):
    """A fault that the demo planted in its simulated grid."""

    planted: str
    """The fault, in words."""
    subject: str
    """What has the fault."""
    found: str
    """What the audit said about it."""
    recovered: bool
    """Whether the audit flagged it."""
