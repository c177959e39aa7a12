"""Forgetting, and checking that it was done."""

from __future__ import annotations

import os
from collections.abc import Iterable, Sequence
from contextlib import suppress
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any, TypeAlias
from weakref import WeakValueDictionary

from memkernel.front.confirming import Confirming, applies
from memkernel.front.routing import routed
from memkernel.model.errors import BadInput, StoreError
from memkernel.model.filters import Names
from memkernel.model.records import Ids
from memkernel.store import receipts, spaces
from memkernel.store.store import FORGET_PLAN

if TYPE_CHECKING:
    from memkernel.curation.findings import Findings
    from memkernel.curation.forget_plans import Plan
    from memkernel.curation.receipts import Receipt, Receipts
    from memkernel.curation.subjects import Subject
    from memkernel.curation.verifying import Verification

Place = str | os.PathLike[str]
Phrases: TypeAlias = "str | Iterable[str] | Subject"

# Tells an argument that was left out from one that is None by mistake.
_NOT_GIVEN: Any = object()


def _ids(given: list[object]) -> Sequence[object]:
    from memkernel.curation import choosing

    try:
        return choosing.ids_in(given)
    except BadInput:
        return given  # The forget explains that words go in `phrase`.


class Forgetting(Confirming):
    def subject(self, phrases: Iterable[str] | None = None) -> Subject:
        """Names, addresses and numbers that no output shows. With none, a hidden prompt asks."""
        from memkernel.curation import subjects

        return subjects.prompt() if phrases is None else subjects.Subject(phrases)

    @routed("ids", "more_ids")
    def forget(
        self,
        ids: Ids | Subject = _NOT_GIVEN,
        *more_ids: Ids,
        phrase: Phrases = _NOT_GIVEN,
        scope: Names = _NOT_GIVEN,
        source: Names = _NOT_GIVEN,
        block: bool = True,
        paths: Place | Iterable[Place] | None = None,
        plan: str = _NOT_GIVEN,
    ) -> Plan:
        """Preview an erasure: of `ids`, a subject or phrases, or all in a `scope` or `source`.

        Nothing changes until the plan is applied. `scope` also narrows a phrase. With `block`,
        the phrase is kept out of later writes too. `paths` are searched beside the working folder.
        With `plan`, a code, it is that waiting plan again, whichever process made it.
        """
        from memkernel.curation import previewing
        from memkernel.curation.subjects import Subject

        if isinstance(ids, Subject) and phrase is _NOT_GIVEN and not more_ids:
            ids, phrase = _NOT_GIVEN, ids
        given = {"ids": ids, "phrase": phrase, "scope": scope, "source": source}
        selector: dict[str, Any] = {
            name: value for name, value in given.items() if value is not _NOT_GIVEN
        }
        if plan is not _NOT_GIVEN:
            if selector or paths is not None or not block:
                raise BadInput("plan= reopens a waiting plan. Give its code and nothing else.")
            own = self._holding(plan)
            return own._forget_plan(*previewing.reopen(own._access, plan))
        if "ids" in selector:
            selector["ids"] = None if ids is None else _ids([ids, *more_ids])
        return self._forget_plan(*previewing.preview(self._access, selector, paths, block=block))

    def _forget_plan(self, code: str, found: Findings) -> Plan:
        from memkernel.curation import hosts, previewing
        from memkernel.curation.forget_plans import Plan

        decide, in_kernel = partial(previewing.decide, self._access), bool(hosts.host())
        plan = Plan(
            found,
            code,
            self._erase,
            self._desk.weigh,
            decide,
            memory=self,
            in_kernel=in_kernel,
            cleans_histories=self._access.cleans_histories,
        )
        self._previews[id(plan)] = plan
        return plan

    @cached_property
    def _previews(self) -> WeakValueDictionary[int, Plan]:
        """The plans that are still held. They know their phrases, which the store does not."""
        return WeakValueDictionary()

    @applies(FORGET_PLAN)
    def _erase(self, code: str, reason: str | None = None) -> Receipt:
        from memkernel.curation import finishing
        from memkernel.memory.wiki.directory import drop_directory

        held = [plan._found.plain for plan in self._previews.values() if plan.code == code]
        try:
            return finishing.apply(self._access, code, reason=reason, plain=max(held, default=[]))
        finally:
            for opened in self._access.neighbours:
                opened.searcher.drop()
                drop_directory(opened.store)
            self._desk.clear()

    def _finish_forgets(self) -> None:
        """Finish those that a crash stopped. A store that cannot be written now waits."""
        with suppress(StoreError):
            with self._access.store.read() as tx:
                stopped = [(self._access.store.space, code) for code in receipts.unsealed(tx)]
                for space in spaces.others(tx):
                    with tx.beside(space) as other:
                        stopped += ((space, code) for code in receipts.unsealed(other))
            for space, code in stopped:
                from memkernel.curation import finishing

                finishing.finish_stopped(self._access.beside(space), code)

    def receipt(self, code: str) -> Receipt:
        """The receipt of an applied plan, as things stand now."""
        from memkernel.curation.receipts import read_receipt

        self._finish_forgets()
        access = self._holding(code)._access
        return read_receipt(access, code, obstacle=access.store.finish_erasure())

    def receipts(self) -> Receipts:
        """Every receipt, oldest first."""
        from memkernel.curation.receipts import Receipts, read_receipt

        with self._access.store.read() as tx:
            codes = [link.code for link in receipts.chain(tx)]
        obstacle = self._access.store.finish_erasure()
        return Receipts(read_receipt(self._access, code, obstacle=obstacle) for code in codes)

    def verify(
        self,
        phrase: Phrases | None = None,
        *,
        receipt: Receipt | Place | None = None,
        paths: Place | Iterable[Place] | None = None,
    ) -> Verification:
        """Search the store and every known file for phrases, which it asks for if given none.

        It also checks the chain of receipts, and that `receipt`, or a saved one, is in it.
        """
        from memkernel.curation.verifying import verify

        return verify(self._access, self.subject() if phrase is None else phrase, paths, receipt)

    def unblock(self, code: str | None = None, *, text: str | None = None) -> int:
        """Lift a plan's tombstones, or those of one text or phrase. Returns how many."""
        from memkernel.curation import erasure

        return erasure.unblock(self._holding(code)._access, code, text)
