"""Showing a change to a host's configuration, and making it: backed up, and all or nothing."""

import os
import tempfile
import time
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from difflib import unified_diff
from pathlib import Path
from typing import Any, NamedTuple

from memkernel.agents.settings import Settings
from memkernel.agents.setup.hosts import HOSTS, Wanted
from memkernel.agents.setup.parts import BACKUP, Part
from memkernel.agents.state import State
from memkernel.curation.publishing import flush, replace_text, writing_to
from memkernel.front.locations import is_default, store_location, store_path, store_url
from memkernel.memory import register
from memkernel.model.addresses import has_password
from memkernel.model.errors import BadInput, MemkernelError, Stale
from memkernel.model.views import Document, Shown, View
from memkernel.search.embedders import choose_embedder
from memkernel.text.phrases import Matcher
from memkernel.text.secrets import mask_secrets

_LINE_CHARACTERS = 400


class Edit(NamedTuple):
    part: Part
    before: str
    after: str

    def diff(self) -> list[str]:
        """With no context, since the lines around ours can hold other programs' keys."""
        old, new, name = self.before.splitlines(), self.after.splitlines(), str(self.part.path)
        lines = unified_diff(old, new, name, name, n=0, lineterm="")
        return [mask_secrets(line)[:_LINE_CHARACTERS] for line in lines]


@dataclass(frozen=True, repr=False)
class Change(Shown):
    wanted: Wanted
    edits: Sequence[Edit]
    removing: bool
    applied: bool = False
    backups: Sequence[Path] = field(default=())

    def data(self) -> dict[str, Any]:
        return {
            "host": self.wanted.host,
            "applied": self.applied,
            "changes": {str(edit.part.path): edit.diff() for edit in self.edits},
            "backups": list(map(str, self.backups)),
        }

    def view(self) -> View:
        title = HOSTS[self.wanted.host].title
        if not self.edits:
            state = "has no memkernel entries" if self.removing else "is already set up"
            return View(f"{title} {state}. Nothing was changed.")
        if not self.applied:
            lines = [line for edit in self.edits for line in edit.diff()]
            return View(f"The change to {title}:", document=Document.of_diff(lines))
        done = f"Removed memkernel from {title}" if self.removing else f"Set up {title}"
        notes = [f"The file as it was: {backup}" for backup in self.backups]
        return View(f"{done}. Restart it for that to take effect.", notes=notes)

    def apply(self) -> "Change":
        if not self.edits:
            return self
        settings = self.wanted.settings
        if not self.removing:
            with settings.open(background=False) as memory:
                settings.agent(memory, self.wanted.host, "mcp")
        backups = _write_all(self.edits)
        state = State(store_path(settings.store))
        if self.wanted.capture and not self.removing:
            state.begin(self.wanted.host, time.time())
        else:
            state.end(self.wanted.host)
        # A host may keep prompts in its configuration, so a forget must search these copies.
        with (
            suppress(MemkernelError),
            replace(settings, create=False).open(embedder=None, background=False) as memory,
            memory._access.write() as tx,
        ):
            register.places(tx, backups, Matcher.of())
        return replace(self, applied=True, backups=backups)


def wanted_for(host: str, settings: Settings, *, capture: bool = True) -> Wanted:
    """A host has neither this folder nor these variables, so what they mean is written out."""
    embedder = settings.embedder or os.environ.get("MEMKERNEL_EMBEDDER") or None
    choose_embedder(embedder)
    if embedder and Path(embedder).expanduser().is_dir():
        embedder = str(Path(embedder).expanduser().resolve())
    store = store_location(settings.store)
    create = settings.create or is_default(settings.store)
    settings = replace(settings, store=store, create=create, embedder=embedder)
    return Wanted(host, settings, capture and not settings.read_only)


def refuse_password(settings: Settings) -> None:
    if has_password(store_url(settings.store) or ""):
        raise BadInput(
            "The host's configuration would hold that password. Put it in ~/.pgpass, "
            "and give the URL without it."
        )


def change(wanted: Wanted, *, remove: bool) -> Change:
    edits = []
    for part in HOSTS[wanted.host].parts(wanted):
        before = part.read()
        after = part.changed(before, remove=remove)
        # Reading it back refuses an edit that would leave the host without its configuration.
        if bool(part.commands(after)) == remove:
            raise part.refusal("memkernel's entry is written in a way that setup cannot change")
        edits += [Edit(part, before, after)] if after != before else []
    return Change(wanted, edits, remove)


def _write_all(edits: Sequence[Edit]) -> list[Path]:
    for part, before, _ in edits:
        if part.read() != before:
            raise Stale(f"{part.path} has just changed. Nothing was written. Run setup again.")
        if part.path.exists() and not os.access(part.path, os.W_OK):
            raise BadInput(f"{part.path} is read-only. Nothing was written. Make it writable.")
    backups = [_back_up(edit) for edit in edits if edit.before]
    done: list[Edit] = []
    try:
        for edit in edits:
            replace_text(edit.part.path, edit.after)
            done.append(edit)
    except BaseException:
        for part, before, _ in done:
            if before:
                replace_text(part.path, before)
            else:
                part.path.unlink()
        raise
    return backups


def _back_up(edit: Edit) -> Path:
    path = edit.part.path
    prefix = f"{edit.part.backup_prefix}{time.strftime('%Y%m%d-%H%M%S')}-"
    with writing_to(path.parent):
        handle, name = tempfile.mkstemp(BACKUP, prefix, path.parent)
        with os.fdopen(handle, "wb") as file:
            file.write(edit.before.encode())
        flush(Path(name))
    return Path(name)
