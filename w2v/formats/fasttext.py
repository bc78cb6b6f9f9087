"""fastText's .bin files: settings, a dictionary, an input matrix and an output matrix.

The input matrix has a row of its own for each word, and then one for each bucket of n-grams.
A word's vector is the mean of its own row and the rows of its n-grams.
"""

import struct
from collections.abc import Iterator
from contextlib import suppress
from io import BufferedReader
from typing import Any, NamedTuple, cast

import numpy as np

from w2v._arrays import Floats, Int64s, row_blocks
from w2v._machine import require_memory
from w2v.data.kinds import FASTTEXT_MAGIC, FASTTEXT_SETTINGS
from w2v.formats import _ngrams
from w2v.formats.binary import Damaged, Input, map_file
from w2v.formats.deferred import Deferred
from w2v.formats.keys import PackedKeys
from w2v.formats.ngrams import BLOCK_WORDS, Ngrams, Spellings, in_blocks
from w2v.formats.record import Record
from w2v.settings import MAX_NGRAM

VERSION = 12
MAX_WORD_BYTES = 1 << 20
_CBOW, _SKIP_GRAM, _SUPERVISED = 1, 2, 3
_NEGATIVE_SAMPLING = 2
_LINE_END = b"</s>"  # a word without n-grams
_TAIL = np.dtype([("count", "<i8"), ("is_label", "u1")])  # of an entry in the dictionary
_ADVICE = "use mmap=True (--mmap) on a file that is not compressed"


class _Header(NamedTuple):
    dim: int
    window: int
    epochs: int
    min_count: int
    negatives: int
    word_ngrams: int
    loss: int
    model: int
    buckets: int
    shortest: int
    longest: int
    rate_interval: int
    subsample: float
    n_entries: int
    n_words: int
    n_labels: int
    n_tokens: int


def read(
    file: BufferedReader,
    size: int | None,
    limit: int | None,
    encoding: str,
    *,
    strict: bool,
    partial: bool,
    mapped: bool,
) -> tuple[Record, list[str]]:
    """Return the record and its warnings. Only a file with a ``size`` can be ``mapped``."""
    source = Input(file, size)
    version, header, n_pruned = _read_header(source)
    words, counts = _read_dictionary(source, header)
    source.expect(8 * max(n_pruned, 0))
    source.skip(8 * max(n_pruned, 0))
    if version and _unpack(source, "B") == (1,):
        raise ValueError(
            "this is a quantized fastText model (.ftz), which is a classifier and has no table of "
            "word vectors; open the .bin file that it was made from"
        )
    if n_pruned > 0:  # builds of May 2017 wrote 0 where they meant -1
        raise Damaged("its n-grams are pruned, as only those of a quantized model can be")

    dim, n_words = header.dim, header.n_words
    n_outputs = header.n_labels if header.model == _SUPERVISED else n_words
    kept = n_words if limit is None else min(limit, n_words)
    has_ngrams = header.buckets and max(header.shortest, 1) <= header.longest
    n_buckets = header.buckets if has_ngrams else 0
    _expect_matrix(source, "input", n_words + header.buckets, dim)
    if not partial:
        source.expect(4 * dim * (n_words + header.buckets + n_outputs) + 16 + bool(version))
    if not mapped:
        require_memory(4 * dim * (kept + n_buckets), "its words and n-grams", _ADVICE)
    pages = map_file(file) if mapped else None
    own = _take_rows(source, kept, n_words, dim, pages)
    bucket_rows = _take_rows(source, n_buckets, header.buckets, dim, pages)
    if not partial:  # the vectors have no need of the rest
        source.skip(bool(version))
        _expect_matrix(source, "output", n_outputs, dim)
        source.skip(4 * dim * n_outputs)
        source.expect_end()

    words = words.part(0, kept)
    keys, notes = _decode(words, encoding, strict)
    if not mapped and len(set(keys)) < len(keys):
        raise Damaged("a word occurs twice in its dictionary")
    if header.model == _SUPERVISED:
        notes.append("this is a classifier, and only its word vectors are loaded")
    ngrams = None
    if has_ngrams:
        shortest = max(header.shortest, 1)
        ngrams = Ngrams(shortest, header.longest, bucket_rows, n_buckets, encoding=encoding)
    line_end = _find_line_end(words) if version else -1  # the first layout gave it n-grams

    def finish(rows: Floats, start: int) -> None:
        """Turn the own rows of the words from ``start`` on into their vectors."""
        if ngrams:
            with np.errstate(all="ignore"):  # a mapped file is not checked
                sizes = _add_ngrams(ngrams, rows, words, start, line_end)
                rows *= 1 / (sizes + 1)

    if mapped:
        matrix = cast(Floats, Deferred(own, finish))
    else:
        in_blocks(lambda at: finish(own[at], at.start), kept)
        _require_finite(matrix := own)
    record = Record(keys, matrix, counts[:kept])
    return (ngrams.stored_in(record) if ngrams else record), notes


def _unpack(source: Input, layout: str) -> tuple[Any, ...]:
    return struct.unpack(f"<{layout}", source.fill(bytearray(struct.calcsize(f"<{layout}"))))


def _read_header(source: Input) -> tuple[int, _Header, int]:
    """Return the version, which is 0 for the first layout, the header, and the pruned n-grams."""
    start, version = source.fill(bytearray(8)), 0
    if start[:4] == FASTTEXT_MAGIC:
        version, start = int.from_bytes(start[4:], "little"), bytearray()
        if version not in (11, VERSION):
            raise ValueError(
                f"the file is in version {version} of fastText's format, or damaged; "
                f"w2v reads versions 11 and {VERSION}, and the older files that have no number"
            )
    rest = source.fill(bytearray(FASTTEXT_SETTINGS.size - len(start)))
    header = _Header(*FASTTEXT_SETTINGS.unpack(start + rest))
    if version < VERSION and header.model == _SUPERVISED:  # these never used their n-grams
        header = header._replace(longest=0)
    sizes = header.dim - 1, header.buckets, header.n_words, header.n_labels
    if min(sizes) < 0 or header.n_entries != header.n_words + header.n_labels:
        raise Damaged("the sizes in its header are impossible")
    if header.longest > MAX_NGRAM:
        raise ValueError(
            f"the file is damaged, or its n-grams of {header.longest:,} characters are past the "
            f"limit of {MAX_NGRAM}"
        )
    return version, header, _unpack(source, "q")[0] if version else -1


def _read_dictionary(source: Input, header: _Header) -> tuple[Spellings, Int64s]:
    """Only a word's end tells its length, so bytes are looked at before they are taken."""
    text, tails, begun = bytearray(1), bytearray(), b""
    source.expect(header.n_entries * (1 + _TAIL.itemsize))
    while left := header.n_entries - len(tails) // _TAIL.itemsize:
        data = begun + (source.file.peek() or b"?")  # at the end of the file, ``fill`` fails
        words, more = _ngrams.split_entries(data, left)
        text += words
        tails += more
        used = len(words) + len(more)
        taken = used if len(more) == left * _TAIL.itemsize else len(data)
        source.fill(bytearray(taken - len(begun)))
        if len(begun := data[used:taken]) > MAX_WORD_BYTES + _TAIL.itemsize:
            raise Damaged(f"a word is longer than the limit of {MAX_WORD_BYTES >> 20} MB")
    entries = np.frombuffer(tails, _TAIL)
    is_label = np.arange(len(entries)) >= header.n_words
    if (entries["is_label"] != is_label).any() or (entries["count"] < 0).any():
        raise Damaged("its dictionary is not a list of words with counts")
    bounds = np.flatnonzero(np.frombuffer(text, np.uint8) == 0)
    return Spellings(bytes(text), bounds), entries["count"].astype(np.int64)


def _expect_matrix(source: Input, name: str, n_rows: int, dim: int) -> None:
    if (shape := _unpack(source, "2q")) != (n_rows, dim):
        raise Damaged(f"its {name} matrix has the shape {shape}, and not {(n_rows, dim)}")
    source.expect(4 * n_rows * dim)


def _take_rows(source: Input, n_kept: int, n_rows: int, dim: int, pages: Any) -> Floats:
    """Read or map the first ``n_kept`` of the next ``n_rows`` rows, and pass the others."""
    end = source.position + 4 * n_rows * dim
    if pages is not None:
        rows: Floats = np.ndarray((n_kept, dim), "<f4", pages, source.position)
    else:
        rows = np.empty((n_kept, dim), "<f4")
        for at in row_blocks(rows):
            source.fill(rows[at].reshape(-1).view(np.uint8).data)
            _require_finite(rows[at])
    source.skip(end - source.position)
    return rows


def _require_finite(rows: Floats) -> None:
    if not all(np.isfinite(rows[at]).all() for at in row_blocks(rows)):
        raise Damaged("its input matrix holds nan or inf")


def _decode(words: Spellings, encoding: str, strict: bool) -> tuple[Any, list[str]]:
    text = words.text[: words.bounds[-1] + 1]
    if encoding == "utf-8":
        with suppress(UnicodeDecodeError):
            text.decode()
            return PackedKeys(text.replace(b"\0", b"\xff")), []
    from w2v.formats.reading import UNDECODED, decode_word  # which most files do without

    decoded = [decode_word(word, encoding, strict) for word in text.split(b"\0")[1:-1]]
    bad = [key for key, is_sound in decoded if not is_sound]
    note = f"{UNDECODED.format(encoding.upper())} ({len(bad):,} in all, the first being "
    return [key for key, _ in decoded], [f"{note}{key[:60]!r})" for key in bad[:1]]


def _find_line_end(words: Spellings) -> int:
    at = (words.text + b"\0").find(b"\0%b\0" % _LINE_END)
    return -1 if at < 0 else int(words.bounds.searchsorted(at))


def _add_ngrams(
    ngrams: Ngrams, sums: Floats, words: Spellings, start: int, line_end: int
) -> Floats:
    """Add the n-gram rows of the words from ``start`` on, and return how many each has."""
    exempt = slice(max(line_end - start, 0), max(line_end - start + 1, 0))
    before = sums[exempt].copy()
    sizes, _ = ngrams.add_to(sums, words.part(start, start + len(sums)))
    sums[exempt], sizes[exempt] = before, 0
    return sizes


def encode(words: list[bytes], record: Record) -> Iterator[bytes | memoryview]:
    """Yield the file piece by piece. ``words`` are the keys in UTF-8."""
    for word in words:
        if b"\0" in word or len(word) > MAX_WORD_BYTES:
            raise ValueError(
                f"the key {word[:60].decode(errors='replace')!r} holds a NUL character or is over "
                f"{MAX_WORD_BYTES >> 20} MB, which a fastText file cannot store; save as .w2v"
            )
    ngrams, config = Ngrams.of(record), record.metadata.get("config", {})
    if ngrams and ngrams.encoding != "utf-8":
        words = [word.decode().encode(ngrams.encoding) for word in words]
    n_words, dim = record.matrix.shape
    counts = np.arange(n_words, 0, -1) if record.counts is None else record.counts.clip(1)
    buckets, *lengths = (ngrams.buckets, ngrams.shortest, ngrams.longest) if ngrams else (0, 0, 0)
    yield FASTTEXT_MAGIC + struct.pack("<i", VERSION)
    yield FASTTEXT_SETTINGS.pack(
        dim,
        *(config.get(name, 5) for name in ("window_size", "epochs", "min_count", "negative_num")),
        *(1, _NEGATIVE_SAMPLING, _CBOW if config.get("mode") == "cbow" else _SKIP_GRAM),
        *(buckets, *lengths, 100, config.get("subsample", 1e-4)),
        *(n_words, n_words, 0, int(counts.sum())),
    )
    yield struct.pack("<q", -1)  # no n-grams are pruned
    yield b"".join(w + struct.pack("<xqx", n) for w, n in zip(words, counts.tolist(), strict=True))

    yield struct.pack("<x2q", n_words + buckets, dim)
    spellings = Spellings.of(words)
    line_end = _find_line_end(spellings)
    for start in range(0, n_words, BLOCK_WORDS):
        rows = record.matrix[start : start + BLOCK_WORDS]
        if ngrams:  # the own row is whatever makes the mean come out as the word's vector
            sums = np.zeros(rows.shape, np.float32)
            rows = (_add_ngrams(ngrams, sums, spellings, start, line_end) + 1) * rows - sums
        yield _bytes_of(rows)
    if ngrams:
        for at in row_blocks(np.broadcast_to(np.float32(0), (buckets, dim))):
            places = ngrams.row_of_bucket[at]
            rows = np.zeros((len(places), dim), np.float32)
            rows[places >= 0] = ngrams.rows[places[places >= 0]]
            yield _bytes_of(rows)

    yield struct.pack("<x2q", n_words, dim)
    output = np.broadcast_to(np.float32(0), (n_words, dim))
    if config.get("objective") == "negative-sampling":
        output = record.arrays.get("output", output)
    for at in row_blocks(output):
        yield _bytes_of(output[at])


def _bytes_of(rows: Floats) -> memoryview:
    if not np.isfinite(rows).all():
        raise ValueError("the vectors hold nan or inf")
    return np.ascontiguousarray(rows, "<f4").reshape(-1).view(np.uint8).data
