"""Long and wide lists: searched, linked to, on a phone and on paper."""

import re
from dataclasses import replace

import pytest

from benchvalid.cli.terminal import complain, say
from benchvalid.core.findings import Finding
from benchvalid.core.layout import Answer, Cell, Page, Section, Subject
from benchvalid.core.record import Record
from benchvalid.core.text import Interval
from benchvalid.report.document import render_page
from benchvalid.report.listings import MOST_ROWS, listed

ODD_NAME = "</script><b>R&D's</b>"
REMEDY = "Pass --lower-is-better or `--cut-off-dates` for 2024-05-13."
HEADER = "It's \\ <wide>"


def columns(number):
    return {
        "Model": ODD_NAME if number == 700 else f"model-{number}",
        "Benchmark": f"bench_{number % 2}",
        HEADER: "A note that makes this table wide. " * 2,
        "Gap": None if number == 1 else Interval(number, number - 1, number + 1),
        "Verdict": Cell("worse", tone="bad"),
    }


def save(folder, page, findings=()):
    html = render_page(page, Record("validity", {}, (), findings, {})).html
    (folder / "report.html").write_text(html, encoding="utf-8")
    return folder / "report.html"


@pytest.fixture(scope="module")
def report(tmp_path_factory):
    full = listed("Every gap", range(1000), columns, 0, "In full: tables/gaps.csv", flagged=lambda row: row == 500)
    names = [[f"hidden{number}"] for number in range(1000)]
    full = replace(full, names=names, anchors={900: "row-900"})
    wordy = "word " * 50
    remedies = listed("", range(16), lambda row: {"Step": f"step{row}", "Remedy": f"{'i' * row} {REMEDY} {wordy * 2}"})
    sections = [
        Section("Which gaps are widest?", shown=listed("", range(10), columns, 0), folded=[full]),
        Section("What next?", shown=replace(remedies, anchors={15: "last-step"})),
    ]
    subjects = [Subject(f"bench_{number}", "fails", "bad", wordy) for number in range(60)]
    findings = [Finding("common", "alert", "", f"Common {'i' * number} {REMEDY}") for number in range(30)]
    findings += [Finding("rare", "alert", "", "Only zebra-7b.", subjects=tuple(f"name{n}" for n in range(99)))]
    answer = Answer("Look.", "benchmark", subjects)
    return save(tmp_path_factory.mktemp("long"), Page("A page", [], sections, answer=answer), tuple(findings))


def full_table(page):
    return page.locator("#section-1 details .listing")


def models(listing):
    return listing.locator("td:first-child").all_text_contents()


def is_uncovered(locator):
    """Whether a reader sees its top left corner: on the screen, not clipped and under nothing else."""
    return locator.evaluate("""part => {
        const box = part.getBoundingClientRect();
        return part.contains(document.elementFromPoint(box.left + 6, box.top + 6));
    }""")


def test_filters_and_sorting_cover_every_row(report, open_page):
    page = open_page(report)
    page.click("summary:text-is('Every gap')")
    table = full_table(page)
    for query, found in [("r&d's", ODD_NAME), ("hidden801", "model-801"), ("model-801 and bench_1", "model-801")]:
        table.locator("input").fill(query)
        assert models(table) == [found]
    table.locator("input").fill("bench_1")
    assert table.locator("output").inner_text() == "500 of 1,000 match."
    for _ in range(2):
        table.get_by_role("button", name="Gap").click()
    assert models(table) == [f"model-{number}" for number in range(999, 0, -2)][:MOST_ROWS]
    assert table.locator(".footer").inner_text() == "The first 150 of 500 matching rows. In full: tables/gaps.csv"


def test_a_short_table_leads_to_the_full_one(report, open_page):
    page = open_page(report)
    page.locator("#section-1 input").first.fill("model-801")
    page.click("#section-1 .lead:text-is('Every gap (1 row)')")
    assert models(full_table(page)) == ["model-801"]
    assert is_uncovered(full_table(page).locator("td").first)


def test_the_search_leads_to_tables_and_findings(report, open_page):
    page = open_page(report)
    page.fill("#search", "model-801")
    page.keyboard.press("Enter")
    assert models(full_table(page)) == ["model-801"]
    page.fill("#search", "zebra 7b")
    page.click("#found .lead:text-is('1 finding')")
    assert is_uncovered(page.locator("li.sought", has_text="zebra-7b"))


def test_keywords_find_subjects_and_their_rows(report, open_page, tmp_path):
    opening = '<details class="subject"'
    html = re.sub(rf"{opening}[^>]*", f'{opening} data-keywords="x\nrefusal"', report.read_text("utf-8"), count=1)
    (tmp_path / "report.html").write_text(html, encoding="utf-8")
    page = open_page(tmp_path / "report.html")
    page.fill("#search", "refusal")
    assert page.locator(".name:visible").all_text_contents() == ["bench_0"]
    assert "Every gap (500 rows)" in page.inner_text("#found")


def test_rows_that_the_page_does_not_hold_are_never_denied(open_page, tmp_path):
    table = replace(listed("Gaps", range(10), columns), left_out=5)
    page = open_page(save(tmp_path, Page("A page", [], [Section("Which?", shown=table)])))
    for box, outcome in [("#search", "#found"), (".listing input", ".listing output")]:
        page.fill(box, "model-12")
        assert "Not searched: 5 more rows" in page.inner_text(outcome)


@pytest.mark.parametrize("width", [1200, 390])
def test_a_link_shows_its_row_after_a_filter_and_a_sort(report, open_page, width):
    page = open_page(report, width)
    page.click("summary:text-is('Every gap')")
    full_table(page).get_by_role("button", name="Gap").click()
    full_table(page).locator("input").fill("model-3")
    page.click("summary:text-is('Every gap')")
    for anchor in ("row-900", "last-step"):
        page.evaluate("anchor => location.hash = anchor", anchor)
        row = page.locator(f"#{anchor}.sought")
        assert is_uncovered(row)
        assert width == 390 or is_uncovered(page.locator(".listing", has=row).locator("th").first)
    assert full_table(page).locator("input").input_value() == ""


def test_without_javascript_the_cut_is_stated_and_a_link_finds_its_row(report, browser):
    with browser.new_context(java_script_enabled=False, offline=True) as context:
        page = context.new_page()
        page.goto(f"{report.as_uri()}#row-900")
        assert is_uncovered(page.locator("#row-900"))
        assert len(models(full_table(page))) == MOST_ROWS + 2
        assert re.match(r"The first 150 of 1,000 rows.*gaps\.csv", full_table(page).locator(".footer").inner_text())


def test_a_phone_shows_every_cell_and_breaks_no_flag(report, open_page):
    page = open_page(report, 390)
    page.evaluate("document.querySelectorAll('details').forEach(fold => fold.open = true)")
    assert page.eval_on_selector_all("td", "all => all.every(cell => cell.getBoundingClientRect().right <= 390)")
    label = page.locator("td:nth-child(3)").first.evaluate("cell => getComputedStyle(cell, '::before').content")
    assert label == '"It\'s \\\\ <wide>"'
    kept_whole = page.eval_on_selector_all(".whole", "all => all.map(it => [it.innerText, it.getClientRects().length])")
    assert kept_whole == [["--lower-is-better", 1], ["--cut-off-dates", 1], ["2024-05-13", 1]] * (30 + 16)


def test_a_dash_stands_under_the_numbers(report, open_page):
    dash = open_page(report).locator("td:text-is('–')").first
    assert dash.evaluate("cell => getComputedStyle(cell).textAlign") == "right"


@pytest.mark.slow
@pytest.mark.parametrize("program", ["chromium", "firefox"])
def test_paper_repeats_headings_and_cuts_long_lists(report, printed_sheets, program):
    sheets = printed_sheets(report, program)
    for row, headings in [("fails word", "Benchmark Verdict"), (r"step\d", "Step Remedy")]:
        with_rows = [sheet for sheet in sheets if re.search(row.replace(" ", ".*"), sheet)]
        assert len(with_rows) > 1
        assert all(headings in sheet for sheet in with_rows)
    text = " ".join(sheets)
    for kept in (
        "40 of 60 are printed. In full: result.json",
        "4 of 31 are printed",
        "zebra-7b",
        "Concerns 99 names. In full: result.json",
        "model-500",
        "22 of 1,000 rows are printed. In full: tables/gaps.csv",
    ):
        assert kept in text
    for cut in ("bench_40", "name98", "model-21", "The first 150"):
        assert cut not in text


@pytest.mark.parametrize("tell", [say, complain])
def test_a_terminal_breaks_no_flag(tell, monkeypatch, capsys):
    monkeypatch.setenv("FORCE_COLOR", "1")
    monkeypatch.setenv("TERM", "xterm")
    for width in range(24, 60):
        monkeypatch.setenv("COLUMNS", str(width))
        tell(REMEDY)
        text = re.sub(r"\x1b\[[\d;]*m", "", "".join(capsys.readouterr()))
        assert text.removeprefix("Error:").split() == REMEDY.split()
        assert max(map(len, text.splitlines())) <= width
