import errno
import os
import signal
import tempfile
from collections import Counter

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from w2v import GloVe
from w2v.data import store
from w2v.data.corpus import Corpus
from w2v.settings import Settings
from w2v.training.glove import blocks, counting


def brute_force(sentences, window):
    counts = Counter()
    for line in sentences:
        for i, word in enumerate(line):
            for j in range(max(i - window, 0), i):
                counts[word, line[j]] += 1 / (i - j)
                counts[line[j], word] += 1 / (i - j)
    return dict(counts)


def cooccurrences(sentences, vocab_size, window):
    return GloVe(vocab_size, GloVe.Config(embed_dim=1, window_size=window)).cooccurrences(sentences)


@pytest.fixture
def sentences():
    ids = np.random.default_rng(0).zipf(1.3, (150, 20)) % 97
    return ids.tolist()


@pytest.fixture
def spilling(monkeypatch, tmp_path):
    """Make every size limit tiny, and collect the temporary files."""
    files, create = [], tempfile.TemporaryFile

    def recorded(**keywords):
        files.append(create(**keywords))
        return files[-1]

    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    monkeypatch.setattr(tempfile, "TemporaryFile", recorded)
    monkeypatch.setattr(store, "MEMORY_IDS", 100)
    monkeypatch.setattr(counting, "SEGMENT_IDS", 250)
    monkeypatch.setattr(counting, "TASK_PAIRS", 500)
    monkeypatch.setattr(blocks, "BAND_CELLS", 100)
    return files


def test_a_pair_counts_one_over_its_distance_in_both_directions():
    assert cooccurrences([0, 1, 2], 3, 2) == {
        (0, 1): 1, (1, 0): 1, (1, 2): 1, (2, 1): 1, (0, 2): 0.5, (2, 0): 0.5,
    }  # fmt: skip
    assert cooccurrences([[0, 0], [1]], 2, 2) == {(0, 0): 2}


@settings(derandomize=True, deadline=None, max_examples=60)
@given(
    st.lists(st.lists(st.integers(0, 11), min_size=1, max_size=45), min_size=1, max_size=5),
    st.sampled_from([1, 2, 10, 40, 2**31 - 1]),
    st.sampled_from([1, 7, 1000]),
)
def test_counts_equal_a_brute_force_count_however_the_corpus_is_cut(lines, window, segment):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(counting, "SEGMENT_IDS", segment)
        assert cooccurrences(lines, 13, window) == pytest.approx(brute_force(lines, window))


def test_a_count_goes_on_growing_past_the_precision_of_float32():
    ids = np.zeros(3_000_001, np.int32)
    expected = 2 * sum((len(ids) - d) / d for d in range(1, 4))
    assert cooccurrences(ids, 1, 3) == {(0, 0): pytest.approx(expected, rel=1e-7)}


@pytest.mark.parametrize("threads", [1, 3])
def test_spilled_blocks_hold_each_pair_once_and_tasks_share_no_word(
    sentences, spilling, tmp_path, threads
):
    settings = Settings(embed_dim=100, window_size=4, x_max=5, rand_seed=0)
    arranged = blocks.Blocks(Corpus.from_ids(sentences, 97), settings, 0.5, threads, threads)
    assert arranged.order(0) != arranged.order(1)
    seen = []
    for step in arranged.order(1):
        tasks = [np.concatenate(task) for task in arranged.tasks(step)]
        words = [word for cells in tasks for word in np.unique(cells[:, :2])]
        assert len(words) == len(set(words))
        seen += tasks
    cells = np.concatenate(seen)
    expected = {(i, j): x for (i, j), x in brute_force(sentences, 4).items() if i >= j}
    pairs = list(map(tuple, cells[:, :2].tolist()))
    assert sorted(pairs) == sorted(expected)
    counts = np.array([expected[pair] for pair in pairs])
    logs, weights = cells[:, 2:].view(np.float32).T
    np.testing.assert_allclose(logs, np.log(counts), atol=1e-6)
    np.testing.assert_allclose(weights, np.minimum(counts / 5, 1) ** 0.5, rtol=1e-6)
    assert len(spilling) > 10
    assert all(file.closed for file in spilling)
    del arranged
    assert not list(tmp_path.iterdir())


def test_a_full_disk_is_named_and_leaves_no_file(sentences, spilling, tmp_path, monkeypatch):
    def full(*args, **keywords):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    monkeypatch.setattr(np, "memmap", full)
    with pytest.raises(OSError, match=r"co-occurrence counts.*No space.*TMPDIR"):
        GloVe(97).train(sentences)
    assert spilling
    assert all(file.closed for file in spilling)
    assert not list(tmp_path.iterdir())


@pytest.mark.skipif(not hasattr(signal, "setitimer"), reason="needs interval timers")
def test_ctrl_c_stops_counting_that_would_take_hours():
    """An alarm stands in for Ctrl-C."""
    model = GloVe(1, GloVe.Config(window_size=10**6, threads=2))
    corpus = Corpus.from_ids(np.zeros(10**6, np.int32), 1)
    before = signal.signal(signal.SIGVTALRM, signal.default_int_handler)
    try:
        signal.setitimer(signal.ITIMER_VIRTUAL, 0.1)
        with pytest.raises(KeyboardInterrupt):
            model.train(corpus)
    finally:
        signal.signal(signal.SIGVTALRM, before)
