"""The classes of ``gensim.models`` that learn or hold vectors."""

from w2v.gensim.models.doc2vec import Doc2Vec
from w2v.gensim.models.fasttext import FastText
from w2v.gensim.models.keyedvectors import KeyedVectors
from w2v.gensim.models.word2vec import Word2Vec

__all__ = ["Doc2Vec", "FastText", "KeyedVectors", "Word2Vec"]
