"""Does the score survive blocking a shortcut and changing the interface? The Construct Transport Audit."""

from collections import defaultdict

import polars as pl

from benchvalid.analyses.transport.candidate import audit_candidate, operating
from benchvalid.analyses.transport.compare import compare
from benchvalid.analyses.transport.design import Design, absent_cells
from benchvalid.analyses.transport.interfaces import interface_evidence
from benchvalid.analyses.transport.profile import TaskRules
from benchvalid.analyses.transport.sentences import threshold_findings
from benchvalid.analyses.transport.stability import rank_stability
from benchvalid.analyses.transport.tables import tables_of
from benchvalid.analyses.transport.totals import audit_totals
from benchvalid.core.conditions import ALTERED, CELLS, ONE_TASK, Conditions
from benchvalid.core.findings import Finding
from benchvalid.core.options.transport import TransportOptions
from benchvalid.core.tables import Evidence, Row
from benchvalid.core.text import count, listing, resolve
from benchvalid.errors import InputError
from benchvalid.stats.resample import Resamples


def audit_transport(conditions: Conditions, options: TransportOptions) -> Evidence:
    rows = conditions.rows
    known = [
        *rows["interface"].drop_nulls().unique(maintain_order=True),
        *rows["task"].drop_nulls().unique(maintain_order=True),
    ]
    stress = [resolve(name, known, option="--stress", what="interface or task") for name in options.stress]
    if conditions.familiar in stress:
        raise InputError(f"--stress {conditions.familiar}: that is the familiar interface. Name an altered one.")
    if rows["control"].null_count() == 0:
        raise InputError(f"{_where(conditions)}: every row is a control. Leave 'control' blank for the four cells.")
    families = rows["item_family"].drop_nulls().unique(maintain_order=True)
    rows = rows.with_columns(
        family=pl.col("item_family").cast(pl.Enum(families)).to_physical().cast(pl.Int64),
        familiar=pl.col("interface") == conditions.familiar,
        stress_name=pl.coalesce(pl.when(pl.col(name).is_in(stress)).then(name) for name in ("interface", "task")),
    ).with_columns(stress=pl.col("stress_name").is_not_null())
    varied = rows.filter(
        pl.col("control").is_null(), pl.col("score").is_not_null(), ~pl.col("task").is_in(stress).fill_null(False)
    )
    if rows["shortcut"].null_count() == rows.height:
        evidence = _interfaces_only(varied, len(families), conditions)
    else:
        _require_cells(rows, conditions)
        evidence = _matched(rows, families.to_list(), options) if len(families) else _totals(operating(rows), options)
        if varied["interface"].n_unique() > 2:
            evidence.add(interface_evidence(varied, len(families)))
    if missing := rows["score"].null_count():
        message = (
            f"{missing:,} of {count(rows.height, 'row')} errored or lack a score, and count as missing, not wrong."
        )
        evidence.findings.append(Finding("missing-rows", "warning", "scores", message, "Run those again."))
    evidence.findings += conditions.findings
    return evidence


def _where(conditions: Conditions) -> str:
    return listing(source.name for source in conditions.sources) or "The scores"


def _require_cells(rows: pl.DataFrame, conditions: Conditions) -> None:
    main = operating(rows)
    altered = main.filter(~pl.col("familiar"))["interface"].unique(maintain_order=True).to_list()
    for model in rows["model"].unique(maintain_order=True):
        if absent := absent_cells(
            main.filter(model=model), [conditions.familiar, *(altered or [ALTERED])], conditions.familiar
        ):
            raise InputError(
                f"{_where(conditions)}: {model} has no scores in cell {listing(absent)}. "
                "Run every candidate in every cell, or leave that candidate out. Stress tests fill no cell."
            )


def _interfaces_only(rows: pl.DataFrame, families: int, conditions: Conditions) -> Evidence:
    evidence = Evidence(tables_of({"cells": [], "effects": [], "verdicts": []}))
    evidence.add(interface_evidence(rows, families))
    if evidence.tables["spread"].is_empty():
        raise InputError(f"{_where(conditions)}: no model has scores under two interfaces. Add another prompt variant.")
    message = "No shortcut was blocked, so there is a spread and a comparison of ranks, but no grade or verdict."
    evidence.findings.append(
        Finding("no-shortcut", "warning", "shortcut", message, "`benchvalid run` builds all four cells.")
    )
    return evidence


def _totals(rows: pl.DataFrame, options: TransportOptions) -> Evidence:
    if options.minimum or options.weight:
        raise InputError("--minimum and --weight need item rows. Give a table with an 'item_family' column.")
    cells = {
        part["model"][0]: [
            part.filter(shortcut=level, familiar=familiar)["score"].to_numpy().mean()
            for level, familiar in CELLS.values()
        ]
        for part in rows.partition_by("model", maintain_order=True)
    }
    return audit_totals(cells, options)


def _matched(rows: pl.DataFrame, families: list[str], options: TransportOptions) -> Evidence:
    rows, size = rows.with_columns(pl.col("task").fill_null(ONE_TASK)), len(families)
    rules = TaskRules.of(options, operating(rows)["task"].unique(maintain_order=True).to_list())
    bootstrap = options.intervals == "bootstrap"
    resamples = Resamples.bootstrap(size, 2000, seed=options.seed) if bootstrap else Resamples.leave_one_out(size)
    parts = {part["model"][0]: part for part in rows.partition_by("model", maintain_order=True)}
    designs = {model: Design.of(operating(part), size) for model, part in parts.items()}
    ranks = rank_stability(designs, size, options.seed)
    tables: dict[str, list[Row]] = defaultdict(list)
    findings = threshold_findings(options)
    for model, part in parts.items():
        own, found = audit_candidate(part, designs[model], families, rules, resamples, options)
        own["questions"].insert(1, ranks[model])
        for name, lines in own.items():
            tables[name] += [line | {"model": model} for line in lines]
        findings += found
    if unmatched := list(dict.fromkeys(row["model"] for row in tables["effects"] if row.get("paired") is False)):
        message = f"The cells of {listing(unmatched)} hold different item families, and were compared unpaired."
        remedy = "Such a design can refute transport but never support it. Put every family in every cell."
        findings.append(Finding("unmatched-design", "warning", "cells", message, remedy))
    compared = compare(designs, resamples)
    findings = sorted(findings + compared.findings, key=lambda f: not f.code.startswith(("grade", "transport")))
    return Evidence(tables_of(tables) | compared.tables, findings)
