"""The section of a paper about one benchmark, put together from each result's account of it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import groupby, zip_longest
from typing import NamedTuple

from benchvalid.core.about import Account, Gravity, Observation
from benchvalid.core.layout import Cell, Spec, Table
from benchvalid.core.record import Record
from benchvalid.core.vocabulary import Tone
from benchvalid.report.document import Rendered, drawn, fill
from benchvalid.report.outline import Block, Figure, Heading, Outline, software_of

_MOST_FIGURES = 2
_MOST_TOLD = 8
"""Past this many, an observation that found no fault stands only in the table."""
_ROOM = 13_000
"""About how many characters fit on two pages. A row of the table and a figure each take the place of some."""
_ROOM_OF_A_ROW, _ROOM_OF_A_FIGURE = 115, 1_400
_TONES = {Gravity.GRAVE: Tone.BAD, Gravity.FAULT: Tone.BAD, Gravity.SOUND: Tone.GOOD, Gravity.BACKGROUND: Tone.NONE}


class Part(NamedTuple):
    audit: str
    """Its name, with a number if there are several results of its kind."""
    record: Record
    account: Account


@dataclass(frozen=True)
class BenchmarkSection:
    benchmark: str
    parts: Sequence[Part]
    not_given: Sequence[str]
    """What the audits without a result would have tested."""

    @cached_property
    def observations(self) -> list[tuple[str, Observation]]:
        """Each with its audit, the gravest first. A repeat is left out, as is a number that another audit judged."""
        found: dict[str, tuple[str, Observation]] = {}
        for part in self.parts:
            for each in part.account.observations:
                found.setdefault(each.sentence, (part.audit, each))
        judged = {each.test for _, each in found.values() if each.verdict}
        kept = [(audit, each) for audit, each in found.values() if each.verdict or each.test not in judged]
        return sorted(kept, key=lambda pair: pair[1].gravity)

    def outline(self, why_no_figures: str = "") -> Outline:
        figures = [Figure(name, caption) for name, (caption, _) in self._charts.items()]
        return self._outline([why_no_figures] if why_no_figures else figures)

    def rendered(self) -> Rendered:
        svgs, narrow, why_no_figures = drawn({name: spec for name, (_, spec) in self._charts.items()})
        page = fill("section.html", outline=self.outline(why_no_figures), svgs=svgs, narrow=narrow)
        return Rendered(page, svgs, why_no_figures)

    def _outline(self, figures: Sequence[Block]) -> Outline:
        blocks: list[Block] = [Heading("What was tested"), " ".join(self._tested())]
        blocks += [Heading("What was found"), *self._found(), self._table(), *figures]
        blocks += [Heading("What was not tested"), " ".join(self._not_tested()) or "Every test could be run."]
        methods = {each.text: each for part in self.parts for each in part.account.methods}
        software = software_of([part.record for part in self.parts])
        return Outline(f"Validity of {self.benchmark}", blocks, [software, *methods.values()], is_section=True)

    @cached_property
    def _charts(self) -> dict[str, tuple[str, Spec]]:
        """The gravest of each audit first, as far as the words leave room."""
        bare = self._outline([])
        texts = [block for block in bare.blocks if isinstance(block, str)]
        texts += [each.with_citations for each in bare.methods] + [work.reference for work in bare.works]
        room = _ROOM - sum(map(len, texts)) - _ROOM_OF_A_ROW * len(self._table().rows)
        by_audit: dict[str, list[tuple[str, Spec]]] = {}
        for audit, each in self.observations:
            if each.chart and each.chart.spec:
                by_audit.setdefault(audit, []).append((each.chart.caption, each.chart.spec))
        in_turn = [chart for one_of_each in zip_longest(*by_audit.values()) for chart in one_of_each if chart]
        fitting = min(_MOST_FIGURES, max(0, room // _ROOM_OF_A_FIGURE))
        return {f"about-{place}": chart for place, chart in enumerate(in_turn[:fitting], 1)}

    def _tested(self) -> Iterator[str]:
        for part in self.parts:
            yield f"The {part.audit} {part.account.scope}."
            yield from part.account.cautions

    def _found(self) -> Iterator[str]:
        """A paragraph for each degree of fault or doubt, and one for the rest."""
        told = [
            replace(each, sentence=f"{each.sentence.removesuffix('.')} ({audit}).") if self._is_shared(each) else each
            for place, (audit, each) in enumerate(self.observations)
            if place < _MOST_TOLD or each.gravity <= Gravity.DOUBT
        ]
        for _, alike in groupby(told, lambda each: min(each.gravity, Gravity.OPEN)):
            yield " ".join(each.sentence for each in alike)

    def _is_shared(self, observation: Observation) -> bool:
        """Whether another result answers the same question, from data of its own."""
        return bool(observation.test) and sum(each.test == observation.test for _, each in self.observations) > 1

    def _table(self) -> Table:
        rows = [
            [
                Cell(each.test, audit if self._is_shared(each) else ""),
                Cell(each.verdict or "–", tone=_TONES.get(each.gravity, Tone.OPEN)),
                Cell(each.number or "–"),
            ]
            for audit, each in self.observations
            if each.test
        ]
        title = f"The tests of {self.benchmark}, the gravest result first. Numbers in brackets are 95% intervals."
        return Table(title, ["Test", "Result", "Estimate"], rows)

    def _not_tested(self) -> Iterator[str]:
        for part in self.parts:
            if part.account.not_tested:
                yield f"The {part.audit} did not test {'; nor '.join(part.account.not_tested)}."
        if self.not_given:
            yield f"No audit is reported here of {'; or of '.join(self.not_given)}."
