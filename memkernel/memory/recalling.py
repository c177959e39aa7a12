"""A recall as an agent has it: its task first, and a line in the log."""

from collections import defaultdict
from collections.abc import Callable, Mapping
from dataclasses import replace
from datetime import timedelta

from memkernel.memory.access import Access
from memkernel.memory.retrieval import settings_of
from memkernel.memory.scribe import Note
from memkernel.memory.tasks import TaskHits, task_tag
from memkernel.memory.wide_search import everywhere
from memkernel.model.errors import BadInput
from memkernel.search.hits import Hits
from memkernel.search.recall import Searcher
from memkernel.search.request import Request
from memkernel.store.recall_log import Entry, Found
from memkernel.text.folding import fold

LOGGED_QUERY_CHARACTERS = 4_000
_LOGGED_HITS = 100
# Every record of a task is some way like the query. Those far behind its best are no answer.
_SHARE_OF_BEST = 0.5

# Gives the ids of the hits that the agent does not get, each with one of our words for why.
Delivery = Callable[[Hits], Mapping[str, str]]


def search(access: Access, searcher: Searcher, request: Request, task: str | None) -> Hits:
    if task is None:
        return everywhere(access, searcher, request)
    if request.wanted.tags:
        raise BadInput("A task is a tag that is searched first. Give the task or tags, not both.")
    narrow = replace(request.wanted, tags=frozenset([fold(task_tag(task))]))
    own = searcher.recall(replace(request, wanted=narrow))
    wide = everywhere(access, searcher, request)
    first = [] if own.weak else [h for h in own if h.score >= _SHARE_OF_BEST * abs(own[0].score)]
    taken = {hit.id for hit in first}
    return TaskHits(
        [*first, *(hit for hit in wide if hit.id not in taken)][: request.k], task, wide
    )


def recall(
    access: Access,
    searcher: Searcher,
    request: Request,
    task: str | None,
    deliver: Delivery | None = None,
) -> Hits:
    if access.scribe.keeps_turns:
        access.scribe.try_flush()
    if not access.watched:
        return search(access, searcher, request, task)
    with access.store.read() as tx:
        erased = tx.state.erased
    hits = search(access, searcher, request, task)
    at = access.clock.instant(access.clock.now(), "now")
    withheld = deliver(hits) if deliver else {}
    entry = None
    if access.log_days:
        entry = Entry(
            at,
            at + timedelta(days=access.log_days),
            access.agent,
            access.via,
            settings_of(request) | {"weak": hits.weak},
            _labels(access, request, task),
            request.text if len(request.text) <= LOGGED_QUERY_CHARACTERS else None,
            [
                Found(hit.id, hit.revision, dict(hit.parts), withheld.get(hit.id, ""))
                for hit in hits[:_LOGGED_HITS]
            ],
        )
    served = defaultdict(list)
    for hit in (hit for hit in hits if hit.id not in withheld):
        served[hit.space].append(hit.number)
    own = served.pop(access.store.space.name, [])
    # A query stays in the user's own space, since every member can read a shared one's log.
    access.scribe.note(
        Note(access.agent, at, own, None if access.store.space.shared else entry, erased)
    )
    for other in access.neighbours if served else ():
        if numbers := served.get(other.store.space.name):
            other.scribe.note(Note(access.agent, at, numbers))
    return hits


def _labels(access: Access, request: Request, task: str | None) -> dict[str, list[str]]:
    wanted = request.wanted
    labels = {
        "scope": [scope for scope in access.bound if scope in wanted.scopes],
        "task": [task_tag(task).removeprefix("task:")] if task else [],
        "tag": sorted(wanted.tags),
        "speaker": sorted(wanted.speakers),
        "source": sorted(wanted.sources),
    }
    return {name: values for name, values in labels.items() if values}
