"""Which column of a table of conditions holds what, whatever the table's shape."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from fnmatch import fnmatchcase

import numpy as np
import polars as pl

from benchvalid.core.conditions import ALTERED, CELLS, FAMILIAR, NUMBERS, TEXTS
from benchvalid.core.findings import Outcome
from benchvalid.core.options import Duplicates
from benchvalid.core.options.transport import TransportOptions
from benchvalid.core.text import count, listing, name_key
from benchvalid.errors import InputError
from benchvalid.readers import roles
from benchvalid.readers.catalogue import lookup, split_variant
from benchvalid.readers.mappings import RENAME, UnclearRoleError
from benchvalid.readers.roles import Reason, non_score_reason
from benchvalid.readers.rows import outcomes
from benchvalid.readers.scores.headers import Listed, number_columns, with_reasons
from benchvalid.readers.scores.responses import holds_responses
from benchvalid.readers.scores.setups import setup_cells
from benchvalid.readers.scores.wide import read_wide
from benchvalid.readers.tables import NoTableError, Table
from benchvalid.readers.tables.table import MissingColumnError

MANIFEST = ("weights", "revision", "system_prompt", "tools", "decoding", "retries", "judge")

_SYNONYMS = {
    "item": (*roles.ITEM, "id"),
    "repeat": roles.REPEAT,
    "task": ("task_family", *roles.BENCHMARK),
    **roles.CONFIGURATION,
}
_RESCALED = re.compile(r"[\W_]+norm(?:ali[sz]ed)?$", re.IGNORECASE)
_NO_CONTROL = ("", "-", "none", "no", "false", "n/a", "na", "nan", "null")
_CONDITION = ("model", "task", "item_family", "item", "shortcut", "control", "repeat")
_SHOWN = 12
_MOST_PROMPTS = 20
"""Beside a column of models, more prompts than this are likelier to be the items themselves."""

ROLES_TAKEN = Outcome(
    "columns-taken",
    "info",
    "{names}: took {columns}.",
    "--column ROLE=HEADER picks another.",
    meaning="Which columns were taken for which roles, where their headers are not ours.",
)
SCORE_TAKEN = Outcome(
    "columns-taken", "info", "{names}: '{header}' was taken as the score.", "--column score=HEADER picks another."
)
TASKS_TAKEN = Outcome("columns-taken", "info", "{names}: each of {headers} was read as a task.")
ALL_FAMILIAR = Outcome(
    "columns-taken",
    "info",
    "{names}: there is no interface column, so every row was taken to have the familiar interface.",
    "If a column names it, pass --column interface=HEADER.",
)
MODELS_IN_COLUMNS = Outcome(
    "models-in-columns", "info", "{names}: read with interfaces in rows, and {models} in columns ({first})."
)
NOT_MODELS = Outcome("non-score-columns", "warning", "{names}: not read as models: {headers}.")
NOT_INTERFACES = Outcome(
    "non-score-columns", "info", "{names}: not read as interfaces: {headers}.", "--altered HEADER names one."
)
NOT_TASKS = Outcome("non-score-columns", "warning", "{names}: left out {headers}, which name no known task.")
MODEL_FROM_FILE = Outcome(
    "named-after-file",
    "warning",
    "{names}: there is no model column, so the model is called '{name}' after the file.",
    "If a column names it, pass --column model=HEADER.",
)
TASK_FROM_FILE = Outcome("named-after-file", "info", "{names}: the task is called '{name}' after the file.")
ROWS_SKIPPED = Outcome(
    "rows-skipped",
    "warning",
    "{names}: skipped {rows} with no model, the first at {place}.",
    "Fill in the model to keep a row.",
)
RESCALED = Outcome(
    "rescaled-columns", "info", "{names}: left out {columns} that rescale others and can fall below 0, as '{header}'."
)
BENCHMARKS_AS_VARIANTS = Outcome(
    "benchmarks-as-variants",
    "warning",
    "{names}: the columns {headers} look like benchmarks, but were compared as prompt variants.",
    "Use `benchvalid validity` for benchmarks.",
)
TASKS_IN_HEADERS = Outcome(
    "tasks-in-headers",
    "info",
    "{names}: the headers name {tasks} ({first}), each compared apart.",
    "--altered PATTERN picks the columns to compare as one task.",
)


def matches(name: str, patterns: Sequence[str]) -> bool:
    key = name_key(name)
    return any(key == name_key(pattern) or fnmatchcase(key, name_key(pattern)) for pattern in patterns)


def _prompt_column(table: Table) -> str | None:
    if header := table.find(*roles.INTERFACE):
        return header
    # `find` passes over a header that --column gave another role.
    return next(
        (header for header in table.headers if roles.INTERFACE_LIKE.fullmatch(header) and table.find(header)), None
    )


def holds_totals_by_prompt(table: Table) -> bool:
    """Whether each model has a total under each of several prompts. Scores of 0 and 1 would belong to items."""
    prompt = _prompt_column(table)
    if prompt is None or table.find(*roles.ITEM):
        return False
    numbers = number_columns(table, (prompt,))
    numeric = [header for header in numbers if not table.floats(header).is_in([0.0, 1.0]).all()]
    model = table.find(*roles.MODEL)
    if model is None:
        return len(numeric) > 1 and not table.find(*roles.SCORE)
    runs = pl.DataFrame([table.texts(header) for header in (model, table.find(*roles.BENCHMARK)) if header])
    prompts = table.texts(prompt)
    if not numeric or prompts.n_unique() > _MOST_PROMPTS:
        return False
    return runs.with_columns(prompts).n_unique() > runs.n_unique()


class ConditionTable:
    """One table as `rows`, a score in each. The table's findings say what was taken for what."""

    def __init__(self, table: Table, options: TransportOptions, duplicates: Duplicates) -> None:
        self.table = table
        self.unread: list[str] = []
        """Headers that were given no role."""
        if holds_responses(table):
            raise self._of_items()
        self._model = table.find(*roles.MODEL)
        self._scaffold = table.find(*roles.SCAFFOLD, *roles.AGENT)
        self._interface = _prompt_column(table) or self._scaffold
        if self._is_long():
            self.rows = self._long(options.familiar or FAMILIAR)
        elif all(table.has(cell) for cell in CELLS) and len(table.headers) == 1 + len(CELLS):
            self.rows = self._cells()
        else:
            self.rows = self._wide(options, duplicates)

    def _undecided(self, role: str, candidates: Sequence[str]) -> InputError:
        missing = MissingColumnError(self.table, role)
        return UnclearRoleError(self.table, missing.problem, {role: candidates}, RENAME)

    def _of_items(self) -> InputError:
        return NoTableError(
            f"{self.table.name}: holds scores on single items, and names no changed condition. Audit it with "
            "`benchvalid items`, or give a row for each score, with the columns model, item, interface and score."
        )

    def _is_long(self) -> bool:
        """Whether a column names the interface. Otherwise each interface has a column of its own."""
        table = self.table
        if table.find(*roles.PLAIN_SCORE) or table.find("shortcut") or table.find("interface"):
            return True
        if self._interface is None:
            return len(self._numeric(())) == 1 and table.find(*roles.SCORE) is not None
        if self._model is None or table.find(*roles.SCORE):
            return True
        # With one row for each model, a column such as 'template' only describes the model.
        return table.texts(self._model).is_duplicated().any()

    def _numeric(self, taken: Sequence[str | None]) -> list[str]:
        """The columns that could hold scores."""
        table = self.table
        free = table.others({*taken, *table.unnamed})
        return [header for header in free if not non_score_reason(header) and (table.numeric_share(header) or 0) > 0.5]

    def _long(self, familiar: str) -> pl.DataFrame:
        table = self.table
        headers = self._roles()
        described = pl.DataFrame({role: self._read(role, header) for role, header in headers.items()})
        if setups := setup_cells(table, headers.values()):
            stated = (pl.lit(cells).replace("", None) for cells in setups.values())
            described = described.with_columns(setup=pl.concat_str(stated, separator=", ", ignore_nulls=True))
        if self._interface is None:
            self._require_shortcut_alone(described, headers)
            described = described.with_columns(interface=pl.lit(familiar))
        described = described.with_row_index("row")
        scored = described["outcome"].ne_missing("errored") if "outcome" in described else None
        parts = []
        score_columns = self._score_columns(headers)
        for header, about in score_columns.items():
            scores = table.numbers(header, rows=scored, flags=True)
            parts.append(described.with_columns(score=scores, **{role: pl.lit(name) for role, name in about.items()}))
        self.unread = table.others((*headers.values(), *score_columns))
        rows = pl.concat(parts)
        if len(parts) > 1:
            rows = rows.drop_nulls("score")
        self._say_what_was_taken(headers)
        return self._named(rows, is_published=len(parts) > 1 or self._is_scaffold())

    def _require_shortcut_alone(self, described: pl.DataFrame, headers: Mapping[str, str]) -> None:
        """A table may lack interfaces if it varies a shortcut, and no unread column looks like one of interfaces."""
        table = self.table
        texts = [header for header in table.others(headers.values()) if table.numeric_share(header) == 0]
        if "shortcut" not in headers:
            raise self._undecided("interface", texts)
        conditions = described.select(role for role in _CONDITION if role in headers)
        for header in texts:
            cells = table.texts(header).alias("interface")
            tells_rows_apart = conditions.is_duplicated().any() and conditions.with_columns(cells).is_unique().all()
            if tells_rows_apart or cells.str.to_lowercase().is_in([FAMILIAR, ALTERED]).any():
                raise self._undecided("interface", [header])
        self.table.say(ALL_FAMILIAR)

    def _is_scaffold(self) -> bool:
        return self._interface is not None and self._interface == self._scaffold

    def _roles(self) -> dict[str, str]:
        """The header for each role but the score."""
        found = {"model": self._model, "interface": self._interface}
        for role in (*TEXTS, *MANIFEST, *roles.CONFIGURATION, *NUMBERS):
            if role not in found:
                header = self.table.find(role, *_SYNONYMS.get(role, ()))
                found[role] = None if header in found.values() else header
        headers = {role: header for role, header in found.items() if header}
        if self._numbers_the_rows(headers):
            del headers["item"]
        return headers

    def _numbers_the_rows(self, headers: Mapping[str, str]) -> bool:
        """Whether an `id` column names rows of totals, and not items."""
        table = self.table
        if "item" not in headers or table.find(*roles.ITEM) or "item_family" in headers:
            return False
        condition = [table.texts(headers[role]) for role in ("model", "interface", "shortcut") if role in headers]
        alone = pl.DataFrame(condition).is_unique().sum() if condition else 0
        return table.texts(headers["item"]).is_unique().all() and alone > table.height / 2

    def _read(self, role: str, header: str) -> pl.Series:
        table = self.table
        if role in NUMBERS:
            return table.numbers(header)
        if role == "outcome":
            return outcomes(table, header)
        if role == "model" and not self._is_scaffold():
            return table.names(header)
        cells = table.texts(header)
        if role == "control":
            return cells.str.to_lowercase().replace(_NO_CONTROL, None)
        numbered = roles.INTERFACE_LIKE.fullmatch(header) if role == "interface" and self._model is None else None
        if numbered and table.numeric_share(header) == 1:
            return f"{numbered[1].lower()} " + cells
        return cells

    def _score_columns(self, headers: Mapping[str, str]) -> dict[str, dict[str, str]]:
        """Each column of scores, with the model or task that its header names."""
        if header := self.table.find(*roles.SCORE):
            if header != self.table.find("score"):
                self.table.say(SCORE_TAKEN, header=header)
            return {header: {}}
        numeric = self._numeric(list(headers.values()))
        benchmarks = [header for header in numeric if lookup(header)]
        if len(benchmarks) > len(numeric) / 2 and "task" not in headers:
            self.table.say(TASKS_TAKEN, headers=listing(numeric))
            return {header: {"task": header} for header in numeric}
        if self._model is None and len(numeric) > 1:
            return self._model_columns(numeric)
        named = [header for header in numeric if roles.METRIC_WORD.search(header)] or numeric
        if len(named) != 1:
            raise self._undecided("score", named)
        self.table.say(SCORE_TAKEN, header=named[0])
        return {named[0]: {}}

    def _model_columns(self, numeric: Sequence[str]) -> dict[str, dict[str, str]]:
        """A metric's name that most headers share is no part of a model's name, and the rest are no models."""
        affixes = {header: found[0] for header in numeric if (found := roles.METRIC_AFFIX.search(header))}
        if len(set(affixes.values())) > 1 or sum(bool(roles.METRIC_WORD.fullmatch(header)) for header in numeric):
            commonest, _ = Counter(affixes.values()).most_common(1)[0] if affixes else ("", 0)
            affixes = {header: affix for header, affix in affixes.items() if affix == commonest}
            if len(affixes) < 2:
                raise self._undecided("score", numeric)
        models = {header: header for header in numeric}
        if len(affixes) > 1:
            models = {header: roles.METRIC_AFFIX.sub("", header, count=1) for header in affixes}
        self.table.say(MODELS_IN_COLUMNS, models=count(len(models), "model"), first=listing(models.values(), 3))
        if others := [repr(header) for header in numeric if header not in models]:
            self.table.say(NOT_MODELS, headers=listing(others, _SHOWN))
        return {header: {"model": model} for header, model in models.items()}

    def _say_what_was_taken(self, headers: Mapping[str, str]) -> None:
        taken = [f"'{header}' as the {role}" for role, header in headers.items() if header != self.table.find(role)]
        if taken:
            self.table.say(ROLES_TAKEN, columns=listing(taken, _SHOWN))

    def _named(self, rows: pl.DataFrame, *, is_published: bool) -> pl.DataFrame:
        """The file's name stands for a missing model, or else for the task of a published table of totals."""
        name = self.table.file_name
        if "model" not in rows:
            if name is None:
                raise MissingColumnError(self.table, "model")
            self.table.say(MODEL_FROM_FILE, name=name)
            return rows.with_columns(model=pl.lit(name))
        if name and is_published and not {"task", "item", "item_family", "shortcut"} & set(rows.columns):
            self.table.say(TASK_FROM_FILE, name=name)
            rows = rows.with_columns(task=pl.lit(name))
        if blanks := rows.filter(pl.col("model").is_null())["row"].unique().sort().to_list():
            self.table.say(ROWS_SKIPPED, rows=count(len(blanks), "row"), place=self.table.place(blanks[0]))
        return rows.drop_nulls("model")

    def _cells(self) -> pl.DataFrame:
        table = self.table
        models = table.names(table.require(*roles.MODEL))
        return pl.concat(
            pl.DataFrame({"model": models, "score": table.numbers(table.require(cell))})
            .with_row_index("row")
            .with_columns(shortcut=pl.lit(level), interface=pl.lit(FAMILIAR if familiar else ALTERED))
            for cell, (level, familiar) in CELLS.items()
        )

    def _wide(self, options: TransportOptions, duplicates: Duplicates) -> pl.DataFrame:
        """Models in rows, and a column for each prompt variant."""
        patterns = [*options.altered, options.familiar or ""]
        wanted = [header for header in self.table.headers if matches(header, patterns)]
        scores = read_wide(self.table, Listed(wanted), duplicates).scores
        if not scores.benchmarks:
            raise self._without_scores(scores.left_out)
        self.table.findings = scores.findings
        if scores.left_out and not wanted:
            self.table.say(NOT_INTERFACES, headers=with_reasons(scores.left_out, _SHOWN))
        wide = pl.DataFrame(scores.values, schema=list(scores.benchmarks), orient="row").fill_nan(None)
        if not wanted:
            if np.isin(scores.values[~np.isnan(scores.values)], (0, 1)).all():
                raise self._of_items()
            wide = self._without_rescaled(wide)
        long = wide.with_columns(model=pl.Series(scores.models)).with_row_index("row")
        long = long.unpivot(index=["row", "model"], variable_name="interface", value_name="score").drop_nulls("score")
        return long if wanted else self._by_task(long, wide.columns)

    def _without_scores(self, left_out: Mapping[str, str]) -> InputError:
        remedy = "Give a row for each score, with the columns model, interface and score."
        for header, reason in left_out.items():
            if reason is Reason.LISTS:
                return InputError(f"{self.table.name}: each cell under '{header}' holds a list of numbers. {remedy}")
        headers = listing(map(repr, self.table.headers), _SHOWN)
        return NoTableError(f"{self.table.name}: no column holds scores. The headers are {headers}. {remedy}")

    def _without_rescaled(self, wide: pl.DataFrame) -> pl.DataFrame:
        """Scores rescaled so that chance is 0 repeat the plain ones. Only they can fall below 0, unlike `acc_norm`."""
        headers = set(wide.columns)
        twins = [name for name in wide.columns if _RESCALED.search(name) and _RESCALED.sub("", name) in headers]
        if not any((wide[name] < 0).any() for name in twins):
            return wide
        self.table.say(RESCALED, columns=count(len(twins), "column"), header=twins[0])
        return wide.drop(twins)

    def _by_task(self, long: pl.DataFrame, headers: Sequence[str]) -> pl.DataFrame:
        """Columns of different benchmarks are no variants of each other."""
        splits = {header: split for header in headers if (split := split_variant(header))}
        tasks = {header: task for header, (task, _) in splits.items()}
        columns_of = Counter(tasks.values())
        if len(columns_of) < 2 or len(splits) <= len(headers) / 2:
            return long
        if max(columns_of.values()) == 1:
            self.table.say(BENCHMARKS_AS_VARIANTS, headers=listing(splits))
            return long
        self.table.say(TASKS_IN_HEADERS, tasks=count(len(columns_of), "task"), first=listing(columns_of, 3))
        if unknown := [repr(header) for header in headers if header not in splits]:
            self.table.say(NOT_TASKS, headers=listing(unknown, _SHOWN))
        interfaces = {header: rest or header for header, (_, rest) in splits.items()}
        header = pl.col("interface")
        known = long.filter(header.is_in(list(splits)))
        return known.with_columns(task=header.replace(tasks), interface=header.replace(interfaces))
