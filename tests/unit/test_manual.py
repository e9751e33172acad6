"""The manual against the product: its settings, views, commands and links."""

import re
import tomllib
from pathlib import Path

import pytest
import typer

import meigara
from meigara.cli import app
from meigara.experiments.sweep.grid import differences
from meigara.settings import defaults

ROOT = Path(__file__).parents[2]
PAGES = {
    path: path.read_text(encoding="utf-8") for path in (ROOT / "README.md", *ROOT.glob("docs/*.md"))
}
MANUAL = "\n".join(PAGES.values())
COMMAND = typer.main.get_command(app)


def test_every_setting_is_documented(workspace):
    # Tables whose keys are the user's own are documented as a whole.
    whole = r"(screening\.metrics|evaluator\.prices)\..*"
    names = {*differences(defaults(), {}), *differences(workspace.settings.model_dump(), {})}
    names = {re.sub(whole, r"\1", name) for name in names}
    assert len(names) > 100
    undocumented = {
        name
        for name in names
        if f"`{name}`" not in MANUAL
        and f"`{re.sub(r'[.](jp|us)(?=[.]|$)', '.<market>', name)}`" not in MANUAL
    }
    assert undocumented == set()


def test_every_view_is_documented_and_has_a_market_and_a_date(workspace, store):
    columns = meigara.query(
        """SELECT table_name, list(column_name) FROM information_schema.columns
           WHERE table_schema = 'main' GROUP BY 1""",
        home=workspace.home,
    )
    assert columns.height > 20
    for view, names in columns.rows():
        assert f"`{view}`" in PAGES[ROOT / "docs" / "views.md"]
        assert {"market", "date"} <= set(names), view


def test_every_command_and_public_name_is_documented():
    for name in COMMAND.commands:
        assert re.search(rf"meigara (--home \S+ )?{name}\b", MANUAL), name
    for name in meigara.__all__:
        assert f"`meigara.{name}" in MANUAL


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_commands_on_a_page_exist_with_their_options(page):
    for line in re.findall(r"(?:^ *|`)meigara ([a-z-][^`\n]*)", PAGES[page], re.MULTILINE):
        command = COMMAND
        for word in re.sub(r'--home \S+|"[^"]*"?|#.*', "", line).split():
            if word.startswith("--"):
                options = {
                    name for each in command.params for name in each.opts + each.secondary_opts
                }
                assert word.strip("[]") in options | {"--help"}, line
            elif hasattr(command, "commands") and re.fullmatch("[a-z]+", word):
                command = command.commands[word]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for link in re.findall(r'(?:\]\(|src=")(?!https?:)([^)"]+)', PAGES[page]):
        path, _, anchor = link.partition("#")
        target = (page.parent / path).resolve() if path else page
        assert target.exists(), link
        if anchor:
            headings = re.findall("^#+ (.*)", PAGES[target], re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", h).lower().replace(" ", "-") for h in headings]


def test_every_package_ships_in_the_wheel():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))
    folders = (path.parent.relative_to(ROOT / "src") for path in ROOT.glob("src/**/__init__.py"))
    found = {".".join(folder.parts) for folder in folders}
    assert found <= set(project["tool"]["setuptools"]["packages"])
