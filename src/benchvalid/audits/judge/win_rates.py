"""Which model does the judge prefer?

Each pair is tested by itself, so one even match in twenty is ahead or behind by luck.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Annotated

import numpy as np
import polars as pl

from benchvalid.audits.judge.judged import Judged
from benchvalid.core.check import Check
from benchvalid.core.findings import Finding, Outcome
from benchvalid.core.layout import Section
from benchvalid.core.record import Record
from benchvalid.core.tables import Evidence, Header, TableRow
from benchvalid.core.text import Interval, count, stated
from benchvalid.core.vocabulary import Decision, tone_of
from benchvalid.report.charts import Mark, forest
from benchvalid.report.charts.style import short
from benchvalid.report.listings import Shown, declared_columns, saved
from benchvalid.stats.resample import Estimate
from benchvalid.stats.shares import share_interval

EVEN_WIN_RATE = 0.5
_FEWEST_ITEMS = 2
"""Names that meet on one item only are those of answers, and not of models."""
_MOST_STATED = 3
_PAIR = ("judge", "model", "opponent")
_MOST_LINES = 24


class WinVerdict(Decision):
    """Whether a judge prefers a model to its opponent by more than the luck of the items."""

    AHEAD = "ahead"
    BEHIND = "behind"
    UNDECIDED = "undecided"


class WinRateRow(TableRow, table="win_rates"):
    """How often one judge prefers one model to another. A pair has a row from each side, unless one is a reference."""

    judge: Annotated[str, Header("Judge")]
    """The judge."""
    model: Annotated[str, Header("Model")]
    """The model, or whatever names an answer."""
    opponent: Annotated[str, Header("Opponent")]
    """The model that it was compared with."""
    estimate: Annotated[float, Header("Win rate, percent")]
    """Its share of the wins, from 0 to 1. A tie is half a win, a weighted preference counts by its weight, and an
    unparsed verdict is left out. Each item counts once."""
    low: float | None
    """The low end of its 95% interval, which treats each item as one cluster."""
    high: float | None
    """The high end of its 95% interval."""
    items: Annotated[int, Header("Items")]
    """How many items the rate rests on."""
    verdict: Annotated[WinVerdict, Header("Verdict")]
    """Ahead if the whole interval is above a half, and behind if it is all below. Each pair is tested by itself."""


CLEAR = Outcome(
    "win-rate", "result", "{rates}", meaning="How often a judge prefers one model to another, on the most judged pairs."
)
SOME_UNDECIDED = replace(CLEAR, remedy="Where an interval includes 50%, judge more items.")


def decide(win_rate: Estimate) -> WinVerdict:
    if win_rate.low > EVEN_WIN_RATE:
        return WinVerdict.AHEAD
    if win_rate.high < EVEN_WIN_RATE:
        return WinVerdict.BEHIND
    return WinVerdict.UNDECIDED


def run(judged: Judged, evidence: Evidence) -> Iterator[Finding]:
    if judged.verdicts is None:
        return
    rows = list(_rows(judged.verdicts))
    evidence.put(WinRateRow, rows)
    if rows:
        yield _finding(_one_side_each(rows))


def _sides(verdicts: pl.DataFrame) -> pl.DataFrame:
    """Each verdict from the side of each model. Where the order is unknown, the first is only a reference."""
    parsed = verdicts.drop_nulls("second_share")
    share = pl.col("second_share")
    second = parsed.select("judge", "item", model="second_name", opponent="first_name", won=share, slot=pl.lit(2))
    first = parsed.filter("order_known").select(
        "judge", "item", model="first_name", opponent="second_name", won=1 - share, slot=pl.lit(1)
    )
    return pl.concat([first, second])


def _rows(verdicts: pl.DataFrame) -> Iterator[WinRateRow]:
    """Each item counts once, and within it each order. Sorting keeps the sums the same in any row order."""
    won, judged = pl.col("won").sort(), pl.col("judged").sum()
    by_order = _sides(verdicts).group_by(*_PAIR, "item", "slot").agg(won.mean(), judged=pl.len())
    by_item = by_order.group_by(*_PAIR, "item").agg(won.mean(), judged)
    by_pair = by_item.group_by(_PAIR).agg(won, judged).filter(pl.col("won").list.len() >= _FEWEST_ITEMS)
    for judge, model, opponent, shares, total in by_pair.sort(_PAIR).iter_rows():
        rate = share_interval(np.array(shares), total)
        items, verdict = len(shares), decide(rate)
        yield WinRateRow(judge=judge, model=model, opponent=opponent, **rate.fields(), items=items, verdict=verdict)


def _one_side_each(rows: Sequence[WinRateRow]) -> list[WinRateRow]:
    """One row for each judge and pair. Where there are two, it is that of the model that wins more over all judges."""
    wins: defaultdict[tuple[str, str], float] = defaultdict(float)
    for row in rows:
        wins[row.model, row.opponent] += row.estimate
    kept: dict[tuple[str, frozenset[str]], WinRateRow] = {}
    for row in sorted(rows, key=lambda row: (-wins[row.model, row.opponent], row.model)):
        kept.setdefault((row.judge, frozenset((row.model, row.opponent))), row)
    return list(kept.values())


def _finding(rows: Sequence[WinRateRow]) -> Finding:
    """States the rates that rest on the most items."""
    most_judged = sorted(rows, key=lambda row: -row.items)[:_MOST_STATED]
    sentences = [
        f"According to {row.judge}, {row.model} wins {stated(row, 1, scale=100, unit='%')} against {row.opponent} "
        f"on {count(row.items, 'item')}."
        for row in most_judged
    ]
    undecided = sum(row.verdict is WinVerdict.UNDECIDED for row in rows)
    if len(rows) > _MOST_STATED:
        sentences = [sentences[0], f"The winner is clear in {len(rows) - undecided:,} of {len(rows):,} win rates."]
    outcome = SOME_UNDECIDED if undecided else CLEAR
    judges = sorted({row.judge for row in rows})
    return outcome.about(judges, most_judged[0], rates=" ".join(sentences))


def section(record: Record) -> Section:
    pairs = _one_side_each(record.rows_of(WinRateRow))
    most_judged = sorted(pairs, key=lambda row: -row.items)[:_MOST_LINES]
    several_judges = len({row.judge for row in pairs}) > 1
    most_judged.sort(key=lambda row: -row.estimate)
    marks = [_win_mark(row, several_judges=several_judges) for row in most_judged]
    marks.sort(key=lambda mark: mark.group)
    reading = "How often each model wins against its opponent. A tie is half a win, and 50% is an even match."
    if len(pairs) > len(marks):
        reading += f" These are the {len(marks)} pairs with the most items, of {len(pairs):,}."
    return Section(
        "Which model does the judge prefer?",
        reading,
        "A win rate carries the judge's biases, such as a taste for long answers. It is not controlled for length.",
        {"win-rates": forest(marks, "Win rate, percent", rules=[100 * EVEN_WIN_RATE], domain=(0, 100), digits=1)},
        folded=[saved(record, WinRateRow, "Every win rate", _win_columns, digits=1)],
        evidence=[WinRateRow.table],
    )


def _win_mark(row: WinRateRow, *, several_judges: bool) -> Mark:
    label, group = short(row.model, 32), f"Against {short(row.opponent, 30)}"
    if several_judges:
        label, group = f"by {short(row.judge, 32)}", f"{short(row.model, 18)} vs {short(row.opponent, 18)}"
    return Mark(label, Interval.of(row, scale=100), row.verdict, tone_of(row.verdict), group)


def _win_columns(row: WinRateRow) -> dict[str, Shown]:
    return declared_columns(row) | {"Win rate, percent": Interval.of(row, scale=100)}


CHECK = Check(run, [WinRateRow], section, figures=["win-rates"])
