"""Recommendations on logs with a planted answer."""

import json
import pickle

import numpy as np
import pytest

import w2v
from w2v.cli import main

N_GROUPS, SIZE, LENGTH = 6, 10, 4


@pytest.fixture(scope="module")
def log():
    """Each visit stays in one group of ten items, whose first is by far its most popular."""
    rng, times = np.random.default_rng(0), np.arange(6000)
    groups = rng.choice(N_GROUPS, len(times) // LENGTH, p=[0.3] + [0.14] * 5).repeat(LENGTH)
    items = SIZE * groups + rng.choice(SIZE, len(times), p=[0.37] + [0.07] * 9)
    return {"visit": [*times // LENGTH, -1], "item": [*items, 99], "time": [*times, 0]}


def trained(log, order="time", **options):
    source = w2v.sessions(log, by="visit", item="item", order=order)
    return w2v.train(source, **{"embed_dim": 16, "epochs": 10} | options)


@pytest.fixture(scope="module")
def model(log):
    return trained(log)


def items(ranking):
    return [item for item, _ in ranking]


@pytest.mark.parametrize("options", [{}, {"order": None}, {"mode": "cbow"}, {"subsample": 0.003}])
def test_the_popular_item_of_the_group_comes_first_and_then_the_unseen_rest(log, options):
    found = items(trained(log, **options).recommend([23, 27], top_k=8))
    assert found[0] == 20
    assert set(found) == set(range(20, 30)) - {23, 27}


def test_the_score_is_the_documented_formula(model):
    output = model.record.arrays["output"].astype(float)
    inputs, shares = model.matrix - output, model.counts / model.counts.sum()
    noise = model.counts**0.2 / (model.counts**0.2).sum()
    rows, weights = [model.words.index(item) for item in (3, 14)], np.array([2**-1.5, 1])
    both = inputs[rows] @ output.T + output[rows] @ inputs.T + np.log(5 * noise / shares)
    lift = np.average(both / 2, axis=0, weights=weights)
    expected = np.log(shares) + 1.3 * weights.sum() ** (1 / 3) * lift
    for item, score in model.recommend([3, 14], top_k=30):
        assert score == pytest.approx(expected[model.words.index(item)], abs=1e-4)


def test_recent_items_count_for_more_only_where_the_data_is_ordered(log, model):
    assert items(model.recommend([11, 12, 33], 1)) == [30]
    assert items(model.recommend([11, 12, 33], 1, recency=0)) == [10]
    assert trained(log, shrink_window=False).recommend([11, 12, 33], 1)[0][0] == 30
    baskets = trained(log, order=None)
    assert baskets.recommend([11, 12, 33]) == baskets.recommend([33, 12, 11, 11])


def test_unknown_items_are_skipped_and_none_gives_the_popular_ones(model):
    assert model.recommend([1000, 23, "other", 99]) == model.recommend(np.array([23]))
    assert model.recommend([1000]) == model.recommend([])
    assert items(model.recommend([], 3)) == model.words[:3]


def test_an_item_that_never_stood_beside_another_is_neither_answer_nor_evidence():
    model = w2v.train([[1, 2], [2, 3]] * 9 + [[99]] * 20, epochs=1)
    assert model.recommend([99]) == model.recommend([])
    assert set(items(model.recommend([]))) == {1, 2, 3}


def test_answers_can_be_restricted(model):
    assert items(model.recommend([23], within=[23, 24, 25, 40], exclude=[25])) == [24, 40]
    assert items(model.recommend([20, 23], 1, repeats=True)) == [20]


def test_a_stock_may_hold_unknown_items_unless_all_are(model):
    stock = frozenset([24, 40, 1000])
    for within in (stock, [*stock], stock):
        assert items(model.recommend([23], within=within)) == [24, 40]
    with pytest.raises(KeyError, match="1000"):
        model.most_similar(23, within=stock)
    with pytest.raises(KeyError, match="did you mean 24"):
        model.recommend([23], within=["24"])


def test_a_history_may_be_a_piece_of_the_column_that_was_trained_on(model):
    arrow = pytest.importorskip("pyarrow").array([11, None, 33])
    for history in (np.array([11, np.nan, 33]), [11, None, 33], arrow):
        assert model.recommend(history) == model.recommend([11, 33])


def test_a_batch_is_as_single_calls(model):
    histories = [[1, 2], [], [33, 1000], [55]]
    assert model.recommend_batch(histories) == [model.recommend(each) for each in histories]
    found = model.recommend_batch(iter(histories), 1, exclude=[[0], [], [], []], arrays=True)
    assert found.words[1:, 0].tolist() == [0, 30, 50]
    assert 2 < found.words[0, 0] < 10
    assert model.recommend_batch([]) == []


def test_a_stored_model_recommends_the_same(model, tmp_path):
    model.save(path := tmp_path / "a.w2v")
    for copy in (w2v.load(path), w2v.load(path, mmap=True), pickle.loads(pickle.dumps(model))):
        assert copy.recommend([11, 33]) == model.recommend([11, 33])
    assert len(w2v.load(path, limit=6).recommend([10])) == 5


def test_mistakes_are_named(log, model):
    with pytest.raises(TypeError, match="a history has '23', but the key is 23"):
        model.recommend(["23"])
    with pytest.raises(TypeError, match="a history must be a list"):
        model.recommend_batch([23, 24])
    with pytest.raises(TypeError, match=r"of a dict, pass its values\(\)"):
        model.recommend_batch({(23, 24): [10]})
    with pytest.raises(ValueError, match="recency"):
        model.recommend([23], recency=-1)
    tree = trained(log, objective="hierarchical-softmax", epochs=1)
    for other in (w2v.WordVectors(model.words, model.matrix), tree):
        with pytest.raises(ValueError, match="needs the counts and the output table"):
            other.recommend([23])


def test_the_command_line(log, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    rows = [log, *zip(*log.values(), strict=True)]
    (tmp_path / "log.csv").write_text("".join("{},{},{}\n".format(*row) for row in rows))
    train = "train log.csv -o a.w2v --embed-dim 16 --epochs 10 --by visit"
    assert main(train.split()) == 1
    assert main(f"{train} --item item --order time".split()) == 0
    assert w2v.load("a.w2v") == trained(log)
    assert "needs both --by and --item" in capsys.readouterr().err
    assert main(["recommend", "a.w2v", "11", "1000", "33", "-k", "1", "--json"]) == 0
    printed = capsys.readouterr()
    assert json.loads(printed.out)[0]["word"] == 30
    assert "skipped 1 unknown item(s), such as '1000'" in printed.err
    (tmp_path / "log.csv").write_text("visit,item,day\n1,b,1/2/11\n1,a,12/30/10\n")
    assert main(f"{train} --item item --order day --time-format %m/%d/%y".split()) == 0
    assert w2v.load("a.w2v").words == ["a", "b"]
