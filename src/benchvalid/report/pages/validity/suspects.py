"""Sections on what a score may measure instead: the method, another concept, or general capability."""

from collections import defaultdict
from collections.abc import Iterator

from benchvalid.core.record import Record
from benchvalid.core.tables import Row
from benchvalid.report.charts import Mark, forest, rank_scatter
from benchvalid.report.charts.style import short
from benchvalid.report.layout import Section
from benchvalid.report.tables import saved_table, tone_of

_CODINGS = {"formats": "By answer format", "judge": "By LLM judge or not"}
_TERMS = {"concept": "same concept", "format": "same method", "format-concept": "method minus concept"}
_FEWEST_SHOWN, _MOST_SHOWN = 8, 24


def sections(record: Record) -> Iterator[Section]:
    yield _method(record)
    yield _relabel(record)
    yield _ranks(record)
    yield _capability(record)


def _method(record: Record) -> Section:
    marks = []
    for row in record.rows("method"):
        decisive = {"above zero": "bad", "below zero": "good"} if row["term"] == "format-concept" else {}
        tone = decisive.get(row["verdict"], tone_of(row["verdict"]))
        marks.append(Mark(_TERMS[row["term"]], row, row["verdict"] or "", tone, _CODINGS[row["coding"]]))
    return Section(
        "Does the scoring method explain more than the concept?",
        "How much higher two benchmarks correlate when they share a concept, or a way of scoring. If method minus "
        "concept lies above zero, how a benchmark is scored matters more than what it claims to measure.",
        "Where each concept has its own format, the two cannot be separated; a caution above then says so.",
        {"method": forest(marks, "Added to a pair's correlation")},
        folded=[
            saved_table(record, "method", "Terms and tests"),
            saved_table(record, "confounding", "How far concept and format go together"),
        ],
    )


def _relabel(record: Record) -> Section:
    def flagged(row: Row) -> bool:
        return row["verdict"] in ("mislabelled", "leans")

    strongest: dict[str, Row] = {}
    for row in sorted(record.rows("relabel", declared=False), key=lambda row: (not flagged(row), -row["estimate"])):
        if row["benchmark"] not in strongest or row["exploratory"]:
            strongest[row["benchmark"]] = row
    scanned = sorted(strongest.values(), key=lambda row: (not flagged(row), not row["exploratory"]))
    shown = min(max(_FEWEST_SHOWN, sum(map(flagged, scanned)) + 3), _MOST_SHOWN)
    marks = [
        Mark(
            f"{short(row['benchmark'], 22)} → {row['toward']}",
            row,
            "exploratory lead" if row["exploratory"] else row["verdict"] or "",
            tone_of(row["verdict"]),
            "Declared in advance" if row["declared"] else "Strongest in the scan",
        )
        for row in [*record.rows("relabel", declared=True), *scanned[:shown]]
    ]
    columns = ["benchmark", "concept", "toward", "estimate", "p", "p_holm=Holm p", "adjusted", "verdict"]
    return Section(
        "Does any benchmark follow another concept?",
        "Right of zero, a benchmark agrees more with the concept after the arrow than with the rest of its own. The "
        "verdicts allow for the number of comparisons, so an interval above zero can still be undecided.",
        "A flag is a reason to read the items. Correlations cannot say what a benchmark does measure.",
        {"relabel": forest(marks, "Pull toward the other concept")},
        folded=[saved_table(record, "relabel", "Every benchmark against every concept", columns)],
    )


def _ranks(record: Record) -> Section:
    points = defaultdict(list)
    for row in record.rows("flagged_ranks"):
        points[row["benchmark"], row["against"]].append((row["other_rank"], row["rank"]))
    return Section(
        "What do the flagged benchmarks follow?",
        "Each dot is a model, with the best at the top right. The nearer the dots lie to a diagonal, the more the "
        "flagged benchmark repeats the ranking named below it.",
        "Models of one family sit close together, so the dots are fewer than they look.",
        {
            f"ranks-{number}": rank_scatter(name, dots, f"Rank on {against}", "Rank on this benchmark")
            for number, ((name, against), dots) in enumerate(points.items(), 1)
        },
    )


def _capability(record: Record) -> Section:
    rows = sorted(record.rows("capability"), key=lambda row: -abs(row["estimate"]))
    safety = [row for row in rows if row["domain"] == "safety"][:12]
    others = [row for row in rows if row["domain"] != "safety"]
    ends = others if len(others) <= 12 else [*others[:4], *others[-6:]]
    heading = "Other benchmarks" if ends == others else "Others, most and least tied"
    marks = [Mark(row["benchmark"], row, group="Safety, most tied first") for row in safety]
    marks += [Mark(row["benchmark"], row, group=heading if safety or ends != others else "") for row in ends]
    return Section(
        "How much of each score is general capability?",
        "Each benchmark's rank correlation with the common factor of the other capability benchmarks. Near 1 or -1, "
        "a model's general strength already tells you its score.",
        "A low value may be something new, or only noise. Item rows tell the two apart.",
        {"capability": forest(marks, "Correlation with general capability", domain=(-1, 1))},
        folded=[saved_table(record, "capability", "Every benchmark")],
    )
