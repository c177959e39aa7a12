"""Work on very many records at once."""

import gc
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from itertools import chain

from memkernel.store.store import Row, Transaction, placeholders

_ROWS_PER_STATEMENT = 25
_OBJECTS_BETWEEN_COLLECTIONS = 200_000


def insert_rows(tx: Transaction, table: str, columns: Sequence[str], rows: Iterable[Row]) -> None:
    """Many rows to a statement take a third less time than one."""
    width, values = len(columns), list(chain.from_iterable(rows))
    # A failure rolls the transaction back, so a statement need not journal the pages it changes.
    sql, row = f"INSERT OR FAIL INTO {table} ({', '.join(columns)}) VALUES ", placeholders(width)
    done = 0
    for count in (_ROWS_PER_STATEMENT, 1):
        size = count * width
        if starts := range(done, len(values) - size + 1, size):
            listed = ", ".join([f"({row})"] * count)
            tx.execute_each(sql + listed, (values[start : start + size] for start in starts))
            done = starts[-1] + size


@contextmanager
def collecting_rarely() -> Iterator[None]:
    """Records form no cycles, and searching them for some takes a tenth of bulk work's time."""
    before = gc.get_threshold()
    # It may be off, or another thread may have raised it and will put it back.
    raising = 0 < before[0] < _OBJECTS_BETWEEN_COLLECTIONS
    try:
        if raising:
            gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
        yield
    finally:
        if raising:
            gc.set_threshold(*before)
