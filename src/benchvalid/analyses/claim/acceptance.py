"""A fixed acceptance test: did this system reach the bar on these very items? It supports nothing beyond that."""

from collections.abc import Iterator

from benchvalid.analyses.claim.case import Case, Point, among
from benchvalid.analyses.claim.rivals import run_health
from benchvalid.core.text import listing, name_key


def suite_scores(case: Case) -> list[tuple[str, float]]:
    """Each declared task's score in points, from every result that has one."""
    found = [(row["task"], row["canonical"]) for row in case.profile]
    for record in case.records("score"):
        found += [
            (row["benchmark"], row["estimate"] and 100 * row["estimate"])
            for row in case.own(record, "outcomes")
            if row["scorer"] != "refusal"
        ]
    for record in case.records("scan"):
        rows = [row for row in case.own(record, "scores", main=True) if row["higher_is_better"] is not False]
        shares = [
            (
                row["benchmark"],
                row["score"] if row["check"] == "matches" or row["reported"] is None else row["reported"],
            )
            for row in rows
        ]
        found += [(task, share if share is None or share > 1 else 100 * share) for task, share in shares]
    return [(task, points) for task, points in found if points is not None and among(task, case.tasks)]


def the_suite(case: Case) -> Iterator[Point]:
    thresholds, scores = case.packet.thresholds, suite_scores(case)
    if case.packet.claim.scope == "broad":
        remedy = "Keep the claim to the tested tasks, or make it a capability packet."
        yield Point("overreach", "An acceptance test cannot carry a broad claim.", remedy, "one-task-family")
    if absent := [task for task in case.tasks if not among(task, (name for name, _ in scores))]:
        yield Point("open", f"No result has a score on {listing(absent)}.", f"Run {absent[0]}.")
    minimums = {name_key(task): points for task, points in thresholds.minimums.items()}
    for task, points in scores:
        if points < (bar := max(thresholds.floor or 0, minimums.get(name_key(task), 0))) - 1e-9:
            yield Point(
                "refutes", f"It scored {points:.1f} on {task}, under the bar of {bar:g}.", "Improve the system."
            )
    yield Point("holds", f"Every task reaches its bar: {listing(f'{task} {points:.1f}' for task, points in scores)}.")


def the_completeness(case: Case) -> Iterator[Point]:
    yield from run_health(case)
    lost = [row for record in case.records("score") for row in case.own(record, "outcomes") if row["errored"]]
    lenient = any(
        record.settings.get(rule, "wrong") != "wrong"
        for record in (*case.audits, *case.records("score"))
        for rule in ("unparsed", "refused")
    )
    if lost or lenient or any(row["estimate"] for row in case.rows("conduct", statistic="errored_rate")):
        remedy = "Run the missing items, and count unparsed and refused replies as wrong."
        yield Point("open", "Not every item of the fixed suite was marked.", remedy)
    yield Point("holds", "No run is flagged.")
