"""Errors meant for users. Each message names the cause and the next step, and no memory text."""

import re


class MemkernelError(Exception):
    """The base of every error meant for users."""


class BadInput(MemkernelError, ValueError):
    """An argument or a file cannot be used as given."""


class NotFound(MemkernelError, LookupError):
    """No such store, record, scope or plan."""


class Stale(MemkernelError):
    """A record changed after it was read, or a plan no longer describes the store."""


class Blocked(MemkernelError):
    """The text was forgotten, and its tombstone stops it from returning."""


class StoreError(MemkernelError):
    """The store cannot be opened, read or written."""


class StoreBusy(StoreError):
    """Another connection holds the lock."""


class Unreachable(StoreError):
    """The store's server is away. A later call connects again."""


class Denied(StoreError):
    """The user's role does not allow it."""


class EmbedderError(MemkernelError):
    """A model cannot be fetched, loaded or called."""


def after(error: StoreError, done: str) -> StoreError:
    """A store's error speaks of one transaction. This one also says what came before."""
    cause = re.sub(r" Nothing was changed\.| Try again: [^.]*\.", "", str(error))
    return type(error)(f"{cause} {done}")
