"""From a record to one HTML file and its figures."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from typing import TYPE_CHECKING, Any

from benchvalid.core.check import page_of
from benchvalid.core.findings import Finding
from benchvalid.core.layout import NARROW, Page, Spec
from benchvalid.core.record import Record
from benchvalid.core.text import printable
from benchvalid.report.cards import shown_and_folded
from benchvalid.report.drawer import DrawingError, as_svg
from benchvalid.report.html_table import html_table
from benchvalid.report.lookup import Lookup, relative_link
from benchvalid.report.pictures import placed, shared_axis
from benchvalid.report.printing import MOST_PRINTED, printed_findings
from benchvalid.report.unbroken import unbroken

if TYPE_CHECKING:
    from jinja2 import Environment

_FIRST_SCREEN = 7
_MOST_OF_ONE_CODE = 2


@dataclass(frozen=True)
class Rendered:
    html: str
    svgs: Mapping[str, str]
    why_no_figures: str = ""
    """Empty unless drawing failed."""


def figures(record: Record) -> dict[str, Spec]:
    return {name: _wide(spec) for name, spec in _figures(page_of(record)).items()}


def render(record: Record) -> Rendered:
    return render_page(page_of(record), record)


def render_page(page: Page, record: Record) -> Rendered:
    sections = [section for section in page.sections if not section.empty]
    svgs, narrow, why_no_figures = drawn(_figures(page))
    first, rest = _first_screen([finding for finding in record.findings if finding.severity in ("alert", "result")])
    html = fill(
        "page.html",
        page=page,
        sections=sections,
        lookup=Lookup(page.answer.subjects if page.answer else (), record.findings, sections),
        shown_and_folded=shown_and_folded,
        placed=placed,
        shared_axis=shared_axis,
        home=relative_link(record.settings.get("home")),
        record=record,
        svgs=svgs,
        narrow=narrow,
        why_no_figures=why_no_figures,
        widths={name: int(float(re.findall(r'width="([\d.]+)"', svg[:600])[0])) for name, svg in svgs.items()},
        first=first,
        rest=rest,
        warnings=[finding for finding in record.findings if finding.severity == "warning"],
        notes=[finding for finding in record.findings if finding.severity == "info"],
    )
    return Rendered(html, svgs, why_no_figures)


def drawn(specs: Mapping[str, Spec]) -> tuple[dict[str, str], dict[str, str], str]:
    """Each figure's SVG, those for a phone, and the reason if none could be drawn."""
    try:
        svgs = {name: _svg(name, _wide(spec)) for name, spec in specs.items()}
        narrow = {name: _svg(f"{name}-narrow", spec[NARROW]) for name, spec in specs.items() if NARROW in spec}
    except DrawingError as error:
        return {}, {}, str(error)
    return svgs, narrow, ""


def index(entries: Sequence[Mapping[str, str]]) -> str:
    """A page of links to reports, each with `link`, `question`, `finding`, `data` and `command`."""
    return fill("index.html", entries=entries)


def fill(template: str, **values: Any) -> str:
    return _templates().get_template(template).render(**values)


@cache
def _templates() -> "Environment":
    from jinja2 import Environment, PackageLoader, StrictUndefined  # Unneeded under --no-report.

    def visible(value: object) -> object:
        return printable(value, keep="\n") if type(value) is str else value

    environment = Environment(
        loader=PackageLoader("benchvalid.report"),
        autoescape=True,
        undefined=StrictUndefined,
        finalize=visible,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.globals.update(html_table=html_table, printed_findings=printed_findings, most_printed=MOST_PRINTED)
    environment.filters["unbroken"] = unbroken
    return environment


def _figures(page: Page) -> dict[str, Spec]:
    return {name: spec for section in page.sections for name, spec in section.figures.items() if spec}


def _wide(spec: Spec) -> Spec:
    return {key: value for key, value in spec.items() if key != NARROW}


def _svg(name: str, spec: Spec) -> str:
    svg = as_svg(spec)
    # Vega numbers its gradients by how many it has ever drawn. Figures on one page need ids that are stable and apart.
    for place, old in enumerate(re.findall(r'<\w+ id="([^"]+)"', svg)):
        svg = svg.replace(f' id="{old}"', f' id="{name}-{place}"').replace(f'"url(#{old})"', f'"url(#{name}-{place})"')
    return re.sub(r"<path [^>]*>", lambda tag: re.sub(r"(\.\d\d)\d+", r"\1", tag[0]), svg)


def _first_screen(findings: Sequence[Finding]) -> tuple[list[Finding], list[Finding]]:
    """Many findings of one kind must not push the other kinds out of sight."""
    seen: Counter[str] = Counter()
    first: list[Finding] = []
    rest: list[Finding] = []
    for finding in findings:
        seen[finding.code] += 1
        varied = seen[finding.code] <= _MOST_OF_ONE_CODE or len(findings) <= _FIRST_SCREEN
        (first if varied and len(first) < _FIRST_SCREEN else rest).append(finding)
    return first, rest
