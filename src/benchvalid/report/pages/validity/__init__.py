"""The page of the audit across benchmarks."""

from benchvalid.core.record import Record
from benchvalid.core.text import count
from benchvalid.report.layout import Cell, Page, Section, Table
from benchvalid.report.pages.validity import agreement, robustness, suspects, traits
from benchvalid.report.tables import saved_table, table_of


def page(record: Record) -> Page:
    models = [row for row in record.rows("models") if row["weight"] is not None]
    facts = [
        count(len(models), "model"),
        count(len({row["family"] for row in models}), "family"),
        f"{len(record.rows('benchmarks', kept=True))} of {count(len(record.rows('benchmarks')), 'benchmark')} audited",
        f"{record.settings['preset']} preset",
    ]
    sections = [
        _planted(record),
        *agreement.sections(record),
        *suspects.sections(record),
        *traits.sections(record),
        robustness.section(record),
        _inputs(record),
    ]
    return Page("Do these benchmarks measure what their labels say?", facts, sections)


def _planted(record: Record) -> Section:
    rows = [
        [
            Cell(row["subject"], row["planted"]),
            Cell("found", tone="good") if row["recovered"] else Cell("missed", tone="bad"),
            Cell(row["found"]),
        ]
        for row in record.rows("planted")
    ]
    table = Table("", ["Planted", "", "What the audit said"], rows) if rows else None
    return Section("Did the audit find what was planted?", "The audit was not told where the faults are.", shown=table)


def _inputs(record: Record) -> Section:
    exclusions = record.rows("exclusions")
    columns = ["name", "kind", "reason"]
    benchmarks = ["benchmark", "concept", "domain", "format", "higher_is_better", "guessed", "models", "gap"]
    return Section(
        "What went in, and what was left out?",
        f"{count(len(exclusions), 'exclusion') if exclusions else 'No exclusions'}. Every verdict rests on the labels "
        "below. Correct any guess in the labels folder, and pass the files back with --benchmarks and --models.",
        shown=table_of("", exclusions, columns) if len(exclusions) <= 6 else None,
        folded=[
            saved_table(record, "exclusions", "Exclusions", columns) if len(exclusions) > 6 else None,
            saved_table(record, "benchmarks", "Benchmarks and labels", [*benchmarks, "reliability", "kept"]),
            saved_table(record, "models", "Models and families"),
            saved_table(record, "reference", "Against the reference scores"),
            saved_table(record, "manifest", "How each candidate was configured"),
        ],
    )
