"""The URL of a team's store, which may hold a password."""

import re
from hashlib import sha256
from pathlib import Path

from memkernel.model.errors import BadInput

_SCHEME = r"postgres(?:ql)?(?:\+\w+)?://"
_URL = re.compile(rf"\s*{_SCHEME}", re.IGNORECASE)
# Up to the last @, since people leave signs in a password unencoded. {name} is a variable, and
# after a port an @ can be in the query, as in a user's name.
_BEFORE_HOST = re.compile(
    rf"({_SCHEME}[^:/\s]*):(?![{{]\w+[}}]@|\d+/[^@?\s]*\?\w+=)\S*@", re.IGNORECASE
)
# The parameters of libpq that hold a secret.
_SECRET = r"(?<=[?&])(?:(?:ssl)?password|oauth_client_secret|scram_(?:client|server)_key)="
_IN_QUERY = re.compile(rf"{_SECRET}[^&\s\"']*&?", re.IGNORECASE)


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
    whole = re.sub(rf"(?i){_SECRET}[^&]*&?", "", whole)
    return _BEFORE_HOST.sub(r"\1@", whole).rstrip("?&")


def has_password(location: str) -> bool:
    """Not by urlsplit: to libpq, a ?, # or [ is part of a password."""
    return is_url(location) and without_password(location) != location.strip()


def local_anchor(location: str) -> Path:
    """Stands in for a server store's file, where caches and state are kept beside that."""
    from platformdirs import user_cache_path

    name = sha256(without_password(location).encode()).hexdigest()[:24]
    return user_cache_path("memkernel", appauthor=False) / "teams" / name
