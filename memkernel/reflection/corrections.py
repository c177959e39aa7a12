"""Corrections that a person had to repeat, offered as lines for the project's AGENTS.md."""

import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from memkernel.curation.publishing import checked_path, replace_text
from memkernel.memory import register
from memkernel.memory.access import Access
from memkernel.model.errors import BadInput, Stale
from memkernel.model.records import Record
from memkernel.model.scopes import git_root
from memkernel.model.views import Document, Message, Shown, View, counted, witness
from memkernel.reflection import rules
from memkernel.search.terms import query_terms
from memkernel.store import reflections, revisions, tombstones
from memkernel.store.store import Transaction
from memkernel.text.diffing import unified
from memkernel.text.phrases import Matcher

_HEADING = "## Corrections"
_LARGEST_FILE = 2**20
_SHARE_ALIKE = 0.6
_CLAUSE = re.compile(r"[,;:]|(?=\b(?:instead of|rather than|but)\b)")
_NEGATION = re.compile(r"\b(?:not?|never|stop|avoid|instead of|rather than)\b|n['’]t\b")
_WRAPPING = re.compile(
    r"\b(?:do not|don['’]t|never|ever|stop|avoid|always|use|using|please|instead|rather|from now on"
    r"|going forward|remember to|make sure|in this (?:repo|project))\b"
)

Gist = frozenset[tuple[str, bool]]


def gist(rule: str) -> Gist:
    """Its terms, each with whether it is ruled out, so that "uv, not pip" is not "pip, not uv"."""
    return frozenset(
        (term, bool(_NEGATION.search(clause)))
        for clause in _CLAUSE.split(rule.lower())
        for term in query_terms(f"{_WRAPPING.sub(' ', clause)} x")
        if term != "x"
    )


def _alike(one: Gist, other: Gist) -> bool:
    return len(one & other) >= max(_SHARE_ALIKE * len(one | other), 1)


@dataclass(frozen=True, repr=False)
class Amendment(Shown):
    """Lines for an instructions file. The file is as it was until this is applied."""

    path: Path
    lines: list[str]
    # The ids of the turns that say them.
    turns: list[str]
    diff: list[str]
    code: str
    witnesses: list[str]
    _access: Access = field(compare=False)

    @property
    def blanked(self) -> dict[str, Any]:
        """Its fields once one of its turns is forgotten."""
        return {"lines": [], "diff": []}

    def apply(self) -> Message:
        return apply(self._access, self.path, self.code)

    def data(self) -> dict[str, Any]:
        own = {name: getattr(self, name) for name in ("lines", "turns", "diff", "code")}
        return {"path": str(self.path), **own}

    def view(self) -> View:
        if not self.lines:
            return View(f"No correction that {self.path.name} lacks was made in two sessions.")
        file = "" if self.path == _default(self._access) else f' "{self.path}"'
        return View(
            f"{counted(len(self.lines), 'repeated correction')} for {self.path}",
            document=Document.of_diff([line for line in self.diff if line[0] in "+-@ "]),
            notes=[f"Said in {', '.join(self.turns)}.", "The file is unchanged. To add them, run:"],
            command=f"%memory reflect instructions --confirm {self.code}{file}",
            witnesses=self.witnesses,
        )


def _default(access: Access) -> Path:
    return (git_root(access.place.folder) or access.place.folder) / "AGENTS.md"


def _read(path: Path) -> str:
    try:
        if path.exists() and not (path.is_file() and path.stat().st_size <= _LARGEST_FILE):
            raise BadInput(f"{path} is not a file of up to 1 MB. Name the instructions file.")
        return path.read_bytes().decode() if path.exists() else ""
    except (OSError, UnicodeError):
        raise BadInput(f"{path} cannot be read as UTF-8. Check its encoding and rights.") from None


def repeated(access: Access, tx: Transaction) -> list[tuple[str, list[Record]]]:
    """Each rule that was laid down in two sessions of this project, and not rejected."""
    rejected = {digest for digest, own in reflections.rulings(tx).items() if not own.accepted}
    rows = [saved for saved in reflections.standing(tx) if saved.kind == "constraint"]
    turns = revisions.latest(tx, [saved.record_id for saved in rows])
    here = {access.place.scope("project"), access.place.default_scope}
    groups: list[tuple[Gist, str, list[Record], set[bytes]]] = []
    for saved in rows:
        if (turn := turns[saved.record_id]).scope in here:
            line = " ".join(rules.plain(turn.text[saved.span_start : saved.span_end]).split())
            own = gist(line)
            if not (group := next((g for g in groups if _alike(g[0], own)), None)):
                groups.append(group := (own, line, [], set()))
            group[2].append(turn)
            group[3].add(saved.digest)
    return [
        (line, said)
        for _, line, said, digests in groups
        if len({turn.session for turn in said}) > 1 and rejected.isdisjoint(digests)
    ]


def _amended(old: str, lines: list[str]) -> str:
    ending = "\r\n" if "\r\n" in old else "\n"
    rows, bullets = old.split(ending) if old else [], [f"- {line}" for line in lines]
    if _HEADING in rows:
        start = end = rows.index(_HEADING) + 1
        while end < len(rows) and not rows[end].startswith("#"):
            end += 1
        while end > start and not rows[end - 1].strip():
            end -= 1
        return ending.join([*rows[:end], *bullets, *rows[end:]])
    gap = "" if not old else ending * (1 if old.endswith(ending) else 2)
    return old + gap + ending.join([_HEADING, "", *bullets, ""])


def offered(access: Access, tx: Transaction, file: object) -> Amendment:
    path = _default(access) if file is None else checked_path(file)
    old = _read(path)
    written = [gist(line) for line in re.split(r"\n|(?<=[.!]) ", old)]
    new = [own for own in repeated(access, tx) if not any(_alike(gist(own[0]), w) for w in written)]
    lines, turns = [line for line, _ in new], [turn for _, said in new for turn in said]
    diff = unified(old.splitlines(), _amended(old, lines).splitlines()) if lines else []
    code = tombstones.key_ring(tx)[0].digest("amendment", repr((str(path), old, lines))).hex()[:6]
    witnesses = [witness(turn.id, turn.at) for turn in turns]
    return Amendment(path, lines, [turn.id for turn in turns], diff, code, witnesses, access)


def apply(access: Access, file: object, code: object) -> Message:
    with access.write() as tx:
        amendment = offered(access, tx, file)
        if not amendment.lines or str(code).strip().lower() != amendment.code:
            raise Stale(
                "That code is not this diff's: the file or the corrections have changed. "
                "Nothing was written. Ask for the diff again."
            )
        path = amendment.path.resolve()
        # So that a later forget searches the file.
        register.places(tx, [path], Matcher.of())
        replace_text(path, _amended(_read(path), amendment.lines))
    return Message(f"Added {counted(len(amendment.lines), 'line')} to {path}.")
