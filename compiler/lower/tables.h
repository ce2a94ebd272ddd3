/* The descriptor, as tables of eight-byte fields. */
#ifndef BSMC_TABLES_H
#define BSMC_TABLES_H

#include "kernels/program.h"
#include "lower/layout.h"

typedef struct {
  const Procedure *key;
  Kernel *value; /* NULL if the procedure was dropped */
} KernelMap;

/* Marks the fields that `constant` mentions as used, and enters its procedures in the map. */
void tables_find_uses(const Constant *constant, Layout *layout, KernelMap **kernels);
/* Once the fields and kernels are final: adds the tables, and names them and the kernels. */
void tables_add(Kernels *result, const Constant *descriptor, Layout *layout, KernelMap *kernels);

#endif
