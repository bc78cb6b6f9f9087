"""Word2Vec and TokenEmbedding against what the C++ original computed."""

import json
import platform
from pathlib import Path

import numpy as np
import pytest

from w2v import TokenEmbedding, Word2Vec, _core
from w2v.textbook import reference
from w2v.training import kernels

REFERENCE = Path(__file__).parents[1] / "reference"
CASES = sorted(path.stem for path in (REFERENCE / "train").glob("*.json"))

pytestmark = pytest.mark.filterwarnings("ignore:with one epoch", "ignore:nothing was learned")


def recorded(name):
    return json.loads((REFERENCE / f"{name}.json").read_text(encoding="utf-8"))


def has_the_recorded_maths_library():
    """glibc picks its exp, log and pow by whether the CPU can fuse multiply-adds."""
    return (
        platform.libc_ver() == ("glibc", "2.36")
        and platform.machine() == "x86_64"
        and "avx2" in kernels.AVAILABLE  # which implies FMA
    )


def replay(name, tolerance):
    def assert_same(actual, expected):
        np.testing.assert_allclose(actual, expected, rtol=tolerance, atol=tolerance)

    case = recorded(f"train/{name}")
    config = Word2Vec.Config(**case["config"] | {"mode": Word2Vec.Mode[case["config"]["mode"]]})
    model = Word2Vec(case["vocab_size"], config)
    if "initial" in case:  # these owe nothing to the maths library
        assert model.input_embeddings.tolist() == case["initial"]["w_in"]
        assert model.output_embeddings.tolist() == case["initial"]["w_out"]

    for call in case["calls"]:
        stats = model.train(call["sentences"] if "sentences" in call else call["token_ids"])
        assert stats.pair_count == call["pair_count"]
        assert_same(stats.average_loss, call["average_loss"])
        assert_same(model.input_embeddings, call["w_in"])
        assert_same(model.output_embeddings, call["w_out"])

    ids = range(model.vocab_size)
    for query in case["most_similar"]:
        if query["word_id"] in ids:
            found = model.most_similar(query["word_id"], query["top_k"])
            assert [i for i, _ in found] == [i for i, _ in query["result"]]
            assert_same(found, query["result"])
        else:
            with pytest.raises(IndexError):
                model.most_similar(query["word_id"], query["top_k"])
    for pair in case["cosines"]:
        if pair["a"] in ids and pair["b"] in ids:
            assert_same(model.cosine_similarity(pair["a"], pair["b"]), pair["value"])
        else:
            with pytest.raises(IndexError):
                model.cosine_similarity(pair["a"], pair["b"])


def test_every_recorded_case_is_found():
    assert len(CASES) == 13


@pytest.mark.parametrize("name", CASES)
def test_training_agrees(name):
    replay(name, tolerance=1e-10)


@pytest.mark.skipif(not has_the_recorded_maths_library(), reason="another maths library")
@pytest.mark.parametrize("step_work", [1, 20_000, reference._STEP_WORK])
@pytest.mark.parametrize("name", CASES)
def test_training_is_bit_equal_however_it_is_cut_into_steps(name, step_work, monkeypatch):
    monkeypatch.setattr(reference, "_STEP_WORK", step_work)
    replay(name, tolerance=0)


@pytest.mark.parametrize("case", recorded("random"), ids=lambda case: str(case["seed"]))
def test_random_draws(case):
    assert _core.first_unit_draw(case["seed"]) == case["unit"]
    # With 3 words of dimension 3, entries are uniform on [-1, 1).
    assert TokenEmbedding(3, 3, case["seed"]).embedding_table[0, 0] == case["unit"] * 2 - 1


@pytest.mark.parametrize("case", recorded("token_embedding")["cases"])
def test_token_embedding(case):
    seed = {} if case["seed"] is None else {"rand_seed": case["seed"]}
    embedding = TokenEmbedding(case["vocab_size"], case["model_dim"], **seed)
    assert (embedding.vocab_size, embedding.model_dim) == (case["vocab_size"], case["model_dim"])
    assert embedding.embedding_table.tolist() == case["table"]
    for call in case["encode"]:
        if call["status"] == "SUCCESS":
            assert embedding.encode(call["token_ids"]).tolist() == call["output"]
        else:
            with pytest.raises(IndexError if call["token_ids"] else ValueError):
                embedding.encode(call["token_ids"])


def test_token_embedding_sequence():
    methods = {"Init": TokenEmbedding}
    for call in recorded("token_embedding")["sequence"]:
        if call["status"] in ("NOT_INIT", "ALREADY_INIT"):
            continue  # a constructor leaves no such states
        method = methods[call["method"]]
        if call["status"] == "INVALID_DATA":
            with pytest.raises(ValueError, match="must be"):
                method(*call["args"])
            continue
        result = method(*call["args"])
        if call["method"] == "Init":
            methods |= {"Encode": result.encode, "set_embedding_table": result.set_embedding_table}
        elif call["method"] == "Encode":
            assert result.tolist() == call["output"]
