"""The review of an audit, or of reflection's proposals."""

from typing import TYPE_CHECKING

from memkernel.front import Memory
from memkernel.widgets.base import PanelWidget

if TYPE_CHECKING:
    from memkernel.audit import review


class Review(PanelWidget):
    """The findings of `audit.review()`, or a store's proposals, to decide from the keyboard."""

    def __init__(self, subject: "review.Review | Memory") -> None:
        if isinstance(subject, Memory):
            from memkernel.panels.proposed import ProposedPanel

            super().__init__(ProposedPanel(subject), subject.review_proposed)
        else:
            from memkernel.panels.review import ReviewPanel

            super().__init__(ReviewPanel(subject), lambda: subject)
