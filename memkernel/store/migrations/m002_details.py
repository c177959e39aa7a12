"""The fields that only pages and commitments have, as one JSON object."""

from sqlite_utils import Database


def m002_details(db: Database) -> None:
    db.execute("ALTER TABLE revisions ADD COLUMN details TEXT")
