"""The settings of a recall, and those that a person chose for agents."""

from collections.abc import Mapping
from typing import Any

from memkernel.memory.access import Access
from memkernel.model import limits
from memkernel.model.clock import span_text
from memkernel.model.errors import BadInput
from memkernel.model.records import LIVE
from memkernel.model.views import Message
from memkernel.search.embedders import OnnxEmbedder
from memkernel.search.request import SETTINGS, Request
from memkernel.store import settings as stored_settings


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
    checked = settings_of(request_of(access, "any query", 1, dict(config)))
    chosen = {name: checked[name] for name in SETTINGS if name in checked}
    with access.write() as tx:
        stored_settings.put(tx, stored_settings.RETRIEVAL, chosen)
        tx.log("decide", [None])
    said = ", ".join(f"{name}={value}" for name, value in chosen.items())
    return Message(f"From their next recall, agents use {said or 'the default settings'}.")


def settings_of(request: Request) -> dict[str, Any]:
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
