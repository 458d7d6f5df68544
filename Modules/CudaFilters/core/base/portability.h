#pragma once

/// Marks arithmetic that both back ends share. Such a function neither allocates nor throws.
#if defined(__CUDACC__)
#define CUDAFILTERS_HD __host__ __device__ __forceinline__
#else
#define CUDAFILTERS_HD inline
#endif

/// Marks a local variable that the members of a team have in common.
#if defined(__CUDA_ARCH__)
#define CUDAFILTERS_SHARED __shared__
#else
#define CUDAFILTERS_SHARED
#endif

/// Compiles a host loop, with everything that it calls, for AVX2 as well as the baseline. The loader picks one.
#if defined(__x86_64__) && defined(__linux__) && defined(__GNUC__) && __GNUC__ >= 12 && !defined(__clang__) && \
    !defined(__CUDACC__) && !defined(__SANITIZE_THREAD__)
#define CUDAFILTERS_SIMD __attribute__((target_clones("arch=x86-64-v3", "default"), flatten))
#else
#define CUDAFILTERS_SIMD
#endif
