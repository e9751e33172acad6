import re
from dataclasses import replace
from datetime import date
from types import SimpleNamespace

import polars as pl
import pytest
from tests.support.reports import RAISER, THIN, render_html, render_markdown
from tests.support.views import rows

from meigara.pages.attention.ranking import Followed, ranked
from meigara.pages.morning.briefing import RunSpending
from meigara.pages.morning.digest import render_digest, render_shared_digest
from meigara.pages.morning.reasons import reasons_of
from meigara.portfolio.theses.tripwires import Tripwire
from meigara.portfolio.valuing import Close
from meigara.render.wording import Wording
from meigara.screening.tables import SCORE_COLUMNS
from meigara.storage.runs import Note

LANGUAGES = pytest.mark.parametrize("language", ["en", "ja"])


def with_stocks(briefing, change):
    stocks = [replace(stock, **change(stock)) for stock in briefing.ranking.stocks]
    return replace(briefing, ranking=replace(briefing.ranking, stocks=stocks))


def holding(briefing, moves, name="銘柄" * 8, **news):
    """The briefing of someone who holds a million yen of stocks that moved so."""
    day, eve = briefing.ranking.day, briefing.ranking.compared_with
    stocks = {
        code: Followed(code, name, eve, day, 1e6, 1e6, [Close(eve, 100, 100, 1), close], **news)
        for at, move in enumerate(moves)
        for code, close in [(f"H{at:03}", Close(day, 100 + move, 100 + move, 1))]
    }
    own = replace(briefing.own, stocks=stocks, concerns=ranked(stocks.values()), coming=[])
    return replace(briefing, own=own)


@LANGUAGES
def test_a_quiet_day_is_the_market_and_one_line_about_the_run(mornings, language):
    briefing = replace(holding(mornings.briefing(), []), notable_results=[], candidates=[])
    words = Wording(language, "JPY")
    day, _, run = render_digest(briefing, words).splitlines()
    ((rose, fell),) = rows(
        mornings.workspace,
        """SELECT count(*) FILTER (return_1 > 0), count(*) FILTER (return_1 < 0)
           FROM quant_scores WHERE date = '2026-02-13' AND days_since_trade = 0""",
    )
    assert day.endswith(
        words.joined(words("day.breadth", rose=rose, fell=fell), words("health.quiet"))
    )
    assert run == words.joined(
        *map(words, ("health.sound", "track.rules_short", "report.not_advice"))
    )


@LANGUAGES
@pytest.mark.parametrize("letter", ["x", "𠮷"])
def test_the_busiest_day_fits_discord_and_says_every_large_move(mornings, language, letter):
    briefing, moves = mornings.briefing(), [*range(-17, -4), *range(5, 12), 1, 2, -1, -2, 0]
    busy = replace(
        holding(briefing, moves, letter * 200, disclosure=briefing.disclosures[RAISER]),
        notes=[Note("unheard_of", letter * 5000)] * 40,
    )
    words = Wording(language, "JPY")
    digest = render_digest(busy, words)
    # Discord counts in UTF-16 units, and the title and a line on undelivered messages are added.
    assert len(digest.encode("utf-16-le")) / 2 <= 1600
    assert digest.startswith(words("health.unsound"))
    assert f"{words('section.attention')}\n• H000 " in digest
    for at, move in enumerate(moves[:20]):
        assert re.search(rf"H{at:03}[^,、\n]* {'[+]' if move > 0 else '−'}{abs(move)}\.0%", digest)


def test_hundreds_of_falls_are_counted_with_their_range(mornings):
    crash = holding(mornings.briefing(), [-9] * 21 + [-7] * 278 + [-6])
    digest = render_digest(crash, Wording("en", "JPY"))
    assert len(digest) <= 1500
    counted = int(re.search(r"(\d+) stocks from −7.0% to −6.0%", digest)[1])
    assert counted + len(re.findall(r"H\d{3}", digest)) == 300


def test_the_users_own_tripwire_is_told_however_much_comes_before_it(mornings):
    busy = holding(mornings.briefing(), [-9] * 25)
    day, words = busy.ranking.day, Wording("en", "JPY")
    fired = Tripwire(1, day, "9Z99", 1, None, "It stays cheap", "per > 20", "set", day, None, [])
    unwatched = Followed("9Z99", "Other", day, day, tripwires=[fired])
    busy.own.concerns.extend(ranked([unwatched]))
    for told in (render_digest(busy, words), render_markdown(busy, words)):
        assert "Your thesis “It stays cheap” is in doubt" in told
    assert "9Z99" not in render_shared_digest(busy, words)


def test_a_candidates_reasons_are_its_figures_beside_its_sectors(mornings):
    briefing = mornings.briefing()
    assert all(briefing.reasons[stock.code] for stock in briefing.leaders)
    scores = pl.DataFrame(
        {
            "code": list("ABCDE"),
            "sector": "機械",
            "core_earnings_yield": [0.125, 0.05, 0.05, 0.04, 0.04],
        }
        | {"revision_60": -0.3, "book_to_price": 2.0},
    )
    scores = pl.concat([pl.DataFrame(schema=SCORE_COLUMNS), scores], how="diagonal")
    found = reasons_of(scores, SimpleNamespace(method=2, min_peers=5), "AE")
    said = {code: [each.worded(Wording("en", "JPY")) for each in found[code]] for code in found}
    caution = "But it has cut its profit forecast by 30.0% in 60 days."
    assert said["A"] == ["Priced at 8.00× core profit (sector 20.0×).", caution]
    assert said["E"] == ["Priced at 25.0× core profit and 0.50× book.", caution]


def test_the_report_settings_decide_the_top_cards_and_which_scores_are_news(mornings):
    words = Wording("en", "JPY")
    few, many = (
        mornings.briefing(date(2026, 2, 12), top_cards=n, notable_move=x)
        for n, x in ((2, 99), (9, 1e-9))
    )
    cards = [render_html(each, words).count("<article") for each in (few, many)]
    assert cards[1] - cards[0] == 7
    assert ["Its score went from" in render_digest(x, words) for x in (few, many)] == [False, True]


def test_a_missing_key_is_said_once_and_the_quant_ranking_stands_in(reviews):
    digest = reviews.digests[9]
    assert digest.startswith("Needs a look.")
    assert digest.count("not evaluated: there is no API key") == digest.count("API key") == 1
    assert digest.split("the quant ranking is shown.")[1].count("one lot") >= 2
    assert "Rules track" not in digest


def test_stocks_left_out_by_the_budget_are_counted(reviews):
    query = "SELECT count(*) FROM selections WHERE day(date) = 10 AND status = 'left_out'"
    ((count,),) = rows(reviews.workspace, query)
    assert count > 1
    assert f"⚠ {count} stocks not evaluated: the night's budget ran out." in reviews.digests[10]


def test_the_months_spending_is_what_the_service_billed(reviews):
    assert reviews.billed_usd > 0.5
    assert f"${reviews.billed_usd:.2f} of $150.00 this month" in reviews.digests[13]


def test_a_competitors_revision_is_news_for_a_watched_stock(reviews):
    (line,) = [line for line in reviews.digests[13].splitlines() if line.startswith(f"• {THIN}")]
    assert "Its competitor 1001 上方電機 had news: Raised its operating profit forecast" in line


@LANGUAGES
def test_the_shared_digest_is_the_same_whatever_is_watched_evaluated_or_spent(reviews, language):
    briefing, words = reviews.briefing(), Wording(language, "JPY")
    unranked = {"is_watched": False, "rank": None, "tier": None, "total": None}
    strangers = replace(
        with_stocks(briefing, lambda stock: unranked),
        notes=[*briefing.notes, Note("batch_out", "1A01 waits", {"count": 1})],
        choices={},
        cards={},
        disclosures=dict(reversed(briefing.disclosures.items())),
        notable_results=[],
        unlisted=["9Z99"],
        spending=RunSpending(0, 0, 1),
    )
    shared = render_shared_digest(briefing, words)
    assert shared == render_shared_digest(strangers, words)
    best = max(briefing.ranking.passing, key=lambda stock: stock.quant_score)
    assert shared.split(words("shared.top"))[1].startswith(f"\n• {best.code} ")
    assert (f"• {RAISER} " in shared, "$" in shared) == (True, False)
