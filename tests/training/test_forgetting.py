"""Updates that forget follow drift, and can retire items."""

import numpy as np
import pytest

import w2v

N_ITEMS, GROUP = 400, 20


def log(group_of, n_sessions, seed):
    rng = np.random.default_rng(seed)
    members = np.argsort(group_of).reshape(-1, GROUP)
    groups = rng.integers(len(members), size=(n_sessions, 1))
    items = members[groups, rng.integers(GROUP, size=(n_sessions, 6))].ravel()
    times = np.arange(len(items))
    return w2v.sessions(
        {"by": times // 6, "item": items, "at": times}, by="by", item="item", order="at"
    )


@pytest.fixture(scope="module")
def old():
    return w2v.train(log(np.arange(N_ITEMS) // GROUP, 9000, 0), embed_dim=24, epochs=5)


def test_moved_items_follow_their_new_group_and_the_rest_stay(old):
    group_of, moved = np.arange(N_ITEMS) // GROUP, np.arange(N_ITEMS) % GROUP == 0
    group_of[moved] = np.roll(group_of[moved], 1)

    def right(forget):
        model = old
        for day in range(1, 5):
            model = w2v.train(log(group_of, 300, day), start_from=model, forget=forget, epochs=5)
        neighbours = model.most_similar_batch(range(N_ITEMS), arrays=True).words
        return (group_of[neighbours] == group_of[:, None]).mean(axis=1)

    forgetful, steady = right(0.5), right(0)
    assert steady[moved].mean() < 0.5 < 0.9 < forgetful[moved].mean()
    assert forgetful[~moved].mean() >= steady[~moved].mean()


def test_counts_fade_at_the_rate_asked_for_even_if_small():
    model = w2v.train(np.arange(4000).reshape(-1, 4), embed_dim=2, epochs=1)
    first = model
    for _ in range(3):
        model = w2v.train([[0, 1]], start_from=model, forget=0.1, epochs=1)
    assert model.counts.mean() == pytest.approx(0.9**3, abs=0.02)
    assert model.words == first.words
    assert (model.matrix[2:] == first.matrix[2:]).all()


def test_forgetting_does_not_raise_the_default_epochs():
    first = w2v.train(np.arange(200_000).reshape(-1, 4) % 50, embed_dim=2)
    model = first
    for _ in range(2):
        model = w2v.train([[0, 1]], start_from=model, forget=1)
        assert model.config["epochs"] == first.config["epochs"]
    assert model.counts.sum() == 2
    assert len(model.recommend([0], top_k=100)) == 49


def test_only_faded_items_that_are_neither_seen_nor_frozen_retire(old, tmp_path):
    today = {"corpus": [[0, 1, 1000]], "start_from": old, "forget": 0.5, "freeze": [2]}
    kept = w2v.train(**today)
    w2v.train(**today, retire=70, output=tmp_path / "a.w2v", checkpoint=tmp_path / "run.w2v")
    fewer = w2v.load(tmp_path / "a.w2v")
    stays = (kept.counts >= 70) | np.isin(kept.words, [0, 1, 2, 1000])
    assert 50 < stays.sum() < 350
    assert fewer.words == np.array(kept.words)[stays].tolist()
    assert (fewer.matrix == kept.matrix[stays]).all()
    assert (fewer.record.arrays["output"] == kept.record.arrays["output"][stays]).all()
    assert set(w2v.train(**today | {"forget": 1}, retire=True)) == {0, 1, 2, 1000}
    with pytest.raises(ValueError, match="forget"):
        w2v.train(**today | {"forget": 0.4}, checkpoint=tmp_path / "run.w2v")


def test_what_cannot_be_done_is_refused_before_reading(old):
    tree = w2v.train([[1, 2]], objective="hierarchical-softmax", epochs=1)
    for options, message in [
        ({"forget": 0.5}, "start_from, which was not given"),
        ({"start_from": old, "forget": 50}, "forget must be"),
        ({"start_from": tree, "retire": 1}, "Huffman"),
        ({"start_from": w2v.WordVectors(old.words, old.matrix), "retire": 1}, "counts"),
    ]:
        with pytest.raises(ValueError, match=message):
            w2v.train("absent.txt", **options)
