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
    SHORT_RUN = 256  # characters; a longer run needs memory of its own
    SPACE = 32
    NEWLINE = 10
    RETURN = 13
    # A character's entry: what it becomes (a space if it separates words), then its traits.
    CODE = 0x1FFFFF
    MARK = 1 << 21
    UNSTABLE = 1 << 22
    STACKS = 1 << 23
    WEIGHT_SHIFT = 24
    KIND_SHIFT = 26
    NEEDS_CONTEXT = 1 << 30
    KEYCAP = 0x20E3
    ZERO_WIDTH_JOINER = 0x200D

cdef enum:  # as characters.Kind, which explains them
    GAP = 1
    SIGN, JOINT, INVISIBLE, JOINER, MODIFIER, EMOJI, FLAG_LETTER
    ATTACHED, LETTER, BOUND_LETTER, DIGIT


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


cdef inline int count_zero_bytes(uint64_t eight) noexcept nogil:
    """Count those that come first in memory, without a branch. One of the eight is not zero."""
    cdef uint8_t[8] b
    cdef uint32_t[2] halves
    cdef int n
    memcpy(b, &eight, 8)
    memcpy(halves, &eight, 8)
    n = 4 * (halves[0] == 0)
    n += 2 * (b[n] | b[n + 1] == 0)
    return n + (b[n] == 0)


cdef inline Py_ssize_t fold_ascii(
    const uint8_t* text, Py_ssize_t n, const uint8_t* table, uint8_t* out
) noexcept nogil:
    """Fold eight bytes at a time for as long as the table is enough, and return how many."""
    cdef uint64_t eight, following, stops
    cdef uint64_t high_bits = 0x8080808080808080ULL
    cdef uint8_t[8] folded
    cdef const uint8_t* p
    cdef Py_ssize_t at = 0
    while at + 8 < n:
        p = text + at
        memcpy(&stops, p, 8)  # a byte with its high bit set is not ASCII
        folded[0], folded[1], folded[2] = table[p[0]], table[p[1]], table[p[2]]
        folded[3], folded[4], folded[5] = table[p[3]], table[p[4]], table[p[5]]
        folded[6], folded[7] = table[p[6]], table[p[7]]
        memcpy(&eight, folded, 8)
        # The table sets the high bit of what needs context, but before a blank nothing does.
        # Adding 0x5F sets the high bit of every byte above a space.
        memcpy(&following, p + 1, 8)
        stops = (stops | eight & (following | following + 0x5F5F5F5F5F5F5F5FULL)) & high_bits
        eight &= ~high_bits
        memcpy(out + at, &eight, 8)
        if stops:
            return at + count_zero_bytes(stops)
        at += 8
    return at


include "natural.pxi"


@cython.final
cdef class Splitter:
    """One rule for splitting. It asks ``describe`` about each character when it first meets it."""

    cdef object describe
    cdef bint by_character
    cdef uint32_t* entries
    cdef uint8_t[256] ascii  # each character folded, with the high bit set if it needs context
    cdef uint32_t[128] ascii_in_run  # its entry in a run, where punctuation is not yet a space
    cdef uint8_t[256] is_gap

    def __cinit__(self, describe, bint by_character):
        cdef uint32_t code, entry
        self.describe, self.by_character = describe, by_character
        self.entries = <uint32_t*> calloc(0x110000, 4)  # pages cost nothing until touched
        if self.entries == NULL:
            raise MemoryError
        for code in range(128):
            self.ascii_in_run[code] = entry = self.learn(code)
            if kind_of(&entry) in (SIGN, JOINT):
                self.entries[code] = entry = entry - code + SPACE
            self.ascii[code] = entry & CODE | (0x80 if entry & NEEDS_CONTEXT else 0)
        self.is_gap[SPACE] = self.is_gap[NEWLINE] = 1

    def __dealloc__(self):
        free(self.entries)

    cdef uint32_t learn(self, uint32_t code) except 0 with gil:
        traits = self.describe(chr(code))
        self.entries[code] = (
            ord(traits.folded) | MARK * (traits.kind == ATTACHED) | UNSTABLE * traits.unstable
            | STACKS * traits.stacks | traits.weight << WEIGHT_SHIFT | traits.kind << KIND_SHIFT
            | NEEDS_CONTEXT * traits.needs_context
        )
        return self.entries[code]

    cdef inline uint32_t entry(self, uint32_t code) except 0 nogil:
        return self.entries[code] or self.learn(code)

    cdef int fold_into(self, const uint8_t* text, Py_ssize_t n, Buffer folded) except -1 nogil:
        """Lower the words, and leave only spaces and line feeds between them."""
        cdef uint8_t* out = folded.extend(2 * n + 1)  # a space may follow every character
        cdef const uint8_t* p = text
        cdef const uint8_t* stop = text + n
        cdef const uint8_t* ascii = self.ascii
        cdef bint by_character = self.by_character
        cdef uint32_t code = 0, entry
        cdef int width
        while p < stop:
            if not by_character:
                n = fold_ascii(p, stop - p, ascii, out)
                p, out = p + n, out + n
            while p < stop:
                width = decode(p, stop - p, &code)
                if width == 0:
                    with gil:
                        raise UnicodeDecodeError("utf-8", b"", p - text, p - text + 1, "bad byte")
                p += width
                entry = self.entry(code)
                if entry & (MARK | NEEDS_CONTEXT):
                    if not entry & MARK:
                        if code >= 0x80 or p < stop and p[0] > SPACE:
                            folded.size = out - folded.data
                            p -= width
                            if p > text and (p - 1)[0] in b"#*":  # it may be part of a keycap
                                p -= 1
                            p = self.fold_run(p, stop, folded)
                            out = folded.data + folded.size
                            break
                    elif out == folded.data or self.is_gap[(out - 1)[0]]:
                        continue  # a mark shares the fate of what it sits on
                elif by_character and out != folded.data and not self.is_gap[(out - 1)[0]]:
                    out[0] = SPACE
                    out += 1
                code = entry & CODE
                if code < 0x80:
                    width = 1
                encode(code, width, out)
                out += width
                if stop - p > 8 and p[0] | p[1] | p[2] < 0x80:
                    break
        folded.size = out - folded.data
        return 0

    cdef const uint8_t* fold_run(
        self, const uint8_t* p, const uint8_t* stop, Buffer folded
    ) except NULL nogil:
        """Fold by the whole natural rule up to the next gap, and return where that is.

        The run begins with the word that ``folded`` ends in, which is taken back.
        """
        cdef uint8_t* end = folded.data + folded.size
        cdef uint8_t* word = end
        cdef uint32_t[SHORT_RUN] short_run
        cdef uint32_t* run = short_run
        cdef Py_ssize_t n = 0, room = SHORT_RUN
        cdef const uint8_t* gap
        while word > folded.data and not self.is_gap[(word - 1)[0]]:
            word -= 1
        try:
            while True:
                n = 0
                self.read_run(word, end, run, &n, room)
                gap = self.read_run(p, stop, run, &n, room)
                if n < room:
                    break
                if run != short_run:
                    free(run)
                room *= 4
                run = <uint32_t*> calloc(room, 4)
                if run == NULL:
                    with gil:
                        raise MemoryError
            run[n] = 0
            folded.size = put_run(run, word) - folded.data
        finally:
            if run != short_run:
                free(run)
        return gap

    cdef inline const uint8_t* read_run(
        self, const uint8_t* p, const uint8_t* stop, uint32_t* run, Py_ssize_t* size,
        Py_ssize_t room,
    ) except NULL nogil:
        """Add entries to ``run`` up to a gap or a bad byte, and return where that is."""
        cdef uint32_t code = 0, entry
        cdef Py_ssize_t n = size[0]
        cdef int width
        while p < stop and n < room:
            if p[0] < 0x80:
                run[n] = self.ascii_in_run[p[0]]
                if kind_of(run + n) == GAP:
                    break
                p, n = p + 1, n + 1
                continue
            width = decode(p, stop - p, &code)
            if width == 0:
                break
            entry = self.entry(code)
            if kind_of(&entry) < ATTACHED:
                if kind_of(&entry) == GAP:
                    break
                if kind_of(&entry) == JOINER and n and kind_of(run + n - 1) == JOINER:
                    n -= 1  # typists repeat what they cannot see
                elif code == KEYCAP and n and is_one_of(run + n - 1, b"0123456789#*"):
                    run[n - 1] = code_of(run + n - 1) | EMOJI << KIND_SHIFT
            run[n] = entry
            n += kind_of(&entry) != INVISIBLE
            p += width
        size[0] = n
        return p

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
                if kind_of(&entry) == GAP:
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
                weight += entry >> WEIGHT_SHIFT & 3
                previous = entry
            by_weight[0, min(weight, HEAVIEST)] += counts[id]
            by_weight[1, min(weight, HEAVIEST)] += <double> counts[id] * length
        return flags, totals[0], totals[1]


def join_paragraphs(chunks):
    """Turn each line end into spaces unless its line is blank. Every byte keeps its offset."""
    cdef bint is_blank = True, after_return = False, is_end
    cdef uint8_t* text
    cdef Py_ssize_t at, n
    cdef uint32_t code = 0
    cdef int width
    cdef bytearray data = bytearray()
    for chunk in chunks:
        data += chunk
        text, at, n = data, 0, len(data)
        while at < n:
            width, is_end = 1, text[at] in (RETURN, NEWLINE)
            if after_return and text[at] == NEWLINE:
                text[at] = SPACE
            elif is_end:
                after_return = text[at] == RETURN
                text[at], is_blank = NEWLINE if is_blank else SPACE, True
                at += 1
                continue
            elif is_blank:
                width = decode(text + at, n - at, &code)
                if width == 0 and n - at < 4:
                    break  # the next chunk has the rest of this character
                is_blank = width != 0 and (code == 0xFEFF or (<Py_UCS4> code).isspace())
            else:
                while at + width < n and text[at + width] > RETURN:
                    width += 1
            after_return = False
            at += width
        yield text[:at]
        del data[:at]
    yield bytes(data)
