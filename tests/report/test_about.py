"""Several results as one section about one benchmark."""

import json
import re
import shutil
import subprocess
from pathlib import Path

import polars as pl
import pytest
from needs import missing

import benchvalid

FORMATS = Path(__file__).parents[1] / "formats"
SAMPLES = FORMATS / "result-4"
ITEMS, EXPOSURE, VALIDITY, TRANSPORT = (
    SAMPLES / f"{kind}.json" for kind in ("items", "exposure", "validity", "transport")
)
PAIRWISE = FORMATS / "result-2" / "judge.json"
HOSTILE = r"a_b <img src=x> 5% & *c* \input{gone}"


@pytest.fixture
def markdown(tmp_path, without_figures):
    def text_of(results, about=None):
        folder = benchvalid.Report(results, about=about).save(tmp_path / "section", format="markdown")
        return (folder / "report.md").read_text(encoding="utf-8").replace("\\", "")

    return text_of


def renamed(sample, old, new, folder):
    path = folder / sample.name
    path.write_text(sample.read_text(encoding="utf-8").replace(old, json.dumps(new)[1:-1]), encoding="utf-8")
    return path


@pytest.fixture(scope="module")
def all_five(tmp_path_factory):
    folder = tmp_path_factory.mktemp("five")
    names = {ITEMS: "quiz", EXPOSURE: "quiz", VALIDITY: "oak", TRANSPORT: "lookup"}
    return benchvalid.Report([*(renamed(path, old, HOSTILE, folder) for path, old in names.items()), PAIRWISE])


def test_a_section_has_its_parts_and_gives_no_advice(markdown):
    text = markdown([ITEMS, EXPOSURE])
    headings = ["What was tested", "What was found", "What was not tested", "Methods", "References"]
    assert re.findall(r"^#+ (.*)", text, re.MULTILINE) == ["Validity of quiz", *headings]
    assert text.count("| --- | --- | --- |") == 1
    assert not re.search(r"--\w", text)
    assert text.index("model-4, by 22.7 points [10.7, 31.4]") < text.index("First place is undecided")
    assert "No audit is reported here of agreement with other benchmarks" in text
    body, _, references = text.partition("## References")
    assert "Rasch 1960" in body
    for surname, year in re.findall(r"^- (\w+),.*?\((\d{4})\)", references, re.MULTILINE):
        assert re.search(rf"{surname}[^;()]* {year}", body)


def test_counts_and_faults_are_the_benchmarks_own(markdown):
    sizes = {"small": (6, 10), "large": (9, 30)}
    scores = pl.DataFrame(
        {"model": f"m{model}", "benchmark": name, "item": f"q{item}", "score": int(item % 9 < model)}
        for name, (models, items) in sizes.items()
        for model in range(name == "small", models + (name == "small"))
        for item in range(items)
    )
    result = benchvalid.items(scores)
    small, large = markdown(result, "small"), markdown(result, "large")
    assert "covered 10 items, with the scores of 6 models" in small
    assert "suspect" not in small
    assert "large" not in small
    assert "The score is suspect for 1 of 9 models (m0)" in large


def test_exposure_counts_its_items(data, markdown):
    assert "tested 45 models on 400 items" in markdown([benchvalid.exposure(data / "livecodebench")])


def test_kappa_over_two_benchmarks_belongs_to_neither(markdown):
    scores = pl.DataFrame(
        {"model": model, "benchmark": name, "item": item, "scorer": scorer, "score": int(item % step == 0)}
        for model in "ab"
        for name in ("one", "two")
        for item in range(12)
        for scorer, step in {"strict": 4, "lax": 2}.items()
    )
    assert "have kappa" in markdown(benchvalid.judge(scores.filter(benchmark="one")))
    pooled = markdown(benchvalid.judge(scores), "one")
    assert "have kappa" not in pooled
    assert "did not test" in pooled


def test_one_task_gets_no_effect_that_was_pooled(markdown):
    assert "goes from 94.7 to 71.3 [66.1, 76.2]" in markdown(TRANSPORT, "lookup")
    assert "lowers the score" not in markdown(TRANSPORT, "lookup")
    assert "lowers the score" in markdown(TRANSPORT, "conditions")


def test_the_numbers_are_those_of_the_card():
    result = benchvalid.load(VALIDITY)
    details = " ".join(result.tables["cards"].filter(benchmark="oak")["detail"])
    numbers = re.findall(r"-?[\d.]+%? \[.*?\]", " ".join(benchvalid.Report(result, about="oak").findings))
    assert len(numbers) > 1
    assert all(number in details for number in numbers)


@pytest.mark.parametrize(
    ("sample", "about"),
    [
        *((f"result-1/{kind}", name) for kind, name in {"items": "a", "validity": "a", "transport": "lookup"}.items()),
        *[("result-1/judge", "x"), ("result-2/validity", "bias0"), ("result-2/transport", None)],
        *[("result-4/judge", "Helpful Notes"), ("result-4/items-of-agents", "SHELL_CHORES")],
    ],
)
def test_every_schema_gives_a_section_under_any_spelling(sample, about, markdown):
    text = markdown(FORMATS / f"{sample}.json", about)
    assert "| Test | Result | Estimate |" in text
    assert not re.search(r"undefined|None\b(?! of)|was changed after", text)


def test_repeats_edits_and_unnamed_data_are_said(markdown, tmp_path):
    assert markdown([ITEMS, ITEMS]) == markdown(ITEMS)
    edited = renamed(ITEMS, "toy-9", "toy-nine", tmp_path)
    text = markdown([ITEMS, edited, PAIRWISE])
    assert "The saved result of the item audit no. 2 was changed after it was written." in text
    assert "The data of the judge audit name no benchmark, and are taken to be those of quiz." in text


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        ([ITEMS, VALIDITY, "--about", "quiz"], "validity.json: does not hold 'quiz'. It holds ash, bay"),
        ([EXPOSURE, "--about", "quiz fresh"], "does not hold 'quiz fresh'"),
        ([ITEMS, "--about", "quiz+"], "does not hold 'quiz+'"),
        ([ITEMS, SAMPLES / "scan.json"], "scan.json: a result of scan has nothing"),
        ([ITEMS, VALIDITY], "share no benchmark"),
        ([VALIDITY, VALIDITY], "Choose one with --about: ash, bay"),
        ([PAIRWISE, PAIRWISE], "name no benchmark"),
        ([ITEMS, "--about", " "], "blank"),
        (["--about", "quiz"], "No input"),
    ],
)
def test_a_refusal_names_the_result_and_writes_nothing(cli, tmp_path, arguments, said):
    done = cli("report", *arguments)
    assert (done.status, said in done.err) == (2, True), done.err
    assert not list(tmp_path.iterdir())


def test_a_file_named_after_another_benchmark_is_refused(tmp_path):
    of_gsm8k = renamed(PAIRWISE, "data frame", "gsm8k.csv", tmp_path)
    with pytest.raises(benchvalid.InputError, match=r"gsm8k\.csv is named after another"):
        benchvalid.Report(of_gsm8k, about="mmlu")


def test_a_damaged_result_is_bad_input(cli, tmp_path):
    done = cli("report", renamed(ITEMS, "keys_tested", "other", tmp_path), "--about", "quiz")
    assert (done.status, "may have been edited" in done.err) == (2, True)


def test_a_section_never_replaces_its_results(cli, tmp_path, without_figures):
    fresh = benchvalid.transport(cells=(86, 82, 80, 78))
    folder = fresh.save("made", report=False)
    before = sorted(folder.rglob("*"))
    assert "this input" in cli("report", folder, "--about", "x", "--out", folder).err
    with pytest.raises(benchvalid.InputError, match="this input"):
        benchvalid.Report(fresh, about="x").save(folder)
    assert sorted(folder.rglob("*")) == before
    assert "Wrote benchvalid-out/report/report.html" in cli("report", folder, "--about", "x").out


@pytest.mark.slow
def test_the_page_prints_on_two_sheets_and_reads_on_a_phone(all_five, tmp_path, open_page):
    page = open_page(all_five.save(tmp_path) / "report.html", width=390)
    assert page.inner_text("h1") == f"Validity of {HOSTILE}"
    assert (page.locator("table").count(), page.locator("img").count()) == (1, 0)
    assert 1 <= page.locator("figure").count() <= 2
    assert len(re.findall(rb"/Type /Page\b", page.pdf(format="Letter"))) <= 2


@pytest.mark.slow
def test_the_latex_compiles_to_two_pages(all_five, tmp_path):
    if not shutil.which("pdflatex"):
        missing("pdflatex is not on PATH")
    command = ["pdflatex", "-interaction=nonstopmode", "-halt-on-error", "-no-shell-escape", "report.tex"]
    folder = all_five.save(tmp_path, format="latex")
    printed = subprocess.run(command, cwd=folder, capture_output=True, timeout=120, check=False).stdout
    assert re.search(rb"report\.pdf \([12] page", printed), printed[-2000:]


def test_verdicts_that_name_their_benchmark_are_not_lent_to_another(data, markdown):
    verdicts = pl.read_csv(data / "llmbar/verdicts.csv").filter(judge="GPT-4")
    one = benchvalid.judge(verdicts.with_columns(benchmark=pl.lit("LLMBar")))
    assert "The judge GPT-4 is right" in markdown([one], "LLMBar")
    with pytest.raises(benchvalid.InputError, match="does not hold 'GSM8K'"):
        markdown([one], "GSM8K")
    pooled = benchvalid.judge(verdicts.with_columns(benchmark=pl.col("item").cast(pl.String).str.slice(-1)))
    with pytest.raises(benchvalid.InputError, match="no test could run on '1'"):
        markdown([pooled], "1")


def test_a_shortcut_in_a_few_items_is_not_that_of_the_benchmark(markdown, tmp_path):
    items = [{"id": f"open{n}", "question": f"Name thing {n}.", "target": f"thing {n}"} for n in range(960)]
    options = [[f"{letter}{n}" for letter in "wxyz"] for n in range(40)]
    items += [{"id": own[0], "question": f"Pick {own[1]}?", "choices": own, "target": own[0]} for own in options]
    (tmp_path / "mixed.jsonl").write_text("\n".join(map(json.dumps, items)))
    text = markdown([benchvalid.items(tmp_path / "mixed.jsonl")], "mixed")
    assert "has a shortcut in some items" in text
    assert "on the 40 items to which it applies" in text


def test_a_mark_of_its_format_is_held_only_against_those_that_show_it(data, markdown):
    grid = data / "obsscaling/base_llm_benchmark_eval.csv"
    result = benchvalid.validity(data / "open-llm-v2/items/ifeval.csv", against=grid)
    grounds = dict(result.tables["cards"].filter(question="method").select("benchmark", "ground").iter_rows())
    assert (grounds["ifeval"], grounds["GSM8K"]) == ("mark of others", "follows method")
    text = markdown([result], "ifeval")
    assert "but this one shows little of that" in text
    assert "and what is left is more than noise" in text
    assert text.count("These results are identical") == 1


def test_a_warning_is_given_once_and_each_audit_keeps_its_own_cautions(data, markdown):
    folder = data / "helm-lite/items"
    text = markdown([benchvalid.validity(folder), benchvalid.items(folder)], "mmlu")
    assert text.count("These results are identical") == 1
    assert text.count("Its model families were guessed") == 2
