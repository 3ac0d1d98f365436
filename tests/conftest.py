import os
from pathlib import Path
from types import SimpleNamespace

import pytest
from hypothesis import settings

from benchvalid.cli import main

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def data():
    """The folder of other people's public results, which is not part of the repository."""
    folder = Path(os.environ.get("BENCHVALID_DATA", Path(__file__).parents[2] / "shared" / "data"))
    if not folder.is_dir():
        pytest.skip(f"the real data is not at {folder}; set BENCHVALID_DATA")
    return folder


@pytest.fixture
def cli(capsys, tmp_path, monkeypatch):
    """Run a command in a scratch folder; gives its `status`, `out` and `err`."""
    monkeypatch.chdir(tmp_path)

    def run(*arguments):
        status = main([str(argument) for argument in arguments])
        printed = capsys.readouterr()
        return SimpleNamespace(status=status, out=printed.out, err=printed.err)

    return run
