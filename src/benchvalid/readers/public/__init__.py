"""Public score tables, pinned by commit and checksum, with our model-labelled label files."""

import os
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import pooch

from benchvalid.core.provenance import Source
from benchvalid.core.text import resolve
from benchvalid.errors import InputError

__all__ = ["PublicGrid", "fetch"]

_HOST = "https://raw.githubusercontent.com"


@dataclass(frozen=True)
class PublicGrid:
    """The three files of an audit, and whose scores they are."""

    scores: Path
    benchmarks: Path
    models: Path
    credit: str


@dataclass(frozen=True)
class _Pin:
    repository: str
    commit: str
    path: str
    sha256: str
    credit: str


_PINS = {
    "safetywashing": _Pin(
        "centerforaisafety/safetywashing",
        "bee302c11f174afb064d721123b16b810d34f4fd",
        "data/benchmarks_chat_models.csv",
        "5ede988872d8bba23d0bb87fcebb9704d7fe7d4e6f065226b691499333f57c58",
        "Scores: Ren et al. 2024, centerforaisafety/safetywashing (MIT).",
    ),
    "obsscaling": _Pin(
        "ryoungj/ObsScaling",
        "4d6e1e43fd2635d04654aa77d1df9d5266ea0382",
        "eval_results/base_llm_benchmark_eval.csv",
        "511996815735a4c46251dc585dcc525e370d148201f86561e6f927f9df2d0db8",
        "Scores: Ruan et al. 2024, ryoungj/ObsScaling (Apache-2.0).",
    ),
}


def fetch(name: Literal["safetywashing", "obsscaling"], *, folder: Path | None = None) -> PublicGrid:
    """Take the publisher's file from `folder`, else from the cache, else download it. The checksum must match."""
    known = resolve(name, _PINS, option="demo", what="public grid")
    pin, labels = _PINS[known], Path(__file__).parent / known
    return PublicGrid(
        scores=_download(known, pin) if folder is None else _from_folder(known, pin, Path(folder)),
        benchmarks=labels / "benchmarks.csv",
        models=labels / "models.csv",
        credit=f"{pin.credit} The labels are benchvalid's: model-labelled, and open to dispute.",
    )


def _address(pin: _Pin, base: str = _HOST) -> str:
    return f"{base.rstrip('/')}/{pin.repository}/{pin.commit}/{pin.path}"


def _from_folder(name: str, pin: _Pin, folder: Path) -> Path:
    file = Path(pin.path).name
    remedy = f"Save {_address(pin)} unchanged, and give its folder to --from."
    try:
        places = (folder / file, folder / pin.path, folder / name / file, folder)
        path = next((place for place in places if place.is_file()), None)
        if path is None:
            raise InputError(f"--from {folder}: there is no {file} there. {remedy}")
        checksum = Source.of_file(path).sha256
    except OSError as error:
        raise InputError(f"--from {folder}: cannot be read ({error.strerror}). {remedy}") from error
    if checksum != pin.sha256:
        raise InputError(f"{path}: the checksum differs from that of the file our labels describe. {remedy}")
    return path


def _download(name: str, pin: _Pin) -> Path:
    address = _address(pin, os.environ.get("BENCHVALID_MIRROR") or _HOST)
    cache = Path(os.environ.get("BENCHVALID_CACHE") or pooch.os_cache("benchvalid")).expanduser() / name
    remedy = f"Save {_address(pin)} yourself, and give its folder to --from."
    try:
        cache.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(
            f"{cache}: cannot be written ({error.strerror}). Set BENCHVALID_CACHE to another folder, or use --from."
        ) from error
    # pooch announces each download on the terminal, which is not a reader's to write on.
    logger = pooch.get_logger()
    level = logger.level
    logger.setLevel("ERROR")
    try:
        downloader = pooch.HTTPDownloader(timeout=30)
        return Path(pooch.retrieve(address, f"sha256:{pin.sha256}", Path(pin.path).name, cache, downloader=downloader))
    except OSError as error:
        status = getattr(getattr(error, "response", None), "status_code", None)
        cause = f"HTTP status {status}" if status else error.strerror or type(error).__name__
        raise InputError(f"{name}: could not download {address} ({cause}). {remedy}") from error
    except ValueError as error:
        raise InputError(f"{name}: the download from {address} has the wrong checksum. {remedy}") from error
    finally:
        logger.setLevel(level)
