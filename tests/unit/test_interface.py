"""Every name that release 0.1 offered is still there."""

import pkgutil
import tomllib
from functools import reduce
from pathlib import Path

import typer
from tests.support.manual import options_of, tools_of, view_columns

from meigara.cli import app
from meigara.web.routes import ROUTES

RELEASED = tomllib.loads(
    (Path(__file__).parents[1] / "formats" / "interface-0.1.toml").read_text(encoding="utf-8")
)


def test_commands_and_their_flags():
    top = typer.main.get_command(app)
    for name, flags in RELEASED["commands"].items():
        command = reduce(lambda group, word: group.commands[word], name.split()[1:], top)
        assert set(flags.split()) <= options_of(command), name


def test_settings(workspace):
    settings = workspace.settings.model_dump()
    for name, keys in RELEASED["settings"].items():
        assert set(keys.split()) <= set(reduce(dict.get, name.split("."), settings)), name


def test_views_and_their_columns(workspace, store):
    columns = view_columns(workspace.home)
    for view, released in RELEASED["views"].items():
        assert set(released.split()) - columns[view] == set(), view


def test_tools_pages_and_python_names(home):
    assert set(RELEASED["tools"].split()) <= tools_of(home)
    assert set(RELEASED["pages"].split()) <= set(ROUTES)
    assert all(callable(pkgutil.resolve_name(name)) for name in RELEASED["python"].split())
