"""A table of vectors to look up by id, with no training of its own."""

from collections.abc import Iterable

from numpy.typing import ArrayLike

from w2v._arrays import Doubles, read_only
from w2v._checks import INT32_MAX, INT32_MIN, whole_number
from w2v.data.corpus import as_ids
from w2v.settings import MAX_EMBED_DIM
from w2v.textbook.reference import checked_table, initial_tables


class TokenEmbedding:
    """The input layer of a larger model. It starts as ``Word2Vec``'s input table does."""

    def __init__(self, vocab_size: int, model_dim: int, rand_seed: int = 0) -> None:
        self._table: Doubles = initial_tables(
            1,
            whole_number("vocab_size", vocab_size, 1, INT32_MAX),
            whole_number("model_dim", model_dim, 1, MAX_EMBED_DIM),
            whole_number("rand_seed", rand_seed, INT32_MIN, INT32_MAX),
        )[0]

    def __repr__(self) -> str:
        return f"TokenEmbedding(vocab_size={self.vocab_size}, model_dim={self.model_dim})"

    @property
    def vocab_size(self) -> int:
        return int(self._table.shape[0])

    @property
    def model_dim(self) -> int:
        return int(self._table.shape[1])

    @property
    def embedding_table(self) -> Doubles:
        """A read-only view of the table."""
        return read_only(self._table)

    @property
    def mutable_embedding_table(self) -> Doubles:
        """The table itself, to change in place."""
        return self._table

    def set_embedding_table(self, table: ArrayLike) -> None:
        """Copy in a table of the same shape, such as ``Word2Vec.input_embeddings``."""
        self._table[:] = checked_table(table, self._table)

    def encode(self, token_ids: Iterable[int]) -> Doubles:
        """Return a copy of each id's row, with shape ``(len(token_ids), model_dim)``."""
        rows = as_ids(token_ids, self.vocab_size)
        if len(rows) == 0:
            raise ValueError("token_ids is empty; give at least one id")
        return self._table[rows]
