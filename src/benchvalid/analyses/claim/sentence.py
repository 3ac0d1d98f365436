"""Step 7: the strongest sentence that the evidence permits. It is worded from the evidence, never from the packet."""

from collections.abc import Mapping, Sequence

from benchvalid.analyses.claim.acceptance import suite_scores
from benchvalid.analyses.claim.case import Case, Point, among
from benchvalid.core.text import listing, stated


def permitted(case: Case, points: Mapping[str, Sequence[Point]]) -> tuple[str, str]:
    """The rung (none, scored, repeatable, stable or held) and its sentence."""
    name, packet = case.candidate.name, case.packet
    protocol = f"under the protocol of '{packet.name}' version {packet.version}"
    if any(point.code == "other-configuration" for point in points["candidate"]):
        return "none", f"Nothing may be said of {name} as the packet describes it."
    opening = "In a post hoc analysis, " * any(exhibit.post_hoc for exhibit in case.exhibits)
    if packet.kind == "acceptance-test":
        if not (scores := suite_scores(case)):
            return "none", f"Nothing may be said of {name}: it has no score on these tasks."
        each = listing((f"{points:.1f} on {task}" for task, points in scores), 12)
        return "scored", f"{opening}{name} scored {each} {protocol}, a fixed test that says nothing of other items."
    if not (scored := _scored(case)):
        return "none", f"Nothing may be said of {name}: no transport result holds it."
    repeats = {row["answer"] for row in case.rows("questions", question="repeatable")}
    level = "repeatable" if repeats == {"yes"} else "scored"
    sentence = f"{opening}{name} scored {scored} {protocol}" + ", and the score was repeatable" * (
        level == "repeatable"
    )
    against = [
        point for step in ("construct", "interventions", "scoring") for point in points[step] if point.weight != "holds"
    ]
    if against or not case.profile or any(point.code == "flagged-benchmark" for point in points["tasks"]):
        return level, f"{sentence}."
    blocked, changed = (
        listing(dict.fromkeys(record.settings[key] for record in case.audits))
        for key in ("shortcut_name", "interface_name")
    )
    sentence += (
        f". It was stable within {packet.thresholds.tolerance:g} points and stayed above {packet.thresholds.floor:g} "
        f"when {blocked} was blocked and {changed} was changed"
    )
    tasks = list(dict.fromkeys(row["task"] for row in case.profile if among(row["task"], packet.tasks.convergent)))
    if len(tasks) > 1 and all(row["verdict"] == "supported" for row in case.profile):
        return "held", f"{sentence}, and that held across these task families: {listing(tasks, 12)}."
    return "stable", f"{sentence}."


def _scored(case: Case) -> str:
    parts = []
    for record in case.audits:
        own, every = list(case.task_rows(record)), case.own(record, "tasks")
        if own and len(own) < len(every):
            parts += [f"{row['canonical']:.1f} on {row['task']}" for row in own if row["canonical"] is not None]
        else:
            tasks = listing(row["task"] for row in own or every)
            parts.append(stated(case.own(record, "cells", cell="A")[0], 1) + f" on {tasks}" * bool(tasks))
    return listing(parts, 12)
