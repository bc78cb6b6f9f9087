"""EmbeddingVectorizer behaves as scikit-learn's own text transformers do."""

import pickle
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from joblib import parallel_config
from sklearn.base import clone
from sklearn.compose import ColumnTransformer
from sklearn.exceptions import NotFittedError
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.utils import estimator_checks

import w2v
from w2v.sklearn import EmbeddingVectorizer

SMALL = {"embed_dim": 8, "epochs": 20}


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.SkipTestWarning")
def test_the_estimator_checks():
    estimator_checks.check_estimator(EmbeddingVectorizer())
    # For text input, that skips even the checks that need no data.
    for name in (
        "parameters_default_constructible",
        "no_attributes_set_in_init",
        "get_params_invariance",
        "set_params",
        "estimator_repr",
        "do_not_raise_errors_in_init_or_set_params",
        "mixin_order",
        "valid_tag_types",
        "estimator_tags_renamed",
        "transformers_unfitted",
    ):
        getattr(estimator_checks, f"check_{name}")("EmbeddingVectorizer", EmbeddingVectorizer())


def test_it_decodes_the_bytes_that_load_files_gives(stories):
    texts, _ = stories(20, prefix="é")
    rows = EmbeddingVectorizer(**SMALL).fit_transform([text.encode() for text in texts])
    assert np.array_equal(rows, EmbeddingVectorizer(**SMALL).fit_transform(texts))


@pytest.mark.parametrize("holder", [list, np.array, lambda texts: np.array(texts, object)[:, None]])
def test_bytes_are_decoded_by_the_encoding(stories, holder):
    texts, _ = stories(20, prefix="é")
    raw = holder([text.encode("latin-1") for text in texts])
    with pytest.raises(ValueError, match="name the texts' encoding="):
        EmbeddingVectorizer(**SMALL).fit(raw)
    fitted = EmbeddingVectorizer(**SMALL, encoding="latin-1").fit(raw)
    rows = EmbeddingVectorizer(fitted.vectors_, encoding="latin-1").fit_transform(raw)
    assert np.array_equal(rows, EmbeddingVectorizer(**SMALL).fit_transform(texts))


def test_it_gives_the_rows_of_train_and_embed(stories):
    texts, _ = stories(100)
    vectorizer = EmbeddingVectorizer(**SMALL)
    with pytest.raises(NotFittedError):
        vectorizer.transform(texts)
    expected = w2v.train(texts, mode="doc2vec", **SMALL).embed(texts)
    assert np.array_equal(vectorizer.fit_transform(iter(texts)), expected)
    assert np.array_equal(pickle.loads(pickle.dumps(vectorizer)).transform(texts), expected)
    assert vectorizer.set_params(mode="cbow").fit(texts).vectors_.config["mode"] == "cbow"


def test_ready_made_vectors(stories, tmp_path):
    texts, _ = stories(100)
    vectors = w2v.train(texts, **SMALL, output=tmp_path / "a.w2v")
    for given in (vectors, tmp_path / "a.w2v"):
        rows = clone(EmbeddingVectorizer(given)).fit(["other words"]).transform(texts)
        assert np.array_equal(rows, vectors.embed(texts))
    assert EmbeddingVectorizer(start_from=vectors).fit(texts).vectors_.config["mode"] == "cbow"
    with pytest.raises(ValueError, match="epochs= has no meaning"):
        EmbeddingVectorizer(vectors, epochs=3).fit(texts)


def test_a_grid_search_over_a_pipeline(stories):
    pipeline = make_pipeline(EmbeddingVectorizer(**SMALL), LogisticRegression())
    search = GridSearchCV(pipeline, {"embeddingvectorizer__embed_dim": [1, 8]}, cv=2, n_jobs=2)
    with parallel_config("threading"):  # processes would take seconds to start
        search.fit(*stories(200))
    assert search.best_params_ == {"embeddingvectorizer__embed_dim": 8}
    assert search.score(*stories(100, seed=1)) > 0.95


@pytest.mark.parametrize("column", ["text", ["text"]])
def test_a_column_of_a_data_frame(stories, column):
    frame = pd.DataFrame({"text": stories(50)[0], "stars": 3}, index=range(100, 150))
    steps = [("t", EmbeddingVectorizer(**SMALL), column)]
    columns = ColumnTransformer(steps, remainder="passthrough").set_output(transform="pandas")
    result = columns.fit_transform(frame)
    assert list(result) == [*(f"t__embeddingvectorizer{i}" for i in range(8)), "remainder__stars"]
    assert result.index.equals(frame.index)
    assert result.equals(columns.transform(frame))


def test_mistakes_are_named():
    with pytest.raises(TypeError, match="embed_dim"):
        EmbeddingVectorizer(vector_size=5)
    with pytest.raises(ValueError, match="an iterable of texts"):
        EmbeddingVectorizer().fit("corpus.txt")
    with pytest.raises(ValueError, match="not paths"):
        EmbeddingVectorizer().fit([Path("corpus.txt")])
    with pytest.raises(ValueError, match="one column of texts, not 2"):
        EmbeddingVectorizer().fit(pd.DataFrame({"a": ["x y"], "b": ["y z"]}))
