import csv
import json

import polars as pl
import pytest
from grids import small_grid

import benchvalid


@pytest.fixture(scope="module")
def result():
    return benchvalid.validity(**small_grid(), permutations=99)


def same_tables(a, b):
    return a.tables.keys() == b.tables.keys() and all(a.tables[name].equals(b.tables[name]) for name in a.tables)


def test_a_saved_result_is_strict_json_and_opens_whole(result, tmp_path):
    result.save(tmp_path, report=False)
    saved = json.loads((tmp_path / "result.json").read_text(), parse_constant=pytest.fail)
    assert (saved["schema"], saved["kind"]) == (4, "validity")
    fields = ["code", "severity", "subject", "message", "remedy", "subjects", "evidence", "doubts_input"]
    fields += ["headline", "prominence", "row"]
    assert list(saved["findings"][0]) == fields
    assert all(len(source["sha256"]) == 64 for source in saved["inputs"])
    loaded = benchvalid.load(tmp_path)
    assert same_tables(loaded, result)
    assert (loaded.findings, loaded.settings) == (result.findings, result.settings)


@pytest.mark.parametrize("preset", ["calibrated", "paper"])
def test_the_same_seed_gives_the_same_tables(preset):
    def audit(seed):
        return benchvalid.validity(**small_grid(), preset=preset, seed=seed, draws=100, permutations=99)

    assert same_tables(audit(3), audit(3))
    assert preset == "calibrated" or not same_tables(audit(3), audit(4))


def test_pandas_frames_read_like_polars_frames(result):
    import pandas as pd

    frames = {name: pd.DataFrame(table.to_dict(as_series=False)) for name, table in small_grid().items()}
    assert same_tables(
        benchvalid.validity(**frames | {"scores": frames["scores"].set_index("model")}, permutations=99), result
    )


@pytest.mark.slow
def test_figures_are_altair_charts_that_export(result, tmp_path):
    import altair as alt

    figures = result.figures
    assert all(isinstance(figure, alt.TopLevelMixin) and figure.to_dict() for figure in figures.values())
    assert "knowledge0" in figures["map"].to_json(validate=False)
    figures["map"].save(tmp_path / "figure.png")
    assert (tmp_path / "figure.png").read_bytes().startswith(b"\x89PNG")
    assert "srcdoc" in result._repr_html_()


def test_a_name_never_becomes_a_formula_and_reads_back(tmp_path):
    scores = small_grid()["scores"].rename({"bias0": "=1+1"})
    benchvalid.validity(scores).save(tmp_path, report=False)
    for path in tmp_path.glob("*/*.csv"):
        assert "=1+1" not in [cell for row in csv.reader(path.read_text().splitlines()) for cell in row]
    again = benchvalid.validity(
        scores, benchmarks=tmp_path / "labels/benchmarks.csv", models=tmp_path / "labels/models.csv"
    )
    assert "=1+1" in again.tables["benchmarks"]["benchmark"]


def test_saving_again_drops_our_stale_files_and_keeps_the_users(result, tmp_path):
    result.save(tmp_path)
    (tmp_path / "labels/models.csv").write_text("model,family\nm0,mine\n")
    (tmp_path / "figures/mine.svg").write_text("<svg/>")
    for _ in range(2):
        result.save(tmp_path, report=False)
    assert not (tmp_path / "report.html").exists()
    assert [path.name for path in (tmp_path / "figures").iterdir()] == ["mine.svg"]
    assert pl.read_csv(tmp_path / "labels/models.csv")["family"].to_list() == ["mine"]
