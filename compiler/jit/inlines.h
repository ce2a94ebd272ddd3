/* The functions that the runtime's headers define. Clang compiles this to bitcode once for each
 * width of vector, and printed kernels are linked with that. */
#include <math.h>
#include <stddef.h>
#include <stdint.h>

/* So that every one is kept, with the signature that it was declared with. */
#define static
#define inline
#include "bsm.h"

/* Kernels call this, which in C is a macro. */
#undef isnan
BSM_INLINE int isnan(double x)
{
  return __builtin_isnan(x);
}
