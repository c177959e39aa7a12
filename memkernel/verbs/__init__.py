"""Each verb's options, defined once for the magics and the command line.

Values are validated by the library, so that Python callers get the same errors.
"""

from memkernel.verbs import (
    auditing,
    coding,
    commitments,
    curating,
    exporting,
    forgetting,
    graph,
    importing,
    overseeing,
    projects,
    records,
    reflecting,
    sharing,
    wiki,
)
from memkernel.verbs.spec import Option, Verb

__all__ = ["VERBS", "Option", "Verb", "verbs_of"]

VERBS: dict[str, Verb] = {
    verb.name: verb
    for area in (
        records,
        forgetting,
        commitments,
        wiki,
        projects,
        graph,
        importing,
        exporting,
        auditing,
        curating,
        overseeing,
        reflecting,
        coding,
        sharing,
    )
    for verb in area.VERBS
}


def verbs_of(group: str) -> dict[str, Verb]:
    """The verbs that start with this word, by their second."""
    return {
        name.removeprefix(f"{group} "): verb
        for name, verb in VERBS.items()
        if name.startswith(f"{group} ")
    }
