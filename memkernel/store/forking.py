"""Closing connections before a fork.

A child that inherited one would believe that it holds the parent's locks on a file, or would talk
over the parent on a socket.
"""

import os
import weakref

from memkernel.store.driver import Driver

_drivers: weakref.WeakSet[Driver] = weakref.WeakSet()


def release_before_fork(driver: Driver) -> None:
    _drivers.add(driver)


def _release_all() -> None:
    for driver in list(_drivers):
        driver.release()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(before=_release_all)
