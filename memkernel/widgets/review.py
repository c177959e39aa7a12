"""The review of an audit."""

from typing import TYPE_CHECKING

from memkernel.widgets.base import PanelWidget

if TYPE_CHECKING:
    from memkernel.audit import review


class Review(PanelWidget):
    """What `audit.review()` shows: its findings, to be decided one by one from the keyboard."""

    def __init__(self, subject: "review.Review") -> None:
        from memkernel.panels.review import ReviewPanel

        super().__init__(ReviewPanel(subject), lambda: subject)
