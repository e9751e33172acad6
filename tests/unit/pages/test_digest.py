from dataclasses import replace

import pytest
from tests.support.reports import RAISER, THIN
from tests.support.views import rows

from meigara.pages.morning.briefing import RunSpending
from meigara.pages.morning.digest import render_digest, render_shared_digest
from meigara.render.wording import Wording
from meigara.storage.runs import Note

LANGUAGES = pytest.mark.parametrize("language", ["en", "ja"])


def with_stocks(briefing, change):
    stocks = [replace(stock, **change(stock)) for stock in briefing.ranking.stocks]
    return replace(briefing, ranking=replace(briefing.ranking, stocks=stocks))


@LANGUAGES
def test_a_quiet_day_is_three_lines(mornings, language):
    briefing = with_stocks(
        replace(mornings.briefing(), notable_results=[]),
        lambda stock: {"is_watched": False, "tier_before": stock.tier},
    )
    words = Wording(language, "JPY")
    health, quiet, spent = render_digest(briefing, words).splitlines()
    assert health.startswith(words("health.sound"))
    assert health.endswith(words("track.rules_short"))
    assert quiet == words("health.quiet")
    assert "150.00" in spent


@LANGUAGES
@pytest.mark.parametrize("letter", ["x", "銘", "𠮷"])
def test_the_busiest_day_fits_discord_and_keeps_every_part(mornings, language, letter):
    briefing = mornings.briefing()
    codes = list(briefing.ranking.by_code)
    busy = replace(
        with_stocks(
            briefing,
            lambda stock: (
                {"name": letter * 200, "name_en": None, "tier": 1, "tier_before": 2}
                | {"is_watched": stock.code in codes[::2]}
            ),
        ),
        disclosures=dict.fromkeys(codes, briefing.disclosures[RAISER]),
        notable_results=codes,
        notes=[Note("unheard_of", letter * 5000)] * 40,
    )
    words = Wording(language, "JPY")
    digest = render_digest(busy, words)
    # Discord counts in UTF-16 units, and the title and a line on undelivered messages are added.
    assert len(digest.encode("utf-16-le")) / 2 <= 1600
    assert digest.startswith(words("health.unsound"))
    for key in ("section.watchlist", "section.new_in_top", "report.not_advice"):
        assert words(key) in digest


def test_a_missing_key_is_said_once_and_the_quant_ranking_stands_in(reviews):
    digest = reviews.digests[9]
    assert digest.startswith("Needs a look.")
    assert digest.count("not evaluated: there is no API key") == digest.count("API key") == 1
    assert digest.count("Quant score") == 4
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
