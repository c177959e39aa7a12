"""The files that memkernel wrote."""

from sqlite_utils import Database


def m004_exports(db: Database) -> None:
    pass
