"""Searching any file: text, a database, or an archive of such."""

import codecs
import gzip
import json
import re
import sqlite3
import zipfile
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import IO, Any

from memkernel.verification.database import connected
from memkernel.verification.needles import Needles

_BLOCK_BYTES = 2**22
# An archive that unpacks to more is reported as not checked.
_UNPACKED_BYTES = 8 * 2**30
# These formats hide their text from a search of their bytes.
_OPAQUE = (b"%PDF", b"PAR1", b"BZh", b"\xfd7zXZ", b"7z\xbc\xaf", b"\x89PNG", b"\xff\xd8\xff")
# A page's own code, in which "Mark" and "Max" are nobody's names.
_PAGE_CODE = re.compile(
    r"<style\b[^<]*</style>|</?(?:mark|del|ins|span|div|code|pre|small|table|t[dhr])(?=>| \w+=)"
    r'|(?<=\s)(?:class|style)="[^"<>]*"'
)
_NOTEBOOK_BYTES = 2**28
# The fields of a notebook whose names are its format's, and those whose values are too.
_FORMAT_NAMES = re.compile(
    r"cells|source|outputs|data|text|metadata|widgets|state|value|evalue|traceback|layout|"
    r"execution_count|nbformat\w*|version_\w+|(?:text|application)/\S+"
)
_FORMAT_FIELDS = re.compile(
    r"kernelspec|language_info|cell_type|output_type|_esm|_css|_?model_\w+|_view_\w+|"
    r"image/(?!svg)\S+|application/pdf"
)


def _without_page_code(text: str) -> str:
    def blank(match: re.Match[str]) -> str:
        return "" if match[0].endswith((">", '"')) else "</x" if "/" in match[0] else "<x"

    return _PAGE_CODE.sub(blank, text) if "</" in text else text


def _said_in(value: Any) -> Iterator[str]:
    """Every name and value of a notebook that somebody put there."""
    if isinstance(value, dict):
        for name, item in value.items():
            if not (_FORMAT_FIELDS.fullmatch(name) or (name == "name" and "output_type" in value)):
                yield "" if _FORMAT_NAMES.fullmatch(name) else name
                lines = isinstance(item, list) and all(isinstance(line, str) for line in item)
                yield from _said_in("".join(item) if lines and "\n" in "".join(item) else item)
    elif isinstance(value, list):
        for item in value:
            yield from _said_in(item)
    elif isinstance(value, str | int):
        yield _without_page_code(str(value))


def _notebook_text(path: Path) -> str | None:
    if path.suffix.lower() != ".ipynb" or path.stat().st_size > _NOTEBOOK_BYTES:
        return None
    try:
        return "\0".join(_said_in(json.loads(path.read_bytes())))
    except (ValueError, RecursionError):
        return None


def _in_stream(stream: IO[bytes] | Any, needles: Needles) -> bool | None:
    block = stream.read(_BLOCK_BYTES)
    if block.startswith((*_OPAQUE, b"PK\x03\x04", b"\x1f\x8b")):
        return None
    wide = block.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    decoder = codecs.getincrementaldecoder("utf-16" if wide else "utf-8")("replace")
    tail = ""
    for _ in range(_UNPACKED_BYTES // _BLOCK_BYTES):
        text = tail + decoder.decode(block)
        block = stream.read(_BLOCK_BYTES)
        # A letter at each cut keeps half a word from passing for a whole one.
        if needles.found_in("x" * bool(tail) + _without_page_code(text) + "x" * bool(block)):
            return True
        if not block:
            return False
        # Room for a phrase in which every character is escaped.
        tail = text[-12 * needles.longest - 64 :]
    return None


def _in_database(path: Path, needles: Needles) -> bool:
    """In a database's bytes one value runs into the next, so its values are read too."""
    with connected(path) as connection:
        connection.text_factory = bytes
        listed = "SELECT name FROM pragma_table_list WHERE schema = 'main' AND type != 'view'"
        for (name,) in connection.execute(f"{listed} AND type != 'virtual'").fetchall():
            quoted = name.decode().replace('"', '""')
            cursor = connection.execute(f'SELECT * FROM "{quoted}"')
            while rows := cursor.fetchmany(500):
                values = b"\0".join(v for row in rows for v in row if isinstance(v, bytes))
                if needles.found_in(values.decode(errors="replace")):
                    return True
    return False


def _any(verdicts: list[bool | None]) -> bool | None:
    return True if True in verdicts else None if None in verdicts else False


def search_file(path: Path, needles: Needles) -> bool | None:
    """Whether the file holds a needle. None if that cannot be told."""
    import zstandard

    try:
        if (text := _notebook_text(path)) is not None:
            return needles.found_in(text)
        with path.open("rb") as file:
            magic = file.read(16)
            file.seek(0)
            if magic.startswith(b"PK\x03\x04"):
                archive = zipfile.ZipFile(file)
                return _any([_in_stream(archive.open(m), needles) for m in archive.infolist()])
            if magic.startswith(b"\x1f\x8b"):
                return _in_stream(gzip.GzipFile(fileobj=file), needles)
            if magic.startswith(b"\x28\xb5\x2f\xfd"):
                unpacked = zstandard.ZstdDecompressor().stream_reader(file, read_across_frames=True)
                return _in_stream(unpacked, needles)
            verdict = _in_stream(file, needles)
        if magic != b"SQLite format 3\0":
            return verdict
        logs = (path.with_name(path.name + suffix) for suffix in ("-wal", "-journal"))
        others = [search_file(log, needles) for log in logs if log.exists()]
        return _any([verdict, *others]) or _in_database(path, needles)
    except (OSError, EOFError, RuntimeError, zlib.error, sqlite3.Error):
        return None
    except (zipfile.BadZipFile, zstandard.ZstdError):
        return None
