"""Finding the stores that agents keep on this machine. Nothing is imported."""

import os
import shlex
from collections import Counter
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from memkernel.formats import finding
from memkernel.formats.importing import items_of, opened
from memkernel.formats.reading import Reader, Reading
from memkernel.formats.registry import readers
from memkernel.model.errors import BadInput
from memkernel.model.progress import progress_bar
from memkernel.model.records import TYPES, Record
from memkernel.model.views import Cells, Listing, Passage, View, counted

# Past this much of a store, the rest of its files are estimated from their size.
COUNTED_BYTES = 64 * 2**20


@dataclass(frozen=True)
class Place(os.PathLike[str]):
    """A store that could be imported. It can be given wherever a path can."""

    format: str
    path: str
    turns: int = 0
    atoms: int = 0
    pages: int = 0
    commitments: int = 0
    estimated: bool = False
    # Why it cannot be imported as it is.
    problem: str = ""

    def __fspath__(self) -> str:
        return self.path

    __str__ = __fspath__

    @property
    def contents(self) -> str:
        counts = [counted(n, type_) for type_ in TYPES if (n := getattr(self, f"{type_}s"))]
        return self.problem or ("about " if self.estimated else "") + (", ".join(counts) or "empty")


class Places(Listing[Place]):
    frame_columns = tuple(Place.__dataclass_fields__)

    def _row(self, item: Place) -> dict[str, Any]:
        return asdict(item)

    def view(self) -> View:
        if not self:
            return View("No agent memory is in its usual places. Give the path of what to import.")
        rows: Cells = [[p.format, Passage(p.path, detail=p.contents)] for p in self]
        first = next((place for place in self if not place.problem), self[0])
        return View(
            f"Found {counted(len(self), 'store')}",
            ["", ""],
            rows,
            ["Nothing has been imported. To import one, give its path:"],
            f"%memory import {shlex.quote(first.path)}",
        )


def places(project: Path, reading: Reading) -> Places:
    # os.path.exists, unlike Path's, takes a folder that may not be entered for a missing one.
    there = {
        path.resolve(): reader
        for reader in readers().values()
        for path in reader.places(project)
        if os.path.exists(path)  # noqa: PTH110
    }
    found = []
    with progress_bar("Counting", len(there), "store", shown=reading.progress) as advance:
        for path, reader in there.items():
            try:
                found += _counted(path, reader, reading)
            except (BadInput, OSError) as error:
                found.append(Place(reader.name, str(path), problem=str(error)))
            advance(1)
    return Places(found)


def _counted(path: Path, owner: Reader, reading: Reading) -> list[Place]:
    asked = list(readers().values())
    counts: Counter[str] = Counter()
    with opened(path, asked) as root:
        sources = finding.survey(root, asked, named=False).found
        total, done = sum(source.size for source, _ in sources), 0
        for found in sources:
            if done < COUNTED_BYTES:
                counts.update(
                    f"{r.type}s" for r in items_of(found, reading) if isinstance(r, Record)
                )
                done += found.source.size
    scaled: dict[str, Any] = {name: round(n * total / (done or 1)) for name, n in counts.items()}
    return [Place(owner.name, str(path), estimated=done < total, **scaled)] if sources else []
