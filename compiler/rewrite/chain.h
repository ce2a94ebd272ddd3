/* Finite unknowns that form chains: forward filtering, and backward sampling. */
#ifndef BSMC_CHAIN_H
#define BSMC_CHAIN_H

#include "rewrite/finite.h"

typedef struct {
  Step *steps;     /* they fill the table */
  Variable *table; /* for each chain, the log of the total weight of its paths */
  Factor factor;   /* takes the place of all that read the chains */
} ChainTotal;

ChainTotal chain_total(const Joint *joint, const Finite *chain);

/* Draws whole paths, from their weights raised to `sharpness`. */
void chain_draw(Step **steps, const Finite *chain, Expr *sharpness);

#endif
