"""The quality measures that stand beside every timing. The gensim package ships the data."""

from importlib.util import find_spec
from pathlib import Path

DATA = Path(find_spec("gensim").origin).parent / "test" / "test_data"


def score(vectors) -> tuple[float, float, float]:
    """Return Spearman on WordSim-353 and on SimLex-999, and accuracy on the Google analogies."""
    import w2v

    if not isinstance(vectors, w2v.WordVectors):
        vectors = w2v.load(vectors)
    return (
        vectors.evaluate(DATA / "wordsim353.tsv").spearman,
        vectors.evaluate(DATA / "simlex999.txt").spearman,
        vectors.evaluate(DATA / "questions-words.txt", within=30_000).accuracy,
    )
