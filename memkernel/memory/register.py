"""Entering files in the register, where a pseudonym stands for each name that was forgotten."""

import re
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from memkernel.memory import guard
from memkernel.memory.redaction import pseudonym
from memkernel.store import tombstones, written
from memkernel.store.store import Transaction
from memkernel.store.tombstones import Key
from memkernel.text.phrases import Matcher
from memkernel.text.secrets import mask_secrets

# The kind of a file or folder that a forget came across, and that memkernel did not write.
FOUND = "found"

_PSEUDONYM = re.compile(r"~[0-9a-f]{10}")
_WORD_JOINERS = re.compile(r"[-_.+/\\]+")


def note(tx: Transaction, kind: str, path: Path, numbers: Iterable[int] | None = None) -> int:
    """Register a file, without bringing a forgotten name back into the store."""
    ring = tombstones.key_ring(tx)
    written.drop(
        tx,
        [e.id for e in written.register(tx) if e.kind != FOUND and located(e.path, ring) == path],
    )
    blocked = guard.phrase_matcher(ring, tombstones.phrases(tx))
    return written.note(tx, kind, path, numbers, listed_as=_hidden(path, blocked, ring[0]))


def places(tx: Transaction, paths: Iterable[Path], names: Matcher) -> dict[Path, int]:
    """Ids by which a plan or a receipt can refer to files and folders that are not ours."""
    ring = tombstones.key_ring(tx)
    ids = {located(e.path, ring): e.id for e in written.register(tx) if e.kind == FOUND}
    names |= guard.phrase_matcher(ring, tombstones.phrases(tx))
    for path in (path for path in paths if path not in ids):
        ids[path] = written.enter(tx, FOUND, _hidden(path, names, ring[0]))
    return ids


def is_named(path: Path | str, matcher: Matcher) -> bool:
    """Whether a path holds a phrase, also as in ines-silva.csv."""
    return matcher.found_in(str(path)) or matcher.found_in(_WORD_JOINERS.sub(" ", str(path)))


def hide_names(tx: Transaction, matcher: Matcher) -> None:
    key = tombstones.key_ring(tx)[0]
    for entry in written.every(tx):
        if (hidden := _hidden(entry.path, matcher, key)) != entry.path:
            if entry.other:
                # Changing it would make another member's path this user's own.
                written.drop(tx, [entry.id])
            else:
                written.rename(tx, entry.id, hidden)


def _hidden(path: Path, matcher: Matcher, key: Key) -> Path:
    """A pseudonym for each part with a match or a secret; for all if one spans parts."""

    def tells(name: str) -> bool:
        return is_named(name, matcher) or mask_secrets(name) != name

    for everywhere in (False, True):
        if tells(str(path)):
            parts = (
                _alias(key, part)
                if not _PSEUDONYM.fullmatch(part) and (everywhere or tells(part))
                else part
                for part in path.parts[1:]
            )
            path = Path(path.anchor, *parts)
    return path


def _alias(key: Key, name: str) -> str:
    return pseudonym(key, ascii(name))


def located(listed: Path, ring: list[Key]) -> Path:
    """Follow a path through its pseudonyms, by the names that are in each folder."""
    path = Path(listed.anchor)
    for part in listed.parts[1:]:
        found = path / part
        if _PSEUDONYM.fullmatch(part):
            with suppress(OSError):
                named = (p for p in path.iterdir() for key in ring if _alias(key, p.name) == part)
                found = next(named, found)
        path = found
    return path
