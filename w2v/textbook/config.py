"""The settings of ``Word2Vec``, checked as the keywords of ``w2v.train`` are."""

from dataclasses import dataclass
from functools import partial

from w2v._checks import one_of
from w2v.settings import DECLARED, Kind, Mode, Objective, Settings, choice, whole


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
        check_fields(
            self,
            mode=(partial(one_of, choices=Mode), None),
            objective=(partial(one_of, choices=Objective), None),
            engine=choice("reference", "fast"),
            negative_num=whole(1),  # the original has no limit
        )
        if self.engine == "reference":
            self._refuse_what_the_original_lacks()
        else:
            as_settings(self)  # which refuses what the fast engine cannot do

    def _refuse_what_the_original_lacks(self) -> None:
        for name in ("objective", "subsample", "noise_exponent", "shrink_window", "threads"):
            value = getattr(self, name)
            original = 1 if name == "threads" else getattr(Config, name)
            if value not in (original, None):
                raise ValueError(
                    f"{name}={value} needs engine='fast': the reference engine mirrors "
                    f"the C++ original, which always has {name}={original}"
                )


def check_fields(config: object, **own: Kind) -> None:
    """Give each field of a frozen dataclass its plain value. ``own`` outrank the declarations."""
    for name, value in vars(config).items():
        check = own[name][0] if name in own else DECLARED[name].check
        object.__setattr__(config, name, check(name, value))


def as_settings(config: object) -> Settings:
    """Return a config's fields as the engines of ``w2v.train`` take them."""
    return Settings(**{name: value for name, value in vars(config).items() if name in DECLARED})
