"""TencentDB Agent Memory: its data folder, its database alone, or saved replies of its API."""

from collections.abc import Iterable, Iterator
from functools import partial
from itertools import islice
from pathlib import Path
from urllib.parse import unquote

from memkernel.formats import databases
from memkernel.formats.reading import (
    Item,
    Partial,
    Reader,
    Reading,
    Relation,
    Skip,
    Source,
    attempt,
    each,
    first_item,
    home,
)
from memkernel.formats.sources import DATABASE_SUFFIXES, is_plain, lined
from memkernel.formats.tencent_rows import NAME, Json, Rows, atom_identity, message_identity
from memkernel.model.errors import BadInput
from memkernel.model.records import Record

_DATABASE = "vectors.db"
_TABLES = {"l0_conversations", "l1_records"}


def claims(folder: Source) -> bool:
    database = folder.at(folder.path / _DATABASE)
    if is_plain(database.path):
        return not _TABLES.isdisjoint(database.tables)
    logs = (folder.at(path) for path in folder.path.glob("conversations/*.jsonl") if is_plain(path))
    return (folder.path / "scene_blocks").is_dir() or any(map(_is_log, islice(logs, 1)))


def _is_log(file: Source) -> bool:
    return {"sessionKey", "id", "content"} <= first_item(file.preview).keys()


def recognises(file: Source) -> bool:
    reply = first_item(file.preview)
    return (
        not _TABLES.isdisjoint(file.tables)
        or {"code", "request_id"} <= reply.keys()
        or _is_log(file)
    )


def read(source: Source, reading: Reading) -> Iterator[Item]:
    if source.path.is_dir():
        yield from _folder(source, reading)
    elif source.tables:
        yield from _database(source, reading)
    elif not _is_log(source):
        yield from _reply(source, reading)
    elif (source.path.parent.parent / _DATABASE).exists():
        raise BadInput(
            f"{source.path} also holds what was replaced or deleted since. Import the folder "
            f"that has {_DATABASE}, which says what is left."
        )
    else:
        yield Partial()
        yield from _log(source, reading)


def _rows(file: Source, reading: Reading) -> Rows:
    return Rows(reading, str(file.path), file.modified)


def _database(file: Source, reading: Reading) -> Iterator[Item]:
    rows = _rows(file, reading)
    with databases.opened(file.path) as db:
        if "l0_conversations" in file.tables:
            yield from rows.messages(db.table("l0_conversations"))
        if "l1_records" in file.tables:
            yield from rows.atoms(db.table("l1_records"))


def _reply(file: Source, reading: Reading) -> Iterator[Item]:
    reply = file.located()
    data = reply.get("data") or {}
    if reply["code"] != 0 or not data.keys() & {"items", "messages"}:
        raise BadInput(f"{file.path} is a reply that lists nothing. Save that of a query.")
    atoms, messages = data.get("items", []), data.get("messages", [])
    cut = data.get("total", 0) > len(atoms) + len(messages)
    yield Partial("A saved reply holds one page of several. Import the others too." if cut else "")
    rows = _rows(file, reading)
    yield from rows.messages(lined(reversed(messages)))
    yield from rows.atoms(lined(reversed(atoms)))


def _log(file: Source, reading: Reading) -> Iterator[Item]:
    if "role" in first_item(file.preview):
        yield from _rows(file, reading).messages(file.rows())
        return
    for item in _rows(file, reading).atoms(file.rows()):
        # Without the database, nothing says which of them were replaced or deleted.
        if isinstance(item, Record):
            item.status = "retired"
        yield item


def _folder(folder: Source, reading: Reading) -> Iterator[Item]:
    database = folder.at(folder.path / _DATABASE)
    logs = [*folder.files("conversations/*.jsonl"), *folder.files("records/*.jsonl")]
    if is_plain(database.path):
        held = set()
        for item in _database(database, reading):
            held.add(item.identity if isinstance(item, Record) else None)
            yield item
        for log in logs:
            yield from each(log.rows(), log.path, lambda line, row: _logged(row, held))
    else:
        yield Partial(
            f"With no {_DATABASE} to say which are still in force, the logged atoms were imported "
            "as retired. Restore those that you want."
        )
        for log in logs:
            yield from _log(log, reading)
    for file in (*folder.files("persona.md"), *folder.files("scene_blocks/*.md")):
        yield from attempt(partial(_page, file, reading), file.path, None)


def _logged(row: Json, held: set[bytes | None]) -> Iterator[Item]:
    """The logs repeat the database, and add only where each atom came from."""
    atom = atom_identity(row["id"])
    if "role" in row:
        yield Skip("logged copy of a row")
    elif atom in held:
        yield Skip("logged copy of a row")
        for id_ in row.get("source_message_ids") or ():
            yield Relation(atom, message_identity(id_), "derived_from")
    else:
        yield Skip("no longer in the database")


def _page(file: Source, reading: Reading) -> Iterable[Item]:
    is_scene = file.path.parent.name == "scene_blocks"
    # A profile's folder is named like team%3AT%7Cagent%3AA.
    labels = unquote(file.path.parents[is_scene].name).split("|")
    profile = dict(label.split(":", 1) for label in labels if ":" in label)
    return [_rows(file, reading).page(profile, file.path.name, file.text(), line=1)]


def _places(project: Path) -> list[Path]:
    usual = home("TDAI_DATA_DIR", "~/.memory-tencentdb/memory-tdai")
    return [usual, Path.home() / ".openclaw/memory-tdai", Path.home() / "memory-tdai"]


READER = Reader(
    name=NAME,
    suffixes=(".json", ".jsonl", ".md", *DATABASE_SUFFIXES),
    recognises=recognises,
    claims=claims,
    read=read,
    places=_places,
)
