/* Array kernels: loops written once, compiled for several processors, and picked at start-up. */
#ifndef BSM_KERNEL_H
#define BSM_KERNEL_H

/* Put BSM_KERNEL before a function's definition, and BSM_INLINE before the helpers that it calls.
 * Clang's clones do not link across files, and sanitizers start after the choice must be made. */
#if defined(__x86_64__) && __GNUC__ >= 12 && !defined(__clang__) &&                                \
    !defined(__SANITIZE_ADDRESS__) && !defined(__SANITIZE_THREAD__)
#define BSM_KERNEL __attribute__((target_clones("arch=x86-64-v4", "arch=x86-64-v3", "default")))
#else
#define BSM_KERNEL
#endif

#define BSM_INLINE static inline __attribute__((always_inline))

#endif
