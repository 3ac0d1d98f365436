"""The judge audit."""

from benchvalid.api.inputs import Assignments, PacketPath, Sources, header_map, rule_for, several
from benchvalid.api.result import Result
from benchvalid.audits.judge import AUDIT
from benchvalid.audits.judge.about import VERDICT_BENCHMARKS
from benchvalid.audits.judge.judged import Judged
from benchvalid.audits.scan.context import record_of
from benchvalid.core.options import Duplicates
from benchvalid.core.options.commands import JudgeKeywords
from benchvalid.readers.judgements.read import with_gold
from benchvalid.readers.study import open_study
from benchvalid.storage.attempts import stamped_by_age
from benchvalid.storage.lock import open_packet


def judge(
    verdicts: Sources,
    *,
    gold: str | None = None,
    column: Assignments = None,
    duplicates: Duplicates = "refuse",
    seed: int = 0,
    packet: PacketPath = None,
) -> Result:
    """How much of the score is the judge?

    `verdicts` holds pairwise verdicts, item scores with a `scorer` column, or both in several tables.
    """
    options = JudgeKeywords.checked({"gold": gold, "seed": seed})
    gold, seed = options.gold, options.seed
    lock = open_packet(packet)
    columns = header_map(column)
    study = open_study(several(verdicts), columns, need_items=True, duplicates=rule_for(duplicates))
    read = study.judgements(need_two_scorers=gold is None)
    settings: dict[str, object] = {"column": columns, "duplicates": duplicates, "seed": seed}
    if read.verdict_benchmarks:
        settings[VERDICT_BENCHMARKS] = read.verdict_benchmarks
    scores = read.scores
    if gold is not None:
        scores, gold = with_gold(scores, gold)
        settings["gold"] = gold
    evidence = AUDIT.run(Judged(read.verdicts, scores, gold, seed))
    evidence.findings += read.findings
    record = record_of("judge", study, evidence, settings, read.sources)
    return Result(stamped_by_age(record, lock, several(verdicts)))
