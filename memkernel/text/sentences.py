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


def sentences(text: str) -> list[str]:
    """Sentences and lines, each with the space that follows it; joined, they give the text."""
    ends = [match.end() for match in _END.finditer(text)]
    pieces = (text[start:end] for start, end in zip([0, *ends], [*ends, len(text)], strict=True))
    return [piece for piece in pieces if piece]
