"""What a header says about its column."""

import re
from collections.abc import Collection, Mapping
from functools import lru_cache

from benchvalid.core.findings import Finding
from benchvalid.core.text import listing, name_key

MODEL = ("model", "model_name", "model_id", "models", "model/adapter", "llm", "system")
BENCHMARK = ("benchmark", "benchmark_name", "benchmarks", "task", "task_name", "dataset", "eval", "scenario")
SCORE = ("score", "value")
ITEM = ("item", "item_id", "question_id", "doc_id", "sample_id")
FAMILY = ("family", "model_family")
RELEASE_DATE = ("release_date", "released", "date_released", "release")
EXPECTED = (*MODEL, *BENCHMARK, *SCORE, *ITEM)

NOT_LISTED = "not in the benchmarks table"
SUMMARY = "a summary of other scores"

_AVERAGE = "average|avg|mean|median|overall|total|sum|aggregate|composite"
_REASONS = {
    SUMMARY: rf"((weighted|macro|micro|global|grand) )?({_AVERAGE})( ({_AVERAGE}|scores?|acc|accuracy|win ?rate|all))*",
    "a rank or row number": r"((overall|mean|avg|average|arena) )?(rank|ranking|position|place)( ub)?"
    r"|index|idx|id|row|no|",
    "a size": r"((model|active|total|n|num|number of|no of|log|log10|training|train|pre ?training) )*"
    r"(size|params?|parameters?|param(eter)? count|flops?|compute|tokens|data size|layers)( (in )?([bmt]|billions?))?"
    r"|context( length| window| size)?",
    "a date": r"(\w+ )?(date|year|timestamp|cutoff)|released?|created( at)?|updated( at)?|date \w+",
    "a cost or speed": r"((input|output|total|co2|avg|mean) )?(cost|price|latency|speed|throughput|runtime|time)"
    r"( usd| ms| s| per .*)?",
    "a count": r"n|count|votes|likes|downloads|hub|seed|version|(n |num )?(few ?)?shots?"
    r"|(\w+ )?(samples|games)|(n|num) items",
    "a margin of error": r"(.* )?(stderr|std|stdev|std (err|error|dev)|standard (error|deviation)|se|sd|ci|ci95)",
}
_PATTERNS = {reason: re.compile(pattern) for reason, pattern in _REASONS.items()}
_ARROW = re.compile(r"\s*[(\[]?(?:([↓⬇▼]|lower is better)|[↑⬆▲]|higher is better)\ufe0f?[)\]]?", re.IGNORECASE)


@lru_cache(maxsize=16384)
def non_score_reason(header: str) -> str | None:
    """Why a column so headed is no benchmark. The whole header must match, so 'MMLU average' stays one."""
    bare = re.sub(r"\(.*?\)|\[.*?\]", " ", name_key(header)).strip() or name_key(header)
    words = " ".join(re.findall(r"[^\W_]+", bare))
    return next((reason for reason, pattern in _PATTERNS.items() if pattern.fullmatch(words)), None)


class Listed:
    """The names in the user's benchmarks table; false when there is none."""

    def __init__(self, names: Collection[str]) -> None:
        self._keys = {name_key(name) for name in names}

    def __bool__(self) -> bool:
        return bool(self._keys)

    def __contains__(self, header: str) -> bool:
        return name_key(self.name(header)) in self._keys

    def name(self, header: str) -> str:
        """The benchmark's name: the header without its arrow, unless the user's table has the arrow too."""
        return header if name_key(header) in self._keys else _ARROW.sub("", header).strip() or header


def points_down(header: str) -> bool:
    return any(arrow[1] for arrow in _ARROW.finditer(header))


def left_out_findings(left_out: Mapping[str, str]) -> tuple[Finding, ...]:
    """One finding for all columns that are no scores. Unlisted benchmarks are reported when labels are attached."""
    named = [f"'{header}' ({reason})" for header, reason in left_out.items() if reason != NOT_LISTED]
    if not named:
        return ()
    message = f"Not read as benchmarks: {listing(named, 12)}."
    remedy = "To use one as a benchmark, list it in a benchmarks table (--benchmarks)."
    return (Finding("non_score_columns", "warning", "scores", message, remedy),)
