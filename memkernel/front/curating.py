"""Changing records in bulk, and looking at the past."""

from memkernel.curation import batches
from memkernel.curation.batches import Batch, Batches
from memkernel.front.confirming import Confirming


class Curating(Confirming):
    def batches(self) -> Batches:
        """Every batch of changes, newest first."""
        return batches.listing(self._access)

    def undo(self, batch: object) -> Batch:
        """Take back a batch, given as itself or by its code. Later edits are kept and listed."""
        return batches.undo(self._access, batch)
