"""Seeded variants of every item, matched by item family."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from random import Random

from benchvalid.core.conditions import ALTERED, AVAILABLE, BLOCKED, FAMILIAR
from benchvalid.core.options.experiment import Experiment, Task
from benchvalid.errors import InputError
from benchvalid.runner.functions import load_function
from benchvalid.runner.variants.interventions import Change, ItemLoader, change_for, checked_items
from benchvalid.runner.variants.prompts import Fields, Prompt, render

MOST_GRID_ITEMS = 1000
_FORMATS = {
    "choice": "Reply with the label of the right option and nothing else.",
    "number": "End your reply with a line of the form 'Answer: NUMBER'.",
    "exact": "Reply with the answer and nothing else.",
    "f1": "Reply with the answer in as few words as you can.",
}
"""In grid mode a system prompt fixes the answer format."""


@dataclass(frozen=True)
class Variant:
    id: str
    task: Task
    cell: str
    """A to D with the interface's name if there are several, or the name of a control or baseline."""
    conditions: Mapping[str, str]
    """`item_family`, `task`, and `shortcut` and `interface`, or `control`, or `baseline`."""
    item: Fields
    prompt: Prompt
    scorer: str
    system: str | None


def build_variants(
    experiment: Experiment, folder: Path, load: ItemLoader, paraphrases: Mapping[str, list[str]]
) -> list[Variant]:
    """Variants of one family are adjacent, so that an interrupted run leaves whole families."""
    changes = {spec.name: change_for(spec, folder, load) for spec in experiment.interventions}
    variants, cells, seen = [], list(_cells(experiment)), set()
    for task in experiment.tasks:
        for item in _items(task, experiment, folder, load):
            item = ({"instruction": task.instruction} if task.instruction is not None else {}) | item
            item |= {"paraphrases": paraphrases[item["id"]]} if item["id"] in paraphrases else {}
            family = (
                f"{task.name}/{item['item_family']}"
                if len(experiment.tasks) > 1 and experiment.mode != "grid"
                else item["item_family"]
            )
            if (task.name, item["id"]) in seen:
                raise InputError(f"The task '{task.name}' has two items with the id '{item['id']}'. Give each its own.")
            seen.add((task.name, item["id"]))
            scorer = task.scorer or ("choice" if item.get("choices") else "exact")
            system = task.system if task.system is not None or experiment.mode != "grid" else _FORMATS.get(scorer)
            for cell, conditions, steps in cells:
                made = _changed(
                    item, [(name, changes[name]) for name in steps], f"{experiment.seed}/{task.name}/{item['id']}"
                )
                for number, own in enumerate(made, 1):
                    name = "/".join(filter(None, [item["id"], cell, str(number) * (len(made) > 1)]))
                    labelled = {"item_family": family, "task": str(item.get("task") or task.name), **conditions}
                    variants.append(Variant(name, task, cell, labelled, own, render(own), scorer, system))
    return variants


def _changed(item: Fields, steps: Sequence[tuple[str, Change]], seed: str) -> list[Fields]:
    """Each step has a generator of its own, so cells C and D block the shortcut in the very same way."""
    made = [item]
    for name, change in steps:
        random = Random(f"{seed}/{name}")
        made = [variant for each in made for variant in change(each, random)]
    return made


def _cells(experiment: Experiment) -> Iterator[tuple[str, dict[str, str], list[str]]]:
    if experiment.mode == "grid":
        yield "", {}, []
        return
    blockers, interfaces = (
        [spec.name for spec in experiment.interventions if spec.role == role] for role in ("shortcut", "interface")
    )
    for level, steps, familiar, altered in ((AVAILABLE, [], "A", "B"), (BLOCKED, blockers, "C", "D")):
        yield familiar, {"shortcut": level, "interface": FAMILIAR}, steps
        for name in interfaces:
            cell = altered if len(interfaces) == 1 else f"{altered} {name}"
            yield cell, {"shortcut": level, "interface": f"{ALTERED}:{name}"}, [*steps, name]
    for spec in experiment.interventions:
        if spec.role not in ("shortcut", "interface"):
            yield spec.name, {"baseline": spec.name} if spec.role == "baseline" else {"control": spec.role}, [spec.name]


def _items(task: Task, experiment: Experiment, folder: Path, load: ItemLoader) -> list[Fields]:
    if task.generator:
        function, _ = load_function(task.generator, folder)
        items: list[Fields] = []
        for number in range(task.families or 0):
            where = f"{task.generator}, on family {number},"
            try:
                made = function(number, Random(f"{experiment.seed}/{task.name}/{number}"))
            except Exception as error:
                raise InputError(f"{where} raised {type(error).__name__}: {error}. Correct the function.") from error
            for place, item in enumerate(checked_items(made, where), 1):
                items.append(
                    item
                    | {
                        "id": str(item.get("id", f"{number}.{place}")),
                        "item_family": str(item.get("item_family", number)),
                    }
                )
        return items
    items = [item | {"item_family": item.get("item_family") or item["id"]} for item in load(folder / str(task.items))]
    families = sorted({item["item_family"] for item in items})
    Random(f"{experiment.seed}/{task.name}").shuffle(families)
    order = {family: number for number, family in enumerate(families)}
    drawn = sorted(items, key=lambda item: order[item["item_family"]])
    if task.families:
        drawn = [item for item in drawn if order[item["item_family"]] < task.families]
    elif experiment.mode == "grid":
        drawn = drawn[:MOST_GRID_ITEMS]
    kept = {item["id"] for item in drawn}
    return [item for item in items if item["id"] in kept]
