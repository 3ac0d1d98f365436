"""Which scores are inflated, by the four tests together?"""

from collections.abc import Iterator

from benchvalid.audits.exposure import dates, pattern, seen, twin
from benchvalid.audits.exposure.inquiry import Inquiry
from benchvalid.audits.exposure.rows import FALSE_DISCOVERY_RATE, InflationRow, Method, Verdict, deciding, with_verdicts
from benchvalid.core import works
from benchvalid.core.check import Check
from benchvalid.core.findings import Finding, Outcome
from benchvalid.core.layout import Section
from benchvalid.core.options.commands import ExposureOptions
from benchvalid.core.record import Record
from benchvalid.core.tables import Evidence, grouped
from benchvalid.core.text import Interval, count, listing, number, stated
from benchvalid.core.works import Statement, Statements
from benchvalid.report.charts import Mark, forest
from benchvalid.report.listings import PValue, Shown, saved

_MOST_LINES = 30

INFLATED = Outcome(
    "inflated",
    "alert",
    "On {row.benchmark}, {names} does better than expected on items that it could have seen. {reason}",
    "Discount this score, or test the model on fresh items. This does not show how the advantage came about.",
    meaning="A model does better than expected on items that it could have seen.",
)
NONE_FLAGGED = Outcome(
    "no-inflation-found",
    "result",
    "On {names}, none of {models} is shown to do better than expected on items that it could have seen. "
    "Inflation is shown to be under {margin:g} points for {cleared}.",
    "A model that is not flagged is not thereby cleared.",
)


def run(inquiry: Inquiry, evidence: Evidence) -> Iterator[Finding]:
    margin = inquiry.options.margin
    rows = with_verdicts(evidence.rows_of(InflationRow), margin)
    evidence.put(InflationRow, rows)
    for benchmark, own in grouped(deciding(rows), lambda row: row.benchmark).items():
        flagged = [row for row in own if row.verdict is Verdict.INFLATED]
        for row in flagged:
            yield INFLATED.about(row.model, row, row=row, reason=reason_for(row))
        if not flagged:
            cleared = sum(row.verdict is Verdict.NOT_INFLATED for row in own) or "none"
            models = count(len(own), "model")
            yield NONE_FLAGGED.about(benchmark, InflationRow, models=models, cleared=cleared, margin=margin)


def reason_for(row: InflationRow) -> str:
    """What one test found, in a short sentence."""
    if row.p is None and row.test is not Method.TWIN:
        return f"It could have seen few items of {row.benchmark}, or none: at most {number(row.high, 1)} points' worth."
    gain = stated(row, 1, signed=True, unit=" points")
    match row.test:
        case Method.TWIN:
            return f"{gain} on {row.benchmark}, judged by {row.twin}."
        case Method.DATES if row.verdict is Verdict.INFLATED:
            return f"{gain} on {row.benchmark}, from the items up to {row.cutoff}."
        case Method.DATES:
            return f"{gain} on {row.benchmark}, older items against newer."
        case Method.SEEN:
            return f"{gain} on {row.benchmark}, from the items marked as seen."
    if row.verdict is Verdict.INFLATED:
        return f"{gain} on {row.benchmark}, since it passes too many of the hardest items."
    if (row.low or 0) > 0:
        return f"It passes many of the hardest items of {row.benchmark}, but too few for a flag."
    return f"Its pattern of right answers on {row.benchmark} does not flag it, and cannot clear it."


def section(record: Record) -> Section:
    rows = [row for row in deciding(record.rows_of(InflationRow)) if row.shows_a_size]
    margin = record.settings_as(ExposureOptions).margin
    marks = [
        Mark(row.model, row, f"{row.verdict.words} ({row.test})", row.verdict.tone, row.benchmark)
        for own in grouped(rows[:_MOST_LINES], lambda row: row.benchmark).values()
        for row in own
    ]
    drawn = f" The first {_MOST_LINES} of {len(rows):,} scores are drawn." if len(rows) > _MOST_LINES else ""
    return Section(
        "By how much is each score inflated?",
        "Each line is the points that a model has beyond what the other models lead us to expect. An interval above "
        "zero is not yet a flag, since one in forty would be there by luck. A model is cleared only if its interval "
        f"ends under the margin of {margin:g} points.{drawn}",
        "Exposure that every model shares is invisible, and so is exposure that raised no score. No test shows how an "
        "advantage came about.",
        {"inflation": forest(marks, "Inflation, in points", rules=(0, margin), digits=1)},
        folded=[
            saved(record, InflationRow, "Every test", _columns, 1, flagged=lambda row: row.verdict is Verdict.INFLATED)
        ],
        evidence=[InflationRow.table],
    )


def _columns(row: InflationRow) -> dict[str, Shown]:
    size = f"at most {number(row.high, 1)}" if row.estimate is None else Interval.of(row)
    return {
        "Model": row.model,
        "Benchmark": row.benchmark,
        "Test": row.test,
        "Twin": row.twin,
        "Cutoff": str(row.cutoff or ""),
        "Inflation": size if row.shows_a_size else "none shown",
        "p": PValue(row.p),
        "q": PValue(row.q),
        "Verdict": row.verdict,
    }


def methods(record: Record) -> Statements:
    options = record.settings_as(ExposureOptions)
    if options.reference:
        yield Statement(f"The expectation was set by {listing(options.reference)}, which were taken to be clean")
    yield Statement(
        f"A score was called inflated at a false discovery rate of {FALSE_DISCOVERY_RATE:.0%}, and not inflated if "
        f"its 95% interval ended under {options.margin:g} points",
        works.BENJAMINI_HOCHBERG,
    )


CHECK = Check(
    run,
    [InflationRow],
    section,
    methods,
    figures=["inflation"],
    after=[twin.CHECK, dates.CHECK, seen.CHECK, pattern.CHECK],
)
