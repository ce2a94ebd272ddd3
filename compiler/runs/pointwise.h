/* The log likelihood of each observation in each draw.
 *
 * An unknown that belongs to one observation, such as its component in a mixture, is summed or
 * integrated out where it can be, given all but that observation. Its draws are then not needed,
 * and leaving the observation out moves what is left of the posterior far less. */
#ifndef BSMC_POINTWISE_H
#define BSMC_POINTWISE_H

#include "runs/points.h"
#include "runs/strips.h"

typedef struct {
  Points points;
  Expr *value;        /* but for the points' constants */
  Variable **removed; /* the unknowns that were summed or integrated out */
  Variable **lacking; /* if there are any, it cannot be computed; see opened_advice */
} Pointwise;

Pointwise pointwise_of(Opened *run, Strips *strips, Points points);

/* `count` is that of the strips' draws. */
void pointwise_each(Strips *strips, int64_t count, const Pointwise *pointwise, StripVisitor *visit,
                    void *context);

#endif
