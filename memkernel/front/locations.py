"""Which store a location stands for."""

import os
from pathlib import Path

from memkernel.model.addresses import is_url, local_anchor, refuse_as_path, without_password
from memkernel.model.errors import BadInput


def is_default(location: object) -> bool:
    return location is None and not os.environ.get("MEMKERNEL_STORE")


def store_url(location: object) -> str | None:
    """The server that `open` would use, if it would use one."""
    usual = os.environ.get("MEMKERNEL_STORE", "")
    # A page or a notebook knows that store without its password.
    given = usual if location is None or location == without_password(usual) else location
    return str(given).strip() if is_url(given) else None


def store_path(location: object) -> Path:
    """The file that `open` would use, or the local name that stands for a server's."""
    if url := store_url(location):
        return local_anchor(url)
    if is_default(location):
        from platformdirs import user_data_path

        location = user_data_path("memkernel", appauthor=False) / "memory.db"
    elif location is None:
        location = os.environ["MEMKERNEL_STORE"]
    if not isinstance(location, str | os.PathLike) or not str(location).strip():
        raise BadInput("Give the path of a store file, or nothing for the default store.")
    refuse_as_path(location)
    if "://" in str(location) or str(location) == ":memory:" or "\0" in str(location):
        raise BadInput(
            "A store is a SQLite file, or on a server. Give a path such as work.db, "
            "or a URL that starts with postgresql://."
        )
    return Path(location).expanduser().resolve()


def store_location(location: object) -> str:
    """The path or the URL that `open` would use, as it may be shown or saved."""
    return without_password(url) if (url := store_url(location)) else str(store_path(location))
