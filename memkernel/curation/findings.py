"""What a forget has found, and the form without text in which the store keeps that."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from enum import Enum
from pathlib import Path
from typing import Any, NamedTuple

from memkernel.curation import copies
from memkernel.curation.notebooks.documents import Match
from memkernel.curation.notebooks.folders import Notebook
from memkernel.curation.plans import stale
from memkernel.memory import guard, register
from memkernel.memory.redaction import Redactor
from memkernel.model.errors import BadInput
from memkernel.model.records import Record
from memkernel.model.spaces import qualified
from memkernel.model.views import Passage, excerpt
from memkernel.store import plans, receipts, revisions, tombstones
from memkernel.store.receipts import Note
from memkernel.store.store import FORGET_PLAN, Space, Transaction
from memkernel.store.tombstones import Tombstone
from memkernel.text.phrases import Matcher

ACTING = ("erase", "redact", "relabel")


class Why(Enum):
    """Why a record is in a plan."""

    asked = ""
    holds = "holds it"
    spoke = "they said it"
    earlier = "in an earlier revision"
    copy = "exact copy"
    quotes = "quotes it"
    other_scope = "in another scope"
    other_key = "under another key"
    common = "common wording"
    origin = "what it came from"
    derived = "derived from it"
    replaced = "replaced it, or was replaced"
    words = "shares rare words"
    meaning = "close in meaning"
    promoted = "promoted copy"


@dataclass(frozen=True)
class Item:
    """One record of a plan: erased, losing `sentences` or a label, kept, or left for review."""

    record: Record
    action: str
    sentences: tuple[str, ...] = ()
    why: Why = Why.asked
    # The curator's reason for keeping it.
    reason: str = ""

    @property
    def id(self) -> str:
        return self.record.id

    @property
    def note(self) -> str:
        return "" if self.why is Why.holds else str(self.why.value)

    @property
    def text(self) -> str:
        """The text that goes, or that would."""
        whole = self.action == "erase" or (self.action != "relabel" and not self.sentences)
        return self.record.text if whole else " … ".join(self.sentences)

    def passage(self) -> Passage:
        shown = self.record.passage(excerpt(self.text), badges=[self.note] if self.note else [])
        if self.action == "relabel" and self.why is Why.spoke:
            stays = f"{shown.detail} · The text stays, under a pseudonym."
            return replace(shown, text=excerpt(self.record.text), detail=stays)
        if self.action == "relabel":
            stays = "The text stays. Its title, tag, scope or source holds the phrase."
            return replace(shown, text=stays)
        return replace(shown, detail=f"kept: {self.reason}") if self.reason else shown


class PromotedCopy(NamedTuple):
    space: Space
    item: Item

    @property
    def id(self) -> str:
        return qualified(self.space.name, self.item.id)

    @property
    def binding(self) -> list[object]:
        return [self.space.id, self.item.record.number, self.item.record.revision, self.item.action]


@dataclass
class Findings:
    items: list[Item]
    seen: int
    # Hashes of the phrases. With ids, those of the texts that other records hold too.
    phrase: list[Tombstone] = field(default_factory=list)
    # "phrase", "ids", or "scope", which looks for no copies in the store.
    by: str = "phrase"
    # The subject was typed at a hidden prompt, so its preview shows no text.
    hidden: bool = False
    # For each version of a file that was searched for the phrase, whether it holds it.
    searched: dict[str, bool] = field(default_factory=dict)
    # The working folder, then the paths that were given. With none, nothing outside is touched.
    paths: list[Path] = field(default_factory=list)
    notebooks: list[Notebook] = field(default_factory=list)
    notebooks_searched: int = 0
    # In seconds, by the clock of the files. Zero if one of them could not be read.
    notebooks_read_at: float = 0
    # Other files that hold a phrase which no record holds, each with its key in a receipt.
    holders: dict[Path, str] = field(default_factory=dict)
    cleans_kernel: bool = True
    # How many entries of the recall log lose their words.
    queries: int = 0
    # How many mirrored skills go.
    skills: int = 0
    # The copies in other spaces that go too, as the preview bound them, and the ids of those kept.
    promoted: list[PromotedCopy] = field(default_factory=list)
    bound: list[list[object]] = field(default_factory=list)
    spared: list[str] = field(default_factory=list)
    # The spaces with copies that this user can no longer change.
    unreached: list[str] = field(default_factory=list)
    # It is part of another space's forget, which does the kernel and the files.
    store_only: bool = False
    # The phrases themselves, which only the process that was given them knows.
    plain: list[str] = field(default_factory=list)
    # Of a plan that was loaded: what found its sentences, and remembers the cuts.
    cutting: guard.ScopedPhrases | None = None

    @property
    def acting(self) -> list[Item]:
        return [item for item in self.items if item.action in ACTING]

    @property
    def blocks(self) -> bool:
        return any(stone.kind == "phrase" for stone in self.phrase)

    def copies_left(self) -> list[Item]:
        """Records that hold the text and stay. A phrase was narrowed to its scopes on purpose."""
        holding = {Why.asked, Why.holds, Why.spoke, Why.earlier}
        holding |= {Why.copy, Why.quotes, Why.other_key}
        holding |= set() if self.by == "phrase" else {Why.other_scope}
        return [item for item in self.items if item.action not in ACTING and item.why in holding]


def cut_sentences(history: Iterable[Record], redact: Redactor) -> tuple[str, ...]:
    return tuple(dict.fromkeys(s for r in history for s in redact.split(r.text)[1]))


def save(tx: Transaction, found: Findings, names: Matcher | None = None) -> str:
    """`names` matches what the paths of files must not bring into the store."""
    paths = [*found.paths, *found.holders, *(notebook.path for notebook in found.notebooks)]
    ids = register.places(tx, paths, names) if names else {}
    body = {
        "items": [[i.record.number, i.record.revision, i.action, i.why.name] for i in found.items],
        "phrase": [
            [t.kind, t.digest.hex(), t.scope.hex(), t.key_id, t.length, t.lead]
            for t in found.phrase
        ],
        "paths": [ids[path] for path in found.paths],
        "holders": [[ids[path], why] for path, why in found.holders.items()],
        "notebooks": [
            [ids[n.path], n.digest, [m.saved() for m in n.matches]] for n in found.notebooks
        ],
    }
    code = plans.save(tx, FORGET_PLAN, body | {name: getattr(found, name) for name in _AS_THEY_ARE})
    reasons = (Note("keep", item.record.number, item.reason) for item in found.items if item.reason)
    receipts.add_notes(tx, code, reasons)
    return code


_AS_THEY_ARE = (
    "seen",
    "by",
    "hidden",
    "searched",
    "notebooks_searched",
    "notebooks_read_at",
    "cleans_kernel",
    "queries",
    "skills",
    "bound",
    "spared",
    "store_only",
)


def load(tx: Transaction, code: object, plain: Iterable[str] = ()) -> tuple[str, Findings]:
    """A waiting plan, with its records read again. It is stale if one that it changes has moved."""
    plan = plans.claim(tx, code)
    if plan.action != FORGET_PLAN:
        raise BadInput(f"Plan {plan.code} is not a forget. Check the code.")
    body, places = plan.body, copies.places(tx)
    found = Findings([], **{name: body[name] for name in _AS_THEY_ARE if name in body})
    found.phrase = [
        Tombstone(kind, bytes.fromhex(digest), bytes.fromhex(scope), key_id, plan.code, *at)
        for kind, digest, scope, key_id, *at in body["phrase"]
    ]
    found.paths = [places[id_] for id_ in body["paths"] if id_ in places]
    found.holders = {places[id_]: why for id_, why in body.get("holders", ()) if id_ in places}
    found.notebooks = notebooks_of(body["notebooks"], places)
    histories = revisions.all_revisions(tx, [number for number, *_ in body["items"]])
    reasons = {note.record: note.text for note in receipts.notes(tx, plan.code)}
    found.plain = list(plain)
    found.cutting = phrases = guard.ScopedPhrases(
        tombstones.key_ring(tx), found.phrase, found.plain
    )
    changed = 0
    for number, revision, action, why in body["items"]:
        history = histories.get(number)
        changed += action in ACTING and (not history or history[-1].revision != revision)
        if history:
            redact = phrases.redactor(history[-1].scope)
            cut = cut_sentences(history, redact) if action == "redact" else ()
            found.items.append(Item(history[-1], action, cut, Why[why], reasons.get(number, "")))
    if changed:
        raise stale(plan.code, changed)
    return plan.code, found


def notebooks_of(saved: list[Any], places: dict[int, Path]) -> list[Notebook]:
    return [
        Notebook(places[id_], digest, [Match(*match) for match in matches])
        for id_, digest, matches, *_ in saved
        if id_ in places
    ]
