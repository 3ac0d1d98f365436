"""The experiment file."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any, Literal, NamedTuple, Self

from pydantic import Field, PositiveInt, field_validator, model_validator

from benchvalid.core.options import Checked, Policy, Seed, Share, read_toml
from benchvalid.core.options.candidate import Candidate
from benchvalid.core.options.transport import Thresholds
from benchvalid.errors import InputError

Role = Literal["shortcut", "interface", "positive", "negative", "baseline"]
Labels = Literal["letters", "lowercase", "numbers", "roman"] | list[str]


class Kind(NamedTuple):
    """A kind of intervention."""

    usual_role: Role | None
    needs: tuple[str, ...] = ()
    may_have: tuple[str, ...] = ()


KINDS = {
    "key-position": Kind("shortcut"),
    "reverse-cue": Kind("shortcut", needs=("cues",)),
    "swap-names": Kind("shortcut", needs=("names",), may_have=("replacements",)),
    "fresh-instances": Kind("shortcut"),
    "matched-items": Kind("shortcut", needs=("items",)),
    "hide-options": Kind("shortcut"),
    "layout": Kind("interface", needs=("layout",)),
    "labels": Kind("interface", needs=("labels",)),
    "free-response": Kind("interface"),
    "instruction": Kind("interface", needs=("text",)),
    "paraphrase": Kind("interface", may_have=("items",)),
    "number-words": Kind("interface"),
    "question-first": Kind("interface"),
    "options-only": Kind("baseline"),
    "function": Kind(None, needs=("function",)),
}
_FIELDS_OF_KINDS = {name for kind in KINDS.values() for name in (*kind.needs, *kind.may_have)}


class Task(Checked):
    name: str = Field(min_length=1)
    items: Path | None = None
    generator: str | None = None
    """FILE.py:FUNCTION, called once for each item family."""
    families: int | None = Field(default=None, ge=1)
    """How many to generate, or at most how many to draw from `items`."""
    scorer: str | None = Field(default=None, min_length=1)
    """A scorer's name. The runner knows the scorers, and checks it."""
    instruction: str | None = None
    system: str | None = None
    columns: dict[str, str] = Field(default={})
    """By role, the header in `items` that has it, as with --column."""
    skip_broken: bool = False
    """Whether to leave out and count the items that cannot be answered, or that an intervention would break."""
    template: str | None = Field(default=None, min_length=1)
    """The user's own prompt, with a place for the {question}."""
    template_file: Path | None = None
    option: str | None = Field(default=None, min_length=1)
    """How one option is written, with places for its {label} and its {choice}."""
    between_options: str | None = None
    labels: Labels | None = None
    option_order: Literal["given", "shuffled", "key-first"] = "given"
    """The order of the options in cell A."""
    examples: PositiveInt | Path | None = None
    """A file of few-shot examples, or how many of the first items to hold out as examples."""
    preamble: str | None = None
    """Text that comes once, before the examples."""
    example_answer: str | None = None
    """How an example's answer is written, with a place for the {answer}."""
    between_examples: str | None = None
    logged_prompt: bool = True
    """Whether items from a log keep the prompt that the harness gave them."""

    @model_validator(mode="after")
    def _has_one_source(self) -> Self:
        if (self.items is None) == (self.generator is None) or (self.generator and not self.families):
            raise ValueError("give either items, or a generator with a number of item families")
        if self.template and self.template_file:
            raise ValueError("give either a template or a template_file")
        if self.option and "{choice}" not in self.option:
            raise ValueError("the option needs a place for its text, as in '{label}. {choice}'")
        return self


class Intervention(Checked):
    kind: str = "function"
    role: Role
    name: str
    description: str = ""
    stress: bool = False
    fresh: bool = False
    """Whether it gives items that no model can have seen."""
    cues: tuple[str, str] | None = None
    names: list[str] | None = Field(default=None, min_length=1)
    replacements: list[str] | None = None
    items: Path | None = None
    layout: str | None = None
    labels: Labels | None = None
    text: str | None = None
    function: str | None = None

    @model_validator(mode="before")
    @classmethod
    def _with_defaults(cls, value: Any) -> Any:
        if not isinstance(value, Mapping):
            return value
        name = str(value.get("kind", "function"))
        if name not in KINDS:
            raise ValueError(f"there is no kind '{name}'; choose from {', '.join(KINDS)}")
        kind = KINDS[name]
        if missing := set(kind.needs) - set(value):
            raise ValueError(f"the kind '{name}' needs {min(missing)}")
        if misplaced := (_FIELDS_OF_KINDS & set(value)) - {*kind.needs, *kind.may_have}:
            raise ValueError(f"the kind '{name}' takes no {min(misplaced)}")
        defaults = {"name": str(value.get("function", name)).rpartition(":")[2], "fresh": name == "fresh-instances"}
        if kind.usual_role:
            defaults["role"] = kind.usual_role
        return {**defaults, **value}


class Scoring(Policy):
    judge: Candidate | None = None

    @field_validator("judge")
    @classmethod
    def _without_sampling(cls, judge: Candidate | None) -> Candidate | None:
        return judge.model_copy(update={"temperature": judge.temperature or 0}) if judge else None


class Limits(Checked):
    """How far a cell may differ from its counterpart before a manipulation check fails."""

    balance: Share = 0.1
    length: float = Field(default=0.25, ge=0)
    vocabulary: Share = 0.25


class Experiment(Checked):
    mode: Literal["transport", "grid"] = "transport"
    seed: Seed = 0
    repeats: int = Field(default=1, ge=1, le=1000)
    tasks: list[Task] = Field(min_length=1)
    interventions: list[Intervention] = Field(default=[])
    candidates: list[Candidate] = Field(default=[])
    thresholds: Thresholds = Thresholds()
    scoring: Scoring = Scoring()
    checks: Limits = Limits()

    @model_validator(mode="after")
    def _has_distinct_names(self) -> Self:
        for what in ("tasks", "interventions", "candidates"):
            names = [each.name.casefold() for each in getattr(self, what)]
            if len(set(names)) < len(names):
                raise ValueError(f"two {what} are named '{max(names, key=names.count)}'; give each its own name")
        return self

    @model_validator(mode="after")
    def _fits_mode(self) -> Self:
        roles = [each.role for each in self.interventions if not each.stress]
        if self.mode == "grid" and self.interventions:
            raise ValueError("grid mode takes no interventions")
        if self.mode == "transport" and {"shortcut", "interface"}.isdisjoint(roles):
            raise ValueError("give an intervention with the role shortcut or interface, or set mode = 'grid'")
        needing_options = [kind for kind in ("key-position", "labels", "free-response") if self.uses(kind)]
        if needing_options and self.uses("hide-options"):
            raise ValueError(f"'{needing_options[0]}' has nothing to act on once 'hide-options' has acted; remove one")
        if any(each.stress and each.role != "interface" for each in self.interventions):
            raise ValueError("only an interface can be a stress test")
        return self

    @classmethod
    def read(cls, path: Path) -> Self:
        return cls.checked(read_toml(path), str(path))

    @property
    def audit_seed(self) -> int:
        """The seed under [thresholds], or else the experiment's."""
        return self.thresholds.seed if "seed" in self.thresholds.model_fields_set else self.seed

    def reseeded(self, seed: int) -> Self:
        """With one seed for every random choice, in place of any that the file gives."""
        seed = Thresholds.checked({"seed": seed}).seed
        return self.model_copy(update={"seed": seed, "thresholds": self.thresholds.model_copy(update={"seed": seed})})

    def uses(self, kind: str) -> bool:
        return any(spec.kind == kind for spec in self.interventions)

    def item_files(self) -> list[Path]:
        """The files of items, examples, templates and paraphrases, as the experiment names them."""
        named = [task.items for task in self.tasks] + [spec.items for spec in self.interventions]
        named += [task.template_file for task in self.tasks]
        named += [task.examples for task in self.tasks if isinstance(task.examples, Path)]
        return [path for path in named if path is not None]

    def configured(self) -> list[Candidate]:
        """The published grid protocol samples at temperature 1; matched variants are compared without sampling."""
        if not self.candidates:
            raise InputError("The experiment has no candidates. Add [[candidates]], or use --dry-run or --export.")
        usual = 1.0 if self.mode == "grid" else 0.0
        return [
            each if each.temperature is not None else each.model_copy(update={"temperature": usual})
            for each in self.candidates
        ]
