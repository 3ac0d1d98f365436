"""The command line: arguments, terminal output and exit status."""

import sys
import traceback
from collections.abc import Sequence
from pathlib import Path

CRASHED = 4
"""Python would exit with 1, which a gate reads as 'worse'."""
_LONGEST_CAUSE = 300


def main(arguments: Sequence[str] | None = None) -> int:
    """Run one command and return its exit status."""
    try:
        from benchvalid.cli.arguments import run_command  # A broken installation is a crash too.

        return run_command(arguments)
    except BaseException as error:  # A panic in compiled code is no Exception.
        last = traceback.extract_tb(error.__traceback__)[-1]
        cause = ascii(error)[:_LONGEST_CAUSE]
        print(
            f"Error: benchvalid crashed at {Path(last.filename).name}, line {last.lineno}, and gives no verdict: "
            f"{cause}. The same call from Python shows the whole traceback.",
            file=sys.stderr,
        )
        return CRASHED
