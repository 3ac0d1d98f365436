"""A task's items, from its file or its generator."""

from collections.abc import Mapping
from pathlib import Path
from random import Random
from typing import Any, Protocol

from benchvalid.core.items import readings
from benchvalid.core.options.experiment import Experiment, Task
from benchvalid.errors import InputError
from benchvalid.runner.functions import load_function
from benchvalid.runner.variants.prompts import Fields

MOST_GRID_ITEMS = 1000


class Files(Protocol):
    """The files that an experiment names. Their names count from `folder`."""

    folder: Path

    def items(
        self, name: Path, columns: Mapping[str, str] | None = None, *, keep_broken: bool = False
    ) -> list[Fields]: ...

    def order_is_ours(self, name: Path) -> bool: ...

    def text(self, name: Path) -> str: ...

    def paraphrases(self, name: Path) -> dict[str, list[str]]: ...


def items_of(task: Task, experiment: Experiment, files: Files) -> list[Fields]:
    """Each has an `id` of its own and an `item_family`."""
    if task.items is None:
        items = _generated(task, f"{experiment.seed}/{task.name}", files.folder)
    else:
        items = files.items(task.items, task.columns, keep_broken=task.skip_broken)
    seen = set()
    for item in items:
        if item["id"] in seen:
            raise InputError(f"The task '{task.name}' has two items with the id '{item['id']}'. Give each its own.")
        seen.add(item["id"])
    return [item | {"item_family": item.get("item_family") or item["id"]} for item in items]


def drawn_from(items: list[Fields], task: Task, experiment: Experiment) -> list[Fields]:
    """A seeded sample of a file's items, in the file's order."""
    if task.items is None:
        return items
    seed = f"{experiment.seed}/{task.name}"
    families = sorted({item["item_family"] for item in items})
    Random(seed).shuffle(families)
    order = {family: number for number, family in enumerate(families)}
    drawn = sorted(items, key=lambda item: order[item["item_family"]])
    if task.families:
        drawn = [item for item in drawn if order[item["item_family"]] < task.families]
    elif experiment.mode == "grid":
        drawn = drawn[:MOST_GRID_ITEMS]
    kept = {item["id"] for item in drawn}
    return [item for item in items if item["id"] in kept]


def _generated(task: Task, seed: str, folder: Path) -> list[Fields]:
    function, _ = load_function(str(task.generator), folder)
    items = []
    for family in range(task.families or 0):
        where = f"{task.generator}, on family {family},"
        try:
            returned = function(family, Random(f"{seed}/{family}"))
        except Exception as error:
            raise InputError(f"{where} raised {type(error).__name__}: {error}. Correct the function.") from error
        for number, item in enumerate(checked_items(returned, where), 1):
            item["id"] = str(item.get("id", f"{family}.{number}"))
            item["item_family"] = str(item.get("item_family", family))
            items.append(item)
    return items


def checked_items(returned: Any, where: str) -> list[Fields]:
    """What a user's function returned, with each target as its choice's text."""
    if isinstance(returned, list | tuple) and returned:
        return [_checked_item(item, where) for item in returned]
    return [_checked_item(returned, where)]


def _checked_item(item: Any, where: str) -> Fields:
    if not isinstance(item, Mapping) or any(item.get(name) in (None, "") for name in ("question", "target")):
        raise InputError(
            f"{where} returned {str(item)[:80]}. Return a dict with a question and a target, or a list of them."
        )
    choices = tuple(map(str, item.get("choices") or ()))
    target = str(item["target"])
    if choices:
        positions = list(readings(target, choices).values())
        if not positions:
            raise InputError(f"{where}: the target '{target}' is not among the choices. Give the right choice's text.")
        target = choices[positions[0]]
    others = item.get("other_targets") or []
    if not isinstance(others, list | tuple):
        raise InputError(f"{where} returned other_targets that are no list. Give a list of the further right answers.")
    answers = {"target": target, "other_targets": list(map(str, others)), "choices": list(choices)}
    return {**item, "question": str(item["question"]), **answers}
