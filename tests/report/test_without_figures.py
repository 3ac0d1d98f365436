"""What is saved when the figures cannot be drawn."""

import subprocess
import sys

import pytest

import benchvalid
from benchvalid.report import drawer

NO_FIGURES = "The figures could not be drawn"


@pytest.fixture
def engine(tmp_path, monkeypatch):
    """Put a module of our own in the place of vl-convert, with this body for each of its functions."""

    def install(svg, pdf="return b'%PDF'"):
        (tmp_path / "engine").mkdir()
        source = f"import os\ndef vegalite_to_svg(**_): {svg}\ndef svg_to_pdf(**_): {pdf}\n"
        (tmp_path / "engine" / "vl_convert.py").write_text(source)
        monkeypatch.syspath_prepend(tmp_path / "engine")
        drawer._drawer_of.cache_clear()

    yield install
    drawer._drawer_of.cache_clear()


def result():
    return benchvalid.transport(cells=(90, 88, 85, 84))


@pytest.mark.skipif(sys.platform != "linux", reason="needs ulimit -v")
@pytest.mark.slow
def test_a_limit_on_memory_costs_only_the_figures(tmp_path, data, open_page):
    program = "import sys; from benchvalid.cli import main; sys.exit(main())"
    limited = ["sh", "-c", 'ulimit -v 6000000; POLARS_MAX_THREADS=2 exec "$@"', "sh", sys.executable, "-c", program]
    scores = data / "obsscaling" / "base_llm_benchmark_eval.csv"
    done = subprocess.run(
        [*limited, "validity", scores, "--out", tmp_path], capture_output=True, text=True, check=False
    )
    assert (done.returncode, done.stderr.count("\n")) == (0, 1)
    assert NO_FIGURES in done.stderr
    page = open_page(tmp_path / "report.html")
    assert "memory" in page.inner_text("#no-figures")
    assert page.locator("figure").count() == 0 < page.locator("section table").count()
    # The remedy that the page gives.
    benchvalid.load(tmp_path).save(tmp_path)
    assert open_page(tmp_path / "report.html").locator("figure").count() > 0


@pytest.mark.parametrize(
    ("body", "reason"),
    [("os._exit(9)", "the process that draws them ended with status 9"), ("raise ValueError('<b>')", "ValueError")],
)
def test_the_page_says_why_and_an_earlier_result_leaves_no_figure(tmp_path, engine, caplog, body, reason):
    folder = result().save(tmp_path / "out")
    assert list(folder.glob("figures/*"))
    engine(body)
    page = (result().save(folder) / "report.html").read_text(encoding="utf-8")
    assert f"{NO_FIGURES} ({reason}" in page
    assert reason in caplog.text
    assert "ValueError: <b>" not in page
    assert not list(folder.glob("figures/*"))


@pytest.mark.parametrize(
    ("markup", "file", "svg"),
    [
        ("markdown", "report.md", "os._exit(1)"),
        ("latex", "report.tex", "os._exit(1)"),
        ("latex", "report.tex", "return '<svg width=\"9\"></svg>'"),
    ],
)
def test_a_paper_points_to_no_figure_that_is_absent(tmp_path, engine, markup, file, svg):
    engine(svg, pdf="os._exit(1)")
    text = (result().save(tmp_path / "out", format=markup) / file).read_text(encoding="utf-8")
    assert NO_FIGURES in text
    assert "figures/" not in text


def test_the_numbers_are_on_disk_before_drawing_starts(tmp_path, engine):
    engine(f"raise ValueError(os.path.exists({str(tmp_path / 'out' / 'result.json')!r}))")
    assert "(ValueError: True)" in (result().save(tmp_path / "out") / "report.html").read_text(encoding="utf-8")


def test_a_page_of_the_users_is_refused_before_the_numbers_are_written(tmp_path):
    (tmp_path / "report.html").write_text("mine")
    with pytest.raises(benchvalid.InputError, match=r"report\.html"):
        result().save(tmp_path)
    assert [path.name for path in tmp_path.iterdir()] == ["report.html"]
