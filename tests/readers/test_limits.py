"""Inputs past a limit. Those that would take all memory without their guard are read only by a capped process."""

import gzip
import io
import json
import subprocess
import sys
import zipfile

import openpyxl
import polars as pl
import pytest
from reading import Scanned

import benchvalid
from benchvalid import InputError

CAPPED = """
import contextlib, io, json, resource, sys
resource.setrlimit(resource.RLIMIT_AS, (4 * 2**30, 4 * 2**30))
resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
from benchvalid.cli import main
for file in sys.argv[1:]:
    with contextlib.redirect_stderr(io.StringIO()) as said:
        print(json.dumps([file, main(["validity", file, "--no-report"]), said.getvalue()]), flush=True)
"""
ODS = " ".join(f'xmlns:{n}="urn:oasis:names:tc:opendocument:xmlns:{n}:1.0"' for n in ("office", "table"))


def zipped(members):
    with zipfile.ZipFile(buffer := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return buffer.getvalue()


def xlsx(cells):
    book = openpyxl.Workbook()
    for place, value in {"A1": "model", "B1": "x", "A2": "a", "B2": 1, **cells}.items():
        book.active[place] = value
    book.save(buffer := io.BytesIO())
    return buffer.getvalue()


def parquet(frame):
    frame.write_parquet(buffer := io.BytesIO(), statistics=False)
    return buffer.getvalue()


def xlsb_cell(row, column):
    return b"\x00\x04" + row.to_bytes(4, "little") + b"\x05\x10" + column.to_bytes(4, "little") + bytes(12)


def one_text_many_times():
    text = pl.Series(["x" * 10**6], dtype=pl.Categorical)
    return parquet(pl.DataFrame({"model": text.gather([0] * 10**5), "score": 1}))


def repeated_ods():
    cell = '<table:table-cell table:number-columns-repeated="90" office:value-type="float" office:value="1"/>'
    row = f'<table:table-row table:number-rows-repeated="1000000">{cell}</table:table-row>'
    return zipped({"content.xml": f"<office:body {ODS}><table:table>{row}</table:table></office:body>"})


def lines(pattern, header=""):
    return (header + "".join(pattern % (index, index) for index in range(10**5))).encode()


VAST = {
    "zeros.csv.gz": (lambda: gzip.compress(b"0" * 2**22) * 2000, "500 times its size"),
    "far.xlsx": (lambda: xlsx({"XFD1048576": 1}), "reaches to XFD1048576"),
    "far.xlsb": (lambda: zipped({"xl/worksheets/s.bin": xlsb_cell(0, 0) + xlsb_cell(10**6, 702)}), "AAA1000001"),
    "repeated.ods": (repeated_ods, "CL1000000"),
    "padded.xlsx": (lambda: zipped({"xl/workbook.xml": b" " * 2**25}), "500 times its size"),
    "text.parquet": (one_text_many_times, "4 GiB"),
    "wide.csv": (lambda: b'"a",' * 10**6 + b"\n1\n", "250,000 columns"),
    "wide.md": (lambda: b"|a|b|\n|-|-|\n" + b"|" * 10**6, "250,000 columns"),
    "wide.tex": (lambda: b"\\begin{tabular}{c}" + b"\\multicolumn{999}{c}{a}&" * 999 + b"\\end{tabular}", "columns"),
    "ragged.csv": (lambda: b"a," * 10**4 + b"\n" + b"a,1\n" * 10**4, "empty"),
    "keys.jsonl": (lambda: lines('{"model": "the name of a model", "benchmark %d": %d}\n'), "empty"),
    "pairs.csv": (lambda: lines("m%d,b,i%d,1\n", "model,benchmark,item,score\n"), "100,000 models and 100,000 items"),
    "grid.csv": (lambda: lines("m%d,b%d,1\n", "model,benchmark,score\n"), "100,000 benchmarks"),
    "sparse.csv": (
        lambda: b"model,benchmark,score\n" + b"".join(b"m%d,b%d,1\n" % (n, n) for n in range(28_000)),
        "pairs",
    ),
    "huge.csv": (lambda: 5 * 2**30, "4 GiB"),
    "large.csv": (lambda: 2 * 2**30, "more memory than the limit here"),
}


def refusals(files, folder):
    """The exit status and the message for each file. One that kills the process is missing, as are all after it."""
    if sys.platform != "linux":
        pytest.skip("only Linux enforces the cap on memory")
    command = ["env", "POLARS_MAX_THREADS=2", "OPENBLAS_NUM_THREADS=1", sys.executable, "-c", CAPPED, *files]
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True, timeout=200, check=False)
    return {file: (status, said) for file, status, said in map(json.loads, done.stdout.splitlines())}


@pytest.fixture(scope="module")
def refused(tmp_path_factory):
    folder = tmp_path_factory.mktemp("vast")
    for name, (make, _) in VAST.items():
        with (folder / name).open("wb") as file:
            content = make()
            # A size stands for a file of holes, which takes no room on the disk.
            file.truncate(content) if isinstance(content, int) else file.write(content)
    return refusals(VAST, folder)


@pytest.mark.slow
def test_a_vast_input_is_refused_with_its_limit(refused):
    for name, (_, reason) in VAST.items():
        status, said = refused[name]
        assert (status, name in said, reason in said) == (2, True, True), said


@pytest.mark.slow
def test_the_far_cell_of_the_cases_is_named(cases, tmp_path):
    ((status, said),) = refusals([cases / "sheets" / "far-cell.xlsx"], tmp_path).values()
    assert (status, "XFD1048576" in said) == (2, True)


TABLE = pl.DataFrame({"model": ["a", "b", "c"], "x": [1, 2, 3], "y": [4, 5, 6]})
FORMS = {
    "t.csv": TABLE.write_csv().encode(),
    "t.csv.gz": gzip.compress(TABLE.write_csv().encode()),
    "t.jsonl": TABLE.write_ndjson().encode(),
    "t.json": TABLE.write_json().encode(),
    "t.parquet": parquet(TABLE),
    "t.xlsx": xlsx({"C1": "y", "A3": "b", "A4": "c", "C4": 6}),
    "t.md": b"|model|x|y|\n|-|-|-|\n|a|1|4|\n|b|2|5|\n|c|3|6|\n",
    "t.tex": b"\\begin{tabular}{lcc}model&x&y\\\\a&1&4\\\\b&2&5\\\\c&3&6\\end{tabular}",
}


@pytest.mark.parametrize("name", FORMS)
@pytest.mark.parametrize(("limit", "enough", "too_few"), [("COLUMNS", 3, 2), ("ROWS", 5, 2), ("CELLS", 12, 8)])
def test_each_format_is_read_within_a_limit_and_refused_past_it(tmp_path, monkeypatch, name, limit, enough, too_few):
    (tmp_path / name).write_bytes(FORMS[name])
    monkeypatch.setattr(f"benchvalid.core.limits.MOST_{limit}", enough)
    assert len(Scanned(tmp_path / name).models) == 3
    monkeypatch.setattr(f"benchvalid.core.limits.MOST_{limit}", too_few)
    with pytest.raises(InputError, match=f"{name}: it is over the limit of {too_few} {limit.lower()}"):
        benchvalid.validity(tmp_path / name)


@pytest.mark.parametrize(("name", "longest"), [("t.csv", 9), ("t.jsonl", 25)])
def test_a_line_may_be_as_long_as_the_limit(tmp_path, monkeypatch, name, longest):
    (tmp_path / name).write_bytes(FORMS[name])
    monkeypatch.setattr("benchvalid.core.limits.MOST_RECORD_BYTES", longest)
    assert len(Scanned(tmp_path / name).models) == 3
    monkeypatch.setattr("benchvalid.core.limits.MOST_RECORD_BYTES", longest - 1)
    with pytest.raises(InputError, match="line 1 is over the limit"):
        benchvalid.validity(tmp_path / name)


def test_commas_in_a_quoted_text_are_no_columns(tmp_path):
    commas = "," * 300_000  # More than a table may have columns.
    (tmp_path / "t.csv").write_text(f'model,x,remark\na,1,"{commas}"\nb,2,"first\n{commas}\nlast"\n')
    assert len(Scanned(tmp_path / "t.csv").models) == 2


def test_a_stray_value_within_the_limit_is_read(tmp_path):
    (tmp_path / "t.xlsx").write_bytes(xlsx({"A20000": "b", "B20000": 2}))
    assert Scanned(tmp_path / "t.xlsx").column("x") == [1, 2]


def test_the_details_of_a_log_have_the_limits_too(cases, monkeypatch):
    monkeypatch.setattr("benchvalid.core.limits.MOST_BYTES", 10)
    with pytest.raises(InputError, match="over the limit"):
        benchvalid.scan(cases / "logs" / "lighteval-nan")
