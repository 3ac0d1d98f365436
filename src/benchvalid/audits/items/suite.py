"""What the checks of items work from: each benchmark with its scores and texts, and what the checks found so far."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
import polars as pl

from benchvalid.audits.items.flags import ItemFlag, ItemRow, Reason, SummaryRow
from benchvalid.audits.items.tally import Tally
from benchvalid.core.agents import TRIAL_COLUMNS
from benchvalid.core.findings import Finding, Outcome
from benchvalid.core.items import Item, readings
from benchvalid.core.key_disputes import KeyDisputes, plain_key
from benchvalid.core.metric import SHARE, Scale
from benchvalid.core.options.commands import ItemsOptions
from benchvalid.core.scores import Grid, ItemMatrix
from benchvalid.core.tables import whole
from benchvalid.core.text import name_key, number
from benchvalid.core.vocabulary import OF_AGENTS, OF_QUIZZES, Nouns
from benchvalid.readers import roles
from benchvalid.readers.flagged_trials import Flags
from benchvalid.stats.arrays import Floats, Ints, codes, mean_of_defined

REPLY_COLUMNS = {**dict.fromkeys(("model", "benchmark", "item", "outcome", "answer", "target"), str), "score": float}


def families_of(items: Sequence[Item]) -> Ints:
    """Each item's family, numbered from 0. An item that names none is a family of its own."""
    return codes([f"family {item.item_family}" if item.item_family else f"item {item.id}" for item in items])


def also_about(names: Iterable[str], finding: Finding) -> Finding:
    """For a finding that speaks of some models on a benchmark, or of a benchmark by the name of its file."""
    return replace(finding, subjects=tuple(dict.fromkeys([*finding.subjects, *names])))


@dataclass(eq=False)
class Benchmark:
    """An item goes by its id in `matrix.items`, or by its position there."""

    name: str
    matrix: ItemMatrix
    """The scores, models by items. It has no rows if no model took the benchmark. See also `means`."""
    text: Mapping[str, Item]
    """By id, each item's question, choices and target. Empty if none was given."""
    family: Ints
    """Of each model."""
    scale: Scale
    replies: pl.DataFrame
    """`model, item, outcome, answer, target, score`; empty without outcomes, answers or targets."""
    disputes: KeyDisputes = field(default_factory=KeyDisputes)
    unreduced: ItemMatrix | None = None
    """The repeats, where a harness made them into one score by another rule than the mean."""
    order_is_published: bool = True
    """False where we put the choices in order, so that a key's position says nothing about the benchmark."""
    corrected: dict[str, str] = field(default_factory=dict)
    """By item, the user's key, where a model was marked against another."""
    confirmed: dict[str, str] = field(default_factory=dict)
    """By item, the user's key, where it is the one that every model was marked against."""
    flagged: dict[int, dict[ItemFlag, Sequence[Reason]]] = field(default_factory=dict)
    """By the item's position, then by flag."""
    sought: dict[ItemFlag, Outcome | None] = field(default_factory=dict)
    """The flags that a check looked for, each with its finding about an `{amount}` of `{items}` if it has one."""
    originals: set[str] = field(default_factory=set)
    """The items that a flagged one repeats."""
    is_of_agents: bool = False
    """Whether its items are tasks for agents, to which no check of keys, options or shortcuts applies."""
    trials: pl.DataFrame = field(default_factory=TRIAL_COLUMNS.to_frame)
    """Those rows of `Scores.trials` that belong to the agents of `tally`."""
    with_short_runs: ItemMatrix | None = None
    """As `matrix`, with the agents that have too few tasks to be ranked. None in a quiz."""
    idle: Tally | None = None
    """The agents that do nothing. They are not in `matrix`, and neither is `oracle`."""
    oracle: Tally | None = None
    """The runs of the reference solution."""

    @classmethod
    def of_text(cls, name: str, items: Sequence[Item], *, order_is_published: bool) -> "Benchmark":
        """A benchmark that no model has taken. Its matrix has a column for each item, and no rows."""
        matrix = ItemMatrix(
            models=(),
            items=tuple(item.id for item in items),
            totals=np.zeros((0, len(items)), dtype=np.float32),
            counts=np.zeros((0, len(items)), dtype=np.uint16),
            families=families_of(items).astype(np.intp),
            binary=True,
        )
        return cls(
            name=name,
            matrix=matrix,
            family=np.zeros(0, dtype=np.intp),
            scale=SHARE,
            replies=pl.DataFrame(schema=REPLY_COLUMNS),
            text={item.id: item for item in items},
            order_is_published=order_is_published,
        )

    def flag(self, position: int, flag: ItemFlag, *reasons: Reason) -> None:
        self.flagged.setdefault(position, {})[flag] = reasons

    @cached_property
    def columns(self) -> ItemRow:
        """Its part of the table `items`. A check sets a column by `replace(benchmark.columns, q=whole(values))`."""
        return ItemRow(
            benchmark=self.name,
            item=whole(self.matrix.items),
            models=whole(self.models_per_item),
            mean=whole(self.item_means),
            discrimination=None,
            flags=(),
            reason="",
            q=None,
        )

    @cached_property
    def summary(self) -> SummaryRow:
        """Its row of the table `summary`, which the checks fill in likewise."""
        return SummaryRow(
            benchmark=self.name,
            models=len(self.matrix.models),
            families=int(self.family.max(initial=-1)) + 1,
            items=len(self.matrix.items),
            flagged=0,
            unanswerable=0,
            suspect_key=0,
            duplicate=0,
            constant=0,
            reliability=None,
            keys_tested=False,
            trials=int(self.tally.tried.sum()) if self.is_of_agents else None,
        )

    @property
    def nouns(self) -> Nouns:
        return OF_AGENTS if self.is_of_agents else OF_QUIZZES

    @property
    def has_keys(self) -> bool:
        """Whether replies were marked against an answer key, as in a quiz."""
        has_choices = any(item.choices for item in self.text.values())
        return has_choices or not self.replies.drop_nulls(["answer", "target"]).is_empty()

    @cached_property
    def tally(self) -> Tally:
        return Tally.of(self.with_short_runs or self.matrix, self.trials)

    def stated(self, score: float) -> str:
        return f"{score:.1%}" if self.scale.is_share else number(score)

    @property
    def is_right_or_wrong(self) -> bool:
        """Whether 1 is a pass and 0 a fail."""
        return self.matrix.binary and self.scale.higher_is_better

    @cached_property
    def means(self) -> Floats:
        """Models by items, averaged over repeats."""
        return self.matrix.means()

    @cached_property
    def item_means(self) -> Floats:
        """Of each item, over the models that took it."""
        return mean_of_defined(self.means.astype(float))

    @cached_property
    def scores(self) -> Floats:
        """Of each model."""
        return mean_of_defined(self.means.astype(float), 1)

    @cached_property
    def weights(self) -> Floats:
        """Of each model, so that each model family counts once."""
        return np.asarray(1 / np.bincount(self.family)[self.family])

    @cached_property
    def models_per_item(self) -> Ints:
        return np.asarray((self.matrix.counts > 0).sum(0))

    @cached_property
    def positions(self) -> dict[str, int]:
        """Of each item."""
        return {item: position for position, item in enumerate(self.matrix.items)}

    @cached_property
    def rows(self) -> dict[str, int]:
        """Of each model."""
        return {model: row for row, model in enumerate(self.matrix.models)}

    @cached_property
    def targets(self) -> dict[str, str]:
        """By item. The item text overrides what was logged with the replies."""
        logged = self.replies.select("item", "target").drop_nulls().unique("item", keep="first")
        return dict(logged.iter_rows()) | {name: item.target for name, item in self.text.items()}

    def given_key(self, item: str) -> str | None:
        return self.corrected.get(item) or self.confirmed.get(item)

    @cached_property
    def subsets(self) -> dict[str, str]:
        """By item, its name in the first grouping that divides the benchmark. It is blank for an item in none."""
        for names in self._groupings():
            # A column that gives most items a name of their own is a title.
            if 1 < len(set(names.values())) <= len(names) / 2:
                return {item: names.get(item, "") for item in self.matrix.items}
        return dict.fromkeys(self.matrix.items, "")

    def _groupings(self) -> Iterator[dict[str, str]]:
        """The task, a column such as 'subject', and what an id such as 'virology/12' has before its last slash."""
        yield {name: item.task or "" for name, item in self.text.items()}
        headers = sorted({header for item in self.text.values() for header in item.metadata})
        for wanted in roles.SUBSET:
            for header in headers:
                if name_key(header) == wanted:
                    yield {name: str(item.metadata.get(header, "")) for name, item in self.text.items()}
        yield {item: item.rpartition("/")[0] for item in self.matrix.items}

    def choices(self, item: str) -> tuple[str, ...]:
        return self.text[item].choices if item in self.text else ()

    def option_named(self, item: str, written: str) -> int | None:
        """The position of the choice that an answer names, if it names one."""
        ways = readings(written, self.choices(item))
        return next((ways[way] for way in ("letter", "text", "index") if way in ways), None)

    def meaning(self, item: str, written: str) -> str:
        """The form in which two ways of writing one answer are equal: 'b', '(B)' and the second choice's text."""
        option = self.option_named(item, written)
        return plain_key(written) if option is None else name_key(self.choices(item)[option])


@dataclass(frozen=True)
class Suite:
    benchmarks: Sequence[Benchmark]
    """Those that models took come first."""
    options: ItemsOptions
    grid: Grid | None
    """Every total with its labels, also of benchmarks without items. None if there are no scores."""
    keys_are_blank: bool
    """Whether --keys was given a file in which no target is filled in."""
    flags: Flags | None = None
    """The trials that --flags speaks of."""

    @property
    def scored(self) -> list[Benchmark]:
        return [benchmark for benchmark in self.benchmarks if benchmark.matrix.models]

    @property
    def of_agents(self) -> list[Benchmark]:
        """Also those that only an idle agent or the reference solution took."""
        return [benchmark for benchmark in self.benchmarks if benchmark.is_of_agents]

    @property
    def quizzes(self) -> "Suite":
        """For the checks of keys, options and shortcuts."""
        return replace(self, benchmarks=[benchmark for benchmark in self.benchmarks if not benchmark.is_of_agents])
