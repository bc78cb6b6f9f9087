"""``start_from``: the trained vectors that a run goes on from, opened and checked."""

import os
from itertools import compress

import numpy as np

from w2v import formats
from w2v._arrays import Int64s
from w2v._warnings import warn
from w2v.data.corpus import Corpus
from w2v.data.rules import TextRules
from w2v.settings import Settings
from w2v.vectors.vocabulary import Vocabulary, many
from w2v.vectors.word_vectors import WordVectors

LOWEST_COUNT = 5  # assumed for the last word of vectors that come without counts


class Start:
    """Old vectors, whose words are the first rows of the new model. They are never changed."""

    def __init__(self, vectors: WordVectors, settings: Settings) -> None:
        freeze, self.forget = settings.freeze, settings.forget or 0
        self.vectors, self.full_rate = vectors, bool(settings.full_rate)
        self.config = {"table": "input"} | vectors.config
        self.config["embed_dim"] = vectors.embed_dim
        if vectors.subwords:  # an imported model has no config to say so
            self.config["subwords"] = vectors.subwords
        self.predicts = "objective" in self.config and "output" in vectors.record.arrays
        # Where the counts are unknown, Zipf's law stands in for them.
        zipf = LOWEST_COUNT * len(vectors) // np.arange(1, len(vectors) + 1, dtype=np.int64)
        counts = zipf if vectors.counts is None else vectors.counts
        self.counts = _faded(counts, self.forget)
        # The defaults go by all the text that the vectors have learnt from, forgotten or not.
        # With the many epochs of a short text, each day's update would overfit that day.
        self.n_tokens = int(counts.sum()) + vectors.record.metadata.get("forgotten", 0)
        self.frozen = np.zeros(len(vectors), bool)
        if freeze is None or isinstance(freeze, bool | np.bool_):
            self.frozen[:] = bool(freeze)
        else:
            vocabulary = Vocabulary(vectors.words, None, vectors.rules)
            self.frozen[[vocabulary.row(word) for word in many(freeze, "freeze")]] = True

    def lends_output(self, settings: Settings, predicts: bool) -> bool:
        """Tell whether a run with these settings can go on from the old W_out.

        It belongs to one objective, and a tree to one vocabulary, which limit= may have cut short.
        GloVe's fits only with biases and counts of the old text, which a file does not hold.
        """
        arrays = self.vectors.record.arrays
        return (
            predicts
            and self.predicts
            and self.config["objective"] == settings.objective
            and ("tree" not in arrays or len(arrays["tree"]) == 2 * len(self.vectors))
        )

    def check_spelling(self, corpus: Corpus, rules: TextRules, *, split_given: bool) -> None:
        """Refuse text whose words would be learnt a second time, under another spelling."""
        old = self.vectors
        if old.rules is None and rules.lowers and not split_given:
            cased = [word for word in old.words if isinstance(word, str) and word != word.lower()]
            met = set(compress(corpus.words, corpus.counts)) if cased else ()
            for word in cased:
                if word.lower() in met:
                    raise ValueError(
                        f"start_from has words with capitals, such as {word!r}, which lower-cased "
                        "text would never reach; pass split='whitespace' (or token lists, or a "
                        "split function) to keep the case, or split='natural' to lower it anyway"
                    )
        if corpus.counts[: len(old)].any():
            return
        theirs, ours = old.words[0], corpus.words[len(old)]
        if isinstance(theirs, str) != isinstance(ours, str):
            raise ValueError(
                f"start_from has keys like {theirs!r} and the corpus keys like {ours!r}, and a "
                "string never equals an integer; of the file formats, only .w2v keeps integers"
            )
        warn(
            "no word of start_from occurs in the corpus, so the new words' vectors will bear "
            "no relation to the old ones"
        )


def starting_point(settings: Settings) -> Start | None:
    """Open ``start_from``, if it was given, and check that the other settings fit it."""
    vectors = settings.start_from
    if vectors is None:
        if settings.freeze is not None and settings.freeze is not False:
            raise ValueError("freeze keeps vectors of start_from, which was not given")
        if settings.forget or settings.retire or settings.full_rate:
            raise ValueError(
                "full_rate, forget and retire apply to the words of start_from, which was not given"
            )
        return None
    if isinstance(vectors, str | os.PathLike):
        vectors = WordVectors.from_record(formats.read(vectors))
    if not isinstance(vectors, WordVectors):
        raise TypeError(f"start_from must be WordVectors or a path, not {type(vectors).__name__}")
    if not len(vectors):
        raise ValueError("start_from has no words")
    if settings.embed_dim not in (None, vectors.embed_dim):
        raise ValueError(
            f"embed_dim is {settings.embed_dim}, but start_from has {vectors.embed_dim}"
        )
    if settings.retire and (vectors.counts is None or "tree" in vectors.record.arrays):
        raise ValueError(
            "retire needs start_from's counts, which only .w2v files keep, and cannot take words "
            "out of the Huffman tree of hierarchical softmax"
        )
    return Start(vectors, settings)


def _faded(counts: Int64s, forget: float) -> Int64s:
    """Drop a share of the counts, rounding at random so that small ones fade at that rate too.

    The draws follow from the counts, so that they repeat in a rerun and differ from day to day.
    """
    if not forget:
        return counts
    draws = np.random.default_rng([len(counts), int(counts.sum())]).random(len(counts))
    return np.asarray(counts * (1 - forget) + draws, np.int64)
