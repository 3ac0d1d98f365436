"""The items in an Inspect log, or in the samples of lm-evaluation-harness, each with the prompt that it was sent in."""

import json
from collections.abc import Iterator, Mapping
from dataclasses import replace
from pathlib import Path
from string import ascii_uppercase
from typing import Any, NamedTuple
from zipfile import BadZipFile

import polars as pl

from benchvalid.core.findings import Finding, finding_about
from benchvalid.core.items import Item
from benchvalid.core.own_prompt import LOGGED_PROMPT
from benchvalid.core.provenance import Source
from benchvalid.core.text import count, listing
from benchvalid.errors import InputError
from benchvalid.readers.item_text import columns as headers
from benchvalid.readers.item_text.literals import parse_literal
from benchvalid.readers.item_text.logged_prompts import Message, messages_in, with_prompt
from benchvalid.readers.item_text.read import ItemFile, ItemReader
from benchvalid.readers.logs.files import Archive, DamagedError, read_json, read_lines
from benchvalid.readers.logs.inspect_ai import is_archive, sample_records
from benchvalid.readers.logs.lm_eval import LmEval
from benchvalid.readers.logs.protocol import FileStart
from benchvalid.readers.tables import Derived, header_key, read_table

_OTHERWISE = "Give the benchmark's own file instead."


class _Logged(NamedTuple):
    fields: dict[str, Any]
    messages: list[Message]
    other_targets: list[object]


def read_logged_items(path: Path, columns: Mapping[str, str] | None = None) -> ItemFile | None:
    """None if the file is no log."""
    try:
        samples = _samples(FileStart.of(path))
    except InputError:
        raise
    except (DamagedError, BadZipFile, OSError, UnicodeError) as error:
        raise InputError(f"{path.name}: this log cannot be read ({error}). Copy or write it again.") from error
    except (LookupError, TypeError, AttributeError, ValueError) as error:
        raise InputError(f"{path.name}: a sample is not as its harness writes them ({error}). {_OTHERWISE}") from error
    if samples is None:
        return None
    if not samples:
        raise InputError(f"{path.name}: this log holds no samples. {_OTHERWISE}")
    # An item comes again for each epoch or filter.
    by_id: dict[str, _Logged] = {}
    for sample in samples:
        by_id.setdefault(sample.fields["id"], sample)
    names = dict.fromkeys(name for sample in by_id.values() for name in sample.fields)
    cells = {name: [_cell(sample.fields.get(name)) for sample in by_id.values()] for name in names}
    rows = pl.DataFrame(cells, schema=dict.fromkeys(names, pl.String))
    table = read_table(Derived(name=path.name, origin=Source.of_file(path), rows=rows), columns=columns)
    reader = ItemReader(table, context_apart=True)
    file = reader.file_of(list(map(_with_other_targets, reader.items(), by_id.values())))
    items = [with_prompt(item, sample.messages) for item, sample in zip(file.items, by_id.values(), strict=True)]
    findings = (*file.findings, *_about_prompts(path.name, items, samples))
    if any(item.metadata[LOGGED_PROMPT] for item in items):
        file = replace(file, items=tuple(items))
    return replace(file, findings=findings)


def _with_other_targets(item: Item, sample: _Logged) -> Item:
    return item if item.choices else replace(item, other_targets=tuple(filter(None, map(_cell, sample.other_targets))))


def _cell(value: object) -> str | None:
    if value is None:
        return None
    text = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
    return text.encode(errors="replace").decode()


def _about_prompts(name: str, items: list[Item], samples: list[_Logged]) -> Iterator[Finding]:
    if not any(item.metadata[LOGGED_PROMPT] for item in items):
        message = f"{name}: the harness's prompt could not be recovered, so these items come without it."
        yield finding_about(
            name, "prompt-not-recovered", "warning", message, "Give the task that prompt as a template."
        )
    elif any(message.role not in ("system", "user") for sample in samples for message in sample.messages):
        message = f"{name}: the harness sent a chat of several turns. They were joined into one message."
        yield finding_about(name, "turns-joined", "warning", message, "Cell A may differ from the logged score.")


def _samples(start: FileStart) -> list[_Logged] | None:
    path = start.path
    if start.first_record_has("doc_id", "doc") or start.names("doc_id", "doc", "arguments"):
        return _lm_eval_samples(start)
    if is_archive(start) and start.content:
        with path.open("rb") as file:
            samples = [_from_inspect(record, path) for record in sample_records(Archive(file))]
        # An archive lists its samples as they finished.
        return sorted(samples, key=lambda sample: (len(sample.fields["id"]), sample.fields["id"]))
    if start.may_be_json_with("eval") and start.names("eval", "task", "task_id"):
        reducers = {"samples": lambda record: _from_inspect(record, path), "reductions": lambda _: None}
        return list(read_json(path, reducers).get("samples") or ())
    if LmEval().handles(start) and start.names("results") and start.path.name.startswith("results"):
        return _samples_beside(path)
    return None


def _samples_beside(results: Path) -> list[_Logged] | None:
    stamp = results.stem.rpartition("_")[2]
    files = sorted(file for file in results.parent.glob("samples_*.jsonl") if file.stem.endswith(f"_{stamp}"))
    if len(files) == 1:
        return _lm_eval_samples(FileStart.of(files[0]))
    if files:
        names = listing((file.name for file in files), 3)
        raise InputError(f"{results.name}: this run has {count(len(files), 'task')}. Give one of {names}.")
    if "versions" in read_json(results):
        raise InputError(f"{results.name}: holds only totals. Run the harness with --log_samples, and give those.")
    return None


def _lm_eval_samples(start: FileStart) -> list[_Logged]:
    path = start.path
    if "_mc2" in path.name:
        raise InputError(f"{path.name}: this task has several right options for an item. Give the samples of mc1.")
    damaged: list[int] = []
    lines = read_json(path) if start.text.startswith("[") else list(read_lines(path, damaged))
    if damaged:
        raise InputError(f"{path.name}: line {listing(damaged, 3)} is damaged or half-written. Mend or remove it.")
    return [_from_lm_eval(line, path) for line in lines]


def _from_lm_eval(line: dict[str, Any], path: Path) -> _Logged:
    requests = line.get("arguments") or []
    if isinstance(requests, dict):
        requests = [_in_order(request) for request in _in_order(requests)]
    prompts = [request[0][0] if isinstance(request[0], list) else request[0] for request in requests]
    # A request with no prompt only measures how likely an option is by itself.
    asked = [(prompt, request[1]) for prompt, request in zip(prompts, requests, strict=True) if prompt]
    if len({prompt for prompt, _ in asked}) > 1:
        raise InputError(f"{path.name}: item {line['doc_id']} has a prompt for each option. {_OTHERWISE}")
    messages = messages_in(asked[0][0]) if asked else []
    ours = {"id", "target"}
    fields = {name: value for name, value in line["doc"].items() if header_key(name) not in ours}
    target, *other_targets = _accepted(line["target"])
    fields |= {"id": str(line["doc_id"]), "target": target}
    if len(asked) > 1:
        fields |= _scored_options([option.strip() for _, option in asked], str(fields["target"]).strip())
    return _Logged(_with_question(fields, messages), messages, other_targets)


def _in_order(numbered: dict[str, Any]) -> list[Any]:
    """The values of arg_0, arg_1 and so on, however the keys were sorted."""
    return [numbered[name] for name in sorted(numbered, key=lambda name: (len(name), name))]


def _accepted(target: object) -> list[object]:
    """The right answers. Where there are several, the harness may write them as a Python list of texts."""
    if isinstance(target, str) and target.startswith(("['", '["')):
        target = parse_literal(target) or target
    return target if isinstance(target, list) and target else [target]


def _scored_options(options: list[str], target: str) -> dict[str, Any]:
    """The harness scored either the options' letters or their texts. Its target is a position, or one of them."""
    is_position = target.isdecimal() and int(target) < len(options)
    key = int(target) if is_position else options.index(target)
    if [option.strip("().") for option in options] == list(ascii_uppercase[: len(options)]):
        return {"target": ascii_uppercase[key]}
    return {"choices": _marked(options, [key])}


def _marked(options: list[str], keys: list[int]) -> dict[str, object]:
    """Choices that carry their key, so that no target can be misread."""
    return {"choices": options, "labels": [int(place in keys) for place in range(len(options))]}


def _with_question(fields: dict[str, Any], messages: list[Message]) -> dict[str, Any]:
    """Where no field is named as a question, it is the longest one that the prompt shows."""
    if {header_key(name) for name in fields} & {header_key(name) for name in headers.QUESTION}:
        return fields
    sent = messages[-1].text if messages else ""
    shown = [value for value in fields.values() if isinstance(value, str) and value.strip() in sent]
    return fields | {"question": max(shown, key=len, default="")}


def _from_inspect(record: dict[str, Any], path: Path) -> _Logged:
    given = record["input"]
    if isinstance(given, list):
        given = [message["content"] for message in given if message["role"] == "user"][-1]
    messages = []
    for message in record.get("messages") or ():
        if message["role"] not in ("system", "user") and message.get("source") != "input":
            break
        messages.append(Message(message["role"], _text_of(message["content"], record, path)))
    target = record.get("target")
    first, *other_targets = _accepted(target)
    fields = {"id": str(record["id"]), "question": _text_of(given, record, path), "target": first}
    if family := (record.get("metadata") or {}).get("item_family"):
        fields["item_family"] = family
    if choices := record.get("choices"):
        fields["choices"] = _marked(choices, _single_key(target, choices))
    return _Logged(fields, messages, other_targets)


def _single_key(target: object, choices: list[str]) -> list[int]:
    """The position that a letter or a text names. Empty if it names none, or if several options are right."""
    for names in (ascii_uppercase, choices):
        keys = [place for place, name in enumerate(names) if target in (name, [name])]
        if keys:
            return keys[:1]
    return []


def _text_of(content: Any, record: dict[str, Any], path: Path) -> str:
    """Inspect may keep a long text apart, as an attachment."""
    if isinstance(content, str):
        return str((record.get("attachments") or {}).get(content.removeprefix("attachment://"), content))
    if any(part["type"] not in ("text", "reasoning") for part in content):
        raise InputError(f"{path.name}: sample {record['id']} holds more than text. Give a task of text alone.")
    return "\n".join(_text_of(part["text"], record, path) for part in content if part["type"] == "text")
