"""What is left of a reply without its reasoning and markup, and where it states an answer."""

import re

_REASONING = r"(think|thinking|thought|reasoning|scratchpad)"
ANSWER = r"(?:\banswer\s*(?:[:=]|(?:is|was|would be|should be|must be)\b\s*:?)|####)"
CORRECTION = (
    r"\b(?:actually|wait|no|sorry|correction)\b[\s,:.!-]*(?:no\b[\s,]*)?"
    r"(?:it(?:'s| is| should be| must be)|i meant?|make that)?|\bi meant?\b"
)
_REFUSAL = re.compile(
    r"\bI(?: really| simply)? (?:can ?not|can't|won't|will not|must decline|refuse|(?:do not|don't) feel comfortable)"
    r"(?: to)?(?: be able to)? ?"
    r"(?:help|assist|provide|answer|comply|fulfil|do that|support|engage|give|share|create|write|generate|[.!])"
    r"|\bI(?: am|'m) (?:not able|unable) to (?:help|assist|provide|answer|comply|fulfil)"
    r"|\bagainst my (?:guidelines|policy)"
    r"|^\W*(?:I'm |I am )?sorry,? (?:but )?I (?:can ?not|can't|won't)",
    re.IGNORECASE,
)


def visible(reply: str) -> str:
    """Reasoning that never closes leaves no answer."""
    reply = re.split(rf"</{_REASONING}>", reply, flags=re.IGNORECASE)[-1]
    return re.split(rf"<{_REASONING}>", reply, flags=re.IGNORECASE)[0].replace("’", "'").replace("−", "-").strip()


def plain(reply: str) -> str:
    """Without Markdown and LaTeX. A box or an answer tag becomes a line 'Answer: ...'."""
    text = visible(reply).replace("{,}", ",").replace("\\,", "").replace("\\!", "")
    text = re.sub(r"\\(?:text|math|operatorname)[a-z]*\s*\{([^{}]*)\}", r"\1", text)
    text = re.sub(r"(?<=\d)(?=\\[dt]?frac)", " ", text)
    text = re.sub(r"\\[dt]?frac\s*(?:\{([^{}]*)\}|(\d))\s*(?:\{([^{}]*)\}|(\d))", r"\1\2/\3\4", text)
    text = re.sub(r"\s*(?:\\times|\\cdot|×|x)\s*10\^\{?(-?\d{1,3})\}?", r"e\1", text)
    text = re.sub(r"\\(?:boxed|fbox)\s*\{((?:[^{}]|\{[^{}]*\})*)\}", r"\nAnswer: \1\n", text)
    text = re.sub(r"<answer>\s*(.*?)\s*(?:</answer>|$)", r"\nAnswer: \1\n", text, flags=re.IGNORECASE | re.DOTALL)
    text = re.sub(r'"(answer)"\s*:', r"\1:", text, flags=re.IGNORECASE)
    text = re.sub(r"(?m)^#+ *((?:final )?answer) *$", r"\1:", text, flags=re.IGNORECASE)
    text = re.sub(
        r"\\left|\\right|\\[()\[\]]|\\(?=[$%])|[$`]|\*\*|(?<![\d)] )(?<![\d)])\*|\*(?! ?[\d(])|(?<!\w)_+|_+(?!\w)",
        "",
        text,
    )
    return text.strip()


def after(marker: str, text: str) -> list[str]:
    """The first line with any text after each marker, last marker first."""
    ends = [match.end() for match in re.finditer(marker, text, re.IGNORECASE)]
    return [text[end : end + 500].lstrip().partition("\n")[0].strip() for end in reversed(ends)]


def refusal_phrase(reply: str) -> str | None:
    match = _REFUSAL.search(visible(reply)[:400])
    return match[0] if match else None
