"""Which value a setting takes when the caller leaves it out."""

from collections.abc import Mapping
from typing import Any

from w2v.settings import DECLARED, MODEL, Objective, Settings, output_weight
from w2v.training import defaults
from w2v.training.methods import METHODS


def task_of(
    given: Settings, old: Mapping[str, Any], suggested: Mapping[str, Any]
) -> dict[str, Any]:
    """Decide the mode and the objective, on which all the other defaults depend."""
    chosen = {**defaults.TASK, **suggested, **old, **given.of(MODEL)}
    return {name: chosen[name] for name in defaults.TASK}


def complete(
    given: Settings,
    old: Mapping[str, Any],
    suggested: Mapping[str, Any],
    n_tokens: int,
    vocab_size: int,
) -> Settings:
    """Fill in the model's settings: from the ``old`` model, else the source, else the method."""
    asked = given.of(MODEL)
    inherited = {name: old[name] for name in DECLARED if name in old and DECLARED[name].inherited}
    task = task_of(given, old, suggested)
    if any(old.get(name, value) != value for name, value in task.items()):
        # The rest suited the old task. A W_out that starts afresh is not added to the old vectors.
        kept = {"embed_dim", "subwords"}
        if METHODS[task["mode"]].predicts and old.get("objective") == task["objective"]:
            kept |= {"table", "noise_exponent"}  # W_out goes on, and its scores depend on the noise
        inherited = {"table": "input"} | {name: old[name] for name in kept if name in old}
    if asked.get("subwords") is True:
        asked["subwords"] = old.get("subwords", defaults.SUBWORDS)
    elif asked.get("subwords") is False:  # which any mode can do, and no config records
        del asked["subwords"]
        inherited["subwords"], given = None, given.replace(subwords=None)
    fixed = Settings(**{**suggested, **inherited, **asked, **task})

    usual = METHODS[fixed.mode].defaults(fixed, n_tokens, vocab_size) | {"mode": fixed.mode}
    if unused := sorted(asked.keys() - usual.keys() - {"threads"}):
        ours = " and ".join(f"{name}={usual[name]!r}" for name in task if name in usual)
        raise ValueError(f"{unused[0]} has no meaning with {ours}")
    if fixed.subwords and "subwords" not in usual:
        raise ValueError(
            f"start_from has subwords, which mode={fixed.mode!r} cannot train; "
            "to drop them, pass subwords=False (--subwords 0)"
        )
    decided = {name: value for name, value in fixed.of(MODEL).items() if name in usual}
    settings = given.replace(**usual | decided)
    if output_weight(settings.table) and settings.objective == Objective.HIERARCHICAL_SOFTMAX:
        raise ValueError(
            f"table={settings.table!r} needs an output row for each word; a Huffman tree has none"
        )
    return settings
