"""Matching the hypotheses that the user declared to the grid's names."""

from collections.abc import Sequence

from benchvalid.analyses.validity.panel import Panel
from benchvalid.analyses.validity.relabel import Declared
from benchvalid.core.text import name_key, resolve
from benchvalid.errors import InputError


def declared_in(panel: Panel) -> Declared:
    options, concepts = panel.options, list(panel.concepts)
    relabel = [_pair(entry, "--relabel", "benchmark", panel.names, concepts) for entry in options.relabel]
    for name, toward in relabel:
        if panel.benchmarks[panel.names.index(name)].concept == toward:
            raise InputError(f"--relabel {name}:{toward}: that is its label already. Name the concept you suspect.")
    opposed = [_pair(entry, "--opposed", "concept", concepts, concepts) for entry in options.opposed]
    controls = [
        resolve(n, panel.names, option="--negative-control", what="benchmark") for n in options.negative_control
    ]
    aside = [resolve(name, concepts, option="--set-aside", what="concept") for name in options.set_aside]
    reverse = [resolve(name, concepts, option="--reverse-code", what="concept") for name in options.reverse_code]
    return Declared(
        tuple(dict.fromkeys(relabel)),
        tuple(dict.fromkeys(controls)),
        tuple(dict.fromkeys(opposed)),
        tuple(aside),
        tuple(reverse),
    )


def _pair(entry: str, option: str, what: str, lefts: Sequence[str], concepts: Sequence[str]) -> tuple[str, str]:
    """Names may hold colons themselves, so split where the left side is a known name."""
    splits = [(entry[:at], entry[at + 1 :]) for at in reversed(range(len(entry))) if entry[at] == ":"]
    if not splits:
        raise InputError(f"{option} '{entry}': write it as {what.upper()}:CONCEPT.")
    known = {name_key(name) for name in lefts}
    left, right = next((split for split in splits if name_key(split[0]) in known), splits[0])
    return resolve(left, lefts, option=option, what=what), resolve(right, concepts, option=option, what="concept")
