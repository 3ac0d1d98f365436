"""A page's title names its data, so that two open reports can be told apart."""

from pathlib import PurePosixPath

from benchvalid.core.conditions import ONE_TASK
from benchvalid.core.layout import Page
from benchvalid.core.record import Record
from benchvalid.core.text import count, listing

_MOST_NAMED = 3


def titled(page: Page, record: Record) -> str:
    data = page.data or _benchmarks_or_files(record) or listing(_names(record, "model"), _MOST_NAMED)
    return f"{data}: {page.title}" if data else page.title


def _benchmarks_or_files(record: Record) -> str:
    benchmarks = _names(record, "benchmark") or _names(record, "task")
    if record.answer and record.answer.noun == "benchmark":
        benchmarks = [subject.name for subject in record.answer.subjects]
    if 0 < len(benchmarks) <= _MOST_NAMED:
        return listing(benchmarks)
    files = [PurePosixPath(source.name) for source in record.inputs]
    if not files:
        return listing(benchmarks, _MOST_NAMED)
    if len(files) > _MOST_NAMED and benchmarks:
        return f"{', '.join(benchmarks[:2])} and {len(benchmarks) - 2:,} more benchmarks"
    where = files[0].name + (f" and {count(len(files) - 1, 'more file')}" if files[1:] else "")
    return f"{count(len(benchmarks), 'benchmark')} in {where}" if benchmarks else where


def _names(record: Record, column: str) -> list[str]:
    """The most that any one table has in this column."""
    columns = (table[column].drop_nulls() for table in record.tables.values() if column in table.columns)
    distinct = (values.unique(maintain_order=True).to_list() for values in columns)
    return [name for name in max(distinct, key=len, default=[]) if name and name != ONE_TASK]
