"""Recall and forget are written once for every type of record."""

from memkernel.model.records import Record
from tests.support import store_bytes, texts


def write_page(memory, clock, *versions):
    page = Record(
        type="page", title="Team", text=versions[0], scope="global", at=clock(), known_from=clock()
    )

    def write(writer):
        writer.add([latest := page])
        for text in versions[1:]:
            latest = writer.revise(latest, "edit", text=text)

    memory._access.write_text([page], write)
    memory.index()
    return page.id


def test_pages_atoms_and_turns_compete_in_one_list(either, clock):
    write_page(either, clock, "The north gauge is calibrated monthly.")
    either.remember("The south gauge is calibrated weekly.")
    either.capture(["The east gauge is calibrated yearly."])
    for side, type_ in (("north", "page"), ("south", "atom"), ("east", "turn")):
        hits = either.recall(f"how often is the {side} gauge calibrated?")
        assert (hits[0].type, len(hits)) == (type_, 3)


def test_a_page_loses_its_matching_sentences_in_every_revision(mem, clock, path):
    versions = [
        "Ines has asthma.",
        "Ines leads QA. Ines has asthma.",
        "Ines leads QA.\n- Tomas joins",
    ]
    page = write_page(mem, clock, *versions)
    plan = mem.forget(phrase="has asthma")
    assert "in an earlier revision" in repr(plan) and plan.apply().store_clean
    assert texts(mem.history(page)) == ["", "Ines leads QA.", versions[2], versions[2]]
    assert b"asthma" not in store_bytes(path)


def test_a_commitment_is_recalled_and_forgotten_whole(either, clock, path):
    times = {"at": clock(), "known_from": clock()}
    promise = Record(
        type="commitment", text="Call Zqname. Bring the gauge.", scope="global", **times
    )
    either._access.write_text([promise], lambda writer: writer.add([promise]))
    assert either.recall("bring gauge", type="commitment")[0].id == "c1"
    assert either.forget(phrase="zqname").apply().erased == ["c1"]
    assert b"Zqname" not in store_bytes(path)
