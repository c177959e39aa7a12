"""Skills and the code graph."""

from memkernel.verbs.spec import NEARBY_SCOPES, Option, Verb, numbered, split_ids

_STATES = ("active", "stale", "archived")
_KINDS = ("file", "notebook", "class", "function", "method", "type", "variable")

VERBS = (
    Verb(
        "skills",
        "List the procedures, and how lately each was used.",
        "",
        lambda memory, _, **options: memory.skills.list(**options),
        (Option("state", "Only these.", "STATE", many=True, choices=_STATES), NEARBY_SCOPES),
    ),
    Verb(
        "skills mirror",
        "Write procedures as SKILL.md folders. Default: in the project's .claude/skills.",
        "[PATH]",
        lambda memory, path, **options: memory.skills.mirror(path.strip() or None, **options),
        (NEARBY_SCOPES,),
    ),
    Verb(
        "skills use",
        "Note that skills were of use, which brings back stale and archived ones.",
        "IDS",
        lambda memory, ids: memory.skills.use(split_ids(ids)),
    ),
    Verb(
        "skills remove",
        "Take this store's skills out of a folder.",
        "[PATH]",
        lambda memory, path: memory.skills.remove(path.strip() or None),
    ),
    Verb(
        "code",
        "Index the project's source files and notebooks, or what has changed of them.",
        "",
        lambda memory, _: memory.code.update(),
    ),
    Verb(
        "code search",
        "Find definitions and files by the words of their names.",
        "QUERY",
        lambda memory, query, **options: memory.code.search(query, **numbered(options, "k")),
        (
            Option("k", "How many. Default: 10.", "N"),
            Option("kind", "Only these.", "KIND", many=True, choices=_KINDS),
        ),
    ),
    Verb(
        "code show",
        "List what mentions or uses a definition or a file, and what it uses.",
        "NAME",
        lambda memory, name: memory.code.show(name),
    ),
    Verb(
        "code links",
        "List the atoms that mention code.",
        "",
        lambda memory, _: memory.code.links(),
    ),
    Verb("code drop", "Delete the project's code index.", "", lambda memory, _: memory.code.drop()),
)
