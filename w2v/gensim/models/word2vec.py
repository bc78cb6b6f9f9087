"""``Word2Vec``: a vocabulary and two tables, which each ``train`` lends to ``w2v.train``."""

import secrets
import time
from collections.abc import Callable, Iterable, Iterator, Mapping, Sized
from dataclasses import replace
from itertools import compress, islice
from typing import Any, ClassVar

import numpy as np

import w2v
from w2v._gensim_names import FROM_GENSIM
from w2v._machine import usable_cores
from w2v._warnings import warn
from w2v.data.corpus import NothingToTrain
from w2v.data.frequencies import widening
from w2v.data.tokens import Tokens
from w2v.formats import Record
from w2v.gensim import corpora
from w2v.gensim.corpora import LineSentence as LineSentence
from w2v.gensim.corpora import PathLineSentences as PathLineSentences
from w2v.gensim.corpora import Text8Corpus as Text8Corpus
from w2v.gensim.excerpt import Excerpt, Noise, along_paths
from w2v.gensim.models.keyedvectors import KeyedVectors
from w2v.gensim.saving import Saveable, require
from w2v.gensim.table import Array, grown

TrimRule = Callable[[Any, int, int], int | None]
ALL = slice(None)
PEEKED = 100  # sentences, by which two passes over a corpus are compared
LEAST_NOISE = 64  # words that an epoch draws, however short its text
RULE_DISCARD, RULE_KEEP = 1, 2  # any other answer of a trim rule leaves the word to min_count


class Word2Vec(Saveable):
    """Takes gensim's keywords, and keeps each as an attribute that later training reads."""

    _derived: ClassVar[tuple[str, ...]] = ("_kept", "_given", "_noise")
    _kept: tuple[object, Tokens] | None = None  # what build_vocab read, and how to know it again
    _given: object = None  # the constructor's corpus, while the constructor runs
    _output: Array | None = None
    _tree: Array | None = None
    _noise: Noise | None = None
    callbacks: Iterable[Any] = ()
    sorted_vocab, null_word = 1, 0

    def __init__(
        self,
        sentences: Any = None,
        corpus_file: Any = None,
        vector_size: int = 100,
        alpha: float = 0.025,
        window: int = 5,
        min_count: int = 5,
        max_vocab_size: int | None = None,
        sample: float = 1e-3,
        seed: int | None = 1,
        workers: int = 3,
        min_alpha: float = 1e-4,
        sg: int = 0,
        hs: int = 0,
        negative: int = 5,
        ns_exponent: float = 0.75,
        cbow_mean: int = 1,
        hashfxn: object = hash,
        epochs: int = 5,
        null_word: int = 0,
        trim_rule: TrimRule | None = None,
        sorted_vocab: int = 1,
        batch_words: int = 10_000,
        compute_loss: bool = False,
        callbacks: Iterable[Any] = (),
        comment: object = None,
        max_final_vocab: int | None = None,
        shrink_windows: bool = True,
    ) -> None:
        self.vector_size = self.layer1_size = int(vector_size)
        self.alpha, self.min_alpha, self.epochs = float(alpha), float(min_alpha), epochs
        self.min_alpha_yet_reached = self.alpha
        self.window, self.shrink_windows, self.sample = int(window), bool(shrink_windows), sample
        self.sg, self.hs, self.negative = int(sg), int(hs), int(negative)
        self.ns_exponent, self.cbow_mean, self.compute_loss = ns_exponent, cbow_mean, compute_loss
        self.min_count, self.max_final_vocab = min_count, max_final_vocab
        self.seed, self.workers, self.comment = seed, int(workers), comment
        self.max_vocab_size = max_vocab_size
        self.batch_words, self.hashfxn = batch_words, hashfxn  # they tune only gensim's machinery
        require(sorted_vocab, "sorted_vocab=0", "the most frequent words always come first")
        require(not null_word, "null_word=", "leave it out")
        self.corpus_count = self.corpus_total_words = self.train_count = 0
        self.running_training_loss = self.total_train_time = 0.0
        self.raw_vocab: dict[Any, int] = {}
        if not hasattr(self, "wv"):
            self.wv = KeyedVectors(self.vector_size)
        self.wv.vectors_lockf = np.ones(1, np.float32)
        self._settings()  # what cannot be trained is refused before any reading
        if self.hs and self.negative:
            warn("hs=1 trains the hierarchical softmax alone, with no negatives; pass negative=0")
        if sentences is None and corpus_file is None:
            self.callbacks = ()
            if trim_rule or callbacks:
                warn("as in gensim, trim_rule and callbacks must now go to build_vocab and train")
            return
        self._given = sentences
        self.build_vocab(corpus_iterable=sentences, corpus_file=corpus_file, trim_rule=trim_rule)
        self.train(
            corpus_iterable=sentences,
            corpus_file=corpus_file,
            total_examples=self.corpus_count,
            total_words=self.corpus_total_words,
            epochs=self.epochs,
            compute_loss=self.compute_loss,
            callbacks=callbacks,
        )

    def __str__(self) -> str:
        sizes = f"vocab={len(self.wv)}, vector_size={self.vector_size}, alpha={self.alpha}"
        return f"{type(self).__name__}<{sizes}>"

    @property
    def syn1neg(self) -> Array:
        """The output table. With ``hs``, its rows are the inner nodes of a Huffman tree."""
        if self._output is None:
            raise AttributeError("the model has no output table yet")
        return self._output

    @syn1neg.setter
    def syn1neg(self, table: Array) -> None:
        self._output = table

    syn1 = syn1neg

    def _settings(self) -> dict[str, Any]:
        """Give the keywords of ``w2v.train`` that stay the same from call to call."""
        if not (self.hs or self.negative > 0):
            raise ValueError("set hs=1 or negative to a positive number, or nothing is trained")
        require(self.sg or self.cbow_mean, "cbow_mean=0", "CBOW always takes the mean")
        names = ["window", "shrink_windows", *([] if self.hs else ["negative", "ns_exponent"])]
        return {FROM_GENSIM[name]: getattr(self, name) for name in names} | {
            "mode": "skip-gram" if self.sg else "cbow",
            "objective": "hierarchical-softmax" if self.hs else "negative-sampling",
            "table": "input",
        }

    def _has_output(self) -> bool:
        return self._output is not None and self._output.shape == self.wv._matrix.shape

    def _counts(self) -> Array:
        return np.asarray(self.wv.expandos["count"], np.int64)  # even if they look made up

    def _record(self, part: Excerpt | None = None) -> Record:
        if not self._has_output():
            return self.wv._record()
        wv, counts, output, tree = self.wv, self._counts(), self.syn1, self._tree
        if part:
            keys = [wv.index_to_key[row] for row in part.rows.tolist()]
            record = Record(keys, np.asarray(wv._matrix.take(part.rows, 0), np.float32))
            counts, output, tree = counts[part.rows], output.take(part.outputs, 0), part.tree
        else:
            record = wv._record()
        arrays = {"output": output} | ({} if tree is None else {"tree": tree})
        metadata = record.metadata | {"config": self._settings()}
        return replace(record, counts=counts, arrays=arrays, metadata=metadata)

    def _trains_locally(self) -> bool:
        """Tell whether a text changes only the rows of its own words and of their targets."""
        return True

    def _excerpt(self, text: Tokens, n_tokens: int, todo: range) -> Excerpt | None:
        """Choose the rows that a short text can change. A longer one gets the whole model."""
        # A word brings one new noise word, or several if its window is wide.
        n_draws = len(todo) * (n_tokens + LEAST_NOISE) * (1 + self.window // 8)
        has_tree = self._tree is not None
        if n_draws > len(self.wv) or not self._trains_locally() or has_tree != bool(self.hs):
            return None
        known = self.wv.key_to_index
        met = compress(text.words, text.counts.tolist())
        words = np.array(sorted({known[word] for word in met if word in known}), np.intp)
        if not len(words):
            return Excerpt(words, words)
        if self._tree is not None:
            return along_paths(self._tree, words)
        if not (self._noise and self._noise.fits(self._counts(), self.ns_exponent)):
            self._noise = Noise(self._counts(), self.ns_exponent)
        return self._noise.excerpt(words, n_draws, self._seed(todo.start))

    def _sentences(self, iterable: Any, file: Any) -> Iterable[Any]:
        """Give the corpus as ``w2v.tokens`` takes it."""
        return corpora.sentences_of(iterable, file)

    def _mark(self, iterable: Any, file: Any) -> object:
        """Give something to know a corpus again by, so that it need not be read twice, or None."""
        is_given = iterable is not None and iterable is self._given
        return "given" if is_given else corpora.fingerprint(iterable, file)

    def build_vocab(
        self,
        corpus_iterable: Any = None,
        corpus_file: Any = None,
        update: bool = False,
        progress_per: object = None,
        keep_raw_vocab: bool = False,
        trim_rule: TrimRule | None = None,
        min_count: int | None = None,
    ) -> None:
        """Count the words, and give each that is frequent enough a random vector."""
        self.min_count = self.min_count if min_count is None else min_count
        corpora.check_one(corpus_iterable, corpus_file)
        mark = self._mark(corpus_iterable, corpus_file)
        sentences = self._sentences(corpus_iterable, corpus_file)
        needs_all = update or keep_raw_vocab or trim_rule
        text = corpora.read(sentences, min_count=1 if needs_all else int(self.min_count))
        is_sized = isinstance(corpus_iterable, Sized)
        self.corpus_count = len(corpus_iterable) if is_sized else text.n_sentences
        self.corpus_total_words = text.n_tokens
        self._add_words(text.words, text.counts, keep_raw_vocab, trim_rule, update)
        if mark is not None:
            self._kept = mark, text

    def build_vocab_from_freq(
        self,
        word_freq: Mapping[Any, int],
        keep_raw_vocab: bool = False,
        corpus_count: int | None = None,
        trim_rule: TrimRule | None = None,
        update: bool = False,
    ) -> None:
        words = sorted(word_freq, key=word_freq.__getitem__, reverse=True)
        counts = np.array([word_freq[word] for word in words], np.int64)
        self.corpus_count = corpus_count or 0
        self._add_words(words, counts, keep_raw_vocab, trim_rule, update)

    def _add_words(
        self, words: list[Any], counts: Array, keep_raw: bool, rule: TrimRule | None, update: bool
    ) -> None:
        """``words`` come by falling count."""
        wv, least, self._kept = self.wv, self.min_count, None
        if update and not len(wv):
            raise RuntimeError("update=True needs a vocabulary; first call build_vocab without it")
        self.raw_vocab = dict(zip(words, counts.tolist(), strict=True)) if keep_raw else {}
        for most in (self.max_final_vocab, self.max_vocab_size):
            if most and most < len(words):
                least = max(least, int(counts[int(most)]) + 1)
        self.effective_min_count, is_kept = least, counts >= least
        if rule:
            for at, word in enumerate(words):
                verdict = rule(word, int(counts[at]), least)
                if verdict in (RULE_DISCARD, RULE_KEEP):
                    is_kept[at] = verdict == RULE_KEEP
        if update:  # a known word's count grows, however rare it is here
            is_kept |= np.array([word in wv.key_to_index for word in words], bool)
        if not is_kept.all():
            words, counts = [words[at] for at in np.flatnonzero(is_kept).tolist()], counts[is_kept]
        if not update:
            wv._fill(Record([], np.zeros((0, self.vector_size), np.float32)))
            self._output, self.train_count = wv._matrix, 0
        n_old = len(wv)
        wv._append([word for word in words if word not in wv.key_to_index] if n_old else words)
        rows = [wv.key_to_index[word] for word in words] if n_old else slice(None)
        wv.expandos.setdefault("count", np.zeros(len(wv), np.int64))[rows] += counts
        if len(wv) > n_old:
            self._start_rows(n_old)

    def _start_rows(self, n_old: int) -> None:
        """Start the rows from ``n_old`` on as ``w2v.train`` would, with zeros for the outputs."""
        new = self.wv._matrix[n_old:]
        np.random.default_rng([self._seed(), n_old]).random(out=new, dtype=np.float32)
        new -= 0.5
        factors = widening(self.wv.expandos["count"][n_old:], self.vector_size)
        new *= factors[:, None] * (2 / self.vector_size)
        if self._output is not None:  # the nodes of the old tree mean nothing in a new one
            self._output = grown(self._output[: 0 if self.hs else n_old], len(self.wv))
        self._tree = None

    def reset_from(self, other_model: "Word2Vec") -> None:
        """Take another model's vocabulary, with new vectors."""
        wv, self.corpus_count = other_model.wv, other_model.corpus_count
        self._add_words(wv.index_to_key, wv.expandos["count"], False, lambda *_: RULE_KEEP, False)

    def _seed(self, epoch: int = 0) -> int:
        """Each call of ``train`` needs other random numbers, or a loop would repeat its draws."""
        seed = secrets.randbits(32) if self.seed is None else int(self.seed) % 2**64
        return int(np.random.default_rng([seed, self.train_count, epoch]).integers(2**31))

    def train(
        self,
        corpus_iterable: Any = None,
        corpus_file: Any = None,
        total_examples: int | None = None,
        total_words: int | None = None,
        epochs: int | None = None,
        start_alpha: float | None = None,
        end_alpha: float | None = None,
        word_count: object = 0,
        queue_factor: object = 2,
        report_delay: object = 1.0,
        compute_loss: bool = False,
        callbacks: Iterable[Any] = (),
    ) -> tuple[int, int]:
        """Train the tables in place. Return how many words were known, and how many were read."""
        corpora.check_one(corpus_iterable, corpus_file)
        mark = self._kept and self._mark(corpus_iterable, corpus_file)
        kept, self._kept, self._given, wv = self._kept, None, None, self.wv
        if not len(wv):
            raise RuntimeError("there is no vocabulary: call build_vocab, or lower min_count")
        if epochs is None or epochs < 1 or (total_examples is None and total_words is None):
            raise ValueError("train needs epochs, and either total_examples or total_words")
        require(
            self._has_output(),
            "training for vectors without their output table",
            "use w2v.train(corpus, start_from=...), which protects them",
        )
        began, self.compute_loss, self.epochs = time.perf_counter(), compute_loss, epochs
        self.alpha, self.min_alpha = start_alpha or self.alpha, end_alpha or self.min_alpha
        if kept and kept[0] == mark:
            text, kept = kept[1], None
        else:
            text = corpora.read(self._sentences(corpus_iterable, corpus_file))
        if not (n_tokens := text.n_tokens):
            warn("the corpus is empty, so nothing is trained; was it a generator, now used up?")
        self.running_training_loss, callbacks, done = 0.0, list(callbacks), 0
        self._call(callbacks, "on_train_begin")
        self._call(callbacks, "on_epoch_begin")
        varies, n_known, n_read = epochs > 1 and self._varies(corpus_iterable), 0, 0
        while done < epochs:
            if varies and done:
                sentences = self._sentences(corpus_iterable, None)
                n_tokens = (text := corpora.read(sentences)).n_tokens
            todo = range(done, done + 1 if varies else epochs)
            start = self._record(part := self._excerpt(text, n_tokens, todo))
            if text.words != start.keys:
                text = w2v.tokens(text, words=start.keys)
            done = self._run(text, start, part, todo, epochs, callbacks)
            n_known += (done - todo.start) * int(text.counts.sum())
            n_read += (done - todo.start) * n_tokens
        self.train_count += 1
        self.total_train_time += time.perf_counter() - began
        self._call(callbacks, "on_train_end")
        return n_known, n_read

    def _varies(self, corpus: Any) -> bool:
        """Tell whether a corpus gives other text in each pass, and so must be read each epoch."""
        if corpus is None or isinstance(corpus, Iterator | list | np.ndarray | LineSentence):
            return False
        passes = (self._sentences(corpus, None) for _ in range(2))
        first, second = ([list(words) for words in islice(each, PEEKED)] for each in passes)
        return first != second

    def _call(self, callbacks: list[Any], hook: str) -> None:
        for callback in callbacks:
            getattr(callback, hook)(self)

    def _rate(self, progress: float) -> float:
        """As in gensim, the rate falls in a straight line, and is never below ``min_alpha``."""
        first, last = max(self.alpha, self.min_alpha), self.min_alpha
        if first <= 0:
            raise ValueError(f"alpha has fallen to {first:g}, where training would undo itself")
        return last + (first - last) * (1 - progress)

    def _run(
        self,
        text: Tokens,
        start: Record,
        part: Excerpt | None,
        todo: range,
        epochs: int,
        callbacks: list[Any],
    ) -> int:
        """Train some of the epochs, or fewer if a callback makes a change. Give the next one."""
        loss, done, n_words = 0.0, todo.start, len(self.wv)
        rows, outputs = (part.rows, part.outputs) if part else (ALL, ALL)
        settings = self._settings(), self.alpha, self.min_alpha, self.sample
        is_free = self._free_rows()[rows]
        # As a default, this draws no warning on a toy corpus.
        text.defaults = {"subsample": self._subsample(rows)}
        text.corpus = replace(text.corpus, noise=part.noise if part else None)

        def next_epoch() -> None:
            nonlocal done
            done += 1
            self.min_alpha_yet_reached = self._rate(done / epochs)
            self._call(callbacks, "on_epoch_end")
            self._call(callbacks if done < epochs else [], "on_epoch_begin")

        def adopt(vectors: w2v.WordVectors) -> None:
            """The loss is added bit by bit, since a callback may set the sum back to 0."""
            nonlocal loss
            self._adopt(vectors, part)
            before, loss = loss, vectors.record.metadata["total_loss"]
            self.running_training_loss += loss - before if self.compute_loss else 0

        def after_epoch(epoch: int, mean_loss: float, vectors: w2v.WordVectors) -> bool:
            adopt(vectors)
            next_epoch()
            return not (
                (self._settings(), self.alpha, self.min_alpha, self.sample) == settings
                and len(self.wv) == n_words
                and np.array_equal(self._free_rows()[rows], is_free)
                and np.array_equal(self.wv._matrix[rows], vectors.matrix)
                and np.array_equal(self.syn1[outputs], vectors.record.arrays["output"])
            )

        if text.counts.any():
            try:
                vectors = w2v.train(
                    text,
                    start_from=w2v.WordVectors.from_record(start),
                    full_rate=True,
                    freeze=[start.keys[row] for row in np.flatnonzero(~is_free).tolist()] or None,
                    epochs=len(todo),
                    learning_rate=self._rate(done / epochs),
                    min_learning_rate=self._rate(todo.stop / epochs),
                    rand_seed=self._seed(done),
                    threads=min(self.workers, usable_cores()) if self.workers > 0 else None,
                    callback=after_epoch if callbacks else None,
                    progress=False,
                    **self._settings(),
                )
                if callbacks:
                    return done
                adopt(vectors)
            except NothingToTrain:
                pass  # one batch of a stream may well have no two known words together
        while done < todo.stop:
            next_epoch()
        return done

    def _free_rows(self) -> Array:
        locks = self.wv._locks()
        is_binary = np.array_equal(locks, is_free := locks == 1)
        require(is_binary, "vectors_lockf between 0 and 1", "use 0 or 1")
        return np.broadcast_to(is_free, len(self.wv))

    def _subsample(self, rows: Array | slice) -> float:
        """Give ``sample`` as a share of these rows' counts, so that it thins out the same words."""
        counts, sample = self._counts(), float(self.sample or 0)
        # From 1 on, gensim takes it for a count.
        threshold = sample * ((3 + 5**0.5) / 2 if sample >= 1 else int(counts.sum()))
        return min(threshold / max(int(counts[rows].sum()), 1), 1)

    def _adopt(self, vectors: w2v.WordVectors, part: Excerpt | None) -> None:
        """Write in place, so that whoever holds a table sees it trained."""
        record, self._output = vectors.record, writable(self.syn1)
        self.wv._set(writable(self.wv._matrix))  # first, so that Ctrl-C leaves no stale measures
        self.wv._matrix[part.rows if part else ALL] = record.matrix
        self._output[part.outputs if part else ALL] = record.arrays["output"]
        self._tree = self._tree if part else record.arrays.get("tree")

    def get_latest_training_loss(self) -> float:
        """Give the sum of the losses in this call of ``train`` so far, with ``compute_loss``."""
        return self.running_training_loss

    def predict_output_word(self, context_words_list: Iterable[Any], topn: int = 10) -> Any:
        """List the likeliest centre words, by the softmax of their scores, if any word is known."""
        if self.hs or self._output is None:
            raise RuntimeError("predict_output_word needs a model trained by negative sampling")
        known = [word for word in context_words_list if self.wv.has_index_for(word)]
        if not known:
            return None
        rows = self.wv[known]
        scores = self._output @ (rows.mean(axis=0) if self.cbow_mean else rows.sum(axis=0))
        chances = np.exp(scores - scores.max())
        return self.wv._best(chances / chances.sum(), topn)

    def init_sims(self, replace: bool = False) -> None:
        self.wv.init_sims(replace)

    def score(self, *arguments: object, **keywords: object) -> None:
        require(False, "score", "WordVectors.predict_context gives the probabilities of words")


def writable(table: Array) -> Array:
    """Give the table itself, or a copy if it is a mapped file."""
    return table if table.flags.writeable else np.array(table)
