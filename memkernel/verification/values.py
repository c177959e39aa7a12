"""Searching every value in a store's tables, whichever database holds them."""

import json
import re
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from memkernel.verification.needles import Needles

# These hold hashes and our own words. Every other column of every table is searched.
OUR_COLUMNS = {
    "revisions": "type status kind stated_by identity statement_hash key_hash",
    "changes": "action",
    "batches": "code action",
    "chunks": "terms",
    "vectors": "vector",
    "models": "name probe",
    "keys": "secret",
    "tombstones": "kind digest scope plan",
    "plans": "code action",
    "plan_notes": "code kind",
    "receipts": "code hash",
    "recall_log": "via settings hits",
    "proposals": "action",
    "proposed": "kind digest due",
    "rulings": "digest",
    "reuses": "session",
    "written": "kind stamp",
    "counters": "name",
    "spaces": "name",
    "members": "role",
    "settings": "name value",
    "promotions": "target identity",
    "_sqlite_migrations": "migration_set name applied_at",
}
_OUR_LABELS = re.compile(r"(?:person|import|indexer|global)$|agent:|project:|host:")
_OUR_DETAILS = ("state", "owner", "due", "closed_at", "commit", "tree", "member")
_OUR_EDGES = ("supersedes", "derived_from", "links_to", "mentions", "part_of")
_OUR_WORD = re.compile(r"[a-z_]{0,12}|[0-9a-f]+|[tapc]\d+|.*\[forgotten\].*|[\d:.T+-]+", re.DOTALL)
ROWS_AT_ONCE = 100
APART = "\x01"
ORPHANS = (
    "SELECT count(*) FROM (SELECT record_id, revision FROM chunks "
    "EXCEPT SELECT record_id, revision FROM revisions ORDER BY 1, 2) AS own",
    "SELECT count(*) FROM vectors WHERE NOT EXISTS (SELECT 1 FROM chunks WHERE id = chunk_id)",
)


def _leaves(value: Any) -> Iterator[str]:
    if isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _leaves(item)
    elif isinstance(value, str):
        yield value


def _words_of_others(table: str, column: str, value: str) -> str:
    """A value without the labels and codes that the store itself puts there."""
    try:
        if column == "author":
            return ""  # A user's name, which the server signs with and no forget can take.
        if column in ("actor", "scope"):
            return value[match.end() :] if (match := _OUR_LABELS.match(value)) else value
        if (table, column) == ("edges", "type"):
            return "" if value in _OUR_EDGES else value
        if column == "details":
            details = {n: v for n, v in json.loads(value).items() if n not in _OUR_DETAILS}
            return "\0".join(_leaves(details))
        if (table, column) == ("recall_log", "labels"):
            labels = _leaves(json.loads(value))
            return "\0".join(_words_of_others(table, "scope", label) for label in labels)
        if column == "body" and table in ("plans", "receipts", "proposals"):
            return "\0".join(v for v in _leaves(json.loads(value)) if not _OUR_WORD.fullmatch(v))
    except (ValueError, AttributeError):
        pass
    return value


def text_of(data: bytes) -> str:
    return data.decode(errors="replace")


def quoted(name: str) -> str:
    return '"{}"'.format(name.replace('"', '""'))


class Search:
    """Finds in another space than the one that was asked about have that space's name in front."""

    def __init__(self, needles: Needles, space: int, names: Mapping[int, str]) -> None:
        self._needles, self._space, self._names = needles, space, names
        self._records: set[str] = set()
        self._columns: set[str] = set()
        self._elsewhere: set[str] = set()
        # The needles in surviving text: whole, or with a letter of a word such as "business".
        self.surviving: set[str] = set()

    def rows(self, table: str, names: Sequence[str], rows: Sequence[Any]) -> None:
        """Each row is a space, a record's id or None, and the values of `names` joined by APART."""
        # One accent makes all that stands with it slow to read.
        for plain in (True, False):
            part = [row for row in rows if row[2].isascii() == plain]
            if self._needles.touch(text_of(b"\0".join([row[2] for row in part]))):
                for space, id_, values in part:
                    if self._needles.touch(text := text_of(values)):
                        self._row(table, names, space, id_, text)

    def _row(
        self, table: str, names: Sequence[str], space: int, id_: str | None, values: str
    ) -> None:
        for column, value in zip(names, values.split(APART, len(names) - 1), strict=True):
            self.note(value)
            if self._needles.found_in(_words_of_others(table, column, value)):
                place = id_ or f"{table}.{column}"
                if space != self._space and space in self._names:
                    self._elsewhere.add(f"{self._names[space]}/{place}")
                else:
                    (self._records if id_ else self._columns).add(place)

    def note(self, text: str) -> None:
        for own in self._needles.occurrences(text):
            self.surviving.update(own.longer or [own.needle])

    def found(self) -> dict[str, Any]:
        return {
            "records": sorted(self._records, key=lambda id_: int(id_[1:])),
            "columns": sorted(self._columns),
            "elsewhere": sorted(self._elsewhere),
        }
