"""What the audit across benchmarks says in a section about one of them: its card, without the advice."""

from collections.abc import Iterator
from dataclasses import dataclass

import polars as pl

from benchvalid.audits.about_ranks import add_lead
from benchvalid.audits.ranks import RankRow
from benchvalid.audits.validity import follows, redundancy, relabel
from benchvalid.audits.validity.against import OwnBenchmarkRow
from benchvalid.audits.validity.benchmarks import BenchmarkRow, Entry, Ground, Question
from benchvalid.audits.validity.capability import CapabilityRow
from benchvalid.audits.validity.cards.reply import CardRow, CardStatus, Doubt, Quantity, digits_of_best
from benchvalid.audits.validity.method import Coding, ConfoundingRow
from benchvalid.audits.validity.overview import ModelRow
from benchvalid.audits.validity.pairs import PairRow
from benchvalid.audits.validity.points import not_to_average
from benchvalid.audits.validity.reliability import reliability_interval
from benchvalid.core import works
from benchvalid.core.about import MOST_MARKS, About, Account, Chart, Gravity, Observation, narrowed
from benchvalid.core.options.validity import ValidityOptions
from benchvalid.core.record import Record
from benchvalid.core.tables import Typed
from benchvalid.core.text import Interval, count, defined, number, percent, stated
from benchvalid.core.vocabulary import OF_QUIZZES, UNDECIDED
from benchvalid.core.works import Statement, Statements
from benchvalid.report.charts import Mark, forest

_QUESTIONS = {
    Question.RELIABLE: ("Reliability", "whether the ranking is reliable"),
    Question.HEADROOM: ("Room at the top", "whether the benchmark has room at the top"),
    Question.PEERS: ("Agreement with peers", "whether the benchmark agrees with benchmarks of the same concept"),
    Question.CAPABILITY: ("Beyond capability", "whether the benchmark measures more than general capability"),
    Question.METHOD: ("Scoring method", "whether the scoring method drives the scores"),
    Question.REDUNDANT: ("Redundancy", "whether the benchmark adds to the other benchmarks"),
}
_ANSWERS = {
    Ground.RELIABLE: ("reliable", "the ranking is reliable"),
    Ground.NOISY: ("may be noisy", "the ranking may be noisy"),
    Ground.UNRELIABLE: ("mostly noise", "the ranking is mostly noise"),
    Ground.ROOM: ("has room", "the benchmark has room at the top"),
    Ground.NEAR_CEILING: ("little room", "the benchmark has little room at the top"),
    Ground.AT_CEILING: ("no room", "several model families score near the best possible"),
    Ground.BUNCHED: ("bunched", "the benchmark hardly separates the better models"),
    Ground.FOLLOWS_LABEL: ("agrees", "the benchmark goes with the other {concept} benchmarks"),
    Ground.SUGGESTED: ("goes with {toward}", "the benchmark goes with the {toward} benchmarks"),
    Ground.AGREES: ("agrees", "the benchmark agrees with the other {concept} benchmarks"),
    Ground.DISAGREES: ("disagrees", "the benchmark disagrees with the other {concept} benchmarks"),
    Ground.MISLABELLED: ("follows {toward}", "the benchmark follows {toward} more than {concept}"),
    Ground.LEANS: ("may follow {toward}", "the benchmark may follow {toward} more than {concept}"),
    Ground.INVERTED: ("looks inverted", "the scores run against those of related benchmarks"),
    Ground.BEYOND_CAPABILITY: ("measures more", "the benchmark measures more than general capability"),
    Ground.MOSTLY_CAPABILITY: ("mostly capability", "the benchmark mostly measures general capability"),
    Ground.GENERAL: ("mostly capability", "the benchmark mostly measures general capability, which is no defect"),
    Ground.FREE_OF_FORMAT: (
        "format has little effect",
        "as a group, the benchmarks of its format share little beyond general capability",
    ),
    Ground.FOLLOWS_CONCEPT: ("format has little effect", "across the grid, concept matters more than format"),
    Ground.FOLLOWS_METHOD: (
        "its format may have an effect",
        "as a group, the benchmarks of its format agree beyond their concepts",
    ),
    Ground.JUDGE_EFFECT: (
        "may follow its judge",
        "an LLM judge scores it, and across the grid judged benchmarks agree more",
    ),
    Ground.FOLLOWS_PARSING: ("follows parsing", "the scores track the share of readable replies"),
    Ground.FOLLOWS_REFUSAL: ("follows refusals", "the scores track the refusal rate"),
    Ground.UNLIKE_REFERENCE: ("unlike the reference", "the ranking is unlike that of the reference scores"),
    Ground.SCORER_MATTERS: ("depends on the scorer", "its agreement with others depends on the scorer"),
    Ground.SCORERS_AGREE: ("scorers agree", "another scoring ranks the models alike"),
    Ground.COPY: ("a copy", "the benchmark duplicates or averages other benchmarks"),
    Ground.PREDICTED: ("adds little", "the benchmark adds little to the other benchmarks"),
    Ground.ADDS: ("adds", "the benchmark adds to the other benchmarks"),
}
"""For each ground, its verdict in the table and its statement in the text."""
_ALREADY_HEDGED = {
    *(Ground.NOISY, Ground.NEAR_CEILING, Ground.BUNCHED, Ground.LEANS, Ground.GENERAL, Ground.FOLLOWS_METHOD),
    *(Ground.JUDGE_EFFECT, Ground.FOLLOWS_REFUSAL, Ground.UNLIKE_REFERENCE, Ground.SCORER_MATTERS),
}
"""These are always cautions. Any other ground with that status is a problem that was not quite shown."""
_LACKS = {
    Ground.FEW_FAMILIES: "enough models or items",
    Ground.NO_ITEMS: "item scores",
    Ground.NO_CEILING: "a known best score",
    Ground.NO_STRONG_MODEL: "scores of the strongest models",
    Ground.NO_LABEL: "a label",
    Ground.NO_PEERS: "one that shares enough models",
    Ground.NO_CAPABILITY_SCORE: "other benchmarks that share enough models",
    Ground.NO_FORMAT: "a known format",
    Ground.NO_CONTRAST: "a contrast between formats",
}
_DOUBTS = {
    Doubt.NARROW_RANGE: "Its models are so alike in ability that this proves little.",
    Doubt.FRAGILE: "This hangs on one benchmark or on a guessed direction.",
    Doubt.GUESSED_DIRECTION: "This hangs on a guess at which end of a score is better.",
}


@dataclass(frozen=True)
class _Audited:
    record: Record
    """Narrowed to the benchmark."""
    row: BenchmarkRow
    options: ValidityOptions

    def row_in(self, table: type[Typed]) -> Typed | None:
        return next(iter(self.record.rows_of(table, 1)), None)

    @property
    def families(self) -> int | None:
        """Of the models with a score on it. None unless some table is known to cover exactly those."""
        family_of = {row.model: row.family for row in self.record.rows_of(ModelRow) if row.weight is not None}
        ranked = {row.model for row in self.record.rows_of(RankRow)} & family_of.keys()
        for models in (ranked, family_of.keys()):
            if len(models) == self.row.models:
                return len({family_of[model] for model in models})
        predicted = self.row_in(redundancy.RedundancyRow)
        return predicted.families if predicted and predicted.models == self.row.models else None

    @property
    def flag(self) -> relabel.RelabelRow | None:
        """The strongest pairwise test that speaks against its label."""
        flags = relabel.strongest_by_benchmark(row for row in self.record.rows_of(relabel.RelabelRow) if row.flagged)
        return next(iter(flags), None)

    @property
    def with_peers(self) -> Interval:
        return Interval(self.row.with_peers, self.row.with_peers_low, self.row.with_peers_high)


def account(whole: Record, benchmark: str) -> Account:
    record = narrowed(whole, benchmark)
    (row,) = record.rows_of(BenchmarkRow)
    audited = _Audited(record, row, record.settings_as(ValidityOptions))
    others = sum(each.kept and each.benchmark != benchmark for each in whole.rows_of(BenchmarkRow))
    found = Account(_scope(audited, others), cautions=list(_cautions(row)))
    if not row.kept:
        found.observations.append(_left_out(row))
        found.not_tested.append("how the benchmark relates to others, since it was left out")
    elif not record.rows_of(CardRow, 1):
        found.not_tested.append("each benchmark on its own, as the early release that ran it could not")
        if capability := audited.row_in(CapabilityRow):
            value = stated(capability)
            sentence = f"The benchmark's rank correlation with general capability is {value}."
            found.observations.append(
                Observation(Gravity.BACKGROUND, sentence, "Capability", "", f"correlation {value}")
            )
    for card in record.rows_of(CardRow):
        if card.ground in _LACKS:
            found.not_tested.append(f"{_QUESTIONS[card.question][1]}, for lack of {_LACKS[card.ground]}")
        elif card.ground is not Ground.LEFT_OUT:
            found.observations.append(_observation(audited, card))
    if row.kept:
        found.methods += _methods(audited)
        found.cautions += _cautions_on_the_grid(audited)
    add_lead(found, record, OF_QUIZZES)
    return found


def _scope(audited: _Audited, others: int) -> str:
    scope = f"had the scores of {count(audited.row.models, 'model')}"
    if families := audited.families:
        scope += f" from {count(families, 'model family')}"
    ranked = audited.record.rows_of(RankRow)
    if items := max((row.items or 0 for row in ranked), default=0):
        scope += f", on {'' if all(row.items == items for row in ranked) else 'up to '}{count(items, 'item')}"
    if not audited.row.kept:
        return scope
    if own := audited.row_in(OwnBenchmarkRow):
        joined = f"{count(own.models, 'model')} from {count(own.families, 'model family')}"
        return f"{scope}, and joined {joined} by name to the public scores of {audited.record.settings['against']}"
    compared = sum(defined(pair.estimate) for _, pair in _pairs(audited))
    against = audited.record.settings.get("against")
    grid = f" in {against}" if against else ""
    return f"{scope}, and could compare them with those on {compared:,} of {count(others, 'other benchmark')}{grid}"


def _cautions(row: BenchmarkRow) -> Iterator[str]:
    if row.concept and row.kept:
        yield f"The benchmark is labelled as {row.concept}{', by a guess from its name' if row.guessed else ''}."
    if not row.higher_is_better and row.kept:
        guess = "are guessed to be" if row.direction_guessed else "are"
        yield f"Lower scores {guess} better, so they were reversed before any correlation."


def _cautions_on_the_grid(audited: _Audited) -> Iterator[str]:
    if audited.families and audited.families < audited.options.caution_families:
        yield "With so few model families, the intervals are wide and approximate."
    formats = [row for row in audited.record.rows_of(ConfoundingRow) if row.coding is Coding.FORMATS]
    if any(row.confounded for row in formats):
        yield "In this grid concept and format go together, so their effects are hard to tell apart."


def _left_out(row: BenchmarkRow) -> Observation:
    gravity, why = Gravity.FAULT, f"because it {(row.reason or 'failed a screen').rstrip('.')}"
    if row.entry is Entry.EXCLUDED:
        gravity, why = Gravity.OPEN, "by hand"
    elif row.entry is Entry.SUB_SCORE:
        gravity, why = Gravity.OPEN, f"as a sub-score of {row.parent}"
    return Observation(
        gravity, f"The benchmark was left out of the comparison with others {why}.", "Screen", "left out"
    )


def _observation(audited: _Audited, card: CardRow) -> Observation:
    test, whether = _QUESTIONS[card.question]
    is_open = card.ground not in _ANSWERS or (card.status is CardStatus.UNKNOWN and card.doubt is not None)
    if is_open:
        gravity, verdict, statement = Gravity.OPEN, UNDECIDED, f"{whether} is undecided"
    else:
        names = {"concept": audited.row.concept, "toward": _toward(audited)}
        verdict, statement = (words.format_map(names) for words in _ANSWERS[card.ground])
        gravity = _gravity(card)
        if card.status is CardStatus.CAUTION and card.ground not in _ALREADY_HEDGED:
            verdict, statement = f"{verdict} (not shown)", f"the data suggest, but do not show, that {statement}"
    evidence, size = _evidence(audited, card)
    sentence = f"{statement[0].upper()}{statement[1:]}{evidence and ': '}{evidence}."
    if card.doubt:
        sentence += f" {_DOUBTS[card.doubt]}"
    if card.question is Question.PEERS and audited.row.concept in {row.a for row in not_to_average(audited.record)}:
        sentence += f" As a set, the {audited.row.concept} benchmarks rank the models too differently to be averaged."
    chart = _neighbours(audited) if card.question is Question.PEERS else None
    return Observation(gravity, sentence, test, verdict, size, chart=chart)


def _gravity(card: CardRow) -> Gravity:
    if card.status is CardStatus.PROBLEM:
        return Gravity.FAULT if card.ground.limits_only_its_use else Gravity.GRAVE
    by_status = {CardStatus.CAUTION: Gravity.DOUBT, CardStatus.GOOD: Gravity.SOUND}
    return by_status.get(card.status, Gravity.BACKGROUND)


def _toward(audited: _Audited) -> str | None:
    """The other concept that it follows, by the test that its card rests on."""
    followed = audited.row_in(follows.FollowsRow)
    if followed and followed.verdict is follows.Follows.MISLABELLED:
        return followed.follows
    if audited.flag:
        return audited.flag.toward
    return followed.follows if followed else None


def _evidence(audited: _Audited, card: CardRow) -> tuple[str, str]:
    """The benchmark's own number behind an answer, as a clause and for the table. Both are empty if it has none."""
    by_question = {
        Question.RELIABLE: _reliability,
        Question.HEADROOM: _headroom,
        Question.PEERS: _with_peers,
        Question.CAPABILITY: _with_capability,
        Question.METHOD: _with_its_format,
        Question.REDUNDANT: _unpredicted,
    }
    return by_question[card.question](audited, card)


def _reliability(audited: _Audited, _: CardRow) -> tuple[str, str]:
    split_half, predicted = audited.row.reliability, audited.row_in(redundancy.RedundancyRow)
    if split_half is not None:
        value = stated(reliability_interval(split_half, audited.families or 0, audited.options.min_families))
        return f"its split-half reliability is {value}", f"split-half {value}"
    if predicted and defined(predicted.high):
        least = f"at least {1 - predicted.high:.0%}"
        return f"the other benchmarks predict {least} of the variance in scores", f"{least} predicted by others"
    return "", ""


def _headroom(audited: _Audited, card: CardRow) -> tuple[str, str]:
    row = audited.row
    if card.ground is Ground.BUNCHED and row.gap is not None:
        return f"the best model leads the median by {row.gap:.1%} of the scale", f"best minus median {row.gap:.1%}"
    if card.quantity is Quantity.BEST_SCORE and defined(card.estimate) and defined(card.cut_off):
        best, end = number(card.estimate, digits_of_best(card.estimate)), f"{card.cut_off:g}"
        clause = f"the best of the {row.models:,} models compared scores {best}, where a perfect score is {end}"
        return clause, f"best {best}, perfect {end}"
    return "", ""


def _unpredicted(audited: _Audited, card: CardRow) -> tuple[str, str]:
    predicted = audited.row_in(redundancy.RedundancyRow)
    if card.ground is Ground.COPY or not predicted or not defined(predicted.estimate):
        return "", ""
    share = percent(predicted)
    return f"the other benchmarks leave {share} of its variance unpredicted", f"{share} unpredicted"


def _with_its_format(_: _Audited, card: CardRow) -> tuple[str, str]:
    if card.quantity is not Quantity.SHARED_BY_FORMAT or not defined(card.estimate):
        return "", ""
    share = percent(card)
    clause = f"they share {share} of the variance left"
    # The statement of an undecided answer has not yet spoken of the format's benchmarks.
    if card.status is CardStatus.UNKNOWN:
        clause = f"the benchmarks of its format share {share} of the variance that general capability leaves"
    if card.ground is Ground.MARK_OF_OTHERS:
        clause += ", but this one shows little of that"
    return clause, f"{share} shared by its format"


def _with_capability(audited: _Audited, card: CardRow) -> tuple[str, str]:
    """A benchmark can follow capability closely and still measure more, so that answer needs its other reason."""
    capability = audited.row_in(CapabilityRow)
    if not capability:
        return "", ""
    clause, size = f"its rank correlation with that is {stated(capability)}", f"correlation {stated(capability)}"
    if card.ground is not Ground.BEYOND_CAPABILITY or card.status is not CardStatus.GOOD:
        return clause, size
    followed = audited.row_in(follows.FollowsRow)
    if followed and followed.verdict is not follows.Follows.UNDECIDED:
        rest = f"goes with {followed.follows}, at {stated(followed)}"
        return f"{clause}, and what is left {rest}", f"{size}; the rest {rest}"
    return f"{clause}, and what is left is more than noise", size


def _with_peers(audited: _Audited, card: CardRow) -> tuple[str, str]:
    followed, capability = audited.row_in(follows.FollowsRow), audited.row_in(CapabilityRow)
    strays = followed and followed.verdict is follows.Follows.MISLABELLED
    if followed and (strays or card.ground in (Ground.FOLLOWS_LABEL, Ground.SUGGESTED)):
        value = stated(followed)
        own = f", against {number(followed.own)} with its own" if strays else ""
        clause = f"beyond general capability it correlates {value} with the {followed.follows} benchmarks{own}"
        return clause, f"{value} with {followed.follows}, beyond capability"
    if audited.flag and card.ground in (Ground.MISLABELLED, Ground.LEANS):
        other = f"{number(audited.flag.association)} with {audited.flag.toward}"
        both = f"{other}, against {stated(audited.with_peers)} with {audited.row.concept}"
        return f"its mean rank correlation is {both}", both
    if defined(audited.with_peers.estimate):
        value, concept = stated(audited.with_peers), audited.row.concept
        peers = "them" if card.ground in (Ground.AGREES, Ground.DISAGREES) else f"the other {concept} benchmarks"
        clause = f"its mean rank correlation with {peers} is {value}"
        return clause + ("" if defined(audited.with_peers.low) else ", with no interval"), f"{value} with {concept}"
    if capability and card.ground is Ground.INVERTED:
        return f"it correlates {stated(capability)} with general capability", f"{stated(capability)} with capability"
    return "", ""


def _pairs(audited: _Audited) -> list[tuple[str, PairRow]]:
    """Each other benchmark, with its pair."""
    name = audited.row.benchmark
    has_it = pl.any_horizontal(pl.col(PairRow.column(lambda row: row.a), PairRow.column(lambda row: row.b)) == name)
    pairs = PairRow.from_frame(audited.record.frame_of(PairRow).filter(has_it))
    return [(pair.b if pair.a == name else pair.a, pair) for pair in pairs]


def _neighbours(audited: _Audited) -> Chart:
    bounded = [(other, pair) for other, pair in _pairs(audited) if pair.low is not None]
    nearest = sorted(bounded, key=lambda each: -(each[1].low or 0))[:MOST_MARKS]
    marks = [Mark(other, pair, count(pair.models, "model")) for other, pair in nearest]
    caption = "The benchmarks that rank the models most like it, in order of the low end of the 95% interval."
    return Chart(caption, forest(marks, "Rank correlation"))


def _methods(audited: _Audited) -> Statements:
    """The checks' own statements count the whole grid, and describe tests of it that are not reported here."""
    options, grounds = audited.options, {card.ground for card in audited.record.rows_of(CardRow)}
    intervals = "a bootstrap" if options.preset == "paper" else "a jackknife"
    yield Statement(
        f"Benchmarks that shared at least {options.min_shared} models were compared by rank correlation, with "
        f"intervals from {intervals} of model families",
        works.CAMPBELL_FISKE,
        works.DESAI,
    )
    if audited.row_in(CapabilityRow):
        yield Statement("General capability was estimated from the capability benchmarks, without this one", works.REN)
    if grounds & {Ground.FOLLOWS_LABEL, Ground.SUGGESTED, Ground.MISLABELLED}:
        yield from follows.methods(audited.record)
    if grounds & {Ground.MISLABELLED, Ground.LEANS}:
        yield from relabel.methods(audited.record)
    yield from redundancy.methods(audited.record)


ABOUT = About(
    "cross-benchmark",
    "agreement with other benchmarks",
    lambda record: [row.benchmark for row in record.rows_of(BenchmarkRow)],
    account,
)
