"""One view's side of the conversation with its front end."""

import logging
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from itertools import pairwise
from typing import Any, TypeVar

from memkernel.front import Memory
from memkernel.model.errors import BadInput, MemkernelError
from memkernel.model.records import Record
from memkernel.model.views import Passage, Shown, printable

Json = dict[str, Any]
Method = TypeVar("Method", bound=Callable[..., Any])
T = TypeVar("T")

log = logging.getLogger("memkernel")


def offered(method: Method) -> Method:
    """Let the front end call this method."""
    vars(method)["offered"] = True
    return method


class Panel:
    def __init__(self, memory: Memory) -> None:
        self.memory = memory
        self.access = memory._access

    def answer(self, name: object, arguments: Mapping[str, Any]) -> Json:
        """The call's `result`, or its `error` and the `kind` of that."""
        try:
            method = getattr(self, str(name), None)
            if not (method and getattr(method, "offered", False)):
                raise BadInput("This view has no such action. Run its cell again.")
            return {"result": method(**arguments)}
        except MemkernelError as error:
            return {"error": str(error), "kind": type(error).__name__}
        except Exception as error:
            # Its message could hold memory text.
            kind = type(error).__name__
            log.error("%s.%s failed with %s", type(self).__name__, name, kind)
            return {"error": f"memkernel failed with {kind}. Please report this.", "kind": kind}

    def erased(self) -> None:
        """Something was forgotten: drop whatever text is held here."""


def passage_json(passage: Passage) -> Json:
    """`pieces` alternate between plain and marked, because JavaScript counts characters its way."""
    cuts = [0, *(edge for mark in passage.marks for edge in mark), len(passage.text)]
    return {
        "pieces": [printable(passage.text[start:end]) for start, end in pairwise(cuts)],
        "badges": list(passage.badges),
        "detail": printable(passage.detail),
    }


def row_json(record: Record) -> Json:
    return {"id": record.id, "type": record.type, "passage": passage_json(record.passage())}


def shown_html(shown: Shown) -> str:
    """A result's HTML, without the command that a button stands in for."""
    view = shown.view()
    return replace(view, command="", notes=view.notes[: -1 if view.command else None]).html()


def page_of(items: Sequence[T], page: int, size: int) -> tuple[Sequence[T], Json]:
    """One page of the items, or the last if they have become fewer, and where it stands."""
    page = max(min(page, (len(items) - 1) // size), 0)
    return items[page * size : (page + 1) * size], {"page": page, "size": size, "total": len(items)}
