"""gensim 4's interface for word vectors. The modules below ``models`` have gensim's names too."""

from w2v.gensim.models.callbacks import CallbackAny2Vec
from w2v.gensim.models.doc2vec import Doc2Vec, TaggedDocument, TaggedLineDocument
from w2v.gensim.models.fasttext import (
    FastText,
    FastTextKeyedVectors,
    load_facebook_model,
    load_facebook_vectors,
    save_facebook_model,
)
from w2v.gensim.models.keyedvectors import KeyedVectors
from w2v.gensim.models.word2vec import LineSentence, PathLineSentences, Text8Corpus, Word2Vec

__all__ = [
    "CallbackAny2Vec",
    "Doc2Vec",
    "FastText",
    "FastTextKeyedVectors",
    "KeyedVectors",
    "LineSentence",
    "PathLineSentences",
    "TaggedDocument",
    "TaggedLineDocument",
    "Text8Corpus",
    "Word2Vec",
    "load_facebook_model",
    "load_facebook_vectors",
    "save_facebook_model",
]
