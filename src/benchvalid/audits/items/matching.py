"""Which benchmark each item's text belongs to: one that has scores, or one that no model has taken.

The files of a run spell one item in three ways, which are brought to that of the scores. The file that `run` was given
says '7'. Its scores and replies say '7/A', with the cell of the design. Its export, and the logs of a harness that ran
the export, say 'sums/7/A', with the task too.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import PurePath

import polars as pl

from benchvalid.audits.items.suite import REPLY_COLUMNS, Benchmark, also_about
from benchvalid.core.agents import TRIAL_COLUMNS
from benchvalid.core.findings import Finding, Outcome
from benchvalid.core.items import Item, OptionOrder
from benchvalid.core.key_disputes import KeyDisputes
from benchvalid.core.scores import Grid, ItemMatrix, Match, ScoredItems, Scores
from benchvalid.core.tables import grouped
from benchvalid.core.text import count, listing, name_key
from benchvalid.readers.item_text.read import ItemFile
from benchvalid.stats.arrays import codes

UNMATCHED_ITEMS = Outcome(
    "unmatched-names", "warning", "{names}: there are no scores for {amount} ({items}).", "Spell the ids alike in both."
)
TEXT_UNSCORED = Outcome(
    "text-unscored",
    "warning",
    "{names} was audited on its own, since nothing ties its items to the scores.",
    "If it holds the scored items, give it with --text.",
)

_UNCHANGED_CELL = "/A"
TEXT_OF_CELL_A = Outcome(
    "text-of-cell-a",
    "info",
    "{names} gives the text of {amount} in cell A of the run, where they were asked unchanged. "
    "The other cells change the questions or choices, so they get no text from it.",
    "For the text of every variant, give --text the replies that the run saved, or its export.",
)
LABELS_FOR_CHOICES = Outcome(
    "labels-for-choices",
    "warning",
    "{names}: only the labels of the choices could be read for {amount}, and not their words.",
    "To find cues in the choices, give --text the items file that the experiment names.",
)


def scored_benchmarks(
    grid: Grid, files: Sequence[ItemFile], unreduced: Mapping[str, ItemMatrix]
) -> tuple[list[Benchmark], list[Finding]]:
    """Those of the grid's benchmarks that have item scores, and a warning for each file that has other items."""
    scores = grid.scores
    texts: dict[str, dict[str, Item]] = defaultdict(dict)
    reordered, findings = set(), []
    index = ScoredItems(scores.items if files else {})
    for file in files:
        matched, unmatched = _matched(file, index)
        for match, item in matched.items():
            texts[match.benchmark][match.item] = replace(item, id=match.item)
            if file.order is OptionOrder.OURS:
                reordered.add(match.benchmark)
        if unmatched:
            amount = count(len(unmatched), "item")
            finding = UNMATCHED_ITEMS.about(file.source.name, amount=amount, items=listing(unmatched, 4))
            findings.append(also_about((match.benchmark for match in matched), finding))

    family_of = {label.model: label.family for label in grid.models}
    replies = pl.DataFrame(schema=REPLY_COLUMNS) if scores.replies is None else scores.replies
    trials = TRIAL_COLUMNS.to_frame() if scores.trials is None else scores.trials
    benchmarks = []
    for label in grid.benchmarks:
        name = label.benchmark
        if name not in scores.items or not (matrix := scores.items[name].of_models(family_of)).models:
            continue
        benchmark = Benchmark(
            name=name,
            matrix=matrix,
            text={**scores.texts.get(name, {}), **texts[name]},
            family=codes([family_of[model] for model in matrix.models]),
            scale=grid.scale_of(label),
            replies=replies.filter(benchmark=name),
            disputes=scores.disputes.get(name, KeyDisputes()),
            unreduced=unreduced.get(name),
            order_is_published=name not in reordered,
            trials=trials.filter(pl.col("model").is_in(matrix.models), benchmark=name),
        )
        benchmarks.append(benchmark)
    return benchmarks, findings


def _matched(file: ItemFile, index: ScoredItems) -> tuple[dict[Match, Item], list[str]]:
    """The file's items that have scores, and the ids of the others."""
    name, named_by_file = file.source.name, index.benchmarks.get(name_key(file.stem))
    matched, unmatched = {}, []
    for item in file.items:
        if match := index.find(item.benchmark or named_by_file, item.id, name):
            matched[match] = item
        else:
            unmatched.append(item.id)
    if not matched:
        raise index.none_scored(name, unmatched)
    return matched, unmatched


def by_use(
    named: Sequence[ItemFile], texts: Sequence[ItemFile], grid: Grid | None
) -> tuple[list[ItemFile], list[ItemFile]]:
    """The files that hold the text of scored items, and then those that are audited without scores.

    `named` were given among the scores, and `texts` with --text.
    """
    if grid is None:
        return [], [*named, *texts]
    scored, unscored = list(texts), []
    for file in named:
        if _is_text_of(file, grid.scores.items, only_file=len(named) + len(texts) == 1):
            scored.append(file)
        else:
            unscored.append(file)
    return scored, unscored


def _is_text_of(file: ItemFile, matrices: Mapping[str, ItemMatrix], *, only_file: bool) -> bool:
    """Whether a file holds scored items. Row numbers match any benchmark, so they are not enough to say so."""
    scored = {name_key(name) for name in matrices}
    stated = {name_key(item.benchmark) for item in file.items if item.benchmark}
    ids = {name_key(item.id) for item in file.items}
    if stated and stated.isdisjoint(scored):
        return False
    is_named = bool(stated) or name_key(file.stem) in scored
    are_numbers = all(name.isdecimal() for name in ids)
    for matrix in matrices.values():
        scored_ids = set(map(name_key, matrix.items))
        if ids.isdisjoint(scored_ids):
            continue
        if is_named or not are_numbers or (only_file and scored_ids == ids):
            return True
    return False


def unscored_benchmarks(files: Sequence[ItemFile], taken: Sequence[str]) -> list[Benchmark]:
    """One for each file, or for each name in its `benchmark` column. `taken` are the names that are in use."""
    parts = [(file, *part) for file in files for part in grouped(file.items, lambda item: item.benchmark).items()]
    uses = Counter([*taken, *(name for file, benchmark, _ in parts for name in set(_names(file, benchmark)))])
    benchmarks: list[Benchmark] = []
    for file, benchmark, items in parts:
        names = _names(file, benchmark)
        name = next((name for name in names if uses[name] == 1), f"{names[-1]} ({len(benchmarks) + 1})")
        benchmarks.append(Benchmark.of_text(name, items, order_is_published=file.order is OptionOrder.PUBLISHED))
    return benchmarks


def _names(file: ItemFile, benchmark: str | None) -> list[str]:
    """From the shortest to the one most likely to be unique."""
    path = PurePath(file.source.name)
    of_file = [path.stem, path.as_posix().removesuffix(path.suffix), file.source.name]
    if benchmark is None:
        return of_file
    return [benchmark, *(f"{benchmark} ({name})" for name in of_file)]


def spelled_as_scored(files: Sequence[ItemFile], scores: Scores) -> list[ItemFile]:
    """The files with the ids of the scores, and with findings that say so. Other files pass unchanged."""
    if not files:
        return []
    scored_ids = {name_key(item) for matrix in scores.items.values() for item in matrix.items}
    respelled = []
    for file in files:
        name, items, findings = file.source.name, file.items, []
        if not any(name_key(item.id) in scored_ids for item in items):
            items = tuple(_without_task(item, scores) for item in items)
        given = _as_given_to_a_run(items, file.stem, scores) or items
        if renamed := sum(old.id != new.id for old, new in zip(items, given, strict=True)):
            findings.append(TEXT_OF_CELL_A.about(name, amount=count(renamed, "item")))
        if bare := sum(_lists_labels_only(item) and _out_of_prompt(item) is item for item in given):
            findings.append(LABELS_FOR_CHOICES.about(name, amount=count(bare, "item")))
        respelled.append(replace(file, items=tuple(map(_out_of_prompt, given)), findings=(*findings, *file.findings)))
    return respelled


def _without_task(item: Item, scores: Scores) -> Item:
    """An export's ids begin with the task, which the run's own scores call the benchmark."""
    task = max((task for task in scores.items if item.id.startswith(f"{task}/")), key=len, default=None)
    return item if task is None else replace(item, benchmark=task, id=item.id.removeprefix(f"{task}/"))


def _as_given_to_a_run(items: Sequence[Item], stem: str, scores: Scores) -> list[Item]:
    """The items under the ids of their unchanged variants. Empty unless exactly one task fits them."""
    ids = {item.id for item in items}
    fitting = {place: each for place, each in _unchanged_variants(scores).items() if not ids.isdisjoint(each)}
    places = list(fitting)
    if len(places) > 1:
        named = [place for place in places if name_key(stem) in map(name_key, place)]
        complete = [place for place in places if ids >= fitting[place].keys()]
        places = named or [place for place in complete if _targets_agree(items, place[0], fitting[place], scores)]
        # Ids that are shared out among benchmarks, each to one, leave nothing to choose.
        matches = Counter(given for scored_as in fitting.values() for given in ids & scored_as.keys())
        if not named and max(matches.values()) == 1:
            return []
    if len(places) != 1:
        return []
    benchmark, scored_as = places[0][0], fitting[places[0]]
    if _belongs_elsewhere(items, benchmark, scored_as, scores):
        return []
    return [replace(item, benchmark=benchmark, id=scored_as.get(item.id, item.id)) for item in items]


def _belongs_elsewhere(items: Sequence[Item], benchmark: str, scored_as: dict[str, str], scores: Scores) -> bool:
    """Whether the file's own benchmark column rules the match out. A run ignores that column, and names its task."""
    others = {name_key(item.benchmark) for item in items if item.benchmark} - {name_key(benchmark)}
    has_cells = any(given != scored for given, scored in scored_as.items())
    return bool(others) and (not has_cells or not others.isdisjoint(map(name_key, scores.items)))


def _unchanged_variants(scores: Scores) -> dict[tuple[str, str], dict[str, str]]:
    """By benchmark and task, the scored id of each item as it was given. The task is blank where ids lack it."""
    found: dict[tuple[str, str], dict[str, str]] = {}
    for benchmark, matrix in scores.items.items():
        unchanged = [item for item in matrix.items if item.endswith(_UNCHANGED_CELL)]
        # A run in grid mode has no cells.
        for scored in unchanged or matrix.items:
            given = scored.removesuffix(_UNCHANGED_CELL)
            found.setdefault((benchmark, ""), {})[given] = scored
            task, _, within_task = given.partition("/")
            if unchanged and within_task:
                found.setdefault((benchmark, task), {})[within_task] = scored
    return found


def _targets_agree(items: Sequence[Item], benchmark: str, scored_as: dict[str, str], scores: Scores) -> bool:
    """Tasks often number their items alike, and then only the logged targets tell them apart."""
    if scores.replies is None:
        return False
    logged = dict(scores.replies.filter(benchmark=benchmark).select("item", "target").iter_rows())
    return all(logged.get(scored_as[item.id]) == item.target for item in items if item.id in scored_as)


def _out_of_prompt(item: Item) -> Item:
    """A variant's question is its whole prompt. Where that lists the choices a line each, they are taken out of it."""
    if not item.choices:
        return item
    if _lists_labels_only(item):
        patterns = [rf"{re.escape(label)}\. (.+)" for label in item.choices]
    elif "labels" in item.metadata and "reply" in item.metadata:
        patterns = [rf"\S+\. ({re.escape(choice)})" for choice in item.choices]
    else:
        return item
    listed = re.search("\n" + "\n".join(patterns) + r"(?=\n\n|\Z)", item.question)
    if listed is None or item.key is None:
        return item
    choices = listed.groups()
    return replace(item, question=item.question[: listed.start()], choices=choices, target=choices[item.key])


def _lists_labels_only(item: Item) -> bool:
    """An export's options are the labels that a model may answer with, such as A, B and C."""
    is_exported = '"item_family"' in str(item.metadata.get("metadata", ""))
    return is_exported and bool(item.choices) and all(map(_is_label, item.choices))


def _is_label(text: str) -> bool:
    return len(text) == 1 or text.isdigit() or set(text.upper()) <= set("IVX")
