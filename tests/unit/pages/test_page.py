from dataclasses import replace
from datetime import date
from itertools import cycle

import pytest
from markdown_it import MarkdownIt
from tests.support.browser import browser, open_page  # noqa: F401
from tests.support.reports import ODD, RAISER, THIN, render_html, render_markdown
from tests.support.views import rows

from meigara.render.wording import Wording

ODD_SHOWN = "=1+1 <img src=x onerror=alert(1)> [a](javascript:alert(1)) **b** @everyone"


@pytest.fixture
def show(open_page, tmp_path):  # noqa: F811
    def shown(nights, day=13, language="en", **screen):
        path = tmp_path / "report.html"
        briefing = nights.briefing(date(2026, 2, day), language)
        path.write_text(render_html(briefing, Wording(language, "JPY")), encoding="utf-8")
        return open_page(path, **screen)

    return shown


def codes(page, section="ranking"):
    return [
        text.lstrip("★").split()[0]
        for text in page.locator(f"#{section} tbody th").all_text_contents()
    ]


@pytest.mark.browser
def test_the_ranking_is_searched_filtered_and_sorted(show, mornings):
    page = show(mornings).page
    today = "FROM tiers WHERE day(date) = 13 AND tier"

    def stored(condition):
        return [code for (code,) in rows(mornings.workspace, f"SELECT code {today} {condition}")]

    assert codes(page) == stored("> 0 ORDER BY rank LIMIT 20")
    page.click("#ranking [data-tag=tier2]")
    assert codes(page) == stored("= 2 ORDER BY rank")
    page.click("#ranking [data-key=value]")
    assert codes(page) == stored("= 2 ORDER BY value_score DESC")
    page.click("#ranking [data-tag='']")
    page.select_option("#ranking select", label="Electric appliances")
    named = page.locator("#ranking tbody th").all_text_contents()
    assert {"Electric appliances" in text for text in named} == {True}
    for typed in ("上方電機株式会社", f"{RAISER}.T", "ｔｈｉｎ"):
        page.fill("#ranking input", typed)
        assert codes(page) == [THIN if typed == "ｔｈｉｎ" else RAISER]
    assert "60.0% short of the ¥50.0M needed" in page.inner_text("#ranking tbody")
    page.click("#results [data-tag=raised]")
    assert {RAISER, ODD} <= set(codes(page, "results"))
    assert "No model read these companies" in page.inner_text("main")


@pytest.mark.browser
def test_a_name_opens_its_card_even_among_the_folded_ones(show, reviews):
    page = show(reviews).page
    hidden = page.locator("#cards > details .card").first
    assert not hidden.is_visible()
    page.click(f"#ranking a[href='#{hidden.get_attribute('id')}']")
    hidden.locator("ul").first.wait_for()

    def card(code):
        return page.text_content(f"#stock-jp-{code}")

    assert "unverified" in card(RAISER)
    assert "it has no figure to check" in card(RAISER)
    assert page.locator(f"#stock-jp-{ODD} li > :is(.good, .warning)").all_text_contents() == [
        "verified",
        "verified",
        "unverified",
    ]
    assert f"Competitors: {RAISER} 上方電機 (total" in card(THIN)
    assert "Ichimoku" in card(THIN)


@pytest.mark.browser
@pytest.mark.parametrize(("day", "language", "dark"), [(9, "en", False), (13, "ja", True)])
def test_on_a_phone_nothing_overflows_and_outside_text_stays_text(
    show, reviews, day, language, dark
):
    seen = show(reviews, day, language, phone=True, dark=dark)
    page = seen.page
    page.evaluate("document.querySelectorAll('details').forEach((each) => { each.open = true; })")
    assert not seen.overflows()
    paper = page.evaluate("getComputedStyle(document.body).backgroundColor")
    assert paper == ("rgb(18, 22, 29)" if dark else "rgb(247, 245, 240)")
    assert ODD_SHOWN in page.inner_text("#watchlist")
    assert "\x1b" not in page.content()
    assert page.locator("img, a:not([href^='#'], [href^='https://news.example/'])").count() == 0


@pytest.mark.browser
def test_with_no_script_the_tables_are_still_there(show, mornings):
    page = show(mornings, java_script_enabled=False).page
    assert page.locator("#ranking tbody tr").last.is_visible()
    assert not page.locator("#ranking input").is_visible()


@pytest.mark.parametrize("language", ["en", "ja"])
def test_markdown_keeps_outside_text_as_text(reviews, language):
    markdown = render_markdown(reviews.briefing(language=language), Wording(language, "JPY"))
    blocks = MarkdownIt().enable("table").parse(markdown)
    pieces = [piece for block in blocks for piece in block.children or ()]
    assert {piece.type for piece in pieces} <= {"text", "link_open", "link_close"}
    assert all(p.attrs["href"].startswith("https://news.example/") for p in pieces if p.attrs)
    assert sum(ODD_SHOWN in piece.content for piece in pieces) >= 5
    assert "\x1b" not in markdown


def test_the_peak_of_a_season_in_4000_stocks_is_under_3_mb(reviews):
    briefing = reviews.briefing(language="ja")
    models = cycle([stock for stock in briefing.ranking.ranked if stock.code != ODD])
    stocks = [
        replace(stock, code=str(5000 + at), name="第一" + "銘柄" * 5, is_watched=at % 40 == 0)
        for at, stock in zip(range(4000), models, strict=False)
    ]
    thin = briefing.ranking.by_code[THIN]
    stocks[2500:] = [
        replace(thin, code=s.code, name=s.name, is_watched=False) for s in stocks[2500:]
    ]
    told, own = briefing.disclosures[RAISER], briefing.own.stocks[RAISER]
    card, wordy = briefing.cards[RAISER], "事業についての説明文です。" * 10
    card = replace(
        card,
        evaluation=replace(
            card.evaluation, summary=wordy * 2, catalysts=[wordy] * 3, risks=[wordy] * 3
        ),
        grounds=replace(card.grounds, justifications=dict.fromkeys(card.evaluation.scores, wordy)),
    )
    cards = {stock.code: replace(card, stock=stock) for stock in stocks[:100]}
    peak = replace(
        briefing,
        ranking=replace(briefing.ranking, stocks=stocks),
        disclosures={each.code: replace(told, code=each.code) for each in stocks[::4]},
        cards=cards,
        relations=briefing.relations | dict.fromkeys(cards, briefing.relations[THIN]),
        own=replace(briefing.own, stocks={s.code: replace(own, code=s.code) for s in stocks[::40]}),
    )
    page = render_html(peak, Wording("ja", "JPY"))
    assert page.count(" data-by=") == 5000
    assert len(page.encode()) < 3_000_000
