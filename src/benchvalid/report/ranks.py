"""The section on rank intervals, which several pages share."""

from benchvalid.core.record import Record
from benchvalid.core.tables import estimate_in
from benchvalid.report.charts import Mark, forest
from benchvalid.report.layout import Section
from benchvalid.report.tables import saved_table

_MOST_BENCHMARKS, _MOST_LINES = 6, 24


def rank_section(record: Record) -> Section:
    marks = []
    names = list(dict.fromkeys(record.tables["ranks"]["benchmark"])) if "ranks" in record.tables else []
    for name in names[:_MOST_BENCHMARKS]:
        leaders = record.tables["ranks"].filter(benchmark=name).head(max(4, min(12, _MOST_LINES // len(names))))
        for place, row in enumerate(leaders.to_dicts()):
            behind = (estimate_in(row, "behind")["low"] or 0) > 0
            verdict = "behind the leader" if behind else "within noise of the leader" if place else "leader"
            marks.append(Mark(row["model"], row, verdict, "" if behind or not place else "open", name))
    more = f" The first {_MOST_BENCHMARKS} benchmarks are drawn." if len(names) > _MOST_BENCHMARKS else ""
    columns = ["benchmark", "model", "score", "estimate=Rank", "behind=Behind the leader"]
    return Section(
        "Would other items change the leaderboard?",
        f"The leading models' ranks, with 95% intervals from drawing the item families again.{more}",
        "This covers the luck of the items only. Another prompt or scorer can move ranks further.",
        {"rank-intervals": forest(marks, "Rank", rules=(), digits=0)},
        folded=[saved_table(record, "ranks", "Every rank", columns)],
    )
