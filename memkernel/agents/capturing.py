"""Storing the turns that a host's reader yields. An import of the same file then adds nothing."""

from collections.abc import Iterable
from dataclasses import replace
from datetime import datetime

from memkernel.agents import privacy
from memkernel.agents.echoes import cut_echoes
from memkernel.agents.framing import FRAME
from memkernel.agents.settings import Settings
from memkernel.formats.reading import Deleted, Item
from memkernel.formats.storing import Storing
from memkernel.memory.access import Access
from memkernel.memory.intake import Report
from memkernel.memory.merging import TRIMMED
from memkernel.model.records import IMPORT, Record
from memkernel.text.phrases import Matcher, phrase_tokens
from memkernel.text.wishes import private_parts


def capture(
    access: Access, settings: Settings, items: Iterable[Item], since: datetime | None = None
) -> Report:
    """`access` is the agent's. Turns keep their session's project, unless scopes were given."""
    items = list(items)
    turns = [item for item in items if isinstance(item, Record)]
    # As deletions in the source, they retire what is stored, and a later import obeys them.
    deleted = [Deleted(identity, was_read=True) for identity in privacy.left_out(turns)]
    deleted += [item for item in items if isinstance(item, Deleted)]
    turns = [turn for turn in turns if since is None or turn.at >= since]
    written = [turn.text for turn in turns]
    private = [part for text in written for part in private_parts(text)]
    repeats = Matcher.of(*map(phrase_tokens, private))
    for turn in turns:
        turn.text = privacy.without_private(FRAME.sub("", turn.text)).strip()
        if turn.speaker != "user":
            turn.text = repeats.split(turn.text)[0]
        # A host words its title after the first messages, whatever they asked.
        turn.title = None
    wholly_private = (turn for turn in turns if not turn.text)
    deleted += [Deleted(turn.identity or b"", was_read=True) for turn in wholly_private]
    scope = access.bound[0] if settings.scope else None
    for turn in turns:
        turn.scope = scope or turn.scope
    cut_echoes(access, turns)
    for turn, whole in zip(turns, written, strict=True):
        if turn.text != whole:
            turn.extra = {**turn.extra, TRIMMED: True}
    report = Report("Captured")
    storing = Storing(replace(access, actor=IMPORT, bound=()), report, scope)
    storing.add([*deleted, *(turn for turn in turns if turn.text)], None)
    storing.finish()
    return report
