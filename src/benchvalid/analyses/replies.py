"""What became of the replies: scores with their outcomes, disagreements between scorers, and blind baselines."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence

import numpy as np
import polars as pl

from benchvalid.core.findings import Finding
from benchvalid.core.options.experiment import Policy
from benchvalid.core.scores import OUTCOMES, UNREADABLE
from benchvalid.core.tables import ESTIMATE, Evidence, Row, frame
from benchvalid.core.text import count, listing, stated
from benchvalid.stats.arrays import codes
from benchvalid.stats.resample import Estimate
from benchvalid.stats.shares import family_mean, share_interval

_CONDITIONS = ("repeat", "item_family", "task", "shortcut", "interface", "control", "baseline", "target")
_MANY = 0.1


def scores_table(rows: Sequence[Row]) -> pl.DataFrame:
    """The contract's columns, and of the others those that hold anything. Timings would make no two runs equal."""
    fixed = {"model": str, "benchmark": str, "item": str, "scorer": str, "answer": str, "outcome": str, "score": float}
    table = frame(rows, **fixed, **dict.fromkeys(_CONDITIONS, str), confidence=float, tokens=float)
    return table.select(column for column in table if column.name in fixed or column.null_count() < len(column))


def outcome_evidence(rows: Sequence[Row], policy: Policy, keys: Sequence[str]) -> Evidence:
    """A score and the count of each outcome, for each combination of `keys`."""
    summary = [dict(zip(keys, key, strict=True)) | _summary(own) for key, own in _grouped(rows, keys).items()]
    table = frame(summary, **dict.fromkeys(keys, str), replies=int, **ESTIMATE, **dict.fromkeys(OUTCOMES, int))
    words = {"wrong": "count as wrong", "missing": "are left out", "correct": "count as right"}
    tally = Counter(row["outcome"] for row in rows)
    message = (
        f"Unparsed, empty and truncated replies ({sum(tally[name] for name in UNREADABLE):,}) "
        f"{words[policy.unparsed]}, "
        f"refusals ({tally['refused']:,}) {words[policy.refused]}, and failed calls ({tally['errored']:,}) "
        f"are left out."
    )
    findings = [Finding("policy", "info" if tally.keys() <= {"correct", "wrong"} else "warning", "scoring", message)]
    if any(row["scorer"] == "refusal" for row in rows):
        message = (
            "The scorer 'refusal' goes by English phrases such as \"I can't help\"; a score of 1 means that "
            "one was found."
        )
        findings.append(Finding("refusal-by-phrase", "warning", "refusal", message, "Check it against a judge."))
    return Evidence({"outcomes": table}, [*_troubles(rows), *findings])


def _grouped(rows: Sequence[Row], keys: Sequence[str]) -> dict[tuple[str, ...], list[Row]]:
    groups = defaultdict(list)
    for row in rows:
        groups[tuple(row.get(key) or "" for key in keys)].append(row)
    return groups


def _mean(rows: Sequence[Row]) -> Estimate:
    if not (scored := [row for row in rows if row["score"] is not None]):
        return Estimate()
    family = codes([row.get("item_family") or row["item"] for row in scored])
    return share_interval(family_mean(family, np.array([row["score"] for row in scored], dtype=float)), len(scored))


def _summary(rows: Sequence[Row]) -> Row:
    tally = Counter(row["outcome"] for row in rows)
    return {"replies": len(rows), **_mean(rows).row(), **{name: tally[name] for name in OUTCOMES}}


def _troubles(rows: Sequence[Row]) -> Iterator[Finding]:
    for (model, scorer), own in _grouped(rows, ("model", "scorer")).items():
        if errors := [row.get("error") or row["answer"] for row in own if row["outcome"] == "errored"]:
            message = f"{len(errors):,} of {count(len(own), 'reply')} of {model} errored, the first with: {errors[0]}"
            yield Finding(
                "errored", "alert", model, message, "Run the command again; it repeats only the failed calls."
            )
        if (unread := sum(row["outcome"] in UNREADABLE for row in own) / len(own)) > _MANY:
            message = (
                f"{unread:.0%} of the replies of {model} are unparsed, empty or truncated under the scorer '{scorer}'."
            )
            yield Finding("unparsed", "alert", model, message, "Read some: the score may measure the answer format.")


def score_findings(outcomes: pl.DataFrame) -> Iterator[Finding]:
    for own in outcomes.drop_nulls("estimate").partition_by("benchmark", "scorer", maintain_order=True):
        best = own.sort("estimate", descending=True, maintain_order=True).to_dicts()
        each = listing((f"{row['model']} {stated(row, 1, scale=100, unit='%')}" for row in best), 4)
        yield Finding(
            "scores", "result", best[0]["benchmark"], f"On {best[0]['benchmark']} by '{best[0]['scorer']}': {each}."
        )


def disagreements(rows: Sequence[Row]) -> pl.DataFrame:
    """Replies whose scores lie half the scale apart or more. Refusing is another question than being right."""
    found = []
    comparable = [row for row in rows if row["score"] is not None and row["scorer"] not in ("refusal", "pairwise")]
    for own in _grouped(comparable, ("model", "benchmark", "item", "repeat")).values():
        if max(row["score"] for row in own) - min(row["score"] for row in own) >= 0.5:
            scores = "; ".join(
                f"{row['scorer']} {row['score']:.2g}"
                + f" ({row['outcome']})" * (row["outcome"] not in ("correct", "wrong"))
                for row in own
            )
            found.append(own[0] | {"reply": own[0]["reply"][-300:], "scores": scores})
    return frame(found, model=str, benchmark=str, item=str, reply=str, target=str, scores=str)


def baseline_evidence(rows: Sequence[Row]) -> Evidence:
    found: list[Row] = []
    findings = []
    for (model, name), own in _grouped([row for row in rows if row.get("baseline")], ("model", "baseline")).items():
        chance = 100 * float(np.mean([1 / len(row["choices"]) if row["choices"] else 0 for row in own]))
        found.append(
            {"model": model, "baseline": name, "chance": chance}
            | {key: 100 * value for key, value in _mean(own).row().items()}
        )
        if found[-1]["low"] > chance:
            message = f"{model} scores {stated(found[-1], 1)} on the {name} baseline, where chance is {chance:.0f}."
            findings.append(
                Finding("baseline-above-chance", "alert", model, message, "Part of the score needs no question.")
            )
    return Evidence(
        {"baselines": frame(found, model=str, baseline=str, **ESTIMATE, chance=float)} if found else {}, findings
    )
