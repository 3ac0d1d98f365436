"""The published four-number audit."""

from dataclasses import dataclass
from numbers import Real
from typing import Literal

from benchvalid.core.text import listing
from benchvalid.errors import InputError

Grade = Literal["transport-supported", "promising-but-confounded", "insufficient-evidence"]
SIMPLE_EFFECTS = ("A-B", "A-C", "B-D", "C-D")
CONTRASTS = {
    "shortcut": (0.5, 0.5, -0.5, -0.5),
    "interface": (0.5, -0.5, 0.5, -0.5),
    "interaction": (1, -1, -1, 1),
    "A-B": (1, -1, 0, 0),
    "A-C": (1, 0, -1, 0),
    "B-D": (0, 1, 0, -1),
    "C-D": (0, 0, 1, -1),
}
_ROUNDING = 1e-9
"""80.4 - 72.4 is 8, though floating point makes it a hair more."""


@dataclass(frozen=True)
class FourCellAudit:
    """Effects in points. `caution` is empty unless the grade passes while a simple effect exceeds the tolerance."""

    canonical: float
    shortcut_effect: float
    interface_effect: float
    interaction: float
    transport_floor: float
    grade: Grade
    caution: str = ""


def audit(a: float, b: float, c: float, d: float, *, minimum_floor: float, nuisance_tolerance: float) -> FourCellAudit:
    """The Construct Transport Audit of four scores from 0 to 100.

    The shortcut is available in `a` and `b`, and blocked in `c` and `d`. The interface is familiar in `a` and `c`.
    """
    check_points(a=a, b=b, c=c, d=d, minimum_floor=minimum_floor, nuisance_tolerance=nuisance_tolerance)
    effects, floor = effects_of((a, b, c, d)), min(c, d)
    grade = grade_of(effects, floor, minimum_floor, nuisance_tolerance)
    caution = hidden_effects(effects, nuisance_tolerance) if grade == "transport-supported" else ""
    return FourCellAudit(a, effects["shortcut"], effects["interface"], effects["interaction"], floor, grade, caution)


def check_points(**values: object) -> None:
    for name, value in values.items():
        if isinstance(value, bool) or not isinstance(value, Real) or not 0 <= float(value) <= 100:
            raise InputError(f"{name} is {value!r}. Give every score and threshold in points, from 0 to 100.")


def effects_of(cells: tuple[float, ...]) -> dict[str, float]:
    return {name: sum(w * cell for w, cell in zip(weights, cells, strict=True)) for name, weights in CONTRASTS.items()}


def grade_of(effects: dict[str, float], floor: float, minimum: float, tolerance: float) -> Grade:
    if floor < minimum - _ROUNDING:
        return "insufficient-evidence"
    largest = max(abs(effects["shortcut"]), abs(effects["interface"]))
    return "transport-supported" if largest <= tolerance + _ROUNDING else "promising-but-confounded"


def hidden_effects(effects: dict[str, float], tolerance: float) -> str:
    large = [f"{name} is {effects[name]:.3g}" for name in SIMPLE_EFFECTS if abs(effects[name]) > tolerance + _ROUNDING]
    return f"The averages hide simple effects beyond the tolerance of {tolerance:g}: {listing(large)}." * bool(large)
