"""What the judge audit says in a section about one benchmark."""

from collections import Counter
from collections.abc import Iterator, Sequence

from benchvalid.audits.judge import corrected, pairwise, scorers
from benchvalid.audits.judge.agreement import AgreementVerdict
from benchvalid.audits.judge.corrected import CorrectedRow, LabelStatus, SampleRow
from benchvalid.audits.judge.overall import Overall, OverallRow
from benchvalid.audits.judge.pairwise import JudgeRow, JudgeVerdict, Rate
from benchvalid.audits.judge.scorers import AgreementRow, SwapRow, SwapVerdict
from benchvalid.core.about import MOST_MARKS, WHOLE, About, Account, Chart, Gravity, Observation, narrowed
from benchvalid.core.conditions import ONE_TASK
from benchvalid.core.record import Record
from benchvalid.core.text import Interval, count, listing, number, stated
from benchvalid.core.vocabulary import UNDECIDED
from benchvalid.core.works import Statement
from benchvalid.report.charts import Mark, forest

VERDICT_BENCHMARKS = "verdict_benchmarks"
"""The setting that lists the benchmarks which the verdicts on pairs name."""
_OVERALL = {
    Overall.FAILS: (Gravity.GRAVE, "failed a check"),
    Overall.CAUTION: (Gravity.DOUBT, "raised a doubt"),
    Overall.UNDECIDED: (Gravity.OPEN, f"remained {UNDECIDED}"),
    Overall.PASSES: (Gravity.SOUND, "passed every check"),
}
_VERDICTS = {
    JudgeVerdict.FAILED: Gravity.FAULT,
    JudgeVerdict.BIASED: Gravity.FAULT,
    JudgeVerdict.CAUTION: Gravity.DOUBT,
    JudgeVerdict.UNDECIDED: Gravity.OPEN,
    JudgeVerdict.PASSED: Gravity.SOUND,
}
_RATES = {
    Rate.ACCURACY: ("Judge's accuracy", "is right"),
    Rate.FIRST_SLOT: ("Position bias", "picks the first answer"),
    Rate.FLIP: ("Order of answers", "changes its verdict with the order"),
    Rate.LONGER: ("Length bias", "picks the longer answer"),
    Rate.SELF_PREFERENCE: ("Self-preference", "picks a wrong answer from its own model family"),
    Rate.UNPARSED: ("Unparsed verdicts", "gives no readable verdict"),
}
_AGREEMENTS = {
    AgreementVerdict.FAILED: (Gravity.GRAVE, "disagree", "The scorers disagree"),
    AgreementVerdict.UNDECIDED: (Gravity.OPEN, UNDECIDED, "Whether the scorers agree is undecided"),
    AgreementVerdict.PASSED: (Gravity.SOUND, "agree", "The scorers agree"),
}


def account(whole: Record, benchmark: str) -> Account:
    """The rates of pairwise judges, and kappa, are taken over all the benchmarks that there are."""
    record = narrowed(whole, benchmark)
    found, scopes = Account(""), []
    if rates := record.rows_of(JudgeRow):
        if benchmark == WHOLE or _of_verdicts(whole) == [benchmark]:
            judges, items = count(len({row.judge for row in rates}), "judge"), max(row.items for row in rates)
            scopes.append(f"covered {judges} of pairs of answers, on up to {count(items, 'item')}")
            _add_pairwise(found, record, rates)
        else:
            found.not_tested.append("its pairwise judges on this benchmark apart from any others")
    swaps, corrections = record.rows_of(SwapRow), record.rows_of(CorrectedRow)
    if swaps or corrections:
        scopes.append(_scope_of_scorers(swaps, corrections))
        found.observations += [*_swaps(swaps), *_corrections(corrections)]
        if _usable(corrections):
            found.methods += [*corrected.methods(record)][:1]
        else:
            found.not_tested.append("the scores against a random sample of trusted labels")
    if len(_named(whole)) > 1 and record.rows_of(AgreementRow, 1):
        found.not_tested.append("the scorers' kappa on this benchmark apart from the others")
        found.methods += [Statement("The change in a model's score from one scorer to another was paired by item")]
    elif agreements := record.rows_of(AgreementRow):
        found.observations.append(_agreement(agreements))
        found.methods += scorers.methods(record)
    found.scope = ", and ".join(scopes) or "had no replies that two scorers had scored"
    return found


def _scope_of_scorers(swaps: Sequence[SwapRow], corrections: Sequence[CorrectedRow]) -> str:
    models = {row.model for row in swaps} | {row.model for row in corrections}
    names = {name for row in swaps for name in (row.a, row.b)} | {row.scorer for row in corrections}
    scope = f"covered the replies of {count(len(models), 'model')}, scored by {listing(sorted(names), 4)}"
    items = max((row.items for row in corrections), default=0)
    return f"{scope}, on up to {count(items, 'item')}" if items else scope


def _add_pairwise(found: Account, record: Record, rates: Sequence[JudgeRow]) -> None:
    if verdicts := Counter(row.verdict for row in record.rows_of(OverallRow)):
        reached = [each for each in _OVERALL if verdicts[each]]
        tally = listing(f"{verdicts[each]:,} {_OVERALL[each][1]}" for each in reached)
        gravity, words = _OVERALL[reached[0]]
        sentence = f"Of {count(verdicts.total(), 'judge')}, {tally}."
        if verdicts.total() == 1:
            sentence, tally = f"The judge {words}.", ""
        found.observations.append(Observation(gravity, sentence, "Judges", words, tally))
    for rate in _RATES:
        judged = [row for row in rates if row.statistic is rate and row.verdict is not None]
        if judged and (rate is not Rate.UNPARSED or any(row.verdict is not JudgeVerdict.PASSED for row in judged)):
            found.observations.append(_rate(rate, judged, sum(row.statistic is rate for row in rates)))
    measured = {row.statistic for row in rates}
    if Rate.ACCURACY not in measured:
        found.not_tested.append("the judges' accuracy, for lack of right verdicts")
    if Rate.FLIP not in measured:
        found.not_tested.append("the order of the answers, for lack of pairs judged in both orders")
    found.methods += pairwise.methods(record)


def _rate(rate: Rate, rows: Sequence[JudgeRow], judges: int) -> Observation:
    """The judge that does worst stands for the rest. `rows` are those with a verdict."""

    def badness(row: JudgeRow) -> tuple[Gravity, float]:
        size = -row.estimate if rate is Rate.ACCURACY else abs(row.estimate - (row.baseline or 0))
        return _VERDICTS[row.verdict or JudgeVerdict.UNDECIDED], -size

    ordered = sorted(rows, key=badness)
    worst, (test, does) = ordered[0], _RATES[rate]
    gravity, verdict = badness(worst)[0], (worst.verdict or JudgeVerdict.UNDECIDED).words
    share = stated(worst, 0, scale=100, unit="%")
    if rate is Rate.LONGER and worst.baseline is not None:
        does = "picks the longer answer when that is wrong"
    who = f"The judge that does worst on this check, {worst.judge}," if judges > 1 else f"The judge {worst.judge}"
    sentence = f"{who} {does} {share} of the time"
    if rate in (Rate.LONGER, Rate.SELF_PREFERENCE) and worst.baseline is not None:
        sentence += f", against {worst.baseline:.0%} for other wrong answers"
    sentence += ", which leaves that check undecided." if gravity is Gravity.OPEN else "."
    if judges == 1:
        return Observation(gravity, sentence, test, verdict, share)
    verdict += f" for {sum(row.verdict is worst.verdict for row in rows):,} of {judges:,} judges"
    marks = [Mark(row.judge, Interval.of(row, 100), row.verdict or "") for row in ordered[:MOST_MARKS]]
    caption = f"How often a judge {does}, for the {len(marks)} that do worst, with 95% intervals."
    chart = Chart(caption, forest(marks, "Percent", rules=(), digits=0))
    return Observation(gravity, sentence, test, verdict, f"at worst {share}", chart=chart)


def _swaps(rows: Sequence[SwapRow]) -> Iterator[Observation]:
    if not rows:
        return
    ordered = sorted(rows, key=lambda row: (row.verdict is not SwapVerdict.CHANGED, -abs(row.estimate)))
    most = ordered[0]
    same_swap = [row for row in ordered if (row.a, row.b) == (most.a, most.b)]
    moved, size = sum(row.rank_a != row.rank_b for row in same_swap), most.change
    before = f"{most.score_a:.1%}" if most.is_share else number(most.score_a)
    change = (
        f"scoring by {most.b} in place of {most.a} moves the mean score of {most.model} by {size}, from "
        f"{before}, and changes {moved or 'none'} of {count(len(same_swap), 'rank')}"
    )
    marks = [Mark(row.model, row, numbers=row.change) for row in same_swap[:MOST_MARKS]]
    caption = f"The largest changes of score when {most.b} replaces {most.a}, with 95% intervals."
    chart = Chart(caption, forest(marks, "Change in mean score"))
    gravity, verdict, opening = Gravity.OPEN, UNDECIDED, "Whether the scores depend on the scorer is undecided"
    if most.verdict is SwapVerdict.CHANGED:
        gravity, verdict, opening = Gravity.FAULT, "changes scores", "The scores depend on the scorer"
    yield Observation(gravity, f"{opening}: {change}.", "Another scorer", verdict, f"up to {size}", chart=chart)


def _usable(rows: Sequence[CorrectedRow]) -> list[CorrectedRow]:
    return [row for row in rows if row.status is LabelStatus.USABLE]


def _corrections(rows: Sequence[CorrectedRow]) -> Iterator[Observation]:
    if usable := _usable(rows):
        most = max(usable, key=lambda row: abs((row.estimate or 0) - row.judged))
        sentence = (
            f"Corrected by {count(most.labelled, 'trusted label')}, the score of {most.model} is {stated(most)}, where "
            f"{most.scorer} gave {number(most.judged)}; no score is corrected by more."
        )
        change = f"{number(most.judged)} becomes {stated(most)}"
        yield Observation(Gravity.BACKGROUND, sentence, "Largest correction", "", change)


def _agreement(rows: Sequence[AgreementRow]) -> Observation:
    least = min(rows, key=lambda row: (_AGREEMENTS[row.verdict][0], row.estimate or 0))
    gravity, verdict, opening = _AGREEMENTS[least.verdict]
    kappa = f"{'weighted kappa' if least.graded else 'kappa'} {stated(least)}"
    at_worst = "at worst, " if len(rows) > 1 else ""
    sentence = f"{opening}: {at_worst}{least.a} and {least.b} have {kappa} on {count(least.items, 'reply')}."
    return Observation(gravity, sentence, "Agreement of scorers", verdict, at_worst + kappa)


def _named(record: Record) -> set[str]:
    """With the placeholder for rows that name no benchmark."""
    frames = [record.frame_of(table) for table in (SwapRow, CorrectedRow, SampleRow)]
    return {name for frame in frames for name in frame[SwapRow.column(lambda row: row.benchmark)]}


def _of_verdicts(record: Record) -> list[str]:
    return list(record.settings.get(VERDICT_BENCHMARKS, ()))


def _benchmarks(record: Record) -> list[str]:
    return sorted({*_named(record), *_of_verdicts(record)} - {ONE_TASK})


ABOUT = About("judge", "the influence of the scorer or judge", _benchmarks, account)
