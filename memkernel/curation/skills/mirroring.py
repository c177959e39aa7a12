"""`mem.skills`."""

import os
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

from memkernel.curation import choosing, copies
from memkernel.curation.publishing import checked_path, writing_to
from memkernel.curation.skills import ageing, document
from memkernel.curation.skills.ageing import Skill, SkillList
from memkernel.curation.skills.folders import Mirror, Mirrored
from memkernel.memory import register
from memkernel.memory.access import Access
from memkernel.model import disk, limits
from memkernel.model.errors import BadInput
from memkernel.model.filters import Filter, Names
from memkernel.model.records import PERSON, Ids
from memkernel.model.scopes import git_root
from memkernel.model.views import ROWS_SHOWN, Cells, Listing, Passage, View, some_ids, witness
from memkernel.store import revisions, standing, tombstones
from memkernel.store.rewinding import refuse_write
from memkernel.store.store import Transaction
from memkernel.store.tombstones import Key

DEFAULT_FOLDER = ".claude/skills"
_IN_REACH = ("global", "host", "project")
_LEFT_ALONE = {
    "edited": "An edited skill is left alone. Delete its folder to have it follow its procedure.",
    "blocked": "Something that this store did not write has a blocked skill's name. Move it.",
}
_KEPT_OUT = (
    "Global and host procedures were left out, since a commit would publish them. Mirror them "
    "outside the repository, or name each scope with --scope."
)

Folder = str | os.PathLike[str] | None


class Step(NamedTuple):
    id: str
    # written, updated, unchanged or removed; or edited or blocked, which are left alone.
    action: str
    name: str
    witnesses: tuple[str, ...] = ()


class Mirroring(Listing[Step]):
    frame_columns = ("id", "action", "path")

    def __init__(self, folder: Path, steps: Iterable[Step], notes: Iterable[str] = ()) -> None:
        super().__init__(sorted(steps, key=lambda step: step.action not in _LEFT_ALONE))
        self.folder, self._notes = folder, list(notes)

    def _row(self, item: Step) -> dict[str, Any]:
        return {"id": item.id, "action": item.action, "path": str(self.folder / item.name)}

    def view(self) -> View:
        actions = [step.action for step in self]
        done = ", ".join(f"{actions.count(own):,} {own}" for own in dict.fromkeys(actions))
        shown = [step for step in self if step.action != "unchanged"][:ROWS_SHOWN]
        rows: Cells = [[step.id, step.action, Passage(step.name)] for step in shown]
        notes = [note for action, note in _LEFT_ALONE.items() if action in actions] + self._notes
        # A name is made of a procedure's first words, by which alone a forget would not know it.
        witnesses = [own for step in shown for own in step.witnesses]
        headline = f"Skills in {self.folder}: {done or 'none'}"
        return View(headline, ["", "", ""], rows, notes, witnesses=witnesses)


class Skills:
    """The procedures of global, this host and this project, unless `scope` names others."""

    def __init__(self, access: Access) -> None:
        self._access = access

    def list(self, *, state: Names = None, scope: Names = None) -> SkillList:
        """Each with its last use, and whether it is "active", "stale" or "archived"."""
        given = ageing.STATES if state is None else limits.one_or_many(state)
        states = {limits.checked_choice(own, "state", ageing.STATES) for own in given}
        wanted = self._filter(scope)
        self._access.scribe.try_flush()
        with self._access.store.read() as tx:
            return SkillList(skill for skill in _skills(tx, wanted) if skill.state in states)

    def use(self, *ids: Ids) -> SkillList:
        """Note that these were of use now, which makes a stale or archived one active."""
        if not (wanted := choosing.ids_in(ids)):
            raise BadInput("No skill was given. Give one or more ids, such as a17.")
        with self._access.write() as tx:
            atoms = self._access.require(tx, wanted)
            skills = {skill.id for skill in ageing.skills_among(tx, atoms)}
            for atom in atoms:
                if atom.id not in skills:
                    raise BadInput(f"{atom.id} is not a skill. `skills` lists those that are.")
                standing.confirm(tx, atom.number, tx.now)
            return SkillList(ageing.skills_among(tx, atoms))

    def mirror(self, folder: Folder = None, *, scope: Names = None) -> Mirroring:
        """Make the folder hold a SKILL.md for each that is not archived, and no others of ours."""
        root, wanted = self._root(folder), self._filter(scope)
        repository = git_root(self._access.place.folder)
        is_published = repository and root.is_relative_to(repository)
        narrowed = is_published and not (scope is not None and limits.one_or_many(scope))
        scopes = self._filter("project").scopes if narrowed else wanted.scopes
        with writing_to(root):
            root.mkdir(parents=True, exist_ok=True)
            # Committed before any skill is written, so that no crash hides one from a forget.
            with self._access.write() as tx:
                register.note(tx, copies.SKILLS, root)
            with self._access.write() as tx:
                skills = [s for s in _skills(tx, wanted) if s.state != ageing.ARCHIVED]
                chosen = [skill for skill in skills if skill.atom.scope in scopes]
                notes = [_KEPT_OUT] * (len(chosen) < len(skills))
                steps = list(_bring_in_line(tx, root, chosen))
                new = {step.id for step in steps if step.action in ("written", "updated")}
                foreign = [s.atom for s in chosen if s.id in new and s.atom.actor != PERSON]
                if unread := [f"{atom.id} ({atom.actor})" for atom in foreign]:
                    notes.append(
                        "Agents will follow these, which no person wrote here. "
                        f"Read each with `show ID`: {some_ids(unread, 20)}."
                    )
                return Mirroring(root, steps, notes)

    def remove(self, folder: Folder = None) -> Mirroring:
        """Take this store's skills out of the folder. The procedures stay."""
        root = self._root(folder)
        with writing_to(root), self._access.write() as tx:
            return Mirroring(root, _bring_in_line(tx, root, []) if root.exists() else [])

    def _filter(self, scope: Names) -> Filter:
        scopes = (scope is not None and limits.one_or_many(scope)) or _IN_REACH
        return self._access.filter({"type": "atom", "kind": "procedure", "scope": scopes})

    def _root(self, folder: Folder) -> Path:
        if self._access.store.moment:  # It would bring back what has been withdrawn since.
            refuse_write()
        project = git_root(self._access.place.folder) or self._access.place.folder
        root = checked_path(project / DEFAULT_FOLDER if folder is None else folder)
        # A forget searches all of it.
        store = self._access.store.driver.path
        crowded = any(own.is_relative_to(root) for own in (project, store, Path.home()))
        if crowded or disk.is_file(root):
            raise BadInput(f"Skills need a folder of their own, such as {DEFAULT_FOLDER}: {root}")
        return root


def _skills(tx: Transaction, wanted: Filter) -> list[Skill]:
    return ageing.skills_among(tx, revisions.select(tx, wanted))


def _bring_in_line(tx: Transaction, root: Path, skills: list[Skill]) -> Iterator[Step]:
    key = tombstones.key_ring(tx)[0]
    mirror = Mirror(root, key)
    mirror.sweep()
    found = list(mirror.skills())
    atoms = revisions.latest(tx, [own.number for own in found])
    atoms |= {skill.atom.number: skill.atom for skill in skills}
    for id_, action, name in _steps(mirror, key, found, skills):
        atom = atoms.get(int(id_[1:]))
        yield Step(id_, action, name, (witness(id_, atom.at),) if atom else ())


def _steps(
    mirror: Mirror, key: Key, found: list[Mirrored], skills: list[Skill]
) -> Iterator[tuple[str, str, str]]:
    names = {skill.id: document.name_of(skill.atom) for skill in skills}
    edited = {own.id for own in found if not own.is_untouched}
    in_place = {}
    for own in found:
        if not own.is_untouched:
            yield own.id, "edited", own.folder.name
        elif names.get(own.id) == own.folder.name:
            in_place[own.id] = own.text
        else:
            mirror.remove(own)
            yield own.id, "removed", own.folder.name
    for skill in skills:
        name, text = names[skill.id], document.render(key, skill)
        if in_place.get(skill.id) == text:
            yield skill.id, "unchanged", name
        elif skill.id in in_place:
            mirror.put(name, text)
            yield skill.id, "updated", name
        elif skill.id in edited:
            continue
        elif os.path.lexists(mirror.root / name):
            yield skill.id, "blocked", name
        else:
            mirror.put(name, text)
            yield skill.id, "written", name
