"""What a person has set for a space."""

from sqlite_utils import Database


def m011_settings(db: Database) -> None:
    # value is JSON of our own words and numbers.
    db.execute(
        """
        CREATE TABLE settings (
            space_id INTEGER NOT NULL,
            name TEXT NOT NULL,
            value TEXT NOT NULL,
            PRIMARY KEY (space_id, name)
        ) WITHOUT ROWID
        """
    )
