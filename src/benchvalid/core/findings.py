"""What an audit has to say: outcomes, each declared once with its consequences, and the findings made of them."""

import pkgutil
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import KW_ONLY, dataclass
from enum import IntEnum, StrEnum
from functools import cache
from importlib import import_module
from types import ModuleType
from typing import TYPE_CHECKING, Literal, get_args

from benchvalid.core.text import listing
from benchvalid.errors import InputError

if TYPE_CHECKING:
    from benchvalid.core.tables import TableRow

PASSED, FAILED, NO_PASS = 0, 1, 3
"""A gate's exit statuses."""
_MOST_NAMED = 4

Severity = Literal["alert", "result", "warning", "info"]
"""Most important first: evidence against a score, any other answer, a caution about the data, a record of a choice."""


class Prominence(StrEnum):
    """What the terminal's short summary does with a finding."""

    LEADS = "leads"
    """It answers for the user's own benchmarks, and comes before everything else."""
    ALWAYS = "always"
    """Nothing may crowd it out, as with the next command to run or an unfair comparison."""
    ASKED = "asked"
    """It answers an option that the user gave, so the first few of its code are shown."""
    USUAL = "usual"
    """It is shown as its severity earns. A warning about how the input was read is always shown, in short."""
    IF_ROOM = "if-room"
    """It can wait for room, as a warning about scores that were read as given can."""
    GUESS = "guess"
    """An answer repeats it by marking its subjects as guessed."""


@dataclass(frozen=True)
class Finding:
    """One statement about the data. `code` is stable; `message` and `remedy` are for people and may be reworded."""

    code: str
    severity: Severity
    subject: str
    """What it is about, in words. Programs should read `subjects`, since a name may hold a comma."""
    message: str
    remedy: str = ""
    subjects: tuple[str, ...] = ()
    """Each name that it is about. By default, `subject` alone."""
    evidence: str = ""
    """The table that holds its numbers, if there is one."""
    doubts_input: bool = False
    """Whether it says that some of the given scores are probably wrong. Every summary shows it, with its remedy."""
    headline: str = ""
    """The same in a few words, where the answer quotes it."""
    prominence: Prominence = Prominence.USUAL
    row: tuple[str, ...] = ()
    """The text in the row of `evidence` that it rests on, where its subjects do not single that row out."""

    @property
    def leads(self) -> bool:
        return self.prominence is Prominence.LEADS

    def __post_init__(self) -> None:
        if not self.subjects and self.subject:
            object.__setattr__(self, "subjects", (self.subject,))


def by_importance(findings: Iterable[Finding]) -> list[Finding]:
    """Sort by severity and drop repeats, keeping the given order within one severity.

    Those that lead come first of all, and those that doubt the input first within their severity.
    """
    place = get_args(Severity).index
    return sorted(
        dict.fromkeys(findings),
        key=lambda finding: (not finding.leads, place(finding.severity), not finding.doubts_input),
    )


class Effect(IntEnum):
    """What an outcome does to a gate. The strongest one found decides."""

    NONE = 0
    BLOCKS_IF_STRICT = 1
    BLOCKS = 2
    """The gate could not look."""
    FAILS = 3

    def exit_status(self, *, strict: bool) -> int:
        if self is Effect.FAILS:
            return FAILED
        if self is Effect.BLOCKS or (strict and self is Effect.BLOCKS_IF_STRICT):
            return NO_PASS
        return PASSED


@dataclass(frozen=True)
class Outcome:
    """One answer, declared at the top of its module. Several may share a code.

    Its sentence, remedy and headline are templates. `{names}` lists the subjects, and `about` takes the other fields.
    """

    code: str
    severity: Severity
    sentence: str
    remedy: str = ""
    _: KW_ONLY
    headline: str = ""
    """The same in a few words, for the answer to quote."""
    meaning: str = ""
    """What the reference of codes says of it, where the sentence is mostly blanks."""
    prominence: Prominence = Prominence.USUAL
    doubts_input: bool = False
    """Whether it says that some of the given scores are probably wrong."""
    effect: Effect = Effect.NONE
    counts_against_claim: bool = False
    """Whether it shows that its subject, a benchmark or a concept, cannot carry a claim."""
    about_concepts: bool = False
    """Whether those subjects are concepts. A benchmark may have the name of one."""

    def about(
        self,
        subjects: str | Iterable[str],
        evidence: "type[TableRow] | TableRow | None" = None,
        /,
        *,
        subject: str | None = None,
        **facts: object,
    ) -> Finding:
        """The finding that it holds for one name or several.

        Args:
            subjects: Each name that it is about.
            evidence: The table that holds its numbers, or the very row.
            subject: What it is about in words, if not the names with commas between.
            facts: The fields of the templates.
        """
        names = (subjects,) if isinstance(subjects, str) else tuple(dict.fromkeys(subjects))
        facts = {"names": listing(names, _MOST_NAMED)} | facts
        return Finding(
            self.code,
            self.severity,
            ", ".join(names) if subject is None else subject,
            self.sentence.format_map(facts),
            self.remedy.format_map(facts),
            tuple(filter(None, names)),
            evidence.table if evidence else "",
            self.doubts_input,
            self.headline.format_map(facts),
            self.prominence,
            () if evidence is None or isinstance(evidence, type) else evidence.texts(),
        )

    def gave(self, finding: Finding) -> bool:
        return finding.code == self.code


@cache
def outcomes_in(package: str) -> tuple[Outcome, ...]:
    """Every outcome that the modules of a package hold at their top level."""
    values = [value for module in modules_in(package) for value in vars(module).values()]
    return tuple(dict.fromkeys(value for value in values if isinstance(value, Outcome)))


def modules_in(package: str) -> list[ModuleType]:
    modules = [import_module(package)]
    for module in pkgutil.walk_packages(modules[0].__path__, f"{package}."):
        with suppress(InputError):  # A backend whose extra is not installed. None declares an outcome.
            modules.append(import_module(module.name))
    return modules
