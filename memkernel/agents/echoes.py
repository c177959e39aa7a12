"""Keeping what an agent was given from coming back as something that it said."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace
from datetime import datetime

from memkernel.memory import guard
from memkernel.memory.access import Access
from memkernel.model.records import Record
from memkernel.reflection.recalled import IN_CONTEXT_FOR, Recalled, count_uses
from memkernel.store import chronicle, revisions, standing
from memkernel.store.store import Transaction
from memkernel.text.folding import has_words
from memkernel.text.phrases import Matcher, phrase_tokens
from memkernel.text.rewording import Rewordings
from memkernel.text.sentences import sentences

# The most that is compared, latest first, so that a hook's time is bounded.
_CHARACTERS = 200_000
_CHARACTERS_OF_ONE = 8_000
_RECORDS = 1_000
# A turn's shorter sentences, such as "Run the tests", turn up inside others by chance.
_TELLING_WORDS = 6


class _Given:
    """What an agent was given since some time, and when."""

    def __init__(self, tx: Transaction, agent: str, since: datetime) -> None:
        times: dict[int, list[datetime]] = defaultdict(list)
        for number, at in standing.servings(tx, agent, since):
            if number in times or len(times) < _RECORDS:
                times[number].append(at)
        records = revisions.latest(tx, times)
        edited = [
            n for n, record in records.items() if record.revision > 1 and record.type != "page"
        ]
        histories = revisions.all_revisions(tx, edited)
        self.sentences: dict[tuple[str, ...], list[datetime]] = defaultdict(list)
        self._questions: set[tuple[str, ...]] = set()
        # Those that give away any sentence which holds them.
        self.telling: set[tuple[str, ...]] = set()
        self.since_forgotten: list[datetime] = []
        self._room = _CHARACTERS
        for number, own in times.items():
            if number not in records or records[number].redacted:
                self.since_forgotten += own
            if number in records:
                texts = {r.text for r in histories.get(number, [records[number]])}
                self._add(texts, own, is_talk=records[number].type == "turn")

    def _add(self, texts: Iterable[str], times: list[datetime], *, is_talk: bool) -> None:
        for text in (text[:_CHARACTERS_OF_ONE] for text in texts):
            self._room -= len(text)
            for sentence in sentences(text) if self._room >= 0 else ():
                if has_words(sentence, guard.SHORTEST_BLOCKED_TEXT):
                    self.sentences[words := tuple(phrase_tokens(sentence))] += times
                    if "?" in sentence:
                        self._questions.add(words)
                    if not is_talk or has_words(sentence, _TELLING_WORDS):
                        self.telling.add(words)

    def said_again(self, turns: Sequence[Record]) -> dict[str, list[datetime]]:
        """The sentences of these turns that say what one of these did, with when that was given."""
        if not self.sentences:
            return {}
        said = {own for turn in turns for own in sentences(turn.text)}
        found = {own: [*self.sentences.get(tuple(phrase_tokens(own)), ())] for own in said}
        rewordings = Rewordings(said)
        for words in self.sentences.keys() - self._questions:
            for sentence in rewordings.of(words):
                found[sentence] += self.sentences[words]
        return found


def _knew(turn: Record, times: Iterable[datetime]) -> bool:
    """Only what came before counts: a turn that is read again may since have been served itself."""
    return any(turn.at - IN_CONTEXT_FOR <= at <= turn.at for at in times)


def cut_echoes(access: Access, turns: Sequence[Record]) -> None:
    """Take out of an assistant's turns the sentences that repeat what it had been given."""
    if not (replies := [turn for turn in turns if turn.speaker != "user"]):
        return
    access.scribe.try_flush()
    whole = [replace(turn) for turn in turns]
    _cut(access, replies)
    if cut := {was.identity for was, now in zip(whole, turns, strict=True) if was.text != now.text}:
        _count_reuse(access, whole, cut)


def _count_reuse(access: Access, turns: Sequence[Record], cut: set[bytes | None]) -> None:
    """Reflection will not see what was cut, so its votes are cast now."""
    with access.store.read() as tx:
        uses = [use for use in Recalled(tx, turns).uses(turns) if use[0].identity in cut]
    if uses:
        with access.write() as tx:
            count_uses(tx, uses)


def _cut(access: Access, replies: Sequence[Record]) -> None:
    with access.store.read() as tx:
        given = _Given(tx, access.agent, min(turn.at for turn in replies) - IN_CONTEXT_FOR)
        anywhere, erased_at = Matcher.of(*given.telling), chronicle.last_erasure(tx)
        again = given.said_again(replies)
        for turn in replies:
            if erased_at and turn.at <= erased_at and _knew(turn, given.since_forgotten):
                # It may repeat what can no longer be compared. What is stored of it stays.
                turn.text = ""
                continue
            own = sentences(turn.text)
            turn.text = "".join(s for s in own if not _knew(turn, again.get(s, ())))
            found = anywhere.phrases_in(turn.text) if anywhere.may_be_in(turn.text) else ()
            repeated = [words for words in found if _knew(turn, given.sentences.get(words, ()))]
            if _knew(turn, given.since_forgotten):
                forgotten = (s for s in sentences(turn.text) if guard.repeats_forgotten_text(tx, s))
                repeated += (tuple(phrase_tokens(sentence)) for sentence in forgotten)
            turn.text = Matcher.of(*repeated).split(turn.text)[0].strip()
