"""Real responses of the services. The answers are read from beside them, and stay there."""

import gzip
import json
import re
from datetime import date, timedelta

import pytest
from tests.support.yahoo_server import CALENDAR

from meigara.sources.jquants import convert as jquants
from meigara.sources.sec import convert as sec

pytestmark = pytest.mark.real_data


def unpacked(path):
    return json.loads(gzip.decompress(path.read_bytes()))


@pytest.fixture(scope="module")
def company_facts(real_data):
    return list(map(unpacked, (real_data / "sec" / "companyfacts").iterdir()))


def test_jquants_responses_load_whole(real_data):
    documents = [json.loads(path.read_bytes()) for path in (real_data / "jquants").iterdir()]
    frames = [jquants.as_frame(document["data"]) for document in documents if "data" in document]
    assert len(frames) == 3  # the fourth is a refusal
    for frame in frames:
        found = getattr(jquants, jquants.table_of(frame.columns).name)(frame)
        assert (found.rows.height, found.left_out) == (frame.height, {})


def test_the_known_us_revenues_hold(real_data, company_facts, screened):
    readme = (real_data / "README.md").read_text("utf-8")
    answers = re.findall(r"(\w+) to (\d{4}-\d\d-\d\d): ([\d,]+)", readme)
    assert len(answers) == 3
    for name, end, millions in answers:
        (facts,) = (d for d in company_facts if d["entityName"].lower().startswith(name.lower()))
        period_end = date.fromisoformat(end)
        found = screened(facts, CALENDAR.shift(period_end + timedelta(days=50), 0), name.upper())
        assert found["period_end"] == period_end
        assert found["sales_ttm"] == int(millions.replace(",", "")) * 1e6
        assert found["market_cap"] > 0


def test_sec_documents_load_or_are_left_out_with_a_reason(real_data, company_facts):
    found = [sec.statements(facts, "ZZA") for facts in company_facts]
    empty = [each.left_out for each in found if each.rows.is_empty()]
    assert empty == [{"ifrs": 1}]
    filers = filter(sec.kind_of, map(unpacked, (real_data / "sec" / "submissions").iterdir()))
    assert [sec.listings(filer).rows.height for filer in filers] == [1] * 4
    assert len(sec.tickers(unpacked(real_data / "sec" / "company_tickers.json.gz"))) > 5000
