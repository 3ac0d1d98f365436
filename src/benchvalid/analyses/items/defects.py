"""Items that cannot be answered, that repeat another, or that tell no models apart."""

import math
import re
from collections import defaultdict

import numpy as np

from benchvalid.analyses.items.benchmark import Benchmark
from benchvalid.core.text import count, name_key
from benchvalid.stats.irt import Responses, fit_alone
from benchvalid.stats.item_fit import log_chance_of_pattern

RULES = {
    "one-word": r"\S+",
    "letter": r"\(?[a-z][).]?",
    "number": r"[-+−]?[$€£]?(\d[\d,]*\.?\d*|\.\d+)(e[-+]?\d+|/\d+)?%?",
    "yes-no": r"(yes|no)\.?",
}
_STATED = {
    "one-word": r"(answer|respond|reply)[^.?!\n]{0,30}\b(one|a single) word\b(?! or)|\bone[- ]word answer",
    "number": r"(answer|respond|reply) (only )?with (only |just )?(a|a single|the) number( only)?\s*([.:]|$)",
    "yes-no": r"(answer|respond|reply) (only )?(with )?(only )?yes or no\s*([.:]|$)",
}
_FEWEST_MODELS = 3


def flag_constant(benchmark: Benchmark) -> None:
    means, models = benchmark.means, (benchmark.matrix.counts > 0).sum(0)
    lowest, highest = np.fmin.reduce(means, 0), np.fmax.reduce(means, 0)
    for item in np.flatnonzero((lowest == highest) & (models >= _FEWEST_MODELS)).tolist():
        benchmark.reasons[item]["constant"] = f"all {count(int(models[item]), 'model')} score {lowest[item]:g}"


def flag_unanswerable(benchmark: Benchmark, declared: str | None) -> None:
    answers = benchmark.replies["answer"].drop_nulls()
    # A parser that keeps one word shows itself in the answers that it recorded.
    one_word = len(answers) >= 50 and not answers.str.contains(r"\s").any()
    passed = np.nansum(benchmark.means, 0) > 0
    for place, name in enumerate(benchmark.matrix.items):
        if (target := benchmark.targets.get(name)) is None:
            continue
        item, reason = benchmark.text.get(name), None
        stated = (rule for rule, words in _STATED.items() if item and re.search(words, item.question, re.IGNORECASE))
        if not target:
            reason = "its target is blank"
        elif item and item.choices:
            reason = f"its target '{target}' is not among its choices" if item.key is None else None
        elif rule := declared or next(stated, None):
            if not re.fullmatch(RULES[rule], target.strip(), re.IGNORECASE) and (declared or not passed[place]):
                reason = f"its target '{target}' breaks the {rule} rule"
        elif one_word and not passed[place] and len(target.split()) > 1:
            reason = f"its target '{target}' has several words, and every recorded answer in the benchmark has one"
        if reason:
            benchmark.reasons[place]["unanswerable"] = reason


def flag_duplicates(benchmark: Benchmark) -> None:
    """The first copy stays unflagged, so that dropping the flagged items keeps one."""
    names = benchmark.matrix.items
    first: dict[object, int] = {}
    for place, name in enumerate(names):
        if (item := benchmark.text.get(name)) and item.question:
            text = (name_key(item.question), frozenset(map(name_key, item.choices)))
            earlier = first.setdefault(text, place)
            # Variants in one item family are alike by design.
            if benchmark.matrix.families[earlier] != benchmark.matrix.families[place]:
                same_key = name_key(benchmark.text[names[earlier]].target) == name_key(item.target)
                key = "" if same_key else ", with another key"
                benchmark.reasons[place]["duplicate"] = f"it has the same text as {names[earlier]}{key}"
    if benchmark.matrix.binary:
        _flag_identical_answers(benchmark)


def _flag_identical_answers(benchmark: Benchmark) -> None:
    matrix, patterns = benchmark.matrix, defaultdict(list)
    for place, column in enumerate(np.ascontiguousarray(benchmark.means.T)):
        if matrix.items[place] not in benchmark.text and "constant" not in benchmark.reasons.get(place, {}):
            patterns[column.tobytes()].append(place)
    if not (groups := [places for places in patterns.values() if len(places) > 1]):
        return
    ability = fit_alone(Responses.of(matrix.totals, matrix.counts)).t
    limit = math.log(0.01 / math.comb(len(matrix.items), 2))
    for earlier, *copies in groups:
        took = matrix.counts[:, earlier] > 0
        if (
            took.any()
            and log_chance_of_pattern(benchmark.means[took, earlier], ability[took], benchmark.weights[took]) < limit
        ):
            reason = f"all {took.sum()} models score as on {matrix.items[earlier]}, which chance does not explain"
            for place in copies:
                if matrix.families[place] != matrix.families[earlier]:
                    benchmark.reasons[place]["duplicate"] = reason
