"""The page of the judge audit."""

from benchvalid.core.record import Record
from benchvalid.core.tables import in_percent
from benchvalid.core.text import count
from benchvalid.report.charts import Mark, forest
from benchvalid.report.charts.style import short
from benchvalid.report.layout import Page, Section
from benchvalid.report.tables import saved_table, tone_of

_MOST_LINES = 24
_RATES = {
    "first_slot_rate": (
        "Does the judge favour a position?",
        "How often the answer shown first wins. With both orders shown, a fair judge sits at 50%.",
        "Opposite habits on different items can cancel; the flip rate shows those.",
    ),
    "flip_rate": (
        "Does its verdict survive swapping the answers?",
        "How often the winner changes when the two answers change places. Such a pair has no winner.",
        "A judge can be consistent and consistently wrong.",
    ),
    "longer_rate": (
        "Does it favour the longer answer?",
        "How often the longer answer wins. Given the right verdicts, this counts only pairs where the longer answer is "
        "wrong, and the grey dot shows how often a wrong shorter answer wins.",
        "Without the right verdicts, longer answers may simply be better.",
    ),
    "accuracy": (
        "Is it right?",
        "Agreement with the right verdicts. An unparsed verdict counts as wrong, and their share stands beside it.",
        "This trusts the right verdicts that you gave.",
    ),
}


def page(record: Record) -> Page:
    judges = {row["judge"] for row in record.rows("judges")}
    scorers = {row[side] for row in record.rows("agreement") for side in "ab"}
    facts = [count(len(names), noun) for names, noun in ((judges, "judge"), (scorers, "scorer")) if names]
    sections = [_rate(record, name) for name in _RATES]
    kappas = [
        Mark(f"{short(row['a'], 18)} with {short(row['b'], 16)}", row, row["verdict"], tone_of(row["verdict"]))
        for row in record.rows("agreement")[:_MOST_LINES]
    ]
    largest = sorted(record.rows("swaps"), key=lambda row: -abs(row["estimate"]))[:_MOST_LINES]
    swaps = [
        Mark(
            f"{short(row['model'], 20)} on {short(row['benchmark'], 16)}",
            row,
            f"rank {row['rank_a']:g} to {row['rank_b']:g}" * (row["rank_a"] != row["rank_b"]),
            group=f"{short(row['a'], 18)} → {short(row['b'], 18)}",
        )
        for row in sorted(largest, key=lambda row: (row["a"], row["b"]))
    ]
    sections += [
        Section(
            "Do the scorers agree?",
            "Cohen's kappa is agreement beyond chance on the same replies: 1 is perfect, and 0 is none. 0.6 passes.",
            "Two scorers can share a mistake.",
            {"agreement": forest(kappas, "Kappa", rules=[0.6])},
            folded=[saved_table(record, "agreement", "Every pair of scorers")],
        ),
        Section(
            "What moves when the scorer is swapped?",
            "The largest changes in a model's score. The replies are the same, so each change is the scorer's doing.",
            "This does not say which scorer is right.",
            {"swaps": forest(swaps, "Change in score")},
            folded=[saved_table(record, "swaps", "Every score and rank")],
        ),
    ]
    return Page("How much of the score is the judge?", facts, sections)


def _rate(record: Record, statistic: str) -> Section:
    unparsed = {row["judge"]: row["estimate"] for row in record.rows("judges", statistic="unparsed_rate")}
    marks = [
        Mark(
            row["judge"],
            in_percent(row),
            f"{unparsed[row['judge']]:.1%} unparsed" if statistic == "accuracy" else row["verdict"] or "",
            tone_of(row["verdict"]),
            dots=[100 * row["baseline"]] if statistic == "longer_rate" and row["baseline"] is not None else (),
        )
        for row in record.rows("judges", statistic=statistic)[:_MOST_LINES]
    ]
    rules = [50] if statistic in ("first_slot_rate", "accuracy") else []
    figure = forest(marks, "Percent", rules=rules, domain=(0, 100), digits=0)
    table = saved_table(record, "judges", "Every rate", digits=3) if statistic == "first_slot_rate" else None
    return Section(*_RATES[statistic], {statistic.replace("_", "-"): figure}, folded=[table])
