"""What agents had been given before a turn. Repeating it is no news, and using it is a vote."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from datetime import timedelta
from functools import cache
from itertools import pairwise

from memkernel.model.records import LIVE, Record
from memkernel.model.scopes import breadth
from memkernel.reflection import prose
from memkernel.search.terms import query_terms
from memkernel.store import reflections, revisions, standing, tombstones
from memkernel.store.store import Transaction
from memkernel.text.phrases import phrase_tokens

IN_CONTEXT_FOR = timedelta(hours=24)
_USED_WITHIN = timedelta(hours=1)
_SHARE_USED = 0.6
_FEWEST_NEW_TERMS = 2


def _words(text: str) -> str:
    return f" {' '.join(token for token in phrase_tokens(text) if token.isalnum())} "


class Recalled:
    def __init__(self, tx: Transaction, turns: Sequence[Record]) -> None:
        since = min((turn.at for turn in turns), default=tx.now) - IN_CONTEXT_FOR
        servings = reflections.servings(tx, since)
        self._times = [at for at, _ in servings]
        self._numbers = [number for _, number in servings]
        self._records = revisions.latest(tx, set(self._numbers))
        self._words, self._terms = cache(_words), cache(lambda text: set(query_terms(text)))

    def _before(self, turn: Record, window: timedelta) -> list[Record]:
        times = self._times
        numbers = self._numbers[bisect_left(times, turn.at - window) : bisect_right(times, turn.at)]
        given = (self._records[number] for number in self._records.keys() & numbers)
        return [record for record in given if record.id != turn.id]

    def repeats(self, turn: Record, sentence: str) -> bool:
        """A person who says again what they said in an earlier turn repeats nobody."""
        given = self._before(turn, IN_CONTEXT_FOR)
        others = (r for r in given if prose.is_agents(turn) or r.speaker != turn.speaker)
        return any(self._words(sentence) in self._words(record.text) for record in others)

    def uses(self, session: Sequence[Record]) -> Iterator[tuple[Record, Record]]:
        """Each reply with the atoms whose words it took up, beyond those of the request."""
        for asked, reply in pairwise(session):
            for atom in self._before(reply, _USED_WITHIN) if prose.is_agents(reply) else ():
                if atom.type == "atom" and (atom.scope == reply.scope or breadth(atom.scope)):
                    own = self._terms(atom.text) - self._terms(asked.text)
                    taken = own & self._terms(reply.text)
                    if len(taken) >= max(_SHARE_USED * len(own), _FEWEST_NEW_TERMS):
                        yield reply, atom


def count_use(tx: Transaction, record: Record, session: str, *, vote: bool = True) -> bool:
    """One vote up for each session that uses a record. Returns whether this was one."""
    mark = tombstones.key_ring(tx)[0].digest("session", session)
    counts = record.status in LIVE and reflections.note_use(tx, record.number, mark) and vote
    if counts:
        standing.vote(tx, record.number, up=True)
    return counts


def count_uses(tx: Transaction, uses: Sequence[tuple[Record, Record]]) -> list[str]:
    """Takes replies with the atoms that they used. Returns the ids of those that gained a vote."""
    now = revisions.latest(tx, [atom.number for _, atom in uses])
    return [
        atom.id
        for reply, atom in uses
        if atom.number in now and count_use(tx, now[atom.number], reply.session or "")
    ]
