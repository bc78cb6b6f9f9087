import tempfile

import numpy as np
import pytest

from w2v.data import _ids, store
from w2v.data.reader import read_corpus
from w2v.data.scan import Scan, choose_vocabulary
from w2v.data.sentences import add_token_lists


def test_spilled_ids_leave_no_file(tiny_buffers, tmp_path, monkeypatch, sentences_of):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    corpus, _ = read_corpus(["a b c"] * 50)
    assert isinstance(corpus.ids.base, np.memmap)
    assert sentences_of(corpus) == [["a", "b", "c"]] * 50
    del corpus
    assert list(tmp_path.iterdir()) == []


def test_a_full_disk_says_what_to_do():
    resource = pytest.importorskip("resource")
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    ids = store.IdStore()
    resource.setrlimit(resource.RLIMIT_FSIZE, (1 << 24, limits[1]))
    try:
        with pytest.raises(OSError, match="set TMPDIR"):
            ids.append(np.zeros(store.MEMORY_IDS + 1, np.int32))
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)


def test_counts_pass_2_to_the_32():
    counts, order = np.array([2**32 - 1, 2**31]), np.array([1, 0], np.int32)
    _ids.count(np.array([0, 0, -1], np.int32), counts, order, 2)
    assert counts.tolist() == [2**32 + 1, 2**31]
    assert choose_vocabulary(counts, order, min_count=5).tolist() == [0, 1]


def test_a_scan_can_take_a_vocabulary_chosen_elsewhere():
    scan = Scan()
    add_token_lists(scan, [["b", "x", "a"], ["x"]])
    assert scan.lexicon.keys(scan.order) == ["b", "x", "a"]
    assert scan.renumber(scan.lexicon.encode(["a", "absent", "b"])).tolist() == [2, 0, -1]
