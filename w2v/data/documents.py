"""The texts in files, one by one, for ``embed``. Unlike a corpus, they include the empty ones.

A skipped line is an empty text too, so that the rows after it still match their lines.
"""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

from w2v.data.files import TextFile
from w2v.data.sources import Files, unit_of
from w2v.data.units import join_lines
from w2v.settings import Settings


class Documents(Files):
    """Each line, paragraph, file or cell, in order. ``names`` lists the files read whole.

    ``config`` is the model's. A doc2vec model's ``unit`` applies unless another is given.
    """

    def __init__(self, paths: Sequence[Any], config: Mapping[str, Any], **reading: object) -> None:
        super().__init__(paths, Settings(**reading), unit_of(config))
        self.names: list[str] = []

    def __iter__(self) -> Iterator[Any]:
        for file in self.files:
            # A blank in place of a skipped line would cut a paragraph in two.
            file.keeps_places = self._settings.unit != "paragraph"
            yield from self._read(file, self._units)
        self._report()

    def _units(self, file: TextFile) -> Iterable[str]:
        units = join_lines(file.prose_lines(), self._settings.unit)
        if self._settings.unit == "file":
            self.names.append(file.path)
            return [next(units, "")]
        # What lies between two paragraphs is no text, but a blank line among lines is one.
        return filter(None, units) if self._settings.unit == "paragraph" else units
