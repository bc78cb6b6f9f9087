"""A scikit-learn transformer that turns texts into dense vectors."""

from __future__ import annotations

import os
from collections.abc import Collection, Iterable
from inspect import Parameter, Signature
from typing import Any

import numpy as np
from numpy.typing import NDArray

try:
    from sklearn.base import BaseEstimator, ClassNamePrefixFeaturesOutMixin, TransformerMixin
    from sklearn.utils import Tags
    from sklearn.utils.validation import check_is_fitted
except ImportError as error:
    raise ImportError("w2v.sklearn needs scikit-learn: pip install 'w2v[sklearn]'") from error

from w2v import WordVectors, load, train
from w2v._checks import is_frame
from w2v._gensim_names import explain_unknown
from w2v.settings import DECLARED

__all__ = ["EmbeddingVectorizer"]


class EmbeddingVectorizer(ClassNamePrefixFeaturesOutMixin, TransformerMixin, BaseEstimator):  # type: ignore[misc]
    """Gives each text, a string or a list of tokens, the row that ``WordVectors.embed`` gives it.

    ``fit`` trains on the texts, with the keywords of ``w2v.train``; the default mode is doc2vec.
    Given ``vectors``, a ``WordVectors`` or its file, it trains nothing and uses those.

    Attributes:
        vectors_: The fitted ``WordVectors``.
    """

    encoding: str | None

    def __init__(
        self, vectors: WordVectors | str | os.PathLike[str] | None = None, **keywords: Any
    ) -> None:
        self.vectors = vectors
        if unknown := keywords.keys() - DECLARED.keys():
            raise TypeError("; ".join(map(explain_unknown, sorted(unknown))))
        for name in DECLARED:
            setattr(self, name, keywords.get(name))

    # scikit-learn learns an estimator's parameters from this signature.
    __init__.__signature__ = Signature(  # type: ignore[attr-defined]
        [
            Parameter("self", Parameter.POSITIONAL_OR_KEYWORD),
            Parameter("vectors", Parameter.POSITIONAL_OR_KEYWORD, default=None),
            *(Parameter(name, Parameter.KEYWORD_ONLY, default=None) for name in DECLARED),
        ]
    )

    def fit(self, X: Iterable[Any], y: object = None) -> EmbeddingVectorizer:
        keywords = {name: value for name in DECLARED if (value := getattr(self, name)) is not None}
        keywords.pop("encoding", None)  # it is for bytes, which are decoded here
        if self.vectors is None:
            mode: dict[str, Any] = {} if "start_from" in keywords else {"mode": "doc2vec"}
            self.vectors_ = train(_texts(X, self.encoding), **mode | keywords)
        elif keywords:
            raise ValueError(
                f"vectors= are used as they are, so {min(keywords)}= has no meaning; "
                "start_from= trains them further"
            )
        elif isinstance(self.vectors, WordVectors):
            self.vectors_ = self.vectors
        else:
            self.vectors_ = load(self.vectors)
        self._n_features_out = self.vectors_.embed_dim
        return self

    def transform(self, X: Iterable[Any]) -> NDArray[np.float32]:
        check_is_fitted(self)
        return self.vectors_.embed(_texts(X, self.encoding))

    def fit_transform(self, X: Iterable[Any], y: object = None) -> NDArray[np.float32]:
        texts = list(X) if iter(X) is X else X  # an iterator can be read only once
        return self.fit(texts).transform(texts)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.string, tags.input_tags.two_d_array = True, False
        tags.transformer_tags.preserves_dtype = []
        return tags


def _texts(X: Any, encoding: str | None) -> Any:
    """Take the texts out of a table of one column, which ``ColumnTransformer`` may pass."""
    if isinstance(X, str | bytes | os.PathLike):
        raise ValueError(f"expected an iterable of texts, not just {X!r:.40}")
    if isinstance(X, list) and X and isinstance(X[0], os.PathLike):  # a file may hold many texts
        raise ValueError("expected texts, not paths; read the files first")
    if is_frame(X):
        if X.shape[1] != 1:
            raise ValueError(f"expected one column of texts, not {X.shape[1]}")
        X = np.asarray(X)[:, 0]
    elif isinstance(X, np.ndarray) and X.shape[1:] == (1,) and X.dtype.kind in "OUST":
        X = X[:, 0]
    if isinstance(X, Collection) and isinstance(next(iter(X), None), bytes):  # as from load_files
        try:
            return [text.decode(encoding or "utf-8") for text in X]
        except UnicodeDecodeError as error:
            raise ValueError(f"{error}; name the texts' encoding=, such as 'latin-1'") from None
    return X
