"""A failure and its fix as an atom, which is found again by a hash of the error or the command."""

import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from datetime import datetime
from hashlib import blake2b
from typing import Any

from memkernel.memory import guard
from memkernel.memory.access import Access
from memkernel.memory.cleaning import Cleaner
from memkernel.memory.serving import note_served
from memkernel.memory.writer import Writer
from memkernel.model.records import IMPORT, LIVE, Record
from memkernel.model.views import Document, Shown, View, one_line, witness
from memkernel.reflection.failures import commands
from memkernel.reflection.failures.cells import Repair
from memkernel.reflection.failures.commands import Fix
from memkernel.reflection.recalled import count_use
from memkernel.search.selection import DISTRUSTED
from memkernel.store import edges, reflections, revisions, standing, tombstones
from memkernel.store.store import Transaction
from memkernel.text.secrets import mask_secrets

SOURCE = "failures"
_ERROR_CHARACTERS = 300
_FIXES_SHOWN = 2
_EDIT, _FIRST, _INSTEAD = "Fixed by this change:", "Fixed by first running:", "Fixed by running:"
_FIX = re.compile(rf"^(?:{_FIRST}|{_INSTEAD})\n", re.MULTILINE)
# Addresses, sizes and positions differ each time. Names in quotes, and statuses, tell errors apart.
_VARYING = re.compile(
    r"""('[^']*'|"[^"]*"|(?i:errno|error|status|code):? \d+)|\b0x[0-9a-f]+\b|\b\d+(?:\.\d+)?\b"""
)
_LITERAL = re.compile(r"""'([^'\n]+)'|"([^"\n]+)"|#([^\n]+)""")


def error_line(text: str) -> str:
    # Masked first: half of a secret can no longer be told.
    return one_line(mask_secrets(text[:100_000]), _ERROR_CHARACTERS)


def _signature(kind: str, text: str) -> str:
    return f"{kind}:{blake2b(text.encode(errors='replace'), digest_size=10).hexdigest()}"


def error_signature(error: str) -> str:
    return _signature("error", _VARYING.sub(lambda match: match[1] or "0", error))


def command_signature(steps: Iterable[str]) -> str:
    return _signature("command", "\n".join(steps))


def holds_forgotten(tx: Transaction, code: str) -> bool:
    """A tombstone knows a whole text, which code holds as a string, a comment or a line."""
    if not tombstones.exist(tx, "text"):
        return False
    pieces = {code, *("".join(groups).strip() for groups in _LITERAL.findall(code))}
    pieces |= {line.partition(": ")[2] for line in code.splitlines()}
    return any(guard.repeats_forgotten_text(tx, piece) for piece in pieces if " " in piece)


def _pitfall(lines: Sequence[str], signature: str, fix: str, scope: str, at: datetime) -> Record:
    return Record(
        type="atom",
        kind="pitfall",
        text=mask_secrets("\n".join(lines)),
        scope=scope,
        at=at,
        known_from=at,
        actor=IMPORT,
        stated_by="inferred",
        source=SOURCE,
        source_id=signature,
        identity=revisions.source_identity(SOURCE, scope, f"{signature}\0{mask_secrets(fix)}"),
    )


def of_repair(repair: Repair, scope: str, at: datetime) -> Record:
    lines = [repair.failed.error, _EDIT if repair.edit else _FIRST, *repair.lines]
    return _pitfall(lines, error_signature(lines[0]), "\n".join(repair.lines), scope, at)


def of_fix(fix: Fix, scope: str, at: datetime) -> Record:
    error = f": {error_line(fix.error)}" if fix.error else "."
    lines = [f"`{fix.failed}` failed{error}", _INSTEAD if fix.instead else _FIRST, *fix.commands]
    signature = command_signature(commands.steps(mask_secrets(fix.failed)))
    return _pitfall(lines, signature, "\n".join(fix.commands), scope, at)


def keep(writer: Writer, pitfall: Record, session: str, turns: Iterable[Record] = ()) -> None:
    """A fix that works again in another session gets a vote. A retired one stays retired."""
    tx = writer.tx
    if known := revisions.by_identity(tx, [pitfall.identity or b""]).get(pitfall.identity):
        count_use(tx, known, session)
        return
    Cleaner().clean(pitfall)
    if guard.Guard(tx).screen([pitfall])[0] is pitfall and not holds_forgotten(tx, pitfall.text):
        pitfall.known_from = tx.now
        writer.add([pitfall])
        count_use(tx, pitfall, session, vote=False)
        edges.add_many(tx, (edges.Edge(pitfall.number, t.number, "derived_from") for t in turns))


def withdraw(writer: Writer, pitfall: Record) -> None:
    """Retire it, if it was learned from this very failure and not from an earlier one."""
    known = revisions.by_identity(writer.tx, [pitfall.identity or b""]).get(pitfall.identity)
    if known and known.status in LIVE and known.at >= pitfall.at:
        writer.revise(known, "retire", status="retired")


def _known(access: Access, scope: str, signatures: Iterable[str]) -> list[Record]:
    """Those that have helped most come first, and then the newest."""
    with access.store.read() as tx:
        found = revisions.latest(tx, reflections.pitfalls(tx, signatures))
        if not found:
            return []
        votes: dict[int, int] = dict(standing.net_votes(tx, found))
        scopes = access.filter({"scope": scope}).scopes
        usable = (
            record
            for record in found.values()
            if record.scope in scopes and record.status in LIVE and not record.is_expired(tx.now)
            if votes.get(record.number, 0) > -DISTRUSTED
        )
        return sorted(usable, key=lambda r: (votes.get(r.number, 0), r.number), reverse=True)


def for_error(access: Access, scope: str, error: str) -> list[Record]:
    return _known(access, scope, [error_signature(error)])[:_FIXES_SHOWN]


def marks_of(command: str) -> set[str]:
    """The signatures of the commands that this one includes."""
    return set(map(command_signature, commands.runs(mask_secrets(command[:100_000]))))


def stopping(
    access: Access, scope: str, command: str, has_run: Callable[[str], bool]
) -> list[Record]:
    """The pitfalls for which to stop a command. `has_run` knows the session's earlier marks.

    The mark of a stopped command counts as run, so each is stopped once.
    """
    marks = marks_of(command)
    found = _known(access, scope, [mark for mark in marks if not has_run(mark)])

    def is_fixed(pitfall: Record) -> bool:
        fix = "".join(_FIX.split(pitfall.text, maxsplit=1)[1:])
        needed = [command_signature([step]) for step in commands.steps(fix)]
        # Having once run another command in its place does not make this one work.
        earlier = has_run if _FIRST in pitfall.text else lambda mark: False
        return bool(needed) and all(mark in marks or earlier(mark) for mark in needed)

    fixed = {pitfall.source_id for pitfall in found if is_fixed(pitfall)}
    shown = [pitfall for pitfall in found if pitfall.source_id not in fixed][:_FIXES_SHOWN]
    note_served(access, shown)
    return shown


@dataclass(frozen=True, repr=False)
class KnownFixes(Shown):
    headline: str
    pitfalls: Sequence[Record]

    def data(self) -> list[dict[str, Any]]:
        return [pitfall.data() for pitfall in self.pitfalls]

    def view(self) -> View:
        ids = " ".join(pitfall.id for pitfall in self.pitfalls)
        return View(
            self.headline,
            document=Document.verbatim("\n\n".join(pitfall.text for pitfall in self.pitfalls)),
            notes=[f"Nothing of it was run. If it is wrong: %memory retire {ids}"],
            witnesses=[witness(pitfall.id, pitfall.at) for pitfall in self.pitfalls],
        )
