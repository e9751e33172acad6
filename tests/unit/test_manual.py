"""The names and links in the manual, against the product."""

import re
import textwrap
import tomllib

import pytest
import typer
from docs import make_settings
from tests.support.manual import PAGES, ROOT, blocks, options_of, page, tools_of, view_columns

import meigara
from meigara.cli import app
from meigara.cli.command_list import JOBS
from meigara.experiments.sweep.grid import differences
from meigara.screening.formulas.formula import parse
from meigara.settings import defaults, load_settings
from meigara.web.routes import ROUTES

MANUAL = "\n".join(PAGES.values())
COMMAND = typer.main.get_command(app)
every_page = pytest.mark.parametrize("path", PAGES, ids=lambda path: path.name)


def quoted(text):
    """Each plain name in backticks."""
    return {name for span in re.findall(r"`([\w, ]+)`", text) for name in re.findall(r"\w+", span)}


def test_the_settings_reference_is_current():
    assert page("settings-reference") == make_settings.page(), "Run python -m docs.make_settings"


def test_the_reference_gives_every_setting_its_default_and_a_meaning():
    rows = re.findall(r"^\| `(\S+)` \| `(.*?)` \| (.*) \|$", make_settings.page(), re.MULTILINE)
    shown = tomllib.loads("\n".join(f"{name} = {value}" for name, value, _ in rows))
    assert differences(shown, {}) == differences(defaults(), {})
    unexplained = [name for name, _, meaning in rows if not meaning]
    assert [name for name in unexplained if not name.startswith("screening.metrics.")] == []


def test_the_settings_that_the_manual_names_exist(workspace):
    tables = "|".join(defaults())
    named = set(re.findall(rf"`((?:{tables})\.[a-z_.<>]+)[` ]", MANUAL))
    known = {
        *differences(workspace.settings.model_dump(), {}),
        "evaluator.prices",
        "notify.targets",
    }
    assert len(named) > 30
    for name in named:
        if not name.endswith((".toml", ".py", ".csv")):
            path = name.replace("<market>", "jp").partition(".<label>")[0]
            assert any(f"{each}.".startswith(f"{path}.") for each in known), name


def test_the_examples_of_settings_load(tmp_path):
    examples = [
        textwrap.dedent(block)
        for block in blocks(MANUAL, "toml")
        if "[grades]" not in block and "weights = [" not in block  # a rubric, and a grid
    ]
    assert len(examples) > 10
    for example in examples:
        (tmp_path / "meigara.toml").write_text(example, encoding="utf-8")
        targets = tomllib.loads(example).get("notify", {}).get("targets", {})
        urls = {label: {"url": "json://127.0.0.1"} for label in targets}
        load_settings(tmp_path, {"notify": {"targets": urls}})
        for formula in re.findall(r'^(?:where|rank_by|formula) = "(.*?)"', example, re.MULTILINE):
            parse(formula, expect=None)


def test_every_view_is_documented_with_columns_that_it_has(workspace, store):
    columns = view_columns(workspace.home)
    assert set(columns) <= quoted(page("views"))
    for row in re.findall(r"^\| (`[\w`, ]+`)[ †]*\|(.*)\|$", page("views"), re.MULTILINE):
        views, last_cell = quoted(row[0]), row[1].split("|")[-1]
        # Brackets hold a column's values, and what follows the list is prose.
        listed = re.split(r"[.:] ", re.sub(r"\([^)]*\)", "", last_cell))[0]
        has = set().union(*(columns[view] for view in views))
        assert {name for name in quoted(listed) if name.islower()} - has == set(), views
    assert [view for view, names in columns.items() if not {"market", "date"} <= names] == []


def test_the_tools_and_dashboard_pages_are_those_that_the_manual_lists(home):
    text = page("assistant").split("## Approving")[0]
    conduct = {"request_approval", "report_done", "escalate"} & quoted(text)
    assert {*re.findall(r"^\| `(\w+)` \|", text, re.MULTILINE), *conduct} == tools_of(home)
    assert quoted(re.search(r"^\| `page` \|(.*)", page("reports"), re.MULTILINE)[1]) == {*ROUTES}


def test_every_command_flag_and_public_name_is_documented():
    def check(name, command):
        assert re.search(rf"(meigara (--home \S+ )?|`){name}\b", MANUAL), name
        assert [flag for flag in options_of(command) if "--" in flag and flag not in MANUAL] == []
        for inner, each in getattr(command, "commands", {}).items():
            check(f"{name} {inner}", each)

    for name, command in COMMAND.commands.items():
        check(name, command)
    for name in meigara.__all__:
        assert f"`meigara.{name}" in MANUAL


def test_help_lists_every_command_under_one_job(meigara):
    assert sorted(name for lines in JOBS.values() for name in lines) == sorted(COMMAND.commands)
    assert re.search(r"Test an idea:\n  screen +List the stocks", meigara("--help").out)


@every_page
def test_commands_on_a_page_exist_with_their_options(path):
    for line in re.findall(r"(?:^[ $]*|`)meigara ([a-z-][^`\n]*)", PAGES[path], re.MULTILINE):
        command = COMMAND
        for word in re.sub(r'--(home|market) \S+|"[^"]*"?|#.*', "", line).split():
            if word.startswith("--"):
                assert word.strip("[]") in options_of(command) | {"--help"}, line
            elif hasattr(command, "commands") and re.fullmatch("[a-z-]+", word):
                command = command.commands[word]


@every_page
def test_links_lead_somewhere(path):
    for link in re.findall(r'(?:\]\(|src=")(?!https?:)([^)"]+)', PAGES[path]):
        name, _, anchor = link.partition("#")
        target = (path.parent / name).resolve() if name else path
        assert target.exists(), link
        if anchor:
            headings = re.findall("^#+ (.*)", PAGES[target], re.MULTILINE)
            anchors = [re.sub(r"[^\w -]", "", each).lower().replace(" ", "-") for each in headings]
            assert anchor in anchors, link


def test_every_package_ships_in_the_wheel():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))
    folders = (path.parent.relative_to(ROOT / "src") for path in ROOT.glob("src/**/__init__.py"))
    found = {".".join(folder.parts) for folder in folders}
    setup = project["tool"]["setuptools"]
    # A name without a folder stops the build, so neither side may have more.
    assert found | set(setup["package-dir"]) == set(setup["packages"])
