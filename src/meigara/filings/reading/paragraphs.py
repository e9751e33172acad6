"""Cutting text into sentences, and packing paragraphs into passages."""

import hashlib
import re
import unicodedata
from collections.abc import Iterable, Iterator

MAX_PASSAGE = 1500
CELL_SEPARATOR = " | "
# A shorter passage takes in the next paragraph too. Bytes weigh the two languages about alike.
_ENOUGH_BYTES = 300
_LONGEST_HEADING_BYTES = 180
_INVISIBLE = re.compile(r"[\x00-\x08\x0e-\x1f\x7f-\x9f\u00ad\u200b-\u200f\u202a-\u202e\ufeff]")
# Half-width kana, ligatures and variant kanji. NFKC on the whole would turn ①2025年 into 12025年.
_VARIANT_FORMS = re.compile(r"[\uff61-\uff9f\ufb00-\ufb06\u2f00-\u2fdf\uf900-\ufaff]+")
_SENTENCE_END = re.compile(
    r"(?<=。)(?![）)」』])"
    r"|(?<=[.?!])(?<!\b[A-Z]\.)(?<!Inc\.)(?<!Co\.)(?<!Ltd\.)(?<!No\.)(?<!Corp\.) (?=[A-Z“\"])"
)
_BULLETS = tuple("•●◦▪・-–")


def cleaned(text: str) -> str:
    """One line with single spaces, and no character that cannot be seen."""
    text = _VARIANT_FORMS.sub(lambda found: unicodedata.normalize("NFKC", found[0]), text)
    return " ".join(_INVISIBLE.sub("", text).split())


def sentences(paragraph: str) -> list[str]:
    """The sentences of one paragraph, in Japanese or English."""
    return [sentence for part in _SENTENCE_END.split(paragraph) if (sentence := part.strip())]


def is_row(line: str) -> bool:
    """Whether a line is a row of a table."""
    return CELL_SEPARATOR in line


def is_heading(line: str) -> bool:
    """Whether a line is short, and no sentence, item of a list or row."""
    return (
        len(line.encode()) <= _LONGEST_HEADING_BYTES
        and not line.rstrip('”")）」').endswith((".", "。", ";", ":", ","))
        and not line.startswith(_BULLETS)
        and not is_row(line)
    )


def passages(paragraphs: Iterable[str]) -> list[str]:
    """Paragraphs packed into passages of at most `MAX_PASSAGE` characters.

    Headings open a passage and stay with the text below them. Rows and the items of a list stay
    together while they fit. A paragraph that is too long is cut between sentences.
    """
    packed: list[str] = []
    has_body = False
    for line in (piece for text in paragraphs for piece in _fitting(cleaned(text))):
        is_title, last = is_heading(line), packed[-1] if packed else ""
        continues = is_row(line) or line.startswith(_BULLETS) or len(last.encode()) < _ENOUGH_BYTES
        fits = packed and len(last) + len(line) < MAX_PASSAGE
        if fits and (not has_body or (continues and not is_title)):
            packed[-1] += f"\n{line}"
            has_body |= not is_title
        else:
            packed.append(line)
            has_body = not is_title
    return packed


def digest(*parts: object) -> str:
    """A short name for some content."""
    return hashlib.sha256("\n".join(map(str, parts)).encode()).hexdigest()[:16]


def _fitting(paragraph: str) -> Iterator[str]:
    start = 0
    while len(paragraph) - start > MAX_PASSAGE:
        window = paragraph[start : start + MAX_PASSAGE]
        ends = [found.start() for found in _SENTENCE_END.finditer(window)]
        cut = ends[-1] if ends else max(window.rfind(" "), window.rfind("、")) + 1 or MAX_PASSAGE
        yield window[:cut].strip()
        start += cut
    if rest := paragraph[start:].strip():
        yield rest
