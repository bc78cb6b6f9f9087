import sys

import numpy as np
import pytest

from w2v.data import corpus as module
from w2v.data import store
from w2v.data.corpus import Corpus


@pytest.mark.parametrize(
    "sentences",
    [
        [[2, 0], [], [2]],
        iter([(2, 0), iter([np.int8(2)])]),
        [np.array([2, 0], np.uint64), np.array([]), np.array([2], np.int8)],
    ],
)
def test_rows_are_kept_and_empty_sentences_skipped(sentences):
    corpus = Corpus.from_ids(sentences, 4)
    assert corpus.ids.dtype == np.int32
    assert corpus.ids.tolist() == [2, 0, -1, 2, -1]
    assert corpus.counts.tolist() == [1, 0, 2, 0]
    assert corpus.words == range(4)


@pytest.mark.parametrize("flat", [[1, 0], np.array([1, 0]), range(1, -1, -1), np.array([[1, 0]])])
def test_a_flat_list_is_one_sentence(flat):
    assert Corpus.from_ids(flat, 2).ids.tolist() == [1, 0, -1]


def test_only_an_empty_outer_list_is_an_error():
    assert Corpus.from_ids([[], []], 2).ids.tolist() == []
    with pytest.raises(ValueError, match="no sentences"):
        Corpus.from_ids([], 2)


@pytest.mark.parametrize("bad", [-1, 3, 2**32, 2**63, 2**70])
def test_ids_out_of_range(bad):
    with pytest.raises(IndexError, match=f"id {bad} "):
        Corpus.from_ids([[0, bad]], 3)


@pytest.mark.parametrize(
    "bad", [[1.0], [[True]], ["ab"], [None], [[0], 1], [0, [1]], np.array([[0.0]])]
)
def test_ids_must_be_integers(bad):
    with pytest.raises(TypeError):
        Corpus.from_ids(bad, 3)


@pytest.mark.skipif(sys.platform != "linux", reason="reads what Linux counts for each mapping")
def test_a_large_corpus_leaves_memory_and_keeps_its_ids(monkeypatch):
    def resident_kilobytes():
        with open("/proc/self/smaps") as file:
            entry = file.read().partition(f"{corpus.ids.ctypes.data:x}-")[2]
        return int(entry.partition("Rss:")[2].split()[0])

    monkeypatch.setattr(store, "MEMORY_IDS", 1)
    ids, stored = np.arange(1 << 18, dtype=np.int32), store.IdStore()
    stored.append(ids)
    corpus = Corpus(stored.array(), np.ones(len(ids), np.int64), range(len(ids)))
    assert np.array_equal(corpus.ids, ids)
    corpus.release()
    assert resident_kilobytes() == 1024
    monkeypatch.setattr(module, "HELD_BYTES", 1000)
    corpus.release()
    assert resident_kilobytes() == 0
    assert np.array_equal(corpus.ids, ids)
