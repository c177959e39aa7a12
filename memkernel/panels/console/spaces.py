"""Spaces, with their members and grants, and what has been promoted to them."""

from memkernel.curation.sharing.spaces import Summary
from memkernel.model.spaces import GUEST, PERSONAL, ROLES
from memkernel.model.views import counted, printable
from memkernel.panels.panel import Json, PlanPanel, offered, page_of, passage_json, plan_json
from memkernel.store import overviews, spaces
from memkernel.store.store import Space

_PAGE = 8
_NAMES_OFFERED = 500
# The roles that each role gives and takes. The server checks this again.
_MANAGED = {"admin": ROLES[:2], "owner": ROLES}


class SpacesPanel(PlanPanel):
    @offered
    def listing(self, acts: int = 0) -> Json:
        """`acts` makes the front end ask again, without waiting to hear of its own change."""
        with self.access.store.read() as tx:
            user, users = tx.user, spaces.users(tx)
        with self.access.beside(Space(self.access.store.driver.personal)).store.read() as home:
            untrusted = {space.name for space in spaces.untrusted(home, spaces.visible(home))}
        rows = [
            _space(own, user) | {"trusted": own.name not in untrusted}
            for own in self.memory.spaces()
        ]
        return {"users": users, "spaces": rows}

    @offered
    def trust(self, space: str, trusted: bool) -> str:
        change = self.memory.trust_space if trusted else self.memory.distrust_space
        return change(space).view().headline

    @offered
    def create(self, name: str) -> str:
        return f"Made the space {self.memory.create_space(name)._access.store.space.name}."

    @offered
    def member(self, space: str, user: str, role: str | None) -> str:
        """With no role, they are removed."""
        there = self.memory.space(space)
        return (there.add_member(user, role) if role else there.remove_member(user)).view().headline

    @offered
    def grants(self, space: str, page: int) -> Json:
        there = self.memory.space(space)
        with there._access.store.read() as tx:
            paths = {head.path for head in overviews.page_heads(tx)}
        folders = {path[: n + 1] for path in paths for n, sign in enumerate(path) if sign == "/"}
        shown, paging = page_of(there.grants(), page, _PAGE)
        rows = [
            {
                "user": own.user,
                "what": own.what,
                "name": printable(own.pages[0] if own.pages and not own.scope else own.what),
                "opens": counted(len(own.pages), "page"),
            }
            for own in shown
        ]
        names = [*sorted(folders), *sorted(paths)][:_NAMES_OFFERED]
        return {"rows": rows, "paging": paging, "names": names}

    @offered
    def grant(self, space: str, what: str, user: str, scope: str) -> str:
        done = self.memory.space(space).grant(what, to=user, scope=scope.strip() or None)
        return done.view().headline

    @offered
    def ungrant(self, space: str, what: str | None, user: str) -> str:
        return self.memory.space(space).ungrant(what, user=user).view().headline

    @offered
    def promotions(self, page: int) -> Json:
        promoted = self.memory.promotions()
        shown, paging = page_of(list(promoted)[::-1], page, _PAGE)
        rows = [
            {
                "original": (row := promoted._row(own))["id"],
                "id": own.id,
                "passage": passage_json(own.copy.passage())
                | {"detail": printable(row["why"] or "")},
            }
            for own in shown
        ]
        return {"rows": rows, "paging": paging, "unreached": promoted._unreached}

    @offered
    def plan(self, action: str, ids: list[str] | None = None, space: str = "") -> Json:
        if action == "revoke":
            return plan_json(self.memory.revoke(ids or []))
        # This plan lists no records, and still has something to do.
        plan = self.memory.delete_space(space)
        return plan_json(plan) | {"code": plan.code}


def _space(space: Summary, user: str | None) -> Json:
    shared = space.name != PERSONAL and space.role != GUEST
    managed = _MANAGED.get(space.role, ()) if shared else ()
    owners = [name for name, role in space.members.items() if role == "owner"]
    return {
        "name": space.name,
        "role": space.role,
        "records": space.records,
        "members": [
            {"user": name, "role": role, "managed": role in managed and [name] != owners}
            for name, role in space.members.items()
        ],
        "gives": managed,
        "mayGrant": space.role in _MANAGED,
        "mayLeave": shared and user in space.members and [user] != owners,
        "mayDelete": shared and space.role == "owner",
    }
