"""How much work training is, in table entries scored. A core does about 2e10 of them a second."""

import numpy as np

from w2v._arrays import Doubles
from w2v.data.corpus import Corpus
from w2v.settings import Mode, Settings

TILE = 6  # the kernel scores at least this many targets at once
ROW_OVERHEAD = 50  # what a row costs beyond its entries
SOFTMAX_WORK_PER_HOUR = 6e13


def per_id(reach: int, n_targets: int, dim: int, *, cbow: bool) -> int:
    """Give the most work for one window, which has ``reach`` words on each side."""
    n_rows = 2 * (reach + n_targets) if cbow else 2 * reach * max(n_targets, TILE)
    return n_rows * (dim + ROW_OVERHEAD)


def samples_per_epoch(corpus: Corpus, settings: Settings, keep: Doubles) -> float:
    """An estimate, with the length of sentences taken from the start of the corpus."""
    head = corpus.ids[: 1 << 20]
    kept = float(keep[head[head >= 0]].sum())
    per_word = 1.0
    if settings.mode == Mode.SKIP_GRAM:
        window = settings.window_size + 1 if settings.shrink_window else 2 * settings.window_size
        per_word = min(window, kept / max(int(np.count_nonzero(head < 0)), 1))
    return per_word * kept * len(corpus.ids) / len(head)


def refuse_slow_softmax(corpus: Corpus, settings: Settings, keep: Doubles) -> None:
    samples, vocab_size = samples_per_epoch(corpus, settings, keep), len(corpus.counts)
    work = settings.epochs * samples * vocab_size * (settings.embed_dim + ROW_OVERHEAD)
    if (hours := work / SOFTMAX_WORK_PER_HOUR) > 1:
        raise ValueError(
            f"objective='softmax' scores all {vocab_size:,} words for every sample, which here "
            f"would take {hours:,.1f} hours or so of processor time; use "
            "'negative-sampling' or 'hierarchical-softmax', or a smaller max_vocab_size"
        )
