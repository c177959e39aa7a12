"""The structure of Markdown text: its code and its sections."""

import re
from functools import cache
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    from markdown_it import MarkdownIt

_LINE = re.compile(r"[^\r\n]*(?:\r\n|\r|\n)|[^\r\n]+")
_CODE_SPAN = re.compile(r"(?<!`)(`{1,3})(?!`)[^\n]{1,2000}?(?<!`)\1(?!`)")
_INDENTED = re.compile(r"(?:^|\n\r?\n)(?: {4}|\t)")


class Section(NamedTuple):
    """Positions are in `lines(text)`. The body includes the subsections."""

    heading: str
    level: int
    start: int
    body: int
    end: int


@cache
def _block_parser() -> "MarkdownIt":
    from markdown_it import MarkdownIt

    return MarkdownIt("commonmark", {"html": False}).disable("inline")


def lines(text: str) -> list[str]:
    """Lines with their ends, as Markdown counts them: U+2028 and form feeds end none."""
    return _LINE.findall(text)


def without_code(text: str) -> str:
    if "```" in text or "~~~" in text or _INDENTED.search(text):
        kept = lines(text)
        for token in _block_parser().parse(text):
            if token.type in ("fence", "code_block") and token.map:
                start, end = token.map
                kept[start:end] = ["\n"] * (end - start)
        text = "".join(kept)
    return _CODE_SPAN.sub(" ", text) if "`" in text else text


def sections(text: str) -> list[Section]:
    tokens = _block_parser().parse(text)
    headings = [
        (tokens[n + 1].content, int(token.tag[1]), token.map[0], token.map[1])
        for n, token in enumerate(tokens)
        if token.type == "heading_open" and token.level == 0 and token.map
    ]
    found = []
    # Read backwards, this is where the next heading of each level or above starts.
    ends = [len(lines(text))] * 7
    for heading, level, start, body in reversed(headings):
        found.append(Section(heading, level, start, body, ends[level]))
        ends[level:] = [start] * (7 - level)
    return found[::-1]
