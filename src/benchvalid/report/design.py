"""Sections on how an experiment was built, which its plan and its audit share."""

from collections import defaultdict

from benchvalid.core.record import Record
from benchvalid.report.layout import Fragment, Section
from benchvalid.report.tables import saved_table, table_of


def checks_section(record: Record) -> Section:
    failed = record.rows("checks", status="failed")
    reading = (
        "Each cell is compared with its counterpart on class balance, length and vocabulary, and must differ from it. "
    )
    return Section(
        "Were the conditions built and run fairly?",
        reading + ("These checks failed." if failed else "Every check passed.") if "checks" in record.tables else "",
        "No count can tell whether a change kept the meaning." * ("checks" in record.tables),
        shown=table_of("", failed[:10], ["task", "cell", "against", "check", "value", "limit", "status"]),
        folded=[
            saved_table(record, "checks", "Manipulation checks"),
            saved_table(record, "baselines", "Scores with the question removed", digits=1),
            saved_table(record, "outcomes", "Outcomes by cell"),
            saved_table(record, "manifest", "How each candidate was configured"),
        ],
    )


def sample_section(record: Record) -> Section:
    families = defaultdict(list)
    for row in record.rows("sample"):
        families[row["item_family"]].append(row)
    return Section(
        "What does a candidate see?",
        "One item from each of a few families, in every condition. Check that each still asks the same thing, and that "
        "its target is still right.",
        shown=Fragment("sample.html", {"families": families, "unfolded": record.kind == "plan"}) if families else None,
    )
