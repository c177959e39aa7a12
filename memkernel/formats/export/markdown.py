"""A Markdown folder that is the same from one run to the next, until the store changes."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from memkernel.curation.publishing import Contents, Exported, flush, publish
from memkernel.formats import own_markdown
from memkernel.formats.export import layout, outline
from memkernel.formats.export.folder import Folder, files_in
from memkernel.formats.export.layout import MANIFEST, Manifest
from memkernel.formats.export.lossless import json_line
from memkernel.formats.export.selection import Selection
from memkernel.formats.sources import Source
from memkernel.memory.access import Access
from memkernel.model.errors import BadInput
from memkernel.model.records import LIVE, Record
from memkernel.model.scopes import GLOBAL
from memkernel.model.views import counted
from memkernel.store import revisions
from memkernel.store.store import Transaction

KIND = "Markdown export"

_TYPES = frozenset(("atom", "page", "commitment"))
_BESIDE_A_NEW_EXPORT = (".", "readme", "license")
_UNSHOWN = ("at", "title", "expires", "stated_by", "source", "source_id")
_UNSHOWN_OF = {
    "atom": (),
    "page": ("key", "kind", "tags", "details"),
    "commitment": ("tags", "details"),
}


def export(access: Access, selection: Selection, path: Path, *, overwrite: bool) -> Exported:
    wanted = selection.wanted
    if "turn" in wanted.types or (selection.numbers is None and wanted.statuses - set(LIVE)):
        raise BadInput(
            "Markdown holds only the atoms, pages and commitments that are in force. "
            "Export turns and other statuses as .jsonl or .csv."
        )
    statuses = wanted.statuses & set(LIVE)
    shown = replace(
        selection, wanted=replace(wanted, types=wanted.types or _TYPES, statuses=statuses)
    )

    def draft(staging: Path) -> tuple[Contents, Callable[[], object]]:
        old = _replaceable(access, path, overwrite=overwrite)
        with selection.store.read() as tx:
            manifest, files = _render(tx, shown)
            turns = sum(n for (type_, _, _), n in revisions.census(tx).items() if type_ == "turn")
        root = staging / "export"
        changed = [
            name for name, text in files.items() if not (_holds(path, name, text) and name in old)
        ]
        # Some file systems take Tides.md for tides.md.
        ours = {name.casefold() for name in old}
        for name in changed:
            if not overwrite and name.casefold() not in ours and (path / name).exists():
                raise _foreign(path)
            _write(root, name, files[name])
        notes = [f"Markdown has no place for turns: {turns:,} were left out."] if turns else []
        numbers = [int(id_[1:]) for id_ in manifest.records]
        gone = old - files.keys()
        return Contents(len(numbers), numbers, notes), lambda: _swap(root, path, changed, gone)

    return publish(access, KIND, path, draft)


def _foreign(path: Path) -> BadInput:
    return BadInput(
        f"{path} holds files that are not a Markdown export. Choose a new or empty folder, "
        "or write among them with overwrite=True (--overwrite)."
    )


def _replaceable(access: Access, path: Path, *, overwrite: bool) -> set[str]:
    """The files of the earlier export in this folder, once none of them holds unsaved work."""
    if path.exists() and not path.is_dir():
        raise BadInput(f"{path} is a file, and a Markdown export is a folder. Choose another path.")
    if not (path / MANIFEST).exists():
        names = [entry.name.lower() for entry in path.iterdir()] if path.exists() else []
        if not overwrite and not all(name.startswith(_BESIDE_A_NEW_EXPORT) for name in names):
            raise _foreign(path)
        return set()
    try:
        folder = Folder(Source(path, path))
        edits = 0 if overwrite else own_markdown.unimported(access, folder)
    except BadInput:
        if not overwrite:
            raise
        # With its manifest damaged, only the layout tells which files were ours.
        guessed = Manifest(scopes=dict.fromkeys(layout.scope_folders(path), ""))
        return _names(path, files_in(Source(path, path), guessed))
    if edits:
        raise BadInput(
            f"{path} has {counted(edits, 'change')} that the store lacks. Import the folder "
            "first, or discard them with overwrite=True (--overwrite)."
        )
    return _names(path, folder.files)


def _names(root: Path, files: dict[str, Source]) -> set[str]:
    return {MANIFEST, *(file.path.relative_to(root).as_posix() for file in files.values())}


def _render(tx: Transaction, selection: Selection) -> tuple[Manifest, dict[str, str]]:
    manifest, files = Manifest(layout.store_mark(tx)), dict[str, str]()
    by_scope: dict[str, list[tuple[Record, bytes]]] = defaultdict(list)
    for record, identity in selection.records(tx):
        by_scope[record.scope].append((record, identity))
    for scope in sorted(by_scope):
        manifest.scopes[folder := layout.folder_of(scope)] = scope
        lists: dict[str, list[Record]] = defaultdict(list)
        # Pages come first, because one may be the project's DECISIONS.md.
        for record, identity in sorted(by_scope[scope], key=lambda pair: pair[0].type != "page"):
            name, fields = _file_of(record, folder, files), outline.fields_of(record)
            if record.type == "page":
                files[name] = fields["text"] + "\n"
            else:
                lists[name].append(record)
            unshown = {
                n: v for n in (*_UNSHOWN, *_UNSHOWN_OF[record.type]) if (v := getattr(record, n))
            }
            marks = {"file": name, "digest": outline.digest(fields), "identity": identity.hex()}
            manifest.records[record.id] = {"id": record.id, **marks, **unshown}
        files |= {name: "".join(_list(name, scope, own)) for name, own in lists.items()}
    header: dict[str, Any] = {
        "format": layout.FORMAT,
        "version": layout.VERSION,
        "store": manifest.store,
    }
    folders = ({"folder": folder, "scope": scope} for folder, scope in manifest.scopes.items())
    files[MANIFEST] = "".join(map(json_line, [header, *folders, *manifest.records.values()]))
    return manifest, files


def _file_of(record: Record, folder: str, pages: dict[str, str]) -> str:
    if record.type == "page":
        name = layout.page_file(folder, record)
        return f"{folder}/wiki/{record.id}.{record.id}.md" if name in pages else name
    if record.type == "commitment":
        return f"{folder}/{layout.COMMITMENTS}"
    ledger = f"{folder}/{layout.DECISIONS}"
    in_ledger = record.kind == "decision" and folder.startswith("projects/") and ledger not in pages
    return ledger if in_ledger else layout.atoms_file(folder)


def _list(name: str, scope: str, records: list[Record]) -> Iterator[str]:
    if records[0].type == "commitment":
        yield "# Commitments\n\n"
        yield from map(outline.bullet, records)
    elif name.endswith(f"/{layout.DECISIONS}"):
        yield "# Project Decisions\n\n## Active Decisions\n"
        yield from map(outline.decision, records)
    else:
        prefix = scope.partition(":")[0]
        named = prefix in (GLOBAL, "host", "project")
        yield f"# {prefix.capitalize()} Memory\n" if named else "# Memory\n"
        for kind, heading in outline.HEADINGS.items():
            if own := [record for record in records if outline.kind_of(record) == kind]:
                yield f"\n## {heading}\n\n"
                yield from map(outline.bullet, own)


def _holds(root: Path, name: str, text: str) -> bool:
    file = root / name
    if file.resolve() != file:
        raise BadInput(f"{file} is reached through a link, which exports do not follow.")
    return file.is_file() and file.read_bytes() == text.encode()


def _make_folders(folder: Path) -> None:
    # Given parents=True, only the last folder would be private.
    for missing in reversed([f for f in (folder, *folder.parents) if not f.exists()]):
        missing.mkdir(mode=0o700)


def _write(root: Path, name: str, text: str) -> None:
    _make_folders((file := root / name).parent)
    file.touch(mode=0o600)
    file.write_bytes(text.encode())
    flush(file)


def _swap(root: Path, path: Path, changed: list[str], gone: set[str]) -> None:
    """A new folder appears whole. In an old one each file does, and the manifest last."""
    if not path.exists():
        root.replace(path)
        return
    for name in gone:
        (path / name).unlink(missing_ok=True)
        # A folder's name may be one that was forgotten.
        with suppress(OSError):
            for folder in Path(name).parents[:-1]:
                (path / folder).rmdir()
    for name in changed:
        _make_folders((path / name).parent)
        (root / name).replace(path / name)
