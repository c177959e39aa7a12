"""Using a second core for part of a recall."""

import os
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from typing import TypeVar

A = TypeVar("A")
B = TypeVar("B")


@cache
def _helper(process: int) -> ThreadPoolExecutor:
    """One for each process, because a forked child inherits no threads."""
    return ThreadPoolExecutor(1, "memkernel-recall")


def together(aside: Callable[[], A], here: Callable[[], B]) -> tuple[A, B]:
    """Run both at once. `here` must spend its time in code that lets go of the GIL."""
    try:
        pending = _helper(os.getpid()).submit(aside)
    except RuntimeError:  # The interpreter is shutting down, and starts no more work.
        return aside(), here()
    try:
        own = here()
    finally:
        other = pending.result()
    return other, own
