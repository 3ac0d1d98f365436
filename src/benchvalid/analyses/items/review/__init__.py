"""Which keys should a person read first? A reading list, which raises no flag."""

from collections.abc import Sequence
from string import ascii_uppercase

import polars as pl

from benchvalid.analyses.items.benchmark import Benchmark
from benchvalid.analyses.items.review import order, rules
from benchvalid.analyses.items.review.votes import Votes, basis_of, count_votes
from benchvalid.core.findings import Finding, Severity, finding_about
from benchvalid.core.items import readings
from benchvalid.core.results.items import ItemRow
from benchvalid.core.results.items_review import ReviewBasis, ReviewRow, next_keys_file
from benchvalid.core.tables import Evidence
from benchvalid.core.text import count, listing


def review_keys(benchmarks: Sequence[Benchmark]) -> Evidence:
    """Rank each benchmark's items in its `review`, and write out the top of each list."""
    evidence = Evidence()
    rows = []
    without_answers = []
    keys_file = next_keys_file(sum(len(each.corrected) + len(each.confirmed) for each in benchmarks))
    for benchmark in benchmarks:
        if not benchmark.has_scores:
            continue
        listed = _review(benchmark)
        rows += listed
        if not listed:
            continue
        if listed[0].basis is ReviewBasis.ANSWERS:
            evidence.findings.append(_vote_finding(benchmark, listed, keys_file))
        else:
            without_answers.append(benchmark.name)
    if without_answers:
        evidence.findings.append(_scores_finding(without_answers))
    evidence.findings[:0] = _given_keys_findings(benchmarks, keys_file)
    evidence.put(ReviewRow, rows)
    return evidence


def blank_keys_findings(keys: pl.DataFrame | None) -> list[Finding]:
    if keys is None or not keys.is_empty():
        return []
    message = "Every target in the keys file is blank, so no key was changed."
    remedy = "Write each corrected key in the column 'target'. The column 'proposed_key' is not read."
    return [finding_about((), "no-corrections", "warning", message, remedy)]


def _given_keys_findings(benchmarks: Sequence[Benchmark], keys_file: str) -> list[Finding]:
    reviewed = [benchmark for benchmark in benchmarks if benchmark.corrected or benchmark.confirmed]
    if not reviewed:
        return []
    corrected = sum(len(benchmark.corrected) for benchmark in reviewed)
    confirmed = sum(len(benchmark.confirmed) for benchmark in reviewed)
    done = f"corrected {count(corrected, 'key')}" + (f" and confirmed {confirmed:,}" if confirmed else "")
    message = (
        f"You {done} in {listing((benchmark.name for benchmark in reviewed), 3)}. "
        f"To go on, fill in {keys_file}, which keeps what you gave and lists the next items."
    )
    return [finding_about("--keys", "keys-given", "result", message, evidence=ItemRow)]


def _review(benchmark: Benchmark) -> list[ReviewRow]:
    votes = None
    if basis_of(benchmark) is ReviewBasis.ANSWERS:
        votes = count_votes(benchmark)
        positions = order.by_votes(benchmark, votes).tolist()
    else:
        positions = order.by_scores(benchmark).tolist()
    positions = [position for position in positions if not benchmark.given_key(benchmark.matrix.items[position])]
    # An item with two keys has a wrong one for certain.
    positions.sort(key=lambda position: benchmark.matrix.items[position] not in benchmark.disputes.by_item)
    for rank, position in enumerate(positions, 1):
        benchmark.review[position] = (rank, _proposed_key(benchmark, position, votes))

    disputed = order.is_disputed(benchmark)
    stronger_scores = order.stronger_scores(benchmark)
    first = positions[: rules.list_length(len(benchmark.matrix.items))]
    return [_row(benchmark, position, votes, stronger_scores[position]) for position in first if disputed[position]]


def _proposed_key(benchmark: Benchmark, position: int, votes: Votes | None) -> str | None:
    if votes is None or not rules.outvotes(votes.for_rival[position], votes.for_key[position]):
        return None
    return _as_shown(benchmark, benchmark.matrix.items[position], votes.rival[position])


def _row(benchmark: Benchmark, position: int, votes: Votes | None, stronger_score: float) -> ReviewRow:
    item = benchmark.matrix.items[position]
    text = benchmark.text.get(item)
    rank, proposed_key = benchmark.review[position]
    rival = key_vote = rival_vote = None
    if votes is not None:
        key_vote = votes.for_key[position] / votes.cast[position]
        if position in votes.rival:
            rival = _as_shown(benchmark, item, votes.rival[position])
            rival_vote = min(votes.for_rival[position] / votes.cast[position], 1)
    return ReviewRow(
        benchmark=benchmark.name,
        review=rank,
        item=item,
        basis=ReviewBasis.SCORES if votes is None else ReviewBasis.ANSWERS,
        key=_key(benchmark, item),
        proposed_key=proposed_key,
        rival=rival,
        key_vote=key_vote,
        rival_vote=rival_vote,
        stronger_score=stronger_score,
        models=int(benchmark.models_per_item[position]),
        question=text.question if text else None,
        options=_options(text.choices) if text else None,
    )


def _key(benchmark: Benchmark, item: str) -> str | None:
    if item in benchmark.disputes.by_item:
        return " or ".join(sorted(benchmark.disputes.by_item[item]))
    text = benchmark.text.get(item)
    if text and text.key is not None and _can_be_lettered(text.choices):
        return ascii_uppercase[text.key]
    return benchmark.targets.get(item)


def _as_shown(benchmark: Benchmark, item: str, answer: str) -> str:
    """An option goes by its letter, however the models wrote it."""
    text = benchmark.text.get(item)
    if text and _can_be_lettered(text.choices):
        ways = readings(answer, text.choices)
        for way in ("letter", "text", "index"):
            if way in ways:
                return ascii_uppercase[ways[way]]
    return answer


def _can_be_lettered(choices: Sequence[str]) -> bool:
    return len(choices) <= len(ascii_uppercase)


def _options(choices: Sequence[str]) -> str | None:
    lines = [" ".join(choice.split()) for choice in choices]
    if _can_be_lettered(choices):
        lines = [f"{letter}. {line}" for letter, line in zip(ascii_uppercase, lines, strict=False)]
    return "\n".join(lines) or None


def _vote_finding(benchmark: Benchmark, listed: Sequence[ReviewRow], keys_file: str) -> Finding:
    outvoted = sum(key is not None for _, key in benchmark.review.values())
    first = listing((row.item for row in listed[:3]), 3)
    message = f"The models' vote prefers another answer to the key on {count(outvoted, 'item')} of {benchmark.name}"
    if not outvoted:
        message = f"The models' vote prefers no other answer to any key of {benchmark.name}"
    message += f". Read these first: {first}."
    remedy = (
        f"Models also agree on mistakes, so read each item. Fill in {keys_file} in the output folder "
        "and pass it back with --keys."
    )
    severity: Severity = "result" if outvoted else "info"
    return finding_about(benchmark.name, "key-review", severity, message, remedy, evidence=ReviewRow)


def _scores_finding(names: Sequence[str]) -> Finding:
    message = f"The key review of {listing(names)} starts with the items on which the stronger models do worst."
    remedy = "Many of those are only hard. With right-or-wrong scores and an 'answer' column, it also proposes keys."
    return finding_about(names, "key-review-by-scores", "info", message, remedy, evidence=ReviewRow)
