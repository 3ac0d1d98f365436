"""From trials to runs: one for each candidate and dataset in each job.

The manifest gives a setting that varies by task as 'by task', so two jobs that differ only in such values are reruns.
"""

from collections import Counter
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import replace

from benchvalid.core.metric import SHARE
from benchvalid.core.replies import ReplyOutcome
from benchvalid.core.runs import Mark, Reported, Sample
from benchvalid.core.tables import grouped
from benchvalid.readers.logs.datasets import name_benchmarks
from benchvalid.readers.logs.entries import name_agents
from benchvalid.readers.logs.harbor.trial import HARNESS, REWARD, Trials
from benchvalid.readers.logs.trials import as_one_field, number_repeats
from benchvalid.readers.logs.values import text

_BY_TASK = "by task"


def jobs_of(trials: Sequence[Trials]) -> list[Trials]:
    trials = _each_once(trials)
    _settle_versions(trials)
    for batch in _batches(trials):
        _settle_settings(batch)
    name_agents(trials)
    jobs = grouped(trials, lambda each: (each.folder, each.dataset, text(each.identity), text(each.protocol)))
    return list(map(_together, jobs.values()))


def align_jobs(jobs: Sequence[Trials]) -> None:
    """One rule for invalid rewards holds for all on a benchmark, or their scores would not compare."""
    name_benchmarks(jobs, HARNESS)
    leaving_out = {job.benchmark for job in jobs if job.states_validity}
    for job in jobs:
        if job.benchmark in leaving_out:
            _mark_as_errored(job.invalid, dict.fromkeys(job.metrics, Mark(None)))


def _mark_as_errored(samples: Sequence[Sample], marks: dict[str, Mark]) -> None:
    for sample in samples:
        sample.outcome, sample.marks = ReplyOutcome.ERRORED.value, marks


def _each_once(trials: Sequence[Trials]) -> list[Trials]:
    """A trial that was copied into another job of the same entry is not two trials."""

    def key(trial: Trials) -> Hashable:
        (sample,) = trial.samples
        return trial.id or id(trial), trial.entry, trial.time, sample.trial, sample.item, trial.named_model

    return [copies[0] for copies in grouped(trials, key).values()]


def _settle_versions(trials: Sequence[Trials]) -> None:
    """A scaffold that updates itself during a job is still one agent, and goes by its most usual version."""

    def key(trial: Trials) -> Hashable:
        return trial.folder, trial.identity["scaffold"], trial.named_model, trial.asked_version

    for same in grouped(trials, key).values():
        versions = Counter(trial.version for trial in same if trial.version)
        usual = max(versions, key=versions.__getitem__, default=same[0].asked_version)
        for trial in same:
            trial.version = usual


def _batches(trials: Sequence[Trials]) -> Iterable[list[Trials]]:
    """The trials of one model and scaffold in one job. Where each task has a job of its own, those count as one."""
    tasks = Counter(job for job, _ in {(trial.folder, trial.samples[0].item) for trial in trials})

    def key(trial: Trials) -> Hashable:
        job = trial.folder if tasks[trial.folder] > 1 else None
        return job, trial.dataset, trial.identity["scaffold"], trial.named_model

    return grouped(trials, key).values()


def _settle_settings(batch: Sequence[Trials]) -> None:
    """Settings are joined into fields only now, so that one which varies by task hides none beside it."""
    tasks = [trial.samples[0].item for trial in batch]
    _mark_settings_of_tasks(tasks, [trial.options for trial in batch])
    _mark_settings_of_tasks(tasks, [trial.protocol for trial in batch])
    for field in batch[0].listed:
        _mark_settings_of_tasks(tasks, [trial.listed[field] for trial in batch])
    for trial in batch:
        trial.protocol |= {field: as_one_field(settings) for field, settings in trial.listed.items() if settings}
        if trial.protocol["timeout"] != _BY_TASK:
            del trial.protocol["timeout_multiplier"]  # The timeout holds it.


def _mark_settings_of_tasks(tasks: Sequence[str], settings: Sequence[dict[str, str]]) -> None:
    """A setting that changes from task to task describes the tasks. Only having it at all may tell agents apart."""
    for name in {name for own in settings for name in own}:
        pairs = {(task, own.get(name)) for task, own in zip(tasks, settings, strict=True)}
        is_fixed_by_task = len(pairs) == len(set(tasks)) and len({value for _, value in pairs}) > 1
        given = {(task, value) for task, value in pairs if value}
        is_an_id = len(given) == len({value for _, value in given}) and len({task for task, _ in given}) > 1
        for own in settings:
            if is_fixed_by_task or (is_an_id and name in own):
                own[name] = _BY_TASK


def _together(trials: list[Trials]) -> Trials:
    """A trial without a reward is a failure, as in Harbor before it left such trials out."""
    trials = sorted(trials, key=lambda trial: trial.time)
    samples = [sample for trial in trials for sample in trial.samples]
    rewards = [name for sample in samples for name in sample.marks] or [REWARD]
    _mark_as_errored([sample for sample in samples if not sample.marks], dict.fromkeys(rewards, Mark(0)))
    checksums = [checksum for trial in trials for checksum in trial.checksums.values()]
    _drop_owner(samples)
    number_repeats(samples)
    return replace(
        trials[0],
        metrics=dict.fromkeys(rewards, Reported(None, SHARE)),
        samples=samples,
        declared_metric=REWARD if REWARD in rewards else None,
        checksums={sample.item: checksum for sample, checksum in zip(samples, checksums, strict=True)},
        invalid=[sample for trial in trials for sample in trial.invalid],
        states_validity=any(trial.states_validity for trial in trials),
    )


def _drop_owner(samples: Sequence[Sample]) -> None:
    """A registry writes a task as OWNER/NAME, and a folder on disk as NAME."""
    if len({sample.item.rpartition("/")[0] for sample in samples}) == 1:
        for sample in samples:
            sample.item = sample.item.rpartition("/")[2] or sample.item
