"""Which keys do the stronger models contradict, and would the test find a wrong key at all?"""

import math
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import polars as pl

from benchvalid.audits.items.flags import Cause, ItemFlag, Reason, SummaryRow
from benchvalid.audits.items.suite import Benchmark, Suite
from benchvalid.audits.items.votes import ReviewBasis, basis_of, usual_options
from benchvalid.core import works
from benchvalid.core.check import Check
from benchvalid.core.findings import Finding, Outcome
from benchvalid.core.key_disputes import in_words
from benchvalid.core.options.commands import ItemsOptions
from benchvalid.core.progress import with_progress
from benchvalid.core.record import Record
from benchvalid.core.scores import generator_for
from benchvalid.core.tables import Evidence, whole
from benchvalid.core.text import defined, listing, number
from benchvalid.core.works import Statement, Statements
from benchvalid.stats.arrays import Bools, Floats, codes, mean_of_defined
from benchvalid.stats.item_fit import discrimination, p_majority
from benchvalid.stats.multiplicity import false_discovery_rates

FEWEST_FAMILIES_FOR_A_KEY = 5
LEAST_KEY_POWER = 0.5
"""Keys count as tested when the test would flag at least this share of wrong ones."""

_PLANTED_SHARE = 0.05
_PLANTED_IN_ALL = 50
_MOST_ROUNDS = 10

SUSPECT_KEY = Outcome(
    "suspect-key",
    "alert",
    "{names} has {amount} whose key the stronger models contradict: {items}.",
    "Check those keys, and give corrections with --keys.",
)
SUSPECT_KEY_WITHOUT_ANSWERS = replace(
    SUSPECT_KEY,
    remedy="Read those items, and check how each is marked. "
    "If they have keys, an 'answer' column lets --keys score the models on corrected ones.",
)
LACKS_POWER = Outcome(
    "keys-untested",
    "warning",
    "The suspect-key test lacks the power to clear the keys. Of planted wrong keys it found {shares}.",
    "Read the top of the key review instead. More model families, with their answers, give the test power.",
)
TOO_FEW_FAMILIES = Outcome(
    "keys-untested",
    "warning",
    "Too few model families differ on {benchmarks} to test any key.",
    f"The test starts at {FEWEST_FAMILIES_FOR_A_KEY} model families. Read the key review instead.",
)


class Rival(NamedTuple):
    """The wrong answer to an item that the stronger models give most."""

    votes: float
    """Each model family has one vote, which its replies share."""
    answer: str
    """It breaks a tie of votes, so that the order of the rows cannot."""
    families: int
    """How many of the stronger families answered the item."""


def decide_suspect_key(q: float, false_discovery_rate: float) -> bool:
    return q <= false_discovery_rate


def decide_keys_tested(power: float) -> bool:
    return power >= LEAST_KEY_POWER


def decide_can_vote(families: int) -> bool:
    return families >= FEWEST_FAMILIES_FOR_A_KEY


def decide_majority(votes: float, families: int) -> bool:
    return votes > families / 2


def run(suite: Suite, _: Evidence) -> Iterator[Finding]:
    quizzes = suite.quizzes.scored
    for benchmark in with_progress(quizzes, "Checking items", len(quizzes)):
        _flag_differing_keys(benchmark)
        _flag_suspect_keys(benchmark, suite.options.false_discovery_rate, suite.options.seed)
    summaries = [benchmark.summary for benchmark in quizzes]
    if weak := [row for row in summaries if defined(row.key_power) and not row.keys_tested]:
        shares = listing(f"{row.key_power:.0%} on {row.benchmark}" for row in weak)
        yield LACKS_POWER.about((row.benchmark for row in weak), SummaryRow, shares=shares)
    if too_few := [row.benchmark for row in summaries if not defined(row.key_power)]:
        yield TOO_FEW_FAMILIES.about(too_few, SummaryRow, benchmarks=listing(too_few))


def _flag_differing_keys(benchmark: Benchmark) -> None:
    if benchmark.replies["target"].count():
        # The reader gives the finding, which names the models on each side.
        benchmark.sought[ItemFlag.KEYS_DIFFER] = None
    for item, sides in benchmark.disputes.by_item.items():
        reason = Reason(Cause.SEVERAL_KEYS, f"its key is {in_words(sides)}")
        benchmark.flag(benchmark.positions[item], ItemFlag.KEYS_DIFFER, reason)


def _flag_suspect_keys(benchmark: Benchmark, false_discovery_rate: float, seed: int) -> None:
    """Two tests: stronger models fail the item more often, or they agree on one wrong answer."""
    working = _working_models(benchmark)
    fit = discrimination(benchmark.means[working], codes(benchmark.family[working]))
    rivals = _rivals(benchmark)
    p_rival = np.full(len(benchmark.matrix.items), np.nan)
    for position, rival in rivals.items():
        p_rival[position] = p_majority(np.array(rival.votes), np.array(rival.families))

    q_failing, q_rival = _q_values(fit.p_negative, p_rival)
    q = np.fmin(q_failing, q_rival)
    for position, item_q in enumerate(q.tolist()):
        if not decide_suspect_key(item_q, false_discovery_rate):
            continue
        reasons = []
        if decide_suspect_key(q_failing[position], false_discovery_rate):
            words = f"stronger models fail it more often (discrimination {number(fit.correlation[position])})"
            reasons.append(Reason(Cause.STRONG_MODELS_FAIL, words))
        if position in rivals and decide_majority(rivals[position].votes, rivals[position].families):
            target = benchmark.targets.get(benchmark.matrix.items[position])
            reasons.append(_rival_reason(rivals[position], target))
        benchmark.flag(position, ItemFlag.SUSPECT_KEY, *reasons)

    power = math.nan if np.isnan(q).all() else _power(benchmark, p_rival, false_discovery_rate, seed)
    has_answers = benchmark.replies["answer"].count()
    benchmark.sought[ItemFlag.SUSPECT_KEY] = SUSPECT_KEY if has_answers else SUSPECT_KEY_WITHOUT_ANSWERS
    benchmark.columns = replace(benchmark.columns, discrimination=whole(fit.correlation), q=whole(q))
    benchmark.summary = replace(benchmark.summary, keys_tested=decide_keys_tested(power), key_power=power)


def _power(benchmark: Benchmark, p_rival: Floats, false_discovery_rate: float, seed: int) -> float:
    """The share of planted wrong keys that the tests flag: a few at a time, in several copies of a small benchmark."""
    working, generator = _working_models(benchmark), generator_for(benchmark.name, seed)
    p_true_answer = _p_of_right_answers(benchmark)
    items = len(benchmark.matrix.items)
    at_once = math.ceil(items * _PLANTED_SHARE)
    found = []
    for _ in range(min(math.ceil(_PLANTED_IN_ALL / at_once), _MOST_ROUNDS)):
        planted = generator.choice(items, at_once, replace=False)
        means = benchmark.means.copy()
        means[:, planted] = _against_wrong_key(benchmark, means[:, planted], generator)
        p_failing = discrimination(means[working], codes(benchmark.family[working])).p_negative
        p_planted = p_rival.copy()
        p_planted[planted] = p_true_answer[planted]
        q = np.fmin(*_q_values(p_failing, p_planted))
        found += [decide_suspect_key(item_q, false_discovery_rate) for item_q in q[planted]]
    return float(np.mean(found))


def _p_of_right_answers(benchmark: Benchmark) -> Floats:
    """What the test of agreement would give each item under a wrong key, when today's key would be the rival."""
    items = len(benchmark.matrix.items)
    if basis_of(benchmark) is not ReviewBasis.ANSWERS:
        return np.full(items, np.nan)
    stronger = benchmark.scores >= np.median(benchmark.scores)
    votes, families = np.zeros(items), np.zeros(items, dtype=int)
    for family in np.unique(benchmark.family[stronger]):
        passed = mean_of_defined(benchmark.means[stronger & (benchmark.family == family)].astype(float))
        votes += np.nan_to_num(passed)
        families += ~np.isnan(passed)
    can_vote = [decide_can_vote(size) for size in families.tolist()]
    return np.where(can_vote, p_majority(votes, families.astype(float)), np.nan)


def _working_models(benchmark: Benchmark) -> Bools:
    """A run that scored zero throughout would make every item, sound or not, seem to favour the strong."""
    if benchmark.scores.any():
        return np.asarray(benchmark.scores != 0)
    return np.ones(len(benchmark.scores), dtype=bool)


def _q_values(*tests: Floats) -> list[Floats]:
    """The tests that could be run share the false discovery rate equally."""
    tests_run = sum(not np.isnan(p).all() for p in tests)
    return [np.minimum(tests_run * false_discovery_rates(p), 1) for p in tests]


def _rival_reason(rival: Rival, target: str | None) -> Reason:
    words = f"{rival.votes / rival.families:.0%} of the stronger model families answer '{rival.answer}'"
    if target is not None:
        words += f" where the key is '{target}'"
    return Reason(Cause.RIVAL_ANSWER, words)


def _rivals(benchmark: Benchmark) -> dict[int, Rival]:
    """By the item's position. Spellings of one answer pool their votes, under the commonest spelling."""
    if benchmark.replies.is_empty() or not benchmark.is_right_or_wrong:
        return {}
    spellings: dict[str, dict[str, list[Rival]]] = defaultdict(lambda: defaultdict(list))
    for item, answer, votes, families in _wrong_answers(benchmark):
        if decide_can_vote(families):
            spellings[item][benchmark.meaning(item, answer)].append(Rival(votes, answer, families))
    return {benchmark.positions[item]: max(map(_pooled, each.values())) for item, each in spellings.items()}


def _pooled(spellings: list[Rival]) -> Rival:
    return max(spellings)._replace(votes=sum(spelling.votes for spelling in spellings))


def _wrong_answers(benchmark: Benchmark) -> list[tuple[str, str, float, int]]:
    """Item, answer, votes and families, for each wrong answer that a model in the stronger half gave."""
    stronger = np.flatnonzero(benchmark.scores >= np.median(benchmark.scores))
    family_of = {benchmark.matrix.models[row]: int(benchmark.family[row]) for row in stronger}
    replies = benchmark.replies.drop_nulls(["answer", "score"]).filter(pl.col("model").is_in(list(family_of)))
    if replies.is_empty():
        return []
    return (
        replies.with_columns(family=pl.col("model").replace_strict(family_of))
        .with_columns(votes=1 / pl.len().over("item", "family"), families=pl.col("family").n_unique().over("item"))
        .filter(pl.col("score") == 0)
        .group_by("item", "answer", maintain_order=True)
        .agg(pl.col("votes").sum(), pl.col("families").first())
        .rows()
    )


def _against_wrong_key(benchmark: Benchmark, scores: Floats, generator: np.random.Generator) -> Floats:
    """A model that was right now fails. One that was wrong passes if it happened on the new key."""
    if benchmark.is_right_or_wrong:
        lucky = generator.random(scores.shape) < 1 / (usual_options(benchmark) - 1)
        return np.asarray((1 - scores) * lucky)
    return np.asarray(np.nanmax(benchmark.means) + np.nanmin(benchmark.means) - scores)


def methods(record: Record) -> Statements:
    if not any(row.keys_tested for row in record.rows_of(SummaryRow)):
        return
    rate = record.settings_as(ItemsOptions).false_discovery_rate
    yield Statement(
        "A key was flagged if its item correlated negatively with the models' rank on the other items, or if most "
        "of the stronger model families gave one wrong answer"
    )
    yield Statement(
        f"The Benjamini-Hochberg procedure held false discoveries to {100 * rate:g}% for each benchmark, after "
        "tests that pointed the other way were set aside",
        works.ZHAO,
    )


CHECK = Check(run, methods=methods)
