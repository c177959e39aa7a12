"""Showing results as plain text and as HTML. Every string is escaped here, and only here."""

import re
import textwrap
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime, tzinfo
from html import escape
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple, Self, TypeVar, cast, overload

from memkernel.model.stylesheet import STYLESHEET

if TYPE_CHECKING:
    import pandas as pd

T = TypeVar("T")

ROWS_SHOWN = 25
EXCERPT_CHARACTERS = 320
_TERMINAL_WIDTH = 100
# Escape sequences and direction overrides would let stored text redraw what surrounds it.
_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


@dataclass(frozen=True)
class Passage:
    """Memory text, with spans to highlight and a quieter line beneath."""

    text: str
    marks: Sequence[tuple[int, int]] = ()
    badges: Sequence[str] = ()
    detail: str = ""


@dataclass(frozen=True)
class Bar:
    """A signed number, drawn against the largest magnitude in its table."""

    value: float
    scale: float


@dataclass(frozen=True)
class Document:
    """A longer text. Its HTML is made on demand, by code that escapes all that it was given."""

    text: str
    html: Callable[[], str]

    @classmethod
    def verbatim(cls, text: str) -> "Document":
        return cls(text, lambda: f"<pre>{escape(text)}</pre>")

    @classmethod
    def of_diff(cls, lines: Sequence[str]) -> "Document":
        tags = {"+": "ins", "-": "del", "@": "small", " ": "span"}
        marked = [f"<{tags[line[0]]}>{escape(line)}</{tags[line[0]]}>" for line in lines]
        return cls("\n".join(lines), lambda: f'<pre class="mk-diff">{"".join(marked)}</pre>')


Cell = str | Passage | Bar
Cells = list[list[Cell]]


@dataclass
class View:
    headline: str = ""
    columns: Sequence[str] = ()
    rows: Sequence[Sequence[Cell]] = ()
    notes: list[str] = field(default_factory=list)
    command: str = ""
    # Shown between the headline and the table.
    lead: Passage | None = None
    document: Document | None = None
    # For names shown apart from their records: the `witness` of a record that holds each.
    witnesses: Sequence[str] = ()

    def text(self) -> str:
        lead = list(_text_table([""], [[self.lead]] if self.lead else []))
        lead += [self.document.text] if self.document else []
        lines = [self.headline, *lead, *_text_table(self.columns, self.rows), *self.notes]
        lines.append(f"    {self.command}")
        return printable("\n".join(line for line in lines if line.strip()))

    def html(self) -> str:
        parts = [_tag("div", "headline", escape(self.headline))] if self.headline else []
        if self.lead:
            parts.append(f"<table><tbody><tr>{_html_cell(self.lead)}</tr></tbody></table>")
        if self.document:
            parts.append(_tag("div", "document", self.document.html()))
        if self.rows:
            head = "".join(f"<th>{escape(name)}</th>" for name in self.columns)
            body = "".join(f"<tr>{''.join(map(_html_cell, row))}</tr>" for row in self.rows)
            head = f"<thead><tr>{head}</tr></thead>" if any(self.columns) else ""
            parts.append(f"<table>{head}<tbody>{body}</tbody></table>")
        parts += [_tag("div", "note", escape(note)) for note in self.notes]
        if self.command:
            parts.append(_tag("code", "command", escape(self.command)))
        if self.witnesses:
            parts.append(f'<div data-from="{escape(" ".join(self.witnesses))}"></div>')
        # Without these classes MathJax typesets whatever stands between two dollar signs.
        shown = f'<div class="mk tex2jax_ignore mathjax_ignore">{"".join(parts)}</div>'
        return f"<style>{STYLESHEET}</style>" + printable(shown)


class Live(NamedTuple):
    """The widget that can follow a result as its store changes, and how to start it."""

    widget: str
    # Its first argument: the store, or a graph.
    subject: Any
    options: Mapping[str, Any]


class Shown(ABC):
    """Something with a plain-text and an HTML form."""

    __slots__ = ()

    @abstractmethod
    def view(self) -> View: ...

    @abstractmethod
    def data(self) -> Any:
        """The same facts as dictionaries and lists."""

    def from_outside(self, space: str) -> Self:
        """With ids such as lab/a17, for someone who asked from another space."""
        return self

    def __repr__(self) -> str:
        return self.view().text()

    def _repr_html_(self) -> str:
        return self.view().html()


@dataclass(frozen=True, repr=False)
class Message(Shown):
    text: str

    def view(self) -> View:
        return View(self.text)

    def data(self) -> dict[str, str]:
        return {"message": self.text}


class Listing(Shown, Sequence[T]):
    """A sequence of results, also available as a DataFrame."""

    # Empty: whatever the rows have.
    frame_columns: ClassVar[Sequence[str]] = ()
    live: Live | None = None

    def __init__(self, items: Iterable[T]) -> None:
        self._items = list(items)

    def __len__(self) -> int:
        return len(self._items)

    def __iter__(self) -> Iterator[T]:
        return iter(self._items)

    @overload
    def __getitem__(self, index: int) -> T: ...
    @overload
    def __getitem__(self, index: slice) -> Self: ...
    def __getitem__(self, index: int | slice) -> T | Self:
        if not isinstance(index, slice):
            return self._items[index]
        part = object.__new__(type(self))
        vars(part).update(vars(self), _items=self._items[index], live=None)
        return part

    def from_outside(self, space: str) -> Self:
        own = (item.from_outside(space) if isinstance(item, Shown) else item for item in self)
        self._items = cast(list[T], list(own))
        return self

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Listing | list) and self._items == list(other)

    @abstractmethod
    def _row(self, item: T) -> dict[str, Any]: ...

    def data(self) -> Any:
        return [self._row(item) for item in self]

    @property
    def df(self) -> "pd.DataFrame":
        import pandas as pd

        return pd.DataFrame(
            [self._row(item) for item in self], columns=list(self.frame_columns) or None
        )

    def _cut_note(self) -> list[str]:
        cut = len(self) > ROWS_SHOWN
        return [f"Showing {ROWS_SHOWN} of {len(self):,}. All of them are in .df."] if cut else []


def witness(id_: str, at: datetime) -> str:
    """A word by which a forget knows what was drawn from a record. Ids recur between stores."""
    return f"{id_}at{abs(round(at.timestamp() * 1e6))}"


def printable(text: str) -> str:
    return _CONTROL.sub("\ufffd", text.replace("\r\n", "\n"))


def one_line(text: str, longest: int) -> str:
    line = " ".join(text.split())
    if len(line) <= longest:
        return line
    # Half of a name would escape a forget of the whole.
    return line[:longest].rsplit(" ", 1)[0] + "…"


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun if number == 1 else noun + 's'}"


def some_ids(ids: Sequence[str], named: int = 5) -> str:
    more = f" and {len(ids) - named:,} more" if len(ids) > named else ""
    return ", ".join(ids[:named]) + more


def local_time(moment: datetime, zone: tzinfo) -> str:
    return f"{moment.astimezone(zone):%Y-%m-%d %H:%M}"


def excerpt(text: str, around: int = 0) -> str:
    """A readable length of the text that includes the given position."""
    start = 0
    if len(text) > EXCERPT_CHARACTERS and around > EXCERPT_CHARACTERS // 2:
        start = text.find(" ", around - 80, around) + 1 or around - 40
    end = start + EXCERPT_CHARACTERS
    return ("…" if start else "") + text[start:end] + ("…" if end < len(text) else "")


def _tag(name: str, style: str, content: str) -> str:
    return f'<{name} class="mk-{style}">{content}</{name}>'


def _html_cell(cell: Cell) -> str:
    if isinstance(cell, str):
        return _tag("td", "label", escape(cell))
    if isinstance(cell, Bar):
        width = abs(cell.value) / cell.scale * 100 if cell.scale else 0
        sign = "minus" if cell.value < 0 else "plus"
        bar = f'<span class="mk-{sign}" style="width:{width:.0f}%"></span>'
        number = _tag("span", "number", f"{cell.value:.2f}")
        return _tag("td", "bar", number + _tag("span", "track", bar))
    pieces, done = [], 0
    for start, end in cell.marks:
        pieces += [escape(cell.text[done:start]), f"<mark>{escape(cell.text[start:end])}</mark>"]
        done = end
    badges = "".join(_tag("span", "badge", escape(badge)) for badge in cell.badges)
    body = _tag("div", "text", badges + "".join(pieces) + escape(cell.text[done:]))
    detail = _tag("div", "detail", escape(cell.detail)) if cell.detail else ""
    return _tag("td", "passage", body + detail)


def _plain(cell: Cell) -> str:
    if isinstance(cell, Bar):
        return f"{cell.value:6.2f}"
    if isinstance(cell, Passage):
        return " ".join([*(f"[{badge}]" for badge in cell.badges), *cell.text.split()])
    return " ".join(cell.split())


def _text_table(columns: Sequence[str], rows: Sequence[Sequence[Cell]]) -> Iterator[str]:
    """Aligned columns. A passage comes last in its row, where it can wrap."""
    if not rows:
        return
    order = sorted(range(len(columns)), key=lambda n: isinstance(rows[0][n], Passage))
    table = [[row[n] for n in order] for row in ([columns, *rows] if any(columns) else rows)]
    widths = [max(len(_plain(row[n])) for row in table) for n in range(len(order) - 1)]
    for *cells, last in table:
        lead = "".join(_plain(c).ljust(w + 2) for c, w in zip(cells, widths, strict=True))
        lines = [_plain(last)]
        if isinstance(last, Passage):
            lines = textwrap.wrap(
                lines[0],
                max(_TERMINAL_WIDTH - len(lead), 50),
                break_long_words=False,
                break_on_hyphens=False,
            )
            lines += [f"({_plain(last.detail)})"] if last.detail else []
        for n, line in enumerate(lines or [""]):
            yield ((" " * len(lead) if n else lead) + line).rstrip()
