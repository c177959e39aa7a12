"""TencentDB Agent Memory's rows, which its database, its logs and its API each spell their way."""

import re
from collections.abc import Iterable, Iterator
from datetime import datetime
from typing import Any

from memkernel.formats.reading import Item, Reading, Skip, each, imported, rest, source_identity
from memkernel.formats.sources import json_value
from memkernel.model.paths import page_path, page_type
from memkernel.model.records import KINDS, Record

NAME = "tencentdb"

Json = dict[str, Any]
Numbered = Iterable[tuple[int | None, Json | Skip]]

_SPELLINGS = {
    "record_id": "id",
    "message_text": "content",
    "background": "scene_name",
    "created_time": "created_at",
    "updated_time": "updated_at",
    "metadata_json": "metadata",
}
_CAPITAL = re.compile(r"[A-Z]")
_KINDS = {"persona": "preference", "instruction": "constraint", "work_method": "procedure"}
# opencode-mem stores a memory by staging a conversation in which it is asked for.
_STAGED_SESSIONS = ("priv-", "team-", "space-")
_REQUEST = re.compile(
    r"Please remember this (\w+) for later: (.+?)(?:\n\nContext: (.*))?", re.DOTALL
)
_META = re.compile(r"\s*-----META-START-----\n(.*?)-----META-END-----", re.DOTALL)


def message_identity(id_: str) -> bytes:
    return source_identity(NAME, "messages", id_)


def atom_identity(id_: str) -> bytes:
    return source_identity(NAME, "atoms", id_)


def _respelt(row: Json) -> Json:
    def snake(name: str) -> str:
        return _CAPITAL.sub(lambda capital: f"_{capital[0].lower()}", name)

    row = {_SPELLINGS.get(name) or snake(name): value for name, value in row.items()}
    if isinstance(row.get("metadata"), str):
        row["metadata"] = json_value(row["metadata"])
    return row


def scope_of(*names: object) -> str:
    known = "/".join(str(name) for name in names if name and name != "default")
    return f"{NAME}:{known}" if known else NAME


class Rows:
    def __init__(self, reading: Reading, file: str, at: datetime) -> None:
        self._reading, self._file, self._at = reading, file, at
        # The requests to remember whose echo has not come yet, by session and text.
        self._requests: dict[tuple[str, str], Record] = {}
        # The id of each request's echo, which must go with it when it is deleted.
        self.echoes: dict[str, str] = {}

    def messages(self, rows: Numbered) -> Iterator[Item]:
        """They must be oldest first."""
        return each(rows, self._file, self._message)

    def atoms(self, rows: Numbered) -> Iterator[Item]:
        return each(rows, self._file, self._atom)

    def _record(self, namespace: str, line: int | None, row: Json, **fields: Any) -> Record:
        return imported(
            NAME,
            namespace,
            row["id"],
            scope=scope_of(row.get("user_id")),
            file=self._file,
            line=line,
            session=_session(row),
            **fields,
        )

    def _message(self, line: int | None, row: Json) -> Iterator[Item]:
        row = _respelt(row)
        text, session = row["content"].strip(), _session(row)
        at = self._reading.time(row.get("timestamp"), row.get("recorded_at"), default=self._at)
        placed = ("id", "content", "role", "timestamp", "recorded_at", "session_id")
        fields: Json = {"at": at, "extra": rest(row, *placed)}
        staged = session.startswith(_STAGED_SESSIONS)
        if staged and row["role"] == "user" and (asked := _REQUEST.fullmatch(text)):
            kind = asked[1] if asked[1] in KINDS else None
            fields |= {"type": "atom", "kind": kind, "text": asked[2], "why": asked[3]}
            atom = self._record("messages", line, row, **fields)
            self._requests[session, f"Understood. {asked[2].strip()}"] = atom
            yield atom
        elif request := self._requests.pop((session, text), None):
            self.echoes[request.source_id or ""] = row["id"]
            yield Skip("echo of a request to remember")
        elif text:
            fields |= {"type": "turn", "text": text, "speaker": row["role"]}
            yield self._record("messages", line, row, **fields)
        else:
            yield Skip("no text")

    def _atom(self, line: int | None, row: Json) -> Iterator[Item]:
        row = _respelt(row)
        yield self._record(
            "atoms",
            line,
            row,
            type="atom",
            kind=_KINDS.get(row.get("type", "")),
            text=row["content"],
            at=self._reading.time(row.get("updated_at"), row.get("created_at"), default=self._at),
            stated_by="inferred",
            extra=rest(row, "id", "content", "session_id", "updated_at"),
        )

    def page(self, profile: Json, name: str, text: str, line: int | None = None) -> Item:
        """The persona, or the scene in a file of this name."""
        meta = _META.match(text := text.replace("\r\n", "\n"))
        lines = (line.partition(":") for line in (meta[1] if meta else "").splitlines())
        fields: Json = {name.strip(): value.strip() for name, _, value in lines if value.strip()}
        if str(fields.get("heat")).isdecimal():
            fields["heat"] = int(fields["heat"])
        if not (body := text[meta.end() if meta else 0 :].strip()):
            return Skip("no text")
        title = name.rpartition("/")[2].removesuffix(".md")
        path = page_path(title if name == "persona.md" else f"scenarios/{title}")
        team, agent = profile.get("team"), profile.get("agent")
        return imported(
            NAME,
            f"pages/{team}/{agent}",
            name,
            type="page",
            text=body,
            title=title,
            key=path,
            kind=page_type(path),
            at=self._reading.time(fields.get("updated"), fields.get("created"), default=self._at),
            scope=scope_of(team, agent),
            file=self._file,
            line=line,
            extra=rest(fields, "updated"),
        )


def _session(row: Json) -> str:
    given = row.get("session_id")
    return str(given if given and given != "default" else row.get("session_key") or "")
