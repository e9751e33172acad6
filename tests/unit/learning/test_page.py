import pytest
from tests.support.browser import browser, open_page  # noqa: F401
from tests.support.learning import copy_planted


@pytest.mark.browser
def test_the_page_answers_on_a_phones_first_screen(meigara, home, tmp_path_factory, open_page):  # noqa: F811
    copy_planted(tmp_path_factory, home)
    assert meigara("scorecard", "--language", "ja", "--out", home).code == 0
    seen = open_page(home / "scorecard-jp-20d.html", phone=True, dark=True)
    lead = seen.page.locator("main > .card")
    assert "ランキングは今のところ当たっている？" in lead.inner_text()
    assert lead.bounding_box()["y"] + lead.bounding_box()["height"] < 844
    assert seen.page.locator(".series.line path").count() == 2 + 3 + 1
    assert not seen.overflows()
