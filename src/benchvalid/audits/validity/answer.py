"""The answer of a validity result: what to do, a row and a card for each benchmark, and what is not known."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence

from benchvalid.audits.validity.against import NeighbourRow, OwnBenchmarkRow, own_points
from benchvalid.audits.validity.benchmarks import BenchmarkRow, Entry, Ground, Overall, Question, reversed_in
from benchvalid.audits.validity.cards import deciding_reply, verdict_in_words
from benchvalid.audits.validity.cards.reply import CardRow
from benchvalid.audits.validity.discrimination import INDISTINCT
from benchvalid.audits.validity.overview import NO_MODEL, UNLINKED, ModelRow
from benchvalid.audits.validity.pairs import PairRow, nearest_pairs
from benchvalid.audits.validity.points import asked_for, concepts_with, not_to_average, points
from benchvalid.audits.validity.reversing import about_reversing
from benchvalid.audits.validity.specificity import GENERAL, SPECIFIC, Specificity
from benchvalid.core.findings import Outcome
from benchvalid.core.layout import Answer, Cell, Point, Subject
from benchvalid.core.record import Record
from benchvalid.core.tables import grouped
from benchvalid.core.text import count, listing, number, stated

_MOST_NAMED = 3
_MOST_STEPS = 2
_MOST_LISTED = 5
_LOOK_INTO = "Look into {names} before you rely on the scores: the audit shows a problem."
Neighbour = tuple[str, PairRow | NeighbourRow]


def answer(record: Record) -> Answer:
    subjects = _Subjects(record)
    rows = record.rows_of(BenchmarkRow)
    rows.sort(key=lambda row: (row.benchmark not in subjects.own, row.urgency(is_own=row.benchmark in subjects.own)))
    own = [row for row in rows if row.benchmark in subjects.own]
    found = list(own_points(record)) if own else points(record)
    if found:
        faults = [subjects.as_point(row) for row in _unexplained(record, own or rows, are_own=bool(own))]
        found = [*asked_for(record), *faults, *found]
    return Answer(
        _advice(record, own or rows, are_own=bool(own)),
        "benchmark",
        [subjects.of(row) for row in rows],
        "The number behind the verdict",
        list(_unknown(record, rows)),
        points=found,
    )


def _unexplained(record: Record, rows: Sequence[BenchmarkRow], *, are_own: bool) -> list[BenchmarkRow]:
    """The gravest faults that only a card shows. The terminal prints the points without the rows."""
    if are_own:
        return [row for row in rows if row.decided_by in (Question.RELIABLE, Question.HEADROOM, Question.METHOD)]
    alerted = {name for finding in record.findings if finding.severity == "alert" for name in finding.subjects}
    weak = {row.a for row in not_to_average(record)}
    problems = [row for row in _problems(rows, are_own=False) if not _is_in_weak_concept(row, weak)]
    return [row for row in problems[:_MOST_NAMED] if row.benchmark not in alerted]


def _is_in_weak_concept(row: BenchmarkRow, weak: Collection[str]) -> bool:
    """Then what is said of its concept says it all."""
    return row.ground is Ground.DISAGREES and row.concept in weak


def _problems(rows: Sequence[BenchmarkRow], *, are_own: bool) -> list[BenchmarkRow]:
    """Saturation and redundancy count only for a benchmark that the user brought."""
    return [row for row in rows if row.verdict is Overall.PROBLEM and (are_own or not row.is_mild)]


def _names(rows: Sequence[BenchmarkRow]) -> str:
    return listing((row.benchmark for row in rows), _MOST_NAMED)


def _warnings(record: Record, rows: Sequence[BenchmarkRow], *, are_own: bool) -> list[str]:
    """What not to do with the scores, the gravest first."""
    weak = [] if are_own else [row.a for row in not_to_average(record)]
    steps = [_do_not_average(weak, rows)] if weak else []
    problems = [row for row in _problems(rows, are_own=are_own) if not _is_in_weak_concept(row, weak)]
    problems.sort(key=lambda row: row.ground is Ground.DISAGREES)  # Any other ground says more about the cause.
    for alike in list(grouped(problems, lambda row: row.ground).values())[: _MOST_STEPS - len(steps)]:
        reply = deciding_reply(alike[0])
        steps.append(((reply and reply.then) or _LOOK_INTO).format(names=_names(alike)))
    return steps


def _advice(record: Record, rows: Sequence[BenchmarkRow], *, are_own: bool) -> str:
    if warnings := _warnings(record, rows, are_own=are_own):
        return " ".join(warnings)
    specific = [] if are_own else [row.concept for row in concepts_with(Specificity.SPECIFIC, record)]
    if specific:
        return f"Measure {listing(specific)} directly: an overall score misses part of what those benchmarks show."
    if doubted := [row for row in rows if row.is_doubted]:
        return f"Check the doubts about {_names(doubted)} before you rely on the scores; no problem is proven."
    if not any(row.kept for row in rows):
        return "Read why each benchmark was left out, and mend that: none could be audited."
    unconfirmed = [row for row in rows if row.verdict in (Overall.UNDECIDED, Overall.CAUTION)]
    if not unconfirmed:
        labels = f"label of {rows[0].benchmark}" if len(rows) == 1 else "labels"
        return f"Keep the {labels}: these scores show no problem with what is measured."
    remedy, lacking = max(grouped(unconfirmed, _what_is_missing).items(), key=lambda entry: len(entry[1]))
    return remedy.format(names=_names(lacking))


def _do_not_average(concepts: Sequence[str], rows: Sequence[BenchmarkRow]) -> str:
    if len(concepts) > 1:
        return f"Do not average within {listing(concepts, _MOST_LISTED)}: their benchmarks do not rank models alike."
    names = [row.benchmark for row in rows if row.kept and row.concept in concepts]
    which = f" ({listing(names)})" if len(names) <= _MOST_LISTED else ""
    return f"Do not average these {len(names)} {concepts[0]} benchmarks{which}: they do not rank models alike."


def _what_is_missing(row: BenchmarkRow) -> str:
    if row.concept is None:
        return "Give a concept for {names} with --benchmarks, so that there is a label to test."
    if row.with_peers is None:
        return "Add a benchmark with the same label and models: there is no peer to test {names} against."
    return "Add scores from more model families: the data cannot yet judge the label of {names}."


def _unknown(record: Record, rows: Sequence[BenchmarkRow]) -> Iterator[str]:
    yield from (finding.message for finding in record.findings if NO_MODEL.gave(finding) or UNLINKED.gave(finding))
    labels = sum(row.guessed for row in rows)
    directions = sum(bool(row.direction_guessed) for row in rows)
    guesses = [count(number, noun) for number, noun in ((labels, "label"), (directions, "direction")) if number]
    if guesses:
        yield f"The audit guessed {listing(guesses)}. Correct labels/benchmarks.csv and pass it with --benchmarks."
    families = sum(row.guessed for row in record.rows_of(ModelRow) if row.weight is not None)
    if families:
        yield f"The model family was guessed for {count(families, 'model')}. Pass corrections with --models."
    sub_scores = [row for row in rows if row.entry is Entry.SUB_SCORE]
    if sub_scores:
        yield f"{count(len(sub_scores), 'sub-score')} went unaudited: {_names(sub_scores)}."
    left_out = [row for row in rows if row.entry in (Entry.SCREENED_OUT, Entry.EXCLUDED)]
    if left_out:
        yield f"The audit left out {_names(left_out)}."


class _Subjects:
    """The record's rows, looked up by benchmark."""

    def __init__(self, record: Record) -> None:
        self.own = {row.benchmark: row for row in record.rows_of(OwnBenchmarkRow)}
        self._neighbours = _neighbours(record)
        self._reversed = reversed_in(record)
        self._cards: dict[str, dict[Question, CardRow]] = defaultdict(dict)
        for card in record.rows_of(CardRow):
            self._cards[card.benchmark][card.question] = card
        self._concepts = _by_subject(record, SPECIFIC, GENERAL)
        self._weak = {row.a: row for row in not_to_average(record)}
        self._blurred = _by_subject(record, INDISTINCT)

    def of(self, row: BenchmarkRow) -> Subject:
        reason = self._reason(row)
        if row.ground is Ground.AGREES and row.concept in self._blurred:
            reason += f" Its card says which other labels {row.concept} cannot be told from."
        if row.verdict is Overall.PROBLEM and not row.kept:
            reason += " It was left out of the other tests."
        if row.benchmark in self.own:
            reason = f"Your benchmark. {reason}"
        return Subject(
            row.benchmark,
            verdict_in_words(row),
            row.verdict.tone,
            reason,
            self._cards[row.benchmark][row.decided_by].as_picture() if row.decided_by else None,
            _guesses(row),
            list(self._card(row)),
            is_users=row.benchmark in self.own,
            keywords=list(filter(None, (row.concept, row.domain, row.format, row.parent))),
        )

    def as_point(self, row: BenchmarkRow) -> Point:
        text = f"{row.benchmark}: {verdict_in_words(row)}. {self._reason(row)}"
        return Point("To look into", text, evidence=CardRow.table)

    def _reason(self, row: BenchmarkRow) -> str:
        if row.entry is Entry.SUB_SCORE:
            return f"It is part of {row.parent}. To audit it alone, clear its parent with --benchmarks."
        if row.verdict is Overall.NOT_AUDITED:
            return f"It {row.reason}."
        if row.decided_by:
            return self._cards[row.benchmark][row.decided_by].detail
        return "A finding names it." if row.verdict is Overall.CAUTION else ""

    def _card(self, row: BenchmarkRow) -> Iterator[tuple[str, Cell]]:
        name = row.benchmark
        yield "Label", Cell(_label(row), self._blurred.get(row.concept, ""))
        if row.kept and row.concept in self._concepts:
            yield "Its concept", Cell(self._concepts[row.concept])
        if row.kept and row.concept in self._weak:
            agreement = f"The {row.concept} benchmarks have a mean correlation of {stated(self._weak[row.concept])}."
            yield "Averaging", Cell("Do not average it with its peers.", agreement)
        yield "Direction", Cell(_direction(row))
        if name in self.own:
            own = self.own[name]
            joined = f"{count(own.models, 'joined model')} of {count(own.families, 'model family')}"
            yield "Label check", Cell(own.label.words, joined, own.label.tone)
        if row.kept:
            yield "Nearest neighbours", _neighbours_cell(name, self._neighbours.get(name, []), self._reversed)
        if row.entry is Entry.EXCLUDED and self._cards[name]:
            yield "Why it has no answers", Cell(self._cards[name][Question.PEERS].detail)
            return
        for question, card in self._cards[name].items():
            yield question.in_words, card.as_cell()


def _by_subject(record: Record, *outcomes: Outcome) -> dict[str | None, str]:
    return {each.subject: each.message for each in record.findings if any(kind.gave(each) for kind in outcomes)}


def _neighbours(record: Record) -> dict[str, list[Neighbour]]:
    """The user's benchmarks keep the public neighbours that the audit stored for them."""
    stored: dict[str, list[Neighbour]] = defaultdict(list)
    for neighbour in record.rows_of(NeighbourRow):
        stored[neighbour.benchmark].append((neighbour.neighbour, neighbour))
    found: dict[str, list[Neighbour]] = {}
    for name, pairs in nearest_pairs(record).items():
        found[name] = [(pair.b, pair) for pair in pairs]
    return found | stored


def _neighbours_cell(benchmark: str, neighbours: list[Neighbour], lower_is_better: Collection[str]) -> Cell:
    if not neighbours:
        return Cell("None: no other benchmark shares enough varying scores with it.")
    names = ", ".join(f"{name} ({number(pair.estimate)})" for name, pair in neighbours)
    name, pair = neighbours[0]
    note = f"Rank correlations. With {name} it is {stated(pair)}, over {count(pair.models, 'model')}."
    if reversed_names := [each for each in (benchmark, *dict(neighbours)) if each in lower_is_better]:
        note += f" {about_reversing(reversed_names)}"
    return Cell(names, note)


def _label(row: BenchmarkRow) -> str:
    label = ", ".join(part for part in (row.concept or "no concept", row.domain, row.format) if part)
    return f"{label} (guessed from its name)" if row.guessed else label


def _direction(row: BenchmarkRow) -> str:
    better = "higher is better" if row.higher_is_better else "lower is better"
    return f"{better} (guessed)" if row.direction_guessed else better


def _guesses(row: BenchmarkRow) -> str:
    guessed = [what for what, is_guess in (("label", row.guessed), ("direction", row.direction_guessed)) if is_guess]
    return f"{listing(guessed)} guessed" if guessed else ""
