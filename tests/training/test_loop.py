import json
import math
from dataclasses import asdict
from itertools import islice

import pytest

from w2v.training.loop import Position, TrainStats, run_epochs


class Scripted:
    """An engine whose every step has two samples, each with its epoch's loss."""

    steps = 3

    def __init__(self, losses=(4.0, 2.0), finite=True):
        self.losses, self.finite, self.ran = losses, finite, []

    def run_step(self, epoch, step, loss):
        self.ran.append((epoch, step))
        return loss + 2 * self.losses[epoch], 2

    def has_diverged(self, epoch_loss):
        return not self.finite


def run(engine, position, progress=False):
    return run_epochs(engine, 2, position, words_per_epoch=1000, progress=progress)


def test_it_yields_after_each_step_and_keeps_the_mean_of_each_epoch(capsys):
    position = Position()
    seen = [(now.epoch, now.step) for now in run(Scripted(), position)]
    assert seen == [(0, 1), (0, 2), (1, 0), (1, 1), (1, 2), (2, 0)]
    assert position.stats() == TrainStats(average_loss=3.0, pair_count=12, history=(4.0, 2.0))
    assert capsys.readouterr() == ("", "")


@pytest.mark.parametrize("stop", range(7))
def test_resuming_from_json_equals_an_unbroken_run(stop):
    whole, unbroken = Scripted((0.1, 0.7)), Position()
    list(run(whole, unbroken))
    broken, position = Scripted((0.1, 0.7)), Position()
    list(islice(run(broken, position), stop))
    position = Position(**json.loads(json.dumps(asdict(position))))
    list(run(broken, position))
    assert (broken.ran, position) == (whole.ran, unbroken)


@pytest.mark.parametrize("loss", [math.nan, math.inf])
def test_a_non_finite_loss_stops_at_once(loss):
    engine = Scripted((1.0, loss))
    with pytest.raises(ValueError, match="diverged in epoch 2 of 2"):
        list(run(engine, Position()))
    assert engine.ran[-1] == (1, 0)


def test_non_finite_tables_stop_at_the_end_of_the_epoch():
    position = Position()
    with pytest.raises(ValueError, match="diverged in epoch 1 of 2"):
        list(run(Scripted(finite=False), position))
    assert position.history == []


def test_the_bar_shows_speed_loss_and_time_left_on_stderr(capsys):
    list(run(Scripted(), Position(), progress=True))
    out, err = capsys.readouterr()
    assert out == ""
    assert "100%" in err
    assert " words/s, loss 2.0000, 00:00 left" in err
