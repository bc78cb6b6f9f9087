"""The kernels work on raw pointers, which no bounds check sees."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from w2v import Word2Vec
from w2v._simd.memory import aligned_zeros
from w2v.data.corpus import Corpus
from w2v.training import fast, merging, tables

FENCE, PATTERN = 4096, 0xFF  # read as a float it is NaN, and as a pointer it leads nowhere


@pytest.mark.filterwarnings("ignore:subsample")
@settings(max_examples=150, derandomize=True, deadline=None)
@given(
    vocab_size=st.sampled_from([1, 2, 7, 33, 700]),
    lengths=st.lists(st.integers(1, 150), min_size=1, max_size=5),
    chunk=st.sampled_from([1, 3, 500]),
    lasting=st.sampled_from([0, 0.5, 1]),  # the share of rows; so short a corpus would have none
    config=st.builds(
        Word2Vec.Config,
        engine=st.just("fast"),
        epochs=st.just(1),
        learning_rate=st.just(0.001),
        mode=st.sampled_from(Word2Vec.Mode),
        objective=st.sampled_from(Word2Vec.Objective),
        embed_dim=st.sampled_from([1, 16, 17, 130]),
        window_size=st.sampled_from([1, 5, 40, 2**31 - 1]),
        negative_num=st.sampled_from([1, 5, 6, 80]),
        subsample=st.sampled_from([0, 1e-2, 1e-9]),
        shrink_window=st.booleans(),
        threads=st.sampled_from([1, 2, 5, 1024]),
    ),
)
def test_training_stays_within_its_memory(vocab_size, lengths, chunk, lasting, config):
    blocks = []

    def fenced(shape, dtype):
        size = int(np.prod(shape)) * np.dtype(dtype).itemsize
        blocks.append(block := aligned_zeros(size + 2 * FENCE, np.uint8))
        block[:FENCE] = block[-FENCE:] = PATTERN
        return block[FENCE:-FENCE].view(dtype).reshape(shape)

    rng = np.random.default_rng(0)
    corpus = Corpus.from_ids([rng.integers(0, vocab_size, n) for n in lengths], vocab_size)
    wanted = rng.random(2 * vocab_size) * (rng.random(2 * vocab_size) < lasting)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(merging, "lasting_rows", lambda *_: merging.Schedule(wanted, 4))
        patch.setattr(fast.kernel, "aligned_zeros", fenced)
        patch.setattr(tables, "aligned_zeros", fenced)
        patch.setattr(fast, "MIN_IDS_PER_WORKER", 20)
        patch.setattr(fast, "MIN_CHUNK", chunk)
        model = Word2Vec(vocab_size, config)
        engine = model.engine(corpus)
        for step in range(engine.steps):
            engine.run_step(0, step, 0.0)
    assert len(blocks) > 10
    assert all((block[:FENCE] & block[-FENCE:] == PATTERN).all() for block in blocks)
    assert model.tables.is_finite()
    assert not model.tables.rows[:, config.embed_dim :].any()
