"""Keeping text from being run as a formula when a spreadsheet opens a CSV file."""

import re

# Where lists are separated by semicolons, a spreadsheet starts a new cell in mid-text too.
_RISK = r"""(?:\A{0}(?='*[-=+@＝＋－＠\s])|(?<=[;\t\r\n]){0}(?='*"?(?:[=@]|[-+]\S)))"""
_BEFORE_RISK = re.compile(_RISK.format(""))
_GUARD = re.compile(_RISK.format("'"))
_PLAIN = re.compile(r"\w[^;\t\r\n]*")


def defused(text: str) -> str:
    """The text with an apostrophe wherever a formula could start."""
    return text if _PLAIN.fullmatch(text) else _BEFORE_RISK.sub("'", text)


def restored(cell: str) -> str:
    """The text that `defused` was given."""
    return _GUARD.sub("", cell) if "'" in cell else cell
