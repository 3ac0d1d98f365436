"""LaTeX tables, alone or inside a paper."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace

from benchvalid.core.limits import check_shape
from benchvalid.errors import InputError
from benchvalid.readers.tables.numbers import is_number
from benchvalid.readers.tables.scripts import SEAM, flattened, script
from benchvalid.readers.tables.sheet import Sheet, TextRow, sheet_of_text

_COMMENT = re.compile(r"(\\.)|%.*")
_ENVIRONMENT = re.compile(r"\\(begin|end)\{(tabular[*xy]?|longtable|tblr|NiceTabular)\}")
_WITH_WIDTH = ("tabular*", "tabularx", "tabulary")
_TOKEN = re.compile(r"\\(?:begin|end)\{[\w*]++\}|\\[A-Za-z]++\*?|\\.|[^\\{}&\[\]()^_$~\s]++|\s++|.", re.DOTALL)
_ROW_ENDS = ("\\\\", "\\tabularnewline")
_DEEPEST_GROUP = 50
_SCRIPTS = {"textsuperscript": True, "tnote": True, "textsubscript": False}
"""Whether each raises its argument, or lowers it."""
_HIDDEN_ARGUMENTS = {
    **dict.fromkeys(("toprule", "midrule", "bottomrule", "addlinespace", "makecell", "shortstack", "thead"), 0),
    **dict.fromkeys(("cite", "citep", "citet", "citealp", "parencite", "sout", "cancel"), 1),
    **dict.fromkeys(("cline", "cmidrule", "cdashline", "hhline", "Xhline", "noalign", "label", "ref", "caption"), 1),
    **dict.fromkeys(("color", "textcolor", "cellcolor", "rowcolor", "colorbox", "href", "includegraphics"), 1),
    **dict.fromkeys(("hspace", "vspace", "phantom", "hphantom", "rotatebox", "scalebox", "raisebox", "parbox"), 1),
    **dict.fromkeys(("rule", "resizebox", "fontsize", "setlength"), 2),
    "specialrule": 3,
}
"""Commands, each with the number of its first arguments that print nothing of the cell's value."""
_SYMBOLS = {
    "pm": "±",
    "uparrow": "↑",
    "downarrow": "↓",
    "dagger": "†",
    "dag": "†",
    "ddagger": "‡",
    "ddag": "‡",
    "textdagger": "†",
    "textdaggerdbl": "‡",
    "ast": "*",
    "star": "⋆",
    "S": "§",
    "P": "¶",
    "spadesuit": "♠",
    "clubsuit": "♣",
    "diamondsuit": "♢",
    "diamond": "◇",
    "blacktriangle": "▲",
    "blacktriangledown": "▼",
    "textuparrow": "↑",
    "textdownarrow": "↓",
    "textpm": "±",
    "times": "×",
    "sim": "~",
    "approx": "≈",
    "leq": "≤",
    "le": "≤",
    "geq": "≥",
    "ge": "≥",
    "textless": "<",
    "textgreater": ">",
    "textendash": "–",
    "textemdash": "—",
    "textminus": "-",
    "checkmark": "✓",
    "quad": SEAM + " ",
    "%": "%",
    "&": "&",
    "_": "_",
    "#": "#",
    "$": "$",
    " ": " ",
    ",": " ",
    ";": " ",
    "\\": SEAM + " ",
    "newline": SEAM + " ",
}
_STYLES = re.compile(
    r"""  text\w+ | math\w+ | (?:bf|it|em|sc|tt|rm|sf|sl)(?:series|shape|family)? | bm | emph | ul
        | tiny | small | large | \w+size | centering | \w*line | end\w+ | \w*strut | selectfont | xspace | \W""",
    re.VERBOSE,
)


@dataclass
class _Cell:
    text: str = ""
    across: int = 1
    down: int = 1


def is_latex(text: str) -> bool:
    """Whether the text has a table's environment, or is rows copied out of one."""
    if _ENVIRONMENT.search(text):
        return True
    lines = [line for line in text.split("\n") if line.strip()]
    return 2 * sum("&" in line and "\\\\" in line for line in lines) >= max(len(lines), 3) - 1


def read_latex(text: str, name: str) -> list[Sheet]:
    text = _COMMENT.sub(lambda match: match[1] or "", text)
    sheets = []
    for body, line in _bodies(text, name):
        rows = _spread(list(_rows(body, line, name)))
        if len(rows) > 1:
            sheets.append(replace(sheet_of_text(rows, "&"), spans_are_filled=True))
    return sheets


def math_text(source: str) -> str | None:
    """What a piece of mathematics prints, ready for `flattened`. None if it uses a command that is not known here."""
    known = (*_SYMBOLS, *_SCRIPTS, *_HIDDEN_ARGUMENTS)
    if not all(command in known or _STYLES.fullmatch(command) for command in re.findall(r"\\([A-Za-z]+)", source)):
        return None
    try:
        return _Tokens(f"{{{source}}}", 1, "", is_math=True).printed(_Cell())
    except InputError:
        return None


def _bodies(text: str, name: str) -> Iterator[tuple[str, int]]:
    """Each outermost table with its first line's number. A table inside a cell only breaks that cell's lines."""
    depth, start, line = 0, 0, 1
    for mark in _ENVIRONMENT.finditer(text):
        if mark[1] == "begin":
            depth += 1
            if depth == 1:
                line += text.count("\n", start, mark.start())
                start = mark.start()
        elif depth:
            depth -= 1
            if depth == 0:
                yield text[start : mark.start()], line
    if depth:
        raise InputError(f"{name}, line {line}: this table has no \\end. Copy the whole table.")
    if not _ENVIRONMENT.search(text):
        yield text, 1


class _Tokens:
    """A cursor over LaTeX source that counts lines."""

    def __init__(self, text: str, line: int, name: str, *, is_math: bool = False) -> None:
        self.is_math = is_math
        self.left = _TOKEN.findall(text)[::-1]
        self.line = line
        self.name = name

    def take(self) -> str:
        token: str = self.left.pop()
        self.line += token.count("\n")
        return token

    def comes(self, token: str) -> bool:
        """Whether this token is next, after any space."""
        if len(self.left) > 1 and self.left[-1].isspace() and self.left[-2] == token:
            self.take()
        return bool(self.left) and self.left[-1] == token

    def skip_options(self, brackets: str = "[]") -> None:
        while self.left and self.left[-1] == brackets[0]:
            while self.left and self.take() != brackets[1]:
                pass

    def argument(self, cell: _Cell, depth: int) -> str:
        self.skip_options()
        self.comes("{")
        return self.printed(cell, depth) if self.left else ""

    def printed(self, cell: _Cell, depth: int = 0) -> str:
        """What the next token or group prints. A span is noted on `cell`."""
        if depth > _DEEPEST_GROUP:
            raise InputError(f"{self.name}, line {self.line}: the braces are nested too deeply. Simplify the cell.")
        token = self.take()
        if token == "{":
            return SEAM + self._until("}", cell, depth) + SEAM
        if token == "$":
            self.is_math = not self.is_math
            return SEAM
        # Outside mathematics, a bare underscore is part of a name that somebody forgot to escape.
        if token == "^" or (token == "_" and (self.is_math or self.comes("{"))):
            return script(self.argument(cell, depth + 1), raised=token == "^")
        if token.startswith("\\begin{"):
            self.argument(_Cell(), depth + 1)
            return self._until(token.replace("begin", "end", 1), cell, depth)
        if token.startswith("\\"):
            return self._command(token[1:].removesuffix("*"), cell, depth + 1)
        return {"~": " ", "}": ""}.get(token, token)

    def _until(self, closing: str, cell: _Cell, depth: int) -> str:
        line, parts = self.line, []
        while self.left and self.left[-1] != closing:
            parts.append(self.printed(cell, depth + 1))
        if not self.left:
            raise InputError(f"{self.name}, line {line}: a brace is never closed. Close it, and write % as \\%.")
        self.take()
        return "".join(parts)

    def _command(self, command: str, cell: _Cell, depth: int) -> str:
        if command in ("multicolumn", "multirow"):
            size = flattened(self.argument(cell, depth)).strip()
            span = int(size) if re.fullmatch(r"-?\d{1,3}", size) else 1
            if command == "multicolumn":
                cell.across = max(span, 1)
            else:
                cell.down = span
            self.argument(_Cell(), depth)
            self.skip_options()
            return ""
        if command in _SCRIPTS:
            return script(self.argument(cell, depth), raised=_SCRIPTS[command])
        if command in ("footnote", "footnotemark", "tablefootnote"):
            self.skip_options()
            if command != "footnotemark":
                self.argument(_Cell(), depth)
            return "*"
        if command in _HIDDEN_ARGUMENTS:
            self.skip_options()
            if command == "cmidrule":
                self.skip_options("()")
            for _ in range(_HIDDEN_ARGUMENTS[command]):
                self.argument(_Cell(), depth)
            return SEAM
        if command in _SYMBOLS:
            return _SYMBOLS[command]
        if _STYLES.fullmatch(command):
            return SEAM if command.isalpha() else ""
        # A paper's own macro either wraps a value, as \best{86.1} does, or stands for a name, as \ours does.
        wraps = self.left[-1:] == ["{"] and self.left[-2:-1] != ["}"]
        if not wraps:
            return command
        parts = []
        while self.left[-1:] == ["{"]:
            parts.append(self.printed(cell, depth))
        return "; ".join(parts)


def _rows(body: str, first_line: int, name: str) -> Iterator[tuple[int, list[_Cell]]]:
    tokens = _Tokens(body, first_line, name)
    if opening := _ENVIRONMENT.match(body):
        tokens.take()
        for _ in range(2 if opening[2] in _WITH_WIDTH else 1):
            tokens.argument(_Cell(), 0)
    cells, line = [_Cell()], 0
    parts: list[str] = []
    tokens.left.insert(0, _ROW_ENDS[0])
    while tokens.left:
        if tokens.left[-1] not in ("&", *_ROW_ENDS):
            parts.append(tokens.printed(cells[-1]))
            if not line and flattened(parts[-1]).strip():
                line = tokens.line
            continue
        cells[-1].text, parts = " ".join(flattened("".join(parts)).split()), []
        if tokens.take() == "&":
            cells.append(_Cell())
            check_shape(1, len(cells))
            continue
        tokens.skip_options()
        if line:
            yield line, cells
        cells, line = [_Cell()], 0


def _spread(rows: list[tuple[int, list[_Cell]]]) -> list[TextRow]:
    """Repeat each spanning cell over what it covers. A cell that is alone on its row is a heading, and stays single."""
    grid: list[list[str]] = []
    tall = []
    for number, (_, cells) in enumerate(rows):
        is_heading = sum(bool(cell.text) for cell in cells) == 1 and bool(cells[0].text)
        texts: list[str] = []
        for cell in cells:
            tall.append((number, len(texts), cell))
            is_single = is_heading or (number > 0 and is_number(cell.text))
            texts += [cell.text, *["" if is_single else cell.text] * (cell.across - 1)]
            check_shape(len(rows), len(texts))
        grid.append(texts)
    for number, column, cell in tall:
        covered = range(number + 1, number + cell.down) if cell.down > 0 else range(number + cell.down + 1, number)
        for row in covered:
            if 0 <= row < len(grid) and column < len(grid[row]) and not grid[row][column]:
                grid[row][column] = cell.text
    return [TextRow(line, texts) for (line, _), texts in zip(rows, grid, strict=True)]
