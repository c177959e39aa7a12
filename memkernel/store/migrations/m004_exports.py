"""The files that memkernel wrote."""

from sqlite_utils import Database


def m004_exports(db: Database) -> None:
    db.executescript(
        """
        -- records: the ids that a file holds, as JSON pairs of first and last; NULL if unknown.
        -- stamp tells whether the file has changed since. outdated: it holds something forgotten.
        CREATE TABLE written (
            id INTEGER PRIMARY KEY,
            space_id INTEGER NOT NULL,
            kind TEXT NOT NULL,
            path TEXT NOT NULL,
            at INTEGER NOT NULL,
            records TEXT,
            stamp TEXT,
            outdated INTEGER NOT NULL DEFAULT 0
        );
        """
    )
    db.table("counters").insert({"name": "written", "value": 0})
