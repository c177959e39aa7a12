"""`mem.graph`."""

from __future__ import annotations

from contextlib import ExitStack
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, Unpack

from memkernel.front.curating import Curating
from memkernel.front.forgetting import Forgetting
from memkernel.front.workspace import Workspace
from memkernel.memory.wiki.results import Page
from memkernel.model import limits
from memkernel.model.errors import BadInput, Stale
from memkernel.model.filters import FilterOptions
from memkernel.model.records import Ids, Record

if TYPE_CHECKING:
    from memkernel.curation.publishing import Contents, Exported
    from memkernel.graph.code import CodeLayer
    from memkernel.graph.loading import Extent
    from memkernel.graph.network import MemoryGraph


class Graphing(Workspace, Curating, Forgetting):
    def graph(
        self,
        query: str | None = None,
        *,
        around: Ids | None = None,
        hops: int = 2,
        limit: int | None = None,
        code: bool | None = None,
        **filters: Unpack[FilterOptions],
    ) -> MemoryGraph:
        """A networkx graph of records, the entities that they mention, and their edges.

        It is of every record that passes the filters, or of what lies within `hops` of a query's
        hits or `around` some records or entities. `limit` keeps only so many nodes.
        Once the project's code is indexed, it has what the atoms mention of that; with `code`,
        all of the code or none.
        """
        from memkernel.graph.loading import Extent

        if not isinstance(code, bool | None):
            raise BadInput("code must be True, False or None.")
        given = [] if around is None else limits.one_or_many(around)
        names = (name.id if isinstance(name, Record) else name for name in given)
        return self._graph(
            Extent(
                limits.optional_text(query, "The query", limits.QUERY_CHARACTERS),
                tuple(limits.checked_text(name, "around").strip() for name in names),
                limits.checked_count(hops, "hops"),
                None if limit is None else limits.checked_count(limit, "limit"),
                filters,
                code=code,
            )
        )

    def _graph(self, extent: Extent) -> MemoryGraph:
        from memkernel.graph.loading import load
        from memkernel.graph.network import Origin, part_of

        search = partial(self._recall_here, **extent.filters)
        with ExitStack() as stack:
            loaded = load(self._access, extent, search, self._code_layer(extent, stack))
        origin = Origin(
            extent,
            loaded.total,
            loaded.seeds,
            loaded.change,
            memory=self,
            write_page=partial(self._save_page, loaded.epoch),
            write_file=partial(self._save_graph, loaded.epoch),
            plan_retire=self.plan_retire,
            plan_forget=self.forget,
        )
        return part_of(loaded.graph, loaded.nodes, origin)

    def _code_layer(self, extent: Extent, stack: ExitStack) -> CodeLayer | None:
        from memkernel.code import cache

        access = self._access
        is_past = access.store.moment or any(map(extent.filters.get, ("known_at", "valid_at")))
        if not (extent.code or (extent.code is None and not is_past and cache.is_wanted(access))):
            return None
        from memkernel.code.indexing import current
        from memkernel.graph.code import CodeLayer

        return CodeLayer(access, lambda: stack.enter_context(current(access)))

    def _refuse_outdated(self, epoch: int) -> None:
        with self._access.store.read() as tx:
            if epoch != tx.state.epoch:
                raise Stale("This graph was made before a forget. Make it again, and save that.")

    def _save_page(self, epoch: int, name: str, text: str, **options: Any) -> Page:
        self._refuse_outdated(epoch)
        return self.wiki.write(name, text, **options)

    def _save_graph(
        self, epoch: int, path: object, graph: MemoryGraph, overwrite: bool
    ) -> Exported:
        from memkernel.curation.publishing import Contents, publish_file
        from memkernel.graph.standalone import standalone_page

        def write(file: Path) -> Contents:
            self._refuse_outdated(epoch)
            page, drawn = standalone_page(graph)
            file.write_text(page, "utf-8")
            numbers = [int(id_[1:]) for id_ in drawn.ids]
            # No id stands for a name in the code, so a forget must search such a file.
            has_code = any(data["type"] == "code" for _, data in drawn.nodes(data=True))
            notes = [f"It shows {drawn.summary()}."]
            return Contents(len(numbers), None if has_code else numbers, notes)

        return publish_file(self._access, "graph", path, write, overwrite=overwrite)
