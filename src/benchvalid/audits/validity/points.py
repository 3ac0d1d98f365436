"""The first screen in a few sentences: what the checks beyond ability found about the grid as a whole.

Where a check has one finding, that is quoted. Where it has one for each concept or benchmark, they are summed up.
"""

from collections.abc import Iterable, Iterator

from benchvalid.audits.validity import (
    contrasts,
    convergence,
    discrimination,
    follows,
    groups,
    picks,
    specificity,
    surprises,
)
from benchvalid.audits.validity.benchmarks import BenchmarkRow, Ground
from benchvalid.audits.validity.beyond import as_subject
from benchvalid.audits.validity.cards import verdict_in_words
from benchvalid.audits.validity.cards.reply import CardRow
from benchvalid.audits.validity.common import or_nan
from benchvalid.audits.validity.contrasts import Contrast, ContrastRow
from benchvalid.audits.validity.convergence import ConceptRow, Convergence
from benchvalid.audits.validity.discrimination import Discrimination, DiscriminationRow
from benchvalid.audits.validity.follows import Follows, FollowsRow
from benchvalid.audits.validity.fragile import Alteration, FragileRow
from benchvalid.audits.validity.picks import PickRow
from benchvalid.audits.validity.recipes import RECIPES
from benchvalid.audits.validity.redundancy import RedundancyRow, Uniqueness
from benchvalid.audits.validity.relabel import RelabelRow
from benchvalid.audits.validity.specificity import Grouping, Specificity, SpecificityRow, decide_kind_of_general
from benchvalid.core.findings import Finding, Outcome, Prominence
from benchvalid.core.layout import Point
from benchvalid.core.options.validity import ValidityOptions
from benchvalid.core.record import Record
from benchvalid.core.tables import TableRow, grouped
from benchvalid.core.text import count, listing, percent, stated

Said = str | Finding

_MOST_QUOTED = 3
_MOST_NAMED = 4
_TABLES: dict[str, type[TableRow]] = {
    "Averages": ConceptRow,
    "Skills": SpecificityRow,
    "Overall strength": SpecificityRow,
    "Differences": ContrastRow,
    "Labels": FollowsRow,
    "Doubts": CardRow,
    "To drop": RedundancyRow,
    "To run": PickRow,
    "Saturation": CardRow,
}
"""Where a topic leads if it quotes no finding."""


def points(record: Record) -> list[Point]:
    """A grid that is too small for the model of ability has none."""
    topics: dict[str, Iterable[Said]]
    if record.has(SpecificityRow):
        topics = {
            "Skills": _skills(record),
            "Overall strength": _overall_strength(record),
            "Differences": _differences(record),
        }
    elif not RECIPES[record.settings_as(ValidityOptions).preset].looks_beyond_ability:
        topics = {
            "Agreement": _quoted(record, convergence.CONVERGES),
            "Differences": [*_quoted(record, discrimination.SUMMARY), *_blurred(record)],
        }
    else:
        return []
    # What counts against a score changes a decision most, so it comes first.
    topics = {"Averages": _disagreements(record), "Alerts": _other_alerts(record), **topics}
    is_declared_flag = any(row.declared and row.flagged for row in record.rows_of(RelabelRow))
    if is_declared_flag or any(map(follows.MISLABELLED.gave, record.findings)):
        topics = {"Labels": [], **topics}
    topics |= {
        "Labels": _labels(record),
        "Doubts": _doubts(record),
        "To drop": _to_drop(record),
        "To run": _to_run(record),
        "Scores": _quoted(record, surprises.OUT_OF_LINE, surprises.IN_LINE),
        "Saturation": _saturation(record),
    }
    made = (point(topic, said) for topic, said in topics.items())
    return [each for each in made if each.text]


def point(topic: str, said: Iterable[Said]) -> Point:
    parts = list(said)
    text = " ".join(part if isinstance(part, str) else part.message for part in parts)
    quoted = [part for part in parts if isinstance(part, Finding)]
    evidence = next((finding.evidence for finding in quoted), _TABLES[topic].table if topic in _TABLES else "")
    return Point(topic, text, [(finding.code, finding.subject) for finding in quoted], evidence)


def asked_for(record: Record) -> list[Point]:
    """The answers to the user's options."""
    asked = [each for each in record.findings if each.prominence is Prominence.ASKED and each.severity == "result"]
    return [point("As asked", _first_few(alike)) for alike in grouped(asked, lambda each: each.code).values()]


def concepts_with(verdict: Specificity, record: Record) -> list[SpecificityRow]:
    """The clearest first."""
    rows = [row for row in record.rows_of(SpecificityRow) if row.grouping is Grouping.CONCEPT and row.tested]
    return sorted((row for row in rows if row.verdict is verdict), key=lambda row: (-or_nan(row.low), or_nan(row.high)))


def _first_few(findings: Iterable[Finding]) -> list[Said]:
    said: list[Said] = list(findings)
    if len(said) > _MOST_QUOTED:
        said[_MOST_QUOTED:] = [f"The report has {count(len(said) - _MOST_QUOTED, 'more such finding')}."]
    return said


def _quoted(record: Record, *outcomes: Outcome) -> list[Said]:
    return _first_few(each for each in record.findings if any(outcome.gave(each) for outcome in outcomes))


def _span(shares: Iterable[float | None]) -> str:
    ordered = sorted(map(or_nan, shares))
    return " to ".join(dict.fromkeys(f"{share:.0%}" for share in (ordered[0], ordered[-1])))


def _as_subjects(rows: list[SpecificityRow]) -> str:
    first, *others = (row.concept for row in rows)
    return listing([as_subject(first), *others])


def _skills(record: Record) -> Iterator[Said]:
    rows = concepts_with(Specificity.SPECIFIC, record)
    if len(rows) > 1:
        safety = {row.concept for row in record.rows_of(BenchmarkRow) if row.domain == "safety"}
        nouns = "skills" if safety.isdisjoint(row.concept for row in rows) else "traits"
        yield (
            f"{_as_subjects(rows)} are {nouns} of their own here: once overall strength is removed, the benchmarks "
            f"of each still share {_span(row.estimate for row in rows)} of their variance."
        )
    else:
        yield from _quoted(record, specificity.SPECIFIC)
    disagreeing = {row.a for row in not_to_average(record)}
    if both := [row.concept for row in rows if row.concept in disagreeing]:
        yield f"For {listing(both)}, that is too little to make the benchmarks rank the models alike."
    if undecided := concepts_with(Specificity.UNDECIDED, record):
        names = listing((row.concept for row in undecided), _MOST_NAMED)
        yield f"Whether a label means more than overall strength is undecided for {names}."
    if not any(concepts_with(verdict, record) for verdict in Specificity):
        yield "No concept was tested beyond overall strength: that takes two benchmarks with one label, and two others."
    yield from _quoted(record, groups.SUGGESTED_GROUP, specificity.FORMAT_SPECIFIC)


def _overall_strength(record: Record) -> Iterator[Said]:
    kinds = grouped(
        concepts_with(Specificity.GENERAL, record), lambda row: decide_kind_of_general(or_nan(row.explained))
    )
    if rows := kinds.get(specificity.GENERAL):
        tell, their = ("tells", "its benchmarks") if len(rows) == 1 else ("tell", "the benchmarks of each")
        yield (
            f"{_as_subjects(rows)} {tell} you little beyond overall strength: once that is removed, {their} share "
            f"at most {_at_most(rows)} of their variance."
        )
    if rows := kinds.get(specificity.SCATTERED):
        yield (
            f"The {listing(row.concept for row in rows)} benchmarks have little in common: overall strength "
            f"explains {_span(row.explained for row in rows)} of their variance, and they share at most "
            f"{_at_most(rows)} of the rest."
        )


def _at_most(rows: list[SpecificityRow]) -> str:
    """A bound that was clipped to 0 would read as a proof of nothing at all."""
    return f"{max(0.01, *(or_nan(row.high) for row in rows)):.0%}"


def _differences(record: Record) -> Iterator[Said]:
    tested = [row for row in record.rows_of(ContrastRow) if row.tested]
    distinct = [row for row in tested if row.verdict is Contrast.DISTINCT]
    if len(distinct) == len(tested) > 1:
        yield f"Beyond overall strength, all {len(tested):,} pairs of concepts differ."
    elif distinct:
        differing = [each.subjects for each in record.findings if contrasts.DIFFER.gave(each)]
        pairs = [f"{concept} from {listing(others, _MOST_NAMED)}" for concept, *others in differing]
        named = "; ".join(pairs[:_MOST_NAMED]) + ("; and more" if pairs[_MOST_NAMED:] else "")
        differ = "differs" if len(distinct) == 1 else "differ"
        share = f"{len(distinct):,} of {count(len(tested), 'pair')}"
        yield f"Beyond overall strength, {share} of concepts {differ}: {named}."
    yield from _quoted(record, contrasts.UNDECIDED)
    if blurred := list(_blurred(record)):
        yield from blurred
        yield "Rank correlations keep overall strength in, so they can hide a difference that shows without it."


def _blurred(record: Record) -> Iterator[str]:
    """The pairs behind the alerts, each named once."""
    alerted = {each.subject for each in record.findings if discrimination.INDISTINCT.gave(each)}
    told = [{row.a, row.b} for row in record.rows_of(ContrastRow) if row.verdict is Contrast.DISTINCT]
    fragile = {(row.subject, row.other) for row in record.rows_of(FragileRow)}
    pairs = []
    for row in record.rows_of(DiscriminationRow):
        is_firm = row.verdict is Discrimination.INDISTINCT and (row.concept, row.other) not in fragile
        if is_firm and row.concept in alerted and {row.concept, row.other} not in told:
            told.append({row.concept, row.other})
            pairs.append(f"{row.concept} from {row.other}")
    if pairs:
        yield f"Rank correlations cannot tell {listing(pairs, _MOST_NAMED)}."


def _labels(record: Record) -> Iterator[Said]:
    # The pairwise test has the same code, and may name the same benchmark again.
    mislabels = grouped(filter(follows.MISLABELLED.gave, record.findings), lambda each: each.subject)
    yield from _first_few(alike[0] for alike in mislabels.values())
    compared = [row for row in record.rows_of(FollowsRow) if row.own is not None]
    if compared:
        confirmed = sum(row.verdict is Follows.CONFIRMED and row.benchmark not in mislabels for row in compared)
        are = "is" if confirmed == 1 else "are"
        others = "" if mislabels else ", and none to follow another"
        tested = count(len(compared), "benchmark")
        yield f"Of {tested} whose label could be tested, {confirmed:,} {are} shown to follow it{others}."
    suggested = _quoted(record, follows.SUGGESTED)
    if compared and suggested:
        yield "Among the rest,"
    yield from suggested


def _doubts(record: Record) -> Iterator[Said]:
    said = {row.a for row in not_to_average(record)}
    rows = [row for row in record.rows_of(BenchmarkRow) if row.is_doubted]
    rows = [row for row in rows if row.ground is not Ground.DISAGREES or row.concept not in said]
    doubts = [
        f"{listing((row.benchmark for row in alike), _MOST_NAMED)} ({words.lower()})"
        for words, alike in grouped(rows, verdict_in_words).items()
    ]
    if doubts:
        yield f"Short of proof, there are doubts about {'; '.join(doubts)}."


def not_to_average(record: Record) -> list[ConceptRow]:
    """A disagreement that hangs on one benchmark is still true of the whole set. One that hangs on a guess is not."""
    undone = [row for row in record.rows_of(FragileRow) if row.alert == convergence.WEAK.code]
    guessed = {row.subject for row in undone if row.alteration is not Alteration.REMOVED}
    return [row for row in record.rows_of(ConceptRow) if row.verdict is Convergence.WEAK and row.a not in guessed]


def _disagreements(record: Record) -> list[Said]:
    firm = [each for each in record.findings if convergence.WEAK.gave(each)]
    said = _first_few(firm)
    for row in not_to_average(record):
        if all(row.a not in finding.subjects for finding in firm):
            said.append(
                f"The mean correlation of the {row.a} benchmarks is only {stated(row)}. "
                "Whether a smaller set of them would agree is undecided."
            )
    return said


def _other_alerts(record: Record) -> list[Said]:
    """The first of each kind that no other point has."""
    told = (follows.MISLABELLED, discrimination.INDISTINCT, convergence.WEAK)
    alerts = [
        each for each in record.findings if each.severity == "alert" and not any(kind.gave(each) for kind in told)
    ]
    return _first_few(alike[0] for alike in grouped(alerts, lambda each: each.code).values())


def _to_drop(record: Record) -> Iterator[Said]:
    tested = sorted((row for row in record.rows_of(RedundancyRow) if row.verdict), key=lambda row: or_nan(row.estimate))
    redundant = [row for row in tested if row.verdict is Uniqueness.REDUNDANT]
    picked = {row.benchmark for row in record.rows_of(PickRow)}
    rows = [row for row in redundant if row.benchmark not in picked]
    names = listing((row.benchmark for row in rows), _MOST_NAMED)
    if len(rows) == 1:
        yield f"You could drop {names}: the others leave only {percent(rows[0])} of its variance unpredicted."
    elif rows:
        left = _span(row.estimate for row in rows)
        yield f"You could drop any one of {names}: the others leave only {left} of its variance unpredicted."
    elif tested and not redundant:
        yield f"None of {count(len(tested), 'benchmark')} tested is shown to be redundant."


def _to_run(record: Record) -> Iterator[Said]:
    rows = record.rows_of(PickRow)
    if record.settings_as(ValidityOptions).pick is not None:  # Then the whole finding is among those asked for.
        return
    if rows and rows[-1].beats_most_run is False:  # A simpler choice does better, so it is no advice.
        return
    if rows and rows[-1].estimate is not None:
        names = listing(row.benchmark for row in rows)
        left = percent(rows[-1])
        yield f"To predict the rest, run {names}: counting these as known, {left} of all the variance is unpredicted."
    else:
        yield from _quoted(record, picks.ROUGH_SET, picks.NOTHING_TO_PICK)


def _saturation(record: Record) -> Iterator[Said]:
    if names := [row.benchmark for row in record.rows_of(CardRow) if row.ground is Ground.AT_CEILING]:
        have = "has" if len(names) == 1 else "have"
        yield f"{count(len(names), 'benchmark')} {have} no room at the top: {listing(names, _MOST_NAMED)}."
