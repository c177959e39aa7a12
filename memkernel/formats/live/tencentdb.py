"""The /v3 API of TencentDB Agent Memory, and of opencode-mem's gateway."""

from collections.abc import Iterator, Sequence
from typing import Any

from memkernel.formats.live.servers import (
    PAGES,
    PASSES,
    Advance,
    Entry,
    Server,
    ServerError,
    Service,
)
from memkernel.formats.reading import Item, Reading
from memkernel.formats.tencent_rows import NAME, Json, Rows
from memkernel.model.errors import BadInput
from memkernel.model.records import Record

_IDENTITY = ("team_id", "agent_id", "user_id")
_PAGE_SIZE = 100
_DELETED_AT_ONCE = 5_000
# For each kind: the field that lists its rows, and the one that names those to delete.
_KINDS = {"conversation": ("messages", "message_ids"), "atomic": ("items", "ids")}


def _identity(server: Server) -> Json:
    return {name: server.settings[name] for name in _IDENTITY if name in server.settings}


def _call(server: Server, action: str, **body: Any) -> Any:
    service = server.settings.get("service_id", "default")
    reply = server.request(
        "POST",
        f"/v3/{action}",
        json=_identity(server) | body,
        headers={"x-tdai-service-id": service},
        expected=(200, 422),
    )
    code = reply.status if reply.status == 422 else int(reply.body["code"])
    if code == 422 and len(_identity(server)) < len(_IDENTITY):
        raise BadInput(
            f"{server.base} needs to know whose memory to read. End the URL with "
            "?team_id=TEAM&agent_id=AGENT&user_id=USER."
        )
    if code:
        raise ServerError(f"{server.base} refused {action} with code {code}. Check its log.")
    return reply.body["data"]


def _listed(server: Server, kind: str, advance: Advance) -> list[Json]:
    """Every row, oldest first.

    Offsets count from the newest row, so a write in between repeats a row or hides one. A pass
    counts only if it found as many rows as every page said there were.
    """
    for _ in range(PASSES):
        rows: dict[str, Json] = {}
        totals, offset = set(), 0
        for _ in range(PAGES):
            data = _call(server, f"{kind}/query", limit=_PAGE_SIZE, offset=offset)
            page = data[_KINDS[kind][0]]
            totals.add(data["total"])
            before = len(rows)
            rows |= {row["id"]: _identity(server) | row for row in page}
            offset += len(page)
            advance(len(page))
            if len(rows) == before or offset >= data["total"]:
                break
        if totals == {len(rows)}:
            return list(reversed(rows.values()))
    raise server.restless()


def _rows(server: Server, reading: Reading) -> Rows:
    return Rows(reading, server.address, reading.clock.now())


def read(server: Server, reading: Reading, advance: Advance) -> Iterator[Item]:
    rows = _rows(server, reading)
    yield from rows.messages((None, row) for row in _listed(server, "conversation", advance))
    yield from rows.atoms((None, row) for row in _listed(server, "atomic", advance))
    profile = {name: server.settings.get(f"{name}_id") for name in ("team", "agent")}
    for entry in _call(server, "scenario/ls")["entries"]:
        if not entry["path"].endswith("/"):
            text = _call(server, "scenario/read", path=entry["path"])["content"]
            yield rows.page(profile, entry["path"].removeprefix("scene_blocks/"), text or "")
    if persona := _call(server, "core/read")["content"]:
        yield rows.page(profile, "persona.md", persona)


def entries(server: Server, reading: Reading) -> Iterator[Entry]:
    rows = _rows(server, reading)
    for kind, parse in (("conversation", rows.messages), ("atomic", rows.atoms)):
        listed = _listed(server, kind, lambda done: None)
        parsed = [(row, list(parse([(None, row)]))) for row in listed]
        for row, items in parsed:
            records = tuple(item for item in items if isinstance(item, Record))
            ids = (row["id"], *filter(None, [rows.echoes.get(row["id"])]))
            yield Entry(kind, ids, f"{row.get('version')}\0{row.get('content')}", records)


def delete(server: Server, doomed: Sequence[Entry]) -> None:
    for kind, (_, field) in _KINDS.items():
        ids = [id_ for entry in doomed if entry.kind == kind for id_ in entry.ids]
        for start in range(0, len(ids), _DELETED_AT_ONCE):
            _call(server, f"{kind}/delete", **{field: ids[start : start + _DELETED_AT_ONCE]})


SERVICE = Service(NAME, "TDAI_TOKEN", (*_IDENTITY, "service_id"), read, entries, delete)
