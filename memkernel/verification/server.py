"""Searching the rows that a user can read on a server. Its files are out of any user's reach."""

from typing import Any

import psycopg

from memkernel.verification.needles import Needles
from memkernel.verification.values import APART, ORPHANS, OUR_COLUMNS, ROWS_AT_ONCE, Search, quoted

_TEXT_COLUMNS = """
    SELECT relname, array_agg(attname) FILTER (WHERE atttypid = 'text'::regtype)
    FROM pg_class c JOIN pg_attribute ON attrelid = c.oid
    WHERE relnamespace = 'memkernel'::regnamespace AND relkind = 'r'
    GROUP BY relname HAVING 'space_id' = ANY (array_agg(attname))
"""


def search_server(url: str, space: int, needles: Needles) -> dict[str, Any]:
    with psycopg.connect(url, client_encoding="UTF8", cursor_factory=psycopg.RawCursor) as db:
        db.execute("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ READ ONLY; SET jit = off")
        db.execute("SET search_path = memkernel_space, memkernel")
        db.execute("SELECT set_config('memkernel.space', $1, true)", [str(space)])
        names: dict[int, str] = dict(db.execute("SELECT id, name FROM my_spaces").fetchall())
        # Every member reads a shared space's receipts, so those tell nothing of other spaces.
        searched = list(names) if names[space] == "personal" else [space]
        search, tables = Search(needles, space, names), db.execute(_TEXT_COLUMNS).fetchall()
        for table, texts in tables:
            if columns := [n for n in texts or () if n not in OUR_COLUMNS.get(table, "").split()]:
                owner = "left(type, 1) || record_id" if table == "revisions" else "NULL"
                joined = f"'{APART.join(['%s'] * len(columns))}', {', '.join(map(quoted, columns))}"
                with db.cursor("search", binary=True) as cursor:
                    cursor.execute(
                        f"SELECT {'DISTINCT' * (table != 'revisions')} space_id, {owner}, "
                        f"convert_to(format({joined}), 'UTF8') FROM memkernel.{quoted(table)} "
                        f"WHERE space_id IN ({', '.join(map(str, searched))})"
                    )
                    while rows := cursor.fetchmany(20 * ROWS_AT_ONCE):
                        search.rows(table, columns, rows)
        orphans = sum(db.execute(sql).fetchall()[0][0] for sql in ORPHANS)
    return search.found() | {"tables": len(tables), "orphans": orphans, "bytes": None}
