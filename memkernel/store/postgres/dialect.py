"""Our queries, which are written for SQLite, in PostgreSQL's words."""

import re
from functools import lru_cache

_REWRITES = [
    (re.compile(pattern), replacement)
    for pattern, replacement in (
        # Hints to SQLite's planner.
        (r"(?<=[ (])\+(?=[a-z])|(?<=space_id) \+ 0| OR FAIL\b|\bCROSS ", ""),
        (r"\bmain\.", "memkernel_space."),
        # Each space counts its own ids here.
        (r"ON CONFLICT \((?!space_id)", "ON CONFLICT (space_id, "),
        (r"NOT IN \(\{\}\)", "<> ALL(?)"),
        (r"IN \(\{\}\)", "= ANY(?)"),
        # Both fold the case of ASCII alone, given our columns' collation.
        (r" LIKE ", " ILIKE "),
        (r"lower\(\?\)", 'lower(? COLLATE "C")'),
        (r"json_array\(([^()]*)\)", r"json_build_array(\1)::text"),
        (r"json_group_array\(((?:[^()]|\(\w+\))*)\)", r"coalesce(json_agg(\1)::text, '[]')"),
        (r"CAST\(group_concat\((\w+), ''\) AS BLOB\)", r"string_agg(\1, ''::bytea)"),
        (r"\bprintf\(", "format("),
    )
]


@lru_cache(1_024)
def translated(sql: str) -> str:
    """No value is ever written into a query, so a question mark is always a placeholder."""
    for pattern, replacement in _REWRITES:
        sql = pattern.sub(replacement, sql)
    highest = 0

    def numbered(mark: re.Match[str]) -> str:
        nonlocal highest
        number = int(mark[1] or highest + 1)
        highest = max(highest, number)
        return f"${number}"

    return re.sub(r"\?(\d*)", numbered, sql)
