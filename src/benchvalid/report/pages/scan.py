"""The page of a first look at files and logs."""

from benchvalid.core.record import Record
from benchvalid.core.text import count
from benchvalid.report.layout import Cell, Page, Section, Table
from benchvalid.report.tables import saved_table, table_of

_MOST_SHOWN = 10


def page(record: Record) -> Page:
    files, main = record.rows("files"), record.rows("scores", main=True)
    facts = [
        count(len(files), "file"),
        *(
            count(len({row[key] for row in main}), noun)
            for key, noun in (("model", "candidate"), ("benchmark", "benchmark"))
        ),
    ]
    audits = [
        [
            Cell(row["audit"]),
            Cell("yes", tone="good") if row["supported"] else Cell("not yet", tone="open"),
            Cell(row["command"] or row["why"], row["why"] * row["supported"]),
        ]
        for row in record.rows("audits")
    ]
    unhealthy, unequal = record.rows("runs", healthy=False), record.rows("differences")
    odd = [row for check in ("differs", "explained") for row in record.rows("scores", check=check, main=True)]
    figures = ["model", "benchmark", "metric", "score=From the items", "reported", "note"]
    sections = [
        Section(
            "Which audits can this support?",
            shown=Table("", ["Audit", "Possible", "Command, or what is missing"], audits),
        ),
        Section(
            "Were the candidates tested alike?",
            _some(
                len(unequal),
                "Settings that differ between candidates on one benchmark.",
                "No recorded setting differs between candidates on one benchmark.",
            ),
            "Only settings that the logs record can be compared.",
            shown=table_of(
                "", unequal[:_MOST_SHOWN], ["benchmark", "field=Setting", "value", "candidates", "models=Such as"]
            ),
            folded=[
                saved_table(record, "differences", "Every difference"),
                saved_table(record, "manifest", "The manifest"),
            ],
        ),
        Section(
            "Did the runs go well?",
            _some(len(unhealthy), "Runs that stopped early, or whose replies look wrong.", "No run is flagged."),
            "A log without samples shows nothing of its replies.",
            shown=table_of("", unhealthy[:_MOST_SHOWN], ["model", "benchmark", "samples", "flags"]),
            folded=[saved_table(record, "runs", "Every run")],
        ),
        Section(
            "Do the items add up to the headline?",
            _some(
                len(odd),
                "Main scores whose items give another figure, with the reason.",
                "No main score differs from its items.",
            ),
            "A score without item rows is taken as reported.",
            shown=table_of("", odd[:_MOST_SHOWN], figures, 3),
            folded=[saved_table(record, "scores", "Every metric", digits=3)],
        ),
        Section(
            "What was read, and what was skipped?",
            "scores.parquet holds the tidy table, and the labels folder holds guesses for you to correct.",
            folded=[saved_table(record, "files", "Every file")],
        ),
    ]
    return Page("What is in these files, and is it healthy?", facts, sections)


def _some(size: int, some: str, none: str) -> str:
    return none if not size else some + f" The first {_MOST_SHOWN} of {size:,} are shown." * (size > _MOST_SHOWN)
