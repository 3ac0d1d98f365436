"""Did each intervention change what it should, and nothing else?"""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from statistics import fmean

from benchvalid.core.findings import Finding
from benchvalid.core.items import words
from benchvalid.core.options.experiment import Experiment
from benchvalid.core.tables import Evidence, Row, frame
from benchvalid.core.text import listing
from benchvalid.runner.variants import Variant

_MOST_CLASSES, _REVIEWED = 12, 6
_BY_POSITION = re.compile(r"\b(all|none|both|neither) of the (above|below)|\b(both )?[A-E] and [A-E]\b", re.IGNORECASE)


def review(variants: Sequence[Variant], experiment: Experiment) -> Evidence:
    """The manipulation checks, and a sample of families to read side by side."""
    cells: dict[tuple[str, str], list[Variant]] = defaultdict(list)
    for variant in variants:
        cells[variant.task.name, variant.cell].append(variant)
    expected = {
        word
        for spec in experiment.interventions
        for name in spec.replacements or spec.cues or ()
        for word in words(name)
    }
    rotated = any(spec.kind == "key-position" for spec in experiment.interventions)
    rows = []
    for (task, cell), own in cells.items():
        shortcut, interface = (own[0].conditions.get(name) for name in ("shortcut", "interface"))
        if cell in ("", "A") or "baseline" in own[0].conditions:
            continue
        against = f"B{cell[1:]}" if shortcut == "blocked" and cell != "C" else "A"
        measures = dict(_measures(own, cells[task, against], expected, experiment)) if shortcut else {}
        measures["unchanged families"] = _unchanged(own, cells[task, against]), 0.5
        if against != "A":
            measures["unchanged from C"] = _unchanged(own, cells[task, "C"]), 0.5
        if rotated and cell == "C":
            measures["options that name positions"] = (
                fmean(any(map(_BY_POSITION.search, v.item["choices"])) for v in own),
                0.02,
            )
        stress = any(spec.stress and interface == f"altered:{spec.name}" for spec in experiment.interventions)
        rows += [
            {"task": task, "cell": cell, "against": against, "check": name, "value": value, "limit": limit}
            | {"status": "passed" if value <= limit else "failed", "binding": not stress}
            for name, (value, limit) in measures.items()
        ]
    checks = frame(rows, task=str, cell=str, against=str, check=str, value=float, limit=float, status=str, binding=bool)
    evidence = Evidence({"sample": frame(_sample(variants), item_family=str, cell=str, prompt=str, target=str)})
    if rows:
        evidence.tables["checks"] = checks
    if failed := failed_checks(evidence):
        remedy = (
            "The cells differ in more or less than was intended, so transport cannot be supported. Read the sample."
        )
        evidence.findings.append(
            Finding("check-failed", "alert", "checks", f"Manipulation checks failed: {listing(failed, 4)}.", remedy)
        )
    return evidence


def failed_checks(evidence: Evidence) -> list[str]:
    rows = (
        evidence.tables["checks"].filter(status="failed", binding=True).to_dicts()
        if "checks" in evidence.tables
        else []
    )
    return list(dict.fromkeys(f"{row['check']} in cell {row['cell']}" for row in rows))


def _measures(
    own: list[Variant], other: list[Variant], expected: set[str], experiment: Experiment
) -> Iterator[tuple[str, tuple[float, float]]]:
    """A paraphrase is meant to use other words, so an interface gets twice the room."""
    limits, room = experiment.checks, 1 if own[0].conditions["shortcut"] == "blocked" else 2
    classes = [Counter(variant.item["target"] for variant in cell) for cell in (own, other)]
    renamed = classes[0].keys() != classes[1].keys() and any(
        spec.kind == "swap-names" for spec in experiment.interventions
    )
    # Answers are classes only if they are few and recur.
    if max(map(len, classes)) <= min(_MOST_CLASSES, len(other) / 3) and not renamed:
        gaps = (
            abs(classes[0][name] / len(own) - classes[1][name] / len(other)) for name in sorted(classes[0] | classes[1])
        )
        yield "class balance", (sum(gaps) / 2, limits.balance)
    texts = [
        [words(f"{variant.item.get('context') or ''} {variant.item['question']}") for variant in cell]
        for cell in (own, other)
    ]
    lengths = [max(fmean(map(len, cell)), 1) for cell in texts]
    yield "length", (abs(lengths[0] / lengths[1] - 1), room * limits.length)
    known = expected.union(*texts[1])
    if spelled := [word for text in texts[0] for word in text if not word.isdigit()]:
        yield "vocabulary", (fmean(word not in known for word in spelled), min(room * limits.vocabulary, 1))


def _unchanged(own: list[Variant], other: list[Variant]) -> float:
    before = {(variant.conditions["item_family"], variant.prompt.text) for variant in other}
    families = {variant.conditions["item_family"] for variant in own}
    changed = {
        family for variant in own if ((family := variant.conditions["item_family"]), variant.prompt.text) not in before
    }
    return 1 - len(changed) / len(families)


def _sample(variants: Sequence[Variant]) -> list[Row]:
    """One item of a few evenly spaced families, in every cell."""
    families = list(dict.fromkeys((variant.task.name, variant.conditions["item_family"]) for variant in variants))
    chosen, rows = set(families[:: -(-len(families) // _REVIEWED)]), {}
    first: dict[tuple[str, str], str] = {}
    for variant in variants:
        if (family := (variant.task.name, variant.conditions["item_family"])) in chosen:
            item = first.setdefault(family, variant.id.removesuffix(f"/{variant.cell}"))
            if variant.id == item or variant.id.startswith(f"{item}/"):
                text = "\n\n".join(filter(None, [variant.system and f"[system] {variant.system}", variant.prompt.text]))
                row = {
                    "item_family": family[1],
                    "cell": variant.cell or family[0],
                    "prompt": text,
                    "target": variant.item["target"],
                }
                rows[family, variant.cell] = row
    return list(rows.values())
