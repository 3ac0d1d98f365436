from pathlib import Path

from cyclopts import Parameter

import benchvalid
from benchvalid.cli.app import Call, app
from benchvalid.cli.flags import Output, Stored, UnderLock
from benchvalid.cli.terminal import say
from benchvalid.core.options import Seed


@Parameter(name="*")
class Flags(Output, UnderLock, Stored):
    dry_run: bool = False
    """Show prompts, calls and approximate tokens, and call no model."""
    export: Path | None = None
    """Write the variants as JSON Lines for another harness, and call no model."""
    seed: Seed | None = None
    """Seed of every random choice. Default: the experiment's, or 0."""


@app.command(sort_key=6)
def run(experiment: Path, /, *, flags: Flags | None = None) -> None:
    """Build matched variants, run my models on them, audit the result.

    Args:
        experiment: A TOML file of tasks, interventions and candidates.
    """
    call = Call("run", flags)
    store = call.options.setdefault("store", call.out / "replies.sqlite")
    result = benchvalid.run(experiment, **call.options)
    if result.kind == "plan":
        # A plan must not replace the result of a run in the same folder.
        call.out = call.out / "plan" if store.exists() and (call.out / "result.json").exists() else call.out
        sample = result.tables["sample"]
        for row in (
            sample.filter(item_family=sample["item_family"][0]).to_dicts() if call.options.get("dry_run") else ()
        ):
            say(f"{row['cell']} (target: {row['target']})", "bold")
            for line in [*row["prompt"].splitlines(), ""]:
                say(line, indent="    ")
    call.finish(result)
