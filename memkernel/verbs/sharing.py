"""Spaces, members, grants and promoted copies."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from memkernel.model.errors import BadInput
from memkernel.model.spaces import ROLES
from memkernel.model.views import Message, Shown
from memkernel.verbs.spec import Option, Verb, split_ids

if TYPE_CHECKING:
    from memkernel.front import Memory


def _create(memory: Memory, name: str) -> Shown:
    return Message(f"Made the space {memory.create_space(name).status().space}, which you own.")


def _grant(memory: Memory, page: str, to: str = "", **options: Any) -> Shown:
    if not to:
        raise BadInput("grants add needs a user, as in: grants add --to ben runbooks/")
    return memory.grant(page, to=to, **options)


def _ungrant(memory: Memory, page: str, user: str = "") -> Shown:
    if not user:
        raise BadInput("grants remove needs a user, as in: grants remove --user ben runbooks/")
    return memory.ungrant(page.strip() or None, user=user)


VERBS = (
    Verb("spaces", "List your spaces.", "", lambda memory, _: memory.spaces()),
    Verb("spaces create", "Make a shared space.", "NAME", _create),
    Verb(
        "spaces delete",
        "Preview deleting a shared space.",
        "NAME",
        lambda memory, name: memory.delete_space(name),
    ),
    Verb("spaces trust", "Let your agents read a space.", "NAME", lambda m, n: m.trust_space(n)),
    Verb("spaces distrust", "Keep it from them.", "NAME", lambda m, n: m.distrust_space(n)),
    Verb(
        "spaces move-in",
        "Copy a local store, whole, into your unused personal space.",
        "PATH",
        lambda memory, path: memory.move_in(path),
    ),
    Verb("members", "List the members of a --space.", "", lambda memory, _: memory.members()),
    Verb(
        "members add",
        "Add a user to a --space, or change their role.",
        "USER",
        lambda memory, user, **options: memory.add_member(user, **options),
        (Option("role", "Default: viewer.", "ROLE", choices=ROLES),),
    ),
    Verb(
        "members remove",
        "Take a user out of a --space.",
        "USER",
        lambda memory, user: memory.remove_member(user),
    ),
    Verb("grants", "List the pages that are open to others.", "", lambda m, _: m.grants()),
    Verb(
        "grants add",
        "Let a user read a page, or a folder/ of pages.",
        "PAGE",
        _grant,
        (Option("to", "The user.", "USER"), Option("scope", "The page's scope.", "SCOPE")),
    ),
    Verb(
        "grants remove",
        "Withdraw one of a user's grants, or all.",
        "[PAGE]",
        _ungrant,
        (Option("user", "Whose.", "USER"),),
    ),
    Verb("promotions", "List what was promoted to shared spaces.", "", lambda m, _: m.promotions()),
    Verb(
        "revoke",
        "Preview deleting the promoted copies of records.",
        "IDS",
        lambda memory, ids: memory.revoke(split_ids(ids)),
    ),
)
