"""basic-memory: a folder of notes. Its database is only an index of them."""

from dataclasses import replace

from memkernel.formats import notes
from memkernel.formats.reading import home

READER = replace(
    notes.READER,
    name="basic-memory",
    places=lambda project: [home("BASIC_MEMORY_HOME", "~/basic-memory")],
)
