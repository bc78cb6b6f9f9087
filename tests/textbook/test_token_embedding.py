import numpy as np
import pytest

from w2v import TokenEmbedding, Word2Vec, WordVectors


def test_it_starts_as_word2vecs_input_table():
    model = Word2Vec(2100, Word2Vec.Config(rand_seed=5))
    assert np.array_equal(TokenEmbedding(2100, 32, 5).embedding_table, model.input_embeddings)


def test_only_the_mutable_table_changes_it():
    embedding, table = TokenEmbedding(2, 2), np.ones((2, 2))
    embedding.set_embedding_table(table)
    table[:] = 7
    embedding.encode(np.array([0]))[:] = 8
    with pytest.raises(ValueError, match="read-only"):
        embedding.embedding_table[0, 0] = 9
    embedding.mutable_embedding_table[1] = 2
    assert embedding.embedding_table.tolist() == [[1, 1], [2, 2]]


@pytest.mark.parametrize(
    "table", [[1, 2], [[1, 2], [3]], [[1, 2], [3, np.nan]], [[1, 2], [3, None]]]
)
def test_a_bad_table_changes_nothing(table):
    embedding = TokenEmbedding(2, 2)
    with pytest.raises(ValueError, match="must be 2 rows of 2 finite numbers"):
        embedding.set_embedding_table(table)
    assert np.array_equal(embedding.embedding_table, TokenEmbedding(2, 2).embedding_table)


def test_vectors_by_word_are_pointed_to_to_matrix():
    with pytest.raises(TypeError, match="to_matrix"):
        TokenEmbedding(2, 2).set_embedding_table(WordVectors(["a", "b"], np.eye(2)))


@pytest.mark.parametrize("ids", [[0.5], [True, False], "01", [[0, 1]]])
def test_ids_must_be_whole_numbers(ids):
    with pytest.raises(TypeError, match="ids must be integers"):
        TokenEmbedding(2, 2).encode(ids)
