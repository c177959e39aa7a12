"""The Jupyter workspace for AI-agent memory.

Importing this package loads nothing else, so that `%load_ext memkernel` is quick.
"""

from __future__ import annotations

from importlib import import_module
from typing import TYPE_CHECKING, Any

from memkernel.model.errors import MemkernelError

if TYPE_CHECKING:
    from memkernel.front import Memory, open
    from memkernel.search.embedders import Endpoint

__version__ = "0.1.0"
__all__ = ["Endpoint", "MemkernelError", "Memory", "open"]

_HOMES = {
    "open": "front",
    "Memory": "front",
    "Endpoint": "search.embedders",
    "load_ipython_extension": "kernel.extension",
    "unload_ipython_extension": "kernel.extension",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'memkernel' has no attribute {name!r}")
    return getattr(import_module(f"memkernel.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
