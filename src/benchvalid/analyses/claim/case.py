"""What the evidence holds about one candidate, and how a judgement on it is stated."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

from benchvalid.core.conditions import ONE_TASK
from benchvalid.core.options.packet import Boundary, Packet
from benchvalid.core.record import Record
from benchvalid.core.tables import Row
from benchvalid.core.text import name_key

Weight = Literal["holds", "open", "overreach", "refutes"]


@dataclass(frozen=True)
class Point:
    """One thing that the evidence shows or fails to show. Only `refutes` counts against the claim itself."""

    weight: Weight
    text: str
    remedy: str = ""
    code: str = ""


@dataclass(frozen=True)
class Exhibit:
    file: str
    record: Record
    post_hoc: bool


def among(name: str, names: Iterable[str]) -> bool:
    return name_key(name) in map(name_key, names)


@dataclass(frozen=True)
class Case:
    packet: Packet
    candidate: Boundary
    exhibits: Sequence[Exhibit]

    @cached_property
    def tasks(self) -> list[str]:
        return list(
            dict.fromkeys(
                [*self.packet.tasks.convergent, *self.packet.tasks.operational, *self.packet.thresholds.minimums]
            )
        )

    def records(self, kind: str) -> list[Record]:
        return [exhibit.record for exhibit in self.exhibits if exhibit.record.kind == kind]

    def own(self, record: Record, table: str, **equal: object) -> list[Row]:
        return [row for row in record.rows(table, **equal) if among(row["model"], [self.candidate.name])]

    @cached_property
    def audits(self) -> list[Record]:
        """The transport results that hold this candidate."""
        return [record for record in self.records("transport") if self.own(record, "verdicts")]

    def rows(self, table: str, **equal: object) -> list[Row]:
        return [row for record in self.audits for row in self.own(record, table, **equal)]

    def task_rows(self, record: Record) -> Iterator[Row]:
        """The declared task families in a transport result. Items that name no task are the one declared task."""
        for row in self.own(record, "tasks"):
            if among(row["task"], self.tasks):
                yield row
            elif row["task"] == ONE_TASK and len(self.tasks) == 1:
                yield row | {"task": self.tasks[0]}

    @cached_property
    def profile(self) -> list[Row]:
        return [row for record in self.audits for row in self.task_rows(record)]
