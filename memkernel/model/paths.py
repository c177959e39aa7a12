"""A page's path, and the type that its folder implies."""

import regex

from memkernel.text.folding import fold
from memkernel.text.secrets import mask_secrets

SEGMENTS = 4
SEGMENT_CHARACTERS = 64

CHARTER = "project/charter"

FOLDERS = {
    "people": "person",
    "projects": "project",
    "teams": "team",
    "topics": "topic",
    "runbooks": "runbook",
    "decisions": "decision",
    "glossary": "glossary",
    "journal": "journal",
    "index": "index",
    "meetings": "meeting",
    "scenarios": "scenario",
    "project": "state",
    "checkpoints": "checkpoint",
}
PAGE_TYPES = tuple(FOLDERS.values())

_WORD = regex.compile(r"[\p{L}\p{N}\p{M}]+")
# Without these, C, C++ and C# would be one page.
_SIGNS = str.maketrans({"+": " plus ", "#": " sharp ", "'": ""})


def segments(name: str) -> list[str]:
    parts = fold(name).translate(_SIGNS).removesuffix(".md").split("/")
    return list(filter(None, ("-".join(_WORD.findall(part)) for part in parts)))


def page_path(name: str) -> str:
    """The path for a title or a file name, shortened to fit. Empty if it has no letter or digit."""
    # Once it is spelled as a path, a secret can no longer be told.
    parts = segments(mask_secrets(name))
    return "/".join(part[:SEGMENT_CHARACTERS].rstrip("-") for part in parts[-SEGMENTS:])


def page_type(path: str) -> str:
    folder, _, rest = path.partition("/")
    return FOLDERS.get(folder, "topic") if rest or folder in ("index", "glossary") else "topic"
