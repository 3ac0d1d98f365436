"""How well a rule that never understands the question would score."""

from collections.abc import Sequence
from dataclasses import replace

from benchvalid.analyses.items.benchmark import Benchmark
from benchvalid.analyses.items.blind.attempts import multiple_choice
from benchvalid.analyses.items.blind.cues import CUE_OF_RULE
from benchvalid.analyses.items.blind.evidence import CueTables
from benchvalid.analyses.items.blind.rules import FEWEST_GROUPS_TO_LEARN, stands_out
from benchvalid.analyses.items.blind.search import Search, ShortcutScore, search_with_subsets
from benchvalid.analyses.items.blind.wording import REPAIRS
from benchvalid.core.findings import Finding, finding_about
from benchvalid.core.items import Item
from benchvalid.core.results.items_shortcuts import Shortcut, ShortcutRow, ShortcutVerdict, place_of
from benchvalid.core.tables import Evidence
from benchvalid.core.text import listing, stated
from benchvalid.stats.arrays import mean_of_defined


def shortcut_evidence(benchmarks: Sequence[Benchmark]) -> Evidence:
    rows = []
    reported: list[ShortcutRow] = []
    cues = CueTables()
    too_few = []
    for benchmark in benchmarks:
        if not benchmark.text:
            continue
        items = _with_families(benchmark)
        whole, *parts = search_with_subsets(items, benchmark.subsets, order_is_published=benchmark.order_is_published)
        on_all = _rows(benchmark, whole)
        rows += on_all
        reported += filter(_works, on_all)
        cues.add(benchmark, whole)
        for part in parts:
            in_subset = _rows(benchmark, part)
            rows += in_subset
            telling = [row for row in in_subset if _works(row) and _stands_out(row, on_all)]
            if telling:
                reported.append(max(telling, key=_gain))
                cues.add(benchmark, part)
        if whole.reader is None and multiple_choice(items):
            too_few.append(benchmark.name)

    evidence = Evidence(findings=[_finding(row) for row in sorted(reported, key=_gain, reverse=True)])
    evidence.put(ShortcutRow, rows)
    evidence.add(cues.evidence())
    if too_few:
        message = (
            f"The blind reader was not run on {listing(too_few)}. It needs {FEWEST_GROUPS_TO_LEARN} multiple-choice "
            "items that are neither near duplicates nor of one item family."
        )
        evidence.findings.append(finding_about(too_few, "blind-reader-not-run", "info", message))
    without_text = [benchmark.name for benchmark in benchmarks if not benchmark.text]
    if without_text:
        message = f"No shortcut tests for {listing(without_text)}: they need the item text."
        evidence.findings.append(finding_about("shortcuts", "not-run", "info", message, "Give it with --text."))
    return evidence


def _works(row: ShortcutRow) -> bool:
    return row.verdict is ShortcutVerdict.WORKS


def _gain(row: ShortcutRow) -> float:
    return row.estimate - row.chance


def _stands_out(row: ShortcutRow, on_all: Sequence[ShortcutRow]) -> bool:
    """A shortcut of the whole benchmark shows in most of its subsets, and is worth one finding."""
    same = next((each for each in on_all if each.shortcut is row.shortcut), None)
    if same is None or same.high is None or row.low is None:
        return True
    return stands_out(row.low - row.chance, same.high - same.chance, works_on_all=_works(same))


def _with_families(benchmark: Benchmark) -> list[Item]:
    """The items, with the families in their text if every item has one there, or else those in the scores."""
    items = list(benchmark.text.values())
    if all(item.item_family for item in items):
        return items
    families = benchmark.matrix.families
    if len(set(families.tolist())) == len(families):
        # Families of one say nothing, and their names would change the reader's folds.
        return [replace(item, item_family=None) for item in items]
    return [replace(item, item_family=str(families[benchmark.positions[item.id]])) for item in items]


def _rows(benchmark: Benchmark, search: Search) -> list[ShortcutRow]:
    return [_row(benchmark, search.subset, shortcut, score) for shortcut, score in search.scores.items()]


def _row(benchmark: Benchmark, subset: str | None, shortcut: Shortcut, score: ShortcutScore) -> ShortcutRow:
    attempt, outcome = score.attempt, score.outcome
    item_means = mean_of_defined(benchmark.means[:, [benchmark.positions[item.id] for item in attempt.items]])
    return ShortcutRow(
        benchmark=benchmark.name,
        subset=subset,
        shortcut=shortcut,
        rule=attempt.description,
        items=len(attempt.items),
        **outcome.share.fields(),
        chance=outcome.chance,
        p=outcome.p,
        p_holm=score.p_holm,
        verdict=score.verdict,
        score_where_right=float(mean_of_defined(item_means[attempt.favours_key])),
        score_where_wrong=float(mean_of_defined(item_means[~attempt.favours_key])),
    )


def _finding(row: ShortcutRow) -> Finding:
    score = stated(row, 0, scale=100, unit="%")
    message = f"On {place_of(row)}, {row.rule} scores {score} where chance is {row.chance:.0%}."
    remedy = "The table cues says what gives the keys away, and how to repair it."
    if row.shortcut in CUE_OF_RULE:
        remedy = f"{REPAIRS[CUE_OF_RULE[row.shortcut]]} `benchvalid run` can test whether models use this shortcut."
    return finding_about(row.benchmark, "shortcut", "alert", message, remedy, evidence=ShortcutRow)
