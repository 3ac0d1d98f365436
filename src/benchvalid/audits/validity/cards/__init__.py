"""A card for each benchmark: six questions, answered from the audit's other tables, and the verdict that they come to.

Each question has a module here, with its replies, its rule and what it measures.
"""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import replace

from benchvalid.audits.validity import (
    capability,
    convergence,
    discrimination,
    follows,
    inversions,
    method,
    redundancy,
    relabel,
    robustness,
    screens,
    specificity,
    traits,
)
from benchvalid.audits.validity.benchmarks import BenchmarkRow, Entry, Ground, Overall, Question, Screen
from benchvalid.audits.validity.cards import beyond_capability, headroom, peers, redundant, reliable, scoring
from benchvalid.audits.validity.cards.reply import Audited, Benchmark, CardRow, CardStatus, Reply
from benchvalid.audits.validity.inquiry import Inquiry
from benchvalid.core.check import Check
from benchvalid.core.findings import Finding, Outcome
from benchvalid.core.layout import Cell, Section
from benchvalid.core.record import Record
from benchvalid.core.tables import Evidence
from benchvalid.core.text import count, listing
from benchvalid.report.listings import Shown, in_full, listed

_QUESTIONS = {
    Question.RELIABLE: reliable,
    Question.HEADROOM: headroom,
    Question.PEERS: peers,
    Question.CAPABILITY: beyond_capability,
    Question.METHOD: scoring,
    Question.REDUNDANT: redundant,
}
_GRAVEST_FIRST = (
    Question.RELIABLE,
    Question.PEERS,
    Question.METHOD,
    Question.CAPABILITY,
    Question.HEADROOM,
    Question.REDUNDANT,
)
"""Noise undermines every other answer, and what a score means matters more than whether it is still useful."""
_HEADINGS = {
    Question.RELIABLE: "Reliable",
    Question.HEADROOM: "Room at the top",
    Question.PEERS: "Agrees with peers",
    Question.CAPABILITY: "Beyond capability",
    Question.METHOD: "Free of method",
    Question.REDUNDANT: "Not redundant",
}
_MOST_UNFOLDED = 25
_REPLIES = [value for module in _QUESTIONS.values() for value in vars(module).values() if isinstance(value, Reply)]

CARD_PROBLEMS = Outcome(
    "card-problems",
    "info",
    "The cards show a problem for {benchmarks}: {each}.",
    "Each answer has its sentence in the cards table.",
)


def decide_overall(card: Mapping[Question, Reply], entry: Entry, *, in_alert: bool) -> tuple[Overall, Question | None]:
    """The verdict, and the question that decides it. `in_alert` covers the tests that the card does not ask about."""
    if entry in (Entry.EXCLUDED, Entry.SUB_SCORE):
        return Overall.NOT_AUDITED, None
    problems = [question for question in _GRAVEST_FIRST if card[question].status is CardStatus.PROBLEM]
    if problems:
        return Overall.PROBLEM, problems[0]
    if entry is Entry.SCREENED_OUT:
        return Overall.NOT_AUDITED, None
    cautions = [question for question in _GRAVEST_FIRST if card[question].status is CardStatus.CAUTION]
    doubt = next((question for question in cautions if not card[question].ground.limits_only_its_use), None)
    if doubt or in_alert:
        return Overall.CAUTION, doubt
    if card[Question.PEERS].status is CardStatus.GOOD:
        return Overall.AGREES, Question.PEERS
    if cautions and card[Question.PEERS].ground is not Ground.SUGGESTED:
        return Overall.CAUTION, cautions[0]
    return Overall.UNDECIDED, Question.PEERS


def run(inquiry: Inquiry, evidence: Evidence) -> Iterator[Finding]:
    alerted = {name for finding in evidence.findings if finding.severity == "alert" for name in finding.subjects}
    rows: list[CardRow] = []
    benchmarks = []
    for benchmark in Audited(inquiry, evidence).benchmarks():
        card = _card(benchmark)
        rows += [reply.as_row(benchmark.label, question) for question, reply in card.items()]
        benchmarks.append(_with_verdict(benchmark, card, in_alert=benchmark.name in alerted))
    evidence.put(CardRow, rows)
    evidence.put(BenchmarkRow, benchmarks)

    # Only a note, since each problem has a finding of its own or is one click away on the page.
    if names := sorted({row.benchmark for row in rows if row.status is CardStatus.PROBLEM}):
        yield CARD_PROBLEMS.about(names, CardRow, benchmarks=count(len(names), "benchmark"), each=listing(names))


def _card(benchmark: Benchmark) -> dict[Question, Reply]:
    card = {}
    for question, module in _QUESTIONS.items():
        reply: Reply | None = None if benchmark.row.entry is Entry.EXCLUDED else module.ask(benchmark)
        card[question] = reply or Reply(CardStatus.UNKNOWN, Ground.LEFT_OUT, *_why_left_out(benchmark.row))
    return card


def _why_left_out(row: BenchmarkRow) -> tuple[str, str]:
    if row.entry is Entry.EXCLUDED:
        return "It was left out by --exclude", "remove it from there to have this answered"
    if row.entry is Entry.SUB_SCORE:
        return f"It is a sub-score of {row.parent}", "clear its parent with --benchmarks to have it audited"
    remedies = {
        Screen.CORRUPT: "correct its scores",
        Screen.TOO_FEW_MODELS: "add scores for more models",
        Screen.CONSTANT: "add models that score differently",
    }
    fitting = (remedy for screen, remedy in remedies.items() if screen in row.failed_screens)
    return f"It was left out because it {row.reason}", next(fitting, "add --keep-all to have this answered")


def _with_verdict(benchmark: Benchmark, card: dict[Question, Reply], *, in_alert: bool) -> BenchmarkRow:
    verdict, question = decide_overall(card, benchmark.row.entry, in_alert=in_alert)
    return replace(
        benchmark.row,
        verdict=verdict,
        decided_by=question,
        ground=card[question].ground if question else None,
        with_peers=benchmark.with_peers.estimate,
        with_peers_low=benchmark.with_peers.low,
        with_peers_high=benchmark.with_peers.high,
    )


def deciding_reply(row: BenchmarkRow) -> Reply | None:
    return next((reply for reply in _REPLIES if reply.ground is row.ground), None)


def verdict_in_words(row: BenchmarkRow) -> str:
    """The headline of the reply that decided the stored verdict."""
    if row.verdict is Overall.NOT_AUDITED:
        return "Sub-score, not tested" if row.entry is Entry.SUB_SCORE else "Not tested"
    reply = deciding_reply(row)
    if row.verdict is Overall.CAUTION:
        return (reply and (reply.if_doubted or reply.headline)) or "Needs a look"
    if reply is None:
        return "Not flagged"
    if row.verdict is Overall.UNDECIDED and reply.status is not CardStatus.UNKNOWN:
        return "Undecided"
    return reply.headline.format(row=row) or "Undecided"


def section(record: Record) -> Section:
    cards: dict[str, list[CardRow]] = defaultdict(list)
    for row in record.rows_of(CardRow):
        cards[row.benchmark].append(row)
    benchmarks = [
        row
        for row in record.rows_of(BenchmarkRow)
        if row.benchmark in cards and row.entry in (Entry.KEPT, Entry.SCREENED_OUT)
    ]
    place = {subject.name: place for place, subject in enumerate(record.answer.subjects)} if record.answer else {}
    benchmarks.sort(key=lambda row: place.get(row.benchmark, 0))

    def statuses(row: BenchmarkRow) -> dict[str, Shown]:
        answers = {_HEADINGS[card.question]: replace(card.as_cell(), note="") for card in cards[row.benchmark]}
        return {"Benchmark": Cell(row.benchmark, "" if row.kept else "left out"), **answers}

    table = listed("The six answers of every benchmark", benchmarks, statuses, footer=in_full(CardRow))
    table = table and replace(table, source=CardRow.table)
    few = len(benchmarks) <= _MOST_UNFOLDED
    return Section(
        "How do the benchmarks compare on the six questions?",
        "Each benchmark’s card, at the top of the page, has the sentence behind each answer. "
        "Undecided and not tested are no faults: the sentence says what to add.",
        "The answers hold for these models and labels, and most are not corrected for the number of cards.",
        shown=replace(table, title="") if table and few else None,
        folded=[None if few else table],
        evidence=[CardRow.table],
    )


# The cards stand before some of these checks on the page, but read their tables and alerts.
_READ = (specificity, follows, convergence, method, relabel, capability, inversions, redundancy, screens)
_ALERTING = (discrimination, traits, robustness)
CHECK = Check(run, [CardRow], section, after=[module.CHECK for module in (*_READ, *_ALERTING)])
