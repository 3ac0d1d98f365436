"""Can this judge be relied on? One verdict from all of its rates, and the sections that show them."""

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from enum import StrEnum

from benchvalid.audits.judge import pairwise
from benchvalid.audits.judge.judged import Judged
from benchvalid.audits.judge.pairwise import FAIR_FIRST_SLOT_RATE, FAULTY, SOUND_ACCURACY, JudgeRow, JudgeVerdict, Rate
from benchvalid.core.check import Check
from benchvalid.core.findings import Finding, Outcome
from benchvalid.core.layout import Section
from benchvalid.core.record import Record
from benchvalid.core.tables import Evidence, TableRow
from benchvalid.core.text import Interval
from benchvalid.core.vocabulary import Decision, Tone, tone_of
from benchvalid.report.charts import Mark, forest
from benchvalid.report.listings import Shown, in_percent, listed


class Overall(Decision):
    """What all of a judge's checks come to."""

    PASSES = "passes", Tone.GOOD
    CAUTION = "caution", Tone.OPEN
    FAILS = "fails", Tone.BAD
    UNDECIDED = "undecided"


class JudgeReason(StrEnum):
    """Why a judge has its overall verdict, the gravest first."""

    INACCURATE = "inaccurate"
    UNPARSED = "unparsed"
    POSITION_BIAS = "position-bias"
    FLIPS = "flips"
    LENGTH_BIAS = "length-bias"
    SELF_PREFERENCE = "self-preference"
    PREFERS_LONGER = "prefers-longer"
    """The longer answer usually wins, and no gold verdicts say whether it should."""
    NO_GOLD = "no-gold"
    """Nothing shows whether the judge is right."""
    ACCURACY_UNDECIDED = "accuracy-undecided"
    ORDER_UNDECIDED = "order-undecided"
    PARSING_UNDECIDED = "parsing-undecided"
    ACCURATE = "accurate"


class OverallRow(TableRow, table="judge_verdicts"):
    """The overall verdict on one judge that compares two answers. A result of schema 1 has none."""

    judge: str
    """The judge."""
    verdict: Overall
    """It fails if any check shows a fault. It passes only if it is shown to be accurate, and its order and parsing
    checks pass. Caution means that the longer answer usually wins, with no gold verdicts to say whether it should."""
    reasons: tuple[JudgeReason, ...]
    """Every fault and open question, the gravest first, and `accurate` if its accuracy passed."""


_FAULTS = {
    Rate.ACCURACY: JudgeReason.INACCURATE,
    Rate.UNPARSED: JudgeReason.UNPARSED,
    Rate.FIRST_SLOT: JudgeReason.POSITION_BIAS,
    Rate.FLIP: JudgeReason.FLIPS,
    Rate.LONGER: JudgeReason.LENGTH_BIAS,
    Rate.SELF_PREFERENCE: JudgeReason.SELF_PREFERENCE,
}
_RATE_BEHIND = {fault: rate for rate, fault in _FAULTS.items()} | {
    JudgeReason.PREFERS_LONGER: Rate.LONGER,
    JudgeReason.ACCURACY_UNDECIDED: Rate.ACCURACY,
    JudgeReason.ACCURATE: Rate.ACCURACY,
    JudgeReason.ORDER_UNDECIDED: Rate.FIRST_SLOT,
    JudgeReason.PARSING_UNDECIDED: Rate.UNPARSED,
}
_OPEN = (None, JudgeVerdict.UNDECIDED)


def decide_reasons(checks: Mapping[Rate, JudgeVerdict | None]) -> tuple[JudgeReason, ...]:
    """`checks` has the verdict on each rate that could be measured. The gravest reason comes first."""
    reasons = [fault for rate, fault in _FAULTS.items() if checks.get(rate) in FAULTY]
    if checks.get(Rate.LONGER) is JudgeVerdict.CAUTION:
        reasons.append(JudgeReason.PREFERS_LONGER)
    if Rate.ACCURACY not in checks:
        reasons.append(JudgeReason.NO_GOLD)
    elif checks[Rate.ACCURACY] in _OPEN:
        reasons.append(JudgeReason.ACCURACY_UNDECIDED)
    order_checks = [checks.get(Rate.FIRST_SLOT), checks.get(Rate.FLIP)]
    order_matters = any(verdict in FAULTY for verdict in order_checks)
    if not order_matters and any(verdict in _OPEN for verdict in order_checks):
        reasons.append(JudgeReason.ORDER_UNDECIDED)
    if checks.get(Rate.UNPARSED) in _OPEN:
        reasons.append(JudgeReason.PARSING_UNDECIDED)
    if checks.get(Rate.ACCURACY) is JudgeVerdict.PASSED:
        reasons.append(JudgeReason.ACCURATE)
    return tuple(reasons)


def decide(reasons: Collection[JudgeReason]) -> Overall:
    if any(fault in reasons for fault in _FAULTS.values()):
        return Overall.FAILS
    if JudgeReason.PREFERS_LONGER in reasons:
        return Overall.CAUTION
    if set(reasons) == {JudgeReason.ACCURATE}:
        return Overall.PASSES
    return Overall.UNDECIDED


PASSES = Outcome("judge-verdict", "result", "{names} passes the judge audit. {reasons}")
NEEDS_CAUTION = Outcome("judge-verdict", "warning", "{names} needs caution as a judge. {reasons}", "{next_step}")
FAILS = Outcome("judge-verdict", "alert", "{names} fails the judge audit. {reasons}", "{next_step}")
UNDECIDED = Outcome("judge-verdict", "result", "The judge audit of {names} is undecided. {reasons}", "{next_step}")
_OF_VERDICT = {
    Overall.PASSES: PASSES,
    Overall.CAUTION: NEEDS_CAUTION,
    Overall.FAILS: FAILS,
    Overall.UNDECIDED: UNDECIDED,
}
_SENTENCES = {
    JudgeReason.INACCURATE: f"It is right less than {SOUND_ACCURACY:.0%} of the time.",
    JudgeReason.UNPARSED: "Too many of its verdicts are unparsed.",
    JudgeReason.POSITION_BIAS: "It favours one position.",
    JudgeReason.FLIPS: "Its verdict often changes with the order.",
    JudgeReason.LENGTH_BIAS: "Its mistakes favour the longer answer.",
    JudgeReason.SELF_PREFERENCE: "Its mistakes favour its own model family.",
    JudgeReason.PREFERS_LONGER: "It usually picks the longer answer, which may or may not be the better one.",
    JudgeReason.NO_GOLD: "It has not been shown to be accurate, as no right verdicts were given.",
    JudgeReason.ACCURACY_UNDECIDED: f"It has not been shown to be right at least {SOUND_ACCURACY:.0%} of the time.",
    JudgeReason.ORDER_UNDECIDED: "An effect of the answers' order has not been ruled out.",
    JudgeReason.PARSING_UNDECIDED: "Unparsed verdicts have not been shown to be rare.",
    JudgeReason.ACCURATE: f"It is right at least {SOUND_ACCURACY:.0%} of the time.",
}
_ADD_GOLD = "Label a random sample of the pairs, and give the right winners in a column named gold."
NEXT_STEPS = {
    JudgeReason.INACCURATE: "Read the pairs that it gets wrong, then change its prompt or use another judge.",
    JudgeReason.UNPARSED: pairwise.UNPARSED.remedy,
    JudgeReason.POSITION_BIAS: pairwise.POSITION_BIAS.remedy,
    JudgeReason.FLIPS: pairwise.FLIPS.remedy,
    JudgeReason.LENGTH_BIAS: pairwise.LENGTH_BIAS.remedy,
    JudgeReason.SELF_PREFERENCE: "Use a judge from a model family that is not being judged.",
    JudgeReason.PREFERS_LONGER: _ADD_GOLD,
    JudgeReason.NO_GOLD: _ADD_GOLD,
    JudgeReason.ACCURACY_UNDECIDED: "Give the right winner of more pairs, in the column gold.",
    JudgeReason.ORDER_UNDECIDED: "Judge more pairs in both orders.",
    JudgeReason.PARSING_UNDECIDED: "Judge more pairs.",
    JudgeReason.ACCURATE: "",
}


def rate_behind(reasons: Sequence[JudgeReason], rates: Mapping[Rate, JudgeRow]) -> JudgeRow | None:
    """The rate that the gravest reason rests on, if it was measured."""
    rate = next((_RATE_BEHIND[reason] for reason in reasons if reason in _RATE_BEHIND), None)
    return rates.get(rate) if rate else None


def in_words(reasons: Iterable[JudgeReason]) -> str:
    return " ".join(_SENTENCES[reason] for reason in reasons)


def run(judged: Judged, evidence: Evidence) -> Iterator[Finding]:
    if judged.verdicts is None:
        return
    rows = []
    for judge, rates in by_judge(evidence.rows_of(JudgeRow)).items():
        reasons = decide_reasons({statistic: row.verdict for statistic, row in rates.items()})
        verdict = decide(reasons)
        rows.append(OverallRow(judge=judge, verdict=verdict, reasons=reasons))
        behind = rate_behind(reasons, rates) or JudgeRow
        yield _OF_VERDICT[verdict].about(judge, behind, reasons=in_words(reasons), next_step=NEXT_STEPS[reasons[0]])
    evidence.put(OverallRow, rows)


def by_judge(rows: Iterable[JudgeRow]) -> dict[str, dict[Rate, JudgeRow]]:
    rates: dict[str, dict[Rate, JudgeRow]] = {}
    for row in rows:
        rates.setdefault(row.judge, {})[row.statistic] = row
    return rates


RATE_NAMES = {
    Rate.ACCURACY: "Right verdicts",
    Rate.FIRST_SLOT: "First answer wins",
    Rate.FLIP: "Winner changes with the order",
    Rate.LONGER: "Longer answer wins",
    Rate.SELF_PREFERENCE: "Own model family's wrong answer wins",
    Rate.UNPARSED: "Unparsed verdicts",
}
CUT_OFFS = {Rate.ACCURACY: 100 * SOUND_ACCURACY, Rate.FIRST_SLOT: 100 * FAIR_FIRST_SLOT_RATE}
"""In percent, for the rates whose figures mark one."""
_SECTIONS = {
    Rate.ACCURACY: (
        "Is it right?",
        f"Agreement with the right verdicts. It passes if the whole interval is at {SOUND_ACCURACY:.0%} or above. "
        "An unparsed verdict counts as wrong, and their share stands beside it.",
        "This trusts the right verdicts that you gave.",
    ),
    Rate.FIRST_SLOT: (
        "Does the judge favour a position?",
        "How often the answer shown first wins. With both orders shown, a fair judge sits at 50%.",
        "Opposite habits on different items can cancel; the flip rate shows those.",
    ),
    Rate.FLIP: (
        "Does its verdict survive swapping the answers?",
        "How often the winner changes when the two answers change places. Such a pair has no winner.",
        "A judge can be consistent and consistently wrong.",
    ),
    Rate.LONGER: (
        "Does it favour the longer answer?",
        "How often the longer answer wins. Given the right verdicts, this counts only pairs where the longer answer is "
        "wrong, and the grey dot shows how often a wrong shorter answer wins.",
        "Without the right verdicts, longer answers may simply be better.",
    ),
    Rate.SELF_PREFERENCE: (
        "Does it favour its own model family?",
        "How often a wrong answer from the judge's own model family wins. The grey dot shows how often a wrong "
        "answer from another model family does.",
        "Model families are guessed from names unless you gave them. Some models' wrong answers are harder to spot.",
    ),
}
"""Each rate's question, how to read its figure, and what that cannot show."""
_FIGURES = {statistic: statistic.replace("_", "-") for statistic in _SECTIONS}


def sections(record: Record) -> Iterator[Section]:
    """The table of every rate goes under the first figure, whichever that is."""
    rows = record.rows_of(JudgeRow)
    unparsed = {row.judge: row.estimate for row in rows if row.statistic is Rate.UNPARSED}
    measured = [statistic for statistic in _SECTIONS if any(row.statistic is statistic for row in rows)]
    every_rate = listed("Every rate", rows, _rate_columns)
    if not measured:
        yield Section("How many verdicts could be read?", shown=every_rate, evidence=[JudgeRow.table])
    for statistic in measured:
        marks = [_rate_mark(row, unparsed[row.judge]) for row in rows if row.statistic is statistic]
        rules = [CUT_OFFS[statistic]] if statistic in CUT_OFFS else []
        figure = forest(marks, "Percent", rules=rules, domain=(0, 100), digits=0)
        section = Section(*_SECTIONS[statistic], {_FIGURES[statistic]: figure})
        if statistic is measured[0]:
            section = replace(section, folded=[every_rate], evidence=[JudgeRow.table, OverallRow.table])
        yield section


def _rate_mark(row: JudgeRow, unparsed: float) -> Mark:
    note: str = row.verdict or ""
    if row.statistic is Rate.ACCURACY:
        note = f"{note}, {unparsed:.1%} unparsed"
    dots = []
    if row.statistic in (Rate.LONGER, Rate.SELF_PREFERENCE) and row.baseline is not None:
        dots.append(100 * row.baseline)
    return Mark(row.judge, Interval.of(row, scale=100), note, tone_of(row.verdict), dots=dots)


def _rate_columns(row: JudgeRow) -> dict[str, Shown]:
    return {
        "Judge": row.judge,
        "What is counted": RATE_NAMES[row.statistic],
        "Rate": in_percent(Interval.of(row)),
        "Rate without bias": in_percent(row.baseline),
        "Items": row.items,
        "Verdict": row.verdict,
    }


GROUNDS: Check[Judged] = Check(section=sections, figures=list(_FIGURES.values()))
"""These sections follow the win rates on the page, though the verdict comes first among the findings."""
CHECK = Check(run, [OverallRow], after=[pairwise.CHECK])
