/* Draws as NumPy files. Where a series is asked for, BSM_STEPS means the sampler's statistics. */
#ifndef BSM_NPY_H
#define BSM_NPY_H

#include "base/file.h"
#include "results/results.h"

enum { BSM_STEPS = -1 };

/* "draws/mu.npy", for the series with that name and number. Whatever the name, it stays in draws/,
 * and differs from that of any other series. */
const char *bsm_npy_path(bsm_context *context, const char *name, bsm_int series);

/* False, with errno set, if a write fails. */
bool bsm_npy_write(int file, const bsm_results *results, bsm_int series);

/* Where the values start; or NULL, unless the file has the type, shape and size to hold them. */
const void *bsm_npy_values(bsm_span file, const bsm_results *results, bsm_int series);

#endif
