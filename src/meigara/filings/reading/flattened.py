"""Text from EDINET's CSV form, which has lost its line breaks and the borders of its cells.

Two cells of 54,923 and 5.0 arrive as `54,9235.0`, and 12 and 3 as `123`. No reading of those is
safe, so a table's figures give way to `WITHHELD`. Its words stay, and can be searched.
"""

import re
from collections.abc import Iterator

from meigara.filings.reading.paragraphs import is_heading

WITHHELD = "[…]"
_MOST_BARE_IN_PROSE = 2
_LONGEST_BARE_IN_PROSE = 4
_NUMBER = re.compile(r"[△▲]?\d+(?:(?:[,，.．]|[△▲]|[－―-]+[△▲]?)\d+)*")
_SOUND = re.compile(r"(?:\d{1,3}(?:[,，]\d{3})+|\d+)(?:[.．]\d+)?")
_SIGNS = re.compile(r"[△▲－―-]+")
_UNIT = re.compile(
    r"(?:[%％年月日円千万億兆株名人件社倍回期条項号つ個台歳割点店室棟戸基本種位次時分秒週社国"
    r"カかヶケヵ箇度℃㎡～〜]|百万|十億|ポイント|ドル|米ドル|ユーロ|トン|事業|拠点|区分|部門|単元"
    r"|四半期|セグメント|[A-Za-zＡ-Ｚａ-ｚ])"
)
_TABLE_MARK = re.compile(
    r"[（(](?:単位[：:][^）)]{1,8}|百万円|千円|千?株|円|[%％]|銘柄|[人名])[）)]|－－"
)
_DATE_PART = re.compile(r"(?:(?:19|20|１９|２０)\d\d|\d\d?)年|\d\d?[月日期]")
_NAME_BEFORE = re.compile(r"[A-Za-zＡ-Ｚａ-ｚ第注※][ -]?$")
_LIST_MARK = re.compile(r"\d\d?(?:[）)]|[.．](?!\d)|\s*【)")
_PIECE = re.compile(r"[^。\u3000]*。[）)」]?|[^。\u3000]+|\u3000")
_NUMBERING = r"(?:[（(]?[\dａ-ｚa-z]{1,2}[）)．.]|[①-⑳]|第\d+)"
_BREAK = re.compile(
    rf"(?<=。)(?:\s+|(?={_NUMBERING}(?!\d)))|(?<=】)(?![」』）)])\s*|\s{{2,}}|\u3000"
)
_ONLY_NUMBERING = re.compile(rf"{_NUMBERING}|\d\d?|[（(]注[）)]")


def paragraphs(text: str) -> Iterator[str]:
    """The likely paragraphs and headings, without any figure that may have come from a table."""
    pieces = map(_without_cells, _PIECE.findall(text))
    safe = "".join(f" {piece}" if WITHHELD in piece else piece for piece in pieces)
    line = ""
    for part in filter(None, map(str.strip, _BREAK.split(safe))):
        # A full-width space also follows a number in a list, and stands inside names and quotes.
        is_open = line.count("「") > line.count("」") or line.count("（") > line.count("）")
        is_table = WITHHELD in line and not line.endswith("。") and not part.endswith("。")
        is_cut = not is_heading(line) and "。" not in line[-2:] and WITHHELD not in line
        if line and (is_table or is_cut or _ONLY_NUMBERING.fullmatch(line) or is_open):
            line += f" {part}"
        else:
            yield line
            line = part
        if line.endswith("。"):
            yield line
            line = ""
    yield line


def _without_cells(piece: str) -> str:
    """A sentence keeps its figures. A figure with no unit after it is the mark of a table."""
    numbers = [found for found in _NUMBER.finditer(piece) if not _is_label(found)]
    bare = [found for found in numbers if not _UNIT.match(piece, found.end())]
    is_broken = not all(_is_sound(found[0]) for found in numbers)
    if is_broken or len(bare) > _MOST_BARE_IN_PROSE or _TABLE_MARK.search(piece):
        doubtful = numbers
    elif "。" in piece:
        doubtful = [found for found in bare if len(found[0]) > _LONGEST_BARE_IN_PROSE]
    else:
        doubtful = bare
    starts = {found.start() for found in doubtful if len(found[0]) > 1}  # one digit is one cell
    return _NUMBER.sub(lambda found: WITHHELD if found.start() in starts else found[0], piece)


def _is_sound(number: str) -> bool:
    return all(_SOUND.fullmatch(part) for part in _SIGNS.split(number) if part)


def _is_label(number: re.Match[str]) -> bool:
    """Whether it is part of a date or a name, or numbers an item."""
    piece, start = number.string, number.start()
    if not number[0].isdecimal():
        return False
    is_named = _NAME_BEFORE.search(piece[max(start - 2, 0) : start]) and len(number[0]) <= 2
    return bool(is_named or _DATE_PART.match(piece, start) or _LIST_MARK.match(piece, start))
