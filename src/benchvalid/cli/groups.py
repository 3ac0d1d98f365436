"""The headings under which `--help` lists a command's flags."""

from collections.abc import Callable
from typing import Annotated, Any, TypeVar

from cyclopts import Group, Parameter
from pydantic import BaseModel, Field, create_model

from benchvalid.core.options.commands import ARGUMENTS, main_input_of

Flags = TypeVar("Flags", bound=BaseModel)

INPUTS = Group("Inputs", sort_key=1)
LABELS = Group("Labels", sort_key=2)
ANALYSIS = Group("Analysis", sort_key=3)
RUNNING = Group("Running", sort_key=4)
OUTPUT = Group("Output", sort_key=5)
CUT_OFFS = Group("Cut-offs", sort_key=6)

_MEMBERS = (
    (INPUTS, "column duplicates metric subtasks scorer reference alternative text keys"),
    (INPUTS, "against match cells name scale source packet config"),
    (INPUTS, "model template examples"),
    (RUNNING, "base_url max_tokens families"),
    (OUTPUT, "design"),
    (INPUTS, "baseline candidate"),
    (LABELS, "gold benchmarks models available blocked familiar altered shortcut_name interface_name"),
    (RUNNING, "dry_run fresh jobs scheduler draws permutations seed"),
    (OUTPUT, "out no_report verbose store export"),
    (CUT_OFFS, "floor tolerance expected_drop minimum false_discovery_rate converges_at one_trait_at"),
    (CUT_OFFS, "min_shared min_families min_reference min_spanning min_reliability"),
    (CUT_OFFS, "max_confounding max_unparsed max_tracking caution_families caution_reliability"),
)
_GROUP_OF = {name: group for group, names in _MEMBERS for name in names.split()}
"""Any other flag is listed under Analysis."""


def grouped(**special: Parameter) -> Callable[[type[Flags]], type[Flags]]:
    """Make each field of a class a flag under its heading. `special` has further settings for some of them."""

    def decorate(flags: type[Flags]) -> type[Flags]:
        fields: dict[str, Any] = {}
        for name, field in flags.model_fields.items():
            is_unset = field.default is None or field.default is False or field.default == []
            heading = Parameter(group=_GROUP_OF.get(name, ANALYSIS), show_default=not is_unset)
            annotation = Annotated[field.annotation, *field.metadata, heading, special.get(name, Parameter())]  # type: ignore[name-defined]
            fields[name] = (annotation, Field(default=field.default, description=field.description))
        return Parameter(name="*")(create_model(flags.__name__, __base__=flags, **fields))

    return decorate


def argument_of(function: str, name: str | None = None) -> Parameter:
    """A command's argument, described as the public function describes it. By default, its main input."""
    return Parameter(help=ARGUMENTS[function][name or main_input_of(function)], group=INPUTS)
