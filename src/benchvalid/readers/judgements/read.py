"""Pairwise verdicts, and item scores from several scorers."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import polars as pl

from benchvalid.core.conditions import ONE_TASK
from benchvalid.core.files import Source
from benchvalid.core.findings import Finding, Outcome
from benchvalid.core.options import Duplicates
from benchvalid.core.text import listing, name_key, nearest, resolve
from benchvalid.errors import InputError
from benchvalid.readers import roles
from benchvalid.readers.folders import as_folder, walk
from benchvalid.readers.implausible.grades import without_stray_grades
from benchvalid.readers.implausible.missing import without_sentinels
from benchvalid.readers.judgements.nested import with_a_row_per_verdict
from benchvalid.readers.judgements.verdicts import holds_annotations, stacked_verdicts
from benchvalid.readers.mappings import offering_mappings
from benchvalid.readers.rows import Stack, outcomes
from benchvalid.readers.tables import TABLE_SUFFIXES, Table, TableSource, read_table
from benchvalid.storage.csv import GUARDED_FORMULA

_EXPECTED = ("judge", "item", "winner", "scorer", "score", "model_a", "model_b", "preference")
_REPLY = ("model", "benchmark", "item", "repeat")
_NAMES = (*_REPLY, "scorer")

TABLES_SKIPPED = Outcome(
    "tables-skipped",
    "warning",
    "These files gave no verdicts or scorers, and were skipped: {files}.",
    "Name one to see why.",
)


@dataclass(frozen=True, eq=False)
class Judgements:
    verdicts: pl.DataFrame | None
    """`judge, item, first, second, first_length, second_length`, with `winner` and `gold` as first, second or tie.

    `first` and `second` are in lower case, and `first_name` and `second_name` as written. `second_share` is how much
    of the win goes to the second answer, from 0 to 1. `order_known` is whether the judge saw them in this order,
    and `turn` tells the turns of one conversation apart. `first_is_own` and `second_is_own` are whether that answer
    comes from the judge's own family.
    """
    scores: pl.DataFrame | None
    """`model, benchmark, item, repeat, scorer, score`."""
    findings: tuple[Finding, ...]
    sources: tuple[Source, ...]
    verdict_benchmarks: Sequence[str] = ()
    """What a column `benchmark` of the verdicts names. The audit pools them."""


def read_judgements(
    sources: Sequence[TableSource],
    columns: Mapping[str, str],
    duplicates: Duplicates = "refuse",
    *,
    need_two_scorers: bool = True,
) -> Judgements:
    read = partial(_read_judgements, sources, duplicates, need_two_scorers=need_two_scorers)
    return offering_mappings(read, columns)


def _read_judgements(
    sources: Sequence[TableSource], duplicates: Duplicates, columns: Mapping[str, str], *, need_two_scorers: bool
) -> Judgements:
    findings: list[Finding] = []
    paths: dict[Table, Path | None] = {}
    for source in sources:
        if folder := as_folder(source):
            paths |= _open_folder(folder, columns, findings)
        else:
            paths[_open(source, columns)] = source if isinstance(source, Path) else None
    pairwise = {table: path for table, path in paths.items() if is_pairwise(table)}
    scored = [table for table in paths if table not in pairwise]
    verdicts, reruns = stacked_verdicts(pairwise, duplicates) if pairwise else (None, [])
    scores, doubts = _scores(scored, duplicates, alone=need_two_scorers and not pairwise) if scored else (None, [])
    findings += [finding for table in paths for finding in table.findings]
    named = {name for table in pairwise for name in table.optional("benchmark").drop_nulls()}
    origins = tuple(table.source for table in paths)
    return Judgements(verdicts, scores, (*findings, *reruns, *doubts), origins, sorted(named))


def _open(source: TableSource, columns: Mapping[str, str]) -> Table:
    table = with_a_row_per_verdict(read_table(source, expect=_EXPECTED, columns=columns))
    if not _holds_judgements(table):
        raise InputError(
            f"{table.name}: there is no 'winner' or 'scorer' column; the headers are {listing(table.headers, 12)}. "
            "Give judge, item, first, second and winner, or model, benchmark, item, scorer and score."
        )
    return table


def _open_folder(folder: Path, columns: Mapping[str, str], findings: list[Finding]) -> dict[Table, Path]:
    opened, skipped = {}, []
    for path in walk(folder)[0]:
        name = path.relative_to(folder).as_posix()
        if path.suffix.lower() not in TABLE_SUFFIXES:
            continue
        try:
            table = read_table(path, expect=_EXPECTED, columns=columns, name=name)
        except InputError:
            skipped.append(f"{name} (unreadable)")
            continue
        table = with_a_row_per_verdict(table)
        if _holds_judgements(table):
            opened[table] = path
        else:
            skipped.append(name)
    if not opened:
        seen = f" It holds {listing(skipped)}." if skipped else ""
        raise InputError(f"{folder}: no file in it has verdicts or scorers.{seen} Name a file to see what it lacks.")
    if skipped:
        findings.append(TABLES_SKIPPED.about(folder.name, files=listing(skipped)))
    return opened


def is_pairwise(table: Table) -> bool:
    if holds_annotations(table) or table.find("winner"):
        return True
    return bool(table.find(*roles.FIRST)) and not table.find("scorer")


def _holds_judgements(table: Table) -> bool:
    if is_pairwise(table) or table.find("scorer"):
        return True
    return bool(table.find(*roles.SCORER) and table.find(*roles.GRADE))


def _scores(tables: list[Table], duplicates: Duplicates, *, alone: bool) -> tuple[pl.DataFrame, list[Finding]]:
    """With `alone` there are no verdicts, so the scores must give the audit something to compare."""
    stack = Stack(tables, [_score_columns(table) for table in tables])
    rows, codes = without_sentinels(stack.rows)
    rows, strays = without_stray_grades(rows)
    rows = stack.without_duplicates(rows, _NAMES, "score", duplicates).drop_nulls("score")
    if alone and not rows.select(_REPLY).is_duplicated().any():
        raise InputError(
            f"{stack.name}: no reply has scores from two scorers. `benchvalid score` can add a second. "
            "Or add --gold human, to get a random sample for people to label."
        )
    return rows, [*codes, *strays, *stack.findings]


def _score_columns(table: Table) -> pl.DataFrame:
    columns = {
        "model": table.names(table.require(*roles.MODEL)),
        "item": table.names(table.require(*roles.JUDGED_ITEM)),
        "scorer": table.names(table.require(*roles.SCORER)),
        "benchmark": table.optional(*roles.BENCHMARK).fill_null(ONE_TASK),
        "repeat": table.optional(*roles.PLAIN_REPEAT),
    }
    outcome = table.find("outcome")
    not_errored = outcomes(table, outcome).ne_missing("errored") if outcome else None
    columns["score"] = table.numbers(table.require(*roles.GRADE), rows=not_errored, flags=True)
    return pl.DataFrame(columns)


def with_gold(scores: pl.DataFrame | None, gold: str) -> tuple[pl.DataFrame, str]:
    """The scores, and the gold scorer's name as they spell it. A name unlike any scorer's has no labels yet."""
    if not gold.strip():
        raise InputError("--gold: the name is empty. Name the scorer whose labels you trust, as in --gold human.")
    if scores is None or scores.is_empty():
        raise InputError(
            f"--gold {gold}: the input has no item scores. Give model, benchmark, item, scorer and score. "
            "For pairwise verdicts, leave out --gold and put the right verdicts in a 'gold' column."
        )
    scores = scores.with_columns(_without_guards(scores[name]) for name in _NAMES)
    scorers = scores["scorer"].unique().sort().to_list()
    if nearest(gold, scorers):
        gold = resolve(gold, scorers, option="--gold", what="scorer")
    if [name_key(scorer) for scorer in scorers] == [name_key(gold)]:
        raise InputError(f"--gold {gold}: this is the only scorer. Give the file of the judge's scores too.")
    return scores, gold.strip()


def _without_guards(names: pl.Series) -> pl.Series:
    """A name in a filled-in sample loses its apostrophe if the input also has it without one."""
    bare = names.str.replace(GUARDED_FORMULA, "$1")
    return bare.zip_with(bare.is_in(names.implode()).fill_null(value=False), names)
