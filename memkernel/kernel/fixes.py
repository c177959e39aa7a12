"""Showing a known fix, as text."""

from collections.abc import Sequence

from IPython.core.error import InputRejected, UsageError
from IPython.display import display

from memkernel.model.errors import MemkernelError
from memkernel.model.records import Record

# These say nothing about a cause that could recur.
_UNTELLING = (SyntaxError, UsageError, InputRejected, MemkernelError)


def is_telling(error: BaseException | None) -> bool:
    return isinstance(error, Exception) and bool(error.args) and not isinstance(error, _UNTELLING)


def show(headline: str, known: Sequence[Record]) -> None:
    from memkernel.reflection.failures.pitfalls import KnownFixes

    view = KnownFixes(headline, known).view()
    display({"text/plain": view.text(), "text/html": view.html()}, raw=True)
