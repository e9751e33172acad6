from datetime import date

import pytest
from hypothesis import given
from hypothesis import strategies as st
from tests.support import filings as made

from meigara.errors import InputError
from meigara.filings.documents import Holding, LeftOutError
from meigara.filings.reading import flattened, going_concern, sec, xbrl
from meigara.filings.reading.edinet import entry_kind, read_edinet, withdrawals
from meigara.filings.reading.paragraphs import passages

DAY = date(2025, 2, 20)
SUPPLY = "We buy all of our glass from one supplier, and a fire there would halt our production."


def edinet(content, entry=None):
    return read_edinet(xbrl.read_instance(content), entry)


def filed(main, *exhibits):
    files = [sec.parse_file(each) for each in (main, *exhibits)]
    return sec.read_sec(files[0], files[1:], code="ACME", filed_on=DAY)


def text(document, section):
    return "\n".join(text for name, text in document.texts if name == section)


def table(*rows):
    cells = ("".join(f"<td><p>{cell}</p></td>" for cell in row) for row in rows)
    return f"<table>{''.join(f'<tr>{row}</tr>' for row in cells)}</table>".replace("<p>", "<p >")


@given(st.lists(st.tuples(st.sampled_from(["あ", "売上。", "Word ", "Go. "]), st.integers(1, 900))))
def test_passages_keep_every_character_and_fit(parts):
    paragraphs = [piece * count for piece, count in parts]
    packed = passages(paragraphs)
    assert all(0 < len(each) <= 1500 for each in packed)
    assert "".join("".join(packed).split()) == "".join("".join(paragraphs).split())


def test_a_table_keeps_its_cells_in_xbrl_and_loses_its_figures_in_csv():
    sales = "<p>売上高は1,234百万円（前期比5.0％増）でした。</p>" + table(
        ["区分", "前期", "当期"], ["部品", "121,281", "173,701"], ["保守", "12", "3"]
    )
    assert "部品 | 121,281 | 173,701\n保守 | 12 | 3" in text(
        edinet(made.edinet_zip(mdna=sales)), "mdna"
    )
    flat = text(edinet(made.edinet_zip(mdna=sales, form="csv")), "mdna")
    assert flat == "売上高は1,234百万円（前期比5.0％増）でした。\n区分前期当期部品[…]保守[…]"


@pytest.mark.parametrize(
    "cells",
    [
        "寮54,9235.0",
        "進捗状況(％) 93.06100.00",
        "銘柄数（銘柄）上場株式1213 区分",
        "合計4,852△1.4",
        "店舗数907912",
    ],
)
def test_no_figure_of_a_flattened_table_is_shown(cells):
    assert not any(map(str.isdigit, "".join(flattened.paragraphs(cells))))


def test_a_value_that_the_csv_cut_off_says_so():
    document = edinet(made.edinet_zip(risks="<b>" + "長い文です。" * 5000, form="csv"))
    assert text(document, "risks").endswith(xbrl.CUT_OFF)


def test_an_amendment_is_dated_by_its_entry_or_member_and_never_by_its_cover():
    cover = [("jpcrp_cor:FilingDateCoverPage", "FilingDateInstant", "2025-06-25")]
    content = made.edinet_zip(filed="2025-08-01", amends="S100AAAA", facts=cover, risks="あ。")
    assert edinet(content).filing.date == date(2025, 8, 1)
    filing = edinet(content, made.list_entry("S100BBBB", "1A01", "2025-08-04", "130")).filing
    assert (filing.date, filing.amends, filing.kind) == (date(2025, 8, 4), "S100AAAA", "annual")


def test_a_large_holding_belongs_to_the_issuer_and_gives_the_joint_total():
    entry = made.list_entry("S100CCCC", "9Z99", "2025-07-01", "350")
    filing = edinet(made.large_holding_zip("1A01"), entry).filing
    assert (filing.code, filing.holding) == (
        "1A01",
        Holding("架空投資顧問株式会社", 0.0712, 0.0501),
    )


def test_funds_and_unlisted_filers_are_left_out():
    assert entry_kind(made.list_entry("S100DDDD", ordinanceCode="030")) is None
    with pytest.raises(LeftOutError, match="no_stock"):
        edinet(made.edinet_zip(code=None))


def test_a_withdrawal_has_its_notices_day_or_else_the_day_seen():
    notice = made.list_entry("S1N", filed="2025-07-03", withdrawalStatus="1", parentDocID="S1A")
    blanked = [{"docID": each, "withdrawalStatus": "2"} for each in ("S1A", "S1B")]
    seen = date(2026, 1, 5)
    assert withdrawals([*blanked, notice], seen) == {"S1A": date(2025, 7, 3), "S1B": seen}


def test_a_zip_over_the_limit_or_cut_short_is_refused(monkeypatch):
    content = made.edinet_zip(risks=made.QUAKE)
    with pytest.raises(InputError, match="not a sound"):
        xbrl.read_instance(content[:-30])
    monkeypatch.setattr(xbrl, "MAX_UNPACKED_BYTES", 100)
    with pytest.raises(InputError, match="limit"):
        xbrl.read_instance(content)


@pytest.mark.parametrize(
    ("said", "expected"),
    [
        ("（継続企業の前提に関する事項）該当事項はありません。", None),
        ("現時点では継続企業の前提に関する重要な不確実性が認められます。", "doubt"),
        ("継続企業の前提に関する重要な不確実性は認められないと判断しております。", None),
        ("継続企業の前提に重要な疑義を生じさせるような事象又は状況が存在しております。", "events"),
        ("継続企業の前提に重要な疑義が存在しているものと認識しております。", "events"),
        ("継続企業の前提に重要な疑義を生じさせるような状況は存在しておりません。", None),
        ("継続企業の前提に重要な疑義が存在しておりましたが、解消しました。", None),
        ("継続企業の前提に重要な疑義が生じる可能性があります。", None),
        ("継続企業の前提に重要な疑義を生じさせる事象が発生する可能性があります。", None),
        ("These losses raise substantial doubt about us as a going concern.", "doubt"),
        ("We have no cash, which raises substantial doubt as to a going concern.", "doubt"),
        ("We have no sales and losses that raise substantial doubt: going concern.", "doubt"),
        ("Losses could raise substantial doubt about us as a going concern.", None),
        ("These losses do not raise substantial doubt about us as a going concern.", None),
        ("We found no conditions that raise substantial doubt as to a going concern.", None),
        ("We assess whether there is substantial doubt about our being a going concern.", None),
        ("There is no substantial doubt about our ability to continue as a going concern.", None),
    ],
)  # fmt: skip
def test_only_a_present_fact_is_a_going_concern_warning(said, expected):
    assert going_concern.warning([("risks", said)]) == expected


def test_a_paragraph_cut_by_a_page_break_is_whole_again():
    document = filed(
        made.sec_html(item_1="We make lamps.", item_1A=SUPPLY.replace(" one ", " one\f"))
    )
    assert text(document, "risks").splitlines()[1:] == [SUPPLY]
    assert document.filing.period_end == date(2024, 12, 31)


def test_an_item_that_only_points_elsewhere_is_absent_or_followed():
    pointer = "Refer to our Annual Report, which is incorporated herein by reference."
    main = made.sec_html(item_1="We make lamps.", item_1A=SUPPLY, item_7=pointer)
    assert (filed(main).filing.absent, text(filed(main), "mdna")) == (("mdna",), "")
    report = "Management’s Discussion\nSales of lamps rose.\nReport of Management\nWe signed it."
    followed = filed(main, made.sec_exhibit(13, report))
    assert followed.filing.absent == ()
    assert text(followed, "mdna") == "Management’s Discussion\nSales of lamps rose."


def test_a_10q_has_its_analysis_in_part_one_and_its_risks_in_part_two():
    document = filed(made.sec_html("10-Q", item_2="Sales of lamps rose.", item_1A=SUPPLY))
    assert "lamps" in text(document, "mdna") and "glass" in text(document, "risks")


def test_an_8k_takes_in_its_earnings_release():
    main = made.sec_html("8-K", item_2_02="The release is furnished as Exhibit 99.1.")
    assert filed(main).filing.absent == ("release",)
    whole = filed(main, made.sec_exhibit(99.1, "Net income was $4.2 million."))
    assert "$4.2 million" in text(whole, "other")
    assert (whole.fingerprint, whole.filing.topics) == (filed(main).fingerprint, ("results",))


@pytest.mark.parametrize("form", ["10-K", "8-K"])
def test_a_report_cannot_be_filed_before_what_it_reports_on(form):
    with pytest.raises(InputError, match="2025-06-30"):
        filed(made.sec_html(form, period="June 30, 2025", item_1A=SUPPLY))


@pytest.mark.parametrize("content", [b"", b"not XML", b"<linkbase><loc", b"\xff\xfe\0", b" "])
def test_a_damaged_file_of_labels_only_loses_the_labels(content):
    assert xbrl.Instance("", [], True, content).labels == {}
