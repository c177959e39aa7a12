"""What imports keep besides records."""

from sqlite_utils import Database


def m003_imports(db: Database) -> None:
    pass
