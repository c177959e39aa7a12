"""Live views of a store. `static/` holds their front ends, built from the top-level `widgets/`."""

from memkernel.widgets.review import Review
from memkernel.widgets.views import Board, Forgetting, Graph, Recall, Wiki

__all__ = ["Board", "Forgetting", "Graph", "Recall", "Review", "Wiki"]
