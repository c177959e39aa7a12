"""The chain of receipts, and what curators decide in a forget."""

from sqlite_utils import Database


def m007_receipts(db: Database) -> None:
    db.executescript(
        """
        -- hash is the SHA-256 of body, which names the hash before it. A row never changes.
        CREATE TABLE receipts (
            space_id INTEGER NOT NULL,
            number INTEGER NOT NULL,
            code TEXT NOT NULL,
            body TEXT NOT NULL,
            hash TEXT NOT NULL,
            PRIMARY KEY (space_id, number),
            UNIQUE (space_id, code)
        );

        -- Reasons and agents' names. They stand outside the chain, so a later forget reaches them.
        CREATE TABLE plan_notes (
            space_id INTEGER NOT NULL,
            code TEXT NOT NULL,
            kind TEXT NOT NULL,
            record_id INTEGER,
            text TEXT NOT NULL
        );
        CREATE INDEX plan_notes_by_code ON plan_notes (space_id, code);

        -- The tombstones that do not apply to a record, because a curator kept it.
        CREATE TABLE kept (
            space_id INTEGER NOT NULL,
            record_id INTEGER NOT NULL,
            digest BLOB NOT NULL,
            PRIMARY KEY (record_id, digest)
        ) WITHOUT ROWID;

        DELETE FROM plans WHERE action = 'forget' AND applied IS NULL;
        UPDATE plans SET body = json_remove(
            json_set(body, '$.copies', json_extract(body, '$.staying')),
            '$.staying', '$.agents', '$.files', '$.elsewhere'
        ) WHERE action = 'forget';
        """
    )
