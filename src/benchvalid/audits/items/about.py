"""What the item audit says in a section about one benchmark."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from benchvalid.audits.about_ranks import add_lead
from benchvalid.audits.items import (
    adjusted,
    controls,
    copies,
    errors,
    keys,
    models,
    review,
    scaffolds,
    shortcuts,
    trials,
    troubles,
)
from benchvalid.audits.items.flags import SummaryRow, nouns_of
from benchvalid.audits.items.moves import MoveRow, Repair
from benchvalid.audits.items.shortcuts import ShortcutRow
from benchvalid.audits.items.shortcuts.search import ShortcutSize, ShortcutVerdict
from benchvalid.core.about import MOST_MARKS, About, Account, Chart, Gravity, Observation, narrowed
from benchvalid.core.record import Record
from benchvalid.core.tables import TableRow
from benchvalid.core.text import Interval, count, listing, number, stated
from benchvalid.core.vocabulary import UNDECIDED, Nouns, Tone
from benchvalid.report.charts import Mark, forest

_SMALL = 0.01
"""Under this share of the items, faults are only a doubt."""
_METHODS = (controls, copies, keys, review, errors, scaffolds, adjusted, trials, shortcuts, models)


def account(whole: Record, benchmark: str) -> Account:
    record = narrowed(whole, benchmark)
    own_findings = tuple(finding for finding in record.findings if finding.subjects == (benchmark,))
    record = replace(record, findings=own_findings)
    (summary,) = record.rows_of(SummaryRow)
    nouns = nouns_of(record)
    found = Account(_scope(summary, nouns))
    found.methods += [statement for module in _METHODS for statement in module.methods(record)]
    if summary.is_of_agents:
        found.observations += _of_agents(record, summary)
    else:
        found.observations += [*_keys(record, summary), *_shortcuts(record, summary)]
    found.observations += [*_faults(record, summary, nouns), *_of_scores(record, summary, nouns)]
    found.not_tested += _not_tested(record, summary)
    add_lead(found, record, nouns)
    return found


def _scope(summary: SummaryRow, nouns: Nouns) -> str:
    scope = f"covered {count(summary.items, nouns.item)}"
    if not summary.models:
        return f"{scope}, without any {nouns.model}'s scores"
    scope += f", with the scores of {count(summary.models, nouns.model)} from {count(summary.families, 'model family')}"
    return scope + (f" in {count(summary.trials, 'trial')}" if summary.trials else "")


def _faults(record: Record, summary: SummaryRow, nouns: Nouns) -> Iterator[Observation]:
    test, size = f"Faulty {nouns.item}s", count(summary.items, nouns.item)
    if not summary.faults:
        # Scores alone clear no task, and text alone no key.
        is_cleared = summary.idle_passes == summary.oracle_fails == 0 if summary.is_of_agents else summary.keys_tested
        sentence = f"The checks that could run flagged none of the {size} as faulty."
        yield Observation(Gravity.SOUND if is_cleared else Gravity.OPEN, sentence, test, "none flagged", f"0 of {size}")
        return
    faults = listing((f"{many:,} {fault}" for fault, many in summary.faults.items()), len(summary.faults))
    sentence = f"Among the {size}, the checks flagged {faults}."
    moves = [row for row in record.rows_of(MoveRow) if row.change is Repair.WITHOUT_FLAGGED]
    moved = [row for row in moves if row.rank != row.new_rank]
    if len(moves) > 1:
        sentence += f" Leaving them out changes {len(moved) or 'none'} of the {len(moves):,} ranks"
        sentence += ", including first place." if _moves_leader(moves) else "."
    share = troubles.broken_items(record, summary) / summary.items
    gravity = Gravity.FAULT if share >= _SMALL else Gravity.DOUBT
    if _moves_leader(moves) or troubles.decide_broken(share).tone is Tone.BAD:
        gravity = Gravity.GRAVE
    yield Observation(gravity, sentence, test, "flagged", faults)


def _moves_leader(moves: list[MoveRow]) -> bool:
    first, new_first = min((row.rank for row in moves), default=0), min((row.new_rank for row in moves), default=0)
    return any((row.rank == first) != (row.new_rank == new_first) for row in moves)


def _shortcuts(record: Record, summary: SummaryRow) -> Iterator[Observation]:
    rows = sorted(record.rows_of(ShortcutRow), key=lambda row: (not row.works, -row.gain * row.items))
    on_all = [row for row in rows if row.subset is None]
    if not on_all:
        return
    best = on_all[0]
    marks = [Mark(row.shortcut, _above_chance(row), row.verdict.words, row.verdict.tone) for row in on_all[:MOST_MARKS]]
    caption = "How far rules that answer blindly score above chance, with 95% intervals."
    chart = Chart(caption, forest(marks, "Points above chance", digits=0))
    if best.works:
        trouble, _ = troubles.judged(best, summary)
        gravity, verdict = Gravity.GRAVE if trouble.tone is Tone.BAD else Gravity.DOUBT, "found"
        opening = f"The benchmark {trouble.words}"
    elif any(row.verdict is ShortcutVerdict.UNDECIDED for row in on_all):
        best = next(row for row in on_all if row.verdict is ShortcutVerdict.UNDECIDED)
        gravity, verdict, opening = Gravity.OPEN, UNDECIDED, "Whether a shortcut runs through the items is undecided"
    else:
        gravity, verdict, opening = Gravity.SOUND, "not found", "No shortcut was found to run through the items"
    size = _against_chance(best)
    if best.items < summary.items:
        size += f", on the {count(best.items, 'item')} to which it applies"
    sentence = f"{opening}: {best.rule} scores {size}."
    if best.works:
        sentence += " That does not show that any model takes it."
    yield Observation(gravity, sentence, "Shortcuts", verdict, size, chart=chart)
    yield from _shortcuts_in_subsets(rows)


def _shortcuts_in_subsets(rows: Sequence[ShortcutRow]) -> Iterator[Observation]:
    """`rows` have the strongest first."""
    working = [row for row in rows if row.subset is not None and row.works]
    if not working:
        return
    strongest, tried = working[0], {row.subset for row in rows} - {None}
    share = f"{len({row.subset for row in working}):,} of {count(len(tried), 'subset')}"
    size = _against_chance(strongest)
    sentence = f"A shortcut works in {share}: in {strongest.subset}, {strongest.rule} scores {size}."
    gravity = Gravity.FAULT if strongest.size() is ShortcutSize.LARGE else Gravity.DOUBT
    yield Observation(gravity, sentence, "Shortcuts in subsets", f"in {share}", f"best {size}")


def _above_chance(row: ShortcutRow) -> Interval:
    return Interval(*(None if share is None else 100 * (share - row.chance) for share in Interval.of(row)))


def _against_chance(row: ShortcutRow) -> str:
    return f"{stated(row, 0, scale=100, unit='%')} where chance is {row.chance:.0%}"


def _keys(record: Record, summary: SummaryRow) -> Iterator[Observation]:
    """Suspect keys are among the faults."""
    if outvoted := troubles.outvoted_keys(record, summary):
        share = f"{outvoted:,} of {count(summary.items, 'item')}"
        sentence = (
            f"The models' weighted vote prefers another answer to the key on {share}. "
            "Whether those keys are wrong is undecided, since models share mistakes."
        )
        yield Observation(Gravity.DOUBT, sentence, "Outvoted keys", UNDECIDED, share)
    if summary.keys_tested and not summary.suspect_key:
        power = "" if summary.key_power is None else f"finds {summary.key_power:.0%} of planted wrong keys"
        sentence = "No answer key was flagged" + (f", by a test that {power}." if power else ".")
        yield Observation(Gravity.SOUND, sentence, "Answer keys", "none flagged", power and f"the test {power}")
    if summary.keys_corrected:
        moves = [row for row in record.rows_of(MoveRow) if row.change is not Repair.WITHOUT_FLAGGED]
        moved = sum(row.rank != row.new_rank for row in moves)
        sentence = f"Correcting {count(summary.keys_corrected, 'key')} changes {moved or 'none'} of the models' ranks."
        if not moves:
            sentence = f"On review, {count(summary.keys_corrected, 'key')} had to be corrected."
        yield Observation(Gravity.FAULT, sentence, "Corrected keys", "corrected", count(summary.keys_corrected, "key"))


def _of_agents(record: Record, summary: SummaryRow) -> Iterator[Observation]:
    """In the checks' own sentences."""
    numbers: dict[tuple[type[TableRow], str], str] = {}
    if flagged := record.rows_of(adjusted.AdjustedRow):
        passes = count(sum(row.flagged for row in flagged), "pass", "passes")
        numbers[adjusted.AdjustedRow, "Flagged passes"] = passes
    if summary.lost:
        numbers[errors.ErrorRow, "Lost trials"] = f"{summary.lost:,} of {count(summary.trials or 0, 'trial')}"
    for row in record.rows_of(scaffolds.ScaffoldRow):
        if row.source is scaffolds.VarianceSource.SCAFFOLD:
            numbers[scaffolds.ScaffoldRow, "Scaffold"] = f"{stated(row, 0, scale=100, unit='%')} of the variance"
    for (table, test), size in numbers.items():
        is_alert = any(each.evidence == table.table and each.severity == "alert" for each in record.findings)
        gravity, verdict = (Gravity.GRAVE, "changes first place") if is_alert else (Gravity.BACKGROUND, "")
        yield Observation(gravity, _said(record, table) or f"{test}: {size}.", test, verdict, size)
    if sentence := _said(record, trials.TrialRow):
        yield Observation(Gravity.BACKGROUND, sentence)


def _said(record: Record, table: type[TableRow]) -> str:
    """The most important finding that rests on a table."""
    findings = [each for each in record.findings if each.evidence == table.table]
    return next((each.message for each in findings if each.severity in ("alert", "result")), "")


def _of_scores(record: Record, summary: SummaryRow, nouns: Nouns) -> Iterator[Observation]:
    if suspects := list(dict.fromkeys(row.model for row in record.rows_of(models.ModelFlagRow))):
        share = f"{len(suspects):,} of {count(summary.models, nouns.model)}"
        sentence = (
            f"The score is suspect for {share} ({listing(suspects, 3)}), being zero throughout or far above what other "
            "benchmarks predict."
        )
        yield Observation(Gravity.FAULT, sentence, "Suspect scores", "flagged", share)
    if summary.models > 1 and (summary.all_pass or summary.all_fail):
        alike = {"pass": summary.all_pass, "fail": summary.all_fail}
        sizes = listing(f"{verb} {count(size, nouns.item)}" for verb, size in alike.items() if size)
        sentence = f"All {count(summary.models, nouns.model)} {sizes}."
        yield Observation(Gravity.BACKGROUND, sentence, f"Constant {nouns.item}s", "", f"all {sizes}")
    if summary.reliability is not None:
        reliability = number(summary.reliability)
        sentence = f"The split-half reliability of the scores is {reliability}."
        yield Observation(Gravity.BACKGROUND, sentence, "Reliability", "", f"split-half {reliability}")


def _not_tested(record: Record, summary: SummaryRow) -> Iterator[str]:
    if summary.is_of_agents:
        if summary.idle_passes is None:
            yield "whether an agent that does nothing passes any task"
        if summary.oracle_fails is None:
            yield "whether the reference solution passes every task"
        if summary.lost is None:
            yield "errors of the harness, which were not recorded"
        if not record.rows_of(adjusted.AdjustedRow, 1):
            yield "whether the passes were earned, for lack of a review of the transcripts"
        if not record.rows_of(scaffolds.ScaffoldRow, 1):
            yield "the scaffold's share in the scores, for lack of models run under several"
        return
    if not summary.keys_tested and summary.key_power is not None:
        yield f"the answer keys with enough power, since it found {summary.key_power:.0%} of planted wrong keys"
    elif not summary.keys_tested:
        yield "the answer keys, for lack of enough models' scores"
    if not record.rows_of(ShortcutRow, 1):
        yield "shortcuts, for lack of the text of options or targets"
    if summary.near_duplicate is None:
        yield "reworded copies, for lack of the items' text"


ABOUT = About(
    "item",
    "broken items, wrong keys and shortcuts",
    lambda record: [row.benchmark for row in record.rows_of(SummaryRow)],
    account,
)
