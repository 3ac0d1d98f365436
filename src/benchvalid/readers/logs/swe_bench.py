"""SWE-bench: the harness's report of a run or of one task, and a submission in the leaderboard's repository.

An error is the agent's own by default, since `error_ids` holds patches that do not apply or that hang the tests.
"""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path, PurePosixPath
from typing import Any

import numpy as np

from benchvalid.core.agents import Fault
from benchvalid.core.metric import SHARE
from benchvalid.core.runs import Reported, Run, Sample
from benchvalid.core.tables import grouped
from benchvalid.readers.agents import agent_of, are_swe_bench_tasks
from benchvalid.readers.logs.files import DamagedError
from benchvalid.readers.logs.protocol import FileStart, LogFormat, Reading
from benchvalid.readers.logs.submissions import dated_submission, described_submission, without_rerun
from benchvalid.readers.logs.trials import trial
from benchvalid.readers.logs.values import fields, text
from benchvalid.stats.arrays import mean_of_defined
from benchvalid.stats.multiplicity import benjamini_hochberg
from benchvalid.stats.pile_up import p_piled_up

_HARNESS = "swe-bench"
_RESOLVED = "resolved"
_WHOLE = "SWE-bench"
_TASKS = {_WHOLE: 2294, "SWE-bench Verified": 500, "SWE-bench Lite": 300, "SWE-bench Multilingual": 300}
_SPLIT = re.compile(r"(?<![a-z])(verified|bash.only|(?<!flash.)(?<!nova.)lite|multilingual|multimodal)(?![a-z])")
"""Some models are called Lite too."""
_OF_A_SUBMISSION = ("results/results.json", "per_instance_details.json")
_OF_A_TASK = ("report.json", "run_instance.log")
"""The second stands for a task whose evaluation failed, and so left no report."""
_FIRST_TASK = re.compile(r'\{\s*"(?P<task>[^"]+)"\s*:\s*(\{|(?P<verdict>true|false))')
_VAGUE_NAME = re.compile(r"(output|reports?|results?|final|eval(uation)?|summary|swe.?bench|[._-])+")
_RUN_ID = re.compile(r"(?P<model>.+)(?:(?<!\d)\.|\.(?!\d))(?P<run>.+)")
"""The harness names its report MODEL.RUN.json. A dot between two digits is part of a version."""
_FAULTS = {
    # A patch that does not apply, or that hangs the tests, ends in these.
    **dict.fromkeys(("error_ids", "no_logs", "test_errored", "test_timeout"), Fault.AGENT_ERROR),
    **dict.fromkeys(("infra_failure_ids", "install_fail", "reset_failed"), Fault.ENVIRONMENT),
}
"""By the key of a list of tasks. The later ones say more."""
_NO_CONTAINER = re.compile(r"BuildImageError|Error building image|docker\.errors\.|Error response from daemon")
_TRIED = ("resolved_ids", "unresolved_ids", "completed_ids", "empty_patch_ids", "failed_ids", *_FAULTS)
_LISTED = (_RESOLVED, "unresolved", "generated", "no_generation", "with_logs", "applied", "no_apply", *_FAULTS)
_LARGEST_SAMPLE = 0.5
"""With predictions for no more of the tasks than this, a run was of a sample and the other tasks are no failures."""
_MOST_AGENTS = 0.5
_FALSE_DISCOVERY_RATE = 0.05


@dataclass(eq=False, kw_only=True)
class _Report(Run):
    split: str | None
    """The benchmark, if the report or its path shows which it is."""
    listed: list[Sample]
    lists_every_task: bool = True
    is_of_one_task: bool = False


class SweBench(LogFormat):
    def handles(self, start: FileStart) -> bool:
        if start.path.name in _OF_A_TASK and are_swe_bench_tasks([start.path.parent.name]):
            return True
        if not start.text.startswith("{") or start.suffix != ".json":
            return False
        is_of_a_run = start.names("resolved_ids") or start.names("total_instances", "resolved_instances")
        return is_of_a_run or _is_by_task(start) or start.names("no_generation") or _lists_resolved(start)

    def logs_in(self, folder: Path, names: list[str]) -> list[Path] | None:
        """The first of the files that may hold a task's or a submission's results."""
        if are_swe_bench_tasks([folder.name]):
            return [folder / name for name in _OF_A_TASK if name in names][:1] or None
        if dated_submission(folder) or "metadata.yaml" in names:
            starts = (FileStart.of(folder / name) for name in _OF_A_SUBMISSION)
            return [start.path for start in starts if self.handles(start)][:1] or None
        return None

    def read(self, reading: Reading) -> list[Run] | None:
        path = reading.path
        if path.suffix == ".log":
            fault = Fault.ENVIRONMENT if _NO_CONTAINER.search(reading.start.text) else Fault.AGENT_ERROR
            return [_of_one_task(reading, _sample(path.parent.name, resolved=False, fault=fault))]
        log = reading.document()
        if isinstance(log.get("resolved_ids"), list):
            return [_of_a_run(reading, log)]
        if isinstance(log.get(_RESOLVED), list):
            return [_of_resolved(reading, log)]
        if not log or not are_swe_bench_tasks(log):
            return None
        samples = [_reported(task, report) for task, report in log.items()]
        if list(log) == [path.parent.name]:
            return [_of_one_task(reading, samples[0])]
        return [_by_task(_report(reading, samples, _split(path, len(samples), list(log))), samples)]

    def joined(self, runs: list[Run]) -> list[Run]:
        """The reports of single tasks are put together only where their run's own, which holds all, was not read."""
        singles = [run for run in runs if isinstance(run, _Report) and run.is_of_one_task]
        others = [run for run in runs if not (isinstance(run, _Report) and run.is_of_one_task)]
        whole = {_name_of(run): run for run in others if isinstance(run, _Report)}
        for single in singles:
            if single.listed[0].fault is Fault.ENVIRONMENT and _name_of(single) in whole:
                _blame_environment(whole[_name_of(single)], single.listed[0].item)
        needed = (run for run in singles if _name_of(run) not in whole)
        by_run = grouped(needed, lambda run: (_name_of(run), PurePosixPath(run.file).parent.parent)).values()
        return [*others, *(_by_task(own[0], [run.listed[0] for run in own]) for own in by_run)]

    def align(self, runs: Sequence[Run]) -> None:
        reports = [run for run in runs if isinstance(run, _Report)]
        tasks = {split: _tasks(own) for split, own in grouped(reports, lambda run: run.split).items()}
        for run in reports:
            own = set(_tasks([run]))
            holding = [split for split in tasks if split and own.issubset(tasks[split])]
            run.benchmark = run.split or (holding[0] if len(holding) == 1 else _WHOLE)
        for benchmark, same in grouped(reports, lambda run: run.benchmark).items():
            known = _tasks(same)
            known += [f"unnamed-{number}" for number in range(1, _TASKS.get(benchmark, 0) - len(known) + 1)]
            for run in same:
                unlisted = [] if run.lists_every_task else sorted(set(known) - set(_tasks([run])))
                run.samples = [*run.listed, *(_sample(task, resolved=False) for task in unlisted)]
            _blame_tasks(same)


def _blame_tasks(runs: Sequence[_Report]) -> None:
    """A task that errors for most agents, and for more than their bad patches explain, is not their fault."""
    tasks = dict.fromkeys(sample.item for run in runs for sample in run.samples)
    columns = {task: column for column, task in enumerate(tasks)}
    errored = np.full((len(runs), len(tasks)), np.nan)
    for row, run in enumerate(runs):
        for sample in run.samples:
            errored[row, columns[sample.item]] = sample.fault is not None
    # Reruns may repeat one bad patch, so they count as one.
    by_agent = grouped(range(len(runs)), lambda row: runs[row].identity["weights"])
    errored = np.array([mean_of_defined(errored[rows]) for rows in by_agent.values()])
    q = benjamini_hochberg(p_piled_up(errored, mean_of_defined(errored) > _MOST_AGENTS))
    for sample in (sample for run in runs for sample in run.listed):
        if sample.fault is Fault.AGENT_ERROR and q[columns[sample.item]] <= _FALSE_DISCOVERY_RATE:
            sample.fault = Fault.UNKNOWN


def _blame_environment(run: _Report, task: str) -> None:
    """The reports of older harnesses do not say which errors were their own."""
    for sample in run.listed:
        if sample.item == task and sample.fault:
            sample.fault = Fault.ENVIRONMENT


def _is_by_task(start: FileStart) -> bool:
    first = _FIRST_TASK.match(start.text)
    return bool(first and are_swe_bench_tasks([first["task"]]) and (first["verdict"] or start.names(_RESOLVED)))


def _lists_resolved(start: FileStart) -> bool:
    first = re.search(r'"resolved"\s*:\s*\[\s*"([^"]+)"', start.text)
    return first is not None and are_swe_bench_tasks([first[1]])


def _tasks(runs: Sequence[_Report]) -> list[str]:
    return list(dict.fromkeys(sample.item for run in runs for sample in run.listed))


def _name_of(run: _Report) -> tuple[str, str]:
    return run.identity["weights"], run.time


def _sample(task: str, *, resolved: object, fault: Fault | None = None) -> Sample:
    """An error counts as a failure, as in the harness."""
    sample = trial(task, _RESOLVED, resolved or 0, errored=fault is not None)
    sample.fault = fault
    return sample


def _reported(task: str, report: dict[str, Any] | bool) -> Sample:
    """SWE-bench Pro gives only the verdict."""
    if isinstance(report, bool):
        return _sample(task, resolved=report)
    return _sample(task, resolved=report[_RESOLVED], fault=Fault.ENVIRONMENT if report.get("infra_failure") else None)


def _samples(log: dict[str, Any], keys: Sequence[str]) -> list[Sample]:
    """For the tasks that are listed under any of the `keys`, of which the first holds the resolved ones."""
    lists = {key: list(map(text, log[key])) for key in keys if isinstance(log.get(key), list)}
    resolved = set(lists[keys[0]])
    faults = {task: fault for key, fault in _FAULTS.items() for task in lists.get(key, ()) if task not in resolved}
    tasks = sorted({task for listed in lists.values() for task in listed})
    return [_sample(task, resolved=task in resolved, fault=faults.get(task)) for task in tasks]


def _of_a_run(reading: Reading, log: dict[str, Any]) -> _Report:
    samples = _samples(log, _TRIED)
    total = int(log.get("total_instances") or len(samples))
    if len(samples) < min(total, int(log.get("submitted_instances") or 0)) and "incomplete_ids" not in log:
        samples = _samples(log, (*_TRIED, "submitted_ids"))
    is_sample = len(samples) <= _LARGEST_SAMPLE * total
    if is_sample:
        reading.notes.append(
            "it is taken as a sample, and scored on the tasks that it tried; the harness counts "
            f"{len(log['resolved_ids']):,} resolved of {total:,}"
        )
    elif len(samples) < total:
        reading.notes.append("tasks without a prediction count as failed, as in the harness")
        tried = {sample.item for sample in samples}
        samples += [_sample(task, resolved=False) for task in log.get("incomplete_ids") or () if task not in tried]
    if not samples:
        raise DamagedError("it lists no task that was tried")
    tasks = [*(sample.item for sample in samples), *map(text, log.get("incomplete_ids") or ())]
    run = _report(reading, samples, _split(reading.path, total, tasks))
    run.limit = len(samples) if is_sample else None
    run.lists_every_task = is_sample or len(samples) >= total or _TASKS.get(run.split or "") != total
    return run


def _of_resolved(reading: Reading, log: dict[str, Any]) -> _Report:
    """The leaderboard's results.json, which since 2024 does not list the tasks that were tried and failed."""
    samples = _samples(log, _LISTED)
    is_whole = "generated" in log or "unresolved" in log
    split = _split(reading.path, len(samples) if is_whole else None, [sample.item for sample in samples])
    if not is_whole and split not in _TASKS:
        raise DamagedError(
            "it lists only some of the tasks, and its path does not say how many there are; "
            "put it under a folder named verified, lite, multilingual or evaluation/test"
        )
    run = _report(reading, samples, split)
    run.lists_every_task = is_whole and split not in _TASKS
    if not is_whole:
        reading.notes.append(
            "failed tasks are not listed, so every other task counts as failed, and those that no file names "
            "are called unnamed-1 and so on"
        )
    return run


def _of_one_task(reading: Reading, sample: Sample) -> _Report:
    """It lies in SUBMISSION/logs/TASK, or in RUN/MODEL/TASK."""
    above = reading.path.parent.parent
    if above.name == "logs":
        run = _of_folder(reading, above.parent)
    else:
        run = _of_model(above.name, above.parent.name, above.parent.parent)
    reading.notes.append("a task without a patch leaves no report, so the run's own report may give a lower score")
    return replace(run, split=_split(above, None, []), listed=[sample], is_of_one_task=True)


def _by_task(run: _Report, samples: list[Sample]) -> _Report:
    """Such reports leave out a task without a patch, which the leaderboard counts as failed."""
    is_of_all = len(samples) > _LARGEST_SAMPLE * _TASKS.get(run.split or "", math.inf)
    return replace(run, listed=samples, lists_every_task=not is_of_all)


def _report(reading: Reading, samples: list[Sample], split: str | None) -> _Report:
    path = reading.path
    folder = path.parent.parent if path.parent.name == "results" else path.parent
    if any(path.match(name) for name in _OF_A_SUBMISSION) or _VAGUE_NAME.fullmatch(path.stem):
        run = _of_folder(reading, folder)
    elif named := _RUN_ID.fullmatch(path.stem):
        run = _of_model(named["model"], named["run"], path.parent)
    else:
        run = _of_model(path.stem, "", path.parent)
    return replace(run, split=split, listed=samples)


def _of_folder(reading: Reading, folder: Path) -> _Report:
    """A submission goes by the name of its folder, as on the leaderboard."""
    entry = reading.once(folder, lambda: described_submission(reading, folder) or dated_submission(folder))
    run = _of_model(folder.name, "", folder.parent)
    return replace(run, agent=agent_of(entry.model, entry.scaffold)) if entry else run


def _of_model(written: str, run_id: str, folder: Path) -> _Report:
    """Nothing shows that two runs of one model are reruns, unless their ids differ only as run1 and run2 do."""
    model = text(written).replace("__", "/")
    entry = dated_submission(folder / written)
    return _Report(
        _HARNESS,
        _WHOLE,
        fields(weights=model),
        {},
        {_RESOLVED: Reported(None, SHARE)},
        time=text(run_id),
        scores_errors=True,
        agent=agent_of(entry.model, entry.scaffold) if entry else agent_of(model, None),
        submission=without_rerun(folder / run_id),
        split=None,
        listed=[],
    )


def _split(path: Path, total: int | None, tasks: Sequence[str]) -> str | None:
    """By the number of tasks, where they are of the original repositories. Or else by the nearest word in the path."""
    if any(task.startswith("instance_") for task in tasks):
        return f"{_WHOLE} Pro"
    if any(task.startswith("django__") for task in tasks) and total in _TASKS.values():
        return next(name for name, size in _TASKS.items() if size == total)
    for step in (path, *path.parents[:4]):
        if step.match("evaluation/test"):
            return _WHOLE
        if (word := _SPLIT.search(step.name.lower())) and not dated_submission(step):
            return f"{_WHOLE} {'Verified' if word[0].startswith('bash') else word[0].title()}"
    return None
