"""Cutting text into sentences without losing a character."""

import re

_TITLES = ("Dr", "Mr", "Mrs", "Ms", "Prof", "Sr", "Sra", "St", r"e\.g", r"i\.e", "vs", "[A-HJ-Z]")
_NOT_AFTER_TITLE = "".join(rf"(?<!\b{title}\.)" for title in _TITLES)
_CLOSERS = r"""["'”’)\]*_」』]{0,4}"""
# A long line that stops in mid-sentence was wrapped by an editor.
_WRAPPED = r"(?<=[^\n]{59}[^\W\d_]|[^\n]{59},)\r?\n[ \t]{0,8}[a-z]"
_END = re.compile(
    rf"[.!?…।؟]{_NOT_AFTER_TITLE}{_CLOSERS}\s+|[。！？]+{_CLOSERS}\s*"
    rf"|(?=\r?\n)(?<!\r)(?!{_WRAPPED})\s+|[\u2028\u2029]\s*"
)
# Trying the pattern only where it can start is several times quicker.
_MAY_END = re.compile(r"[.!?…।؟。！？\r\n\u2028\u2029]")


def sentences(text: str) -> list[str]:
    """Sentences and lines, each with the space that follows it; joined, they give the text."""
    ends, position = [], 0
    while mark := _MAY_END.search(text, position):
        if end := _END.match(text, mark.start()):
            ends.append(end.end())
        position = (end or mark).end()
    pieces = (text[start:end] for start, end in zip([0, *ends], [*ends, len(text)], strict=True))
    return [piece for piece in pieces if piece]
