"""A space's members, and the pages that are open to others. The server checks all of it again."""

from typing import Any, NamedTuple

from memkernel.memory.access import Access
from memkernel.model import limits
from memkernel.model.errors import BadInput, Denied, NotFound
from memkernel.model.paths import segments
from memkernel.model.records import ID, Record
from memkernel.model.spaces import ROLES
from memkernel.model.views import Cells, Listing, Message, Passage, View, counted
from memkernel.store import overviews, spaces
from memkernel.store.overviews import PageHead
from memkernel.store.spaces import Grant
from memkernel.store.store import Space, Transaction


class Member(NamedTuple):
    user: str
    role: str


class Members(Listing[Member]):
    frame_columns = Member._fields

    def __init__(self, access: Access) -> None:
        _require_server(access)
        self._space = access.store.space
        with access.store.read() as tx:
            super().__init__(map(Member._make, spaces.members(tx, self._space).items()))

    def _row(self, item: Member) -> dict[str, Any]:
        return item._asdict()

    def view(self) -> View:
        headline = f"{self._space.name} has {counted(len(self), 'member')}"
        return View(headline, ["user", "role"], [[Passage(m.user), m.role] for m in self])


def _require_server(access: Access) -> None:
    if access.store.driver.is_file:
        raise BadInput(
            "A SQLite store has no users: whoever can read the file can read all of it. "
            "For members and grants, open a team's postgresql:// store."
        )


def _user(given: object) -> str:
    return limits.checked_text(given, "The user", 63).strip()


def set_member(access: Access, user: object, role: object) -> Message:
    """With no role, the member is removed."""
    _require_server(access)
    name, space = _user(user), access.store.space
    chosen = None if role is None else limits.checked_choice(role, "role", ROLES)
    # From the user's own space, since a viewer may leave, and an editor may be holding this one.
    with access.beside(Space(access.store.driver.personal)).write() as tx:
        spaces.set_member(tx, space, name, chosen)
        if name == tx.user and not chosen:
            spaces.set_trust(tx, space, trusted=False)
    if chosen:
        return Message(
            f"{name} is now {'a' if chosen == 'viewer' else 'an'} {chosen} of {space.name}."
        )
    return Message(f"{name} is no longer in {space.name}. What they wrote there stays.")


def trust(access: Access, name: object, *, trusted: bool) -> Message:
    _require_server(access)
    with access.beside(Space(access.store.driver.personal)).write() as tx:
        if not (space := spaces.named(tx, name)).shared:
            raise BadInput("Your agents always read your personal space. Name another.")
        spaces.set_trust(tx, space, trusted=trusted)
    return Message(f"Your agents {'now' if trusted else 'no longer'} read {space.name}.")


class Opening(NamedTuple):
    user: str
    # A page's id, or a folder.
    what: str
    scope: str | None
    # The paths of the pages that it opens now.
    pages: list[str]


def _opens(grant: Grant, head: PageHead) -> bool:
    return grant.opens(head.id, head.scope, head.path)


class Grants(Listing[Opening]):
    frame_columns = Opening._fields

    def __init__(self, access: Access) -> None:
        _require_server(access)
        with access.store.read() as tx:
            grants, heads = spaces.grants(tx), overviews.page_heads(tx)
        super().__init__(
            Opening(
                *(g.grantee, g.folder or f"p{g.record_id}", g.scope),
                [head.path for head in heads if _opens(g, head)],
            )
            for g in grants
        )

    def _row(self, item: Opening) -> dict[str, Any]:
        return item._asdict()

    def view(self) -> View:
        rows: Cells = [
            [Passage(g.user), Passage(g.what), Passage(", ".join(g.pages[:10]) or "no live page")]
            for g in self
        ]
        return View(counted(len(self), "grant"), ["user", "granted", "opens"], rows)


def _folder(typed: str) -> str:
    return "/".join(segments(typed)) + "/"


def _wanted(access: Access, tx: Transaction, what: object, user: str, scope: str | None) -> Grant:
    from memkernel.memory.wiki.catalogue import Catalogue

    typed = what.id if isinstance(what, Record) else limits.checked_text(what, "The page").strip()
    if ID.fullmatch(typed) and typed[0] != "p":
        raise BadInput(f"Only pages are granted, and {typed} is not one. Promote it instead.")
    if not typed.endswith("/"):
        return Grant(user, int(Catalogue(access, tx).require(typed, scope).id[1:]))
    folder, named = _folder(typed), scope and access.scope(scope)
    heads = (head for head in overviews.page_heads(tx) if head.path.startswith(folder))
    scopes = sorted({head.scope for head in heads if head.scope == (named or head.scope)})
    if not scopes:
        raise NotFound("No page is in that folder. Check its name against the wiki.")
    if len(scopes) > 1:
        raise BadInput(f"That folder is in several scopes. Give one: {', '.join(scopes)}.")
    return Grant(user, None, scopes[0], folder)


def _require_admin(tx: Transaction) -> None:
    if tx.state.role not in ("admin", "owner"):
        raise Denied(f"Only an admin or an owner of {tx.space_name} can do that. Ask one of them.")


def grant(access: Access, what: object, to: object, scope: str | None) -> Message:
    _require_server(access)
    with access.write() as tx:
        _require_admin(tx)
        if (user := _user(to)) not in spaces.users(tx):
            raise NotFound(f"{user} is not enrolled. Check the name, or ask the operator.")
        if user in spaces.members(tx, access.store.space):
            raise BadInput(f"{user} is a member, and reads every page already.")
        if (wanted := _wanted(access, tx, what, user, scope)) not in spaces.grants(tx):
            spaces.add_grant(tx, wanted)
            tx.log("decide", [None])
        count = sum(_opens(wanted, head) for head in overviews.page_heads(tx))
    later = ", and any that is added to the folder" * bool(wanted.folder)
    return Message(f"{user} can now read {counted(count, 'page')}{later}.")


def ungrant(access: Access, what: object, user: object) -> Message:
    """With no page or folder, all of the user's grants."""
    _require_server(access)
    if _user(user) == access.store.driver.user:
        with access.beside(Space(access.store.driver.personal)).write() as tx:
            spaces.decline_grants(tx, access.store.space)
            if access.store.space not in spaces.visible(tx):
                spaces.set_trust(tx, access.store.space, trusted=False)
        return Message(f"No page of {access.store.space.name} is open to you as a guest now.")
    with access.write() as tx:
        _require_admin(tx)
        own = [grant for grant in spaces.grants(tx) if grant.grantee == _user(user)]
        if what is not None:
            typed = what.id if isinstance(what, Record) else str(what).strip()
            # A page that has since been retired, or an emptied folder, is still known like this.
            listed = [g for g in own if g.folder == _folder(typed) or typed == f"p{g.record_id}"]
            own = listed or [g for g in own if g == _wanted(access, tx, typed, g.grantee, None)]
        if not own:
            raise NotFound("There is no such grant. The list of grants shows them.")
        for each in own:
            spaces.drop_grant(tx, each)
        tx.log("decide", [None])
    return Message(f"Withdrew {counted(len(own), 'grant')} from {own[0].grantee}.")
