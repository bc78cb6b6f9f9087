/* SIMD primitives. `vf` is a vector of LANES floats on which + - * / work lane by lane.
 * Cython sees it as a float (simd.pxd), so one kernel source compiles at every width. */
#ifndef W2V_SIMD_H
#define W2V_SIMD_H

#include <math.h>
#include <stdint.h>
#include <string.h>
#ifdef __AVX2__
#include <immintrin.h>
#endif

#if !defined(__GNUC__) || defined(W2V_SCALAR) /* no vector types, as in MSVC */

#define LANES 1
#define never_inlined void
#define always_inlined void
typedef float vf;
typedef uint32_t vi;
#define prefetch(address) ((void)(address))
#define prefetch_to_read(address) ((void)(address))
#define where(test, a, b) ((test) ? (a) : (b))
#define LANE_BITS 1
static inline vf sum_each(const vf *v) { return v[0]; }
static inline int popcount(uint64_t x) {
    x -= x >> 1 & 0x5555555555555555;
    x = (x & 0x3333333333333333) + (x >> 2 & 0x3333333333333333);
    return (int)(((x + (x >> 4)) & 0x0f0f0f0f0f0f0f0f) * 0x0101010101010101 >> 56);
}

#else

/* PAIRS(i) picks items i and i + 2 of both operands within each block of four lanes;
 * BLOCKS(i) picks every second block. Each is one instruction. */
#define PAIR(i) (i), (i) + 2, (i) + LANES, (i) + LANES + 2
#define BLOCK(i) 4 * (i), 4 * (i) + 1, 4 * (i) + 2, 4 * (i) + 3
#define BITS(i) 1 << (i), 2 << (i), 4 << (i), 8 << (i)
#if defined(__AVX512F__)
#define LANES 16
#define PAIRS(i) PAIR(i), PAIR(i + 4), PAIR(i + 8), PAIR(i + 12)
#define BLOCKS(i) BLOCK(i), BLOCK(i + 2), BLOCK(i + 4), BLOCK(i + 6)
#define LANE_BITS ((vi){BITS(0), BITS(4), BITS(8), BITS(12)})
#elif defined(__AVX2__)
#define LANES 8
#define PAIRS(i) PAIR(i), PAIR(i + 4)
#define BLOCKS(i) BLOCK(i), BLOCK(i + 2)
#define LANE_BITS ((vi){BITS(0), BITS(4)})
#else
#define LANES 4
#define PAIRS(i) PAIR(i)
#define BLOCKS(i) BLOCK(i)
#define LANE_BITS ((vi){BITS(0)})
#endif

typedef float vf __attribute__((vector_size(4 * LANES)));
typedef uint32_t vi __attribute__((vector_size(4 * LANES)));
#define prefetch(address) __builtin_prefetch(address, 1)
#define prefetch_to_read(address) __builtin_prefetch(address)
#define popcount(x) __builtin_popcountll(x)
#define never_inlined __attribute__((noinline)) void
#define always_inlined __attribute__((always_inline)) void
#define where(test, a, b) ((vf)(((vi)(test) & (vi)(a)) | (~(vi)(test) & (vi)(b))))
#ifdef __clang__
#define SHUFFLE(a, b, ...) __builtin_shufflevector(a, b, __VA_ARGS__)
#else
#define SHUFFLE(a, b, ...) __builtin_shuffle(a, b, (vi){__VA_ARGS__})
#endif
#define FOLD(a, b, PICK) (SHUFFLE(a, b, PICK(0)) + SHUFFLE(a, b, PICK(1)))

static inline __attribute__((always_inline)) vf sum_four(const vf *v) {
    vf a = FOLD(v[0], v[1], PAIRS), b = FOLD(v[2], v[3], PAIRS);
    return FOLD(a, b, PAIRS);
}

/* Lane i of the result is the sum of the lanes of v[i], for LANES vectors at once. */
static inline __attribute__((always_inline)) vf sum_each(const vf *v) {
    vf a = sum_four(v);
#if LANES >= 8
    vf b = sum_four(v + 4);
    a = FOLD(a, b, BLOCKS);
#endif
#if LANES == 16
    vf c = sum_four(v + 8), d = sum_four(v + 12);
    c = FOLD(c, d, BLOCKS);
    a = FOLD(a, c, BLOCKS);
#endif
    return a;
}

#endif

/* A read that happens once: GCC would otherwise repeat it in every instruction that uses it. */
static inline vf load(const vf *address) {
    vf x = *address;
#if defined(__GNUC__) && defined(__x86_64__)
    __asm__("" : "+v"(x));
#endif
    return x;
}
static inline vf splat(float x) { return x - (vf){0}; }
static inline vi to_bits(vf x) { vi i; memcpy(&i, &x, sizeof i); return i; }
static inline vf from_bits(vi i) { vf x; memcpy(&x, &i, sizeof x); return x; }
static inline vf magnitude(vf x) { return from_bits(to_bits(x) & 0x7fffffff); }

static inline float sum_lanes(vf v) {
    float lanes[LANES];
    memcpy(lanes, &v, sizeof v);
    for (int half = LANES / 2; half; half /= 2)
        for (int i = 0; i < half; i++) lanes[i] += lanes[i + half];
    return lanes[0];
}

/* Lane i is a where bit i is set, else b. */
static inline vf by_bits(uint32_t bits, vf a, vf b) { return where((LANE_BITS & bits) != 0, a, b); }

static inline vf clamp(vf x, float limit) {
#if LANES == 16
    return _mm512_max_ps(splat(-limit), _mm512_min_ps(splat(limit), x));
#elif LANES == 8
    return _mm256_max_ps(splat(-limit), _mm256_min_ps(splat(limit), x));
#else
    x = where(x > limit, splat(limit), x);
    return where(x < -limit, splat(-limit), x);
#endif
}

/* 2^x for |x| < 126, to 1e-5: a polynomial for the fraction, with round(x) added to its exponent.
 * Adding 1.5 * 2^23 leaves round(x) in the lowest bits. */
static inline vf power_of_two(vf x) {
    vf rounded = x + 12582912.0f, f = x - (rounded - 12582912.0f), f2 = f * f;
    vf p = (0.0096663f * f2 + (0.0559220f * f + 0.2402235f)) * f2 + (0.6931210f * f + 1.0f);
    return from_bits(to_bits(p) + (to_bits(rounded) << 23));
}

/* x = mantissa(x) * 2^exponent(x), for x >= 1. */
static inline vf mantissa(vf x) { return from_bits((to_bits(x) & 0x7fffff) | 0x3f800000); }
static inline vf exponent(vf x) { return from_bits(to_bits(x) >> 23 | 0x4b000000) - 8388735.0f; }

/* Products of bytes, for search. Each lane of a holds four unsigned bytes, and x four signed ones.
 * Every lane of the sum gains its a . x, and `widen` gives the result.
 * AVX2 has HALF_SUMS: two sums of 16 bits in a lane, for bytes 0 and 1 and for bytes 2 and 3. They
 * may wrap around on the way, but each pair of products, and each final sum, must fit. */
#define HALF_SUMS (LANES == 8)
static inline vi add_products(vi sum, vi a, int32_t x) {
#if LANES == 16 && defined(__AVX512VNNI__)
    return (vi)_mm512_dpbusd_epi32((__m512i)sum, (__m512i)a, _mm512_set1_epi32(x));
#elif HALF_SUMS
    __m256i pairs = _mm256_maddubs_epi16((__m256i)a, _mm256_set1_epi32(x));
    return (vi)_mm256_add_epi16((__m256i)sum, pairs);
#else
    for (int shift = 0; shift < 32; shift += 8)
        sum += (a >> shift & 255) * (uint32_t)(int8_t)(x >> shift);
    return sum;
#endif
}

static inline vi widen(vi sum) {
#if HALF_SUMS
    return (vi)_mm256_madd_epi16((__m256i)sum, _mm256_set1_epi16(1));
#else
    return sum;
#endif
}

static inline vi splat_int(int32_t x) { return (uint32_t)x + (vi){0}; }

static inline vf to_floats(vi x) {
#if LANES == 1
    return (float)(int32_t)x;
#else
    typedef int32_t with_sign __attribute__((vector_size(4 * LANES)));
    return __builtin_convertvector((with_sign)x, vf);
#endif
}

/* Bit i is set where lane i of x is above the floor. */
static inline uint32_t above(vf x, float floor) {
#if LANES == 16
    return _mm512_cmp_ps_mask(x, splat(floor), _CMP_GT_OQ);
#elif LANES == 8
    return (uint32_t)_mm256_movemask_ps(_mm256_cmp_ps(x, splat(floor), _CMP_GT_OQ));
#else
    float lanes[LANES];
    uint32_t bits = 0;
    memcpy(lanes, &x, sizeof x);
    for (int i = 0; i < LANES; i++) bits |= (uint32_t)(lanes[i] > floor) << i;
    return bits;
#endif
}

/* Counters that threads share. All threads see these operations in one order. An addition returns
 * the sum. A swap reads first, since even one that fails would take the cache line from others. */
#ifdef _MSC_VER
#include <intrin.h>
#define atomic_read(p) _InterlockedOr64(p, 0)
#define atomic_add(p, n) (_InterlockedExchangeAdd64(p, n) + (n))
#define SWAP_IF(p, old, new) (_InterlockedCompareExchange64(p, new, old) == (old))
#else
#define atomic_read(p) __atomic_load_n(p, __ATOMIC_SEQ_CST)
#define atomic_add(p, n) __atomic_add_fetch(p, n, __ATOMIC_SEQ_CST)
#define SWAP_IF(p, old, new) __sync_bool_compare_and_swap(p, old, new)
#endif
#define atomic_swap_if(p, old, new) (atomic_read(p) == (old) && SWAP_IF(p, old, new))

/* Idle for some 20 ns, which leaves the core to its other thread. */
#if defined(__GNUC__) && defined(__x86_64__)
#define relax() __builtin_ia32_pause()
#elif defined(__GNUC__) && defined(__aarch64__)
#define relax() __asm__ volatile("isb")
#else
#define relax() ((void)0)
#endif

/* Whether the CPU, and the system, can run what setup.py's flags emit. */
#if defined(__GNUC__) && defined(__x86_64__)
#define CPU(feature) (__builtin_cpu_supports(feature) != 0)
#else
#define CPU(feature) 0
#endif
#define has_avx2() (CPU("avx2") && CPU("fma") && CPU("bmi") && CPU("bmi2") && CPU("popcnt"))
#define has_avx512() \
    (has_avx2() && CPU("avx512f") && CPU("avx512bw") && CPU("avx512dq") && CPU("avx512vl"))
#define has_vnni() (has_avx512() && CPU("avx512vnni"))

#endif
