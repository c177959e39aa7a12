"""Bringing memory in."""

from memkernel.verbs.spec import Option, Verb

VERBS = (
    Verb(
        "import",
        "Import a file or folder.",
        "PATH",
        lambda memory, path, **options: memory.import_(path, **options),
        (
            Option("format", "Default: recognised.", "FORMAT", choices=("claude-code", "locomo")),
            Option("scope", "Put everything in this scope.", "SCOPE"),
            Option("subagents", "Include sub-agents' turns."),
        ),
    ),
)
