"""The judge audit."""

from benchvalid.analyses.judge import audit_judges
from benchvalid.api.inputs import Assignments, Sources, header_map, several, sort_inputs
from benchvalid.api.packets import PacketPath, open_packet, stamped_by_age
from benchvalid.api.result import Result
from benchvalid.readers.judgements import read_judgements
from benchvalid.readers.logs import Logs


def judge(
    verdicts: Sources,
    *,
    column: Assignments = None,
    seed: int = 0,
    packet: PacketPath = None,
) -> Result:
    """How much of the score is the judge?

    `verdicts` holds pairwise verdicts, item scores with a `scorer` column, or both in several tables.
    """
    lock = open_packet(packet)
    columns = header_map(column)
    inputs = sort_inputs(verdicts, columns, need_items=True)
    tables = inputs.with_rows(Logs.scorer_rows, "there are no item scores. Log the samples too.")
    read = read_judgements([*tables, *inputs.verdicts], columns)
    evidence = audit_judges(read.verdicts, read.scores)
    evidence.findings += read.findings
    record = inputs.record("judge", evidence, {"column": columns, "seed": seed}, read.sources)
    return Result(stamped_by_age(record, lock, several(verdicts)))
