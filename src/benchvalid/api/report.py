"""Several results as one section about one benchmark."""

import os
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, reduce
from operator import or_
from pathlib import Path, PurePath
from typing import TypeAlias

from benchvalid.api.result import (
    Format,
    Result,
    check_format,
    files_behind,
    framed,
    load,
    refusing_damage,
    report_files,
    shown_record,
)
from benchvalid.core.about import WHOLE, About
from benchvalid.core.check import audit_of
from benchvalid.core.record import Record
from benchvalid.core.tables import grouped
from benchvalid.core.text import count, listing, name_key, nearest
from benchvalid.errors import InputError
from benchvalid.readers.catalogue import known_benchmark
from benchvalid.readers.labels.labelling import FAMILIES_GUESSED
from benchvalid.report.document import Rendered
from benchvalid.report.section import BenchmarkSection, Part
from benchvalid.storage.folder import OutputFolder

Saved: TypeAlias = Result | str | os.PathLike[str]
_KINDS = ("items", "validity", "exposure", "transport", "judge")
"""Those with something to say about a benchmark, in the order in which a section describes them."""
_MOST_LISTED = 12
_SEPARATORS = re.compile(r"[\s_-]+")


class Report:
    """The section of a paper or model card about one benchmark, as `benchvalid report --about` writes it.

    Args:
        results: Results of items, validity, exposure, transport or judge, or the paths of saved ones.
        about: The benchmark. Default: the only one that all the results hold.
    """

    def __init__(self, results: Saved | Sequence[Saved], *, about: str | None = None) -> None:
        listed = [results] if isinstance(results, Result | str | os.PathLike) else list(results)
        if not listed:
            raise InputError("No result was given. Name one or more, as in: benchvalid report RESULT --about NAME.")
        if about is not None and not _key(about):
            raise InputError("--about: the name is blank. Give the name of a benchmark.")
        self._given = [_opened(saved, place) for place, saved in enumerate(listed, 1)]
        self.about = _shared_benchmark(self._given) if about is None else about.strip()
        """The benchmark's name."""
        self.cautions: list[str] = []
        """What the section takes on trust."""
        by_kind = grouped(self._given, lambda given: given.record.kind)
        parts = [part for kind in _KINDS for part in self._parts(by_kind.get(kind, []))]
        not_given = [_about(kind).subject for kind in _KINDS if kind not in by_kind]
        self._section = BenchmarkSection(self.about, parts, not_given)
        if not self._section.observations:
            names = listing(given.name for given in self._given)
            raise InputError(f"{names}: no test could run on '{self.about}'. Add a result in which one did.")

    @property
    def findings(self) -> list[str]:
        """What was found, most important first."""
        return [observation.sentence for _, observation in self._section.observations]

    def save(self, directory: str | os.PathLike[str], *, format: Format = "html") -> Path:
        """Write the section to a folder, in place of an earlier report there, and return the folder.

        If that would replace or delete one of its results, or a file that benchvalid did not write, it raises
        InputError and changes nothing.

        Args:
            directory: The folder for the section and figures/.
            format: Whether the section is report.html, or report.md or report.tex with references.bib.
        """
        check_format(format)
        inputs = reduce(or_, (files_behind(given.result, Path(directory)) for given in self._given))
        folder = OutputFolder(Path(directory), inputs)
        folder.write(report_files(format, self._section.outline, self._rendered))
        return folder.path

    @cached_property
    def _rendered(self) -> Rendered:
        return self._section.rendered()

    def _repr_html_(self) -> str:
        return framed(self._rendered)

    def __repr__(self) -> str:
        return f"<benchvalid.Report about {self.about}: {listing(part.audit for part in self._section.parts)}>"

    def _parts(self, of_one_kind: Sequence["_Given"]) -> Iterator[Part]:
        if len(of_one_kind) > 1:
            of_one_kind = list({given.record.to_json(): given for given in of_one_kind}.values())
        for place, given in enumerate(of_one_kind, 1):
            record, about = given.record, _about(given.record.kind)
            audit, name = f"{about.name} audit", given.spelling_of(self.about)
            with refusing_damage(given.name):
                account = about.account(record, name)
            if len(of_one_kind) > 1:
                audit += f" no. {place}"
                account = replace(account, scope=f"({given.files}) {account.scope}" if given.files else account.scope)
            # Audits of the same files give the same warning about them.
            trusted = [caution for caution in self._taken_on_trust(given, audit, name) if caution not in self.cautions]
            self.cautions += trusted
            # A demo says here that its data are simulated. Against a public grid, the account says what was joined.
            origin = [] if record.settings.get("against") else [record.settings.get("about")]
            if any(map(FAMILIES_GUESSED.gave, record.findings)):
                origin.append("Its model families were guessed from the models' names.")
            cautions = [*trusted, *account.cautions, *map(str, filter(None, origin))]
            yield Part(audit, record, replace(account, cautions=cautions))

    def _taken_on_trust(self, given: "_Given", audit: str, name: str) -> Iterator[str]:
        if name == WHOLE and not given.is_named_after(self.about):
            files = f" ({given.files})" if given.files else ""
            yield f"The data of the {audit}{files} name no benchmark, and are taken to be those of {self.about}."
        if not given.record.intact:
            yield f"The saved result of the {audit} was changed after it was written."
        doubts = [each for each in given.record.findings if each.doubts_input and name in (WHOLE, *each.subjects)]
        if doubts:
            yield f"There is a warning about the input: {doubts[0].message}"
        if doubts[1:]:
            yield f"The {audit} gave {count(len(doubts) - 1, 'more warning')} about its input."


@dataclass(frozen=True)
class _Given:
    name: str
    """What the user knows it by."""
    result: Result
    record: Record
    benchmarks: Sequence[str]

    @property
    def files(self) -> str:
        return listing((file.name for file in self._data_files), 3)

    @property
    def _data_files(self) -> list[PurePath]:
        """A data frame has no suffix, and an experiment's file holds no data."""
        paths = [PurePath(source.name) for source in self.record.inputs]
        return [path for path in paths if path.suffix not in ("", ".toml")]

    def is_named_after(self, benchmark: str) -> bool:
        return {_key(file.stem) for file in self._data_files} == {_key(benchmark)}

    def spelling_of(self, benchmark: str) -> str:
        """The result's own name for it, or `WHOLE`."""
        if benchmark in self.benchmarks:
            return benchmark
        alike = [name for name in self.benchmarks if _key(name) == _key(benchmark)]
        if len(alike) > 1:
            raise InputError(f"{self.name}: '{benchmark}' could be {listing(map(repr, alike))}. Give one as written.")
        if alike:
            return alike[0]
        may_be_whole = not self.benchmarks or _about(self.record.kind).may_hold_parts
        if may_be_whole and self.is_named_after(benchmark):
            return WHOLE
        if self.benchmarks:
            raise self._refusal(benchmark, may_be_whole=may_be_whole)
        wanted = known_benchmark(benchmark)
        for file in self._data_files:
            if known_benchmark(file.stem) not in (None, wanted):
                raise InputError(
                    f"{self.name}: its data name no benchmark, and {file.name} is named after another than "
                    f"'{benchmark}'. Leave this result out, or rename that file and run the audit again."
                )
        return WHOLE

    def _refusal(self, benchmark: str, *, may_be_whole: bool) -> InputError:
        close = nearest(benchmark, self.benchmarks)
        held = sorted(self.benchmarks, key=lambda name: (name != close, name_key(name)))
        remedy = "Leave this result out, or give --about one of those."
        if may_be_whole:
            remedy += f" If they are parts of {benchmark}, name the input file after it and run the audit again."
        elif close:
            remedy += f" If '{close}' is the same benchmark, give it one name in every input."
        return InputError(f"{self.name}: does not hold '{benchmark}'. It holds {listing(held, _MOST_LISTED)}. {remedy}")


def _opened(saved: Saved, place: int) -> _Given:
    result = saved if isinstance(saved, Result) else load(saved)
    name = f"Result {place} ({saved.kind})" if isinstance(saved, Result) else os.fspath(saved)
    if result.kind not in _KINDS:
        raise InputError(
            f"{name}: a result of {result.kind} has nothing for a section about a benchmark. "
            f"Leave it out; a section takes results of {listing(_KINDS)}."
        )
    with refusing_damage(name):
        record = shown_record(result)
        return _Given(name, result, record, list(dict.fromkeys(_about(record.kind).benchmarks(record))))


def _about(kind: str) -> About:
    about = audit_of(kind).about
    assert about is not None
    return about


def _key(name: str) -> str:
    """Equal for 'GPQA diamond' and 'gpqa_diamond', but not for 'HumanEval' and 'HumanEval+'."""
    return _SEPARATORS.sub("", name_key(name))


def _shared_benchmark(results: Sequence[_Given]) -> str:
    named = [given for given in results if given.benchmarks]
    if not named:
        raise InputError("These results name no benchmark. Say which one they are about with --about NAME.")
    keys = set.intersection(*(set(map(_key, given.benchmarks)) for given in named))
    shared = [name for name in named[0].benchmarks if _key(name) in keys]
    if len(shared) == 1:
        return shared[0]
    if shared:
        choices = listing(sorted(shared, key=name_key), len(shared))
        raise InputError(f"These results share several benchmarks. Choose one with --about: {choices}.")
    each = "; ".join(f"{given.name} holds {listing(given.benchmarks, _MOST_LISTED)}" for given in named)
    raise InputError(f"These results share no benchmark: {each}. Give only results that hold the same one.")
