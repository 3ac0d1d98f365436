"""Epoch AI's leaderboard, read from the publisher's files: its own runs, a file for each other benchmark, and dates.

epoch_files.csv says which column of each file is read. Its checksums cover the cells that are read, and not the bytes.

The checksums were taken from a copy of the pinned commit in which some links had been replaced. The best of several
scores may come from different prompts or agents, which adds noise.
"""

import csv
import hashlib
import io
import json
from dataclasses import dataclass, replace
from datetime import date
from pathlib import Path

import numpy as np

from benchvalid.core.encoding import decoded
from benchvalid.core.files import Source
from benchvalid.core.metric import Authority, Metric, Scale
from benchvalid.core.scores import Grid, Scores
from benchvalid.core.text import name_key
from benchvalid.readers.labels.labelling import label_scores
from benchvalid.readers.public.downloads import Pin, obtain

_REPOSITORY = "epoch-research/benchmark-stitching"
_COMMIT = "f87d3cc8e8a8f8471be475ebce58fb9a73b4e756"
_DATES = "model_versions.csv"


@dataclass(frozen=True)
class _File:
    """One row of epoch_files.csv."""

    file: str
    benchmark: str
    """Blank where the file names each row's benchmark as its `task`, or holds dates."""
    model_column: str
    value_column: str
    top: str
    """The highest possible score."""
    sha256: str

    @property
    def pin(self) -> Pin:
        return Pin(_REPOSITORY, _COMMIT, f"data/{self.file}", self.sha256)

    def cells(self, path: Path) -> list[tuple[str, str, str]]:
        """Benchmark, model and value of each row that names a model version and has a value."""
        text = decoded(path.read_bytes(), errors="replace")
        rows = csv.DictReader(io.StringIO(text, newline=""), restval="")
        cells = []
        for row in rows:
            model = row.get(self.model_column, "").strip()
            value = row.get(self.value_column, "").strip().removesuffix("%")
            if model and value:
                cells.append((self.benchmark or row.get("task", ""), model, value))
        return sorted(cells)

    def checksum(self, path: Path) -> str:
        try:
            return hashlib.sha256(json.dumps(self.cells(path)).encode()).hexdigest()
        except csv.Error:
            return "not a table"


def _files() -> list[_File]:
    with Path(__file__).with_name("epoch_files.csv").open(encoding="utf-8", newline="") as text:
        return [_File(**row) for row in csv.DictReader(text)]


def read_epoch(folder: Path | None) -> Grid:
    """The best score of each model on each benchmark. Labels come from the catalogue, and families from the names."""
    best: dict[tuple[str, str], float] = {}
    spellings: dict[str, str] = {}
    released: dict[str, date] = {}
    metrics: dict[str, Metric] = {}
    sources = []
    for file in _files():
        path = obtain("epoch", file.pin, file.checksum, folder)
        sources.append(Source.of_file(path, f"epoch/{file.file}"))
        if file.file == _DATES:
            released = {name_key(model): date.fromisoformat(day) for _, model, day in file.cells(path)}
            continue
        for benchmark, written, score in file.cells(path):
            model = spellings.setdefault(name_key(written), written)
            best[model, benchmark] = max(float(score), best.get((model, benchmark), -np.inf))
            metrics[benchmark] = Metric(Scale(0, float(file.top)), Authority.HARNESS, Authority.HARNESS)
    models, benchmarks = tuple(sorted(spellings.values())), tuple(sorted(metrics))
    scores = Scores(
        models,
        benchmarks,
        np.array([[best.get((model, benchmark), np.nan) for benchmark in benchmarks] for model in models]),
        release_dates={model: released[key] for key, model in spellings.items() if key in released},
        sources=tuple(sources),
        metrics=metrics,
    )
    # The credit says whose labels these are, so the cautions about guessing them are left out.
    return replace(label_scores(scores), scores=scores)
