"""Every live page under each of its names, kept up to date from the change log."""

from collections.abc import Collection
from weakref import WeakKeyDictionary

from memkernel.model.paths import page_path
from memkernel.store import overviews
from memkernel.store.overviews import PageHead
from memkernel.store.store import Store, Transaction

# Past this many changes, reading every page's names again is quicker.
_FOLLOWED_CHANGES = 2_000


def _names(head: PageHead) -> dict[str, int]:
    """What a page answers to. Of two pages with one name, the lower number wins."""
    parts = head.path.split("/")
    ranked = [(head.path, 0), (head.title, 1), *((a, 2) for a in head.aliases)]
    ranked += [(page_path(head.title), 3), *((page_path(alias), 4) for alias in head.aliases)]
    ranked += [("/".join(parts[n:]), 5) for n in range(1, len(parts))]
    return dict(reversed(ranked))


class Directory:
    """Never changed once it is made, so threads and transactions can share it."""

    def __init__(
        self, tx: Transaction, before: "Directory | None", changed: Collection[int] | None
    ) -> None:
        self.epoch, self.change = tx.state.epoch, tx.last_change
        self.heads: dict[str, PageHead] = dict(before.heads) if before else {}
        self.named: dict[str, tuple[tuple[int, PageHead], ...]] = (
            dict(before.named) if before else {}
        )
        for number in changed or ():
            if old := self.heads.pop(f"p{number}", None):
                for name in _names(old):
                    self.named[name] = tuple(m for m in self.named[name] if m[1] is not old)
        added: dict[str, list[tuple[int, PageHead]]] = {}
        for head in overviews.page_heads(tx, changed):
            self.heads[head.id] = head
            for name, rank in _names(head).items():
                added.setdefault(name, []).append((rank, head))
        self.named |= {name: (*self.named.get(name, ()), *own) for name, own in added.items()}


_latest: WeakKeyDictionary[Store, Directory] = WeakKeyDictionary()


def directory(store: Store, tx: Transaction) -> Directory:
    known = None if tx.moment else _latest.get(store)
    if known and known.epoch == tx.state.epoch and known.change == tx.last_change:
        return known
    behind = tx.last_change - known.change if known and known.epoch == tx.state.epoch else 0
    if known and 0 < behind <= _FOLLOWED_CHANGES:
        changed = {change.record for change in tx.changes_since(known.change) if change.record}
        found = Directory(tx, known, changed)
    else:
        found = Directory(tx, None, None)
    # What a transaction has written may yet be rolled back.
    if not tx.moment and tx.last_change == tx.state.last_change:
        _latest[store] = found
    return found


def drop_directory(store: Store) -> None:
    """Let go of the pages' names, and with them any that were forgotten."""
    _latest.pop(store, None)
