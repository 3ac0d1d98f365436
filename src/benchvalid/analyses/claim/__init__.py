"""What am I allowed to say?"""

from collections.abc import Iterator, Mapping, Sequence

from benchvalid.analyses.claim.acceptance import suite_scores, the_completeness, the_suite
from benchvalid.analyses.claim.case import Case, Exhibit, Point, Weight
from benchvalid.analyses.claim.predictions import the_construct, the_interventions
from benchvalid.analyses.claim.rivals import NEXT_TESTS, RULED_OUT, UNTESTED, Standing, rivals_of, the_scoring
from benchvalid.analyses.claim.scope import benchmark_flags, the_candidate, the_claim, the_tasks
from benchvalid.analyses.claim.sentence import permitted
from benchvalid.core.findings import Finding, Severity
from benchvalid.core.options.packet import Packet
from benchvalid.core.tables import ESTIMATE, Evidence, Row, frame
from benchvalid.core.text import listing

_STATUS = {"refutes": "failed", "overreach": "failed", "open": "undecided", "holds": "passed"}
"""Worst first."""
_URGENCY = ("candidate", "interventions", "construct", "claim", "tasks", "scoring", "inference")
_VERDICTS: dict[str, Weight] = {"refuted": "refutes", "undecidable": "open", "supported": "holds"}


def check_claim(packet: Packet, exhibits: Sequence[Exhibit]) -> Evidence:
    steps: list[Row] = []
    claims, rivals, cells, findings = [], [], [], []
    for candidate in packet.candidates:
        case, model = Case(packet, candidate, exhibits), {"model": candidate.name}
        standings = (
            rivals_of(case)
            if packet.kind == "capability"
            else dict.fromkeys(NEXT_TESTS, Standing(UNTESTED, "an acceptance test does not ask"))
        )
        points = _points(case, standings)
        claims.append(model | _conclusion(case, points, standings))
        reach = f"The evidence reaches the rung '{claims[-1]['level']}', and the claim is {claims[-1]['verdict']}."
        points["inference"].append(Point(_VERDICTS[claims[-1]["verdict"]], reach))
        steps += [model | _step(name, own) for name, own in points.items()]
        rivals += [model | {"rival": name, **standing._asdict()} for name, standing in standings.items()]
        cells += [
            row | model | {"tasks": listing(each["task"] for each in case.own(record, "tasks"))}
            for record in case.audits
            for row in case.own(record, "cells")
        ]
        findings += [
            Finding(point.code, "alert", candidate.name, point.text, point.remedy)
            for own in points.values()
            for point in own
            if point.code
        ]
    decision = _decision(packet, claims)
    for claim in claims:
        severity: Severity = "result" if claim["verdict"] == "supported" else "alert"
        message = (
            f"The claim is {claim['verdict']} for {claim['model']}. {claim['why']} You may say: {claim['sentence']}"
        )
        findings.insert(
            0,
            Finding(
                f"claim-{claim['verdict']}",
                severity,
                claim["model"],
                " ".join(message.split()),
                f"Next test: {claim['next_test']}",
            ),
        )
    findings.append(Finding("decision", "result", packet.name, f"Decision: {decision['decision']}", decision["advice"]))
    texts = dict.fromkeys(("model", "verdict", "level", "sentence", "why", "ruled_out", "remaining", "next_test"), str)
    tables = {
        "decision": frame([decision], verdict=str, decision=str, recommended=str, advice=str),
        "claims": frame(claims, **texts, canonical=float, **ESTIMATE),
        "steps": frame(steps, step=str, status=str, detail=str, model=str),
        "rivals": frame(rivals, model=str, rival=str, status=str, detail=str),
        "cells": frame(cells, model=str, tasks=str, cell=str, item_families=int, **ESTIMATE),
        "evidence": frame(
            (
                {
                    "kind": each.record.kind,
                    "file": each.file,
                    "timing": "post hoc" if each.post_hoc else "under the lock",
                }
                for each in exhibits
            ),
            kind=str,
            file=str,
            timing=str,
        ),
    }
    return Evidence(tables, findings)


def _points(case: Case, standings: dict[str, Standing]) -> dict[str, list[Point]]:
    capability = case.packet.kind == "capability"
    return {
        "claim": list(the_claim(case)),
        "candidate": list(the_candidate(case)),
        "construct": list(the_construct(case)) if capability else [],
        "tasks": list(the_tasks(case)) if capability else [*benchmark_flags(case), *the_suite(case)],
        "interventions": list(the_interventions(case)) if capability else [],
        "scoring": list(the_scoring(case, standings) if capability else the_completeness(case)),
        "inference": list(_timing(case)),
    }


def _timing(case: Case) -> Iterator[Point]:
    if (late := [exhibit.file for exhibit in case.exhibits if exhibit.post_hoc]) and not case.packet.accept_post_hoc:
        remedy = "Make new evidence with --packet, or declare accept_post_hoc in a new version."
        yield Point("open", f"Post hoc evidence, not made under this lock: {listing(late)}.", remedy, "post-hoc")


def _step(name: str, points: Sequence[Point]) -> Row:
    if not points:
        return {"step": name, "status": "not needed", "detail": "An acceptance test does not ask."}
    against = sorted(
        (point for point in points if point.weight != "holds"), key=lambda point: list(_STATUS).index(point.weight)
    )
    shown = against or points
    return {
        "step": name,
        "status": _STATUS[shown[0].weight],
        "detail": " ".join(dict.fromkeys(point.text for point in shown)),
    }


def _conclusion(case: Case, points: Mapping[str, Sequence[Point]], standings: Mapping[str, Standing]) -> Row:
    against = [point for step in _URGENCY for point in points[step] if point.weight != "holds"]
    refuting = [point for point in against if point.weight == "refutes"]
    # Evidence about another system cannot refute this one either.
    foreign = any(point.code == "other-configuration" for point in against)
    verdict = "refuted" if refuting and not foreign else "undecidable" if against else "supported"
    first = refuting[0] if verdict == "refuted" else against[0] if against else None
    remaining = [name for name in NEXT_TESTS if standings[name].status != RULED_OUT]
    level, sentence = permitted(case, points)
    floors = [row for row in case.profile if row["estimate"] is not None]
    suite = [{"estimate": score, "canonical": score} for _, score in suite_scores(case)]
    lowest = min(floors if case.packet.kind == "capability" else suite, key=lambda row: row["estimate"], default={})
    usual = NEXT_TESTS[remaining[0]] if remaining else "Repeat the audit on another task family."
    return {
        "verdict": verdict, "level": level, "sentence": sentence, "why": first.text if first else "",
        "ruled_out": listing(name for name in standings if name not in remaining), "remaining": listing(remaining),
        "next_test": first.remedy if first else usual,
        "canonical": max((row["estimate"] for row in case.rows("cells", cell="A")), default=lowest.get("canonical")),
        **{name: lowest.get(name) for name in ESTIMATE},
    }  # fmt: skip


def _decision(packet: Packet, claims: Sequence[Row]) -> Row:
    """A choice needs one candidate to pass, and any other decision needs all."""
    pick = max if packet.claim.decision_kind == "select" else min
    verdict = pick((claim["verdict"] for claim in claims), key=list(_VERDICTS).index)
    row: Row = {"verdict": verdict, "decision": getattr(packet.inference, f"if_{verdict}"), "advice": ""}
    if len(claims) > 1:
        row["advice"] = "No candidate can be recommended."
        if passing := [claim for claim in claims if claim["verdict"] == "supported"]:
            best = max(passing, key=lambda claim: claim["estimate"])
            leader = max(claims, key=lambda claim: (claim["canonical"] or 0, claim is best))
            headline = f", though {leader['model']} has the higher headline" * (leader is not best)
            advice = (
                f"Choose {best['model']}: of those that pass it has the highest floor, "
                f"{best['estimate']:.1f}{headline}."
            )
            row |= {"recommended": best["model"], "advice": advice}
    return row
