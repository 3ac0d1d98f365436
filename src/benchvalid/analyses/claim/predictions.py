"""Steps 3 and 5: were the predictions put at risk, and did they hold?"""

from collections.abc import Iterator

from benchvalid.analyses.claim.case import Case, Point, Weight, among
from benchvalid.core.options.packet import Prediction
from benchvalid.core.options.transport import by_task
from benchvalid.core.record import Record
from benchvalid.core.text import listing, name_key, stated


def was_run(case: Case, prediction: Prediction) -> bool:
    """In every result. A table names no interventions, so there one of each role can be recognised."""

    def holds(record: Record) -> bool:
        if (listed := record.settings.get("interventions")) is not None:
            return any(among(each["name"], [prediction.name]) and each["role"] == prediction.role for each in listed)
        if prediction.kind == "control" and not case.own(record, "controls", control=prediction.role):
            return False
        names = [
            record.settings.get(f"{prediction.role}_name", ""),
            *(row["interface"].removeprefix("altered:") for row in case.own(record, "interfaces")),
        ]
        return (
            among(prediction.name, names)
            or sum(each.role == prediction.role for each in case.packet.interventions) == 1
        )

    return bool(case.audits) and all(map(holds, case.audits))


def the_construct(case: Case) -> Iterator[Point]:
    blockers = [each for each in case.packet.interventions if each.prediction == "stable" and was_run(case, each)]
    friends = case.packet.construct_map.false_friends
    for friend in friends:
        if not among(friend.blocked_by, (each.name for each in blockers)):
            yield Point("open", f"No intervention that was run blocks '{friend.route}'.", f"Run '{friend.blocked_by}'.")
    predicted = {each.role for each in case.packet.interventions}
    for row in case.rows("controls") if comparable(case) else ():
        kind, status, drop = row["control"], row["status"], stated(row, 1)
        if status == {"positive": "stable", "negative": "moved"}[kind]:
            text = (
                f"The {kind} control should {'' if kind == 'positive' else 'not '}have lowered the score; the "
                f"drop was {drop}."
            )
            weight: Weight = "refutes" if kind in predicted or kind == "negative" else "open"
            yield Point(weight, text, "Find what carries the score, and redesign the task.")
        elif status == "undecided" and kind in predicted:
            yield Point("open", f"The {kind} control is undecided, at a drop of {drop}.", "Add item families.")
    engaged = case.rows("controls", control="positive", status="moved")
    control = (
        "The score fell under the positive control."
        if engaged
        else "No positive control shows that the construct was engaged."
    )
    yield Point("holds", f"Blocked: {listing(friend.route for friend in friends)}. {control}")


def _differences(case: Case, record: Record) -> list[str]:
    ours, theirs = case.packet.thresholds, record.settings
    found = [name for name in ("floor", "tolerance", "expected_drop") if theirs[name] != getattr(ours, name)]
    given = {name_key(task): points for task, points in by_task(theirs["minimum"], "minimum", 100).items()}
    held = [name_key(row["task"]) for row in case.task_rows(record)]
    if any(
        given.get(name_key(task), given.get("")) != points
        for task, points in ours.minimums.items()
        if name_key(task) in held
    ):
        found.append("minimums")
    if not all(
        among(name.removeprefix("altered:"), ours.stress) or among(name, ours.stress) for name in theirs["stress"]
    ):
        found.append("stress tests")
    return found


def comparable(case: Case) -> bool:
    """Whether the evidence was judged by the packet's thresholds."""
    return bool(case.audits) and not any(_differences(case, record) for record in case.audits)


def the_interventions(case: Case) -> Iterator[Point]:
    if not comparable(case):
        different = dict.fromkeys(name for record in case.audits for name in _differences(case, record))
        text = (
            f"The transport result was judged with another {listing(different)} than the packet's."
            if different
            else "No transport result holds this candidate."
        )
        yield Point("open", text, "Make it again with --packet.")
        return
    planned = case.packet.interventions
    if skipped := [each.name for each in planned if not was_run(case, each)]:
        yield Point(
            "open", f"The evidence does not show that {listing(map(repr, skipped))} ran.", "Run it under that name."
        )
    if unplanned := [role for role in ("shortcut", "interface") if all(each.role != role for each in planned)]:
        yield Point(
            "open", f"The packet made no prediction about any {listing(unplanned)}.", "Add one in a new version."
        )
    for row in case.profile:
        if row["status"] == "failed":
            text = (
                f"It fails the hard minimum of {row['minimum']:g} on {row['task']}, at {stated(row, 1)}, whatever "
                f"the average."
            )
            yield Point(
                "refutes", text, f"Improve the system on {row['task']}, or leave that use out.", "failed-minimum"
            )
        elif row["status"] != "met" and among(row["task"], case.packet.thresholds.minimums):
            yield Point(
                "open",
                f"The hard minimum on {row['task']} is not shown to hold.",
                f"Add item families to {row['task']}.",
            )
    for record in case.audits:
        yield from _verdict_points(case, record)


def _verdict_points(case: Case, record: Record) -> Iterator[Point]:
    (pooled,), own = case.own(record, "verdicts"), list(case.task_rows(record))
    remedy = "Narrow the claim to the canonical protocol, or change the system and test a new version."
    # Tasks that the packet does not name must neither carry nor sink the claim.
    whole = len(own) == len(case.own(record, "tasks"))
    if whole and pooled["verdict"] == "refuted":
        yield Point("refutes", f"Transport is refuted: {pooled['reason']}.", remedy)
    elif broken := [row["task"] for row in own if row["verdict"] == "refuted"]:
        yield Point(
            "refutes", f"Transport is refuted on {listing(broken)}, which the average hides.", remedy, "failed-minimum"
        )
    elif whole and pooled["verdict"] == "supported":
        yield Point("holds", f"Transport is supported: {pooled['reason']}.")
    elif whole:
        needed = pooled["families_needed"]
        remedy = (
            f"Run the audit on about {needed:,} item families." if needed else "Mend that, and run the audit again."
        )
        yield Point("open", f"Transport is undecidable: {pooled['reason']}.", remedy)
    elif own and all(row["verdict"] == "supported" for row in own):
        yield Point("holds", f"Transport is supported on {listing(row['task'] for row in own)}.")
    else:
        yield Point("open", "Transport is not shown on the packet's own task families.", "Add item families to them.")
