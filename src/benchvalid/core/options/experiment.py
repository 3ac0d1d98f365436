"""The experiment file, and the options of scoring."""

import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any, Literal, Self

from pydantic import Field, field_validator, model_validator

from benchvalid.core.options import Checked, Names, Seed, Share, read_toml
from benchvalid.core.options.transport import Thresholds
from benchvalid.errors import InputError

Scorer = Literal["choice", "number", "exact", "f1", "rouge", "refusal", "judge", "pairwise"]
Role = Literal["shortcut", "interface", "positive", "negative", "baseline"]
KINDS: dict[str, tuple[Role | None, tuple[str, ...], tuple[str, ...]]] = {
    "key-position": ("shortcut", (), ()),
    "reverse-cue": ("shortcut", ("cues",), ()),
    "swap-names": ("shortcut", ("names",), ("replacements",)),
    "fresh-instances": ("shortcut", (), ()),
    "matched-items": ("shortcut", ("items",), ()),
    "layout": ("interface", ("layout",), ()),
    "labels": ("interface", ("labels",), ()),
    "free-response": ("interface", (), ()),
    "instruction": ("interface", ("text",), ()),
    "paraphrase": ("interface", (), ("items",)),
    "options-only": ("baseline", (), ()),
    "function": (None, ("function",), ()),
}
"""Each kind of intervention with its usual role, the fields it needs and those it may have."""
_SECRET = re.compile(r"api.?key|secret|password|authorization|(^|_)token$|credential", re.IGNORECASE)


class Candidate(Checked):
    """A configured system. It can also be a judge."""

    name: str = ""
    backend: Literal["python", "local", "inspect"]
    model: str = Field(min_length=1)
    """FILE.py:FUNCTION, a Hugging Face name or folder, or an Inspect model."""
    revision: str | None = None
    method: Literal["generate", "logprob"] = "generate"
    chat_template: bool = True
    system: str | None = None
    temperature: float | None = Field(default=None, ge=0)
    max_tokens: int = Field(default=512, ge=1)
    tools: Names = Field(default=[])
    """Tools that the system uses inside, for the manifest."""
    base_url: str | None = None
    api_key_env: str | None = Field(default=None, pattern=r"^[A-Z_][A-Z0-9_]*$")
    arguments: dict[str, Any] = Field(default={})
    """Passed to the function, to `from_pretrained` or to the Inspect provider."""
    concurrency: int | None = Field(default=None, ge=1, le=1000)
    batch_size: int = Field(default=8, ge=1)
    retries: int = Field(default=3, ge=0)
    timeout: int = Field(default=120, ge=1)

    @model_validator(mode="before")
    @classmethod
    def _from_short_form(cls, value: Any) -> Any:
        if isinstance(value, str):
            value = dict(zip(("backend", "model"), value.split(":", 1), strict=False))
        if isinstance(value, Mapping):
            # Checked here, since the usual message would repeat the value.
            key_as_name = not re.fullmatch(r"[A-Z_][A-Z0-9_]*", str(value.get("api_key_env") or "X"))
            if _holds_secret(value) or key_as_name or re.search(r"@|[?&]\w*(key|token)=", str(value.get("base_url"))):
                raise ValueError("keep keys out of this file; put the variable's name in api_key_env")
            return {"name": value.get("model", ""), **value}
        return value

    @model_validator(mode="after")
    def _fits_backend(self) -> Self:
        own = {"local": ("revision", "method", "chat_template"), "inspect": ("base_url", "api_key_env")}
        for backend, names in own.items():
            if backend != self.backend and (wrong := self.model_fields_set & set(names)):
                raise ValueError(f"{min(wrong)} is for the backend '{backend}'")
        return self


def _holds_secret(value: Mapping[str, Any]) -> bool:
    return any(
        (key != "api_key_env" and _SECRET.search(key)) or (isinstance(each, Mapping) and _holds_secret(each))
        for key, each in value.items()
    )


class Task(Checked):
    name: str = Field(min_length=1)
    items: Path | None = None
    generator: str | None = None
    """FILE.py:FUNCTION, called once for each item family."""
    families: int | None = Field(default=None, ge=1)
    """How many to generate, or at most how many to draw from `items`."""
    scorer: Scorer | None = None
    instruction: str | None = None
    system: str | None = None

    @model_validator(mode="after")
    def _has_one_source(self) -> Self:
        if (self.items is None) == (self.generator is None) or (self.generator and not self.families):
            raise ValueError("give either items, or a generator with a number of families")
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
    labels: Literal["letters", "lowercase", "numbers", "roman"] | list[str] | None = None
    text: str | None = None
    function: str | None = None

    @model_validator(mode="before")
    @classmethod
    def _with_defaults(cls, value: Any) -> Any:
        if not isinstance(value, Mapping):
            return value
        if (kind := str(value.get("kind", "function"))) not in KINDS:
            raise ValueError(f"there is no kind '{kind}'; choose from {', '.join(KINDS)}")
        role, needed, allowed = KINDS[kind]
        others = {name for _, *groups in KINDS.values() for group in groups for name in group} - {*needed, *allowed}
        if missing := set(needed) - set(value):
            raise ValueError(f"the kind '{kind}' needs {min(missing)}")
        if wrong := others & set(value):
            raise ValueError(f"the kind '{kind}' takes no {min(wrong)}")
        name = str(value.get("function", kind)).rpartition(":")[2]
        return {"name": name, "fresh": kind == "fresh-instances", **({"role": role} if role else {}), **value}


class Policy(Checked):
    refused: Literal["wrong", "missing", "correct"] = "wrong"
    """How a refusal counts."""
    unparsed: Literal["wrong", "missing"] = "wrong"
    """How an unparsed, empty or truncated reply counts."""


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
    def _is_whole(self) -> Self:
        for what in ("tasks", "interventions", "candidates"):
            names = [each.name.casefold() for each in getattr(self, what)]
            if len(set(names)) < len(names):
                raise ValueError(f"two {what} are named '{max(names, key=names.count)}'; give each its own name")
        roles = [each.role for each in self.interventions if not each.stress]
        if self.mode == "grid" and self.interventions:
            raise ValueError("grid mode takes no interventions")
        if self.mode == "transport" and not {"shortcut", "interface"} <= set(roles):
            raise ValueError(
                "give an intervention with the role shortcut and one with the role interface, or set mode = 'grid'"
            )
        if any(each.stress and each.role != "interface" for each in self.interventions):
            raise ValueError("only an interface can be a stress test")
        if any(task.scorer == "pairwise" for task in self.tasks):
            raise ValueError("the scorer 'pairwise' is for `benchvalid score`")
        if any(task.scorer == "judge" for task in self.tasks) and not self.scoring.judge:
            raise ValueError("the scorer 'judge' needs [scoring.judge]")
        return self

    @classmethod
    def read(cls, path: Path) -> Self:
        return cls.checked(read_toml(path), str(path))

    def configured(self) -> list[Candidate]:
        """The published grid protocol samples at temperature 1; matched variants are compared without sampling."""
        if not self.candidates:
            raise InputError("The experiment has no candidates. Add [[candidates]], or use --dry-run or --export.")
        usual = 1.0 if self.mode == "grid" else 0.0
        return [
            each if each.temperature is not None else each.model_copy(update={"temperature": usual})
            for each in self.candidates
        ]
