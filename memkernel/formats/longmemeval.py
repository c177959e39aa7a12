"""LongMemEval files."""

from memkernel.formats.reading import Reader

READER = Reader(name="longmemeval")
