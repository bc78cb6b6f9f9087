"""The numbers that ``w2v.train`` chooses. docs/training.md has the measurements behind them.

Each mode's function gives a value to every setting that the mode can use. ``fixed`` holds the
settings that are already decided, which outrank these, and ``n_tokens`` is the corpus's length.
"""

from typing import Any

from w2v.settings import Objective, Settings

TASK = {"mode": "cbow", "objective": Objective.NEGATIVE_SAMPLING}
_EVERY_MODE = {"embed_dim": 100, "rand_seed": 0}

# Between these lengths, vectors are undertrained at the customary settings, and gain from more of
# everything. From the second on, the settings are those known to work on billions of words.
TINY, HUGE = 100_000, 100_000_000


def skip_gram(fixed: Settings, n_tokens: int, vocab_size: int) -> dict[str, Any]:
    rate = 0.05 if _has_noise(fixed) and n_tokens < HUGE else 0.025
    return _word2vec(fixed, n_tokens, vocab_size, window=5, negatives=5, rate=rate)


def cbow(fixed: Settings, n_tokens: int, vocab_size: int) -> dict[str, Any]:
    window, negatives = (8, 11) if TINY <= n_tokens < HUGE else (5, 5)
    rate = 0.06 if _has_noise(fixed) and n_tokens < HUGE else 0.05
    drawn = (fixed.negative_num or negatives) if _has_noise(fixed) else 1
    rate *= _cbow_restraint(fixed.window_size or window, drawn, vocab_size)
    return _word2vec(fixed, n_tokens, vocab_size, window=window, negatives=negatives, rate=rate)


def glove(fixed: Settings, n_tokens: int, vocab_size: int) -> dict[str, Any]:
    return _EVERY_MODE | {
        "window_size": 10,
        "epochs": min(max(20_000_000 // n_tokens, 15), 200),
        "learning_rate": 0.05,
        "x_max": 10.0,
        "table": "sum",
    }


def _word2vec(
    fixed: Settings, n_tokens: int, vocab_size: int, *, window: int, negatives: int, rate: float
) -> dict[str, Any]:
    noise = {"negative_num": negatives, "noise_exponent": 0.75} if _has_noise(fixed) else {}
    return {
        **_EVERY_MODE,
        **noise,
        "objective": fixed.objective,
        "window_size": window,
        "shrink_window": True,
        "epochs": 5 if n_tokens >= HUGE else min(max(2_000_000 // n_tokens, 8), 200),
        "learning_rate": rate,
        "min_learning_rate": min(1e-4, (fixed.learning_rate or rate) / 10),
        "subsample": 0.0 if n_tokens < TINY else _subsample(n_tokens, vocab_size),
        "table": "sum" if noise and TINY <= n_tokens < HUGE else "input",
    }


def _has_noise(fixed: Settings) -> bool:
    return fixed.objective == Objective.NEGATIVE_SAMPLING


def _subsample(n_tokens: int, vocab_size: int) -> float:
    """Thin out what occurs more than some 2,600 times, within the customary range.

    Among few words, such as a shop's items, only those far above the mean count as frequent.
    """
    threshold = max(min(max(1000 / n_tokens, 1e-4), 1e-3), 1 / vocab_size)
    return float(f"{threshold:.1g}")


def _cbow_restraint(window: int, negatives: int, vocab_size: int) -> float:
    """Return the share of the default rate at which CBOW does not overshoot.

    A step sums the errors of all negatives, and a word takes it once for each time it occurs in
    the window. From about 4,000 negatives times context words, the full rate can blow up.
    """
    context = min(2 * window, 200)
    return min(1, vocab_size / context, 2500 / (negatives * context))
