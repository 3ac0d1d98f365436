"""Step 7: was the evidence made under the lock, from the locked design, and is it all that was tried?

An abandoned run that had replies is an attempt, unless it is finished and gives the same replies.
"""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import replace
from enum import StrEnum
from typing import Annotated, Self

from pydantic import BaseModel

from benchvalid.audits.claim.case import Case, Dossier, Exhibit
from benchvalid.audits.claim.points import Point, PointRow, Reason
from benchvalid.audits.transport.verdict import thresholds_in_methods
from benchvalid.core.check import Check
from benchvalid.core.findings import Finding, Outcome
from benchvalid.core.layout import Section
from benchvalid.core.options.packet import Claim, PacketKind, PacketThresholds
from benchvalid.core.record import Record
from benchvalid.core.tables import Evidence, Header, TableRow
from benchvalid.core.text import count, listing
from benchvalid.core.vocabulary import Decision
from benchvalid.core.works import Statement, Statements
from benchvalid.report.listings import declared_columns, listed
from benchvalid.storage.attempts import Draw, distinct
from benchvalid.storage.lock import SEED, Design, Locked, Stamp, differences, differing_parts, nearest_design

_RUN_THE_DESIGN = "Make the evidence with benchvalid run EXPERIMENT --packet PACKET, on the locked experiment."
_DESIGN = "items, sample size, seed and interventions"
_HASH_DIGITS_SHOWN = 12


class AttemptUse(Decision):
    """How an attempt bears on the claim. Only one that is left out counts against it."""

    EVIDENCE = "in the evidence"
    LEFT_OUT = "left out"
    EARLIER_VERSION = "earlier version"
    OTHER_AUDIT = "other audit"


class AttemptRow(TableRow, table="attempts"):
    """One run or audit made with `--packet`. Resuming it, or drawing the same data again, adds no row."""

    attempt: Annotated[int, Header("Attempt")]
    """Its number, from 1 for the oldest."""
    version: Annotated[int, Header("Packet version")]
    """The version of the packet that it was made under."""
    started_at: Annotated[str | None, Header("Started")]
    """A date and time in ISO 8601. Null for evidence whose attempt was not recorded beside this lock."""
    kind: Annotated[str, Header("Audit")]
    """The kind of its result."""
    seed: Annotated[str | None, Header("Seed")]
    """A run's seed. Null for an audit of data made elsewhere."""
    complete: Annotated[bool, Header("Complete")]
    """False for a run that was interrupted, or in which calls failed."""
    use: Annotated[AttemptUse, Header("Use")]
    """How it bears on the claim. 'other audit' is a kind of audit that the packet does not name as evidence."""
    differs_in: Annotated[str, Header("Differs in")]
    """How it differs from the evidence, in words."""


def decide_attempt_use(*, earlier_version: bool, in_evidence: bool, is_run: bool, kind_named: bool) -> AttemptUse:
    """A run always counts, since an audit of another kind could be made from its replies."""
    if earlier_version:
        return AttemptUse.EARLIER_VERSION
    if in_evidence:
        return AttemptUse.EVIDENCE
    if is_run or kind_named:
        return AttemptUse.LEFT_OUT
    return AttemptUse.OTHER_AUDIT


def attempt_rows(dossier: Dossier) -> list[AttemptRow]:
    """Evidence carries the attempts that came before it, so they count wherever it is checked."""
    version, exhibits = dossier.lock.entry.version, dossier.exhibits
    carried = [attempt for exhibit in exhibits for attempt in exhibit.other_attempts]
    shown = [exhibit.draw for exhibit in exhibits]
    rows: list[AttemptRow] = []
    accounted_for: list[Draw] = []
    for attempt in distinct([*carried, *dossier.recorded]):
        draw = attempt.draw
        is_earlier = attempt.version < version
        # One result stands for one attempt, even if it gives the numbers of several.
        matching = [each for each in shown if each.repeats(draw) and each not in accounted_for]
        if not is_earlier:
            accounted_for += matching
        use = decide_attempt_use(
            earlier_version=is_earlier,
            in_evidence=bool(matching),
            is_run=draw.design is not None,
            kind_named=any(each.kind == draw.kind for each in shown),
        )
        row = _as_evidence(draw, len(rows) + 1, attempt.version)
        started_at = attempt.started_at.isoformat(timespec="seconds")
        differs_in = "" if matching or use is AttemptUse.OTHER_AUDIT else _difference(draw, shown)
        rows.append(replace(row, started_at=started_at, complete=attempt.complete, use=use, differs_in=differs_in))
    for exhibit in exhibits:
        if exhibit.stamped and exhibit.draw not in accounted_for:
            accounted_for.append(exhibit.draw)
            rows.append(_as_evidence(exhibit.draw, len(rows) + 1, version))
    return rows


def _as_evidence(draw: Draw, number: int, version: int) -> AttemptRow:
    """All that is known of an attempt which was not recorded beside this lock."""
    return AttemptRow(
        attempt=number,
        version=version,
        started_at=None,
        kind=draw.kind,
        seed=draw.design.get(SEED) if draw.design else None,
        complete=True,
        use=AttemptUse.EVIDENCE,
        differs_in="",
    )


def _difference(draw: Draw, shown: Sequence[Draw]) -> str:
    designs = [each.design for each in shown if each.design]
    if not draw.design or not designs:
        return "the data or the options"
    parts = differing_parts(nearest_design(draw.design, designs), draw.design)
    return listing(parts) or "the replies"


class LockPart(StrEnum):
    PACKET = "packet"
    DESIGN = "design"
    ATTEMPTS = "attempts"


class LockRow(TableRow, table="lock"):
    """One thing that a lock can cover."""

    part: LockPart
    """The packet's fields, the experiment's design, or the count of attempts."""
    covered: bool
    """Whether this lock covered it from the start."""
    detail: str
    """The same, in words."""


class CheckedLock(Stamp):
    """The locked version of the packet that was checked. It is post hoc if any of the evidence is."""

    locked_at: str
    """A date and time in ISO 8601."""
    earlier: int
    """How many versions were locked before this one."""

    @property
    def short_hash(self) -> str:
        return self.hash[:_HASH_DIGITS_SHOWN]


class ClaimSettings(BaseModel):
    """What a claim result keeps of its packet."""

    kind: PacketKind
    accept_post_hoc: bool
    claim: Claim
    sentence: str = ""
    """What the user hoped to say."""
    thresholds: PacketThresholds
    packet: CheckedLock

    @classmethod
    def of(cls, lock: Locked, exhibits: Sequence[Exhibit]) -> Self:
        stamp = lock.stamp(post_hoc=any(exhibit.post_hoc for exhibit in exhibits))
        return cls(
            kind=lock.packet.kind,
            accept_post_hoc=lock.packet.accept_post_hoc,
            claim=lock.packet.claim,
            sentence=lock.packet.inference.sentence,
            thresholds=lock.packet.thresholds,
            packet=CheckedLock(**stamp.model_dump(), locked_at=lock.entry.locked_at.isoformat(), earlier=lock.earlier),
        )


OTHER_DESIGN = Outcome("other-design", "alert", "{file} was made from another design: {changes}.", _RUN_THE_DESIGN)
DESIGN_UNRECORDED = Outcome(
    "other-design", "alert", "{file} does not record that it was made from the locked experiment.", _RUN_THE_DESIGN
)
SEVERAL_ATTEMPTS = Outcome(
    "several-attempts",
    "alert",
    "The evidence leaves out {attempts} under this lock, differing in {differing}.",
    "{first}Raise the packet's version, lock it again, and make the evidence once, with a new --store.",
)
POST_HOC = Outcome(
    "post-hoc",
    "alert",
    "Post hoc evidence, not made under this lock: {files}.",
    "Make new evidence with --packet, or declare accept_post_hoc in a new version.",
)
NOT_LOCKED = Outcome(
    "not-locked",
    "info",
    "{gaps}",
    "In the next version, name the experiment in the packet if there is one, and always give --packet.",
    meaning="The lock did not cover the experiment's design, or the number of attempts.",
)


def decide_gives_scores(kind: str, *, acceptance_test: bool) -> bool:
    """Whether the claim takes its scores from this kind of result, which must then come from a locked design."""
    if acceptance_test:
        return kind in ("transport", "score", "scan")
    return kind == "transport"


def decide_design(*, recorded: bool, locked: bool) -> Reason | None:
    """For a result that gives scores to a packet which names its experiment."""
    if not recorded:
        return Reason.DESIGN_UNRECORDED
    if not locked:
        return Reason.OTHER_DESIGN
    return None


def decide_attempts(uses: Collection[AttemptUse]) -> Reason | None:
    if AttemptUse.LEFT_OUT in uses:
        return Reason.SEVERAL_ATTEMPTS
    return None


def decide_timing(*, post_hoc: bool, accepted: bool) -> Reason | None:
    if post_hoc and not accepted:
        return Reason.POST_HOC
    return None


def the_lock(case: Case, lock: Locked, attempts: Sequence[AttemptRow]) -> Iterator[Point]:
    if lock.entry.designs:
        yield from _the_design(case, lock.entry.designs)
    yield from _the_attempts(case, attempts)
    late = [exhibit.source.name for exhibit in case.exhibits if exhibit.post_hoc]
    if reason := decide_timing(post_hoc=bool(late), accepted=case.packet.accept_post_hoc):
        yield Point.alerting(reason, POST_HOC.about(case.name, PointRow, files=listing(late)))


def _the_design(case: Case, designs: Mapping[str, Design]) -> Iterator[Point]:
    locked = list(designs.values())
    for exhibit in case.exhibits:
        design = exhibit.draw.design
        reason = decide_design(recorded=design is not None, locked=design in locked)
        if not reason or not decide_gives_scores(exhibit.draw.kind, acceptance_test=case.packet.is_acceptance_test):
            continue
        if design is None:
            alert = DESIGN_UNRECORDED.about(case.name, PointRow, file=exhibit.source.name)
        else:
            changes = differences(nearest_design(design, locked), design)
            alert = OTHER_DESIGN.about(case.name, PointRow, file=exhibit.source.name, changes=changes)
        yield Point.alerting(reason, alert)
    made = [exhibit.draw.design for exhibit in case.exhibits]
    not_run = [file for file, design in designs.items() if design not in made]
    if not_run:
        yield Point(Reason.DESIGN_NOT_RUN, f"No evidence comes from {listing(not_run)} as locked.", _RUN_THE_DESIGN)


def _the_attempts(case: Case, attempts: Sequence[AttemptRow]) -> Iterator[Point]:
    reason = decide_attempts([row.use for row in attempts])
    if reason is None:
        return
    left_out = [row for row in attempts if row.use is AttemptUse.LEFT_OUT]
    differing = "; ".join(dict.fromkeys(row.differs_in for row in left_out))
    first = ""
    if not all(row.complete for row in left_out):
        first = "Resume each unfinished run with its own --store, in case it gives the same replies. Or: "
    size = count(len(left_out), "other attempt")
    alert = SEVERAL_ATTEMPTS.about(case.name, PointRow, attempts=size, differing=differing, first=first)
    yield Point.alerting(reason, alert)


def caveats(reasons: Collection[Reason], attempts: Sequence[AttemptRow]) -> str:
    """What a reader of the scores must know of how they were got, as clauses. `reasons` are this step's."""
    clauses = ""
    if Reason.SEVERAL_ATTEMPTS in reasons:
        tried = [row for row in attempts if row.use in (AttemptUse.EVIDENCE, AttemptUse.LEFT_OUT)]
        clauses += f", in evidence chosen from {max(len(tried), 2)} differing attempts"
    if Reason.OTHER_DESIGN in reasons or Reason.DESIGN_UNRECORDED in reasons:
        clauses += ", on a design that is not shown to be the locked one"
    return clauses


def run(dossier: Dossier, evidence: Evidence) -> Iterator[Finding]:
    lock, exhibits, attempts = dossier.lock, dossier.exhibits, attempt_rows(dossier)
    fields = "The lock covers the claim, its predictions, its thresholds and the list of evidence."
    rows = [
        LockRow(part=LockPart.PACKET, covered=True, detail=fields),
        _design_row(lock, exhibits),
        _attempts_row(lock, exhibits, attempts),
    ]
    evidence.put(LockRow, rows)
    evidence.put(AttemptRow, attempts)
    if gaps := [row.detail for row in rows if not row.covered]:
        yield NOT_LOCKED.about(lock.packet.name, LockRow, gaps=" ".join(gaps))


def _design_row(lock: Locked, exhibits: Sequence[Exhibit]) -> LockRow:
    if lock.entry.designs:
        detail = f"The lock covers the {_DESIGN} of {listing(lock.entry.designs)}."
        return LockRow(part=LockPart.DESIGN, covered=True, detail=detail)
    detail = f"The lock did not cover the {_DESIGN}, since the packet names no experiment."
    if any(exhibit.draw.design for exhibit in exhibits):
        detail += " The first run under it fixed them, and they may have been chosen after the lock."
    return LockRow(part=LockPart.DESIGN, covered=False, detail=detail)


def _attempts_row(lock: Locked, exhibits: Sequence[Exhibit], attempts: Sequence[AttemptRow]) -> LockRow:
    earlier = sum(row.use is AttemptUse.EARLIER_VERSION for row in attempts)
    detail = f"On record: {count(len(attempts) - earlier, 'attempt')} under this version"
    detail += f", and {earlier:,} under earlier versions." if earlier else "."
    if not lock.entry.counts_attempts:
        detail += " The lock is of format 1, which did not cover the number of attempts, so there may have been more."
    uncounted = [exhibit.source.name for exhibit in exhibits if not exhibit.stamped]
    if uncounted:
        detail += f" Attempts at {listing(uncounted)} were not counted, since it was not made under this lock."
    return LockRow(part=LockPart.ATTEMPTS, covered=lock.entry.counts_attempts and not uncounted, detail=detail)


def coverage_in_words(record: Record) -> str:
    return " ".join(row.detail for row in record.rows_of(LockRow))


def section(record: Record) -> Section:
    return Section(
        "What did the lock cover, and what was tried?",
        coverage_in_words(record),
        shown=listed("", record.rows_of(AttemptRow), declared_columns),
        evidence=[LockRow.table, AttemptRow.table],
    )


def methods(record: Record) -> Statements:
    settings = record.settings_as(ClaimSettings)
    lock = settings.packet
    yield Statement(f"The saved evidence was checked against version {lock.version} of the claim packet {lock.name}")
    yield Statement(f"Its lock has the hash {lock.short_hash}")
    if lock.post_hoc:
        yield Statement("The packet is post hoc, so the claim was not fixed before the evidence")
    yield from thresholds_in_methods(settings.thresholds.floor, settings.thresholds.tolerance)
    yield Statement("The statistical methods are those of the results that the packet names as evidence")


CHECK = Check(run, [LockRow, AttemptRow], section, methods)
