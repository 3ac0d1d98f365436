"""What a header says about its column."""

import re
from collections.abc import Collection, Mapping, Sequence
from functools import lru_cache

from benchvalid.core.findings import Finding
from benchvalid.core.scale import Scale
from benchvalid.core.scores import NOT_LISTED
from benchvalid.core.text import listing, name_key
from benchvalid.readers import roles
from benchvalid.readers.catalogue import lookup
from benchvalid.readers.scores.overheads import COST_OR_SPEED, overhead_in

MODEL, BENCHMARK, ITEM, SCORE = roles.MODEL, roles.BENCHMARK, roles.ITEM, roles.PLAIN_SCORE
EXPECTED = (*MODEL, *BENCHMARK, *SCORE, *ITEM)

SUMMARY = "a summary of other scores"
COUNT = "a count"
SETTING = "a setting of the run"
MARGIN = "a margin of error"
AS_FAMILY = "used as the model family"
AS_DATE = "used as the release date"
AS_SETTING = "used to tell one model's candidates apart"
AS_DIRECTION = "used as the direction of each benchmark"
AS_REPEAT = "used to tell one model's repeats apart, which were averaged"
_USED = (AS_FAMILY, AS_DATE, AS_SETTING, AS_DIRECTION, AS_REPEAT)
_REPORTED_ELSEWHERE = (NOT_LISTED, *_USED)
_SAMPLE = 60

_AVERAGE = "average|avg|mean|median|overall|total|sum|aggregate|composite"
_REASONS = {
    SUMMARY: rf"((weighted|macro|micro|global|grand) )?({_AVERAGE})( ({_AVERAGE}|scores?|acc|accuracy|win ?rate|all))*"
    r"( of \d+( \w+)?)?",
    "a rank or row number": r"((overall|mean|avg|average|arena) )?(rank|ranking|position|place)( ub)?"
    r"|(\w+ )+(?<!reciprocal )rank|index|idx|id|row|no|",
    "a size": r"((model|active|total|n|num|number of|no of|log|log10|training|train|pre ?training) )*"
    r"(size|params?|parameters?|param(eter)? count|flops?|compute|tokens|data size|layers)( (in )?([bmt]|billions?))?"
    r"|(context|ctx)( len| length| window| size)?|(hidden|vocab|(training )?dataset|file) size"
    r"|max tokens|v?ram( gb)?|(gpu|peak) memory|memory gb",
    SETTING: r"temperature|top [pk]|batch size|learning rate|(training |global )?(steps?|epochs?)"
    r"|(thinking|reasoning) budget",
    "a date": r"(\w+ )*(date|year|timestamp|cutoff)|released?|created( at)?|updated( at)?"
    r"|date (of )?(release|released|added|created|published|submitted|evaluated|updated|tested)",
    COST_OR_SPEED: r"(input|output) (per )?1[mk]( tokens)?",
    COUNT: r"n|count|votes|likes|downloads|hub|(\w+ )?seed|version|(n |num |k )?(few ?)?shots?"
    r"|(\w+ )?games|(\w+ )*(samples|(n|num|number of) (items|examples|questions))|(\w+ )+(?<!\bof )(?<!\bat )n"
    r"|(n|num|number of) (wins|draws|ties|losses|battles|votes|total|tasks|runs|trials)( base)?|test cases",
    "a direction": r"(higher|lower) (is )?better|better|polarity|direction",
    MARGIN: r"(.* )?(stderr|std|stdev|std (err|error|dev)|standard (error|deviation)|se|sd|ci|ci95)"
    r"|(.* )?(ci|ci95) (low|lower|lo|high|upper|hi)|(.* )?(lower|upper) (bound|ci|limit)"
    r"|(\w+ )*(rating|score|elo|rate|acc|accuracy) (lower|upper|q\d{2,3}|quantile \d+)|q(025|975)|variance",
}
_PATTERNS = {reason: re.compile(pattern) for reason, pattern in _REASONS.items()}
_BRACKETED_ERROR = re.compile(r"[(\[](stderr|std\.?( ?(err|error|dev)\.?)?|s\.?[ed]\.?|(95% )?ci)[)\]]$", re.IGNORECASE)
_JSON_CONTAINER = re.compile(r"^(scores|results|metrics|benchmarks|evals|tasks)\.", re.IGNORECASE)
_ARROW = re.compile(r"\s*[(\[]?(?:[↓⬇▼↑⬆▲]|(?:lower|higher) is better)\ufe0f?[)\]]?", re.IGNORECASE)


@lru_cache(maxsize=16384)
def non_score_reason(header: str) -> str | None:
    """Why a column so headed is no benchmark. 'MMLU average' stays one, while 'MMLU latency' does not."""
    if _BRACKETED_ERROR.search(header):
        return MARGIN
    if header.lower().endswith("(n)"):
        return COUNT
    bare = re.sub(r"\(.*?\)|\[.*?\]", " ", name_key(header)).strip() or name_key(header)
    words = " ".join(re.findall(r"[^\W_]+", bare))
    return next((reason for reason, pattern in _PATTERNS.items() if pattern.fullmatch(words)), None) or overhead_in(
        header
    )


class Listed:
    """The names in the user's benchmarks table; false when there is none."""

    def __init__(self, names: Collection[str], prefix: str = "", ranges: Mapping[str, Scale] | None = None) -> None:
        self._keys = {name_key(name) for name in names}
        self._prefix = prefix
        self.ranges = ranges
        """By name key, the ends that the table gives. None for a command that takes no such table."""

    def ignoring(self, prefix: str) -> "Listed":
        """The same names, for a table whose headers put this prefix before each benchmark."""
        return Listed(self._keys, prefix, self.ranges)

    def __bool__(self) -> bool:
        return bool(self._keys)

    def __contains__(self, header: str) -> bool:
        return name_key(self.name(header)) in self._keys

    def name(self, header: str) -> str:
        """The benchmark's name: the header without its arrow or 'scores.', unless the user's table has that too."""
        if name_key(header) in self._keys:
            return header
        return _ARROW.sub("", _JSON_CONTAINER.sub("", header.removeprefix(self._prefix))).strip() or header


def benchmark_share(names: Sequence[str], listed: Listed) -> float:
    """The share of names known as benchmarks, from the user's table or the catalogue."""
    sample = names[:_SAMPLE]
    return sum(name in listed or lookup(listed.name(name)) is not None for name in sample) / max(1, len(sample))


def left_out_findings(left_out: Mapping[str, str]) -> tuple[Finding, ...]:
    """One finding for all columns that are no scores. Unlisted benchmarks are reported when labels are attached."""
    named = [f"'{header}' ({reason})" for header, reason in left_out.items() if reason not in _REPORTED_ELSEWHERE]
    findings = []
    if used := [f"'{header}' was {reason}" for header, reason in left_out.items() if reason in _USED]:
        findings.append(Finding("model-columns", "info", "scores", f"The column {listing(used)}."))
    if not named:
        return tuple(findings)
    message = f"Not read as benchmarks: {listing(named, 40)}."
    remedy = "To use one as a benchmark, list it in a benchmarks table (--benchmarks)."
    return (Finding("non-score-columns", "warning", "scores", message, remedy), *findings)
