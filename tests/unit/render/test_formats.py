"""One page in every format."""

import io
import json
import re
from datetime import date, timedelta

import pytest
from rich.console import Console

from meigara.render.data import as_csv, as_json, as_outline
from meigara.render.html import as_fragment, as_html
from meigara.render.markdown import as_markdown
from meigara.render.page import (
    Bullets,
    Card,
    Chart,
    Column,
    Link,
    Mark,
    Notice,
    Page,
    Row,
    Section,
    Series,
    Table,
    Text,
    Tiles,
)
from meigara.render.terminal import print_page
from meigara.render.wording import Wording

WORDS = Wording("en", "JPY")
HOSTILE = "=<script>x</script> [a](http://e.test) \x1b[31m|"
ALPHA = Link.stock("jp", "1001")
COLUMNS = [
    Column("name", "Name"),
    Column("profit", "Profit", "money"),
    Column("growth", "Growth of the latest quarter", "change", optional=1),
]
TABLE = Table(COLUMNS, [[Text("Alpha", link=ALPHA), -109e9, 0.125], ["Beta", None, -0.5]], head=1)
DAYS = [date(2026, 1, 5) + timedelta(days=n) for n in range(30)]


def page_of(*blocks):
    return Page("Title", WORDS, blocks)


def printed(page, width=None):
    out = io.StringIO()
    print_page(Console(file=out, width=width, force_terminal=bool(width), color_system=None), page)
    return out.getvalue()


def test_a_table_is_formatted_for_readers_and_plain_for_programs():
    page = page_of(TABLE)
    assert "| Alpha | −¥109B | +12.5% |\n\n…and 1 more." in as_markdown(page)
    assert re.search(r"Alpha +−¥109B +\+12.5%", printed(page))
    assert "<td class=down>−50.0%" in as_html(page)
    assert as_csv(page).decode("utf-8-sig").split() == [
        "name,profit,growth",
        "Alpha,-109000000000.0,0.125",
        "Beta,,-0.5",
    ]
    rows = json.loads(as_json(page))["content"][0]["rows"]
    assert rows[1] == {"name": "Beta", "profit": None, "growth": -0.5}


def test_a_narrow_terminal_says_which_column_it_left_out():
    text = printed(page_of(TABLE), 40)
    assert "+12.5%" not in text and "A wider window also shows: Growth" in text


def test_a_narrow_terminal_wraps_words_by_their_width_and_keeps_figures_whole():
    rows = [["あいうえおかきく", -109e9], Row(["one two three", 5e3], group="Others")]
    assert printed(page_of(Table(COLUMNS[:2], rows)), 18).splitlines()[2:] == [
        "Name        Profit",
        "あいうえお  −¥109B",
        "かきく",
        "Others",
        "  one two   ¥5.00K",
        "three",
    ]


@pytest.mark.parametrize(
    ("amount", "text"), [(12_300, "+¥12.3K"), (-950, "−¥950"), (0.3, "¥0"), (None, "–")]
)
def test_a_change_in_money_has_a_sign_unless_it_rounds_to_nothing(amount, text):
    assert WORDS.numbers.signed_money(amount) == text


def test_text_stays_text_in_every_block():
    bad = Text(HOSTILE, aside=HOSTILE, link=Link.url("javascript:alert(1)"))
    table = Table([Column("a", HOSTILE)], [[bad]], HOSTILE, HOSTILE, is_list=True)
    chart = Chart(HOSTILE, [Series(HOSTILE, [(HOSTILE, 1)], "bars")])
    blocks = [bad, Notice(bad), Bullets([bad]), Tiles({HOSTILE: bad}), table, chart]
    page = Page(HOSTILE, WORDS, [Section("s", HOSTILE, [Card(bad, blocks, bad)], HOSTILE)])
    html, markdown = as_html(page), as_markdown(page)
    assert html.count("<script>") == 1 and "javascript:" not in html + markdown
    assert not re.search(r"(?<!\\)[<\[]", markdown)
    assert "\x1b" not in html + markdown + printed(page)
    assert b"\n'=<script>" in as_csv(page)


def test_a_stock_links_to_its_card_when_saved_and_to_its_page_in_the_dashboard():
    assert "<a " not in as_html(page_of(TABLE))
    assert '<a href="#stock-jp-1001">' in as_html(page_of(TABLE, Card("A", [], anchor=ALPHA)))
    fragment = as_fragment(page_of(TABLE), lambda to: f"/{to.page}?c={to.query['code']}", str)
    assert '<a href="/stock?c=1001">' in fragment


def test_agents_are_told_which_text_is_from_outside_and_empty_sections_are_dropped():
    said = Section("view", "View", ["Ours.", None, Text("Theirs.", is_outside=True)])
    assert as_outline(page_of(said, Section("none", "None", ["", Bullets([])])), "outside") == {
        "title": "Title",
        "view": {"title": "View", "content": ["Ours.", {"outside": "Theirs."}]},
    }


@pytest.mark.parametrize("kind", ["line", "bars", "points", "candles"])
@pytest.mark.parametrize("marks", [[], [Mark(DAYS[3], "Results")]])
def test_a_chart_is_small_repeatable_and_labelled_in_its_format(kind, marks):
    ys = (lambda y: (y, y + 20, y - 10, y + 5)) if kind == "candles" else (lambda y: (y,))
    series = Series("Close", [(day, *ys(100.0 * n)) for n, day in enumerate(DAYS)], kind)
    page = page_of(Chart("Price", [series], "price", marks))
    html = as_html(page)
    assert html == as_html(page) and len(html) - len(as_html(page_of())) < 12_000
    assert re.search(r">¥\d,\d00</text>", html) and ">2026-01-" in html
    assert html.count("<script") == 1
    assert ("2026-01-08 Results" in html) == bool(marks)


def test_a_figure_that_rounds_to_zero_has_no_sign():
    assert [WORDS.figure(x, "+.3f") for x in (-0.0001, -0.25)] == ["0.000", "−0.250"]
    assert WORDS.numbers.money(-0.2) == "¥0"
