"""The item audit on public benchmarks, against the errors that people found in them."""

import os
from pathlib import Path

import polars as pl

import benchvalid
from calibration import shortcuts
from calibration.harness import Rate

REPLICATES = shortcuts.REPLICATES
NAMES_ITS_REPLICATES = True
"""Only one of these tables is made by repeated trials, so its own title gives their number."""
DATA = Path(os.environ.get("BENCHVALID_DATA", Path(__file__).parents[2] / "shared" / "data"))
WRONG_KEY = pl.col("error_type") == "wrong_groundtruth"
ANY_DEFECT = pl.col("error_type") != "ok"
REVIEW_FILES = (
    *("mmlu-redux/answers.parquet", "mmlu-redux/items.jsonl", "mmlu-redux/errors.csv"),
    *("mmlu-redux/helm-lite-errors.csv", "helm-lite/items/mmlu.csv", "helm-lite/models.csv"),
)


def labelled_list(result, errors):
    """The labelled items, in the order of the review. Ids whose topic was hidden get their slash back."""
    labels = pl.read_csv(errors, infer_schema=False)
    items = result.tables["items"].with_columns(pl.col("item").str.replace(" ", "/"))
    return items.join(labels, on="item").sort("review")


def recall_row(name, items, least_recall):
    wrong = items.filter(WRONG_KEY).height
    row = {"Data": name, "Labelled items": f"{items.height:,}", "Wrong keys": wrong}
    for percent in (1, 3, 10):
        found = items.head(items.height * percent // 100).filter(WRONG_KEY).height
        row[f"First {percent}%"] = Rate(found / wrong, (least_recall.get(percent, 0), 1))
    return row


def precision_row(name, items):
    row = {"Data": name}
    for label, top in (("First 25", items[:25]), ("First 50", items[:50]), ("First 100", items[:100]), ("All", items)):
        defects, wrong = top.select(ANY_DEFECT.mean().alias("any"), WRONG_KEY.mean()).row(0)
        row[label] = f"{defects:.0%} ({wrong:.0%})"
    return row


def flag_row(name, result, items):
    summary = result.tables["summary"].row(0, named=True)
    return {
        "Data": name,
        "Wrong keys flagged": items.filter(WRONG_KEY, pl.col("flags").str.contains("suspect-key")).height,
        "Power on planted keys": Rate(summary["key_power"]),
        "Reported as tested": "yes" if summary["keys_tested"] else "no",
    }


def review_tables():
    redux, helm = DATA / "mmlu-redux", DATA / "helm-lite"
    with_answers = benchvalid.items(redux / "answers.parquet", text=redux / "items.jsonl")
    scores = pl.read_parquet(redux / "answers.parquet")
    without_topics = benchvalid.items(scores.with_columns(pl.col("item").str.replace("/", " ")))
    without_answers = benchvalid.items(scores.drop("answer"))
    helm_lite = benchvalid.items(helm / "items" / "mmlu.csv", models=helm / "models.csv")
    cases = (
        ("MMLU-Redux", with_answers, "errors.csv", {3: 0.5, 10: 0.75}),
        ("MMLU-Redux, topics hidden", without_topics, "errors.csv", {}),
        ("MMLU-Redux, answers hidden", without_answers, "errors.csv", {}),
        ("HELM Lite's MMLU", helm_lite, "helm-lite-errors.csv", {10: 0.45}),
    )
    recall, precision, flags = [], [], []
    for name, result, errors, least_recall in cases:
        items = labelled_list(result, redux / errors)
        recall.append(recall_row(name, items, least_recall))
        precision.append(precision_row(name, items))
        if least_recall:
            flags.append(flag_row(name, result, items))
    return {
        "Share of the wrong keys at the top of the key review": recall,
        "Share of the top items with any defect (with a wrong key)": precision,
        "The suspect-key flag": flags,
    }


def is_present(part, files):
    missing = [name for name in files if not (DATA / name).is_file()]
    if missing:
        print(f"Skipped {part}: {DATA} lacks {missing[0]}. Set BENCHVALID_DATA to the folder that has it.")
    return not missing


def run(replicates, jobs):
    tables = {}
    if is_present("the key review", REVIEW_FILES):
        tables |= review_tables()
    if is_present("the blind reader", shortcuts.FILES.values()):
        for title, rows in shortcuts.shortcut_tables(DATA, replicates, jobs).items():
            trials = f" ({replicates:,} replicates each)" if title.startswith(("False", "Finding")) else ""
            tables[title + trials] = rows
    return tables
