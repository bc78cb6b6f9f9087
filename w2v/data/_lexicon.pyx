"""A hash table from keys to provisional ids, which many threads can read at once.

Keys are byte strings: UTF-8 for a word, or a tag that UTF-8 never uses and then eight bytes
for an integer.
"""

cimport cython
from cpython.exc cimport PyErr_CheckSignals
from cpython.long cimport PyLong_AsLongLongAndOverflow
from cpython.unicode cimport PyUnicode_AsUTF8AndSize, PyUnicode_DecodeUTF8
from libc.stdlib cimport free, realloc
from libc.string cimport memcpy, memset

import numpy as np

from w2v._machine import require_memory

cdef enum:
    INLINE = 11  # a slot holds a word of up to this many bytes itself, and the hash of a longer one
    LONGEST = 1 << 20
    MOST = 2_000_000_000
    SIGNED = 0xFF
    UNSIGNED = 0xFE  # only for 2**63 and above, so that each integer has one spelling
    INTEGER_BYTES = 9

MAX_WORD_BYTES = LONGEST

cdef uint64_t MIX = 0x9E3779B97F4A7C15ULL, STIR = 0xD6E8FEB86659FD93ULL

# By length + 1: the bits of a 12-byte load that belong to the word, and the tag in its last byte.
# No tag is 0, so a tail of 0 marks an empty slot. The last tag is for long words.
cdef Slot[INLINE + 3] MASKS, TAGS
cdef int _row
for _row in range(INLINE + 3):
    memset(&MASKS[_row], 0xFF, max(_row - 1, 0))
    (<uint8_t*> &TAGS[_row])[INLINE] = _row + 1


cdef inline uint64_t load(const uint8_t* p) noexcept nogil:
    cdef uint64_t value
    memcpy(&value, p, 8)
    return value


cdef inline bint same(const uint8_t* a, const uint8_t* b, int64_t length) noexcept nogil:
    """Compare words of eight bytes or more."""
    cdef uint64_t difference = load(a + length - 8) ^ load(b + length - 8)
    cdef int64_t i
    for i in range(0, length - 8, 8):
        difference |= load(a + i) ^ load(b + i)
    return difference == 0


cdef inline void copy_word(uint8_t* to, const uint8_t* word, int64_t length) noexcept nogil:
    if length <= PADDING:
        memcpy(to, word, PADDING)
    else:
        memcpy(to, word, length)


cdef inline Slot key_of(const uint8_t* word, int64_t length) noexcept nogil:
    cdef Slot key
    cdef int64_t i = 0
    key.id = 0
    if length <= INLINE:
        memcpy(&key.tail, word + 8, 4)
        key.head = load(word) & MASKS[length + 1].head
        key.tail = key.tail & MASKS[length + 1].tail | TAGS[length + 1].tail
        return key
    key.head = length * MIX
    while i < length - 8:
        key.head = (key.head ^ load(word + i)) * STIR
        key.head ^= key.head >> 29
        i += 8
    key.head ^= load(word + length - 8)
    key.tail = TAGS[INLINE + 2].tail
    return key


cdef inline uint64_t hash_of(Slot key) noexcept nogil:
    cdef uint64_t h = key.head * MIX + key.tail
    return (h ^ h >> 32) * STIR


@cython.final
cdef class Buffer:
    """Bytes that can grow without the GIL, always followed by padding."""

    def __dealloc__(self):
        free(self.data)

    cdef int grow(self, Py_ssize_t capacity) except -1 nogil:
        cdef void* grown = realloc(self.data, capacity)
        if grown == NULL:
            with gil:
                raise MemoryError("there is not enough memory for the corpus's words")
        self.data, self.capacity = <uint8_t*> grown, capacity
        return 0

    cdef uint8_t* extend(self, Py_ssize_t n) except NULL nogil:
        """Make room for n more bytes, and return where they go."""
        if self.size + n + PADDING > self.capacity:
            self.grow(max(self.size + n + PADDING, 2 * self.capacity))
        self.size += n
        return self.data + self.size - n


@cython.final
cdef class Lexicon:
    """Distinct keys, numbered as they are added. Nothing may be added while a thread reads."""

    def __cinit__(self):
        cdef uint8_t[PADDING] nothing
        memset(nothing, 0, PADDING)
        self.text, self.starts = Buffer(), Buffer()
        (<int64_t*> self.starts.extend(8))[0] = 0
        self.resize(10)
        # A sentence's end is looked up like any word, which saves a branch.
        cdef Slot end = key_of(nothing, END)
        end.id = END
        self.probe(end, nothing, END)[0] = end

    def __len__(self):
        return self.size

    cdef int resize(self, int bits) except -1:
        cdef Py_ssize_t i, at, n_slots = <Py_ssize_t> 1 << bits
        require_memory(
            2 * n_slots * sizeof(Slot),  # the other half is for the words and their counts
            f"Counting more than {self.size:,} distinct words",
            "use a split that makes fewer, or a smaller corpus",
        )
        table = np.zeros(2 * n_slots, np.uint64)  # NumPy asks for huge pages
        cdef uint64_t[::1] view = table
        cdef Slot* slots = <Slot*> &view[0]
        for i in range(self.n_slots):
            if self.slots[i].tail:
                at = hash_of(self.slots[i]) >> (64 - bits)
                while slots[at].tail:
                    at = (at + 1) & (n_slots - 1)
                slots[at] = self.slots[i]
        self.table, self.slots, self.n_slots, self.shift = table, slots, n_slots, 64 - bits
        return 0

    cdef const uint8_t* word(self, int32_t id, int64_t* length) noexcept nogil:
        cdef const int64_t* start = <int64_t*> self.starts.data + id
        length[0] = start[1] - start[0]
        return self.text.data + start[0]

    cdef Slot* probe(self, Slot key, const uint8_t* word, int64_t length) noexcept nogil:
        """Return the word's slot, or the empty one where it belongs."""
        cdef Py_ssize_t at = hash_of(key) >> self.shift
        cdef Slot* slot = &self.slots[at]
        cdef const uint8_t* stored
        cdef int64_t stored_length
        while slot.tail:
            if slot.head == key.head and slot.tail == key.tail:
                if length <= INLINE:
                    break
                stored = self.word(slot.id, &stored_length)
                if stored_length == length and same(stored, word, length):
                    break
            at = (at + 1) & (self.n_slots - 1)
            slot = &self.slots[at]
        return slot

    cdef Py_ssize_t find(
        self, const uint8_t* text, const Span* spans, Py_ssize_t n, int32_t* ids, int* missing
    ) noexcept nogil:
        """Look up at most WINDOW words. List the missing ones, and return their number."""
        cdef Slot[WINDOW] keys
        cdef Py_ssize_t[WINDOW] homes, unsure
        cdef Py_ssize_t i, j, n_unsure = 0, n_missing = 0
        cdef const Slot* slots = self.slots
        cdef const Slot* slot
        cdef int shift = self.shift
        for i in range(n):
            keys[i] = key_of(text + spans[i].start, spans[i].length)
            homes[i] = hash_of(keys[i]) >> shift
        # Most words sit in their first slot. Trying it without a branch overlaps the cache misses.
        for i in range(n):
            slot = &slots[homes[i]]
            ids[i] = slot.id
            unsure[n_unsure] = i
            n_unsure += (
                <int> (slot.head != keys[i].head)
                | <int> (slot.tail != keys[i].tail)
                | <int> (spans[i].length > INLINE)
            )
        for j in range(n_unsure):
            i = unsure[j]
            slot = self.probe(keys[i], text + spans[i].start, spans[i].length)
            ids[i] = slot.id
            missing[n_missing] = i
            n_missing += slot.tail == 0
        return n_missing

    cdef int32_t add(self, const uint8_t* word, int64_t length) except MISSING:
        cdef Slot key = key_of(word, length)
        cdef Slot* slot = self.probe(key, word, length)
        if slot.tail:
            return slot.id
        if length > LONGEST:
            raise word_too_long(word[:40])
        if self.size == MOST:
            raise ValueError(f"the corpus has more than the limit of {MOST:,} distinct words")
        copy_word(self.text.extend(length), word, length)
        (<int64_t*> self.starts.extend(8))[0] = self.text.size
        key.id = self.size
        slot[0] = key
        self.size += 1
        if 2 * self.size > self.n_slots:
            self.resize(65 - self.shift)
        return key.id

    def keys(self, const int32_t[::1] ids):
        """Return the strings and integers that have these ids."""
        cdef list keys = []
        cdef Py_ssize_t i
        cdef const uint8_t* word
        cdef int64_t length
        for i in range(ids.shape[0]):
            PyErr_CheckSignals()
            word = self.word(ids[i], &length)
            if length != INTEGER_BYTES or word[0] < UNSIGNED:
                keys.append(PyUnicode_DecodeUTF8(<const char*> word, length, NULL))
            elif word[0] == SIGNED:
                keys.append(<int64_t> load(word + 1))
            else:
                keys.append(load(word + 1))
        return keys

    def encode(self, keys):
        """Return the ids of strings and integers, adding those that are new."""
        packer = Packer(self)
        packer.add_keys(keys, False)
        return packer.finish()


def word_too_long(bytes start):
    return ValueError(
        f"a word that begins {start.decode(errors='ignore')!r} is longer than the limit of "
        f"{LONGEST:,} bytes; if this is text without spaces, choose another split= (--split)"
    )


cdef class Batch:
    """Some text as ids. Words new to the lexicon wait until ``finish``, which adds them."""

    def __cinit__(self, Lexicon lexicon not None):
        self.lexicon = lexicon
        self.ids, self.new_places = Buffer(), Buffer()
        self.new_text, self.new_spans = Buffer(), Buffer()

    cdef int append(self, const uint8_t* text, const Span* spans, Py_ssize_t n) except -1 nogil:
        """Look up at most WINDOW words."""
        cdef int[WINDOW] missing
        cdef Py_ssize_t i, j, first = self.ids.size // 4
        cdef int32_t* ids = <int32_t*> self.ids.extend(4 * n)
        cdef Span* span
        for j in range(self.lexicon.find(text, spans, n, ids, missing)):
            i = missing[j]
            (<int64_t*> self.new_places.extend(8))[0] = first + i
            span = <Span*> self.new_spans.extend(sizeof(Span))
            span.start, span.length = self.new_text.size, spans[i].length
            copy_word(self.new_text.extend(span.length), text + spans[i].start, span.length)
        return 0

    def finish(self):
        cdef int32_t[WINDOW] found
        cdef int[WINDOW] missing
        cdef int32_t* ids = <int32_t*> self.ids.data
        cdef const uint8_t* text = self.new_text.data
        cdef const Span* spans = <Span*> self.new_spans.data
        cdef const int64_t* places = <int64_t*> self.new_places.data
        cdef Py_ssize_t i, j, n, left = self.new_places.size // 8
        while left:
            n = min(left, WINDOW)
            # Another batch may have added some since, and this brings the slots into the cache.
            for j in range(self.lexicon.find(text, spans, n, found, missing)):
                i = missing[j]
                found[i] = self.lexicon.add(text + spans[i].start, spans[i].length)
            for i in range(n):
                ids[places[i]] = found[i]
            spans, places, left = spans + n, places + n, left - n
        result = np.frombuffer(self.ids.data[:self.ids.size] if ids else b"", np.int32)
        self.ids.size = self.new_text.size = self.new_spans.size = self.new_places.size = 0
        return result


@cython.final
cdef class Packer(Batch):
    """A batch that takes Python's strings and integers, and can be used again once finished."""

    cdef Buffer text
    cdef Span[WINDOW] spans
    cdef Py_ssize_t n

    def __cinit__(self, lexicon):
        self.text = Buffer()

    cdef int flush(self) except -1:
        self.append(self.text.data, self.spans, self.n)
        self.n = self.text.size = 0
        return 0

    cdef inline uint8_t* room(self, Py_ssize_t length) except NULL:
        if self.n == WINDOW:
            self.flush()
        self.spans[self.n] = Span(self.text.size, length)
        self.n += 1
        return self.text.extend(max(length, 0))

    cdef inline int add_integer(self, uint64_t bits, bint is_unsigned) except -1:
        cdef uint8_t* key = self.room(INTEGER_BYTES)
        key[0] = UNSIGNED if is_unsigned and bits >> 63 else SIGNED
        memcpy(key + 1, &bits, 8)
        return 0

    cdef inline int add_key(self, key) except -1:
        cdef Py_ssize_t length
        cdef const char* word
        cdef int overflow
        cdef int64_t value
        if isinstance(key, str):
            word = PyUnicode_AsUTF8AndSize(key, &length)
            memcpy(self.room(length), word, length)
            return 0
        if type(key) is not int:
            if isinstance(key, bool) or not isinstance(key, (int, np.integer)):
                raise TypeError(f"tokens must be strings or integers, not {key!r:.40}")
            key = int(key)
        value = PyLong_AsLongLongAndOverflow(key, &overflow)
        if overflow and key >> 64:
            raise ValueError(f"the id {key} does not fit in 64 bits; pass it as a string")
        return self.add_integer(<uint64_t> key if overflow else <uint64_t> value, overflow)

    def add_keys(self, keys, bint ends):
        """Add keys, and then a sentence's end if ``ends``. Return about how many ids wait."""
        for key in keys:
            self.add_key(key)
        if ends:
            self.room(END)
        return self.ids.size // 4

    def add_integers(self, const int64_t[::1] values, bint is_unsigned, Py_ssize_t width):
        """Add values, ending a sentence after every ``width``. Return as ``add_keys`` does."""
        cdef Py_ssize_t i, end = width
        for i in range(values.shape[0]):
            self.add_integer(values[i], is_unsigned)
            if i + 1 == end:
                self.room(END)
                end += width
        return self.ids.size // 4

    def finish(self):
        self.flush()
        return Batch.finish(self)
