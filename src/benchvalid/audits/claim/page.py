"""The evidence case, which stands in place of a list of findings: on the page, in a paper, and as claim.md."""

from collections.abc import Iterator

from benchvalid.audits.claim.decision import DecisionRow
from benchvalid.audits.claim.lock import AttemptRow, CheckedLock, ClaimSettings, coverage_in_words
from benchvalid.audits.claim.points import StepRow
from benchvalid.audits.claim.profile import ProfileRow
from benchvalid.audits.claim.scores import EvidenceRow, FloorRow
from benchvalid.audits.claim.verdict import ClaimRow
from benchvalid.audits.claim.wording import WordingRow
from benchvalid.core.layout import Bullets, Fragment, Page, Table
from benchvalid.core.record import Record
from benchvalid.core.tables import TableRow
from benchvalid.core.text import count
from benchvalid.report.listings import Shown, declared_columns, listed
from benchvalid.report.markdown import escaped, pipe_table


def head(record: Record) -> Page:
    settings = record.settings_as(ClaimSettings)
    (decision,) = record.rows_of(DecisionRow)
    claims = record.rows_of(ClaimRow)
    values = {
        "claim": settings.claim,
        "wording_note": _wording_note(record),
        "cases": [_shown(record, claim, settings.sentence) for claim in claims],
    }
    return Page(
        decision.verdict.words,
        _lock_facts(settings.packet),
        lead=Fragment("case.html", values),
        for_paper=[block for claim in claims for block in _for_paper(claim)],
        data=settings.packet.name,
    )


def _lock_facts(lock: CheckedLock) -> list[str]:
    facts = [f"version {lock.version}"]
    if lock.earlier:
        facts.append(f"{count(lock.earlier, 'earlier version')} locked")
    day, _, _ = lock.locked_at.partition("T")
    facts.append(f"locked {day} as {lock.short_hash}")
    facts.append("post hoc evidence" if lock.post_hoc else "evidence made under the lock")
    return facts


def _shown(record: Record, claim: ClaimRow, own_sentence: str) -> dict[str, object]:
    """What case.html shows of one candidate."""
    facts = _filled({"Your own sentence": own_sentence, "Why no more": claim.why, **_limits(claim), **_outlook(claim)})
    return {"claim": claim, "tone": claim.verdict.tone, "facts": facts, "tables": list(_tables(record, claim))}


def _for_paper(claim: ClaimRow) -> Iterator[str | Bullets]:
    yield f"What may be said of {claim.model} ({claim.verdict.words}): {claim.sentence}"
    facts = _filled({"Why no more": claim.why, **_outlook(claim)})
    yield Bullets([f"{name}: {text}" for name, text in facts.items()])


def _limits(claim: ClaimRow) -> dict[str, str]:
    return {"What may not be said": claim.does_not_permit or "", "Positive control": claim.positive_control or ""}


def _outlook(claim: ClaimRow, ruled_out: str = "Ruled out, as tested") -> dict[str, str]:
    return {
        ruled_out: claim.ruled_out or "nothing",
        "Still possible": claim.remaining or "only what was not named",
        "Next test": claim.next_test,
    }


def _filled(facts: dict[str, str]) -> dict[str, str]:
    return {name: text for name, text in facts.items() if text}


def _tables(record: Record, claim: ClaimRow, *others: type[TableRow]) -> Iterator[Table]:
    """This candidate's rows of each table that has any."""
    tables: list[type[TableRow]] = [FloorRow, StepRow, WordingRow, *others]
    for table in tables:
        own = table.from_frame(record.frame_of(table).filter(model=claim.model))
        if shown := listed("", own, declared_columns, 1):
            yield shown


def _wording_note(record: Record) -> str:
    if not record.frame_of(WordingRow).height:
        return "No number, name or comparison in the packet's own wording was tested. A person must read it."
    return (
        "Of the packet's own wording, only the numbers, names and comparisons listed above were looked at. "
        "The other words, and the text of the decision, were not tested. A person must read them."
    )


def markdown(record: Record) -> str:
    """For a model card or a pull request."""
    settings = record.settings_as(ClaimSettings)
    lock = settings.packet
    (decision,) = record.rows_of(DecisionRow)
    paragraphs = [f"## {escaped(lock.name)}: {decision.verdict.words}"]
    for claim in record.rows_of(ClaimRow):
        paragraphs += _case_in_markdown(record, claim, settings.sentence)
    evidence = ", ".join(f"{escaped(row.file)} ({row.timing})" for row in record.rows_of(EvidenceRow))
    paragraphs += [
        _wording_note(record),
        f"**Decision:** {escaped(decision.decision + ' ' + decision.advice)}",
        f"Packet version {lock.version}, lock `{lock.short_hash}`. Evidence: {evidence}.",
        escaped(coverage_in_words(record)),
    ]
    attempts = listed("", record.rows_of(AttemptRow), _attempt_in_brief)
    if attempts and len(attempts.rows) > 1:
        paragraphs.append(pipe_table(attempts))
    return "\n\n".join(filter(None, paragraphs)) + "\n"


def _case_in_markdown(record: Record, claim: ClaimRow, own_sentence: str) -> list[str]:
    facts = {
        "Your own sentence": own_sentence,
        f"Verdict for {claim.model}": f"{claim.verdict.words}. {claim.why}",
        **_limits(claim),
        **_outlook(claim, "Ruled out, within the tested scope"),
    }
    lines = [f"- **{escaped(name)}:** {escaped(text)}" for name, text in _filled(facts).items()]
    return [f"> {escaped(claim.sentence)}", "\n".join(lines), *map(pipe_table, _tables(record, claim, ProfileRow))]


def _attempt_in_brief(row: AttemptRow) -> dict[str, Shown]:
    return {header: value for header, value in declared_columns(row).items() if header not in ("Started", "Complete")}
