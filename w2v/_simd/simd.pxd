from libc.stdint cimport int32_t, int64_t, uint32_t, uint64_t


cdef extern from "simd.h" nogil:
    ctypedef float vf  # in truth LANES floats
    ctypedef int32_t vi  # and LANES integers
    # Two spellings of the return type void: for a function that is never inlined, or always.
    ctypedef void never_inlined
    ctypedef void always_inlined
    enum:
        LANES
        HALF_SUMS

    vf load(const vf* address)
    vf splat(float x)
    vf by_bits(int bits, vf where_set, vf elsewhere)
    vf magnitude(vf x)
    vf clamp(vf x, float limit)
    vf power_of_two(vf x)
    vf mantissa(vf x)
    vf exponent(vf x)
    vf sum_each(const vf* vectors)
    float sum_lanes(vf x)
    void prefetch(const void* address)
    void prefetch_to_read(const void* address)
    int popcount(uint64_t x)
    vi add_products(vi total, vi a, int32_t x)
    vi widen(vi total)
    vi splat_int(int32_t x)
    vf to_floats(vi x)
    uint32_t above(vf x, float floor)
    int64_t atomic_read(int64_t* counter)
    int64_t atomic_add(int64_t* counter, int64_t n)
    bint atomic_swap_if(int64_t* counter, int64_t old, int64_t new)
    void relax()
    bint has_avx2()
    bint has_avx512()
    bint has_vnni()
