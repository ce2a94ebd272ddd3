/* The way through the compiler, from a file to kernels. */
#ifndef BSMC_TRANSLATE_H
#define BSMC_TRANSLATE_H

#include "lower/ir.h"
#include "plan/plan.h"

/* Both print what is wrong on standard error, and give NULL after an error. */
const Source *translate_load(const char *path);
Model *translate_check(const Source *source, bool *warned);
/* As translate_load, but a BUGS model is imported with the data that `arguments` name. They are
 * those of the model's executable, and end at a NULL; --report is taken out of them. */
const Source *translate_load_any(const char *path, char **arguments);

const char *translate_explain(const Model *model);
Kernels *translate_kernels(const Model *model);
/* The same, which also gives the plan behind them. */
Kernels *translate_planned(const Model *model, const Plan **plan);

/* Kernels for ranks that share the rows; NULL if `split` holds a refusal. */
Kernels *translate_split(const Model *model, Split *split);

#endif
