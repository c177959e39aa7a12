"""What imports keep besides records: ids and keyed hashes, never a path or a word."""

from sqlite_utils import Database


def m003_imports(db: Database) -> None:
    db.executescript(
        """
        -- The file, folder or server that last held a record, and whose loss of it retires it.
        CREATE TABLE origins (
            record_id INTEGER PRIMARY KEY,
            space_id INTEGER NOT NULL,
            origin BLOB NOT NULL
        );
        CREATE INDEX origins_by_origin ON origins (space_id, origin);

        -- The origins that were found under each path that was imported.
        CREATE TABLE origin_roots (
            space_id INTEGER NOT NULL,
            root BLOB NOT NULL,
            origin BLOB NOT NULL,
            PRIMARY KEY (space_id, root, origin)
        ) WITHOUT ROWID;

        -- The identities of what a source says that it deleted.
        CREATE TABLE source_deletions (
            space_id INTEGER NOT NULL,
            digest BLOB NOT NULL,
            PRIMARY KEY (space_id, digest)
        ) WITHOUT ROWID;
        """
    )
