"""Headers that name what a run took, in time, money or text, and not how well it went."""

import re

from benchvalid.readers.catalogue import lookup

COST_OR_SPEED = "a cost or speed"
LENGTH = "a length"

_SUMMED = r"avg|average|mean|median|total|max|min|n|num|number\ of|p\d\d"
_STAGE = r"input|output|prompt|completion|response|reply|answer|reasoning|thinking|inference|generation|decoding|e2e"
_ANYWHERE = {
    COST_OR_SPEED: re.compile(
        rf"""\b(
            costs? | prices? | pricing | spend | spent | usd | dollars? | cents | eur | kwh | joules | co2
          | latency | latencies | ttft | ttfb | tpot | throughput | tps | qps | duration | runtime | elapsed | walltime
          | wall\ ?clock | (milli)?seconds | secs | msec | (gpu|cpu)\ hours
          | (tok|toks|tokens?|requests?|samples?|it)\ (per\ )?(s|sec|second|min|minute)
          | (?<!\bof\ )(?<!\babout\ )(?<!\bover\ )(?<!\bin\ )(?<!\breal\ )(?<!\band\ )
            time(?=$|\ (s|ms|sec|min|mins|minutes|h|hours|per|to|taken|used|{_SUMMED})\b)
          | ({_SUMMED}|{_STAGE})\ (speed|ms|sec|minutes|hours)
        )\b""",
        re.VERBOSE,
    ),
    LENGTH: re.compile(
        rf"""\b(
            lengths? | len | tokens | toks | verbosity
          | (token|word|char|character|line|step|turn)\ (counts?|usage|use)
          | ({_SUMMED}|{_STAGE})\ (token|words|chars|characters|lines|steps|turns|(tool\ |api\ )?calls)$
          | (words|chars|characters|steps|turns|calls)\ per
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
      | low\ (cost|latency) | time\ horizons?.*
    )\b""",
    re.VERBOSE,
)
_CAMEL_HUMP = re.compile(r"(?<=[a-z]{2})(?=[A-Z])")
_UNIT_OF_TIME = re.compile(r"\s[(\[](s|sec|ms)[)\]]$")


def overhead_in(header: str) -> str | None:
    """What kind of overhead the header names, whatever other words it has."""
    spelled = _CAMEL_HUMP.sub(" ", header).casefold().replace("$", " usd ").replace("#", " num ").replace("₂", "2")
    words = _NO_OVERHEAD.sub("score", " ".join(re.findall(r"[^\W_]+", spelled)))
    reason = next((reason for reason, pattern in _ANYWHERE.items() if pattern.search(words)), None)
    if reason is None and _UNIT_OF_TIME.search(header) and "score" not in words:
        return COST_OR_SPEED
    known = reason and lookup(header)
    # The catalogue passes over notes in brackets that it does not understand.
    return None if known and overhead_in("".join(re.findall(r"\(.*?\)", header))) is None else reason
