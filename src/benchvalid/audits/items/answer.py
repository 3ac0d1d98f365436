"""The item audit's answer: each benchmark's most pressing trouble, and what to do first."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from benchvalid.audits.items import task_answer
from benchvalid.audits.items.flags import SummaryRow
from benchvalid.audits.items.moves import CORRECTED
from benchvalid.audits.items.shortcuts import NAMED_RULE_WORKS, ShortcutRow
from benchvalid.audits.items.shortcuts.search import ShortcutVerdict
from benchvalid.audits.items.troubles import (
    Trouble,
    Verdict,
    decide_without_trouble,
    troubles_of,
)
from benchvalid.core.labels import GuessedBenchmarkRow
from benchvalid.core.layout import Answer, Cell, Point, Subject
from benchvalid.core.record import Record
from benchvalid.core.tables import grouped
from benchvalid.core.text import count, listing, number
from benchvalid.core.vocabulary import NOT_TESTED, UNDECIDED, Tone
from benchvalid.report.answers import MOST_NAMED, attention_first

_BLOCK = "block the shortcut in {}"
_READ = "read the flagged items of {}"
_STEPS = {
    Verdict.LARGE_SHORTCUT: _BLOCK,
    Verdict.SHORTCUT: _BLOCK,
    Verdict.MANY_ITEMS_TO_READ: _READ,
    Verdict.SUSPECT_SCORE: "look into the suspect scores on {}",
    Verdict.KEYS_TO_CHECK: "check the answer keys of {} in the key review",
    Verdict.SMALL_SHORTCUT: "repair the small shortcut in {}",
    Verdict.SHORTCUT_IN_PART: "repair the items of {} that have a shortcut",
    Verdict.ITEMS_TO_READ: _READ,
}
_UNTRUSTED = "Do not trust a high score on {} until you block the shortcut."
_WARNINGS = {
    Verdict.LARGE_SHORTCUT: _UNTRUSTED,
    Verdict.SHORTCUT: _UNTRUSTED,
    Verdict.MANY_ITEMS_TO_READ: "Do not rely on the scores of {} until you have read the flagged items.",
    Verdict.SUSPECT_SCORE: "Do not use the suspect scores on {} until you have looked into them.",
    Verdict.KEYS_TO_CHECK: "Check the answer keys of {} before you rely on the scores.",
}
"""The advice opens with that of the most urgent trouble. A lesser one has none."""
_MOST_STEPS = 2


def answer(record: Record) -> Answer:
    of_agents = [task_answer.TaskAnswer(record, row) for row in record.rows_of(SummaryRow) if row.is_of_agents]
    summaries = {row.benchmark: row for row in record.rows_of(SummaryRow) if not row.is_of_agents}
    troubles = [each for row in summaries.values() for each in troubles_of(record, row)]
    troubles.sort(key=lambda trouble: trouble.urgency)
    troubles_on = grouped(troubles, lambda trouble: trouble.benchmark)
    shortcuts_on = grouped(record.rows_of(ShortcutRow), lambda row: row.benchmark)

    is_alone = len(of_agents) + len(summaries) == 1
    points = list(_corrections(record))
    if is_alone and of_agents:
        points += of_agents[0].points()
    elif is_alone and len(points) + len(troubles) > 1:
        points += [_point(record, each) for each in troubles]

    subjects = [
        _subject(summaries[name], troubles_on.get(name, []), shortcuts_on.get(name, []), points, is_alone=is_alone)
        for name in dict.fromkeys([*troubles_on, *summaries])
    ]
    subjects += [each.subject(has_points=is_alone) for each in of_agents]
    return Answer(
        _advice(troubles, of_agents, of_quizzes=bool(summaries), has_points=is_alone and bool(points)),
        "benchmark",
        attention_first(_found_by_label(subjects, record)),
        _pictured([own[0] for own in troubles_on.values()], of_agents),
        [*_unknown(list(summaries.values()), record.rows_of(ShortcutRow)), *task_answer.unknown(of_agents)],
        points=points,
    )


def _found_by_label(subjects: Sequence[Subject], record: Record) -> list[Subject]:
    """So that a search for a concept or a format finds its benchmarks."""
    labels = {row.benchmark: [*filter(None, (row.concept, row.format))] for row in record.rows_of(GuessedBenchmarkRow)}
    return [replace(subject, keywords=labels.get(subject.name, ())) for subject in subjects]


def _pictured(main_troubles: Sequence[Trouble], of_agents: Sequence[task_answer.TaskAnswer]) -> str:
    names = {trouble.measure.name for trouble in main_troubles}
    names |= {each.measure.name for each in of_agents if each.measure}
    return "Size of the main trouble" if len(names) > 1 else "".join(names)


def _point(record: Record, trouble: Trouble) -> Point:
    evidence = next((finding.evidence for finding in record.findings if finding.code in trouble.codes), "")
    return Point(trouble.topic, f"{trouble.measure.sentence} {trouble.detail}", evidence=evidence)


def _corrections(record: Record) -> Iterator[Point]:
    """Whoever gave --keys came for this."""
    if moves := [finding for finding in record.findings if CORRECTED.gave(finding)][:MOST_NAMED]:
        text = " ".join(finding.message for finding in moves)
        yield Point("Your keys", text, [(finding.code, finding.subject) for finding in moves], moves[0].evidence)


def _advice(
    troubles: Sequence[Trouble], of_agents: Sequence[task_answer.TaskAnswer], *, of_quizzes: bool, has_points: bool
) -> str:
    """The answer to 'Can I rely on these scores?'"""
    on_agents = task_answer.advice(of_agents)
    if not troubles:
        if on_agents:
            return on_agents
        if of_quizzes:
            return "The checks that could run found no broken item; read a sample yourself before you rely on the keys."
        return "The checks found no broken task; read some passing trials yourself before you rely on the tests."
    on_quizzes = _advice_on_quizzes(troubles, has_points=has_points)
    if troubles[0].verdict.tone is not Tone.BAD and any(each.verdict.tone is Tone.BAD for each in of_agents):
        return f"{on_agents} {on_quizzes}"
    return f"{on_quizzes} {on_agents}".strip()


def _advice_on_quizzes(troubles: Sequence[Trouble], *, has_points: bool) -> str:
    warning = _WARNINGS.get(troubles[0].verdict)
    if warning is None:
        return f"The checks that could run found no large fault. Still, {_steps(troubles)}."
    leading = [each for each in troubles if _WARNINGS.get(each.verdict) == warning]
    others = [each for each in troubles if each not in leading]
    then = f" Then {_steps(others)}." if others and not has_points else ""
    return warning.format(_names(leading)) + then


def _steps(troubles: Sequence[Trouble]) -> str:
    """The most urgent few, and the key review wherever it stands."""
    by_step = grouped(troubles, lambda trouble: _STEPS[trouble.verdict])
    return ", and ".join(
        step.format(_names(alike))
        for place, (step, alike) in enumerate(by_step.items())
        if place < _MOST_STEPS or alike[0].verdict is Verdict.KEYS_TO_CHECK
    )


def _names(troubles: Sequence[Trouble]) -> str:
    return listing(dict.fromkeys(trouble.benchmark for trouble in troubles), MOST_NAMED)


def _unknown(summaries: Sequence[SummaryRow], shortcuts: Sequence[ShortcutRow]) -> list[str]:
    searched = {row.benchmark for row in shortcuts}
    with_shortcut = {row.benchmark for row in shortcuts if row.works}
    open_rows = [row for row in shortcuts if row.verdict is ShortcutVerdict.UNDECIDED]
    undecided = {row.benchmark for row in open_rows if row.subset is None} - with_shortcut
    undecided_in_part = {row.benchmark for row in open_rows} - undecided - with_shortcut
    gaps = {
        "Wrong keys could go unnoticed in {}: finding them takes models' scores on each item.": [
            row.benchmark for row in summaries if not row.models
        ],
        "Wrong keys could go unnoticed in {}: these scores cannot rule them out. "
        "The key review says which to read first.": [
            row.benchmark for row in summaries if row.models and not row.keys_tested
        ],
        "No shortcut could be tried on {}; most need the options' text.": [
            row.benchmark for row in summaries if row.benchmark not in searched
        ],
        "A shortcut is neither shown nor ruled out in {}.": sorted(undecided),
        "A shortcut is neither shown nor ruled out in some subsets of {}.": sorted(undecided_in_part),
    }
    return [sentence.format(_which(names)) for sentence, names in gaps.items() if names]


def _which(benchmarks: Sequence[str]) -> str:
    if len(benchmarks) > MOST_NAMED:
        return count(len(benchmarks), "benchmark")
    return listing(benchmarks)


def _subject(
    row: SummaryRow,
    troubles: Sequence[Trouble],
    shortcuts: Sequence[ShortcutRow],
    points: Sequence[Point],
    *,
    is_alone: bool,
) -> Subject:
    card = _card(row, troubles, shortcuts)
    if not troubles:
        verdict = decide_without_trouble(keys_tested=row.keys_tested, test_ran=row.key_power is not None)
        reason = "No item is flagged as broken." if row.flagged else "No item is flagged."
        return Subject(row.benchmark, verdict.words, verdict.tone, reason, card=card)
    first, *others = troubles
    reason, codes = first.measure.sentence, first.codes
    if points:
        # The terminal then has the points in place of the rows.
        codes = [code for trouble in troubles for code in trouble.codes] if is_alone else []
    elif is_alone:
        # There is room for the findings, which name the items and the cue.
        codes = [code for code in codes if code == NAMED_RULE_WORKS.code]
    if others and not is_alone:
        reason += f" It also {listing(trouble.verdict.words for trouble in others)}."
    picture = first.measure.picture
    return Subject(row.benchmark, first.verdict.words, first.verdict.tone, reason, picture, card=card, codes=codes)


def _card(row: SummaryRow, troubles: Sequence[Trouble], shortcuts: Sequence[ShortcutRow]) -> list[tuple[str, Cell]]:
    card = [(trouble.topic, Cell(trouble.measure.sentence, trouble.detail)) for trouble in troubles]
    key_test = NOT_TESTED if row.key_power is None else UNDECIDED
    card += [
        ("Flagged, even as only easy or hard", Cell(f"{row.flagged:,} of {row.items:,}")),
        ("Blind rules", _shortcut_cell(shortcuts)),
        ("Keys as a whole", Cell("tested" if row.keys_tested else key_test)),
    ]
    if row.models:
        card.append(("Scores from", Cell(f"{count(row.models, 'model')} of {count(row.families, 'model family')}")))
    if row.reliability is not None:
        card.append(("Reliability", Cell(number(row.reliability))))
    return card


def _shortcut_cell(shortcuts: Sequence[ShortcutRow]) -> Cell:
    on_all = ", ".join(f"{row.shortcut}: {row.verdict}" for row in shortcuts if row.subset is None) or NOT_TESTED
    tried = {row.subset for row in shortcuts} - {None}
    if not tried:
        return Cell(on_all)
    found = {row.subset for row in shortcuts if row.works} - {None}
    return Cell(on_all, f"One works in {len(found):,} of {count(len(tried), 'subset')}")
