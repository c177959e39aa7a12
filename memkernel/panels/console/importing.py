"""Bringing memory in, and taking it out."""

from memkernel.formats.registry import readers
from memkernel.model.views import printable
from memkernel.panels.console.batches import BatchesPanel
from memkernel.panels.panel import Json, offered, outcome_json


class ImportPanel(BatchesPanel):
    @offered
    def formats(self) -> list[str]:
        return sorted(readers())

    @offered
    def places(self) -> list[Json]:
        return [
            {"path": own.path, "format": own.format, "contents": printable(own.contents)}
            for own in self.memory.import_(progress=False)
        ]

    @offered
    def run(self, path: str, format: str, scope: str, column: str, dry: bool) -> Json:
        report = self.memory.import_(
            path.strip(),
            format=format or None,
            scope=scope.strip() or None,
            columns={"text": column.strip()} if column.strip() else None,
            dry_run=dry,
            progress=False,
        )
        return outcome_json(report)

    @offered
    def export(self, path: str) -> str:
        return self.memory.export(path.strip()).view().headline
