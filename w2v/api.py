"""The two functions most users need."""

from __future__ import annotations

import os
import sys
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

from w2v import formats
from w2v.data.rules import Split
from w2v.vectors.word_vectors import WordVectors

if TYPE_CHECKING:
    from w2v.training.continuing import Freeze
    from w2v.training.run import Callback


def train(
    corpus: formats.StrPath | Iterable[Any] | None = None,  # so that sentences= gets its hint
    *,
    mode: str | None = None,
    objective: str | None = None,
    embed_dim: int | None = None,
    window_size: int | None = None,
    negative_num: int | None = None,
    epochs: int | None = None,
    learning_rate: float | None = None,
    min_learning_rate: float | None = None,
    rand_seed: int | None = None,
    subsample: float | None = None,
    noise_exponent: float | None = None,
    shrink_window: bool | None = None,
    x_max: float | None = None,
    table: str | None = None,
    threads: int | None = None,
    min_count: int | None = None,
    max_vocab_size: int | None = None,
    split: Split | None = None,
    column: str | None = None,
    encoding: str | None = None,
    phrases: int | None = None,
    start_from: WordVectors | formats.StrPath | None = None,
    freeze: Freeze = None,
    checkpoint: formats.StrPath | None = None,
    output: formats.StrPath | None = None,
    distributed: bool | None = None,
    callback: Callback | None = None,
    progress: bool | None = None,
    **unknown: object,
) -> WordVectors:
    """Learn a vector for each word of ``corpus``.

    ``corpus`` is a file, a folder, "-", a list of ``Path``s, or any iterable of sentences: strings,
    token lists or integer ids. A setting left as None comes from ``start_from``, or else from
    the corpus's size; the result's ``config`` shows what was used.

    Args:
        mode: "cbow", "skip-gram" or "glove".
        objective: "negative-sampling", "hierarchical-softmax" or "softmax".
        window_size: Words on each side. With ``shrink_window``, each window draws its size.
        subsample: Thin out words with a greater share of the text; 0 keeps all.
        noise_exponent: Negatives are drawn in proportion to count ** this.
        x_max: GloVe's co-occurrence count for full weight.
        table: Return W_in ("input") or W_in + W_out ("sum").
        threads: By default all usable cores. The same number gives the same vectors.
        split: "words", "whitespace", "ascii", "chars", "jieba" or a function.
        column: The column of a CSV, TSV or JSON Lines file that holds the text.
        phrases: Passes that join collocations such as new_york.
        start_from: Vectors, or their file, to train further. They are not changed.
        freeze: Old words that must keep their vectors exactly, or True for all.
        checkpoint: A .w2v file to save the run in, and to go on from if it exists.
        output: A file to save the result in, checked before training begins.
        distributed: Share the work among the ranks of an MPI job, which all make this call.
        callback: Called as ``callback(epoch, loss, vectors)`` after each epoch; True stops the run.
        progress: Draw a bar on stderr; by default, if that is a terminal or a notebook.
    """
    given = {name: value for name, value in locals().items() if name in _SETTINGS}
    text = {name: value for name, value in locals().items() if name in _TEXT}
    from w2v._checks import true_or_false
    from w2v._machine import usable_cores
    from w2v.data.reader import read_corpus
    from w2v.training import defaults, keywords
    from w2v.training.run import Run
    from w2v.training.team import join

    keywords.refuse_unknown(unknown)
    if corpus is None:
        raise TypeError("train() needs a corpus: a file, a folder or an iterable of sentences")
    if not (callback is None or callable(callback)):
        raise TypeError(f"callback must be a function of (epoch, loss, vectors), not {callback!r}")
    if progress is None:
        in_notebook = type(sys.stderr).__module__ == "ipykernel.iostream"
        progress = in_notebook or (sys.stderr is not None and sys.stderr.isatty())
    with join(distributed, writes=output is not None or checkpoint is not None) as team:
        if team.rank:
            output, checkpoint, callback, progress = None, None, None, False
        keywords.check_paths(corpus, output, checkpoint)
        if isinstance(start_from, str | os.PathLike):
            start_from = load(start_from)
        start = keywords.starting_point(start_from, freeze, embed_dim)
        saved = keywords.open_checkpoint(checkpoint)
        old = start.config if start else {}
        settings = defaults.choose(given, old, 0)  # for any size: a check before a long read
        if distributed:
            keywords.check_distributed(team, settings.keywords | text, start)
        cores = min(team.gather(team.cores()))
        threads = team.from_leader(settings.config.threads or (saved and saved.threads) or cores)

        encoded, rules = read_corpus(
            corpus,
            **text,
            threads=min(threads, usable_cores()),
            rules=start.vectors.rules if start else None,
            known=start.vectors.words if start else (),
            progress=true_or_false("progress", progress),
            share=team.share(),
        )
        if start:
            start.check_spelling(encoded, rules, split_given=split is not None)
        if output is not None:
            formats.check_writable(output, encoded.words)
        encoded = team.balance(encoded)
        # An update gets the epochs of all the text so far: many more would overfit its few lines.
        n_words = int(encoded.counts.sum() + (start.counts.sum() if start else 0))
        settings = defaults.choose(given | {"threads": threads}, old, n_words, len(encoded.words))
        vectors = Run(encoded, rules, settings, start, team).train(saved, callback, progress)
        if output is not None:
            vectors.save(output)
    return vectors


_SETTINGS = (
    "mode", "objective", "embed_dim", "window_size", "negative_num", "epochs", "learning_rate",
    "min_learning_rate", "rand_seed", "subsample", "noise_exponent", "shrink_window", "x_max",
    "table", "threads",
)  # fmt: skip
_TEXT = ("split", "column", "encoding", "phrases", "min_count", "max_vocab_size")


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
