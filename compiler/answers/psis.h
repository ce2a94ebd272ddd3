/* Leaving one observation out by Pareto smoothed importance sampling (Vehtari, Simpson, Gelman, Yao
 * and Gabry 2024). */
#ifndef BSMC_PSIS_H
#define BSMC_PSIS_H

#include <stdint.h>

typedef struct {
  double elpd;   /* the log density of the observation, given the others; NaN if there is none */
  double fitted; /* the same, given all */
  double k;      /* the shape of the weights' tail */
} Psis;

/* Room for the work on `count` draws, in the session. It serves one thread at a time. */
typedef struct PsisRoom PsisRoom;
PsisRoom *psis_room(int64_t count);

/* The last draw's log likelihood is repeated up to strip_padded(count). */
Psis psis_of(PsisRoom *room, const double *log_likelihood);

/* The greatest k at which so many draws give a reliable estimate. */
double psis_limit(int64_t count);

#endif
