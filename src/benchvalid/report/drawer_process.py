"""The program that `drawer` starts. It imports nothing of ours, so that it starts quickly."""

import faulthandler
import json
import os
import pickle
import signal
import sys

_MOST_SECONDS = 300
"""For one figure. An engine that is short of memory can also hang."""


def serve() -> None:
    """Answer each line of standard input, which names a function of vl-convert and its arguments."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # A notebook that is interrupted goes on, and will draw again.
    answers = os.fdopen(os.dup(sys.stdout.fileno()), "wb")
    # Whatever the engine prints must not pass for an answer.
    os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    import vl_convert

    for request in sys.stdin.buffer:
        function, arguments = json.loads(request)
        faulthandler.dump_traceback_later(_MOST_SECONDS, exit=True)
        pickle.dump(getattr(vl_convert, function)(**arguments), answers)
        answers.flush()
        faulthandler.cancel_dump_traceback_later()
        # A warning about this figure must not pass for the reason that a later one fails.
        sys.stderr.seek(0)
        sys.stderr.truncate()


if __name__ == "__main__":
    try:
        serve()
    except Exception as error:
        sys.exit(f"{type(error).__name__}: {error}")
