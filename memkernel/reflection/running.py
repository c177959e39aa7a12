"""One run of reflection over the turns that it has not read."""

import os
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from hashlib import blake2b
from typing import Any

from memkernel.memory import guard
from memkernel.memory.access import Access
from memkernel.model import limits
from memkernel.model.errors import BadInput, EmbedderError
from memkernel.model.filters import FilterOptions
from memkernel.model.records import Record
from memkernel.model.spaces import PERSONAL
from memkernel.model.views import Shown, View, counted
from memkernel.reflection import corrections, proposals, prose, rules, sessions
from memkernel.reflection.asking import Excerpt, Model
from memkernel.reflection.recalled import Recalled, count_uses
from memkernel.reflection.rules import Statement
from memkernel.store import reflections, revisions, tombstones
from memkernel.store.reflections import Saved
from memkernel.store.store import Transaction
from memkernel.text.folding import statement
from memkernel.text.wishes import Wish, wish

MOST_WAITING = 2_000
MODEL_TURNS = 200
_TURNS_AT_ONCE = 500
_PROMPT_CHARACTERS = 2_000
_RULES = 0

Found = list[tuple[Record, Statement]]


@dataclass(repr=False)
class Reflection(Shown):
    """What one run did. It holds no text."""

    read: int = 0
    # Turns that are left for another run.
    unread: int = 0
    proposed: int = 0
    waiting: int = 0
    dropped: Counter[str] = field(default_factory=Counter)
    # The ids of the session records that were written, and of the atoms that were voted up.
    sessions: list[str] = field(default_factory=list)
    reused: list[str] = field(default_factory=list)
    repeated: int = 0
    space: str = PERSONAL

    def data(self) -> dict[str, Any]:
        return vars(self) | {"dropped": dict(self.dropped)}

    def view(self) -> View:
        dropped = ", ".join(f"{count:,} {why}" for why, count in self.dropped.most_common())
        remedy = "Decide what waits, and run" if self.waiting >= MOST_WAITING else "Run"
        notes = [
            dropped and f"Dropped: {dropped}.",
            self.sessions and f"Wrote {counted(len(self.sessions), 'session record')} in the wiki.",
            self.reused and f"Voted up for being reused: {counted(len(self.reused), 'atom')}.",
            self.repeated
            and f"For {counted(self.repeated, 'repeated correction')}, see: reflect instructions.",
            self.unread and f"{counted(self.unread, 'turn')} not read yet. {remedy} it again.",
            self.waiting and f"Waiting for you, and not memory until accepted: {self.waiting:,}.",
        ]
        space = f" --space {self.space}" * (self.space != PERSONAL)
        return View(
            f"Read {counted(self.read, 'turn')}, and made {counted(self.proposed, 'proposal')}",
            notes=[note for note in notes if isinstance(note, str) and note],
            command=f"%memory reflect review{space}" if self.waiting else "",
        )


def reflect(
    access: Access, model: object, limit: object, again: bool, filters: FilterOptions
) -> Reflection:
    choice = os.environ.get("MEMKERNEL_MODEL") or "none" if model is None else model
    asked = None if choice == "none" else Model(choice)
    usual = MODEL_TURNS if asked else None
    most = usual if limit is None else limits.checked_count(limit, "limit")
    limits.refuse_unknown(filters, "filter", ("scope", "source", "since", "until"))
    return _Run(access, asked, filters, again).through(most)


def _by_session(turns: Sequence[Record]) -> list[list[Record]]:
    found = defaultdict(list)
    for turn in sorted(turns, key=lambda turn: (turn.at, turn.number)):
        found[turn.scope, turn.session].append(turn)
    return list(found.values())


def _off_the_record(session: Sequence[Record]) -> set[int]:
    """Live capture leaves these out, but an import stores them."""
    found, starts = set[int](), [n for n, turn in enumerate(session) if not prose.is_agents(turn)]
    for place, start in enumerate(starts):
        asked = wish(session[start].text[: prose.LONGEST_TURN])
        if asked is Wish.session:
            return {turn.number for turn in session}
        if asked:
            first = starts[max(place - (asked is Wish.that), 0)]
            end = starts[place + 1] if place + 1 < len(starts) else None
            found.update(turn.number for turn in session[first:end])
    return found


class _Run:
    def __init__(
        self, access: Access, model: Model | None, filters: FilterOptions, again: bool
    ) -> None:
        self._access, self._model, self._report = (
            access,
            model,
            Reflection(space=access.store.space.name),
        )
        name = blake2b(model.name.encode(), digest_size=7).digest() if model else b""
        self._reader = int.from_bytes(name) if model else _RULES
        wanted = access.filter({**filters, "type": "turn", "status": "current"})
        with access.write() as tx:
            reflections.drop_outdated(tx)
        with access.store.read() as tx:
            done = set() if again else reflections.read_by(tx, self._reader)
            new = list(revisions.select(tx, wanted, skipping=done))
            turns = revisions.turns_of_sessions(tx, new)
            self._recalled = Recalled(tx, new)
            self._seen = {saved.digest for saved in reflections.standing(tx)}
            self._report.waiting = len(self._seen - reflections.rulings(tx).keys())
        self._new = {turn.number for turn in new}
        self._sessions = _by_session(turns)
        self._private = set[int]().union(*map(_off_the_record, self._sessions))
        self._with_agent = {(t.scope, t.session) for t in turns if prose.is_agents(t)}

    def through(self, most: int | None) -> Reflection:
        report = self._report
        turns = [t for session in self._sessions for t in session if t.number in self._new]
        self._record_sessions({turn.number for turn in turns[:most]})
        try:
            batches = (self._asked if self._model else self._ruled)(turns[:most])
            while report.waiting < MOST_WAITING and (batch := next(batches, None)):
                self._save(*batch)
        except EmbedderError as error:
            kept = f"What came of the first {counted(report.read, 'turn')} is kept."
            raise EmbedderError(f"{error} {kept}" if report.read else str(error)) from None
        report.unread = len(turns) - report.read
        # An AGENTS.md that cannot be read is reported when the diff is asked for.
        with self._access.store.read() as tx, suppress(BadInput):
            report.repeated = len(corrections.offered(self._access, tx, None).lines)
        return report

    def _record_sessions(self, among: set[int]) -> None:
        chosen = (s for s in self._sessions if any(turn.number in among for turn in s))
        shown = [own for s in chosen if (own := [t for t in s if t.number not in self._private])]
        self._report.sessions = sessions.record(self._access, shown)
        uses = [use for session in shown for use in self._recalled.uses(session)]
        with self._access.write() as tx:
            self._report.reused = count_uses(tx, uses)

    def _is_readable(self, turn: Record) -> bool:
        return turn.number not in self._private and prose.is_trusted(turn)

    def _ruled(self, turns: Sequence[Record]) -> Iterator[tuple[Sequence[Record], Found]]:
        for start in range(0, len(turns), _TURNS_AT_ONCE):
            batch = turns[start : start + _TURNS_AT_ONCE]
            found = [(t, s) for t in batch for s in rules.statements(t, to_agent=self._to_agent(t))]
            yield batch, [(turn, own) for turn, own in found if self._is_readable(turn)]

    def _to_agent(self, turn: Record) -> bool:
        return not prose.name_of(turn) or (turn.scope, turn.session) in self._with_agent

    def _asked(self, turns: Sequence[Record]) -> Iterator[tuple[Sequence[Record], Found]]:
        """One request holds a few turns of one session, or a part of a long turn."""
        assert self._model
        for batch in _batches(turns):
            # Requests take long, and what was forgotten meanwhile must not be sent.
            with self._access.store.read() as tx:
                shown = [turn for turn in _unchanged(tx, batch) if self._is_readable(turn)]
            dropped = self._report.dropped
            yield batch, [f for p in _prompts(shown) for f in self._model.statements(p, dropped)]

    def _save(self, batch: Sequence[Record], found: Found) -> None:
        report = self._report
        dues = [
            rules.due_of(s.quote.text, t) if s.kind == rules.COMMITMENT else None for t, s in found
        ]
        with self._access.write() as tx:
            unchanged, rows = _unchanged(tx, batch), []
            key, rulings = tombstones.key_ring(tx)[0], reflections.rulings(tx)
            stops, current = guard.Guard(tx), set(unchanged)
            for (turn, (quote, kind, corrects, wording)), due in zip(found, dues, strict=True):
                said = (turn.scope, prose.name_of(turn), due, statement(rules.plain(quote.text)))
                digest = key.digest("statement", "\0".join(part or "" for part in said))
                place = (turn.number, turn.revision, quote.start, quote.end)
                saved = Saved(*place, kind, corrects, digest, due, wording)
                if turn not in current:
                    continue
                if why := self._objection(tx, stops, saved, turn, decided=digest in rulings):
                    report.dropped[why] += 1
                    continue
                rows.append(saved)
                report.proposed += (new := digest not in self._seen and digest not in rulings)
                report.waiting += new
                self._seen.add(digest)
            reflections.add(tx, rows)
            reflections.note_read(tx, self._reader, ((t.number, t.revision) for t in unchanged))
            tx.log("propose", [None] * bool(rows))
        report.read += len(batch)

    def _objection(
        self, tx: Transaction, stops: guard.Guard, saved: Saved, turn: Record, *, decided: bool
    ) -> str | None:
        draft = proposals.drafted(saved, turn)
        texts = (draft.text, draft.quote or "")
        if stops.screen([draft])[0] is not draft or any(
            guard.repeats_forgotten_text(tx, text) for text in texts
        ):
            return "forgotten"
        # One that was decided is noted again, since that is what makes a correction a repeated one.
        if decided:
            return None
        if proposals.twins(tx, draft):
            return "known"
        return "recalled" if self._recalled.repeats(turn, rules.plain(texts[1])) else None


def _unchanged(tx: Transaction, turns: Sequence[Record]) -> list[Record]:
    now = revisions.latest(tx, [turn.number for turn in turns])
    return [turn for turn in turns if now.get(turn.number) == turn]


def _batches(turns: Sequence[Record]) -> Iterator[list[Record]]:
    for session in _by_session(turns):
        batch: list[Record] = []
        for turn in session:
            if batch and sum(len(own.text) for own in (*batch, turn)) > _PROMPT_CHARACTERS:
                yield batch
                batch = []
            batch.append(turn)
        yield batch


def _prompts(turns: Sequence[Record]) -> list[list[Excerpt]]:
    parts: dict[int, dict[Record, list[prose.Sentence]]] = defaultdict(lambda: defaultdict(list))
    length = 0
    for turn in turns:
        for sentence in prose.own_sentences(turn):
            parts[length // _PROMPT_CHARACTERS][turn].append(sentence)
            length += len(sentence.text)
    return [list(part.items()) for part in parts.values()]
