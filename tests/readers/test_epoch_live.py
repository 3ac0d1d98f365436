import hashlib
import os
from datetime import UTC, datetime
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler
from threading import Thread

import numpy as np
import polars as pl
import pytest

import benchvalid
from benchvalid import InputError

ABILITY = dict(zip(["phi-2", "yi-6b", "gemma-7b", "mpt-7b", "GPT-4.1", "o3"], np.linspace(0.2, 0.8, 6), strict=True))
MINE = pl.DataFrame({"model": list(ABILITY), "ours": list(ABILITY.values())})
LONG_AGO = datetime(2026, 1, 5, 12, tzinfo=UTC).timestamp()


def published(lift=0.0, more=()):
    rows = [
        (model, model, benchmark, ability + lift + step / 50, "2025-03-01")
        for model, ability in ABILITY.items()
        for step, benchmark in enumerate(("MMLU", "GSM8K", "HLE"))
    ]
    columns = ["model", "model_version", "benchmark", "performance", "date"]
    return pl.DataFrame([*rows, *more], schema=columns, orient="row").write_csv().encode()


@pytest.fixture
def served(tmp_path, monkeypatch):
    """Epoch's file behind a loopback mirror."""
    path = tmp_path / "site/data/eci_benchmarks.csv"
    path.parent.mkdir(parents=True)
    path.write_bytes(published())
    with HTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=tmp_path / "site")) as server:
        Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        monkeypatch.setenv("BENCHVALID_MIRROR", f"http://127.0.0.1:{server.server_port}")
        monkeypatch.setenv("BENCHVALID_CACHE", str(tmp_path / "cache"))
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        yield path
        server.shutdown()


def audit(mine=MINE, against="epoch-live", **options):
    return benchvalid.validity(mine, against=against, draws=200, permutations=99, **options)


def digest(content):
    return hashlib.sha256(content).hexdigest()


def test_the_download_is_dated_cached_and_refreshed_when_stale(served, tmp_path):
    first = audit().settings
    cached = tmp_path / "cache/epoch-live/eci_benchmarks.csv"
    day = datetime.fromtimestamp(cached.stat().st_mtime, UTC).date().isoformat()
    assert first["against_copy"] == {"sha256": digest(published()), "downloaded": day, "newest_model": "2025-03-01"}
    assert f"downloaded on {day}" in first["about"]
    served.write_bytes(published(0.1))
    assert audit().settings["against_copy"] == first["against_copy"]
    os.utime(cached, (LONG_AGO, LONG_AGO))
    assert audit().settings["against_copy"]["sha256"] == digest(published(0.1))


@pytest.mark.parametrize(("reply", "cause"), [(None, "404"), (b"<html>Sign in</html>", "is not the table")])
def test_a_failed_download_uses_the_dated_copy_or_says_what_to_do(served, tmp_path, cli, reply, cause):
    audit()
    cached = tmp_path / "cache/epoch-live/eci_benchmarks.csv"
    os.utime(cached, (LONG_AGO, LONG_AGO))
    served.write_bytes(reply) if reply else served.unlink()
    MINE.write_csv(tmp_path / "mine.csv")
    run = cli("validity", tmp_path / "mine.csv", "--against", "epoch-live", "--out", tmp_path / "out")
    said = " ".join(run.out.split())
    assert "downloaded on 2026-01-05 was used" in said
    assert cause in said
    assert [file.read_bytes() for file in cached.parent.iterdir()] == [published()]
    cached.write_bytes(b"damaged")
    with pytest.raises(InputError, match=rf"epoch-live: .*{cause}.*--from"):
        audit()


def test_a_download_that_was_cut_at_a_line_end_does_not_replace_the_copy(served, tmp_path):
    audit()
    cached = tmp_path / "cache/epoch-live/eci_benchmarks.csv"
    os.utime(cached, (LONG_AGO, LONG_AGO))
    served.write_bytes(b"".join(published().splitlines(keepends=True)[:13]))
    (stale,) = (finding for finding in audit().findings if finding.code == "public-grid-stale")
    assert "seems cut off" in stale.message
    assert cached.read_bytes() == published()


def test_a_folder_that_lacks_the_file_or_holds_another(served, tmp_path):
    with pytest.raises(InputError, match=r"--from.*no eci_benchmarks\.csv"):
        audit(source=tmp_path)
    served.write_bytes(published(0.5))
    with pytest.raises(InputError, match=r"line \d+.*between 0 and 1"):
        audit(source=served.parent)


def test_a_base_model_is_never_joined_to_a_tuned_one_nor_offered_it(served):
    more = [
        ("Llama 3-8B", "Meta-Llama-3-8B", "MMLU", 0.5, "2024-04-18"),
        ("Llama 3-8B", "Meta-Llama-3-8B-Instruct", "GSM8K", 0.6, "2024-04-18"),
        ("Qwen2-72B", "qwen2-72b-instruct", "MMLU", 0.7, "2024-06-07"),
        ("Llama 2-7B", "Llama-2-7b", "MMLU", 0.3, "2023-07-18"),
        ("Qwen3-32B", "qwen3-32b", "MMLU", 0.7, "2025-04-28"),
    ]
    served.write_bytes(published(more=more))
    expected = {
        "meta-llama/Meta-Llama-3-8B": "Llama 3-8B (base)",
        "llama-3-8b-instruct": "Llama 3-8B",
        "Qwen2-72B": None,
        "Llama-2-7b-chat-hf": None,
        "Qwen3-32B-Base": None,
    }
    mine = pl.concat([MINE, pl.DataFrame({"model": list(expected), "ours": 0.5})])
    matches = audit(mine).tables["matches"].filter(pl.col("model").is_in(list(expected)))
    assert dict(matches.select("model", "matched").rows()) == expected
    assert matches["settle_with"].null_count() == len(expected)


@pytest.mark.parametrize("as_path", [False, True])
@pytest.mark.slow
def test_the_real_file_from_a_folder_or_as_a_path(data, served, as_path):
    path = data / "epoch-2026/eci_benchmarks.csv"
    names = ["claude-opus-4-6", "gpt-4o-2024-08-06", "GPT-5", "meta-llama/Llama-2-70b-hf", "DeepSeek V3 (0324)"]
    mine = pl.DataFrame({"model": names, "ours": [0.9, 0.4, 0.8, 0.1, 0.5]})
    result = audit(mine, path) if as_path else audit(mine, source=path.parent)
    assert result.settings["against_copy"] == {
        "sha256": digest(path.read_bytes()),
        "downloaded": None,
        "newest_model": "2026-07-31",
    }
    assert result.tables["matches"].sort(pl.col("model").str.to_lowercase())["matched"].to_list() == [
        *("Claude Opus 4.6", "DeepSeek-V3 (Mar 2025)", "GPT-4o (Aug 2024)", "GPT-5", "Llama 2-70B (base)")
    ]
    released = dict(result.tables["models"].select("model", "release_date").rows())
    assert str(released["claude-opus-4-6"]) == "2026-02-05"
