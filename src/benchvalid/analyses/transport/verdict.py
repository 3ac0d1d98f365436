"""The three-way verdict, from equivalence tests of the simple effects."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from benchvalid.analyses.transport.design import FEWEST_FAMILIES, Design
from benchvalid.analyses.transport.grade import SIMPLE_EFFECTS
from benchvalid.core.text import listing, number, stated
from benchvalid.stats.equivalence import Difference

REFUTING_TAIL = 0.005
"""Ten one-sided tests share 5%."""
CEILING = 95
_PLANNING_TAILS = (0.0065, 0.0003)
"""Tails that give the supporting and the refuting tests 80% power."""


@dataclass(frozen=True)
class Verdict:
    verdict: str
    reason: str
    families_needed: int | None = None
    violated: tuple[str, ...] = ()
    """Which of shortcut, interface and floor were shown to fail."""


def simple_effects(design: Design) -> dict[str, Difference]:
    found = {}
    for interface, own in design.altered.items():
        cells = {**design.cells, **own}
        for name in SIMPLE_EFFECTS:
            found[design.label(name, interface)] = Difference.of(cells[name[0]].values, cells[name[2]].values)
    return found


def judge(design: Design, floor: float, tolerance: float, *, engaged: bool, obstacles: Sequence[str] = ()) -> Verdict:
    """`engaged` is whether a positive control moved. Each of `obstacles` rules out support."""
    if not design.complete:
        return Verdict("undecidable", "a cell has no scores")
    effects = simple_effects(design)
    families = min(effect.families for effect in effects.values())
    if families < FEWEST_FAMILIES:
        return Verdict("undecidable", f"a verdict takes {FEWEST_FAMILIES} item families in every cell", 100)
    tail = REFUTING_TAIL / len(design.altered)
    large = {name: effect for name, effect in effects.items() if effect.beyond(tolerance, tail)}
    low = {name: cell for name, cell in design.blocked.items() if cell.interval(1 - 2 * tail).high < floor}
    if large or low:
        reasons, violated = [], [_cause(name) for name in large]
        if low:
            name = min(low, key=lambda name: low[name].mean)
            reasons.append(
                f"with the shortcut blocked it scores {stated(low[name].interval().row(), 1)} (cell {name}), "
                f"under the floor of {floor:g}"
            )
        if large:
            name = max(large, key=lambda name: abs(large[name].mean))
            reasons.append(
                f"the {_cause(name)} moves it by {number(abs(large[name].mean), 1)} points ({name}), beyond the "
                f"tolerance of {tolerance:g}"
            )
        return Verdict("refuted", ", and ".join(reasons), None, tuple(sorted({*violated, *["floor"] * bool(low)})))
    guards = list(obstacles)
    if not all(effect.paired for effect in effects.values()):
        guards.append("the cells hold different item families, so a difference may come from the items")
    if min(cell.mean for cell in design.cells.values()) >= CEILING and not engaged:
        guards.append(f"every cell is at {CEILING} or more and no positive control moved; add one, or harder items")
    if guards:
        return Verdict("undecidable", "; and ".join(guards))
    wide = [name for name, effect in effects.items() if not effect.within(tolerance)]
    near = [name for name, cell in design.blocked.items() if not cell.interval(0.9).low >= floor]
    if not wide and not near:
        return Verdict(
            "supported", f"every simple effect is within {tolerance:g} points, and the floor clears {floor:g}"
        )
    needed = _families_needed(design, list(effects.values()), families, floor, tolerance)
    doubts = [f"the effect of the {listing(dict.fromkeys(map(_cause, wide)))} may exceed the tolerance"] * bool(wide)
    doubts += [f"cell {listing(near, 4)} may be under the floor"] * bool(near)
    remedy = f"about {needed:,} item families would decide it" if needed else "it is too near a threshold to decide"
    return Verdict("undecidable", f"with {families:,} item families, {' and '.join(doubts)}; {remedy}", needed)


def _cause(effect: str) -> str:
    return "shortcut" if effect[:3] in ("A-C", "B-D") else "interface"


def _families_needed(design: Design, effects: list[Difference], now: int, floor: float, tolerance: float) -> int | None:
    """The fewest that would likely decide it either way, if the estimates stayed put."""
    support, refute = _PLANNING_TAILS
    for size in np.geomspace(now + 1, max(100_000, 2 * now), 80):
        larger = [effect.with_families(math.ceil(size)) for effect in effects]
        cells = [[cell.interval(1 - 2 * t, size / now) for t in (support, refute)] for cell in design.blocked.values()]
        holds = all(e.within(tolerance, support) for e in larger) and all(cell.low >= floor for cell, _ in cells)
        if holds or any(e.beyond(tolerance, refute) for e in larger) or any(cell.high < floor for _, cell in cells):
            step = 10 ** max(int(math.log10(size)) - 1, 0)
            return int(math.ceil(size / step) * step)
    return None
