"""What the code's calls return."""

from collections.abc import Iterable
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any, NamedTuple

from memkernel.model.records import Record
from memkernel.model.views import ROWS_SHOWN, Cells, Listing, Passage, Shown, View, counted
from memkernel.store.code_index import Symbol


@dataclass(frozen=True, repr=False)
class Update(Shown):
    root: Path
    files: int
    definitions: int
    # How many files this update found so.
    added: int
    changed: int
    renamed: int
    deleted: int
    # By path, why a file was left out or read only in part.
    problems: dict[str, str]
    # False if the project has more files than are read.
    finished: bool

    def data(self) -> dict[str, Any]:
        return asdict(self) | {"root": str(self.root)}

    def view(self) -> View:
        names = ("added", "changed", "renamed", "deleted")
        news = ", ".join(f"{n:,} {name}" for name in names if (n := getattr(self, name)))
        size = f"{counted(self.definitions, 'definition')} in {counted(self.files, 'file')}"
        rows: Cells = [[why, Passage(path)] for path, why in self.problems.items()]
        notes = []
        if len(rows) > ROWS_SHOWN:
            notes.append(f"And {len(rows) - ROWS_SHOWN:,} more, which are in .problems.")
        if not self.finished:
            notes.append("The project has too many files to read all. List some in .gitignore.")
        headline = f"{size} of {self.root}: {news or 'nothing has changed'}"
        return View(headline, ["", ""], rows[:ROWS_SHOWN], notes)


def _fields(symbol: Symbol) -> dict[str, Any]:
    return {"id": symbol.id, **symbol._asdict()}


def _passage(symbol: Symbol) -> Passage:
    if not symbol.name:
        return Passage(symbol.path, detail=symbol.kind)
    return Passage(symbol.name, detail=f"{symbol.kind} · {symbol.place}")


class Symbols(Listing[Symbol]):
    frame_columns = ("id", *Symbol._fields)

    def _row(self, item: Symbol) -> dict[str, Any]:
        return _fields(item)

    def view(self) -> View:
        rows: Cells = [[_passage(symbol)] for symbol in self[:ROWS_SHOWN]]
        headline = f"{len(self):,} found in the code" if self else "Nothing in the code matches."
        return View(headline, [""], rows, self._cut_note())


class Tie(NamedTuple):
    # Such as "calls", "called by" or "mentioned by".
    relation: str
    other: Symbol | Record


class Ties(Listing[Tie]):
    """All that one symbol is tied to."""

    frame_columns = ("relation", *Symbols.frame_columns, "text")

    def __init__(self, symbol: Symbol, ties: Iterable[Tie]) -> None:
        super().__init__(ties)
        self.symbol = symbol

    def _row(self, item: Tie) -> dict[str, Any]:
        relation, other = item
        if isinstance(other, Symbol):
            return {"relation": relation, **_fields(other)}
        return {"relation": relation, "id": other.id, "kind": other.kind, "text": other.text}

    def view(self) -> View:
        rows: Cells = [
            [relation, _passage(other)]
            if isinstance(other, Symbol)
            else [f"{relation} {other.id}", other.passage()]
            for relation, other in self[:ROWS_SHOWN]
        ]
        return View("", ["", ""], rows, self._cut_note(), lead=_passage(self.symbol))


class Link(NamedTuple):
    atom: Record
    symbol: Symbol


class Links(Listing[Link]):
    frame_columns = ("id", "text", "symbol", *Symbol._fields)

    def _row(self, item: Link) -> dict[str, Any]:
        atom, symbol = item
        return {"id": atom.id, "text": atom.text, "symbol": symbol.id, **symbol._asdict()}

    def view(self) -> View:
        rows: Cells = [[a.id, symbol.id, a.passage()] for a, symbol in self[:ROWS_SHOWN]]
        headline = f"{counted(len(self), 'link')} from atoms to code"
        return View(headline, ["", "", ""], rows, self._cut_note())
