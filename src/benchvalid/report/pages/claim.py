"""The evidence case: one page for the board, and the evidence behind it."""

from benchvalid.core.record import Record
from benchvalid.report.charts import Mark, forest
from benchvalid.report.layout import Fragment, Page, Section
from benchvalid.report.tables import saved_table, table_of, tone_of

_CELLS = {"A": "A: canonical", "B": "B: interface changed", "C": "C: shortcut blocked", "D": "D: both"}


def page(record: Record) -> Page:
    packet, (decision,), claims = record.settings["packet"], record.rows("decision"), record.rows("claims")
    timing = "post hoc evidence" if record.rows("evidence", timing="post hoc") else "evidence made under the lock"
    revised = [f"{packet['earlier']} earlier version{'s' * (packet['earlier'] > 1)} locked"] * bool(packet["earlier"])
    facts = [
        f"version {packet['version']}",
        *revised,
        f"locked {packet['locked_at'][:10]} as {packet['hash'][:12]}",
        timing,
    ]
    cases = [
        claim
        | {
            "tone": tone_of(claim["verdict"]),
            "steps": table_of("", record.rows("steps", model=claim["model"]), ["step", "status", "detail"]),
        }
        for claim in claims
    ]
    lead = Fragment(
        "case.html",
        {"claim": record.settings["claim"], "decision": decision, "tone": tone_of(decision["verdict"]), "cases": cases},
    )
    marks = [Mark(_CELLS[row["cell"]], row, group=f"{row['model']} on {row['tasks']}") for row in record.rows("cells")]
    floor = record.settings["thresholds"]["floor"]
    sections = [
        Section(
            "What else could explain the score?",
            "'Ruled out' holds within the tested scope only.",
            shown=table_of("", record.rows("rivals"), ["model"] * (len(claims) > 1) + ["rival", "status", "detail"]),
        ),
        Section(
            "What is the evidence?",
            f"Each result has a report of its own. The dotted line is the floor of {floor:g}." * bool(marks),
            "A lock on one's own machine shows that the packet did not change. It cannot show that nobody "
            "looked first.",
            {"cells": forest(marks[:40], "Score in points", rules=[floor], digits=1)},
            shown=saved_table(record, "evidence", ""),
        ),
    ]
    return Page(f"{packet['name']}: {decision['verdict']}", facts, sections, lead)
