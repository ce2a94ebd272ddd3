/* The guess that has the least mean loss over a run's draws. */
#ifndef BSMC_DECIDE_H
#define BSMC_DECIDE_H

#include "runs/opened.h"

/* The arrays are stb_ds arrays, with an entry for each value that is guessed. */
typedef struct {
  const char **names;
  double *guess;
  double *spreads; /* the posterior sd */
  bool is_vector;
  double expected_loss;
  const char *warning; /* or NULL */
} Decision;

/* `subjects` are expressions with commas between them, and `loss` is one that reads `guess`. */
Decision decide(Opened *run, const char *subjects, const char *loss);

#endif
