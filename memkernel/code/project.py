"""`mem.code`."""

from collections.abc import Callable
from contextlib import suppress

from memkernel.code import cache, searching
from memkernel.code.facts import KINDS, last_name
from memkernel.code.indexing import current
from memkernel.code.mentions import mentions_in
from memkernel.code.results import Link, Links, Symbols, Tie, Ties, Update
from memkernel.memory.access import Access
from memkernel.model import limits
from memkernel.model.errors import BadInput, NotFound, StoreError
from memkernel.model.filters import Names
from memkernel.model.records import Record
from memkernel.model.views import Message
from memkernel.store import revisions
from memkernel.store.code_index import Symbol

_REVERSED = {
    "calls": "called by",
    "extends": "extended by",
    "imports": "imported by",
    "defines": "defined in",
}
_CHOICES_NAMED = 5


class Code:
    """The project's source files and notebooks. Every call first takes in what has changed."""

    def __init__(self, access: Access) -> None:
        self._access = access

    def update(self) -> Update:
        """Build the index, or read again the files that were added, changed or renamed."""
        with current(self._access, progress=True) as code:
            return code.update

    def search(self, query: str, k: int = 10, *, kind: Names = None) -> Symbols:
        """The `k` definitions and files whose names best fit the query."""
        query = limits.checked_text(query, "The query", limits.QUERY_CHARACTERS).strip()
        k = limits.checked_count(k, "k")
        given = [] if kind is None else limits.one_or_many(kind)
        kinds = [limits.checked_choice(own, "kind", KINDS) for own in given]
        with current(self._access, progress=True) as code:
            return Symbols(searching.search(code, query, k, kinds or KINDS))

    def show(self, name: str | Symbol) -> Ties:
        """The atoms that mention a definition or a file, what uses it, and what it uses."""
        name = name.id if isinstance(name, Symbol) else name
        name = limits.checked_text(name, "The name", limits.LABEL_CHARACTERS).strip()
        with current(self._access, progress=True) as code:
            symbol = _only(searching.named(code, name))
            # Reading an atom for names is slow, and one that means this spells it.
            clue = last_name(symbol.name)
            spelling = self._atoms(lambda text: clue in text and mentions_in(text))
            mentioned = searching.mentioning(self._access, spelling)
            atoms = searching.links(code, mentioned).get(symbol, [])
            ties = [Tie("mentioned by", atom) for atom in atoms]
            ties += (Tie(_REVERSED[edge.type], edge.source) for edge in code.edges_to(symbol))
            ties += (Tie(edge.type, edge.target) for edge in code.edges_from(symbol))
        return Ties(symbol, ties)

    def links(self) -> Links:
        """Each live atom with each definition or file that it mentions."""
        mentioned = searching.mentioning(self._access, self._atoms(mentions_in))
        with current(self._access, progress=True) as code:
            found = searching.links(code, mentioned)
        links = (Link(atom, symbol) for symbol, atoms in found.items() for atom in atoms)
        return Links(sorted(links, key=lambda link: link.atom.number))

    def drop(self) -> Message:
        """Delete this project's index. The graph then shows no code until one is built again."""
        folder = cache.folder(self._access)
        if cache.empty(folder):
            raise StoreError(f"The index in {folder} cannot be deleted. Check its permissions.")
        with suppress(OSError):
            folder.rmdir()
        return Message("This project has no code index now.")

    def _atoms(self, saying: Callable[[str], object]) -> list[Record]:
        with self._access.store.read() as tx:
            atoms = revisions.select(tx, self._access.filter({"type": "atom"}), saying=saying)
            return sorted(atoms, key=lambda atom: atom.number)


def _only(found: list[Symbol]) -> Symbol:
    if not found:
        raise NotFound("The code has no definition or file of that name. Try `code search`.")
    if len(found) > 1:
        some = ", ".join(symbol.id for symbol in found[:_CHOICES_NAMED])
        raise BadInput(f"{len(found):,} have that name. Give one in full, such as: {some}.")
    return found[0]
