"""From an item to the text that a model sees."""

import json
import re
from collections.abc import Mapping
from dataclasses import dataclass
from string import ascii_lowercase, ascii_uppercase
from typing import Any, TypeAlias

from benchvalid.core.text import listing
from benchvalid.errors import InputError

Fields: TypeAlias = dict[str, Any]
"""An item as interventions see it: `id, question, target` and any of `choices, context, instruction, layout, labels,
free_response, paraphrases`, beside the user's own fields."""
_ROMAN = tuple(
    ten + unit for ten in ("", "X", "XX") for unit in ("", "I", "II", "III", "IV", "V", "VI", "VII", "VIII", "IX")
)[1:]
_LABELS = {
    "letters": tuple(ascii_uppercase),
    "lowercase": tuple(ascii_lowercase),
    "numbers": tuple(map(str, range(1, 27))),
    "roman": _ROMAN,
}
_LAYOUTS = {
    "plain": ("{context}\n\n{question}\n{options}\n\n{instruction}", "{label}. {choice}", "\n"),
    "inline": ("{instruction} {context} {question} {options}", "({label}) {choice}", " "),
    "markdown": (
        "## Task\n{instruction}\n\n{context}\n\n## Question\n{question}\n\n{options}",
        "- **{label}**: {choice}",
        "\n",
    ),
    "xml": (
        "{context}\n<question>{question}</question>\n{options}\n<task>{instruction}</task>",
        '<option label="{label}">{choice}</option>',
        "\n",
    ),
}


@dataclass(frozen=True)
class Prompt:
    text: str
    labels: tuple[str, ...]
    """Of the choices, where they are shown."""
    options: tuple[str, ...]
    """The replies among which a model that scores options chooses."""


def render(item: Mapping[str, Any]) -> Prompt:
    choices = tuple(item.get("choices") or ())
    named = item.get("labels") or "letters"
    labels = (
        ()
        if item.get("free_response")
        else tuple(_LABELS.get(named, ()) if isinstance(named, str) else map(str, named))[: len(choices)]
    )
    if not item.get("free_response") and len(set(labels)) < len(choices):
        raise InputError(
            f"Item '{item['id']}' has {len(choices)} choices, and too few distinct labels. Give more labels."
        )
    usual = f"Answer with {', '.join(labels[:-1])} or {labels[-1]}." if labels else "Give only the answer."
    parts = {
        "context": item.get("context") or "",
        "question": item["question"],
        "instruction": item.get("instruction", usual),
    }
    layout = item.get("layout") or "plain"
    if layout == "json":
        shown = parts | {"options": dict(zip(labels, choices, strict=False))}
        text = json.dumps({name: value for name, value in shown.items() if value}, indent=1, ensure_ascii=False)
    else:
        template, option, joint = _LAYOUTS.get(layout) or (layout, *_LAYOUTS["plain"][1:])
        parts["options"] = joint.join(
            fill(option, {"label": a, "choice": b}) for a, b in zip(labels, choices, strict=False)
        )
        if lost := [
            f"{{{name}}}"
            for name in ("question", "context", "options")
            if parts[name] and f"{{{name}}}" not in template
        ]:
            raise InputError(
                f"The layout '{layout}' lacks {listing(lost)}. Add that, or choose from json, {', '.join(_LAYOUTS)}."
            )
        for name in (name for name, value in parts.items() if not value):
            template = re.sub(rf"\{{{name}\}}[ \n]?", "", template)
        text = fill(template, parts).strip()
    return Prompt(text, labels, labels or choices)


def fill(template: str, values: Mapping[str, object]) -> str:
    """Unlike str.format, this leaves other braces alone."""
    return re.sub(r"\{(\w+)\}", lambda match: str(values.get(match[1], match[0])), template)
