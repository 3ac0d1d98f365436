"""The lab in Chromium, and the lab and printing in Firefox."""

import pytest

import benchvalid

CELLS = {"steady": [86, 82, 80, 78], "<b>edge</b>": [70.25, 70.25, 69.96, 70]}
TYPED = {"A": "90", "B": "90", "C": "20", "D": "20"}


@pytest.fixture(scope="module")
def report(tmp_path_factory):
    folder = tmp_path_factory.mktemp("lab")
    benchvalid.transport(cells=CELLS, floor=70, tolerance=8).save(folder / "out")
    (folder / "out" / "other.html").write_text("<title>Elsewhere</title>")
    return folder / "out" / "report.html"


def field(page, name):
    return page.locator(f"#lab [name={name}]")


def test_the_grade_follows_the_inputs_after_back_and_forward(open_page, report):
    page = open_page(report.with_name("other.html"))
    page.goto(report.as_uri())
    assert field(page, "grade").inner_text() == "transport-supported"
    for name, value in TYPED.items():
        field(page, name).fill(value)
    page.go_back()
    page.go_forward()
    field(page, "grade").filter(has_text="insufficient-evidence").wait_for(timeout=5000)
    assert {name: field(page, name).input_value() for name in TYPED} == TYPED
    assert field(page, "shortcut_effect").inner_text() == "70.0"


def test_the_picker_the_tab_order_and_the_rounding(open_page, report):
    page = open_page(report)
    assert "scores of steady" in field(page, "source").inner_text()
    field(page, "candidate").select_option(index=1)
    assert "scores of <b>edge</b>" in field(page, "source").inner_text()
    assert [field(page, name).input_value() for name in "ABCD"] == ["70.2", "70.2", "70.0", "70.0"]
    # 69.96 is under the floor, though it is shown as 70.0.
    assert field(page, "grade").inner_text() == "insufficient-evidence"
    assert field(page, "interface_effect").inner_text() == "0.0"
    field(page, "candidate").focus()
    for name in [*"ABCD", "floor", "tolerance"]:
        page.keyboard.press("Tab")
        assert page.evaluate("document.activeElement.name") == name
    for score in (12.25, 12.75, 0.15):
        field(page, "C").fill(str(score))
        assert field(page, "transport_floor").inner_text() == f"{score:.1f}"


@pytest.mark.slow
def test_the_lab_in_firefox(firefox, report):
    def named(name):
        return firefox.find_element("css selector", f"#lab [name={name}]")

    firefox.navigate(report.with_name("other.html").as_uri())
    firefox.navigate(report.as_uri())
    assert named("grade").text == "transport-supported"
    for name, value in TYPED.items():
        named(name).clear()
        named(name).send_keys(value)
    firefox.go_back()
    firefox.go_forward()
    assert {name: named(name).get_property("value") for name in TYPED} == TYPED
    assert named("grade").text == "insufficient-evidence"


@pytest.mark.slow
def test_printing_in_firefox_keeps_the_answer(printed_sheets, report):
    text = " ".join(printed_sheets(report, "firefox"))
    for kept in ("Give one row for each item and condition", *CELLS, "Only the named shortcut and interfaces"):
        assert kept in text
    assert "From the unrounded scores of steady" in text
