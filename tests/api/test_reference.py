"""The generated JSON Schema and table reference, against the row classes and against real results."""

import json
import re
import subprocess
import sys
from pathlib import Path

import jsonschema
import pytest

from benchvalid import InputError, load
from benchvalid.api.tour import Tour
from benchvalid.audits import KINDS
from benchvalid.cli import main
from benchvalid.core.check import audit_of
from benchvalid.reference.__main__ import generated_files
from benchvalid.reference.tables import attribute_descriptions, description_of

ROOT = Path(__file__).parents[2]
TOUR = ["", "traits", "items", "transport", "judge", "small-models", "claim", "scan"]
TOUR += ["shortcut", "against", "compare", "corrected", "agents"]


@pytest.fixture(scope="module")
def validator():
    schema = json.loads(generated_files()["schemas/result.json"])
    jsonschema.Draft202012Validator.check_schema(schema)
    return jsonschema.Draft202012Validator(schema)


@pytest.fixture(scope="module")
def tour(tmp_path_factory):
    folder = tmp_path_factory.mktemp("tour")
    assert main(["demo", "--out", str(folder), "--no-report"]) == 0
    return folder


def test_the_generated_docs_are_current():
    stale = [name for name, text in generated_files().items() if (ROOT / "docs" / name).read_text() != text]
    assert not stale, "run: python -m benchvalid.reference docs"


@pytest.mark.parametrize("kind", KINDS)
def test_every_table_and_column_is_described(kind):
    rows = audit_of(kind).tables
    assert len({row.table for row in rows}) == len(rows) > 0
    assert not [row for row in rows if not description_of(row)]
    columns = [(row, column.name) for row in rows for column in row.columns()]
    assert not [(row, name) for row, name in columns if not attribute_descriptions(row).get(name)]


@pytest.mark.parametrize("name", TOUR)
def test_the_tour_holds_only_what_is_declared(tour, validator, name):
    saved = json.loads((tour / name / "result.json").read_text())
    validator.validate(saved)
    declared = {row.table: {column.name for column in row.columns()} for row in audit_of(saved["kind"]).tables}
    assert set(saved["tables"]) <= set(declared)
    for table, columns in saved["columns"].items():
        assert set(columns) <= declared[table], table


@pytest.mark.parametrize("path", sorted(ROOT.glob("tests/formats/result-1/*.json")), ids=lambda path: path.stem)
def test_schema_1_files_validate(validator, path):
    assert not [error.message for error in validator.iter_errors(json.loads(path.read_text()))]


@pytest.mark.parametrize("change", [{"verdict": "splendid"}, {"model": 3}, {"model": ...}])
def test_the_schema_refuses_a_wrong_row(tour, validator, change):
    saved = json.loads((tour / "transport/result.json").read_text())
    row = saved["tables"]["verdicts"][0] | change
    saved["tables"] = {"verdicts": [{name: value for name, value in row.items() if value is not ...}]}
    assert not validator.is_valid(saved)


@pytest.mark.parametrize("name", TOUR)
@pytest.mark.slow
def test_each_figure_is_foreseen(tour, name):
    result = load(tour / name)
    assert {re.sub(r"\d+$", "#", figure) for figure in result.figures} <= set(audit_of(result.kind).figures)


@pytest.mark.parametrize("name", TOUR)
def test_a_page_has_two_words_for_an_open_answer(tour, name, tmp_path, without_figures):
    page = (load(tour / name).save(tmp_path) / "report.html").read_text(encoding="utf-8")
    shown = re.sub(r"<(script|style).*?</\1>|<[^>]*>", " ", page, flags=re.DOTALL)
    other_words = "undecidable|untestable|untested|unchecked|not checked|not audited"
    assert not re.findall(rf".{{0,40}}(?:{other_words}).{{0,40}}", shown.lower())


def test_the_tour_finds_what_was_planted(tour):
    assert load(tour / "shortcut").tables["shortcuts"].filter(shortcut="blind-reader")["verdict"].item() == "works"
    assert load(tour / "against").tables["own_benchmarks"]["label"].item() == "holds"
    assert load(tour / "compare").tables["gaps"].filter(verdict="worse")["benchmark"].to_list() == ["ferry-puzzles"]
    tasks = load(tour / "agents").tables["summary"]
    assert tasks.select("errors", "idle_passes", "oracle_fails").row(0) == (2, 3, 1)
    flattered = load(tour / "corrected").tables["corrected"].filter(model="toy-charming").row(0, named=True)
    assert flattered["low"] < 0.45 < flattered["high"] < 0.7


def test_the_tours_data_are_ours_until_they_are_edited(tour):
    Tour(tour, 1, report=False).check_output()
    (tour / "data/models.csv").write_text("edited")
    with pytest.raises(InputError, match=r"models\.csv"):
        Tour(tour, 0, report=False).check_output()


@pytest.mark.slow
def test_a_misspelt_column_fails_mypy(tmp_path):
    (tmp_path / "use.py").write_text(
        "from benchvalid.core.manifest import ManifestRow\n"
        "row = ManifestRow(model='m', benchmark=None, field='f', value='v')\n"
        "ManifestRow(model='m', benchmark=None, field='f', value='v', feild='f')\n"
        "row.modle\n"
        "ManifestRow.column(lambda row: row.valeu)\n"
    )
    # Leaving the libraries unread makes it quick.
    (tmp_path / "mypy.ini").write_text(
        f"[mypy]\nmypy_path = {ROOT / 'src'}\nno_site_packages = True\n"
        "ignore_missing_imports = True\nfollow_imports = silent\n"
    )
    done = subprocess.run([sys.executable, "-m", "mypy", "use.py"], cwd=tmp_path, capture_output=True, text=True)
    assert re.findall(r"^use.py:(\d+): error", done.stdout, re.MULTILINE) == ["3", "4", "5"]
