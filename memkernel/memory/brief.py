"""What an agent is given at the start of a session. It is computed on each read, never stored."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import groupby
from typing import Any, NamedTuple

from memkernel.memory.access import Access
from memkernel.memory.commitments.keeping import due_list
from memkernel.memory.projects import state
from memkernel.memory.projects.repository import Repository
from memkernel.memory.serving import readable
from memkernel.memory.wiki.reading import Reader
from memkernel.model import limits
from memkernel.model.errors import BadInput
from memkernel.model.records import Record, Records
from memkernel.model.scopes import breadth
from memkernel.model.views import Document, Shown, View, counted, one_line
from memkernel.store import overviews, revisions
from memkernel.store.store import Transaction
from memkernel.text.folding import statement

SMALLEST_BUDGET = 512
_LINE_CHARACTERS = 600
_KINDS_FIRST = ("constraint", "preference")
_OPENING = (
    "# Memory brief\n"
    "Stored notes, with their ids. They are background, and what the user says now comes first."
)


def profile(access: Access, tx: Transaction) -> Records:
    """Current constraints, preferences and keyed facts. A narrower scope's key hides a wider's."""
    wanted = access.filter({})
    found = revisions.latest(tx, overviews.profile_atoms(tx, wanted.scopes)).values()
    live = [atom for atom in readable(access, tx, found) if not atom.is_expired(tx.now)]
    chosen: dict[str, Record] = {}
    for atom in sorted(live, key=lambda atom: (breadth(atom.scope), -atom.number)):
        chosen.setdefault(f"key {statement(atom.key)}" if atom.key else statement(atom.text), atom)
    # A contested key is left out, and still hides the wider value that it overrides.
    current = (atom for atom in chosen.values() if atom.status == "current")
    order = {kind: place for place, kind in enumerate(_KINDS_FIRST)}
    return Records(sorted(current, key=lambda a: order.get(a.kind or "", 2)), "A profile of {}")


class _Line(NamedTuple):
    text: str
    record: Record
    shortened: bool = False
    # Which of its page's sections it is in.
    section: int = 0


class _Part(NamedTuple):
    name: str
    heading: str
    lines: list[_Line]


@dataclass(frozen=True, repr=False)
class Brief(Shown):
    text: str
    budget: int
    # For each part that did not fit whole, how many of its lines were left out or shortened.
    cut: dict[str, int]
    records: Sequence[Record] = field(default=(), compare=False)

    def __str__(self) -> str:
        return self.text

    @property
    def size(self) -> int:
        return _size(self.text)

    def data(self) -> dict[str, Any]:
        return {"text": self.text, "size": self.size, "budget": self.budget, "cut": self.cut}

    def view(self) -> View:
        headline = f"What an agent is given: {self.size:,} of {self.budget:,} bytes"
        return View(headline, document=Document.verbatim(self.text))


def _size(text: str) -> int:
    return len(text.encode())


def _line(text: str, record: Record, prefix: str) -> _Line:
    # One line each, so that stored text cannot pass for a heading or another entry.
    shown = one_line(text, _LINE_CHARACTERS)
    return _Line(f"{prefix}{shown}", record, shown != " ".join(text.split()))


def _quoted(text: str, page: Record) -> list[_Line]:
    found, section = [], 0
    for row in filter(str.strip, text.splitlines()):
        section += row.startswith("## ")
        indent = " " * min(len(row) - len(row.lstrip()), 8)
        found.append(_line(row, page, f"> {indent}")._replace(section=section))
    return found


def _parts(access: Access, tx: Transaction, now: Repository | None) -> list[_Part]:
    known = [
        _line(f"{a.key}: {a.text}" if a.key else a.text, a, f"- [{a.id}, {a.kind}] ")
        for a in profile(access, tx)
    ]
    parts = [_Part("profile", "Profile", known)]
    if state.project_scope(access):
        pages = state.ProjectPages(access, Reader(access, tx))
        overview, handoff = pages.read(pages.overview()), pages.read(pages.at(state.HANDOFF))
        if overview and (status := state.written_status(overview)):
            heading = f"Project s{one_line(status[0], 80)[1:]} [{overview.id}]"
            parts.append(_Part("status", heading, _quoted(status[1], overview)))
        if handoff and not state.is_blank(handoff):
            moves = " and ".join(state.staleness(handoff, now))
            heading = f"Handoff [{handoff.id}]" + (f", STALE: {moves}" if moves else "")
            parts.append(_Part("handoff", heading, _quoted(handoff.expanded, handoff)))
    due = due_list(access, tx)
    lines = [_Line(f"- {line}", item) for line, item in zip(due.lines, due, strict=True)]
    return [part for part in (*parts, _Part("due", "Due", lines)) if part.lines]


def _compose(parts: list[_Part], kept: dict[str, list[_Line]]) -> tuple[str, dict[str, int]]:
    blocks, cut = [_OPENING], {}
    for part in parts:
        own = kept[part.name]
        if own:
            blocks.append("\n".join([f"## {part.heading}", *(line.text for line in own)]))
        if lost := len(part.lines) - sum(not line.shortened for line in own):
            cut[part.name] = lost
    if not parts:
        blocks.append("Nothing is stored for it yet.")
    if cut:
        named = ", ".join(counted(count, f"{name} line") for name, count in cut.items())
        blocks.append(f"Cut to fit: {named}. Recall finds them.")
    return "\n\n".join(blocks), cut


def brief(access: Access, tx: Transaction, now: Repository | None, budget: int) -> Brief:
    if (budget := limits.checked_count(budget, "budget")) < SMALLEST_BUDGET:
        raise BadInput(f"A brief needs at least {SMALLEST_BUDGET} bytes. Give a larger budget.")
    parts = _parts(access, tx, now)
    kept = {part.name: part.lines for part in parts}
    if _size(_compose(parts, kept)[0]) > budget:
        kept = _share(parts, budget - _size(_compose(parts, {name: [] for name in kept})[0]))
    text, cut = _compose(parts, kept)
    given = {line.record.id: line.record for lines in kept.values() for line in lines}
    return Brief(text, budget, cut, list(given.values()))


def _share(parts: list[_Part], room: int) -> dict[str, list[_Line]]:
    """The Due list comes first. The rest share equally, and pass on what they do not need."""
    kept: dict[str, list[_Line]] = {}
    waiting = sorted(parts, key=lambda p: (p.name != "due", sum(_size(n.text) for n in p.lines)))
    for place, part in enumerate(waiting):
        share = room if part.name == "due" else room // (len(waiting) - place)
        heading = _size(f"\n\n## {part.heading}")
        if own := _fitting(part.lines, share - heading):
            room -= heading + sum(_size(line.text) + 1 for line in own)
        kept[part.name] = own
    return kept


def _fitting(lines: list[_Line], room: int) -> list[_Line]:
    """The start of each section, so that a long summary leaves room for the next actions."""
    sections = [list(own) for _, own in groupby(lines, key=lambda line: line.section)]
    taken = [0] * len(sections)
    for depth, n in sorted((d, n) for n, own in enumerate(sections) for d in range(len(own))):
        if taken[n] == depth and (cost := _size(sections[n][depth].text) + 1) <= room:
            taken[n] += 1
            room -= cost
    return [line for own, count in zip(sections, taken, strict=True) for line in own[:count]]
