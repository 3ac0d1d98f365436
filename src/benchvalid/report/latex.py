"""A result as a LaTeX article, which pdflatex compiles with a small installation of TeX."""

import re
import unicodedata
from collections.abc import Iterable, Sequence

from pylatexenc.latexencode import unicode_to_latex

from benchvalid.core.layout import Bullets, Cell, Table
from benchvalid.core.text import printable
from benchvalid.core.works import Statement, Work, bibtex
from benchvalid.report.document import Rendered
from benchvalid.report.drawer import DrawingError, as_pdf
from benchvalid.report.outline import Block, Figure, Heading, Outline, Outliner

_PREAMBLE = r"""% Run pdflatex twice on this file, so that the citations resolve.
\documentclass{article}
\usepackage[a4paper,margin=2cm]{geometry}
\usepackage{array,booktabs,float,graphicx,longtable}
\usepackage[round]{natbib}
% A character that TeX's fonts lack is printed as its Unicode number.
% With XeLaTeX or LuaLaTeX and a font that has it, define this as \symbol{"#1}.
\newcommand{\codepoint}[1]{{[U+#1]}\allowbreak}
% A figure at the size that it has on a screen, or smaller if it must be to fit the page.
\newcommand{\fitted}[1]{%
  \sbox0{\includegraphics[scale=0.75]{#1}}%
  \ifdim\wd0>\linewidth\sbox0{\resizebox{\linewidth}{!}{\usebox0}}\fi
  \ifdim\ht0>0.85\textheight\sbox0{\resizebox{!}{0.85\textheight}{\usebox0}}\fi
  \usebox0}
\renewcommand{\labelitemi}{$\bullet$}
\setlength{\tabcolsep}{3pt}
\setlength{\LTcapwidth}{\linewidth}
\setlength{\parindent}{0pt}
\setlength{\parskip}{0.5em}
\sloppy
\raggedbottom"""
_TIGHT = r"""\geometry{margin=17mm}
\setlength{\parskip}{0.2em}
\setlength{\bibsep}{0pt}
\renewcommand{\bibfont}{\scriptsize}
\renewcommand{\bibsection}{\paragraph{References.}\leavevmode}
\AtBeginDocument{\small}"""
"""So that a section fits on two pages by itself. In a paper, it takes the paper's own style."""
# Widths are counted in characters.
_LINE = 105
_LINE_IN_SMALL_TYPE = 120
_PADDING = 2
_WIDEST_WORD = 16
_WIDEST_CELL = 90


def latex_files(outline_for: Outliner, drawn: Rendered) -> dict[str, str | bytes]:
    files: dict[str, str | bytes]
    try:
        files = {f"figures/{name}.pdf": as_pdf(svg) for name, svg in drawn.svgs.items()}
        outline = outline_for(drawn.why_no_figures)
    except DrawingError as error:
        files, outline = {}, outline_for(str(error))
    return files | {"report.tex": _document(outline), "references.bib": bibtex(outline.works)}


def _document(outline: Outline) -> str:
    if outline.is_section:
        parts = [_PREAMBLE, _TIGHT, r"\begin{document}", rf"\section*{{{escaped(outline.title)}}}"]
    else:
        parts = [_PREAMBLE, r"\begin{document}", rf"{{\LARGE {escaped(outline.title)}\par}}"]
    parts += map(_block_of_section if outline.is_section else _block, [*outline.blocks, Heading("Methods")])
    parts.append("\n".join(map(_statement, outline.methods)))
    if outline.works:
        parts.append(_references(outline.works))
    return "\n\n".join([*parts, r"\end{document}"]) + "\n"


def _environment(name: str, lines: Iterable[str], arguments: str = "") -> str:
    return "\n".join([rf"\begin{{{name}}}{arguments}", *lines, rf"\end{{{name}}}"])


def _block(block: Block) -> str:
    match block:
        case Heading():
            return rf"\subsection*{{{escaped(block.text)}}}"
        case Bullets():
            return _environment("itemize", (rf"\item {escaped(line)}" for line in block.lines))
        case Figure():
            return _figure(block, "[H]")
        case Table():
            return _table(block)
    return escaped(block)


def _block_of_section(block: Block) -> str:
    """Its table and figures float, so that it can stand in a paper of one column or two."""
    match block:
        case Heading():
            return rf"\paragraph{{{escaped(block.text)}.}}"
        case Figure():
            return _figure(block, "[htb]")
        case Table():
            rows = [*_head(block), *(_row(map(_cell_text, row)) for row in block.rows), r"\bottomrule"]
            caption = rf"\centering\footnotesize\caption[]{{{escaped(block.title)}}}"
            return _environment("table", [caption, _environment("tabular", rows, _columns(block))], "[htb]")
    return _block(block)


def _figure(figure: Figure, placement: str) -> str:
    picture = rf"\centering\fitted{{figures/{figure.name}.pdf}}"
    return _environment("figure", [picture, rf"\caption[]{{{escaped(figure.caption)}}}"], placement)


def _head(table: Table) -> list[str]:
    return [r"\toprule", _row(table.headers), r"\midrule"]


def _columns(table: Table) -> str:
    widths = _widths(table)
    line = max(sum(widths), _LINE)
    columns = (
        _column(width / line, is_numeric=is_numeric)
        for width, is_numeric in zip(widths, table.numeric_columns, strict=True)
    )
    return "{" + "".join(columns) + "}"


def _table(table: Table) -> str:
    is_crowded = sum(_widths(table)) > _LINE
    head = _head(table)
    caption = [rf"\caption[]{{{escaped(table.title)}}}\\"] if table.title else []
    lines = [*caption, *head, r"\endfirsthead", *head, r"\endhead", r"\bottomrule", r"\endfoot"]
    lines += [_row(map(_cell_text, row)) for row in table.rows]
    size = r"\scriptsize" if is_crowded else r"\footnotesize"
    return "\n".join(["{" + size, _environment("longtable", lines, _columns(table)), escaped(table.footer) + r"\par}"])


def _widths(table: Table) -> list[float]:
    """Each column gets its longest word. The room that is left goes to those whose cells would wrap."""
    least: list[int] = []
    wanted: list[int] = []
    for place, header in enumerate(table.headers):
        texts = [_cell_text(row[place]) for row in table.rows]
        longest_word = max((len(word) for text in (header, *texts) for word in text.split()), default=1)
        least.append(min(longest_word, _WIDEST_WORD) + _PADDING)
        wanted.append(max(least[-1], min(max(map(len, texts)), _WIDEST_CELL) + _PADDING))
    if sum(wanted) <= _LINE_IN_SMALL_TYPE or wanted == least:
        return list(wanted)
    granted = max(0, _LINE_IN_SMALL_TYPE - sum(least)) / (sum(wanted) - sum(least))
    return [low + granted * (high - low) for low, high in zip(least, wanted, strict=True)]


def _column(share: float, *, is_numeric: bool) -> str:
    alignment = r"\raggedleft" if is_numeric else r"\raggedright"
    return rf">{{{alignment}\arraybackslash}}p{{\dimexpr{share:.4f}\linewidth-2\tabcolsep\relax}}"


def _row(texts: Iterable[str]) -> str:
    return " & ".join(map(escaped, texts)) + r" \\"


def _statement(statement: Statement) -> str:
    if not statement.works:
        return f"{escaped(statement.text)}."
    return rf"{escaped(statement.text)} \citep{{{','.join(work.key for work in statement.works)}}}."


def _references(works: Sequence[Work]) -> str:
    entries = [rf"\bibitem[{work.cited_as}({work.year})]{{{work.key}}} {escaped(work.reference)}" for work in works]
    advice = r"% To use BibTeX, replace this list with \bibliographystyle{plainnat}\bibliography{references}."
    return advice + "\n" + _environment("thebibliography", entries, "{99}")


def _cell_text(cell: Cell) -> str:
    return f"{cell.text} ({cell.note})" if cell.note else cell.text


_LONGEST_UNBROKEN = 14
_BREAK = r"\allowbreak{}"
_LIGATURES = ("--", "''")
_OUR_SPELLINGS = {
    # The text font lacks these, and the typewriter font has all of ASCII.
    **{sign: rf"\texttt{{\char{ord(sign)}}}" for sign in '\\{}^~"`'},
    # After \\ or \item, these would be read as an option.
    **{sign: f"{{{sign}}}" for sign in "[]*"},
    "|": "$|$",
}
_IN_BASE_TEX = re.compile(
    r"""
    (?![«»ÐðÞþĄąĐđĘęĮįŊŋŲų‚„ŉ])               # These need another font encoding or package
    [!-ſ\u01cd-\u01d4Α-ω\u2013-…€←-↕−√∞≈≠≤≥]   # Latin, Greek and common signs
    """,
    re.VERBOSE,
)
"""The characters whose macros from pylatexenc need no further package."""


def escaped(text: str) -> str:
    return " ".join(_word(printable(word)) for word in unicodedata.normalize("NFC", text).split())


def _word(word: str) -> str:
    """A long name may break across lines, so that it stays inside its column."""
    pieces: list[str] = []
    is_long = len(word) > _LONGEST_UNBROKEN
    unbroken = 0
    for place, character in enumerate(word):
        pieces.append(_character(character))
        if word.startswith(_LIGATURES, place):
            pieces.append("{}")
        unbroken += 1
        if is_long and (character in "_/:" or unbroken >= _LONGEST_UNBROKEN):
            pieces.append(_BREAK)
            unbroken = 0
        elif character == "-":
            unbroken = 0
    return "".join(pieces)


def _character(character: str) -> str:
    if character in _OUR_SPELLINGS:
        return _OUR_SPELLINGS[character]
    spelled = unicode_to_latex(character, unknown_char_warning=False)
    if _IN_BASE_TEX.match(character) and spelled.isascii():
        return str(spelled)
    return rf"\codepoint{{{ord(character):04X}}}"
