"""The numbers that ``w2v.train`` chooses. docs/training.md gives the reasons for them.

Each mode's function gives a value to every setting that the mode can use. ``fixed`` holds the
settings that are already decided, which outrank these, and ``n_tokens`` is the corpus's length.
"""

import math
from typing import Any

import numpy as np

from w2v.settings import TABLES, Mode, Objective, Settings, output_weight

Row = tuple[float, ...]

TASK = {"mode": "cbow", "objective": Objective.NEGATIVE_SAMPLING}
_EVERY_MODE = {"embed_dim": 100, "rand_seed": 0}

# A default is given for each of these lengths of text, and slides from one to the next. In the
# middle, vectors are undertrained at the customary settings, and gain from more of everything.
# At the far end are the settings that are known to work on billions of words.
# fmt: off
LENGTHS =         (2e4,  2e5,  1e6,  4e6,  1e7,   5e7,  5e8)
CBOW_WINDOW =     (5,    8,    8,    8,    8,     8,    5)
CBOW_NEGATIVES =  (5,    11,   11,   11,   11,    11,   5)
CBOW_RATE =       (0.06, 0.06, 0.06, 0.06, 0.055, 0.05, 0.05)
SKIP_GRAM_RATE =  (0.05, 0.05, 0.05, 0.05, 0.05,  0.05, 0.025)
LEAST_EPOCHS =    (10,   10,   10,   10,   8,     8,    5)
SUBSAMPLE_POWER = (0,    -3,   -3,   -3.6, -3.8,  -4,   -4)  # of ten
OUTPUT_WEIGHT =   (0,    1,    1,    1,    1,     1,    0)
# A low exponent draws rare words as noise more often, which keeps them from crowding in among the
# neighbours of common words. A short text has too little to say about them for that to help.
SUM_EXPONENT =    (0.75, 0.75, 0.75, 0.3,  0.3,   0.3,  0.3)
# With subwords, CBOW's W_in leans towards spelling. More and longer steps over thinned-out text,
# and more of W_out, which knows nothing of spelling, bring the meaning back.
SUBWORD_WINDOW =  (5,    8,    10,   10,   6,     6,    5)
SUBWORD_RATE =    (0.06, 0.06, 0.06, 0.06, 0.085, 0.06, 0.05)
SUBWORD_EPOCHS =  (10,   14,   14,   14,   13,    8,    5)
SUBWORD_POWER =   (0,    -3,   -3.6, -4,   -4,    -4,   -4)
SUBWORD_WEIGHT =  (0,    2,    2,    2,    2,     2,    0)
# How far the defaults give way when a caller asks for fewer epochs. A long text has enough in one.
HURRY =           (0,    1,    1,    1,    1,     0.5,  0)
# Few epochs thin the text out less, unless it is long enough to spare its frequent words.
HURRIED_POWER =   (-3,   -3,   -3,   -3.2, -3.8,  -4,   -4)
# fmt: on
FEW_EPOCHS, MOST_SKIP_GRAM_RATE = 3, 0.1
FULL_UPDATE = 0.1  # the new text's share of all the text, from which it gets all the epochs
LOG_EPOCHS = 10  # for a day's log: fewer would follow drift slowly, and more overfit the day
SUBWORDS = 3, 6
INPUT_EXPONENT = 0.75  # a low exponent helps W_in + W_out, but harms W_in alone
# A short document's row takes few steps in an epoch, and so needs long ones.
DOCUMENT_LENGTHS, DOCUMENT_RATE = (50, 500), (0.15, 0.07)


def skip_gram(fixed: Settings, n_tokens: int, vocab_size: int) -> dict[str, Any]:
    return _word2vec(fixed, n_tokens, vocab_size, 5, 5, SKIP_GRAM_RATE)


def cbow(fixed: Settings, n_tokens: int, vocab_size: int) -> dict[str, Any]:
    window, negatives = (round(_at(n_tokens, row)) for row in (CBOW_WINDOW, CBOW_NEGATIVES))
    if fixed.subwords and fixed.objective == Objective.NEGATIVE_SAMPLING:
        window = round(_at(n_tokens, SUBWORD_WINDOW))
        rows = SUBWORD_EPOCHS, SUBWORD_POWER, SUBWORD_WEIGHT
        return _word2vec(fixed, n_tokens, vocab_size, window, negatives, SUBWORD_RATE, *rows)
    return _word2vec(fixed, n_tokens, vocab_size, window, negatives, CBOW_RATE)


def for_few_epochs(usual: Settings, n_tokens: int, fixed_window: int | None) -> dict[str, Any]:
    """What to change in ``usual`` if its epochs are fewer than the defaults were chosen for.

    The steps must be longer. And wide windows, many negatives and thinned-out text pay off only
    over many epochs, so by FEW_EPOCHS those have slid to settings that learn sooner.
    """
    enough = round(_at(n_tokens, LEAST_EPOCHS))
    share = _at(n_tokens, HURRY) * float(np.interp(usual.epochs, (FEW_EPOCHS, enough), (1, 0)))
    if usual.objective != Objective.NEGATIVE_SAMPLING or not share:
        return {}

    def slide(start: float, end: float) -> float:
        return start + share * (end - start)

    window = _by_mode(usual, n_tokens)["window_size"]
    changes: dict[str, Any] = {}
    if not usual.subwords:  # whose other defaults hold spelling and meaning in balance
        changes["window_size"] = window = round(slide(window, 5))
        # The kernel takes targets six at a time, so 6 negatives would cost nearly as much as 11.
        changes["negative_num"] = 5 if share >= 0.5 else usual.negative_num
        changes["noise_exponent"] = round(slide(usual.noise_exponent, INPUT_EXPONENT), 2)
        power = _at(n_tokens, HURRIED_POWER)
        if 0 < usual.subsample < 10**power:
            changes["subsample"] = float(f"{10 ** slide(math.log10(usual.subsample), power):.2g}")
    # A caller's wider window moves each word more often in an epoch, just as more epochs would.
    reach = fixed_window or window
    n_context = reach + 1 if usual.shrink_window else 2 * reach  # on average
    passes = usual.epochs * max(n_context / (window + 1), 1)
    rise = _rise_in_rate(passes, n_tokens)
    rate = usual.learning_rate * rise
    if usual.mode == Mode.SKIP_GRAM:
        rate = min(rate, MOST_SKIP_GRAM_RATE)
    elif usual.subwords:  # its own rate has part of the rise in it already
        rate = max(usual.learning_rate, _at(n_tokens, CBOW_RATE) * rise)
    return changes | {"learning_rate": round(rate, 3)}


def epochs_of_update(usual: Settings, share: float) -> int:
    """``usual`` is for all the text so far, and the new text is this ``share`` of it.

    A few lines get as little as half of the epochs, since they begin among trained vectors and
    are soon overfitted.
    """
    size = min(max(share, usual.forget or 0) / FULL_UPDATE, 1)
    return round(usual.epochs * (1 + size) / 2)


def epochs_of_log(usual: Settings, share: float) -> int:
    """The same for a log of events that is averaged into the old vectors."""
    return max(round(usual.epochs * share), LOG_EPOCHS)


def rate_of_update(update: Settings, old_epochs: int, old_tokens: int) -> float:
    """Lower an inherited rate that was high only because the old model had fewer epochs."""
    rate = update.learning_rate
    fall = _rise_in_rate(update.epochs, old_tokens) / _rise_in_rate(old_epochs, old_tokens)
    if update.objective != Objective.NEGATIVE_SAMPLING or fall >= 1:
        return rate
    least = max(float(_by_mode(update, old_tokens)["learning_rate"]), update.min_learning_rate)
    return min(rate, max(round(rate * fall, 3), least))


def _rise_in_rate(epochs: float, n_tokens: int) -> float:
    """The factor by which the default rate makes up for so few epochs."""
    return math.pow(max(_at(n_tokens, LEAST_EPOCHS) / epochs, 1), _at(n_tokens, HURRY) / 2)


def _by_mode(settings: Settings, n_tokens: int) -> dict[str, Any]:
    return (skip_gram if settings.mode == Mode.SKIP_GRAM else cbow)(settings, n_tokens, 1)


def glove(fixed: Settings, n_tokens: int, vocab_size: int) -> dict[str, Any]:
    return _EVERY_MODE | {
        "window_size": 10,
        "epochs": min(max(20_000_000 // n_tokens, 15), 200),
        "learning_rate": 0.05,
        "x_max": 10.0,
        "table": "sum",
    }


def doc2vec(fixed: Settings, n_tokens: int, vocab_size: int) -> dict[str, Any]:
    if fixed.objective != Objective.NEGATIVE_SAMPLING:
        raise ValueError(f"mode='doc2vec' trains by negative sampling, not by {fixed.objective}")
    rate = fixed.learning_rate or DOCUMENT_RATE[-1]
    return _EVERY_MODE | {
        "objective": fixed.objective,
        "negative_num": 5,
        "noise_exponent": 0.85,
        "epochs": min(max(4_000_000 // n_tokens, 12), 200),
        "learning_rate": rate,
        "min_learning_rate": min(1e-4, rate / 10),
        "subsample": float(f"{min(max(3e-4, 1 / vocab_size), 1):.2g}"),
    }


def for_documents(mean_length: float) -> dict[str, Any]:
    """What doc2vec chooses by the length of the documents, not by that of the corpus."""
    rate = np.interp(math.log(mean_length), np.log(DOCUMENT_LENGTHS), DOCUMENT_RATE)
    return {"learning_rate": round(float(rate), 3)}


def _word2vec(
    fixed: Settings,
    n_tokens: int,
    vocab_size: int,
    window: int,
    negatives: int,
    rates: Row,
    epochs: Row = LEAST_EPOCHS,
    powers: Row = SUBSAMPLE_POWER,
    weights: Row = OUTPUT_WEIGHT,
) -> dict[str, Any]:
    tuned = fixed.objective == Objective.NEGATIVE_SAMPLING
    rate = round(_at(n_tokens, rates), 3) if tuned else rates[-1]
    weight = round(_at(n_tokens, weights), 2) if tuned else 0
    if fixed.table is not None:
        weight = output_weight(fixed.table)
    exponent = INPUT_EXPONENT + min(weight, 1) * (_at(n_tokens, SUM_EXPONENT) - INPUT_EXPONENT)
    noise = {"negative_num": negatives, "noise_exponent": round(exponent, 2)}
    # Among few words, such as a shop's items, only those far above the mean count as frequent.
    subsample = max(10 ** _at(n_tokens, powers), 1 / vocab_size)
    return {
        **_EVERY_MODE,
        **(noise if tuned else {}),
        "objective": fixed.objective,
        "subwords": None,
        "window_size": window,
        "shrink_window": True,
        "epochs": min(max(2_000_000 // n_tokens, round(_at(n_tokens, epochs))), 200),
        "learning_rate": rate,
        "min_learning_rate": min(1e-4, (fixed.learning_rate or rate) / 10),
        "subsample": float(f"{subsample:.2g}") if subsample < 1 else 0.0,  # both keep every word
        "table": next((name for name in TABLES if TABLES[name] == weight), weight),
    }


def _at(n_tokens: int, values: Row) -> float:
    return float(np.interp(math.log(n_tokens), np.log(LENGTHS), values))
