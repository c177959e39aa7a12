"""Batches of changes that can be undone."""

from sqlite_utils import Database


def m006_batches(db: Database) -> None:
    for statement in (
        # Its changes lie between first_change and last_change, perhaps among other writers'.
        """
        CREATE TABLE batches (
            id INTEGER PRIMARY KEY,
            space_id INTEGER NOT NULL,
            code TEXT NOT NULL,
            action TEXT NOT NULL,
            actor TEXT NOT NULL,
            at INTEGER NOT NULL,
            first_change INTEGER NOT NULL,
            last_change INTEGER NOT NULL,
            undone_by INTEGER,
            UNIQUE (space_id, code)
        )
        """,
        "INSERT INTO counters VALUES ('batch', 0)",
        "ALTER TABLE changes ADD COLUMN revision INTEGER",
        "ALTER TABLE changes ADD COLUMN batch INTEGER",
        "ALTER TABLE edges ADD COLUMN added_in INTEGER",
        "ALTER TABLE edges ADD COLUMN ended_in INTEGER",
        # A view of the past looks up keys and paths among revisions that have since been replaced.
        "CREATE INDEX revisions_ever_by_key ON revisions (space_id, key_hash) "
        "WHERE key_hash IS NOT NULL",
    ):
        db.execute(statement)
