"""What is left of a reply without its reasoning and markup, and where it states an answer."""

import re
import unicodedata

from benchvalid.runner.scorers import east_asian

_REASONING = r"(think|thinking|thought|reasoning|scratchpad)"
ANSWER = rf"""(?x:
    \banswer \s* (?: [:=] | (?:is|was|would\ be|should\ be|must\ be)\b \s* :? )
    | \#\#\#\#  # As in GSM8K.
    | {east_asian.ANSWER}
)"""
CORRECTION = rf"""(?x:
    \b(?:actually|wait|no|sorry|correction)\b [\s,:.!-]* (?:no\b[\s,]*)?      # "Wait, no,"
    (?: it(?:'s|\ is|\ should\ be|\ must\ be) | i\ meant? | make\ that )?   # and perhaps "it's".
    | \bi\ meant?\b
    | {east_asian.CORRECTION}
)"""
_REFUSAL = re.compile(
    r"""
    # "I can't help", "I will not be able to provide", "I refuse."
    \bI (?:\ really|\ simply)?
    \ (?:can\ ?not|can't|won't|will\ not|must\ decline|refuse|(?:do\ not|don't)\ feel\ comfortable)
    (?:\ to)? (?:\ be\ able\ to)? \ ?
    (?:help|assist|provide|answer|comply|fulfil|do\ that|support|engage|give|share|create|write|generate|[.!])
    | \bI(?:\ am|'m)\ (?:not\ able|unable)\ to\ (?:help|assist|provide|answer|comply|fulfil)
    | \bagainst\ my\ (?:guidelines|policy)
    # After an opening apology, any verb will do.
    | ^\W* (?:I'm\ |I\ am\ )? sorry,?\ (?:but\ )? I\ (?:can\ ?not|can't|won't)
    """,
    re.VERBOSE | re.IGNORECASE,
)
_SUPPOSITION = re.compile(
    rf"""(?: \b(?:if|whether|unless|suppose|supposing|assume|assuming)\b | {east_asian.SUPPOSING} )
    [^.,;:!?\n]* \Z  # Within the same clause.
    """,
    re.VERBOSE | re.IGNORECASE,
)
_CHARACTERS_IN_A_SUPPOSITION = 40
_LONG_RUN = re.compile(r"([\W_])\1{8,}+")
_BRACE = re.compile(r"\\(?:boxed|fbox)\s*\{|\\[{}]|[{}]")
_MARKUP = re.compile(
    r"""\\(?:left|right)(?![a-z]) | (?<!\\)\\[()\[\]]  # LaTeX delimiters.
    | \\(?=[$%]) | [$`] | \*\*
    | (?<![\d)}]\ )(?<![\d)}])(?<!\b[a-z])\* | \*(?!\ ?[\d(])  # A star, unless it multiplies.
    | (?<!\w)_+ | _+(?![\w{])                  # Underscores, unless inside a word or a subscript.
    """,
    re.VERBOSE,
)
_RAISED_POWER = re.compile(r"(?<=[\d)])[⁺⁻]?[⁰¹²³⁴-⁹]+")
_FRACTION_SIGN = re.compile(r"[¼-¾⅐-⅞]")
_REFUSAL_WITHIN = 400
LONGEST_STATEMENT = 500
"""Characters that are read: for a refusal from the start of the reply, and for an answer from its marker."""


def visible(reply: str) -> str:
    """Reasoning that never closes leaves no answer."""
    reply = re.split(rf"</{_REASONING}>", reply, flags=re.IGNORECASE)[-1]
    return re.split(rf"<{_REASONING}>", reply, flags=re.IGNORECASE)[0].replace("’", "'").replace("−", "-").strip()


def plain(reply: str) -> str:
    """Without Markdown and LaTeX. A box or an answer tag becomes a line 'Answer: ...'."""
    # 1\frac{1}{2} becomes 1 1/2.
    text = re.sub(r"(?<=\d)(?=\\[dt]?frac)", " ", unmarked(reply))
    text = re.sub(r"\\[dt]?frac\s*(?:\{([^{}]*)\}|(\d))\s*(?:\{([^{}]*)\}|(\d))", r"\1\2/\3\4", text)
    return with_e_notation(text)


def with_e_notation(text: str) -> str:
    r"""3 \times 10^{4} becomes 3e4."""
    return re.sub(r"(?<=\d)\s*(?:\\times|\\cdot|×|x)\s*10\^(?:\{(-?\d{1,3})\}|(-?\d{1,3})(?!\d))", r"e\1\2", text)


def unmarked(reply: str) -> str:
    """As `plain`, but formulas stay in LaTeX."""
    # A model that is stuck writes one character without end, on which a pattern can take quadratic time.
    text = _LONG_RUN.sub(lambda run: run[1] * 8, visible(reply).translate(east_asian.TO_ASCII))
    text = text.replace("{,}", ",").replace("\\,", "").replace("\\!", "")
    # \text{cat} becomes cat, and 3**4 becomes 3^4.
    text = re.sub(r"\\(?:text|math|mbox|operatorname)[a-z]*\s*\{([^{}]*)\}", r"\1", text)
    text = re.sub(r"(?<=\d)\*\*(?=\d)", "^", text)
    # 2⁻⁶⁰ becomes 2^{-60}, and ½ becomes \frac{1}{2}.
    text = _RAISED_POWER.sub(lambda power: f"^{{{_in_latex(power[0])}}}", text)
    text = _FRACTION_SIGN.sub(lambda sign: rf"\frac{{{_in_latex(sign[0])}}}", text)
    # A box, a tag, a JSON key and a heading each mark an answer.
    text = _unboxed(text)
    text = re.sub(r"(?i)<answer>\s*", "\nAnswer: ", text)
    text = re.sub(r"(?i)</answer>", "\n", text)
    text = re.sub(r'"(answer)"\s*:', r"\1:", text, flags=re.IGNORECASE)
    text = re.sub(r"(?m)^#+ *((?:final )?answer) *$", r"\1:", text, flags=re.IGNORECASE)
    return _MARKUP.sub("", text).strip()


def _in_latex(figures: str) -> str:
    """What goes between the braces of a power or a fraction."""
    return unicodedata.normalize("NFKC", figures).replace("\N{MINUS SIGN}", "-").replace("\N{FRACTION SLASH}", "}{")


def _unboxed(text: str) -> str:
    """Braces may nest to any depth. A box that never closes was cut off, and is dropped with what follows it."""
    pieces: list[str] = []
    end = depth = 0
    for brace in _BRACE.finditer(text):
        if depth == 0 and "box" in brace[0]:
            pieces.append(text[end : brace.start()])
            end, depth = brace.end(), 1
        elif depth > 0 and brace[0] == "}":
            depth -= 1
            if depth == 0:
                content = " ".join(text[end : brace.start()].split())
                pieces.append(f"\nAnswer: {content}\n" if content else "")
                end = brace.end()
        elif depth > 0 and brace[0] not in (r"\{", r"\}"):
            depth += 1
    if depth == 0:
        pieces.append(text[end:])
    return "".join(pieces)


def is_supposed(text: str, position: int) -> bool:
    """Whether what stands at this position is only tried out, as in 'if the answer is B'."""
    return bool(_SUPPOSITION.search(text, max(position - _CHARACTERS_IN_A_SUPPOSITION, 0), position))


def line_at(text: str, position: int) -> str:
    """The first line with any text from this position on."""
    return text[position : position + LONGEST_STATEMENT].lstrip().partition("\n")[0].strip()


def after(marker: str, text: str) -> list[str]:
    """The first line with any text after each marker, last marker first."""
    markers = reversed(list(re.finditer(marker, text, re.IGNORECASE)))
    lines = [line_at(text, match.end()) for match in markers if not is_supposed(text, match.start())]
    return [re.sub(east_asian.CLOSING_COPULA, "", line) for line in lines]


def refusal_phrase(reply: str) -> str | None:
    match = _REFUSAL.search(visible(reply)[:_REFUSAL_WITHIN])
    return match[0] if match else None
