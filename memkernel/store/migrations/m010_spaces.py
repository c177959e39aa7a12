"""Authors, who are known only on a server, and the copies that were promoted to other spaces."""

from sqlite_utils import Database


def m010_spaces(db: Database) -> None:
    for table in ("revisions", "changes", "plans", "written"):
        db.execute(f"ALTER TABLE {table} ADD COLUMN author TEXT")
    # target is a space's name, and identity that of the copy there.
    db.execute(
        """
        CREATE TABLE promotions (
            space_id INTEGER NOT NULL,
            record_id INTEGER NOT NULL,
            target TEXT NOT NULL,
            identity BLOB NOT NULL,
            PRIMARY KEY (space_id, record_id, target)
        ) WITHOUT ROWID
        """
    )
    db.execute("CREATE VIEW my_spaces AS SELECT id, name, shared, 'owner' AS role FROM spaces")
