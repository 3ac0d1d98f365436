"""The judge audit."""

from benchvalid.analyses.judge import audit_judges
from benchvalid.api.inputs import Assignments, Sources, header_map, several
from benchvalid.api.result import Result
from benchvalid.core.record import Record
from benchvalid.readers.judgements import read_judgements


def judge(verdicts: Sources, *, column: Assignments = None, seed: int = 0) -> Result:
    """How much of the score is the judge?

    `verdicts` holds pairwise verdicts, item scores with a `scorer` column, or both in several tables.
    """
    columns = header_map(column)
    read = read_judgements(several(verdicts), columns)
    evidence = audit_judges(read.verdicts, read.scores)
    evidence.findings += read.findings
    return Result(Record.of("judge", evidence, {"column": columns, "seed": seed}, read.sources))
