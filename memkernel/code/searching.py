"""Finding symbols by name, and the atoms that mention them."""

from collections import defaultdict
from collections.abc import Iterable, Sequence

from memkernel.code.facts import KINDS, words_of
from memkernel.code.mentions import Mention, candidates, linked, mentions_in
from memkernel.code.resolving import Codebase
from memkernel.memory.access import Access
from memkernel.model.records import Record
from memkernel.search.english import STOP_WORDS
from memkernel.store.code_index import Symbol

_MOST_WORDS = 32
_MOST_HITS = 1_000_000


def named(code: Codebase, name: str) -> list[Symbol]:
    """Those that have exactly this id, path or name, or whose own ends with it."""
    if symbol := code.by_id(name):
        return [symbol]
    name = name.removesuffix("()")
    found = candidates(code, Mention(name, is_path=True)) + candidates(code, Mention(name))
    return list(dict.fromkeys(found + [own for own in code.called(name) if own.name]))


def search(code: Codebase, query: str, k: int, kinds: Sequence[str] = KINDS) -> list[Symbol]:
    """Exact names, then those with all of the words, or if there are none with any."""
    words = words_of(query).split()[:_MOST_WORDS]
    found = [symbol for symbol in named(code, query) if symbol.kind in kinds]
    some = [word for word in words if word not in STOP_WORDS]
    for wanted, joint in ((words, "AND"), (some, "AND"), (some, "OR")):
        if wanted:
            found += code.index.matching(wanted, joint, kinds, min(k, _MOST_HITS))
        if found:
            break
    return list(dict.fromkeys(found))[:k]


def mentioning(access: Access, records: Iterable[Record]) -> list[tuple[Record, list[Mention]]]:
    """The atoms that name some code. Those of another project or label mean other code."""
    found = [(r, own) for r in records if r.type == "atom" and (own := mentions_in(r.text))]
    scopes = access.filter({"scope": ["global", "host", "project"]}).scopes if found else ()
    return [(atom, own) for atom, own in found if atom.scope in scopes]


def links(
    code: Codebase, mentioned: Iterable[tuple[Record, list[Mention]]]
) -> dict[Symbol, list[Record]]:
    found = defaultdict(list)
    for atom, own in mentioned:
        for symbol in linked(code, own):
            found[symbol].append(atom)
    return dict(found)
