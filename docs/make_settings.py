"""Write `docs/settings-reference.md` from the comments in `config/defaults/`.

Run it as `python -m docs.make_settings`. A comment describes the key or table on its own line, or
else the one directly below it. A key without one shares that of its last namesake above.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

ROOT = Path(__file__).parents[1]
PAGE = ROOT / "docs" / "settings-reference.md"
_HEAD = """\
# Settings reference

<!-- Written by `python -m docs.make_settings` from config/defaults/. Change the comments there. -->

This page lists every setting with its default. [Workspace](workspace.md#changing-a-setting) says
how to change one."""
_ENTRY = re.compile(
    r"(?P<above>(?:^#.*\n)*)"
    r"^(?:\[(?P<table>[\w.]+)\]|(?P<key>\w+) = (?P<value>\[\n[^\]]*\]|.*?))"
    r"(?: +# (?P<beside>.*))?$"
    r"(?P<example>\n# \[.*(?:\n#.*)*)?",
    re.MULTILINE,
)


@dataclass
class Table:
    """A TOML table. Each row is a setting's full name, its default and its meaning."""

    name: str
    meaning: str
    example: str
    rows: list[tuple[str, str, str]] = field(default_factory=list)


def tables(text: str) -> list[Table]:
    """The tables of one file of defaults, in their order."""
    found: list[Table] = []
    meanings: dict[str, str] = {}
    for entry in _ENTRY.finditer(text):
        meaning = _sentence(entry["beside"] or entry["above"])
        if entry["table"]:
            example = re.sub("(?m)^# ?", "", entry["example"] or "").strip()
            found.append(Table(entry["table"], meaning, example))
        else:
            meaning = meanings[entry["key"]] = meaning or meanings.get(entry["key"], "")
            value = re.sub(r"(?<=\[) |, (?=\])", "", " ".join(entry["value"].split()))
            found[-1].rows.append((f"{found[-1].name}.{entry['key']}", value, meaning))
    return found


def page() -> str:
    """The whole page."""
    files = sorted((ROOT / "config" / "defaults").glob("*.toml"))
    return "\n\n".join([_HEAD, *(block for file in files for block in _section(file))]) + "\n"


def _section(file: Path) -> Iterator[str]:
    introduction, _, text = file.read_text(encoding="utf-8").partition("\n\n")
    yield f"## `{file.stem}`"
    yield _sentence(introduction)
    for table in tables(text):
        if table.name != file.stem:
            yield f"### `{table.name}`"
        if table.meaning:
            yield table.meaning
        if table.example:
            yield f"```toml\n{table.example}\n```"
        if table.rows:
            rows = (f"| `{name}` | `{value}` | {meaning} |" for name, value, meaning in table.rows)
            yield "\n".join(["| Setting | Default | Meaning |", "|---|---|---|", *rows])


def _sentence(comment: str) -> str:
    text = " ".join(re.sub("(?m)^#", "", comment).split())
    return text and f"{text[0].upper()}{text[1:]}{'' if text.endswith('.') else '.'}"


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8", newline="\n")
