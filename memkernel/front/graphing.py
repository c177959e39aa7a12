"""`mem.graph`."""

import os
from pathlib import Path
from typing import TYPE_CHECKING, Unpack

from memkernel.front.curating import Curating
from memkernel.front.forgetting import Forgetting
from memkernel.front.workspace import Workspace
from memkernel.memory.files import save_file
from memkernel.model import limits
from memkernel.model.errors import Stale
from memkernel.model.filters import FilterOptions
from memkernel.model.records import Ids, Record

if TYPE_CHECKING:
    from memkernel.graph.loading import Extent
    from memkernel.graph.network import MemoryGraph

_HITS = 30
# These count though they share no word with the query.
_HITS_BY_MEANING = 5


class Graphing(Workspace, Curating, Forgetting):
    def graph(
        self,
        query: str | None = None,
        *,
        around: Ids | None = None,
        hops: int = 2,
        limit: int | None = None,
        **filters: Unpack[FilterOptions],
    ) -> "MemoryGraph":
        """A networkx graph of records, the entities that they mention, and their edges.

        It is of every record that passes the filters, or of what lies within `hops` of a query's
        hits or `around` some records or entities. `limit` keeps only so many nodes.
        """
        from memkernel.graph.loading import Extent

        given = [] if around is None else limits.one_or_many(around)
        names = (name.id if isinstance(name, Record) else name for name in given)
        return self._graph(
            Extent(
                limits.optional_text(query, "The query", limits.QUERY_CHARACTERS),
                tuple(limits.checked_text(name, "around").strip() for name in names),
                limits.checked_count(hops, "hops"),
                None if limit is None else limits.checked_count(limit, "limit"),
                filters,
            )
        )

    def _graph(self, extent: "Extent") -> "MemoryGraph":
        from memkernel.graph.loading import load
        from memkernel.graph.network import Origin, part_of

        hits = self.recall(extent.query, _HITS, **extent.filters) if extent.query else []
        close = [
            hit
            for hit in hits
            if hit.parts.get("words") or (hit.rank <= _HITS_BY_MEANING and not hit.weak)
        ]
        with self._access.store.read() as tx:
            loaded = load(self._access, tx, extent, close)
        origin = Origin(
            extent,
            loaded.total,
            loaded.seeds,
            tx.state.epoch,
            tx.last_change,
            memory=self,
            write_page=self.wiki.write,
            write_file=self._save_graph,
            plan_retire=self.plan_retire,
            plan_forget=self.forget,
        )
        return part_of(loaded.graph, loaded.nodes, origin)

    def _save_graph(self, path: str | os.PathLike[str], graph: "MemoryGraph") -> Path:
        from memkernel.graph.standalone import SIGNATURE, standalone_page

        with self._access.store.read() as tx:
            if graph.origin and graph.origin.epoch != tx.state.epoch:
                raise Stale("This graph was made before a forget. Make it again, and export that.")
        page, ids = standalone_page(graph)
        content = page.encode()
        return save_file(self._access, path, content, signature=SIGNATURE, kind="graph", ids=ids)
