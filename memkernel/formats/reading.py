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

import os
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, NamedTuple

from memkernel.formats.sources import Source, json_document, json_lines
from memkernel.memory.access import Access
from memkernel.memory.intake import Report, Skip, fault
from memkernel.model import limits
from memkernel.model.clock import Clock
from memkernel.model.errors import BadInput
from memkernel.model.paths import page_path
from memkernel.model.records import IMPORT, Record
from memkernel.store.imports import namespace_of
from memkernel.store.revisions import source_identity
from memkernel.text.secrets import mask_secrets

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

# What reading raises when JSON is not laid out as its format says.
WRONG_SHAPE = (LookupError, TypeError, ValueError, AttributeError, OverflowError, RecursionError)

_LONGEST = {
    **dict.fromkeys(("title", "kind", "key", "speaker", "session"), limits.LABEL_CHARACTERS),
    **dict.fromkeys(("why", "quote"), limits.TEXT_CHARACTERS),
}
_EMPTY: tuple[object, ...] = (None, "", [], {})
_UTC_CLOCK = Clock(UTC)


class Deleted(NamedTuple):
    """Its record is retired, and no older copy of the source brings it in again."""

    # Of one record, or from `namespace_identity` for all of a namespace.
    identity: bytes
    # The reader has yielded the record too, and the report counts it there.
    was_read: bool = False


class Relation(NamedTuple):
    source: bytes
    target: bytes
    # One of the reader's own words, never the source's: it is not masked, nor searched by a forget.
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
        """The first usable of the times that a program wrote."""
        for value in filter(None, written):
            try:
                return self.optional_time(value) or default
            except BadInput:
                continue
        return default

    def optional_time(self, written: object) -> datetime | None:
        """Unix seconds or milliseconds, or ISO 8601, which is in UTC unless it says otherwise."""
        if not written:
            return None
        try:
            moment = datetime.fromisoformat(written) if isinstance(written, str) else written
            return _UTC_CLOCK.instant(moment, "A time")
        except ValueError:
            raise BadInput("a time cannot be read. Write it in ISO 8601.") from None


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
    # The usual places of this format's stores on this machine, given the current project's folder.
    # They need not exist.
    places: Callable[[Path], Iterable[Path]] = lambda project: ()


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
    part: str = "",
    **fields: Any,
) -> Record:
    """A checked record. Its first three arguments identify it from one import to the next.

    `part` tells apart several records that come from one id.
    `fields` are any others of `Record`. Put what the source holds besides in `extra`.
    """
    namespace = limits.checked_text(namespace, "A conversation's id", limits.LABEL_CHARACTERS)
    source_id = limits.checked_text(source_id, "An id", limits.LABEL_CHARACTERS)
    for name, value in fields.items():
        if name in _LONGEST and value is not None:
            fields[name] = limits.optional_text(value, name, _LONGEST[name])
    if "tags" in fields:
        fields["tags"] = limits.checked_tags(fields["tags"])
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
        identity=source_identity(source, namespace, f"{source_id}\0{part}" if part else source_id),
        **fields,
    )


def namespace_identity(source: str, namespace: str) -> bytes:
    """What the identities of all of a namespace's records start with."""
    return namespace_of(source_identity(source, namespace, ""))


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


def each(
    rows: Iterable[tuple[int | None, Any]],
    file: Path | str,
    read: Callable[[int | None, Any], Iterable[Item]],
) -> Iterator[Item]:
    """What each numbered row gives, or the problem with it. A `Skip` is passed on."""
    for line, row in rows:
        try:
            items = [row] if type(row) is Skip else [*read(line, row)]
        except BadInput as error:
            items = [fault(error, file, line)]
        except WRONG_SHAPE:
            items = [Skip("a field is missing or has the wrong shape", str(file), line, True)]
        yield from items


def attempt(read: Callable[[], Iterable[Item]], file: Path | str, line: int | None) -> list[Item]:
    """As `each`, for one row."""
    return list(each([(line, None)], file, lambda *_: read()))


def segment(name: str) -> str:
    """A name as one step of a page's path. A password in a URL is known by its slashes."""
    return page_path(mask_secrets(name).replace("/", " ")) or "untitled"


def rest(row: Mapping[str, Any], *used: str) -> dict[str, Any]:
    """For `extra`: the fields that have a value and no place in a record."""
    return {name: v for name, v in row.items() if name not in used and v not in _EMPTY}


def joined(parts: Iterable[object]) -> str:
    """The texts among a message's parts, as paragraphs."""
    return "\n\n".join([text for part in parts if isinstance(part, str) and (text := part.strip())])


def first_item(value: Any) -> dict[str, Any]:
    """For recognising: the object that a JSON value is, or that it starts with."""
    value = value[0] if isinstance(value, list) and value else value
    return value if isinstance(value, dict) else {}


def objects_in(value: Any) -> list[dict[str, Any]]:
    """For recognising: the objects of a JSON array, any one of which may be faulty."""
    return [item for item in value if isinstance(item, dict)] if isinstance(value, list) else []


def home(variable: str, default: str) -> Path:
    """The place that a program's environment variable names, else its default."""
    return Path(os.environ.get(variable) or default).expanduser()
