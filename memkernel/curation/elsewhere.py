"""The files that a forget searches and never rewrites."""

from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from memkernel.curation import copies, hosts, originals
from memkernel.memory.access import Access
from memkernel.memory.register import FOUND
from memkernel.model import disk
from memkernel.store import likeness
from memkernel.store.sqlite_connection import side_files

# Sources that none of a plan's records came from are searched up to this. Verify has no limit.
SOURCE_BYTES = 32 * 2**20


def histories() -> list[Path]:
    """A kernel may have no history file, or be one profile of several."""
    kernel = hosts.host()
    own = [kernel.history_file] if kernel and kernel.history_file else []
    return list(dict.fromkeys(file.resolve() for file in (*own, *hosts.history_files())))


def known(access: Access) -> tuple[list[Path], list[Path]]:
    """The files that records came from, and those that earlier forgets came across."""
    with access.store.read() as tx:
        imported = likeness.source_files(tx)
        met = [copy.path for copy in copies.present(tx, found=True) if copy.entry.kind == FOUND]
    # A source whose name was forgotten has a pseudonym here, and is among the others.
    return originals.files(imported), [p for p in met if not disk.is_folder(p)]


def apart_from_store(access: Access, paths: Iterable[Path]) -> list[Path]:
    own = access.store.driver.path
    sides = {own, *side_files(own)}
    return [path for path in paths if path not in sides]


def to_search(access: Access, others: list[Path], *, sources: bool) -> tuple[dict[Path, str], int]:
    """Each file with the key of what a receipt says of it, and how many sources are left out."""
    imported, met = known(access) if sources else ([], [])
    kinds = dict.fromkeys(met, "file") | dict.fromkeys(imported, "imported")
    # One that cannot be measured is still tried, and so reported as unread.
    sizes, spent = dict.fromkeys(kinds, 0), 0
    for path in kinds:
        with suppress(OSError):
            sizes[path] = path.stat().st_size
    chosen = {
        path: kinds[path]
        for path in sorted(sizes, key=sizes.__getitem__)
        if (spent := spent + sizes[path]) <= SOURCE_BYTES
    }
    every = dict.fromkeys([*others, *hosts.left_by_ipython()], "file") | chosen
    every |= dict.fromkeys(histories(), "history")
    return {path: every[path] for path in apart_from_store(access, every)}, len(sizes) - len(chosen)
