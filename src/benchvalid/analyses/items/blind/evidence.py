"""The tables and findings about cues."""

from collections.abc import Sequence

import numpy as np

from benchvalid.analyses.items.benchmark import Benchmark
from benchvalid.analyses.items.blind import wording
from benchvalid.analyses.items.blind.cues import FoundCue, cues_of, examples_of
from benchvalid.analyses.items.blind.search import Search
from benchvalid.core.findings import Finding, finding_about
from benchvalid.core.items import Item
from benchvalid.core.results.items_shortcuts import Cue, CueExampleRow, CueFreeRow, CueRow, CueScoreRow, place_of
from benchvalid.core.tables import Evidence
from benchvalid.core.text import count, listing
from benchvalid.stats.arrays import Bools, Floats, Ints, ratio
from benchvalid.stats.resample import Resamples


class CueTables:
    """Gathers the rows of one benchmark after another."""

    def __init__(self) -> None:
        self._cues: list[CueRow] = []
        self._examples: list[CueExampleRow] = []
        self._free: list[CueFreeRow] = []
        self._scores: list[CueScoreRow] = []
        self._findings: list[Finding] = []

    def add(self, benchmark: Benchmark, search: Search) -> None:
        cues = cues_of(search)
        if not cues:
            return
        rows = [_cue_row(benchmark.name, search.subset, found) for found in cues]
        examples = [examples_of(found, search.kinship) for found in cues]
        self._cues += rows
        for row, items in zip(rows, examples, strict=True):
            self._examples += [_example_row(row, item) for item in items]

        main, attempt = rows[0], cues[0].score.attempt
        with_cue = {item.id for item, favoured in zip(attempt.items, attempt.favours_key, strict=True) if favoured}
        free = [item.id for item in search.items if item.id not in with_cue]
        self._free += [CueFreeRow(benchmark=main.benchmark, subset=main.subset, cue=main.cue, item=id_) for id_ in free]
        self._scores += _score_rows(benchmark, main.cue, with_cue, search)
        self._findings.append(_finding(main, examples[0], len(free)))

    def evidence(self) -> Evidence:
        evidence = Evidence(findings=self._findings)
        evidence.put(CueRow, self._cues)
        evidence.put(CueExampleRow, self._examples)
        evidence.put(CueFreeRow, self._free)
        evidence.put(CueScoreRow, self._scores)
        return evidence


def _cue_row(benchmark: str, subset: str | None, found: FoundCue) -> CueRow:
    attempt, outcome = found.score.attempt, found.score.outcome
    return CueRow(
        benchmark=benchmark,
        subset=subset,
        cue=found.cue,
        description=found.description,
        repair=wording.REPAIRS[found.cue],
        items=len(attempt.items),
        **outcome.share.fields(),
        chance=outcome.chance,
        p_holm=found.score.p_holm,
        decides=float(np.mean(np.array(attempt.credit) == 1)),
        favours=float(attempt.favours_key.mean()),
    )


def _example_row(row: CueRow, item: Item) -> CueExampleRow:
    others = ", ".join(wording.quoted(choice) for choice in item.choices if choice != item.target)
    return CueExampleRow(
        benchmark=row.benchmark,
        subset=row.subset,
        cue=row.cue,
        item=item.id,
        question=item.question,
        key=item.target,
        other_options=others,
    )


def _score_rows(benchmark: Benchmark, cue: Cue, with_cue: set[str], search: Search) -> list[CueScoreRow]:
    items = search.items
    has_cue = np.array([item.id in with_cue for item in items])
    groups = search.kinship.groups(items)
    resamples = Resamples.leave_one_out(int(groups.max()) + 1)
    means = benchmark.means[:, [benchmark.positions[item.id] for item in items]]
    rows = []
    for model, scores in zip(benchmark.matrix.models, means, strict=True):
        cued = has_cue & ~np.isnan(scores)
        free = ~has_cue & ~np.isnan(scores)
        score_with = _mean(scores, cued, groups, resamples)
        score_without = _mean(scores, free, groups, resamples)
        fewer_groups = min(len(np.unique(groups[cued])), len(np.unique(groups[free])))
        row = CueScoreRow(
            benchmark=benchmark.name,
            subset=search.subset,
            cue=cue,
            model=model,
            items_without=int(free.sum()),
            score_without=float(score_without[0]),
            items_with=int(cued.sum()),
            score_with=float(score_with[0]),
            **resamples.estimate(score_with - score_without, clusters=fewer_groups).fields(),
        )
        rows.append(row)
    return rows


def _mean(scores: Floats, counted: Bools, groups: Ints, resamples: Resamples) -> Floats:
    totals = np.bincount(groups, np.where(counted, scores, 0)).astype(float)
    counts = np.bincount(groups, counted.astype(float)).astype(float)
    return ratio(resamples.sums(totals), resamples.sums(counts))


def _finding(row: CueRow, examples: Sequence[Item], free: int) -> Finding:
    message = (
        f"On {place_of(row)}, the main cue is that {row.description}. "
        f"Alone it scores {row.estimate:.0%} where chance is {row.chance:.0%}, "
        f"and it decides {row.decides:.0%} of the items. "
        f"For examples, see items {listing(item.id for item in examples)}. "
        "This shows that a shortcut exists, not that any model takes it."
    )
    remedy = row.repair
    if free:
        remedy += f" The table cue_free lists the {count(free, 'item')} without this cue."
    return finding_about(row.benchmark, "cue", "alert", message, remedy, evidence=CueRow)
