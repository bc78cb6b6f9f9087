"""The settings of ``w2v.train``: the caller's, else the old model's, else by the corpus's size."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from w2v._checks import INT32_MAX, one_of, real_number, whole_number
from w2v.training.config import Config, Mode, Objective
from w2v.training.glove.config import Config as GloVeConfig

MODES = (*map(str, Mode), "glove")
TABLES = ("input", "sum")

# What a continued run takes over. The rest suits the size of the new text.
INHERITED = (
    "mode", "objective", "embed_dim", "window_size", "negative_num", "noise_exponent",
    "shrink_window", "learning_rate", "x_max", "table",
)  # fmt: skip


@dataclass(frozen=True)
class Settings:
    config: Config | GloVeConfig
    table: str
    keywords: dict[str, Any]  # both as ``w2v.train`` takes them, in plain values


def defaults(mode: str, objective: str, n_words: int, vocab_size: int) -> dict[str, Any]:
    """Give a value to each keyword that this mode and objective can use.

    docs/training.md has the measurements behind these numbers.
    """
    chosen: dict[str, Any] = {"mode": mode, "embed_dim": 100, "rand_seed": 0, "threads": None}
    # The vectors of a short corpus are undertrained, and gain from more of everything. On a long
    # one, the customary settings are those known to work on billions of words.
    tiny, customary = n_words < 100_000, n_words >= 100_000_000
    if mode == "glove":
        epochs = min(max(20_000_000 // max(n_words, 1), 15), 200)
        chosen |= {"window_size": 10, "epochs": epochs, "learning_rate": 0.05, "x_max": 10.0}
        return chosen | {"table": "sum"}
    noise = objective == Objective.NEGATIVE_SAMPLING
    eager_cbow = mode == Mode.CBOW and not (tiny or customary)
    cbow_rate, skip_gram_rate = (0.06, 0.05) if noise and not customary else (0.05, 0.025)
    chosen |= {
        "objective": objective,
        "window_size": 8 if eager_cbow else 5,
        "shrink_window": True,
        "epochs": 5 if customary else min(max(2_000_000 // max(n_words, 1), 8), 200),
        "learning_rate": cbow_rate if mode == Mode.CBOW else skip_gram_rate,
        "min_learning_rate": 1e-4,
        "subsample": 0.0 if tiny else _subsample(n_words, vocab_size),
        "table": "sum" if noise and not (tiny or customary) else "input",
    }
    if noise:
        chosen |= {"negative_num": 11 if eager_cbow else 5, "noise_exponent": 0.75}
    return chosen


def _subsample(n_words: int, vocab_size: int) -> float:
    """Thin out what occurs more than some 2,600 times, within the customary range.

    Among few words, such as a shop's items, only those far above the mean count as frequent.
    """
    threshold = max(min(max(1000 / n_words, 1e-4), 1e-3), 1 / vocab_size)
    return float(f"{threshold:.1g}")


def _cbow_restraint(chosen: Mapping[str, Any], vocab_size: int) -> float:
    """Return the share of the default rate at which CBOW does not overshoot.

    A step sums the errors of all negatives, and a word takes it once for each time it occurs in
    the window. From about 4,000 negatives times context words, the full rate can blow up.
    """
    context = min(2 * whole_number("window_size", chosen["window_size"], 1), 200)
    negatives = whole_number("negative_num", chosen.get("negative_num", 1), 1)
    return min(1, vocab_size / context, 2500 / (negatives * context))


def choose(
    given: Mapping[str, Any], old: Mapping[str, Any], n_words: int, vocab_size: int = INT32_MAX
) -> Settings:
    """Fill in what ``given`` leaves as None, and check it all. ``old`` is a model's config."""
    given = {name: value for name, value in given.items() if value is not None}
    old = {name: old[name] for name in INHERITED if name in old}
    mode = one_of("mode", given.get("mode", old.get("mode", "cbow")), MODES)
    objective = given.get("objective", old.get("objective", Objective.NEGATIVE_SAMPLING))
    objective = str(one_of("objective", objective, Objective))
    chosen = defaults(mode, objective, n_words, vocab_size)
    for name in sorted(given.keys() - chosen.keys()):
        culprit = f"mode={mode!r}" if mode == "glove" or name == "x_max" else f"{objective=}"
        raise ValueError(f"{name} has no meaning with {culprit}")
    if (mode, objective) != (old.get("mode", mode), old.get("objective", objective)):
        old = {"embed_dim": old["embed_dim"], "table": "input"}
    chosen |= {name: value for name, value in old.items() if name in chosen} | given

    if mode == Mode.CBOW and "learning_rate" not in given | old:
        chosen["learning_rate"] *= _cbow_restraint(chosen, vocab_size)
    if "min_learning_rate" in chosen.keys() - given.keys():
        rate = real_number("learning_rate", chosen["learning_rate"], above=0)
        chosen["min_learning_rate"] = min(chosen["min_learning_rate"], rate / 10)
    table = one_of("table", chosen.pop("table"), TABLES)
    if table == "sum" and objective == Objective.HIERARCHICAL_SOFTMAX:
        raise ValueError(
            "table='sum' needs an output vector for each word; a Huffman tree has none"
        )
    if mode == "glove":
        config: Config | GloVeConfig = GloVeConfig(**{k: chosen[k] for k in chosen if k != "mode"})
    else:
        config = Config(engine="fast", **chosen)
    keywords = {name: getattr(config, name, chosen[name]) for name in chosen}
    plain = {
        name: str(value) if isinstance(value, str) else value for name, value in keywords.items()
    }
    return Settings(config, table, plain | {"table": table})
