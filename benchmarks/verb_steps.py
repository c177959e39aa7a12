"""A line for each verb, with the same work as a view's call, an MCP tool's and a hook's.

In a line, {a0} is an atom that no other line touches, and likewise {t0}, {c0} and {p0}. {text} and
{query} are new each time, {n} is the round, {began} is when it began, and {code} is the last code
that was printed.
"""

from typing import Any, NamedTuple


class Step(NamedTuple):
    line: str
    # A view's kind, method and arguments. Widgets and the console make the same calls.
    view: tuple[str, str, dict[str, Any]] | None = None
    tool: tuple[str, dict[str, Any]] | None = None
    hook: str | None = None
    # It works through the whole store, or has a limit of its own.
    bulk: bool = False


def _lines(text: str, *, bulk: bool = False) -> list[Step]:
    return [Step(line.strip(), bulk=bulk) for line in text.strip().splitlines()]


STEPS = [
    Step(
        "recall {query}",
        ("memories", "search", {"query": "{query}", "filters": {}, "page": 0}),
        ("recall", {"query": "{query}"}),
        "UserPromptSubmit",
    ),
    Step(
        "remember {text}",
        ("summary", "remember", {"text": "{text}"}),
        ("remember", {"text": "{text}"}),
        "Stop",
    ),
    Step("status", ("summary", "standing", {}), ("status", {})),
    Step("show {t0}", ("memories", "record", {"id": "{t0}"}), ("recall", {"query": "{a0}"})),
    Step("vote {a1} up", ("memories", "vote", {"id": "{a1}", "direction": "up"})),
    Step(
        "retire {a2}",
        ("memories", "retire", {"id": "{a2}"}),
        ("forget", {"action": "retire", "ids": ["{a2}"]}),
    ),
    Step("restore {a2}", ("memories", "restore", {"id": "{a2}"})),
    Step(
        "list --kind decision",
        ("memories", "search", {"query": "", "filters": {"kind": "decision"}, "page": 0}),
    ),
    *_lines("""
        recall --why-not {t1} {query}
        recall --speaker Priya --since 2023-01-01 {query}
        history {a0}
        edit --id {a3} {text}
        remember --key choice{n} {text}
        remember --key choice{n} {text}
        pick {last}
        release {quarantined}
    """),
    Step("commitments", ("board", "board", {"pages": {}}), ("commitments", {})),
    Step(
        "commitments add --due tomorrow Call the supplier {n}",
        ("board", "add", {"what": "Call {n}", "when": "tomorrow", "trigger": False, "owner": ""}),
        ("commitments", {"action": "add", "text": "Call {n}", "due": "tomorrow"}),
    ),
    Step("commitments due", ("summary", "due", {})),
    Step(
        "commitments done {c0}",
        ("board", "close", {"id": "{c0}", "how": "done"}),
        ("commitments", {"action": "done", "ids": ["{c0}"]}),
    ),
    *_lines("""
        commitments reopen {c0}
        commitments reschedule {c0} tomorrow
        commitments edit --id {c0} Call back {n}
        commitments cancel {c0}
        commitments export due{n}.ics
    """),
    Step("wiki", ("wiki", "folder", {"path": [], "page": 0}), ("wiki", {})),
    Step("wiki read {p0}", ("wiki", "read", {"id": "{p0}"}), ("wiki", {"page": "{p0}"})),
    Step(
        "wiki write --text Hello new/page{n}",
        ("wiki", "create", {"name": "page{n}", "text": "{text}", "aliases": "", "scope": None}),
        ("wiki", {"action": "write", "page": "page{n}", "text": "{text}"}),
    ),
    Step("wiki backlinks {p0}", ("wiki", "backlinks", {"id": "{p0}", "page": 0})),
    *_lines("""
        wiki section --heading Log --text Done {p0}
        wiki history {p0}
        wiki diff {p0}
        wiki move --to moved/page{n} {p0}
    """),
    Step("brief", None, ("status", {"brief": True}), "SessionStart"),
    Step("project checkpoint Ship {n}", None, ("checkpoint", {"goal": "Ship {n}"}), "PreCompact"),
    Step("project restore", None, ("checkpoint", {"action": "restore"})),
    *_lines("""
        profile
        project init
        project status
        project handoff --next Test Built round {n}
        project journal Noted round {n}
        project checkpoints
    """),
    Step("graph", ("graph", "draw", {"query": "", "expanded": []})),
    Step("graph {query}", ("graph", "draw", {"query": "{query}", "expanded": []})),
    *_lines("""
        graph --around Priya
        graph central --limit 300
        graph path --to Omar Priya
        graph scenario --limit 300 --type atom --title Scenario{n} 0
        graph export graph{n}.html
        plan merge {a4} {a5}
        plan resolve --keep newest {a4} {a5}
        plan correct --id {a4} {text}
        plan rescope --to other {a4}
        plan revert --session turn-session-0
    """),
    Step("plan retire {a6}", ("memories", "plan", {"action": "retire", "ids": ["{a6}"]})),
    Step("plan show {code}"),
    Step("confirm {code}", ("memories", "confirm", {"code": "{code}"})),
    Step("undo {code}", ("memories", "undo", {"code": "{code}"})),
    Step("batches", ("import", "batches", {"imports": False, "page": 0})),
    Step("timeline", ("summary", "growth", {})),
    Step("proposals", ("summary", "proposals", {})),
    Step(
        "promote --to host --why Useful {project}",
        None,
        ("promote", {"ids": ["{project}"], "to": "host", "why": "Useful"}),
    ),
    *_lines("""
        at 2023-06-01
        diff {began}
        trace {a0}
        recalls
        recalls why r1 {a0}
        recalls replay r1
        recalls save --to cases{n}.csv --expect {a0} r1
        recalls forget r2
        proposals decline q{n}1
        exports
        skills
        skills mirror
        skills use {procedure}
        skills remove
        code
        code search parse_line
        code show parse_line
        code links
        code drop
        spaces create lab{n}
        spaces
        promote --to lab{n} --why Useful {a7}
        confirm {code}
        promotions
        revoke {a7}
        spaces delete lab{n}
        import chat{n}.jsonl
        reflect --source chat{n}
        reflect list
        reflect instructions
    """),
    Step("forget {t2}", ("memories", "plan", {"action": "forget", "ids": ["{t2}"]}), bulk=True),
    Step("forget --confirm {code}", ("memories", "confirm", {"code": "{code}"}), bulk=True),
    Step("receipt {code}", ("receipts", "listing", {"page": 0}), bulk=True),
    Step("verify Zqines", ("receipts", "verify", {"phrases": ["Zqines"]}), bulk=True),
    Step("audit", ("audit", "summary", {"runs": 1}), bulk=True),
    Step("export all.jsonl", ("import", "export", {"path": "all.jsonl"}), bulk=True),
    *_lines(
        """
        audit plan --retire "exact copies"
        receipts
        proposals approve q22
        recall --deep {query}
        diff 2000-01-01
        graph communities
        index
        evaluate cases1.csv
        backup backup.db
        restore backup.db
        """,
        bulk=True,
    ),
]
