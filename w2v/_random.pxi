# Random numbers that are a hash of a key and a place, so that threads share no generator.

cdef uint64_t GOLDEN = 0x9E3779B97F4A7C15ULL


cdef inline uint64_t random_bits(uint64_t key, uint64_t index) noexcept nogil:
    """Output `index` of the SplitMix64 generator that starts at `key`."""
    cdef uint64_t z = key + index * GOLDEN
    z = (z ^ (z >> 30)) * 0xBF58476D1CE4E5B9ULL
    z = (z ^ (z >> 27)) * 0x94D049BB133111EBULL
    return z ^ (z >> 31)


cdef inline uint64_t scale(uint64_t bits, uint64_t n) noexcept nogil:
    """Map 64 random bits to [0, n), as a number with 32 bits of fraction."""
    return (bits >> 32) * n + (((bits & 0xFFFFFFFFULL) * n) >> 32)
