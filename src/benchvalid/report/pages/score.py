"""The page of scored replies."""

import polars as pl

from benchvalid.core.record import Record
from benchvalid.core.tables import in_percent
from benchvalid.core.text import count
from benchvalid.report.charts import Mark, forest
from benchvalid.report.design import sample_section
from benchvalid.report.layout import Page, Section
from benchvalid.report.tables import saved_table, table_of

_MOST_LINES = 48


def page(record: Record) -> Page:
    scores, rows = record.tables["scores"], record.rows("outcomes")
    facts = [count(scores[name].n_unique(), name) for name in ("model", "benchmark", "scorer")]
    scorers = dict(scores.group_by("benchmark").agg(pl.col("scorer").n_unique()).iter_rows())
    marks = [
        Mark(
            row["model"] + f", {row['scorer']}" * (scorers.get(row["benchmark"], 0) > 1),
            in_percent(row),
            f"{unread / row['replies']:.0%} unread"
            if (unread := row["unparsed"] + row["empty"] + row["truncated"])
            else "",
            group=row["benchmark"],
        )
        for row in sorted(rows, key=lambda row: (row["benchmark"], row["model"]))[:_MOST_LINES]
    ]
    differing = record.rows("disagreements")
    sections = [
        Section(
            "What did each model score?",
            "Beside each score stands the share of replies that were unparsed, empty or truncated.",
            "A score is not yet evidence of a capability: give this result to validity, items or judge.",
            {"scores": forest(marks, "Score in percent", rules=(), domain=(0, 100), digits=1)},
            folded=[
                saved_table(record, "outcomes", "Every outcome"),
                saved_table(record, "manifest", "How each candidate was configured"),
            ],
        ),
        Section(
            "Where do the scorers disagree?",
            "Replies that one scorer takes and another rejects.",
            "Scorers that agree can both be wrong.",
            shown=table_of("", differing[:8], ["model", "item", "reply", "target", "scores"]),
            folded=[
                saved_table(record, "disagreements", "Every disagreement") if len(differing) > 8 else None,
                saved_table(record, "agreement", "Kappa between scorers"),
            ],
        ),
        sample_section(record),
    ]
    return Page("How did the replies score?", facts, sections)
