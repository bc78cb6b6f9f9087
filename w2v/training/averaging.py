"""Going on from trained vectors with a day's log of events."""

from collections.abc import Callable

import numpy as np

from w2v._arrays import Floats, row_blocks
from w2v.data.corpus import Corpus
from w2v.data.frequencies import noise_weights
from w2v.settings import Mode, Objective, Settings
from w2v.training.continuing import Update, share_of_new
from w2v.training.start import Start


def can_average(start: Start, settings: Settings) -> bool:
    """Averaging needs the old counts and output rows. ``full_rate`` asks not to protect those."""
    return (
        settings.mode in (Mode.CBOW, Mode.SKIP_GRAM)
        and settings.objective == Objective.NEGATIVE_SAMPLING
        and start.lends_output(settings, predicts=True)
        and start.vectors.counts is not None
        and not start.full_rate
    )


class AveragedUpdate(Update):
    """Trains the log's items freely, and gives each a weighted mean of its old and its new rows.

    Merely slowing the old rows is enough for cosines. But over the epochs they still reach the
    scores that suit this one day, and ``recommend`` would then favour whatever the day held.
    """

    def __init__(
        self,
        start: Start,
        corpus: Corpus,
        settings: Settings,
        predicts: bool,
        add_up: Callable[[Floats], Floats],
    ) -> None:
        super().__init__(start, corpus, settings, predicts, add_up)
        moves = self.mobility[: len(corpus.counts)] > 0
        self.mobility = np.tile(moves, 2).astype(np.float32)
        share = share_of_new(corpus.counts, self._before * self.trained)
        # A row that stays has nothing to average, and one that had learnt nothing has a share of 1.
        self._old_shares = ((1 - np.maximum(share, start.forget)) * moves)[: self._n_old, None]
        # A score settles at the log of an item's chance as a neighbour over its chance as noise.
        # An item that is ten times as common today as overall is drawn as noise ten times as
        # often too, so that the day's scores are on the scale of the old ones.
        total = np.maximum(self._before + corpus.counts, 1)
        self.counts = corpus.counts
        self.noise = corpus.counts / total * noise_weights(total, settings.noise_exponent or 0)

    def finish(self, matrix: Floats, output: Floats) -> Floats:
        old, output = self._old, output.copy()  # training may go on with the one that was given
        inputs, outputs = matrix[: self._n_old], output[: self._n_old]
        for rows in row_blocks(inputs):
            shares, old_output = self._old_shares[rows], old.record.arrays["output"][rows]
            old_input = old.matrix[rows] - self._old_weight * old_output
            inputs[rows] += shares * (old_input - inputs[rows])
            outputs[rows] += shares * (old_output - outputs[rows])
        return super().finish(matrix, output)
