"""A search of the filings, or one company's, as `meigara filings` gives them."""

from dataclasses import replace

from meigara import clock
from meigara.errors import InputError
from meigara.filings import page as pages
from meigara.filings.as_of import FilingsAsOf
from meigara.filings.changes import COMPARED
from meigara.filings.company import company_filings
from meigara.filings.documents import SECTIONS, Section
from meigara.filings.search import search
from meigara.filings.storing import stored_codes
from meigara.market.names import Company
from meigara.render.page import Block, Card, Grid, Link, Notice, Page, Text
from meigara.web.view import Button, Choice, Field, Form, View, with_blocks
from meigara.web.visit import Visit


def show(visit: Visit) -> View:
    """All that was filed by the chosen day, or by default everything."""
    address, words = visit.address, visit.words
    day = address.day("date") or visit.context.market.calendar.local_date(clock.now())
    reader = FilingsAsOf(visit.store, visit.market, day)
    labels = {each: words.label("filings.section", each) for each in SECTIONS}
    section = next((each for each in SECTIONS if each == address.get("section")), None)
    fields = [
        Field("search", words("dashboard.filings.words"), hint=words("dashboard.filings.hint")),
        Field("code", words("dashboard.filings.company")),
        Field(
            "section",
            words("dashboard.filings.section"),
            options={"": words("page.all"), **{str(key): x for key, x in labels.items()}},
        ),
    ]
    form, title = (
        Form(fields, [Button(words("dashboard.show"), "filings")]),
        words("dashboard.page.filings"),
    )
    try:
        if "search" in address:
            return View(_found(visit, reader, section), form=form)
        if "code" in address:
            return _of_company(visit, reader, section, form)
    except InputError as error:
        return View(Page(title, words, [Notice(str(error))]), form=form, error=str(error))
    count = len(stored_codes(visit.store, visit.market))
    said = words(f"dashboard.filings.{'intro' if count else 'none'}", count=count)
    return View(Page(title, words, [said]), form=form)


def _found(visit: Visit, reader: FilingsAsOf, section: Section | None) -> Page:
    text = visit.address["search"]
    found = visit.remembered(
        ("search", text, section, reader.day), lambda: search(reader, text, section)
    )
    names: dict[tuple[str, str], str] = {
        (each.market, code): company.name
        for each in visit.directories
        for code, company in each.companies.items()
    }
    page = pages.search_page(text, [found], names, visit.words)

    def to_filings(block: Block) -> Block:
        """A company may have filings but no page of its own."""
        match block:
            case Card(Text(link=Link("stock", query)) as title):
                return replace(block, title=replace(title, link=Link("filings", query)))
            case Grid(blocks):
                return replace(block, blocks=list(map(to_filings, blocks)))
        return block

    return replace(page, blocks=list(map(to_filings, page.blocks)))


def _of_company(visit: Visit, reader: FilingsAsOf, section: Section | None, form: Form) -> View:
    words, text = visit.words, visit.address["code"]
    directory = next(each for each in visit.directories if each.market == visit.market)
    is_unlisted = not directory.resolve(text) and text in stored_codes(visit.store, visit.market)
    company = Company(text, "") if is_unlisted else directory.require(text)
    code, label = company.code, str(company).strip()
    modes = {"": words("dashboard.filings.text"), "yes": words("filings.changes.title")}
    mode = visit.address.chosen("changes", modes)
    if mode:
        filed = company_filings(reader, code, (), [section] if section else COMPARED)
        page = pages.changes_page(filed, section, label, words)
    elif section:
        page = pages.section_page(
            company_filings(reader, code, [section], ()), section, label, words
        )
    else:
        page = pages.company_page(company_filings(reader, code), label, words)
    own = Text(words("dashboard.own_page"), link=Link.stock(visit.market, code))
    page = with_blocks(page, after=[None if is_unlisted else own])
    return View(page, form=form, choices=[Choice("changes", modes, mode)])
