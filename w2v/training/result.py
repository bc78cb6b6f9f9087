"""From the tables of a run to the vectors that it returns or saves."""

from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from w2v._arrays import Floats, Int64s, row_blocks
from w2v.data.corpus import Corpus
from w2v.data.rules import TextRules
from w2v.formats import Record
from w2v.settings import MODEL, TEXT, Settings, output_weight
from w2v.training import documents
from w2v.training.continuing import Update
from w2v.training.loop import Position, ResumableEngine
from w2v.training.plan import Plan
from w2v.vectors.word_vectors import WordVectors

if TYPE_CHECKING:
    from w2v.training.subwords import Subwords


class Result(NamedTuple):
    """Reads the engine's tables as they are at the moment. ``lonely`` words get zeros."""

    plan: Plan
    settings: Settings
    corpus: Corpus
    rules: TextRules
    engine: ResumableEngine
    update: Update | None
    subwords: "Subwords | None"
    lonely: NDArray[np.bool_]

    @property
    def differs(self) -> bool:
        """Whether the vectors are anything but W_in, and so take memory of their own."""
        is_changed = output_weight(self.settings.table) or self.update or self.lonely.any()
        return bool(is_changed or self.plan.method.has_documents)

    def vectors(self, position: Position, *, keep: bool) -> WordVectors:
        """Give a copy if ``keep``. Else use the tables' own memory, which ends the training."""
        if self.plan.method.has_documents:  # copies, so that the documents' rows can be freed
            tables = self._centred_outputs(), self.engine.tables.output.copy()
        else:
            tables = self.engine.tables.unpadded(keep=keep)
        record, split = self._record(*tables, position), self.rules.split
        record = self.update.without_retired(record) if self.update else record
        function = split if callable(split) else None
        return WordVectors.from_record(record, split=function, shared=False)

    def snapshot(self, position: Position) -> Record:
        """Give the vectors for a checkpoint, as views of the tables where possible."""
        tables = self.engine.tables
        if self.plan.method.has_documents:
            matrix = self._centred_outputs()
        else:
            matrix = tables.input.copy() if self.differs else tables.input
        return self._record(matrix, tables.output, position)

    def _centred_outputs(self) -> Floats:
        counts = self.update.total_counts if self.update else None
        counts = self.corpus.counts if counts is None else counts
        return documents.word_vectors(self.engine.tables.output, counts, self.settings.subsample)

    def _record(self, matrix: Floats, output: Floats, position: Position) -> Record:
        """Turn ``matrix`` from W_in into the returned table, in place."""
        counts: Int64s | None = self.corpus.counts
        arrays: dict[str, Any] = {"output": output}
        if self.engine.tree is not None:
            arrays["tree"] = self.engine.tree
        if self.update:
            arrays["output"] = self.update.finish(matrix, output)
            counts, arrays = self.update.total_counts, arrays if self.update.has_output else {}
        elif weight := output_weight(self.settings.table):
            for rows in row_blocks(matrix):
                matrix[rows] += weight * output[rows]
        matrix[self.lonely] = 0
        record = Record(self.corpus.words, matrix, counts, arrays, self._metadata(position))
        return self.subwords.finish(matrix).stored_in(record) if self.subwords else record

    def _metadata(self, position: Position) -> dict[str, Any]:
        text = self.rules.to_dict()
        reading = text | {"phrases": len(text["phrases"]), "unit": self.settings.unit or "line"}
        if text["split"] == "whitespace" and not self.settings.split:  # the input came as keys
            del reading["split"]
        metadata = {
            **self.plan.source.metadata,
            "text": text,
            "config": self.settings.of(MODEL) | self.settings.of(TEXT) | reading,
            "history": list(position.history),
            "total_loss": position.loss,
        }
        if (start := self.plan.start) and (forgotten := start.n_tokens - int(start.counts.sum())):
            metadata["forgotten"] = forgotten
        return metadata
