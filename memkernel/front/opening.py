"""Opening a store."""

import os
from collections.abc import Callable
from datetime import datetime
from numbers import Real
from pathlib import Path

from memkernel.front.locations import is_default, store_path, store_url
from memkernel.front.memory import Memory, assemble
from memkernel.model.addresses import without_password
from memkernel.model.clock import Clock, user_zone, utc_now
from memkernel.model.errors import BadInput, MemkernelError
from memkernel.model.scopes import Place
from memkernel.search.embedders import EmbedderChoice, choose_embedder
from memkernel.store import postgres
from memkernel.store.driver import Driver
from memkernel.store.sqlite import SqliteDriver
from memkernel.store.store import Store


def open(
    location: str | os.PathLike[str] | None = None,
    *,
    create: bool = False,
    space: str | None = None,
    embedder: EmbedderChoice = "default",
    background: bool = True,
    zone: str | None = None,
    folder: str | os.PathLike[str] = ".",
    clock: Callable[[], datetime] = utc_now,
    lock_wait: float | None = None,
) -> Memory:
    """Open a store: the one at `location`, else MEMKERNEL_STORE, else the user's default store.

    A location is a path, or a postgresql:// URL. With `space`, it reads and writes that one alone.

    Only the default store is created without `create`. With `background`, a thread downloads
    the model and embeds large writes; without it, `index()` does. The project, and so the default
    scope, is that of `folder`. A write waits `lock_wait` seconds for another writer.
    """
    path = store_path(location)
    create = create or is_default(location)
    chosen, time = choose_embedder(embedder), Clock(user_zone(zone), clock)
    if lock_wait is not None and not (isinstance(lock_wait, Real) and 0 <= lock_wait <= 3600):
        raise BadInput("lock_wait is a number of seconds, from 0 to 3600.")
    driver: Driver
    if url := store_url(location):
        if without_password(url) != url:
            _hide_passwords()
        driver = postgres.open_driver(url, create=create, lock_wait=lock_wait)
    else:
        driver = SqliteDriver(path, create=create, lock_wait=lock_wait)
    store = Store(driver, time)
    place = Place(Path(folder).expanduser().resolve())
    memory = assemble(store, chosen, place=place, background=background)
    memory._finish_forgets()
    try:
        opened = memory if space is None else memory.space(space)
    except MemkernelError:
        memory.close()
        raise
    opened._was_opened = True
    return opened


def _hide_passwords() -> None:
    from memkernel.curation import hosts

    if kernel := hosts.host():
        kernel.hide_passwords()
