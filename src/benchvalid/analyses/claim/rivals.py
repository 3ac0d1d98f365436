"""Step 6: what else could explain the score, and has it been ruled out?"""

from collections.abc import Iterator
from typing import NamedTuple

from benchvalid.analyses.claim.case import Case, Point, among
from benchvalid.analyses.claim.predictions import comparable
from benchvalid.core.text import listing, name_key

RULED_OUT, SURVIVING, UNTESTED = "ruled out", "surviving", "untested"
_SIMPLE = {"shortcut": ("A-C", "B-D"), "interface": ("A-B", "C-D")}
NEXT_TESTS = {
    "shortcut": "Block the shortcut on matched items, with `benchvalid run`.",
    "interface": "Change the interface on matched items, with `benchvalid run`.",
    "noise": "Add item families, and run each twice.",
    "judge": "Audit the judge with `benchvalid judge`, against a second scorer or in both orders.",
    "exposure": "Test fresh instances that no model can have seen, with the intervention fresh-instances.",
    "item defects": "Run `benchvalid items` on these items, with five or more model families.",
}


class Standing(NamedTuple):
    status: str
    detail: str


def rivals_of(case: Case) -> dict[str, Standing]:
    found = {name: _nuisance(case, name) for name in _SIMPLE}
    listed = [record.settings.get("interventions") or () for record in case.audits]
    fresh = bool(listed) and all(any(each["fresh"] and each["role"] == "shortcut" for each in own) for own in listed)
    exposure = found["shortcut"] if fresh else Standing(UNTESTED, "no fresh items were tested")
    blocked = [each.get("kind") for own in listed for each in own if each["role"] == "shortcut"]
    for row in (row for record in case.records("items") for row in record.rows("shortcuts", verdict="works")):
        if (
            among(row["benchmark"], case.tasks)
            and row["shortcut"] not in blocked
            and not among(row["shortcut"], (each.name for each in case.packet.interventions))
        ):
            found["shortcut"] = Standing(
                SURVIVING, f"{row['rule']} beats chance on {row['benchmark']}, and was not blocked"
            )
    return found | {"exposure": exposure, "judge": _judge(case), "item defects": _defects(case), "noise": _noise(case)}


def _nuisance(case: Case, name: str) -> Standing:
    if not comparable(case) or not (
        rows := [
            row for row in case.rows("effects") if row["effect"][:3] in _SIMPLE[name] and row["test_low"] is not None
        ]
    ):
        return Standing(UNTESTED, "no matched item rows were judged by the packet's thresholds")
    what, tolerance = (
        listing(dict.fromkeys(record.settings[f"{name}_name"] for record in case.audits)),
        case.packet.thresholds.tolerance or 0,
    )
    largest = max(abs(row["estimate"]) for row in rows)
    guarded = any(row["verdict"] == "undecidable" and not row["families_needed"] for row in case.rows("verdicts"))
    if any(row["verdict"] == "refuted" for row in case.profile) and all(
        row["verdict"] != "refuted" for row in case.rows("verdicts")
    ):
        return Standing(SURVIVING, "one task family breaks, though the average does not")
    if all(row["paired"] and max(-row["test_low"], row["test_high"]) <= tolerance for row in rows) and not guarded:
        return Standing(
            RULED_OUT, f"{what} moves the score by about {largest:.1f} points, shown to be within {tolerance:g}"
        )
    return Standing(
        SURVIVING,
        f"{what} moves the score by up to {largest:.1f} points, and is not shown to stay within {tolerance:g}",
    )


def _judge(case: Case) -> Standing:
    recorded = [row["value"] for row in case.rows("manifest", field="judge")]
    judges = [name for name in dict.fromkeys([case.candidate.judge, *recorded]) if name_key(name) != "none"]
    if not judges:
        return (
            Standing(RULED_OUT, "a fixed rule scored the replies")
            if recorded
            else Standing(UNTESTED, "the evidence does not record its scorer")
        )
    names, verdicts = [*judges, "judge"], []
    for record in case.records("judge"):
        own = [row for row in record.rows("judges") if among(row["judge"], judges) and row["verdict"]]
        verdicts += [(row["statistic"].replace("_", " "), row["verdict"]) for row in own]
        verdicts += [
            (f"agreement of {row['a']} with {row['b']}", row["verdict"])
            for row in record.rows("agreement")
            if among(row["a"], names) or among(row["b"], names)
        ]
    if not verdicts:
        return Standing(UNTESTED, f"no judge result covers {listing(judges)}")
    if doubts := [f"{what} is {verdict}" for what, verdict in verdicts if verdict != "passed"]:
        return Standing(SURVIVING, f"in the judge audit, {listing(doubts, 3)}")
    return Standing(RULED_OUT, f"{listing(judges)} passed the judge audit")


def _defects(case: Case) -> Standing:
    rows = [
        row for record in case.records("items") for row in record.rows("summary") if among(row["benchmark"], case.tasks)
    ]
    shares = {
        row["benchmark"]: (row["unanswerable"] + row["suspect_key"] + row["duplicate"]) / row["items"] for row in rows
    }
    if shares and shares[worst := max(shares, key=lambda name: shares[name])] > case.packet.scoring.max_item_defects:
        return Standing(SURVIVING, f"{shares[worst]:.0%} of the items of {worst} are flagged")
    if not all(among(task, (row["benchmark"] for row in rows if row["keys_tested"])) for task in case.tasks):
        return Standing(UNTESTED, "no items result tests the keys of every task")
    return Standing(RULED_OUT, f"at most {max(shares.values()):.1%} of a task's items are flagged")


def _noise(case: Case) -> Standing:
    if unsteady := case.rows("questions", question="repeatable", answer="no"):
        return Standing(SURVIVING, unsteady[0]["detail"])
    verdicts = [row["verdict"] for row in case.rows("verdicts")] if comparable(case) and case.rows("questions") else []
    if not verdicts:
        return Standing(UNTESTED, "there are no intervals")
    if any(row["verdict"] == "undecidable" and row["families_needed"] for row in case.rows("verdicts")):
        return Standing(SURVIVING, "the intervals are too wide to decide")
    if "undecidable" in verdicts and not all(row["verdict"] == "supported" for row in case.profile):
        return Standing(UNTESTED, "the audit reached no verdict")
    return Standing(RULED_OUT, "the verdict allows for the choice of items")


def run_health(case: Case) -> Iterator[Point]:
    limit = case.packet.scoring.max_unreadable
    for record in case.audits:
        share = sum(
            row["estimate"]
            for row in case.own(record, "conduct")
            if row["statistic"] in ("unreadable_rate", "errored_rate")
        )
        if share > limit:
            yield Point(
                "open",
                f"{share:.0%} of the replies were unreadable or errored.",
                "Fix the prompt, limit or parser, and run again.",
            )
    for record in case.records("scan"):
        for row in case.own(record, "runs", healthy=False):
            if among(row["benchmark"], case.tasks) or not any(
                among(each["benchmark"], case.tasks) for each in record.rows("runs")
            ):
                yield Point("open", f"The run on {row['benchmark']} is flagged: {row['flags']}.", "Repeat that run.")
        for row in case.own(record, "scores", check="differs", main=True):
            yield Point("open", f"The items of {row['benchmark']} do not give its headline.", "Check the logs.")
    for record in case.records("items"):
        for row in case.own(record, "model_flags"):
            if among(row["benchmark"], case.tasks):
                yield Point(
                    "open", f"Its score on {row['benchmark']} is flagged {row['flag']}.", NEXT_TESTS["exposure"]
                )


def the_scoring(case: Case, rivals: dict[str, Standing]) -> Iterator[Point]:
    yield from run_health(case)
    judged = name_key(case.candidate.judge) != "none"
    required = {"shortcut", "interface", "noise", *case.packet.scoring.must_rule_out, *["judge"] * judged}
    for name, (status, detail) in rivals.items():
        if status == SURVIVING or (status == UNTESTED and name in required):
            yield Point("open", f"The rival '{name}' is {status}: {detail}.", NEXT_TESTS[name])
    yield Point("holds", "No run is flagged, and no tested rival survives.")
