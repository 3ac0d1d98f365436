"""The screens that need item rows: reliability, format compliance and refusals."""

from collections.abc import Mapping

import numpy as np
import polars as pl

from benchvalid.analyses.validity.screening import Screening
from benchvalid.core.findings import Finding
from benchvalid.core.scores import UNREADABLE, ItemMatrix, generator_for
from benchvalid.core.tables import frame
from benchvalid.core.text import number
from benchvalid.stats.ranks import spearman
from benchvalid.stats.traits import split_half

_FEWEST_ITEM_FAMILIES = 4


def screen_reliability(screening: Screening, matrices: Mapping[str, ItemMatrix]) -> None:
    panel, options = screening.panel, screening.panel.options
    for name, matrix in matrices.items():
        if len(matrix.models) < options.min_shared or matrix.families.max() + 1 < _FEWEST_ITEM_FAMILIES:
            continue
        weights = panel.model_weights[panel.rows_of(matrix.models)]
        reliability = split_half(matrix.means(), matrix.families, weights, generator_for(name, options.seed))
        screening.measures[name] = {"reliability": reliability}
        if np.nanstd(panel.values[:, panel.names.index(name)]) < 1e-12:
            continue  # The screen of constant scores has the better words for this.
        if reliability < max(options.caution_reliability, options.min_reliability) and name not in screening.reasons:
            noise = reliability < options.min_reliability
            problem = f"is {'mostly noise' if noise else 'noisy'}: its split-half reliability is {number(reliability)}"
            remedy = "Add items, or run `benchvalid items` to find the bad ones."
            screening.fail("unreliable" if noise else "noisy", name, problem, remedy, drop=noise and not options.paper)


def screen_outcomes(screening: Screening, replies: pl.DataFrame) -> None:
    panel, options, rows = screening.panel, screening.panel.options, []
    outcome = pl.col("outcome")
    rates = (
        replies.filter(outcome != "errored", pl.col("model").is_in([model.model for model in panel.models]))
        .group_by("benchmark", "model", maintain_order=True)
        .agg(replies=pl.len(), unreadable=outcome.is_in(UNREADABLE).mean(), refused=(outcome == "refused").mean())
    )
    for column, label in enumerate(panel.benchmarks):
        name, own = label.benchmark, rates.filter(benchmark=label.benchmark)
        if own.is_empty():
            continue
        at = panel.rows_of(own["model"].to_list())
        unreadable, refused = (np.average(own[kind], weights=own["replies"]) for kind in ("unreadable", "refused"))
        with_parsing, with_refusal = (
            spearman(panel.values[at, column], rate.to_numpy(), panel.model_weights[at])
            if len(at) >= options.min_shared
            else np.nan
            for rate in (1 - own["unreadable"], own["refused"])
        )
        rows.append(
            {"benchmark": name, "unreadable": unreadable, "parse_correlation": with_parsing}
            | {"refused": refused, "refusal_correlation": with_refusal}
        )
        if name in screening.reasons:
            continue
        if unreadable > options.max_unparsed and abs(with_parsing) > options.max_tracking:
            problem = (
                f"measures following the format: {unreadable:.0%} of replies are unparsed, empty or truncated, and "
                f"scores track the parse rate at {number(with_parsing)}"
            )
            screening.fail("format-compliance", name, problem, "Fix the prompt, token limit or parser.", drop=True)
        if abs(with_refusal) > options.max_tracking and "refus" not in f"{label.concept} {name}".lower():
            message = (
                f"{name} is not about refusal, but its scores track the refusal rate at {number(with_refusal)}: "
                f"refusing counts {'in a model’s favour' if with_refusal > 0 else 'against a model'}."
            )
            remedy = "Report the score on answered items, with the refusal rate beside it."
            screening.findings.append(Finding("tracks-refusal", "warning", name, message, remedy))
    if rows:
        numbers = dict.fromkeys(list(rows[0])[1:], float)
        screening.tables["outcomes"] = frame(rows, benchmark=str, **numbers)
