"""The judge audit."""

from benchvalid.analyses.judge import audit_judges
from benchvalid.api.inputs import Assignments, Sources, header_map, sort_inputs
from benchvalid.api.result import Result
from benchvalid.readers.judgements import read_judgements
from benchvalid.readers.logs import Logs


def judge(verdicts: Sources, *, column: Assignments = None, seed: int = 0) -> Result:
    """How much of the score is the judge?

    `verdicts` holds pairwise verdicts, item scores with a `scorer` column, or both in several tables.
    """
    columns = header_map(column)
    inputs = sort_inputs(verdicts, columns, need_items=True)
    tables = inputs.with_rows(Logs.scorer_rows, "there are no item scores. Log the samples too.")
    read = read_judgements([*tables, *inputs.verdicts], columns)
    evidence = audit_judges(read.verdicts, read.scores)
    evidence.findings += read.findings
    return Result(inputs.record("judge", evidence, {"column": columns, "seed": seed}, read.sources))
