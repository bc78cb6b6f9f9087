"""The settings of ``w2v.train``: the caller's, else the old model's, else by the corpus's size."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from w2v._checks import one_of, real_number
from w2v.training.config import Config, Mode, Objective

MODES = (*map(str, Mode),)
TABLES = ("input", "sum")

# What a continued run takes over. The rest suits the size of the new text.
INHERITED = (
    "mode", "objective", "embed_dim", "window_size", "negative_num", "noise_exponent",
    "shrink_window", "learning_rate", "x_max", "table",
)  # fmt: skip


@dataclass(frozen=True)
class Settings:
    config: Config
    table: str
    keywords: dict[str, Any]  # both as ``w2v.train`` takes them, in plain values


def defaults(mode: str, objective: str, n_words: int) -> dict[str, Any]:
    """Give a value to each keyword that this mode and objective can use.

    docs/training.md has the measurements behind these numbers.
    """
    chosen: dict[str, Any] = {"mode": mode, "embed_dim": 100, "rand_seed": 0, "threads": None}
    small = n_words < 100_000
    chosen |= {
        "objective": objective,
        "window_size": 5,
        "shrink_window": True,
        "epochs": 50 if small else 10 if n_words < 100_000_000 else 5,
        "learning_rate": 0.05 if mode == Mode.CBOW else 0.025,
        "min_learning_rate": 1e-4,
        "subsample": 0.0 if small else 1e-3,
        "table": "input",
    }
    if objective == Objective.NEGATIVE_SAMPLING:
        chosen |= {"negative_num": 5, "noise_exponent": 0.75}
    return chosen


def choose(given: Mapping[str, Any], old: Mapping[str, Any], n_words: int) -> Settings:
    """Fill in what ``given`` leaves as None, and check it all. ``old`` is a model's config."""
    given = {name: value for name, value in given.items() if value is not None}
    old = {name: old[name] for name in INHERITED if name in old}
    mode = one_of("mode", given.get("mode", old.get("mode", "cbow")), MODES)
    objective = given.get("objective", old.get("objective", Objective.NEGATIVE_SAMPLING))
    objective = str(one_of("objective", objective, Objective))
    chosen = defaults(mode, objective, n_words)
    for name in given.keys() - chosen.keys():
        culprit = f"mode={mode!r}" if "glove" in mode or name == "x_max" else f"{objective=}"
        raise ValueError(f"{name} has no meaning with {culprit}")
    if (mode, objective) != (old.get("mode", mode), old.get("objective", objective)):
        old = {"embed_dim": old["embed_dim"], "table": "input"}
    chosen |= {name: value for name, value in old.items() if name in chosen} | given

    if "min_learning_rate" in chosen.keys() - given.keys():
        rate = real_number("learning_rate", chosen["learning_rate"], above=0)
        chosen["min_learning_rate"] = min(chosen["min_learning_rate"], rate / 10)
    table = one_of("table", chosen.pop("table"), TABLES)
    if table == "sum" and objective == Objective.HIERARCHICAL_SOFTMAX:
        raise ValueError(
            "table='sum' needs an output vector for each word; a Huffman tree has none"
        )
    config = Config(engine="fast", **chosen)
    keywords = {name: getattr(config, name) for name in chosen}
    plain = {
        name: str(value) if isinstance(value, str) else value for name, value in keywords.items()
    }
    return Settings(config, table, plain | {"table": table})
