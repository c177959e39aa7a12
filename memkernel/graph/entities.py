"""The entities that each record mentions."""

import re
from collections import Counter
from collections.abc import Collection, Sequence
from functools import cache, reduce
from typing import NamedTuple

from memkernel.graph.naming import names_in, paths_in, without_paths
from memkernel.graph.topics import topics_in
from memkernel.graph.wordlists import OPENING_VERBS
from memkernel.model.links import WIKILINK
from memkernel.model.records import Record
from memkernel.model.scopes import GLOBAL, short_scope
from memkernel.search.english import ROLES
from memkernel.text.folding import fold
from memkernel.text.markdown import without_code

# An entity that is found in several ways is of the first of its kinds.
KINDS = ("person", "link", "name", "path", "key", "tag", "topic", "subject", "session")
# So many records share one of these that it says little about any.
BROAD = ("subject", "session")

_CHARACTERS_READ = 4_000
_MOST_IN_TEXT = 12
_TOPICS = 2
_NOT_PROSE = re.compile(r"https?://\S+|\[redacted[^\]]{0,40}\]|(?m:^#{1,6} .*)")
_OPENING = re.compile(r"(?:the (?=user))?([a-z]+)[ '’]")
_SUBJECTLESS = OPENING_VERBS | {"user", "name", "favorite", "favourite"}


class Mention(NamedTuple):
    label: str
    kind: str
    edge: str = "mentions"


def entity_key(label: str) -> str:
    """The same for Ines Costa, ines-costa and Ines_Costa."""
    return " ".join(re.split(r"[\s_-]+", fold(label))).strip() or label


def _lacks_subject(text: str) -> bool:
    opening = _OPENING.match(text[:40].lower())
    return bool(opening and opening[1] in _SUBJECTLESS)


def _labelled(record: Record) -> list[Mention]:
    found = [Mention(tag, "tag", "tagged") for tag in record.tags]
    if record.speaker and fold(record.speaker) not in ROLES:
        found.append(Mention(record.speaker, "person", "said_by"))
    if record.type == "atom" and record.key:
        found.append(Mention(record.key, "key", "value_of"))
    if record.type == "atom" and _lacks_subject(record.text):
        whose = "User" if record.scope == GLOBAL else short_scope(record.scope)
        found.append(Mention(whose, "subject", "about"))
    if record.type == "turn" and record.session:
        found.append(Mention(record.title or record.session, "session", "part_of"))
    if owed_by := record.details.get("waiting_on"):
        found.append(Mention(owed_by, "person", "waiting_on"))
    if project := record.details.get("project"):
        found.append(Mention(project, "name", "part_of"))
    return found


def mentions(records: Sequence[Record], linked: Collection[str]) -> list[list[Mention]]:
    """All but links. `linked` are the names of pages and of links' targets, which are certain."""
    found = [_labelled(record) for record in records]
    texts = [_NOT_PROSE.sub(";", WIKILINK.sub(";", r.text[:_CHARACTERS_READ])) for r in records]
    paths = [paths_in(text) for text in texts]
    prose = [
        without_code(without_paths(text) if own else text)
        for text, own in zip(texts, paths, strict=True)
    ]
    people = {m.label for own in found for m in own if m.kind == "person"}
    names = names_in(prose, {name.lower() for name in (*people, *linked)})
    for own, own_names, own_paths in zip(found, names, paths, strict=True):
        own += [Mention(name, "name") for name in own_names[:_MOST_IN_TEXT]]
        own += [Mention(path, "path") for path in dict.fromkeys(own_paths[:_MOST_IN_TEXT])]
    # Topics tie in the records that their names and labels leave alone, or tie only to a hub.
    key_of = cache(entity_key)
    shared = Counter(key_of(m.label) for own in found for m in own)
    telling = range(2, max(len(records) // 5, 8))
    ties = [
        sum(m.kind not in BROAD and shared[key_of(m.label)] in telling for m in own)
        for own in found
    ]
    named = {fold(name) for own in names for name in own} | set(map(fold, people))
    unnamed = [
        reduce(lambda text, name: text.replace(name, ";"), own[:_MOST_IN_TEXT], text)
        for text, own in zip(prose, names, strict=True)
    ]
    topics = topics_in(unnamed, [max(_TOPICS - count, 0) for count in ties], named)
    for own, own_topics in zip(found, topics, strict=True):
        own += [Mention(topic, "topic") for topic in own_topics]
    return found
