"""Live views of a store. `static/` holds their front ends, built from the top-level `widgets/`."""

from memkernel.widgets.review import Review
from memkernel.widgets.views import Board, Graph, Recall, Wiki

__all__ = ["Board", "Graph", "Recall", "Review", "Wiki"]
