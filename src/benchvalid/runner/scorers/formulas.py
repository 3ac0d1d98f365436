"""Where a text holds a formula, of which no single number is the value."""

import re

_FUNCTION = r"(?:\\(?:sqrt|pi|[dt]?frac|d?binom|log|ln|exp|sin|cos|tan|infty|pm)(?![a-z])|(?<![a-z])sqrt|[√π])"
_OPERATOR = r"(?:[-+*/^×·÷<>≤≥]|\\(?:times|cdot|div|[lg]eq?|neq?)(?![a-z]))"
_RUN = re.compile(
    rf"""(?: {_FUNCTION} | {_OPERATOR}
      | \d | \.(?=\d) | (?<=\d),(?=\d{{3}})
      | [{{}}()²³] | (?<=\}})! | _(?=[{{\d]) | (?<=sqrt)\[\d\]
      | (?<![A-Za-z']) (?<![\d}}]\ ) (?:pi|[a-z]) (?![A-Za-z'])  # A variable, but no unit as in '5 m'.
      | (?<=\d\ ) (?:pi\b|x(?=\ \d))
      | (?!(?<=[\d}}])\ \() \                                   # A space, but no remark as in '18 (9 * 2)'.
    )++""",
    re.VERBOSE,
)
_CALCULATION = re.compile(
    rf"""{_FUNCTION}
    | [\d)}}] \ ? (?!/|-\d|-[a-z]) {_OPERATOR} \ ? [-\d({{a-z]  # Not 1/2, 5-6 or 3-d.
    | [a-z] \ ? (?!-\d) {_OPERATOR} \ ? [-\d({{]
    | \) [/(] | [\d/] \( | \d\ ?pi | \}}!
    | \d[ixyz] $
    """,
    re.VERBOSE,
)
_QUANTITY = re.compile(rf"{_FUNCTION}|(?<![\^\d-])(?<!\^\{{)-?\d")
"""What tells a formula from a unit such as m^2."""


def formula_spans(text: str) -> list[tuple[int, int]]:
    spans = []
    for run in _RUN.finditer(text):
        formula = _trimmed(run[0])
        if _CALCULATION.search(formula) and _QUANTITY.search(formula):
            start = run.start() + run[0].index(formula)
            spans.append((start, start + len(formula)))
    return spans


def _trimmed(run: str) -> str:
    """Without the brackets, dashes and article of the sentence around it."""
    formula = run.strip().removeprefix("- ").rstrip(" -/(")
    if re.match(r"a \d", formula):
        formula = formula.removeprefix("a ")
    if formula.count("(") > formula.count(")"):
        return formula.removeprefix("(")
    if formula.count(")") > formula.count("("):
        return formula.removesuffix(")")
    return formula
