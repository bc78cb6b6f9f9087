"""The settings of a GloVe model, checked once."""

from dataclasses import dataclass

from w2v._checks import INT32_MAX, INT32_MIN, real_number, whole_number
from w2v.training.config import MAX_EMBED_DIM, thread_count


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
        checked = {
            "embed_dim": whole_number("embed_dim", self.embed_dim, 1, MAX_EMBED_DIM),
            "window_size": whole_number("window_size", self.window_size, 1, INT32_MAX),
            "epochs": whole_number("epochs", self.epochs, 1, INT32_MAX),
            "learning_rate": real_number("learning_rate", self.learning_rate, above=0),
            "x_max": real_number("x_max", self.x_max, above=0),
            "weight_exponent": real_number("weight_exponent", self.weight_exponent, 0, 1),
            "rand_seed": whole_number("rand_seed", self.rand_seed, INT32_MIN, INT32_MAX),
            "threads": thread_count("threads", self.threads),
        }
        for name, value in checked.items():
            object.__setattr__(self, name, value)
