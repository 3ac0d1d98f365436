"""The Construct Transport Audit."""

from collections.abc import Mapping, Sequence
from numbers import Real
from typing import Any, Literal, TypeAlias

from benchvalid.analyses.transport import audit_transport
from benchvalid.analyses.transport.totals import audit_totals
from benchvalid.api.inputs import Assignments, Names, Sources, header_map, names_of, several, sort_inputs
from benchvalid.api.packets import PacketPath, applicable, open_packet, packet_thresholds, stamped_by_age
from benchvalid.api.result import Result
from benchvalid.core.options.transport import TransportOptions
from benchvalid.core.record import Record
from benchvalid.errors import InputError
from benchvalid.readers.conditions import read_conditions
from benchvalid.readers.logs import Logs

Cells: TypeAlias = Sequence[float] | Sequence[Sequence[float]] | Mapping[str, Sequence[float]]
ByTask: TypeAlias = Mapping[str, float] | Sequence[str] | float


def transport(
    scores: Sources = (),
    *,
    cells: Cells = (),
    name: Names = (),
    column: Assignments = None,
    metric: Names = (),
    subtasks: bool = False,
    floor: float | None = None,
    tolerance: float | None = None,
    expected_drop: float | None = None,
    minimum: ByTask = (),
    weight: ByTask = (),
    stress: Names = (),
    intervals: Literal["jackknife", "bootstrap"] = "jackknife",
    available: Names = (),
    blocked: Names = (),
    familiar: str | None = None,
    altered: Names = (),
    scale: float | None = None,
    shortcut_name: str = "the shortcut",
    interface_name: str = "the interface",
    failed_check: Names = (),
    seed: int = 0,
    packet: PacketPath = None,
) -> Result:
    """Does the score survive blocking a shortcut and changing the interface?

    Give item rows as `scores`, or the four totals A to D as `cells`: for one candidate, or several by name.
    """
    options, sources, columns = TransportOptions.among(locals()), several(scores), header_map(column)
    lock = open_packet(packet)
    options = TransportOptions.checked(options.model_dump() | packet_thresholds(lock, options.model_dump()))
    settings = options.model_dump(mode="json") | {"column": columns}
    if bool(sources) == bool(len(cells)):
        raise InputError("Give either a table, as in: benchvalid transport PATH, or four scores with --cells A B C D.")
    if not sources:
        if options.minimum or options.weight or options.stress or options.scale:
            raise InputError("--minimum, --weight, --stress and --scale need a table. Leave them out with --cells.")
        record = Record.of("transport", audit_totals(_named(cells, name), options), settings, [])
        return Result(stamped_by_age(record, lock, sources))
    inputs = sort_inputs(sources, columns, metric, subtasks=subtasks, need_items=True)
    lack = (
        "no sample's metadata names an interface. Add item_family, shortcut and interface, or map them with --column."
    )
    conditions = read_conditions(inputs.with_rows(Logs.condition_rows, lack), columns, options)
    settings |= {"metric": names_of(metric), "subtasks": subtasks}
    if lock:
        options = applicable(options, [*conditions.rows["task"].unique(), *conditions.rows["interface"].unique()])
    inputs.manifests.extend([] if conditions.manifest is None else [conditions.manifest])
    record = inputs.record("transport", audit_transport(conditions, options), settings, conditions.sources)
    return Result(stamped_by_age(record, lock, sources))


def _named(cells: Cells, name: Names) -> dict[str, Sequence[float]]:
    listed: list[Any] = list(cells.values()) if isinstance(cells, Mapping) else list(cells)
    listed = [listed] if isinstance(listed[0], Real | str) else listed
    names = list(cells) if isinstance(cells, Mapping) else [name] if isinstance(name, str) else list(name)
    names = names or [f"candidate {n}" if len(listed) > 1 else "the candidate" for n in range(1, len(listed) + 1)]
    if len(set(names)) != len(listed) or len(names) != len(listed):
        raise InputError("--name: give one for each --cells, and no two alike.")
    if any(not hasattr(four, "__len__") or len(four) != 4 for four in listed):
        raise InputError("--cells: give four scores for each candidate, in the order A B C D.")
    return dict(zip(map(str, names), map(tuple, listed), strict=True))
