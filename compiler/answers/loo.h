/* A run's leave-one-out score: how well it predicts each observation from all the others. */
#ifndef BSMC_LOO_H
#define BSMC_LOO_H

#include "runs/opened.h"

/* An observation is known by its place in its array and its value, whatever the array's name. */
typedef struct {
  int64_t element;
  double value;
  const char *name;
  double elpd;
} Scored;

typedef struct {
  double value, error;
} Estimate;

/* It lasts as long as the session. */
typedef struct {
  const char *excuse; /* why there is no score, or NULL */
  Scored *points;     /* an stb_ds array, in an order that runs on the same data share */
  Estimate elpd;
  double parameters; /* the effective number */
  int64_t draws;     /* how many were used */
  Variable **removed;
  double limit, worst_k; /* of Pareto k */
  int64_t unreliable;    /* how many points are over the limit */
  const char *worst;     /* the name of the worst of them */
} Loo;

Loo loo_of(Opened *run);

/* The score of `a` less that of `b`. It is NaN unless they split the data into the same points. */
Estimate loo_difference(const Loo *a, const Loo *b);

#endif
