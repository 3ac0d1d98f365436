"""Saying what an experiment will reach before it does: each host and key, and each Python file."""

from pathlib import Path

from benchvalid.core.options.candidate import Candidate
from benchvalid.core.options.experiment import Experiment
from benchvalid.core.progress import tell_once
from benchvalid.runner.backends.access import route_to
from benchvalid.runner.functions import announce_function


def announce_experiment(experiment: Experiment, folder: Path, *, with_models: bool) -> None:
    """It imports nothing, and makes no connection."""
    references = [task.generator for task in experiment.tasks] + [task.scorer for task in experiment.tasks]
    references += [spec.function for spec in experiment.interventions]
    for reference in filter(None, references):
        announce_function(reference, folder)
    if with_models:
        for candidate in filter(None, [*experiment.candidates, experiment.scoring.judge]):
            announce_model(candidate, folder)


def announce_model(candidate: Candidate, folder: Path) -> None:
    if candidate.backend == "python":
        announce_function(candidate.model, folder)
    elif candidate.is_hosted:
        tell_once(f"Calls for {candidate.name} go to {route_to(candidate).in_words()}.")
    if candidate.arguments.get("trust_remote_code"):
        tell_once(f"Python to import: the code that comes with the weights of {candidate.model}")
