"""Spaces, their roles, and the ids of records in another space."""

import re

from memkernel.model.errors import BadInput

PERSONAL = "personal"
ROLES = ("viewer", "editor", "admin", "owner")
# A guest is no member, and sees only the pages that were granted.
GUEST = "guest"
READERS = (GUEST, "viewer")
# A promotion goes to one of these scopes, or else to a space.
WIDER_SCOPES = ("project", "host", "global")

_RESERVED = (PERSONAL, *WIDER_SCOPES)
_NAME = re.compile(r"[a-z0-9][a-z0-9_-]{0,39}", re.ASCII)
_QUALIFIED = re.compile(r"([a-z0-9][a-z0-9_-]{0,39}|~[^/]+)/([tapc][1-9]\d{0,17})", re.I | re.A)


def typed_name(given: object) -> str:
    """Someone else's personal space is ~ and their name, whose case matters."""
    if not isinstance(given, str) or not given.strip():
        raise BadInput("Give the name of a space, as the list of spaces shows it.")
    name = given.strip()
    return name if name.startswith("~") else name.lower()


def checked_new_name(given: object) -> str:
    if not _NAME.fullmatch(name := typed_name(given)) or name in _RESERVED:
        raise BadInput(
            "A space's name has up to 40 letters, digits, - and _, starts with a letter or digit, "
            f"and is none of {', '.join(_RESERVED)}. Choose another."
        )
    return name


def qualified(space: str, id_: str) -> str:
    return f"{space}/{id_}"


def split_id(given: str) -> tuple[str | None, str]:
    """The space that an id such as lab/a17 names, if it names one, and the rest."""
    match = _QUALIFIED.fullmatch(given.strip())
    return (typed_name(match[1]), match[2].lower()) if match else (None, given)
