"""Sections on item-level evidence."""

from collections.abc import Iterator

from benchvalid.core.record import Record
from benchvalid.core.tables import estimate_in
from benchvalid.report.charts import Mark, forest, heatmap
from benchvalid.report.charts.style import short
from benchvalid.report.layout import Section
from benchvalid.report.pages.validity.agreement import by_concept
from benchvalid.report.ranks import rank_section
from benchvalid.report.tables import saved_table, tone_of

_MOST_LINES = 15


def sections(record: Record) -> Iterator[Section]:
    if "item_pairs" not in record.tables:
        return
    pairs, fits = record.rows("item_pairs"), record.rows("item_fits")
    fitted, cut = {row["benchmark"] for row in fits}, record.settings["one_trait_at"]
    concept = {name: label for name, label in by_concept(record).items() if name in fitted}
    closest = sorted((row for row in pairs if row["latent_r"] is not None), key=lambda row: -abs(row["latent_r"]))
    marks = [
        Mark(
            f"{short(row['a'], 18)} with {short(row['b'], 16)}",
            estimate_in(row, "latent"),
            row["verdict"] or "",
            tone_of(row["verdict"]),
        )
        for row in closest[:_MOST_LINES]
    ]
    means = ["pairs", "estimate=Delta AUC", "latent_r=Latent correlation"]
    yield Section(
        "With item noise removed, are two benchmarks one ability?",
        "The correlation between the abilities behind two benchmarks, for the closest pairs. An interval beyond "
        f"{cut:g} means one trait, and one inside it separate traits.",
        "The test assumes that each benchmark has one trait of its own, which a section below checks.",
        {"latent-correlations": forest(marks, "Latent correlation", rules=[cut])},
        folded=[saved_table(record, "item_pairs", "Every pair", ["a", "b", *means[1:], "verdict", "converged"], 3)],
    )
    deltas = {(row["a"], row["b"]): row["estimate"] for row in pairs}
    extent = max([0.005, *(abs(delta or 0) for delta in deltas.values())])
    groups = concept if len(concept) > len(set(concept.values())) else None
    yield Section(
        "How much is lost by treating two benchmarks as one?",
        "Delta AUC is how much better two abilities predict held-out answers than one shared ability. A pale cell is "
        "a pair that one ability explains about as well.",
        "Delta AUC also grows with how widely the models differ, so it is no effect size and carries no verdict.",
        {"delta-auc": heatmap(list(concept), deltas, "Delta AUC", extent=extent, digits=3, groups=groups)},
        folded=[
            saved_table(record, "item_concepts", "Means by concept", ["a", "b", *means], 3),
            saved_table(record, "item_domains", "Means by domain", ["a", "b", "concepts", *means], 3),
        ],
    )
    reliability = {row["benchmark"]: row["reliability"] for row in record.rows("benchmarks")}
    weakest = sorted((row for row in fits if row["estimate"] is not None), key=lambda row: row["estimate"])
    marks = [
        Mark(row["benchmark"], row, row["verdict"] or "", tone_of(row["verdict"])) for row in weakest[:_MOST_LINES]
    ]
    yield Section(
        "Does any benchmark hide a second trait?",
        "Each benchmark's items are split where some models' errors suggest, and the two parts are then correlated "
        f"on the other models. Below {cut:g}, the total blends several traits. The lowest are shown.",
        "With few models a real second trait can go unfound.",
        {"one-trait": forest(marks, "Latent correlation of the two parts", rules=[cut])},
        folded=[saved_table(record, "item_fits", "Every benchmark's fit")],
    )
    noisiest = sorted((value, name) for name, value in reliability.items() if value is not None)[:_MOST_LINES]
    marks = [Mark(name, {"estimate": value, "low": None, "high": None}) for value, name in noisiest]
    cuts = [record.settings["min_reliability"], record.settings["caution_reliability"]]
    yield Section(
        "Does each benchmark measure anything at all?",
        "How well one half of the items repeats the ranking of the other half, lowest first. At 1 the ranking is "
        f"free of item noise; under {cuts[0]:g} it is mostly noise.",
        "A reliable score can reliably measure the wrong thing.",
        {"reliability": forest(marks, "Split-half reliability", rules=cuts, domain=(0, 1))},
        folded=[saved_table(record, "outcomes", "Unreadable replies and refusals")],
    )
    yield rank_section(record)
