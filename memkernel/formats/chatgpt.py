"""ChatGPT's data export: conversations as trees of messages."""

import re
from collections.abc import Iterable, Iterator
from datetime import datetime
from typing import Any

from memkernel.formats.reading import (
    Item,
    Reader,
    Reading,
    Skip,
    Source,
    each,
    first_item,
    imported,
    joined,
    rest,
    source_identity,
)
from memkernel.formats.sources import line_of, lined
from memkernel.model import limits
from memkernel.model.errors import BadInput

NAME = "chatgpt"
REVIEW = "review"

Json = dict[str, Any]

# Past this, conversations are parsed one at a time.
_WHOLE_FILE_BYTES = 32 * 2**20
# What a record holds elsewhere, and the program's own bookkeeping.
_NOT_EXTRA = (
    *("id", "author", "create_time", "update_time", "content", "recipient", "metadata"),
    *("status", "end_turn", "weight", "channel"),
)
_CITATION = re.compile("\ue200[^\ue200\ue201]*\ue201|[\ue200-\ue204]")
_SAVED = re.compile(r"^\d+\. (?:\[(\d{4}-\d\d-\d\d)\]\. )?(.+)", re.MULTILINE)


def recognises(file: Source) -> bool:
    first = first_item(file.preview)
    talk = first_item(first.get("conversations", first))
    return "parent" in first_item([*first_item(talk.get("mapping")).values()]) or (
        "mapping" in talk and "create_time" in talk
    )


def _conversations(file: Source) -> Iterable[Json]:
    if file.size > _WHOLE_FILE_BYTES and "mapping" not in (
        file.preview if isinstance(file.preview, dict) else ()
    ):
        return file.items("item" if isinstance(file.preview, list) else "conversations.item")
    document = file.located()
    return list(
        document.get("conversations", [document]) if isinstance(document, dict) else document
    )


def read(file: Source, reading: Reading) -> Iterator[Item]:
    talks = lined(_conversations(file))
    return each(talks, file.path, lambda line, talk: _Conversation(file, reading, talk).read())


class _Conversation:
    def __init__(self, file: Source, reading: Reading, talk: Json) -> None:
        self._file, self._reading, self._talk = file, reading, talk
        self._id = talk.get("conversation_id") or talk["id"]
        self._at = reading.time(talk.get("create_time"), default=file.modified)

    def read(self) -> Iterator[Item]:
        nodes = self._talk["mapping"]
        shown = [] if self._talk.get("is_do_not_remember") else self._branch(nodes)
        reason = "abandoned edit" if shown else "marked do not remember"
        yield from (Skip(reason) for id_ in nodes.keys() - shown if nodes[id_].get("message"))
        messages = (
            (line_of(nodes[id_]), {"id": id_} | nodes[id_]["message"])
            for id_ in shown
            if nodes[id_].get("message")
        )
        yield from each(messages, self._file.path, self._message)

    def _branch(self, nodes: Json) -> list[str]:
        """The messages that the conversation shows, oldest first."""
        branch: dict[str, None] = {}
        id_ = self._talk.get("current_node")
        if id_ not in nodes:
            raise BadInput("a conversation does not say which of its branches it shows.")
        while id_ in nodes and id_ not in branch:
            branch[id_] = None
            id_ = nodes[id_].get("parent")
        return list(reversed(branch))

    def _message(self, line: int | None, message: Json) -> Iterator[Item]:
        # A message with no time takes that of the one before.
        self._at = self._reading.time(message.get("create_time"), default=self._at)
        role, content = message["author"]["role"], message["content"]
        kind, metadata = content.get("content_type"), message.get("metadata") or {}
        text = _CITATION.sub("", joined(content.get("parts") or ())).strip()
        if kind == "model_editable_context" and (
            saved := _SAVED.findall(content.get("model_set_context") or "")
        ):
            yield from (
                self._saved(t, line, self._reading.time(day, default=self._at)) for day, t in saved
            )
        elif role == "assistant" and message.get("recipient") == "bio" and text:
            yield self._saved(text, line, self._at)
        elif role not in ("user", "assistant") or message.get("recipient") not in ("all", None):
            yield Skip("tool call or system message")
        elif metadata.get("is_visually_hidden_from_conversation"):
            yield Skip("hidden message")
        elif kind not in ("text", "multimodal_text") or not text:
            yield Skip("no text")
        else:
            yield imported(
                NAME,
                self._id,
                message["id"],
                type="turn",
                text=text,
                at=self._at,
                scope=NAME,
                file=self._file.path,
                session=self._id,
                speaker=role,
                line=line,
                title=str(self._talk.get("title") or "")[: limits.LABEL_CHARACTERS],
                extra=rest({"model": metadata.get("model_slug")} | message, *_NOT_EXTRA),
            )

    def _saved(self, text: str, line: int | None, at: datetime) -> Item:
        """A saved memory. The export does not say whether it has since been deleted."""
        shared: Json = {"at": at, "scope": NAME, "file": self._file.path, "session": self._id}
        atom = imported(NAME, "-", "-", type="atom", text=text, tags=[REVIEW], line=line, **shared)
        # Every conversation repeats the list, so the wording is all that identifies one.
        atom.identity, atom.source_id = source_identity(NAME, "saved", atom.text), None
        return atom


READER = Reader(name=NAME, suffixes=(".json",), recognises=recognises, read=read)
