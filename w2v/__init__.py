"""Fast, reproducible word embeddings on the CPU."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from w2v.api import load as load
    from w2v.api import train as train
    from w2v.data.events import sessions as sessions
    from w2v.data.graphs.walks import walks as walks
    from w2v.data.tokens import tokens as tokens
    from w2v.textbook.glove import GloVe as GloVe
    from w2v.textbook.token_embedding import TokenEmbedding as TokenEmbedding
    from w2v.textbook.tokenizer import WordTokenizer as WordTokenizer
    from w2v.textbook.word2vec import Word2Vec as Word2Vec
    from w2v.vectors.word_vectors import WordVectors as WordVectors

__version__ = "0.2.0"

# Names are imported on first use, so that a query never pays for importing the trainer.
_HOMES = {
    "GloVe": "w2v.textbook.glove",
    "TokenEmbedding": "w2v.textbook.token_embedding",
    "Word2Vec": "w2v.textbook.word2vec",
    "WordTokenizer": "w2v.textbook.tokenizer",
    "WordVectors": "w2v.vectors.word_vectors",
    "load": "w2v.api",
    "sessions": "w2v.data.events",
    "tokens": "w2v.data.tokens",
    "train": "w2v.api",
    "walks": "w2v.data.graphs.walks",
}
__all__ = sorted(_HOMES)

if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        if name not in _HOMES:
            raise AttributeError(f"module 'w2v' has no attribute {name!r}")
        value = globals()[name] = getattr(import_module(_HOMES[name]), name)
        return value

    def __dir__() -> list[str]:
        return __all__
