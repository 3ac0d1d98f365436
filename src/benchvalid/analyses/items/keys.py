"""Keys that the stronger models contradict, and scores under corrected keys."""

from collections import defaultdict

import numpy as np
import polars as pl

from benchvalid.analyses.items.benchmark import Benchmark
from benchvalid.core.text import number
from benchvalid.errors import InputError
from benchvalid.stats.arrays import Floats, codes, mean_of_defined
from benchvalid.stats.item_fit import discrimination, p_majority
from benchvalid.stats.multiplicity import false_discovery_rates

_FEWEST_FAMILIES = 5


def flag_suspect_keys(benchmark: Benchmark, rate: float) -> tuple[Floats, Floats]:
    """Returns each item's discrimination and q-value."""
    # A run that scored zero throughout would make every item, sound or not, seem to favour the strong.
    sound = benchmark.scores != 0 if benchmark.scores.any() else np.ones(len(benchmark.scores), dtype=bool)
    found = discrimination(benchmark.means[sound], codes(benchmark.family[sound]))
    p_agree, rivals = _agreement(benchmark)
    tests = [p for p in (found.p_negative, p_agree) if not np.isnan(p).all()]
    failing, agreeing = (np.minimum(len(tests) * false_discovery_rates(p), 1) for p in (found.p_negative, p_agree))
    q = np.fmin(failing, agreeing)
    for item in np.flatnonzero(q <= rate).tolist():
        reasons = []
        if failing[item] <= rate:
            reasons.append(f"stronger models fail it more often (discrimination {number(found.correlation[item])})")
        if item in rivals:
            reasons.append(rivals[item])
        benchmark.reasons[item]["suspect-key"] = " and ".join(reasons)
    return found.correlation, q


def _agreement(benchmark: Benchmark) -> tuple[Floats, dict[int, str]]:
    """Whether most families in the stronger half give one and the same wrong answer."""
    matrix, p = benchmark.matrix, np.full(len(benchmark.matrix.items), np.nan)
    strong = np.flatnonzero(benchmark.scores >= np.median(benchmark.scores))
    family = {matrix.models[row]: int(benchmark.family[row]) for row in strong}
    replies = benchmark.replies.drop_nulls(["answer", "score"]).filter(pl.col("model").is_in(list(family)))
    if replies.is_empty() or not (matrix.binary and benchmark.higher_is_better):
        return p, {}
    votes = (
        replies.with_columns(family=pl.col("model").replace_strict(family))
        .with_columns(vote=1 / pl.len().over("item", "family"), families=pl.col("family").n_unique().over("item"))
        .filter(pl.col("families") >= _FEWEST_FAMILIES, pl.col("score") == 0)
        .group_by("item", "answer", maintain_order=True)
        .agg(pl.col("vote").sum(), pl.col("families").first())
    )
    tallies: dict[tuple[str, int], dict[str, list[tuple[float, str]]]] = defaultdict(lambda: defaultdict(list))
    for item, answer, vote, families in votes.iter_rows():
        tallies[item, families][benchmark.meaning(item, answer)].append((vote, answer))
    place, rivals = {name: item for item, name in enumerate(matrix.items)}, {}
    for (item, families), answers in tallies.items():
        vote, answer = max((sum(vote for vote, _ in each), max(each)[1]) for each in answers.values())
        p[place[item]] = p_majority(np.array(vote), np.array(families))
        if vote > families / 2:
            key = f" where the key is '{benchmark.targets[item]}'" if item in benchmark.targets else ""
            rivals[place[item]] = f"{vote / families:.0%} of the stronger families answer '{answer}'{key}"
    return p, rivals


def corrected_scores(benchmark: Benchmark, keys: pl.DataFrame) -> Floats:
    """Each model's score once its recorded answers are marked against `keys`."""
    means, matrix = benchmark.means.astype(float), benchmark.matrix
    row = {model: place for place, model in enumerate(matrix.models)}
    replies = benchmark.replies.drop_nulls("score").filter(pl.col("item").is_in(keys["item"].to_list()))
    for item, target, place in keys.select("item", "target", "place").iter_rows():
        own = replies.filter(item=item)
        if own["answer"].null_count() == own.height:
            raise InputError(
                f"{place}: item '{item}' has no recorded answers to mark again. Give scores with an 'answer' column."
            )
        marks = defaultdict(list)
        for model, answer in own.select("model", "answer").iter_rows():
            marks[model].append(
                answer is not None and benchmark.meaning(item, answer) == benchmark.meaning(item, target)
            )
        for model, marked in marks.items():
            means[row[model], matrix.items.index(item)] = np.mean(marked)
    return mean_of_defined(means, 1)
