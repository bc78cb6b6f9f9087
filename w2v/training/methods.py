"""What each ``mode`` means: its defaults, its engine, and what it can do."""

from collections.abc import Callable
from typing import Any, NamedTuple

from w2v.data.corpus import Corpus
from w2v.settings import Settings
from w2v.training import defaults, documents
from w2v.training.continuing import Update
from w2v.training.fast import FastEngine
from w2v.training.loop import ResumableEngine
from w2v.training.tables import Tables

LONG_TEXT = 2_000_000  # words


class Method(NamedTuple):
    """``engine(corpus, settings, update, n_shares)`` makes fresh tables and what trains them.

    ``corpus`` is one of ``n_shares`` parts of the text, which are trained side by side.
    """

    defaults: Callable[[Settings, int, int], dict[str, Any]]  # a setting left out here is refused
    engine: Callable[[Corpus, Settings, Update | None, int], ResumableEngine]
    can_distribute: bool
    predicts: bool  # it learns by predicting words, so a later run can go on from its W_out
    has_documents: bool = False  # its inputs are documents, and its words' vectors come from W_out


def _word2vec(
    corpus: Corpus, settings: Settings, update: Update | None, n_shares: int
) -> ResumableEngine:
    mobility, tree = (update.mobility, update.tree) if update else (None, None)
    tables, seed = _fresh_tables(corpus, settings), settings.rand_seed % 2**32
    return FastEngine(tables, corpus, settings, seed, mobility, tree, n_shares)


def _glove(
    corpus: Corpus, settings: Settings, update: Update | None, n_shares: int
) -> ResumableEngine:
    from w2v.training.glove.engine import GloVeEngine, zero_biases  # other modes start sooner

    tables, biases = _fresh_tables(corpus, settings), zero_biases(len(corpus.words))
    return GloVeEngine(tables, biases, corpus, settings, update.mobility if update else None)


def _fresh_tables(corpus: Corpus, settings: Settings) -> Tables:
    threads = settings.threads or 1
    tables = Tables((len(corpus.words),) * 2, settings.embed_dim, settings.rand_seed, threads)
    # N-grams spread a wide start as noise, and on a long text skip-gram can do without one.
    is_long = corpus.counts.sum() >= LONG_TEXT
    if not (settings.subwords and settings.mode == "skip-gram" and is_long):
        tables.widen(corpus.counts)
    return tables


METHODS = {
    "cbow": Method(defaults.cbow, _word2vec, can_distribute=True, predicts=True),
    "skip-gram": Method(defaults.skip_gram, _word2vec, can_distribute=True, predicts=True),
    "glove": Method(defaults.glove, _glove, can_distribute=False, predicts=False),
    "doc2vec": Method(
        defaults.doc2vec, documents.engine, can_distribute=False, predicts=True, has_documents=True
    ),
}
