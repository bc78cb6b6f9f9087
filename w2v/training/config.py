"""The settings of a word2vec model, checked once."""

from collections.abc import Callable
from dataclasses import dataclass
from enum import Enum
from functools import partial

from w2v._checks import INT32_MAX, INT32_MIN, one_of, real_number, true_or_false, whole_number

MAX_EMBED_DIM = 65_536
MAX_NEGATIVES = 100_000  # of the fast engine
MAX_THREADS = 1024
ENGINES = ("reference", "fast")


class Mode(str, Enum):
    """What is predicted from what."""

    SKIP_GRAM = "skip-gram"  # each word of the window, from the centre word
    CBOW = "cbow"  # the centre word, from the mean of the window

    __str__ = str.__str__


class Objective(str, Enum):
    """How a prediction is scored."""

    NEGATIVE_SAMPLING = "negative-sampling"
    HIERARCHICAL_SOFTMAX = "hierarchical-softmax"
    SOFTMAX = "softmax"

    __str__ = str.__str__


@dataclass(frozen=True, kw_only=True)
class Config:
    """The settings of ``Word2Vec``. With its defaults, training is the C++ original's exactly."""

    embed_dim: int = 32
    window_size: int = 2  # words on each side of the centre
    negative_num: int = 5  # noise words per sample
    epochs: int = 10
    learning_rate: float = 0.05  # at the start
    min_learning_rate: float = 0.0001  # at the end
    rand_seed: int = 0
    mode: Mode | str = Mode.SKIP_GRAM

    # The original has none of these.
    engine: str = "reference"
    objective: Objective | str = Objective.NEGATIVE_SAMPLING
    subsample: float = 0.0  # thin out words with a greater share of the text; 0 keeps all
    noise_exponent: float = 0.75  # noise words are drawn in proportion to count ** this
    shrink_window: bool = False  # draw each window's size from 1 to window_size
    threads: int | None = None  # None or -1: as many usable cores as the engine can use

    def __post_init__(self) -> None:
        check = partial(check_field, self)
        check("embed_dim", whole_number, 1, MAX_EMBED_DIM)
        check("window_size", whole_number, 1, INT32_MAX)
        check("negative_num", whole_number, 1, INT32_MAX)
        check("epochs", whole_number, 1, INT32_MAX)
        check("learning_rate", real_number, above=0)
        check("min_learning_rate", real_number, 0)
        check("rand_seed", whole_number, INT32_MIN, INT32_MAX)
        check("mode", one_of, Mode)
        check("engine", one_of, ENGINES)
        check("objective", one_of, Objective)
        check("subsample", real_number, 0, 1)
        check("noise_exponent", real_number)
        check("shrink_window", true_or_false)
        check("threads", thread_count)
        if self.engine == "reference":
            self._refuse_what_the_original_lacks()
        else:
            check("negative_num", whole_number, 1, MAX_NEGATIVES)
            if self.min_learning_rate > self.learning_rate:
                raise ValueError(
                    f"min_learning_rate ({self.min_learning_rate:g}) must not be above "
                    f"learning_rate ({self.learning_rate:g})"
                )

    def _refuse_what_the_original_lacks(self) -> None:
        for name in ("objective", "subsample", "noise_exponent", "shrink_window", "threads"):
            value = getattr(self, name)
            original = 1 if name == "threads" else getattr(Config, name)
            if value not in (original, None):
                raise ValueError(
                    f"{name}={value} needs engine='fast': the reference engine mirrors "
                    f"the C++ original, which always has {name}={original}"
                )


def check_field(
    config: object, name: str, checker: Callable[..., object], *limits: object, **named: object
) -> None:
    """Check a field of a frozen dataclass, and replace it with the plain value."""
    object.__setattr__(config, name, checker(name, getattr(config, name), *limits, **named))


def thread_count(name: str, value: object) -> int | None:
    """Accept a number of threads. None and -1 both ask for all cores, and give None."""
    if value is None or (threads := whole_number(name, value, high=MAX_THREADS)) == -1:
        return None
    if threads < 1:
        raise ValueError(f"{name} must be at least 1, or -1 for all cores, not {threads}")
    return threads
