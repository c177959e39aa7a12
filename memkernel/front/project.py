"""`mem.project`."""

from memkernel.memory.access import Access
from memkernel.memory.projects import checkpoints, handoffs, state
from memkernel.memory.projects.checkpoints import Checkpoint, Items
from memkernel.memory.projects.state import ProjectPages, ProjectStatus, current_repository
from memkernel.memory.serving import note_served
from memkernel.memory.wiki.reading import Reader
from memkernel.memory.wiki.results import Page, Pages
from memkernel.memory.wiki.writing import editing
from memkernel.model.records import Record


class Project:
    """The state of the project in whose folder the store was opened, kept as pages."""

    def __init__(self, access: Access) -> None:
        self._access = access

    def __repr__(self) -> str:
        return repr(self.status())

    def init(self, full: bool = False) -> ProjectStatus:
        """Create the charter, progress, handoff and project page, or with `full` every page."""
        return self._status(editing(self._access, lambda editor: state.init(editor, full=full)))

    def status(self, text: str | None = None) -> ProjectStatus:
        """Where the project stands. With `text`, that first becomes its dated Status."""
        if text is not None:
            editing(self._access, lambda editor: state.set_status(editor, text))
        return self._status()

    def handoff(self, summary: str | None = None, *, next_actions: Items = None) -> Page:
        """Record where the repository stands, and fold in the journals."""
        now = current_repository(self._access)
        page = editing(self._access, lambda e: handoffs.hand_off(e, summary, next_actions, now))
        note_served(self._access, [page])
        return page

    def journal(self, text: str, *, session: str | None = None) -> Page:
        """Add a line to today's journal of a session, which by default is the writer's own."""
        return editing(self._access, lambda editor: handoffs.journal(editor, text, session))

    def checkpoint(
        self,
        goal: str,
        *,
        decisions: Items = None,
        open_tasks: Items = None,
        next_action: str | None = None,
        name: str | None = None,
    ) -> Checkpoint:
        """Save what is needed to resume. A checkpoint never changes."""
        given = (goal, decisions, open_tasks, next_action, name, current_repository(self._access))
        return editing(self._access, lambda editor: checkpoints.save(editor, *given))

    def checkpoints(self) -> Pages:
        with self._access.store.read() as tx:
            return Pages(checkpoints.saved(self._pages(Reader(self._access, tx))), tx.zone)

    def restore(self, checkpoint: str | Record | None = None) -> Checkpoint:
        """A checkpoint by its name or id, or the latest, with how the repository has moved."""
        now = current_repository(self._access)
        with self._access.store.read() as tx:
            reader = Reader(self._access, tx)
            found = reader.page(checkpoints.require(self._pages(reader), checkpoint))
        note_served(self._access, [found])
        return Checkpoint.of(found, state.staleness(found, now))

    def _pages(self, reader: Reader) -> ProjectPages:
        return ProjectPages(self._access, reader)

    def _status(self, created: int | None = None) -> ProjectStatus:
        now = current_repository(self._access)
        with self._access.store.read() as tx:
            status = state.status(self._access, tx, now, created)
        note_served(self._access, status.records)
        return status
