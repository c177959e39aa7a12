"""Our own lossless export."""

from memkernel.formats.reading import Reader

READER = Reader(name="memkernel")
