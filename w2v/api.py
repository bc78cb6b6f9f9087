"""The two functions most users need."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from contextlib import ExitStack
from inspect import getdoc
from typing import TYPE_CHECKING, Any

from w2v import formats
from w2v.data.rules import Split
from w2v.settings import DECLARED, Settings
from w2v.vectors.word_vectors import WordVectors

if TYPE_CHECKING:
    from w2v.data.sources import Source


def train(
    corpus: formats.StrPath | Iterable[Any] | Source | None = None,  # so sentences= gets its hint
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
    table: str | float | None = None,
    subwords: bool | Sequence[int] | None = None,
    threads: int | None = None,
    min_count: int | None = None,
    max_vocab_size: int | None = None,
    split: Split | None = None,
    unit: str | None = None,
    column: str | None = None,
    encoding: str | None = None,
    skip_bad_lines: bool | None = None,
    phrases: int | None = None,
    start_from: WordVectors | formats.StrPath | None = None,
    freeze: bool | Iterable[str | int] | None = None,
    forget: float | None = None,
    retire: int | None = None,
    full_rate: bool | None = None,
    checkpoint: formats.StrPath | None = None,
    output: formats.StrPath | None = None,
    distributed: bool | None = None,
    callback: Callable[[int, float, WordVectors], object] | None = None,
    progress: bool | None = None,
    **unknown: object,
) -> WordVectors:
    """Learn a vector for each word of ``corpus``.

    ``corpus`` is a file, a folder, "-", a list of ``Path``s, or any iterable of sentences: strings,
    token lists or integer ids. A setting left as None comes from ``start_from``, or else from
    the corpus's size; the result's ``config`` shows what was used.
    """
    keywords = {name: value for name, value in locals().items() if name not in _NOT_SETTINGS}
    settings = Settings(**keywords, **unknown)
    # The trainer is imported only now, so that a program that only loads vectors starts sooner.
    from w2v.data.sources import Source, as_source
    from w2v.training.mpi.launch import join
    from w2v.training.plan import Plan
    from w2v.training.run import Run

    if corpus is None:
        raise TypeError("train() needs a corpus: a file, a folder or an iterable of sentences")
    with join(settings) as team, ExitStack() as locks:
        # The plan comes first, because telling what an iterator holds uses up its first item.
        plan = Plan(settings, corpus.defaults if isinstance(corpus, Source) else {}, team, locks)
        source = as_source(corpus, settings, plan.old_unit)
        encoded, rules = plan.read(source)
        return Run(plan, encoded, rules).train()


_NOT_SETTINGS = ("corpus", "unknown")
train.__doc__ = f"{getdoc(train)}\n\nArgs:" + "".join(
    f"\n    {name}: {setting.help}" for name, setting in DECLARED.items()
)


def load(
    path: formats.StrPath,
    *,
    limit: int | None = None,
    format: str | None = None,
    encoding: str | None = None,
    strict: bool = False,
    partial: bool = False,
    mmap: bool = False,
    split: Split | None = None,
) -> WordVectors:
    """Open a .w2v, word2vec, GloVe or fastText vector file, telling which from its content.

    ``split`` is the function that split the training text, if it was your own: files hold no
    code. The other keywords are those of ``w2v.formats.read``.
    """
    record = formats.read(
        path,
        limit=limit,
        format=format,
        encoding=encoding,
        strict=strict,
        partial=partial,
        mmap=mmap,
    )
    return WordVectors.from_record(record, split=split, shared=False)
