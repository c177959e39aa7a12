"""What is particular to PostgreSQL. Only this package's modules import psycopg, an extra."""

from importlib.util import find_spec

from memkernel.model.errors import NotFound, StoreError
from memkernel.store.driver import Driver


def require_psycopg() -> None:
    if not find_spec("psycopg"):
        raise StoreError(
            'A PostgreSQL store needs psycopg. Run: pip install "jupyter-memkernel[postgres]"'
        )


def open_driver(url: str, *, create: bool, lock_wait: float | None) -> Driver:
    require_psycopg()
    from memkernel.store.postgres.driver import PostgresDriver

    try:
        return PostgresDriver(url, lock_wait=lock_wait)
    except NotFound:
        if not create:
            raise
    from memkernel.store.postgres import operating

    operating.init(url)
    return PostgresDriver(url, lock_wait=lock_wait)
