"""Checking, at any later time, that something is gone. It trusts nothing that a forget recorded."""

import json
from collections.abc import Iterable, Iterator, Sequence
from hashlib import sha256
from pathlib import Path
from typing import Any, NamedTuple

from memkernel.code import cache
from memkernel.curation import copies, elsewhere, hosts, scanning, subjects
from memkernel.curation.notebooks import folders, tabs
from memkernel.curation.notebooks.windows import Unanswered
from memkernel.curation.previewing import checked_paths
from memkernel.curation.publishing import checked_path
from memkernel.curation.receipts import SIGNATURE, Receipt
from memkernel.memory.access import Access
from memkernel.model.errors import BadInput
from memkernel.model.views import Cells, Listing, Passage, View, counted, some_ids
from memkernel.store import receipts, written
from memkernel.store.plans import CODE
from memkernel.store.receipts import Sealed
from memkernel.text.secrets import mask_secrets
from memkernel.verification.needles import Needles

_RECEIPT_BYTES = 256 * 2**20
_LIMITS = (
    "Not checked: git history, disk snapshots, blocks below the file system, model providers, "
    "pictures, rewordings, and other files than notebooks unless they are under paths=."
)


class Check(NamedTuple):
    place: str
    # "clean", "found", "not checked", or for the chain of receipts "broken".
    result: str
    detail: str = ""


class Verification(Listing[Check]):
    frame_columns = Check._fields

    @property
    def clean(self) -> bool:
        return not self.found

    @property
    def found(self) -> list[Check]:
        return [check for check in self if check.result in ("found", "broken")]

    def _row(self, item: Check) -> dict[str, Any]:
        return item._asdict()

    def data(self) -> dict[str, Any]:
        return {"clean": self.clean, "checks": super().data()}

    def view(self) -> View:
        ordered = sorted(self, key=lambda check: ("clean", "not checked").count(check.result))
        rows: Cells = [
            [
                c.result if c.result == "clean" else c.result.upper(),
                Passage(c.place, detail=c.detail),
            ]
            for c in ordered
        ]
        headline = "No copy was found"
        if self.found:
            headline = f"Not clean: {counted(len(self.found), 'place')}"
        elif unchecked := sum(check.result == "not checked" for check in self):
            headline += f", but {counted(unchecked, 'place')} could not be checked"
        return View(headline, ["", ""], rows, [_LIMITS])


def verify(access: Access, given: object, paths: object, receipt: object) -> Verification:
    phrases = subjects.spellings(subjects.checked_phrases(given))
    places = checked_paths(access, paths)
    walk, kernel = folders.walk(places), hosts.host()
    with access.store.read() as tx:
        chain, exports = receipts.chain(tx), [copy.path for copy in copies.present(tx)]
    imported, met = elsewhere.known(access)
    groups: dict[str, Iterable[Path]] = {
        "notebook": walk.notebooks,
        "export": [file for path in exports for file in _files_of(path)],
        "history file": elsewhere.histories(),
        "source file": imported,
        "other file": [*walk.others, *met, *hosts.left_by_ipython()],
    }
    kinds = {
        path: kind
        for kind, files in reversed(groups.items())
        for path in elsewhere.apart_from_store(access, files)
    }
    done = scanning.scan(access.store, phrases, kinds, phrases)
    needles = Needles(phrases)
    checks = [*_store_checks(done.store or {}), _chain_check(chain, receipt)]
    for kind in groups:
        checks += _file_checks(kind, {p: done.files[p] for p in kinds if kinds[p] == kind}, needles)
    checks += _index_checks(cache.files(access), phrases, needles)
    checks += _tab_checks(tabs.find(access.store.driver.location, places), needles)
    if kernel:
        holds = any(map(needles.found_in, kernel.texts()))
        checks.append(Check("this kernel's inputs and outputs", "found" if holds else "clean"))
    checks += [
        Check(_nameless(p, needles), "not checked", "It has too many files.")
        for p in walk.unfinished
    ]
    return Verification(checks)


def _files_of(export: Path) -> list[Path]:
    try:
        return written.files_of(export)
    except OSError:
        return [export]  # It is reported as not checked.


def _store_checks(found: dict[str, Any]) -> Iterator[Check]:
    def check(place: str, where: Iterable[str]) -> Check:
        return (
            Check(place, "found", some_ids(listed, 25))
            if (listed := list(where))
            else Check(place, "clean")
        )

    yield check(f"the store's {found['tables']} tables", found["records"] + found["columns"])
    yield check(
        "the store's terms and vectors",
        [f"{found['orphans']:,} with no record"] * bool(found["orphans"]),
    )
    if found["elsewhere"]:
        yield check("your other spaces", found["elsewhere"])
    if found["bytes"] is None:
        yield Check(
            "the server's files", "not checked", "Only its operator can read and purge them."
        )
    else:
        yield check("the store's unused bytes and its log", found["bytes"])


def _file_checks(kind: str, verdicts: dict[Path, bool | None], needles: Needles) -> Iterator[Check]:
    clean = 0
    for path, holds in sorted(verdicts.items()):
        if holds or needles.found_in(path.stem):
            yield Check(
                _nameless(path, needles), "found", kind if holds else f"in this {kind}'s name"
            )
        elif holds is None:
            yield Check(_nameless(path, needles), "not checked", "It could not be read as text.")
        else:
            clean += 1
    if clean:
        yield Check(counted(clean, kind), "clean")


def _index_checks(files: list[Path], phrases: Sequence[str], needles: Needles) -> Iterator[Check]:
    if not files:
        return
    # Every index has its format's words, such as Porter, so those show nothing.
    empty = cache.blank_text()
    telling = [phrase for phrase in phrases if not Needles([phrase]).found_in(empty)]
    if len(telling) < len(phrases):
        yield Check("code indexes", "not checked", "A phrase is a word of their own format.")
    if telling:
        found = scanning.scan(None, telling, files, telling).files
        yield from _file_checks("code index file", found, needles)


def _tab_checks(found: tabs.Tabs, needles: Needles) -> Iterator[Check]:
    clean, silent = 0, found.silent
    for tab in found.open:
        try:
            if any(map(needles.found_in, tabs.texts(tab))):
                yield Check(_nameless(tab.path, needles), "found", "open tab")
            else:
                clean += 1
        except Unanswered:
            silent += 1
    if silent:
        yield Check("open tabs", "not checked", "A JupyterLab window did not answer.")
    if clean:
        yield Check(counted(clean, "open tab"), "clean")


def _nameless(path: Path, needles: Needles) -> str:
    parts = ("~" if needles.found_in(part) else mask_secrets(part) for part in path.parts)
    return str(Path(*parts))


def _chain_check(chain: list[Sealed], receipt: object) -> Check:
    place, previous = f"the chain of {counted(len(chain), 'receipt')}", ""
    for number, link in enumerate(chain, 1):
        try:
            body = json.loads(link.body)
            follows = (body["number"], body["code"], body["previous"]) == (
                number,
                link.code,
                previous,
            )
        except (ValueError, TypeError, LookupError):
            follows = False
        if not follows or sha256(link.body.encode()).hexdigest() != link.hash:
            return Check(
                place, "broken", f"Receipt {link.code} was altered, or one before it removed."
            )
        previous = link.hash
    if receipt is None:
        return Check(place, "clean")
    claims = _claims(receipt)
    for link in chain:
        facts = {"code": link.code, "hash": link.hash, "sealed": link.body}
        facts |= {
            name: json.loads(link.body)["outcome"][name] for name in ("erased", "redacted", "at")
        }
        if all(claims.get(name, fact) == fact for name, fact in facts.items()):
            return Check(place, "clean", f"Receipt {link.code} is number {link.number} in it.")
    return Check(place, "broken", "The receipt is not in it: one of the two was altered.")


def _claims(receipt: object) -> dict[str, Any]:
    if isinstance(receipt, Receipt):
        return receipt.data()
    if isinstance(receipt, str) and CODE.fullmatch(receipt.strip().lower()):
        return {"code": receipt.strip().lower()}
    path = checked_path(receipt)
    try:
        saved = json.loads(path.read_bytes()) if path.stat().st_size < _RECEIPT_BYTES else {}
        if saved["format"] == SIGNATURE:
            return {"code": None, "hash": None} | dict(saved)
    except (OSError, ValueError, TypeError, LookupError, RecursionError):
        pass
    raise BadInput(f"{path} is not a saved receipt. Give the file that receipt.save wrote.")
