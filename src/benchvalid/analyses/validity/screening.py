"""The record of which benchmarks passed the screens."""

from dataclasses import dataclass, field

from benchvalid.analyses.validity.panel import Panel
from benchvalid.core.findings import Finding
from benchvalid.core.scores import ItemMatrix
from benchvalid.core.tables import Evidence, Row


@dataclass
class Screening(Evidence):
    """The screens' verdicts so far. `panel` holds every benchmark, for the models that were not excluded."""

    panel: Panel = field(kw_only=True)
    reasons: dict[str, str] = field(default_factory=dict)
    """Why a benchmark is out, by name."""
    measures: dict[str, Row] = field(default_factory=dict)
    """Columns for the benchmarks table, by name."""
    excluded_models: list[str] = field(default_factory=list)
    items: dict[str, ItemMatrix] = field(default_factory=dict)
    """Item rows of the panel's models, by benchmark."""

    def fail(self, code: str, name: str, problem: str, remedy: str, *, drop: bool) -> None:
        """Record a failed screen, which drops the benchmark if the preset says so and the user allows it."""
        drop = drop and not self.panel.options.keep_all
        if drop:
            self.reasons.setdefault(name, problem)
        fate = "It is left out; --keep-all keeps it." if drop else "It stays in; --exclude leaves it out."
        self.findings.append(Finding(code, "warning", name, f"{name} {problem}.", f"{remedy} {fate}"))

    def kept(self, *, sub_scores: bool = False) -> Panel:
        labels = enumerate(self.panel.benchmarks)
        return self.panel.of_benchmarks(
            [k for k, label in labels if label.benchmark not in self.reasons and bool(label.parent) == sub_scores]
        )
