"""Reading a Markdown export: its manifest, and the entries of its files."""

import re
from collections.abc import Iterator
from dataclasses import replace
from hashlib import blake2b
from typing import Any

from memkernel.formats import own_entries as checked
from memkernel.formats.export import layout, outline
from memkernel.formats.export.layout import MANIFEST, Manifest
from memkernel.formats.export.outline import Entry
from memkernel.formats.reading import Skip, Source
from memkernel.model.errors import BadInput
from memkernel.model.records import TYPES, Record

FILE_BYTES = 256 * 2**20

_MERGE_CONFLICT = re.compile(r"^<{7} ", re.MULTILINE)
_TYPE_OF = {type_[0]: type_ for type_ in TYPES}


def files_in(folder: Source, manifest: Manifest) -> dict[str, Source]:
    """The files that the layout gives a meaning, by their names in the folder."""
    named = {
        file.path.relative_to(folder.path).with_suffix(".md").as_posix(): file
        for file in folder.files("*.[mM][dD]")
    }
    return {name: file for name, file in named.items() if manifest.role(name)}


class Folder:
    def __init__(self, source: Source) -> None:
        self.source, self.manifest = source, Manifest()
        # What the manifest says of each record, as a record without its text.
        self.listed: dict[str, Record] = {}
        file = source.at(source.path / MANIFEST)
        for line, row in file.rows():
            try:
                self._take(row, first=not self.manifest.store)
            except BadInput as error:
                raise BadInput(
                    f"{file.location}, line {line}: {error}. Nothing was changed. Take the "
                    "manifest back from version control, or export again with --overwrite."
                ) from None
        self.files = files_in(source, self.manifest)
        # What people add is known by its wording, until the next export gives it a mark.
        listing = repr([(id_, r.identity, r.text) for id_, r in self.listed.items()])
        self.edition = blake2b(f"{self.manifest.store}{listing}".encode()).hexdigest()

    def _take(self, row: dict[str, Any] | Skip, *, first: bool) -> None:
        manifest = self.manifest
        if isinstance(row, Skip):
            raise BadInput("it is not a whole JSON object")
        if first:
            if checked.number(row, "version", 1) > layout.VERSION:
                raise BadInput("it is from a newer memkernel")
            manifest.store = checked.words(row, "store")
        elif "folder" in row:
            manifest.scopes[checked.words(row, "folder")] = checked.words(row, "scope")
        else:
            id_, file = checked.record_id(row, "id"), checked.words(row, "file")
            if (role := manifest.role(file)) is None or id_[0] == "t":
                raise BadInput("its file is no part of an export")
            known = {"type": _TYPE_OF[id_[0]], "scope": role[0], "known_from": row.get("at")}
            fields = {name: value for name, value in row.items() if name != "digest"}
            record = checked.revision(fields | known | {"text": checked.words(row, "digest")})
            self.listed[id_] = replace(record, identity=checked.identity(row.get("identity")))

    def entries(self) -> Iterator[tuple[Entry, str, str] | Skip]:
        """Each entry, with its file's name and scope."""
        pages = {r.file: id_ for id_, r in self.listed.items() if r.type == "page"}
        for name, file in self.files.items():
            scope, type_, _ = self.manifest.role(name) or ("", "", None)
            text = file.text(FILE_BYTES)
            exported = self.listed[pages[name]].text if name in pages else None
            marker = _MERGE_CONFLICT.search(text)
            if marker and outline.digest(outline.tidied({"text": text})) != exported:
                line = text.count("\n", 0, marker.start()) + 1
                raise BadInput(f"{file.location}, line {line} starts a merge conflict. Resolve it.")
            if name in pages or type_ == "page":
                if fields := outline.tidied({"text": text}):
                    yield Entry("page", 1, fields, pages.get(name)), name, scope
                continue
            kind = "decision" if name.endswith(layout.DECISIONS) else "fact"
            for entry in outline.entries(text, type_, kind):
                if isinstance(entry, Entry):
                    yield entry, name, scope
                else:
                    yield Skip("text outside any bullet", str(file.path), entry, problem=True)
