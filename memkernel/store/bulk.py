"""Work on very many records at once."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager

_OBJECTS_BETWEEN_COLLECTIONS = 200_000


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
