import os
import shlex
from pathlib import Path

import polars as pl
import pytest

import benchvalid

pytestmark = pytest.mark.usefixtures("without_figures")
ODD_IDS = ["007", 'a, "b"', "=1+1"]


def rows_of(benchmark, key, rival, other_keys):
    """Every model gives the rival answer to the items with odd ids, and is right on the others."""
    items = [(item, key, rival) for item in ODD_IDS] + [(f"q{n}", each, each) for n, each in enumerate(other_keys)]
    return [
        {"model": model, "benchmark": benchmark, "id": item, "gold": target, "answer": answer}
        | {"score": int(answer == target)}
        for model in ("m", "n", "o")
        for item, target, answer in items
    ]


@pytest.fixture
def folder(tmp_path):
    """Its three benchmarks share their ids, and have letters, numbers and free text as keys."""
    rows = rows_of("letters", "A", "B", "ABCD" * 3) + rows_of("sums", "5", "-5", map(str, range(12)))
    rows += rows_of("words", "Paris", "@home", [f"town {n}" for n in range(12)])
    pl.DataFrame(rows).write_csv(tmp_path / "the team's answers.csv")
    return tmp_path


def card(page, benchmark, item):
    return page.locator(".review").filter(has_text=f"{benchmark}, item {item}")


def download_and_run(page, cli):
    with page.expect_download() as download:
        page.click("#download-keys")
    download.value.save_as(download.value.suggested_filename)
    program, *arguments = shlex.split(page.text_content("#keys-command"))
    assert program == "benchvalid"
    run = cli(*arguments)
    assert run.status == 0, run.err
    return Path(arguments[-1]), " ".join(run.out.split())


def given_keys(out):
    items = benchvalid.load(out).tables["items"].drop_nulls("given_key")
    return {(benchmark, item): key for benchmark, item, key in items["benchmark", "item", "given_key"].rows()}


@pytest.mark.slow
@pytest.mark.parametrize("whole_folder", [False, True])
def test_keys_that_are_decided_on_the_page_change_the_scores(cli, folder, open_page, whole_folder):
    scores = "." if whole_folder else folder / "the team's answers.csv"
    cli("items", scores, "--column", "item=id", "--column", "target=gold", "--seed", 3, "--out", "audit")
    assert str(folder) not in Path("audit/report.html").read_text()
    page = open_page("audit/report.html", 390)
    assert page.is_disabled("#download-keys")
    page.click("#more-keys summary")
    card(page, "letters", "007").get_by_label("Not decided").press("ArrowDown")
    card(page, "letters", "=1+1").get_by_label("B proposed").check()
    card(page, "sums", 'a, "b"').get_by_label("-5").check()
    card(page, "sums", "007").get_by_role("textbox").fill("no idea")
    card(page, "words", "007").get_by_role("textbox").fill('=Zürich, "CH"')
    card(page, "words", "=1+1").get_by_label("@home").check()
    card(page, "words", "=1+1").get_by_label("Not decided").check()
    page.reload()
    assert page.text_content("#keys-decided") == "4 of 9 decided: 1 right, 3 changed."

    out, said = download_and_run(page, cli)
    first = {("letters", "007"): "A", ("letters", "=1+1"): "B", ("sums", 'a, "b"'): "-5"}
    first["words", "007"] = '=Zürich, "CH"'
    assert given_keys(out) == first
    assert ',"=' not in Path("keys.csv").read_text()
    assert "With your corrected keys, scores on letters move by up to +6.7 points" in said
    assert benchvalid.load(out).settings["seed"] == 3

    page = open_page(out / "report.html")
    assert "scores on letters move" in page.text_content("#answer")
    card(page, "words", "=1+1").get_by_label("@home").check()
    assert page.text_content("#keys-decided").startswith("1 of 5 decided")
    assert given_keys(download_and_run(page, cli)[0]) == first | {("words", "=1+1"): "@home"}


def test_without_javascript_the_cards_read_and_offer_nothing(browser, folder):
    result = benchvalid.items(folder / "the team's answers.csv", column={"item": "id", "target": "gold"})
    with browser.new_context(java_script_enabled=False) as context:
        page = context.new_page()
        page.goto((result.save(folder / "audit") / "report.html").as_uri())
        assert "B proposed" in card(page, "letters", "007").inner_text()
        assert page.locator("#key-review :is(input, button):visible").count() == 0


def test_the_command_names_no_home_folder_and_no_frame(folder, monkeypatch):
    scores, column = folder / "the team's answers.csv", {"item": "id", "target": "gold"}
    monkeypatch.setenv("HOME", str(folder))
    monkeypatch.chdir(os.sep)
    command = benchvalid.items(scores, column=column).settings["command_with_keys"]
    assert shlex.split(command)[2:5] == ["~/the team's answers.csv", "--column", "item=id"]
    frame = pl.read_csv(scores, infer_schema=False)
    assert benchvalid.items(frame, column=column).settings["command_with_keys"] is None
