"""Every keyword of ``w2v.train``, declared once.

The command line builds its flags from this module, so it must not import NumPy.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable
from enum import Enum
from functools import partial
from math import inf
from typing import Any, NamedTuple

from w2v._checks import INT32_MAX, INT32_MIN, one_of, real_number, true_or_false, whole_number
from w2v._gensim_names import explain_unknown

MAX_EMBED_DIM = 65_536
MAX_NEGATIVES = 100_000
MAX_THREADS = 1024
MAX_NGRAM = 64  # characters
WEIGHT_EXPONENT = 0.75  # in GloVe, a count X has the weight min(1, X / x_max) ** this
SPLITS = ("natural", "words", "whitespace", "ascii", "chars", "jieba")
DEFAULT_SPLIT = "natural"
TABLES = {"input": 0.0, "sum": 1.0}  # how much of W_out each adds to W_in

# A setting's group says where it goes, and how a checkpoint knows that it has changed.
TEXT = "text"  # to the reader; a checkpoint holds a digest of the corpus that results
MODEL = "model"  # to the engine, and by name into the result's ``config`` and a checkpoint
RUN = "run"  # to the code around the engine; it is not stored


class Mode(str, Enum):
    """What word2vec predicts from what."""

    SKIP_GRAM = "skip-gram"  # each word of the window, from the centre word
    CBOW = "cbow"  # the centre word, from the mean of the window

    __str__ = str.__str__


class Objective(str, Enum):
    """How a prediction is scored."""

    NEGATIVE_SAMPLING = "negative-sampling"
    HIERARCHICAL_SOFTMAX = "hierarchical-softmax"
    SOFTMAX = "softmax"

    __str__ = str.__str__


class Setting(NamedTuple):
    """``check(name, value)`` returns a plain value, or raises an error that names the setting."""

    group: str
    check: Callable[[str, Any], Any]
    flag: str | None  # what follows the flag: a key of FLAGS in cli/train.py, or None
    help: str
    inherited: bool  # whether a run takes the value of its ``start_from``


Kind = tuple[Callable[[str, Any], Any], str | None]  # a setting's check and flag


def setting(group: str, kind: Kind, help: str, *, inherited: bool = False) -> Any:
    return Setting(group, *kind, help, inherited)


def whole(low: float, high: float = INT32_MAX) -> Kind:
    return partial(whole_number, low=low, high=high), "N"


def real(low: float = -inf, high: float = inf, *, above: float = -inf) -> Kind:
    return partial(real_number, low=low, high=high, above=above), "X"


def choice(*names: str) -> Kind:
    return partial(one_of, choices=[str(name) for name in names]), "NAME"


def _thread_count(name: str, value: object) -> int | None:
    """None and -1 both ask for all cores, and give None."""
    if value is None or (threads := whole_number(name, value, high=MAX_THREADS)) == -1:
        return None
    if threads < 1:
        raise ValueError(f"{name} must be at least 1, or -1 for all cores, not {threads}")
    return threads


def check_split(name: str, value: object) -> object:
    if value == "function":  # as a config records one
        raise ValueError(
            "a config cannot hold the function that split the text; pass it again, as in "
            "**config | {'split': function}"
        )
    if not (callable(value) or value in SPLITS):
        raise ValueError(f"{name} must be one of {', '.join(SPLITS)} or a function, not {value!r}")
    return value


def _name(name: str, value: object) -> str:
    if not isinstance(value, str):
        raise TypeError(f"{name} must be a name, as a string, not {value!r}")
    return value


def check_encoding(name: str, value: object) -> str:
    codec = _name(name, value)
    try:
        "".encode(codec or "utf-8")
    except LookupError:
        raise ValueError(f"there is no text {name} named {value!r}") from None
    return codec


def _table(name: str, value: object) -> str | float:
    if isinstance(value, str):
        try:
            value = float(value)  # as a flag gives it
        except ValueError:
            return one_of(name, value, TABLES)
    return real_number(name, value, 0, 2, -inf)


def output_weight(table: str | float | None) -> float:
    """The returned vectors are W_in + output_weight * W_out. Doc2vec has no such setting."""
    return TABLES[table] if isinstance(table, str) else table or 0


def _subwords(name: str, value: Any) -> bool | list[int]:
    """The lengths come back as a list, which is what a file's JSON will make of them."""
    if isinstance(value, tuple | list) and len(value) == 2:
        shortest = whole_number(f"the shortest of {name}", value[0], 1, MAX_NGRAM)
        return [shortest, whole_number(f"the longest of {name}", value[1], shortest, MAX_NGRAM)]
    try:
        return true_or_false(name, value)
    except TypeError:
        raise TypeError(
            f"{name} must be True, False or two lengths such as (3, 6), not {value!r}"
        ) from None


def _count_or_switch(name: str, value: object) -> int:
    return whole_number(name, 1 if value is True else value or 0, 0)


def _min_count(name: str, value: object) -> int:
    return max(whole_number(name, value, 0), 1)  # both keep every word


def _callback(name: str, value: object) -> object:
    if not callable(value):
        raise TypeError(f"{name} must be a function of (epoch, loss, vectors), not {value!r}")
    return value


def _checked_later(name: str, value: object) -> object:
    """Files and old vectors are checked as they are opened, which is before the corpus is read."""
    return value


SWITCH: Kind = true_or_false, ""
FILE: Kind = _checked_later, "FILE"


class Settings:
    """Checked values, as attributes. One that was not given is None.

    A ``Method`` fills in those of the model that it uses, from training/defaults.py.
    """

    # The order is that of ``config`` and of the help.
    # fmt: off
    split: str | Callable[[str], Iterable[str]] | None = setting(TEXT, (check_split, "NAME"),
        "natural (default), words, whitespace, ascii, chars, jieba or, in Python, a function")
    unit: str | None = setting(TEXT, choice("line", "paragraph", "file"),
        "what makes one sequence in a text file: line (default), paragraph or file")
    column: str | None = setting(TEXT, (_name, "NAME"),
        "the column of a CSV, TSV, JSON Lines or Parquet file to read")
    encoding: str | None = setting(TEXT, (check_encoding, "NAME"),
        "of the files (default: UTF-8, or as a byte-order mark says)")
    skip_bad_lines: bool | None = setting(TEXT, SWITCH,
        "leave out lines of a file that do not decode or parse, and count them (default: stop)")
    phrases: int | None = setting(TEXT, (_count_or_switch, "N"),
        "passes that join collocations such as new_york (default: none)")
    min_count: int | None = setting(TEXT, (_min_count, "N"),
        "leave out rarer words (default: 5, less for a small corpus)")
    max_vocab_size: int | None = setting(TEXT, whole(1, inf),
        "keep only this many words (default: no limit)")

    mode: str = setting(MODEL, choice(*Mode, "glove", "doc2vec"),
        "cbow, skip-gram, glove or doc2vec (default: cbow)", inherited=True)
    embed_dim: int = setting(MODEL, whole(1, MAX_EMBED_DIM),
        "numbers in each vector (default: 100)", inherited=True)
    rand_seed: int = setting(MODEL, whole(INT32_MIN),
        "the same seed and threads give the same vectors (default: 0)")
    threads: int | None = setting(MODEL, (_thread_count, "N"),
        "how many to train with (default: all usable cores)")
    objective: str = setting(MODEL, choice(*Objective),
        "negative-sampling (default), hierarchical-softmax or softmax", inherited=True)
    window_size: int = setting(MODEL, whole(1),
        "words of context on each side (default: by mode and size)", inherited=True)
    shrink_window: bool = setting(MODEL, SWITCH,
        "draw each window's size; turn off for baskets (default: on)", inherited=True)
    epochs: int = setting(MODEL, whole(1),
        "passes over the corpus (default: by its size)")
    learning_rate: float = setting(MODEL, real(above=0),
        "at the start (default: by mode and size)", inherited=True)
    min_learning_rate: float = setting(MODEL, real(low=0),
        "at the end (default: 0.0001)")
    subsample: float = setting(MODEL, real(low=0, high=1),
        "thin out words with a greater share of the text; 0 keeps all (default: by size)")
    negative_num: int = setting(MODEL, whole(1, MAX_NEGATIVES),
        "noise words for each sample (default: by mode and size)", inherited=True)
    noise_exponent: float = setting(MODEL, real(),
        "draw noise words by count to this power (default: 0.3 to 0.75, by size)", inherited=True)
    x_max: float = setting(MODEL, real(above=0),
        "GloVe: the count that earns full weight (default: 10)", inherited=True)
    table: str | float = setting(MODEL, (_table, "NAME"),
        "give W_in (input), W_in + W_out (sum), or W_in + this number * W_out (default: by size)",
        inherited=True)
    subwords: Any = setting(MODEL, (_subwords, "MIN MAX"),
        "learn from n-grams of so many characters, which give unseen words a vector; True, or the "
        "flag alone, means 3 to 6, and False, or 0 after the flag, none (default: none)",
        inherited=True)

    output: Any = setting(RUN, FILE,
        "a .w2v, .vec or .bin file to write, checked before training begins")
    checkpoint: Any = setting(RUN, FILE,
        "a .w2v file to save the run in, and to go on from if it exists")
    start_from: Any = setting(RUN, FILE,
        "vectors, or their file, to train further; they are not changed")
    freeze: Any = setting(RUN, (_checked_later, "WORD"),
        "old words that keep their vectors exactly; True, or the flag alone, means all")
    forget: float | None = setting(RUN, real(low=0, high=1),
        "the share of start_from's counts to drop, so that its vectors follow change (default: 0)")
    retire: int | None = setting(RUN, (_count_or_switch, "N"),
        "drop old words that the corpus lacks, once forgetting takes their count below this")
    full_rate: bool | None = setting(RUN, SWITCH,
        "let start_from's words move as freely as in their first run (default: protect them)")
    distributed: bool | None = setting(RUN, SWITCH,
        "train with the other ranks of an MPI job, which all make the same call")
    progress: bool | None = setting(RUN, SWITCH,
        "draw a bar on stderr (default: on a terminal or in a notebook)")
    callback: Callable[..., object] | None = setting(RUN, (_callback, None),
        "called as callback(epoch, loss, vectors) after each epoch; True stops the run")
    # fmt: on

    def __init__(self, **values: object) -> None:
        for name, declared in DECLARED.items():
            value = values.pop(name, None)
            setattr(self, name, None if value is None else declared.check(name, value))
        if values:
            raise TypeError("; ".join(map(explain_unknown, values)))
        first, last = self.learning_rate, self.min_learning_rate
        if first and last and last > first:
            raise ValueError(
                f"min_learning_rate ({last:g}) must not be above learning_rate ({first:g})"
            )

    def of(self, *groups: str) -> dict[str, Any]:
        """Return the settings of these groups that have a value, as keywords."""
        return {
            name: value
            for name, value in vars(self).items()
            if value is not None and DECLARED[name].group in groups
        }

    def replace(self, **changes: object) -> Settings:
        return Settings(**vars(self) | changes)


DECLARED = {name: value for name, value in vars(Settings).items() if isinstance(value, Setting)}
