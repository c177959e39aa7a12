"""Taking what a forget erases out of every mirror."""

import os
from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property
from pathlib import Path

from memkernel.curation import copies
from memkernel.curation.escapes import shows
from memkernel.curation.findings import Findings
from memkernel.curation.receipts import Outcome
from memkernel.curation.skills.folders import Mirror, Mirrored
from memkernel.curation.traces import Traces, all_words
from memkernel.memory import register
from memkernel.store import revisions, tombstones, written
from memkernel.store.store import Transaction
from memkernel.text.phrases import Matcher, phrase_tokens

_CHARACTERS_READ = 32 * 2**20


class SkillErasure:
    def __init__(self, tx: Transaction, found: Findings, traces: Traces) -> None:
        self._tx, self._found, self._traces = tx, found, traces
        key = tombstones.key_ring(tx)[0]
        roots = (own.path for own in copies.present(tx) if own.entry.kind == copies.SKILLS)
        self._mirrors = [Mirror(root, key) for root in roots]
        # Why each place is left with a copy, and for a skill the id of its record.
        self._left: dict[Path, str] = {}
        self._ids: dict[Path, str] = {}

    def count(self) -> int:
        """How many skills `run` would delete."""
        total = 0
        for mirror in self._mirrors:
            with suppress(OSError):
                total += sum(own.is_untouched and self._goes(own) for own in mirror.skills())
        return total

    def run(self, outcome: Outcome) -> list[tuple[int, str]]:
        """For each place that is left, its entry in the register and why.

        This is done before the commit. After a crash, at worst a skill has to be mirrored again.
        """
        for mirror in self._mirrors:
            try:
                self._clean(mirror, outcome)
            except OSError:
                self._left[mirror.root] = "unread"
        names = self._traces.names
        # A skill's name is the start of its text, and must not come back into the store.
        if erased := [path.name for path in self._ids if self._left[path] != "kept skill"]:
            names |= Matcher.of(*filter(None, (phrase_tokens(n.replace("-", " ")) for n in erased)))
            register.hide_names(self._tx, names)
        entries = register.places(self._tx, self._left, names) if self._left else {}
        outcome.skills_left = [(entries[path], id_) for path, id_ in self._ids.items()]
        return [(entries[path], why) for path, why in self._left.items()]

    def _clean(self, mirror: Mirror, outcome: Outcome) -> None:
        skills, staying = list(mirror.skills()), {*outcome.copies, *outcome.late}
        for skill in skills:
            if skill.id in staying:
                self._leave(skill, "kept skill")
            elif not self._goes(skill):
                continue
            elif not skill.is_untouched:
                self._leave(skill, "edited skill")
            else:
                with suppress(OSError):
                    mirror.remove(skill)
                if os.path.lexists(skill.folder):
                    self._leave(skill, "locked skill")
                else:
                    outcome.skills += 1
        with suppress(OSError):
            mirror.sweep()
        if os.path.lexists(mirror.staging):
            self._left[mirror.staging] = "locked skill"
        judged = {*self._left, *(skill.folder for skill in skills if skill.is_untouched)}
        self._left |= self._others(mirror.root, judged)

    def _leave(self, skill: Mirrored, why: str) -> None:
        self._left[skill.folder], self._ids[skill.folder] = why, skill.id

    @cached_property
    def _actions(self) -> dict[str, str]:
        return {item.id: item.action for item in self._found.acting}

    def _goes(self, skill: Mirrored) -> bool:
        if self._actions.get(skill.id) in ("erase", "redact"):
            return True
        # A restore can take a record or its words away, and then no plan finds them in the store.
        record = revisions.latest(self._tx, [skill.number]).get(skill.number)
        if record is None and skill.is_untouched:
            return True
        stays = record and skill.id not in self._actions and self._holds("", all_words(record))
        return not stays and self._holds(skill.folder.name, skill.text)

    def _holds(self, name: str, text: str) -> bool:
        traces = self._traces
        return register.is_named(name, traces.names) or shows(text, traces.sought.anywhere)

    def _others(self, root: Path, judged: set[Path]) -> Iterator[tuple[Path, str]]:
        """Files that somebody else put there."""
        for file in (own for own in written.files_of(root) if judged.isdisjoint(own.parents)):
            try:
                with file.open(encoding="utf-8", errors="replace") as opened:
                    if self._holds(str(file.relative_to(root)), opened.read(_CHARACTERS_READ)):
                        yield file, "file"
            except OSError:
                yield file, "unread"
