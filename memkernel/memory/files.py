"""Writing memory into a file of the user's, in a way that a later forget can answer for."""

import os
import tempfile
from collections.abc import Iterable
from pathlib import Path

from memkernel.memory.access import Access
from memkernel.model.errors import BadInput
from memkernel.store import written

_SIGNED_WITHIN_BYTES = 1_000


def save_file(
    access: Access, given: object, content: bytes, *, signature: str, kind: str, ids: Iterable[str]
) -> Path:
    """Write all or nothing. Only a file that opens with the same `signature` is replaced."""
    if not isinstance(given, str | os.PathLike) or not str(given).strip() or "\0" in str(given):
        raise BadInput("Give the path of the file to write.")
    path = Path(given).expanduser().resolve()
    try:
        if path.exists() and not (path.is_file() and _is_signed(path, signature)):
            raise BadInput(f"{path} exists, and is not memkernel's {kind}. Choose another name.")
        with tempfile.TemporaryDirectory(dir=path.parent, prefix=".memkernel-") as folder:
            draft = Path(folder, path.name)
            draft.touch(0o600)
            draft.write_bytes(content)
            with access.write() as tx:
                draft.replace(path)
                written.note(tx, kind, path, [int(id_[1:]) for id_ in ids])
    except OSError as error:
        raise BadInput(f"Cannot write {path}: {error.strerror}. Check its folder.") from None
    return path


def _is_signed(path: Path, signature: str) -> bool:
    with path.open("rb") as file:
        opening = file.read(_SIGNED_WITHIN_BYTES)
    return not opening or signature.encode() in opening
