"""A market with two annual reports for each company: a search, and a night beside one without."""

import sys
from collections.abc import Iterator
from datetime import date
from pathlib import Path

import numpy as np

from benchmarks import harness
from benchmarks.harness import LAST_DAY, Row, copy_of, megabytes, meigara, pooled
from meigara.filings.documents import Document, Filing
from meigara.filings.storing import store_documents
from meigara.storage.access import writing
from meigara.storage.as_of import AsOf
from meigara.workspace import Workspace

# 100 passages of 250 characters, as in the real annual report of a mid-sized company.
_SECTIONS = ["business"] * 5 + ["risks"] * 25 + ["mdna"] * 40 + ["other"] * 30
_WORDS_A_PASSAGE, _VOCABULARY = 80, 30_000
_PLANTED = {150: "為替", 400: "顧客", 900: "依存", 25_000: "半導体"}  # by rank in the vocabulary
_SEARCHES = ("為替", "半導体", "顧客 依存", "火星探査")
_NIGHTS, _BATCH = 3, 200


def rows(scratch: Path) -> Iterator[Row]:
    """Disk space is reported on standard error."""
    market = harness.market_home(scratch)
    plain, filed = copy_of(market, "no-filings"), copy_of(market, "filings")
    fill(filed)
    start = pooled(
        [meigara(filed, "filings", "--search", "火星", "--market", "us") for _ in range(3)]
    )
    for words in _SEARCHES:
        runs = pooled([meigara(filed, "filings", "--search", words) for _ in range(3)])
        yield Row(
            f"Searching 8,000 reports for {words}", "a market without any", runs, start, 2, True
        )

    calendar = Workspace.load(market).market("jp").calendar
    days = calendar.days(calendar.shift(LAST_DAY, -_NIGHTS), LAST_DAY)
    _, *turns = [
        [meigara(x, "run", "--direct", "--date", day) for x in (filed, plain)] for day in days
    ]
    ours, theirs = (pooled(list(side)) for side in zip(*turns, strict=True))
    yield Row("A night with 8,000 reports stored", "one without", ours, theirs, 1.2, True)
    for folder in ("data", "backups"):
        added = megabytes(filed / folder) - megabytes(plain / folder)
        print(f"Filings add {added:,.0f} MB to {folder}/", file=sys.stderr)


def fill(home: Path, companies: int | None = None) -> None:
    """Give so many listed companies, or all, their two reports."""
    workspace = Workspace.load(home)
    with writing(workspace, "benchmark") as store:
        codes = sorted({*AsOf(store, workspace.market("jp"), LAST_DAY).listings()["code"]})
        codes = codes[:companies]
        random = np.random.default_rng(0)
        vocabulary = _vocabulary(random)
        for start in range(0, len(codes), _BATCH):
            batch = codes[start : start + _BATCH]
            documents = (each for code in batch for each in _reports(code, vocabulary, random))
            store_documents(store, "jp", documents)
        # Superseded files would go at the first write after half an hour.
        store.database.execute("UPDATE files SET retired_at = '2000' WHERE retired_at IS NOT NULL")
        store.files.sweep()


def _vocabulary(random: np.random.Generator) -> np.ndarray:
    """Words of two kanji and a particle, each as many times as Zipf's law has it used."""
    kanji = 0x4E00 + random.integers(1500, size=(_VOCABULARY, 2))
    particles = random.choice(list("のをにはがとで、"), _VOCABULARY)
    words = [chr(a) + chr(b) + end for (a, b), end in zip(kanji, particles, strict=True)]
    for rank, word in _PLANTED.items():
        words[rank] = word.ljust(3, "の")
    return np.repeat(words, 2 * _VOCABULARY // np.arange(1, _VOCABULARY + 1))


def _reports(code: str, vocabulary: np.ndarray, random: np.random.Generator) -> Iterator[Document]:
    def passages(count: int) -> list[str]:
        words = random.choice(vocabulary, (count, 4, _WORDS_A_PASSAGE // 4))
        sentences = words.view(f"U{3 * _WORDS_A_PASSAGE // 4}")[..., 0].tolist()
        return ["".join(f"{each}ます。" for each in passage) for passage in sentences]

    texts = passages(len(_SECTIONS))
    for year in (2024, 2025):
        filing = Filing(
            "jp", f"{code}-{year}", code, date(year, 6, 25), "annual", "", None, date(year, 3, 31)
        )
        yield Document(filing, filing.filing_id, list(zip(_SECTIONS, texts, strict=True)))
        # The next year has two new risks, and a new analysis.
        texts = texts[:28] + passages(42) + texts[70:]
