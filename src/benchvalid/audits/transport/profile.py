"""What does the average hide? Task families with their minimums and weights, stress tests, and the worst items."""

import math
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Annotated, Self

import numpy as np

from benchvalid.audits.transport import conduct, controls
from benchvalid.audits.transport.candidates import Candidate, Lineup
from benchvalid.audits.transport.cells import drawn, floor_line, only_varied
from benchvalid.audits.transport.conduct import ConductRow
from benchvalid.audits.transport.design import (
    REFUTING_TAIL,
    ROUNDING,
    SUPPORTING_TAIL,
    Design,
    Factor,
    Measure,
    Sample,
    ShortcutLevel,
    distinct,
    operating,
    without_controls,
)
from benchvalid.audits.transport.trial import MinimumStatus, Reason, Trial, Verdict, decide_minimum, trials_of
from benchvalid.core.check import Check
from benchvalid.core.findings import Finding, Outcome
from benchvalid.core.layout import Section
from benchvalid.core.options.transport import EVERY_TASK, Thresholds, by_task
from benchvalid.core.record import Record
from benchvalid.core.tables import Evidence, Header, TableRow
from benchvalid.core.text import defined, listing, resolve, stated
from benchvalid.core.vocabulary import tone_of
from benchvalid.errors import InputError
from benchvalid.report.charts import Mark, forest
from benchvalid.report.listings import Shown, saved
from benchvalid.stats.resample import Resamples

_HEAVIEST_WEIGHT = 1e9
_WORST_FAMILIES_LISTED = 10
_MOST_DRAWN = 80


class TaskRow(TableRow, table="tasks"):
    """One candidate's lowest score and verdict on one task family, worst first."""

    model: Annotated[str, Header("Model")]
    """The candidate."""
    task: Annotated[str, Header("Task")]
    """The task family."""
    item_families: Annotated[int, Header("Item families")]
    """The fewest item families in any of its cells that have scores."""
    canonical: Annotated[float | None, Header("Usual score")]
    """The score in cell A, in points."""
    estimate: Annotated[float | None, Header("Lowest score")]
    """The lowest score with the shortcut blocked, in points."""
    low: float | None
    """The lower end of its 95% interval."""
    high: float | None
    """The upper end of its 95% interval."""
    verdict: Annotated[Verdict | None, Header("Verdict")]
    """Whether the score transports on this task family alone. Null without a floor and a tolerance."""
    minimum: Annotated[float | None, Header("Minimum")]
    """Its hard minimum in points, if it has one."""
    status: Annotated[MinimumStatus | None, Header("Status")]
    """Whether the lowest score clears that minimum."""
    weight: Annotated[float, Header("Weight")]
    """Its share of the average, from 0 to 1."""
    worst: Annotated[bool, Header("Worst")]
    """Whether it has this candidate's lowest score."""
    reasons: tuple[Reason, ...] | None = None
    """Why it has this verdict. Null in a result that was saved without them."""


class AverageRow(TableRow, table="averages"):
    """One candidate's weighted average over task families."""

    model: str
    """The candidate."""
    measure: Measure
    """What is averaged."""
    estimate: float
    """The average, in points."""
    low: float | None
    """The lower end of its 95% interval."""
    high: float | None
    """The upper end of its 95% interval."""
    rule: str
    """How the task families were weighted, in words."""


class StressRow(TableRow, table="stress"):
    """One candidate's score in a stress test, which does not count towards its lowest score."""

    model: str
    """The candidate."""
    condition: str
    """The interface or task that is a stress test."""
    shortcut: ShortcutLevel
    """Whether the shortcut was available or blocked."""
    estimate: float
    """The score, in points."""
    low: float | None
    """The lower end of its 95% interval."""
    high: float | None
    """The upper end of its 95% interval."""


class WorstFamilyRow(TableRow, table="worst_families"):
    """One of the ten item families on which a candidate loses most."""

    model: Annotated[str, Header("Model")]
    """The candidate."""
    item_family: Annotated[str, Header("Item family")]
    """The item family."""
    canonical: Annotated[float, Header("Usual score")]
    """Its score in cell A, in points."""
    floor: Annotated[float, Header("Lowest score")]
    """Its lowest score with the shortcut blocked, in points."""


_MINIMUM = " the hard minimum of {minimum:g} on {task}: {score}."
FAILS_MINIMUM = Outcome("minimum-missed", "alert", "{names} fails" + _MINIMUM, "No average can make up for this.")
MAY_FAIL_MINIMUM = replace(FAILS_MINIMUM, sentence="{names} may fail" + _MINIMUM)
WORST_TASK = Outcome(
    "worst-task", "result", "The worst task family for {names} is {task}, with a lowest score of {score}."
)
REFUTED_ON_SOME = Outcome("worst-task", "alert", WORST_TASK.sentence + " Transport is refuted on {refuted}.")
MOVED_ON_SOME = Outcome("worst-task", "alert", "The interface moves {names} beyond the tolerance on {refuted}.")


def decide_minimum_missed(floor: float | None, minimum: float | None) -> bool:
    """As estimated, which is worth an alert before it is shown."""
    return floor is not None and minimum is not None and floor < minimum - ROUNDING


def decide_split(verdicts: Collection[Verdict | None]) -> bool:
    """Whether transport is refuted on some task families and not on others."""
    return Verdict.REFUTED in verdicts and any(verdict is not Verdict.REFUTED for verdict in verdicts)


@dataclass(frozen=True)
class TaskRules:
    """What the user asked of each task family."""

    minimums: Mapping[str, float]
    weights: Mapping[str, float]
    """Every task's share of the average."""
    rule: str
    """The weights, in words."""

    @classmethod
    def of(cls, options: Thresholds, tasks: Sequence[str]) -> Self:
        weights = _for_each_task(options.weight, "--weight", _HEAVIEST_WEIGHT, tasks)
        total = sum(weights.values())
        if weights and (set(tasks) - set(weights) or total == 0):
            raise InputError(f"--weight: give each of {listing(tasks, 12)} a weight, and one of them above 0.")
        minimums = _for_each_task(options.minimum, "--minimum", 100, tasks)
        if not weights:
            return cls(minimums, {task: 1 / len(tasks) for task in tasks}, "every task family weighs the same")
        shares = {task: weights[task] / total for task in tasks}
        listed = ", ".join(f"{task} {share:.0%}" for task, share in shares.items())
        return cls(minimums, shares, f"use weights: {listed}")


def _for_each_task(entries: list[str], option: str, most: float, tasks: Sequence[str]) -> dict[str, float]:
    given = by_task(entries, option, most)
    numbers = dict.fromkeys(tasks, given.pop(EVERY_TASK)) if EVERY_TASK in given else {}
    for name, number in given.items():
        numbers[resolve(name, tasks, option=option, what="operating task")] = number
    return numbers


def run(lineup: Lineup, evidence: Evidence) -> Iterator[Finding]:
    asked = TaskRules.of(lineup.options, distinct(operating(lineup.rows), "task"))
    trials = trials_of(lineup, evidence)
    in_input_order = lineup.rows["family_number"].unique(maintain_order=True).to_list()
    tasks: list[TaskRow] = []
    averages: list[AverageRow] = []
    worst: list[WorstFamilyRow] = []
    for each in lineup.candidates:
        designs = {task: lineup.design_of(each.rows.filter(task=task)) for task in asked.weights}
        own = _task_rows(each.model, designs, asked, trials.get(each.model))
        tasks += own
        yield from _findings(each.model, own, lineup.only)
        if each.design.blocked:
            averages += _average_rows(each.model, designs, asked, lineup.resamples)
            worst += _worst_families(each, lineup.families, in_input_order)
    evidence.put(TaskRow, tasks)
    evidence.put(AverageRow, averages)
    evidence.put(StressRow, (row for each in lineup.candidates for row in _stress_rows(each, len(lineup.families))))
    evidence.put(WorstFamilyRow, worst)


def _task_rows(model: str, designs: Mapping[str, Design], asked: TaskRules, pooled: Trial | None) -> list[TaskRow]:
    """Each task family's lowest score and verdict, worst first. `designs` has every task, also those without scores."""
    rows = []
    for task, design in designs.items():
        ruling = replace(pooled, design=design).ruling() if pooled else None
        minimum = asked.minimums.get(task)
        row = TaskRow(
            model=model,
            task=task,
            item_families=design.families,
            canonical=design.canonical.mean if "A" in design.cells else None,
            **design.floor().fields(),
            verdict=ruling.verdict if ruling else None,
            minimum=minimum,
            status=_minimum_status(design, minimum),
            weight=asked.weights[task],
            worst=False,
            reasons=ruling.reasons if ruling else (Reason.NO_THRESHOLDS,),
        )
        rows.append(row)
    rows.sort(key=lambda row: row.estimate if defined(row.estimate) else math.inf)
    return [replace(rows[0], worst=True), *rows[1:]]


def _minimum_status(design: Design, minimum: float | None) -> MinimumStatus | None:
    if minimum is None:
        return None
    low = design.floor(SUPPORTING_TAIL).low
    high = design.floor(REFUTING_TAIL).high
    return decide_minimum(low, high, minimum, complete=design.complete)


def _average_rows(
    model: str, designs: Mapping[str, Design], asked: TaskRules, resamples: Resamples
) -> Iterator[AverageRow]:
    if not all(design.complete for design in designs.values()):
        return
    weights = np.array([asked.weights[task] for task in designs])
    samples_by_measure = {
        Measure.CANONICAL: [design.canonical for design in designs.values()],
        Measure.FLOOR: [design.worst for design in designs.values()],
    }
    for measure, samples in samples_by_measure.items():
        average = weights @ np.array([resamples.means(sample.values) for sample in samples])
        estimate = resamples.estimate(average, (0, 100))
        yield AverageRow(model=model, measure=measure, **estimate.fields(), rule=asked.rule)


def _stress_rows(candidate: Candidate, families: int) -> Iterator[StressRow]:
    stressed = without_controls(candidate.rows).drop_nulls("score").filter("is_stress")
    for part in stressed.partition_by("stress_name", "shortcut", maintain_order=True):
        score = Sample.of(part, families).interval()
        level = ShortcutLevel(part["shortcut"][0])
        yield StressRow(model=candidate.model, condition=part["stress_name"][0], shortcut=level, **score.fields())


def _worst_families(candidate: Candidate, names: Sequence[str], order: Sequence[int]) -> Iterator[WorstFamilyRow]:
    """Families that lose equally are listed in the given `order` of their numbers."""
    canonical = candidate.design.canonical.values
    floor = np.fmin.reduce([sample.values for sample in candidate.design.blocked.values()])
    drops = np.nan_to_num(canonical - floor)
    losing = [family for family in order if drops[family] > 0]
    losing.sort(key=lambda family: -drops[family])
    for family in losing[:_WORST_FAMILIES_LISTED]:
        name = names[family]
        yield WorstFamilyRow(model=candidate.model, item_family=name, canonical=canonical[family], floor=floor[family])


def refuted_tasks(rows: Sequence[TaskRow]) -> list[str]:
    return [row.task for row in rows if row.verdict is Verdict.REFUTED]


def _findings(model: str, rows: Sequence[TaskRow], only: Factor | None) -> Iterator[Finding]:
    is_split, refuted = decide_split([row.verdict for row in rows]), listing(refuted_tasks(rows))
    if only is Factor.INTERFACE:
        if is_split:
            yield MOVED_ON_SOME.about(
                model, next(row for row in rows if row.task in refuted_tasks(rows)), refuted=refuted
            )
        return
    for row in rows:
        if decide_minimum_missed(row.estimate, row.minimum):
            missed = FAILS_MINIMUM if row.status is MinimumStatus.FAILED else MAY_FAIL_MINIMUM
            yield missed.about(model, row, minimum=row.minimum, task=row.task, score=stated(row, 1))
    if len(rows) > 1:
        outcome = REFUTED_ON_SOME if is_split else WORST_TASK
        yield outcome.about(model, rows[0], task=rows[0].task, score=stated(rows[0], 1), refuted=refuted)


def section(record: Record) -> Section:
    others = [conduct.table(record), saved(record, WorstFamilyRow, "The item families that lose most", digits=0)]
    evidence = [table.table for table in (TaskRow, AverageRow, StressRow, ConductRow, WorstFamilyRow)]
    if only_varied(record) is Factor.INTERFACE:
        verdicts = saved(record, TaskRow, "Task families", _verdict_columns, 1, flagged=_task_fails)
        return Section("What else was measured?", folded=[verdicts, *others], evidence=evidence)
    tasks, averages, stress = record.rows_of(TaskRow), record.rows_of(AverageRow), record.rows_of(StressRow)
    marks = [mark for model in drawn(record) for mark in _marks(model, tasks, averages, stress)]
    if not marks:
        return Section("What else was measured?", folded=others, evidence=evidence)
    guide = ["Each task family's lowest score with the shortcut blocked, worst first."]
    if averages:
        guide.append(_weighting(tasks))
    guide.append("Stress tests are shown, and do not count towards a lowest score.")
    rules = floor_line(record.settings_as(Thresholds).floor)
    return Section(
        "What does the average hide?",
        " ".join(guide),
        figures={"profile": forest(marks[:_MOST_DRAWN], "Lowest score in points", rules=rules, digits=1)},
        folded=[saved(record, TaskRow, "Task families", digits=1, flagged=_task_fails), *others],
        evidence=evidence,
    )


def _verdict_columns(row: TaskRow) -> dict[str, Shown]:
    return {"Model": row.model, "Task": row.task, "Usual score": row.canonical, "Transport": row.verdict}


def _task_fails(row: TaskRow) -> bool:
    return row.verdict is Verdict.REFUTED or row.status in (MinimumStatus.FAILED, MinimumStatus.UNDECIDED)


def _marks(
    model: str, all_tasks: Sequence[TaskRow], averages: Sequence[AverageRow], stress: Sequence[StressRow]
) -> Iterator[Mark]:
    """A lone task without a minimum would only repeat the lowest score above."""
    tasks = [row for row in all_tasks if row.model == model]
    for task in tasks:
        if task.status is not None:
            yield Mark(task.task, task, f"minimum {task.minimum:g} {task.status.words}", tone_of(task.status), model)
        elif len(tasks) > 1:
            yield Mark(task.task, task, task.verdict.words if task.verdict else "", tone_of(task.verdict), model)
    for average in averages:
        if average.model == model and average.measure is Measure.FLOOR and len(tasks) > 1:
            yield Mark("average", average, group=model)
    for test in stress:
        if test.model == model and test.shortcut is ShortcutLevel.BLOCKED:
            yield Mark(test.condition, test, "stress test", "open", model)


def _weighting(tasks: Sequence[TaskRow]) -> str:
    weights = {row.task: row.weight for row in tasks}
    if len(set(weights.values())) == 1:
        return "In the average, every task family weighs the same."
    shares = ", ".join(f"{task} {weight:.0%}" for task, weight in weights.items())
    return f"In the average, the use weights are {shares}."


CHECK = Check(
    run, [TaskRow, AverageRow, StressRow, WorstFamilyRow], section, figures=["profile"], after=[controls.CHECK]
)
