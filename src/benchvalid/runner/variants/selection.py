"""A task's items, from its file or its generator: which are asked, which serve as examples and which are left out."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from random import Random
from typing import Any, Protocol

from benchvalid.core.findings import Finding, Outcome
from benchvalid.core.items import readings
from benchvalid.core.options.experiment import Experiment, Task
from benchvalid.core.own_prompt import LOGGED_PROMPT, OwnPrompt
from benchvalid.core.tables import grouped
from benchvalid.core.text import count, listing
from benchvalid.errors import InputError
from benchvalid.runner.functions import load_function
from benchvalid.runner.scorers import scorer_named
from benchvalid.runner.variants.breakage import breaks_item, cannot_act, unanswerable
from benchvalid.runner.variants.prompts import Fields, own_prompt

MOST_GRID_ITEMS = 1000

_NO_PROMPT = "the harness's prompt could not be recovered"
_MOST_LEFT_OUT_WITHOUT_WARNING = 0.1

ORDER_IS_OURS = Outcome(
    "order-is-ours",
    "warning",
    "{names}: the file gives its options no order. Cell A shuffles them, so it has no position shortcut to lose.",
    "If your harness shows the key first, set option_order = 'key-first'.",
)
HELD_OUT = Outcome("examples-held-out", "info", "{names}: held out {items}, which the examples would give away.")
_LEFT_OUT = "{names}: left out {broken:,} of {items}, in every cell. {reasons}."
FEW_LEFT_OUT = Outcome("items-left-out", "info", _LEFT_OUT)
MANY_LEFT_OUT = Outcome(
    "items-left-out",
    "warning",
    _LEFT_OUT,
    "The result holds for the other items only. Remove the intervention to keep these.",
)
BROKEN_KEPT = Outcome(
    "broken-items-kept",
    "warning",
    "{names}: kept {items} that may be unsound. {reasons}.",
    "Set skip_broken = true in the task to leave them out.",
)
OPTIONS_NOT_SHOWN = Outcome(
    "options-not-shown",
    "warning",
    "{names}: the prompt does not show the options, so a reply must give the right one's text.",
    "Use method = 'logprob', or a template with {{options}}.",
)
AS_LOGGED = Outcome(
    "logged-prompt", "info", "{names}: cell A uses the prompt that the harness sent, with any examples in it."
)


class Files(Protocol):
    """The files that an experiment names. Their names count from `folder`."""

    folder: Path

    def items(
        self, name: Path, columns: Mapping[str, str] | None = None, *, keep_broken: bool = False
    ) -> list[Fields]: ...

    def order_is_ours(self, name: Path) -> bool: ...

    def text(self, name: Path) -> str: ...

    def paraphrases(self, name: Path) -> dict[str, list[str]]: ...


@dataclass
class Selection:
    """A task's items, and what there is to say about how they were chosen and prompted."""

    task: Task
    items: list[Fields] = field(default_factory=list)
    prompts: dict[str, OwnPrompt | None] = field(default_factory=dict)
    """By item. None stands for our own prompt."""
    left_out: dict[str, str] = field(default_factory=dict)
    """By item, why."""
    findings: list[Finding] = field(default_factory=list)

    def say(self, outcome: Outcome, **facts: object) -> None:
        finding = outcome.about(self.task.name, None, subject=None, **facts)
        if finding not in self.findings:
            self.findings.append(finding)


def select(task: Task, experiment: Experiment, files: Files) -> Selection:
    selection = Selection(task)
    items = [_ordered(item, task, experiment.seed) for item in items_of(task, experiment, files)]
    template = files.text(task.template_file) if task.template_file else task.template
    uses_log = task.logged_prompt and template is None
    faults = {item["id"]: _fault(item, task, experiment, uses_log) for item in items}
    examples = _examples(task, [item for item in items if not faults[item["id"]]], files, experiment.seed)
    items = _apart_from(examples, items, selection)
    selection.prompts = {item["id"]: own_prompt(task, item, template, examples) for item in items}

    drawn = _drawn(items, faults, selection, experiment)
    selection.items = [{name: value for name, value in item.items() if name != LOGGED_PROMPT} for item in drawn]
    _check_prompts(selection, experiment, from_log=uses_log and LOGGED_PROMPT in items[0])
    if task.items and task.option_order == "given" and files.order_is_ours(task.items):
        selection.say(ORDER_IS_OURS)
    return selection


def _drawn(
    items: list[Fields], faults: dict[str, str | None], selection: Selection, experiment: Experiment
) -> list[Fields]:
    """Broken items go before the draw, so that the sample has the size that was asked for."""
    task = selection.task
    broken = {item["id"]: str(faults[item["id"]]) for item in items if faults[item["id"]]}
    if task.skip_broken and broken:
        selection.left_out = broken
        outcome = MANY_LEFT_OUT if len(broken) > _MOST_LEFT_OUT_WITHOUT_WARNING * len(items) else FEW_LEFT_OUT
        selection.say(outcome, broken=len(broken), items=count(len(items), "item"), reasons=_by_reason(broken))
        items = [item for item in items if item["id"] not in broken]
    if not items:
        why = f", because {listing(dict.fromkeys(broken.values()), 3)}" if broken else ""
        raise InputError(f"No item of the task '{task.name}' is left{why}. Use other interventions, or more items.")
    drawn = _drawn_from(items, task, experiment)
    if kept := {item["id"]: broken[item["id"]] for item in drawn if item["id"] in broken}:
        selection.say(BROKEN_KEPT, items=count(len(kept), "item"), reasons=_by_reason(kept))
    return drawn


def _ordered(item: Fields, task: Task, seed: int) -> Fields:
    choices = item.get("choices")
    if not choices or task.option_order == "given":
        return item
    if task.option_order == "key-first":
        return item | {"choices": sorted(choices, key=lambda choice: choice != item["target"])}
    return item | {"choices": Random(f"{seed}/{task.name}/{item['id']}/order").sample(choices, len(choices))}


def _fault(item: Fields, task: Task, experiment: Experiment, uses_log: bool) -> str | None:
    if reason := unanswerable(item):
        return reason
    if uses_log and LOGGED_PROMPT in item and item[LOGGED_PROMPT] is None:
        return _NO_PROMPT
    if task.option_order != "given" and item.get("choices") and breaks_item("key-position", item):
        return "an option depends on the order, which option_order changes"
    judged = task.scorer is not None and scorer_named(task.scorer).needs_judge
    for spec in experiment.interventions:
        if spec.kind == "paraphrase" and not spec.items and not item.get("paraphrases"):
            return f"there are no paraphrases (under {spec.name})"
        if reason := breaks_item(spec.kind, item, judged=judged):
            return f"{reason} (under {spec.name})"
    return None


def _examples(task: Task, sound: list[Fields], files: Files, seed: int) -> list[Fields]:
    if isinstance(task.examples, Path):
        # A file's ids may be mere positions, which must not be taken for those of the items.
        read = [item | {"id": f"example {item['id']}"} for item in files.items(task.examples, task.columns)]
        return [_ordered(item | {"item_family": item["id"]}, task, seed) for item in read]
    if task.examples and task.examples >= len(sound):
        raise InputError(
            f"The task '{task.name}' has {count(len(sound), 'sound item')}, too few to hold out {task.examples} "
            "as examples. Ask for fewer, or give a file of examples."
        )
    return sound[: task.examples or 0]


def _apart_from(examples: Sequence[Fields], items: list[Fields], selection: Selection) -> list[Fields]:
    """An example gives away the answer to its own question, and to the others of its family."""

    def content(item: Fields) -> tuple[str, ...]:
        return (str(item.get("context") or ""), item["question"], *sorted(item.get("choices") or ()))

    families, shown = {each["item_family"] for each in examples}, set(map(content, examples))
    kept = [item for item in items if item["item_family"] not in families and content(item) not in shown]
    if len(kept) < len(items):
        selection.say(HELD_OUT, items=count(len(items) - len(kept), "item"))
    return kept


def _by_reason(faults: dict[str, str]) -> str:
    by_reason = grouped(faults, lambda item: faults[item]).items()
    return "; ".join(f"{len(ids):,} because {reason}: {listing(map(repr, ids), 4)}" for reason, ids in by_reason)


def _check_prompts(selection: Selection, experiment: Experiment, from_log: bool) -> None:
    task = selection.task
    for item in selection.items:
        own = selection.prompts[item["id"]]
        if own is None:
            continue
        # The task's system prompt and instruction are fixed text too, which may name the labels.
        fixed = "\n".join(filter(None, [task.system or own.system, task.instruction]))
        for spec in experiment.interventions:
            if reason := cannot_act(spec.kind, replace(own, system=fixed), item["question"]):
                raise InputError(
                    f"The intervention '{spec.name}' cannot act on the task '{task.name}': {reason}, "
                    "or remove the intervention."
                )
        if item.get("choices") and not own.shows_options:
            selection.say(OPTIONS_NOT_SHOWN)
    if from_log:
        selection.say(AS_LOGGED)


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


def _drawn_from(items: list[Fields], task: Task, experiment: Experiment) -> list[Fields]:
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
        call = partial(function, family, Random(f"{seed}/{family}"))
        for number, item in enumerate(items_from(call, f"{task.generator}, on item family {family},"), 1):
            item["id"] = str(item.get("id", f"{family}.{number}"))
            item["item_family"] = str(item.get("item_family", family))
            items.append(item)
    return items


def items_from(call: Callable[[], Any], where: str) -> list[Fields]:
    """What a user's function returns, with each target as its choice's text."""
    try:
        returned = call()
    except Exception as error:
        raise InputError(f"{where} raised {type(error).__name__}: {error}. Correct the function.") from error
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
