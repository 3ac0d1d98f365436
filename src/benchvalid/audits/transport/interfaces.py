"""How much does the choice of interface matter? How far scores spread, whether ranks hold, and who comes first."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import combinations
from typing import Annotated, Any, Self

import numpy as np
import polars as pl

from benchvalid.audits.transport.design import EQUAL_TO_DIGITS, ROUNDING, Sample, ShortcutLevel, family_names
from benchvalid.core.check import Check
from benchvalid.core.conditions import bare_interface
from benchvalid.core.findings import Finding, Outcome
from benchvalid.core.layout import Cell, Section
from benchvalid.core.record import Record
from benchvalid.core.tables import Evidence, Header, TableRow, grouped
from benchvalid.core.text import Interval, count, defined, listing, number, stated
from benchvalid.core.works import Statement, Statements
from benchvalid.report.charts import Mark, forest
from benchvalid.report.listings import Shown, declared_columns, saved
from benchvalid.stats.arrays import Floats, mean_of_defined
from benchvalid.stats.ranks import mean_over_pairs, places, spearman_pairs
from benchvalid.stats.resample import Estimate
from benchvalid.stats.shares import share_interval

_FEWEST_INTERFACES = 5
"""For an interval that treats the interfaces as a sample."""
_MOST_BOARDS_NAMED = 3
"""With more leaderboards than this, one finding sums them up."""
_MOST_WINNERS_NAMED = 3
_MOST_DRAWN = 20


class _OnLeaderboard(TableRow):
    """The first columns of each table that has rows for the candidates."""

    model: Annotated[str, Header("Model")]
    """The candidate."""
    shortcut: Annotated[ShortcutLevel | None, Header("Shortcut")]
    """Whether the shortcut was available or blocked. Null if none was tested."""
    task: Annotated[str | None, Header("Task")]
    """The task, where the input holds totals by task."""


class InterfaceRow(_OnLeaderboard, table="interfaces"):
    """One candidate's score under one interface."""

    interface: Annotated[str, Header("Interface")]
    """The interface, as the input names it."""
    stress: Annotated[bool, Header("Stress test")]
    """Whether it is a stress test, which is left out of the spread and the ranks."""
    estimate: Annotated[float, Header("Score")]
    """The score, in points."""
    low: float | None
    """The lower end of its 95% interval."""
    high: float | None
    """The upper end of its 95% interval."""
    bare_name: str
    """The interface's name without the prefix `altered:`."""


class SpreadRow(_OnLeaderboard, table="spread"):
    """How far one candidate's score ranges across interfaces."""

    interfaces: int
    """How many interfaces it has a score under."""
    lowest: float
    """Its lowest score, in points."""
    highest: float
    """Its highest score, in points."""
    spread: float
    """The highest minus the lowest."""
    worst: str
    """The interface with the lowest score."""
    best: str
    """The interface with the highest score."""
    best_rank: float
    """Its best place among the candidates under any interface, where 1 is first."""
    worst_rank: float
    """Its worst place."""


class RankAgreementRow(TableRow, table="rank_agreement"):
    """Whether the interfaces put the candidates in the same order."""

    shortcut: Annotated[ShortcutLevel | None, Header("Shortcut")]
    """Whether the shortcut was available or blocked. Null if none was tested."""
    task: Annotated[str | None, Header("Task")]
    """The task, where the input holds totals by task."""
    interfaces: Annotated[int, Header("Interfaces")]
    """How many interfaces are compared."""
    mean_rho: Annotated[float | None, Header("Mean rank correlation")]
    """The mean Spearman correlation over pairs of interfaces."""
    least_rho: Annotated[float | None, Header("Lowest rank correlation")]
    """The lowest of those correlations."""
    leaders: Annotated[int, Header("Candidates ever first")]
    """How many candidates take or share first place under some interface."""
    ranks_hold: Annotated[bool, Header("Ranks hold")]
    """Whether no two candidates change places."""
    low: float | None = None
    """The lower end of the 95% interval of `mean_rho`, over interfaces like these. Null with fewer than five."""
    high: float | None = None
    """The upper end of that interval."""


class WinRow(_OnLeaderboard, table="wins"):
    """How often one candidate comes first, over the interfaces under which it has a rival."""

    interfaces: Annotated[int, Header("Interfaces")]
    """How many interfaces it has a score and a rival under."""
    wins: Annotated[int, Header("First alone")]
    """Under how many it alone is first."""
    ties: Annotated[int, Header("Tied for first")]
    """Under how many it shares first place."""
    estimate: Annotated[float, Header("Share of first places")]
    """Its share of first places, from 0 to 1. A tie is split evenly."""
    low: float | None
    """The lower end of its 95% interval, over interfaces like these. Null with fewer than five."""
    high: float | None
    """The upper end of that interval."""


def decide_ranks_hold(scores: Sequence[Sequence[float]]) -> bool:
    """From each candidate's score under each interface. A tie or a missing score is no change of places."""
    for first, second in combinations(scores, 2):
        gaps = [ours - theirs for ours, theirs in zip(second, first, strict=True)]
        if any(gap > 0 for gap in gaps) and any(gap < 0 for gap in gaps):
            return False
    return True


@dataclass(frozen=True, eq=False)
class Leaderboard:
    """The scores at one level of the shortcut, and for totals on one task."""

    shortcut: ShortcutLevel | None
    task: str | None
    models: list[str]
    interfaces: list[str]
    scores: Floats
    """Models by interfaces, NaN where there is none."""

    @classmethod
    def of(cls, rows: Sequence[InterfaceRow]) -> Self:
        models = list(dict.fromkeys(row.model for row in rows))
        interfaces = list(dict.fromkeys(row.interface for row in rows))
        known = {(row.model, row.interface): row.estimate for row in rows}
        scores = np.array([[known.get((model, name), np.nan) for name in interfaces] for model in models])
        return cls(rows[0].shortcut, rows[0].task, models, interfaces, scores)

    def spreads(self) -> Iterator[SpreadRow]:
        all_ranks = places(self.scores.round(EQUAL_TO_DIGITS))
        for model, scores, ranks in zip(self.models, self.scores, all_ranks, strict=True):
            taken = int(np.count_nonzero(~np.isnan(scores)))
            if taken < 2:
                continue
            rounded = scores.round(EQUAL_TO_DIGITS)
            worst, best = int(np.nanargmin(rounded)), int(np.nanargmax(rounded))
            yield SpreadRow(
                model=model,
                shortcut=self.shortcut,
                task=self.task,
                interfaces=taken,
                lowest=scores[worst],
                highest=scores[best],
                spread=scores[best] - scores[worst],
                worst=self.interfaces[worst],
                best=self.interfaces[best],
                best_rank=np.nanmin(ranks),
                worst_rank=np.nanmax(ranks),
            )

    def agreement(self) -> RankAgreementRow:
        scores = self.scores.round(EQUAL_TO_DIGITS)
        correlations = spearman_pairs(scores, np.ones((len(self.models), 1)))[:, 0]
        in_first_place = scores == np.nanmax(scores, axis=0)
        _, low, high = mean_over_pairs(correlations, len(self.interfaces), _FEWEST_INTERFACES)
        return RankAgreementRow(
            shortcut=self.shortcut,
            task=self.task,
            interfaces=len(self.interfaces),
            mean_rho=float(mean_of_defined(correlations)),
            least_rho=np.fmin.reduce(correlations),
            leaders=int(in_first_place.any(axis=1).sum()),
            ranks_hold=decide_ranks_hold(scores.tolist()),
            low=low,
            high=high,
        )

    def wins(self) -> Iterator[WinRow]:
        """An interface that only one candidate took is no contest."""
        contested = np.count_nonzero(~np.isnan(self.scores), axis=0) > 1
        scores = self.scores[:, contested].round(EQUAL_TO_DIGITS)
        first = scores == np.nanmax(scores, axis=0)
        for model, own, credit in zip(self.models, scores, first / first.sum(axis=0), strict=True):
            shares = credit[~np.isnan(own)]
            if not len(shares):
                continue
            share = share_interval(shares, len(shares))
            if len(shares) < _FEWEST_INTERFACES:
                share = Estimate(share.estimate)
            yield WinRow(
                model=model,
                shortcut=self.shortcut,
                task=self.task,
                interfaces=len(shares),
                wins=int(np.sum(shares == 1)),
                ties=int(np.sum((shares > 0) & (shares < 1))),
                **share.fields(),
            )


def run(rows: pl.DataFrame, evidence: Evidence) -> Iterator[Finding]:
    """With totals, each task is a leaderboard of its own."""
    scores = list(_item_scores(rows) if family_names(rows) else _total_scores(rows))
    groups = grouped((row for row in scores if not row.stress), lambda row: (row.shortcut, row.task))
    boards = [board for board in map(Leaderboard.of, groups.values()) if len(board.interfaces) > 1]
    spreads = [row for board in boards for row in board.spreads()]
    agreements = [board.agreement() for board in boards if len(board.models) > 1]
    wins = [row for board in boards for row in board.wins()]
    evidence.put(InterfaceRow, scores)
    evidence.put(SpreadRow, spreads)
    evidence.put(RankAgreementRow, agreements)
    evidence.put(WinRow, wins)
    if spreads:
        yield _spread_finding(spreads)
    yield from _rank_findings(agreements, wins)


def _item_scores(rows: pl.DataFrame) -> Iterator[InterfaceRow]:
    families = rows["family_number"].to_numpy().max() + 1
    for part in rows.partition_by("model", "shortcut", "interface", maintain_order=True):
        condition = part.select("model", "shortcut", "interface").row(0, named=True) | {"task": None}
        yield _interface_row(condition | {"stress": part["is_stress"].all()}, Sample.of(part, families).interval())


def _total_scores(rows: pl.DataFrame) -> Iterator[InterfaceRow]:
    conditions = rows.group_by("model", "shortcut", "task", "interface", maintain_order=True)
    for condition in conditions.agg(pl.col("score").mean(), stress=pl.col("is_stress").all()).iter_rows(named=True):
        score = condition.pop("score")
        yield _interface_row(condition, Estimate(score))


def _interface_row(condition: dict[str, Any], score: Estimate) -> InterfaceRow:
    return InterfaceRow(**condition, **score.fields(), bare_name=bare_interface(condition["interface"]))


SPREAD = Outcome(
    "interface-spread",
    "result",
    "Across {interfaces}, the median spread of a score is {median} points. "
    "The widest is {names}{place}, from {lowest} ({row.worst}) to {highest} ({row.best}).",
    "Report the range, not one prompt's score.",
)
NO_SPREAD = Outcome(
    "interface-spread",
    "result",
    "Every candidate has the same score under every interface.",
    "Check that the interfaces really differ, and that the scores were not copied.",
)
RANKS_CHANGE = Outcome(
    "interface-ranks",
    "result",
    "The order of candidates{place} changes with the interface: rankings correlate at {agreement} on average, and "
    "first place goes to {leaders}.",
)
RANKS_HOLD = Outcome("interface-ranks", "result", "The order of candidates{place} is the same under every interface.")
NO_RANKS = replace(
    RANKS_HOLD, sentence="No two interfaces put the same candidates{place} in an order, so ranks cannot be compared."
)
RANKS_CHANGE_ON_SOME = Outcome(
    "interface-ranks",
    "result",
    "The order of candidates changes with the interface on {changing} of {boards}. "
    "Rankings agree least{place}, at {agreement}.",
    "The table rank_agreement has each one.",
)
RANKS_HOLD_ON_ALL = replace(
    RANKS_CHANGE_ON_SOME, sentence="No two candidates change places with the interface, on any of {boards}."
)
WINNERS = Outcome("interface-wins", "result", "Outright first places by interface{place} go to {winners}.")
NO_WINNER = Outcome("interface-wins", "result", "No candidate is alone in first place{place} under any interface.")


def _spread_finding(spreads: Sequence[SpreadRow]) -> Finding:
    widest = max(spreads, key=lambda row: row.spread)
    if widest.spread <= ROUNDING:
        return NO_SPREAD.about("interfaces", SpreadRow)
    # A narrow spread takes more decimals, so that its two ends do not read alike.
    digits = max(1, int(np.ceil(-np.log10(widest.spread))))
    return SPREAD.about(
        widest.model,
        widest,
        row=widest,
        interfaces=count(widest.interfaces, "interface"),
        median=number(float(np.median([row.spread for row in spreads])), 1),
        place=_place(widest),
        lowest=number(widest.lowest, digits),
        highest=number(widest.highest, digits),
    )


def _rank_findings(agreements: Sequence[RankAgreementRow], wins: Sequence[WinRow]) -> Iterator[Finding]:
    if len(agreements) > _MOST_BOARDS_NAMED:
        yield _ranks_summary(agreements)
        if wins:
            yield _wins_finding(wins, "interfaces", f" over {count(len(agreements), 'leaderboard')}")
        return
    for row in agreements:
        yield _ranks_finding(row)
        own = [each for each in wins if (each.shortcut, each.task) == (row.shortcut, row.task)]
        if own:
            yield _wins_finding(own, _subject(row), _place(row))


def _place(row: SpreadRow | RankAgreementRow) -> str:
    words = ""
    if row.task:
        words += f" on {row.task}"
    if row.shortcut:
        words += f" with the shortcut {row.shortcut}"
    return words


def _subject(row: RankAgreementRow) -> str:
    return str(row.task or row.shortcut or "interfaces")


def _agreement(row: RankAgreementRow) -> Interval:
    return Interval(row.mean_rho, row.low, row.high)


def _ranks_finding(row: RankAgreementRow) -> Finding:
    outcome = RANKS_CHANGE
    if row.ranks_hold:
        outcome = RANKS_HOLD if defined(row.mean_rho) else NO_RANKS
    agreement, leaders = stated(_agreement(row)), count(row.leaders, "candidate")
    return outcome.about(_subject(row), row, place=_place(row), agreement=agreement, leaders=leaders)


def _ranks_summary(rows: Sequence[RankAgreementRow]) -> Finding:
    boards = count(len(rows), "leaderboard")
    changing = [row for row in rows if not row.ranks_hold]
    if not changing:
        return RANKS_HOLD_ON_ALL.about("interfaces", RankAgreementRow, boards=boards)
    least = min(changing, key=lambda row: row.mean_rho or 0)
    subjects, place, agreement = map(_subject, changing), _place(least), stated(_agreement(least))
    return RANKS_CHANGE_ON_SOME.about(
        subjects, least, changing=len(changing), boards=boards, place=place, agreement=agreement
    )


def _wins_finding(rows: Sequence[WinRow], subject: str, place: str) -> Finding:
    wins: Counter[str] = Counter()
    contests: Counter[str] = Counter()
    for row in rows:
        wins[row.model] += row.wins
        contests[row.model] += row.interfaces
    winners = sorted((model for model in wins if wins[model]), key=lambda model: (-wins[model], model))
    records = listing((f"{model} ({wins[model]:,} of {contests[model]:,})" for model in winners), _MOST_WINNERS_NAMED)
    most_wins = max(rows, key=lambda row: (row.model in winners[:1], row.wins))
    return (WINNERS if winners else NO_WINNER).about(subject, most_wins, place=place, winners=records)


def sections(record: Record) -> list[Section]:
    return [_wins_section(record), _spread_section(record)]


def _wins_section(record: Record) -> Section:
    rows = record.rows_of(WinRow)
    leaders = sorted((row for row in rows if row.estimate > 0), key=lambda row: -row.estimate)[:_MOST_DRAWN]
    marks = [Mark(row.model, row, f"alone in {row.wins} of {row.interfaces}", group=_board(row)) for row in leaders]
    return Section(
        "Who comes first, and how often?",
        "Each candidate's share of first places over the interfaces, with a tie split evenly. Candidates that are "
        "never first are not drawn.",
        "The intervals treat the interfaces as a sample of those one might have used. A win may be within item noise.",
        {"wins": forest(sorted(marks, key=lambda mark: mark.group), "Share of first places", rules=(0, 1))},
        folded=[saved(record, WinRow, "Every candidate's first places", flagged=lambda row: row.estimate > 0)],
        evidence=[WinRow.table],
    )


def _board(row: _OnLeaderboard) -> str:
    level = f"shortcut {row.shortcut}" if row.shortcut else ""
    return row.task or level


def _spread_section(record: Record) -> Section:
    widest = sorted(record.rows_of(SpreadRow), key=lambda row: -row.spread)[:_MOST_DRAWN]
    marks = sorted(map(_spread_mark, widest), key=lambda mark: mark.group)
    ranks = saved(record, RankAgreementRow, "Whether ranks hold", _rank_columns, flagged=lambda row: not row.ranks_hold)
    return Section(
        "How much does the choice of interface matter?",
        "Each line runs from a candidate's worst interface to its best, widest first. It is a range, not a "
        "95% interval.",
        "Some spread is item noise, and the range grows with the number of interfaces.",
        {"spread": forest(marks, "Score in points", rules=(), digits=1)},
        folded=[
            saved(record, SpreadRow, "Every range", _spread_columns, 1),
            ranks,
            saved(record, InterfaceRow, "Every score", digits=1),
        ],
        evidence=[SpreadRow.table, RankAgreementRow.table, InterfaceRow.table],
    )


def _spread_mark(row: SpreadRow) -> Mark:
    ranks = f"ranks {row.best_rank:g} to {row.worst_rank:g}"
    return Mark(row.model, Interval(row.highest, row.lowest, row.highest), ranks, group=_board(row))


def _spread_columns(row: SpreadRow) -> dict[str, Shown]:
    return declared_columns(row) | {
        "Spread": row.spread,
        "Worst": Cell(number(row.lowest, 1), row.worst, numeric=True),
        "Best": Cell(number(row.highest, 1), row.best, numeric=True),
    }


def _rank_columns(row: RankAgreementRow) -> dict[str, Shown]:
    return declared_columns(row) | {"Mean rank correlation": _agreement(row)}


def methods(record: Record) -> Statements:
    if record.ran(SpreadRow):
        yield Statement("We report each candidate's spread of scores over the interfaces")
    if any(row.low is not None for row in record.rows_of(WinRow)):
        yield Statement("Intervals for how often a candidate came first treat the interfaces as a sample")


CHECK = Check(run, [InterfaceRow, SpreadRow, RankAgreementRow, WinRow], sections, methods, figures=["wins", "spread"])
