"""The page of the item audit."""

import polars as pl

from benchvalid.core.record import Record
from benchvalid.core.tables import ESTIMATE
from benchvalid.core.text import count
from benchvalid.report.charts import Mark, forest, item_map, rank_scatter
from benchvalid.report.layout import Page, Section
from benchvalid.report.ranks import rank_section
from benchvalid.report.tables import saved_table, table_of, tone_of

_MOST_SHOWN, _MOST_PANELS = 12, 9


def page(record: Record) -> Page:
    items, summary = record.tables["items"], record.rows("summary")
    flagged = items.filter(pl.col("flags") != "")
    facts = [count(items.height, "item"), count(len(summary), "benchmark"), f"{flagged.height:,} flagged"]
    columns = ["benchmark", "item", "flags", "reason"]
    maps = {
        f"items-{number}": item_map(row["benchmark"], items.filter(benchmark=row["benchmark"]).to_dicts())
        for number, row in enumerate(sorted(summary, key=lambda row: -row["flagged"])[:_MOST_PANELS], 1)
    }
    sections = [
        Section(
            "Which items should be fixed first?",
            f"The most urgent of {count(flagged.height, 'flagged item')}." if flagged.height else "No item is flagged.",
            "A flag is a reason to read the item. A fair question with a tempting wrong answer is flagged too.",
            shown=table_of("", flagged.head(_MOST_SHOWN).to_dicts(), columns),
            folded=[
                saved_table(record, "items", "All items, most urgent first"),
                saved_table(record, "summary", "Flags by benchmark"),
            ],
        ),
        Section(
            "Do the items tell strong models from weak ones?",
            "Each dot is an item, and a diamond a flagged one. Good items lie high: models that do well on the rest "
            "pass them. Below zero the weaker models do better, as when the key is wrong.",
            "Very easy and very hard items lie near zero whether or not they are sound.",
            maps,
        ),
        _moves(record),
        _shortcuts(record),
        Section(
            "Does any model look broken or leaked?",
            "A model is flagged when it scores 0 on every item, or far above what its other benchmarks predict.",
            "A specialist looks like a leak, and a leak into every benchmark looks like skill.",
            folded=[saved_table(record, "model_flags", f"Flagged scores ({record.tables['model_flags'].height})")],
        ),
        rank_section(record),
    ]
    return Page("Which items are broken, mis-keyed or answerable by a shortcut?", facts, sections)


def _moves(record: Record) -> Section:
    groups = (
        record.tables["moves"]
        .filter((pl.col("rank") != pl.col("new_rank")).any().over("benchmark", "change"))
        .group_by("benchmark", "change", maintain_order=True)
    )
    figures = {
        f"moves-{number}": rank_scatter(
            str(name),
            rows.select("rank", "new_rank").rows(),
            "Rank now",
            "Rank with corrected keys" if change == "corrected-keys" else "Rank without flagged items",
        )
        for number, ((name, change), rows) in enumerate(list(groups)[:_MOST_PANELS], 1)
    }
    return Section(
        "Would fixing them change the ranking?",
        "Each dot is a model. On the diagonal, its rank stays as it is." if figures else "No rank changes.",
        "Items flagged because strong models fail them will, once removed, favour those models by construction.",
        figures,
        folded=[saved_table(record, "moves", "Scores and ranks before and after", digits=3)],
    )


def _shortcuts(record: Record) -> Section:
    marks = []
    for row in record.rows("shortcuts")[:32]:
        above = {name: None if row[name] is None else 100 * (row[name] - row["chance"]) for name in ESTIMATE}
        marks.append(Mark(row["shortcut"], above, row["verdict"], tone_of(row["verdict"]), row["benchmark"]))
    return Section(
        "Can the items be answered without understanding them?",
        "How far a blind rule, such as always choosing the longest option, scores above chance.",
        "This shows that a shortcut is there, not that any model takes it. `benchvalid run` tests that.",
        {"shortcuts": forest(marks, "Points above chance", digits=0)},
        folded=[saved_table(record, "shortcuts", "Each rule, and how models score where it is right and wrong")],
    )
