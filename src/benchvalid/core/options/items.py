"""Options of the item audit."""

from pydantic import Field

from benchvalid.core.options import Checked, Names, Seed


class ItemsOptions(Checked):
    answer_rule: Names = Field(default=[])
    """What a reply may be: one-word, letter, number or yes-no. Write BENCHMARK=RULE for one benchmark. Repeatable."""
    false_discovery_rate: float = Field(default=0.05, gt=0, lt=1)
    """The share of a benchmark's suspect keys that may be false alarms."""
    seed: Seed = 0
    """Seed of every random choice."""
