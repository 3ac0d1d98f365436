"""The item audit."""

from collections.abc import Mapping

from benchvalid.api.inputs import Assignments, Names, PacketPath, Sources, header_map, names_of, rule_for, several
from benchvalid.api.result import Result
from benchvalid.audits.items import audit_items, rerun
from benchvalid.audits.items.matching import by_use
from benchvalid.audits.items.review import ReviewRow
from benchvalid.audits.scan.context import record_of
from benchvalid.core.options import Duplicates
from benchvalid.core.options.commands import ItemsOptions
from benchvalid.errors import InputError
from benchvalid.readers.flagged_trials import read_flags
from benchvalid.readers.item_text import read_items, read_keys
from benchvalid.readers.logs.sample_rows import unreduced_items
from benchvalid.readers.study import open_study
from benchvalid.readers.tables import TableSource, path_of, reading_once
from benchvalid.storage.attempts import stamped_by_age
from benchvalid.storage.lock import open_packet


def items(
    scores: Sources,
    *,
    text: Sources = (),
    keys: TableSource | None = None,
    flags: TableSource | None = None,
    idle: Names = (),
    oracle: Names = (),
    benchmarks: TableSource | None = None,
    models: TableSource | None = None,
    column: Assignments = None,
    duplicates: Duplicates = "refuse",
    metric: Names = (),
    subtasks: bool = False,
    scorer: str | None = None,
    answer_rule: Names = (),
    false_discovery_rate: float = 0.05,
    seed: int = 0,
    packet: PacketPath = None,
) -> Result:
    """Which items are broken, mis-keyed or answerable by a shortcut?

    `scores` names a benchmark's own files, item scores, or both.
    `text` holds the items' questions and choices, and `keys` corrected targets.
    `flags` holds flagged trials, as a table or as the results of Inspect Scout.
    """
    arguments = dict(locals())
    lock = open_packet(packet)
    options = ItemsOptions.among(arguments)
    columns = header_map(column)
    study = open_study(
        several(scores), columns, names_of(metric), subtasks=subtasks, need_items=True, duplicates=rule_for(duplicates)
    )
    with reading_once():
        study.set_items_apart()
        if keys_file := path_of(keys):
            study.item_paths.add(keys_file.resolve())  # It may have been saved in the folder of scores.
        texts = [read_items(source, columns) for source in several(text)]
        grid = None
        if study.has_scores or not (study.items or texts):
            grid = study.grid(benchmarks, models, scorer)
        else:
            given = {"keys": keys, "flags": flags, "benchmarks": benchmarks, "models": models, "scorer": scorer}
            _refuse_without_scores(given)
    scored, unscored = by_use(study.items, texts, grid)

    inputs = [*(grid.scores.sources if grid else ()), *(file.source for file in (*scored, *unscored))]
    corrections = None
    if keys is not None:
        corrections, table = read_keys(keys, columns)
        inputs.append(table.source)
        study.findings += table.findings
    flagged = None
    if flags is not None and grid is not None:
        flagged = read_flags(flags, columns, grid.scores)
        inputs.append(flagged.source)
    unreduced = unreduced_items(study.logs) if study.logs else None
    evidence = audit_items(grid, options, scored, corrections, unscored, unreduced, flagged)
    settings = options.model_dump(mode="json") | {"column": columns, "duplicates": duplicates, "scorer": scorer}
    settings |= {"metric": names_of(metric), "subtasks": subtasks}
    if any(row.can_be_decided for row in evidence.rows_of(ReviewRow)):
        settings[rerun.SETTING] = rerun.command_with_keys(several(scores), arguments)
    record = record_of("items", study, evidence, settings, inputs)
    return Result(stamped_by_age(record, lock, several(scores)))


def _refuse_without_scores(given: Mapping[str, object]) -> None:
    for option, value in given.items():
        if value is not None:
            raise InputError(f"--{option} applies to models' scores, and none were given. Add scores, or leave it out.")
