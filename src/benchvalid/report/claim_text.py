"""A claim as text: the packet to fill in, and the checked case in Markdown."""

import json
import re

from benchvalid.core.layout import Table
from benchvalid.core.options.packet import Packet
from benchvalid.core.record import Record
from benchvalid.core.results.claim import CheckedLock, ClaimRow, ClaimSettings, DecisionRow, EvidenceRow, StepRow
from benchvalid.core.results.claim_case import FloorRow, ProfileRow, WordingRow
from benchvalid.core.results.lock import AttemptRow, LockRow
from benchvalid.core.text import Interval, printable
from benchvalid.report.listings import Shown, listed

_HASH_DIGITS_SHOWN = 12
_MARKDOWN_SYNTAX = re.compile(r"([\\`*_\[\]<>|&#~@$])")


def packet_text(draft: Packet) -> str:
    """A commented packet, with what `draft` knows filled in."""
    from jinja2 import Environment, PackageLoader, StrictUndefined  # Unneeded by most commands.

    templates = Environment(
        loader=PackageLoader("benchvalid.report"),
        undefined=StrictUndefined,
        trim_blocks=True,
        keep_trailing_newline=True,
    )
    templates.filters["toml"] = _as_toml
    return templates.get_template("packet.toml").render(draft=draft)


def _as_toml(value: object) -> str:
    """JSON's strings and lists are TOML's too, except that TOML forbids the delete character."""
    return json.dumps(value, ensure_ascii=False).replace("\x7f", " ")


def short_hash(lock: CheckedLock) -> str:
    return lock.hash[:_HASH_DIGITS_SHOWN]


def markdown(record: Record) -> str:
    """For a model card or a pull request."""
    lock = record.settings_as(ClaimSettings).packet
    (decision,) = record.rows_of(DecisionRow)
    paragraphs = [f"## {_escaped(lock.name)}: {decision.verdict}"]
    for claim in record.rows_of(ClaimRow):
        paragraphs += _case(record, claim)
    paragraphs.append(wording_note(record))
    evidence = ", ".join(f"{_escaped(row.file)} ({row.timing})" for row in record.rows_of(EvidenceRow))
    paragraphs.append(f"**Decision:** {_escaped(decision.decision + ' ' + decision.advice)}")
    paragraphs.append(f"Packet version {lock.version}, lock `{short_hash(lock)}`. Evidence: {evidence}.")
    paragraphs += _the_lock(record)
    return "\n\n".join(paragraphs) + "\n"


def _case(record: Record, claim: ClaimRow) -> list[str]:
    steps = [row for row in record.rows_of(StepRow) if row.model == claim.model]
    floors = [row for row in record.rows_of(FloorRow) if row.model == claim.model]
    wording = [row for row in record.rows_of(WordingRow) if row.model == claim.model]
    profile = [row for row in record.rows_of(ProfileRow) if row.model == claim.model]
    tables = [
        listed("", floors, floor_columns, 1),
        listed("", steps, lambda row: {"Step": row.step, "Status": row.status, "Detail": row.detail}),
        listed("", wording, wording_columns),
        listed("", profile, profile_columns, 1),
    ]
    facts = _facts(claim, record.settings_as(ClaimSettings).sentence)
    return [f"> {_escaped(claim.sentence)}", facts, *(_table(table) for table in tables if table)]


def wording_note(record: Record) -> str:
    if not record.frame_of(WordingRow).height:
        return "No number, name or comparison in the packet's own wording was checked. A person must read it."
    return (
        "Of the packet's own wording, only the numbers, names and comparisons listed above were looked at. "
        "The other words, and the text of the decision, were not checked. A person must read them."
    )


def limits_of(claim: ClaimRow) -> dict[str, str]:
    limits = {"What may not be said": claim.does_not_permit, "Positive control": claim.positive_control}
    return {name: text for name, text in limits.items() if text}


def floor_columns(row: FloorRow) -> dict[str, Shown]:
    return {
        "Task family": row.task,
        "Headline": row.canonical,
        "Lowest score": Interval.of(row),
        "Hard minimum": row.minimum,
        "Status": row.status,
    }


def wording_columns(row: WordingRow) -> dict[str, Shown]:
    return {"Your words": row.words, "In": row.field, "Status": row.status, "Why": row.detail}


def profile_columns(row: ProfileRow) -> dict[str, Shown]:
    return {
        "Model": row.model,
        "Aspect": row.aspect,
        "Measure": row.measure,
        "Value": Interval.of(row),
        "Task families": row.tasks,
    }


def _facts(claim: ClaimRow, own_sentence: str) -> str:
    facts = {
        "Your own sentence": own_sentence,
        f"Verdict for {claim.model}": f"{claim.verdict}. {claim.why}",
        **limits_of(claim),
        "Ruled out, within the tested scope": claim.ruled_out or "nothing",
        "Still possible": claim.remaining or "only what was not named",
        "Next test": claim.next_test,
    }
    return "\n".join(f"- **{_escaped(name)}:** {_escaped(text)}" for name, text in facts.items() if text)


def _table(table: Table) -> str:
    lines = [f"| {' | '.join(table.headers)} |", "|" + "---|" * len(table.headers)]
    lines += [f"| {' | '.join(_escaped(cell.text) for cell in row)} |" for row in table.rows]
    return "\n".join(lines)


def _the_lock(record: Record) -> list[str]:
    """What the lock covered, and the attempts if there were several. A result of schema 1 has neither."""
    paragraphs = [_escaped(" ".join(row.detail for row in record.rows_of(LockRow)))]
    attempts = record.rows_of(AttemptRow)
    if len(attempts) > 1:
        lines = ["| Attempt | Version | Kind | Seed | Use | Differs in |", "|---|---|---|---|---|---|"]
        for row in attempts:
            cells = [row.attempt, row.version, row.kind, row.seed or "", row.use, row.differs_in]
            lines.append(f"| {' | '.join(_escaped(str(cell)) for cell in cells)} |")
        paragraphs.append("\n".join(lines))
    return list(filter(None, paragraphs))


def _escaped(text: str) -> str:
    one_line = " ".join(text.split())
    return _MARKDOWN_SYNTAX.sub(r"\\\1", printable(one_line))
