"""Long tables are cut, but never at the cost of a flagged row."""

from benchvalid.audits.validity.flagged import FlaggedRankRow
from benchvalid.core.record import Record
from benchvalid.report.listings import MOST_ROWS, cut_short, listed, saved

ROWS = [FlaggedRankRow(benchmark="b", against="a", model=f"m{n}", rank=n, other_rank=1) for n in range(200)]
RECORD = Record("validity", {}, (), (), {FlaggedRankRow.table: FlaggedRankRow.to_frame(ROWS)})


def listing(flagged):
    return cut_short(saved(RECORD, FlaggedRankRow, "Ranks", lambda row: {"Model": row.model}, flagged=flagged))


def test_a_flagged_row_outlives_the_cut():
    table = listing(lambda row: row.rank in (3, MOST_ROWS, 199))
    assert [row[0].text for row in table.rows] == [f"m{n}" for n in (*range(MOST_ROWS + 1), 199)]
    assert "of 200 rows, and every flagged row" in table.footer


def test_the_footer_speaks_of_a_cut_only_when_rows_are_missing():
    assert listing(None).footer.startswith(f"The first {MOST_ROWS} of 200 rows. ")
    assert listing(lambda row: True).footer.startswith("In full")


def test_a_cut_table_says_where_the_rest_is_though_it_has_no_footer():
    table = listed("Ranks", ROWS, lambda row: {"Model": row.model})
    assert cut_short(table).footer.endswith(f"In full: tables/{FlaggedRankRow.table}.csv")
