"""The sentence for each answer on a card, and the finding that sums the cards up."""

from collections.abc import Sequence

from benchvalid.analyses.validity.card_facts import Facts
from benchvalid.analyses.validity.findings.redundancy import enough_for_a_share, percent
from benchvalid.analyses.validity.rules.card_rules import AT_CEILING, Answer
from benchvalid.core.findings import Finding, finding_about
from benchvalid.core.options.validity import ValidityOptions
from benchvalid.core.results.validity.cards import CardRow, CardStatus, Doubt, Ground, Question
from benchvalid.core.results.validity.grid import Entry, Inversion, Screen
from benchvalid.core.text import count, listing, number, stated

_MORE_FAMILIES = "add models from more families"
_DOUBTS = {
    Doubt.NARROW_RANGE: "its models span a narrow range of ability; add much weaker or stronger ones",
    Doubt.FRAGILE: "the alert behind this hangs on one benchmark or a guessed direction",
    Doubt.GUESSED_DIRECTION: "a direction in its concept is only a guess; set higher_is_better with --benchmarks",
}
_NARROW_AMONG_SHARED = (
    "the models they share span a narrow range of ability; add much weaker or stronger ones to it and to them"
)

Said = tuple[str, str]
"""What was found, and what to add. The second may be empty."""


def detail(question: Question, answer: Answer, facts: Facts, options: ValidityOptions) -> str:
    if answer.ground is Ground.LEFT_OUT:
        return _left_out(facts)
    wording = {
        Question.RELIABLE: _reliable,
        Question.HEADROOM: _headroom,
        Question.PEERS: _peers,
        Question.CAPABILITY: _capability,
        Question.METHOD: _method,
        Question.REDUNDANT: _redundant,
    }
    found, advice = wording[question](answer.ground, facts, options)
    if answer.doubt is Doubt.NARROW_RANGE and question in (Question.PEERS, Question.METHOD):
        return f"{found}, but {_NARROW_AMONG_SHARED}."
    if answer.doubt:
        return f"{found}, but {_DOUBTS[answer.doubt]}."
    return f"{found}; {advice}." if advice else f"{found}."


def _left_out(facts: Facts) -> str:
    row = facts.row
    if row.entry is Entry.EXCLUDED:
        return "It was left out by --exclude; remove it from there to have this answered."
    if row.entry is Entry.SUB_SCORE:
        return f"It is a sub-score of {row.parent}; clear its parent with --benchmarks to have it audited."
    if Screen.CORRUPT in row.failed_screens:
        return f"It was left out because it {row.reason}; correct its scores."
    if Screen.TOO_FEW_MODELS in row.failed_screens:
        return f"It was left out because it {row.reason}; add scores for more models."
    if Screen.CONSTANT in row.failed_screens:
        return f"It was left out because it {row.reason}; add models that score differently."
    return f"It was left out because it {row.reason}; add --keep-all to have this answered."


def _reliable(ground: Ground, facts: Facts, options: ValidityOptions) -> Said:
    found = f"Its split-half reliability is {stated(facts.reliability)}"
    said = {
        Ground.NO_ITEMS: ("Totals cannot show reliability", "add each model’s score on each item"),
        Ground.FEW_FAMILIES: ("It has too few models or independent items to split in half", "add more of both"),
        Ground.RELIABLE: (f"{found}, so other items of its kind would rank the models much alike", ""),
        Ground.NOISY: (f"{found}, so its ranking may be noisy", "add items"),
        Ground.UNRELIABLE: (f"{found}, so its ranking is mostly noise", "add items, or run `benchvalid items`"),
        Ground.UNDECIDED: (f"{found}, which is not shown to exceed {options.caution_reliability:g}", _MORE_FAMILIES),
    }
    return said[ground]


def _headroom(ground: Ground, facts: Facts, options: ValidityOptions) -> Said:
    top = facts.top
    best = f"The best score is {top.best:.4g}"
    found = f"{best}, where {top.ceiling:g} is taken as the best possible"
    at_ceiling = f"{count(top.families_at_ceiling, 'family')} come within {AT_CEILING:.0%} of the scale’s end"
    families = count(facts.families, "model family")
    said = {
        Ground.AT_CEILING: (f"{found}, and {at_ceiling}", "it needs harder items"),
        Ground.NEAR_CEILING: (f"{found}, which leaves little room", ""),
        Ground.BUNCHED: (f"{best} and the median is close behind, so it hardly separates the better models", ""),
        Ground.FEW_FAMILIES: (f"It has scores from only {families}", f"add models to reach {options.min_families}"),
        Ground.NO_CEILING: (f"{best}, on a scale with no known ends", "add its min and max with --benchmarks"),
        Ground.NO_STRONG_MODEL: (f"{best}, from none of the strongest models here", "add scores for those"),
        Ground.ROOM: (f"{found}, which leaves {top.room:.0%} of the scale", ""),
    }
    return said[ground]


def _peers(ground: Ground, facts: Facts, options: ValidityOptions) -> Said:
    concept = facts.row.concept
    found = f"It correlates {stated(facts.peers.with_peers)} with the other {concept} benchmarks"
    inverted = found
    if facts.row.inverted_against is Inversion.CAPABILITY:
        inverted = f"It correlates {stated(facts.capability)} with general capability"
    follows = f"It follows the {facts.toward} benchmarks more closely than the other {concept} ones"
    said = {
        Ground.NO_LABEL: ("It has no label", "add its concept with --benchmarks"),
        Ground.NO_PEERS: (f"No other {concept} benchmark shares {options.min_shared} models with it", "add one"),
        Ground.AGREES: (found, ""),
        Ground.DISAGREES: (f"{found}, which is under {options.converges_at:g}", ""),
        Ground.MISLABELLED: (follows, "read its items"),
        Ground.LEANS: (f"{follows}, which noise or a shared judge may explain", ""),
        Ground.INVERTED: (f"{inverted}, so it looks inverted", "check higher_is_better"),
        Ground.UNDECIDED: (found, f"{_MORE_FAMILIES} to show if that is above {options.converges_at:g}"),
    }
    return said[ground]


def _noise_advice(facts: Facts) -> str:
    return "add items or model families" if facts.has_items else "add each model’s score on each item"


def _capability(ground: Ground, facts: Facts, options: ValidityOptions) -> Said:
    found = f"It correlates {stated(facts.capability)} with general capability"
    said = {
        Ground.NO_CAPABILITY_SCORE: (
            "There is no capability score to compare it with",
            f"add two capability benchmarks that share at least {options.min_shared} models with it",
        ),
        Ground.MOSTLY_CAPABILITY: (f"{found}, so a model’s general strength may tell you its rank", ""),
        Ground.BEYOND_CAPABILITY: (f"{found}, and what is left is more than noise", ""),
        Ground.MAY_BE_NOISE: (f"{found}, and what is left may be noise", _noise_advice(facts)),
        Ground.UNDECIDED: (found, f"{_MORE_FAMILIES} to show how much else it measures"),
    }
    return said[ground]


def _method(ground: Ground, facts: Facts, _options: ValidityOptions) -> Said:
    method = facts.method
    own_concept = f"{facts.row.concept} benchmarks in other formats"
    own_format = f"{facts.row.format} benchmarks of other concepts"
    gap = f"method minus concept is {stated(method.method_minus_concept, signed=True)}"
    said = {
        Ground.NO_FORMAT: ("It lacks a concept or a format", "add both with --benchmarks"),
        Ground.NO_CONTRAST: (
            "Its method cannot be told from its concept here",
            f"add {own_concept} and {own_format}, or a second scoring with --alternative",
        ),
        Ground.FOLLOWS_CONCEPT: (f"It agrees more with {own_concept} than with {own_format} ({gap})", ""),
        Ground.FOLLOWS_METHOD: (f"It agrees more with {own_format} than with {own_concept} ({gap})", ""),
        Ground.UNDECIDED: (
            f"It correlates {stated(method.with_concept)} with {own_concept}, and {gap}",
            _MORE_FAMILIES,
        ),
        Ground.JUDGE_EFFECT: (
            "It uses an LLM judge, and sharing one raises agreement on this grid",
            "add a second scoring with --alternative",
        ),
        Ground.FOLLOWS_PARSING: (
            f"Its scores track the share of readable replies at {stated(method.with_parse_rate)}",
            "fix the prompt, token limit or parser",
        ),
        Ground.FOLLOWS_REFUSAL: ("Its scores track the refusal rate", "report the score on answered items too"),
        Ground.UNLIKE_REFERENCE: ("It orders the models unlike the reference scores", "read some replies"),
        Ground.SCORER_MATTERS: ("Another scoring changes how it agrees with other benchmarks", "read some replies"),
        Ground.SCORERS_AGREE: (f"Another scoring ranks the models alike, at {stated(method.between_scorers)}", ""),
    }
    return said[ground]


def _redundant(ground: Ground, facts: Facts, options: ValidityOptions) -> Said:
    found = f"The other benchmarks leave {percent(facts.share)} of its variance unpredicted"
    closest = facts.redundancy.predicted_by if facts.redundancy else None
    verb = "duplicates" if len(facts.made_from) == 1 else "is an average of"
    said = {
        Ground.COPY: (f"It {verb} {listing(facts.made_from)}", "count each measurement once"),
        Ground.FEW_FAMILIES: (
            "It has too few varying scores to predict",
            f"add models until {enough_for_a_share(options.min_families)} took both it and another benchmark",
        ),
        Ground.PREDICTED: (f"{found}, with {closest} as its best predictor" if closest else found, ""),
        Ground.ADDS: (f"{found}, more than its reliability of {number(facts.row.reliability)} explains as noise", ""),
        Ground.MAY_BE_NOISE: (f"{found}, which may be something new or only noise", _noise_advice(facts)),
        Ground.UNDECIDED: (found, f"{_MORE_FAMILIES} to narrow that down"),
    }
    return said[ground]


def summary(rows: Sequence[CardRow]) -> list[Finding]:
    """Only a note, since each problem has a finding of its own or is one click away on the page."""
    names = sorted({row.benchmark for row in rows if row.status is CardStatus.PROBLEM})
    if not names:
        return []
    message = f"The cards show a problem for {count(len(names), 'benchmark')}: {listing(names)}."
    remedy = "Each answer has its sentence in the cards table."
    return [finding_about(names, "card-problems", "info", message, remedy, evidence=CardRow)]
