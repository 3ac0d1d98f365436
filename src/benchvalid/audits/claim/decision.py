"""What does the packet say to do? One verdict for all its candidates, which gives the exit status."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

from benchvalid.audits.claim.case import Dossier
from benchvalid.audits.claim.lock import ClaimSettings
from benchvalid.audits.claim.points import Reason
from benchvalid.audits.claim.verdict import REFUTED, UNDECIDED, ClaimRow, Verdict
from benchvalid.core.check import Check
from benchvalid.core.findings import Effect, Finding, Outcome
from benchvalid.core.layout import Answer, Cell, Subject
from benchvalid.core.options.packet import Packet
from benchvalid.core.record import Record
from benchvalid.core.tables import Evidence, TableRow
from benchvalid.core.text import stated
from benchvalid.report.answers import attention_first, picture


class DecisionRow(TableRow, table="decision"):
    """The packet's one verdict, and the decision that the packet tied to it."""

    verdict: Verdict
    """To select, one candidate must be supported. For any other decision, all must."""
    decision: str
    """What the packet said it would do on this verdict."""
    recommended: str | None
    """Of several candidates, the supported one with the best lowest score."""
    advice: str
    """The choice among several candidates, in words."""


_STATE_ANOTHER_SCORE = (
    *(Reason.TRANSPORT_REFUTED, Reason.TRANSPORT_UNDECIDABLE, Reason.MINIMUM_FAILED, Reason.MINIMUM_UNDECIDED),
    *(Reason.CONTROL_FAILED, Reason.UNPREDICTED_CONTROL_FAILED, Reason.CONTROL_UNDECIDED, Reason.UNDER_BAR),
)
"""A row with one of these reasons has a number of its own, so a marker for another would mislead."""
_SAID = "What the packet said to do if the claim is "
IF_SUPPORTED = Outcome("decision", "result", "Decision: {row.decision}", "{row.advice}", meaning=_SAID + "supported.")
IF_REFUTED = replace(IF_SUPPORTED, meaning=_SAID + "refuted.", effect=Effect.FAILS)
IF_UNDECIDED = replace(IF_SUPPORTED, meaning=_SAID + "undecided.", effect=Effect.BLOCKS)
_OUTCOMES = {Verdict.SUPPORTED: IF_SUPPORTED, Verdict.REFUTED: IF_REFUTED, Verdict.UNDECIDABLE: IF_UNDECIDED}


def decide_packet_verdict(verdicts: Iterable[Verdict], *, selecting: bool) -> Verdict:
    """A choice needs one candidate to pass, and any other decision needs all."""
    worst_first = sorted(verdicts, key=list(Verdict).index)
    return worst_first[-1] if selecting else worst_first[0]


def decide_recommended(verdicts: Sequence[Verdict], floors: Sequence[float | None]) -> int | None:
    """The position of the supported candidate with the highest floor."""
    supported = {}
    for position, (verdict, floor) in enumerate(zip(verdicts, floors, strict=True)):
        if verdict is Verdict.SUPPORTED and floor is not None:
            supported[position] = floor
    return max(supported, key=lambda position: supported[position], default=None)


def run(dossier: Dossier, evidence: Evidence) -> Iterator[Finding]:
    packet = dossier.lock.packet
    row = _decision_row(packet, evidence.rows_of(ClaimRow))
    evidence.put(DecisionRow, [row])
    yield _OUTCOMES[row.verdict].about(packet.name, DecisionRow, row=row)


def _decision_row(packet: Packet, claims: Sequence[ClaimRow]) -> DecisionRow:
    verdicts = [claim.verdict for claim in claims]
    verdict = decide_packet_verdict(verdicts, selecting=packet.claim.decision_kind == "select")
    decisions = {
        Verdict.SUPPORTED: packet.inference.if_supported,
        Verdict.REFUTED: packet.inference.if_refuted,
        Verdict.UNDECIDABLE: packet.inference.if_undecidable,
    }
    recommended, advice = None, ""
    if len(claims) > 1:
        position = decide_recommended(verdicts, [claim.estimate for claim in claims])
        if position is None:
            advice = "No candidate can be recommended."
        else:
            recommended, advice = claims[position].model, _advice(claims[position], claims)
    return DecisionRow(verdict=verdict, decision=decisions[verdict], recommended=recommended, advice=advice)


def _advice(best: ClaimRow, claims: Sequence[ClaimRow]) -> str:
    advice = f"Choose {best.model}: of those that pass it does best on its worst task family, at {best.estimate:.1f}"
    # Of equal usual scores, `max` keeps the first.
    leader = max([best, *claims], key=lambda claim: claim.canonical or 0)
    if leader is best:
        return f"{advice}."
    return f"{advice}, though {leader.model} has the higher usual score."


def answer(record: Record) -> Answer:
    """It is stored in the result, and the exit status, the terminal and the page all read it."""
    settings = record.settings_as(ClaimSettings)
    (decision,) = record.rows_of(DecisionRow)
    floor = settings.thresholds.floor
    subjects = attention_first(_subject(claim, floor) for claim in record.rows_of(ClaimRow))
    advice = f"The claim is {decision.verdict.words}, and for that your packet says: {decision.decision}"
    pictured = "Lowest score on its worst task family"
    if floor is not None:
        pictured += f", against the floor of {floor:g}"
    unknown = []
    if settings.packet.post_hoc:
        unknown.append("Some evidence is post hoc: it was not made under the lock.")
    exit_status = _OUTCOMES[decision.verdict].effect.exit_status(strict=False)
    return Answer(f"{advice} {decision.advice}".strip(), "candidate", subjects, pictured, unknown, exit_status)


def _subject(claim: ClaimRow, floor: float | None) -> Subject:
    reason = "The evidence bears out the claim, as tested." if claim.verdict is Verdict.SUPPORTED else claim.why
    card = [("What may be said", Cell(claim.sentence)), ("Next test", Cell(claim.next_test))]
    if claim.estimate is not None:
        card.append(("On its worst task family", Cell(stated(claim, 1), "Its lowest score there.")))
    drawing = None if claim.reason in _STATE_ANOTHER_SCORE else picture(claim, 0, 100, digits=1, rule=floor)
    codes = [REFUTED.code, UNDECIDED.code]
    return Subject(claim.model, claim.verdict.words, claim.verdict.tone, reason, drawing, card=card, codes=codes)


CHECK = Check(run, [DecisionRow])
