"""Putting every variant to every candidate, or only saying what that would take."""

import json
import math
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from benchvalid.core.options.experiment import Candidate, Experiment
from benchvalid.core.tables import Row
from benchvalid.errors import InputError
from benchvalid.runner.asking import Asker
from benchvalid.runner.backends import Call, Reply
from benchvalid.runner.scorers import score_replies
from benchvalid.runner.store import Store
from benchvalid.runner.variants import Variant

_CHARACTERS_PER_TOKEN = 4


def calls_for(candidate: Candidate, variants: Sequence[Variant], experiment: Experiment) -> list[tuple[Call, Row]]:
    """Each call with the item that it stands for."""
    calls = []
    for variant in variants:
        options = variant.prompt.options if candidate.method == "logprob" else ()
        if candidate.method == "logprob" and not options:
            raise InputError(
                f"{candidate.name} scores options, and item '{variant.id}' has none. Use method = 'generate'."
            )
        system = "\n\n".join(filter(None, [candidate.system, variant.system])) or None
        for repeat in range(1, experiment.repeats + 1):
            calls.append(
                (
                    Call(variant.prompt.text, system, options, repeat, experiment.seed),
                    _described(variant) | {"repeat": str(repeat)},
                )
            )
    return calls


def _described(variant: Variant) -> Row:
    return {
        "benchmark": variant.task.name, "item": variant.id, "question": variant.prompt.text,
        "target": variant.item["target"], "choices": variant.item.get("choices") or [],
        "labels": list(variant.prompt.labels), "scorer": variant.scorer, **variant.conditions,
    }  # fmt: skip


def reply_row(item: Row, reply: Reply) -> Row:
    row = item | {
        "reply": reply.text,
        "stop": reply.stop,
        "error": reply.error,
        "tokens": reply.tokens,
        "seconds": reply.seconds,
        "post_hoc": reply.post_hoc,
    }
    if reply.logprobs:
        row["confidence"] = 1 / sum(math.exp(score - max(reply.logprobs)) for score in reply.logprobs)
    return row


def run_experiment(
    experiment: Experiment, variants: Sequence[Variant], folder: Path, store: Store
) -> tuple[list[Row], dict[str, str]]:
    """The scored replies and each candidate's version. All that can be refused is refused before the first call."""
    askers = [Asker(candidate, folder) for candidate in experiment.configured()]
    judge = experiment.scoring.judge and Asker(experiment.scoring.judge, folder)
    plans = [
        (asker.candidate.name, asker.settings, calls_for(asker.candidate, variants, experiment)) for asker in askers
    ]
    for variant in variants:
        if variant.scorer in ("choice", "number"):
            score_replies([_described(variant) | {"reply": "?"}], variant.scorer, experiment.scoring)
    store.plan(plans)
    rows: list[Row] = []
    for asker, (model, _, plan) in zip(askers, plans, strict=True):
        replies = asker.ask([call for call, _ in plan], store)
        rows += [reply_row({"model": model, **item}, reply) for (_, item), reply in zip(plan, replies, strict=True)]
    scored = []
    for scorer in dict.fromkeys(variant.scorer for variant in variants):
        own = [row for row in rows if row["scorer"] == scorer]
        scored += score_replies(
            own, scorer, experiment.scoring, (lambda calls: judge.ask(calls, store)) if judge else None
        )[0]
    return scored, {asker.candidate.name: asker.version for asker in askers}


def costs(experiment: Experiment, variants: Sequence[Variant]) -> Iterator[Row]:
    """Prompts that are alike are asked once."""
    for candidate in experiment.candidates or [Candidate(name="each candidate", backend="python", model="-")]:
        calls = {call for call, _ in calls_for(candidate, variants, experiment)}
        characters = sum(len(call.prompt) + len(call.system or "") for call in calls)
        most = len(calls) * candidate.max_tokens * (candidate.method == "generate")
        judged = experiment.repeats * sum(variant.scorer == "judge" for variant in variants)
        yield {
            "model": candidate.name,
            "calls": len(calls),
            "input_tokens": characters // _CHARACTERS_PER_TOKEN,
            "most_output_tokens": most,
            "judge_calls": judged,
        }


def exported(variants: Sequence[Variant], failed: Sequence[str]) -> str:
    """JSON Lines that Inspect reads as they are, with the conditions where `transport` looks for them in its logs."""
    lines = []
    for variant in variants:
        if "baseline" not in variant.conditions:
            labels, choices, target = variant.prompt.labels, variant.item.get("choices"), variant.item["target"]
            metadata = {**variant.conditions, **({"failed_check": "; ".join(failed)} if failed else {})}
            record = {"id": f"{variant.task.name}/{variant.id}", "input": variant.prompt.text, "system": variant.system}
            record |= {"target": labels[choices.index(target)] if labels and choices else target}
            lines.append(json.dumps(record | {"options": variant.prompt.options, "metadata": metadata}) + "\n")
    return "".join(lines)


def manifest_entries(
    experiment: Experiment, scorers: Mapping[str, str], versions: Mapping[str, str]
) -> Iterator[tuple[str, str | None, dict[str, str]]]:
    """`scorers` is by task."""
    judge = experiment.scoring.judge
    for each in experiment.configured():
        decoding = (
            "option log-probabilities"
            if each.method == "logprob"
            else f"temperature={each.temperature:g}, max_tokens={each.max_tokens}"
        )
        arguments = f" {json.dumps(each.arguments, sort_keys=True, default=str)}" * bool(each.arguments)
        identity = {
            "weights": each.model + arguments, "revision": versions.get(each.name) or "", "backend": each.backend,
            "chat_template": "own, if any" if each.chat_template else "none", "system_prompt": each.system or "none",
            "tools": ", ".join(each.tools) or "none", "decoding": decoding, "shots": "0",
            "retries": str(each.retries if each.backend == "inspect" else 0),
        }  # fmt: skip
        yield each.name, None, {name: value for name, value in identity.items() if value}
        for task, scorer in scorers.items():
            yield each.name, task, {"scorer": scorer, "judge": judge.model if judge and scorer == "judge" else "none"}
