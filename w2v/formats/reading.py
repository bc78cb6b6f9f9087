"""Read the rows of word2vec text, word2vec binary and GloVe files."""

from collections import defaultdict
from collections.abc import Generator, Iterator
from contextlib import closing
from itertools import islice, repeat, takewhile

import numpy as np

from w2v._arrays import Floats
from w2v._machine import parallel_map, require_memory, usable_cores
from w2v.formats._parse import binary_rows, text_rows
from w2v.formats.layout import Layout, is_number, show, split_fields
from w2v.formats.record import Record
from w2v.formats.source import MAX_ROW_BYTES, MAX_THREADS, VectorFile

# A batch is words, each ended by a line feed, and their rows. Words without a row are ignored.
# The good rows of a block come before any error about it, so a fault beyond ``limit`` is never
# raised. The next batch may overwrite the rows.
Batches = Generator[tuple[bytes, Floats], None, None]

_ABSURD = 1e15  # no real vector has so large a value, but misaligned bytes soon give one
_MIN_DIM_TO_JUDGE = 8  # a shorter vector may look like text by chance
_THREADED_BYTES = 1 << 18  # a smaller file is parsed before threads could start
_ADVICE = "load only the most frequent words, with limit= (--limit)"
UNDECODED = (
    "words that are not {} keep their bad bytes as escapes; name the file's encoding with "
    "encoding= (--encoding), such as cp1252 or gb18030"
)
_TABLE_BATCH = 1 << 16  # numbers
_ENDS_IN_A_NUMBER = "words that end in a number may be rows with a value too many"
_REPEATED = "repeated words keep their first vector"


class _CutShort(Exception):
    """The file ends in the middle of something."""


def read_rows(
    source: VectorFile, layout: Layout, limit: int | None, strict: bool, partial: bool
) -> tuple[Record, list[str]]:
    """Return the rows, and the warnings that they call for."""
    table = _Table(source, layout, limit, strict)
    parse = _binary_batches if layout.format == "binary" else _text_batches
    batches = _table_batches(source, layout) if layout.table else parse(source, layout)
    cut = ""
    try:
        with closing(batches):
            while not table.is_full and (batch := next(batches, None)):
                table.add(*batch)
        if table.is_full and not partial:
            source.stream.verify()
        if source.stream.is_cut and not table.is_full:
            raise _CutShort("the compressed data breaks off")
    except _CutShort as error:
        cut = f" ({error})"
    notes = [
        f"{oddity} ({len(keys):,} in all, the first being {keys[0][:60]!r})"
        for oddity, keys in table.oddities.items()
    ]
    promised, found = layout.rows, table.rows_read
    if cut or (promised and found < promised and not table.is_full):
        promise = "" if promised is None else f" of the {promised:,} that its header promises"
        problem = f"the file is cut short{cut}: it has {found:,} complete rows{promise}"
        if not partial:
            raise ValueError(f"{problem}; partial=True (--partial) loads those")
        notes.append(problem)
    elif promised is not None and found > promised:
        notes.append(f"the header promises {promised:,} rows, but {found:,} were found and loaded")
    return table.finish(), notes


def _text_batches(source: VectorFile, layout: Layout) -> Batches:
    def parse(block: bytes) -> tuple[bytes, tuple[bytes, Floats, int, int]]:
        return block, text_rows(block if block.endswith(b"\n") else block + b"\n", layout.dim)

    threads = 1 if len(source.first) < _THREADED_BYTES else min(usable_cores(), MAX_THREADS)
    parsed = parallel_map(parse, source.blocks(layout.start), threads)
    number = 1 + source.first.count(b"\n", 0, layout.start)
    rows = 0
    for block, (words, values, used, lines) in parsed:
        number += lines
        rows += len(values)
        bad_line, line_feed, _ = block[used:].partition(b"\n")
        open_line = _open_line(block)
        # A last line without an end may parse, yet have lost digits if the file is known to be cut.
        is_cut = source.stream.is_cut or rows < (layout.rows or 0)
        if is_cut and not bad_line and split_fields(open_line):
            yield words, values[:-1]
            raise _CutShort(f"line {number - 1:,} has no end")
        yield words, values
        if bad_line:
            fields = split_fields(bad_line)
            stops_early = len(fields) <= layout.dim or fields[-1].endswith((b"-", b"+", b"e"))
            if stops_early and not line_feed:
                raise _CutShort(f"line {number:,} is incomplete")
            raise ValueError(f"line {number:,}: {_describe_fault(fields, layout.dim)}")


def _open_line(block: bytes) -> bytes:
    """Give what follows the block's last line feed."""
    if len(line := block[block.rfind(b"\n") + 1 :]) >= MAX_ROW_BYTES:
        raise ValueError(f"a line is longer than the limit of {MAX_ROW_BYTES >> 20} MB")
    return line


def _table_batches(source: VectorFile, layout: Layout) -> Batches:
    """The table reader finds the cells, and the parser of text reads the numbers in them."""
    from w2v.formats.table import table_rows

    assert layout.table
    delimiter, first_line, word, values, width = layout.table

    def blocks() -> Iterator[bytes]:
        for block in source.blocks(layout.start):
            cut = len(_open_line(block))
            yield block[:-cut] if cut and source.stream.is_cut else block

    rows = (pair for pair in table_rows(blocks(), delimiter) if pair[0] >= first_line)
    while batch := list(islice(rows, 1 + _TABLE_BATCH // width)):
        # A line that is no row is kept, as one that cannot be parsed.
        sound = [row if isinstance(row, list) and len(row) == width else [] for _, row in batch]
        sound = [row if row and "\n" not in row[word] else ["?"] * width for row in sound]
        text = "".join(f"w {' '.join(row[values.start : values.stop])}\n" for row in sound)
        text = text if delimiter == "," else text.replace(",", ".")
        labels, matrix, _, _ = text_rows(text.encode(errors="surrogateescape"), layout.dim)
        # A cell that holds two numbers pushes one into the label.
        pairs = zip(labels.split(b"\n"), sound, strict=False)
        n_good = sum(1 for _ in takewhile(lambda pair: pair[0] == b"w", pairs))
        words = "\n".join(row[word].strip(" ") or row[word] for row in sound)
        yield words.encode(errors="surrogateescape"), matrix[:n_good]
        if n_good < len(batch):
            number, row = batch[n_good]
            raise ValueError(f"line {number:,}: {_describe_cells(row, word, values, width)}")


def _describe_cells(row: list[str] | str, word: int, values: range, width: int) -> str:
    if isinstance(row, str):
        return row
    cells = [cell.encode(errors="surrogateescape") for cell in row]
    if len(row) != width:
        return f"expected {width} cells, but found {len(row)}, from {show(cells[0])}"
    if b"\n" in cells[word]:
        return f"the word {show(cells[word])} holds a line break"
    numbers = [b"_".join(cells[at].replace(b",", b".").split()) for at in values]
    return _describe_fault([cells[word], *numbers], len(values))


def _describe_fault(fields: list[bytes], dim: int) -> str:
    if len(fields) <= dim:
        found = f"{len(fields) - 1} after {show(fields[0])}"
        return f"expected a word and {dim} numbers, but found {found}"
    word = show(b" ".join(fields[:-dim]))
    field = next((f for f in fields[-dim:] if not len(text_rows(b" %b\n" % f, 1)[1])), b",")
    kind = "a finite float32" if is_number(field) else "a number such as -0.25"
    return f"the vector of {word} holds {show(field)}, which is not {kind}"


def _binary_batches(source: VectorFile, layout: Layout) -> Batches:
    rest, buffer = b"", memoryview(b"")
    rows = 0
    for block in source.blocks(layout.start, whole_lines=False):
        size = len(rest) + len(block)
        if len(buffer) < size:  # reused, since faulting in new pages would double the time
            buffer = np.empty(2 * size, np.uint8).data
        buffer[: len(rest)], buffer[len(rest) : size] = rest, block
        words, count, used = binary_rows(buffer[:size], layout.dim)
        values = np.frombuffer(buffer, np.float32, count * layout.dim).reshape(count, layout.dim)
        has_line_feeds = used > len(words) + values.nbytes
        if fault := _find_fault(words, values, has_line_feeds):
            row, problem = fault
            yield words, values[:row]
            raise ValueError(f"row {rows + row + 1:,}: {problem}")
        yield words, values
        rows += count
        rest = bytes(buffer[used:size])
        if b"\n" in rest.partition(b" ")[0].rstrip() or len(rest) > MAX_ROW_BYTES:
            raise ValueError(
                f"row {rows + 1:,} does not start with a word: the file is damaged, "
                f"or its vectors are not {layout.dim} float32 values each"
            )
    if rest.strip():
        raise _CutShort(f"row {rows + 1:,} is incomplete")


def _find_fault(words: bytes, values: Floats, has_line_feeds: bool) -> tuple[int, str] | None:
    """Find the first binary row that is not finite, or that begins with the rest of its word.

    gensim writes a word such as "el paso" as it is. Where records end in a line feed, that breaks
    the next word. Elsewhere the only sign is text followed by numbers of absurd size.
    """
    # Three letters and a space are as long as one float, so they leave the numbers looking sound.
    spaced = values.view(np.uint8)[:, 3] == ord(" ")
    if values.min(initial=0) > -_ABSURD and values.max(initial=0) < _ABSURD and not spaced.any():
        return None
    split = words.split(b"\n")
    for row in np.flatnonzero(spaced | ~(np.abs(values) < _ABSURD).all(axis=1)).tolist():
        tail, space, _ = values[row].tobytes().decode(errors="surrogateescape").partition(" ")
        is_word = tail and space and tail.isprintable()
        if is_word and not has_line_feeds and values.shape[1] >= _MIN_DIM_TO_JUDGE:
            word = show(b"%b %b" % (split[row], tail.encode()))
            return row, f"the word {word} holds a space, which breaks a binary file; save as text"
        if not np.isfinite(values[row]).all():
            return row, f"the vector of {show(split[row])} holds nan or inf"
    return None


def decode_word(word: bytes, encoding: str, strict: bool) -> tuple[str, bool]:
    """Also tell whether it was sound. Escapes keep words apart, where U+FFFD would make repeats."""
    try:
        return word.decode(encoding), True
    except UnicodeDecodeError:
        if strict:
            raise ValueError(
                f"the word {word[:60]!r} is not valid {encoding.upper()}; "
                "see encoding= (--encoding)"
            ) from None
        return word.decode(encoding, "backslashreplace"), False


class _Table:
    """The rows read so far, with the first copy of each word."""

    def __init__(self, source: VectorFile, layout: Layout, limit: int | None, strict: bool) -> None:
        self.rows_read = 0
        self._limit = limit
        self._strict, self._encoding = strict, source.encoding
        self._keys: dict[str, None] = {}
        self.oddities: dict[str, list[str]] = defaultdict(list)  # the keys that have each
        capacity, size = 0, source.stream.size
        if layout.rows:
            capacity = layout.rows + 1  # GloVe's header leaves out its <unk> row
            if limit is not None:
                capacity = min(capacity, limit)
            if size is not None:  # a header may promise more than the file can hold
                value_bytes = 4 if layout.format == "binary" else len(" 0")
                capacity = min(capacity, size // (value_bytes * layout.dim))
            purpose = f"the {layout.rows:,} rows that the header promises"
            require_memory(4 * capacity * layout.dim, purpose, _ADVICE)
        self._matrix = np.empty((0 if size is None else capacity, layout.dim), np.float32)

    @property
    def is_full(self) -> bool:
        return len(self._keys) == self._limit

    def add(self, joined: bytes, values: Floats) -> None:
        words = joined.split(b"\n")
        done = 0
        while done < len(values) and not self.is_full:  # repeats make room for further rows
            stop = len(values)
            if self._limit is not None:
                stop = min(stop, done + self._limit - len(self._keys))
            self._append(self._decode(words[done:stop]), values[done:stop])
            self.rows_read += stop - done
            done = stop

    def _decode(self, words: list[bytes]) -> list[str]:
        joined = b"\n".join(words)
        try:
            keys = joined.decode(self._encoding).split("\n")
        except UnicodeDecodeError:
            keys = list(map(self._decode_one, words))
        if b" " in joined or b"\t" in joined:
            for word, key in zip(words, keys, strict=True):
                if len(fields := split_fields(word)) > 1 and is_number(fields[-1]):
                    self.oddities[_ENDS_IN_A_NUMBER].append(key)
        return keys

    def _decode_one(self, word: bytes) -> str:
        key, is_sound = decode_word(word, self._encoding, self._strict)
        if not is_sound:
            self.oddities[UNDECODED.format(self._encoding.upper())].append(key)
        return key

    def _append(self, keys: list[str], values: Floats) -> None:
        start = len(self._keys)
        self._keys.update(zip(keys, repeat(None)))
        if (added := len(self._keys) - start) < len(keys):
            new = set(islice(reversed(self._keys), added))
            rows = []
            for row, key in enumerate(keys):
                if key in new:
                    new.remove(key)
                    rows.append(row)
                else:
                    self.oddities[_REPEATED].append(key)
            values = values[rows]
        stop, dim = len(self._keys), values.shape[1]
        if stop > len(self._matrix):
            # realloc moves the pages of a large block instead of copying them.
            growth = max(stop - len(self._matrix), stop // 16)
            require_memory(4 * growth * dim, f"the rows after the first {start:,}", _ADVICE)
            self._matrix.resize((len(self._matrix) + growth, dim), refcheck=False)
        self._matrix[start:stop] = values

    def finish(self) -> Record:
        self._matrix.resize((len(self._keys), self._matrix.shape[1]), refcheck=False)
        return Record(list(self._keys), self._matrix)
