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
            model = w2v.train(log(group_of, 300, day), start_from=model, forget=forget)
        neighbours = model.most_similar_batch(range(N_ITEMS), arrays=True).words
        return (group_of[neighbours] == group_of[:, None]).mean(axis=1)

    forgetful, steady = right(0.5), right(0)
    assert steady[moved].mean() < 0.5 < 0.9 < forgetful[moved].mean()
    assert forgetful[~moved].mean() >= steady[~moved].mean()


@pytest.mark.parametrize("forget", [0, 0.1])
def test_small_updates_do_not_make_recommend_favour_the_items_of_the_day(forget):
    """Each basket has a few of its group's 40 items, of which the first are the most popular."""
    rng, chances = np.random.default_rng(0), 1 / np.arange(2, 42)

    def baskets(n):
        items = 40 * rng.integers(10, size=(n, 1)) + rng.choice(
            40, (n, 8), p=chances / sum(chances)
        )
        table = {"by": np.arange(items.size) // 8, "item": items.ravel()}
        return w2v.sessions(table, by="by", item="item")

    def chance_of_a_hit(model):
        asked = np.arange(400)[:, None]
        found = model.recommend_batch(asked, 5, arrays=True).words
        return (chances[found % 40] * (found // 40 == asked // 40)).mean()

    model = first = w2v.train(baskets(2000), embed_dim=24, epochs=10)
    for _ in range(6):
        model = w2v.train(baskets(20), start_from=model, forget=forget)
    assert chance_of_a_hit(model) > 0.95 * chance_of_a_hit(first)


def test_an_update_from_a_log_keeps_what_is_frozen_or_absent_and_can_be_resumed(old, tmp_path):
    day = log(np.arange(N_ITEMS) // GROUP, 20, 1)
    seen = set(w2v.train(day, epochs=1))
    options = {"start_from": old, "forget": 0.2, "freeze": [frozen := min(seen)]}
    whole = w2v.train(day, **options)
    assert {item for item in old if (whole[item] != old[item]).any()} == seen - {frozen}
    w2v.train(day, **options, checkpoint=tmp_path / "run.w2v", callback=lambda *_: True)
    resumed = w2v.train(day, **options, checkpoint=tmp_path / "run.w2v")
    assert resumed == whole
    assert resumed.recommend([1]) == whole.recommend([1])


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


@pytest.mark.parametrize(
    "options", [{"subwords": True}, {"mode": "doc2vec"}, {"mode": "glove"}, {"phrases": 1}]
)
def test_every_kind_of_model_retires_words_and_takes_them_back(options, tmp_path):
    text = ["red fox ran", "blue owl sat", "red owl ran"] * 20
    first = w2v.train(text, embed_dim=4, epochs=1, **options)
    w2v.train(text[::3], start_from=first, forget=1, retire=1, epochs=1, output=tmp_path / "a.w2v")
    fewer = w2v.load(tmp_path / "a.w2v")
    assert "_".join(sorted("_".join(fewer).split("_"))) == "fox_ran_red"
    assert fewer.embed(["red fox ran"]).any()
    assert set(w2v.train(text, start_from=fewer, epochs=1)) == set(first)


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


def test_full_rate_keeps_a_log_from_being_averaged():
    past = {"user": np.arange(4000) // 4, "item": np.arange(4000) % 8}
    old = w2v.train(w2v.sessions(past, by="user", item="item"), embed_dim=8, epochs=2)
    day = w2v.sessions({"user": [0, 0, 1, 1], "item": [0, 5, 1, 6]}, by="user", item="item")
    protected, free = (
        np.abs(w2v.train(day, start_from=old, epochs=10, full_rate=rate)[0] - old[0]).sum()
        for rate in (False, True)
    )
    assert free > 20 * protected > 0
