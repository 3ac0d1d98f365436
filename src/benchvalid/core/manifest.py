"""How each candidate was configured, and where candidates differ in more than their weights."""

from collections.abc import Collection, Iterable, Mapping

import polars as pl

from benchvalid.core.findings import Finding
from benchvalid.core.tables import frame
from benchvalid.core.text import listing

_OWN = ("weights", "revision", "backend", "precision", "retries")
"""Fields that are a candidate's own business, and no difference in how it was tested."""


def manifest_table(entries: Iterable[tuple[str, str | None, Mapping[str, str]]]) -> pl.DataFrame:
    """A row without a benchmark holds for all of the candidate's benchmarks."""
    rows = (
        {"model": model, "benchmark": benchmark, "field": field, "value": value}
        for model, benchmark, values in entries
        for field, value in values.items()
    )
    return frame(rows, model=str, benchmark=str, field=str, value=str).unique(maintain_order=True)


def differences(manifest: pl.DataFrame) -> pl.DataFrame:
    """Each value of a setting that differs between the candidates on one benchmark, with those that have it."""
    took = manifest.select("model", "benchmark").drop_nulls().unique(maintain_order=True)
    general = (
        manifest.filter(pl.col("benchmark").is_null()).drop("benchmark").join(took, "model", maintain_order="left")
    )
    rows = pl.concat([manifest.drop_nulls("benchmark"), general], how="diagonal").filter(~pl.col("field").is_in(_OWN))
    # Each model has a template of its own; what matters is whether one was used.
    used = (
        pl.when(field="chat_template")
        .then(pl.when(value="none").then("value").otherwise(pl.lit("used")))
        .otherwise("value")
    )
    rows = rows.with_columns(value=used)
    fields = (
        rows.select("benchmark", "field")
        .unique(maintain_order=True)
        .join(took, "benchmark", maintain_order="left_right")
    )
    rows = fields.join(rows, ["benchmark", "field", "model"], "left", maintain_order="left").with_columns(
        pl.col("value").fill_null("not set")
    )
    return (
        rows.filter(pl.col("value").n_unique().over("benchmark", "field") > 1)
        .group_by("benchmark", "field", "value", maintain_order=True)
        .agg(candidates=pl.len().cast(pl.Int64), models=pl.col("model").head(4).str.join(", "))
    )


def protocol_findings(manifest: pl.DataFrame, benchmarks: Collection[str]) -> list[Finding]:
    found = differences(manifest).filter(pl.col("benchmark").is_in(list(benchmarks)))
    if found.is_empty():
        return []
    fields = found.group_by("benchmark", maintain_order=True).agg(pl.col("field").unique(maintain_order=True))
    each = listing((f"{name} ({', '.join(own).replace('_', ' ')})" for name, own in fields.iter_rows()), 4)
    remedy = "A gap between them may come from these settings. The manifest table has each one."
    return [Finding("protocol-differs", "alert", "protocol", f"Candidates were not tested alike on {each}.", remedy)]
