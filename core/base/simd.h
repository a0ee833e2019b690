/* Kernels are plain loops under `omp simd`. SF_KERNEL compiles one for each instruction set, and the loader picks. */
#ifndef SF_BASE_SIMD_H
#define SF_BASE_SIMD_H

#include <stdint.h>

/* `make ISA=avx2` (or avx512f, or sse2 for the baseline) pins one set, to test it on a processor that has better.
 * ThreadSanitizer crashes in the loader's choice, which runs before its own start-up. */
#if defined(SF_PINNED_ISA)
#define SF_KERNEL __attribute__((target(SF_PINNED_ISA)))
#elif defined(__x86_64__) && !defined(__clang__) && !defined(__SANITIZE_THREAD__)
#define SF_KERNEL __attribute__((target_clones("avx512f", "avx2", "default")))
#else
#define SF_KERNEL
#endif

/* For a kernel's helpers: a call left in the loop would stop it from being vectorised. */
#define SF_INLINE static inline __attribute__((always_inline))

/* Unlike fminf and fmaxf, these make no promise about NaN, and so can be vectorised. */
SF_INLINE float sf_minf(float a, float b) {
    return a < b ? a : b;
}

SF_INLINE float sf_maxf(float a, float b) {
    return a > b ? a : b;
}

typedef union {
    float value;
    int32_t bits;
} sf_float_bits;

/* The same by their bits, which is right unless both are negative. Use these against a constant: given a comparison of
 * floats with one, gcc works out all that follows for both outcomes, subnormal numbers included. */
SF_INLINE float sf_lesser(float a, float b) {
    sf_float_bits first = {a}, second = {b};
    return (sf_float_bits){.bits = first.bits < second.bits ? first.bits : second.bits}.value;
}

SF_INLINE float sf_greater(float a, float b) {
    sf_float_bits first = {a}, second = {b};
    return (sf_float_bits){.bits = first.bits > second.bits ? first.bits : second.bits}.value;
}

#endif
