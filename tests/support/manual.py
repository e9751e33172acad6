"""The manual's pages, and the product's names to hold them against."""

import re
from pathlib import Path
from typing import get_args

import meigara
from meigara.assistant.broker import Broker
from meigara.settings.assistant import ActionName, ReadName
from meigara.workspace import Workspace

ROOT = Path(__file__).parents[2]
PAGES = {
    path: path.read_text(encoding="utf-8")
    for path in sorted([*ROOT.glob("README*.md"), *ROOT.glob("docs/*.md")])
}


def page(name):
    return PAGES[ROOT / "docs" / f"{name}.md"]


def blocks(text, *languages):
    """The text of each fenced block in one of these languages."""
    fenced = re.findall(r"^ *```(\w*)\n(.*?)^ *```$", text, re.MULTILINE | re.DOTALL)
    return [block for language, block in fenced if language in languages]


def options_of(command):
    return {name for each in command.params for name in each.opts + each.secondary_opts}


def view_columns(home):
    rows = meigara.query(
        """SELECT table_name, list(column_name) FROM information_schema.columns
           WHERE table_schema = 'main' GROUP BY 1""",
        home=home,
    ).rows()
    return {view: set(names) for view, names in rows}


def tools_of(home):
    """The MCP tools of an agent that is allowed everything."""
    home.mkdir(parents=True, exist_ok=True)
    reads, actions = list(get_args(ReadName)), list(get_args(ActionName))
    (home / "meigara.toml").write_text(f"[assistant]\n{reads=}\n{actions=}\n")
    return {tool.name for tool in Broker(Workspace.load(home)).tools()}
