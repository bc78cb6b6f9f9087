"""The two functions most users need."""

from w2v import formats
from w2v.text.rules import Split
from w2v.vectors.word_vectors import WordVectors


def load(
    path: formats.StrPath,
    *,
    limit: int | None = None,
    format: str | None = None,
    strict: bool = False,
    partial: bool = False,
    split: Split | None = None,
) -> WordVectors:
    """Open a .w2v, word2vec, GloVe or fastText vector file, telling which from its content.

    ``split`` is the function that split the training text, if it was your own: files hold no
    code. The other keywords are those of ``w2v.formats.read``.
    """
    record = formats.read(path, limit=limit, format=format, strict=strict, partial=partial)
    return WordVectors.from_record(record, split=split)
