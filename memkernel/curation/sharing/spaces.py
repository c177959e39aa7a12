"""Making, listing and deleting spaces, and moving a local store into a team's."""

from contextlib import closing
from functools import partial
from typing import Any, NamedTuple

from memkernel.curation import copies
from memkernel.curation.publishing import checked_path
from memkernel.curation.sharing.steps import SharingPlan
from memkernel.memory import register
from memkernel.memory.access import Access
from memkernel.model.errors import BadInput, Denied, Stale
from memkernel.model.records import LIVE
from memkernel.model.spaces import GUEST, checked_new_name
from memkernel.model.views import Cells, Listing, Message, Passage, View, counted
from memkernel.store import backups, copying, ledger, plans, promotions, revisions, spaces
from memkernel.store.sqlite import SqliteDriver
from memkernel.store.store import SPACE_PLAN, Space, Store, Transaction


class Summary(NamedTuple):
    name: str
    role: str
    # Current and contested ones that this user can read.
    records: int
    members: dict[str, str]


def _live(tx: Transaction) -> int:
    return sum(n for (_, status, _), n in revisions.census(tx).items() if status in LIVE)


class Spaces(Listing[Summary]):
    frame_columns = Summary._fields

    def __init__(self, tx: Transaction) -> None:
        found = []
        for space, role in spaces.visible(tx).items():
            with tx.beside(space) as own:
                found.append(Summary(space.name, role, _live(own), spaces.members(own, space)))
        super().__init__(found)
        self._on_server = bool(tx.user)

    def _row(self, item: Summary) -> dict[str, Any]:
        return item._asdict()

    def view(self) -> View:
        headline = counted(len(self), "space")
        if not self._on_server:
            note = "In a file, spaces only organise: whoever can read the file can read them all."
            return View(
                headline, ["space", "records"], [[s.name, f"{s.records:,}"] for s in self], [note]
            )
        rows: Cells = [[s.name, s.role, f"{s.records:,}", Passage(_people(s))] for s in self]
        return View(headline, ["space", "your role", "records", "members"], rows)


def _people(space: Summary) -> str:
    listed = ", ".join(f"{name} ({role})" for name, role in space.members.items())
    return "Only some of its pages are open to you." if space.role == GUEST else listed


def _home(access: Access) -> Access:
    """The user's own space, which they can always write."""
    return access.beside(Space(access.store.driver.personal))


def create(access: Access, name: object) -> Space:
    with _home(access).write() as tx:
        space = spaces.create(tx, checked_new_name(name))
    return space


def preview_deleting(access: Access, name: object) -> SharingPlan:
    home = _home(access)
    with home.write() as tx:
        if not (space := spaces.named(tx, name)).shared or space.name.startswith("~"):
            raise BadInput("A personal space cannot be deleted. Forget its records instead.")
        if spaces.visible(tx)[space] != "owner":
            raise Denied(f"Only an owner can delete {space.name}. Ask one of them.")
        with tx.beside(space) as there:
            count, seen = len(ledger.numbers(there)), backups.last_edit(there)
            members = ", ".join(spaces.members(there, space))
        code = plans.save(tx, SPACE_PLAN, {"space": space.id, "seen": seen})
    notes = ["Its past, tombstones and receipts go too. This cannot be undone."]
    notes += [f"Its members: {members}."] * bool(members)
    summary = f"delete the space {space.name}, with {counted(count, 'record')}"
    return SharingPlan([], code, summary, notes, partial(delete, home))


def delete(access: Access, code: str) -> Message:
    with access.write() as tx:
        plan = plans.claim(tx, code)
        space = next((own for own in spaces.visible(tx) if own.id == plan.body["space"]), None)
        if not space:
            raise Stale(f"The space of plan {plan.code} is gone, or you are no longer in it.")
        with tx.beside(space, write=True) as there:
            if backups.last_edit(there) != plan.body["seen"]:
                raise Stale(
                    f"{space.name} has changed since the preview, and stays. Make a new one."
                )
        spaces.delete(tx, space)
        promotions.drop(tx, [link for link in promotions.every(tx) if link.target == space.name])
        plans.finish(tx, plan.code, {})
    obstacle = access.store.finish_erasure(wait=2)
    pending = f" The store's files are not clean yet: {obstacle}." if obstacle else ""
    return Message(f"Deleted the space {space.name}.{pending}")


def move_in(access: Access, given: object) -> Message:
    """All or nothing. The file's other spaces become shared spaces that have one member."""
    if access.store.driver.is_file:
        raise BadInput("A store is moved to a server. Open its postgresql:// URL first.")
    path, home = checked_path(given), _home(access)
    local = Store(SqliteDriver(path, create=False), access.clock)
    with closing(local), local.read() as source, home.write() as tx:
        if tx.last_change:
            raise BadInput(
                "Your personal space has been used, so its ids mean other records. Nothing was "
                "changed. To merge the two, export the file as .jsonl and import that here."
            )
        count, others = _take(source, tx, local), spaces.others(source)
        for space in others:
            try:
                made = spaces.create(tx, space.name)
            except BadInput:
                raise BadInput(
                    f"The server has a space named {space.name} already. Nothing was changed. "
                    "Export that space from the file, delete it there, and move in again."
                ) from None
            with source.beside(space) as own, tx.beside(made, write=True) as there:
                count += _take(own, there, local)
    also = f" Its other spaces came too: {', '.join(s.name for s in others)}." if others else ""
    return Message(
        f"Moved {counted(count, 'record')} to your personal space, with their ids and past.{also} "
        f"Delete {path} when you have looked; until then, a forget lists it as a copy."
    )


def _take(source: Transaction, target: Transaction, local: Store) -> int:
    copying.copy_space(source, target)
    if (numbers := ledger.numbers(source)) != ledger.numbers(target):
        raise Stale("Not every record arrived, so nothing was changed. Try again.")
    register.note(target, copies.BACKUP, local.driver.path, numbers)
    return len(numbers)
