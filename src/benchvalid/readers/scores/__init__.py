"""Score tables of any shape, read into one `Scores`."""

from benchvalid.readers.scores.merge import merge_scores
from benchvalid.readers.scores.read import read_scores
from benchvalid.readers.scores.rows import scores_from_rows

__all__ = ["merge_scores", "read_scores", "scores_from_rows"]
