"""When records were last of use to anybody."""

from collections.abc import Collection
from datetime import datetime

from memkernel.model.clock import from_micros
from memkernel.store import standing
from memkernel.store.store import Transaction

_USES = ("create", "update", "edit", "correct", "restore", "release", "confirm", "vote")


def last_used(tx: Transaction, numbers: Collection[int]) -> dict[int, datetime]:
    """The log has no vote's direction, so votes count while more are up than down."""
    liked = {number for number, net in standing.net_votes(tx, numbers) if net > 0}
    sql = "SELECT record_id, action, max(at) FROM changes WHERE space_id = ? AND record_id IN ({})"
    logged = tx.rows_among(f"{sql} GROUP BY record_id, action", [tx.space], numbers)
    # However a record came here, its days count from then.
    sql = "SELECT record_id, min(at) FROM changes WHERE space_id = ? AND record_id IN ({})"
    times = tx.rows_among(f"{sql} GROUP BY record_id", [tx.space], numbers)
    times += [(n, at) for n, did, at in logged if did in _USES and (did != "vote" or n in liked)]
    sql = "SELECT record_id, max(at) FROM served WHERE space_id = ? AND record_id IN ({})"
    times += tx.rows_among(f"{sql} GROUP BY record_id", [tx.space], numbers)
    return {number: from_micros(at) for number, at in sorted(times)}
