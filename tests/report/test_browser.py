"""The frame that every page shares, as a reader uses it in Chromium."""

import html
import re
from dataclasses import replace

import pytest

from benchvalid.core.findings import Finding
from benchvalid.core.layout import Answer, Cell, Page, Picture, Section, Subject, Table
from benchvalid.core.record import Record
from benchvalid.core.text import Interval
from benchvalid.report.cards import cards_of, shown_and_folded
from benchvalid.report.charts import Mark, forest
from benchvalid.report.charts.heatmap import heatmap
from benchvalid.report.document import render_page
from benchvalid.report.listings import listed

ODD_NAME = "<i>a`b`</i> 50% & é"
GAPS = [10.0, -2.5, None, 9.0, 1200.0, -11.0, 0.5, 3.0, 4.0]
FINDINGS = (
    Finding("leans", "alert", "wmdp", "It leans on <size>.", "Pass `--labels <file>`.", evidence="gaps"),
    Finding("twins", "result", "", f"{ODD_NAME} has a twin.", subjects=(ODD_NAME, "bench_29")),
    *(Finding("thin", "warning", "", f"Caution number {number}.") for number in range(5)),
    Finding("guess", "info", "", "Labels were guessed."),
)
RECORD = Record("validity", {"home": "../index.html"}, (), FINDINGS, {})


@pytest.fixture(scope="module")
def report(tmp_path_factory):
    picture = Picture(Interval(0.5, 0.25, 2), 0, 1, rule=0.75)
    subjects = [Subject(f"bench_{number}", "holds", "good", picture=picture) for number in range(30)]
    subjects += [
        Subject(ODD_NAME, "undecided", "open"),
        Subject("wmdp", "holds", "good", "Why.", picture, "label guessed", [("Nearest", Cell("mmlu"))]),
    ]
    gaps = listed("Every gap", enumerate(GAPS), lambda row: {"Model": f"m{row[0] + 5}", "Gap": row[1]})
    leaning = Table("Leanings", ["Benchmark"], [[Cell("wmdp")]], source="gaps", names=[["wmdp"]])
    labels = listed("Labels", ["hazard"], lambda label: {"Label": label})
    figures = {
        "gaps": forest([Mark("wmdp", Interval(0.5, 0.2, 0.7))], "Gap"),
        "pairs": heatmap(["wmdp", "mmlu"], {("wmdp", "mmlu"): 0.1}, "Agreement"),
    }
    sections = [
        Section("Is this one empty?"),
        Section("What went in?", folded=[labels]),
        Section("How wide is the gap?", figures=figures, shown=gaps, folded=[leaning], evidence=["gaps"]),
    ]
    answer = Answer("Check wmdp first.", "benchmark", subjects, "Agreement", ["No direction was given."])
    path = tmp_path_factory.mktemp("frame") / "report.html"
    path.write_text(render_page(Page("A page", [], sections, answer=answer), RECORD).html, encoding="utf-8")
    return path


def visible_names(page):
    return page.locator(".name:visible").all_text_contents()


def column(page, number):
    return page.locator(f"#section-2 tbody tr:visible td:nth-child({number})").all_text_contents()


def style(page, selector, name):
    return page.locator(selector).first.evaluate("(element, name) => getComputedStyle(element)[name]", name)


def on_screen(page, selector):
    return 0 <= round(page.locator(selector).bounding_box()["y"]) < page.viewport_size["height"]


def test_the_answer_comes_first_and_search_finds_a_folded_name(report, open_page):
    page = open_page(report)
    assert visible_names(page) == [*(f"bench_{number}" for number in range(5)), ODD_NAME, "wmdp"]
    assert all(on_screen(page, selector) for selector in (".advice", ".unknown", ".guess"))
    assert not page.locator(".findings li").first.is_visible()
    assert page.get_attribute(".home", "href") == "../index.html"
    drawn = page.locator(".picture").first.inner_html()
    assert all(part in drawn for part in ('cx="70.0"', "M38.0 8H134", "M102.0 0v16", "0.50 [0.25, 2.00]"))

    page.fill("#search", "BENCH 17")
    assert visible_names(page) == ["bench_17"]
    page.keyboard.press("Enter")
    assert page.is_visible("#card-bench_17")
    page.fill("#search", "undecided")
    assert visible_names(page) == [ODD_NAME]
    page.fill("#search", "nothing")
    assert page.inner_text("#found") == "Not found on this page."
    page.evaluate("location.hash = 'WMDP'")
    page.wait_for_selector("#card-wmdp")
    assert page.input_value("#search") == ""


def test_tables_sort_and_filter_from_the_keyboard(report, open_page):
    page = open_page(report)
    page.focus("#section-2 th button")
    page.keyboard.press("Tab")
    page.keyboard.press("Enter")
    ascending = [f"{gap:.2f}" for gap in sorted(filter(None, GAPS))]
    assert column(page, 2) == [*ascending, "–"]
    page.keyboard.press("Space")
    assert column(page, 2) == [*reversed(ascending), "–"]
    assert page.text_content("[aria-sort=descending]") == "Gap"
    page.keyboard.press("Shift+Tab")
    page.keyboard.press("Enter")
    assert column(page, 1) == [f"m{number}" for number in range(5, 14)]
    page.fill("#section-2 input", "m1")
    assert column(page, 1) == ["m10", "m11", "m12", "m13"]


def test_findings_link_to_sections_and_cards_and_history_follows(report, open_page):
    page = open_page(report)
    page.click(".onward a")
    assert page.inner_text(".findings code") == "--labels <file>"
    assert page.locator(".findings .result").inner_text().count(ODD_NAME) == 2
    page.click(".findings .evidence")
    assert page.inner_text("tr:target").startswith("wmdp")
    assert on_screen(page, "tr:target")
    page.click(".concerns a:text-is('bench_29')")
    assert "has a twin" in page.inner_text("#card-bench_29")
    assert page.evaluate("document.activeElement.querySelector('.name').textContent") == "bench_29"
    page.keyboard.press("Enter")
    assert not page.is_visible("#card-bench_29")
    page.go_back()
    assert page.url.endswith("#row-2-2-1")
    page.go_forward()
    page.wait_for_selector("#card-bench_29")
    page.click(".result .concerns a")
    assert page.locator(".subject[open] .name").all_text_contents() == [ODD_NAME, "bench_29"]


def test_links_stay_inside_a_notebook_frame(report, open_page, tmp_path):
    notebook = tmp_path / "notebook.html"
    framed = html.escape(report.read_text(encoding="utf-8"))
    notebook.write_text(f'<meta charset="utf-8"><iframe width=900 height=700 srcdoc="{framed}"></iframe>', "utf-8")
    frame = open_page(notebook).frame_locator("iframe")
    frame.locator(".onward a").first.click()
    assert frame.locator(".findings .alert").is_visible()


def test_print_keeps_cautions_labels_and_every_subject(report, open_page):
    page = open_page(report)
    page.fill("#search", "wmdp")
    page.emulate_media(media="print", color_scheme="dark")
    printed = page.inner_text("main")
    for words in ("Caution number 4", "Labels were guessed", "label guessed", "hazard", "bench_20", "No direction"):
        assert words in printed
    assert "Is this one empty?" not in printed
    assert not page.is_visible("#search")
    assert style(page, "body", "backgroundColor") == "rgb(255, 255, 255)"


def test_a_phone_in_the_dark(report, open_page):
    page = open_page(report, width=360)
    page.emulate_media(color_scheme="dark")
    page.evaluate("document.querySelectorAll('details').forEach(fold => fold.open = true)")
    assert page.evaluate("document.documentElement.scrollWidth") <= 360
    assert style(page, "body", "backgroundColor") == "rgb(20, 20, 20)"
    assert "invert" in style(page, ".twofold svg:visible", "filter")
    assert style(page, ".shaded svg", "filter") == "none"
    assert style(page, ".shaded text:text-is('mmlu')", "fill") == style(page, "body", "color")
    assert style(page, ".shaded text:text-is('0.10')", "fill") == "rgb(28, 37, 48)"


def test_cards_and_links_work_without_javascript(report, browser):
    with browser.new_context(java_script_enabled=False, offline=True) as context:
        page = context.new_page()
        page.goto(report.as_uri())
        assert not page.is_visible("#search")
        page.click(".name:text-is('wmdp')")
        assert re.search(r"Nearest\s+mmlu.*It leans on <size>", page.inner_text("#card-wmdp"), re.DOTALL)
        page.click("#all-findings > summary")
        page.click(".concerns a:text-is('bench_29')")
        assert page.is_visible("#card-bench_29")


@pytest.mark.parametrize("home", ["https://example.org", "//example.org", "/top.html", "javascript:x", "\\\\x", 3])
def test_home_must_be_a_relative_link(home):
    drawn = render_page(Page("A page", [], []), replace(RECORD, settings={"home": home}))
    assert 'class="home"' not in drawn.html


@pytest.mark.parametrize(("tone", "size", "folded"), [("open", 25, 0), ("open", 26, 21), ("bad", 500, 0)])
def test_only_a_common_verdict_that_is_no_flag_is_folded(tone, size, folded):
    subjects = [Subject(f"b{number}", "a verdict", tone) for number in range(size)]
    assert len(shown_and_folded(cards_of(subjects, []), under_points=False)[1]) == folded
