"""Headers that name what a run took, in time, money or text, and not how well it went."""

import re

import numpy as np
from numpy.typing import NDArray

from benchvalid.readers.catalogue import lookup

COST_OR_SPEED = "a cost or speed"
LENGTH = "a length"

_SUMMED = r"avg|average|mean|median|total|max|min|n|num|number\ of|p\d\d"
_STAGE = r"input|output|prompt|completion|response|reply|answer|reasoning|thinking|inference|generation|decoding|e2e"
_ANYWHERE = {
    COST_OR_SPEED: re.compile(
        rf"""\b(
            costs? | prices? | pricing | spend | spent | usd | dollars? | cents | eur | gbp | kwh | joules | co2
          | latency | latencies | ttft | ttfb | tpot | throughput | tps | qps | duration | runtime | elapsed | walltime
          | wall\ ?clock | (milli)?seconds | secs | msec | (gpu|cpu)\ hours
          | (tok|toks|tokens?|requests?|samples?|it)\ (per\ )?(s|sec|second|min|minute)
          | time | speed | sec | delay$ | ^(minutes|mins|hours)$ | ^ms\ (per\ )?(tok|token|sample|item|query|request)$
          | (total|avg|mean|gen|wall)\ s$ | ^(total|avg|mean)(cost|time|latency)$ | ^(response|run|eval)time$
          | \w*(延迟|耗时|时延|成本|价格)
          | energy\ (wh|j|use|used|per) | memory\ (gb|mb|use|usage)
          | ({_SUMMED}|{_STAGE})\ (ms|minutes|hours)
        )\b""",
        re.VERBOSE,
    ),
    LENGTH: re.compile(
        rf"""\b(
            lengths? | len | tokens | toks | verbosity
          | (token|word|char|character|line|step|turn)\ (counts?|usage|use)
          | ({_SUMMED}|{_STAGE})\ (token|words|chars|characters|lines|steps|turns|(tool\ |api\ )?calls)$
          | (words|chars|characters|steps|turns|calls)\ per | ^(words|chars|characters|turns)$
          | ^(words|chars|characters)\ (answer|response|reply)$ | ^(api|llm)\ calls$
          | ^(avg|mean|max)(len|length)$ | ^(n|num)tokens$ | ^tokencount$
        )\b""",
        re.VERBOSE,
    ),
}
_NO_OVERHEAD = re.compile(
    r"""\b(
        (length|len|cost|latency|verbosity)                     # a score that is corrected for one, or tests one
        \ (control(led)?|normali[sz]ed|norm|adjusted|corrected|debiased|penali[sz]ed|aware|sensitive|optimi[sz]ed
           |constraints?|constrained|following|generali[sz]ation|extrapolation|bench(mark)?|eval|qa)
      | (controlled|adjusted|corrected|normali[sz]ed)\ (for|by)\ (length|cost)
      | (?<!per\ )\d+[km]?\ (tokens|length|len|seconds)         # a score at a fixed size
      | (length|len)\ \d+k?(?!\ ?(th|percentile))
      | (of|about|over|in|real|and|space)\ time | test\ time\ (compute|scaling)
      | time\ (series|zones?|travel|dial|aware|sensitive|reasoning|understanding|arithmetic|bench|qa|horizons?.*)
      | speed\ (bench|qa|reading|run) | sec\ (bench|qa|eval|code|filings?) | (cyber|info|comp)\ sec
      | eur\ lex | tokens\ (f1|acc|accuracy) | runtime\ errors?
      | (max\ (new\ )?|thinking\ )tokens\ \d+k? | \d+k?\ (max|thinking)\ tokens
      | usd\ earned | (earned|earnings|profit|revenue|worth|balance)\ usd   # money that a model makes
      | ^(vending\ bench|swe\ lancer)(\ (2|diamond))?\ usd$
      | low\ (cost|latency) | ernie\ speed                      # in the names of models
    )\b""",
    re.VERBOSE,
)
_SCORE_OF_A_TASK = re.compile(r"\.(acc|accuracy|successes|passed|resolved|correct)$", re.IGNORECASE)
"""In nested JSON, what stands before such a key is the name of a task."""
_SIGNS = str.maketrans({"$": " usd ", "€": " eur ", "£": " gbp ", "#": " num ", "₂": "2"})
_CAMEL_HUMP = re.compile(r"(?<=[a-z]{2})(?=[A-Z])|(?<=[a-z])(?=[A-Z][a-z])")
_UNIT_OF_TIME = re.compile(r"\s[(\[](s|ms)[)\]]$")
_MILLISECONDS = re.compile(r"[\W_]ms$", re.IGNORECASE)


def overhead_in(header: str) -> str | None:
    """What kind of overhead the header names, whatever other words it has."""
    if _SCORE_OF_A_TASK.search(header):
        return None
    spelled = _CAMEL_HUMP.sub(" ", header).casefold().translate(_SIGNS)
    words = _NO_OVERHEAD.sub("score", " ".join(re.findall(r"[^\W_]+", spelled)))
    reason = next((reason for reason, pattern in _ANYWHERE.items() if pattern.search(words)), None)
    if reason is None and _UNIT_OF_TIME.search(header) and "score" not in words:
        return COST_OR_SPEED
    known = reason and lookup(header)
    # The catalogue passes over notes in brackets that it does not understand.
    return None if known and overhead_in("".join(re.findall(r"\(.*?\)", header))) is None else reason


def holds_milliseconds(header: str, values: NDArray[np.float64]) -> bool:
    """'mmlu_ms' is a score in Malay, unless its values are too large for one."""
    return bool(_MILLISECONDS.search(header) and (values > 100).any())
