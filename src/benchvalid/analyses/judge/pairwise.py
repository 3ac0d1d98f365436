"""The biases of a judge that compares two answers."""

from collections.abc import Iterator

import polars as pl

from benchvalid.core.findings import Finding
from benchvalid.core.tables import ESTIMATE, Evidence, Row, frame
from benchvalid.core.text import defined, stated
from benchvalid.stats.shares import rate_interval

_NEGLIGIBLE_BIAS, _MANY_FLIPS, _MANY_UNPARSED = 0.05, 0.2, 0.05
_WINNER, _GOLD = pl.col("winner"), pl.col("gold")


def pairwise_evidence(verdicts: pl.DataFrame | None) -> Evidence:
    rows: list[Row] = []
    findings: list[Finding] = []
    evidence = Evidence()
    if verdicts is not None:
        pairs = _both_orders(verdicts)
        evidence.tables["orders"] = pairs.drop("flip")
        for own in verdicts.partition_by("judge", maintain_order=True):
            judge = own["judge"][0]
            found = _statistics(own, pairs.filter(judge=judge))
            rows += [{"judge": judge, "statistic": name, **row} for name, row in found.items()]
            findings += _findings(judge, found)
    table = frame(rows, judge=str, statistic=str, **ESTIMATE, items=int, baseline=float, verdict=str)
    return Evidence({"judges": table, **evidence.tables}, findings)


def _both_orders(verdicts: pl.DataFrame) -> pl.DataFrame:
    """Pairs parsed in both orders. One that changes with the order has no winner."""
    named = pl.when(winner="first").then("first").when(winner="second").then("second").otherwise("winner")
    parsed = verdicts.drop_nulls("winner").select("judge", "item", "first", "second", winner=named)
    swapped = parsed.rename({"first": "second", "second": "first", "winner": "other"})
    keys = ["judge", "item", "first", "second"]
    return (
        parsed.filter(pl.col("first") < pl.col("second"))
        .join(swapped, keys, maintain_order="left")
        .group_by(keys, maintain_order=True)
        .agg(_WINNER.first(), flip=(pl.col("other") != _WINNER).mean())
        .with_columns(pl.when(flip=0).then(_WINNER), consistent=pl.col("flip") == 0)
    )


def _rate(rows: pl.DataFrame, event: pl.Expr, *among: pl.Expr) -> Row:
    chosen = rows.filter(*among) if among else rows
    counts = chosen.group_by("item", maintain_order=True).agg(
        events=event.cast(pl.Float64).fill_null(0).sum(), chances=pl.len()
    )
    return rate_interval(counts["events"].to_numpy(), counts["chances"].to_numpy().astype(float)).row() | {
        "items": counts.height
    }


def _statistics(rows: pl.DataFrame, pairs: pl.DataFrame) -> dict[str, Row]:
    """`baseline` is what the rate would be without the bias, as far as the data show."""
    named, graded = _WINNER.is_in(["first", "second"]), _GOLD.is_in(["first", "second"])
    gap = pl.col("first_length") - pl.col("second_length")
    longer = pl.when(gap > 0).then(pl.lit("first")).when(gap < 0).then(pl.lit("second"))
    found = {"first_slot_rate": _rate(rows, _WINNER == "first", named), "flip_rate": _rate(pairs, pl.col("flip"))}
    found["first_slot_rate"]["baseline"] = 0.5
    if rows.filter(graded).height:
        found["longer_rate"] = _rate(rows, longer == _WINNER, named, graded, longer != _GOLD)
        shorter = _rate(rows, longer != _WINNER, named, graded, longer == _GOLD)
        found["longer_rate"] |= {
            "baseline": shorter["estimate"],
            "biased": found["longer_rate"]["low"] > shorter["high"],
        }
    else:
        found["longer_rate"] = _rate(rows, longer == _WINNER, named, longer.is_not_null())
    found["accuracy"] = _rate(rows, _WINNER == _GOLD, _GOLD.is_not_null())
    found["unparsed_rate"] = _rate(rows, _WINNER.is_null())
    slot, flips = found["first_slot_rate"], found["flip_rate"]
    # Unless both orders were shown, the first slot may simply hold the better answer more often.
    balanced = 2 * pairs.height >= 0.8 * rows.select("item", "first", "second").n_unique()
    lean = (slot["low"] > 0.5 or slot["high"] < 0.5) and abs(slot["estimate"] - 0.5) > _NEGLIGIBLE_BIAS
    even = slot["low"] >= 0.5 - _NEGLIGIBLE_BIAS and slot["high"] <= 0.5 + _NEGLIGIBLE_BIAS
    slot["verdict"] = "biased" if balanced and lean else "passed" if balanced and even else "undecided"
    for row, limit in ((flips, _MANY_FLIPS), (found["unparsed_rate"], _MANY_UNPARSED)):
        row["verdict"] = "failed" if row["low"] > limit else "passed" if row["high"] < limit else "undecided"
    found["longer_rate"]["verdict"] = "biased" if found["longer_rate"].get("biased") else None
    return {name: row for name, row in found.items() if defined(row["estimate"])}


def _findings(judge: str, found: dict[str, Row]) -> Iterator[Finding]:
    rate = {name: stated(row, 0, scale=100, unit="%") for name, row in found.items()}
    verdict = {name: row.get("verdict") for name, row in found.items()}
    if verdict.get("first_slot_rate") == "biased" or verdict.get("flip_rate") == "failed":
        parts = [f"picks the first answer {rate['first_slot_rate']} of the time"] if "first_slot_rate" in rate else []
        parts.append(f"changes its verdict on {rate['flip_rate']} of pairs when they swap places")
        remedy = "Judge both orders, and count a flipped pair as having no winner."
        yield Finding("position-bias", "alert", judge, f"{judge} {' and '.join(parts)}.", remedy)
    if verdict.get("longer_rate") == "biased":
        message = (
            f"{judge} picks a wrong answer {rate['longer_rate']} of the time when it is the longer, and "
            f"{found['longer_rate']['baseline']:.0%} when it is the shorter."
        )
        yield Finding("length-bias", "alert", judge, message, "Compare answers of like length.")
    if verdict["unparsed_rate"] == "failed":
        message = f"{rate['unparsed_rate']} of the verdicts of {judge} are unparsed."
        yield Finding("unparsed-verdicts", "alert", judge, message, "Fix its prompt or the parser.")
    words = {"accuracy": "accuracy", "unparsed_rate": "unparsed", "first_slot_rate": "first slot", "flip_rate": "flips"}
    summary = ", ".join(f"{word} {rate[name]}" for name, word in words.items() if name in rate)
    yield Finding("judge-summary", "result", judge, f"{judge}: {summary}.")
    if "flip_rate" not in found:
        message = f"{judge} saw no pair in both orders, so its position bias cannot be told from the answers' quality."
        yield Finding("one-order", "warning", judge, message, "Judge each pair again with the answers swapped.")
