"""Audits to look at before bringing data."""

import os
from dataclasses import replace
from pathlib import Path
from typing import Literal

import polars as pl

from benchvalid.analyses.validity import audit_validity
from benchvalid.api.folder import as_csv
from benchvalid.api.result import Result, load
from benchvalid.api.validity import validity
from benchvalid.core.findings import Finding
from benchvalid.core.options.validity import ValidityOptions
from benchvalid.core.provenance import Source
from benchvalid.core.record import Record
from benchvalid.core.tables import frame
from benchvalid.core.text import count, listing
from benchvalid.errors import InputError
from benchvalid.readers.public import fetch
from benchvalid.simulate.grid import demo_grid


def demo(
    name: Literal["simulated", "small-models", "safetywashing", "obsscaling"] = "simulated",
    *,
    source: str | os.PathLike[str] | None = None,
    seed: int = 0,
) -> Result:
    """Audit a simulated grid with planted faults, or a public one, which is downloaded unless `source` holds it.

    'small-models' is the recorded result of a real experiment.
    """
    if name in ("simulated", "small-models"):
        if source is not None:
            raise InputError("--from is for a public grid. Name one, as in: benchvalid demo safetywashing --from DIR.")
        return _simulated_grid(seed) if name == "simulated" else _recorded()
    public = fetch(name, folder=None if source is None else Path(source).expanduser())
    return introduced(
        validity(public.scores, benchmarks=public.benchmarks, models=public.models, seed=seed), public.credit
    )


def introduced(result: Result, about: str) -> Result:
    """With a line on where its data came from."""
    return Result(replace(result._record, settings={**result.settings, "about": about}), result._files)


def _recorded() -> Result:
    about = "A recorded run of examples/kinds/experiment.toml: three real models on a quiz whose key is always A."
    return introduced(load(Path(__file__).with_name("small-models.json")), about)


def _simulated_grid(seed: int) -> Result:
    options = ValidityOptions.checked({"seed": seed})
    simulated = demo_grid(seed)
    scores = simulated.grid.scores
    evidence = audit_validity(simulated.grid, options)
    rows = []
    for planted in simulated.planted:
        found = [f.message for f in evidence.findings if f.code in planted.codes and f.subject == planted.subject]
        row = {"planted": planted.description, "subject": planted.subject, "recovered": bool(found)}
        rows.append(row | {"found": found[0] if found else "The audit did not flag it."})
    evidence.tables["planted"] = frame(rows, planted=str, subject=str, found=str, recovered=bool)
    recovered = [
        f"{fault.kind} ({fault.subject})"
        for fault, row in zip(simulated.planted, rows, strict=True)
        if row["recovered"]
    ]
    message = (
        f"The audit found {len(recovered)} of {count(len(rows), 'planted fault')}: {listing(recovered) or 'none'}."
    )
    evidence.findings.insert(0, Finding("planted", "result", "simulation", message))
    table = as_csv(
        pl.DataFrame({"model": scores.models, **dict(zip(scores.benchmarks, scores.values.T, strict=True))}).fill_nan(
            None
        )
    )
    about = "Simulated data: no real model or benchmark appears here. Four faults were planted for the audit to find."
    settings = options.model_dump(mode="json") | {"about": about}
    record = Record.of("validity", evidence, settings, [Source.of_bytes("simulated-scores.csv", table.encode())])
    return Result(record, {"simulated-scores.csv": table})
