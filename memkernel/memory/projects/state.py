"""The pages that hold a project's state, and what they say now."""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import tzinfo
from typing import Any

from memkernel.memory.access import Access
from memkernel.memory.projects.repository import Repository, repository, stated_in
from memkernel.memory.wiki import sections
from memkernel.memory.wiki.reading import Reader
from memkernel.memory.wiki.results import Page
from memkernel.memory.wiki.templates import outline
from memkernel.memory.wiki.writing import Editor, checked_body, with_status
from memkernel.model.paths import CHARTER, page_path
from memkernel.model.records import PERSON, Record
from memkernel.model.scopes import short_scope
from memkernel.model.views import Cells, Passage, Shown, View, counted, excerpt, local_time
from memkernel.store.overviews import PageHead
from memkernel.store.store import Transaction
from memkernel.text.markdown import sections as headings_of

HANDOFF = "project/handoff"
FINDINGS = "project/findings"
JOURNALS = "project/journal/"

BASIC = {
    CHARTER: outline("Purpose", "Success looks like", "Constraints", "Not in scope"),
    "project/progress": outline("Now", "Done", "Blocked"),
    HANDOFF: outline("Summary", "Next actions", "Repository"),
}
FULL = BASIC | {
    "project/spec": outline("Requirements", "Interfaces", "Acceptance"),
    "project/roadmap": outline("Milestones", "Later"),
    FINDINGS: outline("Hypotheses", "Verified", "Promoted", "Rejected"),
    "project/decisions": outline("Current", "Superseded"),
}


def project_scope(access: Access) -> str | None:
    """The project of the store's folder. An agent that is bound to other scopes has its own."""
    here = access.place.scope("project")
    if not access.bound or here in access.bound:
        return here
    return next((scope for scope in access.bound if scope.startswith("project:")), None)


def current_repository(access: Access) -> Repository | None:
    if project_scope(access) != access.place.scope("project"):
        return None
    return repository(access.place.folder, access.store.driver.location)


def recorded_state(page: Record) -> Mapping[str, Any]:
    """Where a page says the repository stood. An imported handoff says it only in its text."""
    return (
        stated_in(page.text)
        if page.key == HANDOFF and "commit" not in page.details
        else page.details
    )


def staleness(page: Record | None, now: Repository | None) -> list[str]:
    """How the repository has moved on since a handoff or a checkpoint was written."""
    return now.moves_since(recorded_state(page)) if page and now else []


class ProjectPages:
    """The live pages of one project's scope. An agent with no project has them where it writes."""

    def __init__(self, access: Access, reader: Reader) -> None:
        self.scope, self._reader = project_scope(access) or access.bound[0], reader
        self.heads = reader.catalogue.within(access.filter({"scope": self.scope}).scopes)
        self.name = self.scope.removeprefix("project:").replace("\\", "/").rsplit("/", 1)[-1]
        self.overview_path = f"projects/{page_path(self.name) or 'this'}"

    def at(self, path: str) -> Record | None:
        head = next((head for head in self.heads if head.path == path), None)
        return head and self._reader.record(head)

    def read(self, record: Record | None) -> Page | None:
        return self._reader.page(record) if record else None

    def overview(self) -> Record | None:
        """The page whose Status section is the project's."""
        own = [head for head in self.heads if head.kind == "project"]
        return self.at(self.overview_path) or (self._reader.record(own[0]) if own else None)

    def create_overview(self, editor: Editor) -> Record:
        return editor.create(self.overview_path, None, self.scope, title=self.name or None)

    def unfolded_journals(self) -> list[Record]:
        journals = (self._reader.record(h) for h in self.heads if h.path.startswith(JOURNALS))
        return [journal for journal in journals if not journal.details.get("folded")]


def init(editor: Editor, *, full: bool) -> int:
    """Create the pages that are missing, and return how many."""
    pages = ProjectPages(editor.access, editor.reader)
    missing = {path: text for path, text in (FULL if full else BASIC).items() if not pages.at(path)}
    if editor.access.actor != PERSON:
        missing.pop(CHARTER, None)
    for path, text in missing.items():
        editor.create(path, text, pages.scope)
    if pages.overview():
        return len(missing)
    pages.create_overview(editor)
    return len(missing) + 1


def set_status(editor: Editor, text: str) -> None:
    pages = ProjectPages(editor.access, editor.reader)
    overview = pages.overview() or pages.create_overview(editor)
    editor.revise(overview, text=with_status(editor, overview.text, checked_body(text)))


def written_status(overview: Page | None) -> tuple[str, str] | None:
    """The heading and body of a project page's Status, if it has been filled in."""
    text = overview.expanded if overview else ""
    for section in headings_of(text):
        if section.heading.lower().startswith("status"):
            body = sections.body_at(text, section)
            return (section.heading, body) if body.strip() else None
    return None


def is_blank(page: Record) -> bool:
    return page.text == FULL.get(page.key or "")


@dataclass(frozen=True, repr=False)
class ProjectStatus(Shown):
    scope: str
    pages: list[PageHead]
    # The Status section's heading and body.
    status: tuple[str, str] | None
    handoff: Page | None
    # Why the handoff is stale. Empty if it is not.
    stale: list[str]
    unfolded: list[str]
    checkpoints: int
    zone: tzinfo
    # The pages whose text it gives.
    records: list[Record]
    created: int | None = None

    def data(self) -> dict[str, Any]:
        return {
            "scope": self.scope,
            "pages": [head._asdict() for head in self.pages],
            "status": self.status and self.status[1],
            "handoff": self.handoff and self.handoff.data(),
            "stale": self.stale,
            "unfolded": self.unfolded,
            "checkpoints": self.checkpoints,
        }

    def view(self) -> View:
        headline = short_scope(self.scope)
        if not self.pages:
            return View(f"{headline} has no state pages yet.", command="%memory project init")
        if self.created is not None:
            headline += f": created {counted(self.created, 'page')}"
        status = Passage("None yet. Set it with: project status TEXT")
        if self.status:
            status = Passage(excerpt(self.status[1]), detail=self.status[0])
        listed = Passage(", ".join(head.path for head in self.pages))
        rows: Cells = [["status", status], ["handoff", self._handoff()], ["pages", listed]]
        if self.unfolded:
            waiting = f"{counted(len(self.unfolded), 'journal')} to fold into the next handoff"
            rows.append(["journals", Passage(waiting)])
        if self.checkpoints:
            rows.append(["checkpoints", Passage(f"{self.checkpoints:,}")])
        return View(headline, ["", ""], rows)

    def _handoff(self) -> Passage:
        if self.handoff is None:
            return Passage("None yet. Write one with: project handoff TEXT")
        written = f"Written {local_time(self.handoff.at, self.zone)} by {self.handoff.actor}"
        if self.stale:
            return Passage(f"{written}, but {' and '.join(self.stale)}.", badges=["stale"])
        checked = "commit" in self.handoff.details
        return Passage(f"{written}.{' The repository has not moved since.' * checked}")


def status(
    access: Access, tx: Transaction, now: Repository | None, created: int | None = None
) -> ProjectStatus:
    pages = ProjectPages(access, Reader(access, tx))
    handoff, overview = pages.read(pages.at(HANDOFF)), pages.read(pages.overview())
    return ProjectStatus(
        scope=pages.scope,
        pages=[head for head in pages.heads if head.kind in ("state", "project")],
        status=written_status(overview),
        handoff=handoff if handoff and not is_blank(handoff) else None,
        stale=staleness(handoff, now),
        unfolded=[journal.id for journal in pages.unfolded_journals()],
        checkpoints=sum(head.kind == "checkpoint" for head in pages.heads),
        zone=tx.zone,
        records=[page for page in (overview, handoff) if page],
        created=created,
    )
