"""Our own Markdown export."""

from memkernel.formats.reading import Reader

READER = Reader(name="memkernel-markdown")
