"""Items that cannot be answered, that have several keys, or that tell no models apart."""

import numpy as np

from benchvalid.analyses.items import rules
from benchvalid.analyses.items.answer_rules import AnswerRule, rule_stated_in
from benchvalid.analyses.items.benchmark import Benchmark, Reason
from benchvalid.analyses.items.text_checks.rules import end_of_scale
from benchvalid.core.items import Item
from benchvalid.core.key_disputes import in_words
from benchvalid.core.results.items import Cause, ItemFlag
from benchvalid.core.text import count


def flag_constant(benchmark: Benchmark) -> None:
    lowest = np.fmin.reduce(benchmark.means, 0).tolist()
    highest = np.fmax.reduce(benchmark.means, 0).tolist()
    scale = benchmark.scale
    worst, best = (scale.low, scale.high) if scale.higher_is_better else (scale.high, scale.low)
    for position, models in enumerate(benchmark.models_per_item.tolist()):
        if rules.is_constant(lowest[position], highest[position], models):
            words = f"all {count(models, 'model')} score {lowest[position]:g}"
            benchmark.flag(position, ItemFlag.CONSTANT, Reason(Cause.ALL_MODELS_ALIKE, words))
            end = end_of_scale(lowest[position], worst, best)
            if end:
                benchmark.flag(position, end)


def flag_differing_keys(benchmark: Benchmark) -> None:
    for item, sides in benchmark.disputes.by_item.items():
        reason = Reason(Cause.SEVERAL_KEYS, f"its key is {in_words(sides)}")
        benchmark.flag(benchmark.positions[item], ItemFlag.KEYS_DIFFER, reason)


def flag_unanswerable(benchmark: Benchmark, declared: AnswerRule | None) -> None:
    if benchmark.keys_are_withheld:
        return
    answers = benchmark.replies["answer"].drop_nulls()
    one_word_parser = rules.parser_keeps_one_word(len(answers), int(answers.str.contains(r"\s").sum()))
    ever_passed = (np.nansum(benchmark.means, 0) > 0).tolist()
    for position, name in enumerate(benchmark.matrix.items):
        if name not in benchmark.targets:
            continue
        item = benchmark.text.get(name) or Item(name, question="", target=benchmark.targets[name])
        reason = _why_unanswerable(item, declared, one_word_parser=one_word_parser, ever_passed=ever_passed[position])
        if reason:
            benchmark.flag(position, ItemFlag.UNANSWERABLE, reason)


def _why_unanswerable(
    item: Item, declared: AnswerRule | None, *, one_word_parser: bool, ever_passed: bool
) -> Reason | None:
    target = item.target
    if not target:
        return Reason(Cause.BLANK_TARGET, "its target is blank")

    if item.choices:
        if item.key is None:
            return Reason(Cause.TARGET_NOT_A_CHOICE, f"its target '{target}' is not among its choices")
        return None

    rule = declared or rule_stated_in(item.question)
    if rule:
        if rules.breaks_answer_rule(fits=rule.allows(target), declared=declared is not None, ever_passed=ever_passed):
            return Reason(Cause.TARGET_BREAKS_RULE, f"its target '{target}' breaks the {rule.name} rule")
        return None

    if rules.is_too_long_for_parser(len(target.split()), one_word_parser=one_word_parser, ever_passed=ever_passed):
        words = f"its target '{target}' has several words, and every recorded answer in the benchmark has one"
        return Reason(Cause.TARGET_LONGER_THAN_ANSWERS, words)
    return None
