"""Results as Markdown and LaTeX."""

import json
import re
import shutil
import subprocess
from pathlib import Path

import polars as pl
import pytest
from markdown_it import MarkdownIt
from needs import missing

import benchvalid
from benchvalid.core import works

SAMPLES = Path(__file__).parents[1] / "formats" / "result-1"
NAMES = [
    r"a_b 5% & #1 $x$ \input{gone} ^ ~ | }{",
    "[1] *bold* `code` <img src=x> &amp; --",
    "Röttger 模型 Модель 🙂 ≥",
    "1. https://example.org ![a](b)",
]


@pytest.fixture
def written(tmp_path, without_figures):
    """Gives the text of one file of a result in a format."""

    def text_of(result, markup="markdown", name="report.md"):
        return (result.save(tmp_path / markup, format=markup) / name).read_text(encoding="utf-8")

    return text_of


@pytest.fixture
def edited(tmp_path):
    """Gives the sample of a validity result, with some of its keys changed."""

    def sample(change):
        saved = json.loads((SAMPLES / "validity.json").read_text(encoding="utf-8"))
        (tmp_path / "edited.json").write_text(json.dumps(saved | change(saved)))
        return benchvalid.load(tmp_path / "edited.json")

    return sample


@pytest.fixture
def introduced(edited):
    """Gives a result whose report opens with this paragraph."""
    return lambda text: edited(lambda saved: {"settings": saved["settings"] | {"about": text}})


def methods_in(markdown):
    return markdown.partition("## Methods")[2]


def shown_text(source):
    """What a Markdown reader shows, provided that it finds only plain text there."""
    tokens = MarkdownIt("commonmark").enable("table").parse(source)
    pieces = [token.children for token in tokens if token.type == "inline"]
    return ["".join(each.content for each in piece) for piece in pieces if all(each.type == "text" for each in piece)]


@pytest.fixture(scope="module")
def named():
    return benchvalid.transport(cells=[(86, 82, 80, 78)] * len(NAMES), name=NAMES, floor=70, tolerance=8)


@pytest.mark.parametrize("sample", sorted(SAMPLES.glob("*.json")), ids=lambda path: path.stem)
def test_the_bibliography_holds_exactly_the_works_cited(sample, written):
    result = benchvalid.load(sample)
    source = written(result, "latex", "report.tex")
    cited = {key for keys in re.findall(r"\\citep\{(.*?)\}", source) for key in keys.split(",")}
    assert cited == set(re.findall(r"@\w+\{(\w+),", written(result, "latex", "references.bib")))
    assert cited == set(re.findall(r"\\bibitem\[.*?\]\{(\w+)\}", source))
    assert source.isascii()
    assert "## Methods\n\nThe analysis was made with benchvalid" in written(result)


def test_methods_follow_the_preset_and_the_schema(written, edited):
    released = methods_in(written(benchvalid.load(SAMPLES / "validity.json")))
    paper = edited(lambda saved: {"settings": saved["settings"] | {"preset": "paper", "draws": 321}})
    assert "jackknife of model families" in released
    assert "321 bootstrap draws" in methods_in(written(paper))
    assert "jackknife" not in methods_in(written(paper))
    assert "Fisher's scale" not in released
    assert "Fisher's scale" in methods_in(written(benchvalid.load(SAMPLES.with_name("result-2") / "validity.json")))


def test_methods_leave_out_what_did_not_run(written, edited):
    fewer = edited(lambda saved: {"tables": saved["tables"] | {"capability": []}})
    assert "capability score" in methods_in(written(benchvalid.load(SAMPLES / "validity.json")))
    assert "capability score" not in methods_in(written(fewer))


def test_methods_say_whether_there_were_intervals(named, written):
    assert "jackknife of item families" in methods_in(written(benchvalid.load(SAMPLES / "transport.json")))
    assert "No effect has an interval" in methods_in(written(named))
    assert "jackknife" not in methods_in(written(named))


def test_a_paired_comparison_is_not_described_as_one_of_totals(written):
    scores = pl.DataFrame(
        {"model": model, "benchmark": "quiz", "item": f"q{n}", "score": int(n < passes)}
        for model, passes in {"new": 24, "old": 20}.items()
        for n in range(30)
    )
    text = written(benchvalid.compare(scores, baseline="old", candidate="new", margin=2))
    assert "sign-flip" in methods_in(text)
    assert "margin of 2" in methods_in(text)
    assert "Agresti" not in text
    assert "| quiz" in text


def test_the_answer_comes_first_and_its_names_stay_text(written, named, tmp_path):
    saved = json.loads((named.save(tmp_path / "saved", report=False) / "result.json").read_text(encoding="utf-8"))
    shown = shown_text(written(named))
    assert shown.index("Answer") + 1 == shown.index(saved["answer"]["advice"]) < shown.index(NAMES[0])
    assert set(NAMES) <= set(shown)


@pytest.mark.parametrize("text", [*NAMES, "- item", "# heading", "> quote", "---"])
def test_a_paragraph_of_markdown_shows_as_written(text, written, introduced):
    assert text in shown_text(written(introduced(text)))


def test_latex_keeps_accents_and_numbers_what_it_cannot_print(written, introduced):
    assert r"\"o \codepoint{4E2D} 5\% a-{}-b" in written(introduced("ö 中 5% a--b"), "latex", "report.tex")


def test_latex_compiles_with_hostile_names(named, tmp_path):
    if not shutil.which("pdflatex"):
        missing("pdflatex is not on PATH")
    saved = json.loads((named.save(tmp_path / "saved", report=False) / "result.json").read_text(encoding="utf-8"))
    saved["settings"]["about"] = " ".join(map(chr, [*range(0x21, 0x530), *range(0x2000, 0x2300)]))
    (tmp_path / "every-character.json").write_text(json.dumps(saved))
    benchvalid.load(tmp_path / "every-character.json").save(tmp_path, format="latex")
    assert list(tmp_path.glob("figures/*.pdf"))
    command = ["pdflatex", "-interaction=nonstopmode", "-halt-on-error", "-no-shell-escape", "report.tex"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, timeout=120, check=False)
    assert done.returncode == 0, done.stdout.decode(errors="replace")[-2000:]
    assert b"Missing character" not in (tmp_path / "report.log").read_bytes()


@pytest.mark.parametrize(("markup", "name"), [("markdown", "report.md"), ("latex", "references.bib")])
def test_an_edited_file_is_never_replaced(cli, tmp_path, markup, name):
    command = ("report", SAMPLES / "plan.json", "--format", markup, "--out", "paper")
    assert cli(*command).status == 0
    assert not (tmp_path / "paper" / "report.html").exists()
    (tmp_path / "paper" / name).write_text("mine")
    refused = cli(*command)
    assert refused.status == 2
    assert name in refused.err
    assert (tmp_path / "paper" / name).read_text() == "mine"


def test_an_unknown_format_writes_nothing(named, tmp_path):
    with pytest.raises(benchvalid.InputError, match="'markdown' or 'latex'"):
        named.save(tmp_path / "out", format="pdf")
    assert not (tmp_path / "out").exists()


def test_every_work_is_complete():
    every = [work for work in vars(works).values() if isinstance(work, works.Work)]
    assert len({work.key for work in every}) == len(every) > 20
    for work in every:
        assert all(re.fullmatch(r"[^,]+, (\w\. ?)+", author) for author in work.authors.split("; ")), work.key
        assert work.title
        assert work.pages or work.doi or work.arxiv or work.number or work.form is works.Form.BOOK, work.key
    assert works.bibtex(every).isascii()
    assert "@article{holm1979,\n  author = {Holm, S.}," in works.bibtex(every)
