"""The rest of the demo: each audit on simulated data, and one page that links them."""

from collections.abc import Iterator
from pathlib import Path

from benchvalid import report as drawing
from benchvalid.api.claim import claim_check, claim_lock
from benchvalid.api.demo import demo, introduced
from benchvalid.api.folder import as_csv, write_folder
from benchvalid.api.items import items
from benchvalid.api.judge import judge
from benchvalid.api.result import Result, load
from benchvalid.api.scan import scan
from benchvalid.api.transport import transport
from benchvalid.api.validity import validity
from benchvalid.core.files import write_atomically
from benchvalid.simulate import tour

_SIMULATED = "Simulated data: no real model or benchmark appears here."
_QUESTIONS = {
    "": "Do these benchmarks measure what their labels say?",
    "traits": "Do two benchmarks measure one ability?",
    "items": "Which items should be fixed?",
    "transport": "Does the score survive a blocked shortcut?",
    "judge": "How much of the score is the judge?",
    "small-models": "What happens to real models?",
    "claim": "What may we say?",
    "scan": "What is in these files?",
}


def write_tour(folder: Path, seed: int, *, report: bool) -> list[tuple[str, str]]:
    """`folder` holds the audit across benchmarks already. Returns each further question with its first finding."""
    entries = [_entry("", load(folder))]
    for name, result in _audits(folder, seed):
        shown = result if "about" in result.settings else introduced(result, _SIMULATED)
        shown.save(folder / name, report=report)
        entries.append(_entry(name, shown))
    if report:
        write_folder(folder, {"index.html": drawing.index(entries)}, add=True)
    return [(entry["question"], entry["finding"]) for entry in entries[1:]]


def _audits(folder: Path, seed: int) -> Iterator[tuple[str, Result]]:
    data, packet = folder / "data", folder / "data" / "packet.toml"
    write_atomically(packet, Path(__file__).with_name("tour-packet.toml").read_bytes())
    (data / "packet.lock.json").unlink(missing_ok=True)
    claim_lock(packet)
    for name, table in tour.tables(seed).items():
        write_atomically(data / f"{name}.csv", as_csv(table))
    answers, models = data / "answers.csv", data / "models.csv"
    yield "traits", validity(answers, benchmarks=data / "benchmarks.csv", models=models, seed=seed)
    flagged = items(answers, benchmarks=data / "benchmarks.csv", models=models, seed=seed)
    yield (
        "items",
        introduced(flagged, f"{_SIMULATED} The keys of q1 to q{tour.FLIPPED} of pub-trivia-night were flipped."),
    )
    yield "transport", transport(data / "conditions.csv", packet=packet, seed=seed)
    yield "judge", judge(data / "verdicts.csv")
    yield "small-models", demo("small-models")
    yield "claim", claim_check(packet)
    yield "scan", scan(data)


def _entry(name: str, result: Result) -> dict[str, str]:
    wanted = {"claim": "claim-supported", "scan": "read", "traits": "one-trait", "small-models": "order-reversed"}.get(
        name
    )
    finding = next((finding for finding in result.findings if finding.code == wanted), result.findings[0])
    real = name == "small-models"
    return {
        "link": f"{name}/report.html".lstrip("/"),
        "question": _QUESTIONS[name],
        "finding": finding.message,
        "data": "Real models" if real else "Simulated",
        "command": "run" if real else "claim check" if name == "claim" else result.kind,
    }
