"""The settings of ``Word2Vec`` and ``GloVe``, checked as the keywords of ``w2v.train`` are."""

from dataclasses import dataclass
from functools import partial

from w2v._checks import one_of
from w2v.settings import (
    DECLARED,
    WEIGHT_EXPONENT,
    Kind,
    Mode,
    Objective,
    Settings,
    choice,
    real,
    whole,
)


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
        _check_fields(
            self,
            mode=(partial(one_of, choices=Mode), None),
            objective=(partial(one_of, choices=Objective), None),
            engine=choice("reference", "fast"),
            negative_num=whole(1),  # the original has no limit
        )
        if self.engine == "fast":
            as_settings(self)  # which refuses what the fast engine cannot do
            return
        for name in ("objective", "subsample", "noise_exponent", "shrink_window", "threads"):
            value = getattr(self, name)
            original = 1 if name == "threads" else getattr(Config, name)
            if value not in (original, None):
                raise ValueError(
                    f"{name}={value} needs engine='fast': the reference engine mirrors "
                    f"the C++ original, which always has {name}={original}"
                )


@dataclass(frozen=True, kw_only=True)
class GloVeConfig:
    """The settings of ``GloVe``."""

    embed_dim: int = 100
    window_size: int = 10  # words on each side; one at distance d counts 1/d
    epochs: int = 15
    learning_rate: float = 0.05  # at the start; AdaGrad lowers it for each number
    x_max: float = 10.0  # a count X has the weight min(1, X / x_max) ** weight_exponent
    weight_exponent: float = WEIGHT_EXPONENT
    rand_seed: int = 0
    threads: int | None = None  # None or -1: all usable cores

    def __post_init__(self) -> None:
        _check_fields(self, weight_exponent=real(low=0, high=1))


def _check_fields(config: object, **own: Kind) -> None:
    """Give each field of a frozen dataclass its plain value. ``own`` outrank the declarations."""
    for name, value in vars(config).items():
        check = own[name][0] if name in own else DECLARED[name].check
        object.__setattr__(config, name, check(name, value))


def as_settings(config: object) -> Settings:
    """Return a config's fields as the engines of ``w2v.train`` take them."""
    return Settings(**{name: value for name, value in vars(config).items() if name in DECLARED})
