"""Sections on which benchmarks and concepts rank models alike."""

from collections import defaultdict
from collections.abc import Iterator

from benchvalid.core.record import Record
from benchvalid.report.charts import Mark, forest, heatmap
from benchvalid.report.charts.heatmap import MOST_LABELLED
from benchvalid.report.layout import Section
from benchvalid.report.tables import saved_table, tone_of

_MOST_DOTS = 300


def concepts_in_order(record: Record) -> list[str]:
    return [row["a"] for row in record.rows("concepts") if row["a"] == row["b"]]


def by_concept(record: Record) -> dict[str, str | None]:
    """The concept of each audited benchmark, with those of one concept together."""
    place = {concept: number for number, concept in enumerate(concepts_in_order(record))}
    kept = sorted(record.rows("benchmarks", kept=True), key=lambda row: place.get(row["concept"], len(place)))
    return {row["benchmark"]: row["concept"] for row in kept}


def sections(record: Record) -> Iterator[Section]:
    yield _convergence(record)
    cells = {(row["a"], row["b"]): row["estimate"] for row in record.rows("concepts")}
    yield Section(
        "Do different labels rank models differently?",
        "Each cell is the mean rank correlation between the benchmarks of two concepts. A label that means something "
        "of its own has a diagonal cell well above the rest of its row. A blank cell has no pair to compare.",
        "Models that are better at everything raise every cell, so high numbers alone show little.",
        {"concepts": heatmap(concepts_in_order(record), cells, "Mean rank correlation")},
        folded=[saved_table(record, "concepts", "Concept by concept, with intervals")],
    )
    yield _discrimination(record)
    yield from _benchmark_maps(record)


def _convergence(record: Record) -> Section:
    concept, pairs = by_concept(record), defaultdict(list)
    for a, b, rho in record.tables["pairs"].select("a", "b", "estimate").drop_nulls().iter_rows():
        if concept[a] == concept[b]:
            pairs[concept[a]].append(rho)
    marks = []
    for row in record.rows("concepts"):
        if row["a"] == row["b"]:
            dots = pairs[row["a"]][:: 1 + len(pairs[row["a"]]) // _MOST_DOTS]
            marks.append(Mark(row["a"], row, row["verdict"] or "", tone_of(row["verdict"]), dots=dots))
    cut = record.settings["converges_at"]
    return Section(
        "Do benchmarks with one label agree?",
        "Each grey dot is a pair of benchmarks with the same label: at 1 they rank models identically, at 0 they are "
        f"unrelated. The marker is their mean, on its 95% interval. A concept converges if that lies above {cut:g}.",
        "Weak agreement may mean that the label is too coarse, not that a benchmark is broken.",
        {"convergence": forest(marks, "Rank correlation within the concept", rules=[cut], domain=(-1, 1))},
    )


def _discrimination(record: Record) -> Section:
    nearest = {row["concept"]: row for row in sorted(record.rows("discrimination"), key=lambda row: -row["estimate"])}
    marks = [
        Mark(f"{concept} vs {row['other']}", row, row["verdict"] or "", tone_of(row["verdict"]))
        for concept in concepts_in_order(record)
        if (row := nearest.get(concept))
    ]
    return Section(
        "Can each label be told from its nearest neighbour?",
        "Agreement within a concept, minus its agreement with the concept most like it. Above zero, the label marks "
        "something of its own. An interval wholly under 0.05 makes the two indistinct.",
        "Indistinct on these models does not mean the same ability: other models might pull the two apart.",
        {"discrimination": forest(marks, "Within minus between")},
        folded=[saved_table(record, "discrimination", "Every concept against every other")],
    )


def _benchmark_maps(record: Record) -> Iterator[Section]:
    concept, kept = by_concept(record), record.rows("benchmarks", kept=True)
    formats = {row["benchmark"]: row["format"] for row in kept}
    rho = {(a, b): value for a, b, value in record.tables["pairs"].select("a", "b", "estimate").iter_rows()}
    key = (
        "The symbol at the right is the answer format, and a dash marks a clearly negative cell."
        if len(kept) <= MOST_LABELLED
        else "There are too many benchmarks to name here; tables/pairs.csv has every cell."
    )
    yield Section(
        "Which benchmarks rank models alike?",
        f"Each cell is a pair of benchmarks, and each frame a concept. Look for a pale stripe inside a frame, or a "
        f"dark one outside it. {key}",
        "One cell is noisy. The means above and the tests below allow for that.",
        {"benchmarks": heatmap(list(concept), rho, "Rank correlation", groups=concept, formats=formats)},
        folded=[saved_table(record, "pairs", "Every pair", ["a", "b", "models", "spearman=Unweighted", "estimate"])],
    )
    order = [row["benchmark"] for row in sorted(kept, key=lambda row: row["cluster_order"])]
    if len(order) > 3:
        yield Section(
            "How do they group when the labels are ignored?",
            "The same cells, ordered so that similar benchmarks are neighbours. A dark block with one format and "
            "several concepts points to the scoring method.",
            "Clustering finds blocks in any data, so this is a lead and no test.",
            {"benchmarks-clustered": heatmap(order, rho, "Rank correlation", groups=concept, formats=formats)},
        )
