"""Auditing."""

import os
from collections.abc import Callable, Iterable, Mapping
from typing import TYPE_CHECKING

from memkernel.front.curating import Curating
from memkernel.front.forgetting import Forgetting
from memkernel.model import limits
from memkernel.model.clock import When
from memkernel.model.errors import BadInput
from memkernel.model.filters import Names
from memkernel.model.records import Ids, Record, checked_ids
from memkernel.model.views import Message

if TYPE_CHECKING:
    from memkernel.audit.result import Audit

File = str | os.PathLike[str]


class Auditing(Curating, Forgetting):
    def audit(
        self,
        *,
        rule: Names = None,
        skip: Names = None,
        own: Mapping[str, Callable[[Record], object]] | None = None,
        prompts: File | Iterable[File] | Mapping[str, str] | None = None,
        scope: Names = None,
        source: Names = None,
        since: object = None,
        stale_after: When = "180d",
        dismissed: bool = False,
        judge: File | Callable[[list[tuple[str, str]]], Iterable[float]] | None = None,
    ) -> "Audit":
        """Find copies, conflicts, secrets and stale records, in groups. Changes nothing.

        `rule` and `skip` choose rules by name, and `own` adds functions of a record. `prompts`
        are the agent's prompt files. `since` is a time, a batch or an earlier audit. `judge` is
        an inference model, or a function, that finds freely worded paraphrases.
        """
        from memkernel.audit import running
        from memkernel.audit.planning import Curator
        from memkernel.audit.result import Audit

        self._access.scribe.try_flush()
        settings = running.settings(self._access, scope, source, prompts, stale_after, judge)
        request = running.Request(running.chosen_rules(rule, skip, own), since, dismissed)
        curator = Curator(self._access, self._desk, self.forget, self, settings, 0).renewed()
        return Audit(curator, running.run(curator, request))

    def reopen_findings(self, ids: Ids | None = None, *, rule: Names = None) -> Message:
        """Take back the dismissals and review decisions on these records, or under these rules."""
        from memkernel.audit.planning import reopen

        if ids is None and rule is None:
            raise BadInput("Give the ids or the rule whose findings are to be raised again.")
        rules = None if rule is None else limits.one_or_many(rule)
        return reopen(self._access, rules, None if ids is None else checked_ids(ids))
