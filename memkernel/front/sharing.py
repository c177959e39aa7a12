"""Spaces, their members, and promoting records between them."""

from __future__ import annotations

import os
from typing import TYPE_CHECKING, Self

from memkernel.front.confirming import Confirming, applies
from memkernel.front.routing import routed
from memkernel.model.records import Ids, Record, Records
from memkernel.model.views import Message
from memkernel.store.store import PROMOTE_PLAN, REVOKE_PLAN, SPACE_PLAN

if TYPE_CHECKING:
    from memkernel.curation.sharing.copies import Promotions
    from memkernel.curation.sharing.members import Grants, Members
    from memkernel.curation.sharing.spaces import Spaces
    from memkernel.curation.sharing.steps import SharingPlan


class Sharing(Confirming):
    def spaces(self) -> Spaces:
        """The spaces that you can see, with your role, their size and their members."""
        from memkernel.curation.sharing.spaces import Spaces

        with self._access.store.read() as tx:
            return Spaces(tx)

    def space(self, name: str) -> Self:
        """This store, reading and writing that space alone."""
        return self._in(name)

    def create_space(self, name: str) -> Self:
        """Make a shared space that you own, and return it."""
        from memkernel.curation.sharing import spaces

        return self._in(spaces.create(self._present, name).name)

    def delete_space(self, name: str) -> SharingPlan:
        """Preview deleting a shared space that you own, with all that is in it."""
        from memkernel.curation.sharing import spaces

        return spaces.preview_deleting(self._present, name)

    @applies(SPACE_PLAN)
    def _delete_space(self, code: str) -> Message:
        from memkernel.curation.sharing import spaces

        return spaces.delete(self._access, code)

    def trust_space(self, name: str) -> Message:
        """Let your agents read a space that someone else added you to, or granted you pages of."""
        from memkernel.curation.sharing import members

        return members.trust(self._present, name, trusted=True)

    def distrust_space(self, name: str) -> Message:
        """Keep a space from your agents. You stay in it."""
        from memkernel.curation.sharing import members

        return members.trust(self._present, name, trusted=False)

    def members(self) -> Members:
        """This space's users and their roles."""
        from memkernel.curation.sharing.members import Members

        return Members(self._access)

    def add_member(self, user: str, role: str = "viewer") -> Message:
        """Make a user a viewer, editor, admin or owner here, or change their role."""
        from memkernel.curation.sharing import members

        return members.set_member(self._present, user, role or "")

    def remove_member(self, user: str) -> Message:
        """Take a user out of this space. Anyone but its last owner can remove themselves."""
        from memkernel.curation.sharing import members

        return members.set_member(self._present, user, None)

    def grants(self) -> Grants:
        """The pages of this space that are open to users outside it."""
        from memkernel.curation.sharing.members import Grants

        return Grants(self._access)

    @routed("page", or_path=True)
    def grant(self, page: str | Record, *, to: str, scope: str | None = None) -> Message:
        """Let a user read one page, or with a name that ends in /, every page in that folder."""
        from memkernel.curation.sharing import members

        return members.grant(self._present, page, to, scope)

    @routed("page", or_path=True)
    def ungrant(self, page: str | Record | None = None, *, user: str) -> Message:
        """Withdraw a user's grant of a page or a folder, or all. A guest can drop their own."""
        from memkernel.curation.sharing import members

        return members.ungrant(self._present, page, user)

    def promotions(self) -> Promotions:
        """The records that were promoted from this space, with their copies."""
        from memkernel.curation.sharing.copies import Promotions

        with self._access.store.read() as tx:
            return Promotions(tx)

    @applies(PROMOTE_PLAN)
    def _promote_to_space(self, code: str) -> Records:
        from memkernel.curation.sharing import promoting

        return promoting.apply(self._access, code)

    def revoke(self, *ids: Ids) -> SharingPlan:
        """Preview deleting promoted copies: all those of an original, or one such as lab/a17."""
        from memkernel.curation.sharing import copies

        return copies.preview(self._present, ids)

    @applies(REVOKE_PLAN)
    def _revoke(self, code: str) -> Message:
        from memkernel.curation.sharing import copies

        return copies.apply(self._access, code)

    def move_in(self, path: str | os.PathLike[str]) -> Message:
        """Copy a local store, whole, into your unused personal space on a server."""
        from memkernel.curation.sharing import spaces

        return spaces.move_in(self._present, path)
