"""Any table."""

from memkernel.formats.reading import Reader

READER = Reader(name="table", generic=True)
