"""From an item to the text that a model sees."""

import json
import re
from collections.abc import Mapping
from dataclasses import dataclass
from string import ascii_lowercase, ascii_uppercase
from typing import Any, NamedTuple, TypeAlias

from benchvalid.core.text import listing
from benchvalid.errors import InputError

Fields: TypeAlias = dict[str, Any]
"""An item as interventions see it: `id, question, target` and any of `other_targets, choices, context, instruction,
layout, labels, free_response, paraphrases`, beside the user's own fields."""
_ROMAN = tuple(
    ten + unit for ten in ("", "X", "XX") for unit in ("", "I", "II", "III", "IV", "V", "VI", "VII", "VIII", "IX")
)[1:]
_LABELS = {
    "letters": tuple(ascii_uppercase),
    "lowercase": tuple(ascii_lowercase),
    "numbers": tuple(map(str, range(1, 27))),
    "roman": _ROMAN,
}


class _Layout(NamedTuple):
    template: str
    option: str = "{label}. {choice}"
    between_options: str = "\n"


_LAYOUTS = {
    "plain": _Layout("{context}\n\n{question}\n{options}\n\n{instruction}"),
    "inline": _Layout("{instruction} {context} {question} {options}", "({label}) {choice}", " "),
    "markdown": _Layout(
        "## Task\n{instruction}\n\n{context}\n\n## Question\n{question}\n\n{options}", "- **{label}**: {choice}"
    ),
    "xml": _Layout(
        "{context}\n<question>{question}</question>\n{options}\n<task>{instruction}</task>",
        '<option label="{label}">{choice}</option>',
    ),
}


@dataclass(frozen=True)
class Prompt:
    text: str
    labels: tuple[str, ...]
    """Of the choices, where they are shown."""
    options: tuple[str, ...]
    """The replies among which a model that scores options chooses."""
    item_text: str
    """The part of the text that is the item, without a preamble or examples."""
    shots: int = 0


def render(item: Mapping[str, Any]) -> Prompt:
    choices = tuple(item.get("choices") or ())
    labels = labels_of(item)
    options = dict(zip(labels, choices, strict=False))
    parts = {
        "context": item.get("context") or "",
        "question": item["question"],
        "instruction": item.get("instruction", usual_instruction(labels)),
    }
    layout = item.get("layout") or "plain"
    if layout == "json":
        shown = {name: value for name, value in (parts | {"options": options}).items() if value}
        text = json.dumps(shown, indent=1, ensure_ascii=False)
    else:
        text = _laid_out(layout, parts, options)
    return Prompt(text, labels, labels or choices, text)


def labels_of(item: Mapping[str, Any]) -> tuple[str, ...]:
    choices = len(item.get("choices") or ())
    if item.get("free_response"):
        return ()
    given = item.get("labels") or "letters"
    available = _LABELS.get(given, ()) if isinstance(given, str) else tuple(map(str, given))
    labels = available[:choices]
    if len(set(labels)) < choices:
        raise InputError(f"Item '{item['id']}' has {choices} choices, and too few distinct labels. Give more labels.")
    return labels


def usual_instruction(labels: tuple[str, ...]) -> str:
    if not labels:
        return "Give only the answer."
    return f"Answer with {', '.join(labels[:-1])} or {labels[-1]}."


def _laid_out(layout: str, parts: dict[str, Any], options: Mapping[str, str]) -> str:
    """`layout` is a name, or the user's own template."""
    template, option, between_options = _LAYOUTS.get(layout) or _Layout(layout)
    lines = [fill(option, {"label": label, "choice": choice}) for label, choice in options.items()]
    parts = parts | {"options": between_options.join(lines)}
    needed = [f"{{{name}}}" for name in ("question", "context", "options") if parts[name]]
    lost = [slot for slot in needed if slot not in template]
    if lost:
        raise InputError(
            f"The layout '{layout}' lacks {listing(lost)}. Add that, or choose from json, {', '.join(_LAYOUTS)}."
        )
    for name, value in parts.items():
        if not value:
            template = re.sub(rf"\{{{name}\}}[ \n]?", "", template)
    return fill(template, parts).strip()


def fill(template: str, values: Mapping[str, object]) -> str:
    """Unlike str.format, this leaves other braces alone."""
    return re.sub(r"\{(\w+)\}", lambda match: str(values.get(match[1], match[0])), template)
