"""The URL of a team's store, which may hold a password."""

import re
from hashlib import sha256
from pathlib import Path
from urllib.parse import parse_qs, unquote, urlsplit

from memkernel.model.errors import BadInput

_SCHEME = r"postgres(?:ql)?(?:\+\w+)?://"
_URL = re.compile(rf"\s*{_SCHEME}", re.IGNORECASE)
# Up to the last @, since people leave signs in a password unencoded. {name} is a variable.
_BEFORE_HOST = re.compile(rf"({_SCHEME}[^:/\s]*):(?![{{]\w+[}}]@)\S*@", re.IGNORECASE)
_IN_QUERY = re.compile(r"(?<=[?&])(?:ssl)?password=[^&\s\"']*&?", re.IGNORECASE)


def is_url(location: object) -> bool:
    return isinstance(location, str) and bool(_URL.match(location))


def refuse_as_path(given: object) -> None:
    """An error about a path quotes it, and a database's address may hold a password."""
    if re.search(r"(?i)postgres(?:ql)?(?:\+\w+)?:[/\\]|(?:^|\s)password\s*=", str(given)):
        raise BadInput(
            "That is a database's address, not a path. A team's store is opened by a URL, "
            "given as text, that starts with postgresql://."
        )


def without_password(text: str) -> str:
    """A URL, or any text, without the passwords of the PostgreSQL URLs in it."""
    if not re.search(_SCHEME, text, re.IGNORECASE):
        return text
    if not is_url(text):
        return _BEFORE_HOST.sub(r"\1@", _IN_QUERY.sub("", text))
    whole = re.sub(r"\s", "%20", text.strip())
    whole = re.sub(r"(?i)(?<=[?&])(?:ssl)?password=[^&]*&?", "", whole)
    return _BEFORE_HOST.sub(r"\1@", whole).rstrip("?&")


def password_of(location: str) -> str:
    parts = urlsplit(location if is_url(location) else "")
    return unquote(parts.password or "") or parse_qs(parts.query).get("password", [""])[0]


def local_anchor(location: str) -> Path:
    """Stands in for a server store's file, where caches and state are kept beside that."""
    from platformdirs import user_cache_path

    name = sha256(without_password(location).encode()).hexdigest()[:24]
    return user_cache_path("memkernel", appauthor=False) / "teams" / name
