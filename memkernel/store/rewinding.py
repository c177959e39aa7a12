"""The tables as they stood at a moment of the past.

A query is not rewritten. It is prefixed with common table expressions that have the tables' own
names, so whatever reads "the latest revision" reads the latest of that moment. Nothing is copied,
and so a forget reaches every view of the past at once.

Tombstones stay as they are now, and so do the log's erasures: no reader may miss a forget.
"""

import re
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple, NoReturn

from memkernel.model.errors import BadInput

# Without it, an expression that has a table's name would refer to itself.
_SCHEMA = "main"
_WITH = re.compile(r"\s*WITH(\s+RECURSIVE)?\b", re.IGNORECASE)


class _Rule(NamedTuple):
    """Which rows existed at the moment {t}, and what some of their columns then held."""

    existed: str
    columns: dict[str, str]


_OPEN_ENDED = _Rule(
    "known_from <= {t}", {"known_until": "CASE WHEN known_until <= {t} THEN known_until END"}
)
# Only the totals of votes are kept, so those of a record that was voted on later are unknown.
_UNLESS_VOTED = (
    f"CASE WHEN record_id IN (SELECT record_id FROM {_SCHEMA}.changes "
    "WHERE action = 'vote' AND at > {t}) THEN 0 ELSE %s END"
)
_RULES = {
    "revisions": _OPEN_ENDED,
    "edges": _OPEN_ENDED,
    "served": _Rule("at <= {t}", {}),
    "recall_log": _Rule("at <= {t}", {}),
    "proposals": _Rule("at <= {t}", {}),
    "proposed": _Rule("at <= {t}", {}),
    "rulings": _Rule("at <= {t}", {}),
    "standing": _Rule(
        f"record_id IN (SELECT record_id FROM {_SCHEMA}.revisions r "
        "WHERE r.record_id = standing.record_id AND known_from <= {t})",
        {
            "ups": _UNLESS_VOTED % "ups",
            "downs": _UNLESS_VOTED % "downs",
            "confirmed": "CASE WHEN confirmed <= {t} THEN confirmed END",
        },
    ),
    # A verdict on a finding has no time, so none is known to have been given by then.
    "verdicts": _Rule("1 = 0", {}),
    "batches": _Rule(
        "at <= {t}",
        {
            "undone_by": f"(SELECT id FROM {_SCHEMA}.batches u "
            f"WHERE u.id = batches.undone_by AND u.at <= {{t}})"
        },
    ),
    # A backdated import is logged later than it is known.
    "changes": _Rule(
        "at <= {t} OR action IN ('forget', 'redact', 'relabel') "
        f"OR EXISTS (SELECT 1 FROM {_SCHEMA}.revisions r WHERE r.record_id = changes.record_id "
        "AND r.revision = coalesce(changes.revision, CASE action WHEN 'create' THEN 1 END) "
        "AND known_from <= {t})",
        {},
    ),
}
# A file that is written from a view must be on the register, for a forget to find it.
_REGISTERING = re.compile(r"(?:INSERT INTO|UPDATE|DELETE FROM) (?:written|counters)\b")
_TABLE = re.compile(rf"\b(?:{'|'.join(_RULES)})\b")


def refuse_write() -> NoReturn:
    raise BadInput(
        "This is a view of the past, which cannot be changed. Nothing was done. "
        "Use the store that it came from."
    )


def check_statement(sql: str) -> None:
    """Refuse a statement that a view of the past may not run."""
    if not _REGISTERING.match(sql):
        refuse_write()


def rewound(sql: str, moment: int, columns_of: Callable[[str], Sequence[str]]) -> str:
    """The query, as it would have been answered at this moment."""
    tables = []
    for table in dict.fromkeys(_TABLE.findall(sql)):
        rule = _RULES[table]
        names = columns_of(f"{_SCHEMA}.{table}")
        values = ", ".join(f"{rule.columns.get(name, name)} AS {name}" for name in names)
        select = f"SELECT {values} FROM {_SCHEMA}.{table} WHERE {rule.existed}"
        tables.append(f"{table} AS NOT MATERIALIZED ({select.format(t=moment)})")
    if not tables:
        return sql
    if own := _WITH.match(sql):
        return f"{own[0]} {', '.join(tables)}, {sql[own.end() :]}"
    return f"WITH {', '.join(tables)} {sql}"


def rewinding_statements(moment: int) -> Iterator[str]:
    """What turns a throwaway copy of a store into the store of that moment."""
    for table, rule in _RULES.items():
        yield f"DELETE FROM {table} WHERE NOT ({rule.existed})".format(t=moment)
        if values := ", ".join(f"{name} = {value}" for name, value in rule.columns.items()):
            yield f"UPDATE {table} SET {values}".format(t=moment)
    yield (
        "DELETE FROM chunks WHERE (record_id, revision) "
        "NOT IN (SELECT record_id, revision FROM revisions)"
    )
