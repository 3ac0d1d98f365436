"""Which of the user's models were joined to the public grid, and which public models would add the most?"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from datetime import date, timedelta
from enum import StrEnum
from statistics import median_low
from typing import Annotated

import numpy as np

from benchvalid.audits.validity.overview import ModelRow
from benchvalid.core.findings import Finding, Outcome, Prominence
from benchvalid.core.joined import How, Joined, MatchRow
from benchvalid.core.layout import Cell, Section
from benchvalid.core.options.validity import ValidityOptions
from benchvalid.core.record import Record
from benchvalid.core.tables import Evidence, Header, TableRow
from benchvalid.core.text import count, listing
from benchvalid.report.listings import Shown, listed, saved
from benchvalid.stats.ability import shared_ranges
from benchvalid.stats.arrays import Bools, Floats

_SUGGESTIONS = 10
_STILL_SERVED = timedelta(days=365)
"""A model released this long before most of the user's may be retired, so it adds a family last."""
_FAR_WEAKER = 0.5
"""A model is not suggested if it lies this many standard deviations of ability below the weakest of the user's."""
_SUGGESTIONS_NAMED = 5
_MOST_MATCHES_NAMED = 25
_MOST_MATCHES_UNFOLDED = 30


class Purpose(StrEnum):
    """Why a model is suggested."""

    WIDENS_RANGE = "widens the range"
    ADDS_FAMILY = "adds a family"


class SuggestionRow(TableRow, table="suggestions"):
    """A public model to run next, from a model family that your joined models lack."""

    model: Annotated[str, Header("Model")]
    """The public grid's name for it."""
    family: Annotated[str, Header("Model family")]
    """The model family that it would add."""
    benchmarks: Annotated[int, Header("Public benchmarks taken")]
    """On how many public benchmarks it has a score, among those that your joined models have taken."""
    release_date: Annotated[date | None, Header("Released")]
    """When it was released."""
    purpose: Purpose = Purpose.ADDS_FAMILY
    """Why it is suggested. Only results of earlier releases have `widens the range`."""
    range: Annotated[float | None, Header("Spread of ability with it")] = None
    """The spread of ability among your joined models, it and those above it, as a share of that among all models."""


JOINED = Outcome(
    "models-joined",
    "warning",
    "Joined {joined:,} of your {models} to {title}{more}.",
    "Check tables/matches.csv. --match OURS=THEIRS corrects a match, and --match OURS=none undoes one.",
)
PARTLY_JOINED = replace(JOINED, prominence=Prominence.ALWAYS)
AMBIGUOUS = Outcome(
    "match-ambiguous",
    "warning",
    "{names} was not joined, since it may or may not be: {candidates}.",
    "If you ran {likeliest}, add {option}",
)
CONTESTED = replace(
    AMBIGUOUS, sentence="{names} was not joined, since another of your models also matches {likeliest}."
)
ASSUMED = Outcome(
    "match-assumed",
    "warning",
    "These names were taken as written, though {title} has another snapshot or a tuned model: {each}.",
    "If you ran the other, say so, as in {option}",
)
VARIANTS = Outcome(
    "match-variants",
    "warning",
    "These names were joined to the default setting, though {title} also has variants, such as thinking budgets: "
    "{each}.",
    "tables/matches.csv lists them. If you ran one, say so, as in {option}",
)
ABSENT = Outcome("match-absent", "warning", "Found no match in {title} for {models}: {each}.")
ENOUGH_FAMILIES = Outcome("models-to-add", "info", "Your joined models come from {families}.", "{remedy}")
FEW_JOINED_FAMILIES = Outcome(
    "models-to-add",
    "warning",
    "Your joined models come from {families}. Intervals are wide with fewer than {options.caution_families}.",
    "{remedy}",
)
TOO_FEW_JOINED_FAMILIES = Outcome(
    "models-to-add",
    "warning",
    "Your joined models come from {families}. An interval or verdict takes {options.min_families}.",
    "{remedy}",
)


def _suggestions(both: Joined, joined: Bools, ability: Floats) -> list[SuggestionRow]:
    """One model of each new family. Those nearest to the joined models in ability come first."""
    labels = both.grid.models
    is_public = [name not in both.own for name in both.grid.scores.benchmarks]
    scored = ~np.isnan(both.grid.scores.values[:, is_public])
    takers = scored[joined].sum(0)
    meetings = scored @ takers
    ours = [labels[row] for row in np.flatnonzero(joined)]
    dates = list(filter(None, (label.release_date for label in ours)))
    earliest = median_low(dates) - _STILL_SERVED if dates else date.min
    known = ability[joined & ~np.isnan(ability)]
    weakest, lower, upper = np.quantile(known, [0, 0.25, 0.75]) if len(known) else np.full(3, np.nan)
    # All that lie within the middle half of the joined models are equally near.
    distance = np.nan_to_num(np.abs(ability - np.clip(ability, lower, upper)), nan=np.inf)
    is_useful = (meetings > 0) & ~(ability < weakest - _FAR_WEAKER)

    def promise(row: int) -> tuple[bool, float, int, date, str]:
        released = labels[row].release_date or date.min
        return released >= earliest, -distance[row], meetings[row], released, labels[row].model

    own = {match.model for match in both.matches}
    unsettled = [match for match in both.matches if match.matched is None and match.candidates]
    a_match_away = {name for match in unsettled for name in (match.model, *match.candidates)}
    families = {label.family for label in ours} | {label.family for label in labels if label.model in a_match_away}
    chosen = joined.copy()
    rows: list[SuggestionRow] = []
    for row in sorted(np.flatnonzero(is_useful).tolist(), key=promise, reverse=True):
        label = labels[row]
        if label.family in families or label.model in own or len(rows) == _SUGGESTIONS:
            continue
        families.add(label.family)
        chosen[row] = True
        rows.append(
            SuggestionRow(
                model=label.model,
                family=label.family,
                benchmarks=int(scored[row, takers > 0].sum()),
                release_date=label.release_date,
                range=shared_ranges(chosen[:, None], ability)[0, 0],
            )
        )
    return rows


def joining(both: Joined, joined: Bools, evidence: Evidence, options: ValidityOptions) -> Iterator[Finding]:
    """Puts the matches and the suggestions in the evidence, and says what they show."""
    abilities = {row.model: row.ability for row in evidence.rows_of(ModelRow)}
    ability = np.array([abilities.get(label.model) for label in both.grid.models], dtype=float)
    suggestions = _suggestions(both, joined, ability)
    evidence.put(MatchRow, both.matches)
    evidence.put(SuggestionRow, suggestions)
    yield from _about_matches(both.matches, both.title)
    families = {both.grid.models[row].family for row in np.flatnonzero(joined)}
    yield _about_families(len(families), suggestions, options)


def _about_matches(rows: Sequence[MatchRow], title: str) -> Iterator[Finding]:
    joined = [row for row in rows if row.matched is not None]
    doubtful = [row for row in rows if row.matched is None and row.candidates]
    more = f", and --match could settle {len(doubtful):,} more" if doubtful else ""
    respelled = [f"{row.model} = {row.matched}" for row in joined if row.how is not How.SAME_NAME]
    if 0 < len(respelled) <= _MOST_MATCHES_NAMED:
        more += f". Under another name: {'; '.join(respelled)}"
    told = JOINED if len(joined) == len(rows) else PARTLY_JOINED
    yield told.about("models", MatchRow, joined=len(joined), models=count(len(rows), "model"), title=title, more=more)
    yield from _to_settle(joined, doubtful, title)
    if absent := [row.model for row in rows if row.how is How.ABSENT]:
        yield ABSENT.about(absent, MatchRow, title=title, models=count(len(absent), "model"), each=listing(absent))


def _to_settle(joined: Sequence[MatchRow], doubtful: Sequence[MatchRow], title: str) -> Iterator[Finding]:
    for row in doubtful:
        outcome = CONTESTED if row.how is How.CONTESTED else AMBIGUOUS
        likeliest, candidates = row.candidates[0], listing(row.candidates)
        option = row.option_for(likeliest)
        yield outcome.about(row.model, MatchRow, likeliest=likeliest, candidates=candidates, option=option)
    if assumed := [row for row in joined if row.candidates]:
        each = listing(f"{row.model} (not {row.candidates[0]})" for row in assumed)
        option = assumed[0].option_for(assumed[0].candidates[0])
        yield ASSUMED.about([row.model for row in assumed], MatchRow, title=title, each=each, option=option)
    if varied := [row for row in joined if row.variants]:
        each = listing(f"{row.model} ({count(len(row.variants), 'variant')})" for row in varied)
        option = varied[0].option_for(varied[0].variants[0])
        yield VARIANTS.about([row.model for row in varied], MatchRow, title=title, each=each, option=option)


def _about_families(families: int, suggestions: Sequence[SuggestionRow], options: ValidityOptions) -> Finding:
    outcome = ENOUGH_FAMILIES
    if families < options.min_families:
        outcome = TOO_FEW_JOINED_FAMILIES
    elif families < options.caution_families:
        outcome = FEW_JOINED_FAMILIES
    remedy = ""
    if adding := [row.model for row in suggestions]:
        names = ", ".join(adding[:_SUGGESTIONS_NAMED])
        remedy = f"Each of these would add a model family, the nearest in ability first: {names}."
    return outcome.about(
        "models", SuggestionRow, families=count(families, "model family"), options=options, remedy=remedy
    )


def joining_sections(record: Record) -> Iterator[Section]:
    matches = record.rows_of(MatchRow)
    joined = sum(row.matched is not None for row in matches)
    every_match = listed("Every match", sorted(matches, key=lambda row: row.matched is not None), _match)
    few = len(matches) <= _MOST_MATCHES_UNFOLDED
    yield Section(
        "Which of your models were joined?",
        f"{joined:,} of {count(len(matches), 'model')}. A name that could mean another size, snapshot, effort or "
        "tuning is not joined until --match settles it.",
        shown=every_match if few else None,
        folded=[None if few else every_match],
        evidence=[MatchRow.table],
    )
    yield Section(
        "Which models would add the most?",
        "Intervals narrow with the number of model families, and each of these adds one. "
        "The sections after this one describe the whole joined grid.",
        shown=saved(record, SuggestionRow, ""),
        evidence=[SuggestionRow.table],
    )


def _match(row: MatchRow) -> Mapping[str, Shown]:
    others = Cell(", ".join(row.others), row.settle_with or "") if row.others else None
    return {"Your model": row.model, "Joined to": row.matched, "How": row.how.value, "It could be": others}
