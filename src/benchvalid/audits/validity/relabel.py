"""Does a benchmark agree more with another concept than with its own?

Both presets correct by Holm's method, since an uncorrected scan flags something on nearly every grid.
"""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from enum import StrEnum

import numpy as np
from scipy.special import ndtri

from benchvalid.audits.validity.ability import mean_range
from benchvalid.audits.validity.common import (
    SIGNIFICANCE,
    Withheld,
    decide_narrow,
    decide_withheld,
    estimate_of,
    needs_two_concepts,
    or_nan,
    unsupported,
    what_would_decide,
)
from benchvalid.audits.validity.follows import Follows, follows_rows
from benchvalid.audits.validity.inquiry import Declared, Inquiry
from benchvalid.audits.validity.moves import (
    Moves,
    decide_evidence_needed,
    decide_move_is_shown,
    families_needed_to_move,
)
from benchvalid.audits.validity.panel import CORRELATION, Panel, Statistic
from benchvalid.core import works
from benchvalid.core.check import Check
from benchvalid.core.findings import Finding, Outcome, Prominence
from benchvalid.core.layout import Section
from benchvalid.core.record import Record
from benchvalid.core.tables import Evidence, TableRow, grouped
from benchvalid.core.text import Interval, count, defined, listing, number, p_value, stated
from benchvalid.core.vocabulary import Decision, Tone, tone_of
from benchvalid.core.works import Statement, Statements
from benchvalid.report.charts import Mark, forest
from benchvalid.report.charts.style import short
from benchvalid.report.listings import PValue, Shown, saved
from benchvalid.stats.arrays import Floats
from benchvalid.stats.move import Move
from benchvalid.stats.multiplicity import holm
from benchvalid.stats.resample import Estimate, clusters_needed

_LEAST_COHESION = 0.02
_MOST_LEADS = 3
_MOST_DRAWN = 12
_LONGEST_NAME = 22
_SETTLES_A_LABEL = (Follows.MISLABELLED, Follows.CONFIRMED)
_WHY_NO_FLAG = {
    Withheld.NARROW_RANGE: "Its models differ too little in ability for rank correlations to decide it.",
    Withheld.BACKWARDS_PEER: "A peer runs against it, so check higher_is_better for the benchmarks of its concept.",
}


class Relabel(Decision):
    MISLABELLED = "mislabelled", Tone.BAD
    LEANS = "leans", Tone.BAD
    KEEPS = "keeps", Tone.GOOD
    UNDECIDED = "undecided"


class RelabelTest(StrEnum):
    """Which statistic decides."""

    PULL = "pull"
    """The published statistic, in `estimate`."""
    MOVE = "move"


class RelabelRow(TableRow, table="relabel"):
    """Whether a benchmark agrees more with another concept than with its own."""

    benchmark: str
    """The benchmark."""
    concept: str
    """Its label."""
    toward: str
    """The other concept."""
    declared: bool
    """Whether the user named this comparison in advance."""
    estimate: float
    """Its mean absolute rank correlation with the other concept, minus that with the rest of its own."""
    low: float | None
    """The low end of its 95% interval."""
    high: float | None
    """The high end of its 95% interval."""
    p: float | None
    """The one-sided p-value for the estimate being above 0."""
    p_holm: float | None
    """That p-value after Holm's correction. Declared comparisons are corrected apart from the others."""
    adjusted: float | None
    """The estimate, after allowing for how well each concept's benchmarks agree among themselves."""
    adjusted_p: float | None
    """The one-sided p-value for `adjusted` being above 0."""
    association: float
    """Its mean signed rank correlation with the other concept."""
    verdict: Relabel | None
    """The answer of the test in `test`. It only `leans` where a judge or less noisy benchmarks may explain a flag."""
    exploratory: bool
    """Whether it is one of the strongest leads that chance could still explain."""
    families_needed: int | None
    """About how many model families would settle an undecided verdict."""
    withheld: Withheld | None = None
    """Why there is no verdict."""
    test: RelabelTest = RelabelTest.PULL
    """The move test decides where the benchmark has two peers. Otherwise `p_holm` and `adjusted_p` do."""
    move: float | None = None
    """The log of the benchmark's variance that its peers leave unexplained, over what the other concept leaves."""
    move_low: float | None = None
    """The low end of its 95% interval."""
    move_high: float | None = None
    """The high end of its 95% interval."""
    evidence: float | None = None
    """The move test's log likelihood ratio in favour of the other concept."""
    evidence_needed: float | None = None
    """What `evidence` must exceed for a flag. It grows with the number of comparisons."""

    @property
    def flagged(self) -> bool:
        return self.verdict in (Relabel.MISLABELLED, Relabel.LEANS)

    @property
    def move_interval(self) -> Interval:
        return Interval(self.move, self.move_low, self.move_high)

    @property
    def deciding_interval(self) -> Interval:
        return self.move_interval if self.test is RelabelTest.MOVE else Interval.of(self)


_FOLLOWS = "{names} is labelled {row.concept} but follows {followed} more closely, by {size} ({support})."
_READ_ITEMS = "Read its items before citing it as evidence of {row.concept}."
MISLABELLED = Outcome("mislabelled", "alert", _FOLLOWS, _READ_ITEMS, counts_against_claim=True)
LEANS = Outcome("leans", "alert", _FOLLOWS, "It only leans: {doubt}. " + _READ_ITEMS, counts_against_claim=True)
_HYPOTHESIS = "Your hypothesis that {names} measures {row.toward} is "
CONTRADICTED = Outcome("relabel-keeps", "result", _HYPOTHESIS + "contradicted: {size}.", prominence=Prominence.ASKED)
UNDECIDED = Outcome(
    "relabel-undecided", "result", _HYPOTHESIS + "undecided: {size}.", "{remedy}", prominence=Prominence.ASKED
)
LEADS = Outcome(
    "relabel-leads",
    "result",
    "Exploratory leads, which chance could explain among {comparisons}: {each}.",
    "Declare one with --relabel and test it on other models.",
)
NO_RELABEL = Outcome(
    "no-relabel",
    "result",
    "Rank correlations show no benchmark to follow another concept, in {comparisons}.",
    "That does not confirm every label.",
)


def decide_by_pull(result: Estimate, *, p_holm: float, adjusted_p: float) -> Relabel | None:
    """By the published statistic."""
    if not result.has_interval:
        return None
    if p_holm < SIGNIFICANCE:
        if adjusted_p < SIGNIFICANCE:
            return Relabel.MISLABELLED
        return Relabel.LEANS
    if result.high < 0:
        return Relabel.KEEPS
    return Relabel.UNDECIDED


def decide_by_move(move: Move, tests: int, *, judge_may_explain: bool) -> Relabel:
    if decide_move_is_shown(move, tests):
        if judge_may_explain:
            return Relabel.LEANS
        return Relabel.MISLABELLED
    if move.gain.high < 0:
        return Relabel.KEEPS
    return Relabel.UNDECIDED


def decide_flag_is_guarded(verdict: Relabel | None, *, own_range: float, both_range: float) -> bool:
    """A narrow range lowers agreement with the peers, so it can fake a flag even if the other side's range is full."""
    if verdict not in (Relabel.MISLABELLED, Relabel.LEANS):
        return False
    return decide_narrow(own_range) or decide_narrow(both_range)


def decide_pull_is_lead(verdict: Relabel | None, p: float, *, declared: bool) -> bool:
    """A comparison from the scan that is significant only before the correction."""
    return verdict is Relabel.UNDECIDED and not declared and p < SIGNIFICANCE


def decide_move_is_lead(verdict: Relabel | None, low: float, evidence: float, *, declared: bool) -> bool:
    """A move test from the scan that would have been enough on its own."""
    return verdict is Relabel.UNDECIDED and not declared and low > 0 and evidence > decide_evidence_needed(1)


def pull(panel: Panel, benchmark: str, toward: str) -> Statistic:
    """Mean |rho| with another concept, minus mean |rho| with the rest of the benchmark's own."""
    if benchmark not in panel.names:
        return panel.average([])
    column = panel.names.index(benchmark)
    with_other = panel.rho.mean([column], panel.concepts.get(toward, []), absolute=True)
    return with_other - panel.rho.mean([column], panel.peers_of(column), absolute=True)


def relabel_rows(panel: Panel, declared: Declared) -> list[RelabelRow]:
    """The declared comparisons, and then the others. Each kind is corrected by itself, and sorted by p-value."""
    moves = Moves(panel)
    comparisons = list(_comparisons(panel, moves, declared))
    rows = []
    for is_declared in (True, False):
        tests = [(row, move) for row, move in comparisons if row.declared is is_declared]
        corrected = holm(np.array([row.p for row, _ in tests]))
        judged = []
        for (row, move), p_holm in zip(tests, corrected, strict=True):
            corrected_row = replace(row, p_holm=p_holm)
            if move:
                judged.append(_with_move_test(panel, moves, corrected_row, move, len(tests)))
            else:
                judged.append(_with_pull_test(panel, corrected_row, len(tests)))
        rows += sorted(judged, key=lambda row: (row.p if defined(row.p) else 1, -row.estimate))
    return _with_leads([_guarded(panel, row) for row in rows])


def _comparisons(panel: Panel, moves: Moves, declared: Declared) -> Iterator[tuple[RelabelRow, Move | None]]:
    """Each benchmark against each other concept, with no verdict yet."""
    rho = panel.rho
    cohesions = {concept: _cohesion(panel, members) for concept, members in panel.concepts.items()}
    for concept, members in panel.concepts.items():
        for column in members:
            with_own = rho.mean([column], members, absolute=True)
            if not with_own.defined:
                continue
            own_adjusted = with_own.values / _cohesion(panel, panel.peers_of(column))
            move_toward = moves.of(column) if panel.recipe.tests_moves else {}
            for toward, others in panel.concepts.items():
                pairs = rho.between([column], others)
                if toward == concept or not len(pairs):
                    continue
                with_other = rho.mean_of(pairs, absolute=True)
                difference = with_other - with_own
                # A concept whose benchmarks are more reliable attracts even correctly labelled ones.
                adjusted = Statistic(with_other.values / cohesions[toward] - own_adjusted, difference.families)
                row = RelabelRow(
                    benchmark=panel.names[column],
                    concept=concept,
                    toward=toward,
                    declared=(panel.names[column], toward) in declared.relabel,
                    **panel.estimate(difference, CORRELATION).fields(),
                    p=panel.p_above_zero(difference),
                    p_holm=None,
                    adjusted=adjusted.values[0],
                    adjusted_p=panel.p_above_zero(adjusted),
                    association=rho.values[pairs, 0].mean(),
                    verdict=None,
                    exploratory=False,
                    families_needed=None,
                )
                yield row, move_toward.get(toward)


def _cohesion(panel: Panel, members: list[int]) -> Floats:
    return np.sqrt(np.maximum(panel.rho.mean(members, members, absolute=True).values, _LEAST_COHESION))


def _with_pull_test(panel: Panel, row: RelabelRow, tests: int) -> RelabelRow:
    result = estimate_of(row)
    verdict = decide_by_pull(result, p_holm=or_nan(row.p_holm), adjusted_p=or_nan(row.adjusted_p))
    needed = None
    if verdict is Relabel.UNDECIDED:
        # A flag must clear Holm's first step, which takes a wider interval than keeping a label does.
        widen = ndtri(1 - SIGNIFICANCE / tests) / ndtri(1 - SIGNIFICANCE / 2) if row.estimate > 0 else 1
        wider = Estimate(*(row.estimate + (end - row.estimate) * widen for end in result))
        needed = clusters_needed(wider, 0, panel.families)
    return replace(row, verdict=verdict, families_needed=needed, withheld=decide_withheld(result))


def _with_move_test(panel: Panel, moves: Moves, row: RelabelRow, move: Move, tests: int) -> RelabelRow:
    column = panel.names.index(row.benchmark)
    shown = decide_move_is_shown(move, tests)
    judge_may_explain = shown and moves.judge_may_explain(column, row.toward, tests)
    verdict: Relabel | None = decide_by_move(move, tests, judge_may_explain=judge_may_explain)
    withheld = None
    if shown and moves.hangs_on_direction(column, row.toward, tests):
        verdict, withheld = None, Withheld.BACKWARDS_PEER
    return replace(
        row,
        verdict=verdict,
        families_needed=families_needed_to_move(move, tests) if verdict is Relabel.UNDECIDED else None,
        withheld=withheld,
        test=RelabelTest.MOVE,
        move=move.gain.estimate,
        move_low=move.gain.low,
        move_high=move.gain.high,
        evidence=move.evidence,
        evidence_needed=decide_evidence_needed(tests),
    )


def _guarded(panel: Panel, row: RelabelRow) -> RelabelRow:
    if not (row.flagged and panel.recipe.guards_range):
        return row
    column, own, other = panel.names.index(row.benchmark), panel.concepts[row.concept], panel.concepts[row.toward]
    own_range = mean_range(panel, panel.rho.between([column], own))
    both_range = mean_range(panel, panel.rho.between([column], [*own, *other]))
    if decide_flag_is_guarded(row.verdict, own_range=own_range, both_range=both_range):
        return replace(row, verdict=None, withheld=Withheld.NARROW_RANGE)
    return row


def _with_leads(rows: list[RelabelRow]) -> list[RelabelRow]:
    """Mark the strongest leads, one for each benchmark that is not flagged already."""
    flagged = {row.benchmark for row in rows if row.flagged}
    candidates = [row for row in rows if row.benchmark not in flagged and _is_lead(row)]
    leads = {(row.benchmark, row.toward) for row in strongest_by_benchmark(candidates)[:_MOST_LEADS]}
    return [replace(row, exploratory=(row.benchmark, row.toward) in leads) for row in rows]


def _is_lead(row: RelabelRow) -> bool:
    if row.test is RelabelTest.MOVE:
        return decide_move_is_lead(row.verdict, or_nan(row.move_low), or_nan(row.evidence), declared=row.declared)
    return decide_pull_is_lead(row.verdict, or_nan(row.p), declared=row.declared)


def strongest_by_benchmark(rows: Iterable[RelabelRow]) -> list[RelabelRow]:
    """One row for each benchmark: flags, then leads, and then by the move test's evidence and by the pull."""

    def strength(row: RelabelRow) -> tuple[float, ...]:
        return row.verdict is Relabel.MISLABELLED, row.flagged, row.exploratory, row.evidence or 0, row.estimate

    by_benchmark = grouped(sorted(rows, key=strength, reverse=True), lambda row: row.benchmark)
    return [strongest for strongest, *_ in by_benchmark.values()]


def run(inquiry: Inquiry, evidence: Evidence) -> Iterator[Finding]:
    panel = inquiry.panel
    rows = relabel_rows(panel, inquiry.declared)
    evidence.put(RelabelRow, rows)
    flags = [row for row in rows if row.flagged]
    # Where the model of the grid has judged a label, its answer stands. The user's own hypothesis is answered too.
    judged = {name for name, row in follows_rows(panel).items() if row.verdict in _SETTLES_A_LABEL}
    yield from map(_flag, strongest_by_benchmark(row for row in flags if row.declared or row.benchmark not in judged))
    yield from _on_hypotheses(inquiry, rows)

    comparisons = count(len(rows), "comparison")
    if not rows:
        yield needs_two_concepts("relabelling test")
    elif leads := strongest_by_benchmark(row for row in rows if row.exploratory):
        each = listing(f"{row.benchmark} toward {row.toward} {_size(row)}" for row in leads)
        yield LEADS.about([row.benchmark for row in leads], leads[0], comparisons=comparisons, each=each)
    elif any(row.verdict for row in rows) and not flags:
        yield NO_RELABEL.about("benchmarks", RelabelRow, comparisons=comparisons)


def _on_hypotheses(inquiry: Inquiry, rows: list[RelabelRow]) -> Iterator[Finding]:
    """Those of the user's that did not end in a flag."""
    tested = {(row.benchmark, row.toward): row for row in rows}
    for name, toward in inquiry.declared.relabel:
        row = tested.get((name, toward))
        if row is None:
            why = f"{name} was screened out, or it lacks a second benchmark in its own concept or any in {toward}"
            yield unsupported(f"test of {name} toward {toward}", why, "Add benchmarks, or use --keep-all.")
        elif row.verdict is Relabel.KEEPS:
            yield CONTRADICTED.about(name, row, row=row, size=_size(row))
        elif row.verdict is Relabel.UNDECIDED or row.withheld in _WHY_NO_FLAG:
            remedy = _WHY_NO_FLAG[row.withheld] if row.withheld else what_would_decide(row.families_needed)
            yield UNDECIDED.about(name, row, row=row, size=_size(row), remedy=remedy)


def _size(row: RelabelRow) -> str:
    size = stated(row.deciding_interval, signed=True)
    return f"{size} in the move test" if row.test is RelabelTest.MOVE else size


def _flag(row: RelabelRow) -> Finding:
    followed = f"{row.toward}, inversely," if row.association < 0 else row.toward
    if row.test is RelabelTest.MOVE:
        support = f"evidence {number(row.evidence, 1)}, where {number(row.evidence_needed, 1)} is enough"
        doubt = f"the {row.toward} benchmarks are more like it in having an LLM judge or not, which may be the cause"
    else:
        support = f"Holm {p_value(or_nan(row.p_holm))}"
        doubt = f"the {row.toward} benchmarks may just be more reliable"
    outcome = LEANS if row.verdict is Relabel.LEANS else MISLABELLED
    return outcome.about(row.benchmark, row, row=row, followed=followed, size=_size(row), support=support, doubt=doubt)


def section(record: Record) -> Section:
    rows = record.rows_of(RelabelRow)
    scanned = strongest_by_benchmark(row for row in rows if not row.declared)
    drawn = [*(row for row in rows if row.declared), *scanned[:_MOST_DRAWN]]
    # The two tests have different units, so each has its own figure.
    pulls = forest([_mark(row) for row in drawn if row.test is RelabelTest.PULL], "Pull toward the other concept")
    moves = forest(
        [_mark(row) for row in drawn if row.test is RelabelTest.MOVE], "Move test: gain from the other concept"
    )
    title = "Every benchmark against every concept"
    return Section(
        "Does any benchmark follow another concept?",
        "Right of zero, a benchmark agrees more with the concept after the arrow than with the rest of its own. The "
        "verdicts allow for the number of comparisons, so an interval above zero can still be undecided. "
        "The strongest are drawn, and the table has every flag.",
        "A flag is a reason to read the items. Correlations cannot say what a benchmark does measure.",
        {"relabel": moves, "relabel-one-peer": pulls} if moves else {"relabel": pulls},
        folded=[
            saved(
                record, RelabelRow, title, _columns, flagged=lambda row: row.flagged or row.declared or row.exploratory
            )
        ],
        evidence=[RelabelRow.table],
    )


def _mark(row: RelabelRow) -> Mark:
    verdict = "exploratory lead" if row.exploratory else row.verdict or row.withheld
    label = f"{short(row.benchmark, _LONGEST_NAME)} → {row.toward}"
    group = "Declared in advance" if row.declared else "Strongest in the scan"
    return Mark(label, row.deciding_interval, verdict or "", tone_of(row.verdict), group)


def _columns(row: RelabelRow) -> dict[str, Shown]:
    return {
        "Benchmark": row.benchmark,
        "Its label": row.concept,
        "Other concept": row.toward,
        "Pull toward it": Interval.of(row),
        "p-value": PValue(row.p),
        "Corrected p-value": PValue(row.p_holm),
        "Pull, allowing for noise": row.adjusted,
        "Gain from moving": row.move_interval,
        "Evidence for moving": row.evidence,
        "Verdict": row.verdict,
    }


def methods(record: Record) -> Statements:
    rows = record.rows_of(RelabelRow)
    scope = "Labels"
    if any(row.test is RelabelTest.MOVE for row in rows):
        scope = "Where that test lacked data, labels"
        yield Statement(
            "Labels were checked by the move test, which asks whether another concept's estimated true score "
            "predicts a benchmark better than its own concept's does"
        )
    if any(row.test is RelabelTest.PULL and row.p_holm is not None for row in rows):
        yield Statement(
            f"{scope} were checked by a benchmark's mean absolute correlation with another concept, minus that with "
            "its own, under Holm's correction",
            works.HOLM,
        )


CHECK = Check(run, [RelabelRow], section, methods, figures=["relabel", "relabel-one-peer"])
