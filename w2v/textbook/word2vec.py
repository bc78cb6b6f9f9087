"""Word2vec on integer ids: the twin of the C++ class, with a choice of two engines."""

from collections.abc import Iterable, Iterator
from itertools import groupby

from numpy.typing import ArrayLike

from w2v import settings
from w2v._arrays import Int32s, Int64s
from w2v._machine import usable_cores
from w2v._warnings import warn
from w2v.data.corpus import Corpus
from w2v.data.frequencies import noise_weights
from w2v.textbook.config import Config, as_settings
from w2v.textbook.model import Model, Sentences, highest
from w2v.textbook.reference import ReferenceEngine, ReferenceTables, checked_table, initial_tables
from w2v.training.fast import FastEngine
from w2v.training.subsampling import warn_if_little_is_kept
from w2v.training.tables import Tables
from w2v.vectors.context import context_probabilities


class Word2Vec(Model[Config]):
    """Two tables with a row for each word id, and the means to train and query them."""

    Config = Config
    Mode = settings.Mode
    Objective = settings.Objective

    def _allocate(self) -> None:
        config = self.config
        size, dim, seed = self.vocab_size, config.embed_dim, config.rand_seed
        self.tables = (
            Tables((size, size), dim, seed, config.threads or usable_cores())
            if config.engine == "fast"
            else ReferenceTables(*initial_tables(2, size, dim, seed))
        )
        self._runs = 0  # each draws other random numbers
        self._counts: Int64s | None = None  # of the latest run
        self.tree: Int32s | None = None

    @property
    def mode(self) -> settings.Mode:
        return settings.Mode(self.config.mode)

    def engine(self, corpus: Corpus) -> FastEngine | ReferenceEngine:
        config, self._counts = self.config, corpus.counts
        if isinstance(self.tables, ReferenceTables):
            if config.epochs == 1 and config.min_learning_rate < config.learning_rate:
                warn(
                    "with one epoch the original's schedule trains only at min_learning_rate "
                    f"({config.min_learning_rate:g}) and learns almost nothing; "
                    "use 2 or more epochs"
                )
            return ReferenceEngine(self.tables, corpus, config)
        warn_if_little_is_kept(corpus.counts, corpus.counts, config.subsample)
        seed = config.rand_seed % 2**32 + 2**32 * self._runs
        engine = FastEngine(self.tables, corpus, as_settings(config), seed, tree=self.tree)
        if self._untouched:
            self.tables.widen(corpus.counts)
        self._untouched, self._runs, self.tree = False, self._runs + 1, engine.tree
        return engine

    def set_embeddings(self, w_in: ArrayLike, w_out: ArrayLike) -> None:
        """Copy in both tables, to go on from values of your own."""
        own = self.tables.input
        own[:], self.tables.output[:] = checked_table(w_in, own), checked_table(w_out, own)
        self._untouched = self._diverged = False

    def step(self, inputs: Iterable[int], target: int, negatives: Iterable[int] = ()) -> float:
        """Take one step of the fast engine at ``learning_rate``, and return the loss before it.

        ``inputs`` predict ``target``: each by itself in skip-gram, their mean in CBOW.
        """
        inputs, noise = ([self._row(word) for word in words] for words in (inputs, negatives))
        objective, target = self.config.objective, self._row(target)
        if isinstance(self.tables, ReferenceTables) or objective == "hierarchical-softmax":
            raise ValueError("step needs engine='fast', with negative sampling or the softmax")
        if not inputs or bool(noise) != (objective == "negative-sampling"):
            raise ValueError("step needs inputs and, for negative sampling alone, negatives")
        one_window = as_settings(self.config).replace(
            window_size=len(inputs), negative_num=max(len(noise), 1), subsample=0.0
        )
        corpus = Corpus.from_ids([*inputs, target], self.vocab_size)
        self._untouched = False
        return FastEngine(self.tables, corpus, one_window, 0).train_one(inputs, target, noise)

    def samples(self, sentences: Sentences) -> list[tuple[int, int]] | list[tuple[list[int], int]]:
        """List the samples of whole windows, before any subsampling or shrinking.

        For skip-gram they are (centre, context word); for CBOW, (context words, centre).
        """
        ids, reach = self._as_corpus(sentences).ids.tolist(), self.config.window_size
        lines = [list(line) for is_word, line in groupby(ids, lambda i: i >= 0) if is_word]
        found = [window for line in lines for window in windows(line, reach)]
        if self.mode == settings.Mode.CBOW:
            return [(context, centre) for centre, context in found if context]
        return [(centre, word) for centre, context in found for word in context]

    def predict_context(self, word_id: int, top_k: int = 5) -> list[tuple[int, float]]:
        """Return the ``top_k`` words likeliest to occur near this one, as (id, probability)."""
        noise = None
        if self.config.objective != "softmax":
            if self._counts is None:
                raise ValueError(f"train first: {self.config.objective} depends on word counts")
            noise = noise_weights(self._counts, self.config.noise_exponent)
        vector, output = self.input_vector(word_id), self.output_embeddings
        probabilities = context_probabilities(
            vector, output, noise=noise, negatives=self.config.negative_num, tree=self.tree
        )
        return highest(probabilities, top_k)


def windows(sentence: list[int], reach: int) -> Iterator[tuple[int, list[int]]]:
    """Yield each word with those up to ``reach`` places from it."""
    for i, centre in enumerate(sentence):
        yield centre, sentence[max(i - reach, 0) : i] + sentence[i + 1 : i + 1 + reach]
