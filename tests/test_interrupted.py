"""When the store goes away between the commits of one call, the error says what was done."""

from contextlib import contextmanager

import pytest

from memkernel.curation import finishing
from memkernel.model.errors import BadInput, Unreachable
from memkernel.store import batches
from tests.support import SEARCH_UNFINISHED, remaining, texts


@contextmanager
def lost_at(module, name, said):
    def lose(*arguments):
        raise Unreachable("The connection was lost. Nothing was changed.")

    with pytest.MonkeyPatch.context() as patch, pytest.raises(Unreachable, match=said) as raised:
        patch.setattr(module, name, lose)
        yield
    assert "Nothing was changed" not in str(raised.value)


def test_a_batch_is_named(mem):
    plan = mem.plan_retire(mem.remember("The gauge reads high"))
    with lost_at(batches, "count_records", f"stored, as batch {plan.code}"):
        plan.apply()
    assert not mem.records() and not mem.undo(plan.code).conflicts


def test_the_receipt_finishes_a_forget_and_claims_no_search(mem):
    mem.remember("Zqines has asthma")
    plan = mem.forget(phrase="Zqines")
    with lost_at(finishing, "_clean_notebooks", f"erased. Ask for receipt {plan.code}"):
        plan.apply()
    receipt = mem.receipt(plan.code)
    assert receipt.hash and not mem.records()
    assert remaining(receipt) == [SEARCH_UNFINISHED]


def test_a_forget_that_erased_only_the_promoted_copies_is_confirmed_again(mem):
    atom, lab = mem.remember("Zqines has asthma"), mem.create_space("interrupted")
    mem.promote(atom, to="interrupted", why="for everyone").apply()
    plan = mem.forget(phrase="Zqines")
    with lost_at(finishing, "_clean_notebooks", f"Confirm {plan.code} again"):
        plan.apply()
    assert not lab.records() and texts(mem.records()) == [atom.text]
    assert "promoted copies in interrupted" in " ".join(plan.apply().checked)
    assert not mem.records()


def test_odd_arguments_are_refused_alike_by_both_stores(mem):
    mem.remember("The gauge reads high")
    assert mem.ids("a\0") == mem.ids("\ud800") == [] and mem.ids("a", limit=10**20) == ["a1"]
    for call in (lambda: mem.ids(limit=-1), lambda: mem.unblock("ab\0c\ud800")):
        with pytest.raises(BadInput):
            call()
