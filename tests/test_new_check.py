"""The example in CONTRIBUTING.md, added to a copy of the source as that page says."""

import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import benchvalid

GUIDE = (Path(__file__).parents[1] / "CONTRIBUTING.md").read_text(encoding="utf-8")
CHECK, ITS_TEST, *_ = re.findall(r"^```python\n(.*?)^```", GUIDE, re.MULTILINE | re.DOTALL)
USE = """
test_more_than_half_is_too_easy()

import runpy, sys
from benchvalid.cli import main

assert main(["items", "answers.csv", "--out", "audit"]) == 0
assert main(["report", "audit", "--format", "markdown", "--out", "paper"]) == 0
sys.argv = ["reference", "docs"]
runpy.run_module("benchvalid.reference", run_name="__main__")
"""


@pytest.mark.slow
def test_a_check_is_one_module_and_its_line_in_the_audit(tmp_path):
    items = shutil.copytree(Path(benchvalid.__file__).parent, tmp_path / "benchvalid") / "audits" / "items"
    (items / "easy.py").write_text(CHECK)
    audit = (items / "__init__.py").read_text(encoding="utf-8")
    audit = audit.replace("    copies,\n", "    copies,\n    easy,\n")
    (items / "__init__.py").write_text(audit.replace("    moves.CHECK,\n", "    moves.CHECK,\n    easy.CHECK,\n"))
    # Every model solves the first 15 items of 20, and each of the rest stops one more model.
    rows = [f"m{model},sums,q{item},{int(item < 15 + model)}" for model in range(5) for item in range(20)]
    (tmp_path / "answers.csv").write_text("\n".join(["model,benchmark,item,score", *rows]))

    done = subprocess.run(
        [sys.executable, "-c", ITS_TEST + USE],
        cwd=tmp_path,
        env=os.environ | {"PYTHONPATH": str(tmp_path)},
        capture_output=True,
        text=True,
    )

    assert done.returncode == 0, done.stderr
    sentence = "Nearly every model solves 75% of the items of sums."
    saved = json.loads((tmp_path / "audit/result.json").read_text(encoding="utf-8"))
    assert saved["tables"]["easy"] == [{"benchmark": "sums", "share": 0.75}]
    assert sentence in done.stdout
    for file, words in {
        "audit/tables/easy.csv": "sums,0.75",
        "audit/report.html": "Share of easy items",
        "paper/report.md": "An item counted as easy",
        "docs/tables.md": "### items: easy",
        "docs/codes.md": "`too-easy`",
    }.items():
        assert words in (tmp_path / file).read_text(encoding="utf-8"), file
