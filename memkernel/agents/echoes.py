"""Keeping what an agent was given from coming back as something that it said."""

from collections import defaultdict
from collections.abc import Sequence
from datetime import datetime, timedelta

from memkernel.memory.access import Access
from memkernel.memory.guard import SHORTEST_BLOCKED_TEXT
from memkernel.model.records import Record
from memkernel.store import revisions, standing
from memkernel.text.folding import has_words
from memkernel.text.phrases import Matcher, phrase_tokens
from memkernel.text.sentences import sentences

_IN_CONTEXT_FOR = timedelta(hours=24)
# The most that is compared, latest first, so that a hook's time is bounded.
_CHARACTERS = 200_000
_CHARACTERS_OF_ONE = 8_000
_RECORDS = 1_000

Times = dict[tuple[str, ...], list[datetime]]


def cut_echoes(access: Access, turns: Sequence[Record]) -> None:
    """Take out of an assistant's turns the sentences that repeat what it had been given."""
    replies = [turn for turn in turns if turn.speaker != "user"]
    if not replies or not (given := _given(access, min(turn.at for turn in replies))):
        return
    anywhere = Matcher.of(*given)
    for turn in replies:
        repeated = [
            words
            for words in (anywhere.phrases_in(turn.text) if anywhere.may_be_in(turn.text) else ())
            # A turn that is read again may since have been served itself.
            if any(turn.at - _IN_CONTEXT_FOR <= at <= turn.at for at in given.get(words, ()))
        ]
        turn.text = Matcher.of(*repeated).split(turn.text)[0].strip()


def _given(access: Access, first: datetime) -> Times:
    """The sentences that the agent was given, each with the times at which it was."""
    access.scribe.try_flush()
    times: dict[int, list[datetime]] = defaultdict(list)
    with access.store.read() as tx:
        for number, at in standing.servings(tx, access.agent, first - _IN_CONTEXT_FOR):
            times[number].append(at)
        records = revisions.latest(tx, list(times)[:_RECORDS])
    given: Times = defaultdict(list)
    room = _CHARACTERS
    for record in (records[number] for number in times if number in records):
        if (room := room - len(text := record.text[:_CHARACTERS_OF_ONE])) < 0:
            break
        for sentence in sentences(text):
            if has_words(sentence, SHORTEST_BLOCKED_TEXT):
                given[tuple(phrase_tokens(sentence))] += times[record.number]
    return given
