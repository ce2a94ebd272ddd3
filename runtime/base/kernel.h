/* Array kernels: loops written once, compiled for several processors, and picked at start-up. */
#ifndef BSM_KERNEL_H
#define BSM_KERNEL_H

#ifdef __has_feature
#define BSM_SANITIZED (__has_feature(address_sanitizer) || __has_feature(thread_sanitizer))
#elif defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)
#define BSM_SANITIZED 1
#else
#define BSM_SANITIZED 0
#endif

/* Put BSM_KERNEL before a function's definition, and BSM_INLINE before the helpers that it calls.
 * For clang's sake a kernel is static, with a name that no other kernel has: its clones cannot be
 * called from another file, but the function that picks among them is exported. Sanitizers start
 * after the choice must be made. */
#if !defined(__x86_64__) || BSM_SANITIZED
#define BSM_KERNEL
#elif __clang_major__ >= 14
#define BSM_KERNEL __attribute__((target_clones("avx512f", "avx2", "default")))
#elif __GNUC__ >= 12
#define BSM_KERNEL __attribute__((target_clones("arch=x86-64-v4", "arch=x86-64-v3", "default")))
#else
#define BSM_KERNEL
#endif

#define BSM_INLINE static inline __attribute__((always_inline))

#endif
