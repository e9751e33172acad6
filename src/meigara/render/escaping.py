"""Keeping text as text. Names and summaries come from files, the web and a model.

Each medium escapes whole lines or cells as it writes them, so nothing upstream needs to know
which words came from outside. `html.py` escapes its own.
"""

import re

# Control characters, which a terminal obeys, and the marks that reverse the direction of text.
_UNPRINTABLE = re.compile(r"[\x00-\x1f\x7f-\x9f\u200e\u200f\u202a-\u202e\u2066-\u2069]")
# An underscore inside a word is no emphasis in any dialect, and names of settings are full of them.
_EDGE_UNDERSCORE = r"(?<![A-Za-z0-9])_|_(?![A-Za-z0-9])"
_BARE_LINK = r":(?=//)|(?<=www)\."
_MARKDOWN_MARKS = re.compile(rf"[\\`*\[\]<>|~&$@#]|{_EDGE_UNDERSCORE}|{_BARE_LINK}", re.IGNORECASE)
_LIST_OR_RULE = re.compile(r"^(?=[-+=])|^\d+(?=[.)]( |$))")
_CHAT_MARKS = re.compile(rf"[\\*\[\]<>|~@#]|{_EDGE_UNDERSCORE}|{_BARE_LINK}", re.IGNORECASE)
_FULL_WIDTH_OFFSET = 0xFEE0
_FORMULA_STARTS = tuple("=+-@＝＋－＠")


def printable(text: str) -> str:
    """Without control characters, or marks that turn the text around. A line break is a space."""
    return _UNPRINTABLE.sub(lambda found: " " * found[0].isspace(), text)


def plain(text: str) -> str:
    """One line with nothing in it that a terminal would obey."""
    return " ".join(printable(text).split())


def for_markdown(text: str, *, inline: bool = False) -> str:
    """One line that Markdown shows as written. `inline` text, as in a cell, cannot open a list."""
    text = _MARKDOWN_MARKS.sub(r"\\\g<0>", plain(text))
    return text if inline else _LIST_OR_RULE.sub(r"\g<0>\\", text)


def for_chat(text: str) -> str:
    """One line that mentions nobody and links nowhere.

    Chat services share no way of escaping, so their marks become full-width look-alikes.
    """
    text = plain(text).replace("`", "'")
    return _CHAT_MARKS.sub(lambda mark: chr(ord(mark[0]) + _FULL_WIDTH_OFFSET), text)


def for_spreadsheet(text: str) -> str:
    """A cell that a spreadsheet does not take for a formula."""
    text = plain(text)
    return f"'{text}" if text.startswith(_FORMULA_STARTS) else text


def shortened(text: str, length: int) -> str:
    """At most `length` characters, ending in an ellipsis where some were cut."""
    return text if len(text) <= length else text[: length - 1].rstrip() + "…"
