import json
from xml.etree import ElementTree

import numpy as np
import polars as pl
import pytest
from grids import small_grid

import benchvalid

HOSTILE = '<img src=x onerror="document.title=1">&\x07{{7*7}}'
OVERLAPS = """() => [...document.querySelectorAll('svg')].flatMap(svg => {
    const texts = [...svg.querySelectorAll('text')].filter(
        t => t.textContent && t.getAttribute('opacity') !== '0'
            && !/rotate\\((-45|315)/.test(t.getAttribute('transform')));
    const boxes = texts.map(t => t.getBoundingClientRect());
    return texts.filter((t, i) => boxes.some((b, j) => j < i
        && Math.min(b.right, boxes[i].right) - Math.max(b.left, boxes[i].left) > 3
        && Math.min(b.bottom, boxes[i].bottom) - Math.max(b.top, boxes[i].top) > 3)).map(t => t.textContent);
})"""


@pytest.fixture(scope="module")
def demo(tmp_path_factory):
    return benchvalid.demo().save(tmp_path_factory.mktemp("demo"))


@pytest.mark.parametrize("width", [1200, 390])
def test_the_first_screen_says_what_was_found(open_page, demo, width):
    page = open_page(demo / "report.html", width)
    planted = page.locator(".subject > summary", has=page.locator(".name", has_text="tall-tale-check"))
    assert "Follows another concept" in planted.inner_text()
    assert "tall-tale-check" in page.locator(".advice").inner_text()
    assert page.locator(".points dd").first.bounding_box()["y"] < 800
    assert page.locator("figure svg:visible").count() == len(list(demo.glob("figures/*.svg"))) >= 9
    assert page.evaluate(OVERLAPS) == []
    ids = page.eval_on_selector_all("[id]", "all => all.map(each => each.id)")
    assert len(ids) == len(set(ids))


@pytest.mark.slow
def test_a_heatmap_cell_names_its_pair(open_page, demo):
    section = open_page(demo / "report.html").locator("section", has_text="Each cell is a pair of benchmarks")
    names = json.loads(section.locator("[data-cells]").get_attribute("data-cells"))["names"]
    pairs = pl.read_csv(demo / "tables/pairs.csv").select("a", "b", "estimate").rows()
    correlation = {frozenset((a, b)): estimate for a, b, estimate in pairs}

    def says(row, column):
        return f"{names[row]} and {names[column]}: {correlation[frozenset((names[row], names[column]))]:.2f}"

    section.locator("figure .mark-rect path").first.hover(force=True)
    assert section.locator("[data-cells] + output").inner_text() == says(0, 1)
    section.locator("figure").press("ArrowRight")
    assert section.locator("[data-cells] + output").inner_text() == says(0, 2)


@pytest.mark.slow
def test_names_stay_text(open_page, tmp_path):
    grid = small_grid()
    grid["scores"] = grid["scores"].rename({"bias0": HOSTILE})
    grid["benchmarks"] = grid["benchmarks"].with_columns(
        pl.col("benchmark", "format").replace(["bias0", "exact-match"], HOSTILE),
        pl.col("concept").replace("bias", "</svg><script>document.title=1</script>"),
    )
    page = open_page(benchvalid.validity(**grid, permutations=99).save(tmp_path) / "report.html")
    assert page.locator("img").count() == 0
    assert page.title() != "1"
    assert '<img src=x onerror="document.title=1">&\\x07{{7*7}}' in page.locator("main").text_content()
    assert all(ElementTree.parse(path).getroot().tag.endswith("svg") for path in tmp_path.glob("figures/*.svg"))


@pytest.mark.parametrize(("models", "benchmarks"), [(1, 1), (2, 3), (30, 3), (30, 150)])
@pytest.mark.slow
def test_any_size_of_grid_with_long_names_draws(open_page, tmp_path, models, benchmarks):
    random = np.random.default_rng(0)
    names = [f"a_very_long_benchmark_name_from_some_harness_with_five_shots_{k}" for k in range(benchmarks)]
    scores = pl.DataFrame(random.random((models, benchmarks)), schema=names, orient="row")
    scores = scores.with_columns(model=pl.Series([f"m{k}" for k in range(models)]))
    labels = pl.DataFrame(
        {"benchmark": names, "concept": [f"quite a long concept {k // 10}" for k in range(benchmarks)]}
    )
    families = scores.select("model", family="model")
    folder = benchvalid.validity(scores, benchmarks=labels, models=families).save(tmp_path)
    page = open_page(folder / "report.html", 390)
    assert page.locator(".subject").first.is_visible()
    assert page.evaluate(OVERLAPS) == []
