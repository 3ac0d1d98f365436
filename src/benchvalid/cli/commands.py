"""Each command with its flags, which it passes to the public function of the same name.

They call it through `benchvalid`, which imports on first use, so that --help loads no numerical library.
"""

import itertools
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, ClassVar, Literal

from cyclopts import App, Parameter

import benchvalid
from benchvalid.cli.call import Call
from benchvalid.cli.flags import ANALYSIS, INPUTS, OUTPUT, Output, argument_of, grouped
from benchvalid.cli.terminal import say
from benchvalid.core.files import REPLIES, RUN_SCORES, STORE
from benchvalid.core.options import read_toml
from benchvalid.core.options.candidate import model_from, names_a_file
from benchvalid.core.options.commands import (
    PUBLIC_GRIDS,
    ClaimFlags,
    CompareKeywords,
    DemoKeywords,
    ExposureKeywords,
    ItemsKeywords,
    JudgeKeywords,
    RunKeywords,
    ScanKeywords,
    ScoreKeywords,
    TransportKeywords,
    ValidityKeywords,
)
from benchvalid.core.progress import telling
from benchvalid.errors import InputError
from benchvalid.storage.design import DESIGN, is_experiment_file, store_of
from benchvalid.storage.folder import OutputFolder

_IN_ORDER = itertools.count()
"""--help lists the commands as they stand here."""
app = App(
    name="benchvalid",
    help="Does this AI benchmark score mean what its label says?",
    help_format="plaintext",
    suppress_keyboard_interrupt=False,
    default_parameter=Parameter(negative=()),
)

Name = Literal["simulated", "small-models", "epoch", "safetywashing", "obsscaling"]


@grouped(source=Parameter(name="--from"))
class _DemoFlags(Output, DemoKeywords):
    pass


@app.command(sort_key=next(_IN_ORDER))
def demo(name: Annotated[Name, argument_of("demo")] = "simulated", /, *, flags: _DemoFlags | None = None) -> None:
    """What does this tool do?"""
    call = Call("demo", flags)
    if name == "simulated":
        _tour(call)
        return
    call.check_output("transport" if name == "small-models" else "validity")
    call.finish(benchvalid.demo(name, **call.options))


def _tour(call: Call) -> None:
    from benchvalid.api.demo import FROM_NEEDS_A_GRID
    from benchvalid.api.tour import Tour

    if call.options.get("source") is not None:
        raise InputError(FROM_NEEDS_A_GRID)
    tour = Tour(call.out, call.options.get("seed", 0), report=call.report)
    tour.check_output()
    call.finish(tour.first_stop())
    say("The other audits:")
    for question, finding in tour.write():
        say(f"{question} {finding}", indent="  - ")
    if call.report:
        say(f"Open {call.out / 'index.html'}", "bold")
    else:
        say(f"Their results are in {call.out}", "bold")


@grouped()
class _ScanFlags(Output, ScanKeywords):
    pass


@app.command(sort_key=next(_IN_ORDER))
def scan(*paths: Annotated[Path, argument_of("scan")], flags: _ScanFlags | None = None) -> None:
    """What is in my files and logs, is it healthy, and which audits can it support?"""
    call = Call("scan", flags, paths)
    call.check_output("scan", also=["scores.parquet"])
    call.finish(benchvalid.scan(call.inputs(), **call.options))


@grouped(source=Parameter(name="--from"))
class _ValidityFlags(Output, ValidityKeywords):
    labelled_paths: ClassVar[tuple[str, ...]] = ("alternative",)

    @classmethod
    def _anchored(cls, name: str, value: Any, config: Path) -> Any:
        if name == "against" and value.casefold() not in PUBLIC_GRIDS:
            return super()._anchored(name, Path(value), config)
        return super()._anchored(name, value, config)


@app.command(sort_key=next(_IN_ORDER))
def validity(*paths: Annotated[Path, argument_of("validity")], flags: _ValidityFlags | None = None) -> None:
    """Do these benchmarks measure what their labels say?"""
    call = Call("validity", flags, paths)
    call.check_output("validity")
    call.finish(benchvalid.validity(call.inputs(), **call.options))


@grouped(idle=Parameter(consume_multiple=True), oracle=Parameter(consume_multiple=True))
class _ItemsFlags(Output, ItemsKeywords):
    pass


@app.command(sort_key=next(_IN_ORDER))
def items(*paths: Annotated[Path, argument_of("items")], flags: _ItemsFlags | None = None) -> None:
    """Which items are broken, mis-keyed or answerable by a shortcut?"""
    call = Call("items", flags, paths)
    call.check_output("items")
    call.finish(benchvalid.items(call.inputs(), **call.options))


_MOST_INPUTS = 2


@grouped()
class _CompareFlags(Output, CompareKeywords):
    pass


@app.command(sort_key=next(_IN_ORDER))
def compare(
    old: Annotated[Path | None, argument_of("compare")] = None,
    new: Annotated[Path | None, argument_of("compare", "new")] = None,
    /,
    *,
    flags: _CompareFlags | None = None,
) -> int:
    """Is the new model worse? Exit status: 0 no drop shown, 1 worse, 2 bad input, 3 could not look, 4 crashed."""
    call = Call("compare", flags, [path for path in (old, new) if path])
    if not 0 < len(call.paths) <= _MOST_INPUTS:
        raise InputError("Give two files or folders, as in: benchvalid compare OLD NEW.")
    call.check_output("compare")
    return call.finish(benchvalid.compare(*call.paths, **call.options))


@grouped()
class _TransportFlags(Output, TransportKeywords):
    pass


@app.command(sort_key=next(_IN_ORDER))
def transport(*paths: Annotated[Path, argument_of("transport")], flags: _TransportFlags | None = None) -> None:
    """Does the score survive blocking a shortcut and changing the interface?"""
    call = Call("transport", flags, paths)
    call.check_output("transport")
    call.finish(benchvalid.transport(call.paths, **call.options))


@grouped()
class _JudgeFlags(Output, JudgeKeywords):
    pass


@app.command(sort_key=next(_IN_ORDER))
def judge(*paths: Annotated[Path, argument_of("judge")], flags: _JudgeFlags | None = None) -> None:
    """How much of the score is the judge?"""
    call = Call("judge", flags, paths)
    call.check_output("judge")
    call.finish(benchvalid.judge(call.inputs(), **call.options))


@grouped(reference=Parameter(consume_multiple=True))
class _ExposureFlags(Output, ExposureKeywords):
    pass


@app.command(sort_key=next(_IN_ORDER))
def exposure(*paths: Annotated[Path, argument_of("exposure")], flags: _ExposureFlags | None = None) -> None:
    """Is this score inflated by having seen the test?"""
    call = Call("exposure", flags, paths)
    call.check_output("exposure")
    call.finish(benchvalid.exposure(call.inputs(), **call.options))


if TYPE_CHECKING:
    from benchvalid.api.result import Result


@grouped(
    model=Parameter(consume_multiple=True),
    judge=Parameter(group=INPUTS),
    floor=Parameter(group=ANALYSIS),
    tolerance=Parameter(group=ANALYSIS),
)
class _RunFlags(Output, RunKeywords):
    @classmethod
    def _anchored(cls, name: str, value: Any, config: Path) -> Any:
        if name == "template" and names_a_file(value):
            return str(config.parent / Path(value).expanduser())
        if name == "model":
            return [model_from(config.parent, short_form) for short_form in value]
        return super()._anchored(name, value, config)


@app.command(sort_key=next(_IN_ORDER))
def run(experiment: Annotated[Path, argument_of("run")], /, *, flags: _RunFlags | None = None) -> None:
    """Run my models on matched variants of a benchmark, and audit the result."""
    call = Call("run", flags, [experiment])
    path = experiment.expanduser()
    is_experiment = is_experiment_file(path)
    store = call.options.setdefault("store", store_of(path) or call.out / STORE)
    dry_run = call.options.get("dry_run")
    if dry_run or call.options.get("export"):
        if _holds_a_run(call.out, store):
            call.out = call.out / "plan"
        call.check_output("plan")
    elif is_experiment and read_toml(path).get("mode") == "grid":
        call.check_output("score", also=[REPLIES])
    else:
        call.check_output("transport", also=[REPLIES, RUN_SCORES])
    if not is_experiment:
        call.options.setdefault("design", call.out / DESIGN)
    with telling(say):
        result = benchvalid.run(experiment, **call.options)
    if dry_run:
        _show_first_family(result)
    call.finish(result)


def _holds_a_run(folder: Path, store: Path) -> bool:
    """A plan must not replace the result of a run."""
    has_result = store.exists() and (folder / "result.json").exists()
    return has_result or bool(OutputFolder(folder).run_files())


def _show_first_family(plan: "Result") -> None:
    from benchvalid.audits.plan.sample import SampleRow

    sample = SampleRow.from_frame(plan.tables[SampleRow.table])
    for row in sample:
        if row.item_family == sample[0].item_family:
            say(f"{row.cell} (target: {row.target})", "bold")
            for line in [*row.prompt.splitlines(), ""]:
                say(line, indent="    ")


@grouped(scorer=Parameter(consume_multiple=True))
class _ScoreFlags(Output, ScoreKeywords):
    pass


@app.command(sort_key=next(_IN_ORDER))
def score(*replies: Annotated[Path, argument_of("score")], flags: _ScoreFlags | None = None) -> None:
    """Score stored replies again, with no call to the candidate."""
    call = Call("score", flags, replies)
    call.options.setdefault("store", call.out / STORE)
    call.check_output("score")
    with telling(say):
        result = benchvalid.score(call.inputs(), **call.options)
    call.finish(result)


claim = App(name="claim", help="What am I allowed to say?", sort_key=next(_IN_ORDER))
app.command(claim)


@grouped()
class _ClaimFlags(Output, ClaimFlags):
    pass


@claim.command(sort_key=next(_IN_ORDER))
def init(
    packet: Annotated[Path, argument_of("claim_init")],
    /,
    *,
    source: Annotated[Path | None, argument_of("claim_init", "source"), Parameter(name="--from")] = None,
) -> None:
    """Write a commented packet to fill in."""
    say(f"Wrote {benchvalid.claim_init(packet, source=source)}. Fill it in, then: benchvalid claim lock {packet}")


@claim.command(sort_key=next(_IN_ORDER))
def lock(packet: Annotated[Path, argument_of("claim_lock")], /) -> None:
    """Record the claim, predictions and thresholds before the run."""
    say(f"Locked {packet} as {benchvalid.claim_lock(packet)}.", "bold")
    say(f"Commit it with its lock file, then make the evidence with --packet {packet}.")


@claim.command(sort_key=next(_IN_ORDER))
def check(packet: Annotated[Path, argument_of("claim_check")], /, *, flags: _ClaimFlags | None = None) -> int:
    """Judge the packet on its evidence. Exit status: 0 supported, 1 refuted, 3 undecided, 2 bad input."""
    call = Call("claim", flags, [packet])
    call.check_output("claim", function="claim_check")
    return call.finish(benchvalid.claim_check(packet))


@claim.command(sort_key=next(_IN_ORDER))
def schema(of: Literal["packet", "result"] = "packet", /) -> None:
    """Print a JSON Schema.

    Args:
        of: The packet, or result.json.
    """
    from benchvalid.reference.schema import schema_text

    print(schema_text(of), end="")


_OUT = Parameter(help="Folder for the report, figures and tables.", group=OUTPUT)
_VERBOSE = Parameter(help=Output.model_fields["verbose"].description, group=OUTPUT, show_default=False)
_FORMAT = Parameter(help="A page, or a document with methods and references for a paper or model card.", group=OUTPUT)
_RESULTS = Parameter(help="A result.json, or its folder. Several make a section about one benchmark.", group=INPUTS)
_ABOUT = Parameter(help="Write a paper's section about this benchmark, from all the results.", group=INPUTS)
_MOST_FOUND = 3
_DOCUMENTS = {"html": "report.html", "markdown": "report.md", "latex": "report.tex"}


@app.command(sort_key=next(_IN_ORDER))
def report(
    *results: Annotated[Path, _RESULTS],
    about: Annotated[str | None, _ABOUT] = None,
    out: Annotated[Path, _OUT] = Path("benchvalid-out/report"),
    format: Annotated[Literal["html", "markdown", "latex"], _FORMAT] = "html",
    verbose: Annotated[bool, _VERBOSE] = False,
) -> None:
    """Draw a saved result again, or make several into a paper's section: a page, Markdown or LaTeX."""
    from benchvalid.api.result import redraw

    call = Call("report", Output(out=out, verbose=verbose), results)
    if about is not None or len(call.inputs()) > 1:
        section = benchvalid.Report(call.inputs(), about=about)
        folder = section.save(call.out, format=format)
        say(f"Validity of {section.about}", "bold")
        for line in [*section.findings[: None if verbose else _MOST_FOUND], *section.cautions]:
            say(line, indent="  - ")
    elif format == "html":
        call.finish(redraw(results[0]))
        return
    else:
        folder = redraw(results[0]).save(call.out, format=format)
    references = "" if format == "html" else ", with its references in references.bib"
    say(f"Wrote {folder / _DOCUMENTS[format]}{references}", "bold")
