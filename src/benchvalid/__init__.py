"""Does this AI benchmark score mean what its label says?"""

from importlib import import_module
from typing import TYPE_CHECKING

from benchvalid.core.findings import Finding
from benchvalid.errors import InputError

if TYPE_CHECKING:
    from benchvalid.api.claim import claim_check, claim_init, claim_lock
    from benchvalid.api.compare import compare
    from benchvalid.api.demo import demo
    from benchvalid.api.exposure import exposure
    from benchvalid.api.items import items
    from benchvalid.api.judge import judge
    from benchvalid.api.report import Report
    from benchvalid.api.result import Result, load
    from benchvalid.api.run import run
    from benchvalid.api.scan import scan
    from benchvalid.api.score import score
    from benchvalid.api.transport import transport
    from benchvalid.api.validity import validity
    from benchvalid.audits.transport.grade import audit

__all__ = [
    "Finding",
    "InputError",
    "Report",
    "Result",
    "audit",
    "claim_check",
    "claim_init",
    "claim_lock",
    "compare",
    "demo",
    "exposure",
    "items",
    "judge",
    "load",
    "run",
    "scan",
    "score",
    "transport",
    "validity",
]

_HOMES = {
    "audit": "audits.transport.grade",
    "Report": "api.report",
    **dict.fromkeys(("Result", "load"), "api.result"),
    **dict.fromkeys(("claim_check", "claim_init", "claim_lock"), "api.claim"),
}
"""The module that holds each name, where it is not the module of that name in `api`."""

if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        """Import on first use, so that `benchvalid --help` loads no numerical library."""
        if name == "__version__":
            return import_module("importlib.metadata").version("benchvalid")
        if name not in __all__:
            raise AttributeError(f"module 'benchvalid' has no attribute '{name}'")
        home = _HOMES.get(name, f"api.{name}")
        member = getattr(import_module(f"benchvalid.{home}"), name)
        if not isinstance(member, type):
            member = import_module("benchvalid.api.public").published(member)
        globals()[name] = member
        return member

    def __dir__() -> list[str]:
        return __all__
