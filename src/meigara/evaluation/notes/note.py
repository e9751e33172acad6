"""A note as it is stored. Its sentences are a model's: keep them text."""

import datetime as dt
from dataclasses import dataclass
from typing import Literal

from meigara.evaluation.results import Claim, FilingRead

# The paragraphs under the summary and the answer, in the order in which they are read.
PARTS = ("what_changed", "one_offs", "case_against", "price_assumes")
# How the filings reached the writer: `whole`, as the reader's `notes`, or there were `none`.
FilingsGiven = Literal["whole", "notes", "none"]


@dataclass(frozen=True)
class CompanyNote:
    """A row of the `notes` view. It rests on what was known on `date`.

    `occasion` is the kind of news for which a night wrote it, and None for one that was asked for.
    `disclosures_key` names the figures and filings behind it, and `request_key` all that the
    writer was given: those, the peers, the price, the question, the prompt and the model.
    """

    market: str
    date: dt.date
    code: str
    occasion: str | None
    question: str
    summary: str
    answer: str
    what_changed: str
    one_offs: str
    case_against: str
    price_assumes: str
    evidence: tuple[Claim, ...]
    filings: tuple[FilingRead, ...]
    filings_given: FilingsGiven
    backend: str
    model: str
    prompt_version: str
    cost_usd: float
    written_at: dt.datetime
    disclosures_key: str
    request_key: str
