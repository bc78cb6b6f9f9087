"""Turn text into provisional ids and counts, then renumber them for a chosen vocabulary."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import chain, islice
from typing import NamedTuple

import numpy as np

from w2v._arrays import Int32s, Int64s
from w2v._machine import parallel_map
from w2v.data import _ids
from w2v.data._lexicon import MAX_WORD_BYTES, Batch, Lexicon, word_too_long
from w2v.data.characters import is_unsegmented
from w2v.data.corpus import SENTENCE_END
from w2v.data.rules import TextRules, to_utf8
from w2v.data.store import IdStore

BLOCK_BYTES = 1 << 18
BLOCKS_PER_THREAD = 8  # between the pauses in which new words are added
EARLY_CHECK_BYTES = 1 << 26  # after so much, text without spaces is refused and not read to its end
MIN_THREADED_IDS = 1 << 20  # fewer are renumbered sooner by one thread
NORMALISED_AT_ONCE = 100_000  # words


class Text(NamedTuple):
    """UTF-8 in chunks that are cut anywhere, and the error to raise for a bad byte's offset."""

    chunks: Iterable[bytes]
    undecodable: Callable[[int], Exception] = ValueError


class TextBlocks:
    """Texts end to end, in even blocks with their offsets.

    Cuts fall between words, not lines or files, so that one endless line and a million short
    files both divide well among threads.
    """

    def __init__(self, texts: Iterable[Text], last_break: Callable[[bytearray], int]) -> None:
        self._texts, self._last_break = texts, last_break
        self._starts: list[tuple[int, Callable[[int], Exception]]] = []

    def __iter__(self) -> Iterator[tuple[memoryview, int]]:
        data, offset = bytearray(), 0
        for text in self._texts:
            self._starts.append((offset + len(data), text.undecodable))
            for chunk in chain(text.chunks, [b"\n"]):
                for start in range(0, len(chunk), BLOCK_BYTES):
                    if len(data) > BLOCK_BYTES // 2:
                        cut = self._last_break(data)
                        if len(data) - cut > MAX_WORD_BYTES + 8:  # 8: a break and a cut character
                            raise word_too_long(bytes(data[cut : cut + 40]))
                        yield memoryview(data)[:cut], offset
                        data, offset = data[cut:], offset + cut
                    data += chunk[start : start + BLOCK_BYTES]
        yield memoryview(data), offset

    def undecodable(self, offset: int) -> Exception:
        start, error = next(pair for pair in reversed(self._starts) if pair[0] <= offset)
        return error(offset - start)


class Scan:
    """A corpus before its vocabulary is chosen: every distinct key has a provisional id.

    The ``known`` keys have the first ids. Nothing here depends on the number of threads.
    """

    _n_seen: int

    def __init__(
        self,
        known: Sequence[str | int] = (),
        threads: int = 1,
        on_ids: Callable[[int], object] = lambda n: None,
    ) -> None:
        self.lexicon = Lexicon()
        self.store = IdStore()
        self.threads, self.n_known = threads, len(known)
        self.has_token_lists = False  # whether any of the input came already split
        self.must_be_text = False  # whether that is an error, because a split was asked for
        self._on_ids, self._known = on_ids, known
        self.lexicon.encode(known)
        if len(self.lexicon) != len(known):
            raise ValueError("the known words must all differ")
        self._forget_counts()

    @property
    def counts(self) -> Int64s:
        """How often each provisional id occurs."""
        self._make_room()
        return self._counts[: len(self.lexicon)]

    @property
    def order(self) -> Int32s:
        """The ids that occur, by first appearance."""
        return self._order[: self._n_seen]

    def encode_keys(self, keys: list[str | int]) -> Int32s:
        """Give the ids of a table's or a graph's keys, in the type of the known ones."""
        from w2v.data.keys import typed_like

        self.has_token_lists = True
        return self.lexicon.encode(typed_like(self._known, keys))

    def count(self, ids: Int32s) -> Int32s:
        self._make_room()
        self._n_seen = _ids.count(ids, self._counts, self._order, self._n_seen)
        return ids

    def set_counts(self, keys: Sequence[str | int], counts: Int64s) -> None:
        """Take the counts of a larger text, whose distinct ``keys`` are by first appearance."""
        ids = self.lexicon.encode(keys)
        self._forget_counts()
        self.count(ids)
        self._counts[ids] = counts

    def add_ids(self, ids: Int32s) -> None:
        self.store.append(self.count(ids))
        self._on_ids(len(ids))

    def add_texts(self, texts: Iterable[Text], rules: TextRules) -> None:
        """Split and count texts. Each line is a sentence.

        In each round the threads only read the lexicon, and the words they missed are added
        after it. So there is one lexicon however many threads there are, and it needs no lock.
        """
        splitter = rules.splitter()
        is_jieba = rules.split == "jieba"
        threads = 1 if is_jieba else self.threads  # jieba holds the GIL
        stream = TextBlocks(texts, splitter.last_break)

        def look_up(block: tuple[memoryview, int]) -> tuple[Batch, int]:
            data, offset = block
            try:
                text = to_utf8(rules.segment(str(data, "utf-8"))) if is_jieba else data
                return splitter.scan(text, self.lexicon), len(data)
            except UnicodeDecodeError as error:
                raise stream.undecodable(offset + error.start) from None

        blocks = iter(stream)
        finished: deque[Int32s] = deque()
        n_bytes, n_blocks = 0, 1  # rounds start small, as at first every word is new
        for first in blocks:
            batches = []
            this_round = chain([first], islice(blocks, n_blocks - 1))
            for result in parallel_map(look_up, this_round, min(threads, n_blocks)):
                batches.append(result)
                if finished:  # the last round is counted and stored while this one runs
                    self.add_ids(finished.popleft())
            for batch, size in batches:
                finished.append(batch.finish())
                n_bytes += size
                if n_bytes - size < EARLY_CHECK_BYTES <= n_bytes:
                    self._drain(finished)
                    self._survey(rules)
            n_blocks = min(2 * n_blocks, BLOCKS_PER_THREAD * threads)
        self._drain(finished)
        self._normalise(self._survey(rules), rules.normal_form)

    def rewrite(self, chunks: Iterable[Int32s]) -> None:
        """Replace the ids with edited chunks of the store, and count them afresh."""
        self._forget_counts()
        self.store.replace(map(self.count, chunks))

    def renumber(self, chosen: Int32s) -> Int32s:
        """Return the corpus with id ``chosen[i]`` as i, and other words dropped. Ends the scan."""
        new_ids = np.full(len(self.lexicon), _ids.DROPPED, np.int32)
        new_ids[chosen] = np.arange(len(chosen), dtype=np.int32)
        self.store.replace(self._renumbered(new_ids))
        return self.store.array()

    def _renumbered(self, new_ids: Int32s) -> Iterator[Int32s]:
        table = np.insert(new_ids, 0, SENTENCE_END)
        chunks = self.store.chunks()
        threads = self.threads if self.store.size > MIN_THREADED_IDS else 1
        shortened = parallel_map(lambda ids: ids[: _ids.renumber(ids, table)], chunks, threads)
        return _without_empty_sentences(shortened)

    def _drain(self, finished: deque[Int32s]) -> None:
        while finished:
            self.add_ids(finished.popleft())

    def _survey(self, rules: TextRules) -> Int32s:
        """Refuse unsegmented text, and return the words that may not be normalised yet."""
        if not rules.lowers:
            return np.empty(0, np.int32)
        unstable, tokens, sizes = rules.splitter().survey(self.lexicon, self.counts)
        needs_spaces = rules.split in ("natural", "words")
        if needs_spaces and is_unsegmented(tokens.tolist(), sizes.tolist()):
            raise ValueError(
                "the text is mostly in a script written without spaces, so whole clauses would be "
                "learnt as words; use --split jieba (split='jieba') for Chinese, --split chars or "
                "a split function for Japanese, Thai and others, or --split whitespace if it is "
                "already segmented"
            )
        return np.flatnonzero(unstable).astype(np.int32)

    def _normalise(self, suspects: Int32s, normal_form: Callable[[str], str]) -> None:
        """Finish what the splitter's table cannot do, once for each distinct word."""
        if not len(suspects):
            return
        pieces = np.array_split(suspects, 1 + len(suspects) // NORMALISED_AT_ONCE)
        spellings = ("\n".join(map(str, self.lexicon.keys(ids))) for ids in pieces)
        normal = np.concatenate(
            [self.lexicon.encode(normal_form(words).split("\n")) for words in spellings]
        )
        if (normal != suspects).any():
            new_ids = np.arange(len(self.lexicon), dtype=np.int32)
            new_ids[suspects] = normal
            self.rewrite(self._renumbered(new_ids))

    def _forget_counts(self) -> None:
        self._counts = np.zeros(0, np.int64)
        self._order = np.zeros(0, np.int32)
        self._n_seen = 0

    def _make_room(self) -> None:
        if len(self._counts) < len(self.lexicon):
            size = 2 * len(self.lexicon)
            counts, order = np.zeros(size, np.int64), np.zeros(size, np.int32)
            counts[: len(self._counts)], order[: self._n_seen] = self._counts, self.order
            self._counts, self._order = counts, order


def default_min_count(n_tokens: int) -> int:
    """The customary 5 would gut a small corpus, so it is reached a step at a time."""
    return 1 + sum(n_tokens >= length for length in (150_000, 1_000_000, 1_500_000, 2_000_000))


def choose_vocabulary(
    counts: Int64s,
    order: Int32s,
    min_count: int = 1,
    max_size: int | None = None,
    n_known: int = 0,
) -> Int32s:
    """List the ids to keep: the known ones, then the rest by falling count, ties in ``order``."""
    new = order[(counts[order] >= min_count) & (order >= n_known)]
    new = new[np.argsort(-counts[new], kind="stable")]
    room = None if max_size is None else max(max_size - n_known, 0)
    return np.concatenate([np.arange(n_known, dtype=np.int32), new[:room]])


def _without_empty_sentences(chunks: Iterable[Int32s]) -> Iterator[Int32s]:
    at_start = True
    for ids in chunks:
        if at_start and len(ids) and ids[0] == SENTENCE_END:
            ids = ids[1:]
        if len(ids):
            at_start = ids[-1] == SENTENCE_END
            yield ids
