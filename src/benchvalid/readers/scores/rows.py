"""Typed long rows into scores, for tables and harness logs alike."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace

import numpy as np
import polars as pl
from numpy.typing import NDArray

from benchvalid.core.files import Source
from benchvalid.core.findings import Finding, Outcome
from benchvalid.core.limits import check_grid
from benchvalid.core.options import Duplicates
from benchvalid.core.runs import SLICE
from benchvalid.core.scores import ItemMatrix, Scores
from benchvalid.core.text import count, listing, resolve
from benchvalid.errors import InputError
from benchvalid.readers.agents import joined_agents
from benchvalid.readers.rows import one_row_per_key, settled_finding, with_one_spelling
from benchvalid.readers.scores.agent_columns import agents_of_rows, trials_of_rows
from benchvalid.readers.scores.merge import NO_SCORES, TOLERANCE, Part, conflict, merge_parts, model_means

_REPLY = ("outcome", "answer", "target")
Place = Callable[[int], str]

ERRORED_ROWS = Outcome(
    "errored-rows",
    "info",
    "{many} counted as missing, not wrong.",
    meaning="Rows whose outcome is `errored` counted as missing, not wrong.",
)
SCORER_CHOSEN = Outcome("scorer-chosen", "info", "Used the scorer '{scorer}' for {benchmarks}.")


class SeveralScorersError(InputError):
    def __init__(self, problem: str) -> None:
        super().__init__(f"{problem}. Choose one with --scorer. Both `validity` and `items` take it.")
        self.problem = problem


def scores_from_rows(
    rows: pl.DataFrame,
    *,
    place: Place = lambda row: f"row {row + 1}",
    findings: Sequence[Finding] = (),
    sources: Sequence[Source] = (),
) -> Scores:
    """Scores from `model, benchmark, score` and any of `item, item_family, repeat, outcome, answer, target, scorer`.

    A row without an item is a whole benchmark's score. `place` words a row's index for messages.
    """
    scores = merge_parts(parts_from_rows(rows, None, place))
    return replace(scores, findings=(*findings, *scores.findings), sources=tuple(sources))


def parts_from_rows(
    rows: pl.DataFrame, scorer: str | None, place: Place, duplicates: Duplicates = "refuse"
) -> list[Part]:
    rows = rows.with_columns(pl.exclude("score").cast(pl.String), pl.col("score").cast(pl.Float64).fill_nan(None))
    rows = with_one_spelling(rows.with_row_index("row"))
    bad = rows.filter(pl.col("score").is_infinite() | pl.col("model").is_null() | pl.col("benchmark").is_null())
    if bad.height:
        raise InputError(f"{place(bad['row'][0])}: a row needs a model, a benchmark and a finite score. Correct it.")
    if SLICE in rows.columns:
        rows = _with_items_of_slices(rows)
    rows, findings = _one_scorer(rows, scorer)
    if "outcome" in rows.columns and (errored := rows["outcome"].eq_missing("errored")).any():
        rows = rows.with_columns(score=pl.when(~errored).then("score"))
        findings.append(ERRORED_ROWS.about("scores", many=count(int(errored.sum()), "errored row")))
    rows, settled = _without_duplicates(rows, place, duplicates)
    findings += settled
    itemised = rows["item"].is_not_null() if "item" in rows.columns else pl.repeat(False, rows.height, eager=True)
    parts = [
        _part(rows.filter(mask), items, place) for items, mask in ((True, itemised), (False, ~itemised)) if mask.any()
    ]
    return [*parts, Part.of(replace(NO_SCORES, findings=tuple(findings)))]


def total_of_slice(value: str) -> str:
    """The item under which a slice's total is kept."""
    return f"{value}/"


def _with_items_of_slices(rows: pl.DataFrame) -> pl.DataFrame:
    """Ids that start again in each slice gain its name. They may be translations, so they stay one family."""
    rows = rows.with_columns(pl.lit(None, pl.String).alias(name) for name in {"item", "item_family"} - {*rows.columns})
    starts_again = (pl.col(SLICE).drop_nulls().n_unique().over("model", "benchmark", "item") > 1).alias("again")
    rows = rows.with_columns(starts_again)
    is_renamed = pl.col(SLICE).is_not_null() & (pl.col("again").any().over("benchmark") | pl.col("item").is_null())
    return rows.with_columns(
        item=pl.when(is_renamed).then(pl.col(SLICE) + "/" + pl.col("item").fill_null("")).otherwise("item"),
        item_family=pl.coalesce("item_family", pl.when(is_renamed).then("item")),
    ).drop("again")


def _one_scorer(rows: pl.DataFrame, scorer: str | None) -> tuple[pl.DataFrame, list[Finding]]:
    """`scorer` settles the benchmarks that have several; one with a single scorer keeps it."""
    if "scorer" not in rows.columns:
        return rows, []
    used = rows.group_by("benchmark", maintain_order=True).agg(
        pl.col("scorer").drop_nulls().unique(maintain_order=True)
    )
    names = rows["scorer"].drop_nulls().unique(maintain_order=True).to_list()
    chosen = None if scorer is None or not names else resolve(scorer, names, option="--scorer", what="scorer")
    several = []
    for benchmark, scorers in used.iter_rows():
        if len(scorers) > 1:
            if chosen not in scorers:
                raise SeveralScorersError(f"{benchmark} is scored by {listing(map(repr, scorers), 12)}")
            several.append(benchmark)
    if not several:
        return rows, []
    finding = SCORER_CHOSEN.about("scores", scorer=chosen, benchmarks=listing(several))
    return rows.filter(~pl.col("benchmark").is_in(several) | (pl.col("scorer") == chosen)), [finding]


def _without_duplicates(rows: pl.DataFrame, place: Place, duplicates: Duplicates) -> tuple[pl.DataFrame, list[Finding]]:
    keys = [key for key in ("model", "benchmark", "item", "repeat") if key in rows.columns]
    # Hashes take far less memory than the keys; a collision only makes a row a suspect.
    hashes = rows.select(keys).hash_rows()
    if np.diff(np.sort(hashes.to_numpy())).all():
        return rows, []
    suspect = hashes.is_duplicated()
    twins = rows.filter(suspect)
    scored = twins.drop_nulls("score").with_columns(
        earlier=pl.col("row").first().over(keys), other=pl.col("score").first().over(keys)
    )
    clashes = scored.filter((pl.col("score") - pl.col("other")).abs() > TOLERANCE * pl.col("other").abs())
    if clashes.height and duplicates != "refuse":
        subjects = list(map(_subject, clashes.iter_rows(named=True)))
        return one_row_per_key(rows, keys, "score", duplicates), [settled_finding(subjects, duplicates)]
    if clashes.height:
        row = clashes.row(0, named=True)
        remedy = "Keep one, or tell them apart with an 'item', 'repeat' or 'scorer' column."
        raise conflict(_subject(row), (row["other"], row["score"]), (place(row["earlier"]), place(row["row"])), remedy)
    kept = twins.sort(pl.col("score").is_null(), "row").unique(keys, keep="first")["row"]
    return rows.filter(~suspect | rows["row"].is_in(kept.implode())), []


def _subject(row: Mapping[str, object]) -> str:
    subject = f"{row['model']} on {row['benchmark']}"
    return f"{subject}, item {row['item']}" if row.get("item") else subject


def _codes(names: pl.Series) -> tuple[tuple[str, ...], NDArray[np.uint32]]:
    """Distinct names in order of appearance, and each row's position among them."""
    distinct = names.unique(maintain_order=True)
    return tuple(distinct), names.cast(pl.Enum(distinct)).to_physical().cast(pl.UInt32).to_numpy()


def _part(rows: pl.DataFrame, itemised: bool, place: Place) -> Part:
    models, model_codes = _codes(rows["model"])
    benchmarks, benchmark_codes = _codes(rows["benchmark"])
    check_grid("The files together", len(models), len(benchmarks), "benchmarks")
    values = np.full((len(models), len(benchmarks)), np.nan)
    items = {}
    replies = None
    if itemised:
        position = {model: index for index, model in enumerate(models)}
        for column, benchmark in enumerate(benchmarks):
            items[benchmark], means = _item_matrix(rows.filter(benchmark_codes == column), place)
            values[[position[model] for model in items[benchmark].models], column] = means
        if any(name in rows.columns and rows[name].null_count() < rows.height for name in (*_REPLY, SLICE)):
            texts = [name if name in rows.columns else pl.lit(None, pl.String).alias(name) for name in _REPLY]
            replies = rows.select("model", "benchmark", "item", *texts, "score", *{SLICE} & {*rows.columns})
    else:
        totals, counts = _accumulate(model_codes, benchmark_codes, rows["score"], values.shape)
        np.divide(totals, counts, out=values, where=counts > 0)

    def cell(model: int, benchmark: int) -> str:
        return place(rows["row"][int(np.argmax((model_codes == model) & (benchmark_codes == benchmark)))])

    agents, trials = joined_agents(agents_of_rows(rows)), trials_of_rows(rows)
    return Part(Scores(models, benchmarks, values, items, replies, agents=agents, trials=trials), cell)


def _accumulate(
    down: NDArray[np.uint32], across: NDArray[np.uint32], scores: pl.Series, shape: tuple[int, ...]
) -> tuple[NDArray[np.float64], NDArray[np.intp]]:
    cells = pl.Series(down * shape[1] + across).filter(scores.is_not_null()).cast(pl.Int64).to_numpy()
    size = shape[0] * shape[1]
    totals = np.bincount(cells, scores.drop_nulls().to_numpy(), size).astype(np.float64, copy=False)
    return totals.reshape(shape), np.bincount(cells, minlength=size).reshape(shape)


def _item_matrix(rows: pl.DataFrame, place: Place) -> tuple[ItemMatrix, NDArray[np.float64]]:
    models, down = _codes(rows["model"])
    items, across = _codes(rows["item"])
    check_grid(place(rows["row"][0]), len(models), len(items), "items")
    totals, counts = _accumulate(down, across, rows["score"], (len(models), len(items)))
    if counts.max() > np.iinfo(np.uint16).max:
        raise InputError(f"{rows['benchmark'][0]}: an item has over 65,535 repeats. Check the 'item' column.")
    binary = bool(rows["score"].drop_nulls().is_in([0.0, 1.0]).all())
    families = _item_families(rows, items, place)
    matrix = ItemMatrix(models, items, totals.astype(np.float32), counts.astype(np.uint16), families, binary)
    return matrix, model_means(totals, counts)


def _item_families(rows: pl.DataFrame, items: Sequence[str], place: Place) -> NDArray[np.intp]:
    if "item_family" not in rows.columns:
        return np.arange(len(items))
    pairs = rows.select("row", "item", "item_family").drop_nulls()
    named: dict[str, tuple[int, str]] = {}
    for row, item, family in pairs.unique(["item", "item_family"], keep="first", maintain_order=True).iter_rows():
        earlier, known = named.setdefault(item, (row, family))
        if known != family:
            raise InputError(
                f"Item '{item}' is in item family '{known}' at {place(earlier)} but in '{family}' at {place(row)}. "
                "Give each item of a benchmark its own name and one item family."
            )
    numbers: dict[str | int, int] = {}
    keys = [named[item][1] if item in named else index for index, item in enumerate(items)]
    return np.array([numbers.setdefault(key, len(numbers)) for key in keys], np.intp)
