"""EDGAR: the user's contact, its pace, and the ways in which it says no."""

import re
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from datetime import date
from functools import partial

import httpx

from meigara.errors import InputError, SourceError
from meigara.settings.sources import SecSettings
from meigara.sources.sec import convert
from meigara.sources.sec.facts import REPORT_FORMS, CompanyFacts, Filing
from meigara.sources.service import Answer, Pace, Response, Service, ThrottledError
from meigara.workspace import Workspace

_THROTTLED_SECONDS = 600
_CONTACT = re.compile(r"[ -~]*[!-~]@[!-~]+\.[ -~]+")
_CONTACT_MEND = (
    'Set sources.sec.contact to your name and e-mail address in Latin letters, as in "Your Name '
    'you@example.com".'
)


class Edgar:
    """The documents that a sync reads. One that does not exist is None."""

    def __init__(self, service: Service, settings: SecSettings) -> None:
        self._service, self._settings = service, settings

    def tickers(self) -> dict[int, list[str]] | None:
        """The tickers of common shares on an exchange, by CIK."""
        url = f"{self._settings.base_url}/files/company_tickers_exchange.json"
        return self._get(url, lambda reply: convert.common_tickers(reply.json()))

    def reported_on(self, day: date, forms: Collection[str] = REPORT_FORMS) -> set[int] | None:
        """The CIKs that filed a report on a day."""
        folder = f"Archives/edgar/daily-index/{day.year}/QTR{(day.month + 2) // 3}"
        url = f"{self._settings.base_url}/{folder}/master.{day:%Y%m%d}.idx"
        return self._get(url, partial(_reporters, forms))

    def submissions(self, cik: int) -> convert.Submissions | None:
        url = f"{self._settings.data_url}/submissions/CIK{cik:010d}.json"
        return self._get(url, lambda reply: convert.Submissions.model_validate_json(reply.body))

    def facts(self, cik: int) -> tuple[list[Filing], str] | None:
        """A filer's reports with their figures, and the reason to give if they yield nothing."""

        def read(reply: Response) -> tuple[list[Filing], str]:
            company = CompanyFacts.model_validate_json(reply.body)
            return company.filings(), convert.why_no_statements(company)

        return self._get(
            f"{self._settings.data_url}/api/xbrl/companyfacts/CIK{cik:010d}.json", read
        )

    def document(self, cik: int, accession: str, name: str) -> bytes | None:
        """One file of a filing."""
        url = f"{self._settings.base_url}/{archive_path(cik, accession, name)}"
        return self._get(url, lambda reply: reply.body)

    def exhibits(self, cik: int, accession: str, kind: str) -> list[str]:
        """The names of a filing's web pages of a type such as `EX-99`, from its index."""
        from bs4 import BeautifulSoup

        index = self.document(cik, accession, f"{accession}-index.htm") or b""
        names = []
        for row in BeautifulSoup(index, "lxml").select("tr"):
            cells, link = row.select("td"), row.select_one("a[href]")
            if link and len(cells) > 3 and cells[3].get_text().strip().partition(".")[0] == kind:
                names.append(str(link["href"]).rpartition("/")[2])
        return list(filter(convert.PAGE.fullmatch, names))

    def _get(self, url: str, read: Callable[[Response], Answer]) -> Answer | None:
        return self._service.get(url, partial(_if_found, read))


def archive_path(cik: int, accession: str, name: str) -> str:
    """Where a file of a filing is, below the SEC's host."""
    return f"Archives/edgar/data/{cik}/{accession.replace('-', '')}/{name}"


@contextmanager
def connect(workspace: Workspace) -> Iterator[Edgar]:
    """A client that names the user, as the SEC requires."""
    settings = workspace.settings.sources.sec
    contact = settings.contact.get_secret_value().strip()
    if not _CONTACT.fullmatch(contact):
        raise InputError(f"The SEC answers only those who say who they are. {_CONTACT_MEND}")
    with httpx.Client(headers={"User-Agent": contact}) as client:
        pace = Pace(settings.requests_per_minute)
        yield Edgar(Service("The SEC", client, pace, workspace.redact), settings)


def _if_found(read: Callable[[Response], Answer], reply: Response) -> Answer | None:
    if reply.status == 200:
        return read(reply)
    # The archive's file server denies access to a file that is not there.
    if reply.status == 404 or "<Code>AccessDenied</Code>" in reply.text:
        return None
    is_throttled = reply.status == 429 or "Request Rate Threshold" in reply.text
    if not is_throttled and "Undeclared Automated Tool" in reply.text:
        raise InputError(f"The SEC refused the contact that was sent. {_CONTACT_MEND}")
    if is_throttled or reply.status == 403:
        asked = reply.headers.get("retry-after", "")
        raise ThrottledError(
            "The SEC keeps refusing requests as too many. Lower sources.sec.requests_per_minute, "
            "or stop other programs on your network that use EDGAR.",
            min(int(asked), _THROTTLED_SECONDS) if asked.isdecimal() else _THROTTLED_SECONDS,
        )
    raise SourceError(f"The SEC refused with status {reply.status}. Try again later.")


def _reporters(forms: Collection[str], reply: Response) -> set[int]:
    lines = (line.split("|") for line in reply.text.splitlines())
    filings = [(int(line[0]), line[-3]) for line in lines if len(line) >= 5 and line[0].isdecimal()]
    if not filings and "CIK|" not in reply.text:
        raise ValueError("not a daily index")
    return {cik for cik, form in filings if form in forms}
