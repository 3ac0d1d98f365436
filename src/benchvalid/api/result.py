"""The public result of every audit."""

import html
import os
import re
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from functools import cached_property, partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, get_args

import polars as pl

from benchvalid.core.check import audit_of, is_known
from benchvalid.core.findings import Finding
from benchvalid.core.record import SCHEMA, Record, bytes_of_result
from benchvalid.core.text import count, listing
from benchvalid.errors import InputError
from benchvalid.report import document as drawing
from benchvalid.report.markdown import markdown_files
from benchvalid.report.outline import Outliner, outline_of
from benchvalid.storage.csv import as_csv
from benchvalid.storage.folder import OutputFolder
from benchvalid.storage.inputs import InputPaths
from benchvalid.storage.ledger import checksum_at, checksum_of
from benchvalid.storage.migrations import current, findings_with_subjects

if TYPE_CHECKING:
    import altair as alt

Format = Literal["html", "markdown", "latex"]


class Result:
    """What an audit found. Made by the audit functions and by `load`; shows its report in a notebook."""

    def __init__(self, record: Record, files: Mapping[str, str | bytes] | None = None) -> None:
        self._record = record
        self._files = dict(files or {})
        self._inputs = InputPaths()
        self._as_loaded: bytes | None = None
        """The result.json that it was read from, which is saved again unchanged."""

    @cached_property
    def _current(self) -> Record:
        """The record in today's schema and with its answer, which all that is shown comes from."""
        return current(self._record)

    @property
    def kind(self) -> str:
        """The audit that made it, such as 'validity'."""
        return self._record.kind

    @property
    def settings(self) -> dict[str, Any]:
        """The options it ran with."""
        return dict(self._record.settings)

    @property
    def findings(self) -> list[Finding]:
        """Plain sentences, most important first."""
        return list(findings_with_subjects(self._record))

    @property
    def tables(self) -> dict[str, pl.DataFrame]:
        """Polars frames by name. An undefined value is null."""
        return {name: table.clone() for name, table in self._record.tables.items()}

    @cached_property
    def figures(self) -> "dict[str, alt.TopLevelMixin]":
        """Altair charts by name. Each saves as SVG, PNG or PDF with `.save(path)`."""
        import altair as alt  # Takes a second to import, and the page does without it.

        charts: dict[str, alt.TopLevelMixin] = {}
        for name, spec in drawing.figures(self._current).items():
            # Altair takes many seconds to inspect every row of the data, so the rows go in afterwards.
            empty = [{**layer, "data": {"values": []}} for layer in spec["layer"]]
            charts[name] = chart = alt.LayerChart.from_dict({**spec, "layer": empty}, validate=False)
            for layer, given in zip(chart.layer, spec["layer"], strict=True):
                layer.data = given["data"]
        return charts

    def save(
        self,
        directory: str | os.PathLike[str],
        *,
        report: bool = True,
        format: Format = "html",
    ) -> Path:
        """Write the result to a folder, in place of an earlier one there, and return the folder.

        If that would replace or delete an input, or a file that benchvalid did not write, it raises InputError and
        changes nothing.

        Args:
            directory: The folder for result.json and tables/.
            report: Whether to write the report and figures/ too.
            format: Whether the report is report.html, or report.md or report.tex with references.bib.
        """
        check_format(format)
        folder = OutputFolder(Path(directory), self._inputs)
        files = self._numbers()
        at_home = self._was_loaded_from(folder.path)
        if at_home:
            del files["result.json"]
        # A loaded result leaves the other files of its run in place.
        if not report:
            folder.write(files, add=at_home)
        elif folder.has_room_for_report():
            folder.write(files, add=at_home)  # First, so that nothing that befalls the drawing can lose the numbers.
            folder.write(self._report(format), add=True)
        else:
            # Only the finished report shows whether it clashes, and a refusal must come before any change.
            folder.write(files | self._report(format), add=at_home)
        return folder.path

    def _was_loaded_from(self, folder: Path) -> bool:
        if self._as_loaded is None:
            return False
        return checksum_of(self._as_loaded) == checksum_at(Path(os.path.realpath(folder / "result.json")))

    def _numbers(self) -> dict[str, str | bytes]:
        record = self._record
        files = {"result.json": self._as_loaded or self._current.to_json(), **self._files}
        for name, table in record.tables.items():
            files[f"tables/{name}.csv"] = as_csv(table)
        if is_known(record.kind):
            files |= audit_of(record.kind).files(self._current)
        return files

    def _report(self, markup: Format) -> dict[str, str | bytes]:
        return report_files(markup, partial(outline_of, self._current), self._rendered)

    @cached_property
    def _rendered(self) -> "drawing.Rendered":
        return drawing.render(self._current)

    def _repr_html_(self) -> str:
        return framed(self._rendered)

    def __repr__(self) -> str:
        findings = count(len(self._record.findings), "finding")
        return f"<benchvalid.Result {self.kind}: {findings}; tables {listing(self._record.tables, 30)}>"


def check_format(markup: str) -> None:
    if markup not in get_args(Format):
        raise InputError(f"format: {markup!r} is not a format of report. Choose 'html', 'markdown' or 'latex'.")


def report_files(markup: Format, outline_for: Outliner, drawn: drawing.Rendered) -> dict[str, str | bytes]:
    if markup == "html":
        return {"report.html": drawn.html, **{f"figures/{name}.svg": svg for name, svg in drawn.svgs.items()}}
    if markup == "latex":
        from benchvalid.report.latex import latex_files  # Its library is slow to import.

        return latex_files(outline_for, drawn)
    return markdown_files(outline_for, drawn)


def framed(drawn: drawing.Rendered) -> str:
    """A frame keeps the page's styles and the notebook's apart."""
    page = html.escape(drawn.html)
    return f'<iframe title="benchvalid report" style="width:100%;height:720px;border:0" srcdoc="{page}"></iframe>'


def load(path: str | os.PathLike[str]) -> Result:
    """Open a saved result.json, or the one in a folder."""
    file = Path(path).expanduser()
    if file.is_dir():
        file = file / "result.json"
    written = bytes_of_result(file)
    result = Result(Record.parse(written, file))
    result._as_loaded = written
    result._inputs = InputPaths(frozenset([file.resolve()]))
    return result


def with_settings(result: Result, **settings: object) -> Result:
    return Result(replace(result._current, settings={**result.settings, **settings}, schema=SCHEMA), result._files)


def shown_record(result: Result) -> Record:
    """What its page is drawn from, for the terminal and the exit status."""
    return result._current


def redraw(path: Path) -> Result:
    """`load`, and check that the page can be drawn before anything is written."""
    result = load(path)
    with refusing_damage(path):
        _ = result._rendered
    return result


@contextmanager
def refusing_damage(name: object) -> Iterator[None]:
    """A fault in reading the tables of a saved result is bad input."""
    try:
        yield
    except InputError:
        raise
    except (LookupError, TypeError, ValueError, AttributeError, pl.exceptions.PolarsError) as error:
        raise InputError(
            f"{name}: lacks something that its page needs ({type(error).__name__}: {str(error)[:80]}). "
            "It may have been edited; run the audit again."
        ) from error


def files_behind(result: Result, folder: Path) -> InputPaths:
    """What it was made or loaded from, and its own result.json if it was made here and saved in that folder."""
    saved = folder.expanduser() / "result.json"
    checksum = None if result._as_loaded else checksum_at(saved)
    if checksum and checksum == checksum_of(result._current.to_json()):
        return result._inputs | InputPaths(frozenset([saved.resolve()]))
    return result._inputs


def check_ahead(folder: OutputFolder, kind: str, *, report: bool, also: Iterable[str] = ()) -> None:
    """`also` names the files that the command adds to its result."""
    audit = audit_of(kind)
    names = ["result.json", *also, *audit.documents]
    names += [f"tables/{row.table}.csv" for row in audit.tables]
    if report:
        names.append("report.html")
        for figure in folder.figures():
            if re.sub(r"\d+$", "#", figure) in audit.figures:
                names.append(f"figures/{figure}.svg")
    folder.check(names)
