"""Bringing the index up to date with the files, which is done before every use of it."""

import sqlite3
import time
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager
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
from memkernel.model.progress import progress_bar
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
def current(access: Access, *, progress: bool = False) -> Iterator[Codebase]:
    """No snapshot of the store is held meanwhile, since that would keep a forget from finishing."""

    def forgotten() -> Forgotten:
        with access.store.read() as tx:
            return Forgotten(tx)

    before = forgotten()
    try:
        with Indexing(access, before, progress=progress).opened() as code:
            yield code
    finally:
        # An index that was being written during a forget may hold what was forgotten.
        if overtaken := forgotten().epoch != before.epoch:
            cache.empty(cache.folder(access))
    if overtaken:
        raise Stale("Something was forgotten while the code was being read. Try again.")


class Indexing:
    """Unless the index is `kept`, a copy of it is updated in memory and nothing is written."""

    def __init__(
        self, access: Access, forgotten: Forgotten, *, kept: bool = True, progress: bool = False
    ) -> None:
        self._access, self._forgotten = access, forgotten
        self._kept, self._progress = kept, progress
        self._root, self._now = cache.project_root(access), access.clock.now().timestamp()

    @contextmanager
    def opened(self) -> Iterator[Codebase]:
        try:
            try:
                code = self._updated(afresh=False)
            except sqlite3.DatabaseError as error:
                if _is_busy(error):
                    raise
                self._discard()
                code = self._updated(afresh=True)
            with closing(code.index):
                yield code
        except (OSError, sqlite3.Error) as error:
            if _is_busy(error):
                raise StoreBusy("Another process is indexing the code. Try again soon.") from None
            self._discard()
            raise StoreError(
                f"The code index in {cache.folder(self._access)} cannot be used "
                f"({getattr(error, 'strerror', error)}). Check that folder's permissions and free "
                "space, and try again."
            ) from None

    def _discard(self) -> None:
        if self._kept:
            cache.empty(cache.folder(self._access))

    def _updated(self, *, afresh: bool) -> Codebase:
        location = str(cache.prepare(self._access)) if self._kept else ":memory:"
        with ExitStack() as stack:
            index = stack.enter_context(closing(CodeIndex(location, _WAIT_SECONDS)))
            if not (self._kept or afresh) and (saved := cache.file(self._access)).is_file():
                index.copy_from(saved)
            if not index.begin(f"{_FORMAT} {self._forgotten.epoch} {self._forgotten.count}"):
                raise sqlite3.DatabaseError("it is of another version")
            code = Codebase(self._root, index, self._update(index))
            index.settle()
            stack.pop_all()
        return code

    def _update(self, index: CodeIndex) -> Update:
        walk, known = walking.walk(self._root), index.files()
        ids = count(max((file.id for file in known.values()), default=0) + 1)
        deleted = [file for path, file in known.items() if path not in walk.files]
        for file in deleted:
            index.remove(file, self._now)
        homeless = Counter(file.digest for file in deleted if file.digest)
        stale = {
            path: status
            for path, status in walk.files.items()
            if (known[path].stamp != _stamp(status) if path in known else self._may_keep(path))
        }
        done: Counter[str] = Counter()
        with progress_bar("Reading", len(stale), " files", shown=self._progress) as advance:
            for path, status in stale.items():
                if new := self._take_in(index, next(ids), path, status, known.get(path)):
                    moved = path not in known and homeless[new.digest] > 0
                    homeless[new.digest] -= moved
                    done["changed" if path in known else "renamed" if moved else "added"] += 1
                advance(1)
        if done or deleted:
            index.tidy()
        files = index.files()
        return Update(
            root=self._root,
            files=len(files),
            definitions=index.count() - len(files),
            added=done["added"],
            changed=done["changed"],
            renamed=done["renamed"],
            deleted=len(deleted) - done["renamed"],
            problems={path: file.problem for path, file in files.items() if file.problem},
            finished=walk.finished,
        )

    def _may_keep(self, path: str) -> bool:
        return not self._forgotten.is_in(path)

    def _take_in(
        self, index: CodeIndex, id_: int, path: str, status: stat_result, old: File | None
    ) -> File | None:
        """None if it holds what it held."""
        is_settled = time.time() - status.st_ctime >= _UNSETTLED_SECONDS
        data, problem = _read(self._root, path, status)
        digest = b"" if problem else blake2b(data, digest_size=16).digest()
        stamp = _stamp(status) if is_settled and problem != _UNREADABLE else ""
        if old and old.digest == digest and (digest or old.problem == problem):
            index.put_file(old._replace(stamp=stamp, modified=status.st_mtime))
            return None
        if old:
            index.remove(old, self._now)
        found = Facts(problem=problem) if problem else _parse(path, data)
        file = File(path, id_, stamp, digest, found.problem, status.st_mtime)
        _add(index, file, found, self._forgotten.is_in)
        return file


def _is_busy(error: Exception) -> bool:
    return getattr(error, "sqlite_errorname", "") == "SQLITE_BUSY"


def _stamp(status: stat_result) -> str:
    return f"{status.st_size} {status.st_mtime_ns} {status.st_ctime_ns} {status.st_ino}"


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
