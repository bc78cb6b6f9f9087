from collections.abc import Callable, Iterable, Iterator
from typing import final

import numpy as np
from numpy.typing import NDArray
from typing_extensions import Self

from w2v._arrays import Doubles, Int64s
from w2v.data._lexicon import Batch, Lexicon
from w2v.data.characters import Traits

def join_paragraphs(chunks: Iterable[bytes]) -> Iterator[bytes]: ...

@final
class Splitter:
    def __new__(cls, describe: Callable[[str], Traits], by_character: bool) -> Self: ...
    def fold(self, text: bytes) -> str: ...
    def scan(self, text: bytes | memoryview, lexicon: Lexicon) -> Batch: ...
    def last_break(self, data: bytearray) -> int: ...
    def survey(
        self, lexicon: Lexicon, counts: Int64s
    ) -> tuple[NDArray[np.uint8], Doubles, Doubles]: ...
