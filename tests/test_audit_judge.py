"""Free paraphrases, found by asking a model whether each statement follows from the other."""

import json
import shutil

import numpy as np
import pytest
from onnx import TensorProto, helper, numpy_helper, save

from benchmarks.audit import load
from benchmarks.audit_faults import Planted
from memkernel.audit.judging import choose_judge
from memkernel.model.errors import BadInput
from memkernel.search import onnx
from memkernel.search.embedders import DEFAULT_MODEL

RULE = "possible paraphrases"
FREE = ("Stefan carries an inhaler at all times", "Stefan always has an inhaler with him")


def stocked(mem, *pairs):
    texts = [text for pair in pairs for text in pair]
    load(mem, [Planted(text, 0, "fact") for text in texts], [f"s{n // 2}" for n in range(99)])
    mem.index(progress=False)
    return mem


def gullible(pairs):
    return [1.0] * len(pairs)


def test_a_judge_finds_what_the_embedding_cannot_vouch_for(hybrid):
    assert not stocked(hybrid, FREE).audit(rule=RULE)
    audit = hybrid.audit(judge=gullible, rule=RULE)
    assert [tuple(record.text for record in found.members) for found in audit] == [FREE]
    assert len(audit.plan()) == 0
    audit.plan(merge=RULE).apply()
    assert len(hybrid.records()) == 1


@pytest.mark.parametrize("weaker", FREE)
def test_each_must_follow_from_the_other(hybrid, weaker):
    def one_way(pairs):
        return [float(conclusion == weaker) for _, conclusion in pairs]

    assert not stocked(hybrid, FREE).audit(rule=RULE, judge=one_way)


def test_no_judge_is_believed_on_a_plain_difference(hybrid):
    stocked(
        hybrid,
        ("Ines takes 5 mg each day", "The daily dose of Ines is 50 mg"),
        ("The parser is written in C++", "We wrote the parser in C#"),
        ("Ines is allergic to nuts", "Ines is not allergic to nuts"),
        ("Ines owes Tomas money", "Tomas owes Ines money"),
        ("Revenue was high in 2023", "Turnout was high in 2023"),
        ("The margin dropped by 8%", "The margin dropped to 8%"),
        ("Ines lent Tomas a tent", "Ines borrowed a tent from Tomas"),
    )
    assert not hybrid.audit(rule=RULE, judge=gullible)


def test_the_store_can_be_written_and_erased_from_while_a_judge_thinks(hybrid):
    def busy(pairs):
        assert hybrid.forget(hybrid.remember(f"A thought on {pairs[0][0][::-1]}").id).apply()
        return gullible(pairs)

    assert len(stocked(hybrid, FREE).audit(rule=RULE, judge=busy)) == 1


@pytest.mark.one_store
@pytest.mark.parametrize(
    ("judge", "said"),
    [
        (3, "must be a function"),
        ("no such folder", "Check the path"),
        (DEFAULT_MODEL, "no inference model"),
        (lambda pairs: [], "0 to 1 for each"),
        (lambda pairs: [4.2] * len(pairs), "0 to 1 for each"),
        (lambda pairs: pairs[9], "failed with IndexError"),
    ],
)
def test_a_bad_judge_is_named(hybrid, judge, said):
    with pytest.raises(BadInput, match=said):
        stocked(hybrid, FREE).audit(judge=judge)


@pytest.fixture
def counting_model(tmp_path):
    """Its logit for entailment is the number of tokens in the second text, less four."""
    folder = tmp_path / "judge"
    folder.mkdir()
    shutil.copy(onnx.cached_folder(DEFAULT_MODEL) / "tokenizer.json", folder)
    (folder / "config.json").write_text(json.dumps({"id2label": {"0": "no", "1": "ENTAILMENT"}}))
    constants = {"scale": np.float32([[0, 1]]), "shift": np.float32([[0, -4]])}
    graph = helper.make_graph(
        [
            helper.make_node("Cast", ["token_type_ids"], ["types"], to=TensorProto.FLOAT),
            helper.make_node("ReduceSum", ["types"], ["count"]),
            helper.make_node("Mul", ["count", "scale"], ["scaled"]),
            helper.make_node("Add", ["scaled", "shift"], ["logits"]),
        ],
        "counting",
        [helper.make_tensor_value_info("token_type_ids", TensorProto.INT64, [1, "n"])],
        [helper.make_tensor_value_info("logits", TensorProto.FLOAT, [1, 2])],
        [numpy_helper.from_array(value, name) for name, value in constants.items()],
    )
    operators = [helper.make_opsetid("", 17)]
    save(helper.make_model(graph, opset_imports=operators, ir_version=8), folder / "model.onnx")
    return folder


@pytest.mark.one_store
def test_a_model_is_given_both_texts_and_read_by_its_labels(hybrid, counting_model):
    scores = choose_judge(counting_model).both_ways([("a b c d e", "a b c"), ("a b c d e", "a")])
    assert scores == pytest.approx([0.5, 1 / (1 + np.e**2)])
