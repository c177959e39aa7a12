"""What audits keep."""

from sqlite_utils import Database


def m005_audits(db: Database) -> None:
    pass
