"""Invented documents, laid out as EDINET and the SEC lay out theirs."""

import csv
import io
import re
from html import escape
from zipfile import ZIP_DEFLATED, ZipFile

from meigara.filings.documents import Document, Filing

BLOCKS = {
    "business": "DescriptionOfBusiness",
    "risks": "BusinessRisks",
    "mdna": "ManagementAnalysisOfFinancialPositionOperatingResultsAndCashFlows",
    "dividends": "DividendPolicy",
    "going_concern": (
        "NotesUncertaintiesOfEntitysAbilityToContinueAsGoingConcernConsolidatedFinancialStatements"
    ),
}
FORMS = {
    "annual": "jpcrp030000-asr",
    "half_year": "jpcrp040300-ssr",
    "current": "jpcrp050300-esr",
    "buyback": "jpcrp170000-sbr",
    "large_holding": "jplvh010000-lvh",
}
COLUMNS = [
    "要素ID",
    "項目名",
    "コンテキストID",
    "相対年度",
    "連結・個別",
    "期間・時点",
    "ユニットID",
    "単位",
    "値",
]
CURRENCY = (
    "為替の変動\n当社グループは製品の6割を海外で販売しており、円高が進んだ場合には、"
    "2024年3月期と同様に売上高と利益が減少する可能性があります。"
)
QUAKE = (
    "自然災害\n主力工場は静岡県に集中しており、大規模な地震や台風が発生した場合には、"
    "生産の停止が長期に及び、復旧に多額の費用を要するおそれがあります。"
)
CYBER = (
    "情報セキュリティ\n身代金を要求するサイバー攻撃によって受注システムが停止したり、"
    "顧客の個人情報が流出したりした場合、信用を失い、損害賠償を求められることがあります。"
)


def edinet_zip(
    code="1A01",
    filed="2025-06-25",
    period_end="2025-03-31",
    *,
    kind="annual",
    form="xbrl",
    amends=None,
    facts=(),
    labels=(),
    **sections,
):
    """A download of type 1 (`xbrl`) or 5 (`csv`).

    A section is HTML, or lines of text. `facts` are further `(element, context, value[, unit])`,
    and `labels` are the Japanese names of the filer's own elements.
    """
    cover = {
        "SecurityCodeDEI": f"{code}0" if code and kind != "large_holding" else "",
        "CurrentPeriodEndDateDEI": period_end if kind in ("annual", "half_year") else "",
        "AmendmentFlagDEI": str(bool(amends)).lower(),
        "IdentificationOfDocumentSubjectToAmendmentDEI": amends or "",
    }
    rows = [(f"jpdei_cor:{name}", "FilingDateInstant", value) for name, value in cover.items()]
    for name, text in sections.items():
        markup = text if "<" in text else "".join(f"<p>{x}</p>" for x in text.splitlines())
        flat = re.sub("<[^>]*>", "", markup.replace("<p>", "\u3000"))
        element = f"jpcrp_cor:{BLOCKS.get(name, name)}TextBlock"
        rows.append((element, "FilingDateInstant", markup if form == "xbrl" else flat))
    rows = [(*row, "")[:4] for row in (*rows, *facts)]
    name = f"{FORMS[kind]}-001_E99999-000_{period_end}_{2 if amends else 1:02}_{filed}"
    if form == "xbrl":
        files = {".xbrl": _instance(rows), "_lab.xml": _label_file(dict(labels))}
        return zipped({f"XBRL/PublicDoc/{name}{end}": text for end, text in files.items()})
    text = io.StringIO()
    table = csv.writer(text, delimiter="\t", quoting=csv.QUOTE_ALL)
    table.writerow(COLUMNS)
    table.writerows([e, "", c, "", "", "", u or "－", "", v or "－"] for e, c, v, u in rows)
    return zipped({f"XBRL_TO_CSV/{name}.csv": text.getvalue().encode("utf-16")})


def large_holding_zip(code="1A01", filed="2025-07-01", ratio=0.0712, before=0.0501, **more):
    """The report of two joint holders, whose total has the bare context."""
    element = "jplvh_cor:HoldingRatioOfShareCertificatesEtc"
    facts = [
        ("jpdei_cor:FilerNameInJapaneseDEI", "FilingDateInstant", "架空投資顧問株式会社"),
        ("jplvh_cor:SecurityCodeOfIssuer", "FilingDateInstant", code),
        ("jplvh_cor:PurposeOfHolding", "FilingDateInstant_Holder1Member", "純投資"),
        (element, "FilingDateInstant_Holder1Member", "0.01"),
        (element, "FilingDateInstant", str(ratio)),
        (f"{element}PerLastReport", "FilingDateInstant", str(before or "")),
    ]
    return edinet_zip(code, filed, kind="large_holding", facts=facts, **more)


def list_entry(document_id, code="1A01", filed="2025-06-25", document_type="120", **more):
    """One of the `results` of a day's list."""
    return {
        "docID": document_id,
        "edinetCode": "E99999",
        "secCode": code and f"{code}0",
        "ordinanceCode": "060" if document_type in ("350", "360") else "010",
        "docTypeCode": document_type,
        "submitDateTime": f"{filed} 15:00",
        "withdrawalStatus": "0",
        **more,
    }


def sec_html(form="10-K", period="December 31, 2024", **items):
    """A filing whose items, named like `item_1A` or `item_2_02`, are lines of text.

    `\\f` breaks the page. In a 10-Q, `item_1A` stands in Part II.
    """
    cover = {"DocumentType": form, "DocumentPeriodEndDate": period, "EntityCentralIndexKey": "42"}
    body = "".join(
        f'<p><ix:nonNumeric name="dei:{k}">{v}</ix:nonNumeric></p>' for k, v in cover.items()
    )
    titles = {"1": "Business", "1A": "Risk Factors", "7": "Management’s Discussion and Analysis"}
    part = None
    for name, text in items.items():
        item = name.removeprefix("item_").replace("_", ".")
        is_second = item == "1A" if form == "10-Q" else item in ("5", "7")
        if not form.startswith("8-K") and part != (part := "II" if is_second else "I"):
            body += f"<p><b>PART {part}</b></p>"
        body += f"<p><b>Item {item}. {titles.get(item, 'Other Matters')}</b></p>{_html(text)}"
    return f"<html><body>{body}</body></html>".encode()


def sec_exhibit(number, text):
    """An exhibit, such as 13 or 99.1."""
    return f"<html><body><p>Exhibit {number}</p>{_html(text)}</body></html>".encode()


def invented_report(code, filed_on, texts, filing_id=None, kind="annual", **more):
    """A Tokyo filing as read, from `(section, text)` pairs."""
    filing_id = filing_id or f"R{code}"
    sections = tuple(dict.fromkeys(section for section, _ in texts))
    filing = Filing(
        "jp", filing_id, code, filed_on, kind, "架空の報告書", sections=sections, **more
    )
    return Document(filing, filing_id, list(texts))


def zipped(members):
    content = io.BytesIO()
    with ZipFile(content, "w", ZIP_DEFLATED) as archive:
        for name, member in members.items():
            archive.writestr(name, member)
    return content.getvalue()


def _html(text):
    page_break = '</p><hr style="page-break-after:always"/><p>Table of Contents</p><p>'
    return "".join(f"<p>{escape(x)}</p>" for x in text.split("\n")).replace("\f", page_break)


def _instance(rows):
    prefixes = sorted({element.partition(":")[0] for element, *_ in rows})
    names = " ".join(f'xmlns:{prefix}="urn:{prefix}"' for prefix in prefixes)
    facts = (
        f'<{element} contextRef="{context}"{f" unitRef={unit!r}" * bool(unit)}>'
        f"{escape(value)}</{element}>"
        for element, context, value, unit in rows
    )
    return f"<xbrl {names}>{''.join(facts)}</xbrl>"


def _label_file(labels):
    role = "http://www.xbrl.org/2003/role/"
    links = "".join(
        f'<loc x:href="a.xsd#jpcrp030000-asr_E99999-000_{name}" x:label="{n}"/>'
        f'<label x:label="a{n}" x:role="{role}label">{label}</label>'
        f'<label x:label="b{n}" x:role="{role}verboseLabel">{label}、報告セグメント</label>'
        f'<labelArc x:from="{n}" x:to="a{n}"/><labelArc x:from="{n}" x:to="b{n}"/>'
        for n, (name, label) in enumerate(labels.items())
    )
    names = 'xmlns="http://www.xbrl.org/2003/linkbase" xmlns:x="http://www.w3.org/1999/xlink"'
    return f"<linkbase {names}><labelLink>{links}</labelLink></linkbase>"


def accounts(standard="Japan GAAP", start="2024-04-01", is_group=True, flows=(), balances=()):
    """`facts` of a report's accounts. A name without a prefix is a standard one, and `~` ends it
    as the summary's do. `@` adds a member to its context.
    """
    cover = {
        "AccountingStandardsDEI": standard,
        "CurrentFiscalYearStartDateDEI": start,
        "WhetherConsolidatedFinancialStatementsArePreparedDEI": str(is_group).lower(),
    }
    facts = [(f"jpdei_cor:{name}", "FilingDateInstant", value) for name, value in cover.items()]
    for context, amounts in (("CurrentYearDuration", flows), ("CurrentYearInstant", balances)):
        for tag, amount in dict(amounts).items():
            name, _, member = tag.replace("~", "SummaryOfBusinessResults").partition("@")
            element = name if ":" in name else f"jppfs_cor:{name}"
            facts.append((element, context + f"_{member}" * bool(member), str(amount), "JPY"))
    return facts
