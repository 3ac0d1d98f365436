"""Scoring stored replies again."""

import os
from collections.abc import Mapping
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from typing import Any, Literal, get_args

import polars as pl

from benchvalid.analyses.judge.scorers import scorer_evidence
from benchvalid.analyses.replies import disagreements, outcome_evidence, score_findings, scores_table
from benchvalid.api.inputs import Assignments, Names, Sources, header_map, names_of, several
from benchvalid.api.packets import PacketPath, open_packet, stamped_by_age
from benchvalid.api.result import Result
from benchvalid.core.findings import Finding
from benchvalid.core.options import read_toml
from benchvalid.core.options.experiment import Candidate, Policy, Scorer
from benchvalid.core.provenance import Source
from benchvalid.core.record import Record
from benchvalid.core.tables import Evidence, Row, frame
from benchvalid.core.text import count, listing, resolve
from benchvalid.errors import InputError
from benchvalid.readers.replies import read_replies
from benchvalid.readers.tables import TableSource
from benchvalid.runner.asking import Asker
from benchvalid.runner.experiment import reply_row
from benchvalid.runner.scorers import score_replies
from benchvalid.runner.store import FILE_NAME, is_store, open_store


def score(
    replies: Sources,
    *,
    scorer: Names = (),
    judge: str | Mapping[str, Any] | None = None,
    refused: Literal["wrong", "missing", "correct"] = "wrong",
    unparsed: Literal["wrong", "missing"] = "wrong",
    store: str | os.PathLike[str] = f"benchvalid-out/score/{FILE_NAME}",
    column: Assignments = None,
    seed: int = 0,
    packet: PacketPath = None,
) -> Result:
    """Score stored replies again, with no call to the candidate.

    `judge` is BACKEND:MODEL, a TOML file or a mapping, as for a candidate. Its replies are kept in `store`.
    """
    lock = open_packet(packet)
    policy, columns = Policy.among(locals()), header_map(column)
    names = list(
        dict.fromkeys(resolve(name, get_args(Scorer), option="--scorer", what="scorer") for name in names_of(scorer))
    )
    if not names:
        raise InputError(f"Name a scorer with --scorer: {listing(get_args(Scorer), 12)}.")
    if (judge is None) == bool({"judge", "pairwise"} & set(names)):
        raise InputError("The scorers judge and pairwise go together with --judge BACKEND:MODEL. Give both or neither.")
    rows, sources = _read_all(several(replies), columns)
    scored: list[Row] = []
    verdicts: list[Row] = []
    asker = None if judge is None else _judge(judge)
    with ExitStack() as stack:
        ask = partial(asker.ask, store=stack.enter_context(open_store(Path(store).expanduser()))) if asker else None
        for name in sorted(names, key=lambda name: name in ("judge", "pairwise")):
            own, compared = score_replies(rows, name, policy, ask, asker.candidate.name if asker else "")
            scored, verdicts = scored + own, verdicts + compared
    evidence = _evidence(scored, verdicts, policy)
    settings = {
        "scorer": names,
        "judge": asker and asker.candidate.model,
        **policy.model_dump(),
        "column": columns,
        "seed": seed,
    }
    record = Record.of("score", evidence, settings, sources)
    return Result(stamped_by_age(record, lock, several(replies)))


def _judge(given: str | Mapping[str, Any]) -> Asker:
    path = Path(given).expanduser() if isinstance(given, str) and given.endswith(".toml") else None
    written = (
        read_toml(path)
        if path
        else dict(zip(("backend", "model"), given.split(":", 1), strict=False))
        if isinstance(given, str)
        else given
    )
    return Asker(
        Candidate.checked({"temperature": 0, **written}, str(path or "--judge BACKEND:MODEL")),
        path.parent if path else Path(),
    )


def _read_all(given: list[TableSource], columns: Mapping[str, str]) -> tuple[list[Row], list[Source]]:
    rows: dict[tuple[str, ...], Row] = {}
    sources = []
    for source in given:
        path = Path(source).expanduser() if isinstance(source, str | os.PathLike) else None
        if path and path.is_dir():
            source = path = path / (FILE_NAME if (path / FILE_NAME).exists() else "replies.jsonl")
        if path and is_store(path):
            with open_store(path, writing=False) as store:
                own = [reply_row(item, reply) for item, reply in store.asked()]
            origin = Source.of_file(path)
        else:
            own, origin = read_replies(source, columns)
        sources.append(origin)
        for row in own:
            if (
                rows.setdefault((row["model"], row["benchmark"], row["item"], row.get("repeat") or ""), row)["reply"]
                != row["reply"]
            ):
                raise InputError(
                    f"{origin.name}: {row['model']} has another reply to item '{row['item']}' in an earlier "
                    f"file. Add a 'repeat' field."
                )
    if not rows:
        raise InputError(
            f"{listing(source.name for source in sources)}: there are no candidates' replies here. Give those of a run."
        )
    return list(rows.values()), sources


def _evidence(scored: list[Row], verdicts: list[Row], policy: Policy) -> Evidence:
    table, differing = scores_table(scored), disagreements(scored)
    outcomes = outcome_evidence(scored, policy, ("model", "benchmark", "scorer"))
    evidence = Evidence(
        {"scores": table, "disagreements": differing}, list(score_findings(outcomes.tables["outcomes"]))
    )
    comparable = table.filter(~pl.col("scorer").is_in(["refusal", "pairwise"])).drop_nulls("score")
    if comparable["scorer"].n_unique() > 1:
        message = f"The scorers disagree on {count(differing.height, 'reply')}."
        evidence.findings.insert(
            0, Finding("disagreements", "result", "scorers", message, "tables/disagreements.csv has them.")
        )
        evidence.add(scorer_evidence(comparable if "repeat" in table else comparable.with_columns(repeat=pl.lit("1"))))
    if verdicts:
        names = dict.fromkeys(("judge", "item", "first", "second", "winner", "repeat"), str)
        evidence.tables["verdicts"] = frame(verdicts, **names, first_length=int, second_length=int)
        flips = sum((row["answer"] or "").count("inconsistent") for row in scored if row["scorer"] == "pairwise") // 2
        message = f"{flips:,} of {count(len(verdicts) // 2, 'pair')} changed winner with the order, and have none."
        evidence.findings.append(
            Finding("inconsistent", "result", "pairwise", message, "Give this result to `benchvalid judge`.")
        )
    evidence.add(outcomes)
    return evidence
