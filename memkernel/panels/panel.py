"""One view's side of the conversation with its front end."""

import logging
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from itertools import pairwise
from typing import Any, TypeVar

from memkernel.curation.batches import Batch
from memkernel.curation.plans import Preview
from memkernel.curation.sharing.steps import SharingPlan
from memkernel.front import Memory
from memkernel.memory.intake import Report
from memkernel.model.errors import MemkernelError
from memkernel.model.records import Record
from memkernel.model.views import Passage, Shown, printable
from memkernel.store import spaces

Json = dict[str, Any]
Method = TypeVar("Method", bound=Callable[..., Any])
T = TypeVar("T")

log = logging.getLogger("memkernel")


def offered(method: Method) -> Method:
    """Let the front end call this method."""
    vars(method)["offered"] = True
    return method


def answered(call: Callable[[], Any], label: str) -> Json:
    """The call's `result`, or its `error` and the `kind` of that."""
    try:
        return {"result": call()}
    except MemkernelError as error:
        return {"error": str(error), "kind": type(error).__name__}
    except Exception as error:
        # Its message could hold memory text.
        kind = type(error).__name__
        log.error("%s failed with %s", label, kind)
        return {"error": f"memkernel failed with {kind}. Please report this.", "kind": kind}


class Panel:
    def __init__(self, memory: Memory) -> None:
        self.memory = memory
        self.access = memory._access

    def answer(self, name: object, arguments: Mapping[str, Any]) -> Json:
        method = getattr(self, str(name), None)
        if not (method and getattr(method, "offered", False)):
            return {"error": "This view has no such action. Open it again.", "kind": "BadInput"}
        return answered(lambda: method(**arguments), f"{type(self).__name__}.{name}")

    def erased(self) -> None:
        """Something was forgotten: drop whatever text is held here."""

    @offered
    def place(self) -> Json:
        """The view's space, and the user's role in each, which decides what it offers."""
        with self.access.store.read() as tx:
            roles = {space.name: role for space, role in spaces.others(tx).items()}
            roles[tx.space_name] = tx.state.role
            return {"space": tx.space_name, "roles": roles, "user": tx.user}


class PlanPanel(Panel):
    """A view whose changes are plans."""

    @offered
    def confirm(self, code: str) -> Json:
        return outcome_json(self.memory.confirm(code))

    @offered
    def undo(self, code: str) -> Json:
        return {"html": shown_html(self.memory.undo(code))}


def plan_json(plan: Preview[Any, Any] | SharingPlan) -> Json:
    return {"code": plan.code if len(plan) else None, "html": shown_html(plan)}


def outcome_json(done: Shown) -> Json:
    """What a change did, and the code of the batch that a button can undo."""
    undoable = isinstance(done, Batch | Report)
    return {"html": shown_html(done), "batch": done.data()["code"] if undoable else None}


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
