"""Steps 1, 2 and 4: does the claim reach further than the system and the tasks that were tested?"""

import re
from collections.abc import Iterator

from benchvalid.analyses.claim.case import Case, Point, among
from benchvalid.core.record import Record
from benchvalid.core.text import listing, name_key

_FACULTIES = (
    r"(reasoning|reasoner|intelligence|understanding|knowledge|capability|capabilities|ability|competence|safety"
    r"|problem.solving)"
)
_GRAND = re.compile(
    rf"\b(general|generalised|generalized|universal|broad|true|genuine|real|human.like)(.purpose)? (\w+ )?{_FACULTIES}"
    r"|\b(human|expert|phd).level|\bsuperhuman|\bAGI\b|\b(any|every|all) (task|domain|problem)s?\b"
    rf"|\b(reasons|thinks|understands) (well|generally|in general)"
    rf"|^\W*(has |shows )?(strong |good |advanced )?({_FACULTIES}|safe|aligned|intelligent|can reason)\W*$",
    re.IGNORECASE,
)
_DEPLOYS = re.compile(r"(?<!not )(?<!no )\b(deploy|roll.?out|go live|(in|into|to) production|ships?\b)", re.IGNORECASE)
_RECORDED_AS = {"prompt": "system_prompt"}
_FLAGS = (
    "mislabelled",
    "leans",
    "inverted",
    "tracks-capability",
    "tracks-refusal",
    "unreliable",
    "format-compliance",
    "reference-disagrees",
)


def the_claim(case: Case) -> Iterator[Point]:
    claim, tasks = case.packet.claim, case.packet.tasks
    for text in (claim.property, claim.conditions, case.packet.inference.sentence):
        if grand := _GRAND.search(text):
            remedy = "Name the task, the conditions and what would count as failure."
            yield Point(
                "overreach",
                f"'{grand[0].strip()}' is a label that no test could support or refute.",
                remedy,
                "broad-label",
            )
    if claim.subject_kind == "base-model" or re.search(r"\b(base|underlying) model", claim.subject, re.IGNORECASE):
        recorded = [value for record in _all(case) for value in _recorded(case, record, "tools")]
        if extras := [value for value in (case.candidate.tools, *recorded) if name_key(value) != "none"]:
            text = (
                f"The claim is about a base model, but the system that was tested had tools "
                f"({listing(dict.fromkeys(extras))})."
            )
            yield Point(
                "overreach", text, "Claim it of the configured system, or test without the tools.", "base-model"
            )
        elif not recorded:
            yield Point("open", "No evidence records that the model had no tools.", "Use evidence with a manifest.")
    if claim.decision_kind == "deploy" or _DEPLOYS.search(claim.decision):
        measured = {row["task"]: row for row in case.profile}
        if (
            case.packet.kind != "capability"
            or not tasks.operational
            or not all(among(task, measured) for task in tasks.operational)
        ):
            remedy = "Audit a sample of real use in a capability packet, and list it under tasks.operational."
            yield Point(
                "overreach", "A deployment decision rests on no operational sample.", remedy, "no-operational-sample"
            )
        elif unsure := [
            task for task, row in measured.items() if among(task, tasks.operational) and row["verdict"] != "supported"
        ]:
            yield Point(
                "open", f"Transport is not shown on the operational sample, {listing(unsure)}.", "Sample more of it."
            )
    yield Point("holds", "Its subject, wording and decision stay within what was tested.")


def _all(case: Case) -> list[Record]:
    return [exhibit.record for exhibit in case.exhibits]


def _recorded(case: Case, record: Record, field: str) -> list[str]:
    """Settings on other benchmarks than the claim's may differ, and do not count."""
    rows = case.own(record, "manifest", field=_RECORDED_AS.get(field, field))
    own = [row for row in rows if row["benchmark"] is None or among(row["benchmark"], case.tasks)]
    return list(dict.fromkeys(row["value"] for row in own or (rows if record.kind == "transport" else ())))


def the_candidate(case: Case) -> Iterator[Point]:
    declared = {field: value for field, value in case.candidate if field != "name" and value}
    checked, scans = set(), case.records("scan")
    for exhibit in case.exhibits:
        for field, value in declared.items():
            for recorded in _recorded(case, exhibit.record, field):
                checked.add(field)
                if name_key(recorded) != name_key(value):
                    text = (
                        f"{exhibit.file} comes from another configuration: its {field} is '{recorded}', not '{value}'."
                    )
                    yield Point("overreach", text, "Test the system that the packet describes.", "other-configuration")
    measured = case.audits or [
        record for record in _all(case) if "scores" in record.tables and case.own(record, "scores")
    ]
    if not measured:
        remedy = "Spell its name as in the evidence, or test it."
        yield Point(
            "overreach", f"No evidence holds a candidate named '{case.candidate.name}'.", remedy, "other-configuration"
        )
    elif not all(any(_recorded(case, each, "weights") for each in (record, *scans)) for record in measured):
        remedy = "Use `run`, harness logs, or a table with a 'weights' column."
        yield Point("open", "The evidence does not record which system produced it.", remedy, "other-configuration")
    rest = f" Only declared: {listing((field for field in declared if field not in checked), 9)}." * (
        len(checked) < len(declared)
    )
    yield Point(
        "holds",
        f"The evidence matches the packet on {listing((field for field in declared if field in checked), 9)}.{rest}",
    )


def the_tasks(case: Case) -> Iterator[Point]:
    tasks, profile = case.packet.tasks, case.profile
    if absent := [task for task in case.tasks if not among(task, (row["task"] for row in profile))]:
        yield Point("open", f"No transport result covers {listing(absent)}.", f"Audit {absent[0]}, with item rows.")
    convergent = {name_key(row["task"]) for row in profile if among(row["task"], tasks.convergent)}
    if case.packet.claim.scope == "broad":
        if len(convergent) < 2:
            remedy = "Add a task family that expresses the construct another way, or narrow the claim."
            yield Point("overreach", "A broad claim rests on one task family.", remedy, "one-task-family")
        elif unsure := [row["task"] for row in profile if row["verdict"] == "undecidable"]:
            yield Point(
                "open", f"Transport is not shown on {listing(unsure)} alone.", f"Add item families to {unsure[0]}."
            )
        if not tasks.discriminant:
            remedy = "Name a neighbouring ability under tasks.discriminant, and add a validity result."
            yield Point("open", "A broad claim has no discriminant task.", remedy)
    yield from benchmark_flags(case)
    for other in tasks.discriminant:
        if not _told_apart(case, other):
            remedy = f"Run `validity` on {listing([*tasks.convergent, other])}, with item rows from many models."
            yield Point("open", f"No validity result tells the claim's tasks apart from {other}.", remedy)
    apart = f", told apart from {listing(tasks.discriminant)}" * bool(tasks.discriminant)
    yield Point(
        "holds",
        f"The evidence covers {listing(case.tasks)}{apart}." + " The claim reaches no further." * (len(convergent) < 2),
    )


def benchmark_flags(case: Case) -> Iterator[Point]:
    for record in case.records("validity"):
        own = [row for row in record.rows("benchmarks") if among(row["benchmark"], case.tasks)]
        if not own:
            yield Point(
                "open", f"A validity result holds none of {listing(case.tasks)}.", "Spell the names alike in both."
            )
        for row in own:
            reasons = [f"it {row['reason']}."] if not row["kept"] and not row["parent"] else []
            for finding in record.findings:
                about = finding.subject.split(", ")
                if (finding.code in _FLAGS and row["benchmark"] in about) or (
                    finding.code in ("weak-convergence", "indistinct") and row["concept"] in about
                ):
                    reasons.append(finding.message)
            if reasons:
                text = f"The validity audit flags {row['benchmark']}: {reasons[-1]}"
                yield Point(
                    "overreach", text, "Resolve the flag, or rest the claim on another benchmark.", "flagged-benchmark"
                )


def _told_apart(case: Case, other: str) -> bool:
    """By abilities that are separate, or by concepts that are distinct. A low correlation alone may be only noise."""

    def apart(record: Record, task: str) -> bool:
        concept = {name_key(row["benchmark"]): row["concept"] for row in record.rows("benchmarks")}
        for row in record.rows("item_pairs"):
            if {name_key(row["a"]), name_key(row["b"])} == {name_key(task), name_key(other)} and row["verdict"] in (
                "separate",
                "one-trait",
            ):
                return bool(row["verdict"] == "separate")
        pair = (concept.get(name_key(task)), concept.get(name_key(other)))
        return any((row["concept"], row["other"]) == pair for row in record.rows("discrimination", verdict="distinct"))

    return all(any(apart(record, task) for record in case.records("validity")) for task in case.packet.tasks.convergent)
