"""The settings of a GloVe model, checked once."""

from dataclasses import dataclass
from functools import partial

from w2v._checks import INT32_MAX, INT32_MIN, real_number, whole_number
from w2v.training.config import MAX_EMBED_DIM, check_field, thread_count


@dataclass(frozen=True, kw_only=True)
class Config:
    """The settings of ``GloVe``."""

    embed_dim: int = 100
    window_size: int = 10  # words on each side; one at distance d counts 1/d
    epochs: int = 15
    learning_rate: float = 0.05  # at the start; AdaGrad lowers it for each number
    x_max: float = 10.0  # a count X has the weight min(1, X / x_max) ** weight_exponent
    weight_exponent: float = 0.75
    rand_seed: int = 0
    threads: int | None = None  # None or -1: all usable cores

    def __post_init__(self) -> None:
        check = partial(check_field, self)
        check("embed_dim", whole_number, 1, MAX_EMBED_DIM)
        check("window_size", whole_number, 1, INT32_MAX)
        check("epochs", whole_number, 1, INT32_MAX)
        check("learning_rate", real_number, above=0)
        check("x_max", real_number, above=0)
        check("weight_exponent", real_number, 0, 1)
        check("rand_seed", whole_number, INT32_MIN, INT32_MAX)
        check("threads", thread_count)
