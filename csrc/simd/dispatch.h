/* A file named *_kernels.c is compiled once for each instruction set, and defines a constant table of
 * functions named HS_KERNELS(name). Ordinary code picks one of those tables at run time. */
#ifndef HS_SIMD_DISPATCH_H
#define HS_SIMD_DISPATCH_H

#include "hsearch.h"

/* The lanes of the widest vector. Tables are padded to it, so that one blob serves every instruction set. */
enum { HS_MAX_LANES = 16 };

#define HS_PASTE(name, suffix) name##_##suffix
#define HS_SUFFIXED(name, suffix) HS_PASTE(name, suffix)
#define HS_KERNELS(name) HS_SUFFIXED(name, HS_INSTRUCTION_SET)
#define HS_DECLARE_KERNELS(name) extern const name name##_portable, name##_avx2, name##_avx512

#ifdef __x86_64__
#define HS_CHOOSE_KERNELS(name, simd)                                                                        \
    ((simd) == HS_SIMD_AVX512 ? &name##_avx512 : (simd) == HS_SIMD_AVX2 ? &name##_avx2 : &name##_portable)
#else
#define HS_CHOOSE_KERNELS(name, simd) (&name##_portable)
#endif

/* Replaces HS_SIMD_BEST by what it means here, and refuses an instruction set that is not available. */
hs_status hs_simd_resolve(hs_simd *simd, hs_error *error);

/* Zeroed memory aligned for any vector, to be given to free(); NULL if there is none. */
void *hs_simd_allocate(size_t size);

/* Rounds a number of items up to whole vectors of any width. */
static inline size_t hs_simd_padded(size_t count) {
    return (count + HS_MAX_LANES - 1) / HS_MAX_LANES * HS_MAX_LANES;
}

#endif
