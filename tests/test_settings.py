"""All that follows from the declarations of settings, methods and sources."""

import inspect
import re
from pathlib import Path

import numpy as np
import pytest

import w2v
from w2v import cli
from w2v.data.sentences import add_sequences
from w2v.data.sources import Source
from w2v.settings import DECLARED, MODEL, RUN, Settings
from w2v.training.methods import METHODS

BASKETS = np.random.default_rng(0).integers(0, 30, (200, 8))
WORDS = BASKETS.astype(str).tolist()
# For each setting of the model, a value that is no mode's default.
UNUSUAL = {
    "mode": "skip-gram",
    "embed_dim": 7,
    "rand_seed": 3,
    "threads": 777,
    "objective": "softmax",
    "window_size": 3,
    "shrink_window": False,
    "epochs": 2,
    "learning_rate": 0.01,
    "min_learning_rate": 0.001,
    "subsample": 0.5,
    "negative_num": 2,
    "noise_exponent": 0.5,
    "x_max": 3.0,
    "table": "sum",
    "subwords": [2, 4],
}
OF_THE_MODEL = [name for name, setting in DECLARED.items() if setting.group == MODEL]


def test_the_signature_of_train_has_the_declared_keywords_and_no_defaults():
    parameters = inspect.signature(w2v.train).parameters.values()
    keywords = {p.name: p.default for p in parameters if p.kind is p.KEYWORD_ONLY}
    assert keywords == dict.fromkeys(DECLARED)


def test_a_keyword_that_is_not_declared_is_never_ignored():
    with pytest.raises(TypeError, match="unexpected keyword argument 'colour'"):
        Settings(colour=None)


def test_every_setting_has_its_help_and_its_flag():
    assert all(f"{name}: {setting.help}" in w2v.train.__doc__ for name, setting in DECLARED.items())
    parsed = vars(cli.build_parser().parse_args(["train", "in.txt", "-o", "out.w2v"]))
    assert DECLARED.keys() - parsed.keys() == {"callback"}
    flags = [f"--{name.replace('_', '-')}={value}" for name, value in UNUSUAL.items()]
    flags[flags.index("--shrink-window=False")] = "--no-shrink-window"
    flags[-1:] = "--subwords", "2", "4"
    parsed = vars(cli.build_parser().parse_args(["train", "in.txt", "-o", "out.w2v", *flags]))
    assert {name: parsed[name] for name in OF_THE_MODEL} == UNUSUAL


@pytest.mark.parametrize("name", [name for name, s in DECLARED.items() if s.group != RUN])
def test_a_value_of_the_wrong_kind_is_refused_by_name(name):
    with pytest.raises((TypeError, ValueError), match=name):
        w2v.train(BASKETS, **{name: object()})


def test_the_modes_are_the_methods():
    with pytest.raises(ValueError, match="mode must be one of") as refusal:
        Settings(mode="")
    assert set(re.findall(r"'(\S+)'", str(refusal.value))) == METHODS.keys()
    assert all(mode in DECLARED["mode"].help for mode in METHODS)


def test_every_setting_of_the_model_is_used_and_its_help_gives_the_true_default():
    configs = [w2v.train(BASKETS, mode=mode, epochs=1).config for mode in METHODS]
    configs.append(w2v.train(WORDS, subwords=True, epochs=1).config)
    for name in OF_THE_MODEL:
        values = [config[name] for config in configs if name in config]
        assert values
        if stated := re.search(r"\(default: ([\d.]+)\)", DECLARED[name].help):
            assert set(values) == {float(stated[1])}


@pytest.mark.parametrize("name", OF_THE_MODEL)
def test_a_setting_is_stored_guards_a_checkpoint_and_is_inherited_as_declared(name, tmp_path):
    others = {"epochs": 1, "threads": 1} | ({"mode": "glove"} if name == "x_max" else {})
    path, value = tmp_path / "run.w2v", UNUSUAL[name]
    old = w2v.train(WORDS, checkpoint=path, **others | {name: value})
    assert old.config[name] == value
    with pytest.raises(ValueError, match=re.escape(f"{name} was {value} and is now")):
        w2v.train(WORDS, checkpoint=path, **others)
    assert (w2v.train(WORDS, start_from=old).config[name] == value) == DECLARED[name].inherited


def test_glove_may_start_from_a_hierarchical_model():
    old = w2v.train(BASKETS, objective="hierarchical-softmax", epochs=1)
    new = w2v.train(BASKETS, start_from=old, mode="glove", table="sum", epochs=1)
    assert (new.config["mode"], new.config["table"]) == ("glove", "sum")


class Baskets(Source):
    def __init__(self, paths=(), **defaults):
        self.paths, self.defaults = paths, defaults

    def scan(self, scan, rules):
        add_sequences(scan, BASKETS, rules)


def test_a_sources_defaults_outrank_only_the_methods():
    source = Baskets(mode="skip-gram", window_size=2, negative_num=3, epochs=1, min_count=50)
    plain = w2v.train(source)
    assert plain == w2v.train(BASKETS, **source.defaults)
    given = w2v.train(source, window_size=4, min_count=1)
    assert (given.config["window_size"], len(given), len(plain) < 30) == (4, 30, True)
    assert w2v.train(source, start_from=given).config["window_size"] == 4
    assert "negative_num" not in w2v.train(source, mode="glove").config
    assert w2v.train(Baskets(mode="glove"), x_max=2, epochs=1).config["x_max"] == 2


@pytest.mark.parametrize("wrap", [lambda paths: paths[0], list, iter, np.array, Baskets])
def test_no_kind_of_source_is_written_over(wrap, tmp_path):
    path = tmp_path / "a.txt"
    path.write_text("the cat sat")
    with pytest.raises(ValueError, match="would replace"):
        w2v.train(wrap([path]), output=path)
    assert path.read_text() == "the cat sat"


def test_warnings_about_the_corpus_point_at_the_caller():
    old = w2v.train(["the cat sat"], epochs=1)
    with pytest.warns(UserWarning, match=r"only one word|no word of start_from") as caught:
        w2v.train([["ox"]] * 99 + [["ox", "elk"]], start_from=old, epochs=1)
    assert [Path(warning.filename).name for warning in caught] == ["test_settings.py"] * 2
