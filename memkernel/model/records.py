"""The record: a turn, an atom, a page or a commitment, at one revision."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from copy import copy
from dataclasses import dataclass, field, fields
from datetime import UTC, datetime, tzinfo
from typing import Any, Self

from memkernel.model.commitments import terms_of
from memkernel.model.errors import BadInput
from memkernel.model.scopes import short_scope
from memkernel.model.spaces import PERSONAL, qualified, split_id
from memkernel.model.views import (
    ROWS_SHOWN,
    Cells,
    Listing,
    Passage,
    Shown,
    View,
    counted,
    excerpt,
    local_time,
)

TYPES = ("turn", "atom", "page", "commitment")
KINDS = ("fact", "preference", "constraint", "decision", "procedure", "pitfall", "event")
STATUSES = ("current", "contested", "superseded", "retired", "quarantined")
LIVE = ("current", "contested")
STATED_BY = ("person", "agent", "inferred", "external")

# These details hold our own codes and times. Every other detail is somebody's words.
CODED_DETAILS = frozenset(
    ("state", "owner", "due", "closed_at", "commit", "tree", "folded", "member")
)

PERSON = "person"
IMPORT = "import"

# The extra field of a message that was sent while the agent was at work on an earlier one.
MID_TURN = "mid_turn"

ID = re.compile(r"[tapc][1-9]\d{0,17}", re.ASCII)


@dataclass(slots=True, repr=False, kw_only=True)
class Record(Shown):
    """A snapshot. Changing its fields does not change the store."""

    id: str = ""
    type: str
    text: str
    status: str = "current"
    scope: str
    revision: int = 1
    title: str | None = None
    # A page's kind is its page type, and its key is its path.
    kind: str | None = None
    key: str | None = None
    why: str | None = None
    tags: tuple[str, ...] = ()
    speaker: str | None = None
    session: str | None = None
    # The fields that only a page or a commitment has.
    details: Mapping[str, Any] = field(default_factory=dict)
    # When it was true.
    at: datetime
    valid_until: datetime | None = None
    expires: datetime | None = None
    # When the store knew it. An import takes this time from its source, and is `backdated`.
    known_from: datetime
    known_until: datetime | None = None
    backdated: bool = False
    # Where it came from.
    actor: str = PERSON
    # On a server, the user who wrote this revision.
    author: str | None = None
    stated_by: str | None = None
    quote: str | None = None
    source: str | None = None
    source_id: str | None = None
    file: str | None = None
    line: int | None = None
    extra: Mapping[str, Any] = field(default_factory=dict)
    redacted: bool = False
    identity: bytes | None = None
    zone: tzinfo = field(default=UTC, compare=False)
    space: str = field(default=PERSONAL, compare=False)

    def __hash__(self) -> int:
        return hash((self.id, self.revision))

    @property
    def number(self) -> int:
        return int(self.id.rpartition("/")[2][1:])

    def from_outside(self, space: str) -> Self:
        if "/" in self.id:
            return self
        (named := copy(self)).id = qualified(self.space, self.id)
        return named

    def at_home(self) -> Self:
        """With the id that it has in its own space."""
        if "/" not in self.id:
            return self
        (local := copy(self)).id = split_id(self.id)[1]
        return local

    def is_expired(self, now: datetime) -> bool:
        return self.expires is not None and self.expires <= now

    def data(self) -> dict[str, Any]:
        values = {name: getattr(self, name) for name in (*PUBLIC_FIELDS, "space")}
        return {
            name: value.astimezone(self.zone) if isinstance(value, datetime) else value
            for name, value in values.items()
        }

    def view(self) -> View:
        hidden = {"id", "type", "text", *["space"] * (self.space == PERSONAL)}
        rows: Cells = [["text", Passage(self.text)]]
        rows += [
            [name.replace("_", " "), Passage(self._shown(value))]
            for name, value in self.data().items()
            if value and name not in hidden
        ]
        return View(f"{self.type.capitalize()} {self.id}", ["", ""], rows)

    def _shown(self, value: object) -> str:
        if isinstance(value, datetime):
            return local_time(value, self.zone)
        if isinstance(value, Mapping):
            return " · ".join(f"{name}: {self._shown(own)}" for name, own in value.items())
        return ", ".join(map(str, value)) if isinstance(value, tuple | list) else str(value)

    def passage(
        self, text: str = "", marks: Sequence[tuple[int, int]] = (), badges: Sequence[str] = ()
    ) -> Passage:
        """The record as one table cell: its text over a line that says what and where it is."""
        details = [
            self.speaker or self.kind or self.type,
            self.title,
            self.key and (self.key if self.type == "page" else f"key: {self.key}"),
            self.why and f"why: {excerpt(self.why)}",
            " ".join(f"#{tag}" for tag in self.tags),
            short_scope(self.scope),
            self.space != PERSONAL and self.author and f"by {self.author}",
            local_time(self.at, self.zone),
            self.expires and f"expires {local_time(self.expires, self.zone)}",
            self.redacted and "redacted",
        ]
        flags = [*badges, *([] if self.status == "current" else [self.status])]
        flags += [self.space] if self.space != PERSONAL and "/" not in self.id else []
        if self.type == "commitment":
            details = [*terms_of(self.details, self.zone), short_scope(self.scope)]
            flags += [state for state in [self.details.get("state", "open")] if state != "open"]
        detail = " · ".join(part for part in details if isinstance(part, str) and part)
        return Passage(text or excerpt(self.text), marks, flags, detail)


FIELDS = tuple(f.name for f in fields(Record))
PUBLIC_FIELDS = tuple(name for name in FIELDS if name not in ("identity", "zone", "space"))

Ids = str | Record | Iterable[str | Record]


def fields_of(record: Record) -> dict[str, Any]:
    return {name: getattr(record, name) for name in FIELDS}


class Located(str):
    """An id that is known to be of this space, so that no other takes it for one of its own."""

    space: str

    @classmethod
    def of(cls, id_: str, space: str) -> str:
        (located := cls(id_)).space = space
        return located


def each_id(given: object) -> Iterator[str]:
    """From one id or record, or from any nesting of lists of them. Not checked yet."""
    if isinstance(given, Record | str):
        yield given if isinstance(given, str) else Located.of(given.id, given.space)
    elif {"id", "space"} <= set(getattr(given, "columns", ())):
        yield from map(Located.of, given["id"], given["space"])  # type: ignore[index]
    elif isinstance(given, Iterable):
        for item in given["id"] if "id" in getattr(given, "columns", ()) else given:  # type: ignore[index]
            yield from each_id(item)
    else:
        yield ""


def elsewhere(id_: str, space: str) -> BadInput:
    return BadInput(
        f"{id_} is in the space {space}, and this works on another. "
        f'A person can work there with --space, or mem.space("{space}").'
    )


def checked_ids(given: object) -> list[str]:
    ids = list(dict.fromkeys(i if ID.fullmatch(i) else i.strip().lower() for i in each_id(given)))
    for id_ in (id_ for id_ in ids if not ID.fullmatch(id_)):
        if space := split_id(id_)[0]:
            raise elsewhere(id_, space)
        raise BadInput("That is not a record id. Ids look like a17 or t204, as recall shows them.")
    return ids


def checked_id(given: object) -> str:
    ids = checked_ids(given)
    if len(ids) != 1:
        raise BadInput(f"Give exactly one record id, not {len(ids)}.")
    return ids[0]


class Records(Listing[Record]):
    frame_columns = (*PUBLIC_FIELDS, "space")

    def __init__(self, items: Iterable[Record], headline: str = "{}") -> None:
        super().__init__(items)
        self._headline = headline

    def _row(self, item: Record) -> dict[str, Any]:
        return item.data()

    def view(self) -> View:
        rows: Cells = [[record.id, record.passage()] for record in self[:ROWS_SHOWN]]
        headline = self._headline.format(counted(len(self), "record"))
        return View(headline, ["", ""], rows, self._cut_note())


class History(Records):
    """Every revision of a record, and of those that it replaced or was replaced by."""

    def view(self) -> View:
        rows: Cells = [
            [r.id, f"{r.revision}", local_time(r.known_from, r.zone), r.actor, r.passage()]
            for r in self[:ROWS_SHOWN]
        ]
        columns = ["id", "revision", "known from", "by", "memory"]
        return View(counted(len(self), "revision"), columns, rows, self._cut_note())
