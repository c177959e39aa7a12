"""Finding a page by its id, path, title or alias."""

from collections.abc import Iterable, Sequence
from difflib import get_close_matches
from functools import cache, cached_property

from memkernel.memory.access import Access
from memkernel.memory.serving import withheld
from memkernel.memory.wiki.directory import directory
from memkernel.model import limits
from memkernel.model.errors import BadInput, NotFound
from memkernel.model.links import NEAR
from memkernel.model.paths import CHARTER, page_path
from memkernel.model.records import Record
from memkernel.model.scopes import GLOBAL
from memkernel.store.overviews import PageHead
from memkernel.store.store import Transaction

_CANDIDATES_NAMED = 5
_NAMES_COMPARED = 5_000


class Catalogue:
    """The live pages that one reader may see, at one moment."""

    def __init__(self, access: Access, tx: Transaction) -> None:
        self._access = access
        self._reach, self._hidden = access.filter({}).scopes, withheld(access, tx)
        self._directory = directory(access.store, tx)
        self._path_of = cache(page_path)

    @cached_property
    def heads(self) -> list[PageHead]:
        """Oldest first. The directory's own order changes as pages are edited."""
        visible = filter(self._may_see, self._directory.heads.values())
        return sorted(visible, key=lambda head: int(head.id[1:]))

    def _may_see(self, head: PageHead) -> bool:
        # Nor may agents vote the charter out of their own sight.
        hidden = int(head.id[1:]) in self._hidden and head.path != CHARTER
        return not self._reach or (head.scope in self._reach and not hidden)

    def named(self, name: str, scopes: Sequence[str], *, anywhere: bool) -> list[PageHead]:
        """The best matches in the first of `scopes` that has any, or else `anywhere`."""
        name, named = name.strip(), self._directory.named
        matches = list(named.get(name, ()))
        if (path := self._path_of(name)) != name:
            matches += [(max(rank, 2), head) for rank, head in named.get(path, ())]
        if path in (CHARTER, "charter"):
            # No title or alias, which an agent can set, stands in for the charter.
            matches += [(-1, head) for _, head in named.get(CHARTER, ()) if head.path == CHARTER]
        matches = sorted(
            (m for m in matches if self._may_see(m[1])), key=lambda m: int(m[1].id[1:])
        )
        for scope in [*scopes, *([None] if anywhere else [])]:
            if near := [(rank, h) for rank, h in matches if scope in (None, h.scope)]:
                best = min(rank for rank, _ in near)
                return list({head.id: head for rank, head in near if rank == best}.values())
        return []

    def linked(self, name: str, scope: str) -> PageHead | None:
        """The page that a link in this scope leads to. Only global links into any scope."""
        found = self.named(name, [scope, GLOBAL], anywhere=scope == GLOBAL)
        if not found and NEAR in name:
            return self.linked(name.rpartition(NEAR)[2], scope)
        return found[0] if len({head.scope for head in found}) == 1 else None

    def find(self, page: object, scope: str | None, *, anywhere: bool = True) -> PageHead | None:
        """The page that a user means: in `scope`, or else here, in global, or `anywhere`."""
        name = page.id if isinstance(page, Record) else page
        name = limits.checked_text(name, "The page's name", limits.LABEL_CHARACTERS)
        if by_id := self._directory.heads.get(name.strip()):
            return by_id if self._may_see(by_id) else None
        if scope is None:
            found = self.named(name, [*self._stored(None), GLOBAL], anywhere=anywhere)
        else:
            found = self.named(name, self._stored(scope), anywhere=False)
        if len(found) > 1:
            listed = ", ".join(f"{h.id} in {h.scope}" for h in found[:_CANDIDATES_NAMED])
            raise BadInput(f"Several pages have that name: {listed}. Give an id or a scope.")
        return found[0] if found else None

    def require(self, page: object, scope: str | None) -> PageHead:
        if head := self.find(page, scope):
            return head
        ids = {head.path: head.id for head in self.heads[-_NAMES_COMPARED:]}
        close = get_close_matches(page_path(str(page)), ids, n=1) if isinstance(page, str) else []
        advice = f"The closest is {ids[close[0]]}." if close else "List the wiki to see its pages."
        raise NotFound(f"There is no page of that name, or it was retired. {advice}")

    def within(self, scopes: Iterable[str]) -> list[PageHead]:
        wanted = set(scopes)
        return [head for head in self.heads if not wanted or head.scope in wanted]

    def _stored(self, scope: str | None) -> list[str]:
        return sorted(self._access.filter({"scope": self._access.scope(scope)}).scopes)
