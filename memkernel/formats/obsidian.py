"""Obsidian vaults: notes in a folder that has .obsidian in it."""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from memkernel.formats import notes
from memkernel.formats.reading import WRONG_SHAPE, Reader, json_document


def _places(project: Path) -> Iterator[Path]:
    """The vaults that Obsidian has opened."""
    from platformdirs import user_config_path

    settings = user_config_path("obsidian", appauthor=False, roaming=True) / "obsidian.json"
    with suppress(OSError, *WRONG_SHAPE):
        yield from [Path(vault["path"]) for vault in json_document(settings)["vaults"].values()]


READER = Reader(
    name="obsidian",
    suffixes=notes.SUFFIXES,
    recognises=lambda file: notes.is_markdown(file) and notes.vault_of(file) is not None,
    read=notes.read,
    places=_places,
)
