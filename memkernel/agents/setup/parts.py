"""memkernel's part of one configuration file: finding it, writing it and taking it out."""

import glob
import json
import re
import shlex
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from difflib import SequenceMatcher
from pathlib import Path
from typing import Any

import tomlkit
from tomlkit.exceptions import TOMLKitError

from memkernel.agents.setup import jsonc
from memkernel.model.errors import BadInput

NAME = "memkernel"
BACKUP = ".backup"
_LARGEST_BYTES = 64 * 2**20
_BOM = "\ufeff"
_OUR_HOOK = re.compile(r"\bmemkernel['\"]? hook claude-code\b")


@dataclass
class Part(ABC):
    path: Path
    # What is wanted there.
    entry: Mapping[str, Any]

    def read(self) -> str:
        """The file's text, with its own line ends. Empty if there is no file."""
        try:
            if not self.path.exists():
                return ""
            if not self.path.is_file() or self.path.stat().st_size > _LARGEST_BYTES:
                raise self.refusal(f"it is not a file of up to {_LARGEST_BYTES >> 20} MB")
            return self.path.read_bytes().decode()
        except UnicodeDecodeError:
            raise self.refusal("it is not UTF-8") from None
        except OSError as error:
            raise self.refusal(str(error.strerror)) from None

    def changed(self, text: str, *, remove: bool) -> str:
        body = text.removeprefix(_BOM)
        mark = text[: len(text) - len(body)]
        return mark + (self._without(body) if remove else self._with(body))

    def commands(self, text: str) -> dict[str, list[str]]:
        """What the host is set to run, by what that is for."""
        return self._commands(text.removeprefix(_BOM))

    def switched_off(self, text: str) -> bool:
        return self._switched_off(text.removeprefix(_BOM))

    @property
    def backup_prefix(self) -> str:
        return f"{self.path.name}.{NAME}-"

    def before_setup(self) -> str:
        """The newest backup that has no entry of ours. Empty if there is none."""
        copies = self.path.parent.glob(f"{glob.escape(self.backup_prefix)}*{BACKUP}")
        with suppress(OSError, BadInput):
            for copy in sorted(copies, key=lambda own: own.stat().st_mtime_ns, reverse=True):
                if not self.commands(text := replace(self, path=copy).read()):
                    return text.removeprefix(_BOM)
        return ""

    def refusal(self, problem: str) -> BadInput:
        return BadInput(f"Cannot use {self.path}: {problem}. Nothing was changed. Repair it first.")

    @abstractmethod
    def _with(self, text: str) -> str: ...
    @abstractmethod
    def _without(self, text: str) -> str: ...
    @abstractmethod
    def _commands(self, text: str) -> dict[str, list[str]]: ...
    @abstractmethod
    def _switched_off(self, text: str) -> bool: ...


def _server_command(entry: Any) -> dict[str, list[str]]:
    if entry is None:
        return {}
    command, arguments = entry.get("command", []), entry.get("args", [])
    words = [command] if isinstance(command, str) else command
    shaped = isinstance(words, list) and isinstance(arguments, list)
    return {"MCP server": list(map(str, [*words, *arguments])) if shaped else []}


def _is_off(entry: Any) -> bool:
    return entry is not None and (entry.get("enabled") is False or entry.get("disabled") is True)


class _Json(Part):
    def _at(self, text: str, path: Sequence[str], kind: Any = dict) -> Any:
        """The object or array at a path, or None if there is none."""
        try:
            value: Any = {} if jsonc.is_blank(text) else jsonc.loads(text)
        except json.JSONDecodeError as error:
            raise self.refusal(f"at line {error.lineno}, {error.msg}") from None
        for depth in range(len(path) + 1):
            if not isinstance(value, kind if depth == len(path) else dict):
                raise self.refusal(f"{'.'.join(path[:depth]) or 'it'} has the wrong type")
            if depth < len(path) and (value := value.get(path[depth], self)) is self:
                return None
        return value

    @staticmethod
    def _started(text: str) -> str:
        if not jsonc.is_blank(text):
            return text
        return f"{text.rstrip()}\n{{}}\n" if text.strip() else "{}\n"

    def _pruned(self, text: str, path: Sequence[str | int]) -> str:
        """Without the value at a path, nor the objects and arrays that setup made to hold it."""
        text, original = jsonc.delete(text, path), self._started(self.before_setup())
        while (path := path[:-1]) and jsonc.is_bare(text, path):
            if jsonc.has(original, path) and jsonc.is_bare(original, path):
                break
            text = jsonc.delete(text, path)
        return text


@dataclass
class JsonPart(_Json):
    # Where servers may be listed. The last is used unless the file has another.
    places: Sequence[tuple[str, ...]]

    def _place(self, text: str) -> tuple[str, ...]:
        lists = {place: self._at(text, place) for place in self.places}
        # A server that happens to be named like a list has a type.
        used = [place for place, own in lists.items() if own is not None and "type" not in own]
        ours = [place for place, own in lists.items() if own and NAME in own]
        return (*[*ours, *used, self.places[-1]][0], NAME)

    def _with(self, text: str) -> str:
        text = self._started(text)
        place = self._place(text)
        if (old := self._at(text, place)) is None:
            return jsonc.put(text, place, self.entry)
        for name, value in self.entry.items():
            text = text if old.get(name) == value else jsonc.put(text, [*place, name], value)
        return text

    def _without(self, text: str) -> str:
        return self._pruned(text, self._place(text)) if self._commands(text) else text

    def _commands(self, text: str) -> dict[str, list[str]]:
        return _server_command(self._at(text, self._place(text)))

    def _switched_off(self, text: str) -> bool:
        return _is_off(self._at(text, self._place(text)))


class HooksPart(_Json):
    """`entry` has a group of hooks for each event."""

    def _ours(self, text: str) -> list[tuple[str, int, int, str]]:
        """The event, group, place and command of each of our hooks."""
        return [
            (event, number, place, hook["command"])
            for event, groups in (self._at(text, ["hooks"]) or {}).items()
            for number, group in enumerate(groups if isinstance(groups, list) else ())
            if isinstance(group, dict) and isinstance(group.get("hooks"), list)
            for place, hook in enumerate(group["hooks"])
            if isinstance(hook, dict) and _OUR_HOOK.search(str(hook.get("command")))
        ]

    def _with(self, text: str) -> str:
        text = self._started(text)
        hooks, ours = self._at(text, ["hooks"]) or {}, self._ours(text)
        found = {event: hooks[event][number] for event, number, _, _ in ours}
        if found == self.entry and len(ours) == len(found):
            return text
        text = self._without(text)
        for event, group in self.entry.items():
            others = self._at(text, ["hooks", event], list) or []
            text = jsonc.put(text, ["hooks", event, len(others)], group)
        return text

    def _without(self, text: str) -> str:
        for event, number, place, _ in reversed(self._ours(text)):
            shared = len(self._at(text, ["hooks", event], list)[number]["hooks"]) > 1
            group: list[str | int] = ["hooks", event, number]
            text = self._pruned(text, [*group, "hooks", place] if shared else group)
        return text

    def _commands(self, text: str) -> dict[str, list[str]]:
        try:
            return {f"{event} hook": shlex.split(line) for event, _, _, line in self._ours(text)}
        except ValueError:
            raise self.refusal("a quote in one of memkernel's hooks is not closed") from None

    def _switched_off(self, text: str) -> bool:
        return self._at(text, []).get("disableAllHooks") is True


class TomlPart(Part):
    _TABLE = "mcp_servers"

    def _parsed(self, text: str) -> tuple[tomlkit.TOMLDocument, Any]:
        """The document, and our table if it has one."""
        try:
            document = tomlkit.parse(text)
            servers = document.get(self._TABLE, {})
        except TOMLKitError as error:
            where = f" at line {line}" if (line := getattr(error, "line", None)) else ""
            raise self.refusal(f"it is not valid TOML{where}") from None
        if not (isinstance(servers, Mapping) and isinstance(servers.get(NAME, {}), Mapping)):
            raise self.refusal(f"{self._TABLE} has the wrong type")
        return document, servers.get(NAME)

    def _with(self, text: str) -> str:
        document, ours = self._parsed(text)
        if ours is not None:
            ours.update({name: v for name, v in self.entry.items() if ours.get(name) != v})
            return document.as_string()
        if isinstance(servers := document.get(self._TABLE), tomlkit.items.InlineTable):
            # TOML does not let a later header add to it.
            servers[NAME] = tomlkit.inline_table()
            servers[NAME].update(self.entry)
            return document.as_string()
        table = tomlkit.dumps({self._TABLE: {NAME: self.entry}})
        ending = "\r\n" if "\r\n" in text else "\n"
        gap = "" if not text else ending if text.endswith("\n") else 2 * ending
        return text + gap + table.replace("\n", ending)

    def _without(self, text: str) -> str:
        document, ours = self._parsed(text)
        if ours is None:
            return text
        del document[self._TABLE][NAME]
        return _with_comments(text, document.as_string())

    def _commands(self, text: str) -> dict[str, list[str]]:
        return _server_command(self._parsed(text)[1])

    def _switched_off(self, text: str) -> bool:
        return _is_off(self._parsed(text)[1])


def _with_comments(old: str, new: str) -> str:
    """tomlkit takes out with a table the comments above the next one. They are put back."""
    before, after = old.splitlines(keepends=True), new.splitlines(keepends=True)
    lines: list[str] = []
    for change, start, end, first, last in SequenceMatcher(
        None, before, after, False
    ).get_opcodes():
        kept = [line for line in before[start:end] if line.lstrip().startswith("#")]
        lines += after[first:last] if change == "equal" else [*kept, *after[first:last]]
    text = "".join(lines)
    ending = "\r\n" if "\r\n" in text else "\n"
    return text.removesuffix(ending) if text.endswith(2 * ending) else text
