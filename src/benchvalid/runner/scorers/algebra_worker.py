"""The process in which math-verify runs. It answers each line of JSON with one, and imports nothing of ours.

Its arguments are the seconds that one request may take and the bytes that the process may use.
"""

import faulthandler
import json
import re
import sys
from contextlib import suppress
from typing import Any

import math_verify
import sympy
from math_verify import grader
from sympy.core.evalf import PrecisionExhausted
from sympy.parsing import sympy_parser

_LARGEST_EXPONENT = 100_000
_DIGITS = 50
_MOST_WORKING_DIGITS = 1000
_ROUNDING = sympy.Rational(2, 10_000)
"""The relative error of a decimal with four figures."""
_NUMBER_OR_NAME = re.compile(r"[-+]?[\d.]+([eE][-+]?\d{1,3})?|[A-Za-z]+")


def _forbid_code() -> None:
    """SymPy reads a string by running it as Python. Let only a number or a bare name get that far."""
    translate = sympy_parser.stringify_expr

    def guarded(text: str, *arguments: Any, **keywords: Any) -> Any:
        if not _NUMBER_OR_NAME.fullmatch(text):
            raise ValueError("Only LaTeX is read.")
        return translate(text, *arguments, **keywords)

    sympy_parser.stringify_expr = guarded


def _compare_at_any_size() -> None:
    """To math-verify all tiny values are zero, and huge ones have 15 digits. Mend the two tests that it rests on."""
    numerically, symbolically = grader.sympy_numeric_eq, grader.sympy_symbolic_eq

    def guarded(first: Any, second: Any, *precision: int) -> bool:
        # A matrix comes back here entry by entry.
        return numerically(first, second, *precision) and (first.is_Matrix or _are_close(first, second))

    grader.sympy_numeric_eq = guarded
    grader.sympy_symbolic_eq = lambda first, second: symbolically(_exact(first), _exact(second))


def _exact(expression: Any) -> Any:
    """With each decimal as the fraction that it spells."""
    return expression.xreplace({decimal: sympy.Rational(str(decimal)) for decimal in expression.atoms(sympy.Float)})


def _are_close(first: Any, second: Any) -> bool:
    """Whether they are equal, or one is a decimal with four figures or more of a value that it cannot spell."""
    has_decimal = first.has(sympy.Float) or second.has(sympy.Float)
    if not has_decimal and any(grader.get_pct_val(each) is not None for each in (first, second)):
        return True  # As in 9% for 9, which was compared exactly.
    target = _exact(first).doit()
    difference = target - _exact(second).doit()
    if not difference.is_number:
        return False
    try:
        gap = abs(difference.evalf(maxn=_MOST_WORKING_DIGITS, strict=True))
    except PrecisionExhausted:
        return True
    if gap == 0:
        return True
    may_be_rounded = _has_fractional_decimal(first) != _has_fractional_decimal(second) and not _ends(difference)
    return bool(may_be_rounded and target.is_number and gap <= _ROUNDING * abs(target))


def _has_fractional_decimal(expression: Any) -> bool:
    """A whole number is exact, even if it is written 1.0."""
    return any(not _exact(decimal).is_Integer for decimal in expression.atoms(sympy.Float))


def _ends(value: Any) -> bool:
    """Whether its decimals end within thirty places."""
    return bool((value * 10**30).is_Integer)


def _limit_memory(most_bytes: int) -> None:
    if sys.platform == "linux":
        import resource

        # It fails only under a limit that is lower already.
        with suppress(ValueError):
            resource.setrlimit(resource.RLIMIT_AS, (most_bytes, most_bytes))


def _parsed(latex: str) -> Any:
    # Without the box, math-verify would settle for any part that it can read.
    reading = [math_verify.LatexExtractionConfig(boxed_match_priority=0)]
    boxed = rf"$\boxed{{{latex}}}$"
    found = math_verify.parse(boxed, reading, "no_fallback", "first_match", parsing_timeout=None)
    for part in sympy.postorder_traversal(found[0]):
        if isinstance(part, sympy.Pow | sympy.factorial) and _is_huge(part.args[-1]):
            raise OverflowError
    return found[0]


def _is_huge(exponent: Any) -> bool:
    return bool(exponent.is_number and exponent.is_finite and abs(exponent.evalf()) > _LARGEST_EXPONENT)


def _value(latex: str) -> str:
    exact = _parsed(latex).doit()
    return str(exact if exact.is_Rational else exact.evalf(_DIGITS))


def _same(answer: str, target: str) -> bool:
    return bool(math_verify.verify(_parsed(target), _parsed(answer), timeout_seconds=None, raise_on_error=True))


def _serve(seconds: float) -> None:
    answers, sys.stdout = sys.stdout, sys.stderr
    # The first parse builds the grammar's tables, which is no reply's fault.
    _same(r"\sqrt{4}", "2.0")
    print("ready", file=answers, flush=True)
    for line in sys.stdin:
        request, *expressions = json.loads(line)
        # This watchdog ends the process even in the middle of one huge multiplication, which a signal cannot.
        faulthandler.dump_traceback_later(seconds, exit=True)
        try:
            result = _value(*expressions) if request == "value" else _same(*expressions)
        except Exception:
            # SymPy raises errors of every kind on what it cannot read.
            result = None
        faulthandler.cancel_dump_traceback_later()
        print(json.dumps(result), file=answers, flush=True)


if __name__ == "__main__":
    _forbid_code()
    _compare_at_any_size()
    _limit_memory(int(sys.argv[2]))
    _serve(float(sys.argv[1]))
