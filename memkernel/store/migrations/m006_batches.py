"""Batches of changes that can be undone."""

from sqlite_utils import Database


def m006_batches(db: Database) -> None:
    pass
