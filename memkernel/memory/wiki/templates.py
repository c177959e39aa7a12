"""The headings with which a new page of each type starts."""

_HEADINGS = {
    "person": ("Role", "Works on", "Preferences", "Notes"),
    "project": ("Status", "Decisions", "Open questions", "People", "Log"),
    "team": ("Purpose", "Members", "Ways of working"),
    "topic": ("Summary", "Details"),
    "runbook": ("When to use it", "Steps", "Checks", "If it goes wrong"),
    "decision": ("Decision", "Why", "Alternatives", "Consequences"),
    "glossary": ("Terms",),
    "journal": ("Entries",),
    "index": ("Goals", "Active projects", "Recent decisions"),
    "meeting": ("Present", "Notes", "Decisions", "Actions"),
    "scenario": ("Summary", "What is known"),
}


def outline(*headings: str) -> str:
    return "\n\n".join(f"## {heading}" for heading in headings)


def template(page_type: str) -> str:
    return outline(*_HEADINGS.get(page_type, _HEADINGS["topic"]))
