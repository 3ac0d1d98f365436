"""What a leaderboard says in a section about its benchmark."""

from benchvalid.audits import ranks
from benchvalid.audits.ranks import RankRow, Standing
from benchvalid.core.about import MOST_MARKS, Account, Chart, Gravity, Observation
from benchvalid.core.record import Record
from benchvalid.core.text import Interval, count
from benchvalid.core.vocabulary import UNDECIDED, Nouns
from benchvalid.report.charts import Mark, forest


def add_lead(account: Account, record: Record, nouns: Nouns) -> None:
    """`record` is narrowed to one benchmark."""
    rows = record.rows_of(RankRow)
    leader = next((row for row in rows if row.standing is Standing.LEADER), None)
    others = [row for row in rows if row is not leader]
    if leader is None or ranks.decide_lead([row.standing for row in others]) is None:
        return
    close = [row for row in others if row.standing is Standing.WITHIN_NOISE]
    rival = (close or others)[0]
    gap = rival.gap_in_words
    lead = f"{leader.model} leads {rival.model} by {gap}"
    if rival.behind == 0:
        lead = f"{leader.model} ties with {rival.model}, at a gap of {gap}"
    gravity, verdict, sentence = Gravity.SOUND, "clear", f"First place is clear: {lead}."
    if close:
        gravity, verdict = Gravity.OPEN, UNDECIDED
        sentence = f"First place is undecided, with {count(len(close), nouns.model)} not shown to be behind: {lead}"
        sentence += ", which is not enough for a leader picked by its score." if (rival.behind_low or 0) > 0 else "."
    marks = [
        Mark(row.model, Interval(row.score, row.score_low, row.score_high), numbers=row.score_in_words)
        for row in rows[:MOST_MARKS]
    ]
    caption = f"The best {len(marks)} of {count(len(rows), nouns.model)}, with 95% intervals."
    chart = Chart(caption, forest(marks, "Mean score", rules=(), in_percent=bool(leader.is_share)))
    account.observations.append(Observation(gravity, sentence, "First place", verdict, f"lead {gap}", chart=chart))
    if any(not leader.items == row.items == row.shared_items for row in others):
        account.cautions.append(f"Not every {nouns.model} has a score on every {nouns.item}.")
    # The first statement is about the intervals of ranks, which the section does not give.
    account.methods += list(ranks.methods(record))[1:]
