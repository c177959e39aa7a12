"""The board, the wiki, the graph and the search."""

from typing import TYPE_CHECKING, Any

from memkernel.curation.forget_plans import Plan
from memkernel.front import Memory
from memkernel.panels.board import BoardPanel
from memkernel.panels.forgetting import ForgetPanel
from memkernel.panels.recall import RecallPanel
from memkernel.panels.wiki import WikiPanel
from memkernel.widgets.base import PanelWidget

if TYPE_CHECKING:
    from memkernel.graph.network import MemoryGraph, Selection


class Board(PanelWidget):
    """Commitments, overdue first. It takes the filters of `mem.commitments`."""

    def __init__(self, memory: Memory, **filters: Any) -> None:
        super().__init__(BoardPanel(memory, **filters), lambda: memory.commitments(**filters))


class Wiki(PanelWidget):
    """The wiki, open at `page`. `type` and `scope` narrow its tree."""

    def __init__(self, memory: Memory, page: str | None = None, **filters: Any) -> None:
        panel = WikiPanel(memory, page, **filters)
        super().__init__(panel, panel.snapshot)


class Recall(PanelWidget):
    """Search as you type. It takes the options of `mem.recall`."""

    def __init__(self, memory: Memory, query: str = "", **options: Any) -> None:
        panel = RecallPanel(memory, query, **options)
        super().__init__(panel, panel.snapshot)


class Forgetting(PanelWidget):
    """A forget's plan, in which each item can be decided."""

    def __init__(self, memory: Memory, plan: Plan) -> None:
        super().__init__(ForgetPanel(memory, plan), lambda: plan)


class Graph(PanelWidget):
    """A graph from `mem.graph`, of which it draws a few hundred nodes unless given a `limit`."""

    def __init__(self, graph: "MemoryGraph") -> None:
        from memkernel.panels.graph import GraphPanel

        super().__init__(GraphPanel(graph), lambda: graph)
        self._graph = graph

    @property
    def selection(self) -> "Selection":
        return self._graph.selection
