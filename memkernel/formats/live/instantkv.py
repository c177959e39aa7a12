"""instantKV's HTTP API."""

from collections.abc import Iterator, Sequence
from typing import Any
from urllib.parse import quote

from memkernel.formats.instantkv import DEFAULT_NAMESPACE, NAME, Items
from memkernel.formats.live.servers import PAGES, PASSES, Advance, Entry, Server, Service
from memkernel.formats.reading import Item, Reading
from memkernel.model.records import Record

_PAGE = {"limit": 100, "max_bytes": 65_536}
# Gone already, or changed since it was read. Reading back tells which.
_NOT_DELETED = (404, 409, 412)


def _namespace(server: Server) -> str:
    return server.settings.get("namespace", DEFAULT_NAMESPACE)


def _memories(server: Server) -> str:
    return f"/v1/namespaces/{quote(_namespace(server), safe='')}/memories"


def _listed(server: Server, advance: Advance) -> list[dict[str, Any]]:
    """Every item, oldest first.

    Rewriting an item moves it, perhaps to a page that was already read, where it would seem to be
    deleted. So a listing counts only once the next one agrees with it.
    """
    before = _one_pass(server, advance)
    for _ in range(PASSES):
        if (items := _one_pass(server, lambda done: None)).keys() == before.keys():
            return list(reversed(items.values()))
        before = items
    raise server.restless()


def _one_pass(server: Server, advance: Advance) -> dict[str, dict[str, Any]]:
    items: dict[str, dict[str, Any]] = {}
    cursors: set[str] = set()
    position: dict[str, str] = {}
    while len(cursors) < PAGES:
        page = server.request("GET", _memories(server), params=_PAGE | position).body
        items |= {item["key"]: item for item in page["items"]}
        advance(len(page["items"]))
        # A page can be empty and still not be the last.
        if (cursor := page["next_cursor"]) is None:
            return items
        if cursor in cursors:
            break
        cursors.add(cursor)
        position = {"cursor": cursor}
    raise server.unexpected("pages without end")


def _items(server: Server, reading: Reading) -> Items:
    return Items(reading, server.address, reading.clock.now(), _namespace(server))


def read(server: Server, reading: Reading, advance: Advance) -> Iterator[Item]:
    return _items(server, reading).read(_listed(server, advance))


def entries(server: Server, reading: Reading) -> Iterator[Entry]:
    items = _items(server, reading)
    for item in _listed(server, lambda done: None):
        records = tuple(r for r in items.read([item]) if isinstance(r, Record))
        yield Entry("memory", (item["key"],), str(item["revision"]), records)


def delete(server: Server, doomed: Sequence[Entry]) -> None:
    for entry in doomed:
        # Left as it is, a key such as .. would be taken for a step up the path.
        key = quote(entry.ids[0], safe="").replace(".", "%2E")
        server.request(
            "DELETE",
            f"{_memories(server)}/{key}",
            headers={"If-Match": f'"{entry.revision}"'},
            expected=(200, 202, 204, *_NOT_DELETED),
        )


SERVICE = Service(NAME, "INSTANTKV_APP_TOKEN", ("namespace",), read, entries, delete)
