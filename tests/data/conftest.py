import pytest

from w2v.data import files, scan, sentences, store
from w2v.data.corpus import SENTENCE_END
from w2v.data.reader import read_corpus


def _sentences(corpus):
    result, sentence = [], []
    for i in corpus.ids.tolist():
        if i == SENTENCE_END:
            assert sentence
            result.append(sentence)
            sentence = []
        else:
            sentence.append(corpus.words[i])
    assert not sentence
    assert corpus.counts.tolist() == [(corpus.ids == i).sum() for i in range(len(corpus.words))]
    return result


@pytest.fixture(scope="session")
def sentences_of():
    """Decode a corpus, checking its layout and counts on the way."""
    return _sentences


@pytest.fixture(scope="session")
def read():
    def read(source, **options):
        return _sentences(read_corpus(source, **{"min_count": 1, **options})[0])

    return read


@pytest.fixture
def saved(tmp_path):
    def saved(content, name="corpus.txt"):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.unlink(missing_ok=True)  # overwriting makes ext4 wait for the disk
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return saved


@pytest.fixture
def tiny_buffers(monkeypatch):
    """Make a few lines cross every kind of boundary, and spill to disk."""
    for module in (scan, files, sentences):
        monkeypatch.setattr(module, "BLOCK_BYTES", 13)
    monkeypatch.setattr(sentences, "BATCH_IDS", 4)
    monkeypatch.setattr(store, "CHUNK_IDS", 5)
    monkeypatch.setattr(store, "MEMORY_IDS", 16)
