"""instantKV: seeds, checkpoints, and the items that its HTTP API lists."""

from collections.abc import Iterable, Iterator
from datetime import datetime
from pathlib import Path
from typing import Any

from memkernel.formats.reading import (
    Deleted,
    Item,
    Partial,
    Reader,
    Reading,
    Relation,
    Source,
    each,
    first_item,
    imported,
    namespace_identity,
    objects_in,
    rest,
)
from memkernel.formats.sources import lined
from memkernel.memory.keys import SUPERSEDES
from memkernel.model.commitments import commitment_details
from memkernel.model.errors import BadInput
from memkernel.model.paths import page_path
from memkernel.model.records import KINDS, Record

NAME = "instantkv"
DEFAULT_NAMESPACE = "knowledge"

Json = dict[str, Any]

_SECTIONS = {
    "goal": "Goal",
    "summary": "Summary",
    "constraints": "Constraints",
    "decisions": "Decisions",
    "open_tasks": "Open tasks",
    "next_action": "Next action",
}


def recognises(file: Source) -> bool:
    first = first_item(file.preview)
    is_seed = any(row.keys() == {"key", "content"} for row in objects_in(file.preview))
    is_item = "_instantkv_memory" in first_item(first_item(first.get("items", first)).get("memory"))
    return is_seed or is_item or {"items", "scanned"} <= first.keys() or "capsule" in first


def read(source: Source, reading: Reading) -> Iterator[Item]:
    if source.path.is_dir():
        raise BadInput(
            "Only instantKV can read its own database. Start it, then import its URL, such as "
            "http://127.0.0.1:8080, with --format instantkv."
        )
    document = source.located()
    items = Items(reading, str(source.path), source.modified)
    # A saved page is one of several, and a seed or a checkpoint says nothing of the rest.
    yield Partial()
    rows = document.get("items", [document]) if isinstance(document, dict) else document
    yield from items.read(rows)


class Items:
    def __init__(
        self, reading: Reading, file: str, at: datetime, namespace: str = DEFAULT_NAMESPACE
    ) -> None:
        self._reading, self._file, self._at, self._namespace = reading, file, at, namespace
        self._line: int | None = None

    def read(self, rows: Iterable[Json]) -> Iterator[Item]:
        return each(lined(rows), self._file, self._row)

    def _row(self, line: int | None, row: Json) -> Iterable[Item]:
        self._line = line
        if "capsule" in row:
            return self._checkpoint(row)
        if "memory" not in row:
            seeded = {"content": row["content"], "topic": "profile", "tags": ["about-me"]}
            # What the server holds under a key wins over its seed, which has no time of its own.
            return [self._plain({"key": row["key"], "memory": seeded})]
        slot = (row["memory"].get("metadata") or {}).get("_memory_controller")
        return self._slot(row, slot) if slot else [self._plain(row)]

    def _record(self, key: str, /, **fields: Any) -> Record:
        scope = NAME if self._namespace == DEFAULT_NAMESPACE else f"{NAME}:{self._namespace}"
        defaults: Json = {"type": "atom", "scope": scope, "file": self._file, "at": self._at}
        defaults["line"] = self._line
        return imported(NAME, f"{self._namespace}/{key}", key, **defaults | fields)

    def _plain(self, item: Json) -> Record:
        memory = item["memory"]
        times = item.get("written_at_ms"), memory.get("occurred_at_ms")
        return self._record(
            item["key"],
            text=memory["content"],
            at=self._reading.time(*reversed(times), default=self._at),
            expires=self._reading.optional_time(item.get("expires_at_ms")),
            tags=memory.get("tags"),
            extra=rest(item, "key", "memory", "expires_at_ms")
            | rest(memory, "_instantkv_memory", "content", "tags", "occurred_at_ms"),
        )

    def _slot(self, item: Json, slot: Json) -> Iterator[Item]:
        namespace = f"{self._namespace}/{item['key']}"
        if slot["state"] == "forgotten":
            yield Deleted(namespace_identity(NAME, namespace))
            return
        rivals = slot.get("conflicts") or []
        current = self._observed(item, slot, slot["current"], "contested" if rivals else "current")
        for past in slot.get("history") or []:
            old = self._observed(item, slot, past["observation"], "superseded")
            old.valid_until = max(old.at, current.at)
            yield old
            yield Relation(current.identity or b"", old.identity or b"", SUPERSEDES)
        yield current
        yield from (self._observed(item, slot, rival, "contested") for rival in rivals)

    def _observed(self, item: Json, slot: Json, observation: Json, status: str) -> Record:
        said = observation["source"]
        return self._record(
            item["key"],
            part=f"{said['id']}\0{observation['value']}",
            text=str(observation["value"]),
            key=f"{slot['entity']} / {slot['attribute']}",
            kind=observation.get("kind") if observation.get("kind") in KINDS else None,
            status=status,
            scope=f"{NAME}:{slot['scope']}",
            at=self._reading.time(said.get("occurred_at_ms"), default=self._at),
            expires=self._reading.optional_time(observation.get("valid_until_ms")),
            quote=said.get("text"),
            stated_by="person" if said.get("role") == "user" else "agent",
            extra={"said_in": said["id"]},
        )

    def _checkpoint(self, checkpoint: Json) -> Iterator[Item]:
        capsule, id_ = checkpoint["capsule"], checkpoint["id"]
        sections = [
            f"## {heading}\n\n"
            + ("\n".join(f"- {v}" for v in told) if isinstance(told, list) else told)
            for name, heading in _SECTIONS.items()
            if (told := capsule.get(name))
        ]
        shared = {"session": checkpoint.get("session_id"), "speaker": checkpoint.get("agent_id")}
        yield self._record(
            id_,
            part="checkpoint",
            type="page",
            kind="checkpoint",
            key=page_path(f"checkpoints/{id_}"),
            title=f"Checkpoint {id_}",
            text="\n\n".join(sections),
            extra=rest(checkpoint, "id", "capsule", "session_id", "agent_id")
            | rest(capsule, *_SECTIONS),
            **shared,
        )
        for task in dict.fromkeys(capsule.get("open_tasks") or []):
            details = commitment_details(owner="agent")
            yield self._record(
                id_, part=f"task\0{task}", type="commitment", text=task, details=details, **shared
            )


def _places(project: Path) -> list[Path]:
    folders = (Path.home() / ".local/share/instantkv/opencode", project)
    return [
        folder / ".instantkv" / name for folder in folders for name in ("data", "demo-seed.json")
    ]


READER = Reader(
    name=NAME,
    suffixes=(".json",),
    recognises=recognises,
    claims=lambda folder: folder.path.match(".instantkv/data"),
    read=read,
    places=_places,
)
