"""Bringing the index up to date with the files, which is done before every use of it."""

import sqlite3
import time
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from functools import cache as memoised
from hashlib import blake2b
from itertools import count
from os import stat_result
from pathlib import Path

from memkernel.code import cache, facts, walking
from memkernel.code.facts import Facts, last_name, words_of
from memkernel.code.resolving import Codebase
from memkernel.code.results import Update
from memkernel.memory import guard
from memkernel.memory.access import Access
from memkernel.model.errors import Stale, StoreBusy, StoreError
from memkernel.store import tombstones
from memkernel.store.code_index import CodeIndex, File, Row
from memkernel.store.store import Transaction

# Raised whenever the same file would give other facts.
_FORMAT = 1
_WAIT_SECONDS = 120.0
# A file can change again within the tick of its timestamp, so one this new is read next time too.
_UNSETTLED_SECONDS = 2
_UNREADABLE = "cannot be read"

Test = Callable[[str], bool]


class Forgotten:
    """What the store had forgotten at one moment."""

    def __init__(self, tx: Transaction) -> None:
        phrases = tombstones.phrases(tx)
        matcher = guard.phrase_matcher(tombstones.key_ring(tx), phrases)
        self.epoch, self.count = tx.state.epoch, len(phrases)
        self.is_in: Test = memoised(
            lambda name: bool(phrases) and any(map(matcher.found_in, {name, words_of(name)}))
        )


@contextmanager
def opened(access: Access, forgotten: Forgotten, *, kept: bool = True) -> Iterator[Codebase]:
    """The project's code as it is now. Unless it is `kept`, nothing is written to disk."""
    root, version = cache.project_root(access), f"{_FORMAT} {forgotten.epoch} {forgotten.count}"
    try:
        index, update = _updated(access, root, version, forgotten.is_in, kept=kept)
        with closing(index):
            yield Codebase(root, index, update)
    except (OSError, sqlite3.Error) as error:
        if getattr(error, "sqlite_errorname", "") == "SQLITE_BUSY":
            raise StoreBusy("Another process is indexing the code. Try again shortly.") from None
        if kept:
            cache.empty(cache.folder(access))
        raise StoreError(
            f"The code index in {cache.folder(access)} cannot be used "
            f"({getattr(error, 'strerror', error)}). Check that folder's permissions and free "
            "space, and try again."
        ) from None


@contextmanager
def current(access: Access) -> Iterator[Codebase]:
    """No snapshot of the store is held meanwhile, since that would keep a forget from finishing."""

    def forgotten() -> Forgotten:
        with access.store.read() as tx:
            return Forgotten(tx)

    before = forgotten()
    try:
        with opened(access, before) as code:
            yield code
    finally:
        # An index that was being written during a forget may hold what was forgotten.
        if overtaken := forgotten().epoch != before.epoch:
            cache.empty(cache.folder(access))
    if overtaken:
        raise Stale("Something was forgotten while the code was being read. Try again.")


def _updated(
    access: Access, root: Path, version: str, is_forgotten: Test, *, kept: bool
) -> tuple[CodeIndex, Update]:
    for is_last_try in (False, True):
        index = CodeIndex(str(cache.prepare(access)) if kept else ":memory:", _WAIT_SECONDS)
        try:
            if not (kept or is_last_try) and (saved := cache.file(access)).is_file():
                index.copy_from(saved)
            if not index.begin(version):
                raise sqlite3.DatabaseError("it is of another version")
            update = _update(index, root, is_forgotten, access.clock.now().timestamp())
            index.settle()
            break
        except BaseException as error:
            index.close()
            busy = getattr(error, "sqlite_errorname", "") == "SQLITE_BUSY"
            if is_last_try or busy or not isinstance(error, sqlite3.DatabaseError):
                raise
            if kept:
                cache.empty(cache.folder(access))
    return index, update


def _update(index: CodeIndex, root: Path, is_forgotten: Test, now: float) -> Update:
    walk, known = walking.walk(root), index.files()
    ids = count(max((file.id for file in known.values()), default=0) + 1)
    deleted = [file for path, file in known.items() if path not in walk.files]
    for file in deleted:
        index.remove(file, now)
    homeless = Counter(file.digest for file in deleted if file.digest)
    done: Counter[str] = Counter()
    for path, status in walk.files.items():
        old = known.get(path)
        stamp = f"{status.st_size} {status.st_mtime_ns} {status.st_ctime_ns} {status.st_ino}"
        if (old and old.stamp == stamp) or (not old and is_forgotten(path)):
            continue
        data, problem = _read(root, path, status)
        digest = b"" if problem else blake2b(data, digest_size=16).digest()
        if time.time() - status.st_ctime < _UNSETTLED_SECONDS or problem == _UNREADABLE:
            stamp = ""
        if old and old.digest == digest and (digest or old.problem == problem):
            index.put_file(old._replace(stamp=stamp, modified=status.st_mtime))
            continue
        if old:
            index.remove(old, now)
        moved = not old and homeless[digest] > 0
        homeless[digest] -= moved
        done["changed" if old else "renamed" if moved else "added"] += 1
        found = Facts(problem=problem) if problem else _parse(path, data)
        file = File(path, next(ids), stamp, digest, found.problem, status.st_mtime)
        _add(index, file, found, is_forgotten)
    if done or deleted:
        index.tidy()
    files = index.files()
    return Update(
        root=root,
        files=len(files),
        definitions=index.count() - len(files),
        added=done["added"],
        changed=done["changed"],
        renamed=done["renamed"],
        deleted=len(deleted) - done["renamed"],
        problems={path: file.problem for path, file in files.items() if file.problem},
        finished=walk.finished,
    )


def _parse(path: str, data: bytes) -> Facts:
    from memkernel.code.parsing import parse

    return parse(path, data)


def _read(root: Path, path: str, status: stat_result) -> tuple[bytes, str]:
    if status.st_size > facts.size_limit(path):
        return b"", "is too large"
    try:
        return (root / path).read_bytes(), ""
    except OSError:
        return b"", _UNREADABLE


def _add(index: CodeIndex, file: File, found: Facts, is_forgotten: Test) -> None:
    folder, _, base = file.path.rpartition("/")
    kind = "notebook" if base.endswith(facts.NOTEBOOK) else "file"
    around = words_of(file.path.rpartition(".")[0])
    symbols: list[Row] = [("", base, kind, 1, None, words_of(base), words_of(folder))]
    for name, kind, line, cell in found.definitions:
        if not is_forgotten(name):
            outer, _, last = name.rpartition(".")
            own = f"{words_of(last)} {last}" if last.isalnum() else words_of(last)
            symbols.append((name, last, kind, line, cell, own, f"{words_of(outer)} {around}"))
    index.put_file(file)
    index.add(
        file.id,
        symbols,
        (own for own in found.imports if not any(map(is_forgotten, own))),
        (
            (*use, last_name(use.name))
            for use in found.uses
            if not any(map(is_forgotten, (use.owner, use.module, use.name)))
        ),
    )
