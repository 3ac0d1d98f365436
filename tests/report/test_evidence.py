"""On every kind of page, each link to evidence lands on its finding's row, and each card has all its findings."""

import re
import shlex
from pathlib import Path

import polars as pl
import pytest

import benchvalid
from benchvalid.core.findings import Finding
from benchvalid.core.layout import Cell, Section, Subject, Table
from benchvalid.report.cards import cards_of
from benchvalid.report.evidence import link_to_rows

ON_REAL_DATA = [
    "items mmlu-redux/answers.parquet --text mmlu-redux/items.jsonl",
    "items benchmarks/truthfulqa/mc_task.json benchmarks/bbh/date_understanding.json",
    "items terminal-bench-2/responses_raw.jsonl",
    "items tau-bench/gpt-4o-airline.json",
    "validity epoch-2026/eci_benchmarks.csv",
    "validity helm-classic",
    "validity helm-lite",
    "validity safetywashing/benchmarks_chat_models.csv --benchmarks safetywashing/benchmarks.csv --preset paper",
    "validity helm-lite/items/med_qa.csv --against epoch-live --from epoch-2026",
    "exposure livecodebench/scores.csv",
    "exposure twins/gsm8k_synthetic.csv",
    "compare pythia/1.4b_step143000.json pythia/1.4b_step13000.json",
    "transport llmbar/transport.csv --floor 70 --tolerance 8",
    "transport multi-prompt/homophones.csv",
    "judge llmbar/verdicts.csv",
    "judge xstest/refusals.csv",
    "judge xstest/refusals.csv --gold human",
    "judge hanna/coherence.csv",
    "score xstest/replies.jsonl --scorer refusal",
    "scan logs/lm-eval",
]
INTERVAL = re.compile(r"\[(-?[\d.]+), (-?[\d.]+)\]")
NUMBER = re.compile(r"(?<![\w.-])-?\d[\d,]*(?:\.\d+)?")
FOLLOW_EVERY_LINK = """() => [...document.querySelectorAll("#findings a.evidence")]
  .filter(link => link.textContent === "See the evidence")
  .map(link => {
    link.click();
    const row = document.getElementById(link.hash.slice(1));
    const { top, bottom } = row.getBoundingClientRect();
    const texts = [...row.cells].map(cell => cell.textContent);
    const rows = row.closest("table").tBodies[0].rows.length;
    const inView = bottom > top && top >= 0 && top < innerHeight;
    return { said: link.parentElement.textContent, row: texts.join(" | "), rows, inView };
  })"""
READ_EVERY_ROW = """() => [...document.querySelectorAll(".subject")].map(row => ({
  name: row.querySelector(".name").textContent,
  reason: row.querySelector(".verdict + small").textContent,
  marker: row.querySelector(".picture small")?.firstChild.textContent,
  card: row.querySelector(".card").textContent,
}))"""


def plain(text):
    return " ".join(text.replace("`", "").split())


def check_links(page, result):
    names = {cell for table in result.tables.values() for row in table.head(500).rows() for cell in row}
    landings = page.evaluate(FOLLOW_EVERY_LINK)
    for landing in landings:
        finding = next(each for each in result.findings if plain(landing["said"]).startswith(plain(each.message)))
        assert landing["inView"], landing
        if interval := INTERVAL.search(finding.message):
            assert interval[0] in landing["row"], landing
        if landing["rows"] > 1 and finding.evidence != "method" and not names.isdisjoint(finding.subjects):
            assert any(name in landing["row"] for name in finding.subjects), landing
    # A finding that states an estimate of something that has a card must have such a link.
    linked = [plain(landing["said"]) for landing in landings]
    for finding in result.findings if page.locator(".findings").count() else ():
        if finding.evidence and INTERVAL.search(finding.message):
            assert any(said.startswith(plain(finding.message)) for said in linked), finding


def check_rows(page, result):
    rows = page.evaluate(READ_EVERY_ROW)
    assert rows
    for row in rows:
        for finding in result.findings:
            if row["name"] in finding.subjects:
                assert plain(finding.message) in plain(row["card"]), row["name"]
            if "No finding names it" in row["card"]:
                for part in re.split(" on |, by | with ", row["name"])[:1]:
                    assert part not in finding.subjects, row["name"]
        if row["marker"] and (interval := INTERVAL.search(row["reason"])):
            assert interval[0] in row["marker"], row
        elif row["marker"] and (numbers := NUMBER.findall(row["reason"])):
            assert NUMBER.search(row["marker"].replace("+", ""))[0] in numbers, row


def check(folder, open_page):
    result = benchvalid.load(folder)
    page = open_page(result.save(folder) / "report.html")
    check_links(page, result)
    check_rows(page, result)
    assert ": " in page.inner_text("h1")
    page.close()


@pytest.mark.slow
@pytest.mark.usefixtures("without_figures")
@pytest.mark.parametrize("command", ON_REAL_DATA)
def test_pages_of_real_data(cli, data, open_page, command):
    for source in data.iterdir():
        Path(source.name).symlink_to(source)
    assert cli(*shlex.split(command), "--no-report", "--out", "out").err == ""
    check(Path("out"), open_page)


@pytest.mark.slow
@pytest.mark.usefixtures("without_figures")
def test_pages_of_the_demo(cli, open_page):
    assert cli("demo", "--no-report", "--out", "out").status == 0
    for saved in Path("out").rglob("result.json"):
        if "evidence" not in saved.parts:
            check(saved.parent, open_page)


def messages_on(cards):
    return {card.subject.name: [each.message for each in (*card.findings, *card.mentions)] for card in cards}


def test_a_card_has_the_findings_that_only_spell_its_name():
    subjects = [Subject(name, "", "open") for name in ("MMLU", "MMLU - EM", "gpt-4", "arc")]
    findings = [
        Finding("near", "result", "x", "It is near MMLU - EM, gpt-4.1, evals/arc and search."),
        Finding("far", "result", "x", "It is far from MMLU."),
    ]
    assert messages_on(cards_of(subjects, findings)) == {
        "MMLU": [findings[1].message],
        "MMLU - EM": [findings[0].message],
        "gpt-4": [],
        "arc": [],
    }


def test_a_card_for_a_model_on_a_benchmark_leaves_out_the_other_benchmarks():
    subjects = [Subject(f"{m} on {b}", "", "open", parts=[m, b]) for m, b in ("ax", "ay", "bx")]
    findings = [
        Finding("both", "result", "", "First.", subjects=("a", "x")),
        Finding("model", "result", "", "Second.", subjects=("a",)),
        Finding("benchmark", "result", "", "Third.", subjects=("x",)),
    ]
    assert messages_on(cards_of(subjects, findings)) == {
        "a on x": ["First.", "Second.", "Third."],
        "a on y": ["Second."],
        "b on x": ["Third."],
    }


@pytest.mark.usefixtures("without_figures")
def test_a_flipped_sign_is_explained_wherever_it_shows(data, tmp_path):
    folder = data / "safetywashing"
    labels = pl.read_csv(folder / "benchmarks.csv")
    labels = labels.with_columns(higher_is_better=pl.col("higher_is_better") & (pl.col("benchmark") != "wmdp"))
    result = benchvalid.validity(folder / "benchmarks_chat_models.csv", benchmarks=labels)
    (alert,) = (finding for finding in result.findings if finding.code == "tracks-capability")
    assert "wmdp +0.9" in alert.message
    assert "Lower is better on wmdp, so its scores were flipped" in alert.message
    details = dict(result.tables["cards"].filter(question="capability").select("benchmark", "detail").rows())
    assert "were flipped" in details["wmdp"]
    assert "were flipped" not in details["hellaswag"]
    assert re.search(r"wmdp<small>flipped: lower is better", (result.save(tmp_path) / "report.html").read_text())


@pytest.mark.parametrize(
    ("subjects", "row", "anchor"),
    [(("c",), (), "row-1-1-3"), (("a",), (), None), (("a",), ("a", "y"), "row-1-1-2"), (("absent",), (), None)],
)
def test_only_a_row_that_is_singled_out_is_called_the_evidence(subjects, row, anchor):
    names = [("a", "x"), ("a", "y"), ("c", "a")]
    table = Table("", ["Name"], [[Cell(name)] for name, _ in names], source="gaps", names=names)
    finding = Finding("code", "result", "", "", subjects=subjects, evidence="gaps", row=row)
    assert link_to_rows([finding], [Section("", shown=table)]).get(finding) == anchor
