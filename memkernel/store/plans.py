"""Previews that wait for their code. A body holds ids, revisions and keyed hashes, never text."""

import json
import re
import secrets
from datetime import timedelta
from typing import Any, NamedTuple

from memkernel.model.clock import to_micros
from memkernel.model.errors import BadInput, NotFound, Stale
from memkernel.store.store import WORDED_PLAN, Transaction

LIFETIME = timedelta(hours=24)
CODE = re.compile(r"\d[0-9a-f]{5}")


class SavedPlan(NamedTuple):
    code: str
    action: str
    body: dict[str, Any]
    applied: bool
    expired: bool
    author: str | None


def save(tx: Transaction, action: str, body: dict[str, Any]) -> str:
    """Store a plan under a random code, so that a code left in a notebook fits no later plan."""
    tx.execute(
        "DELETE FROM plans WHERE space_id = ? AND applied IS NULL AND expires < ?",
        [tx.space, to_micros(tx.now - LIFETIME)],
    )
    values = [action, to_micros(tx.now + LIFETIME), json.dumps(body)]
    code = unused_code(tx)
    tx.execute(
        "INSERT INTO plans (space_id, code, action, expires, body) VALUES (?, ?, ?, ?, ?)",
        [tx.space, code, *values],
    )
    return code


def unused_code(tx: Transaction) -> str:
    """A code that no plan or batch has."""
    while True:
        # It starts with a digit, so that it cannot be taken for a record id.
        code = f"{secrets.randbelow(10)}{secrets.token_hex(3)[1:]}"
        if not is_used(tx, code):
            return code


def is_used(tx: Transaction, code: str) -> bool:
    if not CODE.fullmatch(code := code.strip().lower()):
        return False
    sql = "SELECT 1 FROM {} WHERE space_id = ? AND code = ?"
    return any(tx.rows(sql.format(table), [tx.space, code]) for table in ("plans", "batches"))


def load(tx: Transaction, code: object) -> SavedPlan:
    if not (isinstance(code, str) and CODE.fullmatch(code := code.strip().lower())):
        raise BadInput("That is not a plan's code. Copy the six characters from its preview.")
    rows = tx.rows(
        "SELECT action, body, applied, expires, author FROM plans WHERE space_id = ? AND code = ?",
        [tx.space, code],
    )
    if not rows:
        raise NotFound(f"This store has no plan {code}. Make a new preview and use its code.")
    action, body, applied, expires, author = rows[0]
    return SavedPlan(
        code, action, json.loads(body), applied is not None, expires <= to_micros(tx.now), author
    )


def claim(tx: Transaction, code: object) -> SavedPlan:
    """A plan that may be applied now."""
    plan = load(tx, code)
    if plan.applied:
        raise Stale(f"Plan {plan.code} was already applied. Nothing more was changed.")
    if plan.action == WORDED_PLAN and not plan.body:
        raise Stale(f"A forget cancelled plan {plan.code}. Nothing was changed. Preview it again.")
    # A plan names files, which another user must not be led to change.
    if not tx.is_own(plan.author):
        raise Stale(f"Plan {plan.code} is {plan.author}'s. Nothing was changed. Make your own.")
    if plan.expired:
        raise Stale(f"Plan {plan.code} has expired. Nothing was changed. Make a new preview.")
    return plan


def withdraw(tx: Transaction, code: str) -> None:
    """Drop a waiting plan that another takes the place of."""
    claim(tx, code)
    tx.execute("DELETE FROM plans WHERE space_id = ? AND code = ?", [tx.space, code])


def amend(tx: Transaction, code: str, **fields: Any) -> None:
    body = json.dumps(claim(tx, code).body | fields)
    tx.execute("UPDATE plans SET body = ? WHERE space_id = ? AND code = ?", [body, tx.space, code])


def finish(tx: Transaction, code: str, outcome: dict[str, Any]) -> None:
    """Mark a plan applied, and keep its outcome in place of its body."""
    tx.execute(
        "UPDATE plans SET applied = ?, body = ? WHERE space_id = ? AND code = ?",
        [to_micros(tx.now), json.dumps(outcome), tx.space, code],
    )
