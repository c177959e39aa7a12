"""What reflection has read and proposes, and what a person made of that."""

from sqlite_utils import Database


def m009_reflection(db: Database) -> None:
    db.executescript(
        """
        -- A quote is a span of a turn's revision. Only a model's wording is text, and no index
        -- may cover it. Rows with one digest, a keyed hash, say the same thing.
        CREATE TABLE proposed (
            id INTEGER PRIMARY KEY,
            space_id INTEGER NOT NULL,
            at INTEGER NOT NULL,
            record_id INTEGER NOT NULL,
            revision INTEGER NOT NULL,
            span_start INTEGER NOT NULL,
            span_end INTEGER NOT NULL,
            kind TEXT NOT NULL,
            corrects INTEGER NOT NULL,
            digest BLOB NOT NULL,
            due TEXT,
            wording TEXT
        );
        CREATE UNIQUE INDEX proposed_by_turn ON proposed (record_id, digest);

        -- record_id is what an acceptance stored, unless the store had that already.
        CREATE TABLE rulings (
            space_id INTEGER NOT NULL,
            digest BLOB NOT NULL,
            at INTEGER NOT NULL,
            accepted INTEGER NOT NULL,
            record_id INTEGER,
            PRIMARY KEY (space_id, digest)
        ) WITHOUT ROWID;

        -- reader is 0 for the rules, and otherwise a hash of a model's name. Unless a key's
        -- columns come first, SQLite 3.40's quick_check takes a table like this for corrupt.
        CREATE TABLE reflected (
            record_id INTEGER NOT NULL,
            reader INTEGER NOT NULL,
            space_id INTEGER NOT NULL,
            revision INTEGER NOT NULL,
            PRIMARY KEY (record_id, reader)
        ) WITHOUT ROWID;

        -- session is a keyed hash.
        CREATE TABLE reuses (
            record_id INTEGER NOT NULL,
            session BLOB NOT NULL,
            space_id INTEGER NOT NULL,
            PRIMARY KEY (record_id, session)
        ) WITHOUT ROWID;

        CREATE INDEX revisions_by_failure ON revisions (source_id)
            WHERE known_until IS NULL AND kind = 'pitfall';
        """
    )
    db.table("counters").insert({"name": "proposed", "value": 0})
