"""Training old vectors further."""

from collections import Counter
from dataclasses import replace
from functools import cache
from pathlib import Path

import numpy as np
import pytest

import w2v
from w2v.cli import main
from w2v.training.kernels._targets import counts_below
from w2v.vectors.context import context_probabilities

ANIMALS = Path(w2v.__file__).with_name("animals.txt")
TOPICS, PER_TOPIC = 10, 30
MODELS = {
    "input": {"table": "input"},
    "sum": {"table": "sum"},
    "skip-gram": {"mode": "skip-gram", "table": "sum"},
    "tree": {"objective": "hierarchical-softmax"},
    "glove": {"mode": "glove", "epochs": 20},
}


def lines(n, topics, seed):
    """Sentences that each keep to one topic: key // PER_TOPIC."""
    rng = np.random.default_rng(seed)
    return PER_TOPIC * rng.choice(topics, (n, 1)) + rng.integers(0, PER_TOPIC, (n, 8))


@cache
def old_model(name):
    if name == "imported":
        return w2v.WordVectors(old_model("input").words, old_model("input").matrix)
    text = lines(6000, TOPICS, 0)
    text[:, 0] = text[::-1, 1]  # GloVe learns nothing from pairs that never occur
    return w2v.train(text, embed_dim=24, threads=1, **{"epochs": 5} | MODELS[name])


def update():
    """A few lines of topic 2, each with the new word 1000."""
    text = lines(30, [2], 1)
    text[:, 4] = 1000
    return text


def topics_near(vectors, key):
    return {near // PER_TOPIC for near, _ in vectors.most_similar(key, 10) if near != 1000}


def same_rows(old, new):
    return {key for key in old if old[key].tobytes() == new[key].tobytes()}


@pytest.mark.parametrize("name", [*MODELS, "imported"])
def test_a_few_lines_place_a_new_word_and_disturb_no_other(name):
    old, text = old_model(name), update()
    before = [old.matrix.copy(), *(array.copy() for array in old.record.arrays.values())]
    new = w2v.train(text, start_from=old)
    assert new.words == [*old.words, 1000]
    assert topics_near(new, 1000) == {2}
    assert all(topics_near(new, key) == {key // PER_TOPIC} for key in old)
    assert same_rows(old, new) == set(old) - set(text.ravel().tolist())
    assert all(map(np.array_equal, before, [old.matrix, *old.record.arrays.values()]))

    # What the first update leaves must serve a second.
    text = lines(30, [7], 2)
    text[:, 4] = 2000
    assert topics_near(w2v.train(text, start_from=new), 2000) == {7}


@pytest.mark.parametrize("table", ["input", "sum"])
@pytest.mark.parametrize("name", ["input", "sum", "glove", "imported"])
def test_frozen_words_keep_their_bits_and_the_others_move(name, table):
    old, text = old_model(name), np.vstack([update(), lines(300, TOPICS, 3)])
    options = {"start_from": old, "table": table, "epochs": 3}
    assert same_rows(old, w2v.train(text, freeze=[60, np.int64(5)], **options)) == {5, 60}
    new = w2v.train(text, freeze=True, **options | {"epochs": None})
    assert same_rows(old, new) == set(old)
    assert topics_near(new, 1000) == {2}


def test_counts_add_up_with_or_without_new_words():
    old = w2v.train(ANIMALS, epochs=5)
    for text in ([["cat", "yak"]] * 9, [["cat", "dog"]] * 9):
        new = w2v.train(text, start_from=old)
        total = Counter(dict(zip(old, old.counts, strict=True))) + Counter(text[0] * 9)
        assert list(zip(new, new.counts, strict=True)) == list(total.items())
        assert same_rows(old, new) == set(old) - set(text[0])
    assert w2v.train(update(), start_from=old_model("imported")).counts is None


def test_three_imported_vectors(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("old.vec").write_text("3 4\ncat 1 0 0 -0.0\ndog 0 1 0 0\nelk 0 0 1 0\n")
    assert (
        main(["train", str(ANIMALS), "-o", "new.w2v", "--start-from", "old.vec", "--freeze", "cat"])
        == 0
    )
    old, new = w2v.load("old.vec"), w2v.load("new.w2v")
    assert (same_rows(old, new), len(new)) == ({"cat", "elk"}, 84)
    assert (
        main(["train", str(ANIMALS), "-o", "old.vec", "--start-from", "old.vec", "--freeze"]) == 0
    )
    assert same_rows(old, w2v.load("old.vec")) == set(old)


@pytest.mark.parametrize("freezing", [[], ["--freeze", "cat"]])
def test_an_output_table_is_not_lost_by_replacing_its_file(tmp_path, capsys, freezing):
    path = str(tmp_path / "old.w2v")
    w2v.train(ANIMALS, epochs=1, output=path)
    command = ["train", str(ANIMALS), "--epochs", "1", "--start-from", path, "-o", path, *freezing]
    assert main([*command, "--mode", "glove"]) == 1
    assert "replacing the file would lose it" in capsys.readouterr().err
    assert main(command) == 0
    assert "output" in w2v.load(path).record.arrays


def test_the_saved_rules_and_settings_apply():
    text = [f"w{i} New York v{i % 50} Cat," for i in range(200)]
    old = w2v.train(text, split="whitespace", phrases=1, min_count=5, window_size=3, epochs=1)
    new = w2v.train(["New York Yak,"] * 5, start_from=old, epochs=1)
    assert "New_York" in old
    assert (new.words, new.rules) == ([*old.words, "Yak,"], old.rules)
    assert new.config["window_size"] == 3


@pytest.mark.parametrize(("node", "link"), [(3, 2**30), (3, -1), (-3, 0), (-2, 0), (-1, 4)])
def test_a_damaged_tree_is_refused(node, link):
    record = old_model("tree").record
    tree = record.arrays["tree"].copy()
    tree[node] = link
    old = w2v.WordVectors.from_record(replace(record, arrays=record.arrays | {"tree": tree}))
    with pytest.raises(ValueError, match="no tree"):
        w2v.train(update(), start_from=old)


def test_the_tree_grows_and_keeps_its_old_nodes():
    old = old_model("tree")
    for text in (update(), np.vstack([update(), update() + 2000]), lines(30, [2], 1)):
        new = w2v.train(text, start_from=old, epochs=2)
        tree, output = new.record.arrays["tree"], new.record.arrays["output"]
        assert sorted(tree[tree >= 0]) == list(range(2 * len(new) - 2))
        below = counts_below(tree, np.ones(len(new), np.int64))
        assert below[len(new) - 2] == len(new)
        likeliest = context_probabilities(new[200], output, tree=tree)[: len(old)].argmax()
        assert new.words[likeliest] // PER_TOPIC == 200 // PER_TOPIC


@pytest.mark.parametrize("name", ["sum", "tree"])
def test_a_model_loaded_in_part(name, tmp_path):
    old_model(name).save(tmp_path / "old.w2v")
    old = w2v.load(tmp_path / "old.w2v", limit=250)
    new = w2v.train(update(), start_from=old)
    assert new.words[:250] == old.words
    assert topics_near(new, 1000) == {2}


def test_a_checkpoint_serves_as_the_vectors_it_holds(tmp_path):
    options = {"epochs": 2, "table": "sum", "callback": lambda *_: True}
    old = w2v.train(lines(500, TOPICS, 0), checkpoint=tmp_path / "run.w2v", **options)
    new = w2v.train(update(), start_from=tmp_path / "run.w2v", epochs=2)
    assert new == w2v.train(update(), start_from=old, epochs=2)
    assert list(new.record.arrays) == ["output"]
    assert "checkpoint" not in new.record.metadata


def test_another_mode_keeps_the_vectors():
    old = old_model("sum")
    new = w2v.train(update(), start_from=old, mode="skip-gram")
    assert len(same_rows(old, new)) >= len(old) - PER_TOPIC
    assert topics_near(new, 1000) == {2}
    for word in (0, 2 * PER_TOPIC):  # absent from the update, and in it
        likeliest = [near for near, _ in new.predict_context(word, 5) if near != 1000]
        assert {near // PER_TOPIC for near in likeliest} == {word // PER_TOPIC}


def test_another_mode_keeps_the_noise_that_the_output_table_was_trained_against():
    old = w2v.train(update(), noise_exponent=0.0, epochs=1)
    assert w2v.train(update(), start_from=old, mode="skip-gram").config["noise_exponent"] == 0


@pytest.mark.parametrize("task", [{"mode": "glove"}, {"objective": "hierarchical-softmax"}])
def test_a_model_is_not_replaced_by_one_that_cannot_predict(tmp_path, task):
    old_model("sum").save(path := tmp_path / "old.w2v")
    before = path.read_bytes()
    with pytest.raises(ValueError, match="predict_context needs"):
        w2v.train(update(), start_from=path, output=path, **task)
    assert path.read_bytes() == before
    w2v.train(update(), start_from=path, output=path, mode="skip-gram")
    assert len(w2v.load(path).predict_context(0, 3)) == 3


def test_the_subsampling_warning_counts_the_new_text_alone():
    with pytest.warns(UserWarning, match="of the corpus's 500 words"):
        w2v.train([[0, 1] * 250], start_from=old_model("input"), subsample=1e-5)


def test_a_word_with_zeros_learns_once_it_has_company():
    lines = [*update().tolist(), *[[2000]] * 500]
    first = w2v.train(lines, start_from=old_model("sum"))
    assert not first[2000].any()
    assert not w2v.train(lines, start_from=first)[2000].any()
    assert w2v.train([[0], [1, 2]], start_from=first)[0].any()  # it had company before
    second = w2v.train(np.where(update() == 1000, 2000, update()), start_from=first)
    assert second.most_similar(2000, 1)[0][0] == 1000


def test_capitals_in_an_imported_file_need_a_choice():
    old, text = w2v.WordVectors(["the", "Paris", "<UNK>"], np.eye(3)), ["the Paris metro"] * 5
    with pytest.raises(ValueError, match=r"'Paris'.*split='whitespace'"):
        w2v.train(text, start_from=old)
    assert w2v.train(text, start_from=old, split="whitespace").words[3:] == ["metro"]
    assert w2v.train(map(str.split, text), start_from=old).words[3:] == ["metro"]
    assert w2v.train(text, start_from=old, split="words").words[3:] == ["paris", "metro"]
    assert w2v.train(["The metro"] * 5, start_from=old).words[3:] == ["metro"]


def test_integers_that_a_file_made_strings_are_not_learnt_again(tmp_path):
    old_model("input").save(tmp_path / "old.vec")
    with pytest.raises(ValueError, match=r"only \.w2v keeps integers"):
        w2v.train(update(), start_from=tmp_path / "old.vec")


def test_text_with_no_old_word():
    old = old_model("imported")
    with pytest.warns(UserWarning, match="no word of start_from"):
        new = w2v.train(update() + 5000, start_from=old, epochs=2)
    assert same_rows(old, new) == set(old)


@pytest.mark.parametrize(
    ("options", "error", "message"),
    [
        ({"embed_dim": 8}, ValueError, "embed_dim is 8, but start_from has 3"),
        ({"freeze": ["cta"]}, KeyError, "did you mean 'cat'"),
        ({"freeze": "cat"}, TypeError, "must be a list"),
        ({"start_from": None, "freeze": True}, ValueError, "start_from, which was not given"),
        ({"start_from": np.eye(3)}, TypeError, "WordVectors or a path"),
        ({"start_from": w2v.WordVectors([], np.eye(3)[:0])}, ValueError, "has no words"),
    ],
)
def test_mistakes_are_named_before_reading(options, error, message):
    old = w2v.WordVectors(["cat", "dog", "elk"], np.eye(3))
    with pytest.raises(error, match=message):
        w2v.train(map(pytest.fail, ["the corpus was read"]), **{"start_from": old} | options)


@pytest.mark.parametrize("objective", ["negative-sampling", "hierarchical-softmax"])
def test_glove_goes_on_from_the_long_vectors_of_cbow(objective):
    text = ["a b c d e"] * 30
    old = w2v.train(text, objective=objective)
    assert np.linalg.norm(old.matrix, axis=1).max() > 10
    assert w2v.train(text, start_from=old, mode="glove").history[-1] < 0.01


def test_at_the_full_rate_old_words_move_further_unless_frozen():
    old = w2v.train([["a", "b", "c"], ["d", "e", "f"]] * 2000, epochs=1, table="input")
    moves = {}
    for full_rate in (False, True):
        new = w2v.train(
            [["a", "d"]] * 10,
            start_from=old,
            full_rate=full_rate,
            freeze=["d"],
            subsample=0,
            epochs=1,
        )
        moves[full_rate] = np.linalg.norm(
            new.to_matrix(["a", "d"]) - old.to_matrix(["a", "d"]), axis=1
        )
    assert moves[True][0] > 20 * moves[False][0] > 0 == moves[True][1]
    with pytest.raises(ValueError, match="full_rate"):
        w2v.train([["a", "d"]], full_rate=True)


@pytest.mark.parametrize("kind", ["glove", "log", "imported"])
def test_the_full_rate_holds_for_every_kind_of_update(kind):
    def corpus(baskets):
        log = {"user": np.arange(len(baskets)).repeat(3), "item": np.ravel(baskets)}
        return w2v.sessions(log, by="user", item="item") if kind == "log" else baskets

    options = {"mode": "glove" if kind == "glove" else "cbow", "epochs": 3, "table": "input"}
    options |= {} if kind == "glove" else {"subsample": 0}
    old = w2v.train(corpus([[1, 2, 3], [4, 5, 6]] * 2000), **options)
    old = w2v.WordVectors(old.words, old.matrix, old.counts) if kind == "imported" else old
    held, free = (
        w2v.train(corpus([[1, 4, 5]] * 10), start_from=old, full_rate=full, freeze=[4], **options)
        for full in (False, True)
    )
    assert np.linalg.norm(free[1] - old[1]) > 20 * np.linalg.norm(held[1] - old[1]) > 0
    assert (free.to_matrix([2, 4]) == old.to_matrix([2, 4])).all()
