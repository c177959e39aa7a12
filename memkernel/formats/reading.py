"""The interface between a format and the import that drives it.

A format is a module with a `READER`. Ours are listed in `registry.py`; another package names its
own under the entry point `memkernel.readers`. The driver walks the path, offers each folder and
then each file to the readers in order, and stores what the first one to accept it yields:

| Yield | Meaning |
|---|---|
| `Record` | a memory, made with `imported` |
| `Skip` | something read and not stored, with the reason |
| `Deleted` | the source says that it deleted this |
| `Relation`, `Votes` | an edge between two records, and a record's votes, by their identities |
| `Partial` | first of all: the source may lack what it did not delete, as a log does |

Unless a source is `Partial` or has a faulty line, what it held last time and now lacks is retired.
A reader raises `BadInput` to refuse a source, and then nothing of it is stored. Readers only parse:
the driver masks secrets, obeys tombstones, applies `scope=`, and makes the import undoable.
"""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, NamedTuple

from memkernel.formats.sources import Source, json_document, json_lines
from memkernel.memory.access import Access
from memkernel.memory.intake import Report, Skip
from memkernel.model import limits
from memkernel.model.clock import Clock
from memkernel.model.errors import BadInput
from memkernel.model.records import IMPORT, Record
from memkernel.store.revisions import source_identity

__all__ = [
    "Deleted",
    "Item",
    "Partial",
    "Reader",
    "Reading",
    "Relation",
    "Skip",
    "Source",
    "Unnamed",
    "Votes",
    "imported",
    "json_document",
    "json_lines",
    "source_identity",
]

_LABELS = ("title", "kind", "key", "speaker", "session")
_PROSE = ("why", "quote")


class Deleted(NamedTuple):
    """Its record is retired, and no older copy of the source brings it in again."""

    # Of one record, or from `namespace_identity` for all of a namespace.
    identity: bytes


class Relation(NamedTuple):
    source: bytes
    target: bytes
    type: str
    weight: float = 1.0
    # The source has removed this edge.
    ended: bool = False


class Votes(NamedTuple):
    identity: bytes
    ups: int
    downs: int


class Partial(NamedTuple):
    # Shown in the report, if there is one.
    warning: str = ""


Item = Record | Skip | Deleted | Relation | Votes | Partial


@dataclass(frozen=True)
class Reading:
    """The settings of one import."""

    clock: Clock
    subagents: bool
    # The scope of the project that a folder belongs to.
    project_of: Callable[[str], str]
    # For tables: our field, and the column that holds it.
    columns: Mapping[str, str] = field(default_factory=dict)
    # Only a reader that takes over has to obey these.
    scope: str | None = None
    dry_run: bool = False
    progress: bool = False

    def time(self, *written: object, default: datetime) -> datetime:
        """The first usable of the times that a program wrote. With no offset, it is in UTC."""
        for value in filter(None, written):
            with suppress(BadInput):
                return Clock(UTC, self.clock.now).instant(_parsed(value), "A time")
        return default


def _parsed(value: object) -> object:
    try:
        return datetime.fromisoformat(value) if isinstance(value, str) else value
    except ValueError:
        return value


@dataclass(frozen=True, kw_only=True)
class Reader:
    # What `format=` calls it.
    name: str
    # Inside a folder or archive, only files that end so, in lower case, are offered to it.
    suffixes: tuple[str, ...] = ()
    # Whether a file is in this format. It should be quick: see `Source.preview`.
    recognises: Callable[[Source], bool] = lambda file: False
    # Whether a whole folder is one source in this format. No other reader then sees inside it.
    claims: Callable[[Source], bool] = lambda folder: False
    read: Callable[[Source, Reading], Iterable[Item]] = lambda source, reading: ()
    # A generic reader is asked last, and in a folder only if no other found anything there.
    generic: bool = False
    # For the reader of tables: it reads a DataFrame, and is the one that `columns=` selects.
    read_frame: Callable[[Any, Reading], Iterable[Item]] | None = None
    # In place of `read`: do the whole import. Only the very path that the user gave is passed.
    take_over: Callable[[Access, Source, Reading], Report] | None = None
    # The usual places of this format's stores on this machine. They need not exist.
    places: Callable[[], Iterable[Path]] = tuple


def imported(
    source: str,
    namespace: str,
    source_id: str,
    *,
    type: str,
    text: str,
    at: datetime,
    scope: str,
    file: Path | str | None,
    **fields: Any,
) -> Record:
    """A checked record. Its first three arguments identify it from one import to the next.

    `fields` are any others of `Record`. Put what the source holds besides in `extra`.
    """
    namespace = limits.checked_text(namespace, "A conversation's id", limits.LABEL_CHARACTERS)
    source_id = limits.checked_text(source_id, "An id", limits.LABEL_CHARACTERS)
    for name, value in fields.items():
        if name in _LABELS:
            fields[name] = limits.optional_text(value, f"A {name}")
        elif name in _PROSE:
            fields[name] = limits.optional_text(value, f"A {name}", limits.TEXT_CHARACTERS)
        elif name == "tags":
            fields[name] = limits.checked_tags(value)
    if type == "atom":
        fields["kind"] = fields.get("kind") or "fact"
    return Record(
        type=type,
        text=limits.checked_text(text, "The text").strip(),
        scope=limits.checked_text(scope, "A scope"),
        at=at,
        known_from=at,
        backdated=True,
        actor=IMPORT,
        source=source,
        source_id=source_id,
        file=None if file is None else limits.checked_text(str(file), "A path"),
        identity=source_identity(source, namespace, source_id),
        **fields,
    )


def namespace_identity(source: str, namespace: str) -> bytes:
    """What the identities of all of a namespace's records start with."""
    identity = source_identity(source, namespace, "")
    return identity[: len(identity) // 2]


class Unnamed:
    """Identifies by their wording the records to which a source gives no id.

    Moving one then changes nothing, and a repeated one is a record of its own.
    """

    def __init__(self) -> None:
        self._repeats: Counter[bytes] = Counter()

    def __call__(self, source: str, namespace: str, **fields: Any) -> Record:
        """As `imported`, without the id."""
        record = imported(source, namespace, "-", **fields)
        wording = f"\0{record.type}\0{record.speaker}\0{' '.join(record.text.split())}"
        first = source_identity(source, namespace, wording)
        self._repeats[first] += 1
        record.identity = source_identity(source, namespace, f"{self._repeats[first]}{wording}")
        record.source_id = None
        return record


def attempt(read: Callable[[], Iterable[Item]], file: Path | str, line: int | None) -> list[Item]:
    """What one row gives, or the problem with it. A bad row does not stop the others."""
    try:
        return list(read())
    except BadInput as error:
        reason = str(error).split(". ")[0].rstrip(".")
    except (KeyError, TypeError, ValueError, AttributeError, IndexError, OverflowError):
        reason = "a field is missing or has the wrong shape"
    return [Skip(reason, str(file), line, problem=True)]


def each(
    rows: Iterable[tuple[int | None, Any]],
    file: Path | str,
    read: Callable[[int | None, Any], Iterable[Item]],
) -> Iterator[Item]:
    """Read numbered rows one by one with `attempt`. A row that is a `Skip` is passed on."""
    for line, row in rows:
        if isinstance(row, Skip):
            yield row
        else:
            yield from attempt(lambda: read(line, row), file, line)  # noqa: B023
