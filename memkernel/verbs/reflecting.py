"""Reflection."""

from memkernel.verbs.spec import LABEL_FILTERS, PERIOD, Option, Verb, numbered, split_ids

_STATES = ("waiting", "accepted", "rejected", "all")

VERBS = (
    Verb(
        "reflect",
        "Propose atoms and commitments from unread turns, record sessions, and count reuse.",
        "",
        lambda memory, _, **options: memory.reflect(**numbered(options, "limit")),
        (
            Option("model", "URL#MODEL, or none. Default: MEMKERNEL_MODEL, else none.", "MODEL"),
            Option("limit", "Read at most this many turns. With a model, 200 by default.", "N"),
            Option("again", "Also read the turns that were read before."),
            *(option for option in LABEL_FILTERS if option.name in ("scope", "source")),
            *PERIOD,
        ),
    ),
    Verb(
        "reflect review",
        "Decide the proposed statements from the keyboard.",
        "",
        lambda memory, _: memory.review_proposed(),
    ),
    Verb(
        "reflect list",
        "List the proposed statements.",
        "",
        lambda memory, _, **options: memory.proposed(**options),
        (Option("state", "Default: waiting.", "STATE", choices=_STATES),),
    ),
    Verb(
        "reflect accept",
        "Store proposed statements.",
        "PROPOSALS",
        lambda memory, ids, **options: memory.accept(split_ids(ids), **options),
        (Option("text", "In these words.", "TEXT"),),
    ),
    Verb(
        "reflect reject",
        "Drop proposed statements for good.",
        "PROPOSALS",
        lambda memory, ids: memory.reject(split_ids(ids)),
    ),
    Verb(
        "reflect reopen",
        "Take decisions on proposed statements back.",
        "PROPOSALS",
        lambda memory, ids: memory.reopen(split_ids(ids)),
    ),
    Verb(
        "reflect instructions",
        "Show repeated corrections as a diff to the project's AGENTS.md, or to this file.",
        "[PATH]",
        lambda memory, path, **options: memory.instructions(path or None, **options),
        (Option("confirm", "Write the diff that has this code.", "CODE"),),
    ),
)
