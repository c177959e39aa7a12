"""Narrow queries for views that must not decode every record of a large store."""

import json
from collections.abc import Collection, Generator, Iterable, Sequence
from datetime import UTC, date, datetime, timedelta
from typing import NamedTuple

from memkernel.model.clock import from_micros, to_micros
from memkernel.model.filters import Filter
from memkernel.model.records import TYPES, Record
from memkernel.store import revisions
from memkernel.store.sieve import label_tests
from memkernel.store.store import Row, Transaction, placeholders

_LIVE = "known_until IS NULL AND status IN ('current', 'contested')"
_FEW = 5_000
_MICROSECOND = timedelta(microseconds=1)


class PageHead(NamedTuple):
    """A live page without its text."""

    id: str
    scope: str
    path: str
    title: str
    kind: str
    aliases: tuple[str, ...]
    revision: int
    updated: datetime


def page_heads(tx: Transaction, among: Iterable[int] | None = None) -> list[PageHead]:
    sql = "SELECT record_id, scope, key, title, kind, details, revision, known_from FROM revisions"
    if among is None:
        rows = tx.rows(f"{sql} WHERE space_id = ? AND type = 'page' AND {_LIVE}", [tx.space])
    else:
        sql += f" WHERE +space_id = ? AND +type = 'page' AND {_LIVE} AND record_id IN ({{}})"
        rows = tx.rows_among(sql, [tx.space], among)
    # A forget can take a page's path and title, and leave the page.
    return [
        PageHead(
            f"p{number}",
            scope,
            path or f"p{number}",
            title or path or f"p{number}",
            kind or "topic",
            tuple(json.loads(details).get("aliases", ())) if details else (),
            revision,
            from_micros(known_from),
        )
        for number, scope, path, title, kind, details, revision, known_from in sorted(rows)
    ]


def linking_records(tx: Transaction) -> list[tuple[int, str, str, str | None, bool]]:
    """Live records that may link by name: number, scope, text, key, and whether details do."""
    typed = "coalesce(details LIKE '%\"links\"%', false)"
    return tx.rows(
        f"SELECT record_id, scope, text, key, {typed} FROM revisions WHERE +space_id = ? "
        f"AND (text LIKE '%[[%' OR type = 'page' AND text LIKE '%.md%' OR {typed}) AND {_LIVE}",
        [tx.space],
    )


def commitments_saying(tx: Transaction, scope: str, text: str) -> list[int]:
    rows = tx.rows(
        "SELECT record_id FROM revisions WHERE space_id = ? AND type = 'commitment' "
        f"AND {_LIVE} AND scope = ? AND lower(text) = lower(?)",
        [tx.space, scope, text],
    )
    return [number for (number,) in rows]


def profile_atoms(tx: Transaction, scopes: Collection[str]) -> list[int]:
    rows = tx.rows(
        "SELECT record_id FROM revisions WHERE space_id = ? AND type = 'atom' "
        f"AND {_LIVE} AND scope IN ({placeholders(len(scopes))}) "
        "AND (kind IN ('preference', 'constraint') OR key IS NOT NULL)",
        [tx.space, *scopes],
    )
    return [number for (number,) in rows]


def mentioning(tx: Transaction, words: str) -> Generator[list[int], None, None]:
    """In batches, the records whose text or labels hold these characters, newest first."""
    escaped = words.replace("!", "!!").replace("%", "!%").replace("_", "!_")
    columns = ("text", "title", "key", "tags", "speaker", "session", "details")
    sql = (
        "SELECT record_id FROM revisions WHERE +space_id = ? AND known_until IS NULL AND ("
        + " OR ".join(f"{column} LIKE ? ESCAPE '!'" for column in columns)
        + ") ORDER BY record_id DESC"
    )
    for rows in tx.batches(sql, [tx.space, *[f"%{escaped}%"] * len(columns)], 100):
        yield [number for (number,) in rows]


class Passing:
    """The records that pass a filter. It reads only as many of their numbers as it is asked for."""

    def __init__(self, tx: Transaction, wanted: Filter) -> None:
        self._tx, self._wanted = tx, wanted
        self._listed: dict[str, list[int]] = {}
        types = [type_ for type_ in TYPES if not wanted.types or type_ in wanted.types]
        if wanted.tags or wanted.speakers or wanted.known_at or wanted.valid_at:
            found = sorted(revisions.select(tx, wanted), key=lambda record: -record.number)
            self._listed = {t: [r.number for r in found if r.type == t] for t in types}
            self.counts = {type_: len(numbers) for type_, numbers in self._listed.items()}
        else:
            self.counts = {t: self._query("count(*)", t, indexed=True)[0][0] for t in types}
        self.total = sum(self.counts.values())

    def newest(self, type_: str, most: int | None = None) -> list[int]:
        if not self.counts.get(type_) or most == 0:
            return []
        if most and type_ not in self._listed and self.counts[type_] > max(most, _FEW):
            # Of so many, going back from the newest record finds enough sooner than the index.
            rest = f" ORDER BY record_id DESC LIMIT {most:d}"
            return [n for (n,) in self._query("record_id", type_, indexed=False, rest=rest)]
        if type_ not in self._listed:
            ((numbers,),) = self._query("json_group_array(record_id)", type_, indexed=True)
            self._listed[type_] = sorted(json.loads(numbers), reverse=True)
        return self._listed[type_][:most]

    def newest_of_all(self, most: int) -> list[int]:
        return sorted((n for t in self.counts for n in self.newest(t, most)), reverse=True)[:most]

    def among(self, numbers: Sequence[int]) -> list[int]:
        """Those that pass, in the order given."""
        found = set[int]()
        for type_ in filter(self.counts.get, self.counts):
            if type_ in self._listed:
                found |= set(numbers).intersection(self._listed[type_])
            else:
                sql, values = self._statement("record_id", type_, indexed=False)
                rows = self._tx.rows_among(f"{sql} AND record_id IN ({{}})", values, numbers)
                found.update(number for (number,) in rows)
        return [number for number in numbers if number in found]

    def _query(self, columns: str, type_: str, *, indexed: bool, rest: str = "") -> list[Row]:
        sql, values = self._statement(columns, type_, indexed=indexed)
        return self._tx.rows(sql + rest, values)

    def _statement(self, columns: str, type_: str, *, indexed: bool) -> tuple[str, list[object]]:
        tx, wanted = self._tx, self._wanted
        tests, tested = label_tests(wanted)
        sql = f"SELECT {columns} FROM revisions WHERE {'' if indexed else '+'}space_id = ? "
        sql += f"AND type = ? AND known_until IS NULL{tests}"
        values: list[object] = [tx.space, type_, *tested]
        # Only atoms expire, and without this test the index alone can count.
        if type_ == "atom" and not wanted.expired:
            sql += " AND (expires IS NULL OR expires > ?)"
            values.append(to_micros(tx.now))
        return sql, values


def by_day(tx: Transaction, offset: timedelta) -> list[tuple[date, str, str | None, int]]:
    """How many live records have each day, type and source. `offset` is the zone's from UTC."""
    # Days are counted from the first of all, since SQL rounds a negative quotient up.
    start = offset // _MICROSECOND - to_micros(datetime.min.replace(tzinfo=UTC))
    rows = tx.rows(
        "SELECT (valid_from + ?) / ?, type, source, count(*) FROM revisions "
        f"WHERE +space_id = ? AND {_LIVE} GROUP BY 1, 2, 3",
        [start, timedelta(days=1) // _MICROSECOND, tx.space],
    )
    return [(date.fromordinal(day + 1), type_, source, n) for day, type_, source, n in rows]


def has_changed(tx: Transaction, since: int) -> bool:
    """Whether anything but vectors was written after this change."""
    sql = "SELECT 1 FROM changes WHERE space_id = ? AND change > ? AND action != 'embed' LIMIT 1"
    return bool(tx.rows(sql, [tx.space, since]))


def turns_beside(tx: Transaction, turn: Record, count: int) -> list[int]:
    """The numbers of a turn and of the live ones just before and after it in its session."""
    session = (
        f"SELECT record_id FROM revisions WHERE +space_id = ? AND {_LIVE} AND +type = 'turn' "
        "AND scope = ? AND coalesce(session, '') = ? AND coalesce(source, '') = ? "
        "AND (valid_from, record_id) {0} (?, ?) ORDER BY valid_from {1}, record_id {1} LIMIT ?"
    )
    values: list[object] = [tx.space, turn.scope, turn.session or "", turn.source or ""]
    values += [to_micros(turn.at), turn.number, count]
    before, after = (tx.rows(session.format(*way), values) for way in (("<", "DESC"), (">", "ASC")))
    return [number for (number,) in (*reversed(before), (turn.number,), *after)]


def stored_beside(tx: Transaction, turn: Record, reach: int) -> list[int]:
    """The turns of its session whose numbers are this close to its own. It needs no full scan."""
    rows = tx.rows(
        "SELECT record_id FROM revisions WHERE +space_id = ? AND known_until IS NULL "
        "AND record_id BETWEEN ? AND ? AND session = ?",
        [tx.space, turn.number - reach, turn.number + reach, turn.session],
    )
    return sorted((number for (number,) in rows), key=lambda number: abs(number - turn.number))


def edge_ends(tx: Transaction, number: int) -> list[int]:
    rows = tx.rows(
        "SELECT from_id, to_id FROM edges WHERE +space_id = ? AND known_until IS NULL "
        "AND (from_id = ? OR to_id = ?)",
        [tx.space, number, number],
    )
    return [end for row in rows for end in row if end != number]


def edges_from(tx: Transaction, numbers: Collection[int]) -> list[tuple[int, int, str, float]]:
    return tx.rows_among(
        "SELECT from_id, to_id, type, weight FROM edges "
        "WHERE space_id = ? AND known_until IS NULL AND from_id IN ({})",
        [tx.space],
        numbers,
    )
