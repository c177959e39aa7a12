"""A recall as an agent has it: its task first, and a line in the log."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from datetime import timedelta
from typing import Any

from memkernel.memory.access import Access
from memkernel.memory.scribe import Note
from memkernel.model import limits
from memkernel.model.clock import span_text
from memkernel.model.errors import BadInput, Denied, MemkernelError
from memkernel.model.records import LIVE, Record
from memkernel.model.views import Message
from memkernel.search.embedders import OnnxEmbedder
from memkernel.search.hits import Hit, Hits
from memkernel.search.keywords import Frequencies
from memkernel.search.merging import merged
from memkernel.search.recall import Searcher
from memkernel.search.request import SETTINGS, Request
from memkernel.store import settings as stored_settings
from memkernel.store.recall_log import Entry, Found
from memkernel.store.store import Space
from memkernel.text.folding import fold
from memkernel.text.steering import is_steering

LOGGED_QUERY_CHARACTERS = 4_000
_LOGGED_HITS = 100
_TASK_CHARACTERS = 200
# Every record of a task is some way like the query. Those far behind its best are no answer.
_SHARE_OF_BEST = 0.5

# Gives the ids of the hits that the agent does not get, each with one of our words for why.
Delivery = Callable[[Hits], Mapping[str, str]]


def task_tag(task: object) -> str:
    name = limits.checked_text(task, "task", _TASK_CHARACTERS).strip()
    if "," in name:
        raise BadInput("A task's name has no commas. Remove them.")
    return f"task:{name}"


def with_task(tags: object, task: object) -> tuple[str, ...]:
    own = limits.checked_tags(tags)
    return own if task is None else limits.checked_tags((*own, task_tag(task)))


def in_task(record: Record, task: str) -> bool:
    return fold(task_tag(task)) in map(fold, record.tags)


class TaskHits(Hits):
    """The task's own hits, then those from outside it, whose ids are in `wider`."""

    frame_columns = (*Hits.frame_columns, "wider")

    def __init__(self, hits: Iterable[Hit], task: str, of: Hits) -> None:
        hits = list(hits)
        for rank, hit in enumerate(hits, 1):
            hit.rank = rank
        self.wider = [hit.id for hit in hits if not in_task(hit, task)]
        notes = [f"From outside the task: {', '.join(self.wider)}."] if self.wider else []
        super().__init__(hits, searched=of.searched, mode=of.mode, notes=[*notes, *of.notes])

    def _row(self, item: Hit) -> dict[str, Any]:
        return item.data() | {"wider": item.id in self.wider}


def request_of(access: Access, query: str, k: int, options: Any) -> Request:
    settings = {name: options.pop(name) for name in SETTINGS if name in options}
    if access.watched:
        settings = _for_agents(access, settings)
    if (half_life := settings.get("half_life")) is not None:
        settings["half_life"] = access.clock.span(half_life, "half_life")
    return Request(query, access.filter(options), k, trusted=bool(access.bound), **settings)


def _for_agents(access: Access, given: dict[str, Any]) -> dict[str, Any]:
    with access.store.read() as tx:
        chosen = stored_settings.get(tx, stored_settings.RETRIEVAL) | given
    # An agent's process may have another embedder than the person who chose this had.
    if chosen.get("mode") == "keyword" or not isinstance(access.indexer.embedder, OnnxEmbedder):
        chosen["deep"] = given.get("deep", False)
    return chosen


def set_retrieval(access: Access, config: object) -> Message:
    if not isinstance(config, Mapping):
        raise BadInput(
            "Agents take a dictionary of recall's settings, and cannot be given a function. "
            'Give one such as {"half_life": "30d"}, or runs["recent"].config.'
        )
    if "embedder" in config:
        raise BadInput(
            "An agent's embedder is chosen when it is set up, with --embedder. Give the rest."
        )
    limits.refuse_unknown(config, "setting", SETTINGS)
    checked = _settings(request_of(access, "any query", 1, dict(config)))
    chosen = {name: checked[name] for name in SETTINGS if name in checked}
    with access.write() as tx:
        stored_settings.put(tx, stored_settings.RETRIEVAL, chosen)
        tx.log("decide", [None])
    said = ", ".join(f"{name}={value}" for name, value in chosen.items())
    return Message(f"From their next recall, agents use {said or 'the default settings'}.")


def _everywhere(access: Access, searcher: Searcher, request: Request) -> Hits:
    """In this space and, unless the access is to one alone, in every other that the user sees."""
    neighbours = access.neighbours
    if not access.wide or access.store.moment:
        return searcher.recall(request)
    # Most users have one space, and its search tells when that has changed.
    if not neighbours.expects_others:
        own = searcher.recall(request)
        if not (own.state and own.state.others):
            return own
    counts, notes = {}, list[str]()
    for space in neighbours.current(trusted=bool(access.bound)):
        with _sparing_the_rest(space, notes):
            if (frequencies := neighbours.open(space).searcher.frequencies(request)).total:
                counts[space] = frequencies
    if counts:
        pooled = Frequencies.pooled([searcher.frequencies(request), *counts.values()])
        request = replace(request, pooled=pooled)
    found = [searcher.recall(request)]
    for space in counts:
        with _sparing_the_rest(space, notes):
            hits = neighbours.open(space).searcher.recall(request).from_outside(space.name)
            for hit in hits:
                hit.passage()  # A row that cannot be shown fails here, not in the caller's hands.
            # What a person writes is not quarantined, but this is another person.
            found.append(hits.without(_steers) if access.watched else hits)
    hits = merged(found, request.k) if len(found) > 1 else found[0]
    hits.notes = [*hits.notes, *notes]
    return hits


def _steers(hit: Hit) -> bool:
    return any(is_steering(text) for text in (hit.text, hit.title, hit.key, hit.why) if text)


@contextmanager
def _sparing_the_rest(space: Space, notes: list[str]) -> Iterator[None]:
    """Any editor can write any row, and the user may be removed at any moment."""
    try:
        yield
    except Denied:
        pass
    except MemkernelError:
        raise
    except Exception:
        notes.append(f"{space.name} was not searched: it holds a damaged row. Tell its owner.")


def search(access: Access, searcher: Searcher, request: Request, task: str | None) -> Hits:
    if task is None:
        return _everywhere(access, searcher, request)
    if request.wanted.tags:
        raise BadInput("A task is a tag that is searched first. Give the task or tags, not both.")
    narrow = replace(request.wanted, tags=frozenset([fold(task_tag(task))]))
    own = searcher.recall(replace(request, wanted=narrow))
    wide = _everywhere(access, searcher, request)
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
            _settings(request) | {"weak": hits.weak},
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


def _settings(request: Request) -> dict[str, Any]:
    wanted = request.wanted
    settings = {
        "k": request.k,
        "type": sorted(wanted.types),
        "kind": sorted(wanted.kinds),
        "status": wanted.statuses != frozenset(LIVE) and sorted(wanted.statuses),
        "since": wanted.since and wanted.since.isoformat(),
        "until": wanted.until and wanted.until.isoformat(),
        "mode": request.mode != "hybrid" and request.mode,
        "deep": bool(request.deep),
        "exact": bool(request.exact),
        "weights": dict(request.weights),
        "half_life": request.half_life and span_text(request.half_life),
    }
    return {name: value for name, value in settings.items() if value}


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
