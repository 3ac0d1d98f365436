"""What the tests of exposure say in a section about one benchmark."""

from collections import Counter
from collections.abc import Collection, Iterator, Sequence

from benchvalid.audits.exposure import dates, inflation, pattern, seen, twin
from benchvalid.audits.exposure.benchmark import ADVANTAGE_BY_TOPIC
from benchvalid.audits.exposure.inquiry import TestRow
from benchvalid.audits.exposure.ranking import RankingRow
from benchvalid.audits.exposure.rows import InflationRow, Method, Verdict, deciding
from benchvalid.core.about import MOST_MARKS, About, Account, Chart, Gravity, Observation, narrowed
from benchvalid.core.options.commands import ExposureOptions
from benchvalid.core.record import Record
from benchvalid.core.text import count, listing, stated
from benchvalid.core.vocabulary import UNDECIDED
from benchvalid.report.charts import Mark, forest

_TEST = "Prior exposure"
_BY = {
    Method.TWIN: "a fresh version of the items",
    Method.DATES: "the items' dates",
    Method.SEEN: "a list of the seen items",
    Method.PATTERN: "the pattern of right answers",
}
_CAVEATS = (twin.CONFOUNDED, twin.REPHRASED, twin.NO_YARDSTICK)


def account(whole: Record, benchmark: str) -> Account:
    record = narrowed(whole, benchmark)
    rows = record.rows_of(InflationRow)
    ran = {row.test for row in rows}
    missing = " or by ".join(_BY[test] for test in Method if test not in ran)
    not_tested = [f"exposure by {missing}"] if missing else []
    if not rows:
        return Account("could run no test on this benchmark", not_tested=not_tested)
    twins = list(dict.fromkeys(row.twin for row in rows if row.twin))
    margin = record.settings_as(ExposureOptions).margin
    return Account(
        _scope(record, ran, twins),
        [_inflation(deciding(rows), margin), *_consequences(record, benchmark)],
        [*not_tested, "exposure that every model shares, which no such test can show"],
        list(_cautions(whole, benchmark, twins)),
        [each for module in (twin, dates, seen, pattern, inflation) for each in module.methods(record)],
    )


def _scope(record: Record, ran: Collection[Method], twins: Sequence[str]) -> str:
    models = count(len({row.model for row in record.rows_of(InflationRow)}), "model")
    items = max(row.items or 0 for row in record.rows_of(TestRow))
    on_items = f" on {count(items, 'item')}," if items else ""
    used = [_BY[test] for test in Method if test in ran]
    if twins:
        used[0] += f" ({listing(twins)})"
    return f"tested {models}{on_items} by {listing(used)}"


def _cautions(whole: Record, benchmark: str, twins: Sequence[str]) -> Iterator[str]:
    is_alone = set(_benchmarks(whole)) == {benchmark}
    for finding in whole.findings:
        is_caveat = any(outcome.gave(finding) for outcome in _CAVEATS) and set(finding.subjects) <= {benchmark, *twins}
        # Its subjects are models, so only a result of one benchmark tells which it is about.
        if is_caveat or (ADVANTAGE_BY_TOPIC.gave(finding) and is_alone):
            yield finding.message


def _inflation(rows: Sequence[InflationRow], margin: float) -> Observation:
    """`rows` has one for each model, the most inflated first."""
    verdicts, models = Counter(row.verdict for row in rows), count(len(rows), "model")
    cleared, undecided = verdicts[Verdict.NOT_INFLATED], verdicts[Verdict.UNDECIDED]
    rest = f"Inflation is shown to be under {margin:g} points for {cleared or 'none'}"
    rest += f", and is undecided for {undecided:,}." if undecided else "."
    drawn = [row for row in rows if row.estimate is not None and row.shows_a_size]
    marks = [Mark(row.model, row, row.verdict.words, row.verdict.tone) for row in drawn[:MOST_MARKS]]
    caption = f"The {len(marks)} most doubtful of {models}, with 95% intervals. The margin is {margin:g} points."
    chart = Chart(caption, forest(marks, "Inflation, in points", rules=(0, margin), digits=1))
    if flagged := [row for row in rows if row.verdict is Verdict.INFLATED]:
        most = max(flagged, key=lambda row: row.estimate or 0)
        gain, share = stated(most, 1, unit=" points"), f"{len(flagged):,} of {models}"
        sentence = (
            f"The score is higher than expected on items that could have been seen for {share}, most of all for "
            f"{most.model}, by {gain}. {rest}"
        )
        return Observation(Gravity.GRAVE, sentence, _TEST, f"{share} inflated", f"up to {gain}", chart=chart)
    sentence = f"None of {models} is shown to do better than expected on items that it could have seen. {rest}"
    gravity, verdict = (Gravity.OPEN, UNDECIDED) if undecided else (Gravity.SOUND, Verdict.NOT_INFLATED.words)
    return Observation(gravity, sentence, _TEST, verdict, f"{cleared:,} of {models} cleared", chart=chart)


def _consequences(record: Record, benchmark: str) -> Iterator[Observation]:
    for finding in record.findings:
        is_telling = finding.evidence == RankingRow.table or twin.ALL_DROP.gave(finding)
        if is_telling and finding.subjects == (benchmark,):
            yield Observation(Gravity.GRAVE, finding.message)


def _benchmarks(record: Record) -> list[str]:
    return [row.benchmark for row in record.rows_of(TestRow)]


ABOUT = About("exposure", "prior exposure to the items", _benchmarks, account)
