"""What the terminal says of a result: the answer in brief, and under --verbose every finding."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

from benchvalid.core.findings import Finding, Prominence
from benchvalid.core.layout import Answer, Subject
from benchvalid.core.text import Interval, listing, stated

_MOST_WORDS = 180
"""Of a summary, before its closing line. Only what must be said can take it past this."""
_MOST_SUBJECTS = 5
_MOST_VERDICTS = 6
_MOST_LEADING = 4
"""All that is said of one benchmark under --against. More would bury the answer."""
_MOST_ASKED_OF_ONE_CODE = 3
_MOST_WORDS_OF_A_WARNING = 30
_OWN = "Your benchmarks"
_DATA = "About the data"
_HEADINGS = {"alert": "Needs attention", "result": "Results", "warning": _DATA, "info": "Notes"}


@dataclass(frozen=True)
class Line:
    text: str
    remedy: str = ""


@dataclass
class Summary:
    advice: str = ""
    groups: dict[str, list[Line]] = field(default_factory=dict)
    """Lines by heading. The answer's own have none."""
    shown: set[Finding] = field(default_factory=set)

    def add(self, heading: str, text: str, remedy: str = "") -> None:
        self.groups.setdefault(heading, []).append(Line(text, remedy))

    def add_finding(self, finding: Finding, text: str = "", remedy: str = "") -> None:
        self.shown.add(finding)
        self.add(_OWN if finding.leads else _HEADINGS[finding.severity], text or finding.message, remedy)

    def has_room_for(self, *texts: str) -> bool:
        said = [f"{line.text} {line.remedy}" for lines in self.groups.values() for line in lines]
        return len(" ".join([self.advice, *self.groups, *said, *texts]).split()) <= _MOST_WORDS


def in_full(answer: Answer | None, findings: Sequence[Finding]) -> Summary:
    summary = _outline(answer)
    if answer:
        for subject in answer.subjects:
            summary.add("", _about(subject, with_reason=True))
    for finding in findings:
        summary.add_finding(finding, remedy=finding.remedy)
    return summary


def in_brief(answer: Answer | None, findings: Sequence[Finding]) -> Summary:
    """What must be said goes in first. The subjects' reasons, or else the first findings, take the room left."""
    summary = _outline(answer)
    if answer:
        quoted = {quote for point in answer.points for quote in point.quotes}
        summary.shown |= {finding for finding in findings if (finding.code, finding.subject) in quoted}
    for finding in findings:
        if finding.doubts_input:
            summary.add_finding(finding, remedy=finding.remedy)
    for finding in _essential(findings):
        if finding not in summary.shown:
            summary.add_finding(finding)
    for finding in _first_of_each_code(findings):
        if finding not in summary.shown and _may_be_misread(finding, answer):
            summary.add_finding(finding, _shortened(finding.message))
    if answer:
        if not answer.points:
            _add_subjects(summary, answer)
        _add_cautions(summary, answer, findings)
    else:
        _add_first_findings(summary, findings)
    return summary


def _outline(answer: Answer | None) -> Summary:
    headings = ["", _OWN, _HEADINGS["alert"], _HEADINGS["result"], "Left open", _DATA]
    summary = Summary(groups={heading: [] for heading in headings})
    if answer:
        summary.advice = answer.advice
        for point in answer.points:
            summary.add("", point.text)
        for sentence in answer.unknown:
            summary.add("Left open", sentence)
    return summary


def _having(prominence: Prominence, findings: Iterable[Finding]) -> list[Finding]:
    return [finding for finding in findings if finding.prominence is prominence]


def _essential(findings: Sequence[Finding]) -> list[Finding]:
    leading = _having(Prominence.LEADS, findings)[:_MOST_LEADING]
    weighty = [finding for finding in findings if finding.severity != "info"]
    asked = _first_of_each_code(_having(Prominence.ASKED, weighty), _MOST_ASKED_OF_ONE_CODE)
    return [*leading, *asked, *_having(Prominence.ALWAYS, weighty)]


def _may_be_misread(finding: Finding, answer: Answer | None) -> bool:
    """A warning that rests on no table of the result is about how the input was read."""
    if finding.prominence is Prominence.IF_ROOM:
        return False
    if finding.prominence is Prominence.GUESS and answer and any(subject.guessed for subject in answer.subjects):
        return False
    return finding.severity == "warning" and not finding.evidence


def _add_subjects(summary: Summary, answer: Answer) -> None:
    named = _to_name(answer.subjects)
    if len(named) + 1 == len(answer.subjects):  # Naming the last is no longer than counting it.
        named = list(answer.subjects)
    tally = _tally([subject for subject in answer.subjects if subject not in named], are_others=bool(named))
    for place, subject in enumerate(named):
        later = [_in_short(other) for other in named[place + 1 :]]
        has_room = place == 0 or summary.has_room_for(_about(subject, with_reason=True), *later, tally)
        is_said = any(map(subject.stands_for, summary.shown))
        summary.add("", _about(subject, with_reason=not is_said) if has_room or is_said else _in_short(subject))
    if tally:
        summary.add("", tally)


def _to_name(subjects: Sequence[Subject]) -> list[Subject]:
    if len(subjects) <= _MOST_SUBJECTS:
        return list(subjects)
    own = [subject for subject in subjects if subject.is_users]
    if own:
        return own[:_MOST_SUBJECTS]
    bad = [subject for subject in subjects if subject.tone == "bad"]
    if not bad:  # Then their numbers are the answer.
        return [subject for subject in subjects if subject.picture][:_MOST_SUBJECTS]
    good = [subject for subject in subjects if subject.tone == "good"]
    if len(good) == 1:  # The only one that passes is the one that the reader is looking for.
        return bad[: _MOST_SUBJECTS - 1] + good
    return bad[:_MOST_SUBJECTS]


def _about(subject: Subject, *, with_reason: bool) -> str:
    words = f"{subject.name}: {subject.verdict}"
    if subject.guessed:
        words += f" ({subject.guessed})"
    if with_reason and subject.reason:
        return f"{words}. {subject.reason}"
    return f"{words}."


def _in_short(subject: Subject) -> str:
    """Where there is no room for its reason, it keeps its number."""
    words, picture = _about(subject, with_reason=False), subject.picture
    if picture is None:
        return words
    number = stated(Interval(picture.value.estimate), picture.digits, unit=picture.unit)
    return f"{words.removesuffix('.')} ({f'{picture.of} {number}'.strip()})."


def _tally(subjects: Sequence[Subject], *, are_others: bool) -> str:
    if not subjects:
        return ""
    verdicts = Counter(subject.verdict for subject in subjects).most_common()
    counts = [f"{verdict} ({size:,})" for verdict, size in verdicts[:_MOST_VERDICTS]]
    rarer = sum(size for _, size in verdicts[_MOST_VERDICTS:])
    if rarer:
        counts.append(f"other verdicts ({rarer:,})")
    if len(verdicts) == 1 and not are_others:
        return f"All {len(subjects):,}: {subjects[0].verdict}."
    lead = "The other" if are_others else "Of all"
    return f"{lead} {len(subjects):,}: {listing(counts, len(counts))}."


def _add_cautions(summary: Summary, answer: Answer, findings: Sequence[Finding]) -> None:
    """As far as there is room: what a scan read, the alerts that no subject stands for, and the warnings."""
    alerts = [finding for finding in findings if finding.severity == "alert"]
    alerts = [alert for alert in alerts if not any(subject.stands_for(alert) for subject in answer.subjects)]
    warnings = [each for each in findings if each.severity == "warning" and each.prominence is not Prominence.GUESS]
    contents = [finding for finding in _having(Prominence.IF_ROOM, findings) if finding.severity == "result"]
    for finding in _first_of_each_code([*contents, *alerts, *warnings]):
        if finding not in summary.shown and summary.has_room_for(finding.message):
            summary.add_finding(finding)


def _add_first_findings(summary: Summary, findings: Sequence[Finding]) -> None:
    answers = [finding for finding in findings if finding.severity != "info" and finding not in summary.shown]
    for place, finding in enumerate(_first_of_each_code(answers)):
        if place == 0 or summary.has_room_for(finding.message, finding.remedy):
            summary.add_finding(finding, remedy=finding.remedy)


def _first_of_each_code(findings: Iterable[Finding], most: int = 1) -> list[Finding]:
    """One code must not crowd out the others."""
    seen: Counter[str] = Counter()
    chosen = []
    for finding in findings:
        seen[finding.code] += 1
        if seen[finding.code] <= most:
            chosen.append(finding)
    return chosen


def _shortened(message: str) -> str:
    words = message.split()
    if len(words) <= _MOST_WORDS_OF_A_WARNING:
        return message
    return " ".join(words[:_MOST_WORDS_OF_A_WARNING]) + " ..."
