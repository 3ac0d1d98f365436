"""Which benchmark each score is a part of, as MMLU's 57 subjects are of MMLU."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace

from benchvalid.core.labels import BenchmarkLabel
from benchvalid.core.metric import Authority
from benchvalid.core.runs import Run
from benchvalid.core.text import name_key
from benchvalid.readers.catalogue import lookup, whole_benchmark
from benchvalid.readers.labels import BenchmarkLabels
from benchvalid.readers.metrics import metric_named

_FEWEST_SIBLINGS = 3
"""A name that extends another may be a new edition of it. Several such names are its parts."""
_SEPARATOR = re.compile(r"[\s_:/|-]")


def parents_of(names: Sequence[str], declared: Iterable[BenchmarkLabel], runs: Iterable[Run]) -> dict[str, str]:
    """By subtask, its outermost parent. The user's word comes first, then the logs', the catalogue's and the names'."""
    parents = _by_spelling(names) | _by_catalogue(names)
    for group in sorted(runs, key=lambda run: len(run.subtasks)):
        parents |= dict.fromkeys(group.subtasks, group.benchmark)
    spelling = {name_key(name): name for name in names}
    for label in declared:
        if label.parent:
            name, parent = (spelling.get(name_key(each), each) for each in (label.benchmark, label.parent))
            parents[name] = parent
    outermost = {name: _outermost(name, parents) for name in names}
    return {name: parent for name, parent in outermost.items() if parent != name}


def handed_down(table: BenchmarkLabels, parents: Mapping[str, str]) -> BenchmarkLabels:
    """The table, with what it says of a parent said of its subtasks too. Listing a parent alone keeps them all."""
    rows = {name_key(row.benchmark): row for row in table.labels}
    picked_from = {parent for name, parent in parents.items() if name_key(name) in rows and table.chosen}
    for name, parent in parents.items():
        above, own = rows.get(name_key(parent)), rows.get(name_key(name))
        if above is None or (own is None and parent in picked_from):
            continue
        row = own or replace(above, benchmark=name, parent=parent, direction_from=Authority.NOBODY)
        by_name = metric_named(name)
        # 'chat_toxicity' need not rise with 'chat'.
        may_differ = above.higher_is_better and (by_name.either_way or not by_name.scale.higher_is_better)
        if row.direction_guessed and not above.direction_guessed and not may_differ:
            row = replace(row, higher_is_better=above.higher_is_better, direction_from=above.direction_from)
        rows[name_key(name)] = row
    return replace(table, labels=tuple(rows.values()))


def _outermost(name: str, parents: Mapping[str, str]) -> str:
    passed = {name}
    while name in parents and parents[name] not in passed:
        name = parents[name]
        passed.add(name)
    return name


def _by_catalogue(names: Sequence[str]) -> dict[str, str]:
    """A parent goes by the name of its own score, or else by the spelling in its parts' names."""
    own_score = {whole_benchmark(name): name for name in reversed(names)}
    parents = {}
    for name in names:
        label = lookup(name)
        if label and label.parent:
            spelled = re.search(r"[\W_]*".join(map(re.escape, re.findall(r"[^\W_]+", label.parent))), name, re.I)
            own_score.setdefault(label.parent, spelled[0] if spelled else label.parent.lower())
            parents[name] = own_score[label.parent]
    return parents


def _by_spelling(names: Sequence[str]) -> dict[str, str]:
    present = set(names)
    parents = {}
    for name in names:
        beginnings = [name[: separator.start()] for separator in _SEPARATOR.finditer(name)]
        extended = [beginning for beginning in beginnings if beginning in present]
        if extended and not whole_benchmark(name):
            parents[name] = extended[-1]
    siblings = Counter(parents.values())
    return {name: parent for name, parent in parents.items() if siblings[parent] >= _FEWEST_SIBLINGS}
