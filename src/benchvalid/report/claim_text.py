"""A claim as text: the packet to fill in, and the checked case in Markdown."""

import json
import re
from typing import Any

from benchvalid.core.record import Record
from benchvalid.core.text import printable


def packet_text(**known: Any) -> str:
    from jinja2 import Environment, PackageLoader, StrictUndefined  # Unneeded by most commands.

    templates = Environment(
        loader=PackageLoader("benchvalid.report"),
        undefined=StrictUndefined,
        trim_blocks=True,
        keep_trailing_newline=True,
    )
    # JSON's strings and lists are TOML's too.
    templates.filters["toml"] = lambda value: json.dumps(value, ensure_ascii=False).replace("\x7f", " ")
    return templates.get_template("packet.toml").render(**known)


def markdown(record: Record) -> str:
    """For a model card or a pull request."""
    (decision,), packet = record.rows("decision"), record.settings["packet"]
    lines = [f"## {_text(packet['name'])}: {decision['verdict']}", ""]
    for claim in record.rows("claims"):
        lines += [f"> {_text(claim['sentence'])}", ""]
        facts = {
            f"Verdict for {_text(claim['model'])}": f"{claim['verdict']}. {claim['why']}",
            "Ruled out, within the tested scope": claim["ruled_out"] or "nothing",
            "Still possible": claim["remaining"] or "only what was not named",
            "Next test": claim["next_test"],
        }
        lines += [
            *(f"- **{name}:** {_text(text)}" for name, text in facts.items()),
            "",
            "| Step | Status | Detail |",
            "|---|---|---|",
        ]
        lines += [
            f"| {row['step']} | {row['status']} | {_text(row['detail'])} |"
            for row in record.rows("steps", model=claim["model"])
        ]
        lines.append("")
    evidence = ", ".join(f"{_text(row['file'])} ({row['timing']})" for row in record.rows("evidence"))
    lines += [f"**Decision:** {_text(decision['decision'] + ' ' + decision['advice'])}", ""]
    return "\n".join(
        [*lines, f"Packet version {packet['version']}, lock `{packet['hash'][:12]}`. Evidence: {evidence}.", ""]
    )


def _text(text: str) -> str:
    return re.sub(r"([\\`*_\[\]<>|&#~@$])", r"\\\1", printable(" ".join(text.split())))
