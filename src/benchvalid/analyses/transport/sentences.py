"""What a verdict permits, and what it does not."""

from collections.abc import Iterator

from benchvalid.analyses.transport.grade import hidden_effects
from benchvalid.core.findings import Finding
from benchvalid.core.options.transport import TransportOptions
from benchvalid.core.tables import Row
from benchvalid.core.text import number


def sentences(model: str, verdict: str | None, canonical: float, floor: float, options: TransportOptions) -> Row:
    changes = f"{options.shortcut_name} was blocked and {options.interface_name} was changed"
    scores = (
        f"{model} scored {number(canonical, 1)} under the canonical protocol, and as low as {number(floor, 1)} with "
        f"{options.shortcut_name} blocked."
    )
    if verdict == "supported":
        permits = (
            f"On these items, {model} stayed within {options.tolerance:g} points and above {options.floor:g} "
            f"when {changes}."
        )
        refuses = "It does not show a general capability, other tasks, or freedom from shortcuts that were not tested."
    elif verdict == "refuted":
        permits = scores
        refuses = (
            "It does not permit reading the canonical score as the capability, nor does it show that the "
            "capability is absent."
        )
    else:
        permits, refuses = scores, "It does not permit saying that the score transports, or that it fails to."
    return {"permits": permits, "does_not_permit": refuses}


def verdict_findings(row: Row, effects: dict[str, float], options: TransportOptions) -> Iterator[Finding]:
    model, verdict = row["model"], row["verdict"]
    if row["grade"] == "transport-supported" and (hidden := hidden_effects(effects, options.tolerance or 0)):
        message = f"{model} passes the published grade only on average. {hidden}"
        yield Finding("grade-hides-effect", "alert", model, message, "Do not cite the grade without these effects.")
    if verdict is None:
        sizes = f"Shortcut effect {number(effects['shortcut'], 1)}, interface effect {number(effects['interface'], 1)}."
        yield Finding("estimates", "result", model, f"{row['permits']} {sizes}")
    else:
        message = f"Transport is {verdict} for {model} (grade {row['grade']}): {row['reason']}."
        remedy = f"{row['permits']} {row['does_not_permit']}"
        yield Finding(f"transport-{verdict}", "alert" if verdict == "refuted" else "result", model, message, remedy)


def threshold_findings(options: TransportOptions) -> list[Finding]:
    if options.floor is not None and options.tolerance is not None:
        return []
    remedy = "Choose --floor and --tolerance from the decision at stake, before you look at the scores."
    return [Finding("no-thresholds", "warning", "thresholds", "There are estimates, but no grade or verdict.", remedy)]
