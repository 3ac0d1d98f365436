"""Steps 3 and 5: were the false friends blocked, did the controls behave, and did the packet's predictions hold?"""

from collections.abc import Collection, Iterator

from benchvalid.audits.claim.case import Case, TransportAudit, among, same_name
from benchvalid.audits.claim.points import Point, PointRow, Reason
from benchvalid.audits.transport.controls import ControlRow, ControlStatus
from benchvalid.audits.transport.design import Factor
from benchvalid.audits.transport.interfaces import InterfaceRow
from benchvalid.audits.transport.trial import MinimumStatus
from benchvalid.audits.transport.trial import Verdict as Transport
from benchvalid.audits.transport.verdict import VerdictRow
from benchvalid.core.conditions import Control, bare_interface
from benchvalid.core.findings import Outcome
from benchvalid.core.options.packet import PacketThresholds, Prediction
from benchvalid.core.options.transport import EVERY_TASK
from benchvalid.core.text import listing, name_key, stated

_MAKE_IT_AGAIN = "Make it again with --packet."
_NARROW_THE_CLAIM = "Narrow the claim to the canonical protocol, or change the system and test a new version."


MINIMUM_FAILED = Outcome(
    "failed-minimum",
    "alert",
    "It fails the hard minimum of {row.minimum:g} on {row.task}, at {score}, whatever the average.",
    "Improve the system on {row.task}, or leave that use out.",
)
TASK_REFUTED = Outcome(
    "failed-minimum", "alert", "Transport is refuted on {tasks}, which the average hides.", _NARROW_THE_CLAIM
)


def decide_recognised_in_table(*, named: bool, planned_in_role: int, lacks_control: bool) -> bool:
    """A table lists no interventions, so it shows that one ran by its name, or by being the only one of its role."""
    if lacks_control:
        return False
    return named or planned_in_role == 1


def decide_minimum(status: MinimumStatus | None, *, declared: bool) -> Reason | None:
    if status is MinimumStatus.FAILED:
        return Reason.MINIMUM_FAILED
    if declared and status is not MinimumStatus.MET:
        return Reason.MINIMUM_UNDECIDED
    return None


def decide_transport(
    pooled: Transport | None, declared: Collection[Transport | None], *, only_declared: bool
) -> Reason:
    """Tasks that the packet does not name must neither carry nor sink the claim, so with any, `pooled` is ignored."""
    if only_declared and pooled is Transport.REFUTED:
        return Reason.TRANSPORT_REFUTED
    if Transport.REFUTED in declared:
        return Reason.TASK_REFUTED
    if only_declared and pooled is Transport.SUPPORTED:
        return Reason.TRANSPORT_SUPPORTED
    if only_declared:
        return Reason.TRANSPORT_UNDECIDABLE
    if set(declared) == {Transport.SUPPORTED}:
        return Reason.OWN_TASKS_SUPPORTED
    return Reason.OWN_TASKS_UNDECIDED


def decide_control(kind: Control, status: ControlStatus, *, predicted: bool) -> Reason | None:
    """A negative control that moves refutes the claim even if the packet did not predict anything of it."""
    if kind is Control.NEGATIVE and status is ControlStatus.MOVED:
        return Reason.CONTROL_FAILED
    if kind is Control.POSITIVE and status is ControlStatus.STABLE:
        return Reason.CONTROL_FAILED if predicted else Reason.UNPREDICTED_CONTROL_FAILED
    if status is ControlStatus.UNDECIDED and predicted:
        return Reason.CONTROL_UNDECIDED
    return None


def the_construct(case: Case) -> Iterator[Point]:
    planned = case.packet.interventions
    friends = case.packet.construct_map.false_friends
    blockers = [each.name for each in planned if each.prediction == "stable" and _was_run(case, each)]
    for friend in friends:
        if not among(friend.blocked_by, blockers):
            text = f"No intervention that was run blocks '{friend.route}'."
            yield Point(Reason.FALSE_FRIEND_OPEN, text, f"Run '{friend.blocked_by}'.")

    controls = case.audited(ControlRow)
    if comparable(case):
        for row in controls:
            predicted = any(each.role == row.control for each in planned)
            if reason := decide_control(row.control, row.status, predicted=predicted):
                yield _control_point(reason, row)

    engagement = "No positive control shows that the construct was engaged."
    if any(row.control is Control.POSITIVE and row.status is ControlStatus.MOVED for row in controls):
        engagement = "The score fell under the positive control."
    yield Point(Reason.ROUTES_BLOCKED, f"Blocked: {listing(friend.route for friend in friends)}. {engagement}")


def _control_point(reason: Reason, row: ControlRow) -> Point:
    drop = stated(row, 1)
    if reason is Reason.CONTROL_UNDECIDED:
        return Point(reason, f"The {row.control} control is undecided, at a drop of {drop}.", "Add item families.")
    should = "should" if row.control is Control.POSITIVE else "should not"
    text = f"The {row.control} control {should} have lowered the score; the drop was {drop}."
    return Point(reason, text, "Find what carries the score, and redesign the task.")


def the_interventions(case: Case) -> Iterator[Point]:
    if not case.audits:
        yield Point(Reason.NO_TRANSPORT_RESULT, "No transport result holds this candidate.", _MAKE_IT_AGAIN)
        return
    if different := _other_thresholds(case):
        text = f"The transport result was judged with another {listing(different)} than the packet's."
        yield Point(Reason.OTHER_THRESHOLDS, text, _MAKE_IT_AGAIN)
        return
    yield from _predictions(case)
    yield from _minimums(case)
    for audit in case.audits:
        for pooled in audit.rows(VerdictRow):
            yield _transport(case, audit, pooled)


def _predictions(case: Case) -> Iterator[Point]:
    planned = case.packet.interventions
    skipped = [repr(each.name) for each in planned if not _was_run(case, each)]
    if skipped:
        text = f"The evidence does not show that {listing(skipped)} ran."
        yield Point(Reason.INTERVENTION_NOT_RUN, text, "Run it under that name.")
    unplanned = [factor for factor in Factor if all(each.role != factor for each in planned)]
    if unplanned:
        text = f"The packet made no prediction about any {listing(unplanned)}."
        yield Point(Reason.NO_PREDICTION, text, "Add one in a new version.")


def _minimums(case: Case) -> Iterator[Point]:
    for row in case.profile:
        reason = decide_minimum(row.status, declared=among(row.task, case.packet.thresholds.minimums))
        if reason is Reason.MINIMUM_FAILED:
            yield Point.alerting(reason, MINIMUM_FAILED.about(case.name, PointRow, row=row, score=stated(row, 1)))
        elif reason is Reason.MINIMUM_UNDECIDED:
            text = f"The hard minimum on {row.task} is not shown to hold or to fail, at {stated(row, 1)}."
            yield Point(reason, text, f"Add item families to {row.task}.")


def _transport(case: Case, audit: TransportAudit, pooled: VerdictRow) -> Point:
    tasks = audit.declared_tasks
    reason = decide_transport(pooled.verdict, [row.verdict for row in tasks], only_declared=audit.only_declared_tasks)
    together = " on the task families together" if len(tasks) > 1 else ""
    match reason:
        case Reason.TRANSPORT_REFUTED:
            return Point(reason, f"Transport is refuted{together}: {pooled.reason}.", _NARROW_THE_CLAIM)
        case Reason.TASK_REFUTED:
            refuted = listing(row.task for row in tasks if row.verdict is Transport.REFUTED)
            return Point.alerting(reason, TASK_REFUTED.about(case.name, PointRow, tasks=refuted))
        case Reason.TRANSPORT_SUPPORTED:
            return Point(reason, f"Transport is supported{together}: {pooled.reason}.")
        case Reason.TRANSPORT_UNDECIDABLE:
            remedy = "Mend that, and run the audit again."
            if pooled.families_needed:
                remedy = f"Run the audit on about {pooled.families_needed:,} item families."
            return Point(reason, f"Transport is undecided{together}: {pooled.reason}.", remedy)
        case Reason.OWN_TASKS_SUPPORTED:
            return Point(reason, f"Transport is supported on {listing(row.task for row in tasks)}.")
    return Point(reason, "Transport is not shown on the packet's own task families.", "Add item families to them.")


def _was_run(case: Case, prediction: Prediction) -> bool:
    """Whether every transport result shows that the intervention ran."""
    return bool(case.audits) and all(_shows(case, audit, prediction) for audit in case.audits)


def _shows(case: Case, audit: TransportAudit, prediction: Prediction) -> bool:
    listed = audit.settings.interventions
    if listed is not None:
        return any(same_name(each.name, prediction.name) and each.role == prediction.role for each in listed)
    names = [row.bare_name for row in audit.rows(InterfaceRow)]
    lacks_control = False
    if prediction.kind == "control":
        lacks_control = all(row.control != prediction.role for row in audit.rows(ControlRow))
    else:
        names.append(audit.settings.name_of(Factor(prediction.kind)))
    return decide_recognised_in_table(
        named=among(prediction.name, names),
        planned_in_role=sum(each.role == prediction.role for each in case.packet.interventions),
        lacks_control=lacks_control,
    )


def comparable(case: Case) -> bool:
    """Whether there is transport evidence, and all of it was judged by the packet's thresholds."""
    return bool(case.audits) and not _other_thresholds(case)


def _other_thresholds(case: Case) -> list[str]:
    """The thresholds in which any transport result differs from the packet."""
    names = [name for audit in case.audits for name in _differences(case.packet.thresholds, audit)]
    return list(dict.fromkeys(names))


def _differences(packet: PacketThresholds, audit: TransportAudit) -> list[str]:
    used, stress = audit.settings, packet.stress
    agrees = {
        "floor": used.floor == packet.floor,
        "tolerance": used.tolerance == packet.tolerance,
        "expected_drop": used.expected_drop == packet.expected_drop,
        "minimums": _same_minimums(packet, audit),
        "stress tests": all(among(name, stress) or among(bare_interface(name), stress) for name in used.stress),
    }
    return [name for name, same in agrees.items() if not same]


def _same_minimums(packet: PacketThresholds, audit: TransportAudit) -> bool:
    """Only on the task families that this result holds."""
    used = {name_key(task): points for task, points in audit.settings.minimums.items()}
    held = [row.task for row in audit.declared_tasks]
    for task, points in packet.minimums.items():
        if among(task, held) and used.get(name_key(task), used.get(EVERY_TASK)) != points:
            return False
    return True
