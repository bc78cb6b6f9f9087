"""Split UTF-8 into words without the GIL."""

cimport cython
from libc.stdint cimport int32_t, int64_t, uint8_t, uint32_t, uint64_t
from libc.stdlib cimport calloc, free
from libc.string cimport memcpy

from w2v.data._lexicon cimport END, WINDOW, Batch, Buffer, Lexicon, Span

import numpy as np

cdef enum:
    STRIDE = WINDOW >> 1  # bytes split at a time: each may end both a word and a line
    HEAVIEST = 63
    SPACE = 32
    NEWLINE = 10
    # A character's entry: what it becomes (a space if it separates words), then its traits.
    CODE = 0x1FFFFF
    MARK = 1 << 21
    UNSTABLE = 1 << 22
    STACKS = 1 << 23
    WEIGHT_SHIFT = 24
    KNOWN = 1 << 30


cdef inline int decode(const uint8_t* p, Py_ssize_t left, uint32_t* code) noexcept nogil:
    """Read one character and return its width, or 0 if the bytes are not UTF-8."""
    cdef uint32_t first = p[0]
    if first < 0x80:
        code[0] = first
        return 1
    if left < 2 or p[1] & 0xC0 != 0x80:
        return 0
    if first < 0xE0:
        code[0] = (first & 0x1F) << 6 | p[1] & 0x3F
        return 2 if first >= 0xC2 else 0
    if left < 3 or p[2] & 0xC0 != 0x80:
        return 0
    if first < 0xF0:
        code[0] = (first & 0x0F) << 12 | (p[1] & 0x3F) << 6 | p[2] & 0x3F
        return 3 if code[0] >= 0x800 and code[0] >> 11 != 0x1B else 0  # 0x1B: surrogates
    if left < 4 or p[3] & 0xC0 != 0x80:
        return 0
    code[0] = (first & 0x0F) << 18 | (p[1] & 0x3F) << 12 | (p[2] & 0x3F) << 6 | p[3] & 0x3F
    return 4 if 0x10000 <= code[0] <= 0x10FFFF else 0


cdef inline void encode(uint32_t code, int width, uint8_t* out) noexcept nogil:
    cdef int i
    for i in range(width - 1, 0, -1):
        out[i] = 0x80 | code & 0x3F
        code >>= 6
    out[0] = code if width == 1 else 0xF00 >> width | code


@cython.final
cdef class Splitter:
    """One rule for splitting. It asks ``describe`` about each character when it first meets it."""

    cdef object describe
    cdef bint by_character
    cdef uint32_t* entries
    cdef uint8_t[128] ascii
    cdef uint8_t[256] is_gap

    def __cinit__(self, describe, bint by_character):
        cdef int code
        self.describe, self.by_character = describe, by_character
        self.entries = <uint32_t*> calloc(0x110000, 4)  # pages cost nothing until touched
        if self.entries == NULL:
            raise MemoryError
        for code in range(128):
            self.ascii[code] = self.learn(code) & CODE
        self.is_gap[SPACE] = self.is_gap[NEWLINE] = 1

    def __dealloc__(self):
        free(self.entries)

    cdef uint32_t learn(self, uint32_t code) except 0 with gil:
        traits = self.describe(chr(code))
        self.entries[code] = (
            KNOWN | ord(traits.folded) | MARK * traits.mark | UNSTABLE * traits.unstable
            | STACKS * traits.stacks | traits.weight << WEIGHT_SHIFT
        )
        return self.entries[code]

    cdef inline uint32_t entry(self, uint32_t code) except 0 nogil:
        return self.entries[code] or self.learn(code)

    cdef int fold_into(self, const uint8_t* text, Py_ssize_t n, Buffer folded) except -1 nogil:
        """Lower the words, and leave only spaces and line feeds between them."""
        cdef uint8_t* out = folded.extend((2 if self.by_character else 1) * n + 1)
        cdef const uint8_t* p = text
        cdef const uint8_t* stop = text + n
        cdef const uint8_t* ascii = self.ascii
        cdef bint by_character = self.by_character
        cdef uint64_t eight
        cdef uint32_t code = 0, entry
        cdef int _, width
        while p < stop:
            while stop - p >= 8 and not by_character:
                memcpy(&eight, p, 8)
                if eight & 0x8080808080808080ULL:
                    break
                out[0], out[1], out[2], out[3] = ascii[p[0]], ascii[p[1]], ascii[p[2]], ascii[p[3]]
                out[4], out[5], out[6], out[7] = ascii[p[4]], ascii[p[5]], ascii[p[6]], ascii[p[7]]
                p += 8
                out += 8
            for _ in range(8):
                if p == stop:
                    break
                width = decode(p, stop - p, &code)
                if width == 0:
                    with gil:
                        raise UnicodeDecodeError("utf-8", b"", p - text, p - text + 1, "bad byte")
                p += width
                entry = self.entry(code)
                if entry & MARK:  # it shares the fate of what it sits on
                    if out == folded.data or self.is_gap[(out - 1)[0]]:
                        continue
                elif by_character and out != folded.data and not self.is_gap[(out - 1)[0]]:
                    out[0] = SPACE
                    out += 1
                code = entry & CODE
                if code < 0x80:
                    width = 1
                encode(code, width, out)
                out += width
        folded.size = out - folded.data
        return 0

    def fold(self, bytes text):
        cdef Buffer folded = Buffer()
        self.fold_into(text, len(text), folded)
        return folded.data[:folded.size].decode()

    def scan(self, const uint8_t[::1] text, Lexicon lexicon):
        """Look up the words of a block of text. Threads may do so at the same time."""
        cdef Buffer folded = Buffer()
        cdef Batch batch = Batch(lexicon)
        cdef Py_ssize_t[STRIDE + 1] gaps
        cdef Span[WINDOW + 1] spans
        cdef Py_ssize_t i, n_gaps, n_spans, at = 0, start = 0
        cdef const uint8_t* is_gap = self.is_gap
        cdef const uint8_t* p
        if text.shape[0] == 0:
            return batch
        with nogil:
            self.fold_into(&text[0], text.shape[0], folded)
            folded.extend(1)[0] = SPACE
            p = folded.data
            # Both loops write always and advance sometimes: branches here are unpredictable.
            while at < folded.size:
                n_gaps = n_spans = 0
                for i in range(at, min(at + STRIDE, folded.size)):
                    gaps[n_gaps] = i
                    n_gaps += is_gap[p[i]]
                at += STRIDE
                for i in range(n_gaps):
                    spans[n_spans] = Span(start, gaps[i] - start)
                    n_spans += gaps[i] > start
                    spans[n_spans] = Span(0, END)
                    n_spans += p[gaps[i]] == NEWLINE
                    start = gaps[i] + 1
                batch.append(p, spans, n_spans)
        return batch

    def last_break(self, bytearray data):
        """Return the last offset at which text can be cut without cutting a word, or 0."""
        cdef const uint8_t* text = data
        cdef Py_ssize_t at, n = len(data)
        cdef uint32_t code = 0, entry
        for at in range(n - 1, 0, -1):
            if decode(text + at, n - at, &code):
                entry = self.entry(code)
                if entry & CODE in (SPACE, NEWLINE):
                    return at
                if self.by_character and not entry & MARK:
                    return at
            elif at < n - 3 and text[at] >= 0xC0:
                return at + 1  # not UTF-8: pass it on, for scan to report
        return 0

    def survey(self, Lexicon lexicon, const int64_t[::1] counts):
        """Flag the words that folding may have left unnormalised, and weigh all of them.

        Returns the flags, then how many tokens and how many bytes have each weight.
        """
        flags, totals = np.zeros(counts.shape[0], np.uint8), np.zeros((2, HEAVIEST + 1))
        cdef uint8_t[::1] unstable = flags
        cdef double[:, ::1] by_weight = totals
        cdef int32_t id
        cdef int64_t at, length, weight
        cdef uint32_t code = 0, entry, previous
        cdef const uint8_t* word
        for id in range(counts.shape[0]):
            if counts[id] == 0:
                continue
            word = lexicon.word(id, &length)
            at = weight = previous = 0
            while at < length:
                at += decode(word + at, length - at, &code) or length
                entry = self.entry(code)
                if entry & (UNSTABLE | previous & STACKS):
                    unstable[id] = True
                weight += entry >> WEIGHT_SHIFT & 0xF
                previous = entry
            by_weight[0, min(weight, HEAVIEST)] += counts[id]
            by_weight[1, min(weight, HEAVIEST)] += <double> counts[id] * length
        return flags, totals[0], totals[1]
