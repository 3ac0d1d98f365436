"""The page of the Construct Transport Audit."""

from collections.abc import Iterator

from benchvalid.core.record import Record
from benchvalid.core.tables import Row
from benchvalid.core.text import count, number, stated
from benchvalid.report.charts import Mark, forest, lines
from benchvalid.report.design import checks_section, sample_section
from benchvalid.report.layout import Cell, Fragment, Page, Section, Table
from benchvalid.report.tables import saved_table, tone_of

_MOST_CANDIDATES, _MOST_LINES = 12, 40
_EFFECTS = {
    "A-C": "blocking, familiar (A-C)",
    "B-D": "blocking, altered (B-D)",
    "A-B": "interface, available (A-B)",
    "C-D": "interface, blocked (C-D)",
}
_ANSWER_TONES = {"yes": "good", "no": "bad"}


def page(record: Record) -> Page:
    settings, cells = record.settings, record.rows("cells")
    models = [row["model"] for row in record.rows("verdicts")]
    facts = [count(len(models) or len({row["model"] for row in record.rows("spread")}), "candidate")]
    facts += (
        [count(most, "item family")] if (most := max((row["item_families"] or 0 for row in cells), default=0)) else []
    )
    facts += [f"{name} {settings[name]:g}" for name in ("floor", "tolerance") if settings[name] is not None]
    sections = [
        *(_audit(record, models[:_MOST_CANDIDATES]) if models else ()),
        _interfaces(record),
        checks_section(record),
        sample_section(record),
    ]
    return Page(
        "Does the score survive a blocked shortcut and a changed interface?",
        facts,
        sections + [_lab(record)] * bool(models),
    )


def _audit(record: Record, models: list[str]) -> Iterator[Section]:
    floor, tolerance = record.settings["floor"], record.settings["tolerance"]
    cells = {model: {row["cell"]: row for row in record.rows("cells", model=model)} for model in models}
    cards = [
        row
        | {"tone": tone_of(row["verdict"]), "cells": {name: _cell(cell) for name, cell in cells[row["model"]].items()}}
        for row in record.rows("verdicts")[:_MOST_CANDIDATES]
    ]
    more = f" The first {len(models)} candidates are drawn." * (len(record.rows("verdicts")) > len(models))
    yield Section(
        "What did each candidate score, and what may be said?",
        f"Cell A is the usual benchmark score. The others block {record.settings['shortcut_name']}, change "
        f"{record.settings['interface_name']}, or both. The grade uses the four numbers alone; the verdict also "
        f"uses their uncertainty.{more}",
        "Only the named shortcut and interfaces were tested.",
        shown=Fragment("cells.html", {"cards": cards}),
        folded=[
            saved_table(record, "verdicts", "Verdicts", ["model", "grade", "verdict", "reason", "families_needed"])
        ],
    )
    yield _floors(record, models)
    steps, series = ("familiar", "altered"), ("shortcut available", "shortcut blocked")
    points = {
        m: [cells[m][c] | {"step": steps[n % 2], "series": series[n // 2]} for n, c in enumerate("ABCD")]
        for m in models
    }
    yield Section(
        "Where does the score break?",
        "Two flat lines that lie together mean that the score transports. A gap between them is the shortcut, and a "
        f"slope is the interface.{' The dotted line is the floor.' * (floor is not None)}",
        "A drop may also mean that the change made the task harder.",
        {f"interaction-{n}": lines(model, points[model], steps, series, floor) for n, model in enumerate(models, 1)},
    )
    marks = [_effect(row, tolerance) for model in models for row in record.rows("effects", model=model) if _tested(row)]
    yield Section(
        "Are the effects within the tolerance?",
        "The points lost to each change. Transport is supported only if every 90% interval, drawn here, lies inside "
        "the shaded tolerance. Each is widened to allow for one unseen item family that collapses.",
        "An interval that crosses the edge decides nothing either way.",
        {
            "effects": forest(
                marks, "Points lost", band=None if tolerance is None else (-tolerance, tolerance), digits=1
            )
        },
        folded=[saved_table(record, "effects", "Every effect, with 95% intervals", ["model", "effect", "estimate"], 1)],
    )
    yield _profile(record, models)
    controls = [
        Mark(f"{row['control']} control", row, row["status"], tone_of(row["status"]), row["model"])
        for row in record.rows("controls")
    ]
    yield Section(
        "Does the score move when it should?",
        "A positive control makes the task harder, and should lower the score. A negative control changes nothing that "
        "matters, and should not (90% interval). A score that ignores both may be at a ceiling.",
        "A control is only as good as the prediction behind it.",
        {"controls": forest(controls[:_MOST_LINES], "Points lost", digits=1)},
    )
    answers = [
        [
            Cell(model),
            *(
                Cell(
                    row["answer"],
                    row["detail"] * (row["question"] != "transports"),
                    _ANSWER_TONES.get(row["answer"], "open"),
                )
                for row in own
            ),
        ]
        for model in models
        if (own := record.rows("questions", model=model))
    ]
    yield Section(
        "Repeatable, stable in rank, transporting?",
        "These are three questions, and a yes to one answers neither of the others.",
        shown=Table("", ["Candidate", "Same on a rerun?", "Same rank on other items?", "Transports?"], answers)
        if answers
        else None,
    )


def _cell(row: Row) -> Row:
    return {"score": number(row["estimate"], 1), "interval": stated(row, 1).partition(" ")[2]}


def _tested(row: Row) -> bool:
    return row["effect"][:3] in _EFFECTS and (row["test_low"] is not None or row["low"] is None)


def _effect(row: Row, tolerance: float | None) -> Mark:
    low, high = (None if row[end] is None else min(max(row[end], -100), 100) for end in ("test_low", "test_high"))
    word = ""
    if tolerance is not None and low is not None and high is not None:
        word = "within" if max(-low, high) <= tolerance else "beyond" if max(low, -high) > tolerance else "undecided"
    label = _EFFECTS.get(row["effect"]) or row["effect"]
    return Mark(label, {"estimate": row["estimate"], "low": low, "high": high}, word, tone_of(word), row["model"])


def _floors(record: Record, models: list[str]) -> Section:
    floor = record.settings["floor"]
    order = sorted(
        (row for row in record.rows("cells", cell="A") if row["model"] in models), key=lambda row: -row["estimate"]
    )
    marks = []
    for row in order:
        marks.append(Mark("canonical", row, tone="open", group=row["model"]))
        marks.append(Mark("floor", record.rows("effects", model=row["model"], effect="floor")[0], group=row["model"]))
    columns = ["a", "b", "measure", "estimate=A minus B", "p_holm=Holm p", "better", "reversed"]
    return Section(
        "Is the leaderboard's winner still the one to choose?"
        if len(models) > 1
        else "How far is the floor below the headline?",
        "Candidates stand in leaderboard order. The floor is the lowest score with the shortcut blocked, and is the "
        "number to choose by.",
        "The floor is the lowest of the conditions tested, not of all conditions.",
        {"floors": forest(marks, "Score in points", rules=[] if floor is None else [floor], digits=1)},
        folded=[saved_table(record, "comparisons", "Paired differences", columns, 1)],
    )


def _profile(record: Record, models: list[str]) -> Section:
    marks = []
    for model in models:
        tasks = record.rows("tasks", model=model)
        for row in tasks if len(tasks) > 1 or any(row["status"] for row in tasks) else ():
            word = f"minimum {row['minimum']:g} {row['status']}" if row["status"] else row["verdict"] or ""
            marks.append(Mark(row["task"], row, word, tone_of(row["status"] or row["verdict"]), model))
        for row in record.rows("averages", model=model, measure="floor") if len(tasks) > 1 else ():
            marks.append(Mark("average", row, group=model))
        for row in record.rows("stress", model=model, shortcut="blocked"):
            marks.append(Mark(row["condition"], row, "stress test", "open", model))
    rule = next((f" In the average, {row['rule']}." for row in record.rows("averages")), "").replace(
        "use weights:", "the use weights are"
    )
    floor = record.settings["floor"]
    return Section(
        "What does the average hide?" if marks else "What else was measured?",
        f"The floor of each task family, worst first.{rule} Stress tests are shown, and set no floor." if marks else "",
        figures={
            "profile": forest(
                marks[: 2 * _MOST_LINES], "Floor in points", rules=[] if floor is None else [floor], digits=1
            )
        },
        folded=[
            saved_table(record, "tasks", "Task families", digits=1) if marks else None,
            saved_table(record, "conduct", "Calibration, abstention and resource use"),
            saved_table(record, "worst_families", "The item families that lose most", digits=0),
        ],
    )


def _interfaces(record: Record) -> Section:
    widest = sorted(record.rows("spread"), key=lambda row: -row["spread"])[:20]
    marks = [
        Mark(
            row["model"],
            {"estimate": row["highest"], "low": row["lowest"], "high": row["highest"]},
            f"ranks {row['best_rank']:g} to {row['worst_rank']:g}",
            group=row["task"] or (f"shortcut {row['shortcut']}" if row["shortcut"] else ""),
        )
        for row in widest
    ]
    return Section(
        "How much does the choice of interface matter?",
        "Each line runs from a candidate's worst interface to its best, widest first. It is a range, not a "
        "95% interval.",
        "Some spread is item noise, and the range grows with the number of interfaces.",
        {"spread": forest(sorted(marks, key=lambda mark: mark.group), "Score in points", rules=(), digits=1)},
        folded=[
            saved_table(record, "rank_agreement", "Whether ranks hold"),
            saved_table(record, "interfaces", "Every score", digits=1),
        ],
    )


def _lab(record: Record) -> Section:
    values = {row["cell"]: round(row["estimate"], 1) for row in record.rows("cells")[:4]}
    given = {name: record.settings[name] for name in ("floor", "tolerance") if record.settings[name] is not None}
    return Section(
        "What if the numbers were different?",
        "Change the four scores or the two thresholds to see the published effects and grade.",
        "The grade knows nothing of uncertainty, so it is no verdict.",
        shown=Fragment("lab.html", values | {"floor": 70, "tolerance": 8} | given),
    )
