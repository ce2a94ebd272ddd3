/* The way through the compiler, from a file to kernels. */
#ifndef BSMC_TRANSLATE_H
#define BSMC_TRANSLATE_H

#include "lower/ir.h"
#include "model/model.h"

/* Both print what is wrong on standard error, and give NULL after an error. */
const Source *translate_load(const char *path);
Model *translate_check(const Source *source, bool *warned);

const char *translate_explain(const Model *model);
Kernels *translate_kernels(const Model *model);

#endif
