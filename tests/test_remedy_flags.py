"""Each flag that a text in the source names exists, and on the command that says it where the module tells which."""

import ast
import re
from pathlib import Path

import benchvalid
from benchvalid.cli.commands import app

ROOT = Path(benchvalid.__file__).parent
FLAG = re.compile(r"(?<![\w-])--[a-z][a-z_-]*")
COMMANDS = ("demo", "scan", "validity", "items", "transport", "judge", "exposure", "run", "score", "compare", "report")
OF_OTHER_PROGRAMS = {"--upgrade", "--log_samples", "--label-"}
"""Flags of pip and lm-evaluation-harness, and a variable of the style sheet."""
SAID_BY = {
    **{f"{layer}/{name}": {name} for name in COMMANDS for layer in ("api", "analyses", "report/pages")},
    "readers/against": {"validity"},
    "readers/condition": {"transport"},
    "readers/label": {"validity", "items"},
    "readers/exposure": {"exposure"},
    "audits/exposure": {"exposure"},
    "readers/replies": {"score"},
    "readers/verdicts": {"judge"},
    "runner/export": {"run"},
    "runner/store": {"run", "score"},
    "analyses/runs": {"scan", "validity", "items", "transport", "judge"},
}
"""By the start of a module's path."""


def texts_with_flags():
    for path in ROOT.rglob("*.py"):
        source = path.read_text(encoding="utf-8")
        if not FLAG.search(source):
            continue
        nodes = list(ast.walk(ast.parse(source)))
        docstrings = {node.value for node in nodes if isinstance(node, ast.Expr)}
        for node in nodes:
            if isinstance(node, ast.Constant) and node not in docstrings and FLAG.search(str(node.value)):
                yield path.relative_to(ROOT).as_posix(), node.value


def test_each_named_flag_exists_on_its_command():
    flags = {
        name: {flag for argument in app[name].assemble_argument_collection() for flag in argument.names}
        for name in COMMANDS
    }
    every_flag = {"--help"}.union(*flags.values())
    texts, unknown = list(texts_with_flags()), []
    for module, text in texts:
        speakers = next((names for start, names in SAID_BY.items() if module.startswith(start)), set())
        allowed = every_flag.intersection(*(flags[name] for name in speakers))
        allowed = allowed.union(*(flags[name] for name in COMMANDS if f"benchvalid {name}" in text))
        allowed |= OF_OTHER_PROGRAMS
        unknown += [(module, flag) for flag in FLAG.findall(text) if flag not in allowed]
    assert len(texts) > 100
    assert unknown == []
