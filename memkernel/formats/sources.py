"""A file or folder that is being imported, and the ways to read one. Nothing here writes."""

import io
import json
import os
import re
from codecs import BOM_UTF8
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime
from functools import cached_property, partial
from itertools import islice
from pathlib import Path
from typing import Any, BinaryIO

import orjson

from memkernel.memory.intake import Skip
from memkernel.model import disk, limits
from memkernel.model.errors import BadInput

TEXT_FILE_BYTES = 16 * 2**20
DATABASE_SUFFIXES = (".db", ".sqlite", ".sqlite3")

_TEXT_SUFFIXES = (".json", ".jsonl", ".md")
_HEAD_BYTES = 2**20
_DEEPEST_STREAMED = 200
_DEPTH_CHANGES = {"start_map": 1, "start_array": 1, "end_map": -1, "end_array": -1}
_ROWS_SAMPLED = 200
_TO_NEXT_BRACE = re.compile(r'(?:[^"{}]++|"(?:[^"\\]++|\\.)*+")*+([{}])')
_ITEMS_PREVIEWED = 20
_BUFFER_BYTES = 2**18


@dataclass(frozen=True)
class Source:
    path: Path
    # The file or folder that is being imported. Nothing outside it may be imported.
    root: Path
    # For what was unpacked to a temporary folder: that folder, and the archive.
    unpacked: tuple[Path, Path] | None = None
    # Told the number of bytes read, for the progress bar.
    advance: Callable[[int], object] = field(default=lambda done: None, compare=False)

    def at(self, path: Path) -> "Source":
        """Another path of the same import, with nothing cached."""
        return replace(self, path=path)

    @property
    def location(self) -> Path:
        """The path as the user knows it. Inside an archive, it continues the archive's path."""
        if self.unpacked and self.path.is_relative_to(self.unpacked[0]):
            return self.unpacked[1] / self.path.relative_to(self.unpacked[0])
        return self.path

    @cached_property
    def modified(self) -> datetime:
        return datetime.fromtimestamp(self.path.stat().st_mtime, UTC)

    @property
    def size(self) -> int:
        """In bytes. What cannot be measured counts for nothing, and fails when it is read."""
        with suppress(OSError):
            files = self.files() if self.path.is_dir() else [self]
            return sum(file.path.stat().st_size for file in files)
        return 0

    @cached_property
    def head(self) -> bytes:
        # Closing a database's file would drop the locks that this process holds on it.
        if self.path.suffix.lower() in DATABASE_SUFFIXES:
            return b""
        with open_bytes(self.path) as file:
            return file.read(_HEAD_BYTES)

    @cached_property
    def opening(self) -> str:
        """The start of the file as text, for recognising it."""
        return io.TextIOWrapper(io.BytesIO(self.head), "utf-8-sig", "replace").read()

    @cached_property
    def preview(self) -> Any:
        """The file's first JSON value, cut short if long or damaged. None if it has none."""
        import ijson  # type: ignore[import-untyped]

        builder = ijson.ObjectBuilder()
        stream = io.BytesIO(self.opening.encode(errors="replace"))
        with suppress(ijson.JSONError, ValueError, RecursionError):
            for event, value in _events(stream):
                builder.event(event, value)
                if isinstance(builder.value, list) and len(builder.value) > _ITEMS_PREVIEWED:
                    return builder.value[:_ITEMS_PREVIEWED]
        return getattr(builder, "value", None)

    @cached_property
    def first_rows(self) -> list[dict[str, Any]]:
        """The objects among the first lines, for recognising JSON Lines."""
        return list(self.sampled_rows())

    def sampled_rows(self) -> Iterator[dict[str, Any]]:
        """As `first_rows`, but it reads only as far as it is asked to."""
        lines: Iterable[bytes]
        # Any other file may be one enormous line, while a log may only start with one.
        if ".jsonl" in self.path.suffixes:
            lines = (line for _, line in numbered_lines(self.path))
        else:
            lines = self.opening.encode(errors="replace").split(b"\n", _ROWS_SAMPLED)
        rows = map(_logged_value, islice(lines, _ROWS_SAMPLED))
        return (row for row in rows if isinstance(row, dict))

    @cached_property
    def tables(self) -> dict[str, set[str]]:
        """The columns of each table, if this is a SQLite database."""
        from memkernel.formats.databases import tables_in

        return {} if self.path.suffix.lower() in _TEXT_SUFFIXES else tables_in(self.path)

    def document(self) -> Any:
        return json_document(self.path)

    def located(self, after: re.Pattern[str] | None = None) -> Any:
        """As `document`, but `line_of` knows where each of its objects starts."""
        return json_document(self.path, after, located=True)

    def items(self, prefix: str = "item") -> Iterator[Any]:
        """The items of a UTF-8 JSON array, one at a time, however large the file."""
        import ijson

        with self.path.open("rb") as file:
            file.seek(done := len(BOM_UTF8) if self.head.startswith(BOM_UTF8) else 0)
            try:
                for item in ijson.items(ijson.parse(_events(file)), prefix):
                    self.advance(file.tell() - done)
                    done = file.tell()
                    yield item
            except (ijson.JSONError, ValueError):
                raise _not_json(self.path, f" near byte {file.tell():,}") from None
            except RecursionError:
                raise BadInput(
                    f"{self.path} is nested more than {_DEEPEST_STREAMED} levels deep near byte "
                    f"{file.tell():,}. Repair it."
                ) from None

    def rows(self) -> Iterator[tuple[int, dict[str, Any] | Skip]]:
        return json_lines(self.path, self.advance)

    def log_rows(self) -> Iterator[tuple[int, dict[str, Any] | Skip]]:
        return json_lines(self.path, self.advance, _logged_value)

    def text(self, limit: int = TEXT_FILE_BYTES) -> str:
        """A UTF-8 text file, with any line ends as \\n."""
        if self.path.stat().st_size > limit:
            raise BadInput(f"{self.path} is over {limit >> 20} MB. Split it.")
        try:
            return self.path.read_text(encoding="utf-8-sig")
        except UnicodeDecodeError:
            raise BadInput(f"{self.path} is not UTF-8 text. Save it as UTF-8.") from None

    def files(self, pattern: str = "*") -> list["Source"]:
        """This folder's files, at any depth, whose path ends in the pattern. Links are left out."""
        walk = os.walk(self.path, onerror=disk.reraise)
        paths = (Path(folder, name) for folder, _, names in walk for name in names)
        return [self.at(path) for path in sorted(paths) if path.match(pattern) and is_plain(path)]


def is_plain(path: Path) -> bool:
    """A link inside a source must not lead the import outside it, nor a pipe hold it up."""
    return not path.is_symlink() and path.is_file()


def open_bytes(path: Path) -> io.BufferedReader:
    if path.suffix.lower() != ".zst":
        return io.BufferedReader(io.FileIO(path), _BUFFER_BYTES)
    from memkernel.formats.archives import Decompressed

    return io.BufferedReader(Decompressed(path), _BUFFER_BYTES)


def lines_of(file: io.BufferedReader) -> Iterator[bytes]:
    """A line past the limit comes in pieces."""
    return iter(partial(file.readline, limits.LINE_BYTES), b"")


def numbered_lines(
    path: Path, advance: Callable[[int], object] = lambda done: None
) -> Iterator[tuple[int, bytes]]:
    unreported = 0
    with open_bytes(path) as file:
        for number, line in enumerate(lines_of(file), 1):
            if len(line) >= limits.LINE_BYTES and not line.endswith(b"\n"):
                raise BadInput(
                    f"{path}, line {number} is over {limits.LINE_BYTES >> 20} MB long. Remove it."
                )
            if (unreported := unreported + len(line)) > _BUFFER_BYTES:
                advance(unreported)
                unreported = 0
            yield number, line


def json_value(written: bytes | str) -> Any:
    """None if it is not JSON."""
    try:
        if isinstance(written, bytes):
            written = written.removeprefix(BOM_UTF8).decode(errors="surrogatepass")
        return json.loads(written)
    except (ValueError, RecursionError):
        return None


def _logged_value(line: bytes) -> Any:
    """Three times as fast, but it rounds numbers of over 64 bits, which logs do not have."""
    try:
        return orjson.loads(line)
    except ValueError:
        # It refuses half an emoji, which JavaScript writes where it cuts a string short.
        return json_value(line)


def json_lines(
    path: Path,
    advance: Callable[[int], object] = lambda done: None,
    parse: Callable[[bytes], Any] = json_value,
) -> Iterator[tuple[int, dict[str, Any] | Skip]]:
    """Each line's number, and its object or the reason that it has none."""
    for number, line in numbered_lines(path, advance):
        if line.isspace():
            continue
        if isinstance(row := parse(line), dict):
            yield number, row
        else:
            # A last line with no newline is usually still being written.
            reason = "not a JSON object" if line.endswith(b"\n") else "unfinished last line"
            yield number, Skip(reason, str(path), number, problem=True)


def json_document(
    path: Path, after: re.Pattern[str] | None = None, *, located: bool = False
) -> Any:
    """`after` matches what a program may print before its JSON."""
    if path.stat().st_size > limits.JSON_BYTES:
        raise BadInput(f"{path} is over {limits.JSON_BYTES >> 20} MB. Split it into smaller files.")
    try:
        text = path.read_text("utf-8-sig", "surrogatepass")
        if after and (skip := after.match(text)):
            text = "\n" * skip[0].count("\n") + text[skip.end() :]
        return json.loads(text, object_hook=_locator(text) if located else None)
    except (ValueError, RecursionError) as error:
        where = f" at line {error.lineno}" if isinstance(error, json.JSONDecodeError) else ""
        raise _not_json(path, where) from None


class _Located(dict[str, Any]):
    __slots__ = ("line",)
    line: int


def _locator(text: str) -> Callable[[dict[str, Any]], _Located]:
    """The parser hands over objects in the order in which they close, and so does this scan."""

    def lines() -> Iterator[int]:
        line, opened = 1, []
        for stretch in _TO_NEXT_BRACE.finditer(text):
            line += text.count("\n", *stretch.span())
            if stretch[1] == "{":
                opened.append(line)
            else:
                yield opened.pop()

    def locate(fields: dict[str, Any]) -> _Located:
        located = _Located(fields)
        located.line = next(starts)
        return located

    starts = lines()
    return locate


def line_of(value: object) -> int | None:
    return value.line if isinstance(value, _Located) else None


def lined(rows: Iterable[Any]) -> Iterator[tuple[int | None, Any]]:
    return ((line_of(row), row) for row in rows)


def _events(stream: BinaryIO) -> Iterator[tuple[str, Any]]:
    """ijson sets no limit on depth, and its paths take memory by the square of that."""
    import ijson

    depth = 0
    for event in ijson.basic_parse(stream, use_float=True):
        if event[0] in _DEPTH_CHANGES:
            depth += _DEPTH_CHANGES[event[0]]
            if depth > _DEEPEST_STREAMED:
                raise RecursionError
        yield event


def _not_json(path: Path, where: str) -> BadInput:
    return BadInput(f"{path} is not valid UTF-8 JSON{where}. Repair it, or save it as UTF-8.")
