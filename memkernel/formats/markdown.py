"""What the Markdown formats share: frontmatter, and the items of lists."""

import re
import textwrap
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache, cached_property
from typing import TYPE_CHECKING, Any, NamedTuple

from memkernel.formats.reading import Source
from memkernel.model.errors import BadInput

if TYPE_CHECKING:
    from markdown_it import MarkdownIt
    from markdown_it.token import Token

FRONTMATTER_CHARACTERS = 100_000
FRONTMATTER_NESTING = 20

_FRONTMATTER = re.compile(r"\s*---[ \t]*\n((?:.*\n)*?)(?:---|\.\.\.)[ \t]*(?:\n|\Z)")
_FIELD = re.compile(r"^(?=[^\s#-][^:\n]{0,200}:)", re.MULTILINE)
_MARKER = re.compile(r"[ \t]*(?:[-*+]|\d+[.)])[ \t]*")
_NULLS = ("", "~", "null", "Null", "NULL")


class Bullet(NamedTuple):
    # Its first paragraph, and all of it with what is nested in it.
    lead: str
    text: str
    line: int
    nested: bool
    # The headings that it stands under, outermost first.
    headings: tuple[str, ...]


@dataclass
class Note:
    fields: dict[str, Any]
    # The frontmatter as it was written.
    header: str
    body: str
    first_line: int

    @cached_property
    def tokens(self) -> list["Token"]:
        return _parser().parse(_plainly_spaced(self.body))

    @property
    def heading(self) -> str | None:
        """The first heading of the highest level."""
        starts = (n for n, token in enumerate(self.tokens) if token.tag == "h1")
        return next((self.tokens[n + 1].content for n in starts), None)

    def label(self, name: str) -> str | None:
        value = self.fields.get(name)
        return value.strip() or None if isinstance(value, str) else None

    def labels(self, name: str) -> list[str]:
        """A field that is a list, or one string with commas."""
        value = self.fields.get(name)
        items = value.split(",") if isinstance(value, str) else value
        listed = items if isinstance(items, list) else []
        return [item.strip() for item in listed if isinstance(item, str) and item.strip()]

    def bullets(self) -> Iterator[Bullet]:
        """Every item of a list that has text. Code is not looked into."""
        lines, tokens = _plainly_spaced(self.body).split("\n"), self.tokens
        headings: dict[str, str] = {}
        for n, token in enumerate(tokens):
            if token.type == "heading_open" and token.level == 0:
                headings = {tag: text for tag, text in headings.items() if tag < token.tag}
                headings[token.tag] = tokens[n + 1].content
            elif token.type == "list_item_open" and token.map and tokens[n + 1].tag == "p":
                first, *more = lines[slice(*token.map)]
                whole = [_MARKER.sub("", first, count=1), textwrap.dedent("\n".join(more))]
                yield Bullet(
                    lead=" ".join(map(str.strip, tokens[n + 2].content.split("\n"))),
                    text="\n".join(map(str.rstrip, "\n".join(whole).split("\n"))).strip(),
                    line=self.first_line + token.map[0],
                    nested=token.level > 1,
                    headings=tuple(headings.values()),
                )


def _plainly_spaced(text: str) -> str:
    """Pasting brings no-break spaces, after which a dash starts no list."""
    return text.replace("\xa0", " ")


@cache
def _parser() -> "MarkdownIt":
    from markdown_it import MarkdownIt

    return MarkdownIt("commonmark").disable("inline")


def note_in(file: Source) -> Note:
    try:
        return parse(file.text())
    except _TooMuch:
        raise BadInput(
            f"{file.path} has frontmatter of over {FRONTMATTER_CHARACTERS:,} characters or "
            f"{FRONTMATTER_NESTING} levels. Move some of it to the text."
        ) from None


def frontmatter_of(file: Source) -> dict[str, Any]:
    """For recognising a file."""
    try:
        return parse(file.opening[:FRONTMATTER_CHARACTERS]).fields
    except _TooMuch:
        return {}


class _TooMuch(Exception):
    pass


def parse(text: str) -> Note:
    match = _FRONTMATTER.match(text)
    # Text between two rules, with no field in it, is not frontmatter.
    if match and (fields := _fields(_plainly_spaced(match[1]))) is not None:
        return Note(fields, match[1], text[match.end() :], match[0].count("\n") + 1)
    return Note({}, "", text, 1)


def _fields(header: str) -> dict[str, Any] | None:
    if len(header) > FRONTMATTER_CHARACTERS:
        raise _TooMuch
    if not header.strip():
        return {}
    if isinstance(fields := _yaml(header), dict):
        return fields
    # Agents write colons without quotes. One such field must not cost the others.
    before, *chunks = _FIELD.split(header)
    if before.strip() or not chunks:
        return None
    fields = {}
    for chunk in chunks:
        name, _, value = chunk.partition(":")
        fields |= own if isinstance(own := _yaml(chunk), dict) else {name.strip(): value.strip()}
    return fields


def _yaml(text: str) -> Any:
    """Values stay as written, so that `no` and `007` survive. None if it is not plain YAML."""
    import yaml

    open_: list[list[Any]] = [[]]
    try:
        for event in yaml.parse(text, getattr(yaml, "CBaseLoader", yaml.BaseLoader)):
            if isinstance(event, yaml.ScalarEvent):
                open_[-1].append(None if not event.style and event.value in _NULLS else event.value)
            elif isinstance(event, yaml.CollectionStartEvent):
                open_.append([])
            elif isinstance(event, yaml.CollectionEndEvent):
                items = open_.pop()
                pairs = zip(map(str, items[::2]), items[1::2], strict=False)
                open_[-1].append(dict(pairs) if isinstance(event, yaml.MappingEndEvent) else items)
            elif isinstance(event, yaml.AliasEvent):
                # A few lines of aliases can stand for gigabytes.
                return None
            if len(open_) > FRONTMATTER_NESTING:
                raise _TooMuch
    except (yaml.YAMLError, UnicodeError):
        return None
    return open_[0][0] if open_[0] else None
