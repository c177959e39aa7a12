"""What a person has set for a space."""

import json
from typing import Any

from memkernel.store.store import Transaction

RETRIEVAL = "retrieval"
TRUSTED = "trusted"


def get(tx: Transaction, name: str) -> dict[str, Any]:
    rows = tx.rows("SELECT value FROM settings WHERE space_id = ? AND name = ?", [tx.space, name])
    return dict(json.loads(rows[0][0])) if rows else {}


def put(tx: Transaction, name: str, value: dict[str, Any]) -> None:
    tx.execute(
        "INSERT INTO settings VALUES (?, ?, ?) "
        "ON CONFLICT (space_id, name) DO UPDATE SET value = excluded.value",
        [tx.space, name, json.dumps(value)],
    )
