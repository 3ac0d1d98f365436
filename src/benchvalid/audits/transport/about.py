"""What the transport audit says in a section about one benchmark, which is one of its tasks or all of them."""

from collections import Counter
from collections.abc import Iterator, Sequence
from statistics import median

from benchvalid.audits.transport import controls, interfaces, leader, one_factor, questions, verdict
from benchvalid.audits.transport.cells import CellRow
from benchvalid.audits.transport.design import Factor
from benchvalid.audits.transport.effects import EffectRow, EffectStatus
from benchvalid.audits.transport.interfaces import RankAgreementRow, SpreadRow
from benchvalid.audits.transport.profile import TaskRow
from benchvalid.audits.transport.trial import Verdict
from benchvalid.core.about import MOST_MARKS, WHOLE, About, Account, Chart, Gravity, Observation, narrowed
from benchvalid.core.conditions import ONE_TASK
from benchvalid.core.options.transport import TransportOptions
from benchvalid.core.record import Record
from benchvalid.core.tables import grouped
from benchvalid.core.text import Interval, count, listing, number, stated
from benchvalid.core.vocabulary import UNDECIDED
from benchvalid.report.charts import Mark, forest

_CHANGES = {Factor.SHORTCUT: "Blocking {options.shortcut_name}", Factor.INTERFACE: "Changing {options.interface_name}"}
_UNVARIED = {Factor.SHORTCUT: "a blocked shortcut", Factor.INTERFACE: "a changed interface"}
_LARGE = 10
"""From this many points on, an effect is a fault whether or not a tolerance was set."""
_QUOTED = (leader.ComparisonRow, controls.ControlRow, questions.QuestionRow, TaskRow)
"""The first alert that rests on each of these tables is quoted."""


def account(record: Record, task: str) -> Account:
    options = record.settings_as(TransportOptions)
    is_whole = task == WHOLE or len(_tasks(record)) == 1
    if not is_whole:
        record = narrowed(record, task, "task")
    found = _of_whole(record, options) if is_whole else _of_task(record, options)
    if any(row.paired is False for row in record.rows_of(EffectRow)):
        found.cautions.append("Its conditions hold different items, so an effect may come from the items themselves.")
    if spreads := record.rows_of(SpreadRow):
        found.observations += _of_spreads(spreads, record.rows_of(RankAgreementRow))
        if not record.rows_of(CellRow, 1):
            models, most = len({row.model for row in spreads}), max(row.interfaces for row in spreads)
            found.scope = f"compared the totals of {count(models, 'model')} under {count(most, 'interface')}"
            found.not_tested = ["whether the spread between interfaces exceeds item noise, for lack of item scores"]
            found.not_tested += [_UNVARIED[Factor.SHORTCUT]] if all(row.shortcut is None for row in spreads) else []
            found.methods = [*interfaces.methods(record)][:1]
    return found


def _of_whole(record: Record, options: TransportOptions) -> Account:
    cells, effects = record.rows_of(CellRow), record.rows_of(EffectRow)
    found = Account(_scope({row.model for row in cells}, [row.item_families or 0 for row in cells]))
    _add_verdicts(found, [row.verdict for row in record.rows_of(verdict.VerdictRow)], options)
    for factor in Factor:
        simple = [row for row in effects if row.kind.factor is factor]
        averages = [row for row in effects if row.kind.value == factor.value and row.interface is None]
        if averages or simple:
            found.observations.append(_effect(factor, averages or simple, simple, options))
        else:
            found.not_tested.append(_UNVARIED[factor])
    for table in _QUOTED:
        alerts = [each for each in record.findings if each.severity == "alert" and each.evidence == table.table]
        found.observations += [Observation(Gravity.FAULT, each.message) for each in alerts[:1]]
    found.methods += [*verdict.methods(record), *one_factor.methods(record)]
    return found


def _of_task(record: Record, options: TransportOptions) -> Account:
    """Only the table of tasks keeps this one apart from the others."""
    rows = record.rows_of(TaskRow)
    found = Account(_scope({row.model for row in rows}, [row.item_families for row in rows]))
    found.not_tested.append("the effects of the shortcut and the interface on this benchmark apart from the others")
    _add_verdicts(found, [row.verdict for row in rows], options)
    drops = [
        (row.canonical - row.estimate, row) for row in rows if row.canonical is not None and row.estimate is not None
    ]
    if drops:
        drops.sort(key=lambda each: -each[0])
        worst = drops[0][1]
        change = f"{number(worst.canonical, 1)} to {stated(worst, 1)}"
        sentence = (
            f"From its usual score to its lowest, with {options.shortcut_name} blocked and under its worst interface, "
            f"{worst.model} loses most: it goes from {change} points."
        )
        marks = [Mark(row.model, row, f"usually {number(row.canonical, 1)}") for _, row in drops[:MOST_MARKS]]
        caption = "The lowest score with the shortcut blocked, for the models that lose most, with 95% intervals."
        chart = Chart(caption, forest(marks, "Score, in points", rules=(), digits=1))
        found.observations.append(Observation(Gravity.OPEN, sentence, "Lowest score", "", change, chart=chart))
    found.methods += verdict.methods(record)
    return found


def _scope(models: set[str], families: Sequence[int]) -> str:
    scope = f"scored {count(len(models), 'model')} under changed conditions"
    if not any(families):
        return f"{scope}, from totals alone"
    return f"{scope}, on at least {count(min(families), 'item family')} in each"


def _add_verdicts(found: Account, verdicts: Sequence[Verdict | None], options: TransportOptions) -> None:
    given = Counter(each for each in verdicts if each is not None)
    if not given:
        has_thresholds = options.floor is not None and options.tolerance is not None
        lack = "scores in every condition" if has_thresholds else "a lowest acceptable score and a tolerance"
        found.not_tested.append(f"whether the scores hold up well enough, for lack of {lack}")
        return
    gravities = {Verdict.REFUTED: Gravity.GRAVE, Verdict.UNDECIDABLE: Gravity.OPEN, Verdict.SUPPORTED: Gravity.SOUND}
    reached = [each for each in gravities if given[each]]
    tally = f"{listing(f'{each.words} for {given[each]:,}' for each in reached)} of {count(len(verdicts), 'model')}"
    if len(verdicts) == 1:
        tally = f"{reached[0].words} for the one model"
    sentence = f"That the score survives a blocked shortcut and a changed interface is {tally}."
    found.observations.append(Observation(gravities[reached[0]], sentence, "Transport", reached[0].words, tally))


def _effect(
    factor: Factor, rows: Sequence[EffectRow], simple: Sequence[EffectRow], options: TransportOptions
) -> Observation:
    """`rows` are the effects to report, and `simple` those that were tested against the tolerance."""
    by_size = sorted(rows, key=lambda row: -abs(row.estimate))
    each_model = [own[0] for own in grouped(by_size, lambda row: row.model).values()]
    most = each_model[0]
    moves, change = _movement(most)
    size = stated(change, 1, unit=" points")
    sentence = f"{_CHANGES[factor].format(options=options)} {moves} the score of {most.model} by {size}"
    if most not in simple:
        sentence += " on average over the conditions"
    chart = None
    if len(each_model) > 1:
        middle = number(median(row.estimate for row in each_model), 1)
        sentence += f". That is the most among {len(each_model):,} models, whose median loss is {middle} points"
        marks = [Mark(row.model, row) for row in each_model[:MOST_MARKS]]
        caption = f"Points lost to {_UNVARIED[factor]}, for the models that it moves most, with any 95% intervals."
        chart = Chart(caption, forest(marks, "Points lost", digits=1))
    gravity, verdict, upshot = _weighed(most, simple, models=len(each_model))
    test = "Blocked shortcut" if factor is Factor.SHORTCUT else "Changed interface"
    return Observation(gravity, f"{sentence}.{upshot}", test, verdict, f"{size} for {most.model}", chart=chart)


def _movement(effect: EffectRow) -> tuple[str, Interval]:
    """A verb for what the effect does to the score, and its size in that direction."""
    if effect.estimate < 0:
        return "raises", Interval.of(Interval(effect.estimate, effect.high, effect.low), -1)
    return "lowers" if effect.estimate else "changes", Interval.of(effect)


def _weighed(most: EffectRow, simple: Sequence[EffectRow], models: int) -> tuple[Gravity, str, str]:
    """The gravity, the verdict for the table, and any sentence that follows the largest effect."""
    if beyond := [row for row in simple if row.status is EffectStatus.BEYOND]:
        verdict = f"beyond the tolerance for {len({row.model for row in beyond}):,} of {models:,}"
        worst = max(beyond, key=lambda row: abs(row.estimate))
        reach = "" if worst is most else f", and reaches {number(abs(worst.estimate), 1)} points for {worst.model}"
        return Gravity.GRAVE, verdict, f" In some condition, the effect is {verdict}{reach}."
    if {row.status for row in simple} == {EffectStatus.WITHIN}:
        return Gravity.SOUND, "within the tolerance", ""
    moves, change = _movement(most)
    if change.low is not None and change.low > 0:
        return Gravity.FAULT if change.low >= _LARGE else Gravity.DOUBT, f"{moves} the score", ""
    return Gravity.OPEN, UNDECIDED, " Whether that matters is undecided."


def _of_spreads(spreads: Sequence[SpreadRow], agreements: Sequence[RankAgreementRow]) -> Iterator[Observation]:
    widest, middle = max(spreads, key=lambda row: row.spread), number(median(row.spread for row in spreads), 1)
    sentence = (
        f"Between its best and worst interface, a model's score moves by a median of {middle} points, and that of "
        f"{widest.model} from {number(widest.lowest, 1)} to {number(widest.highest, 1)}."
    )
    moving = [row for row in agreements if not row.ranks_hold and row.mean_rho is not None]
    gravity = Gravity.DOUBT if moving else Gravity.BACKGROUND
    yield Observation(gravity, sentence, "Spread over interfaces", "", f"median {middle} points")
    if moving:
        least = min(moving, key=lambda row: row.mean_rho or 0)
        rho = stated(Interval(least.mean_rho, least.low, least.high))
        where = f" on {least.task}" if len({row.task for row in agreements}) > 1 else ""
        sentence = f"The order of the models changes with the interface: rankings{where} correlate {rho} on average."
        yield Observation(Gravity.DOUBT, sentence, "Order over interfaces", "changes", f"mean correlation {rho}")


def _tasks(record: Record) -> set[str | None]:
    """With the placeholder for rows that name none. Item rows have one spread for all their tasks together."""
    return {row.task for row in record.rows_of(TaskRow)} or {row.task for row in record.rows_of(SpreadRow)}


ABOUT = About(
    "transport",
    "the effect of a blocked shortcut or a changed interface",
    lambda record: sorted(task for task in _tasks(record) if task and task != ONE_TASK),
    account,
    may_hold_parts=True,
)
