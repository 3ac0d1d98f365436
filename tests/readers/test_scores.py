from datetime import date

import numpy as np
import pandas as pd
import polars as pl
import pytest

from benchvalid.errors import InputError
from benchvalid.readers.scores import merge_scores, read_scores, scores_from_rows

GRID = {("a", "MMLU"): 0.5, ("a", "GSM8K"): 0.25, ("b", "MMLU"): 0.75}
WIDE = "model,MMLU,GSM8K\na,0.5,0.25\nb,0.75,-\n"


@pytest.fixture
def read(tmp_path):
    def read(*texts, folder=False, **options):
        paths = [tmp_path / f"f{number}.csv" for number in range(len(texts))]
        for path, text in zip(paths, texts, strict=True):
            path.write_text(text, encoding="utf-8")
        return read_scores([tmp_path] if folder else paths, **options)

    return read


def cells(scores):
    present = np.argwhere(~np.isnan(scores.values))
    return {(scores.models[row], scores.benchmarks[column]): scores.values[row, column] for row, column in present}


def codes(scores):
    return [finding.code for finding in scores.findings]


@pytest.mark.parametrize("folder", [False, True])
@pytest.mark.parametrize(
    "texts",
    [
        [WIDE],
        [WIDE, WIDE.lower()],
        ["model,MMLU,GSM8K\na,50%,\nAverage,1,1\nb,75%,\nA,,25%\n"],
        [",a,b,Average\nMMLU,0.5,0.75,0.6\nGSM8K,0.25,,0.25\n"],
        ["Benchmark,concept,a,b\nMMLU,x,0.5,0.75\nGSM8K,y,0.25,\n"],
        ["Model,Task,Score\na,MMLU,50%\na,GSM8K,0.25\nb,mmlu,75%\na,Average,9\n"],
        ["model,MMLU\na,0.5\nb,0.75\n", "model,benchmark,score\nA,GSM8K,0.25\nb,MMLU,0.75\n"],
    ],
)
def test_every_shape_gives_the_same_grid(read, texts, folder):
    scores = read(*texts, folder=folder)
    assert cells(scores) == GRID
    assert not scores.items


@pytest.mark.parametrize(
    ("texts", "message"),
    [
        ([WIDE, "model,mmlu\nB,0.7\n"], r"0.75 at f0.csv, line 3, column 'MMLU' but 0.7 at f1.csv, line 2"),
        ([WIDE + "a,0.6,0.25\n"], "line 2.*line 4"),
        (["model,benchmark,score\na,x,1\na,x,2\n"], "line 2.*line 3"),
        ([WIDE.replace("0.75", "0.7s")], "line 3, column 'MMLU'.*0.7s"),
        (["benchmark,a,b\nx,1,2\ny,3,4o\n"], "line 3, column 'b'"),
        (["model,benchmark,precision,recall\na,x,1,2\n"], "--column score=precision or"),
        (["model,benchmark,item,score,outcome\na,x,1,1,fine\n"], "not an outcome"),
        (["model,date,x\na,01/02/2024,1\n"], "ambiguous"),
        (["model,family\na,b\n"], "--models"),
    ],
)
def test_refusals(read, texts, message):
    with pytest.raises(InputError, match=message):
        read(*texts)


def test_non_score_columns(read):
    text = "Rank,Model,Family,Release date,#Params (B),Average ⬆️,Licence,Toxicity (↓),x\n1,a,A,2023-07,7,3,MIT,0.1,5\n"
    scores = read(text)
    assert scores.benchmarks == ("Toxicity", "x")
    assert [name for name in scores.benchmarks if not scores.metrics[name].scale.higher_is_better] == ["Toxicity"]
    assert scores.metrics["Toxicity"].direction_is_declared
    assert (scores.families, scores.release_dates) == ({"a": "A"}, {"a": date(2023, 7, 1)})
    assert len(scores.left_out) == 6
    assert codes(scores) == ["non-score-columns", "model-columns"]
    named = [[header for header in scores.left_out if f"'{header}'" in found.message] for found in scores.findings]
    assert named == [["Rank", "#Params (B)", "Average ⬆️", "Licence"], ["Family", "Release date"]]


def test_listed_names_decide(read):
    scores = read("model,Average,x\na,1,2\nb,2,3o\n", listed=["average"])
    assert (scores.benchmarks, scores.left_out) == (("Average",), {"x": "not in the benchmarks table"})
    assert read("model,p,q\nx,1,2\ny,3,4\n", listed=["x", "y"]).models == ("p", "q")


def test_items_average_over_repeats_then_items(read):
    header = "model,benchmark,item,item_family,repeat,outcome,score\n"
    scores = read(
        header + "a,x,1,f,1,correct,1\na,x,2,f,1,correct,1\n", header + "a,x,1,f,2,wrong,0\na,x,3,,1,Errored,0\n"
    )
    assert cells(scores) == {("a", "x"): 0.75}
    matrix = scores.items["x"]
    assert (matrix.counts.tolist(), matrix.families.tolist(), matrix.binary) == ([[2, 1, 0]], [0, 0, 1], True)
    assert scores.replies["score"].to_list() == [1, 1, 0, None]


def test_merging_item_shards():
    def shard(items, values):
        rows = {"model": "a", "benchmark": "x", "item": items, "score": values, "answer": "A"}
        return scores_from_rows(pl.DataFrame(rows))

    merged = merge_scores([shard([1, 2], [1, 0]), shard([2, 3, 4], [0, 1, 1])])
    assert cells(merged) == {("a", "x"): 0.75}
    assert merged.replies["item"].to_list() == ["1", "2", "3", "4"]
    with pytest.raises(InputError, match="item 2"):
        merge_scores([shard([1, 2], [1, 0]), shard([2], [1])])


def test_folder_of_matrices(read):
    scores = read("model,p,q,total\na,1,0,1\nb,TRUE,,1\n", "item,b,c\nu,0.5,1\nv,0,1\n", folder=True)
    assert cells(scores) == {("a", "f0"): 0.5, ("b", "f0"): 1, ("b", "f1"): 0.25, ("c", "f1"): 1}
    assert [matrix.binary for matrix in scores.items.values()] == [True, False]


def test_pandas_index():
    frame = pd.DataFrame({"MMLU": [0.5, 0.75], "GSM8K": [0.25, None]}, index=["a", "b"])
    assert cells(read_scores([frame])) == cells(read_scores([frame.T])) == GRID


@pytest.mark.parametrize(
    ("pattern", "left_out"),
    [
        (
            "safetywashing/*_models.csv",
            {"model_size", "FLOP", "name", "type", "machiavelli-samples", "machiavelli-games"},
        ),
        (
            "obsscaling/*benchmark_eval.csv",
            {"Model Family", "Model Size (B)", "Pretraining Data Size (T)", "FLOPs (1E21)"},
        ),
        ("helm-classic/*.tsv", {"Mean win rate"}),
    ],
)
def test_real_grids_agree_with_pandas(data, pattern, left_out):
    paths = sorted(data.glob(pattern))
    scores = read_scores(paths)
    empty = {name for name, reason in scores.left_out.items() if reason == "no values"}
    assert set(scores.left_out) - empty == left_out
    ours = pd.DataFrame(scores.values, scores.models, scores.benchmarks)
    for path in paths:
        theirs = pd.read_csv(path, sep="\t" if path.suffix == ".tsv" else ",", index_col=0, na_values="-")
        assert theirs.filter(empty).isna().all(axis=None)
        theirs = theirs.drop(columns=list(scores.left_out), errors="ignore")
        np.testing.assert_allclose(ours.loc[theirs.index, theirs.columns], theirs)


def test_real_items(data):
    scores = read_scores([data / "helm-lite"])
    assert scores.values.shape == (83, 5)
    assert sum(len(matrix.items) for matrix in scores.items.values()) == 3504
    assert codes(scores) == ["labels-skipped", "labels-skipped", "files-skipped"]
    means = pd.read_csv(data / "helm-lite/items/gsm.csv", index_col=0).mean(axis=1)
    np.testing.assert_allclose(scores.values[:, scores.benchmarks.index("gsm")], means[list(scores.models)])


def test_real_scorers(data):
    with pytest.raises(InputError, match=r"human.*--scorer"):
        read_scores([data / "xstest/refusals.csv"])
    scores = read_scores([data / "xstest/refusals.csv"], scorer="Human")
    assert sum(matrix.counts.sum() for matrix in scores.items.values()) == 2250
