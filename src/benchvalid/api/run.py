"""From an experiment file to an audit."""

import json
import os
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import polars as pl

from benchvalid.analyses.replies import baseline_evidence, outcome_evidence, score_findings, scores_table
from benchvalid.analyses.transport import audit_transport
from benchvalid.analyses.transport.profile import TaskRules
from benchvalid.api.folder import as_csv
from benchvalid.api.packets import PacketPath, applicable, open_packet, packet_thresholds, stamped
from benchvalid.api.result import Result
from benchvalid.core.files import write_atomically
from benchvalid.core.findings import Finding
from benchvalid.core.manifest import manifest_table, protocol_findings
from benchvalid.core.options.experiment import Experiment
from benchvalid.core.options.transport import Thresholds, TransportOptions
from benchvalid.core.provenance import Source
from benchvalid.core.record import Record
from benchvalid.core.tables import Evidence, Row, frame
from benchvalid.core.text import count, listing
from benchvalid.errors import InputError
from benchvalid.readers.conditions import read_conditions
from benchvalid.readers.item_text import read_items
from benchvalid.readers.replies import as_jsonl, read_paraphrases
from benchvalid.runner.experiment import costs, exported, manifest_entries, run_experiment
from benchvalid.runner.store import FILE_NAME, open_store
from benchvalid.runner.variants import Variant, build_variants
from benchvalid.runner.variants.checks import failed_checks, review
from benchvalid.runner.variants.interventions import described
from benchvalid.runner.variants.prompts import Fields

_NESTED = ("paraphrases", "template_paraphrases", "variables", "distractors", "labels")


def run(
    experiment: str | os.PathLike[str],
    *,
    store: str | os.PathLike[str] = f"benchvalid-out/run/{FILE_NAME}",
    dry_run: bool = False,
    export: str | os.PathLike[str] | None = None,
    seed: int | None = None,
    packet: PacketPath = None,
) -> Result:
    """Build matched variants, run the candidates on them, and audit the result.

    Each reply goes to `store` as it arrives, and a rerun asks only for what is missing. `dry_run` and `export` call no
    model, and give a result of kind 'plan'.
    """
    path = Path(experiment).expanduser()
    plan, sources = Experiment.read(path), [Source.of_file(path)]
    plan = plan if seed is None else plan.model_copy(update={"seed": TransportOptions.checked({"seed": seed}).seed})
    variants = _variants(plan, path, sources)
    evidence, lock = review(variants, plan), open_packet(packet)
    if lock:
        thresholds = Thresholds.checked(plan.thresholds.model_dump() | packet_thresholds(lock, {}))
        plan = plan.model_copy(
            update={"thresholds": applicable(thresholds, (each.conditions["task"] for each in variants))}
        )
    options = _audit_options(plan, failed_checks(evidence), {variant.conditions["task"] for variant in variants})
    settings: Row = {
        "mode": plan.mode,
        "seed": plan.seed,
        "repeats": plan.repeats,
        **plan.scoring.model_dump(exclude={"judge"}),
    }
    settings["interventions"] = [
        {
            "name": spec.name,
            "role": spec.role,
            "kind": spec.kind,
            "description": described(spec),
            "fresh": spec.fresh,
            "stress": spec.stress,
        }
        for spec in plan.interventions
    ]
    if dry_run or export is not None:
        if export is not None:
            write_atomically(Path(export).expanduser(), exported(variants, failed_checks(evidence)))
        evidence.add(_plan(plan, variants, export))
        return Result(Record.of("plan", evidence, settings, sources))
    plan.configured()
    with open_store(Path(store).expanduser(), lock=lock.entry.hash if lock else None) as replies:
        rows, versions = run_experiment(plan, variants, path.parent, replies)
    manifest = manifest_table(
        manifest_entries(plan, {variant.task.name: variant.scorer for variant in variants}, versions)
    )
    files, table = {"replies.jsonl": as_jsonl(rows)}, scores_table(rows)
    whole = Evidence(
        {"manifest": manifest}, [*protocol_findings(manifest, [task.name for task in plan.tasks]), *evidence.findings]
    )
    if plan.mode == "grid":
        outcomes = outcome_evidence(rows, plan.scoring, ("model", "benchmark", "scorer"))
        whole.add(Evidence({"scores": table}, list(score_findings(outcomes.tables["outcomes"]))))
    else:
        cell = {(variant.task.name, variant.id): variant.cell for variant in variants}
        outcomes = outcome_evidence(
            [row | {"cell": cell[row["benchmark"], row["item"]]} for row in rows], plan.scoring, ("model", "cell")
        )
        table = table.filter(pl.col("baseline").is_null()).drop("baseline") if "baseline" in table else table
        audited = _with_every_cell(table, outcomes, store)
        whole.add(audit_transport(replace(read_conditions([audited], {}, options), findings=()), options))
        whole.add(baseline_evidence(rows))
        files["scores.csv"], settings = as_csv(table), options.model_dump(mode="json") | settings
    whole.add(outcomes)
    whole.tables |= evidence.tables
    record = Record.of("score" if plan.mode == "grid" else "transport", whole, settings, sources)
    return Result(stamped(record, lock, post_hoc=any(row["post_hoc"] for row in rows)), files)


def _variants(plan: Experiment, path: Path, sources: list[Source]) -> list[Variant]:
    def load(file: Path) -> list[Fields]:
        read = read_items(file, strict=True)
        sources.append(read.source)
        items = [{**item.metadata, **vars(item), "choices": list(item.choices)} for item in read.items]
        for item in items:
            del item["metadata"]
            for name in set(_NESTED) & set(item):
                with suppress(ValueError):
                    item[name] = json.loads(item[name])
        return items

    paraphrases: dict[str, list[str]] = {}
    for spec in plan.interventions:
        if spec.kind == "paraphrase" and spec.items:
            paraphrases, source = read_paraphrases(path.parent / spec.items)
            sources.append(source)
    try:
        return build_variants(plan, path.parent, load, paraphrases)
    except InputError as error:
        raise InputError(f"{path}: {error}") from error


def _audit_options(plan: Experiment, failed: list[str], tasks: set[str]) -> TransportOptions:
    """Built before the first call, so that a mistake in the thresholds costs nothing."""
    TaskRules.of(plan.thresholds, sorted(tasks - set(plan.thresholds.stress)))
    words = {
        f"{role}_name": listing(described(spec) for spec in plan.interventions if spec.role == role and not spec.stress)
        for role in ("shortcut", "interface")
    }
    stress = [*plan.thresholds.stress, *(f"altered:{spec.name}" for spec in plan.interventions if spec.stress)]
    return TransportOptions.checked(
        plan.thresholds.model_dump() | words | {"stress": stress, "failed_check": failed, "scale": 1, "seed": plan.seed}
    )


def _with_every_cell(table: pl.DataFrame, outcomes: Evidence, store: object) -> pl.DataFrame:
    """A candidate with no score at all in some cell cannot be audited, and does not stop the others."""
    empty = outcomes.tables["outcomes"].filter(pl.col("estimate").is_null(), pl.col("cell").str.contains("^[A-D]( |$)"))
    if broken := empty["model"].unique(maintain_order=True).to_list():
        message = f"{listing(broken)} cannot be audited: cell {empty['cell'][0]} has no scored reply."
        if len(broken) == table["model"].n_unique():
            cause = " ".join(finding.message for finding in outcomes.findings if finding.severity == "alert")
            raise InputError(f"{message} {cause} Mend that and run again; the replies so far are in {store}.")
        outcomes.findings.insert(0, Finding("not-audited", "alert", listing(broken), message, "Run the command again."))
    return table.filter(~pl.col("model").is_in(broken))


def _plan(plan: Experiment, variants: Sequence[Variant], export: object) -> Evidence:
    rows = list(costs(plan, variants))
    families = len({(variant.task.name, variant.conditions["item_family"]) for variant in variants})
    calls, tokens, most, judged = (
        sum(row[name] for row in rows) for name in ("calls", "input_tokens", "most_output_tokens", "judge_calls")
    )
    message = (
        f"{count(len(variants), 'variant')} of {count(families, 'item family')} take {count(calls, 'call')} in "
        f"all, with about "
        f"{tokens:,} input tokens and at most {most:,} output tokens"
        + f", and {judged:,} calls to the judge"
        * bool(judged)
    )
    findings = [
        Finding(
            "plan", "result", "calls", f"{message}. No model was called.", "Stored replies are not asked for again."
        )
    ]
    if export is not None:
        remedy = "Log its samples with their metadata, and give the logs to `benchvalid transport`."
        findings.append(
            Finding("exported", "result", "variants", f"Wrote the variants to {export} for another harness.", remedy)
        )
    return Evidence(
        {"calls": frame(rows, model=str, calls=int, input_tokens=int, most_output_tokens=int, judge_calls=int)},
        findings,
    )
